//! What is defined of the results of a node that was refused.
//!
//! A node that lowers has the shapes of its GE values, so these rules cover only the ops and forms
//! that may not. They judge nothing: a node that makes no sense has results of unknown shape.

mod onnxruntime;
mod standard;
mod windows;

use opwright_graph::Fact;
use opwright_ir::{DataType, Dim, Dims, Format};
use opwright_onnx::{Arity, AttrValue, ElementType};

use super::Call;

/// The shapes of a node's leading outputs.
type Shapes = Vec<Dims>;

/// What no rule says is taken from the model's own declarations.
#[cold]
pub(super) fn outputs(call: &Call) -> Vec<Option<Fact>> {
    let (shapes, vendors_dtypes) = match call.schema {
        Some(_) => (standard::shapes(call), Vec::new()),
        None => (onnxruntime::shapes(call), onnxruntime::dtypes(call)),
    };
    let is_sound = |dims: &Dims| dims.iter().all(|dim| dim.high().is_none_or(|most| most >= 0));
    let mut shapes = shapes.into_iter().flatten().map(|dims| Some(dims).filter(is_sound));
    let fact = |(index, declared): (usize, Option<Fact>)| {
        let dims = shapes.next().flatten().or_else(|| declared.as_ref()?.dims());
        let dtype = vendors_dtypes.get(index).copied().flatten().or_else(|| dtype(call, index));
        let dtype = dtype.or(declared.map(|fact| fact.desc.dtype)).unwrap_or(DataType::UNDEFINED);
        Some(Fact::from_dims(dims.as_deref(), dtype, Format::ND))
    };
    call.declared().into_iter().enumerate().map(fact).collect()
}

/// The dtype of a standard op's output, from its type constraints and attrs.
fn dtype(call: &Call, index: usize) -> Option<DataType> {
    let schema = call.schema?;
    let output = schema.output(index).filter(|output| output.arity != Arity::Mixed)?;
    if let Some(only) = schema.type_sets[output.variable].only() {
        return only.dtype();
    }
    let mut peers = schema.inputs.iter().zip(1..).filter(|(it, _)| it.variable == output.variable);
    let named = ["to", "dtype", "output_dtype", "output_datatype", "output_type"];
    match (
        named.iter().find_map(|name| call.optional_int(name).filter(|&it| it != 0)),
        call.attr("value"),
    ) {
        (Some(element), _) => ElementType(element.try_into().ok()?).dtype(),
        (_, Some(AttrValue::Tensor(value))) => value.element.dtype(),
        _ if call.op_type() == "DequantizeLinear" => call.dtype_of(2),
        _ if call.op_type() == "QuantizeLinear" && call.input(3).is_none() => Some(DataType::UINT8),
        _ if schema.attr("dtype").is_some() => call.dtype_of(1),
        _ => peers.find_map(|(_, index)| call.dtype_of(index)),
    }
}

impl Call<'_, '_> {
    fn dtype_of(&self, index: usize) -> Option<DataType> {
        self.input(index)?.dtype().ok()
    }

    fn dims_of(&self, index: usize) -> Option<Dims> {
        self.input(index)?.dims().ok()
    }

    /// The dims of an input that has `N` of them.
    fn dims_as<const N: usize>(&self, index: usize) -> Option<[Dim; N]> {
        self.dims_of(index)?[..].try_into().ok()
    }

    /// The elements of a small integer input.
    fn values_of(&self, index: usize) -> Option<Dims> {
        self.input(index)?.known()
    }

    /// The elements of an input that holds sizes. At least their number must be known.
    fn sizes_of(&self, index: usize) -> Option<Dims> {
        let count = self.input(index)?.desc().element_count().filter(|&count| count < 256)?;
        let unknown = || Dims::from_elem(Dim::ANY, count as usize);
        Some(self.values_of(index).unwrap_or_else(unknown).into_iter().map(as_size).collect())
    }

    /// The one element of an input that holds a size.
    fn size_of(&self, index: usize) -> Dim {
        self.sizes_of(index).and_then(|sizes| sizes.first().copied()).unwrap_or(Dim::ANY)
    }

    /// An attr that holds a size.
    fn size_attr(&self, name: &str) -> Option<Dim> {
        self.optional_int(name).map(|size| as_size(size.into()))
    }
}

fn as_size(value: Dim) -> Dim {
    if value.low() >= 0 || value.is_symbolic() { value } else { Dim::ANY }
}

fn shape(dims: &[Dim]) -> Dims {
    Dims::from_slice(dims)
}

fn with_last(mut dims: Dims, last: Dim) -> Option<Dims> {
    *dims.last_mut()? = last;
    Some(dims)
}

fn broadcast(left: &[Dim], right: &[Dim]) -> Option<Dims> {
    let rank = left.len().max(right.len());
    let at = |dims: &[Dim], axis: usize| {
        (axis + dims.len()).checked_sub(rank).map_or(Dim::ONE, |it| dims[it])
    };
    (0..rank).map(|axis| at(left, axis).broadcast(at(right, axis))).collect()
}

/// The shape of NumPy's `matmul`.
fn matrix_product(left: &[Dim], right: &[Dim]) -> Option<Dims> {
    let (left_batch, rows) =
        left[..left.len().checked_sub(1)?].split_at(left.len().saturating_sub(2));
    let (right_batch, matrix) = right.split_at(right.len().saturating_sub(2));
    let mut dims = broadcast(left_batch, right_batch)?;
    dims.extend(rows.iter().chain(matrix.get(1..)?).copied());
    Some(dims)
}
