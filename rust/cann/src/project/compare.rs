//! The ways in which two descriptions of one op differ.
//!
//! One cause is one difference: a port that is left out does not rename those after it, and a dtype
//! that a header lacks on five ports is one slip.

use foldhash::{HashMap, HashSet};
use opwright_ir::{AttrType, AttrValue, DataType, Name};
use opwright_registry::PortKind;
use opwright_report::{Span, listed, quoted};

use crate::Spanned;
use crate::description::{Description, List, Medium, Part};

const NOUNS: [&str; 3] = ["input", "output", "attr"];
const OUTPUTS: usize = 1;
const ATTRS: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Topic {
    Ports,
    Attrs,
    Dtypes,
}

/// It reads as "`subject` `ours` in one file, but `theirs` in the other".
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Wording {
    pub topic: Topic,
    pub subject: String,
    pub ours: String,
    pub theirs: String,
}

pub(super) struct Difference {
    pub wording: Wording,
    /// Ours, and theirs.
    pub spans: [Span; 2],
}

/// In names, order, kinds, attr types and defaults, and then in dtypes.
pub(super) fn differences(ours: &Description, theirs: &Description) -> Vec<Difference> {
    let op_type = quoted(&ours.op_type.value);
    let mut comparison = Comparison { ours, theirs, op_type, found: Vec::new() };
    let mut ports = Vec::new();
    for (side, lists) in ours.lists.iter().zip(theirs.lists_for(ours.family.as_ref())).enumerate() {
        let pairs = comparison.pair_up(side, lists.into());
        comparison.kinds(side, &pairs);
        match side {
            ATTRS => pairs.iter().for_each(|pair| comparison.attr(pair)),
            _ => ports.extend(pairs),
        }
    }
    comparison.dtypes(&ports);
    comparison.found
}

struct Comparison<'a> {
    ours: &'a Description,
    theirs: &'a Description,
    op_type: String,
    found: Vec<Difference>,
}

/// Our part and theirs, which are one port or attr, under its name.
struct Pair<'a> {
    name: &'a str,
    parts: [&'a Part; 2],
}

type Named<'a> = (&'a Spanned<Name>, &'a Part);

impl<'a> Comparison<'a> {
    fn add(&mut self, topic: Topic, [subject, ours, theirs]: [String; 3], spans: [Span; 2]) {
        self.found.push(Difference { wording: Wording { topic, subject, ours, theirs }, spans });
    }

