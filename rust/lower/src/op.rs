//! Adding one op: its operands and attrs are gathered, and then it is judged, folded or recorded.

use std::sync::Arc;

use opwright_graph::Fact;
use opwright_ir::limits::MAX_OP_ITEMS;
use opwright_ir::{Attr, AttrValue, Format, Name};
use opwright_registry::{Definition, Port};
use smallvec::SmallVec;

use crate::builder::State;
use crate::judge::{Facts, judge};
use crate::tape::{BodyId, Entry, Extra, Origin, Ports, Step, StepId, StepType, Tape};
use crate::{Builder, Cause, IntoAttr, Operand, Refusal, Value, ValueId, Values, attr, fold};

/// Adds a GE op and gives its first output: `op!(b, "GatherV2", x, indices, 0; batch_dims = 1)`.
///
/// Inputs stand in the prototype's order. [`Builder::op`] is the long form.
#[macro_export]
macro_rules! op {
    ($builder:expr, $op_type:expr $(, $input:expr)* $(; $($attr:ident = $value:expr),* $(,)?)?) => {
        $builder.op($op_type)$(.input($input))*$($(.attr(stringify!($attr), $value))*)?.output()
    };
}

/// An op that is being put together.
#[must_use]
pub struct NewOp<'b> {
    builder: &'b Builder,
    signature: Signature<'b>,
    operands: SmallVec<[Option<ValueId>; 6]>,
    /// How many input ports have been fed.
    fed: usize,
    attrs: Vec<Attr>,
    format: Option<Format>,
    extra: Option<Box<Extra>>,
}

enum Signature<'b> {
    Defined(&'b Arc<Definition>),
    Undefined(Box<Ports>),
}

impl Builder {
    /// Starts an op that has a prototype.
    #[inline]
    pub fn op(&self, op_type: &str) -> NewOp<'_> {
        let Some(definition) = self.registry().get(op_type) else {
            let reason = format!("GE's {op_type} has no prototype in the registry");
            self.fail(Refusal::unsupported(reason));
            return self.undefined_op(op_type, Vec::new(), vec!["y".into()]);
        };
        NewOp::new(self, Signature::Defined(definition))
    }

    /// Starts an op that has no prototype, with the ports named here.
    pub fn undefined_op(&self, op_type: &str, inputs: Vec<Name>, outputs: Vec<Name>) -> NewOp<'_> {
        let ports = Ports { op_type: op_type.into(), inputs, outputs };
        NewOp::new(self, Signature::Undefined(Box::new(ports)))
    }

    /// Lowers a node to the op of that type in the registry. Its inputs take the ports in order, a
    /// dynamic port takes all that are left, and its attrs are copied.
    pub fn custom<'b>(
        &'b self,
        op_type: &str,
        mut inputs: &[Option<Value<'b>>],
        attrs: impl IntoIterator<Item = Attr>,
        output_count: usize,
    ) -> Values<'b> {
        let mut new = self.op(op_type);
        let Some(Definition { prototype, .. }) = new.definition() else { return new.outputs() };
        while let [first, rest @ ..] = inputs {
            (new, inputs) = match prototype.inputs.get(new.fed).is_some_and(Port::is_dynamic) {
                true => (new.input(Operand::from_iter(inputs.iter().flatten().copied())), &[][..]),
                false => (new.input(*first), rest),
            };
        }
        let fixed = prototype.outputs.iter().filter(|port| !port.is_dynamic()).count();
        if fixed < prototype.outputs.len() {
            new = new.members(output_count.saturating_sub(fixed));
        }
        for Attr { name, value } in attrs {
            if let ("io_format", AttrValue::String(format)) = (name.as_str(), &value) {
                new.format = Format::from_name(format);
            }
            new.set_attr(&name, value);
        }
        new.outputs()
    }
}

impl<'b> NewOp<'b> {
    #[inline]
    fn new(builder: &'b Builder, signature: Signature<'b>) -> Self {
        let (operands, fed, attrs, format, extra) = Default::default();
        Self { builder, signature, operands, fed, attrs, format, extra }
    }

