//! Runs a program at every point of a grid of settings.
//!
//! `grid` numbers the points, `runner` compiles and runs them, `table` presents the rows, and
//! `figure` plots them.
//!
//! Invariant: a point's row depends on that point alone. So the rows are the same with any number
//! of jobs and in any shard, which `tests/cli/sweeps.rs` checks.

mod figure;
mod grid;
mod runner;
pub mod table;

pub use figure::{Figure, FigureRequest};
pub use grid::{Axis, Grid, Setting, bad_sweep};
pub use runner::{Row, Sweep};
