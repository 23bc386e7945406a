//! The diagnostics that several parts of the parser give.

use crate::base::source::{Diagnostic, Span, nearest};

/// An error about an unknown name lists the known ones if there are at most this many.
const MAX_LISTED_NAMES: usize = 8;

/// Reports a line that is not in the form that it needs.
pub fn syntax_error(message: String, span: Span, label: impl Into<String>) -> Diagnostic {
    Diagnostic::error("graph-syntax", message).label(span, label)
}

/// Reports a line that has the right form, but describes no valid graph.
pub fn malformed(message: impl Into<String>, span: Span, label: impl Into<String>) -> Diagnostic {
    Diagnostic::error("bad-graph", message).label(span, label)
}

/// Reports a name that is not among the `known` ones of its `kind`, such as "loop".
pub fn unknown_name(kind: &str, name: &str, span: Span, known: &[&str]) -> Diagnostic {
    let error = malformed(
        format!("there is no {kind} `{name}`"),
        span,
        "not known here",
    );
    if let Some(near) = nearest(name, known.iter().copied()) {
        error.help(format!("did you mean `{near}`?"))
    } else if (1..=MAX_LISTED_NAMES).contains(&known.len()) {
        error.help(format!("there are `{}`", known.join("`, `")))
    } else {
        error
    }
}
