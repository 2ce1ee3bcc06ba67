"""Convolutions, as one matrix product per group."""

import math
from dataclasses import replace

import numpy as np

from opwright.reference.kernel import Array, Formats, Ints, arithmetic
from opwright.reference.kernels.axes import (
    along,
    from_channels_first,
    ints,
    layout_of,
    spatial,
    to_channels_first,
)
from opwright.reference.kernels.matmul import accumulable
from opwright.reference.kernels.windows import Slide, slides, tap_slices, taps


def _filter_layout(formats: Formats, position: int, layout: str) -> str:
    """A filter without a format follows the convention that goes with the image's layout."""
    return layout_of(formats, position, layout if layout[1] == "C" else layout[1:-1] + "CN")


def _finish(y: Array, bias: Array | None, layout: str) -> Array:
    return from_channels_first(y if bias is None else y + along(bias, 1, y.ndim), layout)


def _correlate(x: Array, weight: Array, window: list[Slide], groups: int) -> Array:
    rows = weight.reshape(groups, len(weight) // groups, -1)
    steps = [slide.steps for slide in window]
    y = np.empty((len(x), len(weight), *steps), np.result_type(x, weight))
    # One image at a time, since the columns are as many times its size as the filter has taps.
    for index in range(len(x)):
        columns = np.stack(taps(x[index : index + 1], window, 0), 2)
        y[index] = (rows @ columns.reshape(groups, -1, math.prod(steps))).reshape(y.shape[1:])
    return y


@arithmetic("Conv2D Conv3D DepthwiseConv2D")
def convolve(
    x: Array,
    filter: Array,
    bias: Array | None,
    *_: None,
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    data_format: str,
    offset_x: int,
    formats: Formats,
    groups: int | None = None,
    padding: str = "",
    auto_pad: str = "",
) -> Array:
    """Without a `groups` attr, the convolution is depthwise."""
    layout = layout_of(formats, 0, data_format)
    x = accumulable(to_channels_first(x, layout), offset_x)
    weight = accumulable(to_channels_first(filter, _filter_layout(formats, 1, layout)))
    if groups is None:
        weight = weight.swapaxes(0, 1).reshape(-1, 1, *weight.shape[2:])
    window = slides(
        x.shape[2:],
        weight.shape[2:],
        spatial(strides, layout),
        dilations=spatial(dilations, layout),
        pads=pads,
        mode="SAME" if max(pads) < 0 else padding or auto_pad,
    )
    return _finish(_correlate(x, weight, window, x.shape[1] // weight.shape[1]), bias, layout)


def _spread(x: Array, weight: Array, window: list[Slide], groups: int) -> Array:
    """The transpose of `_correlate`: every tap adds its share to the element that it met."""
    batch, channels, *steps = x.shape
    rows = weight.reshape(groups, channels // groups, -1).swapaxes(1, 2)
    shares = rows @ x.reshape(batch, groups, channels // groups, math.prod(steps))
    shares = shares.reshape(batch, groups * weight.shape[1], math.prod(weight.shape[2:]), *steps)
    reach = [
        replace(slide, size=(count - 1) * slide.stride + slide.span, before=0, after=0)
        for slide, count in zip(window, steps, strict=True)
    ]
    sizes = [max(a.size, b.before + b.size) for a, b in zip(reach, window, strict=True)]
    y = np.zeros((*shares.shape[:2], *sizes), shares.dtype)
    for tap, index in enumerate(tap_slices(reach)):
        y[index] += shares[:, :, tap]
    inside = [slice(slide.before, slide.before + slide.size) for slide in window]
    crop = (slice(None), slice(None), *inside)
    return y[crop]


@arithmetic("Conv2DTranspose Conv3DTranspose")
def convolve_transposed(
    input_size: Array,
    x: Array,
    filter: Array,
    bias: Array | None,
    *_: None,
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    groups: int,
    data_format: str,
    formats: Formats,
    output_padding: Ints = (0,),
    offset_x: int = 0,
    padding: str = "",
) -> Array:
    """`input_size` is the shape of the result. If it is all zeros, the attrs decide."""
    layout = layout_of(formats, 1, data_format)
    x = accumulable(to_channels_first(x, layout), offset_x)
    weight = accumulable(to_channels_first(filter, _filter_layout(formats, 2, layout)))
    window = slides(
        spatial(ints(input_size), layout),
        weight.shape[2:],
        spatial(strides, layout),
        dilations=spatial(dilations, layout),
        pads=pads,
    )
    if not input_size.any():
        extras = spatial(output_padding, layout)
        window = [
            replace(s, size=(count - 1) * s.stride + s.span - s.before - s.after + extra)
            for s, count, extra in zip(window, x.shape[2:], extras, strict=True)
        ]
    window = [slide.padded_as(padding) for slide in window]
    return _finish(_spread(x, weight, window, groups), bias, layout)


@arithmetic("Conv2DBackpropInput")
def backpropagate(
    input_size: Array,
    filter: Array,
    out_backprop: Array,
    *,
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    groups: int,
    data_format: str,
    formats: Formats,
    padding: str = "",
) -> Array:
    return convolve_transposed(
        input_size,
        out_backprop,
        filter,
        None,
        strides=strides,
        pads=pads,
        dilations=dilations,
        groups=groups,
        data_format=data_format,
        formats=[formats[0], formats[2], formats[1]],
        padding=padding,
    )
