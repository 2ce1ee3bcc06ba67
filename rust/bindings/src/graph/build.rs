//! Adding the node that a [`Request`] asks for.

use std::sync::Arc;

use opwright_check::Checker;
use opwright_graph::{BodyId, Draft, Feed, Graph, Hooks, NodeId, PlainType, Typing, member_name};
use opwright_ir::{DataType, Name};
use opwright_report::Diagnostic;
use pyo3::prelude::*;
use pyo3::types::PyInt;
use smallvec::SmallVec;

use super::arguments::{count_from_py, entries, name_from_py, shared_desc_from_py, str_from_py};
use super::class::PyGraph;
use super::operand::{feed_from_py, is_sequence, items};
use super::request::Request;
use super::value::{Place, PyValue};
use super::{bodies, hooks, raise};
use crate::enums::format_from_py;
use crate::errors::{InferenceError, diagnosed};
use crate::interrupts::check_interrupts;
use crate::tensor::literal_from_py;

impl<'py> Request<'_, 'py> {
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
        let name = self.name.as_ref().map_or(Ok(""), str_from_py).ok()?;
        let mut sources = [None; PlainType::MOST_INPUTS];
        for (position, operand) in &self.operands {
            match operand.cast_exact::<PyValue>().map(|value| value.get().place(py)) {
                Ok(Ok(Place { node, slot, .. })) if node.store.is(&target.store) => {
                    sources[*position] = Some(node.id.output(*slot));
                }
                _ if operand.is_none() => {}
                _ => return None,
            }
        }
        let sources = &sources[..definition.prototype.inputs.len()];
        let mut state = target.store.get().state(py);
        let graph = state.editor.graph_mut();
        let id = graph.add_plain(target.body, plain, name, sources, &mut self.attrs)?;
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
        self.feed(target, &mut draft)?;
        let mut graph = target.see(py)?;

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
            let faults = draft.judge(&graph, &mut Checker::new(self.registry));
            drop(graph);
            check_interrupts(py)?;
            let mut faults = faults.map_err(raise)?;
            faults.retain(is_fatal);
            if !faults.is_empty() {
                return Err(diagnosed::<InferenceError>(faults));
            }
            target.store.get().with_editor(py, |editor| {
                editor.commit(draft).map(|id| (id, editor.glance()[id].outputs().len()))
            })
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
                    .push((!desc.is_none()).then(|| shared_desc_from_py(&desc)).transpose()?);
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

    fn feed(&mut self, target: &PyGraph, draft: &mut Draft) -> PyResult<()> {
        self.operands.sort_by_key(|operand| operand.0);
        let mut feeds = SmallVec::<[Option<Feed>; 4]>::new();
        for (_, operand) in &self.operands {
            feeds.push(feed_from_py(operand, target)?);
        }
        if feeds.iter().any(Option::is_none) {
            self.type_literals(&*target.see(self.py)?, &mut feeds)?;
        }
        let positions = self.operands.iter().map(|operand| operand.0);
        let feeds = feeds.into_iter().map(|feed| feed.unwrap_or(Feed::Absent));
        draft.feed_ports(self.ports(), positions.zip(feeds)).map_err(raise)
    }

    /// Fills in the feeds that are still `None`: those of numbers and lists.
    fn type_literals(&self, graph: &Graph, feeds: &mut [Option<Feed>]) -> PyResult<()> {
        let admitted = |position: usize| self.prototype()?.dtypes_of(&self.ports()[position]);
        let mut typed = Vec::new();
        for (&(position, _), feed) in self.operands.iter().zip(&*feeds) {
            if let Some(Feed::Value(value)) = feed {
                // Another thread may have removed it.
                graph.value(*value).map_err(raise)?;
            }
            let dtype = feed.as_ref().map(|feed| feed.fact(graph).desc.dtype);
            let dtype =
                dtype.filter(|&dtype| dtype != DataType::UNDEFINED && self.subgraphs.is_empty());
            typed.extend(dtype.map(|dtype| (position, dtype)));
        }
        typed.dedup_by_key(|operand| operand.0);
        let typed = Vec::from_iter(typed.into_iter().map(|(at, dtype)| (admitted(at), dtype)));
        for ((position, literal), feed) in self.operands.iter().zip(feeds) {
            if feed.is_none() {
                let typing = Typing::at_port(admitted(*position), &typed, is_sequence(literal));
                *feed = Some(Feed::Constant(Box::new(literal_from_py(literal, typing)?)));
            }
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
