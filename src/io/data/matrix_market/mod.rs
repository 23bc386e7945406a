//! Matrix Market files, read as a dense array or in compressed-row form.
//!
//! Values stay as text until a type is asked for, so that integers are exact and floats are rounded once.

use super::files::{malformed, no_such_part};
use super::{Wanted, allocate, line_at, offer, quote, within};
use crate::base::source::Diagnostic;
use crate::base::value::parse::{from_integer, parse_integer, parse_scalar};
use crate::base::value::{Array, MAX_DIMENSION, ScalarType};

const PARTS: [&str; 5] = ["indptr", "indices", "data", "rows", "cols"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Symmetry {
    General,
    Symmetric,
    Skew,
}

#[derive(Clone, Copy)]
struct Banner {
    /// Every element is listed, column by column, without its indices.
    dense: bool,
    /// Entries have no values, and stand for ones.
    pattern: bool,
    symmetry: Symmetry,
}

#[derive(Clone, Copy)]
struct Entry {
    row: u64,
    column: u64,
    /// Where the last word of its line starts in the text.
    at: usize,
    negated: bool,
}

pub struct Matrix {
    text: String,
    banner: Banner,
    rows: u64,
    columns: u64,
    /// In row-major order, with symmetry expanded. Duplicates keep the order of the file.
    entries: Vec<Entry>,
}

impl Matrix {
    pub fn parse(text: String) -> Result<Matrix, Diagnostic> {
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let at_line = |line: &str, problem| on_line(&text, offset(&text, line), problem);
        let comments: Vec<&str> = lines
            .clone()
            .take_while(|line| line.starts_with('%'))
            .collect();
        let banner = match comments
            .iter()
            .find(|line| banner_words(line).is_some())
            .or(comments.first())
        {
            Some(line) => parse_banner(line).map_err(|problem| at_line(line, problem))?,
            None => Banner {
                dense: false,
                pattern: false,
                symmetry: Symmetry::General,
            },
        };
        let is_data = |line: &&str| !line.starts_with('%');
        let size_line = lines
            .find(is_data)
            .ok_or_else(|| malformed("it ends before the line that gives its size"))?;
        let mut reader =
            EntryReader::new(banner, size_line).map_err(|problem| at_line(size_line, problem))?;
        for line in lines.filter(is_data) {
            reader
                .read(&text, line)
                .map_err(|problem| at_line(line, problem))?;
        }
        let EntryReader {
            rows,
            columns,
            promised,
            seen,
            mut entries,
            ..
        } = reader;
        if seen < promised {
            return Err(malformed(format!(
                "it ends after {seen} of the {promised} entries that its header promises"
            )));
        }
        entries.sort_unstable_by_key(|entry| (entry.row, entry.column, entry.at));
        Ok(Matrix {
            text,
            banner,
            rows,
            columns,
            entries,
        })
    }

    pub fn part(&self, part: Option<&str>, wanted: Wanted) -> Result<Array, Diagnostic> {
        let element = wanted.element;
        let integer = |number: u64| from_integer(number.into(), element);
        match (part, wanted.rank) {
            (None, 2) => self.dense(vec![self.rows, self.columns], element),
            (None, 1) if self.rows == 1 || self.columns == 1 => {
                self.dense(vec![self.rows * self.columns], element)
            }
            (None, _) => {
                let problem = wanted.refuse(&format!("a {} × {} matrix", self.rows, self.columns));
                Err(problem.help("pick a part after the file: `:indptr`, `:indices`, `:data`, `:rows` or `:cols`"))
            }
            (Some("rows"), 0) => allocate::tabulate(element, Vec::new(), |_| integer(self.rows)),
            (Some("cols"), 0) => allocate::tabulate(element, Vec::new(), |_| integer(self.columns)),
            (Some("indptr"), 1) => {
                let (mut stored, mut before) = (self.stored().peekable(), 0);
                allocate::tabulate(element, vec![self.rows + 1], |row| {
                    while stored
                        .next_if(|entries| entries[0].row < row as u64)
                        .is_some()
                    {
                        before += 1;
                    }
                    integer(before)
                })
            }
            (Some("indices"), 1) => {
                self.for_each_stored(element, |entries| integer(entries[0].column))
            }
            (Some("data"), 1) => {
                self.for_each_stored(element, |entries| self.sum(entries, element))
            }
            (Some("cols"), _) => Err(wanted
                .refuse("one number")
                .help("the entries' columns are `:indices`")),
            (Some("rows"), _) => Err(wanted
                .refuse("one number")
                .help("the rows' starts are `:indptr`")),
            (Some(part), _) if PARTS.contains(&part) => Err(wanted.refuse("an array of rank 1")),
            (Some(part), _) => Err(offer(
                no_such_part(part),
                part,
                "the parts of a matrix",
                &PARTS,
            )),
        }
    }

    /// The entries of each element that has any.
    fn elements(&self) -> impl Iterator<Item = &[Entry]> {
        self.entries
            .chunk_by(|a, b| (a.row, a.column) == (b.row, b.column))
    }

    /// The elements of the compressed form, which leaves out the zeros of a dense file.
    fn stored(&self) -> impl Iterator<Item = &[Entry]> {
        let is_zero = |entry| {
            parse_scalar(self.value(entry), ScalarType::F64).is_ok_and(|word| word << 1 == 0)
        };
        self.elements()
            .filter(move |entries| !(self.banner.dense && is_zero(entries[0])))
    }

    fn for_each_stored(
        &self,
        element: ScalarType,
        word: impl Fn(&[Entry]) -> Result<u64, Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let mut words = self.stored().map(word);
        allocate::tabulate(element, vec![self.stored().count() as u64], |_| {
            words.next().expect("they were counted")
        })
    }

    fn dense(&self, shape: Vec<u64>, element: ScalarType) -> Result<Array, Diagnostic> {
        let mut array = allocate::zeros(element, shape).map_err(|problem| {
            problem.help("read a sparse matrix as `:indptr`, `:indices` and `:data`")
        })?;
        for entries in self.elements() {
            let index = (entries[0].row * self.columns + entries[0].column) as usize;
            element.write(
                &mut array.bytes[index * element.bytes()..],
                self.sum(entries, element)?,
            );
        }
        Ok(array)
    }

    fn value(&self, entry: Entry) -> &str {
        if self.banner.pattern {
            "1"
        } else {
            self.text[entry.at..]
                .split_whitespace()
                .next()
                .unwrap_or_default()
        }
    }

    fn sum(&self, entries: &[Entry], element: ScalarType) -> Result<u64, Diagnostic> {
        let sum = if element.is_float() {
            let precision = if entries.len() == 1 {
                element
            } else {
                ScalarType::F64
            };
            let total = entries.iter().try_fold(-0.0, |total, &entry| {
                let number = precision.float(parse_scalar(self.value(entry), precision)?);
                Ok(if entry.negated {
                    total - number
                } else {
                    total + number
                })
            });
            total.map(|total| element.float_word(total))
        } else {
            let total = entries.iter().try_fold(0i128, |total, &entry| {
                let number = parse_integer(self.value(entry), element)?;
                Ok(if entry.negated {
                    total.saturating_sub(number)
                } else {
                    total.saturating_add(number)
                })
            });
            total.and_then(|total| from_integer(total, element))
        };
        sum.map_err(|problem| on_line(&self.text, entries[0].at, problem))
    }
}

/// Where `part`, a slice of `text`, starts.
fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

fn on_line(text: &str, at: usize, problem: Diagnostic) -> Diagnostic {
    within(format!("line {}", line_at(text, at)), problem)
}

/// The words that follow `%%MatrixMarket`, in lower case.
fn banner_words(line: &str) -> Option<Vec<String>> {
    let mut words = line
        .trim_start_matches('%')
        .split_whitespace()
        .map(str::to_ascii_lowercase);
    (words.next()? == "matrixmarket").then(|| words.collect())
}

fn parse_banner(line: &str) -> Result<Banner, Diagnostic> {
    let Some([object, layout, field, symmetry, ..]) =
        banner_words(line).and_then(|words| words.first_chunk::<4>().cloned())
    else {
        let problem = malformed(format!("{} is not a Matrix Market banner", quote(line)));
        return Err(problem.help(
            "the first line should be like `%%MatrixMarket matrix coordinate real general`",
        ));
    };
    let unknown = |word: &str, known: &str| {
        malformed(format!(
            "the banner has {} where {known} should be",
            quote(word)
        ))
    };
    if object != "matrix" {
        return Err(unknown(&object, "`matrix`"));
    }
    let dense = match layout.as_str() {
        "coordinate" => false,
        "array" => true,
        other => return Err(unknown(other, "`coordinate` or `array`")),
    };
    let pattern = match field.as_str() {
        "real" | "double" | "integer" | "unsigned-integer" => false,
        "pattern" if dense => return Err(unknown("pattern", "`real` or `integer`")),
        "pattern" => true,
        "complex" => {
            let problem = Diagnostic::error(
                "unsupported-format",
                "its values are complex, which no type can hold",
            );
            return Err(problem.help("save the real and the imaginary parts as two matrices"));
        }
        other => return Err(unknown(other, "`real`, `integer` or `pattern`")),
    };
    let symmetry = match symmetry.as_str() {
        "general" => Symmetry::General,
        "symmetric" | "hermitian" => Symmetry::Symmetric,
        "skew-symmetric" => Symmetry::Skew,
        other => return Err(unknown(other, "`general`, `symmetric` or `skew-symmetric`")),
    };
    Ok(Banner {
        dense,
        pattern,
        symmetry,
    })
}

/// Exactly `N` words, which `meaning` describes.
fn words<'a, const N: usize>(line: &'a str, meaning: &str) -> Result<[&'a str; N], Diagnostic> {
    let mut words = line
        .split_whitespace()
        .take_while(|word| !word.starts_with('%'));
    let found = std::array::from_fn(|_| words.next().unwrap_or_default());
    if found.contains(&"") || words.next().is_some() {
        return Err(malformed(format!(
            "expected {meaning}, but found {}",
            quote(line)
        )));
    }
    Ok(found)
}

