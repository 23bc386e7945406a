//! What a profile counts, and how. The vector engine counts the same things by itself, as they
//! happen. The tests compare the two.
//!
//! | module | holds |
//! | --- | --- |
//! | `sample` | what one operator does in one cycle |
//! | `queue_usage`, `usage` | the sums for an operator and for a loop |
//! | `counter` | adds the samples of each cycle to those sums |

mod counter;
mod queue_usage;
mod sample;
mod usage;

pub use counter::{Ledger, OpenCounts, Stretch};
pub use queue_usage::Waits;
pub use sample::{Firing, OperatorCycle, PortReading, Status, Wait, iterations_in_vain};
pub use usage::{LoopUsage, Stall, Usage};
