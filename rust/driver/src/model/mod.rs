//! A model under its flags: the passes for its input shapes, and one report of them all.
//!
//! A pass lowers the model with a symbol for each dim that is not fixed. Where the flags lead to a
//! fault, one more pass with symbols in place of the flags' sizes shows which size is the cause.

mod aipp;
mod atc_ops;
mod causes;
mod findings;
mod flags;
mod float16;
mod gears;
mod inputs;
mod memory;
mod names;
mod parser;
mod pass;
mod ranges;
mod shapes;
mod trace;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use opwright_atc::ModelFlags;
use opwright_check::Checker;
use opwright_graph::Graph;
use opwright_inspect::NamedShapes;
use opwright_ir::List;
use opwright_lower::rules::INVALID_MODEL;
use opwright_lower::{Finding, InputDim, Kind, Model, Program, Weights};
use opwright_registry::Registry;
use opwright_report::{Diagnostic, Notes, Report, Rule, counted, printable};

use atc_ops::AtcOps;
use findings::{Findings, Goal};
pub use float16::{FloatNode, float_nodes};
use inputs::Inputs;
use parser::Verdict;
use pass::{Pass, Purpose, Start};
pub use shapes::Shapes;

pub(crate) fn rules() -> impl Iterator<Item = &'static Rule> {
    [inputs::RULES, causes::RULES, ranges::RULES, atc_ops::RULES, float16::RULES]
        .into_iter()
        .flatten()
        .copied()
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// As diagnostics name the model.
    pub path: &'a str,
    pub flags: &'a ModelFlags,
    /// Each as `NAME=SIZE`.
    pub dims: &'a [String],
    /// Whether gears that would be lowered alike share a pass. The report does not depend on it.
    pub shares_passes: bool,
}

pub struct Run<'a> {
    model: &'a dyn Model,
    registry: &'a Registry,
    path: &'a str,
    flags: &'a ModelFlags,
    /// With gears, ranges that cover them all.
    inputs: Inputs,
    gears: Vec<(String, Inputs)>,
    /// What is known before any node is lowered.
    opening: Report,
    shares_passes: bool,
    last_trace: Cell<Option<(Start, Rc<Program>)>>,
    /// What float16 does to the constants, which is the same for every gear.
    lost_constants: OnceCell<Vec<Finding>>,
}

/// A model as `show` draws it: nodes that were refused stand in the graph as they are written.
pub struct Drawing {
    pub graph: Option<Graph>,
    pub report: Report,
    pub shapes: NamedShapes,
}

impl<'a> Run<'a> {
    /// A flag that is at fault is left out, so that the model can still be checked.
    pub fn new(model: &'a mut dyn Model, request: Request<'a>, registry: &'a Registry) -> Self {
        let Request { path, flags, dims, shares_passes } = request;
        let mut opening = Report { file_count: 1, ..Report::default() };
        let faults = &mut opening.diagnostics;
        let shapes = flags::apply(model, flags, faults);
        let with_dims = |mut inputs: Inputs, faults: &mut Vec<Diagnostic>| {
            faults.extend(
                dims.iter().filter_map(|setting| inputs.set_dim(setting).err()).map(|it| *it),
            );
            inputs
        };
        let inputs = Inputs::new(model.inputs(), &shapes.given, &flags.input_format);
        let gears = shapes.gears.into_iter();
        let gears =
            gears.map(|it| (it.label, with_dims(inputs.resized(&it.given), &mut Vec::new())));
        let (gears, inputs) = (gears.collect(), with_dims(inputs, faults));
        opening.append(model.remarks());
        let (last_trace, lost_constants) = Default::default();
        Self {
            model,
            registry,
            path,
            flags,
            inputs,
            gears,
            opening,
            shares_passes,
            last_trace,
            lost_constants,
        }
    }

    /// Every fault of the model and its flags. What Opwright cannot lower is a note.
    pub fn check(&self, checker: &mut Checker) -> Report {
        let mut findings = Findings::new(Goal::Check, self.gears.len());
        let mut verdict = Verdict::new(self, checker);
        let pass = Pass::new(self, &self.inputs, Purpose::Check);
        let op_count = if self.gears.is_empty() {
            self.judge(&pass, Some(checker), &mut findings);
            verdict.see(&pass.program);
            pass.program.op_count()
        } else {
            gears::judge(self, &pass, Some(checker), &mut verdict, &mut findings)
        };
        let mut report = self.report(findings, op_count);
        report.notes.append(self.remarks(&pass, report.ok()).in_file(self.path));
        verdict.add_to(&mut report, self);
        report.append(AtcOps::new(self, checker).report(self.path));
        report.append(aipp::check(self, checker));
        report
    }

