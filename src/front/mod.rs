//! The front end, from source text to IR.
//!
//! `syntax` parses each file, `check` resolves names and infers types, and `elaborate` turns the
//! checked program into IR. `format` lays a parsed file out in the one style. `c` is a second front
//! end, which takes C to the same IR.

pub mod c;
pub mod check;
pub mod elaborate;
pub mod format;
pub mod syntax;
