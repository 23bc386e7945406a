//! The fabric's operators and their ports.

mod table;

pub use table::*;
