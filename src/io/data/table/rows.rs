//! Splits text into rows of cells, at a given separator.
//!
//! The `csv` crate cannot do this job, because typed tables go beyond RFC 4180. Here a quoted cell
//! may have spaces around it, a run of spaces and tabs may be one separator, and a quote counts
//! only if it encloses the whole cell. `csv` would split the first at its commas, and would let a
//! stray opening quote swallow the rows below it. The tests at the end show each case.

use super::cell::{is_missing, is_number, is_spreadsheet_error, resembles_number};

/// The number of rows from which the separator and the headings are inferred.
pub const SAMPLE_ROWS: usize = 500;

/// The separator that stands for any run of spaces and tabs.
pub const SPACES: char = ' ';

/// The separator that makes each line one cell.
pub const WHOLE_LINES: char = '\n';

#[derive(Clone)]
pub struct Row<'a> {
    /// The line on which the row starts, counted from 1.
    pub line: usize,
    /// The row as the file has it, without its line end.
    pub text: &'a str,
    /// The cells, trimmed and without enclosing quotes. A quote inside one is still doubled.
    pub cells: Vec<&'a str>,
    /// Whether the line starts with `#`, which is then not part of the first cell, or is the fence
    /// of a Markdown code block. A comment is split into cells too, as it may name the columns.
    pub is_comment: bool,
}

impl<'a> Row<'a> {
    /// Returns the number of cells, not counting empty ones at the end.
    pub fn width(&self) -> usize {
        self.cells
            .iter()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1)
    }

    /// Returns the number of empty cells at the start.
    pub fn indent(&self) -> usize {
        self.cells.iter().take_while(|cell| cell.is_empty()).count()
    }

    pub fn filled_cells(&self) -> impl Iterator<Item = &'a str> {
        self.cells.iter().copied().filter(|cell| !cell.is_empty())
    }

    /// A cell past the end of the row is empty.
    pub fn cell(&self, column: usize) -> &'a str {
        self.cells.get(column).copied().unwrap_or_default()
    }

    pub fn has_number(&self) -> bool {
        self.filled_cells().any(is_number)
    }

    pub fn is_all_numbers(&self) -> bool {
        self.width() > 0 && self.filled_cells().all(is_number)
    }

    pub fn has_value(&self) -> bool {
        self.has_number() || self.filled_cells().any(is_missing)
    }

    /// Returns whether the row is words: it has no number or missing value, and at least one cell
    /// that does not even resemble a number.
    pub fn is_words(&self) -> bool {
        !self.has_value() && !self.filled_cells().all(resembles_number)
    }

    /// pandas writes a missing value in a single column as `""`, so that row is not empty.
    pub fn is_empty(&self) -> bool {
        self.width() == 0 && self.text != "\"\""
    }

    /// Returns whether the row starts like `#101`, and not like `# a remark`.
    pub fn starts_with_hash_label(&self) -> bool {
        let after_hash = self.text.strip_prefix('#');
        after_hash.is_some_and(|rest| !rest.starts_with([' ', '\t', '#']))
    }

    /// Returns whether the cells from `first` on are 0, 1, 2 and so on, as pandas names columns.
    pub fn counts_columns_from(&self, first: usize) -> bool {
        let mut numbered = self.cells[first..].iter().enumerate();
        numbered.all(|(number, cell)| *cell == number.to_string())
    }

    pub fn is_directly_above(&self, other: &Row) -> bool {
        self.line + 1 == other.line
    }
}

/// An iterator over the rows that are not empty. It is cheap to clone, so each pass over a table
/// splits the text again, and the rows are never all in memory at once.
#[derive(Clone)]
pub struct Rows<'a> {
    rest: &'a str,
    /// The line on which `rest` starts.
    line: usize,
    /// An ASCII character, [`SPACES`] or [`WHOLE_LINES`].
    pub separator: char,
}

impl<'a> Rows<'a> {
    /// `text` must have LF line ends.
    pub fn new(text: &'a str, separator: char) -> Rows<'a> {
        Rows {
            rest: text,
            line: 1,
            separator,
        }
    }

    /// Returns the rows after a first line such as `sep=;`, by which Excel declares the separator.
    pub fn after_declaration(text: &'a str) -> Option<Rows<'a>> {
        let mut characters = text.strip_prefix("sep=")?.chars();
        let separator = characters.next().filter(char::is_ascii)?;
        Some(Rows {
            rest: characters.as_str().strip_prefix('\n')?,
            line: 2,
            separator,
        })
    }

    pub fn separated_by(self, separator: char) -> Rows<'a> {
        Rows { separator, ..self }
    }

    /// Returns the first rows that are not comments.
    pub fn sample(&self) -> impl Iterator<Item = Row<'a>> + use<'a> {
        self.clone().filter(|row| !row.is_comment).take(SAMPLE_ROWS)
    }

    /// Returns whether some line passes `test`. This is much quicker than splitting the rows.
    pub fn has_line(&self, test: impl Fn(&str) -> bool) -> bool {
        self.rest.lines().any(test)
    }

    /// Returns every row, even the empty ones.
    pub fn with_empty_rows(&self) -> impl Iterator<Item = Row<'a>> + use<'a> {
        let mut rows = self.clone();
        std::iter::from_fn(move || (!rows.rest.is_empty()).then(|| rows.take_row()))
    }

    fn take_row(&mut self) -> Row<'a> {
        let start = self.rest;
        let line = self.line;
        let is_comment = self.take_comment_mark();
        let (this_line, after_line) = self
            .rest
            .split_at(self.rest.find('\n').unwrap_or(self.rest.len()));
        // A comment or a remark always ends with its line, even inside quotes.
        let within_line = if is_comment {
            Some(this_line)
        } else {
            self.before_remark(this_line)
        };
        let cells = match within_line {
            Some(text) => {
                self.rest = after_line;
                Rows::new(text, self.separator).take_cells()
            }
            None => self.take_cells(),
        };
        let text = &start[..start.len() - self.rest.len()];
        self.rest = self.rest.strip_prefix('\n').unwrap_or(self.rest);
        self.line += 1;
        Row {
            line,
            text,
            cells,
            is_comment,
        }
    }

