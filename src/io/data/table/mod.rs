//! Tables of numbers as people save them: `.csv`, `.tsv` and `.txt`.
//!
//! The separator, the decimal mark and the headings are found from the text. Below the headings nothing but empty
//! rows and comments is passed over, and what could be read in two ways is refused with its line.

mod cell;
mod region;
mod rows;

use self::cell::{Notation, is_missing, is_number};
use self::region::Layout;
use self::rows::{Row, Rows, WHOLE_LINES};
use super::allocate::MAX_BYTES;
use super::{Wanted, quote, quote_all, within};
use crate::base::source::Diagnostic;
use crate::base::value::parse::parse_scalar;
use crate::base::value::{Array, ScalarType};

const MOST_WARNINGS: usize = 4;

fn on_line(line: usize, problem: Diagnostic) -> Diagnostic {
    within(format!("line {line}"), problem)
}

fn doubt(line: usize, message: String) -> Diagnostic {
    on_line(line, Diagnostic::warning("doubtful-table", message))
}

/// Whether `text` is mostly letters, and has no row of numbers.
pub fn is_prose(text: &str) -> bool {
    let count = |is_counted: fn(char) -> bool| text.chars().filter(|&c| is_counted(c)).count();
    count(char::is_alphabetic) > count(char::is_numeric)
        && !Rows::detect(text).sample().any(|row| row.is_all_numbers())
}

/// The whole table, or one named column. `separator` is the one that the file's extension suggests.
pub fn read(
    text: &str,
    separator: char,
    column: Option<&str>,
    wanted: Wanted,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Array, Diagnostic> {
    let mut rows = Rows::detect(text);
    // `1,5` above `2` could as well be a row with a cell missing, so the digits alone must not decide.
    let has_comma = |row: Row| row.has_number() && row.cell(0).contains(',');
    if rows.separator == ',' || (rows.separator == WHOLE_LINES && rows.sample().any(has_comma)) {
        let is_column = is_column_of_decimal_commas(text, separator, column.is_some(), wanted);
        rows = if is_column {
            Rows::new(text, WHOLE_LINES)
        } else {
            rows.separated_by(',')
        };
    }
    let layout = match column {
        Some(name) => region::named(&rows, name)?,
        None => region::whole(&rows, warnings)?,
    };
    let table = Table {
        rows,
        layout,
        is_named: column.is_some(),
    };
    let (bytes, height) = table.elements(wanted.element, warnings)?;
    let width = table.layout.columns.len() as u64;
    let shape = match wanted.rank {
        0 if height * width == 1 => Vec::new(),
        1 if height == 1 || width == 1 => vec![height * width],
        2 => vec![height, width],
        _ => {
            let problem = table
                .offer_columns(wanted.refuse(&format!("a table of {height} × {width} numbers")));
            return Err(match (table.rows.separator, width) {
                (',', 2) => {
                    problem.help("if the commas are decimal marks, put a name above the column")
                }
                _ => problem,
            });
        }
    };
    Ok(Array {
        element: wanted.element,
        shape,
        bytes,
    })
}

/// Lines such as `1,5` are two cells each, unless they are under one name or in a file of tabs.
fn is_column_of_decimal_commas(
    text: &str,
    separator: char,
    is_named: bool,
    wanted: Wanted,
) -> bool {
    let lines: Vec<Row> = Rows::new(text, WHOLE_LINES).sample().collect();
    let (above, below) = lines.split_at(
        lines
            .iter()
            .position(Row::has_number)
            .unwrap_or(lines.len()),
    );
    let is_under_one_name = above.last().is_some_and(|row| !row.cell(0).contains(','));
    let is_column = is_under_one_name && (is_named || (wanted.rank == 1 && below.len() > 1));
    !below.is_empty()
        && below.iter().all(Row::has_number)
        && (is_column || (separator == '\t' && above.is_empty()))
}

struct Table<'a> {
    rows: Rows<'a>,
    layout: Layout,
    is_named: bool,
}

