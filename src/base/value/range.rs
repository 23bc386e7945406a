//! The one definition of how a loop counts.

use serde::{Deserialize, Serialize};

use super::ScalarType;

/// How to read the words `lo`, `hi` and `step` of a counted loop. The step must not be zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Counting {
    /// The type of the bounds and the counter.
    pub ty: ScalarType,
    pub step_ty: ScalarType,
    /// Whether `hi` itself is in the range.
    pub inclusive: bool,
}

impl Counting {
    /// `lo..hi` in `i64`.
    pub const INDICES: Counting = Counting {
        ty: ScalarType::I64,
        step_ty: ScalarType::I64,
        inclusive: false,
    };

    /// The number of trips. Trip `k` has the counter `lo + k * step` in wrapping arithmetic on words.
    /// A range of all 2^64 values gives one less, which no run lives to see.
    #[inline]
    pub fn trips(self, lo: u64, hi: u64, step: u64) -> u64 {
        let step = self.step_ty.integer(step);
        let ahead = self.ty.integer(hi) - self.ty.integer(lo);
        let reach = if step < 0 { -ahead } else { ahead } - i128::from(!self.inclusive);
        match (reach < 0, step.unsigned_abs() as u64) {
            (true, _) => 0,
            (false, 1) => (reach as u64).saturating_add(1),
            (false, stride) => reach as u64 / stride + 1,
        }
    }
}
