//! What one op's entry says of its ports, its attrs and its kernel.

use std::collections::BTreeMap;

use opwright_ir::{AttrType, AttrValue, Format, Name};
use opwright_registry::{Engine, Flag, KernelSpec, Mark, PortKind, PortSpec};
use opwright_report::{Span, counted, quoted};

use super::Setting;
use super::entry::{Entry, Section, Syntax, items};
use crate::description::{Contribution, Description, List, Medium, Part, at};
use crate::kernel_words::{INVALID_OP_INFO, Word, Words, doubtful, report_repeated_names};
use crate::limits::MAX_DECLARATIONS;
use crate::reading::{Faults, UNEQUAL_COLUMNS, too_many_declarations};
use crate::source::UNEQUAL_DYNAMIC_FORMATS;
use crate::{Spanned, literal};

const DYNAMIC_FORMAT: &str = "unknown-shape format";

pub(super) fn describe(
    entry: &Entry,
    setting: &Setting,
    words: &mut Words,
    faults: &mut Faults,
) -> Option<Description> {
    let is_for_cpu = entry.get("opInfo", "engine").is_some_and(|it| it.value.contains("CPU"));
    let engine = if is_for_cpu { Engine::AiCpu } else { setting.engine };
    let [inputs, outputs] = ["input", "output"].map(|stem| numbered(entry, stem));
    let count = |ports: &Numbered| ports.last_key_value().map_or(0, |(last, _)| last + 1);
    let attr_count = entry.get("attr", "list").map_or(0, |list| items(list).count());
    if count(&inputs) + count(&outputs) + attr_count > MAX_DECLARATIONS {
        faults.add(|| too_many_declarations(entry.op_type.value, entry.op_type.span));
        return None;
    }

    let mut reader = Reader { entry, engine, words, faults, rows: Vec::new(), is_sound: true };
    let (inputs, input_specs) = reader.ports("input", inputs);
    let (outputs, output_specs) = reader.ports("output", outputs);
    let lists = [inputs, outputs, reader.attrs()];
    let (family, settings) = match engine.is_cpu() {
        true => Default::default(),
        false => (setting.family.clone(), reader.settings()),
    };
    let mut kernel =
        KernelSpec { engine, family, inputs: input_specs, outputs: output_specs, settings };
    let has_formats = reader.rows.iter().any(|row| row.noun != "dtype");
    let is_chosen_by_code = kernel.flag(Flag::DynamicFormat) == Some(true) && !has_formats;
    if !engine.is_cpu() && (is_chosen_by_code || !reader.lines_up()) {
        kernel.inputs.iter_mut().chain(&mut kernel.outputs).for_each(forget_lists);
    }

    let op_type = at(entry.op_type.span, entry.op_type.value.into());
    let (family, contribution) = (kernel.family.clone(), Contribution::Kernel(kernel));
    Some(Description {
        engine,
        family,
        contribution,
        ..Description::new(Medium::OpInfo, op_type, lists)
    })
}

/// By number, each with the kind that its name implies.
type Numbered<'e, 'a> = BTreeMap<usize, (Option<PortKind>, &'e Section<'a>)>;

/// The sections such as `input0` and `dynamic_input1`.
fn numbered<'e, 'a>(entry: &'e Entry<'a>, stem: &str) -> Numbered<'e, 'a> {
    let ports = entry.sections.iter().filter_map(|(name, section)| {
        let (prefix, number) = name.split_once(stem)?;
        let kind = prefix.strip_suffix('_').and_then(PortKind::from_name);
        let number = number.parse::<u32>().ok().filter(|_| prefix.is_empty() || kind.is_some())?;
        Some(((number as usize).min(MAX_DECLARATIONS), (kind, section)))
    });
    ports.collect()
}

fn forget_lists(port: &mut PortSpec) {
    *port = PortSpec { marks: std::mem::take(&mut port.marks), ..PortSpec::default() };
}

struct Reader<'r, 'a> {
    entry: &'r Entry<'a>,
    engine: Engine,
    words: &'r mut Words,
    faults: &'r mut Faults,
    /// Every list of dtypes or formats so far.
    rows: Vec<Row<'a>>,
    /// Whether each word in them had a meaning.
    is_sound: bool,
}

