"""Installs Opwright as users do, and follows the README and each tutorial with that install.

    python tools/try_install.py --python 3.10 --python 3.14 dist/* git+file://$PWD

Each source goes into a fresh environment outside the checkout, once for each Python. It needs uv.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def uv(*arguments: str) -> None:
    if status := subprocess.call(["uv", "--quiet", *arguments]):
        sys.exit(status)


def install(source: str, python: str, folder: str) -> Path:
    """Gives the folder of the new environment's programs."""
    url = source if "://" in source else Path(source).resolve().as_uri()
    uv("venv", "--no-project", "--python", python, folder)
    uv("pip", "install", "--python", folder, f"opwright[fix,codegen] @ {url}")
    return Path(folder, "Scripts" if os.name == "nt" else "bin")


def can_follow(page: Path, programs: Path) -> bool:
    command = [programs / "python", ROOT / "tests/follow_page.py", page]
    return subprocess.call([*command, "--opwright", programs / "opwright"]) == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sources", nargs="+", help="a wheel, an sdist or a git+ URL")
    parser.add_argument("--python", action="append", help="a version or a path (default: this one)")
    arguments = parser.parse_args()
    if not (tutorials := sorted(ROOT.glob("docs/tutorial-*.md"))):
        parser.error("there are no tutorials in docs")
    os.environ.pop("PYTHONPATH", None)
    failures = 0
    for source in arguments.sources:
        for python in arguments.python or [sys.executable]:
            print(f"{source} on Python {python}", flush=True)
            with tempfile.TemporaryDirectory() as folder:
                programs = install(source, python, folder)
                for page in [ROOT / "README.md", *tutorials]:
                    passes = can_follow(page, programs)
                    print(f"  {page.name}: {'ok' if passes else 'FAILED'}", flush=True)
                    failures += not passes
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
