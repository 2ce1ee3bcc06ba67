//! `opwright._core.lowering`.

mod builder;
mod many;
mod message;
mod mindir;
mod model;
mod onnx;
mod refusal;

use pyo3::prelude::*;

pub fn populate(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<builder::PyBuilder>()?;
    module.add_class::<builder::ValueRef>()?;
    module.add_class::<message::Message>()?;
    module.add_class::<model::PyModel>()?;
    module.add_function(wrap_pyfunction!(many::check_onnx_files, module)?)
}
