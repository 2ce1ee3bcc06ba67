//! Protobuf for the MindIR reader.

use bytes::Bytes;
use opwright_proto::wire::{Damage, Wire, fields, little_endian};
use opwright_report::{LFS_POINTER, is_lfs_pointer};
use pyo3::prelude::*;

use crate::buffer::bytes_from_py;
use crate::errors::invalid_value;

/// A protobuf message without a schema. Each method decodes the members of one field.
#[pyclass(module = "opwright._core.lowering", frozen)]
pub struct Message {
    file: Bytes,
    own: Bytes,
}

impl Message {
    fn members(&self, number: u32) -> impl Iterator<Item = PyResult<Wire<'_>>> {
        let all = fields(&self.own).map(|field| field.map_err(|damage| self.damaged(damage)));
        all.filter_map(move |it| it.map(|it| (it.number == number).then_some(it.value)).transpose())
    }

    fn blobs<T>(&self, number: u32, read: impl Fn(&[u8]) -> T) -> PyResult<Vec<T>> {
        let blob = |member: PyResult<Wire>| match member? {
            Wire::Delimited(bytes) => Ok(read(bytes)),
            _ => Err(self.wrong_type(number)),
        };
        self.members(number).map(blob).collect()
    }

    fn offset(&self, part: &[u8]) -> usize {
        part.as_ptr().addr().saturating_sub(self.file.as_ptr().addr())
    }

    fn damaged(&self, damage: Damage) -> PyErr {
        let offset = damage.offset_in(&self.file).unwrap_or_default();
        invalid_value(format!("at byte {offset}, {}", damage.cause))
    }

    fn wrong_type(&self, number: u32) -> PyErr {
        let offset = self.offset(&self.own);
        invalid_value(format!("field {number} of the message at byte {offset} has the wrong type"))
    }
}

#[pymethods]
impl Message {
    #[new]
    fn new(file: &Bound<PyAny>) -> PyResult<Self> {
        let file = bytes_from_py(file)?;
        if is_lfs_pointer(&file) {
            return Err(invalid_value(LFS_POINTER));
        }
        Ok(Self { own: file.clone(), file })
    }

    /// Packed or not.
    fn integers(&self, number: u32) -> PyResult<Vec<i64>> {
        let mut values = Vec::new();
        for member in self.members(number) {
            member?.each_int(|value| values.push(value)).map_err(|damage| self.damaged(damage))?;
        }
        Ok(values)
    }

    fn floats(&self, number: u32) -> PyResult<Vec<f32>> {
        let mut values = Vec::new();
        for member in self.members(number) {
            member?.each_float(|value| values.push(value)).map_err(|it| self.damaged(it))?;
        }
        Ok(values)
    }

    fn doubles(&self, number: u32) -> PyResult<Vec<f64>> {
        let mut bits = Vec::new();
        for member in self.members(number) {
            match member? {
                Wire::Fixed64(value) => bits.push(value),
                Wire::Delimited(packed) if packed.len() % 8 == 0 => {
                    bits.extend(packed.chunks(8).map(little_endian));
                }
                _ => return Err(self.wrong_type(number)),
            }
        }
        Ok(bits.into_iter().map(f64::from_bits).collect())
    }

    fn texts(&self, number: u32) -> PyResult<Vec<String>> {
        self.blobs(number, |bytes| String::from_utf8_lossy(bytes).into())
    }

    fn messages(&self, number: u32) -> PyResult<Vec<Self>> {
        self.blobs(number, |bytes| Self { file: self.file.clone(), own: self.own.slice_ref(bytes) })
    }

    /// Where the bytes start and stop in the file.
    fn span(&self, number: u32) -> PyResult<Option<(usize, usize)>> {
        Ok(self.blobs(number, |it| (self.offset(it), self.offset(it) + it.len()))?.pop())
    }

    fn integer(&self, number: u32) -> PyResult<i64> {
        Ok(self.integers(number)?.pop().unwrap_or_default())
    }

    fn text(&self, number: u32) -> PyResult<String> {
        Ok(self.texts(number)?.pop().unwrap_or_default())
    }

    fn message(&self, number: u32) -> PyResult<Option<Self>> {
        Ok(self.messages(number)?.pop())
    }
}
