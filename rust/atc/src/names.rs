//! The flags that name inputs, nodes and outputs of the model.

use std::collections::{HashMap, HashSet};

use opwright_report::{Diagnostic, counted, did_you_mean, quoted};

use crate::command::{DOUBTFUL_FLAG, FLAG_CONFLICT, FLAG_VALUE, IGNORED_FLAG, choose};
use crate::faults::Faults;
use crate::flags::OUTPUT_TYPES;
use crate::model_flags::{NOT_IN_MODEL, not_an_input};
use crate::outline::OutlineNode;
use crate::{ModelFlags, Outline};

/// GE's op for one of these can have outputs that the ONNX node leaves out.
const WITH_OPTIONAL_OUTPUTS: &str = "BatchNormalization Dropout GRU GroupNormalization \
    InstanceNormalization LSTM LayerNormalization MaxPool RNN Unique";

/// Judges these flags and the names in side files, against the model if it is at hand.
///
/// Under an atc command, the result is the tensors that `--out_nodes` selects, if all are known.
/// Without one, `--out_nodes` may name any tensor, and is left to the lowering.
pub fn check<'a>(
    flags: &ModelFlags,
    model: Option<&Outline<'a>>,
    found: &mut Vec<Diagnostic>,
) -> Option<Vec<&'a str>> {
    for mentions in flags.command.iter().flat_map(|command| &command.mentions) {
        mentions.check(model, found);
    }
    if flags.is_atc() && flags.framework == "1" {
        return None;
    }
    let faults = &mut Faults::new(flags, found);
    check_fp16_inputs(model, faults);
    check_layouts("is_input_adjust_hw_layout", "input_fp16_nodes", faults);
    check_layouts("is_output_adjust_hw_layout", "out_nodes", faults);
    let selected = flags.is_atc().then(|| select_outputs(model, faults)).flatten();
    check_output_types(selected.as_deref(), faults);
    selected?.into_iter().map(|output| output.tensor).collect()
}

/// Whether [`check`] has any name to look for in the model.
pub fn are_given(flags: &ModelFlags) -> bool {
    flags.command.as_ref().is_some_and(|command| !command.mentions.is_empty())
        || ["input_fp16_nodes", OUT_NODES].iter().any(|flag| !flags.get(flag).is_empty())
}

fn items(value: &str, separator: char) -> impl Iterator<Item = &str> {
    value.split(separator).filter(move |_| !value.is_empty())
}

fn check_fp16_inputs(model: Option<&Outline>, faults: &mut Faults) {
    const FLAG: &str = "input_fp16_nodes";
    let inputs: HashSet<&str> = model.iter().flat_map(|it| &it.inputs).copied().collect();
    for name in items(faults.flags.get(FLAG), ';').filter(|name| !inputs.contains(name)) {
        let fault = match model {
            _ if faults.is_full() => return,
            _ if name.is_empty() => empty_item(FLAG).ge_code("E10016"),
            Some(model) => not_an_input(FLAG, name, &model.inputs, Some(model)),
            None => continue,
        };
        let help = name.contains([',', ' ']).then(|| "put `;` and no space between names".into());
        faults.add(FLAG, name, fault.maybe_help(help));
    }
}

fn empty_item(flag: &str) -> Diagnostic {
    FLAG_VALUE.raise(format!("--{flag} has an empty entry")).help("remove the spare `;`")
}

/// A list of `true` and `false`, one for each entry of another flag.
fn check_layouts(flag: &str, other: &str, faults: &mut Faults) {
    let value = faults.flags.get(flag);
    for item in items(value, ',').map(str::trim).filter(|it| !matches!(*it, "true" | "false")) {
        let message = format!("--{flag} has {}, where true or false is expected", quoted(item));
        faults.add(flag, item, FLAG_VALUE.raise(message).ge_code("E10005"));
    }
    let entries = items(faults.flags.get(other), ';').count();
    if let Some(spare) = items(value, ',').nth(entries).filter(|_| entries > 0) {
        let names = counted(entries, "name");
        let message = format!("atc ignores the rest of --{flag}, as --{other} has only {names}");
        faults.add(flag, spare, IGNORED_FLAG.raise(message));
    }
}

