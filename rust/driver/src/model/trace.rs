//! What a model requires of the dims that flags have set, had they been left open.

use std::cell::OnceCell;

use opwright_ir::{Condition, Dim, Pattern, Requirements};

use super::Run;
use super::inputs::{Inputs, Place};
use super::pass::{Pass, Purpose};

pub struct Trace<'a> {
    pub inputs: &'a Inputs,
    pub pass: Pass,
    pub requirements: Requirements,
    /// Each variable at any size.
    free: Vec<Dim>,
    /// The same, but at the size that the model fixes where it does.
    declared: Vec<Dim>,
    /// The same again, with the others as the flags give them, if those sizes work.
    working: OnceCell<Option<Vec<Dim>>>,
}

/// Which sizes one dim can take, whatever the others are.
pub enum Limit {
    /// The export wrote this size into a node.
    Baked {
        size: i64,
        origin: usize,
    },
    Pattern(Pattern),
}

impl<'a> Trace<'a> {
    pub fn new(run: &Run, inputs: &'a Inputs) -> Self {
        let pass = Pass::new(run, inputs, Purpose::Trace);
        let requirements = Requirements::of(pass.program.symbols());
        let free = vec![Dim::at_least(1); pass.variables.len()];
        let declared = declared(&pass, inputs, free.clone());
        Self { inputs, pass, requirements, free, declared, working: OnceCell::new() }
    }

    pub fn variable_at(&self, place: Place) -> Option<usize> {
        self.pass.variables.iter().position(|variable| variable.places.contains(&place))
    }

    /// The condition that `size` breaks by itself, and the limit that it is past.
    pub fn objection(&self, variable: usize, size: Dim) -> Option<(Condition, Limit)> {
        // An open batch could take up any other dim's excess, so it keeps its size if that works.
        let working = self.working.get_or_init(|| {
            let given = declared(&self.pass, self.inputs, self.pass.sizes());
            self.requirements.first_broken(&given).is_none().then_some(given)
        });
        let (declared, free) = (working.as_ref().unwrap_or(&self.declared), &self.free);
        let broken =
            |others: &[Dim], size| self.requirements.first_broken_with(others, variable, size);
        if let Some(own) = self.inputs[self.pass.variables[variable].place()].overridden()
            && let Some(condition) = broken(declared, size)
            && let Some(doubled) = broken(declared, Dim::fixed(own.saturating_mul(2)))
            && (own < 2 || broken(declared, Dim::fixed(own / 2)).is_some())
        {
            let origin = self.literal(variable, own).unwrap_or(doubled.origin);
            return Some((condition, Limit::Baked { size: own, origin }));
        }
        let condition = broken(free, size)?;
        let pattern = self.requirements.pattern(free, variable)?;
        let only = pattern.most.filter(|&most| most == pattern.least);
        let baked = only.and_then(|size| Some((size, self.literal(variable, size)?)));
        let limit =
            baked.map_or(Limit::Pattern(pattern), |(size, origin)| Limit::Baked { size, origin });
        Some((condition, limit))
    }

    /// The first node that has `size` written out where this variable arrives.
    pub fn literal(&self, variable: usize, size: i64) -> Option<usize> {
        let (symbols, mut sizes) = (self.pass.program.symbols(), self.declared.clone());
        sizes[variable] = Dim::fixed(size);
        let baked = symbols.literals().into_iter().find(|literal| {
            symbols.inputs_of(&[literal.dim]) == [variable]
                && symbols.evaluate(literal.dim, &sizes) == Dim::fixed(literal.size)
        });
        baked.map(|literal| literal.origin)
    }

    /// As in `` batch 1 is baked into `/head/Reshape` ``.
    pub fn describe_baked(&self, sizes: &[(Place, i64)], origin: usize) -> String {
        let listed = self.inputs.describe_all(sizes.iter().map(|&(at, it)| (at, Dim::fixed(it))));
        let verb = if sizes.len() == 1 { "is" } else { "are" };
        format!("{listed} {verb} baked into {}", self.pass.describe_node(origin))
    }
}

/// Each variable at the size that the model fixes for it, or else as in `others`.
fn declared(pass: &Pass, inputs: &Inputs, others: Vec<Dim>) -> Vec<Dim> {
    let fixed = pass.variables.iter().map(|it| inputs[it.place()].overridden());
    fixed.zip(others).map(|(size, other)| size.map_or(other, Dim::fixed)).collect()
}

/// As in `352 and 384 work`.
pub fn working(sizes: &[i64]) -> Option<String> {
    match sizes {
        [only] => Some(format!("{only} works")),
        [below, above] => Some(format!("{below} and {above} work")),
        _ => None,
    }
}
