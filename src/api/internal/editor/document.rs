//! Documents, and places in them.

use std::path::{Path, PathBuf};

use super::lines::{Position, Range};
use crate::front::check::library;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Document {
    File(FilePath),
    /// Text that is in no file, under the editor's name for it. It can import only from `std`.
    Untitled(String),
    /// A module of the standard library, such as `math`.
    Library(String),
}

impl Document {
    pub fn file(path: &Path) -> Document {
        Document::File(FilePath {
            written: path.to_owned(),
            canonical: canonical(path),
        })
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Document::File(path) => Some(&path.written),
            Document::Untitled(_) | Document::Library(_) => None,
        }
    }

    /// The name of the document in messages.
    pub fn name(&self) -> String {
        match self {
            Document::File(path) => path.written.display().to_string(),
            Document::Untitled(name) => name.clone(),
            Document::Library(module) => library::file_name(module),
        }
    }
}

/// Two paths are equal if they lead to the same file. Each keeps its own spelling, because an
/// editor would open a second buffer for another one.
#[derive(Clone, Debug)]
pub struct FilePath {
    written: PathBuf,
    canonical: PathBuf,
}

/// Follows symbolic links. The result for a new file stays the same once that file is saved.
fn canonical(path: &Path) -> PathBuf {
    path.canonicalize()
        .unwrap_or_else(|_| match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) => canonical(folder).join(name),
            _ => path.to_owned(),
        })
}

impl PartialEq for FilePath {
    fn eq(&self, other: &FilePath) -> bool {
        self.canonical == other.canonical
    }
}

impl Eq for FilePath {}

impl PartialOrd for FilePath {
    fn partial_cmp(&self, other: &FilePath) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for FilePath {
    fn cmp(&self, other: &FilePath) -> std::cmp::Ordering {
        self.canonical.cmp(&other.canonical)
    }
}

/// Where the cursor is.
pub struct Place {
    pub document: Document,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub document: Document,
    pub range: Range,
}

/// Why a question has no answer, in a sentence for the user.
#[derive(Debug)]
pub struct Refusal(pub String);
