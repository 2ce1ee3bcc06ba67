//! Constants that float16 turns into infinity or zero, where that changes a result.

mod constants;
mod nodes;

use constants::{Constants, Loss, MOVES};
use foldhash::{HashMap, HashSet};
pub use nodes::{FloatNode, float_nodes};
use opwright_atc::Outline;
use opwright_atc::parser::ge_ops_of;
use opwright_check::Checker;
use opwright_lower::{Finding, Kind, Program, SourceId};
use opwright_onnx::{AttrValue, Model, NameId, Node};
use opwright_report::{Diagnostic, quoted, rules};
use opwright_target::PrecisionMode;

use super::Run;
use super::parser::outputs_of;

rules! {
    /// A constant of an ONNX model is too large or too small for the float16 in which atc uses it.
    ///
    /// By default atc computes in float16 on every chip. That has no number above 65504, and rounds
    /// one below 3e-8 to zero. So an attention mask of -3.4e38 or a factor of 1e9 may become
    /// infinity, and `0 * infinity` is NaN. An epsilon of 1e-12 becomes 0, and no longer keeps a
    /// division from dividing by zero. Use a milder number, such as -10000 or 1e-5, or list the node
    /// in the file of `--keep_dtype`. `opwright precision` shows whether your data is harmed.
    ///
    /// Opwright reads constants of up to 4,096 elements for this. It says nothing of a plain bound, a
    /// comparison, or a tiny weight among normal ones.
    Warning FLOAT16_CONSTANT = "float16-constant";
}

/// BatchNormalization is not here: its epsilon is added to a constant, in float32.
const NORMS: [&str; 6] = [
    "GroupNormalization",
    "InstanceNormalization",
    "LayerNormalization",
    "RMSNormalization",
    "SimplifiedLayerNormalization",
    "SkipLayerNormalization",
];

/// What a node does with a constant.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Factor,
    Divisor,
    Term,
    Choice,
    Floor,
}

impl Role {
    fn of(op_type: &str, input: usize) -> Option<Self> {
        Some(match (op_type, input) {
            ("Mul", _) | ("Div", 0) | ("Conv" | "ConvTranspose" | "Gemm" | "MatMul", 0 | 1) => {
                Self::Factor
            }
            ("Div", _) => Self::Divisor,
            ("Add" | "Sub" | "Sum" | "Conv" | "ConvTranspose" | "Gemm", _) => Self::Term,
            ("Where", 1 | 2) => Self::Choice,
            ("Max", _) | ("Clip", 1) => Self::Floor,
            _ => return None,
        })
    }

    /// What may come of the loss, if anything. `must_not_be_zero` is said of the node's result.
    fn harm(self, loss: Loss, must_not_be_zero: bool) -> Option<&'static str> {
        Some(match (self, loss) {
            (Self::Factor, Loss::TooLarge(_)) => "may become infinity, and 0 times that is NaN",
            (Self::Divisor, Loss::TooLarge(_)) => "may become infinity, so that the quotient is 0",
            (Self::Term | Self::Choice, _) if loss.is_mask() => {
                "may become infinity, and a row that is all masked then gives NaN"
            }
            (Self::Term | Self::Choice, Loss::TooLarge(_)) => "may become infinity, or 65504",
            (Self::Factor, Loss::TooSmall(_)) => "makes the whole result 0",
            (Self::Divisor, Loss::TooSmall(_)) => "makes this a division by zero",
            (_, Loss::TooSmall(_)) if must_not_be_zero => "no longer guards against a value of 0",
            _ => return None,
        })
    }
}

pub(super) fn judge(run: &Run, program: &Program, checker: &Checker) -> Vec<Finding> {
    let has_chip = checker.chips().next().is_some() || run.flags.is_atc();
    let Some(model) = run.model.onnx().filter(|_| has_chip) else { return Vec::new() };
    let nodes = Vec::from_iter(model.graph.all_nodes());
    let mut constants = Constants::new(model, &nodes);
    let computing = Vec::from_iter(nodes.iter().copied().filter(|node| !constants.absorb(node)));
    let uses = Uses::new(model, &nodes, &constants, program);
    let live =
        computing.into_iter().filter(|it| it.outputs.iter().any(|y| uses.is_live[y.index()]));
    let faults = live.filter_map(|node| Some((node, fault_of(model, node, &constants, &uses)?)));
    let (suspects, faults): (Vec<_>, Vec<_>) = faults.unzip();
    if suspects.is_empty() {
        return Vec::new();
    }
    // Only in this mode does a node's precision depend on those before it.
    let is_mixed = checker.targets().1 == PrecisionMode::MixFp16;
    let mut narrowed = narrowed(run, model, if is_mixed { &nodes } else { &suspects }, checker);
    let finding = |(node, fault): (&Node, Diagnostic)| {
        let diagnostic = Diagnostic { node: Some(narrowed.remove(&(node as *const _))?), ..fault };
        Some(Finding { source: SourceId::MODEL, kind: Kind::Fault, diagnostic })
    };
    suspects.into_iter().zip(faults).filter_map(finding).collect()
}

