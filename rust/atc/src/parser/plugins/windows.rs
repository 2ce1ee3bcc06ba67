//! Convolutions and pools.

use opwright_ir::Dim;

use super::{INVALID_ATTR, checks};
use crate::flags::is_950;
use crate::parser::call::{Call, is_one, sizes_of};
use crate::parser::kind::kinds;
use crate::parser::kind::step::{ATTRS, DIFFERS, LATER};

const WRITE_PADS: &str = "write the padding out in `pads`, and drop auto_pad and output_shape";

kinds! {
    NO_KERNEL_SHAPE = "conv-without-kernel-shape", ATTRS,
        "set kernel_shape to the last dims of the weight";
    SAME_3D = "conv-3d-auto-pad", LATER, WRITE_PADS;
    OUTPUT_SHAPE_1D = "conv-transpose-1d-output-shape", ATTRS, WRITE_PADS;
    OUTPUT_SHAPE = "conv-transpose-output-shape", DIFFERS, WRITE_PADS;
    LEAKED_PADDING = "conv-transpose-after-output-shape", DIFFERS,
        "set this node's auto_pad to NOTSET, or write the earlier node's padding out in `pads`";
    AUTO_PAD = "auto-pad-dropped", DIFFERS, WRITE_PADS;
    SAME_LOWER = "pool-same-lower", DIFFERS, WRITE_PADS;
    CEIL_MODE = "pool-ceil-mode", DIFFERS, "pad the end of each axis instead, and drop ceil_mode";
    DILATIONS = "pool-dilations", DIFFERS,
        "write it with a strided Slice for each element of the window";
    INDICES = "max-pool-indices", ATTRS,
        "drop the second output if nothing reads it; else compute the indices with other ops";
    STORAGE_ORDER = "max-pool-storage-order", ATTRS,
        "it affects only the indices, so drop the attr";
    GLOBAL_MAX = "global-max-pool-rank", DIFFERS, "use ReduceMax over the axes from 2 on";
}

checks! {
    "AveragePool" => average_pool,
    "Conv" => conv,
    "ConvTranspose" => conv_transpose,
    "GlobalMaxPool" => global_max_pool,
    "LpPool" => lp_pool,
    "MaxPool" => max_pool,
    "MaxUnpool" => |call| call.needs(&["kernel_shape"]),
}

/// The window along one axis. Its numbers are wide enough for the product of any two attrs.
#[derive(Clone, Copy)]
struct Window {
    size: i128,
    dilation: i128,
    stride: i128,
    pads: [i128; 2],
    output_padding: i128,
    input: Dim,
}

impl Window {
    fn all(call: &Call) -> Vec<Self> {
        let (kernel, dims) = (call.ints("kernel_shape"), call.input(0).and_then(|x| x.dims()));
        let [dilations, strides, pads, extra] =
            ["dilations", "strides", "pads", "output_padding"].map(|attr| call.ints(attr));
        let at = |values: &[i64], axis, least: i64| {
            values.get(axis).map_or(least, |&value: &i64| value.clamp(least, 1 << 60)).into()
        };
        let window = |axis| Self {
            size: at(kernel, axis, 1),
            dilation: at(dilations, axis, 1),
            stride: at(strides, axis, 1),
            pads: [at(pads, axis, 0), at(pads, axis + kernel.len(), 0)],
            output_padding: at(extra, axis, 0),
            input: dims.as_ref().and_then(|dims| dims.get(axis + 2)).map_or(Dim::ANY, |&dim| dim),
        };
        (0..kernel.len()).map(window).collect()
    }

    fn span(self) -> i128 {
        (self.size - 1) * self.dilation + 1
    }

    fn inputs(self) -> impl Iterator<Item = i128> {
        sizes_of(self.input).map(i128::from)
    }

    /// The padding on both sides together that SAME asks for, at each size of the input.
    fn same_padding(self) -> impl Iterator<Item = i128> {
        self.inputs().map(move |input| (self.span() - 1 - (input - 1) % self.stride).max(0))
    }

    /// Whether ceil_mode adds a window. One that would start in the padding at the end is left out.
    fn has_remainder(self) -> bool {
        self.inputs().any(|input| {
            let room = input + self.pads[0] + self.pads[1] - self.span();
            room % self.stride > 0 && (room / self.stride + 1) * self.stride < input + self.pads[0]
        })
    }

