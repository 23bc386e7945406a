//! Finds the region of a table that holds the wanted numbers.
//!
//! ```text
//! Sales in 2024        a title
//! Rows,2               a caption
//! north,south,west     the heading: the row directly above the numbers
//! 0.5,-7,3             the region starts here
//! ```
//!
//! The danger is to skip a row of numbers that has a typo in it, and so lose data silently. A row
//! is therefore skipped only if it is all words, or is plainly a caption. Anything else starts the
//! region, where a cell that is no number is an error.

use std::cmp::Reverse;
use std::ops::Range;

use super::cell::{is_letter, is_letter_or_digit, is_missing, is_number};
use super::row_names::{self, Certainty, RowNames};
use super::rows::{Row, Rows, SAMPLE_ROWS, SPACES, WHOLE_LINES};
use crate::base::source::{Diagnostic, quote};
use crate::io::data::message::{malformed, on_line, suggest_names};

/// A narrow row with fewer letters than this may be a number with a typo, and is no caption.
const MIN_CAPTION_LETTERS: usize = 3;

pub const WITHOUT_ROW_NAMES: &str =
    "to leave row names out, save with `index=False` in pandas, or `row.names=FALSE` in R";

/// The cells to read: `columns` of every row from `first_line` to the end of the file.
pub struct Region {
    pub first_line: usize,
    pub columns: Range<usize>,
    /// The number of cells that every row must have.
    pub width: usize,
    /// The line from which `width` was taken.
    pub width_line: usize,
    /// Whether the user picked a column by its name.
    pub is_named_column: bool,
    /// Whether the first column holds words, so that even `# ` there may be the start of a label.
    pub has_word_labels: bool,
}

/// Returns the warning for a choice that is likely to be right, but is not sure.
pub fn doubtful(line: usize, message: impl Into<String>) -> Diagnostic {
    on_line(line, Diagnostic::warning("doubtful-table", message))
}

pub fn no_numbers() -> Diagnostic {
    malformed("it has no rows of numbers").help("an empty array is written `[]`")
}

/// Finds the region that has every column, below any titles and headings.
pub fn find_whole_table(rows: &Rows, warnings: &mut Vec<Diagnostic>) -> Result<Region, Diagnostic> {
    let sample: Vec<Row> = rows.sample().collect();
    match row_names::find(rows) {
        Some(names) if names.certainty == Certainty::Possible => {
            let message = "the first column has no name and counts the rows, but it is read";
            warnings.push(doubtful(names.heading.line, message).help(WITHOUT_ROW_NAMES));
        }
        Some(names) => return Ok(beside_row_names(&names, &sample, warnings)),
        None => {}
    }
    let start = match &sample[..] {
        [first, second, ..] if is_undecoded_heading(first) && second.is_all_numbers() => {
            warnings.push(undecoded_heading_is_skipped(first));
            1
        }
        _ => find_first_data_row(&sample).ok_or_else(no_numbers)?,
    };
    let above = &sample[..start];
    let first_row = &sample[start];
    let heading = above.last().filter(|row| row.is_directly_above(first_row));

    // The first row's last cells may be empty because their values are missing.
    let width = match sample.get(start + 1) {
        Some(next) if next.width() <= first_row.cells.len() => next.width().max(first_row.width()),
        _ => first_row.width(),
    };
    let mut region = Region {
        first_line: first_row.line,
        columns: 0..0,
        width: width.max(1),
        width_line: first_row.line,
        is_named_column: false,
        has_word_labels: false,
    };
    if heading.is_some() {
        check_heading(above, first_row, rows.separator, &mut region, warnings)?;
    }
    let margin = count_empty_columns(rows, heading, first_row.line, region.width);
    region.columns = margin..region.width;

    let names_first_column = |row: &Row| row.width() == region.width && row.indent() <= margin;
    if let Some(heading) = heading
        && heading.indent() > margin
        && !above.iter().any(names_first_column)
    {
        let message = "the first column has no name, and may only number the rows, but it is read";
        warnings.push(doubtful(heading.line, message).help(WITHOUT_ROW_NAMES));
    }
    Ok(region)
}

