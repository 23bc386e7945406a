//! The type that a reader must produce, and the errors for a value of another type.

use crate::base::source::Diagnostic;
use crate::base::value::{Array, Parameter, ParameterType, ScalarType};

/// The element type and the rank of a parameter. Every reader returns an [`Array`], so a scalar is
/// read as an array of rank 0. Lengths are checked later, by `complete`.
#[derive(Clone, Copy)]
pub struct Expected {
    pub element: ScalarType,
    pub rank: usize,
}

impl Expected {
    pub fn of(parameter: &Parameter) -> Expected {
        let (ParameterType::Scalar(element) | ParameterType::Array { element, .. }) = parameter.ty;
        Expected {
            element,
            rank: parameter.dimensions().len(),
        }
    }

    /// Returns the type without its first dimension, which it must have.
    pub fn of_lone(self) -> Expected {
        Expected {
            rank: self.rank - 1,
            ..self
        }
    }

    /// Returns whether this is `[u8]`, the only type that takes text or a file's raw bytes unasked.
    pub fn is_bytes(self) -> bool {
        self.element == ScalarType::U8 && self.rank == 1
    }

    /// Returns whether this is `[i8]`, as C's `char *` is.
    pub fn is_chars(self) -> bool {
        self.element == ScalarType::I8 && self.rank == 1
    }

    /// Returns raw bytes as an array of this type, if it is `[u8]` or `[i8]`. `found` says where
    /// the bytes are from.
    pub fn take_bytes(self, bytes: Vec<u8>, found: &str) -> Result<Array, Diagnostic> {
        if !self.is_bytes() && !self.is_chars() {
            return Err(self.wrong_type(&format!("{found}, which only `[u8]` and `[i8]` take")));
        }
        Ok(Array {
            element: self.element,
            ..byte_array(bytes)
        })
    }

    /// `found` describes the value that was given, as in "a list".
    pub fn wrong_rank(self, found: &str) -> Diagnostic {
        Diagnostic::error("wrong-rank", self.describe_mismatch(found))
    }

    pub fn wrong_type(self, found: &str) -> Diagnostic {
        Diagnostic::error("wrong-type", self.describe_mismatch(found))
    }

    fn describe_mismatch(self, found: &str) -> String {
        let expected = match self.rank {
            0 => format!("one `{}`", self.element),
            rank => format!("an array of `{}` of rank {rank}", self.element),
        };
        format!("{expected} is needed, but this is {found}")
    }
}

pub fn scalar_array(ty: ScalarType, word: u64) -> Array {
    Array::from_words(ty, Vec::new(), [word])
}

pub fn byte_array(bytes: Vec<u8>) -> Array {
    Array {
        element: ScalarType::U8,
        shape: vec![bytes.len() as u64],
        bytes,
    }
}
