//! Reads tables of numbers as people and spreadsheets save them: `.csv`, `.tsv` and `.txt`.
//!
//! Such a file does not say how it is written, so reading takes five steps:
//! 1. `separator` infers what separates the cells, and `rows` splits the text at it.
//! 2. `region` finds the rows and columns that hold the numbers, below any titles and headings,
//!    and beside any `row_names`.
//! 3. `notation` infers whether the decimal mark is a point or a comma.
//! 4. `body` converts each cell of the region.
//! 5. `doubts` looks for what was skipped but may be data, and the reverse.
//!
//! Below the headings, only empty rows and comments are skipped. Text that could be read in two
//! ways is refused with its line, and a likely but unsure choice gives the warning
//! `doubtful-table`. `tests/cli/tables.rs` has a case for each rule.
//!
//! `records` reads a table whose columns are known beforehand, from the same rows and notation.

mod body;
mod cell;
mod doubts;
mod notation;
mod records;
mod region;
mod row_names;
mod rows;
mod separator;

pub use self::records::{Field, read_records};

use self::body::Table;
use self::rows::{Row, Rows};
use super::expected::Expected;
use super::format::TableFormat;
use crate::base::source::Diagnostic;
use crate::base::value::{Array, ScalarType};

const MAX_WARNINGS: usize = 4;

/// Returns whether `text` has more letters than digits, and either no row of numbers or a few among
/// many words.
pub fn is_prose(text: &str) -> bool {
    const LETTERS_PER_DIGIT: usize = 4;
    let letters = text.chars().filter(|&c| cell::is_letter(c)).count();
    let digits = text.chars().filter(|c| c.is_numeric()).count();
    let (numbers, others): (Vec<Row>, Vec<Row>) = separator::detect(text)
        .sample()
        .partition(Row::is_all_numbers);
    if numbers.is_empty() {
        letters > digits
    } else {
        others.len() > numbers.len() && letters > LETTERS_PER_DIGIT * digits
    }
}

/// Returns whether the text has a column of this name. Any sentence would pass for a heading, so in
/// a `.txt` file the column must also hold numbers.
pub fn has_column(text: &str, format: TableFormat, name: &str) -> bool {
    let table = find_column(text, separator::detect(text), name, &mut Vec::new());
    table.is_ok_and(|table| {
        format != TableFormat::Txt || table.read_numbers(ScalarType::F64, &mut Vec::new()).is_ok()
    })
}

/// Finds a column. If the likeliest separator does not give its name, another one may: cells such
/// as `10;20;30` outweigh the commas between them.
fn find_column<'a>(
    text: &'a str,
    likeliest: Rows<'a>,
    name: &str,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Table<'a>, Diagnostic> {
    let mut find_in = |rows: Rows<'a>| {
        let region = region::find_column(&rows, name, warnings)?;
        Ok(Table { rows, region })
    };
    find_in(likeliest).or_else(|problem: Diagnostic| {
        let others = separator::CANDIDATES.map(|separator| Rows::new(text, separator));
        let splits_evenly = |rows: &Rows| {
            let last = rows.clone().take(rows::SAMPLE_ROWS).last();
            let region = region::find_column(rows, name, &mut Vec::new()).ok();
            region
                .zip(last)
                .is_some_and(|(region, last)| region.width > 1 && region.width == last.cells.len())
        };
        others
            .into_iter()
            .find(splits_evenly)
            .map_or(Err(problem), find_in)
    })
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
    let table = match column {
        Some(name) => find_column(text, rows, name, warnings)?,
        None => {
            let region = region::find_whole_table(&rows, warnings)?;
            Table { rows, region }
        }
    };
    let matrix = table.read_numbers(expected.element, warnings)?;
    // These come first, so that they are not among those that are cut off.
    let doubts = [
        table.doubt_first_row(format),
        table.doubt_first_column(),
        table.doubt_empty_rows(),
        table.doubt_empty_columns(),
        table.doubt_comments(),
        (format == TableFormat::Txt)
            .then(|| table.doubt_prose(expected.is_bytes()))
            .flatten(),
    ];
    warnings.splice(0..0, doubts.into_iter().flatten());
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
