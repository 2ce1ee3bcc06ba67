//! The passes for a model's gears. Gears that would be lowered alike share one.
//!
//! The pass that covers all gears gives the conditions, and a [`Survey`] of the nodes. A gear that
//! meets the conditions is probed, and if its probe is like that of an earlier gear, it takes over
//! that gear's verdicts. Any other gear gets a pass of its own.

use opwright_atc::parser::Opinion;
use opwright_check::{Checker, is_about_kernels};
use opwright_ir::{Dim, Requirements};
use opwright_lower::Finding;
use opwright_lower::onnx::{Probe, Survey};

use super::findings::{Findings, GroupId};
use super::inputs::Inputs;
use super::parser::Verdict;
use super::pass::{Pass, Purpose};
use super::{Run, causes, float16, memory};

/// The gears that share a pass.
struct Class<'r> {
    likeness: Likeness,
    groups: Vec<GroupId>,
    /// It has seen the ops of that pass, and no others.
    checker: Option<Checker<'r>>,
    gear_count: u64,
}

struct Likeness {
    probe: Probe,
    /// What atc's plugins make of the probed nodes.
    opinions: Vec<Opinion>,
}

/// Gives the most ops that a gear has.
pub fn judge<'r>(
    run: &Run,
    covering: &Pass,
    mut checker: Option<&mut Checker<'r>>,
    verdict: &mut Verdict,
    all: &mut Findings,
) -> u64 {
    let judge = Judge::new(run, covering, checker.as_deref(), verdict);
    let (mut classes, mut op_count) = (Vec::<Class<'r>>::new(), 0);
    for (label, inputs) in &run.gears {
        let likeness = judge.as_ref().and_then(|judge| judge.likeness(run, inputs, verdict));
        let is_like =
            |class: &&mut Class| likeness.as_ref().is_some_and(|it| *it == class.likeness);
        if let Some(class) = classes.iter_mut().find(is_like) {
            all.add(&covering.program, causes::overrides(run, inputs), Some(label));
            all.repeat(&class.groups, label);
            class.gear_count += 1;
            continue;
        }

        let (pass, mut own) =
            (Pass::new(run, inputs, Purpose::Check), checker.as_deref().map(Checker::fork));
        let mut found = run.findings(&pass, inputs, own.as_mut(), &mut all.notes);
        verdict.see(&pass.program);
        op_count = op_count.max(pass.program.op_count());

        let rest = found.split_off(found.iter().take_while(|it| causes::is_override(it)).count());
        let is_shared = rest.iter().all(names_no_size);
        all.add(&pass.program, found, Some(label));
        let groups = all.add(&pass.program, rest, Some(label));
        match likeness.filter(|_| is_shared) {
            Some(likeness) => classes.push(Class { likeness, groups, checker: own, gear_count: 1 }),
            None => {
                checker.as_deref_mut().zip(own).into_iter().for_each(|(it, own)| it.absorb(own))
            }
        }
    }
    if let Some(checker) = checker {
        for class in classes {
            class.checker.into_iter().for_each(|own| checker.absorb_times(own, class.gear_count));
        }
    }
    op_count
}

fn names_no_size(Finding { diagnostic, .. }: &Finding) -> bool {
    is_about_kernels(diagnostic) || diagnostic.rule == float16::FLOAT16_CONSTANT.name
}

impl PartialEq for Likeness {
    fn eq(&self, other: &Self) -> bool {
        self.opinions == other.opinions && self.probe.is_like(&other.probe)
    }
}

/// Tells what a gear's pass would be like, without making it.
struct Judge<'a> {
    covering: &'a Pass,
    survey: Survey<'a>,
    requirements: Requirements,
    /// That of the smallest chip.
    memory: u128,
}

impl<'a> Judge<'a> {
    fn new(
        run: &Run<'a>,
        covering: &'a Pass,
        checker: Option<&Checker>,
        verdict: &Verdict,
    ) -> Option<Self> {
        let program = &covering.program;
        let memory = checker.and_then(|it| it.chips().filter_map(|soc| soc.memory).min());
        let memory = memory.map_or(u128::MAX, u128::from);
        // What a gear folds counts among the weights, which could just tip them over the limit.
        if !run.shares_passes || memory::weight_bytes(program) > memory / 2 {
            return None;
        }
        let watched = verdict.nodes_that_read_sizes(program);
        let survey = run.model.survey(program, &|node| watched.contains(&(node as *const _)))?;
        Some(Self { covering, survey, requirements: Requirements::of(program.symbols()), memory })
    }

    fn likeness(&self, run: &Run, inputs: &Inputs, verdict: &Verdict) -> Option<Likeness> {
        let sizes = self.covering.variables.iter().map(|variable| {
            let size = inputs[variable.place()].size();
            let is_one_size = variable.places.iter().all(|&place| inputs[place].size() == size);
            (is_one_size && size.size().is_some()).then_some(size)
        });
        let sizes = sizes.collect::<Option<Vec<Dim>>>()?;
        if !self.requirements.are_met_by(&sizes) {
            return None;
        }
        let probe = self.survey.probe(&sizes, inputs.keeps_declared_dims(), run.registry)?;
        let opinions =
            verdict.opinions(self.survey.probed(), &self.covering.program, &probe.program);
        (probe.most_bytes <= self.memory).then_some(Likeness { probe, opinions })
    }
}
