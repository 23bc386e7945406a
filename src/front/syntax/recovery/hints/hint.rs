//! What a recogniser gives, and the wording that several of them share.

use crate::base::source::{Diagnostic, Span};
use crate::front::syntax::recovery::repair::Repair;

/// The advice for anyone who tries to change a variable.
pub const USE_LOOP_STATE: &str =
    "a value that changes is the state of a loop: `loop sum = 0 for x in a { sum + x }`";

/// The explanation of a syntax error, and the way past it.
pub struct Hint {
    pub diagnostic: Diagnostic,
    pub repair: Repair,
}

impl Hint {
    pub fn new(diagnostic: Diagnostic, repair: Repair) -> Hint {
        Hint { diagnostic, repair }
    }
}

/// The error for text that is right in another language.
pub fn foreign_syntax(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("foreign-syntax", message).label(span, "not written this way here")
}
