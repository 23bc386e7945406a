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
    Array {
        element: ScalarType,
        mutable: bool,
        dimensions: Vec<Dimension>,
    },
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
            &ResultType::Scalar(ty) => Data::Scalar(Scalar {
                ty,
                word: ty.wrap(words[0]),
            }),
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
    /// This node of a cluster, and the number of its nodes.
    Rank,
    Ranks,
}

impl std::fmt::Display for Signature {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parameters: Vec<String> = self
            .parameters
            .iter()
            .map(|this| format!("{}: {}", this.name, this.ty))
            .collect();
        write!(f, "fn {}({})", self.name, parameters.join(", "))?;
        if self.result == ResultType::default() {
            Ok(())
        } else {
            write!(f, " -> {}", self.result)
        }
    }
}

impl std::fmt::Display for ParameterType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            ParameterType::Scalar(ty) => write!(f, "{ty}"),
            ParameterType::Array {
                element,
                mutable,
                dimensions,
            } => {
                let sizes: Vec<String> = dimensions
                    .iter()
                    .map(|size| size.as_ref().map_or("_".to_owned(), Size::to_string))
                    .collect();
                let sizes = if sizes == ["_"] {
                    String::new()
                } else {
                    format!("; {}", sizes.join(", "))
                };
                write!(
                    f,
                    "{}[{element}{sizes}]",
                    if *mutable { "mut " } else { "" }
                )
            }
        }
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let binding = |size: &Size| match size {
            Size::Binary(Operation::Add | Operation::Sub, ..) => 0,
            Size::Binary(..) => 1,
            _ => 2,
        };
        let operand = |size: &Size, least: u8| {
            if binding(size) < least {
                format!("({size})")
            } else {
                size.to_string()
            }
        };
        match self {
            Size::Number(number) => write!(f, "{number}"),
            Size::Name(name) => f.write_str(name),
            Size::Binary(operation, left, right) => {
                let symbol = match operation {
                    Operation::Add => '+',
                    Operation::Sub => '-',
                    Operation::Mul => '*',
                    _ => '/',
                };
                write!(
                    f,
                    "{} {symbol} {}",
                    operand(left, binding(self)),
                    operand(right, binding(self) + 1)
                )
            }
        }
    }
}

impl std::fmt::Display for ResultType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            ResultType::Scalar(ty) => write!(f, "{ty}"),
            &ResultType::Array { element, rank } => ParameterType::Array {
                element,
                mutable: false,
                dimensions: vec![None; rank],
            }
            .fmt(f),
            ResultType::Tuple(parts) => {
                write!(
                    f,
                    "({})",
                    parts
                        .iter()
                        .map(ResultType::to_string)
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
        }
    }
}
