//! A circuit while it runs: the data on which the interpreter and the JIT both work in place,
//! and from which the vector engine borrows the tokens.
//!
//! | module | holds |
//! | --- | --- |
//! | `pointers` | the raw pointers that link everything here, behind safe types |
//! | `wheel` | the timing wheel, which lists the operators to visit in each coming cycle |
//! | `ring`, `fanout` | channels, as rings of slots with time stamps |
//! | `reply_rings` | the way from a port's replies into those rings |
//! | `shared` | what any firing may change: the wheel, the ports, memory and the faults |
//! | `unit` | one operator, with its registers and its ends of channels |
//! | `interfaces` | the tiles' interfaces to the packet network |
//! | `circuit` | the owner of all of these, and the way back to a `State` |
//! | `channels` | all rings with their ends, for the vector engine |
//! | `wiring` | the way from a `State` to all of these |
//! | `restart` | the way from a circuit that has drained to its next load |
//!
//! The data is cyclic: a unit holds the ends of its channels, and each end points to the unit at
//! the other end. The modules before `unit` therefore take the type of a unit as a parameter `U`.
//! It is always [`Unit`], and the aliases below fill it in for the engines.

mod channels;
mod circuit;
mod fanout;
mod interfaces;
mod pointers;
mod reply_rings;
mod restart;
mod ring;
mod shared;
mod unit;
mod wheel;
mod wiring;

pub use channels::{Consumer, LiveChannel, Producer};
pub use circuit::LiveCircuit;
pub use interfaces::{Interfaces, TileChannels};
pub use ring::{Clock, Slot, SlotId, Stamp};
pub use shared::{ClusterCall, Readiness};
pub use unit::{Kernel, Unit};

pub type End = ring::End<Unit>;
pub type Fanout = fanout::Fanout<Unit>;
pub type Shared = shared::Shared<Unit>;
pub type UnitRef = pointers::Pointer<Unit>;
pub type Wheel = wheel::Wheel<Unit>;
