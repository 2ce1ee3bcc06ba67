//! What atc's ONNX parser makes of a model: what it refuses, and what it silently changes.
//!
//! The pass reads the model as written, since atc also parses nodes that no output needs. The
//! shapes and constants of its tensors come from the caller, once for each set of input shapes.
//!
//! ```
//! use opwright_atc::parser::{Parser, Setting};
//! use opwright_onnx::Model;
//! use opwright_proto::wire::Writer;
//!
//! let mut file = Writer::default();
//! file.message(8, |import| import.int(2, 20));
//! file.message(7, |graph| {
//!     graph.message(11, |input| input.text(1, "x"));
//!     graph.message(1, |node| [(1, "x"), (2, "y"), (4, "Relu")].map(|(n, s)| node.text(n, s)))
//! });
//! let model = Model::decode(&file.into_bytes()).unwrap();
//! let mut parser = Parser::new(&model, Setting::default());
//! parser.judge_nodes(&[], &|_| None);
//! let relu = parser.obstacles().pop().unwrap();
//! assert_eq!((relu.kind.name, relu.position), ("opset-too-new", Some(0)));
//! ```

mod call;
mod found;
mod graphs;
mod kind;
mod lookup;
mod names;
mod plugins;
mod repairs;
mod table;
mod tensors;
mod wiring;

use std::collections::BTreeMap;

use opwright_ir::Operand;
use opwright_onnx::{Model, NameId, Node};
use opwright_report::{Diagnostic, Gap, Notes, Report};

use crate::Release;
use call::{Call, Pass};
use found::Found;
pub use found::{Certainty, Obstacle};
use graphs::{Scope, Site, Subject};
pub use kind::{Kind, RULES};
use lookup::Reader;
pub use repairs::or_repair;
pub use table::{Plugin, ge_ops_of, onnx_ops_for};
pub use tensors::code_for_unreadable;
pub use wiring::code_for_outputs;

const UNKNOWN_INPUTS: Gap =
    Gap::new("not judged: what atc computes for", "node", "unknown shapes or dtypes");

/// Every kind of obstacle.
pub fn kinds() -> impl Iterator<Item = &'static Kind> {
    let own = [lookup::KINDS, names::KINDS, tensors::KINDS, wiring::KINDS];
    own.into_iter().flatten().copied().chain(plugins::kinds())
}

/// The atc that reads the model.
#[derive(Clone, Default)]
pub struct Setting<'a> {
    pub release: Release,
    pub reach: Reach,
    /// The families of the chips that it compiles for, such as `Ascend310P`.
    pub chips: Vec<&'a str>,
    /// The keys that the user's own plugins take, such as `ai.onnx::13::PairSum`.
    pub user_keys: Vec<&'a str>,
}

/// How much of the parser is going to run. What the rest would refuse is only a warning.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Reach {
    /// There is no atc command, so the model may reach atc as an `.air` file.
    #[default]
    Nothing,
    /// `--mode=3` looks up the nodes of the main graph, and stops.
    Precheck,
    Whole,
}

impl Reach {
    fn includes(self, kind: &Kind, scope: usize) -> bool {
        let has_early_code = kind.code.is_some_and(|code| code != "E11010");
        let is_early = has_early_code || kind.rule.name == kind::ATC_DOMAINS.name;
        self == Self::Whole || self == Self::Precheck && is_early && scope == 0
    }
}

/// What is known of a tensor, or `None` if it is never computed.
pub type Tensors<'t> = &'t dyn Fn(NameId) -> Option<Operand<'t>>;

/// What a plugin makes of one node, to be compared with what it makes of it under other shapes.
#[derive(PartialEq, Eq)]
pub struct Opinion {
    found: Vec<(&'static str, Certainty, String)>,
    is_in_doubt: bool,
}

pub struct Parser<'a> {
    model: &'a Model,
    setting: Setting<'a>,
    scopes: Vec<Scope<'a>>,
    /// By op. `None` if no built-in plugin reads it, or its plugin takes every form as it is.
    readers: Vec<Option<Reader>>,
    found: Found<'a>,
    notes: Notes,
}

