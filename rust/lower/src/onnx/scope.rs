//! The names that nodes can see.
//!
//! One table, indexed by name, serves a whole pass. A subgraph or a function's body writes over it,
//! and puts back what it hid when it ends.

use std::cell::{Cell, OnceCell, RefCell};

use foldhash::HashMap;
use opwright_graph::Fact;
use opwright_onnx::{AttrValue, Graph, Model, NEWEST_OPSET, NameId, Opset, Type, ValueInfo};
use opwright_report::{counted, quoted};

use super::Extensions;
use super::call::Context;
use super::inlining::Functions;
use super::tensors::{self, Declarations};
use super::walk::Plan;
use crate::{Builder, Lowered, Refusal, SourceNode, Value, ValueId, Values, invalid};

/// One pass over a model.
pub(super) struct Pass<'m, 'b> {
    pub b: &'b Builder,
    pub model: &'m Model,
    pub functions: &'m Functions,
    pub extensions: &'m dyn Extensions,
    pub declarations: Declarations,
    /// Whether this is ONNX's definition of an op, whose nodes are not the user's.
    pub is_definition: bool,
    /// By op.
    pub plans: Vec<Cell<Option<Plan>>>,
    slots: Vec<Cell<Slot>>,
    hidden: RefCell<Vec<(NameId, Slot)>>,
    /// The members of each sequence.
    sequences: RefCell<HashMap<ValueId, Vec<ValueId>>>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// That of the scope that filled it.
    depth: u32,
    content: Content,
}

#[derive(Clone, Copy, Default)]
enum Content {
    #[default]
    Nothing,
    Value(ValueId),
    Sequence(ValueId),
    /// An input of a function that its caller leaves out.
    LeftOut,
    /// One that no node has used yet, by its position in its graph.
    Initializer(u32),
}

/// A graph, a subgraph or a function's body that is being lowered.
pub(super) struct Scope<'s, 'b> {
    pub pass: &'s Pass<'s, 'b>,
    pub graph: &'s Graph,
    pub frame: Frame<'s>,
    outer: Option<&'s Scope<'s, 'b>>,
    depth: u32,
    first_hidden: usize,
    /// Positions among the graph's value infos, and then its outputs.
    declared: OnceCell<HashMap<NameId, usize>>,
}

/// What the body of a function, or the main graph, shares with its subgraphs.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame<'s> {
    /// The version of the default domain.
    pub opset: i64,
    pub opsets: &'s [Opset],
    /// Those of the calling node. Of two with one name, the later counts.
    pub attrs: &'s [(&'s str, &'s AttrValue)],
    /// Stands before the names of nodes.
    pub prefix: &'s str,
    /// Names from scopes above this depth are out of sight.
    pub floor: u32,
}

impl<'m, 'b> Pass<'m, 'b> {
    pub fn new(
        b: &'b Builder,
        model: &'m Model,
        functions: &'m Functions,
        extensions: &'m dyn Extensions,
    ) -> Self {
        Self {
            b,
            model,
            functions,
            extensions,
            declarations: Declarations::default(),
            is_definition: false,
            plans: vec![Cell::default(); model.ops.len()],
            slots: vec![Cell::default(); model.names.count()],
            hidden: RefCell::default(),
            sequences: RefCell::default(),
        }
    }
}

impl<'s, 'b> Scope<'s, 'b> {
    pub fn new(
        pass: &'s Pass<'s, 'b>,
        outer: Option<&'s Self>,
        graph: &'s Graph,
        frame: Frame<'s>,
    ) -> Self {
        let depth = outer.map_or(0, Self::inner_depth);
        let first_hidden = pass.hidden.borrow().len();
        let scope =
            Self { pass, graph, frame, outer, depth, first_hidden, declared: OnceCell::new() };
        for (index, tensor) in graph.initializers.iter().enumerate() {
            scope.fill(tensor.name, Content::Initializer(index as u32));
        }
        scope
    }

    /// That of the main graph.
    pub fn of_model(pass: &'s Pass<'s, 'b>) -> Self {
        let Model { graph, opsets, .. } = pass.model;
        let opset = Opset::version_in(opsets, "").unwrap_or(0);
        Self::new(pass, None, graph, Frame { opset, opsets, ..Frame::default() })
    }

