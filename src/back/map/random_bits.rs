//! The random numbers of simulated annealing. They are the same on every machine.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::RngCore;

/// One random word, from which all the small random numbers of a move are drawn.
pub struct RandomBits(u64);

impl RandomBits {
    pub fn draw(random: &mut ChaCha8Rng) -> RandomBits {
        RandomBits(random.next_u64())
    }

    /// Reads the word as a fraction below 1 and multiplies it by `bound`. The whole part of the
    /// product is the result, and its fractional part serves for the next draw.
    pub fn below(&mut self, bound: usize) -> usize {
        let product = u128::from(self.0) * bound as u128;
        self.0 = product as u64;
        (product >> 64) as usize
    }

    /// Returns a number within `range` of `centre`, and below `end`.
    pub fn near(&mut self, centre: usize, range: usize, end: usize) -> usize {
        let first = centre.saturating_sub(range);
        let last = (centre + range).min(end - 1);
        first + self.below(last - first + 1)
    }

    /// Returns about `-ln(u)` for a uniform `u`, which is exponentially distributed with mean 1.
    ///
    /// `f32::ln` may round differently on different machines. So this uses the fact that a float's
    /// bits, read as an integer, grow by 2^23 each time that the float doubles.
    pub fn exponential(&mut self) -> f32 {
        const LOG_PER_BIT: f32 = std::f32::consts::LN_2 / (1 << 23) as f32;
        let uniform = (self.below(1 << 16) + 1) as f32 / 65536.0;
        (1.0f32.to_bits() - uniform.to_bits()) as f32 * LOG_PER_BIT
    }
}
