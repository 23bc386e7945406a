//! What a granted access does to its elements of memory.

use super::access::LiveAccess;
use super::packer::low_bytes;
use crate::base::value::{Atomic, ScalarType};
use crate::machine::graph::Node;
use crate::machine::operator::{self, MemoryKind};
use crate::sim::emulator::memory::{HostIsFull, LogEntry, Memory, Pages};

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Effect {
    /// Two masks take the place of the type, so that reading needs no branch on it.
    Read {
        /// The element's bits within a word.
        bits: u64,
        /// The element's sign bit, or 0 if it is not a signed integer.
        sign: u64,
    },
    Write(ScalarType),
    Atomic(Atomic, ScalarType),
    /// Reads the bytes of several elements, as they are.
    ReadPacked(ScalarType),
    WritePacked(ScalarType),
    /// Appends the value to the log, in the name of this operator.
    Append(Node),
}

impl Effect {
    pub fn of(operator::Memory { kind, element, .. }: operator::Memory, node: Node) -> Effect {
        match kind {
            MemoryKind::Load
            | MemoryKind::LoadStream
            | MemoryKind::QuietLoad
            | MemoryKind::QuietLoadStream
            | MemoryKind::QueuedLoad(_)
            | MemoryKind::Announce(_) => {
                let (bits, sign) = Effect::masks_of(element);
                Effect::Read { bits, sign }
            }
            MemoryKind::Store | MemoryKind::StoreStream | MemoryKind::QueuedStore(_) => {
                Effect::Write(element)
            }
            MemoryKind::Atomic(atomic) => Effect::Atomic(atomic, element),
            MemoryKind::PackedLoadStream => Effect::ReadPacked(element),
            MemoryKind::PackedStoreStream => Effect::WritePacked(element),
            MemoryKind::Print(_) => Effect::Append(node),
        }
    }

    /// Returns the `bits` and the `sign` with which an element of this type is read.
    pub fn masks_of(element: ScalarType) -> (u64, u64) {
        let bits = u64::MAX >> (64 - element.bits());
        (bits, u64::from(element.is_signed()) << (element.bits() - 1))
    }

    /// Returns how many words a request between tiles carries besides its address.
    pub fn payload_words(&self) -> u32 {
        match self {
            Effect::Read { .. } | Effect::ReadPacked(_) => 0,
            Effect::Atomic(Atomic::Cas, _) => 2,
            Effect::Write(_) | Effect::WritePacked(_) | Effect::Atomic(..) | Effect::Append(_) => 1,
        }
    }

    /// Returns what a read gives for the element in the low bytes of `word`.
    #[inline(always)]
    pub fn read_back(&self, word: u64) -> u64 {
        match *self {
            // Flipping the sign bit and then subtracting it extends the sign.
            Effect::Read { bits, sign } => ((word & bits) ^ sign).wrapping_sub(sign),
            _ => word,
        }
    }

    /// Returns the word of the reply, which is 0 for a store.
    #[inline(always)]
    pub fn apply(
        &self,
        memory: &mut Memory,
        address: u64,
        access: &LiveAccess,
    ) -> Result<u64, HostIsFull> {
        let pages = &mut memory.pages;
        match *self {
            Effect::Read { .. } => Ok(self.read_back(pages.read_word(address))),
            Effect::Write(element) => {
                pages.write(element, address, access.value.get())?;
                Ok(0)
            }
            Effect::Atomic(atomic, element) => update(atomic, element, pages, address, access),
            Effect::ReadPacked(element) => {
                let bytes = access.packed_elements() * element.bytes() as u64;
                Ok(pages.read_word(address) & low_bytes(bytes))
            }
            Effect::WritePacked(element) => {
                let bytes = access.packed_elements() * element.bytes() as u64;
                pages.write_masked(address, low_bytes(bytes), access.value.get())?;
                Ok(0)
            }
            Effect::Append(node) => {
                let word = access.value.get();
                memory.append_to_log(LogEntry { node, word })?;
                Ok(0)
            }
        }
    }
}

/// Carries out an atomic, and returns the old element.
#[inline(never)]
fn update(
    atomic: Atomic,
    element: ScalarType,
    pages: &mut Pages,
    address: u64,
    access: &LiveAccess,
) -> Result<u64, HostIsFull> {
    let old = pages.read(element, address);
    let new = atomic.apply(element, old, access.value.get(), access.expected.get());
    pages.write(element, address, new)?;
    Ok(old)
}
