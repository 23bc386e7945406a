//! Binds patterns, and keeps track of which locals are in scope and which a closure captures.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::base::source::{Diagnostic, Span};
use crate::front::check::body::LocalInfo;
use crate::front::check::checker::Checker;
use crate::front::check::types::{Class, Ty, TyKind};
use crate::front::check::wording::{bound_twice, counted};
use crate::front::syntax::ast::{Local, Pattern};

/// The names bound so far in one pattern, parameter list or loop header. None may be repeated.
pub type PatternNames = FxHashMap<Rc<str>, Span>;

impl Checker<'_> {
    /// Brings a local into the current scope.
    pub fn bind(&mut self, local: Local, ty: Ty) {
        let name = self.checked.locals[local].text.clone();
        let shadows = self.body.visible.insert(name, local);
        self.local_info[local] = LocalInfo {
            ty,
            uses: 0,
            parameter_type: None,
            shadows,
            scope_depth: self.body.scope_depth,
            closure_depth: self.body.captures.len(),
            in_while: self.body.innermost_loop.is_while,
        };
        self.checked.local_types[local] = Some(ty);
        self.body.scope_stack.push(local);
        self.body.all_locals.push(local);
    }

    /// Runs `inner` in a new scope. Afterwards, each name that it bound has its old meaning again.
    pub fn in_scope<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer_locals = self.body.scope_stack.len();
        self.body.scope_depth += 1;
        let result = inner(self);
        self.body.scope_depth -= 1;
        for local in self.body.scope_stack.drain(outer_locals..).rev() {
            let name = &self.checked.locals[local].text;
            match self.local_info[local].shadows {
                Some(outer) => self.body.visible.insert(name.clone(), outer),
                None => self.body.visible.remove(name),
            };
        }
        result
    }

    /// Runs `inner`. Returns its type, and in order the locals from outside it that it used.
    pub fn collect_captures(&mut self, inner: impl FnOnce(&mut Self) -> Ty) -> (Ty, Vec<Local>) {
        self.body.captures.push(BTreeSet::new());
        let ty = inner(self);
        let captures = self.body.captures.pop().expect("it was pushed above");
        (ty, captures.into_iter().collect())
    }

    pub fn find_local(&self, name: &str) -> Option<Local> {
        self.body.visible.get(name).copied()
    }

    /// Records a use of a local, which every closure between its binding and here must capture.
    pub fn use_local(&mut self, local: Local) -> Ty {
        let info = &mut self.local_info[local];
        info.uses += 1;
        for captures in self.body.captures[info.closure_depth..].iter_mut().rev() {
            // If this closure has captured the local before, so have those around it.
            if !captures.insert(local) {
                break;
            }
        }
        info.ty
    }

    pub fn bind_pattern(&mut self, pattern: &Pattern, ty: Ty, names: &mut PatternNames) {
        match pattern {
            Pattern::Ignore(_) => {}
            &Pattern::Bind(local) => {
                let name = &self.ast.locals[local];
                let mut ty = ty;
                if let Some(first) = names.insert(name.text.clone(), name.span) {
                    let problem = bound_twice(&name.text, "pattern or header", first, name.span);
                    ty = self.fail(problem);
                }
                self.bind(local, ty);
            }
            Pattern::Tuple(span, patterns) => {
                let parts = self.destructure(ty, patterns, *span);
                for (pattern, &part) in patterns.iter().zip(parts.iter()) {
                    self.bind_pattern(pattern, part, names);
                }
            }
        }
    }

    /// Returns a type for each part of the tuple pattern at `span`, which is matched against `ty`.
    fn destructure(&mut self, ty: Ty, patterns: &[Pattern], span: Span) -> Rc<[Ty]> {
        let types = &mut self.checked.types;
        if types.is_unconstrained(ty) {
            let parts: Vec<Ty> = patterns
                .iter()
                .map(|pattern| types.unknown(Class::ANY, self.ast.pattern_span(pattern)))
                .collect();
            let tuple = types.tuple(parts.clone());
            types.solve(ty, tuple);
            self.process_deferred();
            return parts.into();
        }
        match types.kind(ty) {
            TyKind::Tuple(parts) if parts.len() == patterns.len() => return parts.clone(),
            TyKind::Error => {}
            _ => {
                let parts = counted(patterns.len(), "part", "parts");
                let found = types.describe(ty);
                let message =
                    format!("this pattern is a tuple of {parts}, but the value is {found}");
                self.fail(
                    Diagnostic::error("pattern-mismatch", message)
                        .label(span, format!("it has {parts}"))
                        .help("give a tuple one name, or `_`, for each of its parts"),
                );
            }
        }
        vec![Ty::ERROR; patterns.len()].into()
    }
}
