"""What a test may need from the machine."""

import os
import re
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

# Generated C++ is for CANN and MindSpore, which build it with g++ on Linux.
needs_gxx = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("g++"), reason="it needs g++ on Linux"
)
BROWSER = next(
    filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"])), None
)


def release_of(package):
    return tuple(map(int, version(package).split(".")[:2]))


def symlink(path, target):
    """Skips the test where Windows does not let this user make links."""
    path, target = Path(path), Path(target)
    try:
        path.symlink_to(target, target_is_directory=(path.parent / target).is_dir())
    except OSError:
        if os.name == "posix":
            raise
    if not path.is_symlink():
        pytest.skip("it needs symbolic links, which Windows allows in Developer Mode")


def with_slashes(text):
    """Paths in `text` as they are printed on Linux."""
    return re.sub(r"(?<=[\w.])\\(?=[\w.])", "/", text) if os.name == "nt" else text


def files_in(folder, pattern="*"):
    """A loop over these cannot pass for lack of files."""
    files = sorted(folder.glob(pattern))
    assert files, f"there is no {pattern} in {folder}"
    return files
