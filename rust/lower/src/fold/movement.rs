//! Ops that only move elements. Their shape rules do that for small integers, so a rule is run on
//! the positions of the elements, and tells where each one ends up.

use bytes::Bytes;
use opwright_graph::{Content, Fact};
use opwright_ir::{DataType, Dim, TensorDesc};
use opwright_registry::{Op, Outputs};

use crate::Options;
use crate::judge::{inputs_of, with_view};
use crate::number::width;
use crate::tape::{Step, Tape};

/// Whether an op moves the elements of the operand in `slot`, of `count`. `None` for other ops.
fn is_moved(op_type: &str, slot: usize, count: usize) -> Option<bool> {
    Some(match op_type {
        "Identity" | "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze" | "ExpandDims"
        | "Transpose" | "Slice" | "StridedSlice" | "StridedSliceV2" | "Gather" | "GatherV2"
        | "Tile" | "Expand" | "BroadcastTo" | "SplitV" | "Unpack" | "ReverseV2" => slot == 0,
        "Fill" | "Split" => slot == 1,
        "Pack" | "ConcatD" => true,
        "ConcatV2" => slot + 1 < count,
        _ => return None,
    })
}

/// The result of an op that leaves the elements in their order, or repeats the only one.
fn in_order(op_type: &str, tape: &Tape, step: &Step, result: &TensorDesc) -> Option<Bytes> {
    let (slot, repeats) = match op_type {
        "Identity" | "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze" | "ExpandDims" => (0, false),
        "Tile" | "Expand" | "BroadcastTo" => (0, true),
        "Fill" => (1, true),
        _ => return None,
    };
    let x = tape[(*tape.operands(step).get(slot)?)?].fact.tensor()?;
    let (count, width) = (result.element_count()? as usize, width(result.dtype)?);
    match x.data.len() {
        _ if x.desc.dtype != result.dtype => None,
        length if length == count * width => Some(x.data),
        length if length == width && repeats => Some(x.data.repeat(count).into()),
        _ => None,
    }
}

pub(super) fn evaluate(
    tape: &Tape,
    step: &Step,
    scratch: &mut Outputs,
    results: &[Fact],
) -> Option<Vec<Bytes>> {
    let (definition, dtype) = (step.definition()?, results[0].desc.dtype);
    let op_type = definition.prototype.op_type.as_str();
    is_moved(op_type, 0, 1)?;
    if let Some(bytes) = in_order(op_type, tape, step, &results[0].desc) {
        return Some(vec![bytes]);
    }
    let (mut inputs, width) = (inputs_of(tape, step, Options::default()), width(dtype)?);
    let (mut pool, count) = (Vec::new(), inputs.len());
    for (slot, input) in inputs.iter_mut().enumerate() {
        if is_moved(op_type, slot, count)? {
            let tensor = input.tensor().filter(|tensor| tensor.desc.dtype == dtype)?;
            let first = pool.len() / width;
            pool.extend_from_slice(&tensor.data);
            let positions = (first..pool.len() / width).map(|at| Dim::fixed(at as i64));
            *input = Fact::from_dims(input.dims().as_deref(), DataType::INT64, Default::default());
            input.content = Content::Ints(Vec::from_iter(positions).into());
        }
    }
    with_view(tape, step, &inputs, &[], &step.attrs, |view| {
        definition.infer(&Op::bind(&definition.prototype, view)?, scratch).ok()
    })?;
    let elements = |positions: &Vec<Dim>| {
        let mut bytes = Vec::with_capacity(positions.len() * width);
        for position in positions {
            let start = usize::try_from(position.size()?).ok()? * width;
            bytes.extend_from_slice(pool.get(start..start + width)?);
        }
        Some(bytes.into())
    };
    let moved = scratch.iter().map(|output| elements(output.values.as_ref()?));
    moved.collect::<Option<Vec<_>>>().filter(|moved| moved.len() == results.len())
}
