//! Constant folding, algebraic simplification and common-subexpression elimination, in one walk.
//!
//! ```text
//! let a = (x + 1) + 2;                        let a = x + 3;
//! let b = if 2 > 1 { 3 + x } else { 0 };  =>  a * a
//! a * b
//! ```
//!
//! `expressions` gives equal expressions one value, `algebra` has the identities, and `traverse`
//! also resolves branches, loops and loop state that are known. Constants, arguments and tables end
//! up at the top of the function, once each.
//!
//! Legal because every rule gives the same bits, and an operation that would raise is not folded.
//! Two equal checks become one, since the first would raise before the second could.

mod algebra;
mod expressions;
mod traverse;

pub use traverse::{Frozen, fold};
