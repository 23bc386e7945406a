//! Reads the text of a C file.

use std::path::Path;

use crate::base::source::{Diagnostic, EncodingError, decode_text};
use crate::front::check::read_source_bytes;

/// Reads UTF-8 or UTF-16. Old C often has Latin-1 in its comments, so a byte that is no character
/// becomes U+FFFD here, and is an error only if it turns up in a token.
pub fn read_text(path: &Path) -> Result<String, Diagnostic> {
    let decoded = decode_text(&read_source_bytes(path)?);
    match decoded.error {
        Some(error @ EncodingError::Nul { .. }) => {
            let message = format!("`{}` is not UTF-8 text: {error}", path.display());
            Err(Diagnostic::error("not-utf8", message)
                .help("if it is a program, save it with the encoding UTF-8"))
        }
        Some(EncodingError::InvalidBytes { .. }) | None => Ok(decoded.text),
    }
}
