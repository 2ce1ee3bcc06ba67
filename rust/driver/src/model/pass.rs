//! One pass over a model, with a symbol for each dim of the inputs that varies.

use std::rc::Rc;

use foldhash::HashMap;
use opwright_graph::Fact;
use opwright_ir::{Dim, Dims, Format, Symbols};
use opwright_lower::{Builder, Finding, Options, Program, SourceId};
use opwright_report::quoted;

use super::Run;
use super::inputs::{Inputs, Place};
use super::names::Names;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Check,
    /// Keeps the model's names for its tensors too.
    Shapes,
    /// Forgets what the flags say, to learn what the model would take.
    Trace,
}

pub struct Pass {
    pub program: Rc<Program>,
    /// In the order of [`Symbols::inputs`].
    pub variables: Vec<Variable>,
}

/// What a pass starts from. Two passes with the same have the same program.
#[derive(PartialEq)]
pub struct Start {
    sizes: Vec<Option<i64>>,
    symbols: Vec<(String, Vec<Place>, Option<Dim>)>,
    trusts_dims: bool,
}

/// A symbol, and the axes that it stands for.
pub struct Variable {
    pub name: String,
    pub places: Vec<Place>,
    /// What the flags and the model allow.
    pub size: Dim,
}

impl Variable {
    pub fn place(&self) -> Place {
        self.places[0]
    }
}

impl Pass {
    pub fn new(run: &Run, inputs: &Inputs, purpose: Purpose) -> Self {
        let symbols = Symbols::default();
        let (dims, variables) = bind(inputs, &symbols, purpose);
        let lower = || symbols.enter(|| Rc::new(lower(run, inputs, &dims, &symbols, purpose)));
        if purpose != Purpose::Trace {
            return Self { program: lower(), variables };
        }
        // With the sizes forgotten, one gear is mostly like the one before.
        let named = variables.iter().zip(symbols.inputs());
        let start = Start {
            sizes: dims.iter().flatten().flatten().map(|dim| dim.size()).collect(),
            symbols: named
                .map(|(it, dim)| (it.name.clone(), it.places.clone(), dim.range))
                .collect(),
            trusts_dims: inputs.keeps_declared_dims(),
        };
        let last = run.last_trace.take().filter(|last| last.0 == start);
        let program = last.map_or_else(lower, |last| last.1);
        run.last_trace.set(Some((start, program.clone())));
        Self { program, variables }
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.program.symbols().enter(|| self.program.findings())
    }

    /// The sizes of the variables, as [`Requirements`](opwright_ir::Requirements) takes them.
    pub fn sizes(&self) -> Vec<Dim> {
        let size = |it: &Variable| if it.size == Dim::ANY { Dim::at_least(1) } else { it.size };
        self.variables.iter().map(size).collect()
    }

    /// The name of the node at which a condition arose.
    pub fn node(&self, origin: usize) -> &str {
        self.program.source(SourceId::at(origin)).1
    }

    /// The same in backticks, with the op type unless the name tells it.
    pub fn describe_node(&self, origin: usize) -> String {
        match self.program.source(SourceId::at(origin)) {
            (op_type, name) if name.contains(op_type) => quoted(name),
            (op_type, name) => format!("{} {}", op_type.escape_debug(), quoted(name)),
        }
    }
}

fn lower(
    run: &Run,
    inputs: &Inputs,
    dims: &[Option<Dims>],
    symbols: &Symbols,
    purpose: Purpose,
) -> Program {
    let model = run.model;
    let options = Options {
        rank_4_format: model.rank_4_format(),
        names_tensors: purpose == Purpose::Shapes,
        node_count: model.node_count(),
    };
    let builder = &Builder::new(model.name(), run.registry, symbols, options);
    let values = inputs.all.iter().zip(dims).map(|(input, dims)| {
        builder.input(&input.name, Fact::from_dims(dims.as_deref(), input.dtype, Format::ND))
    });
    let outputs = model.lower(builder, &Vec::from_iter(values), inputs.keeps_declared_dims());
    builder.finish(outputs.unwrap_or_else(|refusal| {
        builder.refuse(refusal);
        Vec::new()
    }))
}

/// Axes share a symbol if the model names them alike and they are given the same size.
fn bind(
    inputs: &Inputs,
    symbols: &Symbols,
    purpose: Purpose,
) -> (Vec<Option<Dims>>, Vec<Variable>) {
    let mut dims =
        Vec::from_iter(inputs.all.iter().map(|it| it.axes.as_ref().map(|_| Dims::new())));
    let (mut variables, mut known) = (Vec::<Variable>::new(), HashMap::default());
    let (mut names, mut first_sizes) = (None, HashMap::default());
    let reserved = || {
        let mut names = Names::default();
        inputs.places().for_each(|place| names.reserve(&inputs[place].identifier));
        names
    };
    for place in inputs.places() {
        let (axis, size) = (&inputs[place], inputs[place].size());
        let is_traced = purpose == Purpose::Trace && axis.is_set() && size.high() != Some(0);
        let mut dim = size;
        if is_traced || size.size().is_none() {
            // A static model has no names to say that the batch of all its inputs is one and the same.
            let key = match axis.overridden().filter(|_| is_traced) {
                Some(declared) => (Err((place.axis, declared)), size),
                None => (Ok(&axis.identifier), size),
            };
            let position;
            (dim, position) = *known.entry(key).or_insert_with(|| {
                let name = match *first_sizes.entry(&axis.identifier).or_insert(size) == size {
                    true => axis.identifier.clone(),
                    false => names.get_or_insert_with(reserved).like(&axis.identifier),
                };
                let range = match is_traced {
                    true => (size != Dim::ANY && size.admits(0)).then_some(Dim::ANY),
                    false => (size != Dim::ANY).then_some(size),
                };
                let dim = symbols.input(&name, range);
                variables.push(Variable { name, places: Vec::new(), size });
                (dim, variables.len() - 1)
            });
            variables[position].places.push(place);
        }
        dims[place.input].get_or_insert_default().push(dim);
    }
    (dims, variables)
}