fn bounded(word: &str, what: &str, least: u64, most: u64) -> Result<u64, Diagnostic> {
    match parse_scalar(word, ScalarType::U64) {
        Ok(number) if (least..=most).contains(&number) => Ok(number),
        _ => Err(malformed(format!(
            "the {what} {} is not a whole number from {least} to {most}",
            quote(word)
        ))),
    }
}

struct EntryReader {
    banner: Banner,
    rows: u64,
    columns: u64,
    promised: u128,
    seen: u128,
    /// The row and the column of a dense file's next value.
    next: (u64, u64),
    entries: Vec<Entry>,
}

impl EntryReader {
    fn new(banner: Banner, size_line: &str) -> Result<EntryReader, Diagnostic> {
        let [rows, columns, listed] = match banner.dense {
            true => words(size_line, "the numbers of rows and columns")
                .map(|[rows, columns]| [rows, columns, "0"])?,
            false => words(size_line, "the numbers of rows, columns and entries")?,
        };
        let rows = bounded(rows, "number of rows", 0, MAX_DIMENSION)?;
        let columns = bounded(columns, "number of columns", 0, MAX_DIMENSION)?;
        if banner.symmetry != Symmetry::General && rows != columns {
            return Err(malformed(format!(
                "a matrix with a symmetry is square, but this one is {rows} × {columns}"
            )));
        }
        let all = u128::from(rows) * u128::from(columns);
        let promised = match banner.symmetry {
            _ if !banner.dense => bounded(listed, "number of entries", 0, MAX_DIMENSION)?.into(),
            Symmetry::General => all,
            Symmetry::Symmetric => (all + u128::from(rows)) / 2,
            Symmetry::Skew => (all - u128::from(rows)) / 2,
        };
        let next = top_of_column(banner.symmetry, 0);
        Ok(EntryReader {
            banner,
            rows,
            columns,
            promised,
            seen: 0,
            next,
            entries: Vec::new(),
        })
    }

