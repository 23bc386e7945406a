//! Makes the index of a checked program.
//!
//! First each declaration gets a symbol. Then the checker's tables say which symbol each name that
//! it has seen stands for. Last, every other name is looked up in the scopes that `binders` found.

use std::ops::{Range, RangeInclusive};

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::binders::{Binder, BinderKind, ends_operand, find_binders, is_name};
use super::brackets::Brackets;
use super::items::{self, ItemText};
use super::predefined::predefined_symbols;
use super::symbols::{DeclaredItem, Index, Mention, ScopedLocal, Symbol, SymbolInfo, SymbolKind};
use crate::base::source::{File, Sources, Span};
use crate::front::check::checked::{Checked, Def, DefKind, Target};
use crate::front::check::load::LoadedModule;
use crate::front::check::types::Ty;
use crate::front::syntax::ast::{ExprKind, Item, Name, TypeKind, Use};
use crate::front::syntax::{Token, TokenKind, lex};

/// `sources` holds the files that were loaded for `checked`, and no others.
pub fn build(checked: &Checked, sources: &Sources) -> Index {
    let mut builder = Builder {
        checked,
        sources,
        index: Index::default(),
        resolved: FxHashMap::default(),
        guessed_binders: FxHashMap::default(),
    };
    for info in predefined_symbols() {
        let name = info.name.clone();
        let symbol = builder.index.symbols.push(info);
        builder.index.predefined.insert(name, symbol);
    }
    // A file with too many errors has no module, but it still has tokens.
    let files = || (0..sources.names().count()).map(File::new);
    for file in files() {
        let lexed = lex(file, sources.text(file));
        builder.index.files[file].tokens = lexed.tokens;
        builder.index.files[file].comments = lexed.comments;
    }

    let modules = checked.modules.values();
    let modules: Vec<_> = modules.filter_map(|it| Some((it.file?, it))).collect();
    for &(file, module) in &modules {
        builder.declare_items(file, module);
    }
    for &(file, module) in &modules {
        for (import, from) in module.uses().zip(&module.imports) {
            let from = from.and_then(|from| checked.modules[from].file);
            builder.import(file, import, from);
        }
        builder.declare_locals(file, module);
    }
    builder.add_types_of_locals();
    builder.resolve_values();
    builder.resolve_types();
    for file in files() {
        builder.index.files[file].mentions = builder.mentions(file);
    }
    builder.index
}

struct Builder<'a> {
    checked: &'a Checked<'a>,
    sources: &'a Sources,
    index: Index,
    /// The names whose meaning is certain. `None` is a name that is certain to have no symbol.
    resolved: FxHashMap<Span, Option<Symbol>>,
    /// The locals that `binders` found, by the span of their names.
    guessed_binders: FxHashMap<Span, Symbol>,
}

