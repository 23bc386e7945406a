//! Presents runs to people: as a profile, a waveform, an HTML page or a plot.
//!
//! - `profile` says where the cycles went, loop by loop, and `cost` estimates area and energy.
//! - `vcd` writes every firing as a waveform.
//! - `html` makes a page that links the source, the graph and the grid.
//! - `plot` draws the results of a sweep.
//!
//! All but `plot` read what the host has observed. None of them changes a run.

pub mod cost;
pub mod html;
pub mod plot;
mod profile;
mod vcd;

pub use profile::{Evaluation, NoEvaluation, profile};
pub use vcd::Waveform;
