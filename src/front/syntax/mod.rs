//! Turns the text of a file into a syntax tree.
//!
//! | step | where |
//! | --- | --- |
//! | text to tokens | `lexer`, `token`, `stray` |
//! | tokens to items, one at a time | `split`, and `parse` with the LR(1) parser from `grammar/` |
//! | the nodes that the parser makes | `builder`, `literal`, `ast` |
//! | explaining a syntax error, and carrying on after it | `recovery` |
//!
//! Parsing gives a tree for every file with fewer than `lexer::MAX_ERRORS` syntax errors. Text that
//! could not be read becomes an `Error` node or a `Broken` declaration. Its error has then been
//! reported, so later stages say nothing more about it. `tests/diagnostics.rs` pins the messages.

pub mod ast;
mod builder;
mod lexer;
mod literal;
mod parse;
mod recovery;
mod size_limit;
mod split;
mod stray;
mod token;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/language.rs"
);

pub use lexer::lex;
pub use parse::{Parsed, parse};
pub use size_limit::{MAX_SOURCE_BYTES, too_large};
pub use token::{Token, TokenKind};