/// Returns the region of every column but the row names.
fn beside_row_names(names: &RowNames, sample: &[Row], warnings: &mut Vec<Diagnostic>) -> Region {
    let heading = &names.heading;
    if names.certainty != Certainty::Sure {
        let message = "it is taken for a heading, and what it leaves unnamed for row names, which \
                       are not read";
        let warning = doubtful(heading.line, message)
            .help("if the first column is data, give it a name")
            .help(WITHOUT_ROW_NAMES);
        warnings.push(warning);
    }
    let first_row = sample.iter().find(|row| row.line > heading.line);
    Region {
        first_line: heading.line + 1,
        columns: names.first_column..names.width,
        width: names.width,
        width_line: heading.line,
        is_named_column: false,
        has_word_labels: first_row.is_none_or(|row| !is_number(row.cell(0))),
    }
}

/// Returns the index of the first row that is neither words nor a caption.
fn find_first_data_row(sample: &[Row]) -> Option<usize> {
    let first_all_numbers = sample.iter().position(Row::is_all_numbers);
    (0..sample.len()).find(|&index| {
        let row = &sample[index];
        // The search ends at the first row of numbers at the latest, so the slice is in order.
        let is_caption_over = |numbers| is_caption(row, &sample[index..numbers], &sample[numbers]);
        !row.is_words() && !first_all_numbers.is_some_and(is_caption_over)
    })
}

/// Returns whether `row` is a caption such as `Exported,2024`. A caption starts with a word, and is
/// either narrower than `numbers`, the first row of numbers, or above a heading in `between`.
fn is_caption(row: &Row, between: &[Row], numbers: &Row) -> bool {
    let first_cell = row.filled_cells().next();
    let starts_with_value = first_cell.is_some_and(|cell| is_number(cell) || is_missing(cell));
    let letters = row
        .filled_cells()
        .flat_map(str::chars)
        .filter(|&c| is_letter(c));
    let is_narrow = row.width() < numbers.width() && letters.count() >= MIN_CAPTION_LETTERS;
    !starts_with_value && (is_narrow || between.iter().any(Row::is_words))
}

/// Returns whether the row is words only if its undecoded characters are letters. In Latin-1, the
/// name `Ø1` and the price `£1` decode alike.
fn is_undecoded_heading(row: &Row) -> bool {
    let starts_undecoded = |cell: &str| {
        cell.chars().find(|&c| is_letter_or_digit(c)) == Some(char::REPLACEMENT_CHARACTER)
    };
    !row.has_value() && !row.is_words() && row.filled_cells().any(starts_undecoded)
}

fn undecoded_heading_is_skipped(row: &Row) -> Diagnostic {
    let message = format!(
        "the row that starts {} is not UTF-8 text, and is passed over as a heading",
        quote(row.cell(0))
    );
    doubtful(row.line, message).help("save the file with the encoding UTF-8")
}

