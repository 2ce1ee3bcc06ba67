"""Defaults for the common flags, from `[tool.opwright]` in the nearest pyproject.toml."""

from __future__ import annotations

import os
from functools import cache
from typing import Any

from opwright._core import did_you_mean
from opwright._errors import InvalidValueError
from opwright._paths import checked_path

_TYPES: dict[str, type] = {
    "soc": list,
    "toolkit": str,
    "ops": list,
    "precision_mode": str,
    "format": str,
    "jobs": int,
    "strict": bool,
    "ignore": list,
    "exclude": list,
}
_EXPECTED = {list: "a list of strings", str: "a string", int: "an integer", bool: "true or false"}


def configured(key: str) -> Any:
    """The project's value for a flag, or `None`."""
    return _project_at(os.getcwd())[1].get(key)


def project_folder() -> str:
    return _project_at(os.getcwd())[0]


@cache
def _project_at(folder: str) -> tuple[str, dict[str, Any]]:
    """The nearest folder that has the table, and the table."""
    path = os.path.join(folder, "pyproject.toml")
    if os.path.isfile(path):
        with open(path, "rb") as file:
            content = file.read()
        # Importing the TOML parser would add a fifth to the time of a small check.
        if b"opwright" in content and (table := _parse(path, content)) is not None:
            return folder, {key.replace("-", "_"): _checked(path, key, table[key]) for key in table}
    parent = os.path.dirname(folder)
    return (folder, {}) if parent == folder else _project_at(parent)


def _parse(path: str, content: bytes) -> dict[str, Any] | None:
    import tomllib

    try:
        tools = tomllib.loads(content.decode("utf-8-sig")).get("tool")
    except ValueError as error:
        raise InvalidValueError(f"{path}: {error}") from None
    table = tools.get("opwright") if isinstance(tools, dict) else None
    return table if isinstance(table, dict) else None


def _checked(path: str, key: str, value: Any) -> Any:
    expected = _TYPES.get(key.replace("-", "_"))
    if expected is None:
        advice = did_you_mean(key, _TYPES) or f"the keys are {', '.join(_TYPES)}"
        raise InvalidValueError(f"{path}: unknown key `{key}` in [tool.opwright]: {advice}")
    if expected is list and isinstance(value, str):
        value = [value]
    is_right = type(value) is expected
    if not is_right or (expected is list and not all(isinstance(item, str) for item in value)):
        raise InvalidValueError(f"{path}: `{key}` in [tool.opwright] must be {_EXPECTED[expected]}")

    if key == "ops":
        return [_beside(path, key, item) for item in value]
    return _beside(path, key, value) if key == "toolkit" else value


def _beside(path: str, key: str, value: str) -> str:
    try:
        return os.path.join(os.path.dirname(path), os.path.expanduser(checked_path(value)))
    except InvalidValueError as error:
        raise InvalidValueError(f"{path}: `{key}` in [tool.opwright]: {error}") from None
