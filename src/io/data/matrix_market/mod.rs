//! Reads a Matrix Market file as a dense array, or in compressed sparse row (CSR) form.
//!
//! The parts of the CSR form have SciPy's names. Row `r` has the values `data[k]` in the columns
//! `indices[k]`, for `k` in `indptr[r]..indptr[r + 1]`. Entries for the same element are summed.
//!
//! Values stay as text until a parameter's type is known, so that an integer is exact and a float
//! is rounded once.

mod banner;
mod entries;

use self::banner::Storage;
use self::entries::{Entry, EntryList, Position};
use super::allocate;
use super::expected::{Expected, scalar_array};
use super::message::{no_such_part, on_line, suggest_names};
use crate::base::source::{Diagnostic, line_at};
use crate::base::value::parse::{from_integer, parse_integer, parse_scalar};
use crate::base::value::{Array, ScalarType};

const PARTS: [&str; 5] = ["indptr", "indices", "data", "rows", "cols"];

pub struct Matrix {
    /// The file's text, which the entries point into.
    text: String,
    list: EntryList,
}

/// An element of the matrix, as the one or more entries that the file has for it.
#[derive(Clone, Copy)]
struct Element<'a> {
    position: Position,
    entries: &'a [Entry],
}

impl Matrix {
    pub fn parse(text: String) -> Result<Matrix, Diagnostic> {
        let list = entries::parse(&text)?;
        Ok(Matrix { text, list })
    }

    /// Returns one of [`PARTS`], or the dense matrix if no part is named.
    pub fn read(&self, part: Option<&str>, expected: Expected) -> Result<Array, Diagnostic> {
        let ty = expected.element;
        let EntryList { rows, columns, .. } = self.list;
        let to_word = |number: u64| from_integer(number.into(), ty);
        let not_an_array = |help| Err(expected.wrong_rank("one number").help(help));
        match (part, expected.rank) {
            (None, 2) => self.to_dense(vec![rows, columns], ty),
            (None, 1) if rows == 1 || columns == 1 => self.to_dense(vec![rows * columns], ty),
            (None, _) => {
                let problem = expected.wrong_rank(&format!("a {rows} × {columns} matrix"));
                Err(problem.help(
                    "pick a part after the file: `:indptr`, `:indices`, `:data`, `:rows` or \
                     `:cols`",
                ))
            }
            (Some("rows"), 0) => Ok(scalar_array(ty, to_word(rows)?)),
            (Some("cols"), 0) => Ok(scalar_array(ty, to_word(columns)?)),
            (Some("rows"), _) => not_an_array("the rows' starts are `:indptr`"),
            (Some("cols"), _) => not_an_array("the entries' columns are `:indices`"),
            (Some("indptr"), 1) => self.row_starts(ty),
            (Some("indices"), 1) => self.map_stored(ty, |element| to_word(element.position.column)),
            (Some("data"), 1) => self.map_stored(ty, |element| self.value(element, ty)),
            (Some(part), _) if PARTS.contains(&part) => {
                Err(expected.wrong_rank("an array of rank 1"))
            }
            (Some(part), _) => {
                let problem = no_such_part(part);
                Err(suggest_names(
                    problem,
                    part,
                    "the parts of a matrix",
                    &PARTS,
                ))
            }
        }
    }

    /// Returns the elements that the file lists, in row-major order.
    fn elements(&self) -> impl Iterator<Item = Element<'_>> {
        let groups = self.list.entries.chunk_by(|a, b| a.position == b.position);
        groups.map(|entries| Element {
            position: entries[0].position,
            entries,
        })
    }

    /// Returns the elements of the CSR form. It drops the zeros of a dense file, but keeps a zero
    /// that a coordinate file lists.
    fn stored_elements(&self) -> impl Iterator<Item = Element<'_>> {
        let is_dense = self.list.banner.storage == Storage::Dense;
        let is_zero = |entry| {
            parse_scalar(self.value_text(entry), ScalarType::F64)
                .is_ok_and(|word| f64::from_bits(word) == 0.0)
        };
        self.elements()
            .filter(move |element| !(is_dense && is_zero(element.entries[0])))
    }

    /// Builds `indptr`, which has the number of stored elements above each row, and then the total.
    fn row_starts(&self, ty: ScalarType) -> Result<Array, Diagnostic> {
        let mut stored = self.stored_elements().peekable();
        let mut count = 0;
        allocate::from_fn(ty, vec![self.list.rows + 1], |row| {
            let is_above = |element: &Element| element.position.row < row as u64;
            while stored.next_if(is_above).is_some() {
                count += 1;
            }
            from_integer(count, ty)
        })
    }

    /// Builds a vector with one word for each stored element.
    fn map_stored(
        &self,
        ty: ScalarType,
        to_word: impl Fn(Element) -> Result<u64, Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let count = self.stored_elements().count() as u64;
        let mut stored = self.stored_elements();
        allocate::from_fn(ty, vec![count], |_| {
            to_word(stored.next().expect("the elements were counted"))
        })
    }

    fn to_dense(&self, shape: Vec<u64>, ty: ScalarType) -> Result<Array, Diagnostic> {
        let mut array = allocate::zeros(ty, shape).map_err(|problem| {
            problem.help("read a sparse matrix as `:indptr`, `:indices` and `:data`")
        })?;
        for element in self.elements() {
            let Position { row, column } = element.position;
            let offset = (row * self.list.columns + column) as usize * ty.bytes();
            ty.write(&mut array.bytes[offset..], self.value(element, ty)?);
        }
        Ok(array)
    }

    /// Returns the sum of an element's entries, as a word of type `ty`.
    fn value(&self, element: Element, ty: ScalarType) -> Result<u64, Diagnostic> {
        let sum = if ty.is_float() {
            self.sum_floats(element.entries, ty)
        } else {
            self.sum_integers(element.entries, ty)
        };
        sum.map_err(|problem| on_line(line_at(&self.text, element.entries[0].offset), problem))
    }

    fn sum_floats(&self, entries: &[Entry], ty: ScalarType) -> Result<u64, Diagnostic> {
        // A single value is rounded straight to its type. Several are summed in `f64` first.
        let parse_as = if entries.len() == 1 {
            ty
        } else {
            ScalarType::F64
        };
        // -0.0 is the identity of addition. Starting at 0.0 would lose the sign of a -0.0.
        let mut sum = -0.0;
        for &entry in entries {
            let number = parse_as.float(parse_scalar(self.value_text(entry), parse_as)?);
            sum += if entry.is_negated { -number } else { number };
        }
        Ok(ty.float_word(sum))
    }

    fn sum_integers(&self, entries: &[Entry], ty: ScalarType) -> Result<u64, Diagnostic> {
        let mut sum = 0i128;
        for &entry in entries {
            let number = parse_integer(self.value_text(entry), ty)?;
            sum = if entry.is_negated {
                sum.saturating_sub(number)
            } else {
                sum.saturating_add(number)
            };
        }
        from_integer(sum, ty)
    }

    fn value_text(&self, entry: Entry) -> &str {
        if self.list.banner.storage == Storage::Pattern {
            return "1";
        }
        let mut words = self.text[entry.offset..].split_whitespace();
        words.next().unwrap_or_default()
    }
}
