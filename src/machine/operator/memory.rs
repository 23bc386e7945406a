//! The parameters of a memory operator: what it does, to which type of element, and where.

use serde::{Deserialize, Serialize};

use super::ports::memory_port;
use crate::base::value::{Atomic, Destination, ScalarOp, ScalarType};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Memory {
    pub kind: MemoryKind,
    pub element: ScalarType,
    /// Whether the operator accesses its own PE's scratchpad, whose addresses start at 0, in place
    /// of the main memory.
    pub scratchpad: bool,
}

impl Memory {
    /// The size of the aligned word that a packed stream moves in one access. No fabric has a
    /// smaller bank or cache line.
    pub const WORD_BYTES: u64 = 8;

    /// Whether several elements fit in a word, as those of a packed stream must.
    pub fn is_narrow(self) -> bool {
        (self.element.bytes() as u64) < Memory::WORD_BYTES
    }

    pub fn is_announce(self) -> bool {
        matches!(self.kind, MemoryKind::Announce(_))
    }

    /// Returns the arithmetic that an atomic does at its bank or scratchpad, if it does any.
    #[inline(always)]
    pub fn arithmetic(self) -> Option<ScalarOp> {
        match self.kind {
            MemoryKind::Atomic(atomic) => Some(atomic.operation()?.on(self.element)),
            _ => None,
        }
    }

    /// Whether an access passes through the float adder of its bank or scratchpad.
    #[inline(always)]
    pub fn uses_adder(self) -> bool {
        self.element.is_float() && self.arithmetic().is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MemoryKind {
    Load,
    Store,
    /// Reads an element and writes its new value in a single access.
    Atomic(Atomic),
    /// Reads `count` elements that are `step` apart, one in each firing.
    LoadStream,
    /// Writes `count` elements that are `step` apart, one in each firing.
    StoreStream,
    /// A `Load` that gives 0, and reads nothing, if its index is not below `length`.
    QuietLoad,
    /// A `LoadStream` that treats each of its elements as a `QuietLoad` does.
    QuietLoadStream,
    /// A `QuietLoadStream` that reads the consecutive elements of one word in a single access.
    PackedLoadStream,
    /// A `StoreStream` that writes the consecutive elements of one word in a single access.
    PackedStoreStream,
    /// A `Load` under a guard, which a load-store queue orders after the earlier stores.
    QueuedLoad(QueuePlace),
    /// A `Store` under a guard, which a load-store queue orders after all earlier accesses.
    QueuedStore(QueuePlace),
    /// Tells a load-store queue the address of the store at the same place, ahead of its value.
    Announce(QueuePlace),
    /// A `Store` whose value is appended to the log, which the host turns into text.
    Print(Destination),
}

/// Where an operator stands in a load-store queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct QueuePlace {
    /// The queue's number within its phase.
    pub queue: u8,
    /// The access's rank in the program order of one iteration, from 0.
    pub position: u8,
}

impl QueuePlace {
    /// Stands for any place where it does not matter. An operator's firing only issues an access,
    /// and so is the same at every place.
    pub const ANY: QueuePlace = QueuePlace {
        queue: 0,
        position: 0,
    };
}

impl MemoryKind {
    pub fn is_stream(self) -> bool {
        use MemoryKind::{LoadStream, QuietLoadStream, StoreStream};
        matches!(self, LoadStream | StoreStream | QuietLoadStream) || self.is_packed()
    }

    pub fn is_packed(self) -> bool {
        matches!(
            self,
            MemoryKind::PackedLoadStream | MemoryKind::PackedStoreStream
        )
    }

    /// Whether an index that is out of bounds gives 0 in place of an exception.
    pub fn is_quiet(self) -> bool {
        use MemoryKind::{PackedLoadStream, QuietLoad, QuietLoadStream};
        matches!(self, QuietLoad | QuietLoadStream | PackedLoadStream)
    }

    pub fn reads(self) -> bool {
        !self.is_store() && !matches!(self, MemoryKind::Announce(_))
    }

    pub fn writes(self) -> bool {
        self.is_store() || matches!(self, MemoryKind::Atomic(_))
    }

    fn is_store(self) -> bool {
        use MemoryKind::{PackedStoreStream, Print, QueuedStore, Store, StoreStream};
        matches!(
            self,
            Store | StoreStream | PackedStoreStream | QueuedStore(_) | Print(_)
        )
    }

    pub fn is_print(self) -> bool {
        matches!(self, MemoryKind::Print(_))
    }

    /// Returns the place of a queued load, a queued store or an announce.
    pub fn queue_place(self) -> Option<QueuePlace> {
        use MemoryKind::{Announce, QueuedLoad, QueuedStore};
        match self {
            QueuedLoad(place) | QueuedStore(place) | Announce(place) => Some(place),
            _ => None,
        }
    }

    /// Returns the position of the input `guard`, if the operator has one.
    pub fn guard_input(self) -> Option<usize> {
        match self {
            MemoryKind::QueuedLoad(_) => Some(memory_port::LOAD_GUARD),
            MemoryKind::QueuedStore(_) => Some(memory_port::STORE_GUARD),
            _ => None,
        }
    }
}
