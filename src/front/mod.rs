//! The front end, from source text to IR.
//!
//! `syntax` parses each file, `check` resolves names and infers types, and `elaborate` turns the
//! checked program into IR.

pub mod check;
pub mod elaborate;
pub mod syntax;
