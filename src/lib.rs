//! A compiler and cycle-stepped emulator for a Configurable Spatial Accelerator.
//!
//! A [`Compiler`] turns source text into a [`Configuration`]. Launching that gives a [`Run`]. A run
//! can be stepped, profiled, extracted into a [`Snapshot`] at any cycle, given a value at an
//! exception, or made to [`share`] its fabric.
//!
//! ```
//! use csa::{Compiler, Stop};
//!
//! let source = "fn main(a: [i64]) -> i64 { loop sum = 0 for x in a { sum + x * x } }";
//! let configuration = Compiler::new().compile(source)?;
//! let mut run = configuration.launch([vec![1i64, 2, 3].into()])?;
//! assert_eq!(run.step(20), Stop::Paused);
//!
//! let mut resumed = run.extract().resume()?;
//! assert_eq!(resumed.finish()?.scalar::<i64>(), Some(14));
//! # Ok::<(), csa::Error>(())
//! ```
//!
//! [`Compiler::analyse`] stops before optimisation, at a [`Program`]. That has the warnings and the
//! [`Signature`], and can be evaluated with no fabric. [`network`] simulates a packet network.

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod api;
mod back;
mod base;
#[doc(hidden)]
pub mod cli;
mod front;
mod io;
mod ir;
mod lsp;
mod machine;
mod sim;
#[cfg(any(test, fuzzing))]
mod testing;

#[cfg(fuzzing)]
#[doc(hidden)]
pub use testing::fuzzing;

#[doc(hidden)]
pub use api::bindings;
pub use api::network;
pub use api::{
    Action, Call, Compiler, Configuration, Element, Engine, Error, Exception, LoopProfile,
    OptLevel, Parameter, PassDump, PhaseProfile, PhaseTotals, Phasing, Profile, Program, Remark,
    Results, Run, Signature, Snapshot, Stop, Switches, Value, Warning, share,
};

/// Makes `cargo test` run the example in the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryManual;
