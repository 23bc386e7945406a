//! Reads the `.npz` archive of a sparse matrix, as `scipy.sparse.save_npz` writes it.
//!
//! The member `format` names the layout. Several layouts have members called `indptr`, `indices`
//! and `data`, each with its own meaning: those of a CSC matrix, taken for compressed rows, are its
//! transpose. So these parts always give compressed rows, as they do for a Matrix Market file. A
//! name with its extension, such as `indptr.npy`, gives the member as it was saved.

use std::cell::{Cell, OnceCell};

use super::allocate::describe_shape;
use super::expected::Expected;
use super::message::{malformed, unsupported};
use super::npz::Archive;
use super::sparse::{Element, Entry, EntryList, PARTS, Position};
use crate::base::source::{Diagnostic, quote};
use crate::base::value::parse::from_integer;
use crate::base::value::{Array, MAX_DIMENSION, ScalarType};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    /// Compressed sparse rows.
    Csr,
    /// Compressed sparse columns.
    Csc,
    /// Compressed sparse rows of dense blocks.
    Bsr,
    /// Coordinates: `data[k]` is at `row[k]` and `col[k]`.
    Coo,
    /// Diagonals: `data[k, j]` is in column `j` and row `j - offsets[k]`.
    Dia,
}

pub struct SparseMatrix {
    layout: Layout,
    rows: u64,
    columns: u64,
    /// The entries are listed when a part first needs them.
    list: OnceCell<EntryList>,
    /// Several arguments come from one matrix, and one warning does for all.
    has_warned: Cell<bool>,
}

impl SparseMatrix {
    /// Returns `None` for an archive of anything else, including a sparse array of another rank.
    pub fn find_in(archive: &Archive) -> Result<Option<SparseMatrix>, Diagnostic> {
        let (Some(format), Ok(shape)) = (archive.string("format"), integers(archive, "shape"))
        else {
            return Ok(None);
        };
        let layout = match &*format {
            "csr" => Layout::Csr,
            "csc" => Layout::Csc,
            "bsr" => Layout::Bsr,
            "coo" => Layout::Coo,
            "dia" => Layout::Dia,
            _ => return Ok(None),
        };
        let [rows, columns] = shape[..] else {
            return Ok(None);
        };
        let length = |number: i64| {
            let length = u64::try_from(number).ok();
            length
                .filter(|&length| length <= MAX_DIMENSION)
                .ok_or_else(|| malformed(format!("it claims a matrix of {rows} × {columns}")))
        };
        Ok(Some(SparseMatrix {
            layout,
            rows: length(rows)?,
            columns: length(columns)?,
            list: OnceCell::new(),
            has_warned: Cell::new(false),
        }))
    }

    /// Reads a part of the matrix, or else a member of its archive.
    pub fn read(
        &self,
        archive: &Archive,
        part: Option<&str>,
        expected: Expected,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let ty = expected.element;
        match (self.layout, part) {
            (Layout::Csr, Some("indptr" | "indices" | "data")) => {
                archive.read(part, expected, warnings)
            }
            (Layout::Dia, Some("data")) if expected.rank == 2 => {
                archive.read(part, expected, warnings)
            }
            (Layout::Bsr, Some("data")) if expected.rank == 3 => {
                let problem = unsupported("its blocks are read as compressed rows of elements");
                Err(problem.help(AS_SAVED))
            }
            // These must be in the order of `data`, which is that of the compressed rows.
            (Layout::Coo, Some(axis @ ("row" | "col"))) if expected.rank == 1 => {
                self.list(archive)?.map_stored(ty, |element| {
                    let Position { row, column } = element[0].position;
                    from_integer(if axis == "row" { row } else { column }.into(), ty)
                })
            }
            (_, Some(name)) if !PARTS.contains(&name) => archive.read(part, expected, warnings),
            (_, None | Some("data")) => {
                let values = self.values(archive, ty, warnings)?;
                self.warn_of_conversion(part, warnings);
                let list = self.list(archive)?;
                list.read(part, expected, |element| sum(element, &values))
            }
            (_, Some(_)) => {
                self.warn_of_conversion(part, warnings);
                let list = self.list(archive)?;
                list.read(part, expected, |_| unreachable!("this part has no values"))
            }
        }
    }

    /// Warns if `part` is also a member of the archive, with which a program may be meant to work.
    fn warn_of_conversion(&self, part: Option<&str>, warnings: &mut Vec<Diagnostic>) {
        let saved_as = match self.layout {
            Layout::Csc => "compressed columns (CSC)",
            Layout::Bsr => "blocks (BSR)",
            Layout::Csr | Layout::Coo | Layout::Dia => return,
        };
        let is_member = matches!(part, Some("indptr" | "indices" | "data"));
        if is_member && !self.has_warned.replace(true) {
            let message = format!("it holds a matrix as {saved_as}, which are converted to rows");
            let warning = Diagnostic::warning("matrix-converted", message)
                .help("if compressed rows are meant, save it with `.tocsr()`")
                .help(AS_SAVED);
            warnings.push(warning);
        }
    }

    fn values(
        &self,
        archive: &Archive,
        element: ScalarType,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let rank = match self.layout {
            Layout::Csr | Layout::Csc | Layout::Coo => 1,
            Layout::Dia => 2,
            Layout::Bsr => 3,
        };
        archive.read(Some("data"), Expected { element, rank }, warnings)
    }

