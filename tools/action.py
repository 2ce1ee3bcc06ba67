"""The steps of action.yml. Its inputs come in environment variables, and no shell reads them.

Every Python here runs with `-I`, so that no file of the repository under check is imported.
"""

import hashlib
import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ("Cargo.*", "pyproject.toml", "python/**/*", "rust/**/*")


def wheel_folder() -> Path:
    return Path(os.environ["RUNNER_TEMP"], "opwright-wheel", source_digest())


def source_digest() -> str:
    """A branch or a tag can move, so a build is known by what it was built from."""
    digest = hashlib.sha256()
    for path in sorted(path for pattern in SOURCES for path in ROOT.glob(pattern)):
        if path.is_file():
            digest.update(f"\0{path.relative_to(ROOT).as_posix()}\0".encode() + path.read_bytes())
    return digest.hexdigest()[:32]


def describe() -> None:
    folder = wheel_folder()
    # A wheel that is built on one image may not load on an older one.
    machine = f"{os.environ.get('ImageOS', '')}-{sysconfig.get_platform()}"  # noqa: SIM112
    print(f"folder={folder}\nkey=opwright-{machine}-{folder.name}")


def build() -> None:
    pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", wheel_folder(), ROOT)


def check() -> None:
    arguments = split(os.environ["OPWRIGHT_ARGS"])
    wheel = wheel_url(os.environ["OPWRIGHT_WHEEL"] or str(next(wheel_folder().glob("*.whl"))))
    with tempfile.TemporaryDirectory(dir=os.environ["RUNNER_TEMP"]) as folder:
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        python = Path(folder, "Scripts" if os.name == "nt" else "bin", "python")
        pip(python, "install", "--no-compile", f"opwright[onnx,codegen] @ {wheel}")
        command = [python, "-I", "-X", "utf8", "-m", "opwright", "check", "--format=github"]
        sys.exit(subprocess.call([*command, *arguments]))


def split(text: str) -> list[str]:
    """Quotes join words. A backslash is no escape, since paths on Windows have it."""
    lexer = shlex.shlex(text.replace("\\\n", ""), posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        return list(lexer)
    except ValueError as cause:
        sys.exit(f"error: cannot split the input `args` into words: {cause}")


def wheel_url(wheel: str) -> str:
    """Never a bare name, under which an index may hold somebody else's package."""
    if wheel.partition("#")[0].endswith(".whl"):
        if wheel.startswith("https://"):
            return wheel
        if Path(wheel).is_file():
            return Path(wheel).resolve().as_uri()
    sys.exit(f"error: the input `wheel` must be a .whl file or its https URL, found {wheel!r}")


def pip(python: str | Path, *arguments: str | Path) -> None:
    if status := subprocess.call([python, "-I", "-m", "pip", "--quiet", *arguments]):
        sys.exit(status)


if __name__ == "__main__":
    {"describe": describe, "build": build, "check": check}[sys.argv[1]]()
