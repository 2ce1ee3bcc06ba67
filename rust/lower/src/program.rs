//! A lowered model, and what can be learnt of it without a graph.

use std::sync::LazyLock;

use opwright_check::Unjudged;
use opwright_graph::Fact;
use opwright_ir::Symbols;
use opwright_report::Notes;

use crate::tape::{BodyId, Numbered, Origin, Step, StepId, StepType, Tape};
use crate::{Finding, Kind, Options, SourceId, ValueId};

/// The record of one pass over a model.
pub struct Program {
    pub(crate) tape: Tape,
    symbols: Symbols,
    pub(crate) options: Options,
    pub(crate) output_names: Vec<String>,
    /// For each value, whether an output, an effect or a stand-in needs it.
    needed_values: Vec<bool>,
    needed_steps: Vec<bool>,
}

impl Program {
    pub(crate) fn new(
        tape: Tape,
        symbols: Symbols,
        options: Options,
        output_names: Vec<String>,
    ) -> Self {
        let mut values = vec![false; tape.values.len()];
        let mut steps = vec![false; tape.steps.len()];
        let mut bodies = vec![false; tape.bodies.len()];
        let need_body = |id: BodyId, values: &mut [bool], bodies: &mut [bool]| {
            let body = &tape[id];
            bodies[id.index()] = true;
            for value in body.inputs.iter().chain(&body.outputs).chain(&body.targets) {
                values[value.index()] = true;
            }
        };
        need_body(BodyId::ROOT, &mut values, &mut bodies);
        // Whatever a step uses or holds comes before it, so one sweep finds everything.
        for (step, is_needed) in tape.steps.iter().zip(&mut steps).rev() {
            let is_refused = matches!(step.op_type, StepType::StandIn) && step.is_namesake;
            *is_needed = bodies[step.body.index()]
                && (is_refused || values[step.results.clone()].contains(&true));
            if *is_needed {
                for value in tape.operands(step).iter().flatten().chain(step.after()) {
                    values[value.index()] = true;
                }
                step.bodies().iter().for_each(|&id| need_body(id, &mut values, &mut bodies));
            }
        }
        Self { tape, symbols, options, output_names, needed_values: values, needed_steps: steps }
    }

    pub(crate) fn steps(&self) -> impl Iterator<Item = (StepId, &Step)> {
        let steps = self.tape.steps.iter().enumerate().filter(|&(at, _)| self.needed_steps[at]);
        steps.map(|(at, step)| (StepId::at(at), step))
    }

    /// The inputs and constants that are needed.
    pub(crate) fn leaves(&self) -> impl Iterator<Item = ValueId> {
        let needed = (0..self.needed_values.len()).filter(|&at| self.needed_values[at]);
        needed.map(ValueId::at).filter(|&id| !matches!(self.tape[id].origin, Origin::Result(_)))
    }

    /// How many nodes its graph has, apart from the copies and inputs that subgraphs add.
    pub fn op_count(&self) -> u64 {
        let steps: usize = self.steps().map(|(_, step)| 1 + step.bodies().len()).sum();
        (steps + self.leaves().count() + 1) as u64
    }

    /// Whether every node was lowered.
    pub fn is_whole(&self) -> bool {
        self.tape.obstacles.is_empty()
    }

    /// Whether every node was lowered, and judged in full without a word.
    pub(crate) fn is_flawless(&self) -> bool {
        self.is_whole() && self.tape.warnings.is_empty() && self.tape.shortfalls.is_empty()
    }

    /// The dims of its facts mean something only while these are entered.
    pub fn symbols(&self) -> &Symbols {
        &self.symbols
    }

    /// Each node of the model with each value that it reads, in the model's order.
    pub fn reads(&self) -> &[(SourceId, ValueId)] {
        &self.tape.reads
    }

    /// Which of the ops that are needed the rules could not judge in full.
    pub fn unjudged(&self) -> Notes {
        let mut unjudged = Unjudged::default();
        for &(step, shortfall) in &self.tape.shortfalls {
            if self.needed_steps[step.index()] {
                unjudged.add(self.tape.op_type(&self.tape[step]), shortfall, 1);
            }
        }
        unjudged.into_notes()
    }

    pub fn fact(&self, value: ValueId) -> &Fact {
        &self.tape[value].fact
    }

    /// The node of the model that made a value.
    pub fn source_of(&self, value: ValueId) -> SourceId {
        self.tape[value].source
    }

    /// The op type and the name of a node of the model.
    pub fn source(&self, source: SourceId) -> (&str, &str) {
        (self.tape.text(self.tape[source].op_type), self.tape.text(self.tape[source].name))
    }

    /// The tensors that the model [names](crate::Builder::name_tensor), in its order.
    pub fn tensors(&self) -> impl ExactSizeIterator<Item = (&str, ValueId)> {
        self.tape.tensors.iter().map(|&(name, value)| (self.tape.text(name), value))
    }

    /// What is known of a tensor of an ONNX model, by the number of its name. It is `None` for one
    /// that is never computed, such as one in a branch that cannot be taken.
    pub fn numbered(&self, number: usize) -> Option<&Fact> {
        static UNKNOWN: LazyLock<Fact> = LazyLock::new(Fact::unknown);
        match *self.tape.numbered.get(number)? {
            Numbered::Nothing => None,
            Numbered::One(value) => Some(self.fact(value)),
            Numbered::Several => Some(&UNKNOWN),
        }
    }

    pub fn inputs(&self) -> &[ValueId] {
        &self.tape[BodyId::ROOT].inputs
    }

    pub fn outputs(&self) -> impl ExactSizeIterator<Item = (&str, ValueId)> {
        let names = self.output_names.iter().map(String::as_str);
        names.zip(self.tape[BodyId::ROOT].outputs.iter().copied())
    }

    /// The constants that are needed.
    pub fn constants(&self) -> impl Iterator<Item = ValueId> {
        self.leaves().filter(|&id| matches!(self.tape[id].origin, Origin::Constant(..)))
    }

    /// The obstacles and warnings, in the model's order.
    pub fn findings(&self) -> Vec<Finding> {
        let (tape, mut findings) = (&self.tape, self.obstacles());
        let warnings = tape.warnings.iter().filter(|(step, _)| self.needed_steps[step.index()]);
        findings.extend(
            warnings.map(|(step, warning)| {
                tape.finding(tape[*step].source, Kind::Fault, warning.clone())
            }),
        );
        findings.sort_by_key(|finding| finding.source);
        findings
    }

    pub(crate) fn obstacles(&self) -> Vec<Finding> {
        self.tape.obstacles.iter().flat_map(|it| it.findings(&self.tape)).collect()
    }
}
