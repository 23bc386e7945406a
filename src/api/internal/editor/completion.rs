//! Lists the words that may be typed at the cursor. The editor filters them by what is typed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::analysis::Analysis;
use super::document::{Document, Place, Refusal};
use super::workspace::{Workspace, entries_of, is_source_file};
use crate::front::check::index::{
    KEYWORDS, Slot, SymbolInfo, SymbolKind, WordKind, classify_word, slot_at,
};
use crate::front::check::library;

#[derive(Clone, Copy)]
pub enum CompletionKind {
    Symbol(SymbolKind),
    Keyword,
}

pub struct Completion {
    pub word: String,
    pub kind: CompletionKind,
    /// Source text that gives the type. It may be empty.
    pub detail: String,
    /// Markdown. It may be empty.
    pub documentation: String,
}

impl Completion {
    fn of_symbol(symbol: &SymbolInfo) -> Completion {
        Completion {
            word: symbol.name.to_string(),
            kind: CompletionKind::Symbol(symbol.kind),
            detail: symbol.heading_on_one_line(),
            documentation: symbol.documentation.clone(),
        }
    }

    fn plain(word: &str, kind: CompletionKind) -> Completion {
        Completion {
            word: word.to_owned(),
            kind,
            detail: String::new(),
            documentation: String::new(),
        }
    }

    fn keyword(word: &str) -> Completion {
        Completion::plain(word, CompletionKind::Keyword)
    }

    fn module(word: &str) -> Completion {
        Completion::plain(word, CompletionKind::Symbol(SymbolKind::Module))
    }
}

/// The nearest names come first, and no word comes twice.
pub fn complete(workspace: &Workspace, place: &Place) -> Result<Vec<Completion>, Refusal> {
    let analysis = Analysis::new(workspace, &place.document)?;
    let offset = analysis.offset(place);
    let text = analysis.files.sources.text(analysis.file);
    let in_scope = analysis.index.in_scope(analysis.file, offset);
    let in_scope = in_scope.map(|symbol| &analysis.index.symbols[symbol]);

    let mut completions = Vec::new();
    match slot_at(analysis.own(), text, offset) {
        Slot::Nothing => {}
        Slot::Import { path, in_braces } => {
            if !in_braces {
                completions.extend(modules_under(&place.document, &path));
            }
            completions.extend(exports_of(workspace, &place.document, &path));
        }
        Slot::Type => {
            let types = in_scope.filter(|symbol| fits_in_type(symbol.kind));
            completions.extend(types.map(Completion::of_symbol));
            completions.extend(["fn", "mut"].map(Completion::keyword));
        }
        Slot::Anything => {
            let names = in_scope.filter(|symbol| symbol.kind != SymbolKind::Bound);
            completions.extend(names.map(Completion::of_symbol));
            completions.extend(KEYWORDS.map(Completion::keyword));
        }
    }
    let mut seen = BTreeSet::new();
    completions.retain(|completion| seen.insert(completion.word.clone()));
    Ok(completions)
}

fn fits_in_type(kind: SymbolKind) -> bool {
    matches!(
        kind,
        SymbolKind::Type | SymbolKind::TypeParameter | SymbolKind::Bound
    )
}

/// Returns where the path of a `use` leads on disk, without an extension.
fn on_disk(importer: &Document, path: &[String]) -> Option<PathBuf> {
    let mut target = importer.path()?.parent()?.to_owned();
    target.extend(path);
    Some(target)
}

/// Lists the names that may come next in the path of a module.
fn modules_under(importer: &Document, path: &[String]) -> Vec<Completion> {
    if path == ["std"] {
        let modules = library::MODULES.iter();
        return modules.map(|(name, _)| Completion::module(name)).collect();
    }
    let mut modules = Vec::new();
    if path.is_empty() {
        modules.push(Completion::module("std"));
    }
    let folder = on_disk(importer, path);
    for entry in folder.as_deref().map(entries_of).unwrap_or_default() {
        if let Some(name) = module_name(&entry)
            && importer.path() != Some(&entry)
        {
            modules.push(Completion::module(name));
        }
    }
    modules
}

fn module_name(entry: &Path) -> Option<&str> {
    let name = if is_source_file(entry) {
        entry.file_stem()?
    } else {
        entry.file_name().filter(|_| entry.is_dir())?
    };
    let name = name.to_str()?;
    (classify_word(name) == WordKind::Name).then_some(name)
}

/// A `use` that is half written loads nothing, so its module is analysed alone.
fn exports_of(workspace: &Workspace, importer: &Document, path: &[String]) -> Vec<Completion> {
    let module = match path {
        [] => None,
        [first, module] if first == "std" => Some(Document::Library(module.clone())),
        _ => on_disk(importer, path).map(|path| Document::file(&path.with_extension("csa"))),
    };
    let Some(Ok(analysis)) = module.map(|module| Analysis::new(workspace, &module)) else {
        return Vec::new();
    };
    let items = analysis.own().items.iter();
    items
        .map(|item| &analysis.index.symbols[item.symbol])
        .filter(|symbol| symbol.is_public)
        .map(Completion::of_symbol)
        .collect()
}
