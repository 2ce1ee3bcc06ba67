//! The ops that atc's parser makes of an ONNX model, where they are not those of the lowering.

use foldhash::{HashMap, HashSet};
use opwright_atc::Outline;
use opwright_atc::parser::{Plugin, or_repair};
use opwright_check::Checker;
use opwright_ir::DataType;
use opwright_lower::Compiler;
use opwright_onnx::{AttrValue, ElementType, Model, NameId, Node, Opset, Schema};
use opwright_report::{Diagnostic, Report, counted, listed, quoted, rules};
use opwright_target::{Soc, replacements_of};

use super::Run;

rules! {
    /// atc gives some indices as int32 where ONNX has int64, and a node mixes them with int64.
    ///
    /// This holds for TopK, Multinomial and, before the Ascend 950, ArgMin. atc adds no Cast, and
    /// ops such as Add and Concat have been reported to refuse the mix. Put a Cast to int64 right
    /// after the node that makes the indices. Where `shapes` shows int64, it follows ONNX.
    Warning INT32_INDICES = "int32-indices";
}

/// Where a plugin makes several ops, these only prepare operands. The lowering has other uses for
/// ops of the same types.
const HELPERS: &str = "Add Adds BroadcastTo Cast Concat Div Fill Mod Mul Muls Slice Split Sub \
    Transpose";

#[derive(Default)]
pub(super) struct AtcOps<'a> {
    /// `None` if the model is not ONNX, so that GE gets the lowering's own ops.
    model: Option<&'a Model>,
    /// The nodes and the op types that `--keep_dtype` names.
    kept: [HashSet<&'a str>; 2],
    /// The nodes that work in int32 where ONNX has int64.
    narrow_nodes: HashSet<&'a str>,
    /// Each tensor that is int32 instead of int64, with the node at which that began.
    narrow_tensors: HashMap<NameId, &'a Node>,
    /// The nodes that are given both, each with the node that its int32 comes from.
    mixers: Vec<(&'a Node, &'a Node)>,
}

impl<'a> AtcOps<'a> {
    pub fn new(run: &Run<'a>, checker: &Checker) -> Self {
        let kept = run.flags.command.as_ref().map(|command| command.kept_dtypes());
        let kept = kept.unwrap_or_default().map(HashSet::from_iter);
        let mut ops = Self { model: run.model.onnx(), kept, ..Self::default() };
        let Some(model) = ops.model else { return ops };
        if !ops.kept[0].is_empty() {
            // The lowering has other names than atc for unnamed and nested nodes.
            let kept = Outline::named_nodes(model).filter(|it| ops.kept[0].contains(&*it.0));
            ops.kept[0] = kept.map(|(_, node, _)| model.name_of(node)).collect();
        }
        let has = |op_type: &str| model.ops.iter().any(|op| op.op_type == op_type);
        if ["TopK", "ArgMin", "Multinomial"].into_iter().any(has) {
            let mut chips = checker.chips().peekable();
            let is_recent = chips.peek().is_some() && chips.all(Soc::is_register_based);
            model.graph.all_nodes().for_each(|node| ops.follow_indices(model, node, is_recent));
        }
        if has("NonZero") {
            ops.merge_casts_into_non_zero(model);
        }
        ops
    }

    fn follow_indices(&mut self, model: &'a Model, node: &'a Node, is_recent: bool) {
        let (op, opset) = (&model[node.op], Opset::version_in(&model.opsets, "").unwrap_or(0));
        let schema = Schema::find(&op.op_type, opset).filter(|_| op.canonical_domain().is_empty());
        let Some(schema) = schema else { return };
        let indices = match schema.op_type {
            "TopK" => node.outputs.get(1),
            "ArgMin" if !is_recent => node.outputs.first(),
            "Multinomial" if names_dtype(node, "dtype", DataType::INT64) => node.outputs.first(),
            _ => None,
        };
        if let Some(&indices) = indices.filter(|name| name.is_present()) {
            self.narrow_tensors.insert(indices, node);
            self.narrow_nodes.extend((schema.op_type == "ArgMin").then(|| model.name_of(node)));
        }
        if !node.inputs.iter().any(|name| self.narrow_tensors.contains_key(name)) {
            return;
        }
        // ONNX's type variables say which of the node's tensors have one dtype.
        let mut is_mixed = false;
        for (variable, types) in schema.type_sets.iter().enumerate() {
            let inputs = node.inputs.iter().enumerate().filter(|(at, name)| {
                name.is_present() && schema.input(*at).is_some_and(|it| it.variable == variable)
            });
            let origins = Vec::from_iter(inputs.map(|it| self.narrow_tensors.get(it.1).copied()));
            let origin = origins.iter().find_map(|&origin| origin);
            let Some(origin) =
                origin.filter(|_| types.iter().any(|it| it.dtype() == Some(DataType::INT32)))
            else {
                continue;
            };
            if origins.iter().any(Option::is_none) {
                // GE takes each bound of a slice in a dtype of its own.
                is_mixed = schema.op_type != "Slice";
                self.mixers.extend(is_mixed.then_some((node, origin)));
                continue;
            }
            for (at, &name) in node.outputs.iter().enumerate() {
                if name.is_present() && schema.output(at).is_some_and(|it| it.variable == variable)
                {
                    self.narrow_tensors.insert(name, origin);
                }
            }
        }
        if !is_mixed && !schema.op_type.starts_with("Cast") {
            self.narrow_nodes.insert(model.name_of(node));
        }
    }