impl<'a> Table<'a> {
    fn body(&self) -> impl Iterator<Item = Row<'a>> {
        let Layout {
            start,
            width,
            is_labelled,
            ..
        } = self.layout;
        let is_data = move |row: &Row| {
            !row.is_comment
                || (is_labelled
                    && row.cells.len() == width
                    && is_number(row.cell(self.layout.columns.start)))
        };
        self.rows
            .clone()
            .filter(move |row| row.line >= start && is_data(row))
    }

    /// The wanted columns decide if they can, since the others may hold anything.
    fn notation(&self) -> Notation<'a> {
        let survey = |columns: std::ops::Range<usize>| {
            let cells = |row: Row<'a>| {
                columns
                    .clone()
                    .map(move |column| (row.line, row.cell(column)))
            };
            Notation::survey(
                self.body()
                    .take_while(|row| self.check_width(row).is_ok())
                    .flat_map(cells),
            )
        };
        let notation = survey(self.layout.columns.clone());
        if notation.is_known() || !self.is_named {
            notation
        } else {
            survey(0..self.layout.width)
        }
    }

    fn check_width(&self, row: &Row) -> Result<(), Diagnostic> {
        let Layout { width, model, .. } = self.layout;
        let found = if row.width() > width {
            row.width()
        } else {
            row.cells.len().min(width)
        };
        if found == width {
            return Ok(());
        }
        let problem = Diagnostic::error(
            "ragged-array",
            format!("it has {found} cell(s), but line {model} has {width}"),
        );
        let help = match self.rows.separator {
            ',' if found > width => {
                "a cell with a comma in it needs quotes, or `;` between the cells"
            }
            ',' if width == 2 => {
                "every row needs both cells; if the commas are decimal marks, name the column above"
            }
            _ => "every row needs a cell in each column; start a title or a remark with `#`",
        };
        Err(on_line(row.line, problem.help(help)))
    }

    /// The elements in row-major order, and the number of rows.
    fn elements(
        &self,
        ty: ScalarType,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(Vec<u8>, u64), Diagnostic> {
        let notation = self.notation();
        // Those who separate with `;` often write 1234 as 1.234.
        let mut points_are_doubtful = self.rows.separator == ';' && !notation.is_known();
        let (mut bytes, mut height) = (Vec::new(), 0);
        for row in self.body() {
            self.check_width(&row)?;
            for column in self.layout.columns.clone() {
                let cell = row.cell(column);
                let word = notation
                    .plain(cell)
                    .and_then(|plain| parse_scalar(&plain, ty));
                let word = word.map_err(|problem| self.in_cell(&row, column, problem))?;
                bytes.extend_from_slice(&word.to_le_bytes()[..ty.bytes()]);
                if points_are_doubtful && cell.contains('.') {
                    points_are_doubtful = false;
                    let message = format!(
                        "{} is read with a decimal point, not as thousands",
                        quote(cell)
                    );
                    warnings.push(
                        doubt(row.line, message)
                            .help("separate the cells with `,` to make that plain"),
                    );
                }
            }
            if ["total", "totals", "sum", "grand total"]
                .iter()
                .any(|word| row.cell(0).eq_ignore_ascii_case(word))
            {
                let message = format!("the row {} is read like any other", quote(row.cell(0)));
                warnings.push(doubt(row.line, message).help("take it out if it sums the others"));
            }
            if row.is_comment {
                let message =
                    "it starts with `#`, but is read, since it has the cells of a row".to_owned();
                warnings.push(doubt(row.line, message).help("take it out if it is a comment"));
            }
            if bytes.len() as u64 > MAX_BYTES {
                return Err(Diagnostic::error(
                    "array-too-large",
                    format!("it holds more than {} GiB", MAX_BYTES >> 30),
                ));
            }
            height += 1;
        }
        warnings.truncate(MOST_WARNINGS);
        Ok((bytes, height))
    }

    fn in_cell(&self, row: &Row, column: usize, problem: Diagnostic) -> Diagnostic {
        let problem = match row.cell(column) {
            cell if cell.is_empty() || is_missing(cell) => {
                problem.help("fill it in; a missing float can be `nan`")
            }
            cell if is_number(cell) => problem,
            _ => self.offer_columns(problem),
        };
        within(format!("line {}, column {}", row.line, column + 1), problem)
    }

    fn offer_columns(&self, problem: Diagnostic) -> Diagnostic {
        match region::names(&self.rows) {
            names if self.is_named || names.len() < 2 => problem,
            names => problem.help(format!(
                "`:NAME` after the file picks one of its columns: {}",
                quote_all(names)
            )),
        }
    }
}
