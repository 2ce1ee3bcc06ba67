//! `--dynamic_batch_size`, `--dynamic_image_size` and `--dynamic_dims`.

use std::collections::{HashMap, HashSet};

use opwright_ir::{Dim, List};
use opwright_report::{counted, quoted};

use super::entries::Entry;
use super::{DOUBTFUL_SHAPE, DeclaredInput, Faults, Gear, INVALID_GEARS, InputShapes, unset_dims};
use crate::flags::is_950;
use crate::limits::MAX_GEARS;

/// What atc's manual allows for all chips but the Ascend 950, and for that one.
const MOST_GEARS: [usize; 2] = [100, 256];
/// For each kind, the code when `--input_shape` leaves the gears no dim to set.
const NO_OPEN_DIM: [&str; 3] = ["E10031", "E10019", "E10001"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Batch,
    Image,
    Dims,
}

pub(super) const KINDS: [Kind; 3] = [Kind::Batch, Kind::Image, Kind::Dims];

impl Kind {
    pub fn flag(self) -> &'static str {
        ["dynamic_batch_size", "dynamic_image_size", "dynamic_dims"][self as usize]
    }
}

/// The gear flag that is given.
pub(super) fn chosen(faults: &mut Faults) -> Option<Kind> {
    let flags = faults.flags;
    let rivals = KINDS.map(Kind::flag).into_iter().chain(["input_shape_range"]);
    if let [first, second, ..] = Vec::from_iter(rivals.filter(|it| !flags.get(it).is_empty()))[..] {
        let fault = INVALID_GEARS.raise(format!("--{first} and --{second} exclude each other"));
        faults.add(second, "", fault.ge_code("E10009").help("keep one of them"));
    }
    KINDS.into_iter().find(|kind| !flags.get(kind.flag()).is_empty())
}

pub(super) struct Gears {
    kind: Kind,
    /// The axes that a batch size or an image size is for.
    axes: &'static [usize],
    sizes: Vec<Vec<i64>>,
}

fn open_axes(dims: &[Dim]) -> Vec<usize> {
    (0..dims.len()).filter(|&axis| dims[axis] == Dim::ANY).collect()
}

impl Gears {
    pub fn read(kind: Kind, entries: &[Entry], faults: &mut Faults) -> Option<Self> {
        let flag = kind.flag();
        let flags = faults.flags;
        let has_shapes = faults.errors() == 0 && !flags.input_shape.is_empty();
        let axes: &[usize] = match (kind, &*flags.input_format) {
            (Kind::Batch, _) => &[0],
            (Kind::Image, "") if flags.framework == "3" => &[1, 2],
            (Kind::Image, "NHWC") => &[1, 2],
            (Kind::Image, "NCHW" | "") | (Kind::Dims, _) => &[2, 3],
            (Kind::Image, other) => {
                let message = format!("--{flag} needs the format NCHW, not {}", quoted(other));
                faults.add("input_format", other, INVALID_GEARS.raise(message).ge_code("E10003"));
                &[2, 3]
            }
        };
        let mut gears = Self { kind, axes, sizes: Vec::new() };
        if flags.lacks("input_shape") && flags.input_shape_range.is_empty() {
            let message = format!("--{flag} needs --input_shape, with -1 for the dims it sets");
            faults.add(flag, "", INVALID_GEARS.raise(message).ge_code("E10004"));
        }
        // A format that is at fault or not known leaves open where the height and width are.
        let has_shapes = has_shapes && (flags.knows("input_format") || kind != Kind::Image);
        if has_shapes {
            gears.check_entries(entries, faults);
        }
        let width = match kind {
            Kind::Dims => (has_shapes && faults.errors() == 0).then(|| {
                let dims = entries.iter().flat_map(|entry| entry.dims.iter().flatten());
                dims.filter(|&&dim| dim == Dim::ANY).count()
            }),
            _ => Some(axes.len()),
        };
        gears.read_sizes(width, faults);
        (has_shapes && faults.errors() == 0 && !gears.sizes.is_empty()).then_some(gears)
    }

    fn takes(&self, dims: &[Dim]) -> bool {
        match self.kind {
            Kind::Batch => open_axes(dims) == self.axes,
            Kind::Image => open_axes(dims) == self.axes && dims.len() == 4,
            Kind::Dims => dims.contains(&Dim::ANY),
        }
    }

    fn needs(&self) -> String {
        let what = match (self.kind, self.axes) {
            (Kind::Batch, _) => "-1 for the first dim and for no other",
            (Kind::Image, [1, 2]) => "4 dims (NHWC), with -1 for the height and width only",
            (Kind::Image, _) => "4 dims (NCHW), with -1 for the height and width only",
            (Kind::Dims, _) => "-1 for at least one dim",
        };
        format!("--{} needs {what}", self.kind.flag())
    }

