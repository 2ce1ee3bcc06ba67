"""The model flags as keywords of `ow.check`, `ow.lower` and `ow.shapes`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

from opwright._errors import InvalidTypeError
from opwright.lowering.flags import ModelFlags


class FlagKeywords(TypedDict, total=False):
    """atc's flags in atc's spelling, and `--dim`."""

    input_shape: str | Mapping[str, Sequence[int]]
    input_format: str
    dynamic_batch_size: str
    dynamic_image_size: str
    dynamic_dims: str
    out_nodes: str | Sequence[str]
    dim: Mapping[str, int | str]
    """A size, or a range such as `"1~8"`, for each named dim."""


def flags_from(keywords: FlagKeywords) -> ModelFlags:
    texts: dict[str, object] = dict(keywords)
    if unknown := texts.keys() - FlagKeywords.__annotations__:
        raise InvalidTypeError(f"unexpected keyword argument {min(unknown)!r}")
    if not isinstance(dims := texts.pop("dim", {}), Mapping):
        raise InvalidTypeError(f'give dims by name, such as dim={{"batch": 4}}, not {dims!r}')
    if isinstance(shapes := texts.get("input_shape"), Mapping):
        texts["input_shape"] = ";".join(f"{name}:{_joined(it, ',')}" for name, it in shapes.items())
    texts["out_nodes"] = _joined(texts.get("out_nodes", ""), ";")
    if not all(isinstance(text, str) for text in texts.values()):
        raise InvalidTypeError('give atc\'s flags as text, such as dynamic_batch_size="1,2,4"')
    settings = tuple(f"{name}={size}" for name, size in dims.items())
    return ModelFlags(dim=settings, **texts)


def _joined(items: object, separator: str) -> str:
    if not isinstance(items, Iterable):
        raise InvalidTypeError(f"expected a list of dims or of names, found {items!r}")
    return items if isinstance(items, str) else separator.join(map(str, items))
