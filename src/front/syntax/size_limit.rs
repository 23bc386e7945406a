//! The limit on the size of a source file, for the compiler and the formatter alike.

use crate::base::source::Diagnostic;

const MAX_SOURCE_MIB: usize = 8;
pub const MAX_SOURCE_BYTES: usize = MAX_SOURCE_MIB << 20;

/// Returns the error for a text of more than [`MAX_SOURCE_BYTES`]. `subject` says which text it is.
pub fn too_large(subject: &str) -> Diagnostic {
    let message = format!("{subject} is larger than the limit of {MAX_SOURCE_MIB} MiB");
    Diagnostic::error("source-limit", message).help("pass large tables to the program as arguments")
}
