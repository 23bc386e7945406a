//! Finds where the numbers of a table start, and which columns are wanted.
//!
//! A row is passed over only if it cannot be a row of numbers with a slip in it.

use std::ops::Range;

use super::cell::{is_missing, is_number, resembles_number};
use super::rows::{Row, Rows, SAMPLE, SPACES, WHOLE_LINES};
use super::{doubt, on_line};
use crate::base::source::Diagnostic;
use crate::io::data::files::malformed;
use crate::io::data::{offer, quote};

pub struct Layout {
    /// The first line of numbers.
    pub start: usize,
    /// The cells that each row has, and the line that shows it.
    pub width: usize,
    pub model: usize,
    pub columns: Range<usize>,
    /// The first column holds words, so a `#` there may be part of one.
    pub is_labelled: bool,
}

fn is_words(row: &Row) -> bool {
    !row.has_number() && !row.filled().any(is_missing) && !row.filled().all(resembles_number)
}

fn no_numbers() -> Diagnostic {
    malformed("it has no rows of numbers").help("an empty array is written `[]`")
}

/// The names of the columns, as far as they can be told.
pub fn names<'a>(rows: &Rows<'a>) -> Vec<&'a str> {
    let head: Vec<Row> = rows.clone().take(SAMPLE).collect();
    let width = head
        .iter()
        .rfind(|row| !row.is_comment)
        .map_or(0, Row::width);
    let above = head
        .iter()
        .take_while(|row| row.is_comment || row.width() < width || !row.has_number());
    let widest = above
        .filter(|row| is_words(row))
        .min_by_key(|row| (row.filled().count() < width, row.is_comment));
    widest.map_or(Vec::new(), |row| row.filled().collect())
}

/// Every column, below any titles and headings.
pub fn whole(rows: &Rows, warnings: &mut Vec<Diagnostic>) -> Result<Layout, Diagnostic> {
    let head: Vec<Row> = rows.sample().collect();
    let clean = head.iter().position(Row::is_all_numbers);
    // Such as `Exported,2024`: it starts with a word, and is narrower than the table or above its headings.
    let is_caption = |index: usize| {
        let (row, Some(clean)) = (&head[index], clean) else {
            return false;
        };
        let starts_with_word = row
            .filled()
            .next()
            .is_none_or(|cell| !is_number(cell) && !is_missing(cell));
        let letters = row
            .filled()
            .flat_map(str::chars)
            .filter(|c| c.is_alphabetic())
            .count();
        let is_narrow = row.width() < head[clean].width() && letters > 2;
        starts_with_word && (is_narrow || head[index..clean].iter().any(is_words))
    };
    let first = (0..head.len())
        .find(|&index| !is_words(&head[index]) && !is_caption(index))
        .ok_or_else(no_numbers)?;
    let (above, row) = (&head[..first], &head[first]);
    let heading = above.last().filter(|last| last.line + 1 == row.line);
    let mut layout = Layout {
        start: row.line,
        width: row.width().max(1),
        model: row.line,
        columns: 0..0,
        is_labelled: false,
    };
    if let Some(heading) = heading {
        let is_exact = ![SPACES, WHOLE_LINES].contains(&rows.separator);
        let is_under_another = first > 1 && above[first - 2].line + 1 == heading.line;
        let holds_number = heading.cell(0).split(' ').any(is_number);
        let may_be_decimal = rows.separator == ','
            && layout.width == 2
            && !row.filled().any(|cell| cell.contains('.'));
        if layout.width == 1 && is_under_another && holds_number {
            // Under the column's name, this is a number with a remark, and reading it says so.
            layout.start = heading.line;
        } else if may_be_decimal && heading.cells.len() == 1 {
            let message = format!(
                "{} is taken for a title over two columns",
                quote(heading.cell(0))
            );
            let help = "if it names one column with decimal commas, pick that with `:NAME`; if not, start it with `#`";
            warnings.push(doubt(heading.line, message).help(help));
        } else if heading.has_number() || (layout.width == 1 && (is_under_another || holds_number))
        {
            let message = format!(
                "the row that starts {} is passed over as a heading",
                quote(heading.cell(0))
            );
            warnings
                .push(doubt(heading.line, message).help("if it is one, start its line with `#`"));
        } else if is_exact && heading.width() > layout.width {
            (layout.width, layout.model) = (heading.width(), heading.line);
        } else if is_exact
            && heading.width() > 1
            && above.iter().all(|row| row.width() < layout.width)
        {
            let message = format!(
                "it has {} cells, under {} names",
                layout.width,
                heading.width()
            );
            let problem = Diagnostic::error("ambiguous-table", message)
                .help("if the numbers have decimal commas, separate the cells with `;`")
                .help(format!(
                    "if line {} is a title, start it with `#`",
                    heading.line
                ));
            return Err(on_line(row.line, problem));
        }
    }
    // A table need not start in a sheet's first column.
    let indent = |row: &Row| row.cells.iter().take_while(|cell| cell.is_empty()).count();
    let body = rows
        .clone()
        .filter(|other| other.line >= row.line && !other.is_comment);
    let mut margin = heading
        .filter(|heading| heading.width() > 1)
        .map_or(layout.width - 1, indent);
    for other in body {
        margin = margin.min(indent(&other));
        if margin == 0 {
            break;
        }
    }
    layout.columns = margin..layout.width;
    if let Some(heading) = heading.filter(|heading| above.len() == 1 && indent(heading) > margin) {
        let message =
            "the first column has no name, and may only number the rows, but it is read".to_owned();
        warnings.push(doubt(heading.line, message).help("in pandas, save with `index=False`"));
    }
    Ok(layout)
}

