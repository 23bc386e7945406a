//! Reads and writes NumPy's `.npy` format: a header, and then the elements with no padding.
//!
//! The header's shape must account for exactly the bytes that follow it. That is checked before the
//! array is allocated, so a damaged header cannot ask for more memory than the file justifies.

mod dtype;
mod header;

use std::io::{self, Read, Write};

use self::dtype::Dtype;
use self::header::{Header, Order};
pub use self::header::{damaged, read_string};
use super::allocate::{self, array_bytes, describe_shape};
use super::expected::Expected;
use super::message::{malformed, within};
use crate::base::source::Diagnostic;
use crate::base::value::{Array, ScalarType};

/// Reads a `.npy` file of `length` bytes from `input`, converting its elements if necessary.
pub fn read(
    input: &mut dyn Read,
    length: u64,
    expected: Expected,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Array, Diagnostic> {
    let mut input = input.take(length);
    let header = Header::read(&mut input)?;
    check_data_length(&header, input.limit())?;
    read_elements(&header, input, expected, warnings)
}

/// Converts row-major elements that have no header, by the rules for those of a file.
pub fn convert(
    dtype: &str,
    shape: &[u64],
    elements: &[u8],
    expected: Expected,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Array, Diagnostic> {
    let header = Header {
        dtype: Dtype::parse(dtype)?,
        order: Order::RowMajor,
        shape: shape.to_vec(),
    };
    if array_bytes(header.dtype.bytes(), shape) > allocate::MAX_BYTES {
        return Err(allocate::too_many_bytes(dtype, shape));
    }
    read_elements(&header, elements, expected, warnings)
}

fn read_elements(
    header: &Header,
    mut input: impl Read,
    expected: Expected,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Array, Diagnostic> {
    // Like `[]`, an empty vector is accepted for an array of any rank.
    let is_empty_vector = header.shape == [0] && expected.rank > 0;
    if header.shape.len() != expected.rank && !is_empty_vector {
        return Err(expected.wrong_rank(&describe_contents(&header.shape)));
    }

    let mut array = allocate::zeros(expected.element, header.shape.clone())?;
    if header.order == Order::RowMajor && header.dtype.is_stored_as(expected.element) {
        input.read_exact(&mut array.bytes).map_err(damaged)?;
    } else {
        let rounded = convert_elements(header, &mut io::BufReader::new(input), &mut array)?;
        if rounded > 0 {
            warnings.push(numbers_rounded(rounded, expected.element));
        }
    }
    Ok(array)
}

pub fn write(array: &Array, out: &mut dyn Write) -> io::Result<()> {
    header::write(array.element, &array.shape, out)?;
    out.write_all(&array.bytes)
}

fn check_data_length(header: &Header, available: u64) -> Result<(), Diagnostic> {
    let promised = array_bytes(header.dtype.bytes(), &header.shape);
    if promised == available {
        return Ok(());
    }
    let contents = describe_contents(&header.shape);
    let message =
        format!("its header promises {contents}, which is not the {available} bytes that follow");
    let help = if promised > available {
        "it may be cut short"
    } else {
        "save one array to a file"
    };
    Err(malformed(message).help(help))
}

fn describe_contents(shape: &[u64]) -> String {
    match shape.len() {
        0 => "one number".to_owned(),
        rank => format!("an array of rank {rank} ({})", describe_shape(shape)),
    }
}

/// Fills `array` one element at a time, in the file's order. Returns how many had to be rounded.
fn convert_elements(
    header: &Header,
    input: &mut impl Read,
    array: &mut Array,
) -> Result<u64, Diagnostic> {
    let element = array.element;
    let shape = &header.shape;
    let axes_fastest_first: Vec<usize> = match header.order {
        Order::RowMajor => (0..shape.len()).rev().collect(),
        Order::ColumnMajor => (0..shape.len()).collect(),
    };
    let mut indices = vec![0; shape.len()];
    let mut rounded = 0;
    for _ in 0..array.count() {
        let bits = header.dtype.read_bits(input).map_err(damaged)?;
        let converted = header
            .dtype
            .convert(bits, element)
            .map_err(|problem| at_indices(&indices, problem))?;
        rounded += u64::from(!converted.is_exact);
        let offset = row_major_index(&indices, shape) * element.bytes();
        element.write(&mut array.bytes[offset..], converted.word);

        // The indices advance like an odometer.
        for &axis in &axes_fastest_first {
            indices[axis] += 1;
            if indices[axis] < shape[axis] {
                break;
            }
            indices[axis] = 0;
        }
    }
    Ok(rounded)
}

fn row_major_index(indices: &[u64], shape: &[u64]) -> usize {
    let axes = indices.iter().zip(shape);
    axes.fold(0, |outer, (index, length)| outer * length + index) as usize
}

fn at_indices(indices: &[u64], problem: Diagnostic) -> Diagnostic {
    if indices.is_empty() {
        problem
    } else {
        within(format!("at {indices:?}"), problem)
    }
}

fn numbers_rounded(count: u64, element: ScalarType) -> Diagnostic {
    let message = format!("`{element}` holds {count} of its numbers only after rounding");
    let help = format!(
        "convert it with `.astype(\"float{}\")`, or give the parameter the array's type",
        element.bits()
    );
    Diagnostic::warning("numbers-rounded", message).help(help)
}
