//! `--input_shape`, its ranges and its gears, alone and against the inputs of a model.
//!
//! A gear is one set of sizes for the dims that `--input_shape` gives as -1. atc compiles the model
//! once for each gear.

mod entries;
mod gears;

use std::collections::HashMap;

use opwright_ir::{Dim, List};
use opwright_report::{Diagnostic, counted, quoted, rules};

use crate::faults::Faults;
use crate::limits::MAX_FAULTS;
use crate::model_flags::not_an_input;
use crate::{ModelFlags, Outline};
use entries::{Entry, Mode};
use gears::Gears;

rules! {
    /// `--input_shape` or `--input_shape_range` is not written as atc reads it.
    ///
    /// Write `--input_shape="x:1,3,224,224;mask:1,128"`, in quotes and with no `;` at the end. A dim
    /// is a size, `-1` for any size, or a range such as `1~8`.
    Error SHAPE_SYNTAX = "input-shape-syntax";

    /// `--input_shape` does not fit the shape that the model declares for an input.
    ///
    /// The number of dims must be the same. If the flag has a range or a `-1`, each dim that the
    /// model fixes must also lie in its range.
    Error SHAPE_MISMATCH = "input-shape-mismatch";

    /// An input has a dim with no size, and the atc command gives it none.
    ///
    /// List the input in `--input_shape`. Give each dim a size, or write `-1` to keep it dynamic.
    Error UNSET_DIM = "unset-dim";

    /// The gears are not written as atc reads them, or do not fit `--input_shape`.
    ///
    /// A gear is one set of sizes for the dims that `--input_shape` gives as `-1`. Use one of
    /// `--dynamic_batch_size=1,2,4`, `--dynamic_image_size="224,224;448,448"` and
    /// `--dynamic_dims="1,16;2,32"`, with at least two gears that differ.
    Error INVALID_GEARS = "invalid-gears";

    /// atc takes these shapes or gears at first, but they are probably not what you meant.
    ///
    /// For example, an input is listed twice, a gear has a size of 0, or there are more gears than
    /// atc's manual allows.
    Warning DOUBTFUL_SHAPE = "doubtful-input-shape";
}

/// An input as the model declares it.
#[derive(Clone, Debug)]
pub struct DeclaredInput<'a> {
    pub name: &'a str,
    /// `None` if the rank is unknown, and within, for a dim that is not fixed.
    pub dims: Option<Vec<Option<i64>>>,
}

/// For each input in the model's order, the dims that the flags give it, if they give any.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct InputShapes {
    /// With gears, the ranges that cover them all.
    pub given: Vec<Option<Vec<Dim>>>,
    pub gears: Vec<Gear>,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Gear {
    /// As in `--dynamic_image_size 224,224`.
    pub label: String,
    pub given: Vec<Option<Vec<Dim>>>,
}

/// Judges the flags as far as that is possible without the model.
pub fn check_alone(flags: &ModelFlags, faults: &mut Vec<Diagnostic>) {
    Request::read(&mut Faults::new(flags, faults));
}

/// Applies the flags. What is at fault is left out, so that the model can still be checked.
pub fn resolve(
    inputs: &[DeclaredInput],
    model: Option<&Outline>,
    flags: &ModelFlags,
    faults: &mut Vec<Diagnostic>,
) -> InputShapes {
    let faults = &mut Faults::new(flags, faults);
    let Request { mode, entries, gears } = Request::read(faults);
    let is_well_formed = faults.errors() == 0;

    let positions: HashMap<&str, usize> = inputs.iter().map(|it| it.name).zip(0..).collect();
    let mut listed: Vec<Option<&Entry>> = vec![None; inputs.len()];
    let mut strangers = Vec::new();
    for entry in &entries {
        match positions.get(entry.name) {
            Some(&position) => listed[position] = Some(entry),
            None => strangers.push(entry),
        }
    }
    let needs_all_dims = mode == Mode::Static
        && flags.is_atc()
        && flags.framework != "1"
        && flags.knows("input_shape")
        && flags.knows("input_shape_range");
    let unset = Vec::from_iter((inputs.iter().zip(&listed)).filter_map(|(input, entry)| {
        let is_unset = entry.is_none() && input.dims.iter().flatten().any(Option::is_none);
        (is_unset && needs_all_dims).then_some(input)
    }));
    let names = Vec::from_iter(inputs.iter().map(|input| input.name));
    for entry in strangers.iter().take(MAX_FAULTS) {
        let mut fault = not_an_input(mode.flag(), entry.name, &names, model);
        if entry.name.contains(':') && entry.name.contains(',') {
            fault = fault.help("put `;` between two inputs");
        }
        // atc stumbles over the dims that the misspelt name leaves unset before it looks at names.
        if !unset.is_empty() {
            fault = fault.ge_code("E10001");
        }
        faults.add(mode.flag(), entry.name, fault);
    }
    if is_well_formed && strangers.is_empty() {
        unset.iter().for_each(|input| faults.add("input_shape", "", unset_dims(input, "E10001")));
    }

    let given = Vec::from_iter(inputs.iter().zip(&listed).map(|(input, entry)| {
        let (entry, dims) = entry.and_then(|entry| {
            Some((entry, entry.dims.as_ref().filter(|dims| dims.iter().all(|dim| dim.low() >= 0))?))
        })?;
        fits(input, entry, dims, mode, faults).then(|| dims.clone())
    }));
    match gears.filter(|_| faults.errors() == 0) {
        Some(gears) => gears.apply(inputs, &entries, given, faults),
        None => InputShapes { given, gears: Vec::new() },
    }
}

