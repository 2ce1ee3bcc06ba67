"""Follows a page of the manual as a reader would, in a new folder with a copy of `examples`.

    python tests/follow_page.py docs/tutorial-deploy.md [--opwright PROGRAM]

It needs only the standard library, so it also tests an installed wheel. These blocks are steps:

    ```python               It runs. The blocks of a page share their names.
    ```console              Each `$ opwright`, `$ cat` or `$ cd` runs, and must print what is shown.
                            A line of `...` stands for any lines.
    ```KIND title="FILE"    The reader saves this as FILE.
    ```diff title="FILE"    The reader edits FILE. Lines start with `-`, `+` or a space.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import types
from pathlib import Path
from typing import NamedTuple

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.DOTALL | re.MULTILINE)
# The last digits of onnxruntime's results depend on the processor.
ROUNDING = re.compile(r"(?<=the largest difference is )\S+")


class Block(NamedTuple):
    kind: str
    file: str
    text: str


def blocks_of(page: Path) -> list[Block]:
    return [Block(*found) for found in BLOCK.findall(page.read_text(encoding="utf-8"))]


def is_step(block: Block) -> bool:
    return bool(block.file) or block.kind in ("python", "console")


def matches(shown: str, output: str) -> bool:
    def lines(text: str) -> list[str]:
        return ROUNDING.sub("", text).replace(os.sep, "/").strip().splitlines()

    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line) + "\n" for line in lines(shown)
    )
    return bool(re.fullmatch(pattern, "".join(line + "\n" for line in lines(output))))


def run_command(line: str, shown: str, opwright: list[str]) -> None:
    program, *arguments = shlex.split(line, comments=True)
    status, output = 0, ""
    if program == "cd":
        os.chdir(*arguments)
    elif program == "cat":
        output = "".join(Path(name).read_text(encoding="utf-8") for name in arguments)
    else:
        assert program == "opwright", f"cannot run `{line}`"
        done = subprocess.run(
            [*opwright, *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        status, output = done.returncode, done.stdout
    hides_failure = status != 0 and shown.strip() in ("", "...")
    assert matches(shown, output) and not hides_failure, f"$ {line}\n{output}(status {status})"


def edit(file: Path, diff: str) -> None:
    lines = [line or " " for line in diff.splitlines()]
    old = "".join(line[1:] + "\n" for line in lines if line[0] != "+")
    new = "".join(line[1:] + "\n" for line in lines if line[0] != "-")
    text = "\n" + file.read_text(encoding="utf-8")
    assert text.count("\n" + old) == 1, f"{file} must have these lines once:\n{old}\nIt is:{text}"
    file.write_text(text.replace("\n" + old, "\n" + new)[1:], encoding="utf-8")


def follow(blocks: list[Block], opwright: list[str]) -> None:
    session = sys.modules["page"] = types.ModuleType("page")
    for kind, file, text in filter(is_step, blocks):
        if kind == "diff":
            edit(Path(file), text)
        elif file:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(text, encoding="utf-8")
        elif kind == "python":
            exec(text, vars(session))
        else:
            for command in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                line, shown = re.split(r"(?<!\\)\n", command, maxsplit=1)
                run_command(line.replace("\\\n", ""), shown, opwright)


def main() -> None:
    parser = argparse.ArgumentParser(description="Follows a page of the manual.")
    parser.add_argument("page", type=Path)
    parser.add_argument("--opwright", help="the program (default: this Python's `-m opwright`)")
    arguments = parser.parse_args()
    opwright = [arguments.opwright] if arguments.opwright else [sys.executable, "-m", "opwright"]
    blocks = blocks_of(arguments.page)

    # The pages show a machine with no toolkit, and both streams in the order of a terminal.
    for name in [name for name in os.environ if name.startswith(("ASCEND_", "FORCE_COLOR"))]:
        del os.environ[name]
    os.environ.update(PYTHONUNBUFFERED="1", PYTHONIOENCODING="utf-8")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        shutil.copytree(EXAMPLES, Path(folder, "examples"))
        sys.path[0] = folder
        os.chdir(folder)
        try:
            follow(blocks, opwright)
        finally:
            os.chdir(EXAMPLES)  # Windows does not delete the working folder.


if __name__ == "__main__":
    main()
