//! The graphs that atc's parser reads: the main one, and then the branches of If, breadth first.

use opwright_onnx::{AttrValue, Graph, Model, NameId, Node};

pub(super) struct Scope<'a> {
    pub graph: &'a Graph,
    /// `None` for the main graph.
    pub parent: Option<Parent<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Parent<'a> {
    pub site: Site<'a>,
    pub attr: &'a str,
}

/// What an obstacle is about.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    /// A position among the scopes.
    pub scope: usize,
    pub subject: Subject<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Model,
    /// An input or an initializer.
    Tensor(NameId),
    /// With its position in the file.
    Node(usize, &'a Node),
}

impl<'a> Site<'a> {
    pub const MODEL: Self = Self { scope: 0, subject: Subject::Model };

    pub fn node(self) -> Option<&'a Node> {
        if let Subject::Node(_, node) = self.subject { Some(node) } else { None }
    }

    pub fn position(self) -> Option<usize> {
        if let Subject::Node(position, _) = self.subject { Some(position) } else { None }
    }

    /// The order of the file.
    pub fn rank(self) -> (usize, Option<usize>, Option<NameId>) {
        let tensor = if let Subject::Tensor(name) = self.subject { Some(name) } else { None };
        (self.scope, self.position(), tensor)
    }

    pub fn name(self, model: &'a Model) -> Option<&'a str> {
        match self.subject {
            Subject::Model => None,
            Subject::Tensor(name) => Some(&model.names[name]),
            Subject::Node(_, node) => Some(model.name_of(node)),
        }
    }
}

pub(super) fn scopes(model: &Model) -> Vec<Scope<'_>> {
    let mut scopes = vec![Scope { graph: &model.graph, parent: None }];
    let has_branches = model.ops.iter().any(|op| op.op_type == "If");
    let mut next = 0;
    while has_branches && next < scopes.len() {
        for (site, node) in nodes_of(scopes[next].graph, next) {
            let parent = |attr| Some(Parent { site, attr });
            let branches = branches(model, node);
            scopes.extend(branches.map(|(attr, graph)| Scope { graph, parent: parent(attr) }));
        }
        next += 1;
    }
    scopes
}

/// In the order of the file, in which atc numbers their nodes. None unless the node is an If.
pub(super) fn branches<'a>(
    model: &Model,
    node: &'a Node,
) -> impl Iterator<Item = (&'static str, &'a Graph)> + use<'a> {
    let is_if = model[node.op].op_type == "If";
    let mut attrs = ["then_branch", "else_branch"];
    if node.attrs.first().is_some_and(|first| first.name == attrs[1]) {
        attrs.reverse();
    }
    attrs.into_iter().filter(move |_| is_if).filter_map(|attr| {
        if let AttrValue::Graph(graph) = node.attr(attr)? { Some((attr, &**graph)) } else { None }
    })
}

/// In the order of the file.
pub(super) fn nodes_of(graph: &Graph, scope: usize) -> impl Iterator<Item = (Site<'_>, &Node)> {
    let nodes = graph.nodes_as_written().enumerate();
    nodes.map(move |(at, node)| (Site { scope, subject: Subject::Node(at, node) }, node))
}

/// In the order in which the parser meets them.
pub(super) fn nodes<'a>(scopes: &[Scope<'a>]) -> impl Iterator<Item = (Site<'a>, &'a Node)> {
    scopes.iter().enumerate().flat_map(|(at, scope)| nodes_of(scope.graph, at))
}

/// For each name, whether `outputs` depend on it. The nodes must be sorted.
pub(super) fn needed(model: &Model, outputs: &[NameId]) -> Vec<bool> {
    fn sweep(graph: &Graph, needed: &mut [bool]) {
        for node in graph.nodes.iter().rev() {
            if node.outputs.iter().any(|name| name.is_present() && needed[name.index()]) {
                node.inputs.iter().for_each(|name| needed[name.index()] = name.is_present());
                for graph in node.subgraphs() {
                    graph.outputs.iter().for_each(|output| needed[output.name.index()] = true);
                    sweep(graph, needed);
                }
            }
        }
    }
    let mut needed = vec![false; model.names.count()];
    outputs.iter().for_each(|name| needed[name.index()] = true);
    sweep(&model.graph, &mut needed);
    needed
}