    pub fn inner_depth(&self) -> u32 {
        self.depth + 1
    }

    /// Lowers the main graph, or those of its nodes that are `needed`.
    pub fn lower_model(
        pass: &'s Pass<'s, 'b>,
        inputs: &[(&ValueInfo, Value<'b>)],
        needed: Option<&[bool]>,
        outputs: &[NameId],
    ) -> Lowered<Values<'b>> {
        let (scope, names) = (Self::of_model(pass), &pass.model.names);
        let opset = scope.frame.opset;
        if opset > NEWEST_OPSET {
            pass.b.refuse(Refusal::unsupported(format!(
                "it imports opset {opset}, and its ops are read as those of opset {NEWEST_OPSET}, \
                 the newest that Opwright knows"
            )));
        }
        for &(declared, mut value) in inputs {
            if let Err(refusal) = tensors::require_tensor(&declared.value_type) {
                value = scope.refused("an input", &names[declared.name], refusal, value.fact())?;
            }
            scope.fill(declared.name, Content::Value(value.id()));
        }
        scope.lower_graph(needed)?;
        let output = |&name: &NameId| match scope.lookup(name)? {
            Some(value) => Ok(value),
            None => invalid!("nothing produces the tensor {}, an output", quoted(&names[name])),
        };
        outputs.iter().map(output).collect()
    }

    pub fn lower_graph(&self, needed: Option<&[bool]>) -> Lowered<()> {
        for tensor in &self.graph.sparse_initializers {
            let refusal = Refusal::unsupported("sparse tensors are not supported");
            let (name, fact) =
                (&self.pass.model.names[tensor.name], tensors::fact(tensor.element, None));
            self.define(tensor.name, self.refused("an initializer", name, refusal, fact)?);
        }
        for (index, node) in self.graph.nodes.iter().enumerate() {
            if needed.is_none_or(|needed| needed[index]) {
                self.lower_node(node)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn define(&self, name: NameId, value: Value<'b>) {
        self.fill(name, Content::Value(value.id()));
        if self.depth == 0 && !self.pass.is_definition && name.is_present() {
            self.pass.b.name_tensor(&self.pass.model.names[name], value);
        }
    }

    /// Like [`define`](Self::define), for what may be a sequence.
    pub fn define_any(&self, name: NameId, value: Value<'b>) {
        match self.pass.sequences.borrow().contains_key(&value.id()) {
            true => self.fill(name, Content::Sequence(value.id())),
            false => self.define(name, value),
        }
    }

    pub fn leave_out(&self, name: NameId) {
        self.fill(name, Content::LeftOut);
    }

    /// Whether the name stands for no input on purpose.
    pub fn is_left_out(&self, name: NameId) -> bool {
        let slot = self.pass.slots[name.index()].get();
        !name.is_present()
            || slot.depth >= self.frame.floor && matches!(slot.content, Content::LeftOut)
    }

    #[inline]
    fn fill(&self, name: NameId, content: Content) {
        if name.is_present() {
            let before = self.pass.slots[name.index()].replace(Slot { depth: self.depth, content });
            if self.depth > 0 {
                self.pass.hidden.borrow_mut().push((name, before));
            }
            if let Content::Value(id) | Content::Sequence(id) = content {
                self.number(name, id);
            }
        }
    }

    /// The names in a function are its own, so they say nothing of the model's tensors.
    #[inline]
    fn number(&self, name: NameId, value: ValueId) {
        if self.frame.floor == 0 && !self.pass.is_definition {
            self.pass.b.number_tensor(name.index(), value);
        }
    }

    /// `None` if nothing in sight has the name.
    #[inline]
    pub fn lookup(&self, name: NameId) -> Lowered<Option<Value<'b>>> {
        let slot = self.pass.slots[name.index()].get();
        Ok(match slot.content {
            _ if slot.depth < self.frame.floor => None,
            Content::Nothing | Content::LeftOut => None,
            Content::Value(id) => Some(self.pass.b.get(id)),
            Content::Initializer(index) => Some(self.initializer(slot.depth, index)?),
            Content::Sequence(_) => {
                let reason = "it cannot be an output, or pass through a branch, loop or function";
                let (name, refusal) = (&self.pass.model.names[name], Refusal::unsupported(reason));
                Some(self.refused("a sequence", name, refusal, Fact::unknown())?)
            }
        })
    }

    /// Like [`lookup`](Self::lookup), for what may be a sequence.
    pub fn lookup_any(&self, name: NameId) -> Lowered<Option<Value<'b>>> {
        match self.pass.slots[name.index()].get() {
            Slot { depth, content: Content::Sequence(id) } if depth >= self.frame.floor => {
                Ok(Some(self.pass.b.get(id)))
            }
            _ => self.lookup(name),
        }
    }

    pub fn value(&self, name: NameId) -> Lowered<Value<'b>> {
        self.lookup(name)?.ok_or_else(|| self.unproduced(name))
    }

    #[cold]
    pub fn unproduced(&self, name: NameId) -> Refusal {
        let name = quoted(&self.pass.model.names[name]);
        Refusal::invalid(format!("nothing produces the tensor {name}"))
    }

    fn initializer(&self, depth: u32, index: u32) -> Lowered<Value<'b>> {
        let mut scopes = std::iter::successors(Some(self), |scope| scope.outer);
        let owner = scopes.find(|scope| scope.depth == depth).expect("its scope is still open");
        let (Pass { b, model, slots, .. }, tensor) =
            (self.pass, &owner.graph.initializers[index as usize]);
        let name = &model.names[tensor.name];
        let value = tensors::constant(b, &model.weights, tensor, name).or_else(|refusal| {
            self.refused("an initializer", name, refusal, tensors::fact_of(tensor))
        })?;
        slots[tensor.name.index()].set(Slot { depth, content: Content::Value(value.id()) });
        owner.number(tensor.name, value.id());
        if depth == 0 {
            b.name_tensor(name, value);
        }
        Ok(value)
    }