    /// Finds each part's counterpart, and reports those that have none, or stand elsewhere.
    fn pair_up(&mut self, side: usize, lists: [&'a List; 2]) -> Vec<Pair<'a>> {
        let [ours, theirs] = [0, 1].map(|which| Names::of(lists[which], lists[1 - which]));
        let topic = if side == ATTRS { Topic::Attrs } else { Topic::Ports };
        let (noun, op_type) = (NOUNS[side], self.op_type.clone());
        let is_open = lists.map(|list| list.is_open);
        // A kernel that leaves out attrs finds the rest by name.
        let has_positions = side != ATTRS || !is_open.contains(&true);

        let is_aligned = ours.parts.len() == theirs.parts.len() || is_open.contains(&true);
        let [our_changed, their_changed] = changed(&ours.parts, &theirs.parts);
        let is_renaming = has_positions
            && is_aligned
            && !our_changed.iter().any(|it| theirs.has(it))
            && !their_changed.iter().any(|it| ours.has(it));
        if is_renaming {
            if let Some((one, other)) = our_changed.first().zip(their_changed.first()) {
                let words =
                    [op_type, format!("has {}", the(noun, &our_changed)), names(&their_changed)];
                self.add(topic, words, [one.0.span, other.0.span]);
            }
            let pairs = ours.parts.iter().zip(&theirs.parts);
            return pairs.map(|(a, b)| Pair { name: &b.0.value, parts: [a.1, b.1] }).collect();
        }

        let (our_shared, mut extra): (Vec<_>, Vec<_>) =
            ours.parts.iter().copied().partition(|it| theirs.has(it));
        let (their_shared, mut missing): (Vec<_>, Vec<_>) =
            theirs.parts.iter().copied().partition(|it| ours.has(it));
        // Op info lists what the kernel's function takes, which need not be all that is optional.
        let is_optional = |part: &Part| part.kind.is_some_and(|it| it.value == PortKind::Optional);
        let may_lack = |part| is_open[0] || self.ours.medium == Medium::OpInfo && is_optional(part);
        missing.retain(|&(_, part)| !may_lack(part));
        extra.retain(|_| !is_open[1]);
        let [our_moved, their_moved] = changed(&our_shared, &their_shared);
        if !extra.is_empty() || !missing.is_empty() {
            let (here, there) = match (&extra[..], &missing[..]) {
                (_, []) => (format!("has {}", the(noun, &extra)), "not".into()),
                ([], [_]) => (format!("lacks {}", the(noun, &missing)), "has it".into()),
                ([], _) => (format!("lacks {}", the(noun, &missing)), "has them".into()),
                _ => (format!("has {}", the(noun, &extra)), names(&missing)),
            };
            let spans = [
                extra
                    .first()
                    .or(our_changed.first())
                    .map_or(self.ours.op_type.span, |it| it.0.span),
                missing
                    .first()
                    .or(their_changed.first())
                    .map_or(self.theirs.op_type.span, |it| it.0.span),
            ];
            self.add(topic, [op_type, here, there], spans);
        } else if has_positions
            && let Some((one, other)) = our_moved.first().zip(their_moved.first())
        {
            let order = format!("are in the order {}", names(&our_moved));
            let words = [format!("the {noun}s of {op_type}"), order, names(&their_moved)];
            self.add(topic, words, [one.0.span, other.0.span]);
        }
        let pair = |(name, part): Named<'a>| Pair {
            name: &name.value,
            parts: [part, theirs.by_name[name.value.as_str()]],
        };
        our_shared.into_iter().map(pair).collect()
    }

    fn kinds(&mut self, side: usize, pairs: &[Pair]) {
        // REG_OP has no way to say that an output is optional.
        let has_header = [self.ours, self.theirs].iter().any(|it| it.medium == Medium::Header);
        let plain = |kind: Spanned<PortKind>| match kind.value {
            PortKind::Optional if side == OUTPUTS && has_header => PortKind::Required,
            kind => kind,
        };
        let mut groups: Vec<([Spanned<PortKind>; 2], Vec<String>)> = Vec::new();
        for &Pair { name, parts } in pairs {
            let [Some(ours), Some(theirs)] = parts.map(|part| part.kind) else { continue };
            let is_alike =
                |kinds: &[Spanned<_>; 2]| kinds.map(|it| it.value) == [ours.value, theirs.value];
            match groups.iter_mut().find(|(kinds, _)| is_alike(kinds)) {
                Some((_, names)) => names.push(quoted(name)),
                None if plain(ours) == plain(theirs) => {}
                None => groups.push(([ours, theirs], vec![quoted(name)])),
            }
        }
        for ([ours, theirs], names) in groups {
            let (plural, verb) = if names.len() == 1 { ("", "is") } else { ("s", "are") };
            let names = listed(&names, ", ");
            let subject = format!("the {}{plural} {names} of {}", NOUNS[side], self.op_type);
            let words =
                [subject, format!("{verb} {}", ours.value.name()), theirs.value.name().into()];
            let topic = if side == ATTRS { Topic::Attrs } else { Topic::Ports };
            self.add(topic, words, [ours.span, theirs.span]);
        }
    }

    fn attr(&mut self, &Pair { name, parts }: &Pair) {
        let subject = || format!("the attr {} of {}", quoted(name), self.op_type);
        let is_required = |part: &Part| part.kind.is_some_and(|it| it.value == PortKind::Required);
        if let [Some(ours), Some(theirs)] = parts.map(|part| part.attr_type)
            && as_number(ours.value) != as_number(theirs.value)
        {
            let words =
                [subject(), format!("has the type {}", ours.value), theirs.value.to_string()];
            self.add(Topic::Attrs, words, [ours.span, theirs.span]);
        } else if let [Some(ours), Some(theirs)] = parts.map(|part| part.default.as_ref())
            && !is_same_default(&ours.value, &theirs.value)
            && !parts.into_iter().any(is_required)
        {
            let words = [
                subject(),
                format!("defaults to {}", shown(&ours.value, &theirs.value)),
                format!("to {}", shown(&theirs.value, &ours.value)),
            ];
            self.add(Topic::Attrs, words, [ours.span, theirs.span]);
        }
    }

    /// A kernel may take fewer dtypes than its prototype, but no others.
    fn dtypes(&mut self, ports: &[Pair]) {
        let media = [self.ours.medium, self.theirs.medium];
        let wider = usize::from(media[1] < media[0]);
        let is_on_one_engine = self.ours.engine.is_cpu() == self.theirs.engine.is_cpu();
        let is_comparable =
            media[wider] == Medium::Header || is_on_one_engine && media[wider] <= Medium::Source;
        if media[0] == media[1] || !is_comparable || self.extra_dtypes(ports, 1 - wider) {
            return;
        }
        // The OpDef is generated from the msopgen file, so the two should be equal.
        if media.contains(&Medium::Msopgen) && media.contains(&Medium::Source) {
            self.extra_dtypes(ports, wider);
        }
    }

    /// Reports the dtypes that only one of the two lists, and says whether there are any.
    fn extra_dtypes(&mut self, ports: &[Pair], which: usize) -> bool {
        let (mut groups, mut spans) = (Vec::<(String, Vec<String>)>::new(), None);
        let (mut positions, mut named) = (HashMap::default(), HashSet::default());
        for &Pair { name, parts } in ports {
            let (own, other) = (parts[which], parts[1 - which]);
            let extra = own.dtypes.iter().filter(|dtype| other.listing(dtype.value).is_none());
            let mut extra = Vec::from_iter(extra);
            let Some((first, listing)) = extra.first().zip(other.dtypes.first()) else { continue };
            spans.get_or_insert([first.span, listing.span]);
            extra.sort_by_key(|dtype| dtype.value.0);
            let extra =
                Vec::from_iter(extra.iter().map(|dtype| dtype.value.to_string())).join(", ");
            let position = *positions.entry(extra.clone()).or_insert(groups.len());
            if position == groups.len() {
                groups.push((extra, Vec::new()));
            }
            // An output that is written in place has the name of its input.
            if named.insert((position, name)) {
                groups[position].1.push(quoted(name));
            }
        }
        let Some(mut spans) = spans else { return false };
        let groups =
            groups.iter().map(|(dtypes, ports)| format!("{dtypes} for {}", listed(ports, ", ")));
        let groups = listed(&Vec::from_iter(groups), "; ");
        let (verb, theirs) = [("has", "not"), ("lacks", "has this")][which];
        spans.swap(0, which);
        self.add(
            Topic::Dtypes,
            [self.op_type.clone(), format!("{verb} {groups}"), theirs.into()],
            spans,
        );
        true
    }
}

/// The parts of a list, by position and by name.
struct Names<'a> {
    parts: Vec<Named<'a>>,
    by_name: HashMap<&'a str, &'a Part>,
}