    fn check_entries(&self, entries: &[Entry], faults: &mut Faults) {
        let shapes = || entries.iter().filter_map(|entry| Some((entry, entry.dims.as_deref()?)));
        let errors_before = faults.errors();
        let has_taker = shapes().any(|(_, dims)| self.takes(dims));
        for (entry, dims) in shapes() {
            let name = quoted(entry.name);
            let unfit = || {
                let found = quoted(entry.text.trim());
                INVALID_GEARS.raise(format!("{}, but {name} has {found}", self.needs()))
            };
            let fault = match (self.kind, &open_axes(dims)[..]) {
                (Kind::Batch, _) if dims.is_empty() => {
                    let message = format!("atc refuses the scalar {name} beside batch gears");
                    let fault = INVALID_GEARS.raise(message).ge_code("E10012");
                    let help = "leave it out of --input_shape";
                    faults.add_refusal("input_shape", entry.name, fault.help(help));
                    continue;
                }
                (kind, open) if dims.iter().any(|dim| dim.low() < 0) => {
                    let code = match (kind, open) {
                        (Kind::Batch, [0, ..]) => "E10018",
                        _ if has_taker => "E10046",
                        _ => NO_OPEN_DIM[kind as usize],
                    };
                    let message = format!("--input_shape gives {name} a dim below -1");
                    INVALID_GEARS.raise(message).ge_code(code)
                }
                (_, []) => continue,
                _ if self.takes(dims) => continue,
                (Kind::Batch, [axis]) if has_taker => DOUBTFUL_SHAPE
                    .raise(format!("dim {axis} of {name} is -1, so atc sets it to the batch size")),
                (Kind::Batch, [0, ..]) => unfit().ge_code("E10018"),
                (Kind::Batch, _) => unfit().ge_code(if has_taker { "E10046" } else { "E10031" }),
                _ => unfit().ge_code("E10019"),
            };
            faults.add("input_shape", entry.text, fault);
        }
        if !has_taker && faults.errors() == errors_before {
            let message = format!("{}, but --input_shape has no -1", self.needs());
            let code = NO_OPEN_DIM[self.kind as usize];
            faults.add("input_shape", "", INVALID_GEARS.raise(message).ge_code(code));
        }
    }

    fn read_sizes(&mut self, width: Option<usize>, faults: &mut Faults) {
        let (flag, errors_before) = (self.kind.flag(), faults.errors());
        let value = faults.flags.get(flag);
        let separator = if self.kind == Kind::Batch { ',' } else { ';' };
        let list = value.strip_suffix(separator).unwrap_or(value);
        if list.is_empty() && self.kind == Kind::Dims {
            let fault = INVALID_GEARS.raise(format!("--{flag} has no gears"));
            return faults.add(flag, value, fault.ge_code("E10058"));
        }
        let mut seen = HashSet::new();
        // atc passes over an empty batch size.
        for gear in list.split(separator).filter(|it| self.kind != Kind::Batch || !it.is_empty()) {
            let Some(sizes) = self.read_gear(gear, width, faults) else { continue };
            if seen.insert(sizes.clone()) {
                self.sizes.push(sizes);
            } else {
                let message = format!("--{flag} has the gear {} twice", quoted(gear));
                faults.add(flag, gear, INVALID_GEARS.raise(message).ge_code("E10039"));
            }
        }
        let count = self.sizes.len();
        let is_950 = is_950(faults.flags.get("soc_version"));
        let [usual, largest] = MOST_GEARS;
        let has = format!("--{flag} has {}", counted(count, "gear"));
        let fault = match count {
            _ if faults.errors() > errors_before => return,
            0 => DOUBTFUL_SHAPE.raise(format!("{has}, so the -1 stays dynamic")),
            1 => (INVALID_GEARS.raise(format!("{has}, but needs at least 2")).ge_code("E10035"))
                .help(format!("put `{separator}` between gears, or the sizes in --input_shape")),
            _ if count > MAX_GEARS => {
                INVALID_GEARS.raise(format!("{has}, but no chip takes more than {largest}"))
            }
            _ if count > MOST_GEARS[usize::from(is_950)] => DOUBTFUL_SHAPE.raise(format!(
                "{has}, but atc's manual allows {usual}, or {largest} on the Ascend 950"
            )),
            _ => return,
        };
        faults.add(flag, value, fault);
    }

