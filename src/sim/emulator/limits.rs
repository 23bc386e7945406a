//! Bounds on the counts and times in a state. A state from a file must keep to them, so that no run
//! from it can overflow a word.

/// No cycle and no counter of a real run is greater.
pub const MAX_COUNT: u64 = 1 << 58;

/// No token and no reply takes more cycles to arrive, even on the slowest fabric.
pub const MAX_DELAY: u64 = 1 << 40;

/// Whether something that is on its way in the cycle `now` can be due in the cycle `due`.
pub fn can_be_due(due: u64, now: u64) -> bool {
    (now..now + MAX_DELAY).contains(&due)
}
