//! Analyses: side tables about a function, on the ids of its values, instructions and loops.
//!
//! No analysis changes the function. A table describes the function as it was when the table was
//! built, and knows nothing of the values and instructions that a pass has added since.

mod accesses;
pub mod affine;
mod definitions;
mod interval;
mod linear;
mod loop_nest;
mod ranges;
mod roots;
mod slice;

pub use accesses::{Accesses, MemoryAccess};
pub use definitions::Definitions;
pub use interval::Interval;
pub use linear::Linear;
pub use ranges::{Intervals, Ranges};
pub use roots::{Roots, flows};
pub use slice::{Slice, is_gather};

pub use super::ids::Root;
