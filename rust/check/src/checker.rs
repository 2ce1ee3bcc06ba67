//! The order in which the rules run, and when they hold back.

use foldhash::HashMap;
use opwright_ir::{Name, OpView, Site, TensorDesc};
use opwright_registry::{Definition, Op, Outputs, Registry, ShapeRule, Stop, Tier};
use opwright_report::{Diagnostic, Place, did_you_mean, quoted, rules};
use opwright_target::{PrecisionMode, Soc, Target};

use crate::target::{Subject, TargetRules, lacks_outputs};
use crate::{Coverage, Fate, Finding, Shortfall, attrs, descs, outputs, ports};

rules! {
    /// Opwright does not know this op type, so it cannot check the op's inputs, attrs and shapes.
    ///
    /// atc's parser accepts any type, so a misspelt type fails only much later. For a custom op,
    /// load its prototype with `--ops`. For the rest of CANN's ops, name a toolkit with
    /// `--toolkit`.
    ///
    /// ```json
    /// [{"op": "relu"}]
    /// ```
    Warning UNKNOWN_OP = "unknown-op";

    /// The op's inputs and attrs do not fit together, so no kernel could run it.
    ///
    /// ```json
    /// [{"op": "Add",
    ///   "input_desc": [{"format": "ND", "shape": [8, 16], "type": "float16"},
    ///                  {"format": "ND", "shape": [8, 32], "type": "float16"}],
    ///   "output_desc": [{"format": "ND", "shape": [8, 16], "type": "float16"}]}]
    /// ```
    Error INCOMPATIBLE_INPUTS = "incompatible-inputs";

    /// The inputs look wrong together, most often because their dtypes differ.
    ///
    /// This is only a warning, because GE inserts casts and some kernels take mixed dtypes.
    ///
    /// ```json
    /// [{"op": "Add",
    ///   "input_desc": [{"format": "ND", "shape": [8], "type": "float16"},
    ///                  {"format": "ND", "shape": [8], "type": "int32"}],
    ///   "output_desc": [{"format": "ND", "shape": [8], "type": "float16"}]}]
    /// ```
    Warning DOUBTFUL_INPUTS = "doubtful-inputs";

    /// The Python function that declares the op raised an exception for these inputs, or returned
    /// something other than the outputs in its signature.
    Error RULE_FAILED = "rule-failed";
}

/// Which parts of an op its source could read without fault. Rules keep away from the others, whose
/// faults have been reported and would only echo.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Sound {
    pub tensors: bool,
    pub attrs: bool,
}

impl Sound {
    pub const WHOLE: Self = Self { tensors: true, attrs: true };
}

/// Checks one op after another, reusing its allocations. Each thread has its own.
pub struct Checker<'r> {
    /// Grows with each check, until the caller drains it.
    pub findings: Vec<Finding>,
    /// Set by a check that could not judge its op in full, until the caller takes it.
    pub shortfall: Option<Shortfall>,
    /// Whether the ops are nodes of a graph, which GE simplifies before it looks for kernels.
    pub in_graph: bool,
    /// What becomes of the next ops before GE looks for their kernels.
    pub fate: Fate,
    registry: &'r Registry,
    targets: TargetRules<'r>,
    outputs: Outputs,
    /// A list tends to repeat its unknown types, and finding the nearest name reads all of them.
    advice: HashMap<Name, String>,
}

/// What a shape rule made of an op that is fit to run.
pub struct Inferred<'a> {
    pub op: Op<'a>,
    pub outputs: &'a Outputs,
}

impl<'r> Checker<'r> {
    pub fn new(registry: &'r Registry) -> Self {
        Self::for_targets(registry, &[], PrecisionMode::default())
    }

    /// A checker that also asks whether each op will run on each of `targets`.
    pub fn for_targets(registry: &'r Registry, targets: &'r [Target], mode: PrecisionMode) -> Self {
        let (findings, fate, outputs, advice) = Default::default();
        let targets = TargetRules::new(targets, mode);
        Self {
            findings,
            shortfall: None,
            in_graph: false,
            fate,
            registry,
            targets,
            outputs,
            advice,
        }
    }

