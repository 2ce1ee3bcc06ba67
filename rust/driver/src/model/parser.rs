//! The verdict of atc's ONNX parser, with the shapes that each pass finds.

use std::cell::Cell;

use foldhash::HashSet;
use opwright_atc::Task;
use opwright_atc::parser::{Obstacle, Opinion, Parser, Reach, Setting};
use opwright_check::Checker;
use opwright_lower::Program;
use opwright_onnx::{Model, NameId, Node};
use opwright_report::Report;

use super::Run;
use super::pass::{Pass, Purpose};

/// It has nothing to say of a model that is not ONNX.
#[derive(Default)]
pub(super) struct Verdict<'a>(Option<(&'a Model, Parser<'a>)>);

impl<'a> Verdict<'a> {
    pub fn new<'r: 'a>(run: &Run<'a>, checker: &Checker<'r>) -> Self {
        let reach = match run.flags.command.as_ref().filter(|command| command.is_atc()) {
            None => Reach::Nothing,
            Some(command) if command.task == Task::Precheck => Reach::Precheck,
            Some(_) => Reach::Whole,
        };
        let chips = checker.chips().map(|chip| chip.family.as_str()).collect();
        let user_keys = checker.registry().onnx_ops().collect();
        let setting = Setting { release: run.flags.release, reach, chips, user_keys };
        Self(run.model.onnx().map(|model| (model, Parser::new(model, setting))))
    }

    pub fn see(&mut self, program: &Program) {
        let Some((model, parser)) = &mut self.0 else { return };
        let outputs = outputs_of(model, program);
        let tensors = |name: NameId| Some(program.numbered(name.index())?.operand(""));
        program.symbols().enter(|| parser.judge_nodes(&outputs, &tensors));
    }

    /// The nodes whose plugins look at a tensor that varies in `program`. Of any other node, a
    /// plugin says the same at all sizes.
    pub fn nodes_that_read_sizes(&self, program: &Program) -> HashSet<*const Node> {
        let mut nodes = HashSet::default();
        let Some((model, parser)) = &self.0 else { return nodes };
        let has_read = Cell::new(false);
        let tensors = |name: NameId| {
            let fact = program.numbered(name.index())?;
            has_read.set(has_read.get() || fact.varies());
            Some(fact.operand(""))
        };
        let see = |node: &Node, _| nodes.extend(has_read.take().then_some(node as *const _));
        let outputs = outputs_of(model, program);
        program.symbols().enter(|| parser.preview(|_| true, &outputs, &tensors, see));
        nodes
    }

    /// What the plugins make of `nodes`, whose tensors are in `part`, a part of `whole`.
    pub fn opinions(&self, nodes: &[&Node], whole: &Program, part: &Program) -> Vec<Opinion> {
        let mut opinions = Vec::new();
        if let Some((model, parser)) = self.0.as_ref().filter(|_| !nodes.is_empty()) {
            let address = |node: &Node| node as *const Node;
            let is_wanted =
                |node: &Node| nodes.binary_search_by_key(&address(node), |it| address(it)).is_ok();
            let tensors = |name: NameId| Some(part.numbered(name.index())?.operand(""));
            parser
                .preview(is_wanted, &outputs_of(model, whole), &tensors, |_, it| opinions.push(it));
        }
        opinions
    }

    /// atc stops in its parser, so its errors come right after the faults of the flags.
    pub fn add_to(self, report: &mut Report, run: &Run) {
        let Some((_, parser)) = self.0 else { return };
        let Report { mut diagnostics, notes, .. } = parser.report(&mut report.diagnostics);
        let file = Some(run.path.into());
        diagnostics.iter_mut().for_each(|diagnostic| diagnostic.file.clone_from(&file));
        let (errors, warnings): (Vec<_>, _) = diagnostics.into_iter().partition(|it| it.is_error());
        let at = run.opening.diagnostics.len();
        report.diagnostics.splice(at..at, errors);
        report.diagnostics.extend(warnings);
        report.notes.append(notes.in_file(run.path));
    }
}

/// `--out_nodes` may have chosen other outputs than the model's own.
pub(super) fn outputs_of(model: &Model, program: &Program) -> Vec<NameId> {
    let mut outputs = Vec::from_iter(program.outputs().filter_map(|it| model.names.find(it.0)));
    if outputs.is_empty() {
        outputs.extend(model.graph.outputs.iter().map(|output| output.name));
    }
    outputs
}

impl Run<'_> {
    /// What atc's parser would refuse or change, node by node.
    pub fn obstacles(&self, checker: &Checker) -> Vec<Obstacle> {
        let mut verdict = Verdict::new(self, checker);
        let gears = self.gears.iter().map(|(_, inputs)| inputs);
        for inputs in gears.chain(self.gears.is_empty().then_some(&self.inputs)) {
            verdict.see(&Pass::new(self, inputs, Purpose::Check).program);
        }
        verdict.0.map(|(_, parser)| parser.obstacles()).unwrap_or_default()
    }
}
