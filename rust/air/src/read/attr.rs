//! Attr maps and their values.

use bytes::Bytes;
use opwright_ir::limits::MAX_ATTR_DEPTH;
use opwright_ir::{Attr, AttrValue, DataType, Ints, Name, NamedAttrs, Tensor};

use super::desc::{Recorded, with_sorted_attrs};
use crate::keys;
use crate::schema::{
    LIST_TYPES, attr, entry, float_row, float_rows, int_row, int_rows, list, named, tensor,
};
use crate::wire::{Damage, SHARED_BYTES, Wire, Writer, delimited, fields, utf8};

/// One entry of an attr map, with its value still encoded.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub key: &'a str,
    pub value: &'a [u8],
}

impl<'a> Entry<'a> {
    #[inline]
    pub fn read(bytes: &'a [u8]) -> Result<Self, Damage> {
        let mut found = Self { key: "", value: &bytes[..0] };
        for field in fields(bytes) {
            match field?.parts() {
                (entry::KEY, Wire::Delimited(key)) => found.key = utf8(key)?,
                (entry::VALUE, Wire::Delimited(value)) => found.value = value,
                _ => {}
            }
        }
        Ok(found)
    }

    /// The member of the oneof that is set.
    #[inline]
    pub fn member(self) -> Result<Option<(u32, Wire<'a>)>, Damage> {
        fields(self.value).try_fold(None, |_, field| Ok(Some(field?.parts())))
    }

    pub fn int(self) -> Result<Option<i64>, Damage> {
        Ok(match self.member()? {
            Some((attr::I | attr::B, Wire::Varint(value))) => Some(value as i64),
            _ => None,
        })
    }

    /// The bytes of this member of the oneof, or none if another is set.
    #[inline]
    pub fn bytes(self, number: u32) -> Result<&'a [u8], Damage> {
        Ok(match self.member()? {
            Some((found, Wire::Delimited(bytes))) if found == number => bytes,
            _ => &[],
        })
    }

    pub fn write(self, out: &mut Writer, number: u32) {
        out.message(number, |out| {
            out.bytes(entry::KEY, self.key);
            out.bytes(entry::VALUE, self.value);
        });
    }
}

/// Puts a map in order of key. Of two entries with one key the later wins, as in protobuf.
pub(crate) fn sort_entries(entries: &mut Vec<Entry<'_>>) {
    entries.reverse();
    entries.sort_by_key(|entry| entry.key);
    entries.dedup_by_key(|entry| entry.key);
}

/// Reads the entries of field `number`. What its values cannot say goes to `opaque`.
pub(crate) fn read_attrs(
    mut entries: Vec<Entry<'_>>,
    file: &Bytes,
    opaque: &mut Writer,
    number: u32,
) -> Result<Vec<Attr>, Damage> {
    sort_entries(&mut entries);
    let mut attrs = Vec::with_capacity(entries.len());
    for entry in entries {
        let mut reader = ValueReader::new(file);
        let value = reader.entry(entry)?;
        match &value {
            Some(AttrValue::Tensor(_)) => {
                // The data is in the value, so only the desc needs keeping.
                let desc = delimited(entry.bytes(attr::T)?, tensor::DESC).last().transpose()?;
                let mut kept = Writer::default();
                let desc = with_sorted_attrs(desc.unwrap_or_default())?;
                kept.message(attr::T, |out| out.bytes(tensor::DESC, desc));
                Entry { value: &kept.into_bytes(), ..entry }.write(opaque, number);
            }
            Some(_) if reader.is_exact => {}
            _ => entry.write(opaque, number),
        }
        attrs.extend(value.map(|value| Attr { name: entry.key.into(), value }));
    }
    Ok(attrs)
}

pub(crate) struct ValueReader<'a> {
    /// What is being read, so that large tensors can share it.
    file: &'a Bytes,
    depth: usize,
    /// Whether writing the values read so far would give back all that the file says.
    is_exact: bool,
}

impl<'a> ValueReader<'a> {
    pub fn new(file: &'a Bytes) -> Self {
        Self { file, depth: 0, is_exact: true }
    }

    /// `None` for an entry that a graph does not show as an attr.
    pub fn entry(&mut self, entry: Entry<'_>) -> Result<Option<AttrValue>, Damage> {
        let Some(member) = entry.member()?.filter(|_| !keys::is_loader_hint(entry.key)) else {
            return Ok(None);
        };
        Ok(Some(match member {
            (attr::I, Wire::Varint(value)) => AttrValue::Int(value as i64),
            (attr::B, Wire::Varint(value)) => AttrValue::Bool(value != 0),
            (attr::DT, Wire::Varint(value)) => AttrValue::DataType(DataType(value as i32)),
            (attr::F, Wire::Fixed32(bits)) => AttrValue::Float(f32::from_bits(bits).into()),
            (attr::S, Wire::Delimited(bytes)) => match str::from_utf8(bytes) {
                Ok(text) => AttrValue::String(text.into()),
                Err(_) => {
                    self.is_exact = false;
                    AttrValue::Bytes(self.data(bytes))
                }
            },
            (attr::BT, Wire::Delimited(bytes)) => AttrValue::Bytes(self.data(bytes)),
            (attr::T, Wire::Delimited(bytes)) => AttrValue::Tensor(self.tensor(bytes)?.into()),
            (attr::TD, Wire::Delimited(bytes)) => {
                AttrValue::TensorDesc(self.desc(bytes)?.desc.into())
            }
            (attr::FUNC, Wire::Delimited(bytes)) => AttrValue::NamedAttrs(self.named(bytes)?),
            (attr::LIST_LIST_INT, Wire::Delimited(rows)) => {
                AttrValue::ListListInt(rows_of_ints(rows)?)
            }
            (attr::LIST_LIST_FLOAT, Wire::Delimited(rows)) => {
                AttrValue::ListListFloat(each(rows, float_rows::LIST_LIST_F, |row| {
                    floats(row, float_row::LIST_F)
                })?)
            }
            (attr::LIST, Wire::Delimited(bytes)) => return self.list(bytes),
            _ => return Ok(None),
        }))
    }