/// What the flags ask for, whatever the model.
struct Request<'a> {
    mode: Mode,
    entries: Vec<Entry<'a>>,
    gears: Option<Gears>,
}

impl<'a> Request<'a> {
    fn read(faults: &mut Faults<'a, '_>) -> Self {
        let kind = gears::chosen(faults);
        let mode = Mode::of(faults.flags);
        let entries = entries::read(mode, faults);
        if mode == Mode::Ranges && faults.flags.is_atc() && faults.flags.framework == "1" {
            let fault = DOUBTFUL_SHAPE
                .raise("with --framework=1, atc ignores an --input_shape that has a range or a -1");
            faults.add(
                "input_shape",
                "",
                fault.help("give sizes or gears, or save the ranges in the graph"),
            );
            return Self { mode, entries: Vec::new(), gears: None };
        }
        let gears = kind.and_then(|kind| Gears::read(kind, &entries, faults));
        Self { mode, entries, gears }
    }
}

impl DeclaredInput<'_> {
    /// With -1 for each dim that is not fixed.
    fn sizes(&self) -> Vec<i64> {
        self.dims.iter().flatten().map(|dim| dim.unwrap_or(-1)).collect()
    }
}

fn unset_dims(input: &DeclaredInput, code: &'static str) -> Diagnostic {
    let (name, sizes) = (quoted(input.name), input.sizes());
    let example = Vec::from_iter(sizes.iter().map(|&size| size.abs().to_string())).join(",");
    UNSET_DIM
        .raise(format!(
            "input {name} has the shape {}, and --input_shape does not set its unknown dims",
            List(&sizes)
        ))
        .ge_code(code)
        .help(format!(
            "list it in --input_shape with your sizes, as in {}",
            quoted(&format!("{}:{example}", input.name))
        ))
}

fn fits(
    input: &DeclaredInput,
    entry: &Entry,
    dims: &[Dim],
    mode: Mode,
    faults: &mut Faults,
) -> bool {
    // atc cannot tell a scalar from an input with no declared dims, and compares with neither.
    let Some(declared) = input.dims.as_ref().filter(|dims| !dims.is_empty()) else { return true };
    let (flag, name, sizes) = (mode.flag(), quoted(input.name), input.sizes());
    let differs = |gives: String| {
        format!("--{flag} gives {name} {gives}, but the model declares {}", List(&sizes))
    };
    if declared.len() != dims.len() {
        let fault = SHAPE_MISMATCH.raise(differs(counted(dims.len(), "dim")));
        let code = if mode.has_ranges() { "E10049" } else { "E11010" };
        faults.add(flag, entry.text, fault.ge_code(code));
        return false;
    }
    let mut fixed = declared.iter().zip(dims).filter_map(|(size, dim)| Some(((*size)?, dim)));
    if mode.has_ranges() && fixed.any(|(size, dim)| !dim.admits(size)) {
        let message = differs(format!("the dims {}", quoted(entry.text.trim())));
        let fault = SHAPE_MISMATCH.raise(message).ge_code("E10050");
        let help = "with a range or a -1 in the flag, atc changes no dim that the model fixes";
        faults.add_refusal(flag, entry.text, fault.help(help));
        return !faults.flags.is_atc();
    }
    true
}
