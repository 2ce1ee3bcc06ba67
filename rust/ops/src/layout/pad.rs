//! Ops that add a border to each dim, or cut one off.

use opwright_ir::{Dim, Dims};
use opwright_registry::{Input, Op, Outcome, Outputs, refuse};

use crate::arguments::{dims_under, exactly};
use crate::checks::{distrust_unless, one_of};
use crate::{BuiltIn, op, rule};

pub const OPS: &[BuiltIn] = &[
    op("Pad(x: BasicType, paddings: i32|i64) -> y: x", pad),
    op("PadV2(x: BasicType, paddings: i32|i64, constant_values: x) -> y: x", pad),
    op(
        "PadV3(x: BasicType|bool, paddings: i32|i64, constant_values?: BasicType; \
         mode: string = 'constant', paddings_contiguous: bool = true) -> y: x",
        pad,
    ),
    op(
        "MirrorPad(x: FLOAT|f64|i8|i16|i32|i64|u8|u16|c64|c128|bool, paddings: i32|i64; \
         mode: string) -> y: x",
        mirror,
    ),
    rule("PadD PadV2D", pad),
];

fn pad(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let dims = dims_under(op, "paddings", x)?;
    let paddings = paddings(op, dims.len())?;
    let in_pairs = op.bool("paddings_contiguous").unwrap_or(true);
    let size = |axis: usize| {
        let places = if in_pairs { [2 * axis, 2 * axis + 1] } else { [axis, dims.len() + axis] };
        padded(x, axis, dims[axis], places.map(|place| paddings[place]))
    };
    y.set_dims((0..dims.len()).map(size).collect::<Outcome<_>>()?);
    Ok(())
}

/// A mirror image is no wider than its original, less the edge that REFLECT does not repeat.
fn mirror(op: &Op, out: &mut Outputs) -> Outcome {
    pad(op, out)?;
    distrust_unless(out, one_of(op, "mode", &["REFLECT", "SYMMETRIC"]));
    let (x, mode) = (op.input("x")?, op.string("mode")?);
    let dims = dims_under(op, "paddings", x)?;
    for (place, padding) in paddings(op, dims.len())?.into_iter().enumerate() {
        let axis = place / 2;
        let widest = (dims[axis] - Dim::fixed((mode == "REFLECT").into())).max(Dim::ZERO);
        if !padding.require_at_most(widest) {
            refuse!(
                ["paddings", x],
                "expected a padding of at most {widest} to mirror dim {axis} of {x}, found {padding}"
            );
        }
    }
    Ok(())
}

fn paddings(op: &Op, rank: usize) -> Outcome<Dims> {
    exactly(op, "paddings", 2 * rank, "two per dim of `x`")
}

pub fn padded(x: Input, axis: usize, dim: Dim, [before, after]: [Dim; 2]) -> Outcome<Dim> {
    match (dim + before + after).require_at_least(0) {
        Some(size) => Ok(size),
        None => refuse!(
            ["paddings", x],
            "the paddings {before} and {after} cut more than dim {axis} of {x} has, which is {dim}"
        ),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    #[test]
    fn paddings_may_be_an_attr() {
        accepts("PadD", "float16[2, 3]; paddings = [[1, 1], [0, 4]]", "float16[4, 7]");
    }

    #[test]
    fn paddings_come_in_pairs() {
        for op_type in ["Pad", "PadV2", "PadV3", "MirrorPad"] {
            accepts(op_type, "int8[3, 2..5]; int32[2, 2] = [1, 2, 0, -3]", "int8[6, 0..2]");
            accepts(op_type, "int8[3, 4]; int32[2, 2]", "int8[?, ?]");
            accepts(op_type, "int8[1]; int32[0, 2]", "int8[]");
            refuses(op_type, "int8[2]; int32[0, 2]", "expected 2 values in `paddings`");
            refuses(op_type, "int8[3, 4]; int32[1, 2]", "expected 4 values in `paddings`");
            refuses(op_type, "int8[3]; int32[1, 2] = [-2, -2]", "-2 and -2 cut more than dim 0");
        }
        let call = "int8[3, 4]; int32[4] = [1, 2, 10, 20]; paddings_contiguous = false";
        accepts("PadV3", call, "int8[14, 26]");
    }

    #[test]
    fn a_mirror_needs_enough_to_reflect() {
        let call = |mode| format!("int8[3]; int32[1, 2] = [0, 3]; mode = '{mode}'");
        accepts("MirrorPad", &call("SYMMETRIC"), "int8[6]");
        refuses("MirrorPad", &call("REFLECT"), "at most 2 to mirror dim 0 of `x`, found 3");
        accepts("MirrorPad", "int8[1]; int32[0, 2]; mode = 'REFLECT'", "int8[]");
        warns("MirrorPad", &call("EDGE"), "REFLECT, SYMMETRIC");
    }
}
