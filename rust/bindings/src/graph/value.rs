//! `Value`: one output of a node.

use std::sync::Arc;

use opwright_graph::{BodyId, Content, Fact, Graph, Resource, Typing, ValueId};
use opwright_ir::{DataType, Tensor};
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyFloat, PyInt, PyTuple};

use super::arguments::shared_desc_from_py;
use super::class::PyGraph;
use super::comparison::Comparison;
use super::node::node_to_py;
use super::operand::{is_number, is_sequence};
use super::pickle::{Recipe, recipe};
use super::store::{NodeRef, PyStore, Seen};
use super::{op_function, raise};
use crate::desc::PyTensorDesc;
use crate::errors::{InvalidTypeError, invalid_value};
use crate::tensor::{PyTensor, literal_from_py};

type Any<'py> = Bound<'py, PyAny>;
type Outcome<'py> = PyResult<Any<'py>>;

/// One output of a node. Arithmetic, `@`, comparisons and subscripts add ops.
///
/// As a truth value, `x == y` between two values compares the handles and adds nothing.
// As a sequence it would be iterable, and `a, b = x` would quietly add two slices.
#[pyclass(name = "Value", module = "opwright", frozen, mapping)]
pub struct PyValue(Meaning);

enum Meaning {
    Output(Place),
    Comparison(Box<Comparison>),
}

/// Where a value is.
pub struct Place {
    pub node: NodeRef,
    pub slot: usize,
    /// A node never changes its body, and knowing it spares each operand a look at the graph.
    pub body: BodyId,
}

impl Place {
    pub fn clone_ref(&self, py: Python) -> Self {
        Self { node: self.node.beside(py, self.node.id), ..*self }
    }

    pub fn is(&self, py: Python, other: &Self) -> bool {
        self.slot == other.slot && self.node.is(py, &other.node)
    }

    fn edit(
        &self,
        py: Python,
        change: impl FnOnce(&mut Graph, ValueId) -> opwright_graph::Result<()>,
    ) -> PyResult<()> {
        self.node.edit(py, |graph, id| change(graph, id.output(self.slot)))
    }
}

/// Calls one of the members that are written in Python, since they need NumPy.
fn array_member<'py>(py: Python<'py>, name: &str, arguments: impl PyCallArgs<'py>) -> Outcome<'py> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let import = || py.import("opwright._graph.array_members").map(Bound::unbind);
    MODULE.get_or_try_init(py, import)?.bind(py).call_method1(name, arguments)
}

impl From<Comparison> for PyValue {
    fn from(comparison: Comparison) -> Self {
        Self(Meaning::Comparison(Box::new(comparison)))
    }
}

impl PyValue {
    #[inline]
    pub(super) fn new(store: Py<PyStore>, id: ValueId, body: BodyId) -> Self {
        Self(Meaning::Output(Place {
            node: NodeRef { store, id: id.node },
            slot: id.index(),
            body,
        }))
    }

    /// A comparison gets its node here, so ask before you take a snapshot or the lock.
    #[inline]
    pub(super) fn place(&self, py: Python) -> PyResult<&Place> {
        match &self.0 {
            Meaning::Output(place) => Ok(place),
            Meaning::Comparison(comparison) => comparison.place(py),
        }
    }

    pub(super) fn comparison(&self) -> Option<&Comparison> {
        if let Meaning::Comparison(comparison) = &self.0 { Some(comparison) } else { None }
    }

    fn see(&self, py: Python) -> PyResult<(Seen, ValueId)> {
        let place = self.place(py)?;
        let seen = place.node.see(py)?;
        let id = seen.at.id.output(place.slot);
        seen.graph.value(id).map_err(raise)?;
        Ok((seen, id))
    }

    fn fact(&self, py: Python) -> PyResult<Fact> {
        self.see(py).map(|(seen, id)| seen.graph.fact(id))
    }

    fn resource(&self, py: Python) -> PyResult<Resource> {
        Ok(match self.fact(py)?.content {
            Content::Resource(resource) => Arc::unwrap_or_clone(resource),
            _ => Resource::default(),
        })
    }

    fn set_resource(&self, py: Python, resource: Resource) -> PyResult<()> {
        self.place(py)?.edit(py, |graph, id| {
            graph.value(id)?;
            graph[id].content = Content::Resource(Arc::new(resource));
            Ok(())
        })
    }

