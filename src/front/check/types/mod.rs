//! Types, and their unification.

mod table;
mod unify;

pub use table::{Class, Mutability, Ty, TyKind, Types, Unknown};
