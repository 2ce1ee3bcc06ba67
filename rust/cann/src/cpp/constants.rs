//! The constants that CANN's headers and the standard library declare.

use opwright_ir::{DataType, Format};

use super::heap::Value;
use super::syntax::Path;
use crate::literal::{Constant, Number};

/// One of CANN's enums.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Enumeration {
    DataType,
    Format,
    Option,
    FollowType,
}

const OPTIONS: [&str; 5] = ["IGNORE", "OPTIONAL", "REQUIRED", "DYNAMIC", "VIRTUAL"];
const FOLLOW_TYPES: [&str; 4] = ["ALL", "DTYPE", "FORMAT", "SHAPE"];

impl Enumeration {
    pub(super) fn named(path: Path) -> Option<Self> {
        match without_namespace(path) {
            ["DataType"] => Some(Self::DataType),
            ["Format"] => Some(Self::Format),
            ["Option"] => Some(Self::Option),
            ["FollowType"] => Some(Self::FollowType),
            _ => None,
        }
    }

    /// The name of the member with this number.
    pub fn member(self, number: i64) -> Option<&'static str> {
        match self {
            Self::DataType if number == i64::from(DataType::MAX.0) => Some("DT_MAX"),
            Self::Format if number == Format::KNOWN.len() as i64 => Some("FORMAT_END"),
            Self::DataType => DataType(number.try_into().ok()?).enum_name(),
            Self::Format => Format(number.try_into().ok()?).enum_name(),
            Self::Option => OPTIONS.get(usize::try_from(number).ok()?).copied(),
            Self::FollowType => FOLLOW_TYPES.get(usize::try_from(number).ok()?).copied(),
        }
    }

    fn value<'a>(self, name: &str) -> Option<Value<'a>> {
        let number = (0..=u8::MAX.into()).find(|&number| self.member(number) == Some(name))?;
        Some(Value::Member(self, number))
    }
}

pub(super) fn constant<'a>(path: Path) -> Option<Value<'a>> {
    let number = match *without_namespace(path) {
        [name] | ["DataType", name] if name.starts_with("DT_") => {
            return Enumeration::DataType.value(name);
        }
        [name] | ["Format", name] if name.starts_with("FORMAT_") => {
            return Enumeration::Format.value(name);
        }
        [name] | ["Option", name] if OPTIONS.contains(&name) => {
            return Enumeration::Option.value(name);
        }
        ["FollowType", name] => return Enumeration::FollowType.value(name),
        ["FLT_MAX"] | ["numeric_limits", "float", "max"] => Number::Float(f32::MAX.into()),
        ["numeric_limits", "float", "lowest"] => Number::Float(f32::MIN.into()),
        ["FLT_EPSILON"] | ["numeric_limits", "float", "epsilon"] => {
            Number::Float(f32::EPSILON.into())
        }
        ["INFINITY"] | ["numeric_limits", "float", "infinity"] => Number::Float(f64::INFINITY),
        ["numeric_limits", "int64_t", "max"] => Number::Int(i64::MAX.into()),
        ["numeric_limits", "int64_t", "min"] => Number::Int(i64::MIN.into()),
        ["numeric_limits", "int32_t" | "int", "max"] => Number::Int(i32::MAX.into()),
        ["numeric_limits", "int32_t" | "int", "min"] => Number::Int(i32::MIN.into()),
        [name] => Constant::of_library(name)?.number()?,
        _ => return None,
    };
    Some(Value::Number(number))
}

fn without_namespace<'a>(path: Path<'a>) -> Path<'a> {
    match path {
        ["ge" | "ops", rest @ ..] => rest,
        _ => path,
    }
}
