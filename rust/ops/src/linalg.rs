//! Linear algebra: diagonals, factorisations, solvers, distances and Fourier transforms.

use opwright_ir::{DataType, Dim, Dims, List};
use opwright_registry::{Op, Outcome, Outputs, Stop, refuse};

use crate::arguments::integer;
use crate::axes::resolve_axis;
use crate::broadcast::{broadcast, broadcast_into};
use crate::checks::{element_count, positive, within};
use crate::shapes::{Shapes, follow, rank_of, shaped};
use crate::{BuiltIn, rule};

pub const OPS: &[BuiltIn] = &[
    shaped!("Diag DiagD", "-> x[..x, ..x]"),
    rule("DiagPart DiagPartD", halved_rank),
    rule("DiagFlat", from_flat),
    rule("DiagV2", to_or_from_diagonal),
    shaped!("MatrixDiag MatrixDiagD", "x[..batch, n] -> x[..batch, n, n]"),
    shaped!("MatrixDiagPart MatrixDiagPartD", "x[..batch, m, n] -> x[..batch, min(m, n)]"),
    shaped!(
        "MatrixSetDiag MatrixSetDiagD",
        "x[..batch, m, n] diagonal[..batch, min(m, n)] -> x[..batch, m, n]",
    ),
    rule("MatrixDiagV2 MatrixDiagV3", from_band),
    rule("MatrixDiagPartV2 MatrixDiagPartV3", |op, out| {
        let result = match band(op)? {
            Some((low, high)) if low == high => "input|x[..batch, length]",
            Some(_) => "input|x[..batch, diagonals, length]",
            None => "input|x[*]",
        };
        with_band(op)?.give(out, result)
    }),
    rule("MatrixSetDiagV2 MatrixSetDiagV3", |op, out| {
        let diagonal = match band(op)? {
            Some((low, high)) if low == high => "diagonal[..batch, length]",
            Some(_) => "diagonal[..batch, diagonals, length]",
            None if rank_of(op, "diagonal") == rank_of(op, "input") => "diagonal[..batch, _, _]",
            None => "diagonal[..batch, _]",
        };
        with_band(op)?.and(diagonal)?.give(out, "input[..batch, m, n]")
    }),
    shaped!("MatrixBandPart", "x[.., _, _] -> x"),
    rule("Trace", |op, out| {
        // Later toolkits add integers up in int64.
        let is_float = op.input("x")?.dtype().is_float();
        follow(op, out, if is_float { "x[_, _] => x[]" } else { "x[_, _] => _[]" })
    }),
    rule("Eye", |op, out| {
        let columns = if op.int("num_columns")? > 0 { "@num_columns[n]" } else { "@num_rows[n]" };
        Shapes::of(op, "@batch_shape[..batch]")?
            .and(columns)?
            .give(out, "@dtype[..batch, @num_rows, n]")
    }),
    shaped!("Dot", "input_x|input_y[n] => input_x[]"),
    shaped!("Ger", "x1[m] x2[n] => x1[m, n]"),
    shaped!(
        "Cholesky CholeskyGrad MatrixInverse MatrixSquareRoot",
        "x|grad|input[..batch, n, n] -> x|input"
    ),
    shaped!("MatrixDeterminant", "x[..batch, n, n] -> x[..batch]"),
    shaped!("LogMatrixDeterminant", "x[..batch, n, n] -> x[..batch]*2"),
    shaped!("Lu", "input[..batch, n, n] -> input @output_idx_type[..batch, n]"),
    shaped!("Pinverse", "x[..batch, m, n] -> x[..batch, n, m]"),
    rule("Qr", |op, out| match op.bool("full_matrices")? {
        true => follow(op, out, "x[..batch, m, n] -> x[..batch, m, m] x"),
        false => {
            follow(op, out, "x[..batch, m, n] -> x[..batch, m, min(m, n)] x[..batch, min(m, n), n]")
        }
    }),
    rule("Svd", |op, out| {
        let results = match (op.bool("compute_uv")?, op.bool("full_matrices")?) {
            (false, _) => "x[..batch, p] x[*]*2",
            (true, true) => "x[..batch, p] x[..batch, m, m] x[..batch, n, n]",
            (true, false) => "x[..batch, p] x[..batch, m, p] x[..batch, n, p]",
        };
        let shapes = Shapes::of(op, "x[..batch, m, n]")?;
        let shorter = shapes.size("m").min(shapes.size("n"));
        shapes.with("p", shorter).give(out, results)
    }),
    rule("SelfAdjointEig", |op, out| match op.bool("compute_v")? {
        true => follow(op, out, "x[..batch, n, n] -> x[..batch, n] x"),
        false => follow(op, out, "x[..batch, n, n] -> x[..batch, n] x[*]"),
    }),
    shaped!("MatrixSolve", "matrix[..batch, m, m] rhs[..batch, m, k] -> matrix[..batch, m, k]"),
    shaped!("MatrixSolveLs", "matrix[..batch, m, n] rhs[..batch, m, k] -> matrix[..batch, n, k]"),
    rule("MatrixTriangularSolve", |op, out| {
        batched(op, Shapes::of(op, "matrix[.., m, m] rhs[.., m, k]")?)?
            .give(out, "matrix[..batch, m, k]")
    }),
    shaped!("TridiagonalSolve", "diagonals[..batch, 3, m] rhs[..batch, m, _] -> rhs"),
    rule("Cdist", |op, out| {
        batched(op, Shapes::of(op, "x1[.., p, m] x2[.., r, m]")?)?.give(out, "x1[..batch, p, r]")
    }),
    shaped!("CdistGrad", "grad[..batch, _, m] -> grad[..batch, m]"),
    rule("CosineSimilarity", similarity),
    shaped!("RFFT", "input[..batch, _] -> complex64[..batch, floor($fft_length, 2) + 1]"),
    shaped!("IRFFT", "x[..batch, _] -> float32[..batch, $fft_length]"),
    rule("STFT", short_time_transform),
    shaped!("Addr", "x2[m] x3[n] -> x1[m, n]"),
    shaped!("MulAddn", "x1[b, m, _] x2[_, _, n] -> x1[b, m, n]"),
    rule("GemmV2", |op, out| {
        let left = if op.bool("transpose_a")? { "a[k, m]" } else { "a[m, k]" };
        let right = if op.bool("transpose_b")? { "b[n, k]" } else { "b[k, n]" };
        Shapes::of(op, left)?.and(right)?.and("c[m, n]")?.give(out, "float32[m, n]")
    }),
];

