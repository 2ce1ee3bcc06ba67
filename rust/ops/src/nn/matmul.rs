//! Products of matrices.

use opwright_ir::{DataType, Dim, Dims, List};
use opwright_registry::{Input, Op, Outcome, Outputs, Stop, refuse};

use crate::axes::{resolve_axis, with_rank};
use crate::broadcast::broadcast_into;
use crate::checks::{distrust_unless, per_channel, positive, warn_unless, with_rank_from};
use crate::operands::{accumulated_dtype, divided, given, list, stretches_to};
use crate::{BuiltIn, op, rule};

pub const OPS: &[BuiltIn] = &[
    op(
        "MatMul(x1, x2, bias?: FLOAT|i32; transpose_x1: bool = false, transpose_x2: bool = false) \
         -> y: x1",
        matmul,
    ),
    op(
        "MatMulV2(x1, x2: FLOAT|i32|i8|i4, bias?: FLOAT|i32, offset_w?: i8|i4; \
         transpose_x1: bool = false, transpose_x2: bool = false, offset_x: int = 0) -> y: bias",
        matmul,
    ),
    op(
        "BatchMatMul(x1, x2: FLOAT|i32; adj_x1: bool = false, adj_x2: bool = false) -> y: x1",
        batch_matmul,
    ),
    op(
        "BatchMatMulV2(x1, x2: FLOAT|i32|i8|i4, bias?: FLOAT|i32, offset_w?: i8|i4; \
         adj_x1: bool = false, adj_x2: bool = false, offset_x: int = 0) -> y: bias",
        batch_matmul,
    ),
    op(
        "TransposeBatchMatMul(x1, x2, bias?: FLOAT, scale?: i64|u64; perm_x1: list_int = [], \
         perm_x2: list_int = [], perm_y: list_int = [], enable_hf32: bool = false, \
         batch_split_factor: int = 1) -> y: FLOAT|i8",
        permuted_matmul,
    ),
    op(
        "GEMM(a, b, c, alpha, beta: f32|f16|i8|i32; transpose_a: bool = false, \
         transpose_b: bool = false) -> y: a",
        gemm,
    ),
    op(
        "FullyConnection(x, w: FLOAT|i8|i4, b?: FLOAT|i32, offset_w?: i8|i4; num_output: int, \
         transpose: bool = false, axis: int = 1, offset_x: int = 0) -> y: b",
        fully_connected,
    ),
    rule("MatMulV3", matmul),
    rule("BatchMatMulV3", batch_matmul),
];

/// One side of a product: a matrix, after any transposition.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub input: Input<'a>,
    pub rows: Dim,
    pub columns: Dim,
    transposed: bool,
}

impl<'a> Matrix<'a> {
    #[inline]
    pub fn new(input: Input<'a>, [rows, columns]: [Dim; 2], transposed: bool) -> Self {
        let (rows, columns) = if transposed { (columns, rows) } else { (rows, columns) };
        Self { input, rows, columns, transposed }
    }

    /// The rows and columns of the product.
    #[inline]
    pub fn times(self, right: Self) -> Outcome<[Dim; 2]> {
        if self.columns.unify(right.rows).is_none() {
            refuse!(
                [right.input, self.input],
                "cannot multiply {} by {}: the inner dims are {} and {}",
                self.describe(),
                right.describe(),
                self.columns,
                right.rows
            );
        }
        Ok([self.rows, right.columns])
    }

    fn describe(self) -> String {
        let (input, note) = (self.input, if self.transposed { " transposed" } else { "" });
        match input.dims() {
            Ok(dims) => format!("{input} {}{note}", List(&dims)),
            Err(_) => input.to_string(),
        }
    }
}

fn matmul(op: &Op, out: &mut Outputs) -> Outcome {
    let (x1, x2) = (op.nth_input(0)?, op.nth_input(1)?);
    let dtype = accumulated_dtype(op, out, [x1, x2]);
    out.push(dtype);
    let left = Matrix::new(x1, matrix_dims(out, x1)?, op.bool("transpose_x1")?);
    let right = Matrix::new(x2, matrix_dims(out, x2)?, op.bool("transpose_x2")?);
    let [rows, columns] = match left.times(right) {
        Err(_) if op.view.attr("hidden_size").is_some() => {
            return Err(Stop::Unknown("GE pads the weights of a recurrent layer"));
        }
        product => product?,
    };
    out[0].set_dims(Dims::from_slice(&[rows, with_bias(op, x2, columns)?]));
    Ok(())
}

