//! Linking a node's ports, and changing which ports and subgraphs it has.

use opwright_graph::{PortKey, Side, member_name};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::arguments::{count_from_py, name_from_py};
use super::bodies::body_from_py;
use super::class::PyGraph;
use super::node::PyNode;
use super::operand::{is_sequence, items};
use super::raise;
use super::store::{NodeRef, Seen};
use super::value::PyValue;
use crate::errors::{invalid_type, invalid_value};

pub fn key_from_py(port: &Bound<PyAny>) -> PyResult<PortKey> {
    if port.is_instance_of::<PyString>() {
        Ok(PortKey::Name(name_from_py(port)?))
    } else if let Some(pair) = port.cast::<PyTuple>().ok().filter(|pair| pair.len() == 2) {
        let (name, member) =
            (name_from_py(&pair.get_item(0)?)?, count_from_py(&pair.get_item(1)?)?);
        Ok(PortKey::Name(member_name(&name, member)))
    } else if port.hasattr("__index__")? {
        count_from_py(port).map(PortKey::Position)
    } else {
        Err(invalid_type("a port's name, its position, or a name with a number", port))
    }
}

/// A node and one of its outputs; `None` to unlink.
fn end_from_py(
    source: &Bound<PyAny>,
    output: Option<&Bound<PyAny>>,
) -> PyResult<Option<(NodeRef, usize)>> {
    let py = source.py();
    match (source.cast::<PyNode>(), source.cast::<PyValue>(), output) {
        (Ok(node), ..) => Ok(Some((node.get().0.current(py), node.get().output_slot(py, output)?))),
        (_, Ok(value), None) => {
            let place = value.get().place(py)?;
            Ok(Some((place.node.current(py), place.slot)))
        }
        (_, Ok(_), Some(_)) => {
            Err(invalid_value("a Value is an output already, so it takes no `output`"))
        }
        _ if source.is_none() => Ok(None),
        _ => Err(invalid_type("a Value, a Node, an Operator or None", source)),
    }
}

pub fn set_input(
    node: &NodeRef,
    port: &Bound<PyAny>,
    source: &Bound<PyAny>,
    output: Option<&Bound<PyAny>>,
) -> PyResult<()> {
    let py = port.py();
    if !is_sequence(source) {
        return link(py, node, &key_from_py(port)?, end_from_py(source, output)?);
    }
    let name = name_from_py(port)?;
    let ends = items(source, "a list")?
        .iter()
        .map(|item| end_from_py(item, output))
        .collect::<PyResult<Vec<_>>>()?;
    require_dynamic(py, &node.see(py)?, Side::Input, &name)?;
    let definition = node.see(py)?.definition(py);
    let prototype = definition.as_ref().map(|definition| &definition.prototype);
    for (source, _) in ends.iter().flatten() {
        node.meet(py, source)?;
    }
    // Ids hold only now that all operators are in one pool.
    let value = |(source, slot): &(NodeRef, usize)| source.current(py).id.output(*slot);
    let sources = Vec::from_iter(ends.iter().map(|end| end.as_ref().map(value)));
    let first =
        node.edit(py, |graph, id| graph.make_room_for_members(id, &name, &sources, prototype))?;
    (first..).zip(ends).try_for_each(|(slot, end)| link(py, node, &slot.into(), end))
}

fn link(py: Python, node: &NodeRef, key: &PortKey, end: Option<(NodeRef, usize)>) -> PyResult<()> {
    let source =
        end.map(|(source, slot)| node.meet(py, &source).map(|id| id.output(slot))).transpose()?;
    node.edit(py, |graph, id| {
        let slot = graph[id].find_slot(Side::Input, key)?;
        match source {
            Some(source) if node.store.get().is_pool => graph.feed_keeping_format(source, id, slot),
            _ => graph.feed(source, id, slot),
        }
    })
}

pub fn add_port(
    py: Python,
    node: &NodeRef,
    side: Side,
    name: &str,
    optional: bool,
) -> PyResult<()> {
    let seen = node.see(py)?;
    if seen.definition(py).is_some() {
        return Err(invalid_value(format!("{} takes its ports from its prototype", seen.node())));
    }
    drop(seen);
    node.edit(py, |graph, id| graph.add_port(id, side, name, optional))
}

fn require_dynamic(py: Python, seen: &Seen, side: Side, name: &str) -> PyResult<()> {
    let definition = seen.definition(py);
    let prototype = definition.as_ref().map(|definition| &definition.prototype);
    seen.node().require_dynamic(side, name, prototype).map_err(raise)
}

pub fn create_dynamic(
    node: &NodeRef,
    side: Side,
    name: &str,
    count: &Bound<PyAny>,
    index: Option<&Bound<PyAny>>,
) -> PyResult<()> {
    let (py, count, index) =
        (count.py(), count_from_py(count)?, index.map(count_from_py).transpose()?);
    require_dynamic(py, &node.see(py)?, side, name)?;
    node.edit(py, |graph, id| graph.set_member_count(id, side, name, count, index))
}

pub fn member_count(py: Python, node: &NodeRef, side: Side, name: &str) -> PyResult<usize> {
    let seen = node.see(py)?;
    require_dynamic(py, &seen, side, name)?;
    Ok(seen.node().members(side, name).len())
}

pub fn set_subgraph(node: &NodeRef, slot: &Bound<PyAny>, subgraph: &Bound<PyAny>) -> PyResult<()> {
    let (py, key, operator) = (slot.py(), key_from_py(slot)?, node.operator(slot.py()));
    if !(subgraph.is_instance_of::<PyGraph>() || (operator.is_some() && subgraph.is_callable())) {
        let expected =
            if operator.is_some() { "a Graph or a function that returns one" } else { "a Graph" };
        return Err(invalid_type(expected, subgraph));
    }
    let definition = node.see(py)?.definition(py);
    let prototype = definition.as_ref().map(|definition| &definition.prototype);
    let slot = node.edit(py, |graph, id| graph[id].open_subgraph_slot(&key, prototype))?;
    if let Some(operator) = operator {
        operator.extra.set_builder(slot, subgraph);
        return Ok(());
    }
    let owner = PyGraph { store: node.store.clone_ref(py), body: node.body(py)? };
    let body = body_from_py(&owner, "", subgraph, &[], &mut Vec::new())?;
    node.edit(py, |graph, id| graph.fill_subgraph(id, slot, body))
}