impl Builder<'_> {
    fn add_symbol(&mut self, name: &str, kind: SymbolKind, span: Span, heading: String) -> Symbol {
        self.index.symbols.push(SymbolInfo {
            name: name.into(),
            kind,
            definition: Some(span),
            heading,
            documentation: String::new(),
            is_public: false,
        })
    }

    fn add_to_scope(&mut self, file: File, name: &Name, symbol: Symbol) {
        let scope = &mut self.index.files[file].scope;
        scope.entry(name.text.clone()).or_insert(symbol);
    }

    fn declare_items(&mut self, file: File, module: &LoadedModule) {
        self.index.files[file].has_parsed = !module.parsed.has_errors;
        let tokens = self.index.files[file].tokens.clone();
        let ranges = items::token_ranges(module, &tokens);
        for (item, range) in module.parsed.items.iter().zip(ranges) {
            let Item::Declaration(declaration) = item else {
                continue;
            };
            let previous = tokens[..range.start].last();
            let item = ItemText {
                declaration,
                gap_start: previous.map_or(0, |token| token.span.end),
                tokens: items::without_trailing_text(declaration, &tokens[range]),
                text: self.sources.text(file),
            };
            let name = &declaration.name;
            let symbol = self.add_symbol(&name.text, item.kind(), name.span, item.heading());
            let comments = &self.index.files[file].comments;
            self.index.symbols[symbol].documentation = item.documentation(comments);
            self.index.symbols[symbol].is_public = declaration.public;
            self.resolved.insert(name.span, Some(symbol));
            self.add_to_scope(file, name, symbol);
            let extent = item.extent();
            let items = &mut self.index.files[file].items;
            items.push(DeclaredItem { symbol, extent });
        }
    }

    /// `from` is `None` if the module could not be loaded.
    fn import(&mut self, file: File, import: &Use, from: Option<File>) {
        let path = import.path_segments().join("::");
        let module = from.map(|from| {
            let start = Span::new(from, 0, 0);
            self.add_symbol(&path, SymbolKind::Module, start, format!("use {path}"))
        });
        for segment in &import.path {
            self.resolved.insert(segment.span, module);
        }
        for name in &import.names {
            let symbol = from.and_then(|from| self.declared_in(from, &name.text));
            self.resolved.insert(name.span, symbol);
            if let Some(symbol) = symbol {
                self.add_to_scope(file, name, symbol);
            }
        }
    }

    fn declared_in(&self, file: File, name: &str) -> Option<Symbol> {
        let symbol = *self.index.files[file].scope.get(name)?;
        let definition = self.index.symbols[symbol].definition?;
        (definition.file == file).then_some(symbol)
    }

    fn declare_locals(&mut self, file: File, module: &LoadedModule) {
        let tokens = self.index.files[file].tokens.clone();
        for range in items::token_ranges(module, &tokens) {
            let item = Brackets::new(&tokens[range.clone()]);
            let mut signature_names = FxHashSet::default();
            for binder in find_binders(&item) {
                let name = self.sources.snippet(item.tokens[binder.name].span);
                let is_new = signature_names.insert(name);
                let is_dimension = matches!(binder.kind, BinderKind::Dimension);
                if !is_dimension || (is_new && !self.is_constant(file, name)) {
                    self.declare_local(&binder, &tokens[range.start..]);
                }
            }
        }
        let locals = &mut self.index.files[file].locals;
        locals.sort_by_key(|local| *local.scope.start());
    }

    fn is_constant(&self, file: File, name: &str) -> bool {
        let symbol = self.index.files[file].scope.get(name);
        symbol.is_some_and(|&symbol| self.index.symbols[symbol].kind == SymbolKind::Constant)
    }

    /// `tokens` run from the start of the binder's item to the end of the file.
    fn declare_local(&mut self, binder: &Binder, tokens: &[Token]) {
        let span = tokens[binder.name].span;
        let name = self.sources.snippet(span);
        let written = |range: &Range<usize>| {
            let declaration = tokens[range.start].to(tokens[range.end - 1]);
            self.sources.snippet(declaration).to_owned()
        };
        let (kind, heading) = match &binder.kind {
            BinderKind::TypeParameter(range) => (SymbolKind::TypeParameter, written(range)),
            BinderKind::Parameter(range) => (SymbolKind::Local, written(range)),
            BinderKind::Dimension => (SymbolKind::Local, format!("{name}: i64")),
            BinderKind::Pattern => (SymbolKind::Local, name.to_owned()),
        };
        let symbol = self.add_symbol(name, kind, span, heading);
        self.guessed_binders.insert(span, symbol);
        let scope = scope_offsets(binder, tokens);
        let locals = &mut self.index.files[span.file].locals;
        locals.push(ScopedLocal { symbol, scope });
    }

    /// A parameter keeps the type as it is written, which has the names of its sizes.
    fn add_types_of_locals(&mut self) {
        let checked = self.checked;
        for (local, name) in &checked.locals {
            let Some(ty) = checked.local_types[local] else {
                continue;
            };
            let symbol = match self.guessed_binders.get(&name.span) {
                Some(&symbol) => symbol,
                None => self.add_symbol(&name.text, SymbolKind::Local, name.span, name.to_string()),
            };
            self.resolved.insert(name.span, Some(symbol));
            let info = &mut self.index.symbols[symbol];
            if info.heading == *name.text && !checked.types.is_error(ty) {
                info.heading = format!("{name}: {}", checked.types.text(ty));
            }
        }
    }

    fn resolve_values(&mut self) {
        let checked = self.checked;
        for (expr, node) in &checked.ast.exprs {
            match (&node.kind, checked.targets.get(&expr)) {
                (ExprKind::Name(name), Some(target)) => self.resolve_value(name, target),
                (ExprKind::Number(_), _) => {
                    let ty = checked.types.as_scalar(checked.expr_types[expr]);
                    self.index.numbers.extend(ty.map(|ty| (node.place, ty)));
                }
                _ => {}
            }
        }
    }

    fn resolve_value(&mut self, name: &Name, target: &Target) {
        let checked = self.checked;
        let declared_at = |name: &Name| self.resolved.get(&name.span).copied().flatten();
        let symbol = match *target {
            Target::Local(local) => declared_at(&checked.locals[local]),
            Target::Constant(def) | Target::Function(def, _) => {
                declared_at(&checked.definitions[def].name)
            }
            Target::Builtin(_) => self.index.predefined.get(&name.text).copied(),
        };
        self.resolved.insert(name.span, symbol);
        if let Target::Function(def, arguments) = target
            && !arguments.is_empty()
        {
            let text = self.describe_type_arguments(*def, arguments);
            self.index.type_arguments.insert(name.span, text);
        }
    }

    fn describe_type_arguments(&self, function: Def, arguments: &[Ty]) -> String {
        let types = &self.checked.types;
        let parameters = &self.checked.definitions[function].signature.generics;
        let describe = |(&parameter, &argument): (&Ty, &Ty)| {
            format!(
                "`{}` is {}",
                types.text(parameter),
                types.describe(argument)
            )
        };
        let pairs = parameters.iter().zip(arguments.iter());
        pairs.map(describe).collect::<Vec<_>>().join(", ")
    }

    /// No local hides a type, and no item hides a bound.
    fn resolve_types(&mut self) {
        let checked = self.checked;
        for node in checked.ast.types.values() {
            if let TypeKind::Named(name) = &node.kind {
                let is_type = |kind| matches!(kind, SymbolKind::Type | SymbolKind::TypeParameter);
                let symbol = self.look_up(name.span, is_type);
                self.resolved.entry(name.span).or_insert(symbol);
            }
        }
        for definition in checked.definitions.values() {
            let DefKind::Function(function) = definition.kind else {
                continue;
            };
            for generic in &function.generics {
                let symbol = self.guessed_binders.get(&generic.name.span).copied();
                self.resolved.insert(generic.name.span, symbol);
                if let Some(bound) = &generic.bound {
                    let symbol = self.index.predefined.get(&bound.text).copied();
                    self.resolved.insert(bound.span, symbol);
                }
            }
        }
    }

    /// Finds the nearest symbol of a wanted kind that has the name at `span`.
    fn look_up(&self, span: Span, is_wanted: impl Fn(SymbolKind) -> bool) -> Option<Symbol> {
        let name = self.sources.snippet(span);
        let file = &self.index.files[span.file];
        let started = file
            .locals
            .partition_point(|it| *it.scope.start() <= span.start);
        // No scope reaches from one item into the next, so the search stops at this item's start.
        let item = file
            .items
            .partition_point(|it| it.extent.start <= span.start);
        let item_start = file.items[..item].last().map_or(0, |it| it.extent.start);
        let locals = file.locals[..started]
            .iter()
            .rev()
            .take_while(|local| *local.scope.start() >= item_start)
            .filter(|local| local.scope.contains(&span.start))
            .map(|local| local.symbol)
            .filter(|&symbol| *self.index.symbols[symbol].name == *name);
        locals
            .chain(file.scope.get(name).copied())
            .chain(self.index.predefined.get(name).copied())
            .find(|&symbol| is_wanted(self.index.symbols[symbol].kind))
    }

    fn mentions(&self, file: File) -> Vec<Mention> {
        let mut mentions = Vec::new();
        let mut previous = TokenKind::End;
        for &Token { kind, span, .. } in &self.index.files[file].tokens {
            let is_keyword = kind == TokenKind::Step && ends_operand(previous);
            previous = kind;
            if !is_name(kind) {
                continue;
            }
            if let Some(&symbol) = self.resolved.get(&span) {
                mentions.push(Mention {
                    span,
                    symbol,
                    is_guess: false,
                });
            } else if !is_keyword {
                let binder = self.guessed_binders.get(&span).copied();
                mentions.push(Mention {
                    span,
                    symbol: binder.or_else(|| self.look_up(span, |_| true)),
                    is_guess: true,
                });
            }
        }
        mentions
    }
}

