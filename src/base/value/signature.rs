//! The signature of an entry function: its parameters and its result type.
//!
//! A compiled configuration stores the signature, so that the host can check arguments and read
//! results without the source. Each type here prints as it is written in the language.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::arithmetic::Operation;
use super::array::{Array, Data};
use super::scalar::{Scalar, ScalarType};

/// A parameter of fewer than 64 bits that is named in a dimension is no further from 0 than this.
/// The host checks it, and the optimiser relies on it.
pub const MAX_NARROW_SIZE: i64 = 1 << 30;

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

impl Signature {
    /// Returns whether `parameter` is a field of the structures behind a C pointer. Its first
    /// dimension is then a size variable such as `nodes.length`, and its argument may lack that
    /// dimension if there is one structure.
    pub fn is_field_behind_pointer(&self, parameter: &Parameter) -> bool {
        let Some(Some(Size::Name(count))) = parameter.dimensions().first() else {
            return false;
        };
        let defines_count = |it: &Parameter| it.name == *count && it.dimensions().is_empty();
        count.contains('.') && !self.parameters.iter().any(defines_count)
    }
}

impl Parameter {
    /// A scalar has none.
    pub fn dimensions(&self) -> &[Dimension] {
        match &self.ty {
            ParameterType::Scalar(_) => &[],
            ParameterType::Array { dimensions, .. } => dimensions,
        }
    }

    /// Returns an argument as a run holds it. A scalar that is given for an array becomes an array
    /// of rank 0, and [`Array::into_data`] turns it back.
    pub fn hold(&self, argument: Data) -> Data {
        match (argument, &self.ty) {
            (Data::Scalar(Scalar { ty, word }), ParameterType::Array { .. }) => {
                Data::Array(Array::from_words(ty, Vec::new(), [word]))
            }
            (argument, _) => argument,
        }
    }

    /// Returns the length of `array` along one of this parameter's axes. The first is 1 if the
    /// array lacks it.
    pub fn length_of(&self, array: &Array, axis: u8) -> u64 {
        let lacking = self.dimensions().len() - array.shape.len();
        let own_axis = usize::from(axis).checked_sub(lacking);
        own_axis.map_or(1, |axis| array.shape[axis])
    }
}

/// One dimension of an array parameter. `None` stands for `_`, which allows any length.
pub type Dimension = Option<Size>;

/// The expression for a dimension, with constants replaced by their values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Size {
    Number(i64),
    /// An integer parameter, or a size variable such as the `n` of `[f64; n]`.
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

/// The default is `()`, the result of a function that returns nothing.
impl Default for ResultType {
    fn default() -> ResultType {
        ResultType::Tuple(Vec::new())
    }
}

impl ResultType {
    /// Returns how many words carry a result of this type. A scalar takes one. An array takes its
    /// base, its offset and one for each dimension. A tuple takes those of its parts, in order.
    pub fn words(&self) -> usize {
        match self {
            ResultType::Scalar(_) => 1,
            ResultType::Array { rank, .. } => 2 + rank,
            ResultType::Tuple(parts) => parts.iter().map(ResultType::words).sum(),
        }
    }

    /// Builds a result from the words that carry it. `read` fetches an array from memory, given
    /// its element type, base, offset and shape.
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
                let [base, offset, rest @ ..] = words else {
                    panic!("an array's words start with its base and its offset");
                };
                Data::Array(read(element, *base, *offset, &rest[..rank])?)
            }
            ResultType::Tuple(types) => {
                let mut parts = Vec::new();
                let mut rest = words;
                for ty in types {
                    parts.push(ty.assemble(rest, read)?);
                    rest = &rest[ty.words()..];
                }
                Data::Tuple(parts)
            }
        })
    }
}

/// A word that the host passes to the fabric at launch. Parameters are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Argument {
    /// The value of a scalar parameter.
    Scalar(u32),
    /// The address of an array parameter's first element.
    Address(u32),
    /// The length of an array parameter along one axis.
    Dimension { parameter: u32, axis: u8 },
    /// The number of this node in its cluster.
    Rank,
    /// The number of nodes in the cluster.
    Ranks,
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<String> = self
            .parameters
            .iter()
            .map(|parameter| format!("{}: {}", parameter.name, parameter.ty))
            .collect();
        write!(f, "fn {}({})", self.name, parameters.join(", "))?;
        if self.result == ResultType::default() {
            Ok(())
        } else {
            write!(f, " -> {}", self.result)
        }
    }
}

impl fmt::Display for ParameterType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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
                if *mutable {
                    f.write_str("mut ")?;
                }
                // `[T]` is short for `[T; _]`.
                if sizes == ["_"] {
                    write!(f, "[{element}]")
                } else {
                    write!(f, "[{element}; {}]", sizes.join(", "))
                }
            }
        }
    }
}

/// How tightly an expression binds, from the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Sum,
    Product,
    Atom,
}

impl Size {
    /// Returns the names in it, from left to right.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Size::Number(_) => Vec::new(),
            Size::Name(name) => vec![name],
            Size::Binary(_, left, right) => [left.names(), right.names()].concat(),
        }
    }

    fn precedence(&self) -> Precedence {
        match self {
            Size::Binary(Operation::Add | Operation::Sub, ..) => Precedence::Sum,
            Size::Binary(..) => Precedence::Product,
            Size::Number(_) | Size::Name(_) => Precedence::Atom,
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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
                if left.precedence() < self.precedence() {
                    write!(f, "({left})")?;
                } else {
                    write!(f, "{left}")?;
                }
                // The operators associate to the left, so `a - (b - c)` keeps its parentheses.
                if right.precedence() <= self.precedence() {
                    write!(f, " {symbol} ({right})")
                } else {
                    write!(f, " {symbol} {right}")
                }
            }
        }
    }
}

impl fmt::Display for ResultType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ResultType::Scalar(ty) => write!(f, "{ty}"),
            &ResultType::Array { element, rank } => {
                let as_parameter = ParameterType::Array {
                    element,
                    mutable: false,
                    dimensions: vec![None; rank],
                };
                write!(f, "{as_parameter}")
            }
            ResultType::Tuple(parts) => {
                let parts: Vec<String> = parts.iter().map(ResultType::to_string).collect();
                write!(f, "({})", parts.join(", "))
            }
        }
    }
}
