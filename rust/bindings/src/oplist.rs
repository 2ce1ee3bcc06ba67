//! Checking and parsing op lists.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use opwright_ir::{Tensor, TensorDesc};
use opwright_oplist::{Input, Run, Slot};
use opwright_report::{Content, Report};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict, PyString};

use crate::attr::attrs_to_py;
use crate::buffer::bytes_from_py;
use crate::desc::PyTensorDesc;
use crate::errors::{OpListError, diagnosed, file_error, invalid_value};
use crate::interrupts::detached;
use crate::registry::PyRegistry;
use crate::report::PyReport;
use crate::target::Settings;
use crate::tensor::PyTensor;

pub fn populate(module: &Bound<PyModule>) -> PyResult<()> {
    let dtypes = opwright_oplist::usable_dtypes().map(|(name, _)| name);
    module.add("OP_LIST_DATA_TYPES", dtypes.collect::<Vec<_>>())?;
    let formats = opwright_oplist::usable_formats().map(|(name, _)| name);
    module.add("OP_LIST_FORMATS", formats.collect::<Vec<_>>())?;
    module.add("OP_LIST_ATTR_TYPES", opwright_oplist::ATTR_TYPES.map(|known| known.name()))?;
    module.add_function(wrap_pyfunction!(is_op_list_fixable, module)?)?;
    module.add_function(wrap_pyfunction!(write_fixed_op_list, module)?)?;
    module.add_class::<OpList>()?;
    module.add_class::<SingleOp>()?;
    module.add_function(wrap_pyfunction!(check_op_lists, module)?)
}

#[derive(FromPyObject)]
enum OwnedContent {
    Memory(PyBackedBytes),
    File(PathBuf),
}

/// One report for the inputs that can be read, and an exception for each of the others.
#[pyfunction]
fn check_op_lists(
    py: Python,
    inputs: Vec<(Bound<PyString>, OwnedContent)>,
    settings: &Settings,
    jobs: Option<NonZeroUsize>,
) -> PyResult<(PyReport, Vec<PyErr>)> {
    let names: Vec<_> = inputs.iter().map(|(name, _)| name.to_string_lossy()).collect();
    let sources = inputs.iter().map(|(_, content)| match content {
        OwnedContent::Memory(bytes) => Content::Memory(bytes),
        OwnedContent::File(path) => Content::File(path),
    });
    let inputs: Vec<_> =
        names.iter().zip(sources).map(|(name, content)| Input { name, content }).collect();

    let mut failures = Vec::new();
    let report = detached(py, jobs, |run| {
        settings.run(|checker| {
            let mut merged = Report::default();
            for (input, outcome) in
                inputs.iter().zip(opwright_oplist::check(&inputs, checker, run)?)
            {
                match outcome {
                    Ok(report) => merged.append(report),
                    Err(cause) => failures.push((input.name, cause)),
                }
            }
            Ok(merged)
        })
    })?;
    let failures = failures.into_iter().map(|(name, cause)| file_error(py, name.as_ref(), cause));
    Ok((report.into(), failures.collect()))
}

#[pyfunction]
fn is_op_list_fixable(py: Python, path: PathBuf, ignore: Vec<String>) -> PyResult<bool> {
    py.detach(|| opwright_oplist::is_fixable(Content::File(&path), &ignore))
        .map_err(|cause| file_error(py, &path, cause))
}

/// Writes the list at `path` to a binary stream, mended, and returns the number of faults.
#[pyfunction]
fn write_fixed_op_list(
    py: Python,
    path: PathBuf,
    ignore: Vec<String>,
    stream: Py<PyAny>,
) -> PyResult<u64> {
    const BUFFER_BYTES: usize = 1 << 20;
    Ok(py.detach(|| {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, Stream(stream));
        let fault_count = opwright_oplist::fix(Content::File(&path), &ignore, &mut out)?;
        out.flush().map(|()| fault_count)
    })?)
}

