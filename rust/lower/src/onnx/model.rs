//! A model's inputs and outputs, and what must hold of it before any node is lowered.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use opwright_ir::DataType;
use opwright_onnx::{Dimension, NameId, Node, Opset, Type, ValueInfo};
use opwright_report::{Report, quoted};

use super::inlining::Functions;
use super::scope::{Pass, Scope};
use super::survey::{FrontEnd, Survey};
use super::{Extensions, order, remarks};
use crate::{Builder, InputDim, Lowered, Model, ModelInput, Program, UnknownOutputs, Value};

pub struct OnnxModel<E> {
    model: opwright_onnx::Model,
    extensions: E,
    name: String,
    functions: Functions,
    node_count: usize,
    inputs: Vec<ModelInput>,
    /// The declarations of `inputs`.
    declared_inputs: Vec<ValueInfo>,
    outputs: Vec<NameId>,
    /// Which nodes are lowered, once outputs have been selected.
    needed: Option<Vec<bool>>,
}

impl<E: Extensions> OnnxModel<E> {
    /// Takes the model that was read from `path`, or says in a sentence why it is not whole.
    pub fn new(
        mut model: opwright_onnx::Model,
        path: &Path,
        extensions: E,
    ) -> Result<Self, String> {
        require_opsets(&model)?;
        order::sort(&mut model)?;
        let functions = Functions::of(&model);
        let node_count = functions.inlined_size(&model)?;
        let graph = &model.graph;
        let mut seen = HashSet::default();
        if let Some(input) = graph.inputs.iter().find(|input| !seen.insert(input.name)) {
            let name = quoted(&model.names[input.name]);
            return Err(format!("two of the model's inputs have the same name, {name}"));
        }
        if graph.outputs.is_empty() {
            return Err("the model has no outputs".into());
        }
        // An initializer is a constant, even if it is also listed as an input.
        for tensor in graph.initializers.iter().chain(&graph.sparse_initializers) {
            seen.remove(&tensor.name);
        }
        let declared_inputs: Vec<_> =
            graph.inputs.iter().filter(|input| seen.contains(&input.name)).cloned().collect();
        Ok(Self {
            name: match graph.name.as_str() {
                "" => path.file_stem().unwrap_or_default().to_string_lossy().into(),
                name => name.into(),
            },
            inputs: declared_inputs.iter().map(|input| model_input(&model, input)).collect(),
            outputs: graph.outputs.iter().map(|output| output.name).collect(),
            needed: None,
            declared_inputs,
            node_count,
            functions,
            extensions,
            model,
        })
    }

    /// The tensor that `--out_nodes` means by `node:index`, or by its own name.
    fn selected(&self, entry: &str, nodes: &HashMap<&str, &Node>) -> Option<NameId> {
        if let Some((node, index)) = entry.rsplit_once(':')
            && let (Some(node), Ok(index)) = (nodes.get(node), index.parse::<usize>())
        {
            return node.outputs.get(index).copied().filter(|output| output.is_present());
        }
        self.model.names.find(entry).filter(|&id| self.produced().any(|output| output == id))
    }

    fn produced(&self) -> impl Iterator<Item = NameId> {
        let outputs = self.model.graph.nodes.iter().flat_map(|node| &node.outputs);
        outputs.copied().filter(|output| output.is_present())
    }
}

impl<E: Extensions> Model for OnnxModel<E> {
    fn name(&self) -> &str {
        &self.name
    }

    fn node_count(&self) -> usize {
        self.node_count
    }

    fn onnx(&self) -> Option<&opwright_onnx::Model> {
        Some(&self.model)
    }

    fn inputs(&self) -> &[ModelInput] {
        &self.inputs
    }

