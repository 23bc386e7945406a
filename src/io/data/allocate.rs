//! Allocates an argument for a shape that the user or a file's header gives.
//!
//! Such a shape may be absurd, so it is checked against the limits here and against the memory that
//! is free. The result is then an error, where a plain allocation would abort the process.

use std::fmt::Display;

use crate::base::source::Diagnostic;
use crate::base::value::{Array, MAX_DIMENSION, ScalarType, host_can_allocate};

/// The largest size of one argument, or of one data file. It is small for the fuzzer, which would
/// otherwise spend its time filling large arrays.
pub const MAX_BYTES: u64 = if cfg!(fuzzing) { 1 << 20 } else { 4 << 30 };

/// [`MAX_BYTES`] as messages give it.
pub const MAX_GIB: u64 = MAX_BYTES >> 30;

/// Deflate cannot expand a byte into more bytes than this. PNG and `.npz` files that claim more are
/// refused before anything is allocated.
pub const MAX_DEFLATE_RATIO: u64 = 1032;

/// Returns a shape as messages show it, such as `3 × 4`.
pub fn describe_shape(shape: &[u64]) -> String {
    let lengths: Vec<String> = shape.iter().map(u64::to_string).collect();
    lengths.join(" × ")
}

/// Returns the size in bytes of an array, saturating at `u64::MAX`.
pub fn array_bytes(element_bytes: usize, shape: &[u64]) -> u64 {
    shape.iter().fold(element_bytes as u64, |size, &length| {
        size.saturating_mul(length)
    })
}

/// Returns the error for an array of more than [`MAX_BYTES`].
pub fn too_many_bytes(element: impl Display, shape: &[u64]) -> Diagnostic {
    let help = format!("an argument may take up to {MAX_GIB} GiB");
    array_too_large(element, shape, "is too large").help(help)
}

fn array_too_large(element: impl Display, shape: &[u64], why: &str) -> Diagnostic {
    let message = format!("an array of {} `{element}` {why}", describe_shape(shape));
    Diagnostic::error("array-too-large", message)
}

pub fn zeros(element: ScalarType, shape: Vec<u64>) -> Result<Array, Diagnostic> {
    let size = array_bytes(element.bytes(), &shape);
    let refuse = |why: &str| array_too_large(element, &shape, why);
    if size > MAX_BYTES {
        return Err(too_many_bytes(element, &shape));
    }
    if shape.iter().any(|&length| length > MAX_DIMENSION) {
        let help = format!("a dimension may be up to {MAX_DIMENSION}");
        return Err(refuse("is too large").help(help));
    }
    // `vec![0; n]` gets zeroed pages without writing to them, which `try_reserve` cannot do. It
    // aborts on failure, so the allocation is tried first.
    if !host_can_allocate(size) {
        return Err(refuse("does not fit this machine's memory"));
    }
    Ok(Array {
        element,
        shape,
        bytes: vec![0; size as usize],
    })
}

/// Builds the array whose elements are `word_at(0)`, `word_at(1)`, … in row-major order. `word_at`
/// is called in that order.
pub fn from_fn(
    element: ScalarType,
    shape: Vec<u64>,
    mut word_at: impl FnMut(usize) -> Result<u64, Diagnostic>,
) -> Result<Array, Diagnostic> {
    let mut array = zeros(element, shape)?;
    for (index, bytes) in array.bytes.chunks_exact_mut(element.bytes()).enumerate() {
        element.write(bytes, word_at(index)?);
    }
    Ok(array)
}
