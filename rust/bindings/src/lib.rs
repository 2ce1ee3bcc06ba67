//! `opwright._core`: each function converts its arguments, lets go of the interpreter, calls the
//! core and converts the result. The stubs are in `python/opwright/_core/`.

use pyo3::prelude::*;

#[cfg(target_os = "linux")]
mod allocator;
mod atc;
mod attr;
mod buffer;
mod desc;
mod driver;
mod enums;
mod errors;
mod explain;
mod files;
mod graph;
mod infer;
mod interrupts;
mod lowering;
mod oplist;
mod projects;
mod registry;
mod report;
mod script;
mod target;
mod tensor;
mod toml;
mod workers;

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    #[cfg(target_os = "linux")]
    allocator::configure();
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<desc::PyTensorDesc>()?;
    module.add_class::<tensor::PyTensor>()?;
    module.add_function(wrap_pyfunction!(infer::infer, module)?)?;
    enums::populate(module)?;
    oplist::populate(module)?;
    report::populate(module)?;

    add_submodule(module, "atc", atc::populate)?;
    add_submodule(module, "driver", driver::populate)?;
    add_submodule(module, "registry", registry::populate)?;
    add_submodule(module, "target", target::populate)?;
    add_submodule(module, "graph", graph::populate)?;
    add_submodule(module, "lowering", lowering::populate)?;
    add_submodule(module, "files", files::populate)
}

fn add_submodule(
    parent: &Bound<PyModule>,
    name: &str,
    populate: fn(&Bound<PyModule>) -> PyResult<()>,
) -> PyResult<()> {
    let (py, full_name) = (parent.py(), format!("opwright._core.{name}"));
    let module = PyModule::new(py, &full_name)?;
    populate(&module)?;
    // The import system looks for a submodule of an extension nowhere else.
    py.import("sys")?.getattr("modules")?.set_item(full_name, &module)?;
    parent.setattr(name, module)
}
