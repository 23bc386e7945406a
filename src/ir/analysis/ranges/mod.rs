//! Range analysis: what is known of integer values. Each value has an interval and a linear form,
//! and there are inequalities between values, such as `i < n` inside `for i in 0..n`.
//!
//! Inequalities hold only in part of a function. So a pass walks the function in order, and tells
//! `Ranges` of each region that it enters and each instruction that it passes (`transfer`). At any
//! point of the walk, it can ask what is provable there (`facts`).
//!
//! The host may supply a value for an instruction that has raised, and go on. Two invariants keep
//! every proof true even then:
//! - Nothing is known of the result of a load, or of an operation that can raise.
//! - What a check establishes is known only of its result, which is never known to be positive. So
//!   whatever is proved from a check is about a value that waits for that check.

mod arithmetic;
mod facts;
mod shapes;
mod transfer;

pub use facts::{Intervals, Ranges};
