//! Comparing many bytes at once, with the instructions that the processor has.
//!
//! [`Baseline`] is SSE2 on x86-64 and NEON on aarch64, which every such processor has. [`Avx2`] is
//! found at run time, since a wheel cannot count on it. Tests hold each to plain loops.

#![allow(unsafe_code, reason = "the compiler turns plain loops into vectors only now and then")]

/// The bytes that are compared at once.
pub(crate) const BLOCK: usize = 32;

type Block = [u8; BLOCK];

/// A proof that the processor has a set of instructions.
pub trait Vector: Copy {
    /// Whether `bytes` equals `text` where `mask` is all ones. `text` is zero elsewhere.
    fn matches(self, bytes: &Block, mask: &Block, text: &Block) -> bool;

    /// Runs `work` as a function of its own, with these instructions in all that is inlined into it.
    fn run<T>(self, work: impl FnOnce() -> T) -> T;
}

#[derive(Clone, Copy)]
pub struct Baseline;

impl Vector for Baseline {
    #[inline(always)]
    fn matches(self, bytes: &Block, mask: &Block, text: &Block) -> bool {
        native::matches(bytes, mask, text)
    }

    #[inline(never)]
    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }
}

#[cfg(target_arch = "x86_64")]
pub use native::Avx2;
pub(crate) use native::{first_special, prefetch};
#[cfg(not(any(
    target_arch = "x86_64",
    all(target_arch = "aarch64", target_endian = "little")
)))]
use plain as native;

/// Whether a byte ends the plain text of a string: a quote, a backslash, or no printable ASCII.
#[inline(always)]
pub(crate) fn is_special(byte: u8) -> bool {
    matches!(byte, b'"' | b'\\' | ..b' ' | 0x80..)
}

#[allow(dead_code, reason = "it serves other processors, and the tests")]
mod plain {
    use super::{BLOCK, Block, is_special};

    pub fn matches(bytes: &Block, mask: &Block, text: &Block) -> bool {
        (0..BLOCK).all(|at| bytes[at] & mask[at] == text[at])
    }

    pub fn first_special(bytes: &[u8; 16]) -> Option<usize> {
        bytes.iter().position(|&byte| is_special(byte))
    }

    pub fn prefetch(_: *const u8) {}
}

#[cfg(target_arch = "x86_64")]
mod native {
    use std::arch::x86_64::*;

    use super::{Block, Vector};

    #[inline(always)]
    pub fn matches(bytes: &Block, mask: &Block, text: &Block) -> bool {
        // SAFETY: x86-64 includes SSE2, and each load lies within its block.
        unsafe {
            let same = |half: usize| {
                let load = |block: &Block| _mm_loadu_si128(block.as_ptr().add(half).cast());
                _mm_cmpeq_epi8(_mm_and_si128(load(bytes), load(mask)), load(text))
            };
            _mm_movemask_epi8(_mm_and_si128(same(0), same(16))) == 0xFFFF
        }
    }

