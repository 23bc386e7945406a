//! What an entry function takes and gives, in a form that needs no source.

use serde::{Deserialize, Serialize};

use super::{Array, Data, Operation, Scalar, ScalarType};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub result: ResultType,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub ty: ParameterType,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ParameterType {
    Scalar(ScalarType),
    Array { element: ScalarType, mutable: bool, dimensions: Vec<Dimension> },
}

/// `None` is `_`.
pub type Dimension = Option<Size>;

/// A dimension as written, with constants replaced by their values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Size {
    Number(i64),
    /// An `i64` parameter, or else a size, which stands alone as some dimension.
    Name(String),
    /// `Add`, `Sub`, `Mul` or `Div`, in `i64`.
    Binary(Operation, Box<Size>, Box<Size>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ResultType {
    Scalar(ScalarType),
    Array { element: ScalarType, rank: usize },
    Tuple(Vec<ResultType>),
}

impl Default for ResultType {
    fn default() -> ResultType {
        ResultType::Tuple(Vec::new())
    }
}

impl ResultType {
    /// How many words carry a result: one for a scalar, and base, offset and each dimension for an array.
    pub fn words(&self) -> usize {
        match self {
            ResultType::Scalar(_) => 1,
            ResultType::Array { rank, .. } => 2 + rank,
            ResultType::Tuple(parts) => parts.iter().map(ResultType::words).sum(),
        }
    }

    /// Puts a result together from its words. `read` fetches an array by element type, base, offset and shape.
    pub fn assemble<E>(
        &self,
        words: &[u64],
        read: &mut impl FnMut(ScalarType, u64, u64, &[u64]) -> Result<Array, E>,
    ) -> Result<Data, E> {
        Ok(match self {
            &ResultType::Scalar(ty) => Data::Scalar(Scalar { ty, word: ty.wrap(words[0]) }),
            &ResultType::Array { element, rank } => {
                Data::Array(read(element, words[0], words[1], &words[2..2 + rank])?)
            }
            ResultType::Tuple(types) => {
                let (mut parts, mut rest) = (Vec::new(), words);
                for ty in types {
                    parts.push(ty.assemble(rest, read)?);
                    rest = &rest[ty.words()..];
                }
                Data::Tuple(parts)
            }
        })
    }
}

/// A word that the host knows at launch. Parameters are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Argument {
    Scalar(u32),
    /// Where an array parameter's first element is.
    Address(u32),
    Dimension {
        parameter: u32,
        axis: u8,
    },
}