/// The message names only the number, so that all its uses become one diagnostic.
fn fault_of(model: &Model, node: &Node, constants: &Constants, uses: &Uses) -> Option<Diagnostic> {
    let op_type = model[node.op].op_type.as_str();
    let must_not_be_zero = node.outputs.iter().any(|it| uses.is_nonzero[it.index()]);
    let of_inputs = node.inputs.iter().enumerate().find_map(|(at, &input)| {
        let role = Role::of(op_type, at)?;
        let (origin, loss) = constants.loss(input)?;
        let harm = role.harm(loss, must_not_be_zero)?;
        Some((loss, format!("in this {op_type}, {} {harm}", quoted(&model.names[origin]))))
    });
    let (loss, note) = of_inputs.or_else(|| {
        let &AttrValue::Float(epsilon) = node.attr("epsilon")? else { return None };
        let note = "if the kernel adds `epsilon` in float16, a row of equal values divides by zero";
        Some((Loss::of([epsilon]).filter(|_| NORMS.contains(&op_type))?, note.into()))
    })?;
    let message = match loss {
        Loss::TooLarge(it) => format!("{} is too large for float16", short(it)),
        Loss::TooSmall(it) => format!("{} becomes 0 in float16", short(it)),
    };
    let change = match loss {
        _ if loss.is_mask() => "let `opwright fix --clamp-masks` change it",
        Loss::TooLarge(_) => "use a smaller number",
        Loss::TooSmall(_) => "use a larger number",
    };
    let help = format!("{change}, or let `opwright precision` find the nodes for --keep_dtype");
    let fault = FLOAT16_CONSTANT.raise(format!("the constant {message}")).help(help);
    Some(Diagnostic { notes: vec![note], ..fault })
}

/// Such as `-3.4e38`, `1e9` or `100000`.
fn short(number: f32) -> String {
    match (1.0..1e6).contains(&number.abs()) {
        true => format!("{number:.0}"),
        false => format!("{number:.1e}").replace(".0e", "e"),
    }
}

/// What the later nodes ask of each tensor, by its name.
struct Uses {
    /// Whether the outputs need it.
    is_live: Vec<bool>,
    /// Whether it ends in a divisor or a logarithm.
    is_nonzero: Vec<bool>,
}

impl Uses {
    fn new(model: &Model, nodes: &[&Node], constants: &Constants, program: &Program) -> Self {
        let mut live = outputs_of(model, program);
        let bodies = nodes.iter().flat_map(|node| node.subgraphs());
        live.extend(bodies.flat_map(|graph| &graph.outputs).map(|output| output.name));
        let (mut is_live, mut is_nonzero) =
            (vec![false; model.names.count()], vec![false; model.names.count()]);
        live.into_iter().for_each(|name| is_live[name.index()] = true);
        for node in nodes.iter().rev() {
            if !node.outputs.iter().any(|it| is_live[it.index()]) {
                continue;
            }
            node.inputs.iter().for_each(|it| is_live[it.index()] |= it.is_present());
            let op_type = model[node.op].op_type.as_str();
            let passes_zero = || matches!(op_type, "Pow" | "Sqrt") || MOVES.contains(&op_type);
            let input = match op_type {
                "Div" => node.inputs.get(1),
                "Log" | "Reciprocal" => node.inputs.first(),
                "Pow" if node.inputs.get(1).is_some_and(|&it| constants.is_negative(it)) => {
                    node.inputs.first()
                }
                _ if node.outputs.iter().any(|it| is_nonzero[it.index()]) && passes_zero() => {
                    node.inputs.first()
                }
                _ => None,
            };
            input.inspect(|it| is_nonzero[it.index()] = true);
        }
        Self { is_live, is_nonzero }
    }
}

/// Those of `nodes` that compute in float16 on some target, each with the name that atc gives it.
fn narrowed(
    run: &Run,
    model: &Model,
    nodes: &[&Node],
    checker: &Checker,
) -> HashMap<*const Node, String> {
    let (targets, mode) = checker.targets();
    let targets = Vec::from_iter(targets.iter().filter(|target| target.soc().is_some()));
    let kept = run.flags.command.as_ref().map(|command| command.kept_dtypes());
    let [kept_names, kept_types] = kept.unwrap_or_default().map(HashSet::<&str>::from_iter);
    let wanted = HashSet::from_iter(nodes.iter().map(|&node| node as *const Node));
    let names = Outline::named_nodes(model).map(|(name, node, _)| (node as *const Node, name));
    let mut names = HashMap::from_iter(names.filter(|(node, _)| wanted.contains(node)));
    let (mut kernels, mut halves, mut found) =
        (HashMap::default(), HashSet::<NameId>::default(), HashMap::default());
    for &node in nodes {
        let (floats, is_kept_type) = kernels.entry(node.op).or_insert_with(|| {
            let ge_ops = ge_ops_of(&model[node.op].to_string()).unwrap_or_default();
            let is_kept = ge_ops.iter().any(|op| kept_types.contains(op));
            (nodes::floats_of(model, node, &targets), is_kept)
        });
        let Some(name) = names.remove(&(node as *const Node)) else { continue };
        let follows = node.inputs.iter().any(|it| halves.contains(it));
        let is_kept = *is_kept_type || kept_names.contains(&*name);
        if !is_kept && floats.iter().any(|it| it.narrows(mode, follows)) {
            halves.extend(node.outputs.iter().filter(|it| it.is_present()));
            found.insert(node as *const Node, name.into_owned());
        }
    }
    found
}
