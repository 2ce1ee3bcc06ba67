//! `Settings`.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use opwright_atc::Release;
use opwright_check::{Checker, Coverage};
use opwright_driver::command::Setup;
use opwright_registry::Registry;
use opwright_report::{did_you_mean, quoted};
use opwright_target::{PrecisionMode, Target};
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::Paths;
use super::device::PyTarget;
use super::soc::PySoc;
use crate::atc::PyCommand;
use crate::errors::{invalid_type, invalid_value, text_from_py};
use crate::registry::PyRegistry;
use crate::report::PyReport;

/// What the ops of one run are checked against, and the verdicts on them so far.
#[pyclass(module = "opwright._core.target", frozen)]
pub struct Settings {
    #[pyo3(get)]
    pub registry: Py<PyRegistry>,
    pub definitions: Arc<Registry>,
    targets: Vec<Target>,
    mode: PrecisionMode,
    coverage: Arc<Mutex<Coverage>>,
    paths: Paths,
    /// Unless it is given, it is looked up when first needed: most checks never ask.
    release: OnceLock<Release>,
}

impl Settings {
    pub fn checker(&self) -> Checker<'_> {
        Checker::for_targets(&self.definitions, &self.targets, self.mode)
    }

    /// Lends `check` a checker, and keeps its verdicts for [`notes`](Self::notes).
    pub fn run<T, E>(&self, check: impl FnOnce(&mut Checker) -> Result<T, E>) -> Result<T, E> {
        let mut checker = self.checker();
        let report = check(&mut checker)?;
        self.coverage().merge(checker.into_coverage());
        Ok(report)
    }

    /// These settings with other ops. The verdicts of both are kept together.
    pub fn with_definitions(&self, py: Python, definitions: Arc<Registry>) -> Self {
        Self {
            registry: self.registry.clone_ref(py),
            definitions,
            targets: self.targets.clone(),
            mode: self.mode,
            coverage: self.coverage.clone(),
            paths: self.paths.clone(),
            release: self.release.clone(),
        }
    }

    /// The release of CANN that was asked for, or else the toolkit's, or else the newest.
    pub fn release(&self) -> Release {
        *self.release.get_or_init(|| {
            let inventory = self.paths.providers().and_then(|providers| providers.inventory());
            inventory.ok().and_then(|it| Release::nearest(&it.version?)).unwrap_or_default()
        })
    }

    fn coverage(&self) -> MutexGuard<'_, Coverage> {
        self.coverage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Settings {
    #[new]
    #[pyo3(signature = (registry, targets, precision_mode, cann = None))]
    fn new(
        registry: &Bound<PyRegistry>,
        targets: Vec<Bound<PyAny>>,
        precision_mode: Option<&Bound<PyAny>>,
        cann: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let release = |cann| text_from_py(cann)?.parse::<Release>().map_err(invalid_value);
        Ok(Self {
            registry: registry.clone().unbind(),
            definitions: registry.get().current(),
            mode: precision_mode.map(mode_from_py).transpose()?.unwrap_or_default(),
            targets: if targets.is_empty() { Vec::new() } else { open(&targets, registry)? },
            coverage: Arc::default(),
            paths: Paths::of(registry)?,
            release: cann.map(release).transpose()?.map(OnceLock::from).unwrap_or_default(),
        })
    }

    /// The Ascend chips among the targets.
    #[getter]
    fn chips(&self) -> Vec<PySoc> {
        self.targets.iter().filter_map(Target::soc).map(PySoc::from).collect()
    }

    /// With the command's chip and precision mode, and the faults of the command itself.
    fn for_command(&self, py: Python, command: &PyCommand) -> PyResult<(Self, PyReport)> {
        let inventory = self.paths.inventory(py)?;
        let setup = py.detach(|| Setup::of(&command.0, &inventory));
        let Setup { target, mode, report } = setup.map_err(|cause| self.paths.error(py, cause))?;
        let is_other = |own: &&Target| target.as_ref().is_none_or(|it| it.name() != own.name());
        let settings = Self {
            registry: self.registry.clone_ref(py),
            definitions: self.definitions.clone(),
            targets: target.iter().chain(self.targets.iter().filter(is_other)).cloned().collect(),
            mode: mode.unwrap_or(self.mode),
            coverage: Arc::default(),
            paths: self.paths.clone(),
            release: command.0.release.into(),
        };
        Ok((settings, report.into()))
    }

    /// The report with the codes that the release prints.
    fn renumbered<'py>(&self, report: Bound<'py, PyReport>) -> PyResult<Bound<'py, PyReport>> {
        let found = &report.get().report;
        let mut codes = found.diagnostics.iter().filter_map(|fault| fault.ge_code.as_deref());
        if !codes.any(Release::is_renumbered) {
            return Ok(report);
        }
        let mut found = found.clone();
        self.release().renumber(&mut found);
        Bound::new(report.py(), PyReport::from(found))
    }

    /// What was and was not checked on each target, over everything checked so far.
    fn notes(&self) -> Vec<String> {
        self.coverage().notes(&self.targets).to_strings()
    }
}

/// Each target gains the registry's vendor packages, and its toolkit unless it has one of its own.
fn open(values: &[Bound<PyAny>], registry: &Bound<PyAny>) -> PyResult<Vec<Target>> {
    let (py, shared) = (registry.py(), Paths::of(registry)?);
    let inventory = shared.inventory(py)?;
    let mut opened: Vec<(Target, Paths)> = Vec::new();
    for value in values {
        let (target, paths) = if let Ok(name) = value.cast::<PyString>() {
            (shared.open(py, &name.to_string_lossy(), &inventory)?, shared.clone())
        } else {
            let given = value.cast().map_err(|_| invalid_type("a Target or its name", value))?;
            let PyTarget { target, paths: own } = given.get();
            let paths = Paths([&shared.0[..], &own.0].concat());
            match paths == *own {
                true => (target.clone(), paths),
                false => (paths.open(py, target.name(), &paths.inventory(py)?)?, paths),
            }
        };
        if !opened.iter().any(|(seen, from)| seen.name() == target.name() && *from == paths) {
            opened.push((target, paths));
        }
    }
    Ok(opened.into_iter().map(|(target, _)| target).collect())
}

fn mode_from_py(value: &Bound<PyAny>) -> PyResult<PrecisionMode> {
    let name = value.cast::<PyString>().map_err(|_| invalid_type("a precision mode", value))?;
    let name = name.to_string_lossy();
    PrecisionMode::from_name(&name).ok_or_else(|| {
        let names = PrecisionMode::NAMES.map(|(name, _)| name);
        let advice = did_you_mean(&name, names)
            .unwrap_or_else(|| format!("expected one of {}", names.join(", ")));
        invalid_value(format!("unknown precision mode {}; {advice}", quoted(&name)))
    })
}