struct Row<'a> {
    port: &'a str,
    noun: &'static str,
    length: usize,
    span: Span,
}

impl<'a> Reader<'_, 'a> {
    fn ports(&mut self, noun: &str, sections: Numbered<'_, 'a>) -> (List, Vec<PortSpec>) {
        // A CPU kernel leaves out the ports that it does not check.
        let is_open = self.engine.is_cpu();
        let (mut parts, mut specs, mut next) = (Vec::new(), Vec::new(), 0);
        for (number, (kind, section)) in sections {
            if is_open {
                parts.resize_with(number, Part::default);
                specs.resize_with(number, PortSpec::default);
            } else if number != next {
                let op_type = quoted(self.entry.op_type.value);
                let message = format!("{op_type} has `{noun}{number}`, but no `{noun}{next}`");
                self.faults.add(|| doubtful(message, section.span));
            }
            next = number + 1;
            if !is_open {
                self.require(section, &format!("{noun}{number}"), &["name", "paramType"]);
            }
            let (mut part, spec) = self.port(section);
            part.kind = kind.map(|kind| at(section.span, kind)).or(part.kind);
            parts.push(part);
            specs.push(spec);
        }
        let list = List { parts, is_open };
        report_repeated_names(noun, &list, self.faults);
        (list, specs)
    }

    fn port(&mut self, section: &Section<'a>) -> (Part, PortSpec) {
        let name = section.get("name").map(|name| at(name.span, name.value.into()));
        let kind = section.get("paramType").and_then(|word| self.words.kind(word, self.faults));
        let (mut part, mut spec) = (Part { name, kind, ..Part::default() }, PortSpec::default());
        let key = if self.engine.is_cpu() { "type" } else { "dtype" };
        for dtype in self.row(section, key, "dtype", Words::dtype) {
            part.add_dtype(dtype);
            spec.dtypes.push(dtype.value);
        }
        if !self.engine.is_cpu() {
            let keys = [("format", "format"), ("unknownshape_format", DYNAMIC_FORMAT)];
            let [fixed, dynamic] = keys.map(|(key, noun)| {
                Vec::from_iter(
                    self.row(section, key, noun, Words::format).iter().map(|it| it.value),
                )
            });
            let given = [&fixed, &dynamic].into_iter().find(|row| !row.is_empty());
            spec.formats = given.cloned().unwrap_or_default();
            spec.formats.resize(spec.dtypes.len(), Format::ND);
            spec.unknown_shape_formats = if spec.dtypes.is_empty() { Vec::new() } else { dynamic };
        }
        spec.marks.extend(match section.get("valueDepend").map(|word| word.value) {
            Some("required") => Some(Mark::ValueRequired),
            Some("optional") => Some(Mark::ValueOptional),
            _ => None,
        });
        (part, spec)
    }

    fn row<T>(
        &mut self,
        section: &Section<'a>,
        key: &str,
        noun: &'static str,
        read: fn(&mut Words, Word, &mut Faults) -> Option<Spanned<T>>,
    ) -> Vec<Spanned<T>> {
        let Some(list) = section.get(key) else { return Vec::new() };
        let row = Vec::from_iter(items(list).filter_map(|it| read(self.words, it, self.faults)));
        let (port, length) = (section.get("name").unwrap_or_default().value, items(list).count());
        self.is_sound &= row.len() == length;
        self.rows.push(Row { port, noun, length, span: list.span });
        row
    }

    /// Whether position `i` across all the lists is one combination.
    fn lines_up(&mut self) -> bool {
        let mut votes = BTreeMap::<usize, usize>::new();
        self.rows.iter().for_each(|row| *votes.entry(row.length).or_default() += 1);
        let Some(usual) = self.rows.iter().rev().max_by_key(|row| votes[&row.length]) else {
            return true;
        };
        let odd = Vec::from_iter(self.rows.iter().filter(|row| row.length != usual.length));
        let Some(first) = odd.first() else { return self.is_sound };
        let is_only_dynamic = odd.iter().all(|row| row.noun == DYNAMIC_FORMAT);
        let rule = if is_only_dynamic { &UNEQUAL_DYNAMIC_FORMATS } else { &UNEQUAL_COLUMNS };
        self.faults.add(|| {
            let size = |row: &Row| counted(row.length, row.noun);
            let [op_type, port, other] =
                [self.entry.op_type.value, first.port, usual.port].map(quoted);
            let (found, expected) = (size(first), size(usual));
            let message = format!("{port} of {op_type} has {found}, but {other} has {expected}");
            let help =
                "position i across all lists is one combination: repeat items to line them up";
            let marked = odd.iter().take(4).chain([&usual]);
            marked.fold(rule.raise(message).help(help), |it, row| it.at(row.span, size(row)))
        });
        false
    }

    fn attrs(&mut self) -> List {
        let names = self.entry.get("attr", "list").into_iter().flat_map(items);
        let parts =
            names.filter(|name| !name.value.is_empty()).map(|name| self.attr(name)).collect();
        let list = List { parts, is_open: self.engine.is_cpu() };
        report_repeated_names("attr", &list, self.faults);
        list
    }

    fn attr(&mut self, name: Word) -> Part {
        let mut part = Part { name: Some(at(name.span, name.value.into())), ..Part::default() };
        let key = format!("attr_{}", name.value);
        let absent = Section { span: name.span, fields: BTreeMap::new() };
        let section = self.entry.sections.get(key.as_str()).unwrap_or(&absent);
        self.require(section, &key, &["type", "value"]);
        part.kind = section.get("paramType").and_then(|word| self.words.kind(word, self.faults));
        part.attr_type = section.get("type").and_then(|it| self.words.attr_type(it, self.faults));
        if let Some((attr_type, written)) = part.attr_type.zip(section.get("defaultValue")) {
            let value = default(attr_type.value, written.value);
            part.default = value.map(|value| at(written.span, value.rounded()));
        }
        part
    }

    fn require(&mut self, section: &Section, name: &str, keys: &[&str]) {
        let missing = keys.iter().filter(|&key| !section.fields.contains_key(key));
        let missing = Vec::from_iter(missing.map(|key| quoted(&format!("{name}.{key}"))));
        if !missing.is_empty() && self.entry.syntax == Syntax::Ini {
            let (op_type, missing) = (quoted(self.entry.op_type.value), missing.join(" and "));
            let message = format!("{op_type} lacks {missing}, which the build needs");
            self.faults.add(|| INVALID_OP_INFO.raise(message).at(section.span, ""));
        }
    }

    /// An OpDef takes dynamic shapes unless it says otherwise, and op info only if it says so.
    fn settings(&mut self) -> BTreeMap<Name, Name> {
        let mut settings = BTreeMap::from(
            [Flag::DynamicShapeSupport, Flag::DynamicRankSupport]
                .map(|flag| (flag.key().into(), "false".into())),
        );
        let is_of_a_part =
            |name: &str| ["input", "output", "attr"].iter().any(|it| name.starts_with(it));
        for (name, section) in self.entry.sections.iter().filter(|it| !is_of_a_part(it.0)) {
            if is_of_a_part(&name.to_ascii_lowercase()) {
                let message = format!("{} has no effect: write it in lower case", quoted(name));
                self.faults.add(|| doubtful(message, section.span));
            }
            for (key, &(_, Word { value, span })) in &section.fields {
                let key = format!("{name}.{key}");
                let is_flag = Flag::ALL.iter().any(|flag| flag.key() == key);
                let value = if is_flag { value.to_ascii_lowercase() } else { value.into() };
                // Tables give a flag a word for each of an op's implementations.
                let is_truth = |word: &str| ["true", "false", "tune"].contains(&word.trim());
                if is_flag && !value.split(',').all(is_truth) {
                    let message = format!("expected true or false, found {}", quoted(&value));
                    self.faults.add(|| doubtful(message, span));
                }
                settings.insert(key.into(), value.into());
            }
        }
        settings
    }
}

fn default(attr_type: AttrType, text: &str) -> Option<AttrValue> {
    match attr_type {
        AttrType::String => Some(AttrValue::String(text.trim_matches(['"', '\'']).into())),
        _ => literal::of_text(attr_type, text.to_ascii_lowercase().as_bytes()),
    }
}
