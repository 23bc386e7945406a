//! Finds the row names that pandas and R write in front of a table's columns.
//!
//! ```text
//! ,x,y            "x" "y"
//! 0,1.5,2.5       "1" 1.5 2.5
//! 1,3.5,4.5       "2" 3.5 4.5
//! ```
//!
//! pandas and R's `write.csv` leave the heading's corner empty. R's `write.table` leaves it out, so
//! that the heading is one cell short. A title can be one cell short by chance, so that form needs
//! more evidence: quotes, R's own column names, or labels that count the rows.

use super::cell::{is_missing, is_number};
use super::rows::{Row, Rows, SAMPLE_ROWS, SPACES};

pub struct RowNames<'a> {
    pub heading: Row<'a>,
    /// The first column that is not row names.
    pub first_column: usize,
    /// The number of cells in a row, which is one more than a short heading has.
    pub width: usize,
    pub certainty: Certainty,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    Sure,
    /// The column is left out, with a warning.
    Likely,
    /// The column is read, with a warning.
    Possible,
}

/// What a column holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Labels {
    /// 0, 1, 2 and so on, as pandas writes.
    FromZero,
    /// 1, 2, 3 and so on, as R writes.
    FromOne,
    Words,
    Other,
}

pub fn find<'a>(rows: &Rows<'a>) -> Option<RowNames<'a>> {
    let sample: Vec<Row> = rows.clone().take(SAMPLE_ROWS).collect();
    let plain: Vec<&Row> = sample.iter().filter(|row| !row.is_comment).collect();
    let words = plain.iter().take_while(|row| row.is_words()).count();

    // The heading is the last row of words, or else the next row, if the names are numbers.
    let mut candidates = (words.saturating_sub(1)..plain.len().min(words + 1)).rev();
    candidates.find_map(|index| {
        let heading = plain[index];
        let may_be_data = |row: &&Row| {
            !row.is_comment || (row.starts_with_hash_label() && row.cells.len() >= heading.width())
        };
        let below = sample.iter().filter(|row| row.line > heading.line);
        let below: Vec<&Row> = below.filter(may_be_data).collect();
        if !below.iter().any(|row| row.has_number()) {
            None
        } else if heading.indent() > 0 {
            under_empty_corner(heading, &plain[..index], &below)
        } else {
            under_short_heading(heading, &below, rows.separator)
        }
    })
}

fn under_empty_corner<'a>(
    heading: &Row<'a>,
    above: &[&Row],
    below: &[&Row],
) -> Option<RowNames<'a>> {
    let first_column = heading.indent();
    let width = heading.width();
    // Columns that are empty all the way down are only the sheet's margin.
    let margin = below.iter().map(|row| row.indent()).min()?;
    // A row of units may have an empty corner too, under the row that names the columns.
    let names_corner = |row: &&Row| row.width() == width && !row.cell(margin).is_empty();
    if margin >= first_column || first_column >= width || above.iter().any(names_corner) {
        return None;
    }

    let labels = labels_in(below, margin);
    let has_names = heading.is_words() || heading.counts_columns_from(first_column);
    let is_one_column = margin + 1 == first_column;
    let certainty = match (has_names, labels) {
        (true, Labels::FromZero | Labels::FromOne | Labels::Words) if is_one_column => {
            Certainty::Sure
        }
        (true, _) | (false, Labels::FromZero | Labels::Words) => Certainty::Likely,
        // This is more likely a row of data whose first value is missing.
        (false, _) => return None,
    };
    Some(RowNames {
        heading: heading.clone(),
        first_column,
        width,
        certainty,
    })
}

fn under_short_heading<'a>(
    heading: &Row<'a>,
    below: &[&Row],
    separator: char,
) -> Option<RowNames<'a>> {
    let names = heading.width();
    let width = names + 1;
    if below.iter().any(|row| row.cells.len() != width) {
        return None;
    }
    let labels = labels_in(below, 0);
    let is_counting = matches!(labels, Labels::FromZero | Labels::FromOne);
    let is_quoted = |row: &Row| row.text.starts_with('"');
    let has_bare_cell = |row: &Row| row.text.matches('"').count() < 2 * width;
    let has_quoted_labels =
        is_quoted(heading) && below.iter().all(|row| is_quoted(row) && has_bare_cell(row));
    let has_names_of_r = (0..names).all(|index| heading.cell(index) == format!("V{}", index + 1));
    // Between spaces, the empty corner of pandas shows only as an indent.
    let has_indent_of_pandas = heading.text.starts_with(' ') && labels == Labels::FromZero;

    // A separator at the end of each row also makes the rows look wider than the heading.
    let has_empty_last_column = below.iter().all(|row| row.width() < width);
    if has_empty_last_column && !(is_counting && (has_quoted_labels || has_names_of_r)) {
        return None;
    }

    let certainty = if has_quoted_labels {
        // A decimal comma could be what makes the rows wider.
        if separator == ',' && !is_counting {
            Certainty::Likely
        } else {
            Certainty::Sure
        }
    } else if has_indent_of_pandas && (heading.is_words() || heading.counts_columns_from(0)) {
        Certainty::Likely
    } else if !heading.is_words() || labels == Labels::Other {
        return None;
    } else if has_names_of_r || (names > 1 && ![',', SPACES].contains(&separator)) {
        Certainty::Sure
    } else if separator == ',' {
        return None;
    } else if labels == Labels::Words {
        Certainty::Likely
    } else if below.len() > 1 {
        Certainty::Possible
    } else {
        return None;
    };
    Some(RowNames {
        heading: heading.clone(),
        first_column: 1,
        width,
        certainty,
    })
}

fn labels_in(rows: &[&Row], column: usize) -> Labels {
    let counts_from = |first: usize| {
        let mut numbered = rows.iter().zip(first..);
        numbered.all(|(row, number)| row.cell(column) == number.to_string())
    };
    let has_word = |row: &&Row| {
        let cell = row.cell(column);
        row.is_comment || !(cell.is_empty() || is_number(cell) || is_missing(cell))
    };
    if counts_from(0) {
        Labels::FromZero
    } else if counts_from(1) {
        Labels::FromOne
    } else if rows.iter().all(has_word) {
        Labels::Words
    } else {
        Labels::Other
    }
}
