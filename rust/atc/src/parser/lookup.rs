//! The key `domain::opset::type` of each node, and whether a plugin takes it.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use opwright_onnx::{Model, Op, Schema};
use opwright_report::{Gap, Notes, quoted, shortened};

use super::Certainty::{self, Certain, Likely};
use super::found::{Found, up_to};
use super::graphs::{self, Scope, Site};
use super::kind::step::{LOOKUP, OPSET};
use super::kind::{ATC_DOMAINS, kinds};
use super::plugins::{self, Check};
use super::table::{NEWEST_OPSET, OLDEST_OPSET, is_own_type};
use super::{Kind, Plugin, Setting};
use crate::Release;

kinds! {
    TOO_NEW = "opset-too-new", OPSET,
        "export the model again at opset 18 or lower, as with `opset_version=17` in PyTorch, or \
         convert it with `onnx.version_converter`; opsets 11 to 17 are the safest";
    TOO_OLD = "opset-too-old", OPSET,
        "convert the model to opset 11 with `onnx.version_converter`";
    OTHER_OPSET = "opset-without-plugin", OPSET,
        "export or convert the model to one of those opsets, or replace the op";
    NO_PLUGIN = "no-plugin", LOOKUP,
        "replace it with ops that atc reads, or add a plugin for this key in an operator project";
    NEWER_OP = "op-too-new", LOOKUP,
        "export the model again at opset 18 or lower, where other ops take its place";
    LOOP = "loop", LOOKUP,
        "unroll the loop when you export, or give atc the file that `opwright convert` writes";
    QUANTIZATION = "onnx-quantization", LOOKUP,
        "give atc the float model, or quantize that with Huawei's AMCT, whose ops atc reads";
    RUNTIME_OP = "onnxruntime-op", LOOKUP,
        "give atc the model as it was before onnxruntime optimized or quantized it";
    FUNCTION = "local-function", LOOKUP,
        "inline the functions with `onnx.inliner.inline_local_functions`";
    SEVERAL_DOMAINS = "several-domains", (&ATC_DOMAINS, Some("E16005")),
        "remove the imports that no node uses, and put nodes of other domains in the default one";
    NOT_IMPORTED = "domain-not-imported", (&ATC_DOMAINS, None),
        "add the domain to the model's `opset_import`";
    SPELLING = "default-domain-spelling", (&ATC_DOMAINS, None),
        "leave the domain of these nodes empty";
}

const QUANTIZATION_OPS: [&str; 7] = [
    "ConvInteger",
    "DequantizeLinear",
    "DynamicQuantizeLinear",
    "MatMulInteger",
    "QLinearConv",
    "QLinearMatMul",
    "QuantizeLinear",
];

const UNPUBLISHED: Gap =
    Gap::new("not judged: whether atc reads", "node", "not all of Huawei's plugins are published");
const UNDATED: Gap =
    Gap::new("not judged: whether atc reads", "node", "only later releases are known to");

/// The built-in plugin that reads an op.
#[derive(Clone, Copy)]
pub(super) struct Reader {
    pub check: Check,
    pub opset: i64,
}

struct Lookup<'a> {
    setting: &'a Setting<'a>,
    /// By the domain as written. Of two imports the last counts.
    written: HashMap<&'a str, i64>,
    /// The same, with the default domain always empty.
    imports: HashMap<&'a str, i64>,
    functions: HashSet<&'a Op>,
}

enum Outcome {
    Read(Option<Reader>),
    Refused(&'static Kind, Certainty, Rc<str>),
    Unknown,
}

/// Gives the reader of each op.
pub(super) fn judge<'a>(
    model: &'a Model,
    scopes: &[Scope<'a>],
    setting: &Setting,
    found: &mut Found<'a>,
    notes: &mut Notes,
) -> Vec<Option<Reader>> {
    let mut counts = vec![0; model.ops.len()];
    scopes.iter().flat_map(|it| &it.graph.nodes).for_each(|node| counts[node.op.index()] += 1);
    let used = || model.ops.iter().zip(counts.iter().copied()).enumerate().filter(|it| it.1.1 > 0);
    let lookup = Lookup {
        setting,
        written: model.opsets.iter().map(|it| (it.domain.as_str(), it.version)).collect(),
        imports: model.opsets.iter().map(|it| (it.canonical_domain(), it.version)).collect(),
        functions: model.functions.iter().map(|function| &model[function.op]).collect(),
    };
    lookup.judge_imports(&Vec::from_iter(used().map(|(_, (op, _))| op)), found);

    let (mut readers, mut refusals) = (vec![None; counts.len()], vec![Vec::new(); counts.len()]);
    for (at, (op, count)) in used() {
        refusals[at].extend(lookup.spelling(op));
        match lookup.outcome(op) {
            Outcome::Read(reader) => {
                readers[at] = reader;
                let name = op.to_string();
                if Plugin::find(&name).is_some_and(|it| !it.is_known_in(setting.release)) {
                    notes.count(UNDATED, [(name, count)]);
                }
            }
            Outcome::Refused(kind, certainty, text) => refusals[at].push((kind, certainty, text)),
            Outcome::Unknown => notes.count(UNPUBLISHED, [(op.to_string(), count)]),
        }
    }
    // An op that is newer than any plugin has the same cause and way out as the opset itself.
    if let Some(opset) = refusals.iter().flatten().find(|it| it.0.name == TOO_NEW.name).cloned() {
        let newer = refusals.iter_mut().flatten().filter(|it| it.0.name == NEWER_OP.name);
        newer.for_each(|refusal| *refusal = opset.clone());
    }
    if refusals.iter().any(|refusals| !refusals.is_empty()) {
        for (site, node) in graphs::nodes(scopes) {
            for (kind, certainty, message) in &refusals[node.op.index()] {
                found.add(site, kind, *certainty, message.clone());
            }
        }
    }
    readers
}

impl Lookup<'_> {
    fn judge_imports(&self, used: &[&Op], found: &mut Found) {
        let is_ordinary = |op: &&Op| op.domain.is_empty() && !is_own_type(&op.op_type);
        if self.written.len() < 2 || !used.iter().any(is_ordinary) {
            return;
        }
        let mut domains =
            Vec::from_iter(self.written.keys().map(|domain| shortened(in_full(domain))));
        domains.sort_unstable();
        let (certainty, atc) = up_to(Release::V9_1, self.setting.release);
        let (count, names) = (domains.len(), domains[..domains.len().min(12)].join(", "));
        let message = format!("the model imports {count} domains ({names}), and {atc} allows one");
        found.add(Site::MODEL, &SEVERAL_DOMAINS, certainty, message);
    }

