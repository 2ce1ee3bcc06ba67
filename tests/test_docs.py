"""The examples in the manual run, and its generated pages are current."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.DOTALL | re.MULTILINE)

# A page has a process of its own, since it may register ops.
RUNNER = r"""
import contextlib, io, json, sys, types
from opwright._cli import main

page = sys.modules["page"] = types.ModuleType("page")
outputs = []
for kind, step in json.load(sys.stdin):
    stream = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n")
    with contextlib.redirect_stdout(stream), contextlib.redirect_stderr(stream):
        exec(step, vars(page)) if kind == "python" else main(step)
    outputs.append(stream.detach().getvalue().decode())
print(json.dumps(outputs))
"""


def steps_of(page):
    """Each is its kind, its code or arguments, and the output that the page shows for it."""
    for kind, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if kind == "python":
            yield kind, block, None
            continue
        for command in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            line, _, shown = command.partition("\n")
            program, *arguments = shlex.split(line, comments=True)
            assert program == "opwright", line
            yield kind, arguments, shown.strip()


def matches(shown, output):
    lines = [
        r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line) + "\n"
        for line in shown.splitlines()
    ]
    return re.fullmatch("".join(lines), output.strip() + "\n" * bool(output.strip()))


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.name,
)
def test_examples_run_and_print_what_is_shown(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    steps = list(steps_of(page))
    done = subprocess.run(
        [sys.executable, "-c", RUNNER],
        input=json.dumps([step[:2] for step in steps]),
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    for (_, step, shown), output in zip(steps, json.loads(done.stdout), strict=True):
        assert shown is None or matches(shown, output), f"{step}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_generated_files_are_current():
    command = [sys.executable, ROOT / "docs/generate", "--check"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