    fn is_dilated(self) -> bool {
        self.size > 1 && self.dilation > 1
    }

    /// What a transposed convolution must cut off for its result to be `stride` times its input.
    fn overhang(self) -> i128 {
        self.span() + self.output_padding - self.stride
    }

    /// Whether a transposed convolution can give another size than `wanted` if it cuts off `cut`.
    fn misses(self, wanted: i64, cut: i128) -> bool {
        self.inputs().any(|input| input * self.stride + self.overhang() - cut != wanted.into())
    }
}

fn is_same(call: &Call) -> bool {
    matches!(call.text("auto_pad"), Some("SAME_UPPER" | "SAME_LOWER"))
}

fn convolution(call: &mut Call) {
    call.needs_even_pads();
    call.needs_inputs(2..=3);
    call.needs_named(2, "its bias");
}

/// The plugin tells the rank from the attrs, never from the weight.
fn conv(call: &mut Call) {
    convolution(call);
    let attrs = [("kernel_shape", 1), ("strides", 1), ("dilations", 1), ("pads", 2)];
    match attrs.iter().map(|(attr, each)| call.ints(attr).len() / each).find(|&rank| rank > 0) {
        None => {
            let fault =
                "has none of kernel_shape, strides, dilations and pads, and atc needs one of them";
            call.report(&NO_KERNEL_SHAPE, fault);
        }
        Some(3..) if is_same(call) => {
            call.report(
                &SAME_3D,
                "has auto_pad SAME_UPPER or SAME_LOWER, which atc refuses in 3-D",
            );
        }
        Some(_) => {}
    }
}

fn conv_transpose(call: &mut Call) {
    convolution(call);
    let (pass, wanted) = (call.pass, call.ints("output_shape"));
    pass.met_output_shape.set(pass.met_output_shape.get() || call.has("output_shape"));
    pass.met_auto_pad.set(pass.met_auto_pad.get() || call.has("auto_pad"));
    let gets_same_lower = pass.met_output_shape.get() && !pass.met_auto_pad.get();

    let windows = Window::all(call);
    let (rank, extra) = (windows.len(), call.ints("output_padding").len());
    let wanted = &wanted[wanted.len().saturating_sub(rank.max(2))..];
    let misses = |cut: fn(Window) -> i128| {
        let pairs = windows.iter().rev().zip(wanted.iter().rev());
        pairs.into_iter().any(|(&window, &size)| window.misses(size, cut(window)))
    };
    let written = |window: Window| window.pads[0] + window.pads[1];
    if rank == 0 {
        call.report(&NO_KERNEL_SHAPE, "has no kernel_shape, which atc requires");
    } else if (1..rank).contains(&extra) || (1..rank).contains(&wanted.len()) {
        call.report(&INVALID_ATTR, "has too few values in output_padding or output_shape");
    } else if rank == 1 && wanted.len() == 1 {
        call.report(&OUTPUT_SHAPE_1D, "has an output_shape of one value, which atc refuses");
    } else if rank == 1 {
        if misses(written) {
            call.report(&OUTPUT_SHAPE, "has output_shape, which atc drops in 1-D");
        } else if wanted.is_empty() && is_same(call) && windows[0].overhang() != 0 {
            call.report(&AUTO_PAD, "has auto_pad, which atc drops in 1-D");
        }
    } else if !gets_same_lower {
        if !is_same(call) && misses(written) {
            let fault = "has output_shape, from which atc probably derives no padding once it \
                has met an auto_pad";
            call.suspect(&OUTPUT_SHAPE, fault);
        }
    } else if !wanted.is_empty() {
        if misses(Window::overhang) {
            call.report(
                &OUTPUT_SHAPE,
                "has an output_shape that does not fit auto_pad SAME_LOWER, which atc sets for it",
            );
        }
    } else if windows
        .iter()
        .any(|it| it.pads != [it.overhang() - it.overhang() / 2, it.overhang() / 2])
    {
        let fault =
            "gets auto_pad SAME_LOWER in atc, because an earlier ConvTranspose has output_shape";
        call.report(&LEAKED_PADDING, fault);
    }
}

/// `None` for a node that the plugin refuses.
fn pool(call: &mut Call) -> Option<Vec<Window>> {
    call.needs_even_pads();
    call.needs_lists(&["kernel_shape"]);
    if call.ints("kernel_shape").len() > 3 {
        call.report(&INVALID_ATTR, "has more than 3 values in kernel_shape, which atc refuses");
        return None;
    }
    Some(Window::all(call))
}

