//! The documents that an editor has open, and the folders that it works in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::document::{Document, Refusal};
use super::lines::{Encoding, Lines, Range};
use crate::front::check::{library, read_source};

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Clones share the text, so a clone is a cheap snapshot.
#[derive(Clone, Default)]
pub struct Workspace {
    pub encoding: Encoding,
    pub folders: Vec<PathBuf>,
    open: BTreeMap<Document, Arc<str>>,
}

impl Workspace {
    /// Opens a document, or replaces its text.
    pub fn set_text(&mut self, document: &Document, text: &str) {
        self.open.insert(document.clone(), text.into());
    }

    /// Replaces a part of an open document's text.
    pub fn edit(&mut self, document: &Document, range: Range, replacement: &str) {
        let Some(text) = self.open.get_mut(document) else {
            return;
        };
        let lines = Lines::new(text, self.encoding);
        let start = lines.offset(range.start.min(range.end));
        let end = lines.offset(range.start.max(range.end));
        *text = [&text[..start], replacement, &text[end..]].concat().into();
    }

    pub fn close(&mut self, document: &Document) {
        self.open.remove(document);
    }

    pub(super) fn open_text(&self, document: &Document) -> Option<&str> {
        self.open.get(document).map(|text| &**text)
    }

    /// Returns the text as an editor shows it. An editor hides a file's byte-order mark.
    pub(super) fn text(&self, document: &Document) -> Result<String, Refusal> {
        let held = match document {
            Document::Library(module) => library::text(module).or(library::internal_text(module)),
            _ => self.open_text(document),
        };
        if let Some(text) = held {
            return Ok(text.to_owned());
        }
        let Some(path) = document.path().filter(|path| path.is_file()) else {
            let name = document.name();
            return Err(Refusal(format!("`{name}` is neither open nor a file")));
        };
        let text = read_source(path).map_err(|error| Refusal(error.message))?;
        let shown = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text);
        Ok(shown.to_owned())
    }

    /// Lists the documents that may import `imported`: those that are open, and files on disk.
    ///
    /// The path of a `use` leads only downward, so an importer is in the imported file's folder or
    /// in one above it. The search goes up as far as the workspace reaches.
    pub(super) fn possible_importers(&self, imported: &Document) -> BTreeSet<Document> {
        let mut documents: BTreeSet<Document> = self.open.keys().cloned().collect();
        let open_paths = self.open.keys().filter_map(Document::path);
        let mut roots: Vec<&Path> = open_paths.filter_map(Path::parent).collect();
        roots.extend(self.folders.iter().map(PathBuf::as_path));

        let own_folder = imported.path().and_then(Path::parent);
        let mut folders: BTreeSet<&Path> = roots.iter().copied().chain(own_folder).collect();
        let above = own_folder.into_iter().flat_map(Path::ancestors);
        folders.extend(above.filter(|folder| roots.iter().any(|root| folder.starts_with(root))));
        for path in folders.into_iter().flat_map(entries_of) {
            if is_source_file(&path) {
                documents.insert(Document::file(&path));
            }
        }
        documents
    }
}

/// Lists a folder in order. One that cannot be read has no entries.
pub fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn is_source_file(path: &Path) -> bool {
    path.extension().is_some_and(|found| found == "csa") && path.is_file()
}