    fn spelling(&self, op: &Op) -> Option<(&'static Kind, Certainty, Rc<str>)> {
        let is_unmatched = op.domain == "ai.onnx" && !self.written.contains_key("ai.onnx");
        (is_unmatched && !is_own_type(&op.op_type)).then(|| {
            let (certainty, atc) = up_to(Release::V9_1, self.setting.release);
            let message = format!(
                "a node names its domain `ai.onnx` and the model imports it with an empty name, \
                 which {atc} takes for another domain"
            );
            (&SPELLING, certainty, message.into())
        })
    }

    fn outcome(&self, op: &Op) -> Outcome {
        let refused =
            |kind, certainty, text: String| Outcome::Refused(kind, certainty, text.into());
        let (domain, op_type) = (op.canonical_domain(), op.op_type.as_str());
        if is_own_type(op_type) {
            return Outcome::Read(
                plugins::check_for(op_type).map(|check| Reader { check, opset: 0 }),
            );
        }
        let Some(&opset) = self.imports.get(domain) else {
            let message =
                format!("the model does not import the domain {}", quoted(in_full(domain)));
            return refused(&NOT_IMPORTED, Certain, message);
        };
        let key = || format!("{}::{opset}::{op_type}", in_full(domain));
        if !self.setting.user_keys.is_empty() && self.setting.user_keys.contains(&&*key()) {
            return Outcome::Read(None);
        }
        // ONNX's own ops, by the opset that brought them.
        let first_opset =
            || Schema::versions(op_type).next().filter(|_| domain.is_empty()).map(|it| it.version);
        let is_newer =
            || first_opset().is_some_and(|first| (NEWEST_OPSET + 1..=opset).contains(&first));
        let name = op.to_string();
        match Plugin::find(&name) {
            Some(plugin) if plugin.takes(opset) => {
                Outcome::Read(plugins::check_for(op_type).map(|check| Reader { check, opset }))
            }
            _ if is_newer() => {
                let message =
                    format!("opset {opset}: atc reads up to {NEWEST_OPSET}, and {name} is newer");
                refused(&NEWER_OP, Likely, message)
            }
            Some(plugin) => self.other_opset(plugin, opset, first_opset().is_some()),
            None if op_type.starts_with("NPU") && matches!(domain, "" | "npu") => Outcome::Unknown,
            None if self.functions.contains(op) => {
                refused(&FUNCTION, Likely, "atc does not read the model's own functions".into())
            }
            None => {
                let kind = match (domain, op_type) {
                    ("", "Loop" | "Scan" | "SequenceMap") => &LOOP,
                    ("", _) if QUANTIZATION_OPS.contains(&op_type) => &QUANTIZATION,
                    _ if domain.starts_with("com.microsoft") => &RUNTIME_OP,
                    _ => &NO_PLUGIN,
                };
                let message = format!(
                    "atc has no published plugin for {}{}",
                    shortened(&key()),
                    self.own_keys(op_type)
                );
                refused(kind, Likely, message)
            }
        }
    }

    fn other_opset(&self, plugin: Plugin, opset: i64, is_standard: bool) -> Outcome {
        let follows_onnx = is_standard || plugin.opsets().max() == Some(NEWEST_OPSET);
        let (kind, message) = if opset > NEWEST_OPSET && follows_onnx {
            (&TOO_NEW, format!("opset {opset}: atc reads up to {NEWEST_OPSET}"))
        } else if opset < OLDEST_OPSET && is_standard {
            (&TOO_OLD, format!("opset {opset}: atc reads from {OLDEST_OPSET}"))
        } else {
            let (op, opsets) = (plugin.op, plugin.opsets_in_words());
            let noun = if plugin.opsets().count() == 1 { "opset" } else { "opsets" };
            (&OTHER_OPSET, format!("opset {opset}: atc reads {op} only at {noun} {opsets}"))
        };
        // A table of 2023 lists these two keys, and the plugins before 8.5 are not published.
        let was_listed = opset == 18 && matches!(plugin.op, "ReduceL1" | "ReduceL2");
        let is_doubtful = was_listed && self.setting.release < Release::V8_5;
        Outcome::Refused(kind, if is_doubtful { Likely } else { Certain }, message.into())
    }

    /// The end of a sentence about the keys that the user's plugins have for this type.
    fn own_keys(&self, op_type: &str) -> String {
        let keys = self.setting.user_keys.iter().copied();
        match Vec::from_iter(keys.filter(|key| key.rsplit("::").next() == Some(op_type))) {
            keys if keys.is_empty() => String::new(),
            keys => format!(", and yours takes only {}", shortened(&keys.join(", "))),
        }
    }
}

fn in_full(domain: &str) -> &str {
    if domain.is_empty() { "ai.onnx" } else { domain }
}
