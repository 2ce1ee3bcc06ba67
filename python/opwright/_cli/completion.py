"""`opwright completion`.

A shell's script holds no list of flags. At each Tab it calls `opwright completion SHELL
--word=CURRENT --after=WORD...`, and the answer comes from the parsers themselves. Its first line is
`files` if the shell should offer file names too. Each other line is a word, a tab and a hint.
"""

from __future__ import annotations

import re
from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from opwright._cli.commands import COMMANDS, main_parser, parser_of
from opwright._cli.parser import is_shown
from opwright._core.atc import all_codes
from opwright._core.target import known_socs
from opwright._registry import Registry

Hints = Mapping[str, str]
"""Words, each with what it means or with nothing."""

_SCRIPTS = {"bash": "bash", "zsh": "zsh", "fish": "fish", "powershell": "ps1"}
_NAMES_A_FILE = re.compile("FILE|PATH|DIR|FOLDER|ROOT|MODEL|OUT|LOG|SOURCE|^OP$")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=_SCRIPTS, metavar="SHELL", help=", ".join(_SCRIPTS))
    parser.add_argument("--word", help=SUPPRESS)
    parser.add_argument("--after", action="append", default=[], help=SUPPRESS)


def run(args: Namespace) -> int:
    if args.word is None:
        script = Path(__file__).with_name("completions") / f"opwright.{_SCRIPTS[args.shell]}"
        print(script.read_text("utf-8"), end="")
        return 0
    # Before Python 3.13, argparse turns the `--` of `--word=--` into an empty list.
    *before, word = (it if isinstance(it, str) else "--" for it in [*args.after, args.word])
    hints, takes_files = _complete(before, word)
    print("files" if takes_files else "words")
    for found, hint in hints.items():
        print(found, hint, sep="\t")
    return 0


def _complete(before: Sequence[str], word: str) -> tuple[Hints, bool]:
    parser, flag, position = _follow(before)
    prefix = ""
    if flag is not None:
        # bash gives the `=` of `--soc=` as a word of its own.
        word = "" if word == "=" else word
    elif word.startswith("-"):
        name, has_value, value = word.partition("=")
        if not has_value:
            return _starting(word, _flags(parser)), False
        flag, prefix, word = parser._option_string_actions.get(name), f"{name}=", value
    else:
        flag = _positional(parser, position)
    if flag is None:
        return {}, bool(prefix)
    hints = {prefix + found: hint for found, hint in _starting(word, _values(flag, word)).items()}
    return hints, bool(_NAMES_A_FILE.search(str(flag.metavar)))


def _follow(words: Sequence[str]) -> tuple[ArgumentParser, Action | None, int]:
    """The parser that these words lead to, a flag that awaits its value, and how many
    positional arguments have been given."""
    is_command = bool(words) and words[0] in COMMANDS
    parser, flag, position = parser_of(words[0]) if is_command else main_parser(), None, 0
    for word in words[is_command:]:
        if flag is not None:
            flag = flag if word == "=" else None
        elif word.startswith("-") and word != "-":
            found = parser._option_string_actions.get(word)
            flag = found if found is not None and found.nargs != 0 else None
        elif isinstance(
            inner := _subparsers(_positional(parser, position)).get(word), ArgumentParser
        ):
            parser = inner
        else:
            position += 1
    return parser, flag, position


def _positional(parser: ArgumentParser, position: int) -> Action | None:
    actions = parser._get_positional_actions()
    if position < len(actions):
        return actions[position]
    return actions[-1] if actions and actions[-1].nargs in ("*", "+") else None


def _subparsers(action: Action | None) -> Mapping[str, object]:
    return action.choices if action is not None and isinstance(action.choices, dict) else {}


def _flags(parser: ArgumentParser) -> Hints:
    actions = parser._option_string_actions.items()
    return {name: (it.help or "").replace("%%", "%") for name, it in actions if is_shown(it)}


def _values(action: Action, word: str) -> Hints:
    if commands := getattr(action, "_choices_actions", None):
        return {command.dest: command.help for command in commands}
    if action.choices is not None:
        return _bare(map(str, action.choices))
    # A thousand ops or codes would bury the file names that may stand there too.
    if not word and action.dest in ("subject", "sources"):
        return {}
    return _WORDS_OF_DEST[action.dest]() if action.dest in _WORDS_OF_DEST else {}


def _starting(word: str, hints: Hints) -> Hints:
    return {found: hint for found, hint in hints.items() if found.lower().startswith(word.lower())}


def _bare(words: Iterable[str]) -> Hints:
    return dict.fromkeys(words, "")


def _chips() -> Hints:
    return _bare(soc.name for soc in known_socs(Registry()))


def _op_types() -> Hints:
    """Only the built-in ones: a Tab must not load or run a user's files."""
    return _bare(sorted(Registry()))


def _rules() -> Hints:
    from opwright._rule_book import rules_by_name, summary_of

    return {name: summary_of(rule) for name, rule in rules_by_name().items()}


_WORDS_OF_DEST: dict[str, Callable[[], Hints]] = {
    "soc": _chips,
    "chip": _chips,
    "op": _op_types,
    "words": _op_types,
    "sources": _op_types,
    "ignore": _rules,
    "subject": lambda: {**_rules(), **_bare(all_codes())},
}
