//! The attrs of an op against those of its prototype.

use std::cell::LazyCell;

use opwright_ir::{Attr, AttrType, OpView, Part, Site, same_name};
use opwright_registry::{AttrSpec, Prototype};
use opwright_report::{did_you_mean, quoted, rules};

use crate::Finding;

rules! {
    /// A required attr is not set.
    ///
    /// ```json
    /// [{"op": "Cast",
    ///   "input_desc": [{"format": "ND", "shape": [8], "type": "float"}],
    ///   "output_desc": [{"format": "ND", "shape": [8], "type": "float16"}]}]
    /// ```
    Error MISSING_ATTR = "missing-attr";

    /// The prototype has no attr of this name. Names that start with `_` are private, and get no
    /// warning.
    ///
    /// ```json
    /// [{"op": "SoftmaxV2",
    ///   "input_desc": [{"format": "ND", "shape": [8], "type": "float"}],
    ///   "output_desc": [{"format": "ND", "shape": [8], "type": "float"}],
    ///   "attr": [{"name": "axis", "type": "list_int", "value": [0]}]}]
    /// ```
    Warning UNKNOWN_ATTR = "unknown-attr";

    /// An attr has another type than the prototype gives it, so the op may fail to read it. You may
    /// use `int` for `data_type`, and the other way round.
    ///
    /// ```json
    /// [{"op": "SoftmaxV2",
    ///   "input_desc": [{"format": "ND", "shape": [8], "type": "float"}],
    ///   "output_desc": [{"format": "ND", "shape": [8], "type": "float"}],
    ///   "attr": [{"name": "axes", "type": "int", "value": 0}]}]
    /// ```
    Warning ATTR_TYPE = "attr-type";
}

/// Returns whether a shape rule can rely on the attrs.
#[inline]
pub(crate) fn check(view: OpView, prototype: &Prototype, findings: &mut Vec<Finding>) -> bool {
    let (mut reliable, mut set) = (true, 0u64);
    let unset = LazyCell::new(|| unset_names(view, prototype));
    for attr in view.attrs {
        let position = prototype.attrs.iter().position(|spec| same_name(&spec.name, &attr.name));
        set |= position.map_or(0, bit);
        match position.map(|position| &prototype.attrs[position]) {
            Some(spec) if fits(attr.value.attr_type(), spec.attr_type) => {}
            Some(spec) => {
                reliable = false;
                findings.push(mistyped(prototype, attr, spec));
            }
            None if attr.name.starts_with('_') || is_undeclared(prototype, attr) => {}
            None => findings.push(unknown(prototype, attr, &unset)),
        }
    }
    for (position, spec) in prototype.attrs.iter().enumerate() {
        if spec.is_required && set & bit(position) == 0 && view.attr(&spec.name).is_none() {
            reliable = false;
            findings.push(missing(prototype, spec));
        }
    }
    reliable
}

/// None past the 64th attr, which is then looked for by name.
#[inline(always)]
fn bit(position: usize) -> u64 {
    1u64.unbounded_shl(position as u32)
}

#[cold]
fn missing(prototype: &Prototype, AttrSpec { name, attr_type, .. }: &AttrSpec) -> Finding {
    let message = format!("{}: the required attr `{name}` is missing", prototype.op_type);
    let help = format!("set `{name}`, of type {attr_type}");
    Finding::new(MISSING_ATTR.raise(message).help(help), Site::Attrs)
}

/// GE's model parsers set these attrs and its shape rules read them, but no prototype has them.
#[cold]
fn is_undeclared(prototype: &Prototype, attr: &Attr) -> bool {
    match attr.name.as_str() {
        "allowzero" => prototype.op_type == "Reshape",
        "padding" | "auto_pad" => prototype.attr("pads").is_some(),
        _ => false,
    }
}

#[inline]
fn fits(found: AttrType, expected: AttrType) -> bool {
    let numbered = |attr_type| match attr_type {
        AttrType::DataType => AttrType::Int,
        AttrType::ListDataType => AttrType::ListInt,
        other => other,
    };
    found == expected || numbered(found) == numbered(expected)
}

#[cold]
fn mistyped(prototype: &Prototype, attr: &Attr, spec: &AttrSpec) -> Finding {
    let (op_type, name, found) = (&prototype.op_type, &attr.name, attr.value.attr_type());
    let message =
        format!("{op_type}: expected `{name}` to be of type {}, found {found}", spec.attr_type);
    Finding::new(ATTR_TYPE.raise(message), Site::Attr(name.clone(), Part::Type))
}

#[cold]
fn unset_names<'p>(view: OpView, prototype: &'p Prototype) -> Vec<&'p str> {
    let names = prototype.attrs.iter().map(|spec| spec.name.as_str());
    names.filter(|name| view.attr(name).is_none()).collect()
}

#[cold]
fn unknown(prototype: &Prototype, attr: &Attr, unset: &[&str]) -> Finding {
    let names = prototype.attrs.iter().map(|spec| spec.name.as_str());
    let advice = did_you_mean(&attr.name, unset.iter().copied());
    let help = advice.unwrap_or_else(|| match Vec::from_iter(names) {
        all if all.is_empty() => "it takes none".to_string(),
        all => format!("it takes {}", all.join(", ")),
    });
    let message = format!("{} has no attr {}", prototype.op_type, quoted(&attr.name));
    Finding::new(UNKNOWN_ATTR.raise(message).help(help), Site::Attr(attr.name.clone(), Part::Name))
}
