//! Ops that write into a tensor at a tensor of indices.

use opwright_ir::{Dim, List};
use opwright_registry::{Input, Op, Outcome, Outputs, refuse};

use super::gather::{addressed, indexes_elements};
use crate::arguments::shape;
use crate::sizes::{product, unify};
use crate::{BuiltIn, op, rule};

pub const OPS: &[BuiltIn] = &[
    op(
        "ScatterElements(data: NumberType, indices: i32|i64, updates: data; axis: int = 0, \
         reduction: string = 'none') -> y: data",
        scatter_elements,
    ),
    op("ScatterNd(indices: i32|i64, x: BasicType, shape: i32|i64) -> y: x", scatter_into_zeros),
    op(
        "ScatterNdUpdate(var: BasicType|bool, indices: i32|i64, updates: var; \
         use_locking: bool = false) -> var: var",
        scatter_over,
    ),
    op(
        "TensorScatterUpdate(x: BasicType|bool|string, indices: i32|i64, updates: x) -> y: x",
        scatter_over,
    ),
    rule("ScatterNdD", scatter_into_zeros),
    rule(
        "ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdSub ScatterNonAliasingAdd \
         TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub",
        scatter_over,
    ),
];

fn scatter_elements(op: &Op, out: &mut Outputs) -> Outcome {
    let (data, indices, updates) = (op.input("data")?, op.input("indices")?, op.input("updates")?);
    out.push_like(data);
    out.common_dtype([data, updates]);
    indexes_elements(op, data, indices, "axis")?;
    // As in PyTorch, there may be updates to spare, or one for all indices.
    let (needed, found) = (indices.dims()?, updates.dims()?);
    let covers = |(found, needed): (&Dim, &Dim)| found.meet(Dim::at_least(needed.low())).is_some();
    let enough = found.len() == needed.len() && found.iter().zip(&needed).all(covers);
    if !enough && !product(&found).admits(1) {
        let (needed, found) = (List(&needed), List(&found));
        refuse!(
            [updates, indices],
            "expected {updates} to cover {indices} {needed}, found {found}"
        );
    }
    Ok(())
}

fn scatter_into_zeros(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let dims = shape(op, "shape")?;
    y.set_dims(dims.clone());
    updates_fit(&dims, op.input("indices")?, x)
}

fn scatter_over(op: &Op, out: &mut Outputs) -> Outcome {
    let (target, updates) = (op.nth_input(0)?, op.input("updates")?);
    out.push_like(target);
    out.common_dtype([target, updates]);
    updates_fit(&target.dims()?, op.input("indices")?, updates)
}

fn updates_fit(dims: &[Dim], indices: Input, updates: Input) -> Outcome {
    // A vector is one address to ONNX, and a list of rows to TensorFlow.
    if indices.dims()?.len() < 2 {
        return Ok(());
    }
    let (expected, found) = (addressed(dims, indices)?, updates.dims()?);
    let padded =
        expected.len() != found.len() && product(&expected).meet(product(&found)).is_some();
    if !padded && unify(&expected, &found).is_none() {
        refuse!(
            [updates, indices],
            "expected {updates} to be {}, one slice per index, found {}",
            List(&expected),
            List(&found)
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn each_index_has_an_element() {
        accepts("ScatterElements", "int8[1..4, 5]; int32[2, 3]; int8[2, 4]", "int8[1..4, 5]");
        refuses("ScatterElements", "int8[4, 5]; int32[2, 3]; int8[2, 2]", "cover `indices` [2, 3]");
        refuses("ScatterElements", "int8[4]; int32[2]; int8[2]; axis = 1", "the axis 1");
    }

    #[test]
    fn each_index_has_a_slice() {
        accepts("ScatterNd", "int32[2, 1]; int8[2, 5]; int32[2] = [?, 5]", "int8[?, 5]");
        refuses("ScatterNd", "int32[2, 1]; int8[2, 4]; int32[2] = [9, 5]", "to be [2, 5]");
        for op_type in ["ScatterNdUpdate", "TensorScatterUpdate"] {
            accepts(op_type, "int8[9, 5]; int32[3, 2]; int8[3]", "int8[9, 5]");
            accepts(op_type, "int8[9]; int32[3]; int8[3]", "int8[9]");
            refuses(op_type, "int8[9, 5]; int32[3, 2]; int8[3, 5]", "to be [3]");
        }
    }
}
