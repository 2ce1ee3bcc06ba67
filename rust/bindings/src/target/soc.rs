//! `Soc`.

use std::collections::BTreeMap;

use opwright_ir::DataType;
use opwright_target::Soc;
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// The figures of an Ascend chip. Sizes are in bytes, and `None` is a figure that CANN does not give.
#[pyclass(name = "Soc", module = "opwright._core.target", frozen, eq, get_all)]
#[derive(PartialEq, FromPyObject)]
pub struct PySoc {
    name: String,
    family: String,
    architecture: Option<String>,
    ai_cores: Option<u64>,
    cube_cores: Option<u64>,
    vector_cores: Option<u64>,
    ai_cpus: Option<u64>,
    memory: Option<u64>,
    l2: Option<u64>,
    unified_buffer: Option<u64>,
    l1: Option<u64>,
    l0a: Option<u64>,
    l0b: Option<u64>,
    l0c: Option<u64>,
    /// `(M0, K0, N0)` by dtype name, and under `default` for every other dtype.
    block_sizes: BTreeMap<String, (u32, u32, u32)>,
    bf16: bool,
    fp32_cube: bool,
    /// Whether float16 stops at 65504 by default, where others give infinity.
    saturates: Option<bool>,
    /// Whether a float32 convolution has only 11 mantissa bits by default.
    hf32: bool,
    /// The numbers of the dtypes for which it has no instructions.
    lacked_dtypes: Vec<i32>,
    /// A warning, if the chip's name is misleading.
    name_trap: Option<String>,
}

#[pymethods]
impl PySoc {
    fn __repr__(&self) -> String {
        format!("<Soc {} of the family {}>", self.name, self.family)
    }

    fn __reduce__<'py>(
        this: &Bound<'py, Self>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyAny>,))> {
        let figures = PyDict::new(this.py());
        for name in this.dir()?.iter().filter(|name| !name.to_string().starts_with('_')) {
            figures.set_item(&name, this.getattr(name.to_string())?)?;
        }
        let figures = this.py().import("types")?.call_method("SimpleNamespace", (), Some(&figures));
        Ok((this.get_type().getattr("_restore")?, (figures?,)))
    }

    /// Takes any object that has the figures as attributes.
    #[staticmethod]
    fn _restore(figures: Self) -> Self {
        figures
    }
}

impl From<&Soc> for PySoc {
    fn from(soc: &Soc) -> Self {
        let listed = soc.blocks.by_dtype.iter().map(|(dtype, sizes)| (dtype.to_string(), *sizes));
        let block_sizes = listed.chain([("default".into(), soc.blocks.default)]);
        Self {
            name: soc.name.clone(),
            family: soc.family.clone(),
            architecture: soc.architecture.clone(),
            ai_cores: soc.ai_cores,
            cube_cores: soc.cube_cores,
            vector_cores: soc.vector_cores,
            ai_cpus: soc.ai_cpus,
            memory: soc.memory,
            l2: soc.l2,
            unified_buffer: soc.unified_buffer,
            l1: soc.l1,
            l0a: soc.l0a,
            l0b: soc.l0b,
            l0c: soc.l0c,
            block_sizes: block_sizes.map(|(name, sizes)| (name, sizes.into())).collect(),
            bf16: soc.bf16,
            fp32_cube: soc.fp32_cube,
            saturates: soc.saturates(),
            hf32: soc.has_hf32(),
            lacked_dtypes: DataType::ALL
                .iter()
                .filter(|&&it| soc.lacks(it))
                .map(|it| it.0)
                .collect(),
            name_trap: soc.name_trap(),
        }
    }
}