/// Only matrices are documented, but some toolkits also take vectors, and matrices kept as images.
#[inline]
fn matrix_dims(out: &mut Outputs, x: Input) -> Outcome<[Dim; 2]> {
    let dims = with_rank(x);
    if dims.is_err() && matches!(x.dims()?.len(), 1 | 4) {
        distrust_unless(out, dims);
        return Err(Stop::Unknown("an input is no matrix"));
    }
    dims
}

fn batch_matmul(op: &Op, out: &mut Outputs) -> Outcome {
    let (x1, x2) = (op.input("x1")?, op.input("x2")?);
    let dtype = accumulated_dtype(op, out, [x1, x2]);
    let y = out.push(dtype);
    let transposed = [op.bool("adj_x1")?, op.bool("adj_x2")?];
    y.set_dims(batch_product(op, x1, (x2, &with_rank_from(1, x2)?), transposed)?);
    Ok(())
}

/// NumPy's `matmul`, plus any bias. The dims of `x2` come apart from it, as it may be packed.
pub fn batch_product(
    op: &Op,
    x1: Input,
    (x2, dims2): (Input, &[Dim]),
    transposed: [bool; 2],
) -> Outcome<Dims> {
    let dims1 = with_rank_from(1, x1)?;
    let (batch1, left) = match dims1.split_last_chunk() {
        Some((batch, &matrix)) => (batch, Matrix::new(x1, matrix, transposed[0])),
        None => (&[][..], Matrix::new(x1, [Dim::ONE, dims1[0]], false)),
    };
    let (batch2, right) = match dims2.split_last_chunk() {
        Some((batch, &matrix)) => (batch, Matrix::new(x2, matrix, transposed[1])),
        None => (&[][..], Matrix::new(x2, [dims2[0], Dim::ONE], false)),
    };
    let [rows, columns] = left.times(right)?;
    let mut dims = Dims::from_slice(batch1);
    let mut stack = |input: Input, batch: &[Dim]| {
        let Err((expected, found)) = broadcast_into(&mut dims, batch) else { return Ok(()) };
        refuse!(
            [input, x1],
            "the batch {} of {input} does not broadcast with {} of {x1}: \
             expected {expected} or 1, found {found}",
            List(batch),
            List(batch1)
        )
    };
    stack(x2, batch2)?;
    if let Some(bias) = given(op, "bias")
        && let Ok([batch @ .., _, _]) = bias.dims().as_deref()
    {
        stack(bias, batch)?;
    }
    let columns = with_bias(op, x2, columns)?;
    // A vector gives the result no dim, but GE keeps the product of two as a 1 by 1 matrix.
    match (dims1.len(), dims2.len()) {
        (1, 2..) => dims.push(columns),
        (2.., 1) => dims.push(rows),
        _ => dims.extend([rows, columns]),
    }
    Ok(dims)
}

/// What is known of the columns of a product, which are those of any bias too.
#[inline]
fn with_bias(op: &Op, x2: Input, columns: Dim) -> Outcome<Dim> {
    let Some(bias) = given(op, "bias") else { return Ok(columns) };
    let Some(found) = bias.dims().ok().and_then(|dims| dims.last().copied()) else {
        return Ok(columns);
    };
    if found.admits(1) {
        return Ok(columns);
    }
    match columns.unify(found) {
        Some(columns) => Ok(columns),
        None => refuse!(
            [bias, x2],
            "expected {columns} elements in {bias}, one per column of the product, found {found}"
        ),
    }
}

fn gemm(op: &Op, out: &mut Outputs) -> Outcome {
    let (a, b, c) = (op.input("a")?, op.input("b")?, op.input("c")?);
    out.common_dtype([a, b]);
    out.push(c.dtype());
    let left = Matrix::new(a, with_rank(a)?, op.bool("transpose_a")?);
    let dims = left.times(Matrix::new(b, with_rank(b)?, op.bool("transpose_b")?))?;
    stretches_to(c, &dims)?;
    for factor in ["alpha", "beta"] {
        warn_unless(out, stretches_to(op.input(factor)?, &[Dim::ONE]));
    }
    out[0].set_dims(Dims::from_slice(&dims));
    Ok(())
}