    #[inline]
    fn definition(&self) -> Option<&'b Definition> {
        if let Signature::Defined(definition) = self.signature { Some(definition) } else { None }
    }

    /// Feeds the next input port.
    #[inline]
    pub fn input(mut self, operand: impl Into<Operand<'b>>) -> Self {
        self.feed(operand.into());
        self
    }

    fn feed(&mut self, operand: Operand<'b>) {
        let builder = self.builder;
        let port = self.definition().and_then(|known| known.prototype.inputs.get(self.fed));
        let first = self.operands.len();
        let is_dynamic = port.is_some_and(Port::is_dynamic);
        match operand {
            Operand::Absent if is_dynamic => {}
            Operand::Absent => self.operands.push(None),
            Operand::List(members) if is_dynamic => {
                self.operands.extend(members.into_iter().map(|it| Some(builder.value(it).id)));
            }
            operand => self.operands.push(Some(operand.into_value(builder).id)),
        }
        if is_dynamic {
            self.extra.get_or_insert_default().input_counts.push(self.operands.len() - first);
        }
        self.fed += 1;
    }

    /// Sets an attr. A `data_format` is also the [format](Self::format), unless one is given.
    #[inline]
    pub fn attr(mut self, name: &str, value: impl IntoAttr) -> Self {
        if let Some(value) = value.into_attr() {
            self.set_attr(name, value);
        }
        self
    }

    fn set_attr(&mut self, name: &str, mut value: AttrValue) {
        if let Some(spec) = self.definition().and_then(|known| known.prototype.attr(name)) {
            value = attr::converted(value, spec.attr_type);
        }
        if let (None, "data_format", AttrValue::String(format)) = (self.format, name, &value) {
            self.format = Format::from_name(format);
        }
        self.attrs.retain(|attr| attr.name != name);
        self.attrs.push(Attr { name: name.into(), value: value.rounded() });
    }

    /// The format of those of the op's tensors whose rank fits it.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Gives the next dynamic output its number of members.
    pub fn members(mut self, count: usize) -> Self {
        self.extra.get_or_insert_default().output_counts.push(count);
        self
    }

    pub fn output(self) -> Value<'b> {
        let [output] = self.output_array();
        output
    }

    /// The leading outputs.
    #[inline]
    pub fn output_array<const N: usize>(self) -> [Value<'b>; N] {
        let builder = self.builder;
        let outputs = self.outputs();
        let missing = || builder.fail(Refusal::unsupported("an op has too few outputs"));
        std::array::from_fn(|slot| outputs.get(slot).copied().unwrap_or_else(missing))
    }

    /// Every output, with the members of dynamic ones inline.
    pub fn outputs(self) -> Values<'b> {
        let builder = self.builder;
        let (step, count) = self.into_step();
        let State { tape, failure, inferred, source, .. } = &mut *builder.state_mut();
        let (options, id) = (builder.options(), StepId::at(tape.steps.len()));
        let operands = tape.operands(&step).iter().flatten();
        let mut tainted = operands.clone().any(|&operand| tape[operand].tainted);
        let mut facts = Facts::new();
        let (found, shortfall) =
            judge(tape, &step, count, builder.registry(), options, inferred, &mut facts);
        if found.iter().any(|diagnostic| diagnostic.is_error()) {
            let errors = found.into_iter().filter(|diagnostic| diagnostic.is_error());
            failure.get_or_insert(Cause::Faults(errors.collect()).into());
            facts.fill(Fact::unknown());
            tainted = true;
        } else if fold::fold(tape, &step, inferred, &mut facts) {
            tape.operands.truncate(step.operands.start);
            let constant = |fact| {
                let origin = Origin::Constant(Default::default(), None);
                builder.get(tape.push(Entry { fact, origin, source: *source, tainted: false }))
            };
            return facts.into_iter().map(constant).collect();
        } else {
            tape.warnings.extend(found.into_iter().map(|warning| (id, warning)));
            tape.shortfalls.extend(shortfall.filter(|_| !tainted).map(|it| (id, it)));
        }
        record(builder, tape, step, facts, tainted)
    }

    /// Adds an op that holds subgraphs, whose results follow from theirs.
    pub(crate) fn with_bodies(
        mut self,
        bodies: Vec<BodyId>,
        results: Facts,
        tainted: bool,
    ) -> Values<'b> {
        let builder = self.builder;
        self.extra.get_or_insert_default().bodies = bodies;
        let (step, _) = self.members(results.len()).into_step();
        record(builder, &mut builder.state_mut().tape, step, results, tainted)
    }

    /// The step, with its operands on the tape, and how many results it has.
    #[inline]
    fn into_step(mut self) -> (Step, usize) {
        let count = self.complete();
        let State { tape, source, body, after, .. } = &mut *self.builder.state_mut();
        if !after.is_empty() {
            // Whatever ran in an outer graph was finished before this one began.
            let is_here = |&id: &ValueId| {
                tape.home(id) == *body && !matches!(tape[id].origin, Origin::Constant(..))
            };
            self.extra.get_or_insert_default().after =
                after.iter().copied().filter(is_here).collect();
        }
        let first = tape.operands.len();
        tape.operands.extend_from_slice(&self.operands);
        let op_type = match self.signature {
            Signature::Defined(definition) => StepType::Defined(definition.clone()),
            Signature::Undefined(ports) => StepType::Undefined(ports),
        };
        let step = Step {
            op_type,
            operands: first..tape.operands.len(),
            results: 0..0,
            attrs: self.attrs,
            format: self.format,
            body: *body,
            source: *source,
            is_namesake: false,
            extra: self.extra,
        };
        (step, count)
    }

    /// Fills in the ports and counts that the lowering left out, and gives the number of results.
    #[inline]
    fn complete(&mut self) -> usize {
        let prototype = match &self.signature {
            Signature::Defined(definition) => &definition.prototype,
            Signature::Undefined(ports) => {
                self.operands.resize(ports.inputs.len(), None);
                return ports.outputs.len();
            }
        };
        if self.fed > prototype.inputs.len() {
            let (op_type, ports) = (&prototype.op_type, prototype.inputs.len());
            let reason = format!("input {} has no place in GE's {op_type}", ports + 1);
            self.builder.fail(Refusal::unsupported(reason));
            self.operands.truncate(self.operands.len() - (self.fed - ports));
        }
        while self.fed < prototype.inputs.len() {
            self.feed(Operand::Absent);
        }
        let dynamic = prototype.outputs.iter().filter(|port| port.is_dynamic()).count();
        if dynamic == 0 && self.extra.is_none() {
            return prototype.outputs.len();
        }
        let Extra { input_counts, output_counts, .. } = &mut **self.extra.get_or_insert_default();
        output_counts.resize(dynamic, 0);
        if input_counts.iter().chain(&*output_counts).any(|&count| count > MAX_OP_ITEMS) {
            let reason = format!("one op may have at most {MAX_OP_ITEMS} inputs or outputs");
            self.builder.fail(Refusal::unsupported(reason));
            output_counts.fill(0);
        }
        let results = prototype.outputs.len() - dynamic + output_counts.iter().sum::<usize>();
        if let Some(&members) = input_counts.first()
            && prototype.attr("N").is_some()
            && !self.attrs.iter().any(|attr| attr.name == "N")
        {
            self.set_attr("N", AttrValue::Int(members as i64));
        }
        results
    }
}

#[inline]
fn record<'b>(
    builder: &'b Builder,
    tape: &mut Tape,
    mut step: Step,
    facts: Facts,
    tainted: bool,
) -> Values<'b> {
    let (id, first) = (StepId::at(tape.steps.len()), tape.values.len());
    for fact in facts {
        let fact = builder.options().relabelled(&fact, step.format).unwrap_or(fact);
        tape.values.push(Entry { fact, origin: Origin::Result(id), source: step.source, tainted });
    }
    step.results = first..tape.values.len();
    let results = step.results().map(|id| builder.get(id)).collect();
    tape.steps.push(step);
    results
}
