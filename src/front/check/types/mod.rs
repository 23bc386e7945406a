//! Types, and their unification.
//!
//! `ty` and `class` say what a type is, and `table` stores the types of one program. `unify` solves
//! for the unknown ones, with the bookkeeping in `solver`. `describe` writes a type in a message.

mod class;
mod describe;
mod solver;
mod table;
mod ty;
mod unify;

pub use class::Class;
pub use table::Types;
pub use ty::{ArrayType, Mutability, Ty, TyKind};
