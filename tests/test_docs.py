"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import follow_page
from follow_page import BLOCK, Block, blocks_of, is_step

ROOT = Path(__file__).parents[1]
ENGLISH = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
CHINESE = [*ROOT.glob("README.zh-CN.md"), *sorted(ROOT.glob("docs/zh-CN/*.md"))]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda p: p.relative_to(ROOT).as_posix())


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """The names that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.+)$", prose_of(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def follow(page):
    # A page has a process of its own, since it may register ops.
    command = [sys.executable, follow_page.__file__, page]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


@each([page for page in ENGLISH if any(map(is_step, blocks_of(page)))])
def test_examples_run_and_print_what_is_shown(page):
    done = follow(page)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "block",
    [
        "console\n$ opwright check examples/ops.json\nchecked 4 ops: no errors",
        "console\n$ opwright check examples/broken.json\n...",
        'diff title="examples/ops.json"\n-no such line\n+another',
        "python\nassert False",
    ],
)
def test_a_wrong_example_is_caught(block, tmp_path):
    (tmp_path / "page.md").write_text(f"```{block}\n```\n", "utf-8")
    assert "AssertionError" in follow(tmp_path / "page.md").stderr


@each(ENGLISH + CHINESE)
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    links = re.findall(r"\]\((?!https?:)([^)]+)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    assert [link for link in links if not leads_somewhere(link)] == []


@each(CHINESE)
def test_a_chinese_page_has_the_examples_of_its_english_twin(page):
    def examples_of(page):
        """A comment beside a command or a line of Python may be translated."""
        return [
            Block(kind, file, re.sub(r"  +# .*", "", text) if kind in ("sh", "python") else text)
            for kind, file, text in blocks_of(page)
        ]

    twin = ROOT / "README.md" if page.parent == ROOT else ROOT / "docs" / page.name
    assert examples_of(page) == examples_of(twin)


def test_generated_files_are_current(needs_release):
    needs_release("onnx", (1, 24), "one file is made from its op schemas")
    command = [sys.executable, ROOT / "docs/generate", "--check"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
