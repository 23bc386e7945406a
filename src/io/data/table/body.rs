//! Converts the cells of a table's region to numbers, and checks that its rows are equally wide.

use std::ops::Range;

use super::cell::{is_missing, is_number};
use super::notation::{Cell, Notation};
use super::region::{Region, column_names, doubtful, no_numbers};
use super::rows::{Row, Rows};
use crate::base::source::{Diagnostic, quote};
use crate::base::value::parse::parse_scalar;
use crate::base::value::{Array, ScalarType};
use crate::io::data::allocate::{MAX_BYTES, MAX_GIB};
use crate::io::data::message::{on_line, quote_all, within};

/// A row that starts with one of these probably sums the others.
const TOTAL_LABELS: [&str; 4] = ["total", "totals", "sum", "grand total"];

pub const WRITE_NAN: &str =
    "write a missing float as `nan`: `na_rep=\"nan\"` in pandas, or `na=\"nan\"` in R";

pub struct Table<'a> {
    pub rows: Rows<'a>,
    pub region: Region,
}

impl<'a> Table<'a> {
    /// Returns the region as an array of rank 2.
    pub fn read_numbers(
        &self,
        ty: ScalarType,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let notation = self.infer_notation();
        // In locales that separate cells with `;`, `1.234` usually means 1234.
        let mut must_warn_of_point = self.rows.separator == ';' && !notation.is_known();
        let mut bytes = Vec::new();
        let mut height = 0;
        for row in self.data_rows() {
            self.check_width(&row)?;
            for column in self.region.columns.clone() {
                let cell = row.cell(column);
                let word = notation
                    .normalize(cell)
                    .and_then(|number| parse_scalar(&number, ty))
                    .map_err(|problem| self.in_cell(&row, column, problem))?;
                bytes.extend_from_slice(&word.to_le_bytes()[..ty.bytes()]);
                if must_warn_of_point && cell.contains('.') {
                    must_warn_of_point = false;
                    warnings.push(doubtful_point(row.line, cell));
                }
            }
            warn_if_not_data(&row, warnings);
            if bytes.len() as u64 > MAX_BYTES {
                let message = format!("it holds more than {MAX_GIB} GiB");
                return Err(Diagnostic::error("array-too-large", message));
            }
            height += 1;
        }
        if height == 0 {
            return Err(no_numbers());
        }
        Ok(Array {
            element: ty,
            shape: vec![height, self.region.columns.len() as u64],
            bytes,
        })
    }

    pub fn data_rows(&self) -> impl Iterator<Item = Row<'a>> {
        self.rows.clone().filter(move |row| {
            row.line >= self.region.first_line && (!row.is_comment || self.is_labelled_data(row))
        })
    }

    /// A label such as `#12` makes its row look like a comment. The row counts as data if the first
    /// column is not wanted, and it has the table's width and a value in the wanted column.
    pub fn is_labelled_data(&self, row: &Row) -> bool {
        let region = &self.region;
        let cell = row.cell(region.columns.start);
        let has_value = if row.starts_with_hash_label() {
            is_number(cell) || is_missing(cell) || cell.is_empty()
        } else {
            is_number(cell) && region.has_word_labels
        };
        region.columns.start > 0 && row.cells.len() == region.width && has_value
    }

    /// The wanted columns decide the notation if they can, since the others may hold anything.
    fn infer_notation(&self) -> Notation<'a> {
        let notation = self.infer_notation_from(self.region.columns.clone());
        if notation.is_known() || !self.region.is_named_column {
            notation
        } else {
            self.infer_notation_from(0..self.region.width)
        }
    }

    fn infer_notation_from(&self, columns: Range<usize>) -> Notation<'a> {
        // Reading will stop at a ragged row, whose cells may be in the wrong columns anyway.
        let rows = self
            .data_rows()
            .take_while(|row| self.check_width(row).is_ok());
        Notation::infer(rows.flat_map(|row| {
            columns.clone().map(move |column| Cell {
                line: row.line,
                text: row.cell(column),
            })
        }))
    }

    /// Empty cells at the end of a row count only as far as the table's width.
    fn check_width(&self, row: &Row) -> Result<(), Diagnostic> {
        let Region {
            width, width_line, ..
        } = self.region;
        let found = row.width().max(row.cells.len().min(width));
        if found == width {
            return Ok(());
        }
        let message = format!("it has {found} cell(s), but line {width_line} has {width}");
        let help = match self.rows.separator {
            ',' if found > width => {
                "a cell with a comma in it needs quotes, or `;` between the cells"
            }
            ',' if width == 2 => {
                "every row needs both cells; if the commas are decimal marks, name the column above"
            }
            _ => "every row needs a cell in each column; start a title or a remark with `#`",
        };
        let problem = Diagnostic::error("ragged-array", message).help(help);
        Err(on_line(row.line, problem))
    }

    /// Adds the position of a cell to its error, and a help that suits its contents.
    fn in_cell(&self, row: &Row, column: usize, problem: Diagnostic) -> Diagnostic {
        let cell = row.cell(column);
        let problem = if cell.is_empty() || is_missing(cell) {
            problem.help("this value is missing").help(WRITE_NAN)
        } else if is_number(cell) {
            problem
        } else {
            self.suggest_columns(problem)
        };
        within(format!("line {}, column {}", row.line, column + 1), problem)
    }

    /// Adds a help that lists the columns, if there are several and the user has picked none.
    pub fn suggest_columns(&self, problem: Diagnostic) -> Diagnostic {
        let names = column_names(&self.rows);
        if self.region.is_named_column || names.len() < 2 {
            return problem;
        }
        let names = quote_all(names);
        problem.help(format!(
            "`:NAME` after the file picks one of its columns: {names}"
        ))
    }
}

fn doubtful_point(line: usize, cell: &str) -> Diagnostic {
    let message = format!(
        "{} is read with a decimal point, not as thousands",
        quote(cell)
    );
    doubtful(line, message).help("separate the cells with `,` to make that plain")
}

/// Warns of a row that was read as data, but may be a total or a comment.
fn warn_if_not_data(row: &Row, warnings: &mut Vec<Diagnostic>) {
    let label = row.cell(0);
    if TOTAL_LABELS
        .iter()
        .any(|word| label.eq_ignore_ascii_case(word))
    {
        let message = format!("the row {} is read like any other", quote(label));
        warnings.push(doubtful(row.line, message).help("take it out if it sums the others"));
    }
    if row.is_comment {
        let message = "it starts with `#`, but is read, since it has the cells of a row";
        warnings.push(doubtful(row.line, message).help("take it out if it is a comment"));
    }
}
