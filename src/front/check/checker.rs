//! The checker's state, and how it recovers from an error. Each step adds its methods to
//! [`Checker`] in a file of its own.
//!
//! An expression with an error gets the type [`Ty::ERROR`], which agrees with every type. So a
//! mistake is reported once, and not again at each use of its value.

use std::collections::BTreeMap;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::body::{Body, LocalInfo};
use super::checked::{Checked, Def};
use super::load::{Module, Modules};
use super::types::Ty;
use crate::base::source::{Diagnostic, Sources, Span, nearest_identifier};
use crate::front::syntax::ast::{Ast, Expr, Local};

/// How deep expressions and types may nest. It bounds the recursion of every later stage.
const MAX_DEPTH: usize = 4000;

/// Searching all names for each of very many mistakes would take quadratic time, so suggestions
/// stop after this many diagnostics.
const MAX_DIAGNOSTICS_WITH_SUGGESTIONS: usize = 200;

/// The longest source text, in bytes, that a message quotes.
const MAX_QUOTED: usize = 32;

pub struct Checker<'a> {
    pub ast: &'a Ast,
    pub sources: &'a Sources,
    /// The name of the function that the host will call.
    pub entry: String,
    pub checked: Checked<'a>,
    pub diagnostics: Vec<Diagnostic>,
    /// The names that each module declares or imports.
    pub scopes: SecondaryMap<Module, BTreeMap<Rc<str>, ScopeEntry>>,
    /// Aliases are resolved on demand, since one may be used above its declaration.
    pub aliases: FxHashMap<Def, AliasState>,
    pub local_info: SecondaryMap<Local, LocalInfo>,
    /// Each literal whose type is a type parameter, with the function that it is in.
    pub generic_literals: Vec<(Def, Expr)>,
    /// The state of the definition that is being checked.
    pub body: Body,
    pub reported_type_limit: bool,
    depth: usize,
}

#[derive(Clone)]
pub struct ScopeEntry {
    /// `None` if the import failed, or if the name is bound twice.
    pub def: Option<Def>,
    pub span: Span,
    pub imported: bool,
    pub used: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AliasState {
    InProgress,
    Resolved,
}

impl<'a> Checker<'a> {
    pub fn new(
        ast: &'a Ast,
        modules: &'a Modules,
        sources: &'a Sources,
        entry: &str,
    ) -> Checker<'a> {
        Checker {
            ast,
            sources,
            entry: entry.to_owned(),
            checked: Checked::new(ast, modules),
            diagnostics: Vec::new(),
            scopes: SecondaryMap::new(),
            aliases: FxHashMap::default(),
            local_info: SecondaryMap::new(),
            generic_literals: Vec::new(),
            body: Body::default(),
            reported_type_limit: false,
            depth: 0,
        }
    }

    /// Reports an error in the current definition, and returns the error type.
    pub fn fail(&mut self, diagnostic: Diagnostic) -> Ty {
        self.diagnostics.push(diagnostic);
        self.already_reported()
    }

    /// Marks the current definition as broken by an earlier error, and returns the error type.
    pub fn already_reported(&mut self) -> Ty {
        self.body.broken = true;
        Ty::ERROR
    }

    /// Returns `ty`, or `part` if that is the error type.
    pub fn unless_error(&self, part: Ty, ty: Ty) -> Ty {
        if self.checked.types.is_error(part) {
            part
        } else {
            ty
        }
    }

    /// Runs `inner` one level deeper, unless that is too deep.
    pub fn nested(&mut self, span: Span, inner: impl FnOnce(&mut Self) -> Ty) -> Ty {
        if self.depth >= MAX_DEPTH {
            return self.fail_too_deep(span);
        }
        self.depth += 1;
        let ty = inner(self);
        self.depth -= 1;
        ty
    }

    fn fail_too_deep(&mut self, span: Span) -> Ty {
        if self.body.reported_nesting_limit {
            return Ty::ERROR;
        }
        self.body.reported_nesting_limit = true;
        let message = format!("this is nested more than {MAX_DEPTH} deep");
        self.fail(
            Diagnostic::error("nesting-limit", message)
                .label(span, "each operator in a chain is one level")
                .help("name the parts with `let`, or put the terms in an array and loop over it"),
        )
    }

    /// Returns the source of `expr` in backquotes if it is short, and otherwise `fallback`.
    pub fn quote(&self, expr: Expr, fallback: &str) -> String {
        let text = self.sources.snippet(self.ast[expr].span);
        if text.len() <= MAX_QUOTED && !text.contains('\n') {
            format!("`{text}`")
        } else {
            fallback.to_owned()
        }
    }

    pub fn may_suggest_names(&self) -> bool {
        self.diagnostics.len() < MAX_DIAGNOSTICS_WITH_SUGGESTIONS
    }

    /// Returns a help that names the candidate which `name` may be a typo of.
    pub fn did_you_mean<'n>(
        &self,
        name: &str,
        candidates: impl Iterator<Item = &'n str>,
    ) -> Option<String> {
        if !self.may_suggest_names() {
            return None;
        }
        nearest_identifier(name, candidates).map(|meant| format!("did you mean `{meant}`?"))
    }
}
