//! Lays source text out in the one style, and finds and reads the files that `csa fmt` is given.
//!
//! Nothing here writes a file. The result has LF line ends and no byte-order mark.

use std::ffi::OsStr;
use std::fs::{self, DirEntry};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use similar::TextDiff;

use crate::api::Error;
use crate::api::pipeline::with_large_stack;
use crate::base::source::{Diagnostic, Sources};
use crate::front::format::format;
use crate::front::syntax::{MAX_SOURCE_BYTES, too_large};

pub use crate::front::check::read_source;

/// Returns `text` in the one style, or its syntax errors. `name` is the file's name in those.
pub fn format_source(name: &str, text: &str) -> Result<String, Error> {
    let mut sources = Sources::default();
    format_among(&mut sources, name, text).map_err(|errors| Error::new(errors, &sources))
}

/// Like [`format_source`], but adds the file to `sources`, so that the errors of several files can
/// be shown together.
pub fn format_among(
    sources: &mut Sources,
    name: &str,
    text: &str,
) -> Result<String, Vec<Diagnostic>> {
    let file = sources.add(name, text);
    let text = sources.text(file);
    with_large_stack(|| format(file, text)).map_err(|mut errors| {
        for unplaced in errors.iter_mut().filter(|error| error.span().is_none()) {
            unplaced.message = format!("`{name}`: {}", unplaced.message);
        }
        errors
    })
}

/// Returns the changes from `old` to `new` as a unified diff, which `patch -p0` can apply.
pub fn unified_diff(name: &str, old: &str, new: &str) -> String {
    let diff = TextDiff::from_lines(old, new);
    diff.unified_diff().header(name, name).to_string()
}

/// Reads a program from standard input, under the limits that hold for a file.
pub fn read_standard_input() -> Result<String, Diagnostic> {
    let mut bytes = Vec::new();
    let mut limited = io::stdin().take(MAX_SOURCE_BYTES as u64 + 1);
    limited.read_to_end(&mut bytes).map_err(|why| {
        let message = format!("standard input cannot be read: {why}");
        Diagnostic::error("cannot-read", message)
    })?;
    if bytes.len() > MAX_SOURCE_BYTES {
        return Err(too_large("standard input"));
    }
    String::from_utf8(bytes).map_err(|_| {
        Diagnostic::error("not-utf8", "standard input is not UTF-8 text")
            .help("if it is a program, save it with the encoding UTF-8")
    })
}

/// The result of searching a folder.
#[derive(Default)]
pub struct Found {
    pub files: Vec<PathBuf>,
    /// One error for each folder that could not be listed.
    pub errors: Vec<Diagnostic>,
}

/// Finds the `.csa` files under a folder, in the order of their paths. It passes over names that
/// start with a dot, and it enters no symbolic link to a folder, so it always ends.
pub fn source_files_under(top: &Path) -> Found {
    let mut found = Found::default();
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        match visible_entries(&folder) {
            Ok(entries) => {
                for entry in entries {
                    if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                        folders.push(entry.path());
                    } else if is_source_file(&entry.path()) {
                        found.files.push(entry.path());
                    }
                }
            }
            Err(why) => {
                let message = format!("the folder `{}` cannot be read: {why}", folder.display());
                found.errors.push(Diagnostic::error("cannot-read", message));
            }
        }
    }
    found.files.sort();
    found.errors.sort_by(|a, b| a.message.cmp(&b.message));
    found
}

fn visible_entries(folder: &Path) -> io::Result<Vec<DirEntry>> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(entries)
}

/// A pipe is left out, since reading it could wait for ever. A link that leads nowhere is kept, so
/// that it is reported.
fn is_source_file(path: &Path) -> bool {
    let is_other_kind = path.metadata().is_ok_and(|target| !target.is_file());
    path.extension() == Some(OsStr::new("csa")) && !is_other_kind
}
