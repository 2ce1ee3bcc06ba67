//! From the node at which a wrong size shows, back to the input that has it.

use std::cell::LazyCell;
use std::ops::Deref;

use foldhash::HashSet;
use opwright_check::INCOMPATIBLE_INPUTS;
use opwright_ir::{Condition, Dim};
use opwright_lower::{Finding, Kind, SourceId};
use opwright_report::{Diagnostic, Notes, counted, grouped, rules};

use super::inputs::{Inputs, Place, spelt};
use super::pass::{Pass, Purpose};
use super::trace::{Limit, Trace, working};
use super::{Run, ranges};

rules! {
    /// `--input_shape` changes a dim that the model fixes.
    ///
    /// atc uses the flag's dims, and so does Opwright. But an exporter writes fixed dims into the
    /// model's constants too, so the model may no longer compute what it should. For example, a
    /// Reshape to `[1, -1]` puts a batch of 4 into one row. Export the model with that dim dynamic.
    Warning OVERRIDDEN_DIM = "overridden-dim";
}

/// The search for causes takes time for each pair of dims.
const MAX_TRACED_DIMS: usize = 1024;
/// How many conditions between several dims are mended, one after another.
const MAX_JOINT_CAUSES: usize = 8;

pub const EXPORT_AGAIN: &str = "export the model with this size, or with the dim dynamic; \
    for a batch, try `opwright fix` with these sizes (repair free-batch)";

struct Cause {
    message: String,
    help: Option<String>,
    /// The first node that fails of it.
    origin: usize,
    variables: Vec<usize>,
}

struct Baked {
    variable: usize,
    place: Place,
    size: i64,
    origin: usize,
    fails_at: usize,
}

/// Puts what is wrong with the inputs' sizes first, in place of the faults that follow from it.
pub fn explain(
    run: &Run,
    pass: &Pass,
    inputs: &Inputs,
    mut found: Vec<Finding>,
    notes: &mut Notes,
) -> Vec<Finding> {
    if inputs.places().all(|place| !inputs[place].is_set()) {
        return found;
    }
    if !is_traceable(inputs) {
        let most = grouped(MAX_TRACED_DIMS as u64);
        notes.remark(format!("not judged: what the inputs must satisfy (over {most} dims vary)"));
        return found;
    }
    let trace = LazyCell::new(|| Trace::new(run, inputs));
    let (mut causes, mut blamed) = (Vec::new(), Vec::new());
    if found.iter().any(is_about_shapes) {
        causes = replace_symptoms(run, &trace, &mut found, &mut blamed);
    }
    if causes.is_empty() && !found.iter().any(|it| is_about_shapes(it) && it.diagnostic.is_error())
    {
        causes.extend(ranges::judge(pass, inputs, &trace, &mut blamed, notes));
    }
    causes.extend(overridden(inputs, &trace, &blamed));
    causes.into_iter().map(at_inputs).chain(found).collect()
}

/// All that [`explain`] says of fixed sizes that lead to no fault.
pub fn overrides(run: &Run, inputs: &Inputs) -> Vec<Finding> {
    if inputs.keeps_declared_dims() || !is_traceable(inputs) {
        return Vec::new();
    }
    overridden(inputs, &&Trace::new(run, inputs), &[]).into_iter().map(at_inputs).collect()
}

pub fn is_override(finding: &Finding) -> bool {
    finding.diagnostic.rule == OVERRIDDEN_DIM.name
}

fn at_inputs(diagnostic: Diagnostic) -> Finding {
    Finding { source: SourceId::MODEL, kind: Kind::Fault, diagnostic }
}

fn is_traceable(inputs: &Inputs) -> bool {
    let open = inputs.places().filter(|&it| inputs[it].is_set() || inputs[it].size() == Dim::ANY);
    inputs.places().count() <= MAX_TRACED_DIMS
        || HashSet::from_iter(open.map(|place| &inputs[place].identifier)).len() <= MAX_TRACED_DIMS
}

