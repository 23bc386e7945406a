//! The one definition of the trip count (the number of iterations) of a counted loop.

use serde::{Deserialize, Serialize};

use super::scalar::ScalarType;

/// How to interpret the words `lo`, `hi` and `step` of a counted loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Counting {
    /// The type of the bounds and the counter.
    pub ty: ScalarType,
    pub step_ty: ScalarType,
    /// Whether `hi` itself is in the range.
    pub inclusive: bool,
}

impl Counting {
    /// The range `lo..hi` in `i64`.
    pub const INDICES: Counting = Counting {
        ty: ScalarType::I64,
        step_ty: ScalarType::I64,
        inclusive: false,
    };

    /// Returns the number of iterations. `step` must not be zero. In iteration `k`, the counter is
    /// `lo + k * step`, in wrapping arithmetic on words.
    ///
    /// A range of all 2^64 values saturates to 2^64 - 1, but no run lasts long enough to tell.
    #[inline]
    pub fn trips(self, lo: u64, hi: u64, step: u64) -> u64 {
        // The arithmetic is in `i128`, where the difference of two words cannot overflow.
        let step = self.step_ty.integer(step);
        let difference = self.ty.integer(hi) - self.ty.integer(lo);
        let distance_to_hi = if step < 0 { -difference } else { difference };
        let distance_to_last = distance_to_hi - i128::from(!self.inclusive);
        if distance_to_last < 0 {
            return 0;
        }
        match step.unsigned_abs() as u64 {
            1 => (distance_to_last as u64).saturating_add(1),
            stride => distance_to_last as u64 / stride + 1,
        }
    }
}