/// Names the `..batch` that the matrices in the first two inputs broadcast to.
fn batched<'o, 'a>(op: &Op, shapes: Shapes<'o, 'a>) -> Outcome<Shapes<'o, 'a>> {
    let (left, right) = (op.nth_input(0)?, op.nth_input(1)?);
    let (Ok(mut batch), Ok(other)) = (left.dims(), right.dims()) else { return Ok(shapes) };
    batch.truncate(batch.len().saturating_sub(2));
    let other = &other[..other.len().saturating_sub(2)];
    if let Err((expected, found)) = broadcast_into(&mut batch, other) {
        refuse!(
            [right, left],
            "the batch of {right} does not broadcast with that of {left}: expected {expected} or 1, found {found}"
        );
    }
    Ok(shapes.with_run("..batch", &batch))
}

fn halved_rank(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let y = out.push(x.dtype());
    let dims = x.dims()?;
    if dims.len() % 2 != 0 {
        refuse!([x], "expected {x} to have an even rank, found {}", List(&dims));
    }
    y.set_dims(dims[..dims.len() / 2].into());
    Ok(())
}

fn from_flat(op: &Op, out: &mut Outputs) -> Outcome {
    let x = op.input("x")?;
    let side = element_count(x) + op.int("diagonal")?.saturating_abs().into();
    out.push(x.dtype()).set_dims(Dims::from_elem(side, 2));
    Ok(())
}

fn to_or_from_diagonal(op: &Op, out: &mut Outputs) -> Outcome {
    if rank_of(op, "x").is_some_and(|rank| rank < 2) {
        return from_flat(op, out);
    }
    let (shapes, offset) = (Shapes::of(op, "x[m, n]")?, op.int("diagonal")?);
    let length = longest_diagonal(&shapes, offset, offset);
    shapes.with("length", length).give(out, "x[length]")
}

/// The length of the longest of the diagonals from `low` to `high` in a matrix of `m` by `n`.
fn longest_diagonal(shapes: &Shapes, low: i64, high: i64) -> Dim {
    (shapes.size("m") + high.min(0).into()).min(shapes.size("n") - low.max(0).into()).max(Dim::ZERO)
}

/// The lowest and the highest diagonal in `k`; `None` if it is not constant.
fn band(op: &Op) -> Outcome<Option<(i64, i64)>> {
    match op.ints("k").as_deref() {
        Ok(&[only]) => Ok(Some((only, only))),
        Ok(&[low, high]) if low <= high => Ok(Some((low, high))),
        Ok(found) => refuse!(
            ["k"],
            "expected one diagonal in `k`, or two in rising order, found {}",
            List(found)
        ),
        Err(_) => Ok(None),
    }
}

