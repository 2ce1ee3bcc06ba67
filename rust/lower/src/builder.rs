//! The builder, and the values that need no op: inputs and constants.

use std::cell::{Ref, RefCell, RefMut};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use opwright_graph::{Content, Fact};
use opwright_ir::{Format, Symbols, Tensor, TensorDesc};
use opwright_registry::{Outputs, Registry};

use crate::tape::{Body, BodyId, Entry, Numbered, Origin, SourceLabel, Tape};
use crate::{Lowered, Operand, Program, Refusal, SourceId, Value, ValueId};

/// Reads the bytes of a weight, or says why it cannot.
pub type Loader = Arc<dyn Fn() -> Result<Bytes, String> + Send + Sync>;

#[derive(Clone, Copy, Default, Debug)]
pub struct Options {
    /// The format of tensors of rank 4 when a lowering names none. Other ranks are ND.
    pub rank_4_format: Format,
    /// Whether [`Program::tensors`] and [`Program::reads`] are wanted.
    pub names_tensors: bool,
    /// About how many nodes the model has.
    pub node_count: usize,
}

static BUILDERS: AtomicU64 = AtomicU64::new(0);

/// Lowers one model for one set of input shapes. Clones are the same builder.
#[derive(Clone)]
pub struct Builder(Rc<Shared>);

struct Shared {
    serial: u64,
    registry: Registry,
    symbols: Symbols,
    options: Options,
    state: RefCell<State>,
}

#[derive(Default)]
pub(crate) struct State {
    pub tape: Tape,
    /// The node of the model that is being lowered.
    pub source: SourceId,
    /// The first fault among the ops of that node.
    pub failure: Option<Refusal>,
    /// Where new ops go.
    pub body: BodyId,
    /// What new ops must run after.
    pub after: Vec<ValueId>,
    pub nesting: usize,
    pub loop_depth: usize,
    /// Reused from op to op.
    pub inferred: Outputs,
}

impl State {
    pub fn constant(&mut self, name: &str, fact: Fact, loader: Option<Loader>) -> ValueId {
        let origin = Origin::Constant(self.tape.store(&[name]), loader);
        self.tape.push(Entry { fact, origin, source: self.source, tainted: false })
    }
}

impl Options {
    /// The format of a tensor at a port of an op whose tensors are in `wanted`, if any.
    #[inline]
    pub(crate) fn format_of(self, desc: &TensorDesc, wanted: Option<Format>) -> Format {
        let rank = desc.shape.len();
        let fits = |format: &Format| {
            desc.has_unknown_rank() || format.axes().is_none_or(|axes| axes.len() == rank)
        };
        wanted.filter(fits).unwrap_or(if rank == 4 { self.rank_4_format } else { Format::ND })
    }

    /// ND asks for no format in particular, so the tensor then keeps the one that it has.
    #[inline]
    pub(crate) fn relabelled(self, fact: &Fact, wanted: Option<Format>) -> Option<Fact> {
        let format = self.format_of(&fact.desc, wanted);
        (format != Format::ND && format != fact.desc.origin_format).then(|| fact.in_format(format))
    }
}

impl Builder {
    /// `symbols` learn which node each condition belongs to. The caller enters them.
    pub fn new(name: &str, registry: &Registry, symbols: &Symbols, options: Options) -> Self {
        let mut state = State::default();
        let tape = &mut state.tape;
        tape.values.reserve(2 * options.node_count);
        tape.operands.reserve(2 * options.node_count);
        tape.text.reserve(64 * options.node_count);
        tape.steps.reserve(options.node_count);
        tape.sources.reserve(options.node_count + 1);
        tape.bodies.push(Body { name: name.into(), ..Body::default() });
        let model = SourceLabel { op_type: tape.store(&["the model"]), name: tape.store(&[name]) };
        tape.sources.push(model);
        let (registry, symbols) = (registry.clone(), symbols.clone());
        let serial = BUILDERS.fetch_add(1, Ordering::Relaxed);
        Self(Rc::new(Shared { serial, registry, symbols, options, state: state.into() }))
    }

    /// Tells this builder from every other one of the process.
    pub fn serial(&self) -> u64 {
        self.0.serial
    }

    pub fn registry(&self) -> &Registry {
        &self.0.registry
    }

    pub fn symbols(&self) -> &Symbols {
        &self.0.symbols
    }

    #[inline]
    pub(crate) fn options(&self) -> Options {
        self.0.options
    }

