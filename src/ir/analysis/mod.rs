//! Side tables about a function. None of these changes it.

mod accesses;
mod definitions;
mod linear;
mod ranges;
mod roots;

pub use accesses::{Accesses, Touch};
pub use definitions::Definitions;
pub use linear::Linear;
pub use ranges::{Interval, Ranges};
pub use roots::{Root, Roots, flows};
