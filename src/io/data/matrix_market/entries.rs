//! Parses the text of a Matrix Market file into a sorted list of entries.
//!
//! The file has a banner, `%` comments, a line that gives the size, and then one entry a line.
//! On success, every index is inside the matrix, every value is a number, and there are exactly as
//! many entries as the size line promises. Memory grows with the lines read, not with that promise.

use std::ops::RangeInclusive;

use super::banner::{Banner, Storage, Symmetry};
use crate::base::source::{Diagnostic, line_at, quote};
use crate::base::value::parse::parse_scalar;
use crate::base::value::{MAX_DIMENSION, ScalarType};
use crate::io::data::message::{malformed, on_line};
use crate::io::data::sparse::{Entry, EntryList, Position};

/// Returns the banner and the entries, with the symmetry expanded.
pub fn parse(text: &str) -> Result<(Banner, EntryList), Diagnostic> {
    let locate = |line: &str, problem| on_line(line_at(text, offset_in(text, line)), problem);
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());

    // The banner may follow other comments. If no comment is one, the first is reported as bad.
    let mut comments = lines.clone().take_while(|line| line.starts_with('%'));
    let first_comment = comments.clone().next();
    let banner = match comments.find(|line| Banner::starts(line)).or(first_comment) {
        Some(line) => Banner::parse(line).map_err(|problem| locate(line, problem))?,
        None => Banner::default(),
    };

    let mut data_lines = lines.filter(|line| !line.starts_with('%'));
    let Some(size_line) = data_lines.next() else {
        return Err(malformed("it ends before the line that gives its size"));
    };
    let mut reader =
        EntryReader::new(text, banner, size_line).map_err(|problem| locate(size_line, problem))?;
    for line in data_lines {
        reader
            .read_line(line)
            .map_err(|problem| locate(line, problem))?;
    }
    Ok((banner, reader.finish()?))
}

struct EntryReader<'a> {
    text: &'a str,
    banner: Banner,
    list: EntryList,
    /// The number of lines that the size line promises. For a dense file it may exceed 2^64.
    promised: u128,
    seen: u128,
    /// In a dense file, the element that the next line gives.
    next_dense: Position,
}

impl<'a> EntryReader<'a> {
    fn new(text: &'a str, banner: Banner, size_line: &str) -> Result<Self, Diagnostic> {
        let (rows, columns, count) = if banner.storage == Storage::Dense {
            let [rows, columns] = split_words(size_line, "the numbers of rows and columns")?;
            (rows, columns, None)
        } else {
            let [rows, columns, count] =
                split_words(size_line, "the numbers of rows, columns and entries")?;
            (rows, columns, Some(count))
        };
        let rows = parse_in_range(rows, "number of rows", 0..=MAX_DIMENSION)?;
        let columns = parse_in_range(columns, "number of columns", 0..=MAX_DIMENSION)?;
        if banner.symmetry != Symmetry::General && rows != columns {
            return Err(malformed(format!(
                "a matrix with a symmetry is square, but this one is {rows} × {columns}"
            )));
        }
        let promised = match count {
            Some(count) => parse_in_range(count, "number of entries", 0..=MAX_DIMENSION)?.into(),
            None => dense_line_count(banner.symmetry, rows.into(), columns.into()),
        };
        Ok(EntryReader {
            text,
            banner,
            list: EntryList::new(rows, columns),
            promised,
            seen: 0,
            next_dense: first_in_column(banner.symmetry, 0),
        })
    }

    fn read_line(&mut self, line: &str) -> Result<(), Diagnostic> {
        if self.seen == self.promised {
            return Err(malformed(format!(
                "there are more entries than the {} that the header promises",
                self.promised
            )));
        }
        self.seen += 1;
        match self.banner.storage {
            Storage::Coordinate => {
                let [row, column, value] = split_words(line, "a row, a column and a value")?;
                let position = self.parse_position(row, column)?;
                self.add_entry(position, value)
            }
            Storage::Pattern => {
                let [row, column] = split_words(line, "a row and a column")?;
                let position = self.parse_position(row, column)?;
                // The column stands in for the value. Like the implied 1, it is never zero.
                self.add_entry(position, column)
            }
            Storage::Dense => {
                let [value] = split_words(line, "one value")?;
                let position = self.advance_dense();
                self.add_entry(position, value)
            }
        }
    }