    fn list(&mut self, bytes: &[u8]) -> Result<Option<AttrValue>, Damage> {
        let val_type = ints(bytes, list::VAL_TYPE)?.last().copied().unwrap_or(0);
        let number = LIST_TYPES.get(val_type as usize).map_or(0, |&(_, number)| number);
        Ok(Some(match number {
            list::I => AttrValue::ListInt(ints(bytes, number)?),
            list::F => AttrValue::ListFloat(floats(bytes, number)?),
            list::B => AttrValue::ListBool(ints(bytes, number)?.iter().map(|&b| b != 0).collect()),
            list::DT => AttrValue::ListDataType(
                ints(bytes, number)?.iter().map(|&dtype| DataType(dtype as i32)).collect(),
            ),
            list::S => AttrValue::ListString(each(bytes, number, |text| {
                self.is_exact &= str::from_utf8(text).is_ok();
                Ok(Name::from_utf8_lossy(text))
            })?),
            list::BT => AttrValue::ListBytes(each(bytes, number, |item| Ok(self.data(item)))?),
            list::T => AttrValue::ListTensor(each(bytes, number, |item| self.tensor(item))?),
            list::TD => {
                AttrValue::ListTensorDesc(each(bytes, number, |item| Ok(self.desc(item)?.desc))?)
            }
            list::NA => AttrValue::ListNamedAttrs(each(bytes, number, |item| self.named(item))?),
            // GE drops a list that has no type.
            _ => return Ok(None),
        }))
    }

    /// Small data is copied, so that a few bytes do not keep a whole file in memory.
    fn data(&self, bytes: &[u8]) -> Bytes {
        if bytes.len() < SHARED_BYTES {
            Bytes::copy_from_slice(bytes)
        } else {
            self.file.slice_ref(bytes)
        }
    }

    fn desc(&mut self, bytes: &[u8]) -> Result<Recorded, Damage> {
        self.is_exact = false;
        Recorded::read(bytes)
    }

    fn tensor(&mut self, bytes: &[u8]) -> Result<Tensor, Damage> {
        let last = |number| delimited(bytes, number).last().unwrap_or(Ok(&[]));
        Ok(Tensor::new(self.desc(last(tensor::DESC)?)?.declared(), self.data(last(tensor::DATA)?)))
    }

    fn named(&mut self, bytes: &[u8]) -> Result<NamedAttrs, Damage> {
        if self.depth == MAX_ATTR_DEPTH {
            return Err(Damage::at(bytes, "named attrs are nested too deeply"));
        }
        let name = utf8(delimited(bytes, named::NAME).last().unwrap_or(Ok(&[]))?)?.into();
        let mut entries = each(bytes, named::ATTR, Entry::read)?;
        sort_entries(&mut entries);
        let mut attrs = Vec::new();
        self.depth += 1;
        for entry in entries {
            match self.entry(entry)? {
                Some(value) => attrs.push(Attr { name: entry.key.into(), value }),
                None => self.is_exact = false,
            }
        }
        self.depth -= 1;
        Ok(NamedAttrs { name, attrs })
    }
}

/// Reads each member of a repeated string or message field.
pub(crate) fn each<'a, T>(
    message: &'a [u8],
    number: u32,
    mut read: impl FnMut(&'a [u8]) -> Result<T, Damage>,
) -> Result<Vec<T>, Damage> {
    let mut items = Vec::new();
    for field in fields(message) {
        if let (found, Wire::Delimited(item)) = field?.parts()
            && found == number
        {
            items.push(read(item)?);
        }
    }
    Ok(items)
}

#[inline]
pub(crate) fn ints(message: &[u8], number: u32) -> Result<Ints, Damage> {
    let mut values = Ints::new();
    for field in fields(message) {
        let field = field?;
        if field.number == number {
            field.value.each_int(|value| values.push(value))?;
        }
    }
    Ok(values)
}

fn floats(message: &[u8], number: u32) -> Result<Vec<f64>, Damage> {
    let mut values = Vec::new();
    for field in fields(message) {
        let field = field?;
        if field.number == number {
            field.value.each_float(|value| values.push(value.into()))?;
        }
    }
    Ok(values)
}

pub(crate) fn rows_of_ints(rows: &[u8]) -> Result<Vec<Ints>, Damage> {
    each(rows, int_rows::LIST_LIST_I, |row| ints(row, int_row::LIST_I))
}
