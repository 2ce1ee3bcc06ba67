//! The meaning of one op's entry in a kernel table.
//!
//! Real tables hold typos and newer ones hold new words. Whatever cannot be read sets no limit.

use opwright_ir::{AttrValue, DataType, Format};
use opwright_json::{Node, Value};
use opwright_registry::PortKind;

use crate::kernel::{Side, needs_named_axes, takes_any_format};
use crate::{AttrLimit, Engine, Kernel, KernelPort};

/// Ports with higher numbers go unchecked.
const MAX_PORTS: usize = 256;

pub(crate) fn read(entry: &Node, engine: Engine, source: Option<String>) -> Kernel {
    let is_set = |section| flag(entry, section) == Some(true);
    let has_format_row = numbered(entry, "input")
        .iter()
        .any(|port| ["format", "unknownshape_format"].iter().any(|key| port.2.get(key).is_some()));
    let kernel = Kernel {
        engine,
        source,
        inputs: side(entry, "input", engine),
        outputs: side(entry, "output", engine),
        attrs: entry.members().iter().filter_map(|it| attr_section(&it.key, &it.value)).collect(),
        dynamic_shape: engine.is_cpu() || is_set("dynamicShapeSupport"),
        dynamic_rank: engine.is_cpu() || is_set("dynamicRankSupport"),
        // DVPP's engine keeps its conditions in code.
        has_selector: (is_set("dynamicFormat") && !has_format_row) || engine == Engine::Dvpp,
        has_check: is_set("needCheckSupport"),
        keeps_fp32: flag(entry, "precision_reduce") == Some(false),
        is_placeholder: setting(entry, "opFile", "value") == Some("Null"),
        ..Kernel::default()
    };
    kernel.indexed()
}

fn text<'a>(section: &'a Node, key: &str) -> Option<&'a str> {
    section.get(key)?.as_str().map(str::trim)
}

fn setting<'a>(entry: &'a Node, section: &str, key: &str) -> Option<&'a str> {
    text(entry.get(section)?, key)
}

fn words(list: Option<&str>) -> impl Iterator<Item = &str> {
    list.into_iter().filter(|list| !list.is_empty()).flat_map(|list| list.split(',')).map(str::trim)
}

fn flag(entry: &Node, section: &str) -> Option<bool> {
    match &entry.get(section)?.get("flag")?.value {
        Value::String(word) => boolean(word.trim()),
        &Value::Bool(value) => Some(value),
        _ => None,
    }
}

fn boolean(word: &str) -> Option<bool> {
    word.to_ascii_lowercase().parse().ok()
}

/// The sections such as `input0` and `dynamic_input1`, by number: whether dynamic, and the section.
fn numbered<'a>(entry: &'a Node<'a>, stem: &str) -> Vec<(usize, bool, &'a Node<'a>)> {
    let sections = entry.members().iter().filter_map(|member| {
        let dynamic = member.key.strip_prefix("dynamic_");
        let number = dynamic.unwrap_or(&member.key).strip_prefix(stem)?.parse().ok()?;
        (number < MAX_PORTS).then_some((number, dynamic.is_some(), &member.value))
    });
    let mut sections: Vec<_> = sections.rev().collect();
    sections.sort_by_key(|section| section.0);
    sections.dedup_by_key(|section| section.0);
    sections
}

fn side(entry: &Node, stem: &str, engine: Engine) -> Side {
    let any_format = takes_any_format(engine, setting(entry, "op", "pattern"));
    let promoted = setting(entry, "promoteType", "value").filter(|_| stem == "input");

    let mut side = Side::default();
    for (number, dynamic, section) in numbered(entry, stem) {
        // A CPU table leaves out the ports that it does not check.
        while engine.is_cpu() && side.ports.len() < number {
            side.push("", PortKind::Required, KernelPort::default());
        }
        let name = text(section, "name").unwrap_or_default();
        let kind = text(section, "paramType").and_then(PortKind::from_name);
        let kind = if dynamic { PortKind::Dynamic } else { kind.unwrap_or(PortKind::Required) };
        let row = words(text(section, if engine.is_cpu() { "type" } else { "dtype" }));
        let mut port = KernelPort::new(row.map(dtype).collect());
        port.needs_named_axes = if any_format { [false; 2] } else { format_limits(section) };
        port.needs_constant = text(section, "valueDepend") == Some("required");
        port.promoted = promoted.is_some_and(|list| {
            list == "dynamic" || list.split([',', ';']).any(|word| word.trim() == name)
        });
        side.push(name, kind, port);
    }
    side
}

pub(crate) fn dtype(word: &str) -> DataType {
    DataType::from_name(word.strip_prefix("T_").unwrap_or(word)).unwrap_or(DataType::UNDEFINED)
}

fn format_limits(port: &Node) -> [bool; 2] {
    let [fixed, dynamic] = ["format", "unknownshape_format"].map(|key| {
        let row = words(text(port, key)).map(|word| Format::from_name(word).unwrap_or(Format::ALL));
        row.filter(|&format| format != Format::NULL).collect::<Vec<_>>()
    });
    needs_named_axes(&fixed, &dynamic)
}

fn attr_section(key: &str, section: &Node) -> Option<AttrLimit> {
    let values = text(section, "value").filter(|&values| values != "all")?;
    attr_limit(key.strip_prefix("attr_")?, text(section, "type")?, values)
}

pub(crate) fn attr_limit(name: &str, attr_type: &str, values: &str) -> Option<AttrLimit> {
    let value = |word: &str| match attr_type {
        "int" => word.parse().ok().map(AttrValue::Int),
        "float" => word.parse().ok().map(|value| AttrValue::Float(value).rounded()),
        "bool" => boolean(word).map(AttrValue::Bool),
        "str" => Some(AttrValue::String(word.into())),
        _ => None,
    };
    let allowed: Vec<_> = words(Some(values)).map(value).collect::<Option<_>>()?;
    let either = [true, false].iter().all(|&value| allowed.contains(&AttrValue::Bool(value)));
    (!allowed.is_empty() && !either).then(|| AttrLimit { name: name.into(), allowed })
}
