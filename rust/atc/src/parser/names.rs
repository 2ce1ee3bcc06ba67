//! Nodes that have the same name, with those that the parser makes up.

use std::cell::OnceCell;

use foldhash::{HashMap, HashMapExt, HashSet};
use opwright_onnx::{Graph, Model};

use super::Certainty::Certain;
use super::found::Found;
use super::graphs::{self, Scope, Site, Subject};
use super::kind::{ATC_DUPLICATE_NAME, kinds};

kinds! {
    DUPLICATE = "duplicate-name", (&ATC_DUPLICATE_NAME, Some("E13009")),
        "give each node a name of its own, which no input has either";
}

pub(super) fn judge<'a>(model: &'a Model, scopes: &[Scope<'a>], found: &mut Found<'a>) {
    let mut unnamed_before = 0;
    for (scope, &Scope { graph, .. }) in scopes.iter().enumerate() {
        let unnamed = graphs::nodes_of(graph, scope).filter(|(_, node)| node.name.is_empty());
        let unnamed = Vec::from_iter(unnamed.map(|(_, node)| model[node.op].op_type.as_str()));
        let made_up = MadeUp { model, graph, unnamed_before, unnamed, constants: OnceCell::new() };
        let mut inputs = HashSet::from_iter(graph.inputs.iter().map(|it| &model.names[it.name]));
        if !graph.initializers.is_empty() {
            let listed = HashSet::from_iter(graph.inputs.iter().map(|input| input.name));
            for tensor in graph.initializers.iter().filter(|it| listed.contains(&it.name)) {
                inputs.remove(&model.names[tensor.name]);
            }
        }
        let mut clash = |site, message: &str| found.add(site, &DUPLICATE, Certain, message);
        for input in graph.inputs.iter().filter(|it| inputs.contains(&model.names[it.name])) {
            if made_up.includes(&model.names[input.name]) {
                let site = Site { scope, subject: Subject::Tensor(input.name) };
                clash(site, "an input has the name that atc makes up for a node");
            }
        }
        // Each name, with whether only an input has it so far.
        let mut seen =
            HashMap::with_capacity(graph.nodes.len() - made_up.unnamed.len() + inputs.len());
        seen.extend(inputs.into_iter().map(|name| (name, true)));
        for (site, node) in graphs::nodes_of(graph, scope).filter(|it| !it.1.name.is_empty()) {
            let name = node.name.as_str();
            let earlier = seen.insert(name, false);
            if earlier == Some(false) {
                clash(site, "a node has the name of an earlier node");
            } else if earlier.is_some() {
                clash(site, "a node has the name of an input, of which atc makes a node too");
            } else if made_up.includes(name) {
                clash(site, "a node has the name that atc makes up for another node");
            }
        }
        unnamed_before += made_up.unnamed.len();
    }
}

/// `<type>_<n>` for the unnamed nodes of a graph, and `<name>_Initializer_<k>` for its constants.
struct MadeUp<'a> {
    model: &'a Model,
    graph: &'a Graph,
    /// One counter runs through all graphs.
    unnamed_before: usize,
    unnamed: Vec<&'a str>,
    constants: OnceCell<Vec<&'a str>>,
}

impl<'a> MadeUp<'a> {
    /// Takes `name` apart, which is cheaper than making up all names.
    fn includes(&self, name: &str) -> bool {
        let digit_count = name.bytes().rev().take_while(u8::is_ascii_digit).count();
        let (stem, digits) = name.split_at(name.len() - digit_count);
        let may_be_one = |stem: &&str| !self.unnamed.is_empty() || stem.ends_with("_Initializer");
        let Some(stem) = stem.strip_suffix('_').filter(may_be_one) else { return false };
        let Ok(number) = digits.parse::<usize>() else { return false };
        let unnamed = number.checked_sub(self.unnamed_before).and_then(|at| self.unnamed.get(at));
        let is_constant = |tensor| self.constants().get(number) == Some(&tensor);
        (digits == "0" || !digits.starts_with('0'))
            && (unnamed == Some(&stem)
                || stem.strip_suffix("_Initializer").is_some_and(is_constant))
    }

    fn constants(&self) -> &[&'a str] {
        self.constants.get_or_init(|| {
            let names = self.graph.initializers.iter().map(|it| &self.model.names[it.name]);
            let mut names = Vec::from_iter(names.filter(|name| !name.is_empty()));
            names.sort_unstable();
            names.dedup();
            names
        })
    }
}
