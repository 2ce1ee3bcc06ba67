//! From Python's arguments to a [`Draft`], for `Graph.add` and `ow.ops`.

use std::sync::Arc;

use opwright_check::Checker;
use opwright_graph::{BodyId, Draft, Graph, Hooks, NodeId, PlainType, Source, advise, member_name};
use opwright_ir::{Attr, DataType, Name};
use opwright_registry::{Definition, Port, PortKind, PortTypes, Prototype, Registry};
use opwright_report::{Diagnostic, counted, quoted};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyMapping};
use smallvec::SmallVec;

use super::arguments::{count_from_py, name_from_py};
use super::class::{PyGraph, desc_from_py};
use super::node::PyNode;
use super::operand::{Typing, is_number, is_sequence, items, source_from_py};
use super::value::PyValue;
use super::{bodies, hooks, raise};
use crate::attr::attr_from_py;
use crate::enums::format_from_py;
use crate::errors::{InferenceError, InvalidTypeError, UnknownNameError, diagnosed, invalid_type};
use crate::registry::check_interrupts;

type Argument<'py> = Option<Bound<'py, PyAny>>;

/// The arguments for one node, sorted by what they are for.
pub struct Request<'a, 'py> {
    pub name: Argument<'py>,
    pub outputs: Argument<'py>,
    pub control_inputs: Argument<'py>,
    pub formats: Argument<'py>,
    pub output_descs: Argument<'py>,
    definition: Option<&'a Definition>,
    py: Python<'py>,
    op_type: &'a str,
    registry: &'a Registry,
    /// The input ports of a type that has no prototype.
    own_ports: Vec<Port>,
    /// Each with the position of its port.
    operands: SmallVec<[(usize, Bound<'py, PyAny>); 4]>,
    attrs: Vec<Attr>,
    subgraphs: Vec<(Name, Bound<'py, PyAny>)>,
}

impl<'a, 'py> Request<'a, 'py> {
    #[inline]
    pub fn new(py: Python<'py>, op_type: &'a str, registry: &'a Registry) -> Self {
        Self {
            name: None,
            outputs: None,
            control_inputs: None,
            formats: None,
            output_descs: None,
            definition: registry.get(op_type).map(|definition| &**definition),
            py,
            op_type,
            registry,
            own_ports: Vec::new(),
            operands: SmallVec::new(),
            attrs: Vec::new(),
            subgraphs: Vec::new(),
        }
    }

    #[inline]
    pub fn prototype(&self) -> Option<&'a Prototype> {
        self.definition.map(|definition| &definition.prototype)
    }

    #[inline]
    fn ports(&self) -> &[Port] {
        self.prototype().map_or(&self.own_ports, |prototype| &prototype.inputs)
    }

    pub fn take_arguments(
        &mut self,
        inputs: Argument<'py>,
        attrs: Argument<'py>,
        subgraphs: Argument<'py>,
    ) -> PyResult<()> {
        match inputs {
            Some(inputs) if is_sequence(&inputs) => {
                self.take_positional(&items(&inputs, "a list")?)?
            }
            Some(inputs) => {
                let inputs = entries(&inputs, "a list or a dict of inputs")?;
                inputs
                    .into_iter()
                    .try_for_each(|(port, operand)| self.take_input(&port, operand))?;
            }
            None => {}
        }
        for (name, value) in
            attrs.map_or(Ok(Vec::new()), |attrs| entries(&attrs, "a dict of attrs"))?
        {
            self.take_attr(&name, &value)?;
        }
        let subgraphs =
            subgraphs.map_or(Ok(Vec::new()), |all| entries(&all, "a dict of subgraphs"))?;
        subgraphs.into_iter().try_for_each(|(slot, body)| self.take_subgraph(slot, body))
    }

    /// The members of a dynamic port come as a list, or inline.
    #[inline]
    pub fn take_positional(&mut self, arguments: &[Bound<'py, PyAny>]) -> PyResult<()> {
        let mut rest = arguments;
        for position in 0.. {
            let Some(first) = rest.first() else { break };
            if self.prototype().is_none() {
                self.take_input(&member_name("x", position), first.clone())?;
                rest = &rest[1..];
                continue;
            }
            let Some((port, later)) = self.ports()[position..].split_first() else {
                let (expected, found) = (counted(position, "input"), arguments.len());
                let message = format!("{} takes {expected}, but {found} are given", self.op_type);
                return Err(InvalidTypeError::new_err(message));
            };
            let is_inline = port.kind == PortKind::Dynamic && !is_sequence(first);
            let required = || later.iter().filter(|port| port.kind != PortKind::Optional).count();
            let count = if is_inline { rest.len().saturating_sub(required()).max(1) } else { 1 };
            rest[..count].iter().try_for_each(|operand| self.take_at(position, operand.clone()))?;
            rest = &rest[count..];
        }
        Ok(())
    }

    pub fn take_input(&mut self, name: &str, operand: Bound<'py, PyAny>) -> PyResult<()> {
        if self.prototype().is_none() {
            let is_list =
                is_sequence(&operand) && !operand.get_item(0).is_ok_and(|first| is_number(&first));
            let kind = match is_list {
                true => PortKind::Dynamic,
                false if operand.is_none() => PortKind::Optional,
                false => PortKind::Required,
            };
            self.own_ports.push(Port { name: name.into(), kind, types: PortTypes::Any });
            return self.take_at(self.own_ports.len() - 1, operand);
        }
        let Some(position) = self.ports().iter().position(|port| port.name == name) else {
            let advice = advise(name, self.ports().iter().map(|port| port.name.as_str()));
            let message = format!("{} has no input {}; {advice}", self.op_type, quoted(name));
            return Err(UnknownNameError::new_err(message));
        };
        if self.operands.iter().any(|operand| operand.0 == position) {
            return Err(InvalidTypeError::new_err(format!(
                "input `{name}` of {} is given twice",
                self.op_type
            )));
        }
        self.take_at(position, operand)
    }

    #[inline]
    fn take_at(&mut self, position: usize, operand: Bound<'py, PyAny>) -> PyResult<()> {
        if self.ports()[position].kind != PortKind::Dynamic {
            self.operands.push((position, operand));
        } else if is_sequence(&operand) {
            self.operands
                .extend(items(&operand, "a list")?.into_iter().map(|member| (position, member)));
        } else if !operand.is_none() {
            self.operands.push((position, operand));
        }
        Ok(())
    }

    pub fn take_attr(&mut self, name: &str, value: &Bound<PyAny>) -> PyResult<()> {
        let expected =
            self.prototype().and_then(|known| known.attr(name)).map(|spec| spec.attr_type);
        self.attrs.push(Attr {
            name: name.into(),
            value: attr_from_py(name, value, expected)?.rounded(),
        });
        Ok(())
    }

    pub fn take_subgraph(&mut self, slot: Name, body: Bound<'py, PyAny>) -> PyResult<()> {
        let slots =
            self.prototype().map(|known| known.subgraphs.iter().map(|slot| slot.name.as_str()));
        if let Some(slots) = slots.filter(|slots| !slots.clone().any(|known| known == slot)) {
            let (name, advice) = (quoted(&slot), advise(&slot, slots));
            return Err(UnknownNameError::new_err(format!(
                "{} has no subgraph {name}; {advice}",
                self.op_type
            )));
        }
        self.subgraphs.push((slot, body));
        Ok(())
    }

    /// Returns the node and its number of outputs. A diagnostic that `is_fatal` raises instead.
    #[inline]
    pub fn add_to(
        &mut self,
        target: &PyGraph,
        is_fatal: impl Fn(&Diagnostic) -> bool,
    ) -> PyResult<(NodeId, usize)> {
        let hooks = hooks::of_type(target.store.get().registry.bind(self.py), self.op_type)?;
        if hooks.is_none()
            && let Some(added) = self.add_plain(target)
        {
            return Ok(added);
        }
        self.add_draft(target, hooks, &is_fatal)
    }

    /// `None` unless the node takes only values of `target`, attrs and a name, and is flawless.
    #[inline]
    fn add_plain(&mut self, target: &PyGraph) -> Option<(NodeId, usize)> {
        let (definition, py) = (self.definition?, self.py);
        let options = [&self.outputs, &self.control_inputs, &self.formats, &self.output_descs];
        let plain = PlainType::of(definition).filter(|_| options.iter().all(|it| it.is_none()))?;
        let name = self.name.as_ref().map(name_from_py).transpose().ok()?;
        let mut sources = SmallVec::<[_; 4]>::from_elem(None, definition.prototype.inputs.len());
        for (position, operand) in self.operands.iter().filter(|(_, operand)| !operand.is_none()) {
            let PyValue { node, slot, .. } = operand.cast_exact::<PyValue>().ok()?.get();
            sources[*position] = Some(node.store.is(&target.store).then(|| node.id.output(*slot))?);
        }
        let name = name.filter(|name| !name.is_empty());
        let mut state = target.store.get().state(py);
        let graph = Arc::make_mut(&mut state.graph);
        let id = graph.add_plain(target.body, plain, name, &sources, &mut self.attrs)?;
        Some((id, definition.prototype.outputs.len()))
    }

    #[inline(never)]
    fn add_draft(
        &mut self,
        target: &PyGraph,
        hooks: Option<Arc<Hooks>>,
        is_fatal: &dyn Fn(&Diagnostic) -> bool,
    ) -> PyResult<(NodeId, usize)> {
        let py = self.py;
        let mut draft = Draft::new(target.body, self.op_type, self.prototype());
        draft.node_mut().attrs = std::mem::take(&mut self.attrs);
        draft.node_mut().hooks = hooks;
        self.take_options(target, &mut draft)?;
        let mut graph = target.see(py)?;
        self.feed(target, &graph, &mut draft)?;

        let mut made = Vec::new();
        let outcome = (|| {
            if !self.subgraphs.is_empty() {
                let descs = draft.subgraph_inputs(&graph).map_err(raise)?;
                drop(graph);
                for (slot, given) in self.subgraph_slots()? {
                    let body = bodies::body_from_py(target, &slot, &given, &descs, &mut made)?;
                    draft.add_subgraph(slot, body);
                }
                graph = target.see(py)?;
            }
            let mut faults =
                draft.judge(&graph, &mut Checker::new(self.registry)).map_err(raise)?;
            drop(graph);
            check_interrupts(py)?;
            faults.retain(is_fatal);
            if !faults.is_empty() {
                return Err(diagnosed::<InferenceError>(faults));
            }
            target.edit(py, |graph| graph.commit(draft).map(|id| (id, graph[id].outputs().len())))
        })();
        if outcome.is_err() && !made.is_empty() {
            let discard = |graph: &mut Graph, body: BodyId| drop(graph.remove_body(body));
            target.store.get().edit(py, |graph| {
                made.into_iter().for_each(|body| discard(graph, body));
                Ok(())
            })?;
        }
        outcome
    }

    #[inline]
    fn take_options(&self, target: &PyGraph, draft: &mut Draft) -> PyResult<()> {
        if let Some(name) = &self.name {
            draft.set_name(&name_from_py(name)?);
        }
        if let Some(nodes) = &self.control_inputs {
            draft.control_inputs = target.own_nodes(nodes)?;
        }
        if let Some(formats) = &self.formats {
            for (port, format) in entries(formats, "a dict from ports to formats")? {
                draft.formats.push((port, format_from_py(&format)?));
            }
        }
        if let Some(descs) = &self.output_descs {
            for desc in items(descs, "a list of descs")? {
                draft
                    .output_descs
                    .push((!desc.is_none()).then(|| desc_from_py(&desc)).transpose()?);
            }
        }
        match &self.outputs {
            None => Ok(()),
            Some(count) if count.is_instance_of::<PyInt>() => {
                draft.set_output_count(None, count_from_py(count)?).map_err(raise)
            }
            Some(names) if is_sequence(names) => {
                let names = items(names, "a list")?
                    .iter()
                    .map(name_from_py)
                    .collect::<PyResult<Vec<_>>>()?;
                draft.name_outputs(names).map_err(raise)
            }
            Some(counts) => (entries(counts, "a count, a dict of counts or a list of names")?
                .iter())
            .try_for_each(|(port, count)| {
                draft.set_output_count(Some(port), count_from_py(count)?).map_err(raise)
            }),
        }
    }

    #[inline]
    fn feed(&mut self, target: &PyGraph, graph: &Graph, draft: &mut Draft) -> PyResult<()> {
        self.operands.sort_by_key(|operand| operand.0);
        let mut sources = SmallVec::<[Option<Source>; 4]>::new();
        for (_, operand) in &self.operands {
            sources.push(source_from_py(operand, target, graph)?);
        }
        if sources.iter().any(Option::is_none) {
            self.type_literals(graph, &mut sources)?;
        }
        let operands = self.operands.iter().zip(&mut sources);
        let mut sources =
            operands.filter_map(|(operand, source)| Some((operand.0, source.take()?))).peekable();
        for (position, port) in self.ports().iter().enumerate() {
            let mut next = || sources.next_if(|source| source.0 == position).map(|source| source.1);
            match port.kind {
                PortKind::Dynamic => {
                    draft
                        .feed_members(&port.name, std::iter::from_fn(next).collect())
                        .map_err(raise)?;
                }
                _ => draft.feed(port, next().unwrap_or(Source::Absent)),
            }
        }
        Ok(())
    }

    /// A number takes the dtype of an input whose port admits the same dtypes as its own.
    fn type_literals(&self, graph: &Graph, sources: &mut [Option<Source>]) -> PyResult<()> {
        let admitted = |position: usize| self.prototype()?.dtypes_of(&self.ports()[position]);
        let mut typed: Vec<(usize, DataType)> = (self.operands.iter().zip(&*sources))
            .filter_map(|(operand, source)| {
                Some((operand.0, source.as_ref()?.fact(graph).desc.dtype))
            })
            .filter(|&(_, dtype)| dtype != DataType::UNDEFINED && self.subgraphs.is_empty())
            .collect();
        typed.dedup_by_key(|operand| operand.0);
        for ((position, literal), source) in
            self.operands.iter().zip(sources).filter(|pair| pair.1.is_none())
        {
            let own = admitted(*position);
            let peer = typed.iter().find(|&&(other, _)| admitted(other) == own);
            let typing = match peer {
                Some(&(_, dtype)) if own.is_some() || is_number(literal) => Typing::Exactly(dtype),
                _ => Typing::for_port(own, typed.iter().map(|operand| operand.1)),
            };
            *source = Some(Source::Constant(Box::new(typing.apply(literal)?)));
        }
        Ok(())
    }

    /// One item per subgraph, in the prototype's order.
    fn subgraph_slots(&mut self) -> PyResult<Vec<(Name, Bound<'py, PyAny>)>> {
        let declared = self.prototype().map_or(&[][..], |prototype| &prototype.subgraphs);
        let find = |name: &Name| declared.iter().position(|slot| slot.name == name);
        self.subgraphs.sort_by_key(|(name, _)| find(name));
        let mut slots = Vec::new();
        for (name, given) in self.subgraphs.drain(..) {
            if find(&name).map_or(is_sequence(&given), |at| declared[at].dynamic) {
                let members =
                    items(&given, "a list of functions or subgraphs")?.into_iter().enumerate();
                slots.extend(members.map(|(member, given)| (member_name(&name, member), given)));
            } else {
                slots.push((name, given));
            }
        }
        Ok(slots)
    }
}

/// Takes one result or a list of them. A node stands for all its outputs.
pub fn set_outputs(target: &PyGraph, values: &Bound<PyAny>) -> PyResult<()> {
    let py = values.py();
    let is_single = values.hasattr("__array__")? || values.try_iter().is_err();
    let mut results = Vec::new();
    for item in if is_single { vec![values.clone()] } else { items(values, "a list of values")? } {
        if let Ok(node) = item.cast::<PyNode>() {
            for value in node.get().outputs(py)? {
                results.push(Bound::new(py, value)?.into_any());
            }
        } else if is_sequence(&item)
            && item.get_item(0).is_ok_and(|first| first.is_instance_of::<PyValue>())
        {
            results.extend(items(&item, "a list")?);
        } else if item.is_none() {
            return Err(invalid_type("a Value as a result", &item));
        } else {
            results.push(item);
        }
    }
    let graph = target.see(py)?;
    let source = |result: &Bound<PyAny>| match source_from_py(result, target, &graph)? {
        Some(source) => Ok(source),
        None => Ok(Source::Constant(Box::new(Typing::NATURAL.apply(result)?))),
    };
    let sources = results.iter().map(source).collect::<PyResult<Vec<_>>>()?;
    drop(graph);
    target.edit(py, |graph| {
        let values = sources.into_iter().map(|source| graph.materialise(target.body, source));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        graph.set_results(target.body, &values, &graph.targets(target.body))
    })
}

fn entries<'py>(
    mapping: &Bound<'py, PyAny>,
    expected: &str,
) -> PyResult<Vec<(Name, Bound<'py, PyAny>)>> {
    let mapping = mapping.cast::<PyMapping>().map_err(|_| invalid_type(expected, mapping))?;
    let entry =
        |item: Bound<'py, PyAny>| Ok((name_from_py(&item.get_item(0)?)?, item.get_item(1)?));
    mapping.items()?.iter().map(entry).collect()
}