    fn select_outputs<'a>(&mut self, entries: &[&'a str]) -> Result<(), UnknownOutputs<'a>> {
        let nodes = &self.model.graph.nodes;
        let named = nodes.iter().filter(|node| !node.name.is_empty());
        let by_name = named.clone().map(|node| (node.name.as_str(), node)).collect();
        let find = |entry: &&str| self.selected(entry, &by_name);
        let Some(outputs) = entries.iter().map(find).collect::<Option<Vec<_>>>() else {
            let tensors = self.produced().map(|id| self.model.names[id].to_string());
            return Err(UnknownOutputs {
                entries: entries.iter().copied().filter(|entry| find(entry).is_none()).collect(),
                known: tensors.chain(named.map(|node| format!("{}:0", node.name))).collect(),
            });
        };
        self.needed = Some(order::needed(nodes, outputs.iter().copied()));
        self.outputs = outputs;
        Ok(())
    }

    fn remarks(&self) -> Report {
        remarks::weight_notes(&self.model.weights).into()
    }

    fn weight_files(&self) -> Vec<PathBuf> {
        self.model.weights.external_files()
    }

    fn lower<'b>(
        &self,
        builder: &'b Builder,
        inputs: &[Value<'b>],
        trusts_dims: bool,
    ) -> Lowered<Vec<(String, Value<'b>)>> {
        self.extensions.begin_pass(self.node_count)?;
        let inputs: Vec<_> = self.declared_inputs.iter().zip(inputs.iter().copied()).collect();
        let mut pass = Pass::new(builder, &self.model, &self.functions, &self.extensions);
        pass.declarations.learn_from(&inputs, trusts_dims);
        let values = Scope::lower_model(&pass, &inputs, self.needed.as_deref(), &self.outputs)?;
        Ok(self.outputs.iter().map(|&id| self.model.names[id].to_string()).zip(values).collect())
    }

    fn survey<'a>(
        &'a self,
        program: &'a Program,
        is_watched: &dyn Fn(&Node) -> bool,
    ) -> Option<Survey<'a>> {
        let Self { model, functions, extensions, declared_inputs: inputs, needed, .. } = self;
        let nodes = model.graph.nodes.iter().enumerate();
        let nodes = nodes.filter(|&(at, _)| needed.as_ref().is_none_or(|needed| needed[at]));
        let front_end = FrontEnd { model, functions, extensions, inputs };
        Survey::new(front_end, nodes.map(|(_, node)| node), program, is_watched)
    }
}

fn require_opsets(model: &opwright_onnx::Model) -> Result<(), String> {
    let imports = model.functions.iter().map(|function| &function.opsets);
    let mut versions = imports.chain([&model.opsets]).filter_map(|it| Opset::version_in(it, ""));
    if let Some(version) = versions.find(|&version| version < 1) {
        return Err(format!("the model imports opset {version}, but ONNX's opsets start at 1"));
    }
    if Opset::version_in(&model.opsets, "").is_some() {
        return Ok(());
    }
    let lacking = model.functions.iter().filter(|it| Opset::version_in(&it.opsets, "").is_none());
    let graphs = [&model.graph].into_iter().chain(lacking.map(|function| &function.body));
    let mut ops = graphs.flat_map(|graph| graph.all_nodes()).map(|node| &model[node.op]);
    match ops.find(|op| op.canonical_domain().is_empty()) {
        Some(op) => Err(format!(
            "the model has a {} node, but imports no default opset",
            quoted(&op.op_type)
        )),
        None => Ok(()),
    }
}

fn model_input(model: &opwright_onnx::Model, input: &ValueInfo) -> ModelInput {
    let name = model.names[input.name].to_string();
    let Type::Tensor { element, dims } = &input.value_type else {
        return ModelInput { name, dtype: DataType::UNDEFINED, dims: None };
    };
    let dim = |dim: &Dimension| match *dim {
        Dimension::Value(size @ 0..) => InputDim::Fixed(size),
        Dimension::Named(name) => InputDim::Named(model.names[name].to_string()),
        _ => InputDim::Unknown,
    };
    let dtype = element.dtype().unwrap_or(DataType::UNDEFINED);
    ModelInput { name, dtype, dims: dims.as_ref().map(|dims| dims.iter().map(dim).collect()) }
}
