//! Formats a document as `csa fmt` does.

use super::document::{Document, Refusal};
use super::lines::{Lines, Range};
use super::workspace::Workspace;
use crate::api::internal::format::format_source;

pub struct Replacement {
    pub range: Range,
    pub text: String,
}

/// Returns `None` if the document is in the style already.
pub fn format(workspace: &Workspace, document: &Document) -> Result<Option<Replacement>, Refusal> {
    let text = workspace.text(document)?;
    let formatted = format_source(&document.name(), &text).map_err(|error| {
        let line = error.place().map(|(_, line, _)| format!("line {line}: "));
        let why = line.unwrap_or_default() + error.message();
        Refusal(format!("the document cannot be formatted: {why}"))
    })?;
    if formatted == text {
        return Ok(None);
    }
    Ok(Some(Replacement {
        range: Lines::new(&text, workspace.encoding).range(0, text.len()),
        text: formatted,
    }))
}
