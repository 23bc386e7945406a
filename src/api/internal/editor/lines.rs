//! Converts between byte offsets and an editor's lines and columns.
//!
//! A line ends at LF, CRLF or CR. Every position has an offset: one past the end of a line or of
//! the text means that end, and one inside a character means its start.

use line_index::{LineIndex, TextSize, WideEncoding};

/// The unit in which columns are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    fn length_of(self, text: &str) -> usize {
        match self {
            Encoding::Utf8 => text.len(),
            Encoding::Utf16 => WideEncoding::Utf16.measure(text),
            Encoding::Utf32 => WideEncoding::Utf32.measure(text),
        }
    }
}

/// Both numbers start at 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

pub struct Lines {
    /// The text, with an LF in the place of each lone CR. Its offsets are those of the original.
    text: String,
    index: LineIndex,
    encoding: Encoding,
}

impl Lines {
    pub fn new(text: &str, encoding: Encoding) -> Lines {
        let pieces: Vec<String> = text
            .split("\r\n")
            .map(|it| it.replace('\r', "\n"))
            .collect();
        let text = pieces.join("\r\n");
        Lines {
            index: LineIndex::new(&text),
            text,
            encoding,
        }
    }

    pub fn offset(&self, position: Position) -> usize {
        let Some(line) = self.index.line(position.line) else {
            return self.text.len();
        };
        let content = self.text[line].trim_end_matches(['\r', '\n']);
        let start = usize::from(line.start());
        let mut column = 0;
        for (offset, character) in content.char_indices() {
            column += self.encoding.length_of(character.encode_utf8(&mut [0; 4]));
            if column > position.column as usize {
                return start + offset;
            }
        }
        start + content.len()
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let in_bytes = self.index.line_col(TextSize::new(offset as u32));
        let wide = match self.encoding {
            Encoding::Utf8 => None,
            Encoding::Utf16 => self.index.to_wide(WideEncoding::Utf16, in_bytes),
            Encoding::Utf32 => self.index.to_wide(WideEncoding::Utf32, in_bytes),
        };
        Position {
            line: in_bytes.line,
            column: wide.map_or(in_bytes.col, |wide| wide.col),
        }
    }

    pub fn range(&self, start: usize, end: usize) -> Range {
        Range {
            start: self.position(start),
            end: self.position(end),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(line: u32, column: u32) -> Position {
        Position { line, column }
    }

    #[test]
    fn columns_count_the_units_of_the_encoding() {
        let text = "a\né€𝛑x";
        let offset = text.find('x').unwrap();
        for (encoding, column) in [
            (Encoding::Utf8, 9),
            (Encoding::Utf16, 4),
            (Encoding::Utf32, 3),
        ] {
            let lines = Lines::new(text, encoding);
            assert_eq!(lines.position(offset), at(1, column));
            assert_eq!(lines.offset(at(1, column)), offset);
        }
    }

    #[test]
    fn a_position_outside_the_text_or_inside_a_character_is_moved_back() {
        let lines = Lines::new("ab\r\ncd\r𝛑\n", Encoding::Utf16);
        assert_eq!(lines.offset(at(0, 99)), 2);
        assert_eq!(lines.offset(at(1, u32::MAX)), 6);
        assert_eq!(lines.offset(at(2, 1)), 7);
        assert_eq!(lines.offset(at(3, 0)), 12);
        assert_eq!(lines.offset(at(u32::MAX, 0)), 12);
    }
}
