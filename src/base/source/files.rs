//! The text of a program's files, and spans (byte ranges) in that text.
//!
//! A span may come from a stored file that is damaged. No method of [`Sources`] panics on a span
//! that is out of range, or on a file that it does not hold.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};

/// The index of a file in [`Sources`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct File(u32);
entity_impl!(File, "file");

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: File,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: File, start: usize, end: usize) -> Span {
        Span {
            file,
            start: start as u32,
            end: end as u32,
        }
    }

    /// Returns the span from the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span {
            end: last.end.max(self.end),
            ..self
        }
    }
}

/// A position as an editor shows it. Lines and columns start at 1, and columns count characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SourceFile {
    name: String,
    text: String,
}

/// Every file that a span may point into. Clones share the text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sources {
    #[serde(with = "super::shared")]
    files: Arc<PrimaryMap<File, SourceFile>>,
}

impl Sources {
    /// Adds a file without its byte-order mark and with LF line ends, so that later stages need
    /// handle neither. Spans refer to this normalised text, which [`Sources::text`] returns.
    pub fn add(&mut self, name: impl Into<String>, text: &str) -> File {
        let text = normalize_line_ends(text.strip_prefix('\u{feff}').unwrap_or(text));
        Arc::make_mut(&mut self.files).push(SourceFile {
            name: name.into(),
            text,
        })
    }

    pub fn name(&self, file: File) -> &str {
        self.files.get(file).map_or("?", |file| &file.name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.values().map(|file| file.name.as_str())
    }

    pub fn find(&self, name: &str) -> Option<File> {
        self.files.keys().find(|&file| self.name(file) == name)
    }

    pub fn text(&self, file: File) -> &str {
        self.files.get(file).map_or("", |file| &file.text)
    }

    /// Returns the byte range of `span`, clamped to its file and widened to whole characters.
    pub fn range(&self, span: Span) -> std::ops::Range<usize> {
        let text = self.text(span.file);
        let start = text.floor_char_boundary(span.start as usize);
        let end = text.ceil_char_boundary((span.end as usize).min(text.len()));
        start..end.max(start)
    }

    pub fn snippet(&self, span: Span) -> &str {
        &self.text(span.file)[self.range(span)]
    }

    /// Returns a function that gives the line on which a span starts. Unlike
    /// [`Sources::position`], it does not read the text again for each span.
    pub fn line_finder(&self) -> impl Fn(Span) -> usize {
        let line_ends = |file: &SourceFile| {
            let newlines = file.text.match_indices('\n');
            newlines.map(|(offset, _)| offset).collect()
        };
        let line_ends: PrimaryMap<File, Vec<usize>> = self.files.values().map(line_ends).collect();
        move |span| {
            let ends = line_ends.get(span.file).map_or(&[][..], Vec::as_slice);
            ends.partition_point(|&end| end < span.start as usize) + 1
        }
    }

    /// Returns the position at which `span` starts.
    pub fn position(&self, span: Span) -> Position {
        let before = &self.text(span.file)[..self.range(span).start];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Position {
            file: self.name(span.file).to_owned(),
            line: line_at(before, before.len()),
            column: before[line_start..].chars().count() + 1,
        }
    }
}

/// Returns the number, counted from 1, of the line that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    let before = &text.as_bytes()[..offset];
    before.iter().filter(|&&byte| byte == b'\n').count() + 1
}

/// Turns CRLF and CR into LF.
pub(super) fn normalize_line_ends(text: &str) -> String {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_under_every_line_ending() {
        for newline in ["\n", "\r\n", "\r"] {
            let mut sources = Sources::default();
            let file = sources.add("a.csa", &format!("\u{feff}one{newline}größe x"));
            let at = sources.text(file).find('x').unwrap();
            assert_eq!(
                sources.position(Span::new(file, at, at + 1)).to_string(),
                "a.csa:2:7"
            );
        }
    }

    #[test]
    fn a_span_inside_a_character_or_past_the_end_is_clamped() {
        let mut sources = Sources::default();
        let file = sources.add("a.csa", "aö");
        assert_eq!(sources.snippet(Span::new(file, 2, 99)), "ö");
    }
}
