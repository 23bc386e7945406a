//! Dependence analysis: which memory accesses may use the same element, within one iteration of a
//! loop or in different iterations.
//!
//! Two accesses *conflict* if swapping them could change what the program computes. Every answer is
//! conservative: accesses are said not to conflict only where that is proved.
//!
//! `collect` walks the function once, and has `subscript` describe each index. `dependence` answers
//! questions by comparing those descriptions.

mod collect;
mod dependence;
mod subscript;

pub use dependence::{Accesses, MemoryAccess};
