//! Answers an editor's questions about source text.
//!
//! A [`Workspace`] holds the text of the open documents, which takes the place of what is on disk.
//! Every question is answered afresh from that text, so no answer can be out of date. Only
//! [`check`] evaluates constants, which may take seconds. All of them recurse as deep as a program
//! nests, so they need a large stack.
//!
//! | module | job |
//! | --- | --- |
//! | `document`, `lines` | name a document, and a place in one |
//! | `workspace` | the open documents, and the files that may import one |
//! | `files`, `analysis` | a document with what it imports; and the index of their names |
//! | `problems` | the diagnostics of `csa check` |
//! | `navigation` | hover, definitions, references and the outline |
//! | `completion`, `rename`, `formatting` | the questions whose answers are new text |

mod analysis;
mod completion;
mod document;
mod files;
mod formatting;
mod lines;
mod navigation;
mod problems;
mod rename;
mod workspace;

pub use completion::{Completion, CompletionKind, complete};
pub use document::{Document, Location, Place, Refusal};
pub use formatting::format;
pub use lines::{Encoding, Position, Range};
pub use navigation::{Declarations, Hover, OutlineItem, definition, hover, outline, references};
pub use problems::{Problem, Report, check};
pub use rename::{name_to_rename, rename};
pub use workspace::Workspace;

pub use crate::front::check::index::SymbolKind;
pub use crate::front::check::library::all_modules as library_modules;
