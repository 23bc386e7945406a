//! Splits text into rows of cells, and finds the separator that it was written with.

use std::cmp::Reverse;

use super::cell::{is_number, is_spreadsheet_error};

/// How many rows are looked at to find the separator and the headings.
pub const SAMPLE: usize = 500;

/// As a separator, any run of spaces and tabs.
pub const SPACES: char = ' ';
/// As a separator, none: each line is one cell.
pub const WHOLE_LINES: char = '\n';

#[derive(Clone)]
pub struct Row<'a> {
    pub line: usize,
    /// Without their quotes, or the space around them.
    pub cells: Vec<&'a str>,
    /// The line starts with `#`, which is not part of the first cell.
    pub is_comment: bool,
}

impl<'a> Row<'a> {
    /// The number of cells, less the empty ones at the end.
    pub fn width(&self) -> usize {
        self.cells
            .iter()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1)
    }

    pub fn filled(&self) -> impl Iterator<Item = &'a str> {
        self.cells.iter().copied().filter(|cell| !cell.is_empty())
    }

    pub fn cell(&self, column: usize) -> &'a str {
        self.cells.get(column).copied().unwrap_or_default()
    }

    pub fn has_number(&self) -> bool {
        self.filled().any(is_number)
    }

    pub fn is_all_numbers(&self) -> bool {
        self.width() > 0 && self.filled().all(is_number)
    }
}

/// The rows that are not empty.
#[derive(Clone)]
pub struct Rows<'a> {
    rest: &'a str,
    line: usize,
    pub separator: char,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, separator: char) -> Rows<'a> {
        Rows {
            rest: text,
            line: 1,
            separator,
        }
    }

    /// Obeys Excel's `sep=;` line. Otherwise the separator is a tab, `;` or `|` that cuts every row alike, or else
    /// the one that puts most digits into numbers.
    pub fn detect(text: &'a str) -> Rows<'a> {
        if let [b's', b'e', b'p', b'=', separator @ 0..0x80, b'\n', ..] = *text.as_bytes() {
            return Rows {
                rest: &text[6..],
                line: 2,
                separator: separator.into(),
            };
        }
        let digits_explained = |separator| -> usize {
            let counts = |row: &Row| {
                if separator == SPACES {
                    row.is_all_numbers()
                } else {
                    row.cells.len() > 1
                }
            };
            let numbers = Rows::new(text, separator)
                .sample()
                .filter(counts)
                .flat_map(|row| row.cells);
            let weight = |cell: &str| cell.bytes().filter(u8::is_ascii_alphanumeric).count();
            numbers.filter(|cell| is_number(cell)).map(weight).sum()
        };
        let scores =
            ['\t', ';', '|', ',', SPACES].map(|separator| (separator, digits_explained(separator)));
        let cuts_alike = |separator| {
            let cells = |row: Row| {
                if row.filled().any(|cell| cell.ends_with(',')) {
                    0
                } else {
                    row.cells.len()
                }
            };
            let counts: Vec<usize> = Rows::new(text, separator).sample().map(cells).collect();
            ![',', SPACES].contains(&separator)
                && counts.iter().all(|&count| count > 1 && count == counts[0])
        };
        let possible = scores.into_iter().filter(|&(_, score)| score > 0);
        let best =
            possible.min_by_key(|&(separator, score)| (!cuts_alike(separator), Reverse(score)));
        let rows = Rows::new(text, best.map_or(SPACES, |(separator, _)| separator));
        // The name above a single column may have spaces in it.
        let is_split = |row: Row| row.cells.len() > 1 && row.is_all_numbers();
        let is_one_column =
            rows.separator == SPACES && best.is_some() && !rows.sample().any(is_split);
        if is_one_column {
            Rows::new(text, WHOLE_LINES)
        } else {
            rows
        }
    }

    pub fn separated_by(self, separator: char) -> Rows<'a> {
        Rows { separator, ..self }
    }

    pub fn sample(&self) -> impl Iterator<Item = Row<'a>> + use<'a> {
        self.clone().filter(|row| !row.is_comment).take(SAMPLE)
    }

    fn skip_padding(&mut self) {
        let separator = self.separator;
        self.rest = self
            .rest
            .trim_start_matches(|c| c == ' ' || (c == '\t' && separator != '\t'));
    }

    fn ends_cell(&self, c: char) -> bool {
        c == self.separator || c == '\n' || (self.separator == SPACES && c == '\t')
    }

    /// Quotes count only if they enclose the whole cell, so that a stray one swallows no rows.
    fn quoted_cell(&mut self) -> Option<&'a str> {
        let inside = self.rest.strip_prefix('"')?;
        let mut end = inside.find('"')?;
        while inside[end + 1..].starts_with('"') {
            end += 2 + inside[end + 2..].find('"')?;
        }
        let after = inside[end + 1..].trim_start_matches(|c| c == ' ' && !self.ends_cell(c));
        if after.starts_with(|c| !self.ends_cell(c)) {
            return None;
        }
        self.rest = after;
        self.line += inside[..end].matches('\n').count();
        Some(&inside[..end])
    }

    fn plain_cell(&mut self) -> &'a str {
        let (cell, rest) = self.rest.split_at(
            self.rest
                .find(|c| self.ends_cell(c))
                .unwrap_or(self.rest.len()),
        );
        self.rest = rest;
        cell
    }

    fn row(&mut self) -> Row<'a> {
        self.skip_padding();
        let is_comment = self.rest.starts_with("```")
            || (self.rest.starts_with('#')
                && !is_spreadsheet_error(self.clone().plain_cell().trim()));
        self.rest = &self.rest[usize::from(is_comment)..];
        let mut row = Row {
            line: self.line,
            cells: Vec::new(),
            is_comment,
        };
        loop {
            self.skip_padding();
            let quoted = if is_comment { None } else { self.quoted_cell() };
            row.cells
                .push(quoted.unwrap_or_else(|| self.plain_cell()).trim());
            if self.separator == SPACES {
                self.skip_padding();
            }
            if self.rest.is_empty() || self.rest.starts_with('\n') {
                break;
            }
            self.rest = &self.rest[usize::from(self.separator != SPACES)..];
        }
        self.rest = self.rest.get(1..).unwrap_or_default();
        self.line += 1;
        row
    }
}

impl<'a> Iterator for Rows<'a> {
    type Item = Row<'a>;

    fn next(&mut self) -> Option<Row<'a>> {
        while !self.rest.is_empty() {
            // This is how pandas writes a missing value in a single column.
            let is_hole = self.rest.starts_with("\"\"\n");
            let row = self.row();
            if is_hole || row.width() > 0 {
                return Some(row);
            }
        }
        None
    }
}
