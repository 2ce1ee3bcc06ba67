//! The `input_desc` and `output_desc` lists of an msopgen op, and the columns across them.

use opwright_ir::{DataType, DataTypeSet, Format};
use opwright_json::Node;
use opwright_registry::{KernelSpec, Port, PortKind, PortSpec, PortTypes};
use opwright_report::{Span, counted, did_you_mean, quoted};

use super::fields::{check_keys, ignored, mistaken, name_of, param_type, present, shown};
use super::spellings;
use crate::PortOutline;
use crate::reading::{Faults, UNEQUAL_COLUMNS, repeated};

/// Working files give optional tensors a `default_value`, which does no harm.
const KEYS: [&str; 5] = ["name", "param_type", "type", "format", "default_value"];

type Row = Vec<(DataType, Format)>;

pub(super) struct Tensor {
    pub port: Port,
    pub outline: PortOutline,
    /// With the span of its `type`. `None` if a fault in the lists has been reported.
    row: Option<(Row, Span)>,
}

/// `noun` is `input` or `output`. A tensor with faulty lists still gets its port, so that those after
/// it keep their positions.
pub(super) fn read_all(items: &[Node], noun: &str, faults: &mut Faults) -> Vec<Tensor> {
    let mut tensors: Vec<Tensor> = Vec::new();
    for item in items {
        let Some(tensor) = read(item, noun, faults) else { continue };
        match tensors.iter_mut().find(|earlier| earlier.port.name == tensor.port.name) {
            Some(earlier) => {
                let (name, spans) =
                    (&tensor.port.name, [earlier.outline.name, tensor.outline.name]);
                faults.add(|| repeated(noun, name, spans, "msopgen keeps the last"));
                *earlier = tensor;
            }
            None => tensors.push(tensor),
        }
    }
    tensors
}

fn read(item: &Node, noun: &str, faults: &mut Faults) -> Option<Tensor> {
    let (name, name_span) = name_of(item, noun, faults)?;
    check_keys(item, &KEYS, faults);
    let kinds = [PortKind::Required, PortKind::Optional, PortKind::Dynamic];
    let kind = param_type(item, &kinds, faults);

    let mut lists = Lists { item, name, noun, faults, sound: true };
    let (dtypes, row) = lists.read();
    let types = if dtypes.is_empty() { PortTypes::Any } else { PortTypes::Listed(dtypes) };
    let row = row.filter(|_| lists.sound).zip(item.get("type").map(Node::span));
    let span_of = |key| present(item, key).map_or(name_span, Node::span);
    let outline =
        PortOutline { name: name_span, kind: span_of("param_type"), dtypes: span_of("type") };
    Some(Tensor { port: Port { name: name.into(), kind, types }, outline, row })
}

/// Reads the `type` and `format` of one tensor.
struct Lists<'r, 'a> {
    item: &'a Node<'a>,
    name: &'a str,
    noun: &'a str,
    faults: &'r mut Faults,
    /// Whether every word so far had a plain meaning, and stood under the right key.
    sound: bool,
}

