//! Turns C files into syntax trees, in which every node knows its place in the user's files.
//!
//! | file | job |
//! | --- | --- |
//! | `text` | reads a file in any encoding that C is saved in |
//! | `stage` | copies the user's files and our headers to a temporary folder |
//! | `preprocessor` | runs the machine's preprocessor on them |
//! | `listing` | turns its output into a listing, which is the same on every machine |
//! | `lexer`, `align` | split the listing into tokens, and find each one in the source |
//! | `pragma`, `directive`, `count`, `packing`, `device` | read the pragmas |
//! | `brackets`, `bridge` | limit the nesting, and rewrite what `lang-c` cannot parse |
//! | `unit`, `syntax_error` | parse the tokens, or say what is wrong with them |
//!
//! The listings are kept among the [`Sources`], so [`read_stored`] needs no preprocessor.

mod align;
mod brackets;
mod bridge;
mod count;
mod device;
mod directive;
mod lexer;
mod listing;
mod packing;
mod pragma;
mod preprocessor;
mod stage;
mod syntax_error;
#[cfg(test)]
mod tests;
mod text;
mod unit;

use std::path::{Path, PathBuf};

pub use pragma::{Construct, Directive, Pragma, PragmaKind, ReductionOperator};
pub use text::read_text;
pub use unit::Unit;

use super::library;
use crate::base::source::{Diagnostic, Sources};
use stage::{Stage, UserFile};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub include_folders: Vec<PathBuf>,
    /// Each is `NAME` or `NAME=VALUE`.
    pub macros: Vec<String>,
    pub other_files: Vec<PathBuf>,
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
    let root = sources.add(name, text);
    let root = UserFile {
        name: name.to_owned(),
        text: sources.text(root).to_owned(),
        folder: folder.map(Path::to_owned),
    };
    let units = add_listings(root, options, sources).and_then(|()| {
        sources.add(library::NAME, library::SOURCE);
        parse_all(sources)
    });
    units.map_err(|errors| diagnostics.extend(errors)).ok()
}

/// Returns the units again, from the sources that [`read`] has filled. It is `None` if those are
/// damaged, or if the library has changed since.
pub fn read_stored(sources: &Sources) -> Option<Vec<Unit>> {
    let stored_library = sources.text(sources.find(library::NAME)?);
    if stored_library != library::SOURCE {
        return None;
    }
    parse_all(sources).ok()
}

/// Preprocesses the root file and the other files.
fn add_listings(
    root: UserFile,
    options: &Options,
    sources: &mut Sources,
) -> Result<(), Vec<Diagnostic>> {
    let mut stage = Stage::new(&options.include_folders).map_err(|error| vec![error])?;
    let mut programs = vec![stage.add_root(root)];
    for path in &options.other_files {
        let program = stage.add_from_disk(path).map_err(|error| vec![error])?;
        if !programs.contains(&program) {
            programs.push(program);
        }
    }
    stage.write_copies().map_err(|error| vec![error])?;
    for program in programs {
        let output = preprocessor::preprocess(&stage, program, &options.macros, sources)?;
        let listing = listing::make(&output, &stage, sources)?;
        sources.add(listing::name_for(&stage.file(program).name), &listing);
    }
    Ok(())
}

fn parse_all(sources: &Sources) -> Result<Vec<Unit>, Vec<Diagnostic>> {
    let mut units = Vec::new();
    let mut errors = Vec::new();
    let programs = listing::all(sources).map(|listing| Unit::of_listing(listing, sources));
    let library = sources.find(library::NAME);
    for unit in programs.chain(library.map(|file| Unit::of_library(file, sources))) {
        match unit {
            Ok(unit) => units.push(unit),
            Err(error) => errors.push(error),
        }
    }
    if errors.is_empty() {
        Ok(units)
    } else {
        Err(errors)
    }
}
