//! The names that GE's op-list parser takes for dtypes, formats and attr types.
//!
//! A dtype or format must be in the parser's own table and also pass a separate validity check, and
//! the two disagree.

use std::sync::LazyLock;

use foldhash::HashMap;
use opwright_ir::{AttrType, DataType, Format, Name};

pub const ATTR_TYPES: [AttrType; 10] = {
    use AttrType::*;
    [Int, ListInt, Bool, Float, String, DataType, ListBool, ListFloat, ListString, ListListInt]
};

const USABLE_DTYPES: &[DataType] = &[
    DataType::FLOAT,
    DataType::FLOAT16,
    DataType::BF16,
    DataType::DOUBLE,
    DataType::INT8,
    DataType::INT16,
    DataType::INT32,
    DataType::INT64,
    DataType::UINT8,
    DataType::UINT16,
    DataType::UINT32,
    DataType::UINT64,
    DataType::BOOL,
    DataType::COMPLEX32,
    DataType::COMPLEX64,
    DataType::COMPLEX128,
    DataType::INT4,
    DataType::UINT1,
    DataType::HIFLOAT8,
    DataType::FLOAT8_E5M2,
    DataType::FLOAT8_E4M3FN,
    DataType::HIFLOAT4,
];

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Spelling<T> {
    Usable(T),
    /// Says "none", as a placeholder does.
    Undefined,
    /// Valid but not in the parser's table, so that it is read as undefined.
    Lost,
    Refused,
}

pub fn usable_dtypes() -> impl Iterator<Item = (&'static str, DataType)> + Clone {
    static TABLE: LazyLock<Vec<(&str, DataType)>> = LazyLock::new(|| {
        let named = USABLE_DTYPES.iter().filter_map(|&dtype| Some((dtype.name()?, dtype)));
        named.chain([("float", DataType::FLOAT)]).collect()
    });
    TABLE.iter().copied()
}

pub fn usable_formats() -> impl Iterator<Item = (&'static str, Format)> + Clone {
    static TABLE: LazyLock<Vec<(&str, Format)>> = LazyLock::new(|| {
        // The validity check spells C1HWNCoC0 in a way that no letter case can match.
        let usable =
            |format: &&Format| **format < Format::RESERVED && **format != Format::C1HWNCoC0;
        let formats = Format::KNOWN.iter().filter(usable);
        formats.filter_map(|&format| Some((format.serial_name()?, format))).collect()
    });
    TABLE.iter().copied()
}

/// By name in lower case.
struct Spellings<T>(HashMap<Name, Spelling<T>>);

impl<T: Copy> Spellings<T> {
    /// Of two rows with one name, the later counts.
    fn new(rows: impl Iterator<Item = (&'static str, Spelling<T>)>) -> Self {
        Self(rows.map(|(name, spelling)| (name.to_ascii_lowercase().into(), spelling)).collect())
    }

    fn get(&self, text: &str) -> Spelling<T> {
        let mut name = Name::new(text);
        name.make_ascii_lowercase();
        self.0.get(&name).copied().unwrap_or(Spelling::Refused)
    }
}

pub(crate) fn dtype(text: &str) -> Spelling<DataType> {
    static SPELLINGS: LazyLock<Spellings<DataType>> = LazyLock::new(|| {
        let lost = DataType::ALL.iter().filter_map(|dtype| Some((dtype.name()?, Spelling::Lost)));
        let usable = usable_dtypes().map(|(name, dtype)| (name, Spelling::Usable(dtype)));
        Spellings::new(lost.chain([("undefined", Spelling::Undefined)]).chain(usable))
    });
    SPELLINGS.get(text)
}

pub(crate) fn format(text: &str) -> Spelling<Format> {
    static SPELLINGS: LazyLock<Spellings<Format>> = LazyLock::new(|| {
        let late = Format::KNOWN.iter().filter(|&&format| format > Format::RESERVED);
        let lost = late.filter_map(|format| Some((format.serial_name()?, Spelling::Lost)));
        let none = ["reserved", "undefined", "format_reserved"].map(|it| (it, Spelling::Undefined));
        let usable = usable_formats().map(|(name, format)| (name, Spelling::Usable(format)));
        Spellings::new(lost.chain(none).chain(usable))
    });
    SPELLINGS.get(text)
}

#[inline]
pub(crate) fn attr_type(text: &str) -> Option<AttrType> {
    ATTR_TYPES.into_iter().find(|attr_type| attr_type.name() == text)
}

/// The value of a `data_type` attr: `DT_` and a dtype's name in capitals.
pub(crate) fn data_type_value(text: &str) -> Option<DataType> {
    match until_nul(text) {
        "RESERVED" => Some(DataType::UNDEFINED),
        "DT_FLOAT" => Some(DataType::FLOAT),
        text if text.bytes().any(|byte| byte.is_ascii_lowercase()) => None,
        text => {
            let name = text.strip_prefix("DT_")?;
            let is_it =
                |dtype: &DataType| dtype.name().is_some_and(|n| n.eq_ignore_ascii_case(name));
            DataType::ALL.iter().copied().find(is_it)
        }
    }
}

/// What is left of a string that GE passes on as a C string.
pub(crate) fn until_nul(text: &str) -> &str {
    text.split_once('\0').map_or(text, |(head, _)| head)
}
