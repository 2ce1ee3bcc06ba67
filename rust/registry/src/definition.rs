//! A prototype with its shape rule, its kernels and its provenance.

use std::fmt;

use opwright_ir::{DataType, Name};
use serde::{Deserialize, Serialize};

use crate::{KernelSpec, Op, Outcome, Outputs, Prototype, ShapeRule, Stop, symbols};

/// A rule cannot be serialized. [`Registry::insert`](crate::Registry::insert) may find it again.
#[derive(Clone, Serialize, Deserialize)]
pub struct Definition {
    pub prototype: Prototype,
    #[serde(skip)]
    pub rule: ShapeRule,
    pub origin: Origin,
    /// At most one for each engine and family. A header gives none, and an msopgen file one for
    /// every chip, if its lists line up.
    pub kernels: Vec<KernelSpec>,
    /// The ONNX ops that its plugins take, as in `ai.onnx::11::LeakyRelu`.
    pub onnx_ops: Vec<Name>,
    /// The methods that its OpDef calls and that nothing here records, such as `InitValue` or
    /// `SetOpSelectFormat`. A file that is generated from it lacks them, and says so.
    pub other_calls: Vec<Name>,
}

#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub tier: Tier,
    /// A file and line, or a Python function. For an op of the catalogue, the name of its source.
    /// Empty for any other built-in op.
    pub place: String,
}

/// Where two definitions have one op type, that of the later tier wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
pub enum Tier {
    BuiltIn,
    Toolkit,
    Vendor,
    User,
}

impl Definition {
    pub fn new(prototype: Prototype, rule: ShapeRule, origin: Origin) -> Self {
        let (kernels, onnx_ops, other_calls) = Default::default();
        Self { prototype, rule, origin, kernels, onnx_ops, other_calls }
    }

    /// The kernels that serve the chips of a family, whose name may be in any letter case.
    pub fn kernels_for(&self, family: &str) -> impl Iterator<Item = &KernelSpec> {
        let is_own =
            |it: &KernelSpec| it.family.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(family));
        let has_own = move |engine| self.kernels.iter().any(|it| it.engine == engine && is_own(it));
        let serves = move |it: &&KernelSpec| match it.family {
            Some(_) => is_own(it),
            None => !has_own(it.engine),
        };
        self.kernels.iter().filter(serves)
    }

    /// Runs the shape rule and the dtype symbols. On success and on [`Stop::Unknown`], `outputs`
    /// holds whatever is known, with an item for every fixed output before the first dynamic one.
    #[inline]
    pub fn infer(&self, op: &Op, outputs: &mut Outputs) -> Outcome {
        outputs.clear();
        op.missed_a_default.set(false);
        let mut outcome = match &self.rule {
            ShapeRule::Unknown(reason) => Err(Stop::Unknown(reason)),
            ShapeRule::Native(rule) => rule(op, outputs),
            ShapeRule::Foreign(rule) => rule.infer(op, outputs),
        };
        if op.missed_a_default.get() {
            outputs.clear();
            outcome = Err(Stop::Unknown("the default of an attr is unknown"));
        }
        if matches!(outcome, Err(Stop::Refused(_) | Stop::Broken(_))) {
            return outcome;
        }
        if !self.prototype.symbols.is_empty() {
            symbols::apply(op, outputs)?;
        }
        let unanswered = self.prototype.outputs.iter().skip(outputs.len());
        if outcome.is_err() {
            for _ in unanswered.take_while(|port| !port.is_dynamic()) {
                outputs.push(DataType::UNDEFINED);
            }
        }
        outcome
    }
}

impl Origin {
    pub fn built_in() -> Self {
        Self { tier: Tier::BuiltIn, place: String::new() }
    }

    pub fn is_catalogue(&self) -> bool {
        self.tier == Tier::BuiltIn && !self.place.is_empty()
    }

    /// Taken from `file:line`, or from a Python function's `name (file:line)`.
    pub fn file_and_line(&self) -> Option<(&str, u64)> {
        let function = self.place.strip_suffix(')').and_then(|rest| rest.split_once(" ("));
        let (file, line) = function.map_or(&*self.place, |(_, place)| place).rsplit_once(':')?;
        Some((file, line.parse().ok()?))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tier {
            Tier::BuiltIn if self.place.is_empty() => f.write_str("built-in"),
            Tier::BuiltIn => write!(f, "built-in, {}", self.place),
            Tier::Toolkit => write!(f, "toolkit, {}", self.place),
            Tier::Vendor => write!(f, "vendor, {}", self.place),
            Tier::User => f.write_str(&self.place),
        }
    }
}
