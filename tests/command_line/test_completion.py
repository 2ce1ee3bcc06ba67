import os
import shlex
import shutil
import subprocess
import sys

import pytest

from opwright._cli.commands import COMMANDS

FILES = "<files>"


@pytest.fixture
def offered(cli):
    def complete(line):
        *before, word = line.split(" ")
        answer = cli("completion", "bash", f"--word={word}", *(f"--after={it}" for it in before))
        kind, *rows = answer.out.splitlines()
        return [row.split("\t")[0] for row in rows] + [FILES] * (kind == "files")

    return complete


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", [*COMMANDS]),
        ("sh", ["shapes", "show"]),
        ("--v", ["--version"]),
        ("check ", [FILES]),
        ("check a.json b", [FILES]),
        ("check a.json --str", ["--strict"]),
        ("check --strict ", [FILES]),
        ("check --format ", ["text", "json", "sarif", "github"]),
        ("check --format=s", ["--format=sarif"]),
        ("check --format = s", ["sarif"]),
        ("check --format =", ["text", "json", "sarif", "github"]),
        ("check --format = json ", [FILES]),
        ("check --soc ascend310p3", ["Ascend310P3"]),
        ("check atc --soc_version=Ascend310P3", ["--soc_version=Ascend310P3"]),
        ("check --ignore unreadable-f", ["unreadable-file"]),
        ("check --jobs ", []),
        ("check --toolkit ", [FILES]),
        ("explain E10027", ["E10027", FILES]),
        ("explain python-not", ["python-not-run", FILES]),
        ("targets Ascend310P3 --op TopKV2", ["TopKV2", "TopKV2D"]),
        ("diff a.air ", [FILES]),
        ("diff a.air b.air ", []),
        ("plan --so", []),
        ("gen op", ["opdef", "oplist"]),
        ("gen oplist --sha", ["--shape"]),
        ("gen proto -o ", [FILES]),
        ("completion z", ["zsh"]),
        ("nonsense --x", []),
    ],
)
def test_what_is_offered(offered, line, expected):
    assert offered(line) == expected


def test_two_dashes_offer_the_flags(offered):
    assert {"--help", "--soc", "--input_shape"} <= {*offered("check --")}


# Each prints what the shell offers at the end of $LINE. zsh completes only in a terminal.
ASK = {
    "bash": """
        eval "$(opwright completion bash)"
        read -ra COMP_WORDS <<< "${LINE/=/ = }"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _opwright; echo "${COMPREPLY[@]}"
    """,
    "zsh": r"""
        zmodload zsh/zpty; zpty inner zsh -f
        zpty -w inner 'autoload compinit; compinit -uD; eval "$(opwright completion zsh)"'
        zpty -w inner "echo x; $LINE"$'\t\x01echo \x0a'"echo FIN''ISHED"
        zpty -r inner shown '*FINISHED*'; print -r -- $shown
    """,
    "fish": "opwright completion fish | source; complete -C $LINE",
    "pwsh": """
        opwright completion powershell | Out-String | Invoke-Expression
        (TabExpansion2 $env:LINE $env:LINE.Length).CompletionMatches.CompletionText
    """,
}


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for the command is a script")
# Debian has no package of PowerShell.
@pytest.mark.parametrize(
    "shell", [pytest.param(it, marks=[pytest.mark.may_skip] * (it == "pwsh")) for it in ASK]
)
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("opwright prec", "precision"),
        ("opwright check a.json --format=sar", "sarif"),
        ("opwright explain unread", "unread.log"),
    ],
)
def test_a_shell_completes(tmp_path, shell, line, expected):
    if shutil.which(shell) is None:
        pytest.skip(f"there is no {shell}")
    if shell == "zsh":
        # It would only list the choices between the file and the rules.
        line = line.replace("unread", "unread.")
    (tmp_path / "unread.log").touch()
    command = tmp_path / "opwright"
    command.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m opwright "$@"\n', "utf-8")
    command.chmod(0o755)
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "LINE": line, "HOME": str(tmp_path), "TERM": "vt100"}
    shown = subprocess.check_output(
        [shell, "-c", ASK[shell]], cwd=tmp_path, env=environment, encoding="utf-8", timeout=120
    )
    assert expected in shown