    /// The file counts rows and columns from 1.
    fn parse_position(&self, row: &str, column: &str) -> Result<Position, Diagnostic> {
        Ok(Position {
            row: parse_in_range(row, "row", 1..=self.list.rows)? - 1,
            column: parse_in_range(column, "column", 1..=self.list.columns)? - 1,
        })
    }

    /// Returns the position of a dense file's next value, and moves on down its column.
    fn advance_dense(&mut self) -> Position {
        let position = self.next_dense;
        self.next_dense.row += 1;
        if self.next_dense.row >= self.list.rows {
            self.next_dense = first_in_column(self.banner.symmetry, position.column + 1);
        }
        position
    }

    /// Adds an entry, and its mirror image if the matrix has a symmetry.
    fn add_entry(&mut self, position: Position, value: &str) -> Result<(), Diagnostic> {
        let symmetry = self.banner.symmetry;
        let is_on_diagonal = position.row == position.column;
        let number = f64::from_bits(parse_scalar(value, ScalarType::F64)?);
        if symmetry == Symmetry::Skew && is_on_diagonal && number != 0.0 {
            return Err(malformed(
                "a skew-symmetric matrix has only zeros on its diagonal",
            ));
        }

        let entry = Entry {
            position,
            offset: offset_in(self.text, value),
            is_negated: false,
            is_filler: self.banner.storage == Storage::Dense && number == 0.0,
        };
        self.list.push(entry)?;
        if symmetry != Symmetry::General && !is_on_diagonal {
            self.list.push(Entry {
                position: Position {
                    row: position.column,
                    column: position.row,
                },
                is_negated: symmetry == Symmetry::Skew,
                ..entry
            })?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<EntryList, Diagnostic> {
        if self.seen < self.promised {
            return Err(malformed(format!(
                "it ends after {} of the {} entries that its header promises",
                self.seen, self.promised
            )));
        }
        self.list.sort();
        Ok(self.list)
    }
}

/// Returns how many values a dense file lists. With a symmetry it lists only the lower triangle,
/// which includes the diagonal unless the matrix is skew-symmetric.
fn dense_line_count(symmetry: Symmetry, rows: u128, columns: u128) -> u128 {
    let elements = rows * columns;
    match symmetry {
        Symmetry::General => elements,
        Symmetry::Symmetric => (elements + rows) / 2,
        Symmetry::Skew => (elements - rows) / 2,
    }
}

/// Returns the first element of a column that a dense file lists.
fn first_in_column(symmetry: Symmetry, column: u64) -> Position {
    let row = match symmetry {
        Symmetry::General => 0,
        Symmetry::Symmetric => column,
        Symmetry::Skew => column + 1,
    };
    Position { row, column }
}

/// Splits a line into exactly `N` words, before any `%` comment. `meaning` is for the error.
fn split_words<'a, const N: usize>(
    line: &'a str,
    meaning: &str,
) -> Result<[&'a str; N], Diagnostic> {
    let mut words = line
        .split_whitespace()
        .take_while(|word| !word.starts_with('%'));
    let found = std::array::from_fn(|_| words.next().unwrap_or_default());
    if found.contains(&"") || words.next().is_some() {
        return Err(malformed(format!(
            "expected {meaning}, but found {}",
            quote(line)
        )));
    }
    Ok(found)
}

fn parse_in_range(word: &str, what: &str, range: RangeInclusive<u64>) -> Result<u64, Diagnostic> {
    match parse_scalar(word, ScalarType::U64) {
        Ok(number) if range.contains(&number) => Ok(number),
        _ => Err(malformed(format!(
            "the {what} {} is not a whole number from {} to {}",
            quote(word),
            range.start(),
            range.end()
        ))),
    }
}

/// Returns the offset at which `slice`, which must be part of `text`, starts.
fn offset_in(text: &str, slice: &str) -> usize {
    slice.as_ptr().addr() - text.as_ptr().addr()
}
