//! From the sites that rules point at to the text of an entry.

use std::cell::{LazyCell, OnceCell};
use std::slice;

use foldhash::HashMap;
use opwright_check::Finding;
use opwright_ir::{Part, Site};
use opwright_json::Node;
use opwright_report::Diagnostic;

use crate::entry::{Side, Slot};
use crate::reader::Item;
use crate::thorough::point;

/// Gives each finding its labels and its pointer. Most are about one tensor, and then only that is
/// parsed again.
#[cold]
pub(crate) fn place(
    findings: impl Iterator<Item = Finding>,
    item: &Item,
    found: &mut Vec<Diagnostic>,
) {
    let entry = LazyCell::new(|| item.tree());
    let attrs = OnceCell::new();
    for Finding { mut diagnostic, sites } in findings {
        for (site, text) in sites {
            let tensor = tensor_at(item, &site);
            let (tree, place, node) = match &tensor {
                Some((tree, place, slot, part)) => {
                    (tree, Some(*place), in_tensor(tree, slot, *part))
                }
                None => (&*entry, None, in_entry(&entry, &site, &attrs).or(entry.get("op"))),
            };
            diagnostic = diagnostic.at(node.unwrap_or(tree).span(), text);
            if diagnostic.pointer.is_none() {
                point(slice::from_mut(&mut diagnostic), tree, place);
            }
        }
        item.anchor(&mut diagnostic);
        found.push(diagnostic);
    }
}

fn tensor_at<'a>(
    item: &Item<'a>,
    site: &Site,
) -> Option<(Node<'a>, (Side, usize), &'a Slot, Part)> {
    let (side, slots, position, part) = match *site {
        Site::Input(position, part) => (Side::Input, &item.entry.inputs, position, part),
        Site::Output(position, part) => (Side::Output, &item.entry.outputs, position, part),
        _ => return None,
    };
    let slot = slots.get(position)?;
    Some((slot.tree(item.text)?.0, (side, position), slot, part))
}

fn in_tensor<'t, 'a>(tensor: &'t Node<'a>, slot: &Slot, part: Part) -> Option<&'t Node<'a>> {
    match part {
        Part::Whole => None,
        Part::Name => tensor.get("dynamic_input").or(tensor.get("name")),
        Part::Type => tensor.get("type"),
        Part::Format => tensor.get("format"),
        Part::Shape => tensor.get("shape"),
        Part::OriginShape => (tensor.get("origin_shape"))
            .filter(|shape| !shape.items().is_empty())
            .or(tensor.get("shape")),
        Part::Range(axis) => {
            let earlier = slot.desc.shape.iter().take(axis).filter(|&&size| size < 0).count();
            tensor.get("shape_range")?.items().get(earlier)
        }
        Part::Value => tensor.get("const_value"),
    }
}

/// `None` where the text has nothing to show, as for an attr that is left to its default.
fn in_entry<'t, 'a>(
    entry: &'t Node<'a>,
    site: &Site,
    attrs: &OnceCell<HashMap<&'t str, &'t Node<'a>>>,
) -> Option<&'t Node<'a>> {
    match site {
        Site::Op | Site::Input(..) | Site::Output(..) => None,
        Site::Inputs => entry.get(Side::Input.key()),
        Site::Outputs => entry.get(Side::Output.key()),
        Site::Attrs => entry.get("attr"),
        Site::Attr(name, part) => {
            let items = entry.get("attr")?.items().iter();
            let named = items.filter_map(|attr| Some((attr.get("name")?.as_str()?, attr)));
            let attr = *attrs.get_or_init(|| named.collect()).get(name.as_str())?;
            match part {
                Part::Name => attr.get("name"),
                Part::Type => attr.get("type"),
                Part::Value => attr.get("value"),
                _ => Some(attr),
            }
        }
    }
}