    /// Returns the text before the remark in a line such as `1,2  # first`, if it has one. The `#`
    /// must follow a number and have a space on both sides, which a label seldom has.
    fn before_remark(&self, line: &'a str) -> Option<&'a str> {
        let (before, after) = line.split_once('#')?;
        let is_mark = before.ends_with([' ', '\t']) && after.starts_with(' ');
        let is_in_cell = before.matches('"').count() % 2 == 1
            || (self.separator == '\t' && after.contains('\t'));
        let before = before.trim_end();
        let mut words = before.rsplit([' ', '\t', self.separator]);
        let follows_number = words.find(|word| !word.is_empty()).is_some_and(is_number);
        (is_mark && follows_number && !is_in_cell).then_some(before)
    }

    fn take_cells(&mut self) -> Vec<&'a str> {
        let mut cells = Vec::new();
        loop {
            self.skip_padding();
            let quoted = self.take_quoted_cell();
            cells.push(quoted.unwrap_or_else(|| self.take_plain_cell()).trim());
            if !self.take_separator() {
                return cells;
            }
        }
    }

    /// Returns whether the line is a comment, and consumes its first character if so.
    fn take_comment_mark(&mut self) -> bool {
        self.skip_padding();
        let starts_with_error = || is_spreadsheet_error(self.clone().take_plain_cell().trim());
        let is_comment =
            self.rest.starts_with("```") || (self.rest.starts_with('#') && !starts_with_error());
        if is_comment {
            self.rest = &self.rest[1..];
        }
        is_comment
    }

    /// Consumes the separator after a cell, and returns whether the row has another cell.
    fn take_separator(&mut self) -> bool {
        if self.separator == SPACES {
            self.skip_padding();
        }
        if self.rest.is_empty() || self.rest.starts_with('\n') {
            return false;
        }
        if self.separator != SPACES {
            self.rest = &self.rest[1..];
        }
        true
    }

    /// Consumes a cell that is wholly in quotes, if one comes next. It may span lines.
    fn take_quoted_cell(&mut self) -> Option<&'a str> {
        let inside = self.rest.strip_prefix('"')?;
        let mut end = inside.find('"')?;
        // A doubled quote stands for one quote, and does not close the cell.
        while inside[end + 1..].starts_with('"') {
            end += 2 + inside[end + 2..].find('"')?;
        }
        let after = inside[end + 1..].trim_start_matches(|c| c == ' ' && !self.ends_cell(c));
        if after.starts_with(|c| !self.ends_cell(c)) {
            return None;
        }
        let cell = &inside[..end];
        self.rest = after;
        self.line += cell.matches('\n').count();
        Some(cell)
    }

    fn take_plain_cell(&mut self) -> &'a str {
        let end = self.rest.find(|c| self.ends_cell(c));
        let (cell, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        cell
    }

    /// Skips spaces, and tabs too unless they are the separator.
    fn skip_padding(&mut self) {
        let is_padding = |c| c == ' ' || (c == '\t' && self.separator != '\t');
        self.rest = self.rest.trim_start_matches(is_padding);
    }

    fn ends_cell(&self, c: char) -> bool {
        c == self.separator || c == '\n' || (self.separator == SPACES && c == '\t')
    }
}

impl<'a> Iterator for Rows<'a> {
    type Item = Row<'a>;

    fn next(&mut self) -> Option<Row<'a>> {
        while !self.rest.is_empty() {
            let row = self.take_row();
            if !row.is_empty() {
                return Some(row);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(text: &str, separator: char) -> Vec<Vec<&str>> {
        Rows::new(text, separator).map(|row| row.cells).collect()
    }

    #[test]
    fn a_quoted_cell_may_have_spaces_around_it() {
        assert_eq!(cells("1, \"1,250.5\" ,2", ','), [["1", "1,250.5", "2"]]);
    }

    #[test]
    fn a_run_of_spaces_and_tabs_is_one_separator() {
        assert_eq!(cells("  \"a b\" \t 1\t2 ", SPACES), [["a b", "1", "2"]]);
    }

    #[test]
    fn a_stray_quote_swallows_no_rows() {
        assert_eq!(
            cells("1,\"tea\n2,jam\n", ','),
            [["1", "\"tea"], ["2", "jam"]]
        );
    }
}
