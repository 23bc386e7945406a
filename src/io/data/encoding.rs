//! Names a file's encoding as the cause of the errors that it leads to.
//!
//! Text is UTF-8 unless a byte-order mark says UTF-16, and each byte that does not decode becomes
//! U+FFFD. That is harmless in a heading, a label or a comment, so the readers go ahead. No number
//! contains U+FFFD or NUL, so a damaged number is refused and never misread.
//! `tests/cli/encodings.rs` checks both the values and the errors.

use super::message::malformed;
use crate::base::source::{Diagnostic, EncodingError};

/// Returns the error for a file that cannot be read at all in its encoding.
pub fn not_utf8(sign: EncodingError) -> Diagnostic {
    malformed(format!("it is not UTF-8 text: {sign}")).help("save it with the encoding UTF-8")
}

/// Rewords a reader's error if the encoding caused it. `sign` is what decoding the file reported.
pub fn explain_encoding(mut problem: Diagnostic, sign: Option<EncodingError>) -> Diagnostic {
    match sign {
        // Every word has NULs in it, so the reader's own complaint would only mislead.
        Some(sign @ EncodingError::Nul { .. }) => not_utf8(sign),
        Some(sign) if concerns_undecoded_text(&problem) => {
            problem.message += ", because the file is not UTF-8 text";
            let help = format!("save it with the encoding UTF-8: {sign}");
            problem.helps.insert(0, help);
            problem
        }
        _ => problem,
    }
}

/// Returns whether the error quotes text that did not decode, or is about a missing name that is
/// not ASCII. Such a name cannot match its spelling in another encoding.
fn concerns_undecoded_text(problem: &Diagnostic) -> bool {
    let is_missing_name = problem.code == "unknown-member";
    problem.message.contains(char::REPLACEMENT_CHARACTER)
        || (is_missing_name && !problem.message.is_ascii())
}
