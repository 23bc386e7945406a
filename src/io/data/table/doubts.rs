//! Warns of what the region leaves out, or takes in, where another tool would have meant otherwise.
//!
//! A spreadsheet's empty row and pandas' row of missing values are the same text. So are a row of
//! data `0,1,2` and the heading that pandas gives to unnamed columns. No rule can tell them apart,
//! so the plainer reading is taken, and the user is told.

use super::body::{Table, WRITE_NAN};
use super::cell::is_number;
use super::region::{WITHOUT_ROW_NAMES, doubtful};
use super::rows::Row;
use crate::base::source::{Diagnostic, quote};
use crate::io::data::format::TableFormat;

impl Table<'_> {
    /// Warns of the first row that is as wide as the table and has only empty cells.
    pub fn doubt_empty_rows(&self) -> Option<Diagnostic> {
        let has_no_value = |line: &str| !line.contains(char::is_alphanumeric);
        if !self.rows.has_line(has_no_value) {
            return None;
        }
        let width = self.region.width;
        // Empty lines after a single column, or after its title, are too common to mean anything.
        let lines = if width == 1 {
            let is_name = |row: &Row| row.line == 1 && !row.text.contains(' ');
            let name = self.rows_above().last().filter(is_name);
            let start = name.map_or(self.region.first_line, |name| name.line);
            start..self.data_rows().last()?.line
        } else {
            self.heading_line().unwrap_or(0)..usize::MAX
        };
        let has_every_cell = |row: &Row| row.text.matches(self.rows.separator).count() + 1 == width;
        let mut empty_rows = self
            .rows
            .with_empty_rows()
            .filter(|row| row.is_empty() && !row.is_comment)
            .filter(|row| lines.contains(&row.line) && has_every_cell(row));
        let first = empty_rows.next()?;
        let message = match empty_rows.count() {
            0 => "it is skipped as empty, but may be a row of missing values".to_owned(),
            more => format!("it and {more} more are skipped as empty, but may be missing values"),
        };
        Some(doubtful(first.line, message).help(WRITE_NAN))
    }

    /// Returns the line of the last row above the region that is no comment.
    fn heading_line(&self) -> Option<usize> {
        self.rows_above().last().map(|row| row.line)
    }

    fn rows_above(&self) -> impl Iterator<Item = Row<'_>> {
        let rows = self.rows.clone().filter(|row| !row.is_comment);
        rows.take_while(|row| row.line < self.region.first_line)
    }

    /// Warns of empty columns at either side, if no heading shows that they are not the table's.
    /// One separator at the end of a row is a common way to end it, and is no column.
    pub fn doubt_empty_columns(&self) -> Option<Diagnostic> {
        let columns = &self.region.columns;
        let has_heading = self.rows_above().any(|row| row.width() >= columns.end);
        if has_heading || self.region.is_named_column {
            return None;
        }
        let has_empty_last_column = |row: Row| {
            let empty_cells = row.cells.len().saturating_sub(columns.end);
            empty_cells > 1 || (empty_cells == 1 && row.text.ends_with("\"\""))
        };
        let side = if columns.start > 0 && self.data_rows().all(|row| row.indent() > 0) {
            "first"
        } else if self.data_rows().all(has_empty_last_column) {
            "last"
        } else {
            return None;
        };
        let message = format!("the {side} column is skipped as empty, but may be missing values");
        Some(doubtful(self.region.first_line, message).help(WRITE_NAN))
    }

    /// Warns of the first skipped comment that looks like a row with a label such as `#101`.
    pub fn doubt_comments(&self) -> Option<Diagnostic> {
        if !self.rows.has_line(|line| line.contains('#')) {
            return None;
        }
        // If even the names are in a comment, then `# ` marks the file's words and starts no label.
        let has_labels = self.heading_line().is_some()
            && (self.region.is_named_column || self.region.columns.start > 0);
        let looks_like_data = |row: &Row| {
            (has_labels || row.starts_with_hash_label())
                && row.cells.len() == self.region.width
                && is_number(row.cell(self.region.width - 1))
        };
        let start = self.heading_line().unwrap_or(0);
        let row = self.rows.clone().find(|row| {
            row.is_comment
                && row.line > start
                && !self.is_labelled_data(row)
                && looks_like_data(row)
        })?;
        let message = "it is skipped as a comment, but has the cells of a row";
        Some(doubtful(row.line, message).help("if it is a row, put its first cell in quotes"))
    }

    /// Warns of a first line `0,1,2`. In a `.txt` file, which is seldom from pandas and often
    /// starts so, the rows below it must all be floats.
    pub fn doubt_first_row(&self, format: TableFormat) -> Option<Diagnostic> {
        let mut rows = self.data_rows();
        let first = rows.next()?;
        let mut below = rows.peekable();
        below.peek()?;
        let is_floats = |row: Row| row.filled_cells().all(|cell| cell.parse::<i64>().is_err());
        let may_be_heading = first.line == 1
            && first.counts_columns_from(0)
            && (format != TableFormat::Txt || below.all(is_floats));
        if !may_be_heading {
            return None;
        }
        let row = quote(first.text);
        let message = format!("{row} is read as data, but may be the heading that pandas writes");
        let warning = doubtful(first.line, message)
            .help("if it is a heading, pick a column as in `:0`, or save with `header=False`")
            .help("if it is data, put a line of names or a `#` comment above it");
        Some(warning)
    }

    /// Warns of a first column `"1"`, `"2"` and so on beside bare numbers, which R writes even
    /// when it writes no heading.
    pub fn doubt_first_column(&self) -> Option<Diagnostic> {
        let is_named_by_r = |(row, number): (Row, usize)| {
            let rest = row.text.strip_prefix(&format!("\"{number}\""));
            rest.is_some_and(|rest| !rest.contains('"'))
        };
        let columns = &self.region.columns;
        if columns.start > 0 || columns.len() < 2 || !self.data_rows().zip(1..).all(is_named_by_r) {
            return None;
        }
        let message = "the first column is read as data, but may be the row names that R writes";
        Some(doubtful(self.region.first_line, message).help(WITHOUT_ROW_NAMES))
    }

    /// Warns if a `.txt` file is more words than table, or has any words and may be meant as bytes.
    pub fn doubt_prose(&self, may_be_bytes: bool) -> Option<Diagnostic> {
        let first = self.rows.clone().next()?;
        let lines_of_words = self.rows_above().count();
        let is_mostly_words = self.data_rows().take(lines_of_words).count() < lines_of_words;
        let has_words = || {
            let mut rows = self.rows.clone();
            rows.any(|row| row.is_comment || !row.is_all_numbers())
        };
        if self.region.is_named_column || !(is_mostly_words || (may_be_bytes && has_words())) {
            return None;
        }
        let message = "it is read as a table of numbers, and its words are skipped";
        let help = "if it is text, `:bytes` after the file gives its bytes to a `[u8]`";
        Some(doubtful(first.line, message).help(help))
    }
}
