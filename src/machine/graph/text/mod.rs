//! The `.dfg` text form of a program's graphs, which `docs/formats.md` describes.
//!
//! ```text
//! version 1
//! fn main(x: i64) -> i64
//! sum = add.i64(a: [$x], b: 1)
//! out = result.0(value: sum)
//! ```
//!
//! `print` writes it and `parse` reads it, and what is printed reads back to the same graphs. The
//! parser's parts, each built on those before it, are:
//!
//! - `errors` and `tokens`, which split the text into lines of tokens;
//! - `literal`, `mnemonic` and `signature`, which read a number, an operator and the `fn` line;
//! - `heading`, which reads the first two lines;
//! - `symbols`, which holds the declared names, and `sections`, which finds each phase's lines;
//! - `inputs`, which reads an operator's inputs.

mod errors;
mod heading;
mod inputs;
mod literal;
mod mnemonic;
mod names;
mod parse;
mod print;
mod sections;
mod signature;
mod symbols;
mod tokens;

pub use names::Names;
pub use parse::parse;
pub(super) use print::PhaseText;
pub use print::Text;