    #[inline]
    pub(crate) fn state(&self) -> Ref<'_, State> {
        self.0.state.borrow()
    }

    #[inline]
    pub(crate) fn state_mut(&self) -> RefMut<'_, State> {
        self.0.state.borrow_mut()
    }

    /// The next input of the open graph.
    pub fn input(&self, name: &str, fact: Fact) -> Value<'_> {
        let fact = self.options().relabelled(&fact, None).unwrap_or(fact);
        let State { tape, source, body, .. } = &mut *self.state_mut();
        let origin = Origin::Input(*body, tape.store(&[name]));
        let id = tape.push(Entry { fact, origin, source: *source, tainted: false });
        tape[*body].inputs.push(id);
        self.get(id)
    }

    /// A constant, which gets a node only if an op that is needed uses it. The name may be empty.
    pub fn constant(&self, name: &str, Tensor { desc, data }: Tensor) -> Value<'_> {
        let mut fact = Fact::new(Arc::new(desc));
        fact.content = Content::Bytes(Arc::new(data));
        let fact = self.options().relabelled(&fact, None).unwrap_or(fact);
        self.get(self.state_mut().constant(name, fact, None))
    }

    /// A constant whose bytes are read only if a graph with weights, or a lowering, asks for them.
    pub fn weight(&self, name: &str, desc: TensorDesc, loader: Loader) -> Value<'_> {
        let fact = Fact::new(Arc::new(desc));
        let fact = self.options().relabelled(&fact, None).unwrap_or(fact);
        self.get(self.state_mut().constant(name, fact, Some(loader)))
    }

    /// A value as it is, a constant for numbers, and one vector for a list of scalars.
    pub fn value<'b>(&'b self, operand: impl Into<Operand<'b>>) -> Value<'b> {
        operand.into().into_value(self)
    }

    /// The value that has this [id](Value::id).
    #[inline]
    pub fn get(&self, id: ValueId) -> Value<'_> {
        Value { builder: self, id }
    }

    /// Fails the node that is being lowered, unless it has failed already, and gives a value of
    /// which nothing is known.
    #[cold]
    pub fn fail(&self, refusal: Refusal) -> Value<'_> {
        self.state_mut().failure.get_or_insert(refusal);
        self.stand_in(Fact::unknown())
    }

    /// Takes the place of a tensor that has been [refused](Self::refuse).
    pub fn stand_in(&self, fact: Fact) -> Value<'_> {
        self.add_stand_in(&[], [(fact, true)])[0]
    }

    /// Takes the fault that the node's ops have met so far, to end its lowering early.
    pub fn take_failure(&self) -> Lowered<()> {
        self.state_mut().failure.take().map_or(Ok(()), Err)
    }

    /// Whether new ops lie outside every branch and loop.
    pub fn always_runs(&self) -> bool {
        self.state().body == BodyId::ROOT
    }

    /// Keeps an op for its effect, although no output needs it.
    pub fn keep(&self, value: Value) {
        let State { tape, body, .. } = &mut *self.state_mut();
        tape[*body].targets.push(value.id);
    }

    /// Makes new ops run after those behind `values`, and gives the list that held before.
    pub fn run_after(&self, values: Vec<ValueId>) -> Vec<ValueId> {
        std::mem::replace(&mut self.state_mut().after, values)
    }

    /// Records the model's own name for a value, if such names are [wanted](Options). What lies in
    /// a branch or a loop has no single shape, and is left out.
    #[inline]
    pub fn name_tensor(&self, name: &str, value: Value) {
        if self.options().names_tensors && self.always_runs() {
            let tape = &mut self.state_mut().tape;
            let name = tape.store(&[name]);
            tape.tensors.push((name, value.id));
        }
    }

    /// Gives a value a number for [`Program::numbered`]. That costs far less than a name.
    #[inline]
    pub(crate) fn number_tensor(&self, number: usize, value: ValueId) {
        let numbered = &mut self.state_mut().tape.numbered;
        if number >= numbered.len() {
            numbered.resize(2 * number + 1, Numbered::Nothing);
        }
        numbered[number] = match numbered[number] {
            Numbered::Nothing => Numbered::One(value),
            _ => Numbered::Several,
        };
    }

    /// Ends the pass with the model's outputs and their names. No value may be used afterwards.
    pub fn finish<'b>(&'b self, outputs: impl IntoIterator<Item = (String, Value<'b>)>) -> Program {
        let (names, outputs) = outputs.into_iter().map(|(name, value)| (name, value.id)).unzip();
        if let Err(refusal) = self.take_failure() {
            self.refuse(refusal);
        }
        let mut tape = std::mem::take(&mut *self.state_mut()).tape;
        tape[BodyId::ROOT].outputs = outputs;
        Program::new(tape, self.symbols().clone(), self.options(), names)
    }
}
