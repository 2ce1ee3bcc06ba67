"""Matrix products."""

import math

import numpy as np

from opwright.reference.kernel import Array, Ints, arithmetic, register


def accumulable(x: Array, offset: int = 0) -> Array:
    """Products of 8-bit integers add up in 32 bits, after `offset` is taken from each."""
    return x.astype(np.int32) - offset if x.itemsize == 1 else x


def _product(
    x1: Array, x2: Array, bias: Array | None, swap1: bool, swap2: bool, offset: int = 0
) -> Array:
    x1 = accumulable(x1.swapaxes(-1, -2) if swap1 and x1.ndim > 1 else x1, offset)
    x2 = accumulable(x2.swapaxes(-1, -2) if swap2 and x2.ndim > 1 else x2)
    y: Array = x1 @ x2 if x1.ndim + x2.ndim > 2 else x1[None] @ x2[:, None]
    return y if bias is None else y + bias


@arithmetic("MatMul MatMulV2")
def matmul(
    x1: Array,
    x2: Array,
    bias: Array | None,
    *_: None,
    transpose_x1: bool,
    transpose_x2: bool,
    offset_x: int = 0,
) -> Array:
    return _product(x1, x2, bias, transpose_x1, transpose_x2, offset_x)


@arithmetic("BatchMatMul BatchMatMulV2")
def batch_matmul(
    x1: Array,
    x2: Array,
    bias: Array | None = None,
    *_: None,
    adj_x1: bool,
    adj_x2: bool,
    offset_x: int = 0,
) -> Array:
    return _product(x1, x2, bias, adj_x1, adj_x2, offset_x)


@arithmetic("FullyConnection")
def fully_connected(
    x: Array, w: Array, b: Array | None, *_: None, transpose: bool, axis: int, offset_x: int
) -> Array:
    """The weight has a row per output, or with `transpose` a column. One sample gives an image."""
    rows = x.reshape(*x.shape[:axis], math.prod(x.shape[axis:]))
    weight = w.reshape(rows.shape[-1], -1) if transpose else w.reshape(-1, rows.shape[-1])
    y = _product(rows, weight, None if b is None else b.ravel(), False, not transpose, offset_x)
    return y[..., None, None] if y.shape[:-1] == (1,) else y


@arithmetic("TransposeBatchMatMul")
def transposed_batch_matmul(
    x1: Array,
    x2: Array,
    bias: Array | None,
    scale: Array | None,
    *,
    perm_x1: Ints,
    perm_x2: Ints,
    perm_y: Ints,
    batch_split_factor: int,
) -> Array:
    if scale is not None:
        raise NotImplementedError("the packed `scale` input is specific to the chip")
    same = (0, 1, 2)
    y = _product(x1.transpose(perm_x1 or same), x2.transpose(perm_x2 or same), bias, False, False)
    y = y.transpose(perm_y or same)
    if batch_split_factor > 1:
        y = y.reshape(len(y), batch_split_factor, -1).swapaxes(0, 1)
    return np.asarray(y)


register(
    {
        "Einsum": lambda x, equation: np.einsum(equation, *x, optimize=len(x) > 1),
        "GEMM": lambda a, b, c, alpha, beta, transpose_a, transpose_b: (
            alpha * _product(a, b, None, transpose_a, transpose_b) + beta * c
        ),
    },
    arithmetic,
)
