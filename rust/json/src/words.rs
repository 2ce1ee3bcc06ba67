//! Finding where a token or a gap ends, a word at a time.

use crate::vector::{first_special, is_special};

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// The bytes that the usual gaps between tokens fit in, with the first byte of the next token.
pub(crate) const GAP: usize = 32;

/// Where the text of a line starts, if `gap` has a line break at `at`, and then an even number of
/// spaces.
///
/// Counting with branches looks slower than with bit tricks. But each inlined copy meets one width
/// only, so the processor predicts the answer, and reads on without waiting for it.
#[inline(always)]
pub(crate) fn next_line(gap: &[u8; GAP], at: usize) -> Option<usize> {
    if gap[at] != b'\n' {
        return None;
    }
    for step in 0..7 {
        let start = at + 1 + 4 * step;
        if !gap[start..].starts_with(b"    ") {
            return match gap[start..] {
                [b'!'..=u8::MAX, ..] => Some(start),
                [b' ', b' ', b'!'..=u8::MAX, ..] => Some(start + 2),
                _ => None,
            };
        }
    }
    None
}

/// Takes up to eight equal bytes at a time.
#[cold]
#[inline(never)]
pub(crate) fn after_white_space(mut bytes: &[u8]) -> &[u8] {
    while let &[byte @ (b' ' | b'\n' | b'\r' | b'\t'), ..] = bytes {
        let run = match byte {
            b'\n' | b'\r' => 1,
            _ => (load(bytes) ^ (ONES * u64::from(byte))).trailing_zeros() as usize / 8,
        };
        bytes = &bytes[run..];
    }
    bytes
}

/// The bytes from the first that is `"`, `\`, or not printable ASCII.
#[inline(always)]
pub(crate) fn after_plain_text(mut bytes: &[u8]) -> &[u8] {
    while let Some((block, rest)) = bytes.split_first_chunk() {
        match first_special(block) {
            Some(length) => return &bytes[length..],
            None => bytes = rest,
        }
    }
    &bytes[bytes.iter().position(|&byte| is_special(byte)).unwrap_or(bytes.len())..]
}

/// The integer from -1 to 9999 that `bytes` starts with, and the bytes after it. Those may go on
/// with the number, so the caller must look.
///
/// There is no branch on the count of digits: dims vary too freely for that to be predicted.
#[inline(always)]
pub(crate) fn small_int(bytes: &[u8]) -> Option<(i64, &[u8])> {
    let word = match *bytes.first_chunk::<4>()? {
        word @ [b'1'..=b'9', ..] => u32::from_le_bytes(word),
        [b'0', ..] => return Some((0, &bytes[1..])),
        [b'-', b'1', ..] => return Some((-1, &bytes[2..])),
        _ => return None,
    };
    let digits = word ^ 0x3030_3030;
    let others = (digits.wrapping_add(0x7676_7676) | digits) & 0x8080_8080;
    let length = others.trailing_zeros() / 8;
    let digits = digits.wrapping_shl(32 - 8 * length);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF;
    Some(((pairs.wrapping_mul(100 << 16 | 1) >> 16).into(), &bytes[length as usize..]))
}

/// The first eight bytes, padded with zeros.
#[inline(always)]
fn load(bytes: &[u8]) -> u64 {
    #[cold]
    fn padded(bytes: &[u8]) -> u64 {
        bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }
    bytes.first_chunk().map_or_else(|| padded(bytes), |&word| u64::from_le_bytes(word))
}
