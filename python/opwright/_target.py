"""The settings that every kind of check runs with."""

from __future__ import annotations

from collections.abc import Sequence

from opwright._core.target import Settings, Target
from opwright._registry import Registry


def make_settings(
    registry: Registry, targets: Sequence[Target | str] = (), precision_mode: str | None = None
) -> Settings:
    """A target with no toolkit of its own takes its kernel tables from the registry's."""
    return Settings(registry, targets, precision_mode)