/// Compares the heading, which is the last row of `above`, with the first row of numbers. It may
/// adjust the region, warn that the heading could be something else, or refuse the table.
fn check_heading(
    above: &[Row],
    first_row: &Row,
    separator: char,
    region: &mut Region,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(), Diagnostic> {
    let (heading, titles) = above.split_last().expect("there is a heading");
    let is_under_title = titles
        .last()
        .is_some_and(|row| row.is_directly_above(heading));
    let mentions_number = heading.cell(0).split(' ').any(is_number);
    let is_one_column = region.width == 1;

    // In `price`, `about 2`, `3`, the second line is a bad value. Reading it reports the error.
    if is_one_column && is_under_title && mentions_number {
        region.first_line = heading.line;
        return Ok(());
    }

    let may_be_decimal_comma = separator == ','
        && region.width == 2
        && !first_row.filled_cells().any(|cell| cell.contains('.'));
    if may_be_decimal_comma && heading.cells.len() == 1 {
        let message = format!(
            "{} is taken for a title over two columns",
            quote(heading.cell(0))
        );
        let help = "if it names one column with decimal commas, pick that with `:NAME`; if not, \
                    start it with `#`";
        warnings.push(doubtful(heading.line, message).help(help));
        return Ok(());
    }

    // In `tags,v` above `1;2,3`, either mark could be the separator.
    let commas = |row: &Row| row.text.matches(',').count();
    let is_split_by_commas = commas(heading) > 0 && commas(heading) == commas(first_row);
    if heading.cells.len() == 1 && !is_one_column && separator != ',' && is_split_by_commas {
        let message = format!("{} is taken for a title", quote(heading.cell(0)));
        let help = "if it names the columns, pick one with `:NAME`; if not, start it with `#`";
        warnings.push(doubtful(heading.line, message).help(help));
        return Ok(());
    }

    if heading.has_number() || (is_one_column && (is_under_title || mentions_number)) {
        let first_cell = quote(heading.cell(0));
        let message = format!("the row that starts {first_cell} is passed over as a heading");
        warnings
            .push(doubtful(heading.line, message).help("if it is one, start its line with `#`"));
        return Ok(());
    }

    // Names may contain spaces, so only a real separator tells how many of them there are.
    if [SPACES, WHOLE_LINES].contains(&separator) {
        return Ok(());
    }
    if heading.width() > region.width {
        region.width = heading.width();
        region.width_line = heading.line;
    } else if heading.width() > 1 && above.iter().all(|row| row.width() < region.width) {
        return Err(more_cells_than_names(heading, first_row));
    }
    Ok(())
}

fn more_cells_than_names(heading: &Row, row: &Row) -> Diagnostic {
    let message = format!(
        "it has {} cells, under {} names",
        row.width(),
        heading.width()
    );
    let problem = Diagnostic::error("ambiguous-table", message)
        .help("if the numbers have decimal commas, separate the cells with `;`")
        .help(WITHOUT_ROW_NAMES)
        .help(format!(
            "if line {} is a title, start it with `#`",
            heading.line
        ));
    on_line(row.line, problem)
}

/// Counts the columns on the left that are empty in the heading and in every row of data, since a
/// table need not start in a sheet's first column. At least one of the `width` columns remains.
fn count_empty_columns(
    rows: &Rows,
    heading: Option<&Row>,
    first_line: usize,
    width: usize,
) -> usize {
    let mut margin = match heading {
        Some(heading) if heading.width() > 1 => heading.indent(),
        _ => width - 1,
    };
    for row in rows
        .clone()
        .filter(|row| row.line >= first_line && !row.is_comment)
    {
        margin = margin.min(row.indent());
        if margin == 0 {
            break;
        }
    }
    margin
}

/// Finds the region of the column under `name`.
pub fn find_column(
    rows: &Rows,
    name: &str,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Region, Diagnostic> {
    let name = name.trim();
    // Comments are included, because `numpy.savetxt` writes the names in one.
    let mut sample: Vec<Row> = rows.clone().take(SAMPLE_ROWS).collect();
    if find_heading_with(&sample, name).is_none() {
        split_names_in_comments(&mut sample);
    }
    // MATLAB and C programs mark their names as comments too, and the mark is no column.
    for row in &mut sample {
        if rows.separator == SPACES && ["%", "//"].contains(&row.cell(0)) {
            row.cells.remove(0);
        }
    }
    let Some(heading) = find_heading_with(&sample, name) else {
        if !sample.iter().any(Row::has_number) {
            return Err(no_numbers());
        }
        let message = format!("it has no column {}", quote(name));
        let problem = Diagnostic::error("unknown-member", message);
        return Err(suggest_names(
            problem,
            name,
            "its named columns",
            &column_names(rows),
        ));
    };
    let [column] = columns_named(heading, name)[..] else {
        let message = format!("several columns are named {}", quote(name));
        let problem = Diagnostic::error("ambiguous-table", message).help("give each its own name");
        return Err(on_line(heading.line, problem));
    };

    let names = row_names::find(rows).filter(|names| names.heading.line == heading.line);
    let mut column = column;
    let mut width = heading.width();
    if let Some(names) = names.filter(|names| names.width > width) {
        column += 1;
        width += 1;
        if names.certainty != Certainty::Sure {
            let message = "it has a name too few, so the first column is taken for row names";
            warnings.push(doubtful(heading.line, message).help(WITHOUT_ROW_NAMES));
        }
    }

    let may_be_data = |row: &&Row| {
        !row.is_comment || (column > 0 && row.starts_with_hash_label() && row.cells.len() == width)
    };
    let below = sample.iter().filter(|row| row.line > heading.line);
    let mut below = below.filter(may_be_data);
    let mut first_row = below.next().ok_or_else(no_numbers)?;
    let mut first_line = heading.line + 1;
    if let Some(next) = below.next()
        && is_units(first_row, heading, next)
    {
        if column > 0 && first_row.cell(column).is_empty() {
            let message = "it is skipped as a row of units, but may be a row with a missing value";
            let help = "if it is one of units, start it with `#`";
            warnings.push(doubtful(first_row.line, message).help(help));
        }
        first_line = first_row.line + 1;
        first_row = next;
    }
    Ok(Region {
        first_line,
        columns: column..column + 1,
        width,
        width_line: heading.line,
        is_named_column: true,
        has_word_labels: !is_number(first_row.cell(0)),
    })
}

/// Splits each comment at any separator. The header of `numpy.savetxt` is free text, so `# x, y`
/// may stand above numbers that have spaces between them.
fn split_names_in_comments(sample: &mut [Row]) {
    for row in sample.iter_mut().filter(|row| row.is_comment) {
        if row.text.split([',', ';', ' ', '\t']).any(is_number) {
            continue;
        }
        let words = row.filled_cells();
        let words = words.flat_map(|cell| cell.split([',', ';', ' ', '\t']));
        row.cells = words.filter(|word| !word.is_empty()).collect();
    }
}

/// Finds the row above the numbers that has a cell `name`. A title may have that cell too, so the
/// row with the most cells wins, and a comment only if no other row has the name.
fn find_heading_with<'s, 'a>(sample: &'s [Row<'a>], name: &str) -> Option<&'s Row<'a>> {
    if name.is_empty() {
        return None;
    }
    let first_all_numbers = sample
        .iter()
        .position(|row| !row.is_comment && row.is_all_numbers());
    // The first row is always searched, since the names may be numbers, such as years.
    let end = first_all_numbers.map_or(sample.len(), |index| index.max(1));
    sample[..end]
        .iter()
        .filter(|row| !columns_named(row, name).is_empty())
        .min_by_key(|row| (row.is_comment, Reverse(row.filled_cells().count())))
}

/// Returns the columns in which `row` has `name`. Letter case is ignored if none matches exactly.
fn columns_named(row: &Row, name: &str) -> Vec<usize> {
    let columns_where = |is_match: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..row.cells.len())
            .filter(|&column| is_match(&row.cells[column].replace("\"\"", "\"")))
            .collect()
    };
    // The cells of a comment lack the `#` that a name such as `#id` starts with.
    if row.is_comment && name.strip_prefix('#') == Some(row.cell(0)) {
        return vec![0];
    }
    let exact = columns_where(&|cell| cell == name);
    if !exact.is_empty() {
        return exact;
    }
    let name = name.to_lowercase();
    columns_where(&|cell| cell.to_lowercase() == name)
}