    #[inline(always)]
    pub fn first_special(bytes: &[u8; 16]) -> Option<usize> {
        // SAFETY: x86-64 includes SSE2, and the load is as long as the array.
        let marks = unsafe {
            let bytes = _mm_loadu_si128(bytes.as_ptr().cast());
            let equal = |byte: u8| _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte as i8));
            // As a signed number, a byte that is no ASCII is below a space too.
            let unprintable = _mm_cmplt_epi8(bytes, _mm_set1_epi8(b' ' as i8));
            _mm_movemask_epi8(_mm_or_si128(_mm_or_si128(equal(b'"'), equal(b'\\')), unprintable))
        };
        (marks != 0).then(|| marks.trailing_zeros() as usize)
    }

    #[inline(always)]
    pub fn prefetch(address: *const u8) {
        // SAFETY: it is a hint, which no address can make fail.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }

    /// With the bit instructions that came with it.
    #[derive(Clone, Copy)]
    pub struct Avx2(());

    impl Avx2 {
        pub fn detect() -> Option<Self> {
            let has_bits = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
            (has_bits && is_x86_feature_detected!("avx2")).then_some(Self(()))
        }
    }

    impl Vector for Avx2 {
        #[inline(always)]
        fn matches(self, bytes: &Block, mask: &Block, text: &Block) -> bool {
            // SAFETY: `self` proves AVX2, and each load is as long as its block.
            unsafe {
                let bytes = _mm256_loadu_si256(bytes.as_ptr().cast());
                let differences = _mm256_xor_si256(bytes, _mm256_loadu_si256(text.as_ptr().cast()));
                _mm256_testz_si256(differences, _mm256_loadu_si256(mask.as_ptr().cast())) != 0
            }
        }

        #[inline(always)]
        fn run<T>(self, work: impl FnOnce() -> T) -> T {
            #[target_feature(enable = "avx2,bmi1,bmi2")]
            fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
                work()
            }
            // SAFETY: `self` proves these features.
            unsafe { with_avx2(work) }
        }
    }
}

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod native {
    use std::arch::aarch64::*;

    use super::Block;
    pub use super::plain::prefetch;

    #[inline(always)]
    pub fn matches(bytes: &Block, mask: &Block, text: &Block) -> bool {
        // SAFETY: aarch64 includes NEON, and each load lies within its block.
        unsafe {
            let differences = |half: usize| {
                let load = |block: &Block| vld1q_u8(block.as_ptr().add(half));
                veorq_u8(vandq_u8(load(bytes), load(mask)), load(text))
            };
            let all = vorrq_u8(differences(0), differences(16));
            vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpmaxq_u8(all, all))) == 0
        }
    }

    #[inline(always)]
    pub fn first_special(bytes: &[u8; 16]) -> Option<usize> {
        // SAFETY: aarch64 includes NEON, and the load is as long as the array.
        let marks = unsafe {
            let bytes = vld1q_u8(bytes.as_ptr());
            let equal = |byte: u8| vceqq_u8(bytes, vdupq_n_u8(byte));
            // As a signed number, a byte that is no ASCII is below a space too.
            let unprintable = vcltq_s8(vreinterpretq_s8_u8(bytes), vdupq_n_s8(b' ' as i8));
            let special = vorrq_u8(vorrq_u8(equal(b'"'), equal(b'\\')), unprintable);
            // NEON has no bit for each byte, but a narrowing shift leaves four.
            let nibbles = vshrn_n_u16::<4>(vreinterpretq_u16_u8(special));
            vget_lane_u64::<0>(vreinterpret_u64_u8(nibbles))
        };
        (marks != 0).then(|| marks.trailing_zeros() as usize / 4)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_told_at_every_place() {
        for (at, byte) in (0..16).flat_map(|at| (0..=u8::MAX).map(move |byte| (at, byte))) {
            for last in *b"a\"" {
                let mut bytes = [b'a'; 16];
                (bytes[15], bytes[at]) = (last, byte);
                assert_eq!(first_special(&bytes), plain::first_special(&bytes), "{bytes:?}");
            }
        }
    }

    #[test]
    fn every_bit_under_the_mask_counts_and_no_other() {
        for (length, bit) in (0..=BLOCK).flat_map(|it| (0..8 * BLOCK).map(move |bit| (it, bit))) {
            let mut bytes: Block = std::array::from_fn(|at| (37 * at) as u8);
            let mask: Block = std::array::from_fn(|at| if at < length { u8::MAX } else { 0 });
            let text = std::array::from_fn(|at| bytes[at] & mask[at]);
            bytes[bit / 8] ^= 1 << (bit % 8);
            let expected = plain::matches(&bytes, &mask, &text);
            assert_eq!(expected, bit / 8 >= length);
            assert_eq!(Baseline.matches(&bytes, &mask, &text), expected);
            #[cfg(target_arch = "x86_64")]
            if let Some(avx2) = Avx2::detect() {
                assert_eq!(avx2.matches(&bytes, &mask, &text), expected);
            }
        }
    }
}
