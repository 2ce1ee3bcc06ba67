//! What a shape rule writes.

use std::{fmt, ops};

use opwright_ir::{DataType, Dim, Dims, Format, Known, List, TensorDesc};
use smallvec::SmallVec;

use crate::{Input, Objection, Op, objection};

/// What is known of one result.
#[derive(Clone, PartialEq, Debug)]
pub struct Output {
    /// [`DataType::UNDEFINED`] if unknown.
    pub dtype: DataType,
    /// The logical shape; `None` if even the rank is unknown.
    pub dims: Option<Dims>,
    /// `None` leaves it to [`Output::to_desc`].
    pub format: Option<Format>,
    /// The elements of a small result, such as a shape. Floats are as in [`Known::Reals`].
    pub values: Option<Vec<Dim>>,
    /// The least and the greatest element of an integer result that has no `values`.
    pub extremes: Option<Box<[Dim; 2]>>,
}

/// The results of one op, with the members of dynamic outputs inline. It is reused from op to op.
#[derive(Default, Debug)]
pub struct Outputs {
    outputs: SmallVec<[Output; 1]>,
    warnings: Vec<Objection>,
    is_distrusted: bool,
}

impl Output {
    #[inline]
    pub fn set_dims(&mut self, dims: Dims) -> &mut Self {
        self.dims = Some(dims);
        self
    }

    /// Like [`set_dims`](Self::set_dims) for a static shape, which it writes in place.
    #[inline]
    pub fn set_sizes(&mut self, sizes: &[i64]) -> &mut Self {
        const INLINE: usize = 6;
        if sizes.len() > INLINE {
            return self.set_dims(Dim::all_fixed(sizes));
        }
        let dims = self.dims.insert(Dims::from_buf_and_len([Dim::ZERO; INLINE], sizes.len()));
        dims.iter_mut().zip(sizes).for_each(|(dim, &size)| *dim = Dim::fixed(size));
        self
    }

    pub fn known(&self) -> Known<'_> {
        match (&self.values, &self.extremes) {
            (Some(values), _) if self.dtype.is_float() => Known::Reals(values),
            (Some(values), _) => Known::Ints(values),
            (None, extremes) => extremes.as_deref().map_or(Known::Nothing, Known::Extremes),
        }
    }

    /// The desc of this result of `op`. Unless the rule chose a format, the result keeps that of
    /// the first input of its rank, and is ND otherwise.
    pub fn to_desc(&self, op: &Op) -> TensorDesc {
        let mut desc = TensorDesc::from_dims(self.dims.as_deref(), self.dtype, self.format_in(op));
        // Who gives ranges gets ranges back, even ones that say nothing.
        if desc.is_dynamic() && op.view.inputs.iter().any(|input| !input.desc.ranges.is_empty()) {
            desc.ranges = self.dims.iter().flatten().map(|dim| dim.to_range()).collect();
        }
        desc
    }

    /// Whether the shape is static, and `desc` is what [`to_desc`](Self::to_desc) would build.
    #[inline]
    pub fn is_exactly(&self, desc: &TensorDesc, op: &Op) -> bool {
        let Some(dims) = &self.dims else { return false };
        desc.dtype == self.dtype
            && Dim::are_fixed_at(dims, &desc.shape)
            && desc.is_own_origin()
            && desc.ranges.is_empty()
            && desc.packed_format() == u32::from(self.format_in(op).0)
    }

    #[inline]
    fn format_in(&self, op: &Op) -> Format {
        self.format.unwrap_or_else(|| {
            let rank = self.dims.as_ref().map(|dims| dims.len());
            let mut descs = op.view.inputs.iter().map(|input| input.desc);
            let peer = descs.find(|desc| Some(desc.origin_shape.len()) == rank);
            let format = peer.map(|desc| desc.origin_format);
            format.filter(|format| format.is_plain()).unwrap_or_default()
        })
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.dims {
            Some(dims) => write!(f, "{}{}", self.dtype, List(dims)),
            None => write!(f, "{}[*]", self.dtype),
        }
    }
}

impl Outputs {
    /// Adds a result whose shape is unknown so far.
    #[inline]
    pub fn push(&mut self, dtype: DataType) -> &mut Output {
        let position = self.outputs.len();
        self.outputs.push(Output { dtype, dims: None, format: None, values: None, extremes: None });
        &mut self.outputs[position]
    }

    /// Adds a result with the dtype, shape and format of an input.
    #[inline]
    pub fn push_like(&mut self, input: Input) -> &mut Output {
        let output = self.push(input.dtype());
        output.format = Some(input.format()).filter(|format| format.is_plain());
        if let Some(sizes) = input.operand.sizes() {
            return output.set_sizes(sizes);
        }
        output.dims = input.operand.dims();
        output
    }

    /// Notes something that looks wrong, but that GE's own inference lets pass. A check warns of
    /// it, and the results stand.
    #[expect(clippy::boxed_local, reason = "`objection!` boxes, to keep an outcome small")]
    pub fn warn(&mut self, objection: Box<Objection>) {
        self.warnings.push(*objection);
    }

    /// A warning on which GE's own inference fails in some toolkits. A check only warns of it too,
    /// since a cast or a fusion pass may mend the op, but the results cannot be relied on.
    pub fn warn_and_distrust(&mut self, objection: Box<Objection>) {
        self.is_distrusted = true;
        self.warn(objection);
    }

    pub fn is_distrusted(&self) -> bool {
        self.is_distrusted
    }

    pub fn warnings(&self) -> &[Objection] {
        &self.warnings
    }

    /// The dtype that `inputs` should share. If they differ, it is unknown and distrusted.
    #[inline]
    pub fn common_dtype<'a>(&mut self, inputs: impl IntoIterator<Item = Input<'a>>) -> DataType {
        let (dtype, mismatch) = first_dtype(inputs);
        let Some(mismatch) = mismatch else { return dtype };
        self.warn_and_distrust(mismatch);
        DataType::UNDEFINED
    }

    /// The dtype of the first of `inputs`, for an op whose result has it whatever the others have.
    #[inline]
    pub fn leading_dtype<'a>(&mut self, inputs: impl IntoIterator<Item = Input<'a>>) -> DataType {
        let (dtype, mismatch) = first_dtype(inputs);
        if let Some(mismatch) = mismatch {
            self.warn(mismatch);
        }
        dtype
    }

    #[inline]
    pub fn clear(&mut self) {
        self.outputs.clear();
        if !self.warnings.is_empty() {
            self.warnings.clear();
        }
        self.is_distrusted = false;
    }
}

/// The first known dtype among `inputs`, and an objection to the first one that differs from it.
#[inline]
fn first_dtype<'a>(
    inputs: impl IntoIterator<Item = Input<'a>>,
) -> (DataType, Option<Box<Objection>>) {
    let mut inputs = inputs.into_iter().filter(|input| input.dtype() != DataType::UNDEFINED);
    let Some(first) = inputs.next() else { return (DataType::UNDEFINED, None) };
    let mismatch = inputs.find(|input| input.dtype() != first.dtype()).map(|other| {
        objection!(
            [other.its_dtype(), first.its_dtype()],
            "expected {other} to be {} like {first}, found {}",
            first.dtype(),
            other.dtype()
        )
    });
    (first.dtype(), mismatch)
}

impl ops::Deref for Outputs {
    type Target = [Output];

    fn deref(&self) -> &[Output] {
        &self.outputs
    }
}

impl ops::DerefMut for Outputs {
    fn deref_mut(&mut self) -> &mut [Output] {
        &mut self.outputs
    }
}
