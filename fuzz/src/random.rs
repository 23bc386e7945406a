//! The mutators' choices, from libFuzzer's seed.

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, count: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (((self.0 >> 32) * count as u64) >> 32) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> Option<&'a T> {
        choices.get(self.below(choices.len()))
    }

    /// A small number, or one beside a power of two, where limits and overflows are.
    pub fn edge(&mut self) -> u64 {
        let bits = match self.below(3) {
            0 => return self.below(10) as u64,
            1 => self.below(65),
            _ => [8, 16, 31, 32, 40, 62, 63, 64][self.below(8)],
        };
        ((1u128 << bits) as u64)
            .wrapping_add(self.below(3) as u64)
            .wrapping_sub(1)
    }
}
