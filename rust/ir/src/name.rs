//! The names of ops, ports and attrs.

/// Up to 24 bytes are stored inline, so most names never allocate.
pub type Name = compact_str::CompactString;

/// `left == right`, without the call to `memcmp` that costs more than comparing most names does.
#[inline(always)]
pub fn same_name(left: &str, right: &str) -> bool {
    /// The two ends overlap where the name is shorter than both together.
    fn same_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        left.first_chunk::<N>() == right.first_chunk()
            && left.last_chunk::<N>() == right.last_chunk()
    }
    let (left, right) = (left.as_bytes(), right.as_bytes());
    left.len() == right.len()
        && match left.len() {
            1 => left[0] == right[0],
            2..4 => same_ends::<2>(left, right),
            4..8 => same_ends::<4>(left, right),
            8..=16 => same_ends::<8>(left, right),
            _ => left == right,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_in_any_one_place_are_told_apart() {
        for length in 0..20 {
            let name = "a".repeat(length);
            assert!(same_name(&name, &name.clone()) && !same_name(&name, &format!("{name}a")));
            for place in 0..length {
                let mut other = name.clone();
                other.replace_range(place..=place, "b");
                assert!(!same_name(&name, &other), "{other}");
            }
        }
    }
}