    /// A checker with the same settings that has seen nothing, for another share of the work.
    pub fn fork(&self) -> Self {
        Self { in_graph: self.in_graph, targets: self.targets.fork(), ..Self::new(self.registry) }
    }

    /// Takes over what a [`fork`](Self::fork) has learnt.
    pub fn absorb(&mut self, fork: Self) {
        self.absorb_times(fork, 1);
    }

    /// The same, as if the fork had seen each of its ops so many times.
    pub fn absorb_times(&mut self, fork: Self, times: u64) {
        self.advice.extend(fork.advice);
        self.targets.absorb(fork.targets, times);
    }

    /// The verdicts on every op that this checker and the forks it absorbed have seen.
    pub fn into_coverage(self) -> Coverage {
        self.targets.into_coverage()
    }

    pub fn registry(&self) -> &'r Registry {
        self.registry
    }

    pub fn has_targets(&self) -> bool {
        !self.targets.is_empty()
    }

    /// The targets, and the precision mode in force.
    pub fn targets(&self) -> (&'r [Target], PrecisionMode) {
        self.targets.setting()
    }

    /// The Ascend chips among the targets.
    pub fn chips(&self) -> impl Iterator<Item = &'r Soc> {
        self.targets.chips()
    }

    /// Whether all the weights of a graph fit each target's memory together.
    pub fn judge_weights(&self, weights: &[&TensorDesc]) -> Vec<Diagnostic> {
        self.targets.judge_weights(weights)
    }

    /// Runs every rule. `definition` is the registry's for the op type: callers have looked it up.
    #[inline(always)]
    pub fn check<'a>(
        &'a mut self,
        view: OpView<'a>,
        definition: Option<&'a Definition>,
        mut sound: Sound,
    ) -> Option<Inferred<'a>> {
        let before = self.findings.len();
        sound.tensors &= descs::check(view, sound.tensors, &mut self.findings);
        let inferred = match definition {
            Some(known) => {
                let Self { outputs, findings, shortfall, .. } = self;
                against(known, view, sound, outputs, findings, shortfall)
            }
            None => {
                self.shortfall = Some(match view.op_type {
                    "" => Shortfall::Faulty,
                    _ => Shortfall::NoPrototype,
                });
                self.report_unknown_op(view.op_type);
                None
            }
        };
        if let Some(known) = definition.filter(|_| self.findings.len() > before) {
            point_at_prototype(known, &mut self.findings[before..]);
        }
        if self.in_graph && self.findings.len() > before {
            let op = inferred.as_ref().map(|inferred| &inferred.op);
            let op = op.filter(|_| definition.is_some_and(|it| it.origin.tier <= Tier::Toolkit));
            let is_cast = |it: &mut Finding| op.is_some_and(|op| ports::is_cast_away(op, it));
            self.findings.extract_if(before.., is_cast).for_each(drop);
        }
        if !self.targets.is_empty() {
            let intact = sound == Sound::WHOLE
                && !self.findings[before..].iter().any(|finding| finding.diagnostic.is_error());
            let subject =
                Subject { view, definition, inferred: inferred.as_ref(), intact, fate: self.fate };
            if self.targets.check(subject, self.in_graph, &mut self.findings)
                && self.findings.len() > before
            {
                // The kernel tables outrank the prototype's lists.
                let advisory = |it: &mut Finding| it.diagnostic.rule == ports::UNLISTED_DTYPE.name;
                self.findings.extract_if(before.., advisory).for_each(drop);
            }
        }
        inferred
    }

    /// [`check`](Self::check), for an op that was [`flawless`] before it had its outputs and
    /// defaults. Gives `false`, and does nothing, if more than the targets may have a word to say.
    pub fn check_on_targets(&mut self, view: OpView, definition: &Definition) -> bool {
        let Some(op) = Op::bind(&definition.prototype, view) else { return false };
        let mut findings = Vec::new();
        ports::check(&op, &mut findings);
        if !findings.is_empty() || lacks_outputs(view) {
            return false;
        }
        let inferred = Some(&Inferred { op, outputs: &self.outputs });
        let definition = Some(definition);
        let subject = Subject { view, definition, inferred, intact: true, fate: self.fate };
        self.targets.check(subject, self.in_graph, &mut self.findings);
        true
    }

    #[cold]
    fn report_unknown_op(&mut self, op_type: &str) {
        if op_type.is_empty() {
            return;
        }
        let advice = self.advice.entry(op_type.into()).or_insert_with(|| {
            did_you_mean(op_type, self.registry.op_types()).unwrap_or_else(|| {
                "load its prototype with --ops or --toolkit to have it checked".to_string()
            })
        });
        let diagnostic = UNKNOWN_OP.raise(format!("unknown op type {}", quoted(op_type)));
        self.findings.push(Finding::new(diagnostic.help(&*advice).once(), Site::Op));
    }
}

