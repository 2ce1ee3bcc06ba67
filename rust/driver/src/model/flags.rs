//! atc's flags against the model: the shapes that they give, and the outputs that they select.

use std::cell::LazyCell;

use opwright_atc::shapes::{DeclaredInput, InputShapes, resolve};
use opwright_atc::{ModelFlags, ModelKind, Outline, names, not_in_model};
use opwright_lower::Model;
use opwright_report::Diagnostic;

use super::fixed_size;

pub(super) fn apply(
    model: &mut dyn Model,
    flags: &ModelFlags,
    faults: &mut Vec<Diagnostic>,
) -> InputShapes {
    let kind = if model.onnx().is_some() { ModelKind::Onnx } else { ModelKind::Mindir };
    faults.extend(flags.check_framework(kind));
    // Most commands name no node, and need no outline unless they are at fault.
    let onnx = model.onnx().filter(|_| flags.command.is_some());
    let outline = LazyCell::new(|| onnx.map(Outline::of_onnx));
    let declared = model.inputs().iter().map(|input| DeclaredInput {
        name: &input.name,
        dims: input.dims.as_ref().map(|dims| dims.iter().map(fixed_size).collect()),
    });
    let (declared, before) = (Vec::from_iter(declared), faults.len());
    let mut shapes = resolve(&declared, None, flags, faults);
    if faults.len() > before {
        faults.truncate(before);
        shapes = resolve(&declared, outline.as_ref(), flags, faults);
    }

    let outline = names::are_given(flags).then(|| outline.as_ref()).flatten();
    let selected = names::check(flags, outline, faults);
    let selected = Vec::from_iter(selected.into_iter().flatten().map(str::to_owned));
    let entries: Vec<&str> = match flags.is_atc() {
        true => selected.iter().map(String::as_str).collect(),
        false => flags.out_nodes.split(';').map(str::trim).filter(|it| !it.is_empty()).collect(),
    };
    // Under atc the names are judged already. One that is an input leaves the outputs as they are.
    if !entries.is_empty()
        && let Err(unknown) = model.select_outputs(&entries)
        && !flags.is_atc()
    {
        let known = Vec::from_iter(unknown.known.iter().map(String::as_str));
        faults.extend(unknown.entries.into_iter().map(|entry| {
            flags.point(not_in_model("out_nodes", "output", entry, &known), "out_nodes", entry)
        }));
    }
    shapes
}
