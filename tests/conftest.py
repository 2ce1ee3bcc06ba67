import contextlib
import io
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from opwright._cli import main
from support.machine import release_of

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

SHARED = Path(__file__).absolute().parents[2] / "shared"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "shared" in item.fixturenames:
            item.add_marker("shared")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    return report if item.get_closest_marker("may_skip") else _never_skipped_in_ci(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _never_skipped_in_ci((yield))


def _never_skipped_in_ci(report):
    """Every test can run on Linux, so a skip there means that data or a program is missing."""
    is_skipped = report.skipped and not hasattr(report, "wasxfail")
    if is_skipped and os.environ.get("CI") and sys.platform == "linux":
        report.outcome, report.longrepr = "failed", f"CI allows no skip. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The recorded answers of GE and MindSpore, and other people's files."""
    if not (SHARED / "cases").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no ../shared folder")
    return SHARED


@pytest.fixture
def needs_release(request):
    """Skips a test whose answer comes from a library that is too old to give it."""

    def require(package, release, reason):
        if release_of(package) < release:
            request.node.add_marker("may_skip")
            pytest.skip(f"it is held to {package} {release[0]}.{release[1]}: {reason}")

    return require


@pytest.fixture(scope="session")
def real_model(shared, tmp_path_factory):
    """Gives the path of a model of `real/models` by its name, with seeded random weights."""
    from support.real_models import restore

    folder = tmp_path_factory.mktemp("real_models")

    def path_of(name):
        if not (path := folder / f"{name}.onnx").exists():
            restore(shared / "real" / "models" / f"{name}.onnx.gz", path)
        return path

    return path_of


@pytest.fixture(autouse=True, scope="session")
def _plain_environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("ASCEND_", "FORCE_COLOR"))]:
            patch.delenv(name)
        # On Windows, a child would write to its pipes in the machine's code page.
        patch.setenv("PYTHONIOENCODING", "utf-8")
        yield


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def cli():
    """Runs the command line in this process."""

    def run(*arguments):
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n") for _ in range(2))
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                status = main([str(argument) for argument in arguments])
            except SystemExit as stop:
                status = stop.code
        return Outcome(status, *(stream.detach().getvalue().decode() for stream in (out, err)))

    return run
