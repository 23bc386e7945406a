//! What a granted access does to its element.

use super::port::LiveAccess;
use crate::base::value::{Atomic, ScalarType};
use crate::machine::operator::{self, MemoryKind};
use crate::sim::emulator::{HostIsFull, Pages};

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Effect {
    /// The element's bits within a word, and its sign bit or else 0. So one path reads every type.
    Read {
        bits: u64,
        sign: u64,
    },
    Write(ScalarType),
    Atomic(Atomic, ScalarType),
}

impl Effect {
    pub fn of(operator::Memory { kind, element, .. }: operator::Memory) -> Effect {
        match kind {
            MemoryKind::Load | MemoryKind::LoadStream => Effect::Read {
                bits: u64::MAX >> (64 - element.bits()),
                sign: u64::from(element.is_signed()) << (element.bits() - 1),
            },
            MemoryKind::Store | MemoryKind::StoreStream => Effect::Write(element),
            MemoryKind::Atomic(atomic) => Effect::Atomic(atomic, element),
        }
    }

    /// How many words a request carries beside its address.
    pub fn words(&self) -> u32 {
        match self {
            Effect::Read { .. } => 0,
            Effect::Atomic(Atomic::Cas, _) => 2,
            Effect::Write(_) | Effect::Atomic(..) => 1,
        }
    }

    /// Gives the word that the access sends, which is 0 for a store.
    #[inline(always)]
    pub fn apply(
        &self,
        pages: &mut Pages,
        address: u64,
        flight: &LiveAccess,
    ) -> Result<u64, HostIsFull> {
        match *self {
            Effect::Read { bits, sign } => {
                Ok((pages.read_word(address) & bits ^ sign).wrapping_sub(sign))
            }
            Effect::Write(element) => pages
                .write(element, address, flight.value.get())
                .map(|()| 0),
            Effect::Atomic(atomic, element) => update(atomic, element, pages, address, flight),
        }
    }
}

#[inline(never)]
fn update(
    atomic: Atomic,
    element: ScalarType,
    pages: &mut Pages,
    address: u64,
    flight: &LiveAccess,
) -> Result<u64, HostIsFull> {
    let old = pages.read(element, address);
    pages
        .write(
            element,
            address,
            atomic.apply(element, old, flight.value.get(), flight.expected.get()),
        )
        .map(|()| old)
}
