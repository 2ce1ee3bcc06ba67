"""Defaults for the common flags, from `[tool.opwright]` in the nearest pyproject.toml."""

from __future__ import annotations

import os

from opwright._core import did_you_mean, driver
from opwright._errors import InvalidValueError
from opwright._paths import checked_path, is_repository, read_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TYPES: dict[str, type] = {
    "soc": list,
    "toolkit": str,
    "ops": list,
    "precision_mode": str,
    "cann": str,
    "format": str,
    "jobs": int,
    "strict": bool,
    "ignore": list,
    "exclude": list,
    "models": dict,
}
_EXPECTED = {
    list: "a list of strings",
    str: "a string",
    int: "an integer",
    bool: "true or false",
    dict: "a table",
}
_MOST_BYTES = 16 << 20


class Config:
    """The table of one file. It equals no other, even one with the same values."""

    def __init__(self, file: str, values: dict[str, Any], text: str = "") -> None:
        self.file = file
        self.text = text
        self.values = values


NO_CONFIG = Config("", {})


class Configs:
    """Finds the config of any path, and reads each file once."""

    def __init__(self) -> None:
        self._of_folder: dict[str, Config] = {}

    def nearest(self, path: str) -> Config:
        """Standard input, and any other pipe or device, belongs to the working folder."""
        if path == "-" or (os.path.exists(path) and not _is_file_or_folder(path)):
            path = os.curdir
        whole = os.path.abspath(path)
        folder, passed = whole if os.path.isdir(whole) else os.path.dirname(whole), []
        while (config := self._of_folder.get(folder)) is None:
            passed.append(folder)
            config = _read(os.path.join(folder, "pyproject.toml"))
            if config is not NO_CONFIG or _is_root(folder):
                break
            folder = os.path.dirname(folder)
        self._of_folder.update(dict.fromkeys(passed, config))
        return config


def _is_file_or_folder(path: str) -> bool:
    # /dev/stdin leads to a regular file if the input is redirected from one.
    return (os.path.isfile(path) or os.path.isdir(path)) and path != "/dev/stdin"


def _is_root(folder: str) -> bool:
    return os.path.dirname(folder) == folder or is_repository(folder)


def _read(path: str) -> Config:
    if not os.path.lexists(path):
        return NO_CONFIG
    try:
        text = _text_of(path)
        # The parser steps over a byte order mark.
        tools = driver.parse_toml(text).get("tool")
        if not isinstance(tools, dict) or "opwright" not in tools:
            return NO_CONFIG
        if not isinstance(table := tools["opwright"], dict):
            raise InvalidValueError("`tool.opwright` must be a table")
        folder = os.path.dirname(path)
        values = {key.replace("-", "_"): _checked(key, table[key], folder) for key in table}
    except ValueError as error:
        raise InvalidValueError(f"{path}: {error}") from None
    return Config(path, values, text)


def _text_of(path: str) -> str:
    if os.path.exists(path) and not os.path.isfile(path):
        raise InvalidValueError("it is no regular file")
    content = read_file(path, _MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise InvalidValueError(f"it is larger than the limit of {_MOST_BYTES >> 20} MiB")
    if remark := driver.lfs_remark(content):
        raise InvalidValueError(remark)
    return content.decode()


def _checked(key: str, value: Any, folder: str) -> Any:
    expected = _TYPES.get(key.replace("-", "_"))
    if expected is None:
        advice = did_you_mean(key, _TYPES) or f"the keys are {', '.join(_TYPES)}"
        if key.replace("_", "-") == "allow-python":
            advice = "a file cannot trust itself, so pass --allow-python on the command line"
        raise InvalidValueError(f"unknown key `{key}` in [tool.opwright]: {advice}")
    if expected is list and isinstance(value, str):
        value = [value]
    is_right = type(value) is expected
    if not is_right or (expected is list and not all(isinstance(item, str) for item in value)):
        raise InvalidValueError(f"`{key}` in [tool.opwright] must be {_EXPECTED[expected]}")

    if key == "models":
        return {checked_path(pattern): _builds_of(pattern, value[pattern]) for pattern in value}
    if key == "ops":
        return [_in_folder(folder, key, item) for item in value]
    return _in_folder(folder, key, value) if key == "toolkit" else value


def _builds_of(pattern: str, value: Any) -> list[str]:
    lines = [value] if isinstance(value, str) else value
    if not (isinstance(lines, list) and lines and all(isinstance(line, str) for line in lines)):
        example = '"net.onnx" = "--input_shape=x:1,3,224,224"'
        raise InvalidValueError(
            f"`{pattern}` in [tool.opwright.models] must be a string or a list of strings, "
            f"and its path needs quotes, as in {example}"
        )
    return lines


def _in_folder(folder: str, key: str, value: str) -> str:
    try:
        return os.path.join(folder, os.path.expanduser(checked_path(value)))
    except InvalidValueError as error:
        raise InvalidValueError(f"`{key}` in [tool.opwright]: {error}") from None