fn diagonal_count(low: i64, high: i64) -> Dim {
    high.saturating_sub(low).saturating_add(1).into()
}

/// Names the number of `diagonals` in the band, and the `length` of the longest.
fn with_band<'o, 'a>(op: &'o Op<'a>) -> Outcome<Shapes<'o, 'a>> {
    let shapes = Shapes::of(op, "input|x[..batch, m, n]")?;
    let Some((low, high)) = band(op)? else { return Ok(shapes) };
    let (rows, columns) = (shapes.size("m"), shapes.size("n"));
    let is_outside =
        |offset: i64, side: Dim| offset > 0 && side.high().is_some_and(|it| offset >= it);
    if is_outside(low.saturating_neg(), rows) || is_outside(high, columns) {
        refuse!(
            ["k"],
            "expected diagonals of a {rows} by {columns} matrix in `k`, found {low} to {high}"
        );
    }
    let length = longest_diagonal(&shapes, low, high);
    Ok(shapes.with("diagonals", diagonal_count(low, high)).with("length", length))
}

/// A side of -1 is left to follow from the diagonals.
fn from_band(op: &Op, out: &mut Outputs) -> Outcome {
    let Some((low, high)) = band(op)? else { return follow(op, out, "-> diagonal|x[*]") };
    let inputs = if low == high {
        "diagonal|x[..batch, length]"
    } else {
        "diagonal|x[..batch, diagonals, length]"
    };
    let shapes = Shapes::of(op, "")?.with("diagonals", diagonal_count(low, high)).and(inputs)?;
    let length = shapes.size("length");
    let least = [length - high.min(0).into(), length + low.max(0).into()];
    let mut sides = [Dim::ANY; 2];
    let asked = [integer(op, "num_rows")?.size(), integer(op, "num_cols")?.size()];
    for (axis, name) in ["num_rows", "num_cols"].into_iter().enumerate() {
        sides[axis] = match (asked[axis], asked[1 - axis]) {
            (Some(-1), Some(-1)) => least[0].max(least[1]),
            (Some(-1), Some(_)) => least[axis],
            (Some(-1) | None, _) => Dim::ANY,
            (Some(size), _) if least[axis].require_at_most(size.into()) => size.into(),
            (Some(size), _) => {
                refuse!([name], "expected {} or more in `{name}`, found {size}", least[axis])
            }
        };
    }
    shapes.with("m", sides[0]).with("n", sides[1]).give(out, "diagonal|x[..batch, m, n]")
}

fn similarity(op: &Op, out: &mut Outputs) -> Outcome {
    let operands = [op.nth_input(0)?, op.nth_input(1)?];
    let y = out.push(operands[0].dtype());
    let mut dims = broadcast(operands)?;
    dims.remove(resolve_axis(op.int("dim")?, dims.len(), "dim")?);
    if dims.is_empty() {
        dims.push(Dim::ONE);
    }
    y.set_dims(dims);
    Ok(())
}

fn short_time_transform(op: &Op, out: &mut Outputs) -> Outcome {
    let is_complex = op.bool("return_complex")?;
    let is_wide = |dtype| matches!(dtype, DataType::DOUBLE | DataType::COMPLEX128);
    let dtype = match (op.inputs().any(|input| is_wide(input.dtype())), is_complex) {
        (true, true) => DataType::COMPLEX128,
        (true, false) => DataType::DOUBLE,
        (false, true) => DataType::COMPLEX64,
        (false, false) => DataType::FLOAT,
    };
    let (y, x) = (out.push(dtype), op.input("x")?);
    let points = positive(op, "n_fft")?;
    let hop = match within(op, "hop_length", 0..=i64::MAX)? {
        0 if points < 4 => return Err(Stop::Unknown("the default hop is 0")),
        0 => points / 4,
        hop => hop,
    };
    let mut dims = x.dims()?;
    let Some(room) = dims.last().filter(|_| dims.len() <= 2).map(|&length| length - points.into())
    else {
        refuse!([x], "expected {x} to have rank 1 or 2, found {}", List(&dims));
    };
    let Some(room) = room.require_at_least(0) else {
        refuse!([x, "n_fft"], "expected {points} or more samples in {x}, found {}", List(&dims));
    };
    dims.pop();
    dims.push(if op.bool("onesided")? { points / 2 + 1 } else { points }.into());
    dims.push(room.floor_div(hop.into()) + Dim::ONE);
    dims.extend((!is_complex).then_some(Dim::fixed(2)));
    y.set_dims(dims);
    Ok(())
}
