//! The mutators' random choices, drawn from libFuzzer's seed by a linear congruential generator.

/// The constants of Knuth's MMIX generator.
const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
const INCREMENT: u64 = 1_442_695_040_888_963_407;

pub struct Random(pub u64);

impl Random {
    /// Returns a number in `0..count`, or 0 if that is empty.
    pub fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        // The low bits of such a generator repeat quickly, so only the high half is used.
        (((self.0 >> 32) * count as u64) >> 32) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<'a, T>(&mut self, options: &'a [T]) -> Option<&'a T> {
        options.get(self.below(options.len()))
    }

    /// Returns a small number, or one within 1 of a power of two, where limits and overflows are.
    pub fn boundary_value(&mut self) -> u64 {
        let exponent = match self.below(3) {
            0 => return self.below(10) as u64,
            1 => self.below(65),
            _ => [8, 16, 31, 32, 40, 62, 63, 64][self.below(8)],
        };
        let power = (1u128 << exponent) as u64;
        power.wrapping_add_signed(self.below(3) as i64 - 1)
    }
}
