//! Holds the ops that are needed against the checker's targets, as the model's compiler sees them.

use std::ptr;
use std::sync::Arc;

use foldhash::HashMap;
use opwright_check::{Checker, Fate, Sound};
use opwright_graph::{Content, Fact, add_defaults};
use opwright_ir::{Attr, AttrValue, DataType, OpView, Operand, Tensor, TensorDesc};
use opwright_registry::{Definition, Tier};
use opwright_report::{Gap, Notes};
use opwright_target::{is_foldable, needs_no_kernel};
use smallvec::SmallVec;

use crate::judge::{Facts, inputs_of, traced, with_view};
use crate::tape::{Origin, Step, StepType};
use crate::{Finding, Kind, Program, SourceId, ValueId};

/// What a compiler that reads the model itself makes of its nodes, which need not be what the
/// lowering makes of them.
pub trait Compiler {
    /// Whether a node of `node_type` may become an op of `op_type`.
    fn makes(&self, node_type: &str, op_type: &str) -> bool;

    /// Whether the precision mode must leave this op of the named node alone.
    fn keeps_dtype(&self, node: &str, op_type: &str) -> bool;

    /// Whether the node of this name works in int32 where the model says int64.
    fn narrows(&self, node: &str) -> bool;
}

impl Program {
    /// Like [`findings`](Self::findings), with the ops that are needed judged again by `checker`.
    /// The notes name the nodes of which no op was judged.
    pub fn findings_on(
        &self,
        checker: &mut Checker,
        compiler: &dyn Compiler,
    ) -> (Vec<Finding>, Notes) {
        let (tape, mut findings) = (&self.tape, self.obstacles());
        checker.in_graph = true;
        let constant = checker.registry().get("Const").map(|known| &**known);
        self.leaves().for_each(|leaf| self.judge_leaf(leaf, constant, checker, &mut findings));
        let mut is_flawless = vec![true; tape.steps.len()];
        let flawed =
            tape.warnings.iter().map(|it| it.0).chain(tape.shortfalls.iter().map(|it| it.0));
        flawed.for_each(|step| is_flawless[step.index()] = false);
        let mut made = HashMap::default();
        let mut is_constant =
            Vec::from_iter(tape.values.iter().map(|it| matches!(it.origin, Origin::Constant(..))));
        // For each node that needs a kernel, whether the compiler makes any of its ops.
        let mut is_judged = vec![None; tape.sources.len()];
        let is_op =
            |step: &Step| !matches!(step.op_type, StepType::StandIn) && step.bodies().is_empty();
        for (id, step) in self.steps().filter(|it| is_op(it.1)) {
            let fate = self.fate(step, &is_constant, |definition| {
                let node_type = self.source(step.source).0;
                let makes = || compiler.makes(node_type, &definition.prototype.op_type);
                *made.entry((node_type, ptr::from_ref(definition))).or_insert_with(makes)
            });
            if fate == Fate::Folded {
                is_constant[step.results.clone()].fill(true);
            } else if fate != Fate::OnHost && !needs_no_kernel(tape.op_type(step)) {
                *is_judged[step.source.index()].get_or_insert(false) |= fate == Fate::Compiled;
            }
            checker.fate = fate;
            self.judge_step(step, is_flawless[id.index()], checker, compiler, &mut findings);
        }
        checker.fate = Fate::Compiled;
        findings.sort_by_key(|finding| finding.source);

        const OTHER_OPS: Gap = Gap::new(
            "not judged: the kernels of",
            "node",
            "atc does not make Opwright's ops of them",
        );
        let mut notes = Notes::default();
        if checker.chips().next().is_some() {
            let passed_over = (0..is_judged.len()).filter(|&at| is_judged[at] == Some(false));
            notes.count(OTHER_OPS, passed_over.map(|at| (self.source(SourceId::at(at)).0, 1)));
        }
        (findings, notes)
    }

    fn fate(
        &self,
        step: &Step,
        is_constant: &[bool],
        is_made: impl FnOnce(&Definition) -> bool,
    ) -> Fate {
        let (tape, op_type) = (&self.tape, self.tape.op_type(step));
        let mut operands = tape.operands(step).iter().flatten().peekable();
        let from_constants =
            operands.peek().is_some() && operands.all(|id| is_constant[id.index()]);
        let from_shapes = step.results().all(|id| tape[id].fact.operand("").value.has_elements());
        let Some(definition) = step.definition().filter(|it| it.origin.tier <= Tier::Toolkit)
        else {
            return Fate::Compiled;
        };
        if from_constants && is_foldable(op_type) {
            Fate::Folded
        } else if from_shapes && !step.results.is_empty() {
            Fate::OnHost
        } else if is_made(definition) {
            Fate::Compiled
        } else {
            Fate::Unseen
        }
    }

