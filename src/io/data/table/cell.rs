//! Classifies the text of one cell: as a number, a missing value, a mistyped number or a word.

use super::notation::is_numeral;

const MISSING_VALUES: [&str; 7] = ["na", "n/a", "<na>", "null", "none", "missing", "?"];

/// A spreadsheet's "not available" in several languages. Its other errors end in `!` or `?`.
const NOT_AVAILABLE: [&str; 5] = ["#N/A", "#N/D", "#N/B", "#NV", "#NA"];

/// What stands in for a number in a printed table: a hyphen, an en or em dash, dots, or `###`.
const PLACEHOLDERS: [char; 5] = ['-', '\u{2013}', '\u{2014}', '.', '#'];

/// Returns whether the cell is a `bool`, or a number with either decimal mark.
pub fn is_number(cell: &str) -> bool {
    is_numeral(cell) || cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false")
}

/// Returns whether the cell is an error such as `#N/A` or `#DIV/0!`, and so starts no comment.
pub fn is_spreadsheet_error(cell: &str) -> bool {
    let is_one_word_in_capitals = || !cell.contains(|c: char| c.is_lowercase() || c == ' ');
    cell.starts_with('#')
        && is_one_word_in_capitals()
        && (cell.ends_with(['!', '?']) || NOT_AVAILABLE.contains(&cell))
}

pub fn is_missing(cell: &str) -> bool {
    is_spreadsheet_error(cell)
        || MISSING_VALUES
            .iter()
            .any(|word| cell.eq_ignore_ascii_case(word))
}

/// Returns whether the cell is a number, or was probably meant as one: `2o`, `$5`, `3 kg` or `-`.
pub fn resembles_number(cell: &str) -> bool {
    let first_alphanumeric = cell.chars().find(|c| c.is_alphanumeric());
    is_number(cell)
        || cell.chars().all(|c| PLACEHOLDERS.contains(&c))
        || first_alphanumeric.is_some_and(char::is_numeric)
}

/// A character that did not decode counts as a letter, which it usually is in another encoding.
pub fn is_letter(c: char) -> bool {
    c.is_alphabetic() || c == char::REPLACEMENT_CHARACTER
}

pub fn is_letter_or_digit(c: char) -> bool {
    is_letter(c) || c.is_numeric()
}
