//! The front end for C.
#![allow(dead_code, unused)]

mod library;
pub mod read;

pub use read::{Options, Unit, read};

use crate::base::source::{Diagnostic, Sources};
use crate::ir::Kernel;

/// Returns the IR of the program that starts at the function `entry`.
pub fn kernel(
    units: &[Unit],
    entry: &str,
    sources: &Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Kernel> {
    None
}

/// Finds the errors of a program that need have no entry function.
pub fn check(units: &[Unit], sources: &Sources, diagnostics: &mut Vec<Diagnostic>) {}
