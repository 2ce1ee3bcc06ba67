//! What the standard says of each version of each op in the default domain.
//!
//! `ops.txt` is generated from the onnx package. A line is decoded when it is first asked for.

mod notation;

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use crate::{AttrKind, AttrValue, ElementType};

/// The last opset that the table covers.
pub const NEWEST_OPSET: i64 = 29;

#[derive(Debug)]
pub struct Schema {
    pub op_type: &'static str,
    /// The opset that this version came with.
    pub version: i64,
    pub inputs: Vec<Formal>,
    pub outputs: Vec<Formal>,
    pub attrs: Vec<AttrSchema>,
    /// What each type variable may stand for.
    pub type_sets: Vec<TypeSet>,
    pub min_inputs: usize,
    pub min_outputs: usize,
    /// Whether the standard defines the op in terms of others.
    pub has_function: bool,
}

/// An input or an output.
#[derive(Debug)]
pub struct Formal {
    pub name: &'static str,
    pub arity: Arity,
    /// A position in [`Schema::type_sets`]. Formals that share it have the same type.
    pub variable: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arity {
    Single,
    Optional,
    Variadic,
    /// Variadic, and each member has a type of its own.
    Mixed,
}

#[derive(Debug)]
pub struct AttrSchema {
    pub name: &'static str,
    pub kind: AttrKind,
    pub is_required: bool,
    pub default: Option<AttrValue>,
}

/// The element types of the tensors that a formal takes. Sequences and optionals are left out.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct TypeSet(u64);

struct Line {
    op_type: &'static str,
    version: i64,
    text: &'static str,
    schema: OnceLock<Schema>,
}

/// In order of op type and version.
static LINES: LazyLock<Vec<Line>> = LazyLock::new(|| {
    let lines = include_str!("ops.txt").lines().filter(|line| !line.starts_with('#'));
    let line = |text| {
        let (op_type, version) = notation::head(text);
        Line { op_type, version, text, schema: OnceLock::new() }
    };
    lines.map(line).collect()
});

fn lines_of(op_type: &str) -> &'static [Line] {
    let rest = &LINES[LINES.partition_point(|line| line.op_type < op_type)..];
    &rest[..rest.iter().take_while(|line| line.op_type == op_type).count()]
}

impl Line {
    fn schema(&self) -> &Schema {
        self.schema.get_or_init(|| notation::decode(self.text))
    }
}

impl Schema {
    /// The version of a standard op that is in force at `opset`.
    pub fn find(op_type: &str, opset: i64) -> Option<&'static Self> {
        lines_of(op_type).iter().rfind(|line| line.version <= opset).map(Line::schema)
    }

    /// All the versions of a standard op, oldest first.
    pub fn versions(op_type: &str) -> impl Iterator<Item = &'static Self> + use<> {
        lines_of(op_type).iter().map(Line::schema)
    }

    /// The names of the standard ops, in order.
    pub fn op_types() -> impl Iterator<Item = &'static str> {
        LINES.chunk_by(|left, right| left.op_type == right.op_type).map(|lines| lines[0].op_type)
    }

    /// The formal that takes the input at `index`, from 0.
    #[inline]
    pub fn input(&self, index: usize) -> Option<&Formal> {
        formal_at(&self.inputs, index)
    }

    #[inline]
    pub fn output(&self, index: usize) -> Option<&Formal> {
        formal_at(&self.outputs, index)
    }

    #[inline]
    pub fn attr(&self, name: &str) -> Option<&AttrSchema> {
        self.attrs.iter().find(|attr| opwright_ir::same_name(attr.name, name))
    }
}

#[inline]
fn formal_at(formals: &[Formal], index: usize) -> Option<&Formal> {
    let repeats = |formal: &&Formal| matches!(formal.arity, Arity::Variadic | Arity::Mixed);
    formals.get(index).or_else(|| formals.last().filter(repeats))
}

impl TypeSet {
    #[inline]
    pub fn contains(self, element: ElementType) -> bool {
        self.0.checked_shr(element.0 as u32).is_some_and(|bits| bits & 1 == 1)
    }

    pub fn iter(self) -> impl Iterator<Item = ElementType> {
        (0..64).map(ElementType).filter(move |&element| self.contains(element))
    }

    /// The member of a set that has just one.
    pub fn only(self) -> Option<ElementType> {
        self.0.is_power_of_two().then_some(ElementType(self.0.trailing_zeros() as i32))
    }
}

impl fmt::Display for TypeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(|element| element.to_string()).collect::<Vec<_>>().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_sorted_and_every_line_decodes() {
        assert!(LINES.is_sorted_by_key(|line| (line.op_type, line.version)));
        assert_eq!(LINES.iter().map(|line| line.schema().version).max(), Some(NEWEST_OPSET));
    }

    #[test]
    fn a_version_holds_until_the_next() {
        let conv = Schema::find("Conv", 21).unwrap();
        assert_eq!((conv.version, conv.min_inputs, conv.inputs[2].arity), (11, 2, Arity::Optional));
        assert!(matches!(conv.attr("group").unwrap().default, Some(AttrValue::Int(1))));
        assert_eq!(conv.type_sets[0].to_string(), "float, float16, double");
        assert!(Schema::find("Gelu", 19).is_none());
        assert!(Schema::find("Gelu", 20).unwrap().has_function);
    }
}
