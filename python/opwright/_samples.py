"""The inputs on which a model is tried: the user's own, and seeded ones for the rest."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opwright._arrays import numpy_dtype
from opwright._core import as_data_type, did_you_mean
from opwright._errors import InvalidTypeError, InvalidValueError, file_error
from opwright._numbers import Array, as_array, held_in, kind_of
from opwright._paths import StrPath, checked_path
from opwright._shapes import Shapes, TensorShape

Inputs = Mapping[str, ArrayLike | StrPath] | StrPath
"""An array or an `.npy` file for each name, or one `.npz` file."""

MAX_SEEDED_ELEMENTS = 2**30
# For the tensors of a run at sizes that the user did not choose.
MAX_GUESSED_BYTES = 2**31


def from_flags(flags: Iterable[str]) -> tuple[dict[str, Array], list[str]]:
    """The arrays of each `NAME=FILE.npy` or `FILE.npz`, and the files that they are from."""
    arrays: dict[str, Array] = {}
    files = []
    for flag in flags:
        name, has_name, file = flag.partition("=")
        if os.path.isfile(flag) or not has_name:
            file, found = flag, read(flag)
        else:
            found = read({name: file})
        if repeated := arrays.keys() & found.keys():
            raise InvalidValueError(f"--input gives `{min(repeated)}` twice")
        arrays |= found
        files.append(file)
    return arrays, files


def read(inputs: Inputs | None) -> dict[str, Array]:
    if inputs is None:
        return {}
    if isinstance(inputs, str | os.PathLike):
        if isinstance(named := _load(inputs), dict):
            return named
        raise InvalidValueError(f"{inputs}: one array has no name, so give it as NAME=FILE.npy")
    if not isinstance(inputs, Mapping):
        raise InvalidTypeError(f"expected arrays by name, found {type(inputs).__name__}")
    arrays = {}
    for name, given in inputs.items():
        array = _load(given) if isinstance(given, str | os.PathLike) else as_array(given)
        if isinstance(array, dict):
            raise InvalidValueError(f"{given!s}: an .npz file has its own names, so give it alone")
        arrays[name] = array
    return arrays


def _load(path: StrPath) -> Array | dict[str, Array]:
    file = checked_path(path, "the path of an .npy or .npz file")
    try:
        with open(file, "rb") as stream:
            loaded = np.load(stream, allow_pickle=False)
            arrays = loaded if isinstance(loaded, np.ndarray) else dict(loaded)
    except OSError as cause:
        raise file_error(file, cause) from None
    except Exception:  # NumPy, zipfile and zlib each have their own.
        arrays = {"": None}
    if isinstance(arrays, dict) and not all(isinstance(it, np.ndarray) for it in arrays.values()):
        reason = "expected whole arrays of numbers, as numpy.save or numpy.savez writes them"
        raise InvalidValueError(f"{file}: {reason}")
    return arrays


def complete(given: Mapping[str, Array], shapes: Shapes, seed: int = 0) -> dict[str, Array]:
    """An array for each input of a model. Seeded ones share named dims with the given ones."""
    for name in given:
        if name not in shapes.inputs:
            advice = did_you_mean(str(name), shapes.inputs) or f"it has {', '.join(shapes.inputs)}"
            raise InvalidValueError(f"the model has no input `{name}`: {advice}")
    feeds = {name: _fitted(name, array, shapes.values[name]) for name, array in given.items()}
    sizes = {
        dim: size
        for name, array in feeds.items()
        for dim, size in zip(shapes.values[name].shape or (), array.shape, strict=False)
        if isinstance(dim, str)
    }
    entries = (entry.rpartition(":") for entry in (shapes.input_shape or "").split(";"))
    working = {name: dims.split(",") for name, _, dims in entries}
    random = np.random.default_rng(seed)
    for name in shapes.inputs:
        if name in feeds:
            continue
        dtype, dims = shapes.values[name]
        if dims is None or dtype in (None, "string"):
            raise InvalidValueError(f"cannot make up the input `{name}`: give it with --input")
        is_open = not all(isinstance(it, int) or it in sizes for it in dims)
        if is_open and (name not in working or (shapes.peak_bytes or 0) > MAX_GUESSED_BYTES):
            raise InvalidValueError(f"cannot choose a size for `{name}`: give --input_shape")
        shape = [
            dim if isinstance(dim, int) else sizes[dim] if dim in sizes else int(working[name][at])
            for at, dim in enumerate(dims)
        ]
        feeds[name] = _seeded(name, numpy_dtype(as_data_type(dtype)), shape, random)
    return {name: feeds[name] for name in shapes.inputs}


def _fitted(name: str, array: Array, declared: TensorShape) -> Array:
    dtype, dims = declared
    if dims is not None and (
        len(dims) != array.ndim
        or any(isinstance(it, int) and it != n for it, n in zip(dims, array.shape, strict=True))
    ):
        expected = ", ".join("?" if dim is None else str(dim) for dim in dims)
        found = list(array.shape)
        raise InvalidValueError(f"the input `{name}` has the shape [{expected}], but got {found}")
    if dtype in (None, "string"):
        return array
    if kind_of(array.dtype) is None:
        raise InvalidValueError(f"the input `{name}` is {dtype}, but got {array.dtype}")
    try:
        return np.asarray(held_in(numpy_dtype(as_data_type(dtype)), array), order="C")
    except (InvalidValueError, InvalidTypeError) as error:
        raise InvalidValueError(f"the input `{name}`: {error}") from None


def _seeded(
    name: str, dtype: np.dtype[Any], shape: list[int], random: np.random.Generator
) -> Array:
    if math.prod(shape) > MAX_SEEDED_ELEMENTS:
        limit = f"the limit for a seeded input is {MAX_SEEDED_ELEMENTS:,} elements"
        raise InvalidValueError(f"the input `{name}` has the shape {shape}, and {limit}")
    if "mask" in name.lower():
        # As after padding: the last quarter is masked.
        mask = np.ones(shape, dtype)
        if shape:
            mask[..., shape[-1] - shape[-1] // 4 :] = 0
        return mask
    if kind_of(dtype) not in ("integer", "bool") and math.prod(shape) == 1:
        # A lone number is more often a speed or a temperature, by which the model divides.
        return np.asarray(random.uniform(0.75, 1.25, shape), dtype)
    if kind_of(dtype) not in ("integer", "bool"):
        return np.asarray(random.standard_normal(shape, np.float32), dtype)
    # 0 and 1 are indices into any table. A short list is more often one of lengths or counts.
    is_count = len(shape) < 2 and kind_of(dtype) == "integer"
    return np.asarray(random.integers(int(is_count), 2, shape), dtype)
