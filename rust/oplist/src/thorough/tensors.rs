//! One tensor: its dtype, formats, shapes and ranges.

use opwright_ir::limits::MAX_RANK;
use opwright_ir::{DataType, Format, Shape, ShapeError, TensorDesc, UNKNOWN_RANK};
use opwright_json::{LIMIT_EXCEEDED, Node};
use opwright_report::{Diagnostic, Span, did_you_mean, quoted, rules};

use super::values::{Faults, string_edit};
use super::{constants, keys};
use crate::entry::{Side, Slot};
use crate::spelling::{self, Spelling, usable_dtypes, usable_formats};

rules! {
    /// atc does not take this `type`. It refuses `fp16` and `half`, although its manual lists them.
    ///
    /// Use `UNDEFINED` only for an optional input that you leave out, with the format `RESERVED`.
    ///
    /// ```json
    /// [{"op": "Relu",
    ///   "input_desc": [{"format": "ND", "shape": [8], "type": "fp16"}],
    ///   "output_desc": [{"format": "ND", "shape": [8], "type": "float16"}]}]
    /// ```
    Error UNSUPPORTED_DTYPE = "unsupported-dtype";

    /// atc does not take this `format` or `origin_format`. GE's newer formats, such as NCL, cannot
    /// be given in an op list.
    ///
    /// ```json
    /// [{"op": "Relu",
    ///   "input_desc": [{"format": "FORMAT_ND", "shape": [8], "type": "float"}],
    ///   "output_desc": [{"format": "ND", "shape": [8], "type": "float"}]}]
    /// ```
    Error UNSUPPORTED_FORMAT = "unsupported-format";

    /// atc accepts this dtype or `origin_format`, but reads it as undefined and so loses it.
    ///
    /// ```json
    /// [{"op": "Relu",
    ///   "input_desc": [{"format": "ND", "origin_format": "NCL", "shape": [], "type": "float"}],
    ///   "output_desc": [{"format": "ND", "shape": [], "type": "float"}]}]
    /// ```
    Error READ_AS_UNDEFINED = "read-as-undefined";

    /// The shape and its ranges do not match. Give one `[low, high]` for each dim that is -1, in
    /// order, and none for a fixed dim. For an unknown rank, write the shape `[-2]` with no other
    /// dims.
    ///
    /// ```json
    /// [{"op": "Relu",
    ///   "input_desc": [{"format": "ND", "shape": [-1, 16], "type": "float"}],
    ///   "output_desc": [{"format": "ND", "shape": [-2], "type": "float"}]}]
    /// ```
    Error SHAPE_RANGE = "shape-range";
}

const KEYS: &[&str] = &[
    "format",
    "shape",
    "type",
    "shape_range",
    "origin_format",
    "origin_shape",
    "name",
    "dynamic_input",
    "is_const",
    "const_value",
    "param_type",
];

const REFUSED_NAME_CODE: &str = "E10027";
const PLACEHOLDER_HELP: &str =
    "an absent input has both the type UNDEFINED and the format RESERVED";

/// A string, and what GE makes of it.
#[derive(Clone, Copy)]
struct Word<'n, 'a, T> {
    node: &'n Node<'a>,
    text: &'n str,
    spelling: Spelling<T>,
}

