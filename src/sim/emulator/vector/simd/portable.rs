//! The steps in plain Rust, for any host. They define what the other implementations must do.

use super::steps::{Advanced, Bytes, CounterBytes, MOST_WINDOW_WORDS, Shuffle, Simd, Windows};

#[derive(Clone, Copy)]
pub struct Portable;

impl Portable {
    const LOW_BITS: u64 = 0x0101_0101_0101_0101;

    /// Returns a 1 or a 0 for each bit of `mask`.
    #[inline(always)]
    fn ones(mask: u64) -> [u8; 64] {
        let mut ones = [0; 64];
        for (eight, bits) in ones.chunks_exact_mut(8).zip(mask.to_le_bytes()) {
            let own_bits = (u64::from(bits) * Self::LOW_BITS) & 0x8040_2010_0804_0201;
            let word = (own_bits + 0x7f * Self::LOW_BITS) >> 7 & Self::LOW_BITS;
            eight.copy_from_slice(&word.to_le_bytes());
        }
        ones
    }

    /// The inverse of [`Portable::ones`].
    #[inline(always)]
    fn mask(ones: [u8; 64]) -> u64 {
        let (eights, _) = ones.as_chunks();
        // The product has the eight ones side by side in its top byte.
        let byte = |it: usize| u64::from_le_bytes(eights[it]).wrapping_mul(0x0102_0408_1020_4080);
        u64::from_le_bytes(std::array::from_fn(|it| (byte(it) >> 56) as u8))
    }
}

impl Simd for Portable {
    const WINDOW_WORDS: usize = MOST_WINDOW_WORDS;

    #[inline(always)]
    fn below(self, bytes: &Bytes, limit: u8) -> u64 {
        Portable::mask(bytes.0.map(|byte| u8::from(byte < limit)))
    }

    #[inline(never)]
    fn apart<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }

    type Vector = [u8; 64];

    #[inline(always)]
    fn shuffle(self, words: &[u64], windows: Windows, shuffle: &Shuffle) -> [u8; 64] {
        let mut bytes = [[0; 8]; 2 * MOST_WINDOW_WORDS];
        let windows = windows.of(words, MOST_WINDOW_WORDS);
        for (half, window) in bytes.chunks_exact_mut(MOST_WINDOW_WORDS).zip(windows) {
            for (eight, word) in half.iter_mut().zip(window) {
                *eight = word.to_le_bytes();
            }
        }
        let chosen = shuffle
            .bytes
            .0
            .map(|it| bytes.as_flattened()[usize::from(it)]);
        std::array::from_fn(|it| chosen[it] & shuffle.bits.0[it])
    }

    #[inline(always)]
    fn or(self, a: [u8; 64], b: [u8; 64]) -> [u8; 64] {
        std::array::from_fn(|it| a[it] | b[it])
    }

    #[inline(always)]
    fn nonzero(self, vector: [u8; 64]) -> u64 {
        Portable::mask(vector.map(|byte| u8::from(byte != 0)))
    }

    #[inline(always)]
    fn advance(
        self,
        bytes: &mut CounterBytes,
        at: &mut Bytes,
        used: u64,
        incoming: u64,
    ) -> Advanced {
        let used = Portable::ones(used);
        let incoming = Portable::ones(incoming);
        let [mut empty, mut at_stop] = [[0; 64]; 2];
        for it in 0..64 {
            let entering = bytes.entries.0[it] & incoming[it].wrapping_neg();
            bytes.pipes.0[it] = bytes.pipes.0[it] << 1 | entering;
            let count = bytes.counts.0[it].wrapping_sub(used[it]);
            bytes.counts.0[it] = count.wrapping_add(bytes.pipes.0[it] >> 7);
            empty[it] = u8::from(bytes.counts.0[it] == 0);
            at.0[it] = at.0[it].wrapping_add(used[it]) & bytes.wraps.0[it];
            at_stop[it] = u8::from(at.0[it] == bytes.stops.0[it]);
        }
        Advanced {
            empty: Portable::mask(empty),
            at_stop: Portable::mask(at_stop),
        }
    }
}