/// The column under `name`. Letter case matters only where it tells two columns apart.
pub fn named(rows: &Rows, name: &str) -> Result<Layout, Diagnostic> {
    let head: Vec<Row> = rows.clone().take(SAMPLE).collect();
    let (name, folded) = (name.trim(), name.trim().to_lowercase());
    let places = |row: &Row| {
        let matching = |is_meant: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..row.cells.len())
                .filter(|&column| is_meant(&row.cells[column].replace("\"\"", "\"")))
                .collect()
        };
        let exact = matching(&|cell| cell == name);
        if exact.is_empty() {
            matching(&|cell| cell.to_lowercase() == folded)
        } else {
            exact
        }
    };
    // A title may mention the name too, but is narrower.
    let end = head
        .iter()
        .position(|row| !row.is_comment && row.is_all_numbers())
        .map_or(head.len(), |clean| clean.max(1));
    let candidates = head[..end]
        .iter()
        .filter(|row| !name.is_empty() && !places(row).is_empty());
    let Some(heading) =
        candidates.min_by_key(|row| (row.is_comment, std::cmp::Reverse(row.filled().count())))
    else {
        if !head.iter().any(Row::has_number) {
            return Err(no_numbers());
        }
        let problem = Diagnostic::error(
            "unknown-member",
            format!("it has no column {}", quote(name)),
        );
        return Err(offer(problem, name, "its named columns", &names(rows)));
    };
    let [column] = places(heading)[..] else {
        let problem = Diagnostic::error(
            "ambiguous-table",
            format!("several columns are named {}", quote(name)),
        );
        return Err(on_line(
            heading.line,
            problem.help("give each its own name"),
        ));
    };
    let below: Vec<&Row> = head
        .iter()
        .filter(|row| row.line > heading.line && !row.is_comment)
        .collect();
    // Units stand over numbers, or in brackets. A row with a label is data.
    let is_units = |row: &Row, next: &Row| {
        let is_unit = |(column, cell): (usize, &&str)| {
            !cell.contains(char::is_alphanumeric)
                || cell.starts_with(['(', '['])
                || (heading.width() > 1 && is_number(next.cell(column)))
        };
        is_words(row) && row.cells.iter().enumerate().all(is_unit)
    };
    let (start, first) = match below[..] {
        [] => return Err(no_numbers()),
        [row, next, ..] if is_units(row, next) => (row.line + 1, next),
        [row, ..] => (heading.line + 1, row),
    };
    let is_labelled = column > 0 && !is_number(first.cell(0));
    Ok(Layout {
        start,
        width: heading.width(),
        model: heading.line,
        columns: column..column + 1,
        is_labelled,
    })
}
