//! A whole atc command: the chip that it names, the file that it compiles, and one report of both.

use std::io;
use std::path::Path;
use std::sync::Arc;

use opwright_air::{LoadError, Loaded, Weights};
use opwright_atc::shapes::{self, DeclaredInput};
use opwright_atc::{Command, ModelFlags, ModelKind, Outline, OutlineNode, Task, names};
use opwright_check::Checker;
use opwright_graph::{BodyId, Graph, ValueId};
use opwright_ir::{Dim, TensorDesc};
use opwright_report::{Report, printable, quoted};
use opwright_target::{Inventory, OpenError, PrecisionMode, Target};

use crate::aipp;
use crate::dispatch::check_loaded;
use crate::file::extension;

/// What a command compiles.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Subject<'a> {
    Onnx(&'a Path),
    Mindir(&'a Path),
    Graph(&'a Path),
    OpList(&'a Path),
    /// A model of Caffe or TensorFlow.
    Foreign(&'a Path),
    /// The file is absent or not known, or the command compiles nothing.
    Nothing,
}

impl<'a> Subject<'a> {
    /// A telling extension outranks `--framework`, which is then reported as wrong.
    pub fn of(command: &'a Command) -> Self {
        let Some(path) = command.file("model") else {
            return command.file("singleop").map_or(Self::Nothing, Self::OpList);
        };
        match (&*extension(path), command.get("framework")) {
            ("mindir", _) => Self::Mindir(path),
            ("air", _) => Self::Graph(path),
            ("onnx", _) | (_, Some("5")) => Self::Onnx(path),
            (_, Some("1")) => Self::Graph(path),
            _ => Self::Foreign(path),
        }
    }
}

/// What a command asks to be checked against.
#[derive(Default)]
pub struct Setup {
    pub target: Option<Target>,
    pub mode: Option<PrecisionMode>,
    /// The faults of the words and the side files, and those that only the chip shows.
    pub report: Report,
}

impl Setup {
    pub fn of(command: &Command, inventory: &Inventory) -> io::Result<Self> {
        let mut setup = Self { report: command.report().clone(), ..Self::default() };
        if !matches!(command.task, Task::Compile | Task::Precheck | Task::SingleOp) {
            return Ok(setup);
        }
        let Report { diagnostics, notes, .. } = &mut setup.report;
        if let Some(name) = command.get("precision_mode").or(command.get("precision_mode_v2")) {
            setup.mode = PrecisionMode::from_name(name);
            if setup.mode.is_none() {
                notes.remark(format!("not judged: what the precision mode {name} does to dtypes"));
            }
        }
        let Some(name) = command.get("soc_version") else { return Ok(setup) };
        match Target::open(name, inventory) {
            Ok(target) => match target.soc() {
                Some(soc) => {
                    diagnostics
                        .extend(command.check_chip(&soc.family, [soc.ai_cores, soc.vector_cores]));
                    setup.target = Some(target);
                }
                None => {
                    diagnostics.push(command.unknown_chip(format!("{} is no chip", quoted(name))))
                }
            },
            Err(OpenError::UnknownName(reason)) => diagnostics.push(command.unknown_chip(reason)),
            Err(OpenError::File(cause)) => return Err(cause),
        }
        Ok(setup)
    }
}

/// Judges the flags for a model as far as that is possible without it.
pub fn check_without_model(flags: &ModelFlags, checker: &Checker) -> Report {
    let mut report = Report::default();
    let Some(command) = &flags.command else { return report };
    match (command.task, Subject::of(command)) {
        (Task::Compile | Task::Precheck, subject) => {
            shapes::check_alone(flags, &mut report.diagnostics);
            names::check(flags, None, &mut report.diagnostics);
            report.append(aipp::check_named(flags, |_| None, checker));
            if let Subject::Foreign(path) = subject {
                let path = path.to_string_lossy();
                let reason = "Opwright reads no models of Caffe or TensorFlow";
                report.notes.remark(format!("not read: {} ({reason})", printable(&path)));
            }
        }
        (Task::Inspect, _) => report.notes.remark("not read: the file in --om"),
        _ => {}
    }
    report
}

/// Checks an `.air` file with the shapes that the flags give it.
pub fn check_graph(path: &Path, flags: &ModelFlags, checker: &mut Checker) -> io::Result<Report> {
    let mut report = Report { file_count: 1, ..Report::default() };
    report.diagnostics.extend(flags.check_framework(ModelKind::Graph));
    let mut loaded = match opwright_air::load(path, Weights::Find) {
        Ok(loaded) => loaded,
        Err(LoadError::Io(cause)) => return Err(cause),
        Err(LoadError::Damaged(fault)) => {
            report.diagnostics.push(fault.ge_code("E10041"));
            report.append(check_without_model(flags, checker));
            return Ok(report);
        }
    };
    let aipp =
        aipp::check_named(flags, |format| aipp::inputs_of(&loaded.graph, flags, format), checker);
    apply_shapes(&mut loaded, flags, &mut report);
    report.append(check_loaded(loaded, path, checker));
    report.append(aipp);
    Ok(Report { file_count: 1, ..report })
}

fn outline(graph: &Graph) -> Outline<'_> {
    let inputs = graph.inputs(BodyId::ROOT).into_iter().map(|id| graph[id].name()).collect();
    let nodes = graph.all_nodes().map(|(_, node)| OutlineNode {
        name: node.name().into(),
        op_type: node.op_type(),
        is_nested: node.body() != BodyId::ROOT,
        ..OutlineNode::default()
    });
    let ge_types = graph.all_nodes().map(|(_, node)| node.op_type().into()).collect();
    Outline { inputs, outputs: Vec::new(), nodes: nodes.collect(), ge_types: Some(ge_types) }
}

fn apply_shapes(Loaded { graph, .. }: &mut Loaded, flags: &ModelFlags, report: &mut Report) {
    let inputs = graph.inputs(BodyId::ROOT).into_iter().filter_map(|node| {
        Some((ValueId { node, slot: 0 }, graph[node].outputs().first()?.desc().clone()))
    });
    let inputs = Vec::from_iter(inputs);
    let declared = Vec::from_iter(inputs.iter().map(|(id, desc)| DeclaredInput {
        name: graph[id.node].name(),
        dims: desc.dims().map(|dims| dims.iter().map(|dim| dim.size()).collect()),
    }));
    let outline = outline(graph);
    let given = shapes::resolve(&declared, Some(&outline), flags, &mut report.diagnostics).given;
    names::check(flags, Some(&outline), &mut report.diagnostics);

    for ((id, own), dims) in inputs.into_iter().zip(given) {
        let Some(dims) = dims else { continue };
        let narrows = |own: &[Dim]| {
            own.len() == dims.len()
                && own.iter().zip(&dims).all(|(own, &dim)| own.meet(dim).is_some())
        };
        // The graph's other descs were written for its own shapes, and would contradict any other.
        if own.is_own_origin() && own.dims().is_none_or(|own| narrows(&own)) {
            let desc = TensorDesc::from_dims(Some(&dims), own.dtype, own.format);
            graph.declare(id, Arc::new(desc)).expect("an output of an input");
        } else {
            let name = quoted(graph[id.node].name());
            report
                .notes
                .remark(format!("not judged: the other shape that --input_shape gives {name}"));
        }
    }
}
