//! Arguments and results as Rust values.

use std::fmt;

use super::error::Error;
use crate::base::source::Diagnostic;
use crate::base::value::{Array, Data, Scalar, ScalarType};
use crate::io::data::Json;

/// A scalar, an array or a tuple. Types are exact: a parameter of type `i64` takes `5i64`, and not
/// `5i32`.
///
/// ```
/// use csa::Value;
///
/// assert_eq!(Value::from(2.5f64).scalar::<f64>(), Some(2.5));
/// let matrix = Value::array(&[2, 2], &[1u8, 2, 3, 4])?;
/// assert_eq!(matrix.to_string(), "[[1,2],[3,4]]");
/// assert_eq!(matrix.elements::<u8>(), Some(vec![1, 2, 3, 4]));
/// # Ok::<(), csa::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Value(pub(super) Data);

/// What a program gives when it finishes, on one node.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Results {
    /// What the entry function returned.
    pub result: Value,
    /// The arguments in order, with the changes to `mut` arrays.
    pub arguments: Vec<Value>,
    /// The lines that it printed.
    pub printed: String,
    /// The lines that a C program printed to `stderr`.
    pub printed_to_stderr: String,
}

impl Results {
    pub(super) fn new(result: Data, arguments: Vec<Data>) -> Results {
        Results {
            result: Value(result),
            arguments: arguments.into_iter().map(Value).collect(),
            printed: String::new(),
            printed_to_stderr: String::new(),
        }
    }
}

/// The Rust types that are scalars of the language: `bool`, the integers of 8 to 64 bits, `f32`
/// and `f64`.
pub trait Element: sealed::Word {}

/// Other crates cannot name this trait, so they cannot implement [`Element`].
mod sealed {
    /// Converts to and from the 64-bit word in which a scalar travels.
    pub trait Word: Copy {
        const NAME: &str;
        fn to_word(self) -> u64;
        fn from_word(word: u64) -> Self;
    }
}

/// Implements [`Element`] for some types, given the two conversions as closures.
macro_rules! element {
    ($($ty:ident),*: |$value:ident| $to_word:expr, |$word:ident| $from_word:expr) => {$(
        impl Element for $ty {}
        impl sealed::Word for $ty {
            const NAME: &str = stringify!($ty);
            fn to_word(self) -> u64 {
                let $value = self;
                $to_word
            }
            fn from_word($word: u64) -> $ty {
                $from_word
            }
        }
    )*};
}

element!(i8, i16, i32, i64, u8, u16, u32, u64: |value| value as _, |word| word as _);
element!(bool: |value| value.into(), |word| word != 0);
element!(f32: |value| value.to_bits().into(), |word| f32::from_bits(word as u32));
element!(f64: |value| value.to_bits(), |word| f64::from_bits(word));

fn type_of<T: Element>() -> ScalarType {
    ScalarType::from_name(T::NAME).expect("the language names its types as Rust does")
}

fn array_of<T: Element>(shape: &[usize], elements: &[T]) -> Value {
    let shape = shape.iter().map(|&size| size as u64).collect();
    let words = elements.iter().map(|element| element.to_word());
    Value(Data::Array(Array::from_words(type_of::<T>(), shape, words)))
}

impl Value {
    /// Makes an array of any rank from its elements in row-major order. They must fill `shape`
    /// exactly.
    pub fn array<T: Element>(shape: &[usize], elements: &[T]) -> Result<Value, Error> {
        let count = shape.iter().copied().fold(1, usize::saturating_mul);
        if shape.is_empty() || count != elements.len() {
            let given = elements.len();
            let message = format!("{given} elements do not make an array of shape {shape:?}");
            return Err(Error::of(Diagnostic::error("bad-value", message)));
        }
        Ok(array_of(shape, elements))
    }

    /// The scalar, or `None` unless this is a scalar of exactly the type `T`.
    pub fn scalar<T: Element>(&self) -> Option<T> {
        match self.0 {
            Data::Scalar(Scalar { ty, word }) if ty == type_of::<T>() => Some(T::from_word(word)),
            _ => None,
        }
    }

    /// The elements in row-major order, or `None` unless this is an array of exactly the type `T`.
    pub fn elements<T: Element>(&self) -> Option<Vec<T>> {
        match &self.0 {
            Data::Array(array) if array.element == type_of::<T>() => {
                Some(array.words().map(T::from_word).collect())
            }
            _ => None,
        }
    }

    /// The length of each dimension, or `None` unless this is an array.
    pub fn shape(&self) -> Option<Vec<usize>> {
        let Data::Array(array) = &self.0 else {
            return None;
        };
        Some(array.shape.iter().map(|&size| size as usize).collect())
    }

    /// The parts, or `None` unless this is a tuple. `()` is the tuple with no parts.
    pub fn parts(&self) -> Option<Vec<Value>> {
        let Data::Tuple(parts) = &self.0 else {
            return None;
        };
        Some(parts.iter().cloned().map(Value).collect())
    }

    pub(crate) fn is_unit(&self) -> bool {
        matches!(&self.0, Data::Tuple(parts) if parts.is_empty())
    }

    /// Returns a view that `serde` writes as JSON, without building a tree of the elements.
    pub(crate) fn as_json(&self) -> Json<'_> {
        Json(&self.0)
    }
}

impl<T: Element> From<T> for Value {
    fn from(scalar: T) -> Value {
        Value(Data::Scalar(Scalar {
            ty: type_of::<T>(),
            word: scalar.to_word(),
        }))
    }
}

impl<T: Element> From<&[T]> for Value {
    fn from(elements: &[T]) -> Value {
        array_of(&[elements.len()], elements)
    }
}

impl<T: Element> From<Vec<T>> for Value {
    fn from(elements: Vec<T>) -> Value {
        elements.as_slice().into()
    }
}

/// As JSON, in the form of `csa run --json`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = serde_json::to_string(&self.as_json()).map_err(|_| fmt::Error)?;
        f.write_str(&text)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value({self})")
    }
}
