//! Runs the front end on a document, and maps its spans back to documents and positions.

use std::cell::RefCell;
use std::path::Path;

use cranelift_entity::PrimaryMap;

use super::document::{Document, Location, Refusal};
use super::lines::{Lines, Position, Range};
use super::workspace::{BYTE_ORDER_MARK, Workspace};
use crate::api::pipeline::front::RootFile;
use crate::base::source::{File, Sources, Span};
use crate::front::check::{Imports, library};

/// A document, and all that it imports.
pub struct Files {
    pub sources: Sources,
    /// The files that some `use` names, including those that do not exist.
    pub imported: Vec<Document>,
    loaded: PrimaryMap<File, LoadedFile>,
}

struct LoadedFile {
    document: Document,
    /// The lines of the text in `Sources`, after any byte-order mark that the editor's text has.
    lines: Lines,
    /// The length of that mark in bytes, or 0.
    mark_length: usize,
}

impl Files {
    /// Calls `front_end` to load `document`, with the workspace's text for the files it imports.
    pub fn load<T>(
        workspace: &Workspace,
        document: &Document,
        front_end: impl FnOnce(&RootFile, Imports, &mut Sources) -> T,
    ) -> Result<(Files, T), Refusal> {
        let root = root_file(workspace, document)?;
        let imported = RefCell::new(Vec::new());
        let edited_text = |path: &Path| {
            let document = Document::file(path);
            let text = workspace.open_text(&document).map(str::to_owned);
            imported.borrow_mut().push(document);
            text
        };
        let imports = Imports::Edited(root.folder.as_deref(), &edited_text);
        let mut sources = Sources::default();
        let result = front_end(&root, imports, &mut sources);
        let imported = imported.into_inner();

        let modules = library::all_modules();
        let mut known: Vec<_> = modules.map(|it| Document::Library(it.0.into())).collect();
        known.push(document.clone());
        known.extend(imported.iter().cloned());
        let mut loaded: PrimaryMap<File, LoadedFile> = PrimaryMap::new();
        for name in sources.names() {
            let document = known.iter().find(|known| known.name() == name).cloned();
            let document = document.unwrap_or_else(|| Document::Untitled(name.to_owned()));
            let text = sources.text(loaded.next_key());
            loaded.push(LoadedFile::new(workspace, document, text));
        }
        let files = Files {
            sources,
            imported,
            loaded,
        };
        Ok((files, result))
    }

    pub fn find(&self, document: &Document) -> Option<File> {
        self.loaded.keys().find(|&it| self.document(it) == document)
    }

    pub fn document(&self, file: File) -> &Document {
        &self.loaded[file].document
    }

    pub fn offset(&self, file: File, position: Position) -> u32 {
        let file = &self.loaded[file];
        file.lines.offset(position).saturating_sub(file.mark_length) as u32
    }

    pub fn range(&self, span: Span) -> Range {
        let file = &self.loaded[span.file];
        let start = file.mark_length + span.start as usize;
        let end = file.mark_length + span.end as usize;
        file.lines.range(start, end)
    }

    pub fn location(&self, span: Span) -> Location {
        Location {
            document: self.document(span.file).clone(),
            range: self.range(span),
        }
    }
}

impl LoadedFile {
    fn new(workspace: &Workspace, document: Document, text: &str) -> LoadedFile {
        let mark = match workspace.open_text(&document) {
            Some(shown) if shown.starts_with(BYTE_ORDER_MARK) => BYTE_ORDER_MARK,
            _ => "",
        };
        LoadedFile {
            document,
            lines: Lines::new(&[mark, text].concat(), workspace.encoding),
            mark_length: mark.len(),
        }
    }
}

fn root_file(workspace: &Workspace, document: &Document) -> Result<RootFile, Refusal> {
    // A module of the library has rules of its own, which hold only when it is imported. An
    // internal one comes with the module whose folder it is in.
    if let Document::Library(module) = document {
        let public = module.split("::").next().unwrap_or(module);
        return Ok(RootFile::in_memory(&format!("use std::{public}::{{}};")));
    }
    Ok(RootFile {
        name: document.name(),
        text: workspace.text(document)?,
        folder: document.path().and_then(Path::parent).map(Path::to_owned),
    })
}