    fn read_gear(&self, gear: &str, width: Option<usize>, faults: &mut Faults) -> Option<Vec<i64>> {
        let (flag, kind) = (self.kind.flag(), self.kind as usize);
        let has = format!("--{flag} has the gear {}", quoted(gear));
        let mut refuse = |reason: &str, code: Option<&'static str>| {
            let mut fault = INVALID_GEARS.raise(format!("{has}, but {reason}"));
            fault.ge_code = code.map(Into::into);
            faults.add(flag, gear, fault);
            None
        };
        let count = if gear.is_empty() { 0 } else { gear.split(',').count() };
        let sizes = || gear.split(',').map(str::trim);
        let is_number = |size: &str| size.bytes().all(|byte| byte.is_ascii_digit());
        let wrong_width = width.filter(|&width| width != count);
        // atc looks at the characters of an image size first, and at the length of other gears.
        if !sizes().all(is_number) && (self.kind != Kind::Dims || wrong_width.is_none()) {
            return refuse("a size must be a number", Some(["E10003", "E10003", "E10001"][kind]));
        }
        if let Some(width) = wrong_width {
            let code = ["E10003", "E10020", "E10003"][kind];
            let reason = format!("needs {}, one for each -1", counted(width, "size"));
            return refuse(&reason, Some(code));
        }
        if sizes().any(str::is_empty) {
            return refuse("a size is missing", Some(["E10003", "E10046", "E10001"][kind]));
        }
        let Ok(sizes) = sizes().map(str::parse).collect::<Result<Vec<i64>, _>>() else {
            return refuse("no tensor can be so large", None);
        };
        if gear.contains(char::is_whitespace) {
            let mut fault = INVALID_GEARS.raise(format!("{has}, but atc refuses spaces there"));
            fault.ge_code = [Some("E10003"), None, Some("E10001")][kind].map(Into::into);
            faults.add_refusal(flag, gear, fault);
        }
        if sizes.contains(&0) {
            faults.add(flag, gear, DOUBTFUL_SHAPE.raise(format!("{has}, which leaves no data")));
        }
        Some(sizes)
    }

    pub fn apply(
        &self,
        inputs: &[DeclaredInput],
        entries: &[Entry],
        mut given: Vec<Option<Vec<Dim>>>,
        faults: &mut Faults,
    ) -> InputShapes {
        for (input, given) in inputs.iter().zip(&mut given).filter(|(_, given)| given.is_none()) {
            *given = self.adopt(input, faults);
        }
        // --dynamic_dims follows the order of --input_shape. Other gears serve every input alike.
        let mut first_sizes = HashMap::new();
        let mut next = 0;
        for entry in entries.iter().filter(|_| self.kind == Kind::Dims) {
            first_sizes.insert(entry.name, next);
            next += entry.dims.as_deref().map_or(0, |dims| open_axes(dims).len());
        }
        let filled = |sizes: &[Dim]| {
            Vec::from_iter(inputs.iter().zip(&given).map(|(input, dims)| {
                let mut sizes = sizes.iter().skip(*first_sizes.get(input.name).unwrap_or(&0));
                let fill = |&dim| if dim == Dim::ANY { *sizes.next().unwrap_or(&dim) } else { dim };
                Some(dims.as_ref()?.iter().map(fill).collect())
            }))
        };
        let fixed = |sizes: &Vec<i64>| Vec::from_iter(sizes.iter().copied().map(Dim::fixed));
        let covering = self.sizes.iter().map(fixed).reduce(|all, next| {
            all.into_iter().zip(next).map(|(all, next)| all.join(next)).collect()
        });
        let gears = self.sizes.iter().map(|sizes| {
            let spelling = Vec::from_iter(sizes.iter().map(i64::to_string)).join(",");
            let label = format!("--{} {spelling}", self.kind.flag());
            Gear { label, given: filled(&fixed(sizes)) }
        });
        InputShapes { given: filled(&covering.unwrap_or_default()), gears: gears.collect() }
    }

    /// An input that is not listed takes the gears too, if its unknown dims are the right ones.
    fn adopt(&self, input: &DeclaredInput, faults: &mut Faults) -> Option<Vec<Dim>> {
        let dims = input.dims.as_ref()?.iter().map(|dim| dim.map_or(Dim::ANY, Dim::fixed));
        let dims = Some(Vec::from_iter(dims)).filter(|dims| dims.contains(&Dim::ANY))?;
        let unfit = || {
            let (name, sizes) = (quoted(input.name), input.sizes());
            INVALID_GEARS
                .raise(format!("{}, but input {name} has {}", self.needs(), List(&sizes)))
                .help("give its dims in --input_shape")
        };
        let fault = match self.kind {
            Kind::Dims => unset_dims(input, "E10001"),
            _ if self.takes(&dims) => return Some(dims),
            Kind::Batch if dims[0] == Dim::ANY => unfit().ge_code("E10018"),
            Kind::Batch => unfit(),
            Kind::Image => unfit().ge_code("E10019"),
        };
        faults.add_refusal("input_shape", "", fault);
        None
    }
}
