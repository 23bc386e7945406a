//! Checks the names and types of a document, and indexes them. It evaluates no constants.

use std::collections::BTreeSet;

use super::document::{Document, Location, Place, Refusal};
use super::files::Files;
use super::workspace::Workspace;
use crate::base::source::{Diagnostic, File};
use crate::front::check::index::{self, FileIndex, Index, Mention, SymbolInfo};
use crate::front::check::{check, load};

pub struct Analysis {
    pub files: Files,
    pub index: Index,
    /// The document that was asked about.
    pub file: File,
    pub diagnostics: Vec<Diagnostic>,
}

impl Analysis {
    pub fn new(workspace: &Workspace, document: &Document) -> Result<Analysis, Refusal> {
        let mut diagnostics = Vec::new();
        let (files, index) = Files::load(workspace, document, |root, imports, sources| {
            let loaded = load(&root.name, &root.text, imports, sources, &mut diagnostics);
            let (ast, modules) = loaded.unwrap_or_default();
            let checked = check(&ast, &modules, sources, "main", &mut diagnostics);
            index::build(&checked, sources)
        })?;
        let Some(file) = files.find(document) else {
            let why = diagnostics.pop().map(|error| error.message);
            return Err(Refusal(why.unwrap_or_default()));
        };
        Ok(Analysis {
            files,
            index,
            file,
            diagnostics,
        })
    }

    pub fn document(&self) -> &Document {
        self.files.document(self.file)
    }

    /// The part of the index that is about the document itself.
    pub fn own(&self) -> &FileIndex {
        &self.index.files[self.file]
    }

    pub fn offset(&self, place: &Place) -> u32 {
        self.files.offset(self.file, place.position)
    }

    /// Returns the name under the cursor, if it stands for something.
    pub fn symbol_at(&self, place: &Place) -> Option<(&Mention, &SymbolInfo)> {
        let mention = self.index.mention_at(self.file, self.offset(place))?;
        Some((mention, &self.index.symbols[mention.symbol?]))
    }

    /// Returns what tells a symbol from all others, in every analysis.
    pub fn identity(&self, symbol: &SymbolInfo) -> Identity {
        Identity {
            name: symbol.name.to_string(),
            definition: symbol.definition.map(|span| self.files.location(span)),
        }
    }

    /// Lists the places in the document itself where the symbol is named.
    pub fn mentions_of(&self, wanted: &Identity) -> impl Iterator<Item = &Mention> {
        self.own().mentions.iter().filter(move |mention| {
            let symbol = mention.symbol.map(|symbol| &self.index.symbols[symbol]);
            symbol.is_some_and(|it| *it.name == *wanted.name && self.identity(it) == *wanted)
        })
    }

    /// Analyses every other document that may name the symbol.
    pub fn of_other_users(&self, workspace: &Workspace, symbol: &SymbolInfo) -> Vec<Analysis> {
        let Some(definition) = symbol.definition else {
            return Vec::new();
        };
        let home = self.files.document(definition.file);
        let mut documents = BTreeSet::from([home.clone()]);
        // A private item may be imported too, though that is an error.
        let home_items = &self.index.files[definition.file].items;
        let mut items = home_items.iter().map(|it| &self.index.symbols[it.symbol]);
        if items.any(|item| item.definition == symbol.definition) {
            documents.extend(workspace.possible_importers(home));
        }
        documents.remove(self.document());
        documents
            .iter()
            .filter(|it| {
                workspace
                    .text(it)
                    .is_ok_and(|text| text.contains(&*symbol.name))
            })
            .filter_map(|document| Analysis::new(workspace, document).ok())
            .collect()
    }
}

#[derive(PartialEq, Eq)]
pub struct Identity {
    pub name: String,
    /// A built-in has none.
    pub definition: Option<Location>,
}
