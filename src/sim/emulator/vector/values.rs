//! The values of tokens, registers and immediates, in one array of words.
//!
//! Each output has one ring of words, which all its channels share. Each end of a channel has a
//! *position* in that ring, which moves on whenever its counter is used. An [`Operand`] names the
//! word at one such position. A register or an immediate is a ring whose position is always 0.
//!
//! ```text
//! a ring that steers:    | last change | last truth | word 0 | word 1 | ... |
//! any other ring:                                   | word 0 | word 1 | ... |
//! ```
//!
//! A firing does little but read and write operands, so bounds checks would be much of its cost.
//!
//! Invariant: a position is a byte, and the array has 256 words after the start of every ring. So
//! no operand can lie outside it, wherever the positions stand.

#![allow(unsafe_code)]

use super::simd::{Advanced, Bytes, CounterBytes, Simd};
use crate::sim::emulator::jit::{BlockCode, MOST_RING_WORDS, Place};

/// The position of each counter in its ring, and after them those that belong to no counter.
#[derive(Default)]
pub struct Positions(Vec<Bytes>);

impl Positions {
    #[inline(always)]
    pub fn get(&self, number: u32) -> u8 {
        self.0[number as usize / 64].0[number as usize % 64]
    }

    #[inline(always)]
    pub fn set(&mut self, number: u32, position: u8) {
        self.0[number as usize / 64].0[number as usize % 64] = position;
    }

    /// As [`Simd::advance`], for the block with this number.
    #[inline(always)]
    pub fn advance(
        &mut self,
        simd: impl Simd,
        block: usize,
        bytes: &mut CounterBytes,
        used: u64,
        incoming: u64,
    ) -> Advanced {
        simd.advance(bytes, &mut self.0[block], used, incoming)
    }
}

/// Only the [`Values`] that made an operand may be given it. An engine has one of those, and lets
/// no operand out. The default means nothing, and must not be written.
#[derive(Clone, Copy, Default)]
pub struct Operand {
    start: u32,
    position: u32,
}

/// The words of one output.
#[derive(Clone, Copy, Default)]
pub struct Ring {
    /// The word that is written next. Its position is the ring's *tail*.
    pub next: Operand,
    /// One less than its length, which is a power of two.
    pub wrap: u8,
}

pub struct Values {
    words: Vec<u64>,
    pub positions: Positions,
    /// How many words and positions are in use.
    word_count: usize,
    position_count: u32,
    /// The number of a position that stays 0.
    fixed_position: u32,
    /// The number of a position that stays 0 too, and marks the words that never change.
    constant_position: u32,
}

/// Allocation.
impl Values {
    pub fn new(block_count: usize) -> Values {
        let fixed_position = 64 * block_count as u32;
        Values {
            words: vec![0; 1 + MOST_RING_WORDS],
            positions: Positions(vec![Bytes::default(); block_count + 1]),
            word_count: 1,
            position_count: fixed_position + 2,
            constant_position: fixed_position + 1,
            fixed_position,
        }
    }

    fn add_words(&mut self, count: usize) -> u32 {
        let start = self.word_count;
        self.word_count += count;
        self.words.resize(self.word_count + MOST_RING_WORDS, 0);
        u32::try_from(start).expect("a circuit that fits in memory has fewer words")
    }

    pub fn add_word(&mut self, value: u64) -> Operand {
        let start = self.add_words(1);
        self.words[start as usize] = value;
        Operand {
            start,
            position: self.fixed_position,
        }
    }

    /// Adds a word that is never written.
    pub fn add_constant(&mut self, value: u64) -> Operand {
        let word = self.add_word(value);
        self.with_position(word, self.constant_position)
    }

    /// Returns the number of a new position, which no counter moves.
    pub fn add_position(&mut self) -> u32 {
        let number = self.position_count;
        self.position_count += 1;
        let blocks = (self.position_count as usize).div_ceil(64);
        self.positions.0.resize(blocks, Bytes::default());
        number
    }

    /// Adds a ring of at least `length` words, whose tail is the position number `tail`. If it
    /// steers, the two words before it are its last change and its last truth.
    pub fn add_ring(&mut self, length: usize, tail: u32, steers: bool) -> Ring {
        let length = length.next_power_of_two();
        assert!(length <= MOST_RING_WORDS);
        self.add_words(if steers { 2 } else { 0 });
        let start = self.add_words(length);
        let in_ring = Operand { start, position: 0 };
        Ring {
            next: self.with_position(in_ring, tail),
            wrap: (length - 1) as u8,
        }
    }

    /// Adds a ring for tokens that nothing reads.
    pub fn add_unread_ring(&mut self) -> Ring {
        let tail = self.add_position();
        self.add_ring(1, tail, false)
    }

    /// Returns the same words as `ring`, with a new position in place of its tail.
    pub fn add_reader(&mut self, ring: Ring) -> Ring {
        let position = self.add_position();
        Ring {
            next: self.with_position(ring.next, position),
            ..ring
        }
    }

    /// Returns the operand that is in the same ring as `operand`, at another position.
    pub fn with_position(&self, operand: Operand, position: u32) -> Operand {
        assert!(position < self.position_count);
        Operand {
            position,
            ..operand
        }
    }
}