    /// The graph, or what stands in its way.
    pub fn lower(&self, weights: Weights) -> Result<Graph, Vec<Diagnostic>> {
        let mut findings = Findings::new(Goal::Graph, self.gears.len());
        let pass = Pass::new(self, &self.inputs, Purpose::Check);
        self.judge(&pass, None, &mut findings);
        let report = self.report(findings, 0);
        if !report.ok() {
            return Err(report.diagnostics);
        }
        let emitted = pass.program.symbols().enter(|| pass.program.graph(weights));
        emitted.map(|emitted| emitted.graph).map_err(|refusal| {
            let fault = INVALID_MODEL.raise(refusal.to_string());
            vec![Diagnostic { file: Some(self.path.into()), ..fault }]
        })
    }

    pub fn draw(&self, checker: &mut Checker) -> Drawing {
        let mut findings = Findings::new(Goal::Check, self.gears.len());
        let pass = Pass::new(self, &self.inputs, Purpose::Check);
        self.judge(&pass, Some(checker), &mut findings);
        let program = &pass.program;
        let report = self.report(findings, program.op_count());
        program.symbols().enter(|| {
            let Ok(emitted) = program.graph(Weights::Skip) else {
                return Drawing { graph: None, report, shapes: NamedShapes::default() };
            };
            let named = emitted.values.iter().filter_map(|(&value, &id)| {
                let dims = program.fact(id).dims()?;
                dims.iter().any(|dim| dim.is_symbolic()).then(|| (value, List(&dims).to_string()))
            });
            Drawing { shapes: named.collect(), graph: Some(emitted.graph), report }
        })
    }

    pub fn shapes(&self) -> Shapes {
        let mut findings = Findings::new(Goal::Check, self.gears.len());
        let pass = Pass::new(self, &self.inputs, Purpose::Shapes);
        self.judge(&pass, None, &mut findings);
        let report = self.report(findings, pass.program.op_count());
        Shapes::of(self, &pass, report)
    }

    /// Judges the only pass, or else each gear and then the pass that holds for all of them.
    fn judge(&self, pass: &Pass, checker: Option<&mut Checker>, all: &mut Findings) {
        if self.gears.is_empty() {
            let found = self.findings(pass, &self.inputs, checker, &mut all.notes);
            all.add(&pass.program, found, None);
            return;
        }
        gears::judge(self, pass, checker, &mut Verdict::default(), all);
        if !all.has_errors() {
            all.add(&pass.program, pass.findings(), None);
        }
    }

    fn findings(
        &self,
        pass: &Pass,
        inputs: &Inputs,
        checker: Option<&mut Checker>,
        notes: &mut Notes,
    ) -> Vec<Finding> {
        let lost = checker.as_deref().map(|checker| {
            self.lost_constants.get_or_init(|| float16::judge(self, &pass.program, checker))
        });
        let found = match checker.filter(|checker| checker.has_targets()) {
            None => pass.findings(),
            Some(checker) => {
                let (program, atc_ops) = (&pass.program, AtcOps::new(self, checker));
                let (mut found, gaps) =
                    program.symbols().enter(|| program.findings_on(checker, &atc_ops));
                memory::judge_weights(program, checker, &mut found);
                notes.overlay(gaps);
                found
            }
        };
        notes.overlay(pass.program.unjudged());
        let mut found = causes::explain(self, pass, inputs, found, notes);
        found.extend(lost.into_iter().flatten().cloned());
        found
    }

    fn report(&self, findings: Findings, op_count: u64) -> Report {
        let mut report = Report { op_count, ..self.opening.clone() };
        report.append(findings.into_report());
        let file = Some(self.path.into());
        for diagnostic in report.diagnostics.iter_mut().filter(|it| it.file.is_none()) {
            diagnostic.file.clone_from(&file);
        }
        Report { notes: report.notes.in_file(self.path), ..report }
    }

    fn remarks(&self, pass: &Pass, is_sound: bool) -> Notes {
        let mut notes = Notes::default();
        if !self.gears.is_empty() {
            notes.remark(format!("checked {}", counted(self.gears.len(), "shape gear")));
        }
        // atc compiles each gear on its own, so this is no fault of the model.
        if !self.gears.is_empty() && is_sound {
            for found in pass.findings().iter().filter(|found| found.kind == Kind::Gap) {
                let reason = &found.diagnostic.message;
                notes.remark(format!("`convert` cannot cover all gears: {reason}"));
            }
        }
        let names = Vec::from_iter(self.inputs.left_dynamic().map(printable)).join(", ");
        // Under an atc command this is an error, or it is what the command asks for.
        if !names.is_empty() && !self.flags.is_atc() {
            notes.remark(format!("atc needs --input_shape for the dynamic dims of {names}"));
        }
        notes
    }
}

fn fixed_size(dim: &InputDim) -> Option<i64> {
    if let InputDim::Fixed(size) = *dim { Some(size) } else { None }
}
