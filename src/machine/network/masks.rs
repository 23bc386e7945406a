//! Sets of at most 32 small numbers, such as a link's virtual channels, held as the bits of a word.

/// Returns the positions of the bits that are set, from the lowest.
pub fn set_bits(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        if mask == 0 {
            return None;
        }
        let lowest = mask.trailing_zeros();
        mask &= mask - 1;
        Some(lowest)
    })
}
