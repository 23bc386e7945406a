//! The register at the port of a packed stream, which turns words into elements and back.
//!
//! A *group* is the consecutive elements of one run of a stream that lie in one aligned word and
//! within the stream's bounds. Each group takes one access to memory:
//!
//! ```text
//! address    5     6     7  |  8     9     10
//! load       read  ahead ahead read  ahead ahead     the first element reads the whole group
//! store      keep  keep  write keep  keep  write     the last element writes it
//! ```
//!
//! Every element of a load has an entry among the port's accesses, so its replies are reserved and
//! ordered like those of any stream. A load's register changes as the replies leave. A store's
//! changes as the operator fires, and is empty whenever the stream is at rest or about to raise.

use std::cell::Cell;
use std::hint::select_unpredictable;

use crate::base::value::ScalarType;
use crate::machine::operator::Memory;
use crate::sim::emulator::state::{Access, PackedWord};

/// An element of a stream that is in bounds, and what the stream knows as it issues it.
#[derive(Clone, Copy)]
pub struct StreamPosition {
    /// The element's address in the pages.
    pub address: u64,
    /// Whether the stream has just issued the element before it in memory, and that was in bounds.
    pub follows_neighbour: bool,
    /// How many consecutive elements the stream will access from here on, this one included.
    pub consecutive: u64,
}

pub struct Packer {
    element: ScalarType,
    /// As [`PackedWord::bits`].
    pub bits: Cell<u64>,
    pub gathered: Cell<u64>,
}

/// Returns a word in which the first `bytes` bytes are all ones. `bytes` is from 1 to 8.
#[inline(always)]
pub fn low_bytes(bytes: u64) -> u64 {
    u64::MAX >> (64 - 8 * bytes)
}

impl Packer {
    pub fn new(element: ScalarType) -> Packer {
        Packer {
            element,
            bits: Cell::new(0),
            gathered: Cell::new(0),
        }
    }

    pub fn word(&self) -> PackedWord {
        PackedWord {
            bits: self.bits.get(),
            gathered: self.gathered.get(),
        }
    }

    pub fn set_word(&self, word: PackedWord) {
        self.bits.set(word.bits);
        self.gathered.set(word.gathered);
    }

    #[inline(always)]
    fn element_bytes(&self) -> u64 {
        self.element.bytes() as u64
    }

    /// Returns how many elements of its group there are from `position` on.
    #[inline(always)]
    fn rest_of_group(&self, position: StreamPosition) -> u64 {
        let bytes_left = Memory::WORD_BYTES - position.address % Memory::WORD_BYTES;
        let rest_of_word = bytes_left >> self.element_bytes().trailing_zeros();
        rest_of_word.min(position.consecutive)
    }

    /// Returns what a packed load issues in place of `access`, which is for one element.
    #[inline(always)]
    pub fn pack_load(&self, position: StreamPosition, mut access: Access) -> Access {
        let is_read_ahead =
            position.follows_neighbour & !position.address.is_multiple_of(Memory::WORD_BYTES);
        let address = select_unpredictable(is_read_ahead, Access::READ_AHEAD, position.address);
        access.address = Some(address);
        access.expected = select_unpredictable(is_read_ahead, 0, self.rest_of_group(position));
        access
    }

    /// Returns the element that a packed load sends for its access to `address`. `reply` holds the
    /// bytes of the group, if the access went to memory.
    #[inline(always)]
    pub fn unpack(&self, address: u64, reply: u64) -> u64 {
        let bits = match address {
            Access::SKIPPED => return 0,
            Access::READ_AHEAD => self.bits.get() >> (8 * self.element_bytes()),
            _ => reply,
        };
        self.bits.set(bits);
        self.element.wrap(bits)
    }

    /// Gathers the element that `access` would write. Returns the access for the whole group, if
    /// this element is its last.
    #[inline(always)]
    pub fn pack_store(&self, position: StreamPosition, access: Access) -> Option<Access> {
        let offset = self.gathered.get() * self.element_bytes();
        let element_bits = access.value & low_bytes(self.element_bytes());
        self.bits
            .set(self.bits.get() | element_bits << (8 * offset));
        self.gathered.set(self.gathered.get() + 1);
        if self.rest_of_group(position) > 1 {
            return None;
        }
        Some(Access {
            address: Some(position.address - offset),
            value: self.bits.take(),
            expected: self.gathered.take(),
            sends_done: access.sends_done,
        })
    }
}