/// A warning for each input with a fixed dim that a flag changes, unless that is `blamed` already.
fn overridden<'a>(
    inputs: &Inputs,
    trace: &impl Deref<Target = Trace<'a>>,
    blamed: &[Place],
) -> Vec<Diagnostic> {
    let places = inputs.places().filter(|it| inputs[*it].overridden().is_some());
    let places = Vec::from_iter(places.filter(|place| !blamed.contains(place)));
    let by_input = places.chunk_by(|one, next| one.input == next.input);
    by_input.map(|places| overridden_dims(trace, places)).collect()
}

/// An index past the end of a table is only doubtful to GE, but no framework allows it.
fn is_about_shapes(finding: &Finding) -> bool {
    let rule = &*finding.diagnostic.rule;
    finding.kind == Kind::Fault
        && matches!(rule, "incompatible-inputs" | "doubtful-inputs" | "invalid-node")
}

/// A fault counts as a symptom only if it is gone in a pass with the sizes mended.
fn replace_symptoms(
    run: &Run,
    trace: &Trace,
    found: &mut Vec<Finding>,
    blamed: &mut Vec<Place>,
) -> Vec<Diagnostic> {
    let mut sizes = trace.pass.sizes();
    let mut causes = lone_causes(trace, &mut sizes);
    causes.extend((0..MAX_JOINT_CAUSES).map_while(|_| joint_cause(trace, &mut sizes)));
    if causes.is_empty() {
        return Vec::new();
    }
    let mut mended = trace.inputs.clone();
    for &at in causes.iter().flat_map(|cause| &cause.variables) {
        for &place in &trace.pass.variables[at].places {
            mended[place].given = Some(sizes[at]);
        }
    }
    let left = Pass::new(run, &mended, Purpose::Check).findings();
    let left =
        HashSet::from_iter(left.into_iter().filter(is_about_shapes).map(|it| it.diagnostic.node));
    let is_symptom = |it: &mut Finding| is_about_shapes(it) && !left.contains(&it.diagnostic.node);
    let symptoms = Vec::from_iter(found.extract_if(.., is_symptom).map(|it| it.diagnostic));
    let Some(first) = symptoms.first() else { return Vec::new() };

    let variables = causes.iter().flat_map(|cause| &cause.variables);
    blamed.extend(variables.flat_map(|&at| &trace.pass.variables[at].places));
    let told = |cause: Cause| {
        let node = Some(trace.pass.node(cause.origin));
        let symptom = symptoms.iter().find(|it| it.node.as_deref() == node).unwrap_or(first);
        let mut notes = vec![format!("it shows here as: {}", symptom.message)];
        notes.extend(symptom.notes.iter().cloned());
        if symptoms.len() > 1 {
            notes.push(format!("the sizes cause {} in all", counted(symptoms.len(), "fault")));
        }
        let fault = INCOMPATIBLE_INPUTS.raise(cause.message).maybe_help(cause.help);
        Diagnostic { node: symptom.node.clone(), notes, ..fault }
    };
    causes.into_iter().map(told).collect()
}

