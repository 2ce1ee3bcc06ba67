//! The texts that `show`, `diff` and `convert` print.

use std::collections::HashMap;

use opwright_check::Checker;
use opwright_inspect::{Diff, Folding, View};
use opwright_report::counted;
use pyo3::prelude::*;

use crate::errors::invalid_value;
use crate::graph::PyGraph;
use crate::interrupts::check_interrupts;
use crate::registry::PyRegistry;
use crate::report::PyReport;

pub fn populate(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(show, module)?)?;
    module.add_function(wrap_pyfunction!(diff, module)?)?;
    module.add_function(wrap_pyfunction!(op_list, module)?)
}

/// A graph in one of the forms of `show`. Only a model has `shapes`: each is a node's name, the
/// number of an output, and that output's shape with its dims by name.
#[pyfunction]
#[pyo3(signature = (graph, report, *, form, shapes, private, fold, fold_depth))]
fn show(
    graph: &Bound<PyGraph>,
    report: &PyReport,
    form: &str,
    shapes: Option<Vec<(String, usize, String)>>,
    private: bool,
    fold: Vec<String>,
    fold_depth: Option<usize>,
) -> PyResult<String> {
    let py = graph.py();
    let graph = graph.get().snapshot(py)?;
    let text = py.detach(|| {
        let ids: HashMap<_, _> = graph.all_nodes().map(|(id, node)| (node.name(), id)).collect();
        let is_model = shapes.is_some();
        let shapes = (shapes.into_iter().flatten())
            .filter_map(|(name, slot, shape)| Some((ids.get(&*name)?.output(slot), shape)));
        let mut view = View::new(&graph, &report.report.diagnostics, shapes.collect());
        if is_model {
            view.summary.count_weights_as_present();
        }
        view.folded(&Folding { prefixes: fold, depth: fold_depth }).map(|view| match form {
            "html" => opwright_inspect::page(&view),
            "dot" => opwright_inspect::dot(&view),
            "listing" => opwright_inspect::listing(&view, private),
            "json" => view.summary.to_json(),
            _ => view.summary.to_text(),
        })
    });
    text.map_err(invalid_value)
}

/// The text, whether the graphs differ, and how many nodes differ only in their names.
#[pyfunction]
#[pyo3(signature = (before, after, *, form, private, color))]
fn diff(
    py: Python,
    before: &PyGraph,
    after: &PyGraph,
    form: &str,
    private: bool,
    color: bool,
) -> PyResult<(String, bool, usize)> {
    let (before, after) = (before.snapshot(py)?, after.snapshot(py)?);
    py.detach(|| {
        let diff = Diff::between(&before, &after, private);
        let text = match form {
            "json" => diff.to_json(),
            "summary" => diff.totals(),
            _ => diff.to_text(color),
        };
        Ok((text, !diff.is_empty(), diff.renamed_count()))
    })
}

/// The JSON, and lines that say what it covers.
#[pyfunction]
fn op_list(py: Python, graph: &PyGraph, registry: &PyRegistry) -> PyResult<(String, Vec<String>)> {
    let (graph, registry) = (graph.snapshot(py)?, registry.current());
    let mut list = py.detach(|| opwright_inspect::op_list(&graph, &mut Checker::new(&registry)));
    check_interrupts(py)?;
    let (entries, nodes) =
        (counted(list.entry_count, "distinct op"), counted(list.node_count, "node"));
    list.left_out.push(format!("wrote {entries} for {nodes}"));
    Ok((list.json, list.left_out))
}
