//! C's types, with the sizes that they have on x86-64.
//!
//! Qualifiers change no result, so types have none. Integer types of the same width and sign are
//! one type, as `long` and `long long` are.

use std::rc::Rc;

use cranelift_entity::entity_impl;

use super::errors::Feature;
use crate::base::source::Span;
use crate::base::value::ScalarType;

/// A variable of the program, or one that the compiler has added.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Struct(u32);
entity_impl!(Struct, "struct");

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    Scalar(ScalarType),
    Pointer(Rc<Type>),
    Array(Rc<Type>, Length),
    Struct(Struct),
    Function(Rc<FunctionType>),
    /// It may be named and pointed to, but no value of it may be used. The span is where it is
    /// written.
    Unsupported(Feature, Span),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    Fixed(u64),
    /// An `i64` variable holds it, from the point where the type is written.
    Variable(Variable),
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FunctionType {
    pub result: Type,
    pub parameters: Vec<Type>,
    /// It ends with `...`, or has no prototype.
    pub takes_more: bool,
}

impl Type {
    pub const BOOL: Type = Type::Scalar(ScalarType::Bool);
    pub const CHAR: Type = Type::Scalar(ScalarType::I8);
    pub const INT: Type = Type::Scalar(ScalarType::I32);
    pub const LONG: Type = Type::Scalar(ScalarType::I64);
    pub const SIZE: Type = Type::Scalar(ScalarType::U64);

    pub fn pointer_to(self) -> Type {
        Type::Pointer(Rc::new(self))
    }

    pub fn array_of(self, length: Length) -> Type {
        Type::Array(Rc::new(self), length)
    }

    /// Returns the type of the value that stands for an argument or a result in a call.
    pub fn as_passed(&self) -> Type {
        match self {
            Type::Struct(_) => self.clone().pointer_to(),
            _ => self.clone(),
        }
    }

    pub fn as_scalar(&self) -> Option<ScalarType> {
        match *self {
            Type::Scalar(ty) => Some(ty),
            _ => None,
        }
    }

    pub fn pointee(&self) -> Option<&Type> {
        match self {
            Type::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Type::Array(..))
    }

    /// Returns whether it is an integer type or `_Bool`.
    pub fn is_integer(&self) -> bool {
        self.as_scalar().is_some_and(|ty| !ty.is_float())
    }

    pub fn is_character(&self) -> bool {
        matches!(self, Type::Scalar(ScalarType::I8 | ScalarType::U8))
    }

    /// Returns what is left once all dimensions are removed: `int` for `int[2][3]`, and for `int`.
    pub fn element(&self) -> &Type {
        match self {
            Type::Array(inner, _) => inner.element(),
            _ => self,
        }
    }

    /// Returns the dimensions, from the outermost. Only an array has any.
    pub fn dimensions(&self) -> Vec<Length> {
        match self {
            Type::Array(inner, length) => [vec![*length], inner.dimensions()].concat(),
            _ => Vec::new(),
        }
    }

    /// Returns how many of its `element`s it holds, if that is a constant.
    pub fn count(&self) -> Option<u64> {
        match self {
            Type::Array(inner, Length::Fixed(length)) => {
                Some(inner.count()?.saturating_mul(*length))
            }
            Type::Array(..) => None,
            _ => Some(1),
        }
    }
}
