//! Writes an array of rank 2 or less as text: a table, or a dense Matrix Market file.
//!
//! Every number reads back exactly. A vector is one column, and `bool` is 0 or 1.

use std::io::{self, Write};

use crate::base::value::Array;

pub fn write_table(array: &Array, separator: char, out: &mut impl Write) -> io::Result<()> {
    let (_, columns) = size(array);
    (0..array.count()).try_for_each(|index| {
        write_element(
            array,
            index,
            if (index + 1) % columns == 0 {
                '\n'
            } else {
                separator
            },
            out,
        )
    })
}

pub fn write_matrix_market(array: &Array, out: &mut impl Write) -> io::Result<()> {
    let (rows, columns) = size(array);
    let field = if array.element.is_float() {
        "real"
    } else {
        "integer"
    };
    writeln!(
        out,
        "%%MatrixMarket matrix array {field} general\n{rows} {columns}"
    )?;
    (0..array.count()).try_for_each(|index| {
        write_element(array, index % rows * columns + index / rows, '\n', out)
    })
}

fn size(array: &Array) -> (usize, usize) {
    let length = |axis| {
        array
            .shape
            .get(axis)
            .map_or(1, |&length: &u64| length as usize)
    };
    (length(0), length(1))
}

fn write_element(array: &Array, index: usize, end: char, out: &mut impl Write) -> io::Result<()> {
    let (ty, word) = (array.element, array.word(index));
    match ty.is_float().then(|| ty.float(word)) {
        Some(number) if number.is_nan() => write!(out, "nan{end}"),
        Some(number) => write!(out, "{number:?}{end}"),
        None => write!(out, "{}{end}", ty.integer(word)),
    }
}
