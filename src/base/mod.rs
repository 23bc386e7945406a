//! What every other part uses: source files with their diagnostics, and values with their operations.

pub mod source;
pub mod value;