impl<'a> Lists<'_, 'a> {
    fn read(&mut self) -> (DataTypeSet, Option<Row>) {
        let types = self.words("type");
        if present(self.item, "format").is_none() {
            let pairs = types.iter().map(|word| spellings::mindspore_pair(word.as_str()?.trim()));
            if let Some(row) = pairs.collect::<Option<Row>>().filter(|row| !row.is_empty()) {
                return (row.iter().map(|&(dtype, _)| dtype).collect(), Some(row));
            }
        }
        let groups: Vec<_> = types.iter().map(|word| self.dtypes(word)).collect();
        let formats: Vec<_> = self.words("format").iter().map(|word| self.format(word)).collect();
        (groups.iter().flatten().copied().collect(), self.pair_up(&groups, &formats))
    }

    /// A list of one item is stretched to the length of the other.
    fn pair_up(&mut self, groups: &[Vec<DataType>], formats: &[Format]) -> Option<Row> {
        let spans = [self.item.get("type")?.span(), self.item.get("format")?.span()];
        let length = groups.len().max(formats.len());
        match groups.len().min(formats.len()) {
            0 => return None,
            shorter if shorter == 1 || shorter == length => {}
            _ => {
                let (types, formats) =
                    (counted(groups.len(), "type"), counted(formats.len(), "format"));
                let message = format!("{} has {types} but {formats}", quoted(self.name));
                let fault =
                    UNEQUAL_COLUMNS.raise(message).at(spans[0], types).at(spans[1], formats);
                self.faults.add(|| fault.help("give one format for each type, or one for all"));
                return None;
            }
        }
        let pairs = groups.iter().cycle().zip(formats.iter().cycle()).take(length);
        Some(pairs.flat_map(|(group, &format)| group.iter().map(move |&d| (d, format))).collect())
    }

    /// The items of a list, for which a lone string may stand.
    fn words(&mut self, key: &str) -> &'a [Node<'a>] {
        let words = |node: &'a Node<'a>| match node.as_str() {
            Some(_) => std::slice::from_ref(node),
            None => node.items(),
        };
        let written = present(self.item, key);
        if let Some(found @ [_, ..]) = written.map(words) {
            return found;
        }
        self.sound = false;
        if let (None, Some(meant)) = (written, mistaken(self.item, key)) {
            return words(meant);
        }
        let (noun, name) = (self.noun, quoted(self.name));
        let message =
            format!("msopgen drops the {noun} {name}: expected one or more names in `{key}`");
        self.faults.add(|| ignored(message, written.unwrap_or(self.item)));
        &[]
    }

    fn dtypes(&mut self, node: &Node) -> Vec<DataType> {
        let word = node.as_str().unwrap_or_default().trim();
        spellings::dtypes(word).unwrap_or_else(|| {
            let meant = DataType::from_name(word);
            self.unknown("dtype", node, || match meant.and_then(DataType::name) {
                Some(name) => spellings::dtypes(name).map(|_| format!("write \"{name}\"")),
                None => did_you_mean(word, spellings::dtype_words()),
            });
            self.sound &= meant.is_some();
            meant.into_iter().collect()
        })
    }

    fn format(&mut self, node: &Node) -> Format {
        let word = node.as_str().unwrap_or_default().trim();
        spellings::format(word).unwrap_or_else(|| {
            let meant = Format::from_name(word);
            self.unknown("format", node, || match meant.and_then(Format::name) {
                Some(name) => Some(format!("write \"{name}\"")),
                None => did_you_mean(word, Format::KNOWN.iter().filter_map(|known| known.name())),
            });
            self.sound &= meant.is_some();
            meant.unwrap_or_default()
        })
    }

    fn unknown(&mut self, noun: &str, node: &Node, help: impl FnOnce() -> Option<String>) {
        self.faults.add(|| {
            let (name, found) = (quoted(self.name), shown(node));
            let message = format!("expected a {noun} that msopgen knows for {name}, found {found}");
            ignored(message, node).maybe_help(help())
        });
    }
}

/// The kernel for every chip, if the rows of all tensors line up.
pub(super) fn kernel(
    inputs: Vec<Tensor>,
    outputs: Vec<Tensor>,
    faults: &mut Faults,
) -> Option<KernelSpec> {
    let mut rows = inputs.iter().chain(&outputs).filter_map(|tensor| {
        let (row, span) = tensor.row.as_ref()?;
        Some((&tensor.port.name, row.len(), *span))
    });
    let (first, expected, first_span) = rows.next()?;
    let mut aligned = true;
    for (name, found, span) in rows.filter(|&(_, length, _)| length != expected) {
        aligned = false;
        faults.add(|| {
            let (name, first, expected) = (quoted(name), quoted(first), counted(expected, "type"));
            let message = format!("expected {expected} for {name} as for {first}, found {found}");
            let help =
                "position i across all tensors is one combination: repeat items to line them up";
            UNEQUAL_COLUMNS.raise(message).at(span, "").at(first_span, expected).help(help)
        });
    }
    let specs = |tensors: Vec<Tensor>| -> Option<Vec<PortSpec>> {
        tensors.into_iter().map(|tensor| Some(PortSpec::from_iter(tensor.row?.0))).collect()
    };
    let (inputs, outputs) = (specs(inputs)?, specs(outputs)?);
    aligned.then(|| KernelSpec { inputs, outputs, ..KernelSpec::default() })
}
