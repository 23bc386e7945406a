//! Reads tables of numbers as people and spreadsheets save them: `.csv`, `.tsv` and `.txt`.
//!
//! Such a file does not say how it is written, so reading takes four steps:
//! 1. `separator` infers what separates the cells, and `rows` splits the text at it.
//! 2. `region` finds the rows and columns that hold the numbers, below any titles and headings.
//! 3. `notation` infers whether the decimal mark is a point or a comma.
//! 4. `body` converts each cell of the region.
//!
//! Below the headings, only empty rows and comments are skipped. Text that could be read in two
//! ways is refused with its line, and a likely but unsure choice gives the warning
//! `doubtful-table`. `tests/cli/tables.rs` has a case for each rule.

mod body;
mod cell;
mod notation;
mod region;
mod rows;
mod separator;

use self::body::Table;
use super::expected::Expected;
use super::format::TableFormat;
use crate::base::source::Diagnostic;
use crate::base::value::Array;

const MAX_WARNINGS: usize = 4;

/// Returns whether `text` has more letters than digits, and no row of numbers.
pub fn is_prose(text: &str) -> bool {
    let letters = text.chars().filter(|&c| cell::is_letter(c)).count();
    let digits = text.chars().filter(|c| c.is_numeric()).count();
    letters > digits
        && !separator::detect(text)
            .sample()
            .any(|row| row.is_all_numbers())
}

/// Reads the column with the given name, or else the whole table.
pub fn read(
    text: &str,
    format: TableFormat,
    column: Option<&str>,
    expected: Expected,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Array, Diagnostic> {
    let hints = separator::Hints {
        format,
        is_column_named: column.is_some(),
        is_vector_expected: expected.rank == 1,
    };
    let rows = separator::split_into_rows(text, hints);
    let region = match column {
        Some(name) => region::find_column(&rows, name)?,
        None => region::find_whole_table(&rows, warnings)?,
    };
    let table = Table { rows, region };
    let matrix = table.read_numbers(expected.element, warnings)?;
    warnings.truncate(MAX_WARNINGS);

    let height = matrix.shape[0];
    let width = matrix.shape[1];
    let shape = match expected.rank {
        0 if height * width == 1 => Vec::new(),
        1 if height == 1 || width == 1 => vec![height * width],
        2 => vec![height, width],
        _ => {
            let problem = expected.wrong_rank(&format!("a table of {height} × {width} numbers"));
            let mut problem = table.suggest_columns(problem);
            if table.rows.separator == ',' && width == 2 {
                let help = "if the commas are decimal marks, put a name above the column";
                problem = problem.help(help);
            }
            return Err(problem);
        }
    };
    Ok(Array { shape, ..matrix })
}
