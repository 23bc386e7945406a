//! The names that a `.dfg` file declares. The phases have one namespace, and the operators,
//! storages and loops of each phase have one each.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::errors::{malformed, unknown_name};
use super::names::PhaseNames;
use super::tokens::{Kind, Token};
use crate::base::source::{Diagnostic, Span};
use crate::machine::graph::types::{Loop, Node, Storage};
use crate::machine::operator::Operator;

#[derive(Default)]
pub struct Symbols<'a> {
    pub nodes: Namespace<'a, Node>,
    pub storages: Namespace<'a, Storage>,
    pub loops: Namespace<'a, Loop>,
    /// Each node's operator, which gives the names of its outputs. It is `None` if the mnemonic is
    /// unknown.
    pub operators: SecondaryMap<Node, Option<Operator>>,
}

impl Symbols<'_> {
    /// `title` is the name or the number of the phase, if the file gives one.
    pub fn to_names(&self, title: Option<Token>) -> PhaseNames {
        PhaseNames {
            own: title.map(|it| it.text.to_owned()).unwrap_or_default(),
            nodes: self.nodes.to_names(),
            storages: self.storages.to_names(),
            loops: self.loops.to_names(),
        }
    }
}

/// The names of one kind of thing. Things are numbered in the order of their declarations.
pub struct Namespace<'a, K: EntityRef> {
    declarations: PrimaryMap<K, Token<'a>>,
    by_name: FxHashMap<&'a str, K>,
}

impl<K: EntityRef> Default for Namespace<'_, K> {
    fn default() -> Self {
        Namespace {
            declarations: PrimaryMap::new(),
            by_name: FxHashMap::default(),
        }
    }
}

impl<'a, K: EntityRef> Namespace<'a, K> {
    pub fn declare(&mut self, name: Token<'a>) -> Result<K, Diagnostic> {
        let is_plain_name = name.kind == Kind::Name && !name.text.contains('.');
        if !is_plain_name || matches!(name.text, "true" | "false") {
            let message = format!("`{}` cannot be a name", name.text.trim());
            return Err(malformed(message, name.span, "use letters, digits and `_`"));
        }
        self.insert(name)
    }

    /// Declares a name of any form.
    pub fn insert(&mut self, name: Token<'a>) -> Result<K, Diagnostic> {
        if let Some(&earlier) = self.by_name.get(name.text) {
            let message = format!("`{}` is declared twice", name.text);
            return Err(malformed(message, name.span, "again here")
                .label(self.declarations[earlier].span, "first here")
                .help("give each its own name"));
        }
        let key = self.declarations.push(name);
        self.by_name.insert(name.text, key);
        Ok(key)
    }

    /// Looks a name up. `kind` is what an error calls the thing that is missing.
    pub fn find(&self, kind: &str, name: &str, span: Span) -> Result<K, Diagnostic> {
        self.by_name.get(name).copied().ok_or_else(|| {
            let known: Vec<&str> = self.declarations.values().map(|it| it.text).collect();
            unknown_name(kind, name, span, &known)
        })
    }

    fn to_names(&self) -> SecondaryMap<K, String> {
        let mut names = SecondaryMap::new();
        for (key, name) in &self.declarations {
            names[key] = name.text.to_owned();
        }
        names
    }
}
