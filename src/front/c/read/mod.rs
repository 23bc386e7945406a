//! Turns C files into syntax trees.

mod pragma;

use std::path::{Path, PathBuf};

pub use pragma::{Construct, Directive, Pragma, PragmaKind, ReductionOperator};

use crate::base::source::{Diagnostic, Sources, Span};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub include_folders: Vec<PathBuf>,
    /// Each is `NAME` or `NAME=VALUE`.
    pub macros: Vec<String>,
    pub other_files: Vec<PathBuf>,
}

/// A translation unit: one C file, with all that it includes.
pub struct Unit {
    pub syntax: lang_c::ast::TranslationUnit,
    /// It is our own C library.
    pub is_library: bool,
}

impl Unit {
    /// Returns the preprocessed text, to which the spans of `syntax` refer.
    pub fn text(&self) -> &str {
        todo!()
    }

    /// Returns the place in the user's files that some preprocessed text has come from.
    pub fn span(&self, span: lang_c::span::Span) -> Span {
        todo!()
    }

    /// Returns the pragmas that stand just before the token at `offset`, in their order.
    pub fn pragmas_before(&self, offset: usize) -> &[Pragma] {
        todo!()
    }

    /// Returns the `#pragma pack` that is in force at `offset`.
    pub fn packing_at(&self, offset: usize) -> Option<Span> {
        todo!()
    }
}

/// Returns the units of the root file, of the other files, and last of the library.
pub fn read(
    name: &str,
    text: &str,
    folder: Option<&Path>,
    options: &Options,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<Unit>> {
    todo!()
}