/// Returns whether `row`, between `heading` and `next`, gives the units of the columns. Each of its
/// cells must be a symbol, be in brackets, or stand over a number. So a row with a label is data.
fn is_units(row: &Row, heading: &Row, next: &Row) -> bool {
    let is_unit = |column: usize| {
        let cell = row.cell(column);
        !cell.contains(is_letter_or_digit)
            || cell.starts_with(['(', '['])
            || (heading.width() > 1 && is_number(next.cell(column)))
    };
    row.is_words() && (0..row.cells.len()).all(is_unit)
}

/// Returns the likely names of the columns, for a help. They are the first row of words above the
/// data, with preference for one that is as wide as the table, and then for one that is no comment.
pub fn column_names<'a>(rows: &Rows<'a>) -> Vec<&'a str> {
    let sample: Vec<Row> = rows.clone().take(SAMPLE_ROWS).collect();
    let width = sample
        .iter()
        .rfind(|row| !row.is_comment)
        .map_or(0, Row::width);
    let is_data = |row: &Row| !row.is_comment && row.width() >= width && row.has_number();
    let heading = sample
        .iter()
        .take_while(|row| !is_data(row))
        .filter(|row| row.is_words())
        .min_by_key(|row| (row.filled_cells().count() < width, row.is_comment));
    heading.map_or(Vec::new(), |row| row.filled_cells().collect())
}
