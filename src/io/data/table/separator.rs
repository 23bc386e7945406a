//! Infers what separates the cells of a table, from a sample of its rows.
//!
//! The extension is not trusted, since a `.csv` file has semicolons in many locales. Each candidate
//! is tried instead, and is scored by how much of the text it turns into numbers.

use std::cmp::Reverse;

use super::cell::is_number;
use super::rows::{Row, Rows, SPACES, WHOLE_LINES};
use crate::io::data::format::TableFormat;

/// A tie goes to the earlier candidate.
pub const CANDIDATES: [char; 5] = ['\t', ';', '|', ',', SPACES];

/// What is known about a table apart from its text.
#[derive(Clone, Copy)]
pub struct Hints {
    pub format: TableFormat,
    pub is_column_named: bool,
    pub is_vector_expected: bool,
}

pub fn split_into_rows(text: &str, hints: Hints) -> Rows<'_> {
    let rows = detect(text);
    // `1,5` above `2` is either one column with a decimal comma, or a table with a cell missing.
    // The scores cannot tell these apart, so the hints decide whenever commas are involved.
    let has_comma = |row: Row| row.has_number() && row.cell(0).contains(',');
    let has_commas =
        rows.separator == ',' || (rows.separator == WHOLE_LINES && rows.sample().any(has_comma));
    if !has_commas {
        rows
    } else if is_column_of_decimal_commas(text, hints) {
        Rows::new(text, WHOLE_LINES)
    } else {
        rows.separated_by(',')
    }
}

/// Chooses a separator from the text alone. One that Excel's `sep=;` line declares is obeyed.
/// Otherwise a candidate that splits every row alike wins, and then the one with the best score.
pub fn detect(text: &str) -> Rows<'_> {
    if let Some(rows) = Rows::after_declaration(text) {
        return rows;
    }
    let best = CANDIDATES
        .into_iter()
        .map(|separator| Rows::new(text, separator))
        .map(|rows| (score(&rows), rows))
        .filter(|(score, _)| *score > 0)
        .min_by_key(|(score, rows)| (!splits_rows_alike(rows), Reverse(*score)));
    let Some((_, rows)) = best else {
        return Rows::new(text, SPACES);
    };

    // If spaces split no row of numbers, there is one column, and its name may contain spaces.
    let has_several_numbers = |row: Row| row.cells.len() > 1 && row.is_all_numbers();
    if rows.separator == SPACES && !rows.sample().any(has_several_numbers) {
        Rows::new(text, WHOLE_LINES)
    } else {
        rows
    }
}

/// Counts the digits and letters that are in numbers when the text is split into these rows.
fn score(rows: &Rows) -> usize {
    // Spaces also split the sentences of a title, so for them only rows of numbers count. For
    // another separator, a row counts if that separator occurs in it.
    let counts = |row: &Row| match rows.separator {
        SPACES => row.is_all_numbers(),
        _ => row.cells.len() > 1,
    };
    rows.sample()
        .filter(counts)
        .flat_map(|row| row.cells)
        .filter(|cell| is_number(cell))
        .map(|cell| cell.bytes().filter(u8::is_ascii_alphanumeric).count())
        .sum()
}

/// Returns whether a tab, `;` or `|` splits every row into the same number of cells, at least two.
/// Commas and spaces occur inside cells too, so for them that would prove nothing.
fn splits_rows_alike(rows: &Rows) -> bool {
    if [',', SPACES].contains(&rows.separator) {
        return false;
    }
    let count = rows.sample().next().map_or(0, |row| row.cells.len());
    // In `1,<tab>2` the comma is the separator, and the tab is only padding.
    let has_trailing_comma = |row: &Row| row.filled_cells().any(|cell| cell.ends_with(','));
    count > 1
        && rows
            .sample()
            .all(|row| row.cells.len() == count && !has_trailing_comma(&row))
}

/// Returns whether lines such as `1,5` are one number each, and not two cells. They are if one name
/// stands above them and one column is wanted, or if they are all that a `.tsv` file holds.
fn is_column_of_decimal_commas(text: &str, hints: Hints) -> bool {
    let lines: Vec<Row> = Rows::new(text, WHOLE_LINES).sample().collect();
    let Some(first_number) = lines.iter().position(Row::has_number) else {
        return false;
    };
    let (headings, numbers) = lines.split_at(first_number);
    if !numbers.iter().all(Row::has_number) {
        return false;
    }
    match headings.last() {
        Some(heading) => {
            let is_one_name = !heading.cell(0).contains(',');
            // A single line `1,5` could as well be a vector of two elements.
            let is_column_wanted =
                hints.is_column_named || (hints.is_vector_expected && numbers.len() > 1);
            is_one_name && is_column_wanted
        }
        None => hints.format == TableFormat::Tsv,
    }
}