/// Where an op and a prototype of the user's own disagree, either may be the one to change.
#[cold]
fn point_at_prototype(Definition { origin, prototype, .. }: &Definition, findings: &mut [Finding]) {
    let Some((file, line)) = origin.file_and_line().filter(|_| origin.tier == Tier::User) else {
        return;
    };
    for Finding { diagnostic, .. } in findings {
        if ports::RULES.iter().chain(attrs::RULES).any(|rule| rule.name == diagnostic.rule) {
            let text = format!("{} is declared here", quoted(&prototype.op_type));
            *diagnostic = std::mem::take(diagnostic).also_in(file, Place::of_line(line), text);
        }
    }
}

/// Runs the rules that need no target, and gives the op's results only if none has a word to say.
#[inline]
pub fn flawless<'a>(
    definition: &'a Definition,
    view: OpView<'a>,
    outputs: &'a mut Outputs,
) -> Option<Inferred<'a>> {
    let mut findings = Vec::new();
    let sound = Sound { tensors: descs::check(view, true, &mut findings), attrs: true };
    let inferred = against(definition, view, sound, outputs, &mut findings, &mut None);
    if findings.is_empty() { inferred } else { None }
}

/// The rules that need a prototype.
#[inline]
fn against<'a>(
    definition: &'a Definition,
    view: OpView<'a>,
    sound: Sound,
    inferred: &'a mut Outputs,
    findings: &mut Vec<Finding>,
    shortfall: &mut Option<Shortfall>,
) -> Option<Inferred<'a>> {
    let before = findings.len();
    let has_attrs = sound.attrs && attrs::check(view, &definition.prototype, findings);
    if !sound.tensors {
        *shortfall = Some(Shortfall::Faulty);
        return None;
    }
    let Some(op) = Op::bind(&definition.prototype, view) else {
        findings.push(ports::ambiguous(view));
        *shortfall = Some(Shortfall::Shapes("it is not clear which port each tensor is for"));
        return None;
    };
    if !(ports::check(&op, findings) && has_attrs) {
        let has_error = findings[before..].iter().any(|found| found.diagnostic.is_error());
        *shortfall = Some(match has_error || !sound.attrs {
            true => Shortfall::Faulty,
            false => Shortfall::Shapes("an attr has the wrong type"),
        });
        return None;
    }

    let outcome = definition.infer(&op, inferred);
    for warning in inferred.warnings() {
        findings.push(Finding::from_objection(&DOUBTFUL_INPUTS, warning, &op));
    }
    let (rule, objection) = match &outcome {
        Err(Stop::Refused(objection)) => (&INCOMPATIBLE_INPUTS, objection),
        Err(Stop::Broken(objection)) => {
            *shortfall = Some(Shortfall::Faulty);
            (&RULE_FAILED, objection)
        }
        Ok(()) | Err(Stop::Unknown(_)) => {
            outputs::check(&op, inferred, outcome.is_ok(), findings, shortfall);
            if let Err(Stop::Unknown(reason)) = outcome {
                let has_rule = !matches!(definition.rule, ShapeRule::Unknown(_));
                *shortfall =
                    Some(Shortfall::Shapes(if has_rule { reason } else { "no shape rule" }));
            }
            return Some(Inferred { op, outputs: inferred });
        }
    };
    findings.push(Finding::from_objection(rule, objection, &op));
    None
}
