//! The text of a program's files, and byte ranges in it.

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};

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

    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span {
            end: last.end.max(self.end),
            ..self
        }
    }
}

/// A place as users count it: lines and columns from 1, columns in characters.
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

/// Every file that a span may point into.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sources {
    files: PrimaryMap<File, SourceFile>,
}

impl Sources {
    /// Drops a byte-order mark and turns CRLF and CR into LF, so that later stages know one kind of line.
    /// Spans refer to the text as [`Sources::text`] gives it.
    pub fn add(&mut self, name: impl Into<String>, text: &str) -> File {
        let text = text
            .strip_prefix('\u{feff}')
            .unwrap_or(text)
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        self.files.push(SourceFile {
            name: name.into(),
            text,
        })
    }

    pub fn name(&self, file: File) -> &str {
        self.files.get(file).map_or("?", |file| &file.name)
    }

    pub fn text(&self, file: File) -> &str {
        self.files.get(file).map_or("", |file| &file.text)
    }

    /// The bytes of `span`, moved onto character boundaries inside its file: a stored span may be wrong.
    pub fn range(&self, span: Span) -> std::ops::Range<usize> {
        let text = self.text(span.file);
        let start = text.floor_char_boundary(span.start as usize);
        start
            ..text
                .ceil_char_boundary((span.end as usize).min(text.len()))
                .max(start)
    }

    pub fn snippet(&self, span: Span) -> &str {
        &self.text(span.file)[self.range(span)]
    }

    pub fn position(&self, span: Span) -> Position {
        let before = &self.text(span.file)[..self.range(span).start];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Position {
            file: self.name(span.file).to_owned(),
            line: before.bytes().filter(|&byte| byte == b'\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
        }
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
    fn a_span_inside_a_character_or_past_the_end_is_mended() {
        let mut sources = Sources::default();
        let file = sources.add("a.csa", "aö");
        assert_eq!(sources.snippet(Span::new(file, 2, 99)), "ö");
    }
}