impl<'a> Parser<'a> {
    /// Makes the checks that need no shapes. The nodes of `model` must be sorted.
    pub fn new(model: &'a Model, setting: Setting<'a>) -> Self {
        let (scopes, mut found, mut notes) =
            (graphs::scopes(model), Found::default(), Notes::default());
        let readers = lookup::judge(model, &scopes, &setting, &mut found, &mut notes);
        names::judge(model, &scopes, &mut found);
        tensors::judge(model, &scopes, setting.release, &mut found);
        wiring::judge(model, &scopes, &mut found);
        found.settle();
        Self { model, setting, scopes, readers, found, notes }
    }

    /// Holds each node against its plugin, for one set of input shapes. A difference counts only if
    /// `outputs` depend on it.
    pub fn judge_nodes<'t>(&mut self, outputs: &'t [NameId], tensors: Tensors<'t>)
    where
        'a: 't,
    {
        let pass = Pass::new(self.model, &self.setting, outputs, tensors);
        let (mut unjudged, count) = (BTreeMap::<_, u64>::new(), self.found.0.len());
        for (site, node) in graphs::nodes(&self.scopes) {
            let Some(Reader { check, opset }) = self.readers[node.op.index()] else { continue };
            let call = &mut Call::new(&pass, node, opset);
            check(call);
            if call.was_left_in_doubt() {
                *unjudged.entry(call.op_type()).or_default() += 1;
            }
            for (kind, certainty, message) in call.found.drain(..) {
                self.found.add(site, kind, certainty, message);
            }
        }
        tensors::judge_input_ranks(self.model, &pass, &mut self.found);
        if self.found.0.len() > count {
            self.found.settle();
        }
        let mut notes = Notes::default();
        notes.count(UNKNOWN_INPUTS, unjudged);
        self.notes.overlay(notes);
    }

    /// Like [`judge_nodes`](Self::judge_nodes) for some nodes of the main graph, but keeps nothing.
    pub fn preview<'t>(
        &self,
        is_wanted: impl Fn(&Node) -> bool,
        outputs: &'t [NameId],
        tensors: Tensors<'t>,
        mut see: impl FnMut(&'a Node, Opinion),
    ) where
        'a: 't,
    {
        let pass = Pass::new(self.model, &self.setting, outputs, tensors);
        for node in self.model.graph.nodes_as_written() {
            let Some(Reader { check, opset }) = self.readers[node.op.index()] else { continue };
            // The plugin of ConvTranspose remembers the nodes before.
            let is_wanted = is_wanted(node);
            if is_wanted || self.model[node.op].op_type == "ConvTranspose" {
                let call = &mut Call::new(&pass, node, opset);
                check(call);
                let is_in_doubt = call.was_left_in_doubt();
                let found = call.found.drain(..).map(|it| (it.0.name, it.1, it.2)).collect();
                is_wanted.then(|| see(node, Opinion { found, is_in_doubt }));
            }
        }
    }

    /// A diagnostic for each cause. A node that breaks ONNX's own rules may have an error among
    /// `known` already, which then only gains atc's code, and makes a difference there moot.
    pub fn report(self, known: &mut [Diagnostic]) -> Report {
        let diagnostics = self.found.diagnostics(self.model, &self.setting, known);
        Report { diagnostics, ..self.notes.into() }
    }

    /// An obstacle for each kind at each node, in the order of the file.
    pub fn obstacles(&self) -> Vec<Obstacle> {
        let obstacles = self.found.0.iter().map(|found| Obstacle {
            kind: found.kind,
            certainty: found.certainty,
            message: found.message.to_string(),
            op: found.site.node().map(|node| self.model[node.op].to_string()),
            name: match found.site.subject {
                Subject::Node(_, node) => node.name.to_string(),
                _ => found.site.name(self.model).unwrap_or_default().into(),
            },
            position: found.site.position(),
            branches: self.branches_to(found.site),
        });
        obstacles.collect()
    }

    fn branches_to(&self, site: Site) -> Vec<(usize, String)> {
        let parent = |site: Site| self.scopes[site.scope].parent;
        let parents = std::iter::successors(parent(site), |inner| parent(inner.site));
        let steps = parents.filter_map(|it| Some((it.site.position()?, it.attr.into())));
        let mut steps = Vec::from_iter(steps);
        steps.reverse();
        steps
    }
}