/// `x` is flattened from `axis` on, and `w` in all but its dim of outputs.
fn fully_connected(op: &Op, out: &mut Outputs) -> Outcome {
    let (x, w) = (op.input("x")?, op.input("w")?);
    let dtype = accumulated_dtype(op, out, [x, w]);
    let y = out.push(dtype);
    let (features, weights) = (with_rank_from(2, x)?, with_rank_from(2, w)?);
    let (batch, inputs) = features.split_at(resolve_axis(op.int("axis")?, features.len(), "axis")?);
    let (outputs, per_output) = match &weights[..] {
        [rest @ .., outputs] if op.bool("transpose")? => (*outputs, rest),
        _ => (weights[0], &weights[1..]),
    };
    let [expected, found]: [Dim; 2] =
        [inputs, per_output].map(|dims| dims.iter().copied().product());
    if expected.unify(found).is_none() {
        refuse!([w, x], "expected {expected} weights per output in {w} for {x}, found {found}");
    }
    if let Some(bias) = given(op, "b") {
        per_channel(bias, w, outputs)?;
    }
    let mut dims = Dims::from_slice(batch);
    dims.push(outputs);
    // GE makes an image of the result for a single sample, and only then.
    if batch == [Dim::ONE] {
        dims.extend([Dim::ONE; 2]);
    }
    y.set_dims(dims);
    Ok(())
}

fn permuted_matmul(op: &Op, out: &mut Outputs) -> Outcome {
    let (x1, x2, scale) = (op.input("x1")?, op.input("x2")?, given(op, "scale"));
    distrust_unless(out, usual_orders(op));
    let dtype = out.common_dtype([x1, x2]);
    let y = out.push(if scale.is_some() { DataType::INT8 } else { dtype });
    let [batch, left @ ..] = permuted(op, "perm_x1", with_rank(x1)?)?;
    let [other, right @ ..] = permuted(op, "perm_x2", with_rank(x2)?)?;
    let Some(batch) = batch.unify(other) else {
        refuse!([x2, x1], "expected a batch of {batch} in {x2} as in permuted {x1}, found {other}");
    };
    let [rows, columns] = Matrix::new(x1, left, false).times(Matrix::new(x2, right, false))?;
    let dims = permuted(op, "perm_y", [batch, rows, columns])?;
    let splits = positive(op, "batch_split_factor")?;
    let Some(per_split) = divided(batch, splits) else {
        refuse!(["batch_split_factor", x1], "cannot split a batch of {batch} into {splits} parts");
    };
    if let Some(scale) = scale {
        per_channel(scale, x2, batch * columns)?;
    }
    y.set_dims(Dims::from_slice(&match (splits, scale) {
        (1, None) => dims,
        _ if list(op, "perm_y")? != [1, 0, 2] => {
            return Err(Stop::Unknown("a split or scaled result is defined for one `perm_y` only"));
        }
        (1, Some(_)) => [rows, Dim::ONE, batch * columns],
        _ => [splits.into(), rows, per_split * columns],
    }));
    Ok(())
}

/// Later toolkits take only the orders that their kernel has.
fn usual_orders(op: &Op) -> Outcome {
    const KEPT: [i64; 3] = [0, 1, 2];
    for (name, swapped) in [("perm_x1", [1, 0, 2]), ("perm_x2", [0, 2, 1]), ("perm_y", [1, 0, 2])] {
        let order = list(op, name)?;
        if !(order.is_empty() || order == KEPT || order == swapped) {
            let (swapped, found) = (List(&swapped), List(order));
            refuse!([name], "expected [0, 1, 2] or {swapped} in `{name}`, found {found}");
        }
    }
    Ok(())
}

