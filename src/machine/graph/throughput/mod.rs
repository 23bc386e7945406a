//! Estimates how fast each loop of a graph can run, which channels hold it back, and how much room each
//! channel needs for that rate.
//!
//! The graph is read as a timed marked graph: every operator fires once in each iteration of its loop, and both
//! arms of an `if` always run. That is exact for a single loop without branches and a guess elsewhere, which is
//! safe because no result depends on it. The graph must have passed `verify`.

mod criticality;
mod model;
mod schedule;
mod slack_matching;

pub use model::{Channel, Model};
pub use schedule::{Accesses, Schedule};