    fn judge_step(
        &self,
        step: &Step,
        is_flawless: bool,
        checker: &mut Checker,
        compiler: &dyn Compiler,
        findings: &mut Vec<Finding>,
    ) {
        let tape = &self.tape;
        let mut attrs = step.attrs.clone();
        step.definition().inspect(|known| add_defaults(&mut attrs, &known.prototype));
        let node = self.source(step.source).1;
        if compiler.keeps_dtype(node, tape.op_type(step)) {
            attrs.push(Attr { name: "_keep_dtype".into(), value: AttrValue::Int(1) });
        }
        let mut inputs = inputs_of(tape, step, self.options);
        let mut outputs = Facts::from_iter(step.results().map(|id| tape[id].fact.clone()));
        let is_narrowed = checker.fate == Fate::Compiled && compiler.narrows(node);
        // Then the shape rule would only say again what it said when the op was added.
        let is_as_added = is_flawless
            && !is_narrowed
            && step.extra.as_ref().is_none_or(|it| !it.is_declared)
            && step.results().all(|id| !tape[id].tainted);
        if is_narrowed {
            inputs.iter_mut().chain(&mut outputs).for_each(narrow);
            let wide = AttrValue::DataType(DataType::INT64);
            for attr in attrs.iter_mut().filter(|attr| attr.value == wide) {
                attr.value = AttrValue::DataType(DataType::INT32);
            }
        }
        with_view(tape, step, &inputs, &SmallVec::<[_; 2]>::from_iter(&outputs), &attrs, |view| {
            let known = step.definition();
            if !known.is_some_and(|it| is_as_added && checker.check_on_targets(view, it)) {
                checker.check(view, known, Sound::WHOLE);
            }
            // The compiler's own ops have no use for the lowering's helpers.
            let is_real = checker.fate != Fate::Unseen || step.is_namesake;
            for finding in checker.findings.drain(..).filter(|it| is_real || !it.is_about_target())
            {
                let diagnostic = traced(finding, tape, step, view);
                findings.push(tape.finding(step.source, Kind::Fault, diagnostic));
            }
        });
    }

    /// `constant` is the definition of Const.
    fn judge_leaf(
        &self,
        leaf: ValueId,
        constant: Option<&Definition>,
        checker: &mut Checker,
        findings: &mut Vec<Finding>,
    ) {
        let entry = &self.tape[leaf];
        let outputs = &[Operand::new("y", &entry.fact.desc)];
        let name = match entry.origin {
            Origin::Input(_, name) => {
                let (blank, definition) = (Fact::unknown(), checker.registry().get("Data"));
                let view =
                    OpView { op_type: "Data", inputs: &[blank.operand("")], outputs, attrs: &[] };
                checker.check(view, definition.map(|known| &**known), Sound::WHOLE);
                name
            }
            Origin::Constant(name, _) => {
                let view = OpView { op_type: "Const", inputs: &[], outputs, attrs: &[] };
                if !constant.is_some_and(|known| checker.check_on_targets(view, known)) {
                    let tensor = Tensor::new(TensorDesc::clone(&entry.fact.desc), Vec::new());
                    let attrs =
                        &[Attr { name: "value".into(), value: AttrValue::Tensor(tensor.into()) }];
                    checker.check(OpView { attrs, ..view }, constant, Sound::WHOLE);
                }
                name
            }
            Origin::Result(_) => return,
        };
        for found in checker.findings.drain(..) {
            let mut finding = self.tape.finding(entry.source, Kind::Fault, found.diagnostic);
            if !name.is_empty() {
                finding.diagnostic.node = Some(self.tape.text(name).to_string());
            }
            findings.push(finding);
        }
    }
}

fn narrow(fact: &mut Fact) {
    if fact.desc.dtype == DataType::INT64 {
        if let Some(values) = fact.operand("").ints() {
            fact.content = Content::Ints(Arc::new(values.to_vec()));
        } else if matches!(fact.content, Content::Bytes(_)) {
            fact.content = Content::Unknown;
        }
        fact.set_desc(Arc::new(TensorDesc { dtype: DataType::INT32, ..(*fact.desc).clone() }));
    }
}