fn permuted(op: &Op, name: &str, dims: [Dim; 3]) -> Outcome<[Dim; 3]> {
    match *list(op, name)? {
        [] => Ok(dims),
        ref order @ [a, b, c] if (0..3).all(|axis| order.contains(&axis)) => {
            Ok([a, b, c].map(|axis| dims[axis as usize]))
        }
        ref order => {
            refuse!([name], "expected an order of 0, 1, 2 in `{name}`, found {}", List(order))
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses, warns};

    #[test]
    fn inner_dims_must_agree() {
        for op_type in ["MatMul", "MatMulV2"] {
            accepts(op_type, "float16[1..8, 3]; float16[?, 5]", "float16[1..8, 5]");
            accepts(
                op_type,
                "int8[3, 2]; int8[5, 3]; transpose_x1 = true; transpose_x2 = true",
                "int32[2, 5]",
            );
            accepts(op_type, "float16[2, 3]; float16[*]; float16[5]", "float16[2, 5]");
            refuses(op_type, "float16[2, 3]; float16[4, 5]", "the inner dims are 3 and 4");
            refuses(
                op_type,
                "float16[2, 3]; float16[3, 5]; transpose_x1 = true",
                "[2, 3] transposed",
            );
            refuses(op_type, "float16[2, 2, 3]; float16[3, 5]", "`x1` to have rank 2");
            refuses(op_type, "float16[2, 3]; float16[3, 5]; float16[4]", "5 elements in `bias`");
            warns(op_type, "float16[3]; float16[3, 5]", "`x1` to have rank 2");
            warns(op_type, "float16[2, 3]; float32[3, 5]", "expected `x2` to be float16");
        }
    }

    #[test]
    fn batches_broadcast() {
        for op_type in ["BatchMatMul", "BatchMatMulV2"] {
            accepts(
                op_type,
                "float16[7, 1, 2, 3]; float16[4, 5, 3]; adj_x2 = true",
                "float16[7, 4, 2, 5]",
            );
            accepts(op_type, "float16[3]; float16[4, 3, 5]", "float16[4, 5]");
            accepts(op_type, "float16[4, 2, 3]; float16[3]", "float16[4, 2]");
            accepts(op_type, "float16[*]; float16[3, 5]", "float16[*]");
            refuses(op_type, "float16[7, 2, 3]; float16[4, 3, 5]", "expected 7 or 1, found 4");
            refuses(op_type, "float16[]; float16[3]", "rank 1 or more");
        }
        accepts("BatchMatMulV2", "int8[2, 3]; int8[3, 5]; int32[4, 1, 5]", "int32[4, 2, 5]");
    }

    #[test]
    fn gemm_adds_to_its_third_input() {
        let call = |c| format!("float16[2, 3]; float16[3, 5]; {c}; float32[]; float32[1]");
        accepts("GEMM", &call("float32[2, 5]"), "float32[2, 5]");
        refuses("GEMM", &call("float32[5, 2]"), "`c` to broadcast to [2, 5], found [5, 2]");
    }

    #[test]
    fn a_full_connection_flattens() {
        accepts("FullyConnection", "float16[8, 2, 3]; float16[5, 6]; float16[5]", "float16[8, 5]");
        accepts("FullyConnection", "int8[1, 6, 1, 1]; int8[5, 6, 1, 1]", "int32[1, 5, 1, 1]");
        let call = "float16[8, 2, 3]; float16[3, 5]; axis = 2; transpose = true";
        accepts("FullyConnection", call, "float16[8, 2, 5]");
        refuses("FullyConnection", "float16[8, 2, 3]; float16[5, 7]", "6 weights per output");
    }

    #[test]
    fn a_permuted_product_may_be_split_or_scaled() {
        let op_type = "TransposeBatchMatMul";
        let call = |rest| {
            format!(
                "float16[2, 4, 3]; float16[4, 3, 5]; {rest}; perm_x1 = [1, 0, 2]; \
                 perm_y = [1, 0, 2]"
            )
        };
        accepts(op_type, &call(""), "float16[2, 4, 5]");
        accepts(op_type, &call("batch_split_factor = 2"), "float16[2, 2, 10]");
        accepts(op_type, &call("_; int64[20]"), "int8[2, 1, 20]");
        refuses(op_type, &call("batch_split_factor = 3"), "a batch of 4 into 3 parts");
        refuses(op_type, &call("perm_x1 = []"), "a batch of 2 in `x2`");
        refuses(op_type, &call("perm_x2 = [0, 0, 1]"), "an order of 0, 1, 2 in `perm_x2`");
    }
}
