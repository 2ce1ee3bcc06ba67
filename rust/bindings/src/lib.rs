//! `opwright._core`: each function converts its arguments, lets go of the interpreter, calls the
//! core and converts the result. The stubs are in `python/opwright/_core/`.

use std::ffi::c_long;

use pyo3::prelude::*;

mod attr;
mod desc;
mod enums;
mod errors;
mod files;
mod graph;
mod infer;
mod oplist;
mod registry;
mod report;
mod target;
mod tensor;

/// A graph or a long report is many small allocations. The system's allocator serves them more
/// slowly, and from fresh pages, whose faults were a third of the time to build a large graph.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The address space that the allocator takes at a time. Its own default is 1 GiB, which a process
/// under `ulimit -v` would then lack elsewhere.
const RESERVED_KIB: c_long = 64 << 10;

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, RESERVED_KIB);
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<desc::PyTensorDesc>()?;
    module.add_class::<tensor::PyTensor>()?;
    module.add_function(wrap_pyfunction!(infer::infer, module)?)?;
    enums::populate(module)?;
    oplist::populate(module)?;
    report::populate(module)?;

    add_submodule(module, "registry", registry::populate)?;
    add_submodule(module, "target", target::populate)?;
    add_submodule(module, "graph", graph::populate)?;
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
