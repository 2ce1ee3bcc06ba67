"""The kernels that a declaration lists: which chips run the op, and on which dtypes."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from opwright._core.registry import CONFIG_FLAGS, family_of
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright._prototype_parts import PortKind
from opwright.custom_op._markers import Mark

if TYPE_CHECKING:
    from opwright._core import _DataTypeLike

    _DTypes = Mapping[str, _DataTypeLike | Sequence[_DataTypeLike] | None]
    _Formats = Mapping[str, int | str | Sequence[int | str]]
    _Marks = Mapping[str, Mark | Sequence[Mark]]


class KernelDeclaration:
    """Each mapping has ports as its keys: `"x"`, `"x, y"`, or `"-> x"` for an output alone.

    A list of dtypes or formats may be one string: `"float16 float32"`.
    """

    engine: str

    def __init__(
        self,
        *chips: str,
        dtypes: _DTypes | None = None,
        marks: _Marks | None = None,
        kinds: Mapping[str, PortKind] | None = None,
        settings: Mapping[str, str] | None = None,
    ) -> None:
        self.families: list[str | None] = [*map(_family, chips)] or [None]
        self.by_port = {
            "dtypes": _mapping("dtypes", dtypes),
            "marks": _mapping("marks", marks),
            "kinds": _mapping("kinds", kinds),
        }
        self.settings: dict[str, str] = {}
        for key, value in _mapping("settings", settings).items():
            if not isinstance(value, str):
                raise InvalidTypeError(f"expected a string for the setting {key}, found {value!r}")
            self.settings[key] = value

    def __str__(self) -> str:
        return (
            f"the {self.engine} kernel for {', '.join(it or 'every chip' for it in self.families)}"
        )


class AiCore(KernelDeclaration):
    """An AI Core kernel for some families of chips, or with none named for every chip.

    Position `i` across the lists in `dtypes` and `formats` is one combination, and a single value
    serves them all. A port that `dtypes` leaves out takes each dtype of its annotation.

    The flags are those of `OpAICoreConfig`, and `None` leaves one unset. `settings` are the pairs
    of its `ExtendCfgInfo`.
    """

    engine = "AI Core"

    def __init__(
        self,
        *chips: str,
        dtypes: _DTypes | None = None,
        formats: _Formats | None = None,
        unknown_shape_formats: _Formats | None = None,
        marks: _Marks | None = None,
        kinds: Mapping[str, PortKind] | None = None,
        dynamic_compile_static: bool | None = True,
        dynamic_format: bool | None = True,
        dynamic_rank_support: bool | None = True,
        dynamic_shape_support: bool | None = True,
        need_check_support: bool | None = False,
        precision_reduce: bool | None = True,
        settings: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(*chips, dtypes=dtypes, marks=marks, kinds=kinds, settings=settings)
        self.by_port["formats"] = _mapping("formats", formats)
        self.by_port["unknown_shape_formats"] = _mapping("formats", unknown_shape_formats)
        flags = (
            dynamic_compile_static,
            dynamic_format,
            dynamic_rank_support,
            dynamic_shape_support,
            need_check_support,
            precision_reduce,
        )
        for (method, key, _), flag in zip(CONFIG_FLAGS, flags, strict=True):
            if not isinstance(flag, bool | None):
                raise InvalidTypeError(f"expected True, False or None for {method}, found {flag!r}")
            if flag is not None:
                self.settings.setdefault(key, str(flag).lower())


class AiCpu(KernelDeclaration):
    """An AI CPU kernel, for every chip.

    It takes any mix of its ports' dtypes, so each list in `dtypes` has a length of its own.
    """

    engine = "AI CPU"

    def __init__(
        self,
        *,
        dtypes: _DTypes | None = None,
        marks: _Marks | None = None,
        kinds: Mapping[str, PortKind] | None = None,
        settings: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(dtypes=dtypes, marks=marks, kinds=kinds, settings=settings)


def _family(chip: str) -> str:
    """A name in lower case is a family's, which may be newer than Opwright."""
    if not isinstance(chip, str) or not re.fullmatch(r"[\w-]+", chip, re.ASCII):
        raise InvalidValueError(f'expected a family of chips such as "ascend910b", found {chip!r}')
    if chip.islower():
        return chip
    family = family_of(chip)
    return (family or chip).lower()


def _mapping(keyword: str, given: Mapping[str, object] | None) -> dict[str, object]:
    if given is None:
        return {}
    if not isinstance(given, Mapping) or not all(isinstance(key, str) for key in given):
        raise InvalidTypeError(f"expected a dict with names as its keys for {keyword}: {given!r}")
    return dict(given)
