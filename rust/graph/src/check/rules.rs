//! The rules that only a graph can break.

use opwright_report::{Diagnostic, rules};

rules! {
    /// Nodes wait for each other, along data or control edges, so none of them can run first.
    ///
    /// GE builds and saves such a graph, and fails only when it compiles it. Loops are written with
    /// `While`.
    Error CYCLE = "cycle";

    /// Nothing feeds a required input, a member of a dynamic input, or a result of the graph.
    ///
    /// GE leaves an input unlinked when it is given a wrong port name, and only logs it.
    Error UNLINKED_INPUT = "unlinked-input";

    /// Two nodes of one graph, or two subgraphs, have the same name.
    ///
    /// Files refer to both by name. A subgraph may reuse the name of a node outside it.
    Error DUPLICATE_NAME = "duplicate-name";

    /// A subgraph does not fit the node that holds it.
    ///
    /// The subgraph is missing, reads an input that the node does not have, or gives too few or
    /// too many results.
    Error SUBGRAPH_SIGNATURE = "subgraph-signature";

    /// The branches of an `If` or `Case` give different dtypes for one result, or a loop body
    /// changes the dtype of a loop variable.
    Error SUBGRAPH_DTYPE = "subgraph-dtype";

    /// A subgraph belongs to no node, so it never runs.
    Warning UNUSED_SUBGRAPH = "unused-subgraph";

    /// A Const node holds no data, so the graph can be checked but not compiled.
    ///
    /// This happens to a graph that was converted from a dump without weights.
    Warning MISSING_WEIGHTS = "missing-weights";

    /// A node failed verification, or one of its hooks raised an exception.
    Error REFUSED_NODE = "refused-node";
}

// Rules of the checker that a graph treats in a way of its own.
const ATTR_TYPE: &str = "attr-type";
pub(crate) const DOUBTFUL_INPUTS: &str = "doubtful-inputs";
pub(crate) const KERNEL_NOT_LISTED: &str = "kernel-not-listed";
pub(crate) const OUTPUT_MISMATCH: &str = "output-mismatch";
pub(crate) const UNKNOWN_ATTR: &str = "unknown-attr";
pub(crate) const UNKNOWN_OP: &str = "unknown-op";
pub(crate) const UNLISTED_DTYPE: &str = "unlisted-dtype";

/// Whether a finding should stop a line of code that adds a node: any error, and the warnings that
/// are mild only in a file that is known to work.
pub fn is_mistake(found: &Diagnostic) -> bool {
    found.is_error() || matches!(&*found.rule, ATTR_TYPE | DOUBTFUL_INPUTS | OUTPUT_MISMATCH)
}
