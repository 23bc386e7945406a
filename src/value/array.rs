//! Arrays, and the whole values that go into and come out of a run.

use serde::{Deserialize, Serialize};

use super::{Scalar, ScalarType};

pub const MAX_RANK: usize = 4;

/// No dimension is larger, even in an array with no elements. The optimiser relies on this.
pub const MAX_DIMENSION: u64 = 1 << 40;

/// A row-major array. `bytes` holds exactly its elements, little-endian, as the fabric's memory does.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Array {
    pub element: ScalarType,
    pub shape: Vec<u64>,
    pub bytes: Vec<u8>,
}

impl Array {
    pub fn from_words(element: ScalarType, shape: Vec<u64>, words: impl IntoIterator<Item = u64>) -> Array {
        let mut bytes = Vec::new();
        for word in words {
            bytes.extend_from_slice(&word.to_le_bytes()[..element.bytes()]);
        }
        Array { element, shape, bytes }
    }

    /// The number of elements, over all dimensions.
    pub fn count(&self) -> usize {
        self.bytes.len() / self.element.bytes()
    }

    pub fn word(&self, index: usize) -> u64 {
        self.element.read(&self.bytes[index * self.element.bytes()..])
    }

    pub fn words(&self) -> impl Iterator<Item = u64> {
        self.bytes.chunks_exact(self.element.bytes()).map(|bytes| self.element.read(bytes))
    }
}

/// An argument or a result. `()` is the empty tuple.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Data {
    Scalar(Scalar),
    Array(Array),
    Tuple(Vec<Data>),
}
