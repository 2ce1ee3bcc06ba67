//! The methods of `OpParamDef`.

use std::rc::Rc;

use opwright_ir::{DataType, Format};
use opwright_registry::{Mark, PortKind};
use opwright_report::{Span, quoted};

use super::draft::{Leader, List, Pairing, Port, Stage};
use super::recorder::Call;
use crate::Spanned;
use crate::cpp::{Argument, Enumeration, Items, Read};
use crate::reading::{Faults, IGNORED_DECLARATION, repeated};

/// Says whether it knows the method. `mention` is the name in the call that gave the port.
pub(super) fn record(
    port: &mut Port,
    noun: &str,
    mention: Span,
    call: Call,
    faults: &mut Faults,
) -> Read<bool> {
    let member = |it: &Argument, of| call.heap.member_name(it.slot, of);
    let dtypes = |it| list(call, it, Enumeration::DataType, |number| DataType(number as i32));
    let formats = |it| list(call, it, Enumeration::Format, |number| Format(number as u8));
    match (call.method, call.arguments) {
        ("ParamType", [option]) => {
            let value = match member(option, Enumeration::Option)? {
                "REQUIRED" | "VIRTUAL" => PortKind::Required,
                "OPTIONAL" => PortKind::Optional,
                "DYNAMIC" => PortKind::Dynamic,
                _ => return Ok(false),
            };
            port.kind = Spanned { value, span: option.span };
        }
        ("DataType" | "DataTypeList", [given]) => {
            // Some ops hold the place with this, and leave the dtypes to their configs.
            match dtypes(given)? {
                list if list.items.contains(&DataType::MAX) => port.dtypes = None,
                list => set(&mut port.dtypes, list, call, faults),
            }
            if let Some(first) = port.declared_at.replace(mention).filter(|&it| it != mention) {
                let outcome = "they become one, with the last one's lists";
                faults.add(|| repeated(noun, &port.name.value, [first, mention], outcome));
            }
        }
        ("Format" | "FormatList", [given]) => match formats(given)? {
            list if is_placeholder(&list) => port.formats = None,
            list => set(&mut port.formats, list, call, faults),
        },
        ("UnknownShapeFormat", [given]) => {
            port.unknown_shape_formats =
                Some(formats(given)?).filter(|it| !it.items.is_empty() && !is_placeholder(it));
        }
        ("ValueDepend", [option, ..]) => {
            port.marks.retain(|mark| !matches!(mark, Mark::ValueRequired | Mark::ValueOptional));
            port.marks.extend(match member(option, Enumeration::Option)? {
                "REQUIRED" => Some(Mark::ValueRequired),
                "OPTIONAL" => Some(Mark::ValueOptional),
                _ => None,
            });
        }
        ("Follow", [name, what @ ..]) => {
            let what = what.first().map_or(Ok("ALL"), |it| member(it, Enumeration::FollowType))?;
            let [gives_dtypes, gives_formats] =
                ["DTYPE", "FORMAT"].map(|it| ["ALL", it].contains(&what));
            let (name, stage) = (call.name(name)?, Stage::BeforeMerging);
            port.leader = Some(Leader { name, gives_dtypes, gives_formats, stage });
        }
        ("To", [to])
            if port.marks.contains(&Mark::Scalar) || port.marks.contains(&Mark::ScalarList) =>
        {
            if let Ok(name) = call.name(to) {
                let stage = Stage::AfterMerging;
                port.leader =
                    Some(Leader { name, gives_dtypes: true, gives_formats: false, stage });
            } else {
                let dtype = DataType(call.heap.member(to.slot, Enumeration::DataType)? as i32);
                let (items, pairing) = (Rc::from([dtype]), Pairing::WithAll);
                port.dtypes = Some(List { items, pairing, span: to.span });
            }
        }
        (method, []) => {
            let is_called = |mark: &Mark| mark.call().strip_suffix("()") == Some(method);
            let Some(mark) = Mark::ALL.into_iter().find(is_called) else { return Ok(false) };
            port.marks.insert(mark);
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn list<T>(call: Call, given: &Argument, of: Enumeration, item: fn(i64) -> T) -> Read<List<T>> {
    let slots = call.heap.items(given.slot, Items::Members)?;
    let items = slots.into_iter().map(|slot| call.heap.member(slot, of).map(item));
    let pairing =
        if call.method.ends_with("List") { Pairing::WithAll } else { Pairing::ByPosition };
    Ok(List { items: items.collect::<Read<_>>()?, pairing, span: given.span })
}

/// Whether it holds `FORMAT_END`.
fn is_placeholder(list: &List<Format>) -> bool {
    list.items.iter().any(|format| format.name().is_none())
}

/// CANN passes over a list that it does not like, and only logs it.
fn set<T: PartialEq>(place: &mut Option<List<T>>, new: List<T>, call: Call, faults: &mut Faults) {
    let is_repeated = |(at, item)| new.items[..at].contains(item);
    let flaw = if new.items.is_empty() {
        "it is empty"
    } else if place.as_ref().is_some_and(|old| old.pairing != new.pairing) {
        "the port has a list of the other kind already"
    } else if new.pairing == Pairing::WithAll && new.items.iter().enumerate().any(is_repeated) {
        "it names an item twice"
    } else {
        return *place = Some(new);
    };
    let message = format!("CANN ignores this {}, as {flaw}", quoted(call.method));
    faults.add(|| IGNORED_DECLARATION.raise(message).at(new.span, ""));
}
