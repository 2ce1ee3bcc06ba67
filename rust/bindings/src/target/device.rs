//! `Target`.

use std::hash::{Hash, Hasher};
use std::path::{PathBuf, absolute};

use opwright_target::Target;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};

use super::Paths;
use super::soc::PySoc;
use crate::desc::desc_from_py;
use crate::enums::format_from_py;
use crate::errors::{invalid_type, invalid_value};

/// A device that ops are meant for: an Ascend chip such as `Ascend910B1`, or `CPU` or `GPU`.
///
/// `toolkit` is a CANN toolkit or a snapshot of one. Its kernel tables and SoC files outrank the
/// built-in ones.
#[pyclass(name = "Target", module = "opwright", frozen, eq, hash)]
pub struct PyTarget {
    pub(super) target: Target,
    pub(super) paths: Paths,
}

impl PartialEq for PyTarget {
    fn eq(&self, other: &Self) -> bool {
        (self.target.name(), &self.paths) == (other.target.name(), &other.paths)
    }
}

impl Hash for PyTarget {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.target.name(), &self.paths).hash(state);
    }
}

impl PyTarget {
    pub(super) fn open(name: &Bound<PyAny>, paths: Paths) -> PyResult<Self> {
        let py = name.py();
        let name =
            name.cast::<PyString>().map_err(|_| invalid_type("the name of a target", name))?;
        Ok(Self { target: paths.open(py, &name.to_string_lossy(), &paths.inventory(py)?)?, paths })
    }
}

#[pymethods]
impl PyTarget {
    #[new]
    #[pyo3(signature = (name, toolkit = None))]
    fn new(name: &Bound<PyAny>, toolkit: Option<&Bound<PyAny>>) -> PyResult<Self> {
        Self::open(name, Paths(toolkit.into_iter().map(path_from_py).collect::<PyResult<_>>()?))
    }

    #[getter]
    fn name(&self) -> &str {
        self.target.name()
    }

    /// `Ascend`, `CPU` or `GPU`.
    #[getter]
    fn kind(&self) -> &'static str {
        self.target.kind.name()
    }

    /// The figures of an Ascend chip.
    #[getter]
    fn soc(&self) -> Option<PySoc> {
        self.target.soc().map(PySoc::from)
    }

    #[getter]
    fn toolkit(&self) -> Option<&PathBuf> {
        self.paths.0.last()
    }

    #[getter]
    fn cann_version(&self) -> Option<&str> {
        self.target.version.as_deref()
    }

    /// Where the built-in kernel tables come from, such as `CANN 8.1.RC1`, if they are in use.
    #[getter]
    fn built_in_tables(&self) -> Option<String> {
        self.target.has_built_in_tables().then(|| self.target.release())
    }

    /// The number of op types in the tables of each engine.
    #[getter]
    fn kernel_counts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let counts = PyDict::new(py);
        for (engine, count) in self.target.op_counts() {
            counts.set_item(engine.name(), count)?;
        }
        Ok(counts)
    }

    /// The shape in which the origin shape of `desc` is stored in `format`. A dim that follows from
    /// an unknown one is -1.
    #[pyo3(signature = (desc, format, groups = 1))]
    fn storage_shape<'py>(
        &self,
        desc: &Bound<'py, PyAny>,
        format: &Bound<PyAny>,
        #[pyo3(from_py_with = groups_from_py)] groups: u32,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let shape = self.target.storage_shape(desc_from_py(desc)?, format_from_py(format)?, groups);
        PyTuple::new(desc.py(), shape.map_err(invalid_value)?)
    }

    /// The bytes of `desc` in `format`, or as it stands, before alignment. `None` if the shape is
    /// dynamic.
    #[pyo3(signature = (desc, format = None, groups = 1))]
    fn storage_size(
        &self,
        desc: &Bound<PyAny>,
        format: Option<&Bound<PyAny>>,
        #[pyo3(from_py_with = groups_from_py)] groups: u32,
    ) -> PyResult<Option<u128>> {
        let format = format.map(format_from_py).transpose()?;
        self.target.storage_size(desc_from_py(desc)?, format, groups).map_err(invalid_value)
    }

    fn __getnewargs__(&self) -> (&str, Option<&PathBuf>) {
        (self.name(), self.toolkit())
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let literal = |text: &str| PyString::new(py, text).repr();
        let name = literal(self.name())?;
        Ok(match self.toolkit() {
            Some(path) => format!("Target({name}, toolkit={})", literal(&path.to_string_lossy())?),
            None => format!("Target({name})"),
        })
    }
}

/// Absolute, so that a pickled target means the same in another working folder.
fn path_from_py(value: &Bound<PyAny>) -> PyResult<PathBuf> {
    let path: PathBuf = value.extract().map_err(|_| invalid_type("a path", value))?;
    absolute(path).map_err(invalid_value)
}

fn groups_from_py(value: &Bound<PyAny>) -> PyResult<u32> {
    let groups = value.extract().ok().filter(|&groups| groups > 0);
    groups.ok_or_else(|| invalid_value(format!("expected 1 or more groups, found {value:?}")))
}
