//! JSON numbers.

use std::fmt;

/// A number, sorted by how it is written, as GE's JSON library sorts it.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Number {
    Int(i64),
    /// An integer above `i64::MAX`.
    Unsigned(u64),
    /// An integer that fits no 64 bits.
    Huge(f64),
    /// Written with a fraction or an exponent.
    Float(f64),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum NumberError {
    /// A digit is missing at this offset.
    Malformed(usize),
    LeadingZero,
    /// Beyond the range of a double, after this many bytes.
    Overflow(usize),
}

impl Number {
    /// Reads the number that `bytes` starts with, and gives its length.
    pub(crate) fn scan(bytes: &[u8]) -> Result<(Self, usize), NumberError> {
        let digits_from = |start: usize| match bytes
            .iter()
            .skip(start)
            .take_while(|byte| byte.is_ascii_digit())
            .count()
        {
            0 => Err(NumberError::Malformed(start)),
            count => Ok(start + count),
        };
        let first_digit = usize::from(bytes.first() == Some(&b'-'));
        let integer_end = digits_from(first_digit)?;
        if bytes[first_digit] == b'0' && integer_end > first_digit + 1 {
            return Err(NumberError::LeadingZero);
        }
        let mut end = integer_end;
        if bytes.get(end) == Some(&b'.') {
            end = digits_from(end + 1)?;
        }
        if let Some(b'e' | b'E') = bytes.get(end) {
            let signed = matches!(bytes.get(end + 1), Some(b'+' | b'-'));
            end = digits_from(end + 1 + usize::from(signed))?;
        }

        // Eighteen digits cannot overflow.
        if end == integer_end && end - first_digit <= 18 {
            let digits = bytes[first_digit..end].iter().map(|digit| i64::from(digit - b'0'));
            let size = digits.fold(0, |size, digit| size * 10 + digit);
            return Ok((Self::Int(if first_digit == 0 { size } else { -size }), end));
        }
        let text = str::from_utf8(&bytes[..end]).expect("ASCII");
        let double = || text.parse().ok().filter(|value: &f64| value.is_finite());
        let number = if end > integer_end {
            double().map(Self::Float)
        } else {
            let exact = text.parse().map(Self::Int).or_else(|_| text.parse().map(Self::Unsigned));
            exact.ok().or_else(|| double().map(Self::Huge))
        };
        Ok((number.ok_or(NumberError::Overflow(end))?, end))
    }

    /// The value, if it is a whole number that 64 bits could hold. `2.0` is one.
    #[inline]
    pub fn whole(self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(value.into()),
            Self::Unsigned(value) => Some(value.into()),
            Self::Float(value) if value.fract() == 0.0 && value.abs() < 1e20 => Some(value as i128),
            Self::Float(_) | Self::Huge(_) => None,
        }
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Unsigned(value) => value as f64,
            Self::Huge(value) | Self::Float(value) => value,
        }
    }

    /// Rounds once: an integer that went through a double would be rounded twice.
    pub fn to_f32(self) -> f32 {
        match self {
            Self::Int(value) => value as f32,
            Self::Unsigned(value) => value as f32,
            Self::Huge(value) | Self::Float(value) => value as f32,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::Unsigned(value) => value.fmt(f),
            Self::Huge(value) | Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}
