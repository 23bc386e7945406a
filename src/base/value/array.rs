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

    /// The number of elements, over all dimensions.
    pub fn count(&self) -> usize {
        self.bytes.len() / self.element.bytes()
    }

    /// What nested lists would hold at their deepest level: its elements, or else its empty lists.
    pub fn innermost_items(&self) -> u64 {
        self.shape
            .iter()
            .take_while(|&&length| length > 0)
            .fold(1, |items, &length| length.saturating_mul(items))
    }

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

/// Whether this computer would give so many more bytes. Most ways to allocate abort if it does not.
pub fn host_can_allocate(bytes: u64) -> bool {
    let mut trial = Vec::<u8>::new();
    let has_room = usize::try_from(bytes).is_ok_and(|bytes| trial.try_reserve_exact(bytes).is_ok());
    drop(std::hint::black_box(trial));
    has_room
}

impl Data {
    /// Those of its arrays.
    pub fn bytes(&self) -> u64 {
        match self {
            Data::Scalar(_) => 0,
            Data::Array(array) => array.bytes.len() as u64,
            Data::Tuple(parts) => parts.iter().map(Data::bytes).sum(),
        }
    }
}

/// A copy, if this computer has room for one.
pub fn try_copy(arguments: &[Data]) -> Option<Vec<Data>> {
    host_can_allocate(arguments.iter().map(Data::bytes).sum()).then(|| arguments.to_vec())
}
