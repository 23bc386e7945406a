//! The steps in the vector instructions of x86-64.
//!
//! A value of [`Avx2`] or [`Avx512`] proves that the host has those instructions.

#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use super::steps::{Advanced, Bytes, CounterBytes, Shuffle, Simd, Turns, Windows};

/// Defines a type whose values prove that the host has the features.
macro_rules! proof_of_features {
    ($name:ident: $($feature:tt),+) => {
        #[derive(Clone, Copy)]
        pub struct $name(());

        impl $name {
            pub fn detect() -> Option<$name> {
                ($(is_x86_feature_detected!($feature))&&+).then_some($name(()))
            }

            /// Calls `work`, which may use the features if it is inlined.
            #[inline(always)]
            fn with_features<T>(self, work: impl FnOnce() -> T) -> T {
                $(#[target_feature(enable = $feature)])+
                #[inline(never)]
                fn call<T>(work: impl FnOnce() -> T) -> T {
                    work()
                }
                // SAFETY: `self` proves that the host has the features.
                unsafe { call(work) }
            }
        }
    };
}

proof_of_features!(Avx2: "avx2", "bmi1", "bmi2", "popcnt");
proof_of_features!(Avx512: "avx512f", "avx512bw", "avx512vbmi", "bmi1", "bmi2", "popcnt");

impl Simd for Avx512 {
    const WINDOW_WORDS: usize = 8;

    #[inline(always)]
    fn apart<T>(self, work: impl FnOnce() -> T) -> T {
        self.with_features(work)
    }

    #[inline(always)]
    fn below(self, bytes: &Bytes, limit: u8) -> u64 {
        // SAFETY: `self` proves that the host has the instructions, and any 64 bytes are a vector.
        unsafe {
            let bytes = transmute::<Bytes, __m512i>(*bytes);
            _mm512_cmplt_epu8_mask(bytes, _mm512_set1_epi8(limit as i8))
        }
    }

    /// Decides for eight banks at once, each in a word of a vector.
    #[inline(always)]
    fn arbitrate(self, banks: &Bytes, requesting: u64, turns: &mut [Turns]) -> u64 {
        // SAFETY: `self` proves that the host has the instructions. Any 64 bytes are a vector, and
        // the other way round.
        unsafe {
            let banks = transmute::<Bytes, __m512i>(*banks);
            let zero = _mm512_setzero_si512();
            // Word `i` gets the ports whose banks end in the three bits of `i`.
            let mut by_low_bits = _mm512_set1_epi64(requesting as i64);
            for (bit, words_without_it) in [(1, 0x55), (2, 0x33), (4, 0x0f)] {
                let ports_with_it = _mm512_test_epi8_mask(banks, _mm512_set1_epi8(bit));
                let flips = _mm512_maskz_set1_epi64(words_without_it, -1);
                let matching = _mm512_xor_si512(_mm512_set1_epi64(ports_with_it as i64), flips);
                by_low_bits = _mm512_and_si512(by_low_bits, matching);
            }
            let mut first_banks = _mm512_andnot_si512(_mm512_set1_epi8(7), banks);
            let mut all_winners = zero;
            for turns in turns {
                let are_here = _mm512_testn_epi8_mask(first_banks, first_banks);
                first_banks = _mm512_sub_epi8(first_banks, _mm512_set1_epi8(Turns::BANKS as i8));
                let rivals = _mm512_and_si512(by_low_bits, _mm512_set1_epi64(are_here as i64));
                let old_turns = transmute::<Turns, __m512i>(*turns);
                let has_preferred = _mm512_test_epi64_mask(rivals, old_turns);
                let candidates = _mm512_mask_and_epi64(rivals, has_preferred, rivals, old_turns);
                let winners = _mm512_and_si512(candidates, _mm512_sub_epi64(zero, candidates));
                all_winners = _mm512_or_si512(all_winners, winners);

                let has_winner = _mm512_test_epi64_mask(rivals, rivals);
                let next_ports = _mm512_add_epi64(winners, winners);
                let new_turns = _mm512_mask_sub_epi64(old_turns, has_winner, zero, next_ports);
                *turns = transmute::<__m512i, Turns>(new_turns);
            }
            _mm512_reduce_or_epi64(all_winners) as u64
        }
    }

    type Vector = __m512i;

    #[inline(always)]
    fn shuffle(self, words: &[u64], windows: Windows, shuffle: &Shuffle) -> __m512i {
        let [first, second] = windows.of(words, Self::WINDOW_WORDS);
        // SAFETY: `self` proves that the host has the instructions. Each window has 64 bytes, and
        // any 64 bytes are a vector.
        unsafe {
            let vector = transmute::<Bytes, __m512i>;
            let first = _mm512_loadu_si512(first.as_ptr().cast());
            let second = _mm512_loadu_si512(second.as_ptr().cast());
            let chosen = _mm512_permutex2var_epi8(first, vector(shuffle.bytes), second);
            _mm512_and_si512(chosen, vector(shuffle.bits))
        }
    }

    #[inline(always)]
    fn or(self, a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: `self` proves that the host has the instruction.
        unsafe { _mm512_or_si512(a, b) }
    }

    #[inline(always)]
    fn nonzero(self, vector: __m512i) -> u64 {
        // SAFETY: `self` proves that the host has the instruction.
        unsafe { _mm512_test_epi8_mask(vector, vector) }
    }

    #[inline(always)]
    fn advance(
        self,
        bytes: &mut CounterBytes,
        at: &mut Bytes,
        used: u64,
        incoming: u64,
    ) -> Advanced {
        // SAFETY: `self` proves that the host has the instructions. Any 64 bytes are a vector,
        // and the other way round.
        unsafe {
            let vector = transmute::<Bytes, __m512i>;
            let to_bytes = transmute::<__m512i, Bytes>;
            let one = _mm512_set1_epi8(1);

            let pipes = _mm512_add_epi8(vector(bytes.pipes), vector(bytes.pipes));
            let pipes = _mm512_mask_add_epi8(pipes, incoming, pipes, vector(bytes.entries));
            bytes.pipes = to_bytes(pipes);
            let arrived = _mm512_and_si512(_mm512_srli_epi16::<7>(pipes), one);

            let counts = vector(bytes.counts);
            let counts = _mm512_mask_sub_epi8(counts, used, counts, one);
            let counts = _mm512_add_epi8(counts, arrived);
            bytes.counts = to_bytes(counts);

            let positions = _mm512_mask_add_epi8(vector(*at), used, vector(*at), one);
            let positions = _mm512_and_si512(positions, vector(bytes.wraps));
            *at = to_bytes(positions);
            Advanced {
                empty: _mm512_testn_epi8_mask(counts, counts),
                at_stop: _mm512_cmpeq_epi8_mask(positions, vector(bytes.stops)),
            }
        }
    }

    #[inline(always)]
    fn spread(self, chosen: u64, firsts: u64, lasts: u64) -> u64 {
        // SAFETY: `self` proves that the host has the instructions.
        let chosen_firsts = unsafe { _pdep_u64(_pext_u64(chosen, lasts), firsts) };
        (chosen << 1).wrapping_sub(chosen_firsts)
    }
}

impl Avx2 {
    /// Returns -1 or 0 for each of the low 32 bits of `mask`.
    #[inline(always)]
    fn minus_ones(self, mask: u64) -> __m256i {
        const EACH_BYTE: i64 = 0x0101_0101_0101_0101;
        // SAFETY: `self` proves that the host has the instructions.
        unsafe {
            let own_byte = _mm256_setr_epi64x(0, EACH_BYTE, 2 * EACH_BYTE, 3 * EACH_BYTE);
            let own_bit = _mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64);
            let bytes = _mm256_shuffle_epi8(_mm256_set1_epi32(mask as i32), own_byte);
            _mm256_cmpeq_epi8(_mm256_and_si256(bytes, own_bit), own_bit)
        }
    }

    /// Returns the top bit of each byte.
    #[inline(always)]
    fn signs(self, vector: __m256i) -> u64 {
        // SAFETY: `self` proves that the host has the instruction.
        u64::from(unsafe { _mm256_movemask_epi8(vector) } as u32)
    }
}