    /// Stands in for a tensor that is no node's output, and cannot be used.
    #[cold]
    fn refused(&self, what: &str, name: &str, refusal: Refusal, fact: Fact) -> Lowered<Value<'b>> {
        let source = SourceNode { op_type: what, name, output_count: 1, ..SourceNode::default() };
        Ok(self.pass.b.node(source, || Err(refusal), || vec![Some(fact)])?[0])
    }
}

impl Drop for Scope<'_, '_> {
    fn drop(&mut self) {
        for (name, slot) in self.pass.hidden.borrow_mut().drain(self.first_hidden..).rev() {
            self.pass.slots[name.index()].set(slot);
        }
    }
}

impl<'b> Context<'b> for Scope<'_, 'b> {
    fn model(&self) -> &Model {
        self.pass.model
    }

    fn callers_attr(&self, name: &str) -> Option<&AttrValue> {
        self.frame.attrs.iter().rfind(|attr| attr.0 == name).map(|attr| attr.1)
    }

    fn declared(&self, name: NameId) -> Option<Fact> {
        let infos = || self.graph.value_infos.iter().chain(&self.graph.outputs);
        let declared = self.declared.get_or_init(|| {
            let typed = infos().zip(0..).filter(|it| !matches!(it.0.value_type, Type::Undeclared));
            typed.map(|(info, at)| (info.name, at)).collect()
        });
        self.pass.declarations.fact(&infos().nth(*declared.get(&name)?)?.value_type)
    }

    fn lower_subgraph(&self, graph: &Graph, inputs: &[Value<'b>]) -> Lowered<Values<'b>> {
        if inputs.len() != graph.inputs.len() {
            invalid!(
                "its subgraph has {}, not {}",
                counted(graph.inputs.len(), "input"),
                inputs.len()
            );
        }
        let scope = Scope::new(self.pass, Some(self), graph, self.frame);
        graph.inputs.iter().zip(inputs).for_each(|(input, &value)| scope.define(input.name, value));
        scope.lower_graph(None)?;
        graph.outputs.iter().map(|output| scope.value(output.name)).collect()
    }

    fn add_sequence(&self, members: Values<'b>) -> Value<'b> {
        let token = self.pass.b.value(members.len());
        let members = members.iter().map(|member| member.id()).collect();
        self.pass.sequences.borrow_mut().insert(token.id(), members);
        token
    }

    fn members(&self, sequence: Value<'b>) -> Option<Values<'b>> {
        let sequences = self.pass.sequences.borrow();
        Some(sequences.get(&sequence.id())?.iter().map(|&id| self.pass.b.get(id)).collect())
    }
}