    /// A number or a list in the dtype of this value, whatever the op's ports admit. `None` for
    /// any other operand.
    pub(super) fn literal_beside(&self, other: &Any) -> PyResult<Option<Tensor>> {
        // NumPy's float64 is a `float`, as in `x * np.sqrt(2)`, and must not widen `x`.
        if !(is_number(other) || other.is_instance_of::<PyFloat>() || is_sequence(other)) {
            return Ok(None);
        }
        let dtype = self.fact(other.py())?.desc.dtype;
        if dtype == DataType::UNDEFINED {
            return Err(invalid_value(format!(
                "the dtype of {} is unknown, so the number beside it has none; give one with \
                 `graph.constant(number, dtype)`",
                self.see(other.py())?.0.node()
            )));
        }
        literal_from_py(other, Typing::Exactly(dtype)).map(Some)
    }

    fn binary<'py>(
        this: &Bound<'py, Self>,
        op_type: &str,
        other: &Any<'py>,
        reflected: bool,
    ) -> Outcome<'py> {
        let other = match this.get().literal_beside(other)? {
            Some(tensor) => Bound::new(this.py(), PyTensor(tensor))?.into_any(),
            None if other.is_instance_of::<Self>() => other.clone(),
            None => array_member(this.py(), "beside", (this, other))?,
        };
        let mut operands = [this.clone().into_any(), other];
        if reflected {
            operands.reverse();
        }
        op_function::call(this.py(), op_type, &operands, None)
    }

    fn unary<'py>(this: &Bound<'py, Self>, op_type: &str) -> Outcome<'py> {
        op_function::call(this.py(), op_type, std::slice::from_ref(this.as_any()), None)
    }

    /// `&`, `|` and `~` work on the bits of integers, as in NumPy.
    fn logical_or_bitwise(
        this: &Bound<Self>,
        logical: &'static str,
        bitwise: &'static str,
    ) -> PyResult<&'static str> {
        Ok(if this.get().fact(this.py())?.desc.dtype.is_integer() { bitwise } else { logical })
    }

    fn power<'py>(
        this: &Bound<'py, Self>,
        other: &Any<'py>,
        modulus: Option<&Any<'py>>,
        reflected: bool,
    ) -> Outcome<'py> {
        match modulus {
            Some(_) => Err(InvalidTypeError::new_err("Pow takes no modulus")),
            None => Self::binary(this, "Pow", other, reflected),
        }
    }

    fn product<'py>(this: &Bound<'py, Self>, other: &Any<'py>, reflected: bool) -> Outcome<'py> {
        let is_matrix =
            |value: &Self| PyResult::Ok(value.fact(this.py())?.desc.origin_shape.len() == 2);
        let other_is_matrix = match other.cast::<Self>() {
            Ok(value) => is_matrix(value.get())?,
            Err(_) => other
                .getattr_opt("ndim")?
                .is_some_and(|rank| rank.is_instance_of::<PyInt>() && rank.eq(2).unwrap_or(false)),
        };
        let op_type =
            if is_matrix(this.get())? && other_is_matrix { "MatMulV2" } else { "BatchMatMulV2" };
        Self::binary(this, op_type, other, reflected)
    }
}

#[pymethods]
impl PyValue {
    /// Makes NumPy leave `array + value` to us.
    #[classattr]
    fn __array_ufunc__() {}