/// Whatever is at fault is left in a state that no later rule objects to.
pub(super) fn decode(item: &Node, side: Side, slot: &mut Slot, faults: &mut Faults) {
    (slot.desc, slot.is_plain, slot.inside) = (TensorDesc::default(), false, 0);
    if !item.is_object() {
        faults.wrong_type::<()>(item, "a tensor as an object", side.key());
        return;
    }
    slot.inside = item.span().start as usize + 1;
    keys::check(item, KEYS, faults);

    let dtype = faults.required(item, "tensor", "type");
    let dtype = dtype.and_then(|node| Word::read(node, "type", spelling::dtype, faults));
    let format = faults.required(item, "tensor", "format");
    let format = format.and_then(|node| Word::read(node, "format", spelling::format, faults));
    let desc = &mut slot.desc;
    desc.dtype = DataType::UNDEFINED;
    match (dtype, format) {
        (Some(dtype), Some(format))
            if side == Side::Input && dtype.is_undefined() && format.is_undefined() =>
        {
            desc.format = Format::RESERVED;
            check_placeholder(dtype, format, faults);
        }
        _ => {
            desc.dtype = dtype
                .and_then(|word| word.usable(side, refuse_dtype, faults))
                .unwrap_or(desc.dtype);
            desc.format = format
                .and_then(|word| word.usable(side, refuse_format, faults))
                .unwrap_or_default();
        }
    }
    desc.origin_format = origin_format(item, faults).unwrap_or(desc.format);

    let has_shape = faults.stays_sound(|faults| shapes(item, desc, faults));
    if !has_shape {
        *desc = TensorDesc::new(&[UNKNOWN_RANK], desc.dtype, desc.format);
    }
    slot.is_plain = desc.is_plain();
    constants::decode(item, side, slot, faults);
}

impl<'n, 'a, T: Copy> Word<'n, 'a, T> {
    fn read(
        node: &'n Node<'a>,
        key: &str,
        look_up: fn(&str) -> Spelling<T>,
        faults: &mut Faults,
    ) -> Option<Self> {
        let text = faults.string(node, key)?;
        Some(Self { node, text, spelling: look_up(text) })
    }

    fn is_undefined(self) -> bool {
        matches!(self.spelling, Spelling::Undefined | Spelling::Lost)
    }

    fn usable(
        self,
        side: Side,
        refuse: fn(&str, Span) -> Diagnostic,
        faults: &mut Faults,
    ) -> Option<T> {
        let refusal = || refuse(self.text, self.node.span());
        let diagnostic = match (self.spelling, side) {
            (Spelling::Usable(value), _) => return Some(value),
            (Spelling::Undefined, Side::Input) => refusal().help(PLACEHOLDER_HELP),
            (Spelling::Undefined, Side::Output) => refusal().help("an output cannot be absent"),
            (Spelling::Lost | Spelling::Refused, _) => refusal(),
        };
        faults.add(diagnostic.ge_code(REFUSED_NAME_CODE), self.node);
        None
    }
}

fn refuse_dtype(text: &str, span: Span) -> Diagnostic {
    let meant = DataType::from_name(text.trim());
    let usable = usable_dtypes().find(|&(_, dtype)| Some(dtype) == meant).map(|(name, _)| name);
    let is_in_manual = ["fp16", "half"].iter().any(|name| name.eq_ignore_ascii_case(text));
    let help = match (usable, meant) {
        _ if is_in_manual => {
            format!("atc rejects {text} although its manual lists it: write float16")
        }
        (Some(name), _) => format!("write {name}"),
        (None, Some(_)) => "GE has this dtype, but an op list has no way to name it".to_string(),
        (None, None) => choices(text, usable_dtypes().map(|(name, _)| name)),
    };
    UNSUPPORTED_DTYPE
        .raise(format!("atc does not take the dtype {}", quoted(text)))
        .help(help)
        .fixed_by(usable.map(|name| string_edit(span, name)))
}

fn refuse_format(text: &str, span: Span) -> Diagnostic {
    let short = [("NZ", Format::FRACTAL_NZ), ("5HD", Format::NC1HWC0), ("FZ", Format::FRACTAL_Z)];
    let short = short.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    let meant = Format::from_name(text.trim()).or(short.map(|(_, format)| format));
    let usable = usable_formats().find(|&(_, format)| Some(format) == meant).map(|(name, _)| name);
    let help = match (usable, meant) {
        (Some(name), _) => format!("write {name}"),
        (None, Some(_)) => "GE has this format, but an op list has no way to name it".to_string(),
        (None, None) => did_you_mean(text, usable_formats().map(|(name, _)| name))
            .unwrap_or_else(|| choices(text, ["ND", "NCHW", "NHWC", "NC1HWC0", "FRACTAL_NZ"])),
    };
    UNSUPPORTED_FORMAT
        .raise(format!("atc does not take the format {}", quoted(text)))
        .help(help)
        .fixed_by(usable.map(|name| string_edit(span, name)))
}