    fn list(&self, archive: &Archive) -> Result<&EntryList, Diagnostic> {
        if let Some(list) = self.list.get() {
            return Ok(list);
        }
        let values = self.values(archive, ScalarType::F64, &mut Vec::new())?;
        let mut list = EntryList::new(self.rows, self.columns);
        // An empty array may lack its inner dimensions, and has no entries in any layout.
        if values.count() > 0 {
            match self.layout {
                Layout::Coo => list_coordinates(archive, &values, &mut list)?,
                Layout::Dia => list_diagonals(archive, &values, &mut list)?,
                layout => list_compressed(archive, layout, &values, &mut list)?,
            }
        }
        list.sort();
        Ok(self.list.get_or_init(|| list))
    }
}

const AS_SAVED: &str = "for the arrays as they were saved, ask for `:indptr.npy`, `:indices.npy` \
                        and `:data.npy`";

fn list_coordinates(
    archive: &Archive,
    values: &Array,
    list: &mut EntryList,
) -> Result<(), Diagnostic> {
    let rows = one_for_each_value(archive, "row", values)?;
    let columns = one_for_each_value(archive, "col", values)?;
    for (offset, (row, column)) in rows.into_iter().zip(columns).enumerate() {
        list.push(entry_at(list, row.into(), column.into(), offset)?)?;
    }
    Ok(())
}

/// The diagonals are padded to one length. As in SciPy, the padding and the zeros are no entries.
fn list_diagonals(
    archive: &Archive,
    values: &Array,
    list: &mut EntryList,
) -> Result<(), Diagnostic> {
    let diagonals = one_for_each_value(archive, "offsets", values)?;
    let length = values.shape[1] as usize;
    for (index, diagonal) in diagonals.into_iter().enumerate() {
        for column in 0..length {
            let offset = index * length + column;
            let row = column as i128 - i128::from(diagonal);
            if let Some(position) = position_in(list, row, column as i128) {
                list.push(Entry {
                    position,
                    offset,
                    is_negated: false,
                    is_filler: f64::from_bits(values.word(offset)) == 0.0,
                })?;
            }
        }
    }
    Ok(())
}

/// Lists a CSR, CSC or BSR matrix. The first two have blocks of one element.
fn list_compressed(
    archive: &Archive,
    layout: Layout,
    values: &Array,
    list: &mut EntryList,
) -> Result<(), Diagnostic> {
    let starts = integers(archive, "indptr")?;
    let indices = one_for_each_value(archive, "indices", values)?;
    let is_sound = starts.first() == Some(&0)
        && starts.is_sorted()
        && starts.last() == Some(&(indices.len() as i64));
    if !is_sound {
        let count = indices.len();
        return Err(malformed(format!(
            "its `indptr` does not rise from 0 to the {count} entries of `indices`"
        )));
    }
    let (height, width) = match values.shape[..] {
        [_, height, width] => (i128::from(height), i128::from(width)),
        _ => (1, 1),
    };

    let mut offset = 0;
    for (major, bounds) in starts.windows(2).enumerate() {
        for &minor in &indices[bounds[0] as usize..bounds[1] as usize] {
            let (top, left) = match layout {
                Layout::Csc => (i128::from(minor), major as i128),
                _ => (major as i128 * height, i128::from(minor) * width),
            };
            for row in top..top + height {
                for column in left..left + width {
                    list.push(entry_at(list, row, column, offset)?)?;
                    offset += 1;
                }
            }
        }
    }
    Ok(())
}

fn position_in(list: &EntryList, row: i128, column: i128) -> Option<Position> {
    let row = u64::try_from(row).ok()?;
    let column = u64::try_from(column).ok()?;
    (row < list.rows && column < list.columns).then_some(Position { row, column })
}

fn entry_at(list: &EntryList, row: i128, column: i128, offset: usize) -> Result<Entry, Diagnostic> {
    let Some(position) = position_in(list, row, column) else {
        let shape = describe_shape(&[list.rows, list.columns]);
        return Err(malformed(format!(
            "its entry at [{row}, {column}] is outside its {shape} matrix"
        )));
    };
    Ok(Entry {
        position,
        offset,
        is_negated: false,
        is_filler: false,
    })
}

fn integers(archive: &Archive, name: &str) -> Result<Vec<i64>, Diagnostic> {
    let expected = Expected {
        element: ScalarType::I64,
        rank: 1,
    };
    let array = archive.read(Some(name), expected, &mut Vec::new())?;
    let words = (0..array.shape[0] as usize).map(|index| array.word(index));
    Ok(words.map(|word| word as i64).collect())
}

/// Reads a member that must be as long as the first dimension of `values`.
fn one_for_each_value(
    archive: &Archive,
    name: &str,
    values: &Array,
) -> Result<Vec<i64>, Diagnostic> {
    let numbers = integers(archive, name)?;
    if numbers.len() as u64 != values.shape[0] {
        let name = quote(name);
        return Err(malformed(format!("its {name} and `data` differ in length")));
    }
    Ok(numbers)
}

fn sum(element: Element, values: &Array) -> Result<u64, Diagnostic> {
    let ty = values.element;
    let words = element.iter().map(|entry| values.word(entry.offset));
    if ty.is_float() {
        Ok(ty.float_word(words.map(|word| ty.float(word)).sum()))
    } else {
        from_integer(words.map(|word| ty.integer(word)).sum(), ty)
    }
}