#[inline(always)]
fn halves(bytes: &Bytes) -> &[__m256i; 2] {
    // SAFETY: the two types have the same size, `Bytes` is aligned enough, and any bytes do.
    unsafe { transmute(bytes) }
}

#[inline(always)]
fn halves_mut(bytes: &mut Bytes) -> &mut [__m256i; 2] {
    // SAFETY: as in `halves`.
    unsafe { transmute(bytes) }
}

impl Simd for Avx2 {
    const WINDOW_WORDS: usize = 2;

    #[inline(always)]
    fn apart<T>(self, work: impl FnOnce() -> T) -> T {
        self.with_features(work)
    }

    #[inline(always)]
    fn below(self, bytes: &Bytes, limit: u8) -> u64 {
        let [low, high] = *halves(bytes);
        // SAFETY: `self` proves that the host has the instructions.
        unsafe {
            let limit = _mm256_set1_epi8(limit as i8);
            let low = self.signs(_mm256_cmpeq_epi8(_mm256_max_epu8(low, limit), low));
            let high = self.signs(_mm256_cmpeq_epi8(_mm256_max_epu8(high, limit), high));
            !(low | high << 32)
        }
    }

    type Vector = [__m256i; 2];

    #[inline(always)]
    fn shuffle(self, words: &[u64], windows: Windows, shuffle: &Shuffle) -> [__m256i; 2] {
        let [first, second] = windows.of(words, Self::WINDOW_WORDS);
        let mut bits = *halves(&shuffle.bits);
        // SAFETY: `self` proves that the host has the instructions, and each window has 16 bytes.
        unsafe {
            let first = _mm256_broadcastsi128_si256(_mm_loadu_si128(first.as_ptr().cast()));
            let second = _mm256_broadcastsi128_si256(_mm_loadu_si128(second.as_ptr().cast()));
            for (bits, &bytes) in bits.iter_mut().zip(halves(&shuffle.bytes)) {
                let from_first = _mm256_shuffle_epi8(first, bytes);
                let from_second = _mm256_shuffle_epi8(second, bytes);
                // The shift moves the bit that names the window to the top of its byte.
                let is_in_second = _mm256_slli_epi16::<3>(bytes);
                let chosen = _mm256_blendv_epi8(from_first, from_second, is_in_second);
                *bits = _mm256_and_si256(chosen, *bits);
            }
        }
        bits
    }

