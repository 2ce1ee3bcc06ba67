//! Each tensor's dtype and shape, what the inputs must satisfy, and the memory that is needed.

mod example;
mod text;

use foldhash::HashSet;
use opwright_ir::{Dim, Requirements};
use opwright_lower::ValueId;
use opwright_report::Report;
use serde::{Serialize, Serializer};

use super::inputs::spelt;
use super::pass::Pass;
use super::{Run, memory};

/// Serializes as `shapes --format json` prints it, less the report.
#[derive(Serialize)]
pub struct Shapes {
    inputs: Vec<String>,
    outputs: Vec<String>,
    #[serde(serialize_with = "as_map")]
    dims: Vec<(String, Variable)>,
    conditions: Vec<Condition>,
    /// `None` if no sizes were found that work, or if a rank is unknown.
    input_shape: Option<String>,
    memory: Memory,
    #[serde(serialize_with = "as_map")]
    values: Vec<(String, Tensor)>,
    #[serde(skip)]
    pub report: Report,
}

#[derive(Serialize)]
struct Variable {
    /// As in `--input_shape`.
    range: String,
    /// The sizes that work, in words, unless all do.
    must_be: Option<String>,
    /// Its size in `input_shape`, or the largest there.
    example: Option<i64>,
}

#[derive(Serialize)]
struct Condition {
    /// In Python.
    holds: String,
    node: String,
    /// Whether the `must_be` of a dim says the same.
    #[serde(skip)]
    is_summed_up: bool,
}

#[derive(Serialize)]
struct Memory {
    weight_bytes: u128,
    /// With each dim at its `example`.
    peak_bytes: Option<u128>,
    /// How many tensors the peak leaves out, since their sizes are not known.
    unsized_tensors: usize,
    #[serde(serialize_with = "as_map")]
    outputs: Vec<(String, OutputSize)>,
}

#[derive(Serialize)]
struct OutputSize {
    /// Whatever the inputs are. `None` if there is no limit.
    largest_bytes: Option<u128>,
    /// The most with each dim at its `example`.
    example_bytes: Option<u128>,
}

#[derive(Serialize)]
struct Tensor {
    dtype: Option<String>,
    shape: Option<Vec<Size>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Size {
    Fixed(i64),
    Formula(String),
    Unknown,
}

impl Shapes {
    pub(super) fn of(run: &Run, pass: &Pass, report: Report) -> Self {
        let (program, symbols) = (&pass.program, pass.program.symbols());
        let requirements = Requirements::of(symbols);
        let dims = variables(pass, &requirements);
        let example = report.ok().then(|| example::sizes(run, pass, &requirements)).flatten();
        symbols.enter(|| {
            let example_dims = example.as_ref().map(|it| it.iter().map(|&it| Dim::fixed(it)));
            let example_dims = example_dims.map(Vec::from_iter);
            let at_example = |dim: Dim| match dim.size() {
                None => symbols.evaluate(dim, example_dims.as_ref()?).high(),
                size => size,
            };
            let peak = memory::peak(program, at_example);
            let output = |(name, id): (&str, ValueId)| {
                let largest_bytes = memory::bytes(program.fact(id), Dim::high);
                let example_bytes = memory::bytes(program.fact(id), at_example);
                (name.to_string(), OutputSize { largest_bytes, example_bytes })
            };
            let memory = Memory {
                weight_bytes: memory::weight_bytes(program),
                peak_bytes: example.is_some().then_some(peak.bytes),
                unsized_tensors: peak.unknown,
                outputs: program.outputs().map(output).collect(),
            };

            let inputs = Vec::from_iter(run.inputs.all.iter().map(|input| input.name.clone()));
            let named = inputs.iter().map(String::as_str).zip(program.inputs().iter().copied());
            let (mut seen, named) = (HashSet::default(), named.chain(program.tensors()));
            let values = named.chain(program.outputs()).filter(|&(name, _)| seen.insert(name));
            let values = values.map(|(name, id)| (name.into(), Tensor::of(pass, id))).collect();
            Self {
                outputs: program.outputs().map(|(name, _)| name.into()).collect(),
                conditions: conditions(pass, &requirements, &dims),
                input_shape: example.as_ref().and_then(|it| example::flag(&run.inputs, pass, it)),
                dims: with_examples(dims, example.as_deref()),
                values,
                inputs,
                memory,
                report,
            }
        })
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("all keys are strings")
    }
}

fn variables(pass: &Pass, requirements: &Requirements) -> Vec<(String, Variable)> {
    let sizes = pass.sizes();
    let variable = |(at, variable): (usize, &super::pass::Variable)| {
        // Formulas may have been simplified with a range in mind, and say nothing outside it.
        let own = requirements.of_only(at);
        let is_open = variable.size == Dim::ANY && own.iter().next().is_some();
        let pattern = is_open.then(|| own.pattern(&sizes, at)).flatten();
        let must_be = pattern.filter(|it| !it.admits_all()).map(|it| it.to_string());
        (variable.name.clone(), Variable { range: spelt(variable.size), must_be, example: None })
    };
    pass.variables.iter().enumerate().map(variable).collect()
}

fn with_examples(
    mut dims: Vec<(String, Variable)>,
    sizes: Option<&[i64]>,
) -> Vec<(String, Variable)> {
    for ((_, variable), &size) in dims.iter_mut().zip(sizes.unwrap_or_default()) {
        variable.example = Some(size);
    }
    dims
}

fn conditions(pass: &Pass, all: &Requirements, dims: &[(String, Variable)]) -> Vec<Condition> {
    let (symbols, mut seen) = (pass.program.symbols(), HashSet::default());
    let conditions = all.iter().map(|(condition, variables)| Condition {
        holds: symbols.spell(condition),
        node: pass.node(condition.origin).into(),
        is_summed_up: matches!(variables[..], [at] if dims[at].1.must_be.is_some()),
    });
    conditions.filter(|condition| seen.insert(condition.holds.clone())).collect()
}

impl Tensor {
    fn of(pass: &Pass, id: ValueId) -> Self {
        let fact = pass.program.fact(id);
        let size = |dim: Dim| {
            let formula = || dim.formula().map(Size::Formula);
            dim.size().map(Size::Fixed).or_else(formula).unwrap_or(Size::Unknown)
        };
        let dtype = Some(fact.desc.dtype).filter(|&it| it != opwright_ir::DataType::UNDEFINED);
        let shape = fact.dims().map(|dims| dims.into_iter().map(size).collect());
        Self { dtype: dtype.map(|dtype| dtype.to_string()), shape }
    }
}

fn as_map<S: Serializer>(pairs: &[(String, impl Serialize)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}