/// A Python stream. Its exceptions, and signals, come out of an `io::Error` as they went in.
struct Stream(Py<PyAny>);

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Python::attach(|py| {
            py.check_signals()?;
            self.0.call_method1(py, "write", (PyBytes::new(py, bytes),))?.extract(py)
        })
        .map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[pyclass(module = "opwright._core", frozen)]
struct OpList(opwright_oplist::OpList);

#[pymethods]
impl OpList {
    #[new]
    fn new(name: &Bound<PyString>, text: &Bound<PyAny>, registry: &PyRegistry) -> PyResult<Self> {
        let (py, name, text) = (name.py(), name.to_string_lossy(), bytes_from_py(text)?);
        let registry = registry.current();
        let parse = |run: Run| opwright_oplist::OpList::parse(&name, text, &registry, run);
        detached(py, None, parse)?.map(Self).map_err(diagnosed::<OpListError>)
    }

    fn get(&self, number: usize) -> Option<SingleOp> {
        self.0.get(number).map(SingleOp)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }
}

/// One op of an op list, as atc would build it.
#[pyclass(module = "opwright._core", frozen, eq)]
#[derive(PartialEq)]
struct SingleOp(opwright_oplist::SingleOp);

type SingleOpState<'py> = (Bound<'py, PyBytes>, u64, bool);

#[pymethods]
impl SingleOp {
    /// The name of its `.om` file.
    #[getter]
    fn file_name(&self) -> String {
        self.0.file_name()
    }

    /// Its `name`, or else its type.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[getter]
    fn op_type(&self) -> &str {
        &self.0.entry.op_type
    }

    /// 1 if `{"compile_flag": 1}` came before it, and otherwise 0.
    #[getter]
    fn compile_flag(&self) -> u8 {
        self.0.compile_flag.into()
    }

    /// The descs by name, in port order.
    #[getter]
    fn inputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        by_name(py, self.0.inputs(), |slot| Some(PyTensorDesc(slot.desc.clone())))
    }

    #[getter]
    fn outputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        by_name(py, self.0.outputs(), |slot| Some(PyTensorDesc(slot.desc.clone())))
    }

    #[getter]
    fn attrs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        attrs_to_py(py, &self.0.entry.attrs)
    }

    /// The constant inputs by name.
    #[getter]
    fn constants<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        by_name(py, self.0.inputs(), |slot| {
            Some(PyTensor(Tensor::new(slot.desc.clone(), slot.constant()?.to_vec())))
        })
    }

    fn __repr__(&self) -> String {
        let list = |slots: &[Slot]| {
            Vec::from_iter(slots.iter().map(|slot| TensorDesc::to_string(&slot.desc))).join(", ")
        };
        let entry = &self.0.entry;
        let op_type = opwright_report::printable(&entry.op_type);
        format!("<SingleOp {op_type}({}) -> ({})>", list(&entry.inputs), list(&entry.outputs))
    }

    fn __reduce__<'py>(
        this: &Bound<'py, Self>,
    ) -> PyResult<(Bound<'py, PyAny>, SingleOpState<'py>)> {
        let op = &this.get().0;
        let state = (PyBytes::new(this.py(), &op.text), op.number, op.compile_flag);
        Ok((this.get_type().getattr("_restore")?, state))
    }

    #[staticmethod]
    fn _restore(text: Vec<u8>, number: u64, compile_flag: bool) -> PyResult<Self> {
        let op = opwright_oplist::SingleOp::new(text.into(), number, compile_flag);
        op.map(Self).ok_or_else(|| invalid_value("the pickled op is damaged"))
    }
}

fn by_name<'a, 'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    slots: impl Iterator<Item = (String, &'a Slot)>,
    convert: impl Fn(&Slot) -> Option<T>,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for (name, value) in slots.filter_map(|(name, slot)| Some((name, convert(slot)?))) {
        dict.set_item(name, value)?;
    }
    Ok(dict)
}
