//! Collects the names that each module declares or imports. Types and values share one namespace.

use super::builtin::Builtin;
use super::checked::{Def, DefKind, Definition, Signature};
use super::checker::{Checker, ScopeEntry};
use super::load::Module;
use super::wording::bound_twice;
use super::{foreign, library};
use crate::base::source::{Diagnostic, is_slip_for};
use crate::front::syntax::ast::{Declaration, DeclarationKind, Name, Use};

/// The result of looking a name up among a module's items.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lookup {
    Found(Def),
    /// The name is there, but its declaration or import has an error that has been reported.
    Broken,
    Missing,
}

impl<'a> Checker<'a> {
    /// Fills the scope of every module. Declarations go first, so that each import finds its item.
    pub fn declare_items(&mut self) {
        let modules = self.checked.modules;
        for (module, loaded) in modules {
            for declaration in loaded.declarations() {
                self.declare(module, declaration);
            }
        }
        for (module, loaded) in modules {
            for (import, &from) in loaded.uses().zip(&loaded.imports) {
                self.import(module, import, from);
            }
        }
    }

    /// Adds a private definition, with an empty signature.
    pub fn define(&mut self, module: Module, name: Name, kind: DefKind<'a>) -> Def {
        self.checked.definitions.push(Definition {
            name,
            module,
            kind,
            signature: Signature::default(),
            references: Vec::new(),
            public: false,
            broken: matches!(kind, DefKind::Broken),
        })
    }

    fn declare(&mut self, module: Module, declaration: &'a Declaration) {
        let kind = match declaration.kind {
            DeclarationKind::Function(ref function) => DefKind::Function(function),
            DeclarationKind::Constant { ty, value } => DefKind::Constant(ty, value),
            DeclarationKind::Alias(ty) => DefKind::Alias(ty),
            DeclarationKind::Broken => DefKind::Broken,
        };
        let name = &declaration.name;
        let def = self.define(module, name.clone(), kind);
        self.checked.definitions[def].public = declaration.public;
        let entry = ScopeEntry {
            def: Some(def),
            span: name.span,
            imported: false,
            used: false,
        };
        self.add_to_scope(module, name, entry);
    }

    /// `from` is `None` if the module could not be loaded.
    fn import(&mut self, module: Module, import: &Use, from: Option<Module>) {
        for name in &import.names {
            let def = from.and_then(|from| self.find_export(from, import, name));
            let entry = ScopeEntry {
                def,
                span: name.span,
                imported: true,
                // An import that failed needs no warning as well.
                used: def.is_none(),
            };
            self.add_to_scope(module, name, entry);
        }
    }

    fn add_to_scope(&mut self, module: Module, name: &Name, entry: ScopeEntry) {
        let Some(earlier) = self.scopes[module].get_mut(&name.text) else {
            self.scopes[module].insert(name.text.clone(), entry);
            return;
        };
        // A use of the name may mean either item, so its uses are not checked.
        earlier.def = None;
        earlier.used = true;
        let first = earlier.span.min(name.span);
        let second = earlier.span.max(name.span);
        self.diagnostics
            .push(bound_twice(&name.text, "file", first, second));
    }

    /// Returns the public item `name` of the module `from`, or reports why there is none.
    fn find_export(&mut self, from: Module, import: &Use, name: &Name) -> Option<Def> {
        let dropped_names = &self.checked.modules[from].parsed.dropped_names;
        let problem = match self.scopes[from].get(&name.text) {
            Some(entry) if !entry.imported => {
                let def = entry.def?;
                if self.checked.definitions[def].public {
                    return Some(def);
                }
                self.private_item(def, import, name)
            }
            None if dropped_names.contains(&name.text) => return None,
            _ => self.unknown_import(from, import, name),
        };
        self.diagnostics.push(problem);
        None
    }

    fn private_item(&self, def: Def, import: &Use, name: &Name) -> Diagnostic {
        let path = import.path_segments().join("::");
        let problem = Diagnostic::error("private-item", format!("`{name}` is private to `{path}`"))
            .label(name.span, "imported here");
        if self.checked.in_library(def) {
            return problem;
        }
        let declared = self.checked.definitions[def].name.span;
        problem.label(declared, "put `pub` before this declaration")
    }

    fn unknown_import(&self, from: Module, import: &Use, name: &Name) -> Diagnostic {
        let definitions = self.checked.definitions.values();
        let exports = definitions
            .filter(|definition| definition.module == from && definition.public)
            .map(|definition| &*definition.name.text);
        let help = if let Some(module) = library::module_of(&name.text) {
            format!("it is in `std::{module}`")
        } else if self.checked.modules[from].in_library {
            library_import_help(&name.text, &exports.collect::<Vec<_>>())
        } else if let Some(help) = self.did_you_mean(&name.text, exports) {
            help
        } else {
            "a module offers the `pub` items that it declares, not those it imports".to_owned()
        };
        let path = import.path_segments().join("::");
        Diagnostic::error("unknown-import", format!("`{path}` has no item `{name}`"))
            .label(name.span, "not found")
            .help(help)
    }

    /// Looks up an item of the current module, and marks it as used.
    pub fn use_item(&mut self, name: &str) -> Lookup {
        let Some(entry) = self.scopes[self.body.module].get_mut(name) else {
            return Lookup::Missing;
        };
        entry.used = true;
        match entry.def {
            Some(def) if !matches!(self.checked.definitions[def].kind, DefKind::Broken) => {
                Lookup::Found(def)
            }
            _ => Lookup::Broken,
        }
    }

    /// Returns whether the name was in text that the parser dropped to recover from an error. That
    /// text may have bound the name.
    pub fn was_dropped_by_parser(&self, name: &str) -> bool {
        let module = &self.checked.modules[self.body.module];
        module.parsed.dropped_names.contains(name)
    }

    /// Returns whether an unknown name needs an error, and if so notes that it is getting one.
    pub fn should_report_unknown(&mut self, name: &Name) -> bool {
        !self.was_dropped_by_parser(&name.text)
            && self.body.reported_names.insert(name.text.clone())
    }

    /// Returns the names of the aliases in the current module's scope.
    pub fn type_names(&self) -> impl Iterator<Item = &str> {
        self.item_names(|def| matches!(self.checked.definitions[def].kind, DefKind::Alias(_)))
    }

    /// Returns the names of the wanted items in the current module's scope.
    pub fn item_names(&self, is_wanted: impl Fn(Def) -> bool) -> impl Iterator<Item = &str> {
        let scope = &self.scopes[self.body.module];
        scope
            .iter()
            .filter_map(move |(name, entry)| is_wanted(entry.def?).then_some(&**name))
    }
}

/// Returns the help for a name that the library does not have. `exports` are those of one module.
fn library_import_help(name: &str, exports: &[&str]) -> String {
    if Builtin::from_name(name).is_some() {
        format!("`{name}` is built in, and needs no `use`")
    } else if let Some(help) = foreign::value_help(name) {
        help
    } else if let Some(meant) = exports.iter().find(|export| is_slip_for(name, export)) {
        format!("did you mean `{meant}`?")
    } else {
        format!("it has `{}`", exports.join("`, `"))
    }
}