    fn read(&mut self, text: &str, line: &str) -> Result<(), Diagnostic> {
        if self.seen == self.promised {
            return Err(malformed(format!(
                "there are more entries than the {} that the header promises",
                self.promised
            )));
        }
        self.seen += 1;
        let Banner {
            dense,
            pattern,
            symmetry,
        } = self.banner;
        let ((row, column), last) = if dense {
            let ([value], (row, column)) = (words(line, "one value")?, self.next);
            self.next = if row + 1 < self.rows {
                (row + 1, column)
            } else {
                top_of_column(symmetry, column + 1)
            };
            ((row, column), value)
        } else {
            let [row, column, last] = match pattern {
                true => {
                    words(line, "a row and a column").map(|[row, column]| [row, column, column])?
                }
                false => words(line, "a row, a column and a value")?,
            };
            (
                (
                    bounded(row, "row", 1, self.rows)? - 1,
                    bounded(column, "column", 1, self.columns)? - 1,
                ),
                last,
            )
        };
        let number = f64::from_bits(parse_scalar(last, ScalarType::F64)?);
        if symmetry == Symmetry::Skew && row == column && number != 0.0 {
            return Err(malformed(
                "a skew-symmetric matrix has only zeros on its diagonal",
            ));
        }
        if self.entries.try_reserve(2).is_err() {
            return Err(Diagnostic::error(
                "array-too-large",
                "the entries do not fit this machine's memory",
            ));
        }
        let at = offset(text, last);
        self.entries.push(Entry {
            row,
            column,
            at,
            negated: false,
        });
        if symmetry != Symmetry::General && row != column {
            self.entries.push(Entry {
                row: column,
                column: row,
                at,
                negated: symmetry == Symmetry::Skew,
            });
        }
        Ok(())
    }
}

/// The first element of a column that a dense file lists.
fn top_of_column(symmetry: Symmetry, column: u64) -> (u64, u64) {
    match symmetry {
        Symmetry::General => (0, column),
        Symmetry::Symmetric => (column, column),
        Symmetry::Skew => (column + 1, column),
    }
}
