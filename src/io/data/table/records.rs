//! Reads a table in which each row is a record of whole numbers, under a heading that names them.
//!
//! The wanted columns may stand in any order and among others, and their names may be in any case.
//! The heading settles the separator: it is the one that sets the most of those names apart.

use super::notation::{Cell, Notation, is_numeral};
use super::rows::{Row, Rows, SAMPLE_ROWS};
use super::separator::CANDIDATES;
use crate::base::source::{Diagnostic, quote};
use crate::base::value::ScalarType;
use crate::base::value::parse::parse_scalar;
use crate::io::data::message::{malformed, on_line, quote_all, within};

/// A column that the table must have.
#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    /// An integer type.
    ty: ScalarType,
}

impl Field {
    pub const fn new(name: &'static str, ty: ScalarType) -> Field {
        Field { name, ty }
    }
}

/// Calls `accept` with the numbers of each row, in the order of `fields`. Every error about a row
/// names its line, and so do those of `accept`.
pub fn read_records<const N: usize>(
    text: &str,
    fields: [Field; N],
    mut accept: impl FnMut([u64; N]) -> Result<(), Diagnostic>,
) -> Result<(), Diagnostic> {
    let table = Records::find(text, &fields)?;
    let notation = table.infer_notation();
    for row in table.data_rows() {
        table.check_width(&row)?;
        let mut numbers = [0; N];
        for (index, field) in fields.iter().enumerate() {
            let cell = row.cell(table.columns[index]);
            let place = || format!("line {}, column `{}`", row.line, field.name);
            numbers[index] = table
                .parse(cell, field.ty, &notation)
                .map_err(|problem| within(place(), problem))?;
        }
        accept(numbers).map_err(|problem| on_line(row.line, problem))?;
    }
    Ok(())
}

struct Records<'a> {
    rows: Rows<'a>,
    heading: Row<'a>,
    /// The column of each field.
    columns: Vec<usize>,
}

impl<'a> Records<'a> {
    fn find(text: &'a str, fields: &[Field]) -> Result<Records<'a>, Diagnostic> {
        let names = || fields.iter().map(|field| field.name);
        let wanted = || format!("the heading must name the columns {}", quote_all(names()));
        let Some((rows, heading)) = likeliest_heading(text, fields) else {
            let is_empty = text.trim().is_empty();
            let message = if is_empty {
                "it is empty"
            } else {
                "it has no heading"
            };
            return Err(malformed(message).help(wanted()));
        };

        let mut columns = Vec::new();
        for name in names() {
            let message = match columns_named(&heading, name)[..] {
                [column] => {
                    columns.push(column);
                    continue;
                }
                [] => format!("the heading has no column `{name}`"),
                _ => format!("the heading has more than one column `{name}`"),
            };
            let found = format!("its columns: {}", quote_all(heading.filled_cells()));
            let problem = malformed(message).help(found).help(wanted());
            return Err(on_line(heading.line, problem));
        }

        // Titles above the heading are skipped, but a record must not be lost with them.
        let mut above = rows.sample().take_while(|row| row.line < heading.line);
        let is_record = |row: &Row| columns.iter().all(|&it| is_numeral(row.cell(it)));
        if let Some(row) = above.find(is_record) {
            let message = format!("it is a row above the heading on line {}", heading.line);
            let problem = malformed(message).help("move the heading to the top");
            return Err(on_line(row.line, problem));
        }
        Ok(Records {
            rows,
            heading,
            columns,
        })
    }

    /// The heading comes again where two files were joined.
    fn data_rows(&self) -> impl Iterator<Item = Row<'a>> {
        self.rows.clone().filter(|row| {
            row.line > self.heading.line && !row.is_comment && row.cells != self.heading.cells
        })
    }

    fn infer_notation(&self) -> Notation<'a> {
        Notation::infer(self.data_rows().flat_map(|row| {
            self.columns.iter().map(move |&column| Cell {
                line: row.line,
                text: row.cell(column),
            })
        }))
    }

    /// With a cell too many or too few, the others may stand in the wrong columns.
    fn check_width(&self, row: &Row) -> Result<(), Diagnostic> {
        let width = self.heading.width();
        if row.width() <= width && width <= row.cells.len() {
            return Ok(());
        }
        let message = format!(
            "it has {} cell(s), but the heading on line {} has {width}",
            row.width(),
            self.heading.line
        );
        let help = "every row needs a cell in each column; start a remark with `#`";
        let problem = Diagnostic::error("ragged-array", message).help(help);
        Err(on_line(row.line, problem))
    }

    fn parse(
        &self,
        cell: &'a str,
        ty: ScalarType,
        notation: &Notation<'a>,
    ) -> Result<u64, Diagnostic> {
        if cell.is_empty() {
            return Err(malformed("the value is missing"));
        }
        // Where commas do not separate the cells, `1.000` may well be a thousand.
        let has_doubtful_point = self.rows.separator != ',' && !notation.is_known();
        if has_doubtful_point && cell.contains('.') && is_numeral(cell) {
            let message = format!(
                "{} could have a decimal mark, or a mark between thousands",
                quote(cell)
            );
            let help = "save the numbers with digits alone";
            return Err(Diagnostic::error("ambiguous-table", message).help(help));
        }
        parse_scalar(&notation.normalize(cell)?, ty)
    }
}

/// Returns the row that names the most fields, and the rows under the separator that makes it so.
/// It may be a comment, as NumPy writes it, unless another row names as many.
fn likeliest_heading<'a>(text: &'a str, fields: &[Field]) -> Option<(Rows<'a>, Row<'a>)> {
    let splits = match Rows::after_declaration(text) {
        Some(rows) => vec![rows],
        None => CANDIDATES.map(|it| Rows::new(text, it)).to_vec(),
    };
    let mut best = None;
    let mut best_score = (0, true);
    for rows in splits {
        for row in rows.clone().take(SAMPLE_ROWS) {
            let is_named = |field: &&Field| !columns_named(&row, field.name).is_empty();
            let score = (fields.iter().filter(is_named).count(), !row.is_comment);
            if score > best_score {
                best_score = score;
                best = Some((rows.clone(), row));
            }
        }
    }
    best
}

fn columns_named(heading: &Row, name: &str) -> Vec<usize> {
    let has_name = |&column: &usize| heading.cell(column).eq_ignore_ascii_case(name);
    (0..heading.cells.len()).filter(has_name).collect()
}
