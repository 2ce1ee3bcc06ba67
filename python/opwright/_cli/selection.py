"""Which files a call of `check` stands for, and which config each is checked with."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial

from opwright._checks import STANDARD_INPUT, valid_jobs
from opwright._cli.config import Config, Configs
from opwright._core import driver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from opwright._core.driver import _Purpose


class Selection:
    """A file gets the same config whether it is named, or found in a folder above it."""

    def __init__(self, args: Namespace) -> None:
        self.files_of: dict[Config, dict[driver.File, None]] = {}
        """In the order of the call, with no file twice."""
        self.named_configs: list[Config] = []
        """Those of the paths in the call."""
        self.barren_folders: list[str] = []
        self._configs = Configs()
        self._jobs = args.jobs
        self._exclusion = cache(partial(_exclusion, args.exclude))
        for path, purpose in _named(args):
            self._add(path, purpose)

    def _add(self, path: str, purpose: _Purpose) -> None:
        named_config = self._configs.nearest(path)
        self.named_configs.append(named_config)
        self.files_of.setdefault(named_config, {})
        jobs = valid_jobs(named_config.values.get("jobs") if self._jobs is None else self._jobs)
        is_stream = path == STANDARD_INPUT
        files = [driver.File.stream(path)] if is_stream else driver.find(path, purpose, jobs)
        is_folder, is_barren = os.path.isdir(path), True
        may_exclude = is_folder or purpose == "check related"
        for file in files:
            # What the outer config excludes may hold a config that is broken on purpose.
            if may_exclude and self._exclusion(named_config)(file.path):
                continue
            is_read = file.kind != "passed over"
            config = self._configs.nearest(file.path) if is_read else named_config
            if config is named_config or not (may_exclude and self._exclusion(config)(file.path)):
                self.files_of.setdefault(config, {})[file] = None
                is_barren &= not is_read
        if is_folder and is_barren:
            self.barren_folders.append(path)


def _named(args: Namespace) -> Iterator[tuple[str, _Purpose]]:
    for path in args.singleop:
        yield path, "check op list"
    for path in [*_expanded(args.paths), *args.model]:
        yield path, "check related" if args.skip_unrelated else "check"


def _expanded(paths: list[str]) -> list[str]:
    """Windows' shells leave wildcards to the program."""
    if sys.platform != "win32":
        return paths
    from glob import glob

    return [found for path in paths for found in sorted(glob(path.replace("[", "[[]"))) or [path]]


def _exclusion(given: list[str] | None, config: Config) -> Callable[[str], bool]:
    """Whether a path, or a folder that it lies in, matches a pattern of the flag or the config."""
    if not (patterns := given or config.values.get("exclude")):
        return lambda _: False
    from fnmatch import fnmatch
    from pathlib import PurePath

    base = os.getcwd() if given else os.path.dirname(config.file)

    def from_base(path: str) -> PurePath:
        whole = PurePath(path)
        return whole.relative_to(base) if whole.is_relative_to(base) else whole

    patterns = [str(from_base(pattern)) for pattern in patterns]

    def is_excluded(path: str) -> bool:
        file = from_base(os.path.abspath(path))
        places = map(str, [file, *file.parents[:-1]])
        return any(fnmatch(place, pattern) for place in places for pattern in patterns)

    return is_excluded