struct Output<'a> {
    /// The node and which of its outputs, if that is known.
    port: Option<(String, usize)>,
    tensor: Option<&'a str>,
}

fn read_index(flag: &str, text: &str, faults: &mut Faults) -> Option<usize> {
    let code = match text.parse::<i32>() {
        _ if text.is_empty() => "E10014",
        _ if !text.bytes().all(|byte| byte.is_ascii_digit()) => "E10001",
        Ok(index) => return Some(index as usize),
        Err(_) => "E10013",
    };
    let message = format!("--{flag} has {}, where an output's index is expected", quoted(text));
    faults.add(flag, text, FLAG_VALUE.raise(message).ge_code(code));
    None
}

const OUT_NODES: &str = "out_nodes";

/// `None` if the flag is at fault, or not known.
fn select_outputs<'a>(model: Option<&Outline<'a>>, faults: &mut Faults) -> Option<Vec<Output<'a>>> {
    let (flags, errors_before) = (faults.flags, faults.errors());
    let value = &*flags.out_nodes;
    if value.is_empty() {
        return flags.lacks(OUT_NODES).then(Vec::new);
    }
    // Only the parsers of Caffe and ONNX know tensors by name.
    let by_node = flags.framework == "3" || value.split(';').next()?.contains(':');
    let index = model.map(Index::new);
    let mut outputs = Vec::new();
    for item in value.split(';') {
        if faults.is_full() {
            break;
        }
        let malformed = |cause: &str| {
            let message = format!("--{OUT_NODES} has {}, {cause}", quoted(item));
            FLAG_VALUE.raise(message).ge_code("E10001")
        };
        let fault = match (&Vec::from_iter(item.splitn(3, ':'))[..], &index) {
            ([""], _) if by_node => empty_item(OUT_NODES).ge_code("E10001"),
            ([""], _) => empty_item(OUT_NODES),
            ([_, _, _], _) => malformed("with more than one colon").help("put `;` between outputs"),
            ([_], _) if by_node => malformed("where `node:index` is expected")
                .help("write all outputs as `node:index`, or all as names of the model's outputs"),
            ([_, _], _) if !by_node => malformed("where the name of an output is expected")
                .help("write all outputs as `node:index`, or all as names of the model's outputs"),
            (&[node, text], model) => {
                if let Some(index) = read_index(OUT_NODES, text, faults) {
                    let tensor = model.as_ref().and_then(|it| it.port(node, index, text, faults));
                    outputs.push(Output { port: Some((node.into(), index)), tensor });
                }
                continue;
            }
            (_, None) => {
                outputs.push(Output { port: None, tensor: None });
                continue;
            }
            (_, Some(model)) => match model.output(item) {
                Ok(output) => {
                    outputs.push(output);
                    continue;
                }
                Err(fault) => *fault,
            },
        };
        faults.add(OUT_NODES, item, fault);
    }
    (faults.errors() == errors_before).then_some(outputs)
}

/// An outline, for many look-ups.
struct Index<'m, 'a> {
    model: &'m Outline<'a>,
    inputs: HashSet<&'a str>,
    nodes: HashMap<&'m str, &'m OutlineNode<'a>>,
    outputs: HashMap<&'a str, Option<(&'m str, usize)>>,
}

impl<'m, 'a> Index<'m, 'a> {
    fn new(model: &'m Outline<'a>) -> Self {
        let mut outputs: HashMap<_, _> = model.outputs.iter().map(|&name| (name, None)).collect();
        for node in model.main_nodes() {
            for (index, tensor) in node.outputs.iter().enumerate() {
                outputs.entry(tensor).and_modify(|port| *port = Some((&*node.name, index)));
            }
        }
        let nodes = model.main_nodes().map(|node| (&*node.name, node)).collect();
        Self { model, inputs: model.inputs.iter().copied().collect(), nodes, outputs }
    }

    fn way_to(&self, tensor: &str) -> Option<String> {
        let (node, index) = self.model.producer(tensor)?;
        Some(format!("write {} for that tensor", quoted(&format!("{}:{index}", node.name))))
    }

