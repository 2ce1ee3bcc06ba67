"""Arithmetic, comparisons, casts and activations."""

from __future__ import annotations

import math
from functools import reduce

import numpy as np

from opwright._arrays import data_type_of
from opwright.lowering.compose import scalar, shape_of, where, widened
from opwright.lowering.from_onnx.call import OnnxCall
from opwright.lowering.from_onnx.ops.table import TABLE, choice, lowers
from opwright.lowering.from_onnx.tensors import dtype_of
from opwright.lowering.handle import Handle, op
from opwright.lowering.refusal import RefusalError
from opwright.lowering.row import Row

_NAMESAKES = """
    Abs Acos Acosh Add Asin Asinh Atan Atanh BitwiseAnd BitwiseOr BitwiseXor Ceil Cos Cosh Equal Erf
    Exp Expm1 Floor Greater HardSwish Less Log Log1p Mish Mul Neg Reciprocal Relu Round Sigmoid Sign
    Sin Sinh Softplus Sqrt Sub Tan Tanh
"""
TABLE.update({name: Row(name) for name in _NAMESAKES.split()})
TABLE.update(
    And=Row("LogicalAnd"),
    BitwiseNot=Row("Invert"),
    Elu=Row("Elu", attrs={"alpha": "alpha"}),
    GreaterOrEqual=Row("GreaterEqual"),
    HardSigmoid=Row("HardSigmoid", attrs={"alpha": "alpha", "beta": "beta"}),
    IsNaN=Row("IsNan"),
    LeakyRelu=Row("LeakyRelu", attrs={"alpha": "negative_slope"}),
    LessOrEqual=Row("LessEqual"),
    Not=Row("LogicalNot"),
    Or=Row("LogicalOr"),
    Swish=Row("Swish", attrs={"alpha": "scale"}),
    Where=Row("SelectV2"),
)


@lowers("Xor")
def exclusive_or(call: OnnxCall) -> Handle:
    a, b = call.tensor(1), call.tensor(2)
    return (a | b) & ~(a & b)


@lowers("Div")
def divide(call: OnnxCall) -> Handle:
    a, b = call.tensor(1), call.tensor(2)
    return a / b if (b if a.tainted else a).is_float else op("TruncateDiv", a, b)


@lowers("Mod")
def modulo(call: OnnxCall) -> Handle:
    op_type = "TruncateMod" if choice(call, "fmod", (0, 1)) else "FloorMod"
    return op(op_type, call.tensor(1), call.tensor(2))


@lowers("Pow")
def power(call: OnnxCall) -> Handle:
    base, exponent = call.tensor(1), call.tensor(2)
    if base.desc.data_type == exponent.desc.data_type:
        return base**exponent
    working = np.float64 if exponent.is_float and not base.is_float else widened(base).dtype
    return (base.cast(working) ** exponent.cast(working)).cast(base.dtype)


@lowers("Max Min Sum")
def fold_inputs(call: OnnxCall) -> Handle:
    op_type = {"Max": "Maximum", "Min": "Minimum", "Sum": "Add"}[call.op_type]
    return reduce(lambda a, b: op(op_type, a, b), call.inputs[1:], call.tensor(1))


@lowers("Mean")
def mean(call: OnnxCall) -> Handle:
    first, *others = (widened(call.tensor(index + 1)) for index in range(len(call.inputs)))
    return (sum(others, first) / len(call.inputs)).cast(call.tensor(1).dtype)


@lowers("BitShift")
def shift(call: OnnxCall) -> Handle:
    x, amount = call.tensor(1), call.tensor(2)
    leftwards = choice(call, "direction", ("LEFT", "RIGHT")) == "LEFT"
    op_type, bits = "LeftShift" if leftwards else "RightShift", x.dtype.itemsize * 8
    known = amount.array()
    if known is not None and ((known >= 0) & (known < bits)).all():
        return op(op_type, x, amount)
    # GE leaves other amounts undefined, while ONNX shifts every bit out.
    in_range = (amount >= 0) & (amount < bits)
    shifted = op(op_type, x, where(in_range, amount, amount.like(bits - 1)))
    return shifted if x.dtype.kind == "i" and not leftwards else where(in_range, shifted, x.like(0))


@lowers("IsInf")
def is_infinite(call: OnnxCall) -> Handle:
    x = call.tensor(1)
    match bool(call.attrs["detect_positive"]), bool(call.attrs["detect_negative"]):
        case True, True:
            return op("IsInf", x)
        case True, False:
            return op("IsPosInf", x)
        case False, True:
            return op("IsNegInf", x)
    return op("Fill", shape_of(x), False)


@lowers("Cast")
def cast(call: OnnxCall) -> Handle:
    return call.tensor(1).cast(dtype_of(call.attrs["to"]))


@lowers("CastLike")
def cast_like(call: OnnxCall) -> Handle:
    return call.tensor(1).cast(call.tensor(2).dtype)


@lowers("BitCast")
def reinterpret(call: OnnxCall) -> Handle:
    x, dtype = call.tensor(1), dtype_of(call.attrs["to"])
    if dtype.itemsize != x.dtype.itemsize:
        raise RefusalError(f"{x.dtype} and {dtype} differ in width")
    return op("Bitcast", x, type=data_type_of(dtype))


@lowers("Clip")
def clip(call: OnnxCall) -> Handle:
    x = call.tensor(1)
    low, high = (
        None if (bound := call.operand(name, index)) is None else scalar(bound).cast(x.dtype)
        for name, index in (("min", 2), ("max", 3))
    )
    if low is not None and high is not None:
        least, most = low.array(), high.array()
        # Where the bounds cross, ONNX lets the upper one win, and GE does not say.
        if least is not None and most is not None and least <= most:
            return op("ClipByValue", x, low, high)
    x = x if low is None else op("Maximum", x, low)
    return x if high is None else op("Minimum", x, high)


@lowers("Selu")
def scaled_elu(call: OnnxCall) -> Handle:
    return op("Elu", call.tensor(1), alpha=call.attrs["alpha"]) * float(call.attrs["gamma"])


@lowers("PRelu")
def parametric_relu(call: OnnxCall) -> Handle:
    x, slope = call.tensor(1), call.tensor(2)
    # GE's slope is a vector over channels, while ONNX's broadcasts from the last axis.
    if x.is_float and len(x.desc.shape) == 4:
        per_channel = (x.shape[1], 1, 1)
        if slope.desc.shape in (per_channel, (1, *per_channel)):
            return op("PRelu", x, op("Reshape", slope, [-1]), port_format="NCHW")
    return where(x < 0, x * slope, x)


@lowers("Gelu")
def gelu(call: OnnxCall) -> Handle:
    x = call.tensor(1)
    if choice(call, "approximate", ("none", "tanh")) == "tanh":
        return op("Gelu", x)
    wide = widened(x)
    return (wide * 0.5 * (op("Erf", wide * math.sqrt(0.5)) + 1)).cast(x.dtype)


@lowers("Dropout")
def dropout(call: OnnxCall) -> list[Handle]:
    x = call.tensor(1)
    if call.constant(3) and (call.input(2) is None or call.constant(2)):
        raise RefusalError("training mode is not supported")
    if call.output_count == 1:
        return [x]
    return [x, op("Fill", shape_of(x), True if call.version >= 10 else x.like(1))]
