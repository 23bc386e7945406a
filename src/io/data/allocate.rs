//! The limit on the size of an argument, and the one place that allocates for a claimed shape.

use crate::base::source::Diagnostic;
use crate::base::value::{Array, MAX_DIMENSION, ScalarType, host_can_allocate};

/// The most that one argument, or one file, may hold. A fuzzer would spend its time filling arrays that large.
pub const MAX_BYTES: u64 = if cfg!(fuzzing) { 1 << 20 } else { 4 << 30 };

/// `3 × 4`
pub fn describe_shape(shape: &[u64]) -> String {
    shape
        .iter()
        .map(u64::to_string)
        .collect::<Vec<_>>()
        .join(" × ")
}

pub fn zeros(element: ScalarType, shape: Vec<u64>) -> Result<Array, Diagnostic> {
    let size = shape.iter().fold(element.bytes() as u64, |size, &length| {
        size.saturating_mul(length)
    });
    let refuse = |why: &str| {
        Diagnostic::error(
            "array-too-large",
            format!("an array of {} `{element}` {why}", describe_shape(&shape)),
        )
    };
    if size > MAX_BYTES {
        return Err(refuse("is too large").help(format!(
            "an argument may take up to {} GiB",
            MAX_BYTES >> 30
        )));
    }
    if shape.iter().any(|&length| length > MAX_DIMENSION) {
        return Err(
            refuse("is too large").help(format!("a dimension may be up to {MAX_DIMENSION}"))
        );
    }
    // `vec!` gets its zeros from the system without touching them, but aborts if refused, so ask first.
    if !host_can_allocate(size) {
        return Err(refuse("does not fit this machine's memory"));
    }
    Ok(Array {
        element,
        shape,
        bytes: vec![0; size as usize],
    })
}

/// An array whose elements are `word(0)`, `word(1)`, … in row-major order.
pub fn tabulate(
    element: ScalarType,
    shape: Vec<u64>,
    mut word: impl FnMut(usize) -> Result<u64, Diagnostic>,
) -> Result<Array, Diagnostic> {
    let mut array = zeros(element, shape)?;
    for (index, bytes) in array.bytes.chunks_exact_mut(element.bytes()).enumerate() {
        element.write(bytes, word(index)?);
    }
    Ok(array)
}
