//! Kernels, to and from the named tuples of `opwright._prototype_parts`.

use opwright_ir::{DataType, Format, Name};
use opwright_registry::{Engine, Flag, KernelSpec, Mark, PortKind, PortSpec};
use opwright_target::Inventory;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::parts::{dtypes_from_py, make, tuple_of, unknown};
use crate::enums::{dtype_from_py, dtype_to_py, format_from_py, format_to_py};

type Object<'py> = Bound<'py, PyAny>;
type List<'py> = Vec<Object<'py>>;
type PortFields<'py> = (List<'py>, List<'py>, List<'py>, Option<String>, Vec<String>);
type Ports<'py> = Vec<PortFields<'py>>;
pub type KernelFields<'py> =
    (String, Option<String>, Ports<'py>, Ports<'py>, Vec<(String, String)>);

pub fn populate(module: &Bound<PyModule>) -> PyResult<()> {
    let defaults = Flag::defaults();
    let flags = Flag::ALL.map(|flag| (flag.method(), flag.key(), defaults[flag.key()].as_str()));
    module.add("CONFIG_FLAGS", flags)?;
    module.add_function(wrap_pyfunction!(family_of, module)?)?;
    module.add_function(wrap_pyfunction!(promoted, module)?)
}

/// The family of a built-in chip. A name that is also a family's, as `Ascend910B` is, means that.
#[pyfunction]
fn family_of(chip: &str) -> Option<String> {
    let soc = Inventory::default().soc(chip).ok()??;
    soc.name_trap().is_none().then_some(soc.family)
}

/// The dtype in which GE lets two others meet, if there is one.
#[pyfunction]
fn promoted<'py>(left: Object<'py>, right: Object) -> PyResult<Option<Object<'py>>> {
    let common = DataType::promote(dtype_from_py(&left)?, dtype_from_py(&right)?);
    common.map(|dtype| dtype_to_py(left.py(), dtype)).transpose()
}

pub fn to_py<'py>(py: Python<'py>, kernel: &KernelSpec) -> PyResult<Object<'py>> {
    let settings = kernel.settings.iter().map(|(key, value)| (key.as_str(), value.as_str()));
    let fields = (
        kernel.engine.name(),
        kernel.family.as_deref(),
        tuple_of(py, &kernel.inputs, port_to_py)?,
        tuple_of(py, &kernel.outputs, port_to_py)?,
        PyTuple::new(py, settings)?,
    );
    make(py, "Kernel", fields)
}

fn port_to_py<'py>(py: Python<'py>, port: &PortSpec) -> PyResult<Object<'py>> {
    let formats = |formats: &[Format]| tuple_of(py, formats.iter().copied(), format_to_py);
    let has_own = port.unknown_shape_formats.len() == port.formats.len();
    let fields = (
        tuple_of(py, port.dtypes.iter().copied(), dtype_to_py)?,
        formats(&port.formats)?,
        formats(if has_own { &port.unknown_shape_formats } else { &port.formats })?,
        port.kind.map(PortKind::name),
        PyTuple::new(py, port.marks.iter().map(|mark| mark.call()))?,
    );
    make(py, "KernelPort", fields)
}

pub fn columns_to_py<'py>(py: Python<'py>, kernel: &KernelSpec) -> PyResult<Object<'py>> {
    let row = |py, port: &PortSpec| {
        tuple_of(py, port.dtypes.iter().zip(&port.formats), |py, (&dtype, &format)| {
            Ok(PyTuple::new(py, [dtype_to_py(py, dtype)?, format_to_py(py, format)?])?.into_any())
        })
    };
    make(py, "Columns", (tuple_of(py, &kernel.inputs, row)?, tuple_of(py, &kernel.outputs, row)?))
}

pub fn from_py((engine, family, inputs, outputs, settings): KernelFields) -> PyResult<KernelSpec> {
    let known = Engine::ALL.into_iter().find(|known| known.name() == engine);
    let ports = |ports: Ports| ports.into_iter().map(port_from_py).collect::<PyResult<_>>();
    Ok(KernelSpec {
        engine: known.ok_or_else(|| unknown("engine", &engine))?,
        family: family.map(Name::from),
        inputs: ports(inputs)?,
        outputs: ports(outputs)?,
        settings: settings.into_iter().map(|(key, value)| (key.into(), value.into())).collect(),
    })
}

fn port_from_py((dtypes, fixed, dynamic, kind, marks): PortFields) -> PyResult<PortSpec> {
    let formats = |list: List| list.iter().map(format_from_py).collect::<PyResult<_>>();
    let kind_named =
        |name: String| PortKind::from_name(&name).ok_or_else(|| unknown("kind", &name));
    let mark = |call: &String| {
        Mark::ALL.into_iter().find(|mark| mark.call() == call).ok_or_else(|| unknown("mark", call))
    };
    Ok(PortSpec {
        dtypes: dtypes_from_py(&dtypes)?,
        formats: formats(fixed)?,
        unknown_shape_formats: formats(dynamic)?,
        kind: kind.map(kind_named).transpose()?,
        marks: marks.iter().map(mark).collect::<PyResult<_>>()?,
    })
}
