//! An index of a program's names, for an editor: what each stands for, and which are in scope.
//!
//! The checker's tables decide what a name stands for. But text that is being typed seldom parses,
//! and the checker does not see what the parser has dropped. There the index guesses from the
//! tokens alone, and marks the result as a guess.
//!
//! Invariant: in a correct program, the guess for every name would be the checker's answer. The
//! test in `build` compares them.
//!
//! | module | job |
//! | --- | --- |
//! | `symbols` | the index itself |
//! | `build` | makes it from the checker's tables |
//! | `brackets`, `binders` | find the locals and their scopes among an item's tokens |
//! | `items` | finds the extent, the heading and the `///` comment of each item |
//! | `predefined` | describes the built-in functions, types and bounds |
//! | `cursor` | says what kind of word may be typed at a place |

mod binders;
mod brackets;
mod build;
mod cursor;
mod items;
mod predefined;
mod symbols;

pub use build::build;
pub use cursor::{KEYWORDS, Slot, WordKind, classify_word, slot_at};
pub use symbols::{FileIndex, Index, Mention, SymbolInfo, SymbolKind};
