//! What one pass with symbols says of the passes for fixed sizes, which differ from it: they fold
//! more, and get other kernels.
//!
//! Most nodes are [`steady`]: where the conditions hold, they become the same ops at any size. The
//! others are lowered again for each set of sizes, by themselves, in a [`Probe`]. If two probes
//! are alike, so are the whole passes, in all but their sizes.

mod probe;
mod steady;

use foldhash::{HashMap, HashSet};
use opwright_graph::{Content, Fact};
use opwright_ir::{DataType, Dim, Dims};
use opwright_onnx::{Model, NameId, Node, ValueInfo};
use opwright_registry::ShapeRule;
pub use probe::Probe;

use super::Extensions;
use super::inlining::Functions;
use crate::fold::is_small;
use crate::tape::{Numbered, Origin, Tape};
use crate::{Program, ValueId};

pub struct Survey<'a> {
    front_end: FrontEnd<'a>,
    program: &'a Program,
    probed: Vec<&'a Node>,
    /// What the probed nodes take from the others.
    given: Vec<Tensor>,
    /// What the probed nodes must give, since the others may rely on it.
    expected: Vec<Tensor>,
    /// Each expression that a probe needs, with the least value that it may have.
    expressions: HashMap<Dim, i64>,
    /// The different types of the tensors of data.
    data: HashSet<(Dims, DataType)>,
}

/// What it takes to lower some of a model's nodes.
pub(super) struct FrontEnd<'a> {
    pub model: &'a Model,
    pub functions: &'a Functions,
    pub extensions: &'a dyn Extensions,
    pub inputs: &'a [ValueInfo],
}

#[derive(Clone, Copy)]
struct Tensor {
    name: NameId,
    value: ValueId,
    nature: Nature,
}

/// How a value depends on the sizes of the inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Nature {
    /// It follows from constants alone.
    Fixed,
    /// A few integers, each an expression. For fixed sizes it is a constant.
    Sizes,
    /// Its dims are expressions, and its elements are not known at any size.
    Data,
    /// Its elements may be known at some sizes and not at others, as those of a Range are.
    Derived,
}

/// From here on, slices take a size for "the end", and int32 is about to overflow.
const HUGE: i64 = 1 << 30;

impl<'a> Survey<'a> {
    /// `None` unless `program` is flawless, and its conditions are all that its rules ask for.
    pub(super) fn new(
        front_end: FrontEnd<'a>,
        nodes: impl Iterator<Item = &'a Node>,
        program: &'a Program,
        is_watched: &dyn Fn(&Node) -> bool,
    ) -> Option<Self> {
        let (tape, FrontEnd { model, functions, extensions, .. }) = (&program.tape, &front_end);
        let mut rules = tape.steps.iter().filter_map(|step| step.definition());
        if !program.is_flawless()
            || !program.symbols().is_exact()
            || rules.any(|known| matches!(known.rule, ShapeRule::Foreign(_)))
        {
            return None;
        }
        let natures = natures(tape);
        let tensors = |names: &[NameId]| {
            let tensor = |&name: &NameId| match *tape.numbered.get(name.index())? {
                Numbered::One(value) => {
                    Some(Tensor { name, value, nature: natures[value.index()] })
                }
                _ => None,
            };
            let present = names.iter().filter(|name| name.is_present());
            present.map(tensor).collect::<Option<smallvec::SmallVec<[_; 4]>>>()
        };
        let varies = |it: &Tensor| it.nature == Nature::Derived || program.fact(it.value).varies();

        let (mut probed, mut given, mut expected) = (Vec::new(), Vec::new(), Vec::new());
        let mut known = HashSet::default();
        for node in nodes {
            if node.subgraphs().next().is_some() {
                return None;
            }
            let (inputs, outputs) = (tensors(&node.inputs)?, tensors(&node.outputs)?);
            let is_steady = || {
                let op = &model[node.op];
                op.canonical_domain().is_empty()
                    && functions.find(node.op).is_none()
                    && !extensions.lowers(&op.op_type)
                    && inputs.iter().chain(&outputs).all(|it| it.nature != Nature::Derived)
                    && steady::is_steady(&op.op_type, node, program)
            };
            if inputs.iter().any(varies) && (is_watched(node) || !is_steady()) {
                probed.push(node);
                given.extend(inputs.into_iter().filter(|it| known.insert(it.name)));
                known.extend(outputs.iter().map(|it| it.name));
                expected.extend(outputs.into_iter().filter(|it| it.nature != Nature::Derived));
            }
        }

        let (mut expressions, mut data) = (HashMap::default(), HashSet::default());
        for (entry, nature) in tape.values.iter().zip(natures) {
            match nature {
                Nature::Data => _ = data.insert((entry.fact.dims()?, entry.fact.desc.dtype)),
                Nature::Sizes => {
                    let sizes = entry.fact.operand("").ints()?.into_iter();
                    expressions.extend(sizes.filter(|it| it.is_symbolic()).map(|it| (it, -HUGE)));
                }
                Nature::Fixed | Nature::Derived => {}
            }
        }
        // Rules make exceptions for empty tensors.
        let dims =
            data.iter().flat_map(|(dims, _)| dims).filter(|dim| !matches!(dim.size(), Some(1..)));
        expressions.extend(dims.map(|&dim| (dim, 1)));
        Some(Self { front_end, program, probed, given, expected, expressions, data })
    }
}

/// By value.
fn natures(tape: &Tape) -> Vec<Nature> {
    let mut natures = Vec::with_capacity(tape.values.len());
    for entry in &tape.values {
        let nature = match entry.origin {
            Origin::Input(..) => Nature::Data,
            Origin::Constant(..) => Nature::Fixed,
            Origin::Result(step) => {
                let operands = tape.operands(&tape[step]).iter().flatten();
                let operands = operands.map(|id: &ValueId| natures[id.index()]);
                if operands.clone().all(|it| it == Nature::Fixed) {
                    Nature::Fixed
                } else if holds_sizes(&entry.fact) {
                    Nature::Sizes
                } else if operands.clone().any(|it| it == Nature::Data)
                    && entry.fact.content == Content::Unknown
                {
                    Nature::Data
                } else {
                    Nature::Derived
                }
            }
        };
        natures.push(nature);
    }
    natures
}

fn holds_sizes(fact: &Fact) -> bool {
    matches!(&fact.content, Content::Ints(values) if values.iter().all(|it| it.is_exact()))
        && !fact.desc.dtype.is_float()
        && is_small(&fact.desc)
}
