//! What a builder records: flat lists in the order of building, in which inputs come first.

use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use opwright_check::Shortfall;
use opwright_graph::Fact;
use opwright_ir::{Attr, Format, Name};
use opwright_registry::Definition;
use opwright_report::Diagnostic;
use smallvec::SmallVec;

use crate::Loader;
use crate::obstacle::Obstacle;

#[derive(Default)]
pub(crate) struct Tape {
    pub values: Vec<Entry>,
    pub steps: Vec<Step>,
    pub bodies: Vec<Body>,
    /// The first stands for the model as a whole.
    pub sources: Vec<SourceLabel>,
    /// The operands of all steps, with `None` for one that is absent.
    pub operands: Vec<Option<ValueId>>,
    pub obstacles: Vec<Obstacle>,
    /// Those of a step count only if the step turns out to be needed.
    pub warnings: Vec<(StepId, Diagnostic)>,
    /// The model's own names for values.
    pub tensors: Vec<(Text, ValueId)>,
    /// By the numbers that the model gives its tensors.
    pub numbered: Vec<Numbered>,
    /// The inputs of each node of the model.
    pub reads: Vec<(SourceId, ValueId)>,
    /// The steps that the rules could not judge in full.
    pub shortfalls: Vec<(StepId, Shortfall)>,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Numbered {
    #[default]
    Nothing,
    One(ValueId),
    /// Two branches may use one name, and a loop's body is lowered more than once.
    Several,
}

macro_rules! ids {
    ($($(#[$doc:meta])* $visibility:vis $id:ident: $list:ident[$item:ty];)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
        $visibility struct $id(u32);

        impl $id {
            #[inline]
            pub fn at(index: usize) -> Self {
                Self(index.try_into().expect("memory runs out before ids do"))
            }

            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Tape {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$list[id.index()]
            }
        }

        impl IndexMut<$id> for Tape {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$list[id.index()]
            }
        }
    )*};
}

ids! {
    /// A [`Value`](crate::Value), apart from its builder.
    pub ValueId: values[Entry];
    /// One visit to a node of the model. Ids grow in the order of lowering.
    pub SourceId: sources[SourceLabel];
    pub(crate) StepId: steps[Step];
    pub(crate) BodyId: bodies[Body];
}

impl BodyId {
    pub const ROOT: Self = Self(0);
}

impl SourceId {
    /// The model as a whole, to which its inputs belong.
    pub const MODEL: Self = Self(0);
}

/// A piece of the tape's one string, so that names cost no allocation.
#[derive(Clone, Copy, Default)]
pub(crate) struct Text {
    start: usize,
    end: usize,
}

impl Text {
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

pub(crate) struct Entry {
    pub fact: Fact,
    pub origin: Origin,
    pub source: SourceId,
    /// Whether less is known of the tensor because a node before it was refused.
    pub tainted: bool,
}

pub(crate) enum Origin {
    Input(BodyId, Text),
    /// It gets a node wherever a step uses it. Without a loader, the fact holds its elements.
    Constant(Text, Option<Loader>),
    Result(StepId),
}

pub(crate) struct SourceLabel {
    pub op_type: Text,
    pub name: Text,
}

/// One op.
pub(crate) struct Step {
    pub op_type: StepType,
    pub operands: Range<usize>,
    pub results: Range<usize>,
    /// Without the prototype's defaults.
    pub attrs: Vec<Attr>,
    /// The format that its tensors have, where their rank fits.
    pub format: Option<Format>,
    pub body: BodyId,
    pub source: SourceId,
    /// Whether it gives the first output of `source`, and so bears that node's very name.
    pub is_namesake: bool,
    pub extra: Option<Box<Extra>>,
}

pub(crate) enum StepType {
    Defined(Arc<Definition>),
    /// An op that has no prototype.
    Undefined(Box<Ports>),
    /// A node of the model that was refused.
    StandIn,
}

pub(crate) struct Ports {
    pub op_type: Name,
    pub inputs: Vec<Name>,
    pub outputs: Vec<Name>,
}

/// What few steps have.
#[derive(Default)]
pub(crate) struct Extra {
    /// The size of each dynamic input.
    pub input_counts: SmallVec<[usize; 1]>,
    pub output_counts: SmallVec<[usize; 1]>,
    /// What the step must run after.
    pub after: Vec<ValueId>,
    /// In the order of the prototype's slots.
    pub bodies: Vec<BodyId>,
    /// Whether the model says more of a result than inference does.
    pub is_declared: bool,
}

/// The root or a subgraph. Its steps use outer values freely: these become inputs only in a graph.
#[derive(Default)]
pub(crate) struct Body {
    pub name: Name,
    pub inputs: Vec<ValueId>,
    pub outputs: Vec<ValueId>,
    /// What must run though no output needs it.
    pub targets: Vec<ValueId>,
}

impl Step {
    pub fn results(&self) -> impl ExactSizeIterator<Item = ValueId> + Clone + use<> {
        self.results.clone().map(ValueId::at)
    }

    pub fn bodies(&self) -> &[BodyId] {
        self.extra.as_ref().map_or(&[], |extra| &extra.bodies)
    }

    pub fn after(&self) -> &[ValueId] {
        self.extra.as_ref().map_or(&[], |extra| &extra.after)
    }
}

impl Tape {
    #[inline]
    pub fn store(&mut self, pieces: &[&str]) -> Text {
        let start = self.text.len();
        pieces.iter().for_each(|piece| self.text.push_str(piece));
        Text { start, end: self.text.len() }
    }

    pub fn text(&self, text: Text) -> &str {
        &self.text[text.start..text.end]
    }

    #[inline]
    pub fn push(&mut self, entry: Entry) -> ValueId {
        self.values.push(entry);
        ValueId::at(self.values.len() - 1)
    }

    pub fn operands(&self, step: &Step) -> &[Option<ValueId>] {
        &self.operands[step.operands.clone()]
    }

    pub fn op_type<'a>(&'a self, step: &'a Step) -> &'a str {
        match &step.op_type {
            StepType::Defined(definition) => &definition.prototype.op_type,
            StepType::Undefined(ports) => &ports.op_type,
            StepType::StandIn => self.text(self[step.source].op_type),
        }
    }

    /// The body in which a value is made. Constants belong to the root.
    pub fn home(&self, value: ValueId) -> BodyId {
        match self[value].origin {
            Origin::Input(body, _) => body,
            Origin::Constant(..) => BodyId::ROOT,
            Origin::Result(step) => self[step].body,
        }
    }
}
