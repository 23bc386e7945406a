//! Turns the text of a file into a syntax tree.
//!
//! Invariant: parsing always gives a tree. What could not be read is an `Error` node or a `Broken`
//! declaration, and has been reported exactly once.

mod actions;
pub mod ast;
mod lexer;
mod literal;
mod parse;
mod recovery;
mod token;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/language.rs"
);

pub use literal::Number;
pub use parse::{Parsed, parse};

/// A file with this many syntax errors is probably no program, so reading stops.
const MAX_MISTAKES: usize = 100;
