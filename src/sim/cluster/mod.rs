//! The *interconnect*: all that lies between the accelerators of a cluster, which is DMA engines,
//! host buffers, network interfaces and the packet network. It knows nothing of dataflow.
//! `docs/cluster.md` gives its timing. Every time here is in the fabric's cycles.
//!
//! It is a discrete-event simulation with two queues. *Events* are work for a node's network
//! interface, and *effects* are what happens to the node itself: its memory is read or written, or
//! an operator gets its answer. A `put` goes this way:
//!
//! ```text
//! Event::Call -> Effect::Read -> Event::Send -> packets -> Effect::Write -> Event::Signal
//!      `-> Effect::Reply, once the bytes have been read                     (the acknowledgement)
//! ```
//!
//! Invariant: an effect comes at least [`Interconnect::lookahead`] cycles after its cause. So the
//! host can run a cluster in windows of that length, as in conservative parallel simulation. In
//! each window it calls [`Interconnect::affect`], runs each node by itself, and then calls
//! [`Interconnect::advance`]. Where the windows start and end changes no result.
//!
//! A state from a file may be inconsistent. An event or a packet that makes no sense is then
//! dropped, and the run ends as a deadlock.
//!
//! | file | what it holds |
//! | --- | --- |
//! | `shape`, `model` | the choices that make a cluster, and the times that follow from them |
//! | `messages`, `event_queue` | events, effects and packets, and the order in which they happen |
//! | `interface`, `interconnect` | the state of one interface, and of the whole |
//! | `transport` | cutting messages into packets, and putting them together again |
//! | `protocol`, `effects` | what events and arrivals do, and what effects do |
//! | `collectives`, `tree`, `report` | the steps of a collective, their way, and what goes up it |
//! | `flat_collectives` | finishing a collective from a snapshot that has no tree |
//! | `stopwatch` | timing `put`s without a program |

mod collectives;
mod effects;
mod event_queue;
mod flat_collectives;
mod interconnect;
mod interface;
mod messages;
mod model;
mod protocol;
mod report;
mod shape;
mod stopwatch;
mod transport;
mod tree;

pub use effects::Nodes;
pub use interconnect::{Interconnect, Stored, StoredCollectives, Traffic};
pub use messages::Call;
pub use model::END_OF_TIME;
pub use shape::{Collectives, DEFAULT_LINK, MOST_NODES, Shape, Transfer};
pub use stopwatch::{Flow, time_puts};