/// The sizes that fail whatever the other dims are. They are mended in `sizes`.
fn lone_causes(trace: &Trace, sizes: &mut [Dim]) -> Vec<Cause> {
    let (inputs, mut causes) = (trace.inputs, Vec::new());
    let (mut baked, mut patterns) = (Vec::new(), Vec::new());
    for (at, variable) in trace.pass.variables.iter().enumerate() {
        let place = variable.place();
        match trace.objection(at, sizes[at]) {
            Some((condition, Limit::Baked { size, origin })) => {
                baked.push(Baked { variable: at, place, size, origin, fails_at: condition.origin });
                sizes[at] = Dim::fixed(size);
            }
            Some((condition, Limit::Pattern(pattern))) => {
                let Some(&mended) = pattern.nearest(sizes[at].low()).last() else { continue };
                patterns.push((at, sizes[at], pattern, condition.origin));
                sizes[at] = Dim::fixed(mended);
            }
            None => {}
        }
    }
    for (at, size, pattern, origin) in patterns {
        // Only sizes that also go with the other dims are said to work.
        let mut nearest = pattern.nearest(size.low());
        nearest.retain(|&it| {
            trace.requirements.first_broken_with(sizes, at, Dim::fixed(it)).is_none()
        });
        if let Some(&mended) = nearest.last() {
            sizes[at] = Dim::fixed(mended);
        }
        let place = trace.pass.variables[at].place();
        let (subject, given) = (inputs.name(place), inputs.describe(place, size));
        let mut message = format!("{subject} has {given}, which must be {pattern}");
        let advice = working(&nearest).filter(|_| pattern.period > 1);
        message.extend(advice.map(|advice| format!(": {advice}")));
        causes.push(Cause { message, help: None, origin, variables: vec![at] });
    }
    // A height and a width that one node fixes are one cause.
    for group in
        baked.chunk_by(|one, next| (one.place.input, one.origin) == (next.place.input, next.origin))
    {
        let own = Vec::from_iter(group.iter().map(|it| (it.place, it.size)));
        let given =
            inputs.describe_all(own.iter().map(|&(place, _)| (place, inputs[place].size())));
        let (subject, baked) = (inputs.name(own[0].0), trace.describe_baked(&own, group[0].origin));
        causes.push(Cause {
            message: format!("{subject} has {given}, but {baked}"),
            help: Some(EXPORT_AGAIN.into()),
            origin: group[0].fails_at,
            variables: group.iter().map(|it| it.variable).collect(),
        });
    }
    causes.sort_by_key(|cause| cause.variables[0]);
    causes
}

/// Sizes that do not go together. The one that needs the least change is mended in `sizes`.
fn joint_cause(trace: &Trace, sizes: &mut [Dim]) -> Option<Cause> {
    let (condition, variables) = trace.requirements.first_broken(sizes)?;
    let mends = variables.iter().rev().filter_map(|&at| {
        let size = sizes[at].size()?;
        let mended = trace.requirements.nearest_size(sizes, at, size)?;
        Some((at, mended, mended.abs_diff(size)))
    });
    // A size of 1 often works only because it is broadcast, which is hardly what was meant.
    let (at, mended, _) = mends.min_by_key(|&(_, mended, change)| (mended == 1, change))?;
    let message = unmet(&trace.pass, trace.inputs, condition, variables, sizes);
    let help = format!("for example, {} = {mended} works", trace.pass.variables[at].name);
    sizes[at] = Dim::fixed(mended);
    Some(Cause {
        message,
        help: Some(help),
        origin: condition.origin,
        variables: variables.clone(),
    })
}

/// As in `` `a` has n = 3 and `b` has m = 4, but Add `sum` needs n == m ``.
pub fn unmet(
    pass: &Pass,
    inputs: &Inputs,
    condition: &Condition,
    variables: &[usize],
    sizes: &[Dim],
) -> String {
    let given = variables.iter().map(|&at| {
        let variable = &pass.variables[at];
        format!("{} has {} = {}", inputs.name(variable.place()), variable.name, spelt(sizes[at]))
    });
    let (given, node) = (Vec::from_iter(given).join(" and "), pass.describe_node(condition.origin));
    format!("{given}, but {node} needs {}", pass.program.symbols().spell(condition))
}

/// `places` are those of one input.
fn overridden_dims(trace: &Trace, places: &[Place]) -> Diagnostic {
    let inputs = trace.inputs;
    let declared = |place: Place| inputs[place].overridden().unwrap_or_default();
    let mut message = format!(
        "--input_shape gives {} {}, but the model declares {}",
        inputs.name(places[0]),
        inputs.describe_all(places.iter().map(|&place| (place, inputs[place].size()))),
        inputs.describe_all(places.iter().map(|&place| (place, Dim::fixed(declared(place)))))
    );
    let baked = places.iter().find_map(|&place| {
        let origin = trace.literal(trace.variable_at(place)?, declared(place))?;
        Some(trace.describe_baked(&[(place, declared(place))], origin))
    });
    message.extend(baked.map(|baked| format!(", and {baked}")));
    let node = Some(inputs.all[places[0].input].name.clone());
    Diagnostic { node, ..OVERRIDDEN_DIM.raise(message).help(EXPORT_AGAIN) }
}
