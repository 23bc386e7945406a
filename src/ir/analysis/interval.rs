//! Closed intervals of integers. `i128` holds every value of both `i64` and `u64`.

use crate::base::value::ScalarType;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    pub min: i128,
    pub max: i128,
}

impl Interval {
    pub fn new(min: i128, max: i128) -> Interval {
        Interval { min, max }
    }

    pub fn exactly(number: i128) -> Interval {
        Interval::new(number, number)
    }

    /// Returns all the values of an integer type.
    pub fn of_type(ty: ScalarType) -> Interval {
        let (min, max) = ty.limits();
        Interval { min, max }
    }

    /// Returns the only number in the interval, if it holds just one.
    pub fn as_constant(self) -> Option<i128> {
        (self.min == self.max).then_some(self.min)
    }

    /// Returns whether the integer type `ty` can hold every number in the interval.
    pub fn fits(self, ty: ScalarType) -> bool {
        self.is_within(Interval::of_type(ty))
    }

    pub fn is_within(self, other: Interval) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    /// Returns the least interval that holds both.
    pub fn hull(self, other: Interval) -> Interval {
        Interval::new(self.min.min(other.min), self.max.max(other.max))
    }

    pub fn intersection(self, other: Interval) -> Option<Interval> {
        let common = Interval::new(self.min.max(other.min), self.max.min(other.max));
        (common.min <= common.max).then_some(common)
    }

    pub fn plus(self, other: Interval) -> Interval {
        Interval::new(
            self.min.saturating_add(other.min),
            self.max.saturating_add(other.max),
        )
    }

    pub fn minus(self, other: Interval) -> Interval {
        self.plus(other.times(-1))
    }

    pub fn product(self, other: Interval) -> Interval {
        self.times(other.min).hull(self.times(other.max))
    }

    pub fn times(self, factor: i128) -> Interval {
        let from_min = self.min.saturating_mul(factor);
        let from_max = self.max.saturating_mul(factor);
        Interval::new(from_min.min(from_max), from_min.max(from_max))
    }
}
