//! Gives a sparse matrix as a dense array, or in compressed sparse row (CSR) form.
//!
//! The parts of the CSR form have SciPy's names. Row `r` has the values `data[k]` in the columns
//! `indices[k]`, for `k` in `indptr[r]..indptr[r + 1]`. Entries for the same element are summed.
//!
//! `matrix_market` and `scipy` list the entries. The values stay in their files until a parameter's
//! type is known, so that an integer is exact and a float is rounded once.

use super::allocate;
use super::expected::{Expected, scalar_array};
use super::message::{no_such_part, suggest_names};
use crate::base::source::Diagnostic;
use crate::base::value::parse::from_integer;
use crate::base::value::{Array, ScalarType};

pub const PARTS: [&str; 5] = ["indptr", "indices", "data", "rows", "cols"];

/// A matrix as a list of entries (the coordinate, or COO, form).
pub struct EntryList {
    pub rows: u64,
    pub columns: u64,
    /// Each lies inside the matrix. [`EntryList::sort`] must follow the last [`EntryList::push`].
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub position: Position,
    /// Where the file has the value: an offset into its text, or an index into its array.
    pub offset: usize,
    /// Set for the mirror image of an entry in a skew-symmetric matrix.
    pub is_negated: bool,
    /// Set for a zero that the file has only because its layout is dense. The CSR form drops it.
    pub is_filler: bool,
}

/// The indices of an element, counted from 0. Positions compare in row-major order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub row: u64,
    pub column: u64,
}

/// The one or more entries that a file has for one element, in the file's order.
pub type Element<'a> = &'a [Entry];

impl EntryList {
    pub fn new(rows: u64, columns: u64) -> EntryList {
        EntryList {
            rows,
            columns,
            entries: Vec::new(),
        }
    }

    pub fn push(&mut self, entry: Entry) -> Result<(), Diagnostic> {
        if self.entries.try_reserve(1).is_err() {
            let message = "the entries do not fit this machine's memory";
            return Err(Diagnostic::error("array-too-large", message));
        }
        self.entries.push(entry);
        Ok(())
    }

    pub fn sort(&mut self) {
        self.entries
            .sort_unstable_by_key(|entry| (entry.position, entry.offset));
    }

    /// Returns one of [`PARTS`], or the dense matrix if no part is named. `sum` returns the value
    /// of an element, as a word of the expected type.
    pub fn read(
        &self,
        part: Option<&str>,
        expected: Expected,
        sum: impl Fn(Element) -> Result<u64, Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let ty = expected.element;
        let EntryList { rows, columns, .. } = *self;
        let to_word = |number: u64| from_integer(number.into(), ty);
        let not_an_array = |help| Err(expected.wrong_rank("one number").help(help));
        match (part, expected.rank) {
            (None, 2) => self.to_dense(vec![rows, columns], ty, sum),
            (None, 1) if rows == 1 || columns == 1 => self.to_dense(vec![rows * columns], ty, sum),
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
            (Some("indices"), 1) => {
                self.map_stored(ty, |element| to_word(element[0].position.column))
            }
            (Some("data"), 1) => self.map_stored(ty, sum),
            (Some(part), _) if PARTS.contains(&part) => {
                Err(expected.wrong_rank("an array of rank 1"))
            }
            (Some(part), _) => {
                let caption = "the parts of a matrix";
                Err(suggest_names(no_such_part(part), part, caption, &PARTS))
            }
        }
    }

    /// Returns the elements that the file lists, in row-major order.
    fn elements(&self) -> impl Iterator<Item = Element<'_>> {
        self.entries.chunk_by(|a, b| a.position == b.position)
    }

    /// Returns the elements of the CSR form.
    fn stored_elements(&self) -> impl Iterator<Item = Element<'_>> {
        self.elements()
            .filter(|element| element.iter().any(|entry| !entry.is_filler))
    }

    /// Builds `indptr`, which has the number of stored elements above each row, and then the total.
    fn row_starts(&self, ty: ScalarType) -> Result<Array, Diagnostic> {
        let mut stored = self.stored_elements().peekable();
        let mut count = 0;
        allocate::from_fn(ty, vec![self.rows + 1], |row| {
            let is_above = |element: &Element| element[0].position.row < row as u64;
            while stored.next_if(is_above).is_some() {
                count += 1;
            }
            from_integer(count, ty)
        })
    }

    /// Builds a vector with one word for each element of the CSR form.
    pub fn map_stored(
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

    fn to_dense(
        &self,
        shape: Vec<u64>,
        ty: ScalarType,
        sum: impl Fn(Element) -> Result<u64, Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let mut array = allocate::zeros(ty, shape).map_err(|problem| {
            problem.help("read a sparse matrix as `:indptr`, `:indices` and `:data`")
        })?;
        for element in self.elements() {
            let Position { row, column } = element[0].position;
            let offset = (row * self.columns + column) as usize * ty.bytes();
            ty.write(&mut array.bytes[offset..], sum(element)?);
        }
        Ok(array)
    }
}
