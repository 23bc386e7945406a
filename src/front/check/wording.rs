//! Errors and phrases that several parts of the checker share.

use crate::base::source::{Diagnostic, Span};
use crate::base::value::MAX_RANK;

/// Writes a number with its noun: "1 part", "2 parts".
pub fn counted(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

pub fn with_help(mut diagnostic: Diagnostic, help: Option<String>) -> Diagnostic {
    diagnostic.helps.extend(help);
    diagnostic
}

/// `within` says what holds both bindings, as in "file" or "signature".
pub fn bound_twice(name: &str, within: &str, first: Span, second: Span) -> Diagnostic {
    let message = format!("`{name}` is bound twice in one {within}");
    Diagnostic::error("duplicate-name", message)
        .label(second, "bound again here")
        .label(first, "first bound here")
        .help("rename one of them")
}

pub fn too_many_dimensions(rank: usize, span: Span) -> Diagnostic {
    let message = format!("an array has at most {MAX_RANK} dimensions");
    Diagnostic::error("rank-limit", message)
        .label(span, format!("this has {rank}"))
        .help("fold two dimensions into one")
}
