//! The elements of constants, whatever their dtype.

use half::{bf16, f16};
use opwright_ir::{DataType, Format, Tensor, TensorDesc};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Number {
    /// Wide enough for every integer dtype. A bool is 0 or 1.
    Int(i128),
    Float(f64),
}

macro_rules! numbers {
    ($($variant:ident($wide:ty): $($narrow:ty),*;)*) => {$($(
        impl From<$narrow> for Number {
            fn from(value: $narrow) -> Self {
                Self::$variant(value as $wide)
            }
        }
    )*)*};
}

numbers! {
    Int(i128): bool, i32, i64, usize;
    Float(f64): f32, f64;
}

impl Number {
    pub fn to_float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// Rounds toward zero.
    pub fn to_int(self) -> i128 {
        match self {
            Self::Int(value) => value,
            Self::Float(value) => value as i128,
        }
    }

    pub fn is_true(self) -> bool {
        self.to_float() != 0.0
    }

    /// Appends the number as a cast to `dtype` would give it: integers wrap around.
    fn write(self, dtype: DataType, bytes: &mut Vec<u8>) -> Option<()> {
        match (dtype, self) {
            (DataType::BOOL, _) => bytes.push(self.is_true().into()),
            (DataType::FLOAT16, _) => bytes.extend(f16::from_f64(self.to_float()).to_le_bytes()),
            (DataType::BF16, _) => bytes.extend(bf16::from_f64(self.to_float()).to_le_bytes()),
            (DataType::FLOAT, Self::Int(value)) => bytes.extend((value as f32).to_le_bytes()),
            (DataType::FLOAT, Self::Float(value)) => bytes.extend((value as f32).to_le_bytes()),
            (DataType::DOUBLE, _) => bytes.extend(self.to_float().to_le_bytes()),
            _ if dtype.is_integer() => bytes.extend(&self.to_int().to_le_bytes()[..width(dtype)?]),
            _ => {
                let part = dtype.complex_part()?;
                self.write(part, bytes)?;
                Self::Int(0).write(part, bytes)?;
            }
        }
        Some(())
    }

    fn read(dtype: DataType, bytes: &[u8]) -> Option<Self> {
        Some(match dtype {
            DataType::FLOAT16 => f16::from_le_bytes(bytes.try_into().ok()?).to_f64().into(),
            DataType::BF16 => bf16::from_le_bytes(bytes.try_into().ok()?).to_f64().into(),
            DataType::FLOAT => f32::from_le_bytes(bytes.try_into().ok()?).into(),
            DataType::DOUBLE => f64::from_le_bytes(bytes.try_into().ok()?).into(),
            _ if dtype.is_integer() || dtype == DataType::BOOL => {
                let is_negative = dtype.is_signed_integer() && *bytes.last()? >= 0x80;
                let mut wide = [if is_negative { 0xFF } else { 0 }; 16];
                wide[..bytes.len()].copy_from_slice(bytes);
                Self::Int(i128::from_le_bytes(wide))
            }
            _ => return None,
        })
    }
}

/// The bytes of one element, if it fills whole bytes.
pub(crate) fn width(dtype: DataType) -> Option<usize> {
    dtype.bits().filter(|&bits| bits > 0 && bits % 8 == 0).map(|bits| bits as usize / 8)
}

/// A tensor of these numbers, cast to `dtype`. `None` if that is no plain number type.
pub fn tensor_of<N: Into<Number>>(
    dtype: DataType,
    shape: &[i64],
    numbers: impl IntoIterator<Item = N>,
) -> Option<Tensor> {
    let numbers = numbers.into_iter();
    let mut bytes = Vec::with_capacity(numbers.size_hint().0 * width(dtype)?);
    for number in numbers {
        number.into().write(dtype, &mut bytes)?;
    }
    Some(Tensor::new(TensorDesc::new(shape, dtype, Format::ND), bytes))
}

/// The elements in `bytes`, if `dtype` is a real number type or bool.
pub(crate) fn numbers_in<C: FromIterator<Number>>(dtype: DataType, bytes: &[u8]) -> Option<C> {
    match dtype {
        DataType::FLOAT => Some(
            bytes.as_chunks().0.iter().map(|&it| Number::from(f32::from_le_bytes(it))).collect(),
        ),
        DataType::INT64 => Some(
            bytes.as_chunks().0.iter().map(|&it| Number::from(i64::from_le_bytes(it))).collect(),
        ),
        _ => bytes.chunks_exact(width(dtype)?).map(|it| Number::read(dtype, it)).collect(),
    }
}
