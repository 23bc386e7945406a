//! Checks that literals fit their types, and that those of generic functions fit every type they are used at.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::base::source::{Diagnostic, Span};
use crate::base::value::ScalarType;
use crate::front::check::{Checker, Class, Def, Ty, TyKind};
use crate::front::syntax::ast::{Expr, ExprKind};

/// A function, and the position of one of its type parameters.
type Parameter = (Def, usize);

impl Checker<'_> {
    /// Runs once the types of a definition are solved.
    pub(in crate::front::check) fn check_literals(&mut self) {
        // After a mistake, a literal may have its default type only because its real use was lost.
        let trust_defaults = !self.body.broken;
        for literal in std::mem::take(&mut self.body.literals) {
            match *self.out.types.kind(self.out.expr_types[literal]) {
                TyKind::Parameter { .. } => self.generic_literals.push((self.body.def, literal)),
                TyKind::Scalar(ScalarType::I64)
                    if !trust_defaults && !self.body.casts.contains_key(&literal) => {}
                TyKind::Scalar(ty) => {
                    if let Some(diagnostic) = self.misfit(literal, ty) {
                        self.fail(diagnostic);
                    }
                }
                _ => {}
            }
        }
        let is_unbounded = |&operand: &Expr| {
            matches!(
                self.out.types.kind(self.out.expr_types[operand]),
                TyKind::Parameter {
                    class: Class::SCALAR,
                    ..
                }
            )
        };
        if let Some(operand) = self.body.casts.keys().copied().filter(is_unbounded).min() {
            let ty = self.out.expr_types[operand];
            let message = format!("`as` does not work on {}", self.out.types.describe(ty));
            let diagnostic = Diagnostic::error("invalid-cast", message)
                .label(self.ast[operand].span, "converted here");
            self.fail(
                self.bound_hint(ty, Class::NUM)
                    .into_iter()
                    .fold(diagnostic, Diagnostic::help),
            );
        }
    }

    fn misfit(&self, literal: Expr, ty: ScalarType) -> Option<Diagnostic> {
        let node = &self.ast[literal];
        let ExprKind::Number(number) = node.kind else {
            return None;
        };
        if number.word(ty).is_some() {
            return None;
        }
        let range = match ty.limits() {
            _ if ty.is_float() => format!("as `{ty}` it would round to infinity"),
            (least, greatest) => format!("`{ty}` goes from {least} to {greatest}"),
        };
        let message = format!(
            "{} does not fit `{ty}`",
            self.quote(literal, "this literal")
        );
        let diagnostic = Diagnostic::error("literal-out-of-range", message).label(node.span, range);
        let text = self.sources.snippet(node.place);
        let unsigned = ScalarType::from_name(&ty.name().replace('i', "u"))
            .filter(|&other| number.word(other).is_some());
        Some(match (self.body.casts.get(&literal).and_then(|&target| self.out.types.as_scalar(target)), unsigned) {
            _ if number.suffix.is_some() => diagnostic.help("give it the suffix of a type that holds it"),
            (Some(target), _) if target.is_integer() && number.word(target).is_some() => {
                diagnostic.help(format!("`as` gives its operand no hint; use a suffix: `{text}{target}`"))
            }
            (_, Some(unsigned)) => diagnostic
                .help(format!("use a type that holds it, or for the same bits write `{text}{unsigned} as {ty}`")),
            _ => diagnostic.help("a literal takes the type that its use needs; use a wider type there"),
        })
    }

    pub(in crate::front::check) fn check_generic_literals(&mut self) {
        self.body.casts.clear();
        let uses = self.scalar_arguments();
        for (def, literal) in std::mem::take(&mut self.generic_literals) {
            let Some(position) = self.parameter_position(self.out.expr_types[literal]) else {
                continue;
            };
            let mut types = uses.get(&(def, position)).into_iter().flatten();
            let Some((mut diagnostic, ty, &site)) =
                types.find_map(|(&ty, site)| Some((self.misfit(literal, ty)?, ty, site)))
            else {
                continue;
            };
            let parameter = self.out.types.describe(self.out.expr_types[literal]);
            diagnostic =
                diagnostic.label(site, format!("{parameter} is `{ty}` because of this use"));
            diagnostic.helps =
                vec!["a literal must fit every type that its function is used at".into()];
            if self.out.in_library(def) {
                diagnostic.labels.reverse();
            }
            self.diagnostics.push(diagnostic);
            self.out.definitions[def].broken = true;
        }
    }

    pub(in crate::front::check) fn parameter_position(&self, ty: Ty) -> Option<usize> {
        if let &TyKind::Parameter { position, .. } = self.out.types.kind(ty) {
            Some(position)
        } else {
            None
        }
    }

    /// The scalar types that each type parameter stands for somewhere, with a mention that is the cause.
    fn scalar_arguments(&self) -> FxHashMap<Parameter, BTreeMap<ScalarType, Span>> {
        let mut passed_on: FxHashMap<Parameter, Vec<Parameter>> = FxHashMap::default();
        let mut reached = Vec::new();
        for (def, definition) in self.out.definitions.iter().rev() {
            for mention in definition.mentions.iter().rev() {
                for (position, &argument) in mention.type_arguments.iter().enumerate() {
                    let parameter = (mention.target, position);
                    reached.extend(
                        self.out
                            .types
                            .as_scalar(argument)
                            .map(|ty| (parameter, ty, mention.span)),
                    );
                    if let Some(own) = self.parameter_position(argument) {
                        passed_on.entry((def, own)).or_default().push(parameter);
                    }
                }
            }
        }
        let mut uses: FxHashMap<Parameter, BTreeMap<ScalarType, Span>> = FxHashMap::default();
        while let Some((parameter, ty, site)) = reached.pop() {
            if let std::collections::btree_map::Entry::Vacant(entry) =
                uses.entry(parameter).or_default().entry(ty)
            {
                entry.insert(site);
                reached.extend(
                    passed_on
                        .get(&parameter)
                        .into_iter()
                        .flatten()
                        .map(|&next| (next, ty, site)),
                );
            }
        }
        uses
    }
}