    fn output(&self, name: &str) -> Result<Output<'a>, Box<Diagnostic>> {
        if let Some((&tensor, port)) = self.outputs.get_key_value(name) {
            let port = port.map(|(node, index)| (node.into(), index));
            return Ok(Output { port, tensor: Some(tensor) });
        }
        let as_node = || format!("write {} for that node", quoted(&format!("{name}:0")));
        let help = (self.way_to(name))
            .or_else(|| self.nodes.contains_key(name).then(as_node))
            .or_else(|| did_you_mean(name, self.model.outputs.iter().copied()));
        let message =
            format!("--{OUT_NODES} names {}, which is no output of the model", quoted(name));
        Err(NOT_IN_MODEL.raise(message).maybe_help(help).into())
    }

    /// The tensor of a node's output. `text` is how the index is written.
    fn port(&self, name: &str, index: usize, text: &str, faults: &mut Faults) -> Option<&'a str> {
        let (outputs, op_type) = match (self.inputs.get(name), self.nodes.get(name)) {
            (Some(input), _) => (std::slice::from_ref(input), ""),
            (None, Some(node)) => (&node.outputs[..], node.op_type),
            (None, None) => {
                let help =
                    (self.way_to(name)).or_else(|| did_you_mean(name, self.nodes.keys().copied()));
                let message =
                    format!("--{OUT_NODES} names {}, but the model has no such node", quoted(name));
                let fault = NOT_IN_MODEL.raise(message).ge_code("E10016").maybe_help(help);
                faults.add(OUT_NODES, name, fault);
                return None;
            }
        };
        if index >= outputs.len() {
            let (name, count) = (quoted(name), counted(outputs.len(), "output"));
            let message =
                format!("--{OUT_NODES} asks for output {index} of {name}, which has {count}");
            let may_have_more = WITH_OPTIONAL_OUTPUTS.split(' ').any(|other| other == op_type);
            let rule = if may_have_more { &DOUBTFUL_FLAG } else { &NOT_IN_MODEL };
            faults.add(OUT_NODES, text, rule.raise(message).ge_code("E10003").help("count from 0"));
        }
        outputs.get(index).copied().filter(|tensor| !tensor.is_empty())
    }
}

/// One type for all outputs, or `node:index:TYPE` for some of those that are `selected`.
fn check_output_types(selected: Option<&[Output]>, faults: &mut Faults) {
    const FLAG: &str = "output_type";
    let (value, release) = (faults.flags.get(FLAG), faults.flags.release);
    let check_type = |name: &str, faults: &mut Faults| {
        if let Some(fault) = choose(FLAG, OUTPUT_TYPES, name, release) {
            faults.add(FLAG, name, fault);
        }
    };
    if !value.contains(':') {
        return items(value, ':').for_each(|name| check_type(name, faults));
    }
    let ports: Option<HashSet<_>> = selected.and_then(|outputs| {
        outputs.iter().map(|it| it.port.as_ref().map(|(node, index)| (&**node, *index))).collect()
    });
    for item in value.split(';') {
        let [node, index, name] = Vec::from_iter(item.splitn(4, ':').map(str::trim))[..] else {
            let message =
                format!("--{FLAG} has {}, where `node:index:TYPE` is expected", quoted(item));
            let fault = if item.is_empty() { empty_item(FLAG) } else { FLAG_VALUE.raise(message) };
            faults.add(FLAG, item, fault.ge_code("E10001"));
            continue;
        };
        let index = read_index(FLAG, index, faults);
        check_type(name, faults);
        if let Some((index, ports)) = index.zip(ports.as_ref())
            && !ports.contains(&(node, index))
        {
            let port = quoted(&format!("{node}:{index}"));
            let message = format!("--{FLAG} names {port}, which --{OUT_NODES} does not select");
            let help = "name a node and an index that --out_nodes lists, or give one type for all";
            faults.add(FLAG, item, FLAG_CONFLICT.raise(message).ge_code("E10001").help(help));
        }
    }
}
