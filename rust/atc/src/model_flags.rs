//! The flags that say how a model is to be read.

use std::sync::Arc;

use opwright_report::{Diagnostic, Severity, did_you_mean, quoted, rules};

use crate::command::{DOUBTFUL_FLAG, FLAG_VALUE};
use crate::{Command, Outline, Release};

rules! {
    /// A flag names an input, node or output that the model does not have.
    ///
    /// For example, `--input_shape="data:1,3,224,224"` is an error when the model's input is called
    /// `images`. `opwright show MODEL` lists the names.
    Error NOT_IN_MODEL = "not-in-model";
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ModelKind {
    Onnx,
    Mindir,
    Graph,
}

/// The flags as atc spells them. An empty one is not given.
#[derive(Clone, Debug, Default)]
pub struct ModelFlags {
    pub input_shape: String,
    pub input_shape_range: String,
    pub input_format: String,
    pub dynamic_batch_size: String,
    pub dynamic_image_size: String,
    pub dynamic_dims: String,
    pub out_nodes: String,
    pub framework: String,
    pub release: Release,
    /// The command that they are from, which has all other flags and the place of each.
    pub command: Option<Arc<Command>>,
}

impl From<Arc<Command>> for ModelFlags {
    fn from(command: Arc<Command>) -> Self {
        let get = |flag| command.get(flag).unwrap_or_default().to_owned();
        Self {
            input_shape: get("input_shape"),
            input_shape_range: get("input_shape_range"),
            input_format: get("input_format"),
            dynamic_batch_size: get("dynamic_batch_size"),
            dynamic_image_size: get("dynamic_image_size"),
            dynamic_dims: get("dynamic_dims"),
            out_nodes: get("out_nodes"),
            framework: get("framework"),
            release: command.release,
            command: Some(command),
        }
    }
}

impl ModelFlags {
    /// Whether the flag is certainly not given. In a script, an empty one may be only unknown.
    pub fn lacks(&self, flag: &str) -> bool {
        self.get(flag).is_empty() && self.command.as_ref().is_none_or(|it| it.lacks(flag))
    }

    /// Whether the flag is certainly not given, or has a value that is known and not at fault.
    pub fn knows(&self, flag: &str) -> bool {
        self.lacks(flag) || !self.get(flag).is_empty()
    }

    /// Whether the user asks for the verdict of atc itself.
    pub fn is_atc(&self) -> bool {
        self.command.as_ref().is_some_and(|command| command.is_atc())
    }

    /// The value of any flag. It is empty if the flag is not given, or its value is not known.
    pub fn get(&self, flag: &str) -> &str {
        match flag {
            "input_shape" => &self.input_shape,
            "input_shape_range" => &self.input_shape_range,
            "input_format" => &self.input_format,
            "dynamic_batch_size" => &self.dynamic_batch_size,
            "dynamic_image_size" => &self.dynamic_image_size,
            "dynamic_dims" => &self.dynamic_dims,
            "out_nodes" => &self.out_nodes,
            "framework" => &self.framework,
            _ => self.command.as_ref().and_then(|command| command.get(flag)).unwrap_or_default(),
        }
    }

    /// Puts `fault` at `part`, a slice of the flag's value, if the flag was written somewhere.
    pub fn point(&self, fault: Diagnostic, flag: &str, part: &str) -> Diagnostic {
        match &self.command {
            Some(command) => command.point_into(fault, flag, self.get(flag), part),
            None => fault,
        }
    }

    /// The fault of a `--framework` that is not the one for this kind of model.
    pub fn check_framework(&self, kind: ModelKind) -> Option<Diagnostic> {
        let (expected, name) = match kind {
            ModelKind::Onnx => ("5", "an ONNX model"),
            ModelKind::Mindir => ("1", "a MindIR model"),
            ModelKind::Graph => ("1", "a graph of GE"),
        };
        let given = &*self.framework;
        let fault = if !given.is_empty() && given != expected {
            let message = format!("--framework is {given}, but must be {expected} for {name}");
            let code = (given == "1").then(|| "E10041".into());
            Diagnostic { ge_code: code, ..FLAG_VALUE.raise(message) }
        } else if kind == ModelKind::Mindir && self.is_atc() {
            let fault = DOUBTFUL_FLAG.raise("with --framework=1, atc reads .air files, not MindIR");
            fault.ge_code("E10041").help("`opwright convert` makes an .air file of the model")
        } else {
            return None;
        };
        Some(self.point(fault, "framework", given))
    }

    /// For what atc refuses though its meaning is clear: without atc, that is only a warning.
    pub fn refused_by_atc(&self, fault: Diagnostic) -> Diagnostic {
        if self.is_atc() { fault } else { Diagnostic { severity: Severity::Warning, ..fault } }
    }
}

/// atc has one code for a name that is nowhere in the model, and one for that of another node.
pub(crate) fn not_an_input(
    flag: &str,
    name: &str,
    inputs: &[&str],
    model: Option<&Outline>,
) -> Diagnostic {
    let fault = not_in_model(flag, "input", name, inputs);
    if model.is_none_or(|model| model.main_nodes().all(|node| node.name != name)) {
        return fault;
    }
    let message = format!("--{flag} names {}, which is a node and no input", quoted(name));
    Diagnostic { message, ..fault }.ge_code("E10017")
}

/// The error for a `flag` that gives `name` for a `kind` of thing, of which `known` are all.
pub fn not_in_model(flag: &str, kind: &str, name: &str, known: &[&str]) -> Diagnostic {
    const MOST_LISTED: usize = 8;
    let listed = || {
        let names = Vec::from_iter(known.iter().map(|name| quoted(name)));
        format!("it has {}", names.join(", "))
    };
    let help = did_you_mean(name, known.iter().copied())
        .or_else(|| (1..=MOST_LISTED).contains(&known.len()).then(listed));
    NOT_IN_MODEL
        .raise(format!("--{flag} names {}, but the model has no such {kind}", quoted(name)))
        .ge_code("E10016")
        .maybe_help(help)
}