fn choices(text: &str, names: impl IntoIterator<Item = &'static str> + Clone) -> String {
    did_you_mean(text, names.clone()).unwrap_or_else(|| {
        format!("it takes {} and more", Vec::from_iter(names.into_iter().take(13)).join(", "))
    })
}

fn check_placeholder(dtype: Word<DataType>, format: Word<Format>, faults: &mut Faults) {
    if dtype.spelling == Spelling::Lost {
        let message = format!("atc reads the dtype {} as undefined", quoted(dtype.text));
        let help = "it then leaves the input out: write UNDEFINED if that is what you want";
        faults.add(READ_AS_UNDEFINED.raise(message).help(help), dtype.node);
    } else if format.spelling == Spelling::Lost {
        faults.ignored(format.node, "atc ignores the format of a placeholder");
    }
}

fn origin_format(item: &Node, faults: &mut Faults) -> Option<Format> {
    let word = Word::read(item.get("origin_format")?, "origin_format", spelling::format, faults)?;
    match word.spelling {
        Spelling::Undefined => None,
        Spelling::Lost => {
            let message = format!("atc reads the origin format {} as undefined", quoted(word.text));
            let help = "it then uses `format` in its place: leave `origin_format` out";
            faults.add(READ_AS_UNDEFINED.raise(message).help(help), word.node);
            None
        }
        _ => word.usable(Side::Input, refuse_format, faults),
    }
}

fn shapes(item: &Node, desc: &mut TensorDesc, faults: &mut Faults) {
    let shape_node = faults.required(item, "tensor", "shape");
    let shape = shape_node.and_then(|node| dims(node, "shape", faults));
    let origin = item.get("origin_shape").and_then(|node| dims(node, "origin_shape", faults));
    let ranges_node = item.get("shape_range");
    let ranges =
        ranges_node.map_or(Some(Vec::new()), |node| faults.list(node, "shape_range", range));
    let (Some(shape_node), Some(shape), Some(ranges)) = (shape_node, shape, ranges) else { return };

    desc.origin_shape =
        origin.filter(|origin| !origin.is_empty()).unwrap_or_else(|| Shape::from_slice(&shape));
    desc.shape = shape;
    let Err(error) = desc.spread_ranges(&ranges) else { return };
    let help = match error {
        ShapeError::RangeCount { expected, found } if found < expected => {
            let open = vec!["[1, -1]"; expected.min(4)].join(", ");
            let more = if expected > 4 { ", ..." } else { "" };
            format!("for no upper limits, write \"shape_range\": [{open}{more}]")
        }
        ShapeError::RangeCount { .. } => "a fixed dim takes no range".to_string(),
        ShapeError::RangesOnUnknownRank => "remove `shape_range`".to_string(),
        _ => "write -1 for an unknown dim".to_string(),
    };
    let culprit = ranges_node.filter(|_| error != ShapeError::DimsBesideUnknownRank);
    let diagnostic = SHAPE_RANGE.raise(error.to_string()).help(help).ge_code("E13014");
    faults.add(diagnostic, culprit.unwrap_or(shape_node));
}

fn dims(node: &Node, key: &str, faults: &mut Faults) -> Option<Shape> {
    let rank = node.items().len();
    if rank > MAX_RANK {
        faults.add(LIMIT_EXCEEDED.raise(ShapeError::RankTooHigh(rank).to_string()), node);
        return None;
    }
    faults.list(node, key, |faults, dim| faults.int64(dim, key))
}

fn range(faults: &mut Faults, node: &Node) -> Option<(i64, i64)> {
    let bounds: Vec<_> =
        faults.list(node, "shape_range", |faults, bound| faults.int64(bound, "shape_range"))?;
    let [low, high] = bounds[..] else {
        let message = format!("expected 2 numbers in a range, [low, high], found {}", bounds.len());
        faults.add(SHAPE_RANGE.raise(message).ge_code("E13014"), node);
        return None;
    };
    Some((low, high))
}
