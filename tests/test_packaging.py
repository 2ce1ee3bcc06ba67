"""What an install asks of the user's machine."""

import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.mark.parametrize("platform", ["linux", "win32"])
@pytest.mark.parametrize("python", ["3.10", "3.11", "3.12"])
def test_an_install_leaves_numpy_1_alone(python, platform):
    machine = {"python_version": python, "sys_platform": platform}
    for needed in map(Requirement, PROJECT["dependencies"]):
        if needed.marker and not needed.marker.evaluate(machine):
            continue
        if needed.name == "numpy":
            assert "1.23.5" in needed.specifier and "1.26.4" in needed.specifier
        if needed.name == "ml_dtypes":
            # These require NumPy 2.
            assert not list(needed.specifier.filter(["0.6.0", "0.7.0"]))


def test_every_dependency_has_a_lower_bound():
    """`.ci/run` installs those versions, and runs the tests on them."""
    groups = [PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()]
    for needed in (Requirement(line) for group in groups for line in group):
        assert needed.name == "opwright" or ">=" in str(needed.specifier), needed