    #[inline(always)]
    fn or(self, a: [__m256i; 2], b: [__m256i; 2]) -> [__m256i; 2] {
        // SAFETY: `self` proves that the host has the instruction.
        unsafe { [_mm256_or_si256(a[0], b[0]), _mm256_or_si256(a[1], b[1])] }
    }

    #[inline(always)]
    fn nonzero(self, [low, high]: [__m256i; 2]) -> u64 {
        // SAFETY: `self` proves that the host has the instructions.
        unsafe {
            let zero = _mm256_setzero_si256();
            let low = self.signs(_mm256_cmpeq_epi8(low, zero));
            let high = self.signs(_mm256_cmpeq_epi8(high, zero));
            !(low | high << 32)
        }
    }

    #[inline(always)]
    fn advance(
        self,
        bytes: &mut CounterBytes,
        at: &mut Bytes,
        used: u64,
        incoming: u64,
    ) -> Advanced {
        let [mut empty, mut at_stop] = [0; 2];
        for half in 0..2 {
            let shift = 32 * half;
            let used = self.minus_ones(used >> shift);
            let incoming = self.minus_ones(incoming >> shift);
            // SAFETY: `self` proves that the host has the instructions.
            unsafe {
                let zero = _mm256_setzero_si256();
                let entering = _mm256_and_si256(incoming, halves(&bytes.entries)[half]);
                let pipes = halves(&bytes.pipes)[half];
                let pipes = _mm256_or_si256(_mm256_add_epi8(pipes, pipes), entering);
                halves_mut(&mut bytes.pipes)[half] = pipes;

                let counts = _mm256_add_epi8(halves(&bytes.counts)[half], used);
                let counts = _mm256_sub_epi8(counts, _mm256_cmpgt_epi8(zero, pipes));
                halves_mut(&mut bytes.counts)[half] = counts;
                empty |= self.signs(_mm256_cmpeq_epi8(counts, zero)) << shift;

                let positions = _mm256_sub_epi8(halves(at)[half], used);
                let positions = _mm256_and_si256(positions, halves(&bytes.wraps)[half]);
                halves_mut(at)[half] = positions;
                let stops = _mm256_cmpeq_epi8(positions, halves(&bytes.stops)[half]);
                at_stop |= self.signs(stops) << shift;
            }
        }
        Advanced { empty, at_stop }
    }
}
