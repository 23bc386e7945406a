//! The files that go into a run and come out of it.
//!
//! [`data`] reads arguments and writes results. [`report`] writes what was observed during a run:
//! profiles, waveforms, the report page and plots.

pub mod data;
pub mod report;