impl Values {
    /// Borrows the arrays, so that a loop can keep their addresses in the host's registers.
    #[inline(always)]
    pub fn operands(&mut self) -> Operands<'_> {
        Operands {
            words: &mut self.words,
            positions: &mut self.positions.0,
        }
    }

    #[inline(always)]
    pub fn read(&self, operand: Operand) -> u64 {
        // SAFETY: by the invariant of this module.
        unsafe {
            *self
                .words
                .get_unchecked(index_of(operand, &self.positions.0))
        }
    }

    #[inline(always)]
    pub fn write(&mut self, operand: Operand, value: u64) {
        self.operands().write(operand, value);
    }

    /// Describes an operand to the JIT. If it is in a ring, its position must be a counter's.
    pub fn place(&self, operand: Operand) -> Place {
        if operand.position == self.constant_position {
            Place::Constant(self.read(operand))
        } else {
            self.place_in_memory(operand)
        }
    }

    /// As [`Values::place`], but a constant is a fixed word.
    pub fn place_in_memory(&self, operand: Operand) -> Place {
        if [self.fixed_position, self.constant_position].contains(&operand.position) {
            Place::Fixed(operand.start)
        } else {
            let position = (operand.position % 64) as u8;
            Place::InRing {
                start: operand.start,
                position,
            }
        }
    }

    /// Returns the word that lies `distance` beyond an operand, in a ring with this `wrap`.
    #[inline(always)]
    pub fn read_ahead(&self, operand: Operand, wrap: u8, distance: u8) -> u64 {
        let position = self.positions.get(operand.position).wrapping_add(distance) & wrap;
        self.words[operand.start as usize + usize::from(position)]
    }

    /// Returns the word at any position of a ring.
    #[inline(always)]
    pub fn word(&self, ring: Ring, position: u8) -> u64 {
        self.words[ring.next.start as usize + usize::from(position & ring.wrap)]
    }

    #[inline(always)]
    pub fn word_at(&mut self, ring: Ring, position: u8) -> &mut u64 {
        &mut self.words[ring.next.start as usize + usize::from(position & ring.wrap)]
    }

    #[inline(always)]
    pub fn tail(&self, ring: Ring) -> u8 {
        self.positions.get(ring.next.position)
    }

    pub fn set_tail(&mut self, ring: Ring, position: u8) {
        self.positions.set(ring.next.position, position & ring.wrap);
    }

    /// Counts the words of a ring from the position with this number up to the tail.
    #[inline(always)]
    pub fn words_from(&self, ring: Ring, position: u32) -> u8 {
        self.tail(ring).wrapping_sub(self.positions.get(position)) & ring.wrap
    }

    /// Returns whether the last token in a ring that steers was not zero, as 1 or 0.
    #[inline(always)]
    pub fn last_truth(&mut self, ring: Ring) -> &mut u64 {
        &mut self.words[ring.next.start as usize - 1]
    }

    /// Returns the position of the last token in a ring that steers whose truth was a change.
    #[inline(always)]
    pub fn last_change(&mut self, ring: Ring) -> &mut u64 {
        &mut self.words[ring.next.start as usize - 2]
    }
}

pub struct Operands<'a> {
    words: &'a mut [u64],
    positions: &'a mut [Bytes],
}

/// Returns where in the array an operand is now.
#[inline(always)]
fn index_of(operand: Operand, positions: &[Bytes]) -> usize {
    let number = operand.position as usize;
    debug_assert!(number < 64 * positions.len());
    // SAFETY: the `Values` that made the operand has checked its position, and never shrinks.
    // `Bytes` is 64 bytes with no padding.
    let position = unsafe { *positions.as_ptr().cast::<u8>().add(number) };
    operand.start as usize + usize::from(position)
}

impl Operands<'_> {
    #[inline(always)]
    pub fn write(&mut self, operand: Operand, value: u64) {
        // SAFETY: by the invariant of this module.
        unsafe {
            *self
                .words
                .get_unchecked_mut(index_of(operand, self.positions)) = value
        }
    }

    /// Writes the next word of a ring whose tail no counter moves, and moves that on.
    #[inline(always)]
    pub fn push(&mut self, ring: Ring, value: u64) {
        *self.step(ring) = value;
    }

    /// Reads the next word of a ring whose position no counter moves, and moves that on.
    #[inline(always)]
    pub fn pop(&mut self, ring: Ring) -> u64 {
        *self.step(ring)
    }

    /// Moves a ring's position on, and returns the word that it stood at.
    #[inline(always)]
    fn step(&mut self, ring: Ring) -> &mut u64 {
        // SAFETY: as in `index_of`, and by the invariant of this module.
        unsafe {
            let bytes = self.positions.as_mut_ptr().cast::<u8>();
            let position = &mut *bytes.add(ring.next.position as usize);
            let index = ring.next.start as usize + usize::from(*position);
            *position = position.wrapping_add(1) & ring.wrap;
            self.words.get_unchecked_mut(index)
        }
    }

    /// Runs the code of a block on the words from `first_word` on.
    #[inline(always)]
    pub fn run(&mut self, code: &BlockCode, first_word: usize, block: usize, due: u64) -> u64 {
        code.run(&mut self.words[first_word..], &self.positions[block].0, due)
    }

    /// Whether `value`, as the next token of the ring of `operand`, differs in its truth from the
    /// last one.
    #[inline(always)]
    pub fn changes_truth(&self, operand: Operand, value: u64) -> bool {
        self.words[operand.start as usize - 1] != u64::from(value != 0)
    }
}
