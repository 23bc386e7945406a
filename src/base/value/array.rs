//! Arrays, and the [`Data`] that a run takes as arguments and returns as its result.

use serde::{Deserialize, Serialize};

use super::scalar::{Scalar, ScalarType};

/// The largest number of dimensions that an array may have.
pub const MAX_RANK: usize = 4;

/// No dimension is larger, even in an array with no elements. The optimiser relies on this.
pub const MAX_DIMENSION: u64 = 1 << 40;

/// A row-major array. `bytes` holds exactly its elements, in little-endian order and with no
/// padding, which is also how the fabric's memory holds them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Array {
    pub element: ScalarType,
    pub shape: Vec<u64>,
    pub bytes: Vec<u8>,
}

impl Array {
    pub fn from_words(
        element: ScalarType,
        shape: Vec<u64>,
        words: impl IntoIterator<Item = u64>,
    ) -> Array {
        let mut bytes = Vec::new();
        for word in words {
            bytes.extend_from_slice(&word.to_le_bytes()[..element.bytes()]);
        }
        Array {
            element,
            shape,
            bytes,
        }
    }

    /// Returns it as an argument or a result, in which an array of rank 0 is a scalar.
    pub fn into_data(self) -> Data {
        if !self.shape.is_empty() {
            return Data::Array(self);
        }
        Data::Scalar(Scalar {
            ty: self.element,
            word: self.word(0),
        })
    }

    /// Returns the number of elements, over all dimensions.
    pub fn count(&self) -> usize {
        self.bytes.len() / self.element.bytes()
    }

    /// Returns how many items the array has at its deepest level when written as nested lists.
    /// These are its elements, or its empty lists if it has no elements: 3 for the shape 3 × 0.
    pub fn innermost_items(&self) -> u64 {
        self.shape
            .iter()
            .take_while(|&&length| length > 0)
            .fold(1, |items, &length| length.saturating_mul(items))
    }

    /// Returns the canonical word of the element at a row-major index.
    pub fn word(&self, index: usize) -> u64 {
        self.element
            .read(&self.bytes[index * self.element.bytes()..])
    }

    pub fn words(&self) -> impl Iterator<Item = u64> {
        self.bytes
            .chunks_exact(self.element.bytes())
            .map(|bytes| self.element.read(bytes))
    }
}

/// An argument or a result. `()` is the empty tuple.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Data {
    Scalar(Scalar),
    Array(Array),
    Tuple(Vec<Data>),
}

impl Data {
    /// Returns the total size of the arrays in this value. Scalars do not count.
    pub fn bytes(&self) -> u64 {
        match self {
            Data::Scalar(_) => 0,
            Data::Array(array) => array.bytes.len() as u64,
            Data::Tuple(parts) => parts.iter().map(Data::bytes).sum(),
        }
    }
}

/// Returns whether this computer can allocate `bytes` more bytes, by trying it.
///
/// Most ways to allocate abort the process when they fail. A caller asks here first, so that it can
/// report an error instead.
pub fn host_can_allocate(bytes: u64) -> bool {
    let Ok(bytes) = usize::try_from(bytes) else {
        return false;
    };
    let mut trial = Vec::<u8>::new();
    let succeeded = trial.try_reserve_exact(bytes).is_ok();
    // Without `black_box`, the compiler may remove the unused allocation and assume success.
    drop(std::hint::black_box(trial));
    succeeded
}

/// Copies `arguments`, or returns `None` if this computer lacks the memory for a copy.
pub fn try_copy(arguments: &[Data]) -> Option<Vec<Data>> {
    let bytes = arguments.iter().map(Data::bytes).sum();
    host_can_allocate(bytes).then(|| arguments.to_vec())
}