/// For such a window the plugins choose another GE op, with fewer attrs.
fn is_large(windows: &[Window]) -> bool {
    let area = windows.iter().fold(1, |area: i128, window| area.saturating_mul(window.size));
    area > 255 || windows.iter().any(|window| window.stride > 63)
}

/// `dropped` says when the plugin drops auto_pad, if it does for this node.
fn auto_pad(call: &mut Call, windows: &[Window], dropped: Option<&str>) {
    let mut padding = windows.iter().flat_map(|window| window.same_padding());
    match dropped {
        Some(when) if is_same(call) && padding.any(|total| total > 0) => {
            call.report(&AUTO_PAD, format_args!("has auto_pad, which atc drops {when}"));
        }
        None if call.text("auto_pad") == Some("SAME_LOWER") && padding.any(|it| it % 2 == 1) => {
            call.report(
                &SAME_LOWER,
                "has auto_pad SAME_LOWER and an odd padding, which atc computes as SAME_UPPER",
            );
        }
        _ => {}
    }
}

fn drops_ceil_mode(call: &mut Call, windows: &[Window], when: &str) {
    if call.is_set("ceil_mode") && !is_same(call) && windows.iter().any(|it| it.has_remainder()) {
        call.report(&CEIL_MODE, format_args!("has ceil_mode, which atc drops{when}"));
    }
}

const IN_3D: &str = "in 3-D";
const WHEN_LARGE: &str = "for a window of over 255 elements or a stride over 63";

fn average_pool(call: &mut Call) {
    let Some(windows) = pool(call) else { return };
    auto_pad(call, &windows, (windows.len() == 3).then_some(IN_3D));
}

fn lp_pool(call: &mut Call) {
    let Some(windows) = pool(call) else { return };
    if !is_same(call) && !matches!(call.text("auto_pad"), None | Some("NOTSET" | "VALID")) {
        call.report(&INVALID_ATTR, "has an auto_pad that ONNX does not define");
    }
    let dropped =
        (windows.len() == 3).then_some(IN_3D).or(is_large(&windows).then_some(WHEN_LARGE));
    auto_pad(call, &windows, dropped);
    drops_ceil_mode(call, &windows, "");
    if windows.iter().any(|window| window.is_dilated()) {
        call.report(&DILATIONS, "has dilations, which atc drops");
    }
}

fn max_pool(call: &mut Call) {
    if call.node.outputs.len() != 1 {
        call.report(&INDICES, "has the output Indices, which atc refuses");
    }
    if call.int("storage_order") == Some(1) {
        call.report(&STORAGE_ORDER, "has storage_order 1, which atc refuses");
    }
    let Some(windows) = pool(call) else { return };
    let (chips, is_3d) = (call.chips(), windows.len() == 3);
    let falls_back =
        !is_3d && is_large(&windows) && (chips.is_empty() || !chips.iter().copied().all(is_950));
    auto_pad(call, &windows, falls_back.then_some(WHEN_LARGE));
    if falls_back {
        drops_ceil_mode(call, &windows, &format!(" {WHEN_LARGE}"));
    }
    if !windows.iter().any(|window| window.is_dilated()) {
        return;
    }
    let is_310 = |chip: &&str| matches!(*chip, "Ascend310" | "Ascend310B" | "Ascend310P");
    if !is_3d {
        call.report(&DILATIONS, "has dilations, which atc drops in 1-D and 2-D");
    } else if chips.iter().any(is_310) && call.input(0).is_some_and(|x| !x.desc.is_dynamic()) {
        call.report(&DILATIONS, "has dilations, which the Ascend310, 310B and 310P drop in 3-D");
    }
}

/// The plugin reduces axis 2 and the last axis.
fn global_max_pool(call: &mut Call) {
    match call.dims(0).as_deref() {
        Some([_, _, _]) => {
            call.suspect(&GLOBAL_MAX, "of a 3-D input names one axis twice in atc, which may fail");
        }
        Some([_, _, _, middle @ .., _]) if !middle.iter().all(is_one) => {
            call.report(&GLOBAL_MAX, "reduces only axis 2 and the last axis in atc");
        }
        _ => {}
    }
}
