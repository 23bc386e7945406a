//! The names that each module declares or imports. Types and values share them.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Checker, Def, DefKind, Definition, Module, Signature, library};
use crate::base::source::{Diagnostic, Span, nearest};
use crate::front::syntax::ast::{Declaration, DeclarationKind, Item, Name, Use};

pub type Scope = BTreeMap<Rc<str>, Entry>;

#[derive(Clone)]
pub struct Entry {
    /// `None` for an import that failed.
    pub def: Option<Def>,
    pub span: Span,
    pub imported: bool,
    pub used: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn declare_items(&mut self) {
        let modules = self.out.modules;
        for (module, loaded) in modules {
            for item in &loaded.parsed.items {
                if let Item::Declaration(declaration) = item {
                    self.declare(module, declaration);
                }
            }
        }
        for (module, loaded) in modules {
            let uses = loaded.parsed.items.iter().filter_map(|item| {
                if let Item::Use(it) = item {
                    Some(it)
                } else {
                    None
                }
            });
            for (import, &from) in uses.zip(&loaded.imports) {
                for name in &import.names {
                    let def = from.and_then(|from| self.exported(from, import, name));
                    self.enter(
                        module,
                        name,
                        Entry {
                            def,
                            span: name.span,
                            imported: true,
                            used: def.is_none(),
                        },
                    );
                }
            }
        }
    }

    pub(super) fn define(
        &mut self,
        module: Module,
        name: Name,
        public: bool,
        what: DefKind<'a>,
    ) -> Def {
        let (signature, broken) = (Signature::default(), matches!(what, DefKind::Broken));
        self.out.definitions.push(Definition {
            name,
            module,
            kind: what,
            signature,
            mentions: Vec::new(),
            public,
            broken,
        })
    }

    fn declare(&mut self, module: Module, declaration: &'a Declaration) {
        let what = match &declaration.kind {
            DeclarationKind::Function(function) => DefKind::Function(function),
            &DeclarationKind::Constant { ty, value } => DefKind::Constant(ty, value),
            &DeclarationKind::Alias(ty) => DefKind::Alias(ty),
            DeclarationKind::Broken => DefKind::Broken,
        };
        let name = &declaration.name;
        let def = self.define(module, name.clone(), declaration.public, what);
        self.enter(
            module,
            name,
            Entry {
                def: Some(def),
                span: name.span,
                imported: false,
                used: false,
            },
        );
    }

    /// Uses of a name that is bound twice may mean either, so they are not checked.
    fn enter(&mut self, module: Module, name: &Name, entry: Entry) {
        let Some(earlier) = self.scopes[module].get_mut(&name.text) else {
            self.scopes[module].insert(name.text.clone(), entry);
            return;
        };
        (earlier.def, earlier.used) = (None, true);
        let (first, second) = (earlier.span.min(name.span), earlier.span.max(name.span));
        self.diagnostics
            .push(bound_twice(&name.text, "file", first, second));
    }

    fn exported(&mut self, from: Module, import: &Use, name: &Name) -> Option<Def> {
        let path = import.path_segments().join("::");
        let missing = Diagnostic::error("unknown-import", format!("`{path}` has no item `{name}`"))
            .label(name.span, "not found");
        let problem = match self.scopes[from].get(&name.text) {
            Some(entry) if !entry.imported => {
                let definition = &self.out.definitions[entry.def?];
                if definition.public {
                    return entry.def;
                }
                let private =
                    Diagnostic::error("private-item", format!("`{name}` is private to `{path}`"))
                        .label(name.span, "imported here");
                match self.out.modules[from].in_library {
                    true => private,
                    false => {
                        private.label(definition.name.span, "put `pub` before this declaration")
                    }
                }
            }
            None if self.out.modules[from]
                .parsed
                .dropped_names
                .contains(&name.text) =>
            {
                return None;
            }
            _ => {
                let public = self
                    .out
                    .definitions
                    .values()
                    .filter(|item| item.module == from && item.public);
                let meant = || nearest(&name.text, public.map(|item| &*item.name.text));
                match library::module_of(&name.text) {
                    Some(home) => missing.help(format!("it is in `std::{home}`")),
                    None => match self.may_search().then(meant).flatten() {
                        Some(meant) => missing.help(format!("did you mean `{meant}`?")),
                        None => missing.help("a module offers the `pub` items that it declares, not those it imports"),
                    },
                }
            }
        };
        self.diagnostics.push(problem);
        None
    }

    /// Searching all names for each of very many mistakes would take quadratic time.
    pub(super) fn may_search(&self) -> bool {
        self.diagnostics.len() < 200
    }

    /// The item with this name in the current module. `Some(None)` is one whose mistake has been reported.
    pub(super) fn item(&mut self, name: &str) -> Option<Option<Def>> {
        let entry = self.scopes[self.body.module].get_mut(name)?;
        entry.used = true;
        Some(
            entry
                .def
                .filter(|&def| !matches!(self.out.definitions[def].kind, DefKind::Broken)),
        )
    }

    pub(super) fn is_doubtful(&self, name: &str) -> bool {
        self.out.modules[self.body.module]
            .parsed
            .dropped_names
            .contains(name)
    }

    /// The names of the current module's types, or else of its values.
    pub(super) fn item_names(&self, types: bool) -> impl Iterator<Item = &str> {
        let is_type = |def: Def| matches!(self.out.definitions[def].kind, DefKind::Alias(_));
        let entries = self.scopes[self.body.module].iter();
        entries
            .filter(move |(_, entry)| entry.def.is_some_and(|def| is_type(def) == types))
            .map(|(name, _)| &**name)
    }
}

pub fn bound_twice(name: &str, within: &str, first: Span, second: Span) -> Diagnostic {
    Diagnostic::error(
        "duplicate-name",
        format!("`{name}` is bound twice in one {within}"),
    )
    .label(second, "bound again here")
    .label(first, "first bound here")
    .help("rename one of them")
}
