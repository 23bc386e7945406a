//! A packet network, simulated flit by flit, with buffers, credits and arbitration. It knows
//! nothing of dataflow. `docs/network.md` describes it for users.
//!
//! The terms are those of Dally and Towles, *Principles and Practices of Interconnection Networks*.
//! *Nodes* send packets to each other through *routers*, which are also called switches. A packet
//! is a train of *flits*, from its *head* to its *tail*, and a link carries one flit at a time. The
//! far end of a link has a buffer for each of its *virtual channels* (VCs). The sender holds one
//! *credit* for each free slot of such a buffer.
//!
//! | files, each row built on those above | what they do |
//! | --- | --- |
//! | `shape`, `far_ends`, `wiring` | say which routers and links exist |
//! | `edge_list`, `topology` | read a shape from its name or from a list of links |
//! | `settings`, `links`, `machines` | hold all other choices, and those of real hardware |
//! | `routing`, `validation` | choose the links and virtual channels that a packet takes |
//! | `simulator` | moves the flits, and saves and restores its state |
//! | `arrivals` | sums up the packets that have arrived |
//! | `measures`, `message`, `traffic`, `load` | measure distances, one message, or a steady load |
//! | `trace`, `replay_limits`, `replay` | record the packets that are sent, and send them again |
//!
//! Invariant: under [`Settings`] that are accepted, every packet arrives, once and whole. `routing`
//! and `simulator` give the reasons, and the tests overload every topology under every switching
//! method. The same settings and the same calls give the same cycles on every machine.
//!
//! The types that are `non_exhaustive` are also public, in `csa::network`. Their public fields and
//! methods must keep working in every later release.

mod arrivals;
mod edge_list;
mod far_ends;
mod links;
mod load;
mod machines;
mod masks;
mod measures;
mod message;
mod names;
mod ports;
mod random;
mod replay;
mod replay_limits;
mod routing;
mod settings;
mod shape;
mod simulator;
#[cfg(test)]
mod tests;
mod topology;
mod trace;
mod traffic;
mod validation;
mod wiring;

pub use links::LinkStandard;
pub use load::{Experiment, LoadPoint, Utilisation};
pub use machines::Machine;
pub use measures::{Measures, Route};
pub use message::Message;
pub use replay::Replay;
pub use replay_limits::{MAX_TRACE_PACKETS, check_packet};
pub use routing::Fallback;
pub use settings::{Clock, MAX_CYCLES, MAX_FLITS, MAX_VCS, Router, Routing, Settings, Switching};
pub use shape::Edge;
pub use simulator::{LevelUse, Network, Saved, SavedCongestion, Usage};
pub use topology::Topology;
pub use trace::{Recorder, Sender, TracedPacket};
pub use traffic::Traffic;