impl<'a> Names<'a> {
    /// A part that has no name takes that of the other list's part at its position.
    fn of(list: &'a List, other: &'a List) -> Self {
        let named = |(position, part): (usize, &'a Part)| {
            Some((part.name.as_ref().or_else(|| other.parts.get(position)?.name.as_ref())?, part))
        };
        let parts = Vec::from_iter(list.parts.iter().enumerate().filter_map(named));
        let by_name = parts.iter().rev().map(|&(name, part)| (name.value.as_str(), part)).collect();
        Self { parts, by_name }
    }

    fn has(&self, (name, _): &Named) -> bool {
        self.by_name.contains_key(name.value.as_str())
    }
}

/// What each list has at the positions where their names differ.
fn changed<'a>(ours: &[Named<'a>], theirs: &[Named<'a>]) -> [Vec<Named<'a>>; 2] {
    let pairs = ours.iter().copied().zip(theirs.iter().copied());
    pairs.filter(|(a, b)| a.0.value != b.0.value).unzip().into()
}

fn names(parts: &[Named]) -> String {
    listed(&Vec::from_iter(parts.iter().map(|(name, _)| quoted(&name.value))), ", ")
}

fn the(noun: &str, parts: &[Named]) -> String {
    format!("the {noun}{} {}", if parts.len() == 1 { "" } else { "s" }, names(parts))
}

/// An OpDef has no attrs of dtypes, and takes their numbers instead.
fn as_number(attr_type: AttrType) -> AttrType {
    match attr_type {
        AttrType::DataType => AttrType::Int,
        AttrType::ListDataType => AttrType::ListInt,
        other => other,
    }
}

/// `0.16666666` and `1.0f / 6` differ in their last bit, and mean one number.
fn is_same_default(ours: &AttrValue, theirs: &AttrValue) -> bool {
    let is_close =
        |a: &f64, b: &f64| a == b || (a / b - 1.0).abs() <= 2.0 * f64::from(f32::EPSILON);
    match (ours, theirs) {
        (AttrValue::Float(a), AttrValue::Float(b)) if is_close(a, b) => true,
        (AttrValue::ListFloat(a), AttrValue::ListFloat(b))
            if a.len() == b.len() && ours != theirs =>
        {
            a.iter().zip(b).all(|(a, b)| is_close(a, b))
        }
        _ => numbered(ours) == numbered(theirs),
    }
}

/// A number that stands for a dtype is shown with that dtype.
fn shown(value: &AttrValue, beside: &AttrValue) -> String {
    match (value, beside) {
        (&AttrValue::Int(number), AttrValue::DataType(_)) => {
            let name = i32::try_from(number).ok().and_then(|number| DataType(number).name());
            name.map_or(number.to_string(), |name| format!("{number} ({name})"))
        }
        _ => value.to_string(),
    }
}

fn numbered(value: &AttrValue) -> AttrValue {
    match value {
        AttrValue::DataType(dtype) => AttrValue::Int(dtype.0.into()),
        AttrValue::ListDataType(all) => {
            AttrValue::ListInt(all.iter().map(|it| it.0.into()).collect())
        }
        other => other.clone(),
    }
}
