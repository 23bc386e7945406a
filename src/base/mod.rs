//! The bottom layer, which every other layer may use and which uses none of them.
//!
//! [`source`] holds source files, spans and diagnostics. [`value`] holds scalars, arrays and the
//! one definition of each scalar operation.

pub mod source;
pub mod value;
