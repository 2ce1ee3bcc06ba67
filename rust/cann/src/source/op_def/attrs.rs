//! The methods of `OpAttrDef`.

use opwright_ir::{AttrType, AttrValue, Ints};
use opwright_registry::AttrSpec;
use opwright_report::Span;

use super::draft::Attr;
use super::recorder::Call;
use crate::Spanned;
use crate::cpp::{Enumeration, Heap, Items, Read, Slot};
use crate::literal::Constant;
use crate::reading::{Faults, repeated};

/// Each has a method of the name that it has in a header.
const TYPES: [AttrType; 8] = [
    AttrType::Bool,
    AttrType::Float,
    AttrType::Int,
    AttrType::String,
    AttrType::ListBool,
    AttrType::ListFloat,
    AttrType::ListInt,
    AttrType::ListListInt,
];

/// Says whether it knows the method. `mention` is the name in the call that gave the attr.
pub(super) fn record(
    attr: &mut Attr,
    mention: Span,
    call: Call,
    faults: &mut Faults,
) -> Read<bool> {
    if let ("AttrType", [option]) = (call.method, call.arguments) {
        // An attr that has been made optional stays so.
        if attr.is_required.value {
            let value = call.heap.member_name(option.slot, Enumeration::Option)? != "OPTIONAL";
            attr.is_required = Spanned { value, span: option.span };
        }
        return Ok(true);
    }
    let attr_type = TYPES.into_iter().find(|attr_type| attr_type.header_name() == call.method);
    attr.default = match (attr_type, call.arguments) {
        (Some(attr_type), [given]) => {
            Spanned { value: value(attr_type, given.slot, call.heap), span: given.span }
        }
        (Some(attr_type), [])
            if attr_type == attr.attr_type.value && attr.declared_at.is_some() =>
        {
            attr.default.clone()
        }
        (Some(attr_type), []) => {
            Spanned { value: Some(AttrSpec::empty_value(attr_type)), span: call.span }
        }
        _ => return Ok(false),
    };
    attr.attr_type = Spanned { value: attr_type.unwrap_or(attr.attr_type.value), span: call.span };
    if let Some(first) = attr.declared_at.replace(mention).filter(|&first| first != mention) {
        let outcome = "they become one, with the last one's type";
        faults.add(|| repeated("attr", &attr.name.value, [first, mention], outcome));
    }
    Ok(true)
}

/// As C++ converts it to the parameter of the method.
fn value(attr_type: AttrType, slot: Slot, heap: &Heap) -> Option<AttrValue> {
    let int = |slot| Constant::Number(heap.number(slot).ok()?.converted(&["int64_t"])?).int();
    let float = |slot| Some(heap.number(slot).ok()?.to_f64());
    let bool = |slot| heap.is_true(slot).ok();
    let scalars = |slot| heap.items(slot, Items::OtherScalars).ok().map(Vec::into_iter);
    let ints = |slot| scalars(slot)?.map(int).collect::<Option<Vec<_>>>().map(Ints::from);
    Some(match attr_type {
        AttrType::Bool => AttrValue::Bool(bool(slot)?),
        AttrType::Float => AttrValue::Float(float(slot)?),
        AttrType::Int => AttrValue::Int(int(slot)?),
        AttrType::String => AttrValue::String(heap.text(slot).ok()?.into()),
        AttrType::ListBool => AttrValue::ListBool(scalars(slot)?.map(bool).collect::<Option<_>>()?),
        AttrType::ListFloat => {
            AttrValue::ListFloat(scalars(slot)?.map(float).collect::<Option<_>>()?)
        }
        AttrType::ListInt => AttrValue::ListInt(ints(slot)?),
        _ => {
            let rows = heap.items(slot, Items::Compounds).ok()?.into_iter();
            AttrValue::ListListInt(rows.map(ints).collect::<Option<_>>()?)
        }
    })
}
