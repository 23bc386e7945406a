//! Writes an array of rank 2 or less as text: a table, or a dense Matrix Market file.
//!
//! Every number reads back exactly. A vector is one column, and a `bool` is 0 or 1.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use super::format::TableFormat;
use crate::base::value::Array;

pub fn write_table(array: &Array, format: TableFormat, out: &mut impl Write) -> io::Result<()> {
    let separator = match format {
        TableFormat::Csv => b',',
        TableFormat::Tsv => b'\t',
        TableFormat::Txt => b' ',
    };
    let mut writer = csv::WriterBuilder::new()
        .delimiter(separator)
        .from_writer(out);
    let columns = length(array, 1);
    let mut cell = String::new();
    for index in 0..array.count() {
        cell.clear();
        write!(cell, "{}", Element { array, index }).expect("writing to a string cannot fail");
        writer.write_field(&cell).map_err(into_io_error)?;
        if (index + 1) % columns == 0 {
            // An empty record ends the row whose fields were written one by one.
            writer.write_record(None::<&str>).map_err(into_io_error)?;
        }
    }
    writer.flush()
}

/// Unwraps an I/O error, since `replace_file` needs its kind and `csv`'s own conversion hides that.
pub fn into_io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => unreachable!("all rows have the same length, so only I/O can fail: {other:?}"),
    }
}

pub fn write_matrix_market(array: &Array, out: &mut impl Write) -> io::Result<()> {
    let rows = length(array, 0);
    let columns = length(array, 1);
    let field = if array.element.is_float() {
        "real"
    } else {
        "integer"
    };
    writeln!(out, "%%MatrixMarket matrix array {field} general")?;
    writeln!(out, "{rows} {columns}")?;
    // The format lists the elements column by column.
    for position in 0..array.count() {
        let row = position % rows;
        let column = position / rows;
        let index = row * columns + column;
        writeln!(out, "{}", Element { array, index })?;
    }
    Ok(())
}

/// Returns the length of an axis, which is 1 if the array lacks that axis.
fn length(array: &Array, axis: usize) -> usize {
    array.shape.get(axis).map_or(1, |&length| length as usize)
}

/// Displays one element. An `f32` is written as the `f64` of the same value, so that it reads back
/// exactly as either type.
struct Element<'a> {
    array: &'a Array,
    index: usize,
}

impl fmt::Display for Element<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ty = self.array.element;
        let word = self.array.word(self.index);
        if !ty.is_float() {
            write!(f, "{}", ty.integer(word))
        } else if ty.float(word).is_nan() {
            f.write_str("nan")
        } else {
            write!(f, "{:?}", ty.float(word))
        }
    }
}
