from __future__ import annotations

import textwrap
from argparse import ArgumentParser, Namespace

from opwright._cli import options
from opwright._cli.model_flags import add_model_flags
from opwright._core.atc import all_codes
from opwright._core.target import Settings
from opwright._errors import InvalidValueError
from opwright._explain import WIDTH, explanation_of
from opwright._registry import resolve
from opwright._rule_book import rules_by_topic, summary_of


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "subject",
        nargs="?",
        metavar="RULE|CODE|LOG",
        help="a log may be - for stdin; leave it out to list the rules and codes",
    )
    options.add_target_flags(parser)
    options.add_registry_flags(parser)
    add_model_flags(parser)


def run(args: Namespace) -> int:
    if args.subject is None and args.model:
        raise InvalidValueError("name the log too, as in `opwright explain atc.log --model FILE`")
    if args.subject is None:
        print(_index())
        return 0
    settings = Settings(resolve(None), [], None)
    if args.model:
        settings = options.settings_from(args, options.registry_from(args))
    print(explanation_of(args.subject, args.model, settings, options.flags_from(args)))
    return 0


def _index() -> str:
    lines = []
    for topic, rules in rules_by_topic().items():
        lines.append(topic)
        for rule in rules:
            summary = textwrap.shorten(summary_of(rule), WIDTH - 36, placeholder="...")
            lines.append(f"  {rule.name:<24} {rule.severity:<8} {summary}")
        lines.append("")
    codes = textwrap.fill(" ".join(all_codes()), WIDTH, initial_indent="  ", subsequent_indent="  ")
    return "\n".join([*lines, "GE's codes (before CANN 8.5, E130… was E190…)", codes])
