//! Types, and their unification.

mod table;
mod unify;

pub use table::{Access, Class, Kind, Ty, Types, Unknown};