    /// GE's NonZeroFusionPass lets NonZero give int32 if a Cast to int32 follows.
    fn merge_casts_into_non_zero(&mut self, model: &'a Model) {
        let of_type = |op_type| {
            model.graph.all_nodes().filter(move |node: &&Node| model[node.op].op_type == op_type)
        };
        let casts = of_type("Cast").filter(|node| names_dtype(node, "to", DataType::INT32));
        let cast = HashSet::from_iter(casts.flat_map(|node| &node.inputs));
        let merged = of_type("NonZero").filter(|it| it.outputs.iter().any(|y| cast.contains(y)));
        self.narrow_nodes.extend(merged.map(|node| model.name_of(node)));
    }

    /// Where the narrow indices meet others, and where they leave the model.
    pub fn report(&self, path: &str) -> Report {
        let mut report = Report::default();
        let Some(model) = self.model else { return report };
        for op_type in ["TopK", "ArgMin", "Multinomial"] {
            let mixers = self.mixers.iter().filter(|it| model[it.1.op].op_type == op_type);
            let found = mixed(model, &Vec::from_iter(mixers.copied()));
            report.diagnostics.extend(found.map(|it| Diagnostic { file: Some(path.into()), ..it }));
        }
        let outputs = model.graph.outputs.iter().map(|output| output.name);
        let outputs = outputs.filter(|name| self.narrow_tensors.contains_key(name));
        let outputs = Vec::from_iter(outputs.map(|name| quoted(&model.names[name])));
        if !outputs.is_empty() {
            let outputs = listed(&outputs, ", ");
            report
                .notes
                .remark(format!("{path}: atc gives {outputs} as int32, where ONNX has int64"));
        }
        report
    }
}

impl Compiler for AtcOps<'_> {
    fn makes(&self, node_type: &str, op_type: &str) -> bool {
        if self.model.is_none() || node_type == op_type && !is_onnx_own(node_type) {
            return true;
        }
        let Some(plugin) = Plugin::find(node_type) else { return !is_onnx_own(node_type) };
        let is_helper = node_type != op_type && HELPERS.split(' ').any(|it| it == op_type);
        let becomes = |made| {
            made == op_type
                || replacements_of(made).contains(&op_type)
                // For matrices of rank 2, GE itself turns the one into the other.
                || (made, op_type) == ("BatchMatMulV2", "MatMulV2")
        };
        (!is_helper || plugin.ge_ops().count() == 1) && plugin.ge_ops().any(becomes)
    }

    fn keeps_dtype(&self, node: &str, op_type: &str) -> bool {
        self.kept[0].contains(node) || self.kept[1].contains(op_type)
    }

    fn narrows(&self, node: &str) -> bool {
        self.narrow_nodes.contains(node)
    }
}

/// Any other op was lowered by the user, who knows what their own plugin makes of it.
fn is_onnx_own(node_type: &str) -> bool {
    ["ai.onnx.", "com.microsoft"].iter().any(|domain| node_type.starts_with(domain))
        || Schema::versions(node_type).next().is_some()
}

fn names_dtype(node: &Node, attr: &str, dtype: DataType) -> bool {
    let Some(&AttrValue::Int(code)) = node.attr(attr) else { return false };
    code.try_into().is_ok_and(|code| ElementType(code).dtype() == Some(dtype))
}

fn mixed(model: &Model, mixers: &[(&Node, &Node)]) -> Option<Diagnostic> {
    let (&(first, origin), others) = mixers.split_first()?;
    let (maker, mixer) = (&model[origin.op].op_type, &model[first.op].op_type);
    let mut message =
        format!("atc gives the indices of {maker} as int32, and {mixer} mixes them with int64");
    let mut notes = Vec::new();
    if !others.is_empty() {
        message += &format!(" ({})", counted(mixers.len(), "node"));
        let names = Vec::from_iter(others.iter().map(|it| model.name_of(it.0)));
        notes.push(format!("also at {}", listed(&names, ", ")));
    }
    let help = format!("put a Cast to int64 right after {}", quoted(model.name_of(origin)));
    let help = or_repair(&help, "cast-indices");
    let node = Some(model.name_of(first).into());
    Some(Diagnostic { node, notes, ..INT32_INDICES.raise(message).help(help) })
}
