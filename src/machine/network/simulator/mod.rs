//! Moves flits through the network, one cycle at a time.
//!
//! Each router is an input-queued virtual-channel router with credit-based flow control, as in
//! BookSim. A packet's head takes five steps in each router, and its other flits only the last
//! three:
//!
//! | step | what it decides or does | file |
//! | --- | --- | --- |
//! | route computation | which link the packet leaves by | `route_computation` |
//! | VC allocation | which virtual channel of that link it holds | `vc_allocation` |
//! | switch allocation | which flits cross the switch in this cycle | `switch` |
//! | switch traversal | the flit leaves its buffer, and a credit goes back | `switch` |
//! | link traversal | the flit reaches the next buffer, or its destination | `arrival` |
//!
//! `step` runs them in order, `injection` feeds the network, and `central_queue` takes blocked
//! packets aside. `adaptive` lets a waiting packet try another link, and `congestion_control` slows
//! the `flows` that crowd one. `network` holds the state, whose parts are in `state`. `save` writes
//! that state in the form of `saved`, `restore` reads it back, and `audit` checks what was read.
//!
//! # Why it cannot deadlock
//!
//! A packet holds virtual channels while it waits for the next one. `routing` puts all virtual
//! channels in an order that every route follows, so take the last one in that order in which a
//! packet waits. Those after it drain, because a destination takes every flit at once. The packet
//! then gets a virtual channel and its credits, and moves. That argument needs four more facts:
//!
//! - A packet that waits for free slots for all of its flits gets them in the end. `Settings`
//!   refuses buffers that are shorter than a packet in that case.
//! - A circuit's acknowledgement needs no buffer, so a probe that has arrived is always answered.
//! - No packet waits for a central queue.
//! - No broadcast holds one output while it waits for another.
//!
//! # Speed
//!
//! A cycle costs in proportion to the buffers that have work, whatever the network's size, because
//! each step visits only its work list. Flits are counted, and are not stored one by one.

mod adaptive;
mod arrival;
mod audit;
mod central_queue;
mod congestion_control;
mod delay_line;
mod flows;
mod injection;
mod network;
mod numbering;
mod packets;
mod restore;
mod route_computation;
mod save;
mod saved;
mod state;
mod step;
mod switch;
mod usage;
mod vc_allocation;
mod vectors;

pub use network::Network;
pub use packets::Header;
pub use saved::{Saved, SavedCongestion};
pub use usage::{LevelUse, Usage};
