//! The representation of one type.

use std::rc::Rc;

use cranelift_entity::entity_impl;

use super::class::Class;
use crate::base::source::Span;
use crate::base::value::ScalarType;

/// An index into the table of types. Types are not interned, so two indices may stand for equal
/// types. Only the constants below and the other scalars have one index each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Ty(u32);
entity_impl!(Ty, "ty");

// `Types::new` fills the first entries of the table in this order.
impl Ty {
    pub const ERROR: Ty = Ty(0);
    pub const UNIT: Ty = Ty(1);
    pub const BOOL: Ty = Ty::scalar(ScalarType::Bool);
    pub const I64: Ty = Ty::scalar(ScalarType::I64);

    pub const fn scalar(ty: ScalarType) -> Ty {
        Ty(2 + ty as u32)
    }
}

#[derive(Clone)]
pub enum TyKind {
    /// The type of an expression whose error has been reported. It agrees with every type.
    Error,
    Scalar(ScalarType),
    Tuple(Rc<[Ty]>),
    Array(ArrayType),
    Function {
        parameters: Rc<[Ty]>,
        result: Ty,
    },
    /// A type parameter, as seen inside its function.
    Parameter {
        position: usize,
        class: Class,
        name: Rc<str>,
    },
    Unknown(Unknown),
    /// An unknown that has been found to equal this type, which may itself be an unknown.
    Solved(Ty),
}

#[derive(Clone, Copy)]
pub struct ArrayType {
    pub element: Ty,
    pub rank: usize,
    pub mutability: Mutability,
}

/// A type variable: a type that inference has yet to find.
#[derive(Clone, Copy)]
pub struct Unknown {
    pub class: Class,
    /// Whether a literal has this type. If nothing else fixes it, it then gets a default.
    pub of_literal: bool,
    /// The earliest source that has this type, for the error if it is never solved.
    pub origin: Span,
    /// An upper bound on the length of any chain of `Solved` unknowns that ends here.
    pub height: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mutability {
    ReadOnly,
    Mutable,
    /// Mutable, unless a read-only array turns out to flow here.
    Inferred(MutabilityVar),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct MutabilityVar(u32);
entity_impl!(MutabilityVar, "mutability");