/// A scope that runs past the last token of the file has no end.
fn scope_offsets(binder: &Binder, tokens: &[Token]) -> RangeInclusive<u32> {
    let after = tokens.get(binder.after);
    let until = tokens.get(binder.until);
    after.map_or(u32::MAX, |it| it.span.end)..=until.map_or(u32::MAX, |it| it.span.start)
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};

    use super::*;
    use crate::front::check::{self, Imports};

    fn programs_under(folder: &Path) -> Vec<PathBuf> {
        let mut programs = Vec::new();
        for entry in folder.read_dir().unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                programs.extend(programs_under(&path));
            } else if path.extension().is_some_and(|found| found == "csa") {
                programs.push(path);
            }
        }
        programs
    }

    /// Returns the number of names that were compared.
    fn compare_guesses_with_the_checker(path: &Path) -> usize {
        let name = path.display().to_string();
        let text = check::read_source(path).unwrap();
        let mut sources = Sources::default();
        let mut found = Vec::new();
        let imports = Imports::Folder(path.parent());
        let (ast, modules) = check::load(&name, &text, imports, &mut sources, &mut found).unwrap();
        let checked = check::check(&ast, &modules, &sources, "main", &mut found);
        if found.iter().any(|diagnostic| diagnostic.is_error()) {
            return 0;
        }
        let index = build(&checked, &sources);
        for mention in index.files.values().flat_map(|file| &file.mentions) {
            assert!(!mention.is_guess, "{}", sources.position(mention.span));
        }

        let mut compared = 0;
        for (&expr, target) in &checked.targets {
            let span = ast[expr].place;
            let expected = match *target {
                Target::Local(local) => Some(checked.locals[local].span),
                Target::Constant(def) | Target::Function(def, _) => {
                    Some(checked.definitions[def].name.span)
                }
                Target::Builtin(_) => None,
            };
            let in_scope = index.in_scope(span.file, span.start);
            let guess = in_scope
                .map(|symbol| &index.symbols[symbol])
                .find(|info| *info.name == *sources.snippet(span));
            let guessed = guess.and_then(|info| info.definition);
            assert_eq!(guessed, expected, "{}", sources.position(span));
            compared += 1;
        }
        compared
    }

    #[test]
    fn the_scopes_that_the_tokens_give_are_those_of_the_checker() {
        let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
        let mut programs = programs_under(&checkout.join("examples"));
        programs.extend(programs_under(&checkout.join("tests/programs")));
        let compare = |path: &PathBuf| compare_guesses_with_the_checker(path);
        assert!(programs.iter().map(compare).sum::<usize>() > 1000);
    }
}