    #[pyo3(signature = (*_args, **_kwargs))]
    fn __array__<'py>(
        this: &Bound<'py, Self>,
        _args: &Bound<'py, PyTuple>,
        _kwargs: Option<&Bound<'py, PyDict>>,
    ) -> Outcome<'py> {
        array_member(this.py(), "refuse_array", (this,))
    }

    /// The dims. One that is not fixed equals -1, and stands for the real size where it is used.
    #[getter]
    fn shape<'py>(this: &Bound<'py, Self>) -> Outcome<'py> {
        array_member(this.py(), "shape", (this,))
    }

    #[getter]
    fn ndim<'py>(this: &Bound<'py, Self>) -> Outcome<'py> {
        array_member(this.py(), "ndim", (this,))
    }

    #[getter]
    fn size<'py>(this: &Bound<'py, Self>) -> Outcome<'py> {
        array_member(this.py(), "size", (this,))
    }

    /// NumPy's dtype. GE's is `desc.data_type`.
    #[getter]
    fn dtype<'py>(this: &Bound<'py, Self>) -> Outcome<'py> {
        array_member(this.py(), "dtype", (this,))
    }

    #[getter(T)]
    fn transposed<'py>(this: &Bound<'py, Self>) -> Outcome<'py> {
        array_member(this.py(), "transpose", (this,))
    }

    #[pyo3(signature = (*axes))]
    fn transpose<'py>(this: &Bound<'py, Self>, axes: &Bound<'py, PyTuple>) -> Outcome<'py> {
        array_member(this.py(), "transpose", (this, axes))
    }

    #[pyo3(signature = (*shape, order = None))]
    fn reshape<'py>(
        this: &Bound<'py, Self>,
        shape: &Bound<'py, PyTuple>,
        order: Option<&Any<'py>>,
    ) -> Outcome<'py> {
        array_member(this.py(), "reshape", (this, shape, order))
    }

    fn astype<'py>(this: &Bound<'py, Self>, dtype: &Any<'py>) -> Outcome<'py> {
        array_member(this.py(), "astype", (this, dtype))
    }

    fn __getitem__<'py>(this: &Bound<'py, Self>, key: &Any<'py>) -> Outcome<'py> {
        array_member(this.py(), "subscript", (this, key))
    }

    fn __len__(this: &Bound<Self>) -> PyResult<usize> {
        array_member(this.py(), "length", (this,))?.extract()
    }

    #[getter]
    fn node<'py>(&self, py: Python<'py>) -> Outcome<'py> {
        node_to_py(py, self.see(py)?.0.at)
    }

    #[getter]
    fn index(&self, py: Python) -> PyResult<usize> {
        Ok(self.place(py)?.slot)
    }

    #[getter]
    fn graph(&self, py: Python) -> PyResult<PyGraph> {
        let node = &self.place(py)?.node;
        Ok(PyGraph { store: node.store.clone_ref(py), body: node.body(py)? })
    }

    /// What is not known shows as `DT_UNDEFINED` and as the shape `(-2,)`.
    #[getter]
    fn desc(&self, py: Python) -> PyResult<PyTensorDesc> {
        self.see(py).map(|(seen, id)| PyTensorDesc(seen.graph[id].desc().clone()))
    }

    #[setter]
    pub(super) fn set_desc(&self, desc: &Bound<PyAny>) -> PyResult<()> {
        let (py, desc) = (desc.py(), shared_desc_from_py(desc)?);
        self.place(py)?.edit(py, |graph, id| graph.declare(id, desc))
    }

    /// The `Tensor`, if this is a constant or inference has found every element.
    #[getter]
    pub(super) fn constant(&self, py: Python) -> PyResult<Option<PyTensor>> {
        Ok(self.fact(py)?.tensor().map(PyTensor))
    }

    /// The elements of a small integer tensor, with `None` for each that is not known.
    #[getter]
    fn elements(&self, py: Python) -> PyResult<Option<Vec<Option<i64>>>> {
        let values = self.fact(py)?.operand("").ints();
        Ok(values.map(|values| values.iter().map(|value| value.size()).collect()))
    }

    /// For a resource handle, the descs of what it holds. Hooks pass them on to each other.
    #[getter]
    fn handle_descs(&self, py: Python) -> PyResult<Vec<PyTensorDesc>> {
        Ok(self.resource(py)?.descs.into_iter().map(PyTensorDesc).collect())
    }

    #[setter]
    fn set_handle_descs(&self, py: Python, descs: Vec<PyTensorDesc>) -> PyResult<()> {
        let descs = descs.into_iter().map(|desc| desc.0).collect();
        self.set_resource(py, Resource { descs, ..self.resource(py)? })
    }

    /// For a resource handle, notes that hooks pass on to each other.
    #[getter]
    fn marks(&self, py: Python) -> PyResult<Vec<String>> {
        Ok(self.resource(py)?.marks.iter().map(ToString::to_string).collect())
    }

    #[setter]
    fn set_marks(&self, py: Python, marks: Vec<String>) -> PyResult<()> {
        let marks = marks.into_iter().map(Into::into).collect();
        self.set_resource(py, Resource { marks, ..self.resource(py)? })
    }

    /// Each node that reads this value, with the position of the input that does.
    #[getter]
    fn uses<'py>(&self, py: Python<'py>) -> PyResult<Vec<(Any<'py>, usize)>> {
        let (seen, id) = self.see(py)?;
        let uses = seen.graph.consumers(id);
        uses.map(|(node, slot)| Ok((node_to_py(py, seen.at.beside(py, node))?, slot))).collect()
    }

    /// Moves every use to `replacement`, but for those of the node that computes it.
    fn replace_uses(&self, py: Python, replacement: &Self) -> PyResult<()> {
        let (old, new) = (self.place(py)?, replacement.place(py)?);
        let new = old.node.meet(py, &new.node)?.output(new.slot);
        old.edit(py, |graph, id| graph.replace_uses(id, new))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Recipe<'py> {
        let place = self.place(py)?;
        let NodeRef { store, id } = place.node.current(py);
        recipe(py, "_value", (store, id.index(), place.slot, place.body.index()))
    }

    fn __eq__(this: &Bound<Self>, other: &Any) -> PyResult<Py<PyAny>> {
        Comparison::of(this, other, true)
    }

    fn __ne__(this: &Bound<Self>, other: &Any) -> PyResult<Py<PyAny>> {
        Comparison::of(this, other, false)
    }

    fn __hash__(&self, py: Python) -> PyResult<u64> {
        self.place(py).map(|place| place.node.hash(py) ^ (place.slot as u64) << 32)
    }

    /// `if x < y:` and `if x == 0:` would always go the same way, so they are refused.
    fn __bool__(&self, py: Python) -> PyResult<bool> {
        let truth = match &self.0 {
            Meaning::Comparison(comparison) => comparison.truth,
            Meaning::Output(place) => {
                let is_ordering = place.node.see(py).is_ok_and(|seen| {
                    matches!(
                        seen.node().op_type(),
                        "Less" | "LessEqual" | "Greater" | "GreaterEqual"
                    )
                });
                (!is_ordering).then_some(true)
            }
        };
        let message = "the comparison has no truth value before the graph runs; use ow.ops.If";
        truth.ok_or_else(|| InvalidTypeError::new_err(message))
    }

    fn __repr__(&self, py: Python) -> String {
        if let Some(comparison) = self.comparison().filter(|it| it.added(py).is_none()) {
            let truth = match comparison.truth {
                Some(true) => ", True as a truth value",
                Some(false) => ", False as a truth value",
                None => "",
            };
            return format!("<Value of {}, not yet in its graph{truth}>", comparison.op_type);
        }
        let Ok((seen, id)) = self.see(py) else { return "<Value, removed>".into() };
        let name = seen.node().name().escape_debug();
        match &seen.graph[id].desc {
            Some(desc) => format!("<Value {name}:{} {desc}>", id.slot),
            None => format!("<Value {name}:{}>", id.slot),
        }
    }

    fn __neg__<'py>(this: &Bound<'py, Self>) -> Outcome<'py> {
        Self::unary(this, "Neg")
    }

    fn __abs__<'py>(this: &Bound<'py, Self>) -> Outcome<'py> {
        Self::unary(this, "Abs")
    }

    fn __invert__<'py>(this: &Bound<'py, Self>) -> Outcome<'py> {
        Self::unary(this, Self::logical_or_bitwise(this, "LogicalNot", "Invert")?)
    }

    fn __matmul__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::product(this, other, false)
    }

    fn __rmatmul__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::product(this, other, true)
    }

    fn __pow__<'py>(
        this: &Bound<'py, Self>,
        other: &Any<'py>,
        modulus: Option<&Any<'py>>,
    ) -> Outcome<'py> {
        Self::power(this, other, modulus, false)
    }

    fn __rpow__<'py>(
        this: &Bound<'py, Self>,
        other: &Any<'py>,
        modulus: Option<&Any<'py>>,
    ) -> Outcome<'py> {
        Self::power(this, other, modulus, true)
    }

    fn __add__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "Add", other, false)
    }

    fn __radd__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "Add", other, true)
    }

    fn __sub__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "Sub", other, false)
    }

    fn __rsub__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "Sub", other, true)
    }

    fn __mul__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "Mul", other, false)
    }

    fn __rmul__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "Mul", other, true)
    }

    fn __truediv__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "Div", other, false)
    }

    fn __rtruediv__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "Div", other, true)
    }

    fn __floordiv__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "FloorDiv", other, false)
    }

    fn __rfloordiv__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "FloorDiv", other, true)
    }

    fn __mod__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "FloorMod", other, false)
    }

    fn __rmod__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "FloorMod", other, true)
    }

    fn __and__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(
            this,
            Self::logical_or_bitwise(this, "LogicalAnd", "BitwiseAnd")?,
            other,
            false,
        )
    }

    fn __rand__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, Self::logical_or_bitwise(this, "LogicalAnd", "BitwiseAnd")?, other, true)
    }

    fn __or__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, Self::logical_or_bitwise(this, "LogicalOr", "BitwiseOr")?, other, false)
    }

    fn __ror__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, Self::logical_or_bitwise(this, "LogicalOr", "BitwiseOr")?, other, true)
    }

    fn __lt__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "Less", other, false)
    }

    fn __le__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "LessEqual", other, false)
    }

    fn __gt__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "Greater", other, false)
    }

    fn __ge__<'py>(this: &Bound<'py, Self>, other: &Any<'py>) -> Outcome<'py> {
        Self::binary(this, "GreaterEqual", other, false)
    }
}
