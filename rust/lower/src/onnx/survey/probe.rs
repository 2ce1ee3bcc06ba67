//! The nodes that are not steady, lowered by themselves for one set of sizes.

use std::mem::discriminant;
use std::sync::Arc;

use foldhash::HashMap;
use opwright_graph::{Content, Fact};
use opwright_ir::{DataType, Dim, Dims, Symbols};
use opwright_onnx::Node;
use opwright_registry::Registry;
use opwright_target::byte_size;

use super::{FrontEnd, HUGE, Nature, Survey, Tensor};
use crate::onnx::scope::{Pass, Scope};
use crate::tape::{Entry, Origin, Step};
use crate::{Builder, Options, Program, Value};

pub struct Probe {
    /// It has the tensors of the probed nodes, by the numbers of their names.
    pub program: Program,
    /// The size of the largest tensor in the whole pass, apart from those that never vary.
    pub most_bytes: u128,
}

/// What each expression is for one set of sizes.
struct Sizes(HashMap<Dim, i64>);

impl Sizes {
    fn of(&self, dims: Option<Dims>) -> Option<Dims> {
        let size = |dim: Dim| Some(Dim::fixed(dim.size().or_else(|| self.0.get(&dim).copied())?));
        dims?.into_iter().map(size).collect()
    }

    fn data(&self, fact: &Fact) -> Option<Fact> {
        Some(Fact::from_dims(Some(&self.of(fact.dims())?), fact.desc.dtype, fact.desc.format))
    }
}

impl<'a> Survey<'a> {
    pub fn probed(&self) -> &[&'a Node] {
        &self.probed
    }

    /// `inputs` has a size for each symbol, and must meet the conditions. `None` if a whole pass is
    /// needed: a rule has something to say, or a tensor is not what the symbols foretold.
    pub fn probe(&self, inputs: &[Dim], trusts_dims: bool, registry: &Registry) -> Option<Probe> {
        let size = |(&dim, &least): (&Dim, &i64)| {
            let size = self.program.symbols().evaluate(dim, inputs).size()?;
            (least..HUGE).contains(&size).then_some((dim, size))
        };
        let sizes = &Sizes(self.expressions.iter().map(size).collect::<Option<_>>()?);
        let symbols = Symbols::default();
        let program = symbols.enter(|| {
            let options = Options { node_count: self.probed.len(), ..Options::default() };
            self.lower(&Builder::new("", registry, &symbols, options), sizes, trusts_dims)
        })?;
        let tape = &program.tape;
        if !program.is_flawless() {
            return None;
        }

        let bytes = |count: u64, dtype: DataType| Some(byte_size(count, dtype).unwrap_or(0));
        let own =
            tape.values.iter().map(|it| bytes(it.fact.desc.element_count()?, it.fact.desc.dtype));
        let others = self.data.iter().map(|(dims, dtype)| {
            let count = sizes.of(Some(dims.clone()))?.into_iter().product::<Dim>().size()?;
            bytes(count as u64, *dtype)
        });
        let most_bytes = own.chain(others).try_fold(0, |most: u128, it| Some(most.max(it?)))?;
        Some(Probe { program, most_bytes })
    }

    fn lower(&self, b: &Builder, sizes: &Sizes, trusts_dims: bool) -> Option<Program> {
        let FrontEnd { model, functions, extensions, inputs } = self.front_end;
        let mut pass = Pass::new(b, model, functions, extensions);
        let values = self.program.inputs().iter();
        let values = values.map(|&id| Some(b.input("", sizes.data(self.program.fact(id))?)));
        let values = values.collect::<Option<Vec<_>>>()?;
        pass.declarations.learn_from(&Vec::from_iter(inputs.iter().zip(values)), trusts_dims);
        let scope = Scope::of_model(&pass);
        for &tensor in &self.given {
            scope.define(tensor.name, self.supply(b, tensor, sizes)?);
        }
        self.probed.iter().try_for_each(|node| scope.lower_node(node)).ok()?;
        let is_foretold = |&it: &Tensor| {
            scope.value(it.name).is_ok_and(|found| self.foretells(it, found, sizes) == Some(true))
        };
        self.expected.iter().all(is_foretold).then(|| b.finish([]))
    }

    /// The tensor as the whole pass would have it.
    fn supply<'b>(&self, b: &'b Builder, tensor: Tensor, sizes: &Sizes) -> Option<Value<'b>> {
        let Entry { fact, origin, .. } = &self.program.tape[tensor.value];
        let constant = |fact, loader| b.get(b.state_mut().constant("", fact, loader));
        Some(match (tensor.nature, origin) {
            (Nature::Fixed, Origin::Constant(_, loader)) => constant(fact.clone(), loader.clone()),
            (Nature::Fixed, _) => b.input("", fact.clone()),
            (Nature::Data, _) => b.input("", sizes.data(fact)?),
            (Nature::Sizes, _) => {
                let mut known = Fact::new(fact.desc.clone());
                known.content =
                    Content::Ints(Arc::new(sizes.of(fact.operand("").ints())?.into_vec()));
                constant(known, None)
            }
            (Nature::Derived, _) => return None,
        })
    }

    fn foretells(&self, tensor: Tensor, value: Value, sizes: &Sizes) -> Option<bool> {
        let (Entry { fact, origin, .. }, found) = (&self.program.tape[tensor.value], value.fact());
        Some(match tensor.nature {
            Nature::Data => {
                found.dims()? == sizes.of(fact.dims())?
                    && (found.desc.dtype, found.desc.format) == (fact.desc.dtype, fact.desc.format)
                    && found.content == Content::Unknown
                    && !value.is_constant()
            }
            Nature::Sizes => {
                found.desc == fact.desc
                    && value.is_constant()
                    && value.known()? == sizes.of(fact.operand("").ints())?
            }
            Nature::Fixed => {
                found.desc == fact.desc
                    && value.is_constant() == matches!(origin, Origin::Constant(..))
                    && found.tensor().map(|it| it.data) == fact.tensor().map(|it| it.data)
            }
            Nature::Derived => true,
        })
    }
}

impl Probe {
    /// Whether two probes of one survey differ in nothing but sizes and elements.
    pub fn is_like(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.program.tape, &other.program.tape);
        let same_step = |(one, other): (&Step, &Step)| {
            ours.op_type(one) == theirs.op_type(other)
                && (&one.operands, &one.results) == (&other.operands, &other.results)
                && (one.source, one.is_namesake) == (other.source, other.is_namesake)
                && (one.format, &one.attrs) == (other.format, &other.attrs)
        };
        (ours.steps.len(), ours.values.len()) == (theirs.steps.len(), theirs.values.len())
            && ours.operands == theirs.operands
            && ours.steps.iter().zip(&theirs.steps).all(same_step)
            && ours.values.iter().map(form).eq(theirs.values.iter().map(form))
            && ours.numbered == theirs.numbered
    }
}

/// All that a kernel's verdict goes by, for a tensor of static shape.
fn form(Entry { fact, origin, .. }: &Entry) -> impl PartialEq + use<> {
    let is_exact = match &fact.content {
        Content::Ints(values) => values.iter().all(|it| it.size().is_some()),
        _ => false,
    };
    let desc = &*fact.desc;
    (
        desc.dtype,
        desc.format,
        desc.shape.len(),
        discriminant(origin),
        discriminant(&fact.content),
        is_exact,
    )
}
