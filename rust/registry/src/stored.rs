//! How the parts of a prototype that `opwright_ir` defines are serialized: by GE's numbers, and floats
//! by their bits, so that NaN survives any format.

use opwright_ir::{AttrType, AttrValue, DataType, Name};
use serde::{Deserialize, Serialize};

use crate::AttrSpec;

/// For `#[serde(with)]` on a set or list of dtypes.
pub(crate) mod dtypes {
    use opwright_ir::{DataType, DataTypeSet};
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn of_set<S: Serializer>(set: &DataTypeSet, serializer: S) -> Result<S::Ok, S::Error> {
        of_list(&Vec::from_iter(set.iter()), serializer)
    }

    pub fn of_list<S: Serializer>(list: &[DataType], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(list.iter().map(|dtype| dtype.0))
    }

    pub fn read<'de, D: Deserializer<'de>, T: FromIterator<DataType>>(
        deserializer: D,
    ) -> Result<T, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().map(DataType).collect())
    }
}

/// For `#[serde(with)]` on a list of formats.
pub(crate) mod formats {
    use opwright_ir::Format;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(list: &[Format], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(list.iter().map(|format| format.0))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<Format>, D::Error> {
        Ok(Vec::deserialize(list)?.into_iter().map(Format).collect())
    }
}

/// The name, the type's name and the default.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredAttr(Name, String, Option<StoredValue>);

#[derive(Serialize, Deserialize)]
enum StoredValue {
    Int(i64),
    Float(u64),
    Bool(bool),
    String(Name),
    Type(i32),
    Ints(Vec<i64>),
    Floats(Vec<u64>),
    Bools(Vec<bool>),
    Strings(Vec<Name>),
    Types(Vec<i32>),
    Rows(Vec<Vec<i64>>),
    /// The only default that the other attr types can be given.
    Empty,
    Unknown,
}

fn each<T, U, C: FromIterator<U>>(items: Vec<T>, convert: fn(T) -> U) -> C {
    items.into_iter().map(convert).collect()
}

impl From<AttrSpec> for StoredAttr {
    fn from(AttrSpec { name, attr_type, is_required, default }: AttrSpec) -> Self {
        let default = default.map(|value| match value {
            AttrValue::Int(value) => StoredValue::Int(value),
            AttrValue::Float(value) => StoredValue::Float(value.to_bits()),
            AttrValue::Bool(value) => StoredValue::Bool(value),
            AttrValue::String(value) => StoredValue::String(value),
            AttrValue::DataType(value) => StoredValue::Type(value.0),
            AttrValue::ListInt(values) => StoredValue::Ints(values.into_vec()),
            AttrValue::ListFloat(values) => StoredValue::Floats(each(values, f64::to_bits)),
            AttrValue::ListBool(values) => StoredValue::Bools(values),
            AttrValue::ListString(values) => StoredValue::Strings(values),
            AttrValue::ListDataType(values) => StoredValue::Types(each(values, |dtype| dtype.0)),
            AttrValue::ListListInt(rows) => StoredValue::Rows(each(rows, |row| row.into_vec())),
            _ => StoredValue::Empty,
        });
        let default = (!is_required).then(|| default.unwrap_or(StoredValue::Unknown));
        Self(name, attr_type.name().into(), default)
    }
}

impl TryFrom<StoredAttr> for AttrSpec {
    type Error = &'static str;

    fn try_from(StoredAttr(name, type_name, default): StoredAttr) -> Result<Self, Self::Error> {
        let attr_type = AttrType::from_name(&type_name).ok_or("unknown attr type")?;
        let is_required = default.is_none();
        let default = default.and_then(|value| {
            Some(match value {
                StoredValue::Int(value) => AttrValue::Int(value),
                StoredValue::Float(bits) => AttrValue::Float(f64::from_bits(bits)),
                StoredValue::Bool(value) => AttrValue::Bool(value),
                StoredValue::String(value) => AttrValue::String(value),
                StoredValue::Type(number) => AttrValue::DataType(DataType(number)),
                StoredValue::Ints(values) => AttrValue::ListInt(values.into()),
                StoredValue::Floats(bits) => AttrValue::ListFloat(each(bits, f64::from_bits)),
                StoredValue::Bools(values) => AttrValue::ListBool(values),
                StoredValue::Strings(values) => AttrValue::ListString(values),
                StoredValue::Types(numbers) => AttrValue::ListDataType(each(numbers, DataType)),
                StoredValue::Rows(rows) => AttrValue::ListListInt(each(rows, Into::into)),
                StoredValue::Empty => Self::empty_value(attr_type),
                StoredValue::Unknown => return None,
            })
        });
        if default.as_ref().is_some_and(|value| value.attr_type() != attr_type) {
            return Err("a default is not of its attr's type");
        }
        Ok(Self { name, attr_type, is_required, default })
    }
}
