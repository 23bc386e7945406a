//! Estimates how fast each loop of a graph can run, which channels hold it back, and how many slots
//! each channel needs for that rate.
//!
//! The graph is read as a *timed marked graph*: every operator fires once in each iteration of its
//! loop, and both arms of an `if` always run. That is exact for a single loop without branches, and
//! a guess elsewhere. A wrong guess costs only speed, because no result depends on timing. The
//! graph must have passed `verify`.
//!
//! The terms are those of modulo scheduling:
//!
//! | term | meaning |
//! | --- | --- |
//! | interval | the cycles from the start of one iteration of a loop to the start of the next |
//! | distance | how many iterations later a channel's tokens are consumed |
//! | back edge | a channel whose distance is not 0 |
//! | recurrence | a cycle of channels; the interval is at least its latency over its distance |
//! | queue | a buffer that holds a whole run of a loop, so that its cycle is no recurrence |
//! | slack | the cycles for which a token waits in its channel before the consumer fires |
//!
//! `region`, `channel`, `queues` and `model` build the [`Model`] of a graph. `schedule` finds the
//! intervals and each operator's time. From those, `criticality` says which channels should be
//! short, and `slack_matching` says which need more slots.

mod channel;
mod criticality;
mod model;
mod queues;
mod region;
mod schedule;
mod slack_matching;

pub use channel::Channel;
pub use model::Model;
pub use schedule::{Accesses, Schedule};
