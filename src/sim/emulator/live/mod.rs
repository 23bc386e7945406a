//! A circuit while it runs: the data on which the interpreter and the JIT both work in place.
//!
//! | module | holds |
//! | --- | --- |
//! | `pointers` | the raw pointers that link everything here, behind safe types |
//! | `wheel` | the timing wheel, which lists the operators to visit in each coming cycle |
//! | `ring`, `fanout` | channels, as rings of slots with time stamps |
//! | `access`, `packer`, `effect`, `verdict`, `port` | memory accesses, from issue to reply |
//! | `load_store_queue`, `ports` | which of the waiting accesses go in a cycle |
//! | `shared` | what any firing may change: the wheel, the ports, memory and the faults |
//! | `unit` | one operator, with its registers and its ends of channels |
//! | `interfaces` | the tiles' interfaces to the packet network |
//! | `circuit` | the owner of all of these, and the way back to a `State` |
//! | `wiring` | the way from a `State` to all of these |
//! | `restart` | the way from a circuit that has drained to its next load |
//!
//! The data is cyclic: a unit holds the ends of its channels, and each end points to the unit at
//! the other end. The modules before `unit` therefore take the type of a unit as a parameter `U`.
//! It is always [`Unit`], and the aliases below fill it in for the engines.

mod access;
mod circuit;
mod effect;
mod fanout;
mod interfaces;
mod load_store_queue;
mod packer;
mod pointers;
mod port;
mod ports;
mod restart;
pub mod ring;
mod shared;
mod unit;
mod verdict;
mod wheel;
mod wiring;

pub use access::{LiveAccess, NEXT_ACCESS_OFFSET, NOT_GRANTED};
pub use circuit::LiveCircuit;
pub use effect::Effect;
pub use packer::{StreamPosition, low_bytes};
pub use port::AdderUse;
pub use ring::{Clock, Slot, SlotId, Stamp};
pub use shared::{ClusterCall, Readiness};
pub use unit::{Kernel, Unit};
pub use verdict::{Hold, HoldReason, Verdict};

pub type End = ring::End<Unit>;
pub type Fanout = fanout::Fanout<Unit>;
pub type Port = port::Port<Unit>;
pub type Ports = ports::Ports<Unit>;
pub type Shared = shared::Shared<Unit>;
pub type UnitRef = pointers::Pointer<Unit>;
pub type Wheel = wheel::Wheel<Unit>;
