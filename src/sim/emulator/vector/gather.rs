//! Collects 64 bits from anywhere in an array of words, with a few shuffles.

use smallvec::SmallVec;

use super::simd::{Shuffle, Simd, Windows};

#[derive(Default)]
pub struct Gather {
    /// Most gathers need only this one.
    first: Shuffle,
    first_windows: Windows,
    others: Box<[Shuffle]>,
    other_windows: SmallVec<[Windows; 3]>,
}

impl Gather {
    /// Bit `i` of the result is the bit number `sources[i]` of the array, or 0 if there is none.
    pub fn new(sources: &[Option<usize>], window_words: usize) -> Gather {
        let mut wanted: Vec<(usize, usize)> = Vec::new();
        for (target, source) in sources.iter().enumerate() {
            wanted.extend(source.map(|source| (source, target)));
        }
        wanted.sort_unstable();

        let mut shuffles: Vec<Shuffle> = Vec::new();
        let mut windows: SmallVec<[Windows; 3]> = SmallVec::new();
        let mut window = 0..0;
        // Which window of the last shuffle that is.
        let mut half = 1;
        for (source, target) in wanted {
            let word = source / 64;
            if !window.contains(&word) {
                window = word..word + window_words;
                half = 1 - half;
                if half == 0 {
                    shuffles.push(Shuffle::default());
                    windows.push(Windows::default());
                }
                windows[shuffles.len() - 1].0[half] = word as u32;
            }
            let shuffle = shuffles.last_mut().expect("it has a window");
            let byte_in_window = source / 8 - 8 * window.start;
            shuffle.bytes.0[target] = (8 * window_words * half + byte_in_window) as u8;
            shuffle.bits.0[target] = 1 << (source % 8);
        }
        Gather {
            first: shuffles.pop().unwrap_or_default(),
            first_windows: windows.pop().unwrap_or_default(),
            others: shuffles.into(),
            other_windows: windows,
        }
    }

    /// `simd` must have the windows that this was made for.
    #[inline(always)]
    pub fn collect(&self, simd: impl Simd, words: &[u64]) -> u64 {
        let mut bytes = simd.shuffle(words, self.first_windows, &self.first);
        if !self.others.is_empty() {
            for (shuffle, &windows) in self.others.iter().zip(&self.other_windows) {
                bytes = simd.or(bytes, simd.shuffle(words, windows, shuffle));
            }
        }
        simd.nonzero(bytes)
    }
}
