//! Several ONNX models at once, each on one thread.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use opwright_atc::ModelFlags;
use opwright_check::Checker;
use opwright_driver::model::{Request, Run};
use opwright_lower::onnx::OnnxModel;
use opwright_oplist::{Interrupted, in_order};
use opwright_report::Report;
use pyo3::prelude::*;

use super::model::Flags;
use super::onnx::Hooks;
use crate::interrupts::detached;
use crate::report::PyReport;
use crate::target::Settings;
use crate::workers::without_python;

/// The report of each model. It is `None` for one that cannot be read or that needs Python, which
/// is left to the caller as if it had not been tried.
#[pyfunction]
pub fn check_onnx_files(
    py: Python,
    paths: Vec<PathBuf>,
    hooks: &Bound<PyAny>,
    flags: Flags,
    settings: &Settings,
    jobs: Option<NonZeroUsize>,
) -> PyResult<Vec<Option<PyReport>>> {
    let (hooks, Flags { atc, dims }) = (Hooks::new(hooks)?, flags);
    let flags = ModelFlags { release: settings.release(), ..atc };
    let check = |path: &Path, checker: &mut Checker| {
        let written = opwright_onnx::Model::read(path).ok()?;
        let model = &mut OnnxModel::new(written, path, hooks.clone()).ok()?;
        let path = &path.to_string_lossy();
        let request = Request { path, flags: &flags, dims: &dims, shares_passes: true };
        without_python(|| Run::new(model, request, &settings.definitions).check(checker))
    };
    detached(py, jobs, |mut run| {
        settings.run(|checker| {
            let (blank, mut reports) = (checker.fork(), Vec::new());
            let task = |(): &mut (), at: usize| {
                let mut own = blank.fork();
                check(&paths[at], &mut own).map(|report| (report, own))
            };
            let take = |(): &mut (), _, done: Option<(Report, _)>| {
                let (report, own) = done.unzip();
                own.into_iter().for_each(|own| checker.absorb(own));
                reports.push(report.map(PyReport::from));
                if (run.should_stop)() { Err(Interrupted) } else { Ok(()) }
            };
            in_order(paths.len(), run.threads.get(), || (), task, take).map(|()| reports)
        })
    })
}
