//! Adds the code of a scheduled kernel.
//!
//! | file | adds |
//! | --- | --- |
//! | `loops` | the loops, from the outermost to the sequential ones, and the lanes |
//! | `pass` | the inner loop, with its queues and its shared loads |
//! | `steps` | one copy of the body's steps |
//! | `guards` | the tests of whether a copy is an iteration of the source |
//!
//! There are no remainder loops. A jammed loop runs whole groups, and the copies that fall outside
//! the source's iterations run *in vain*: their loads are quiet, and guards hold back their stores,
//! their faults and their changes to accumulators.

mod emitter;
mod guards;
mod loops;
mod pass;
mod steps;

pub use emitter::Emitter;
