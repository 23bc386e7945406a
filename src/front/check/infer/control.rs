//! The types of blocks, branches and loops.

use std::collections::BTreeSet;

use super::arrays::Question;
use super::definition::{Holder, OpenLoop};
use super::expr::Expected;
use super::mismatch::{Demand, Why};
use super::names::Group;
use crate::base::source::Diagnostic;
use crate::front::check::{Checker, Class, DefKind, Mention, Ty};
use crate::front::syntax::ast::{
    Binding, Expr, ExprKind, ForClause, Iterable, Loop, Name, Statement,
};

impl Checker<'_> {
    pub(in crate::front::check) fn block(
        &mut self,
        block: Expr,
        statements: &[Statement],
        value: Option<Expr>,
        expected: Expected,
    ) -> Ty {
        self.scoped(|this| {
            for statement in statements {
                match *statement {
                    Statement::Let(ref binding) => {
                        let ty = this.bound_value(binding);
                        this.bind_pattern(&binding.pattern, ty, &mut Group::default());
                    }
                    Statement::Discard(expr) => _ = this.infer(expr),
                    Statement::Unit(expr) => _ = this.expect(expr, Ty::UNIT, Why::Statement),
                }
            }
            match (value, expected) {
                (Some(value), _) => this.expr(value, expected),
                (None, Some((_, Why::State(_)))) if this.body.innermost_loop.assigns_state => {
                    Ty::ERROR
                }
                (None, Some((ty, why)))
                    if !this.coerce(Ty::UNIT, ty, Demand { expr: block, why }) =>
                {
                    Ty::ERROR
                }
                (None, _) => Ty::UNIT,
            }
        })
    }

    fn bound_value(&mut self, binding: &Binding) -> Ty {
        let Some(annotation) = binding.annotation else {
            return self.infer(binding.value);
        };
        let ty = self.written_type(annotation);
        self.expect(binding.value, ty, Why::Annotation(annotation));
        ty
    }

    pub(in crate::front::check) fn branch(
        &mut self,
        expr: Expr,
        condition: Expr,
        then: Expr,
        otherwise: Option<Expr>,
    ) -> Ty {
        self.expect(condition, Ty::BOOL, Why::Condition);
        let Some(otherwise) = otherwise else {
            let ty = self.expect(then, Ty::UNIT, Why::NoElse(expr));
            return if self.out.types.is_error(ty) {
                ty
            } else {
                Ty::UNIT
            };
        };
        let ty = self.out.types.unknown(Class::ANY, self.ast[expr].span);
        self.expect(then, ty, Why::Use);
        let second = self.expect(otherwise, ty, Why::Arms(then));
        self.body
            .function_free
            .push((ty, self.ast[expr].place, Holder::Branch));
        if self.out.types.is_error(second) {
            second
        } else {
            ty
        }
    }

    pub(in crate::front::check) fn repeat(&mut self, repeat: &Loop) -> Ty {
        let state = repeat
            .state
            .as_ref()
            .map(|state| (state, self.bound_value(state)));
        let variable = repeat
            .for_clause
            .as_ref()
            .map(|each| (&each.variable, self.each(each)));
        let pattern = repeat
            .state
            .as_ref()
            .map(|state| self.ast.pattern_span(&state.pattern));
        let open = OpenLoop {
            state: pattern,
            is_while: repeat.for_clause.is_none(),
            assigns_state: false,
        };
        let outer = std::mem::replace(&mut self.body.innermost_loop, open);
        let ty = self.scoped(|this| {
            let (mut header, reported) = (Group::default(), this.diagnostics.len());
            for (pattern, ty) in state
                .map(|(state, ty)| (&state.pattern, ty))
                .into_iter()
                .chain(variable)
            {
                this.bind_pattern(pattern, ty, &mut header);
            }
            // If the pattern does not suit the first state, the body may be right about either.
            let state = state.map(|(state, ty)| {
                (
                    state,
                    if this.diagnostics.len() > reported {
                        Ty::ERROR
                    } else {
                        ty
                    },
                )
            });
            if let Some(condition) = repeat.condition {
                this.expect(condition, Ty::BOOL, Why::Condition);
            }
            let Some((state, ty)) = state else {
                let body = this.expect(repeat.body, Ty::UNIT, Why::NoState);
                return if this.out.types.is_error(body) {
                    body
                } else {
                    Ty::UNIT
                };
            };
            let span = this.ast.pattern_span(&state.pattern);
            let body = this.expect(repeat.body, ty, Why::State(span));
            this.body.function_free.push((ty, span, Holder::State));
            if this.out.types.is_error(body) {
                body
            } else {
                ty
            }
        });
        self.body.innermost_loop = outer;
        ty
    }

    /// Gives the type of the loop's variable.
    fn each(&mut self, each: &ForClause) -> Ty {
        for (count, keyword) in [(each.lanes, "par"), (each.unroll, "unroll")] {
            count
                .into_iter()
                .for_each(|count| self.count(count, keyword));
        }
        match each.iterable {
            Iterable::Elements(array) => self.index(array, array, &[], Question::Elements),
            Iterable::Range(ref range) => {
                let ty = self.expect_class(range.lo, Class::INT, Why::Integer("a loop's bound"));
                let hi = match self.out.types.is_error(ty) {
                    true => self.infer(range.hi),
                    false => self.expect(range.hi, ty, Why::Bounds(range.lo)),
                };
                if let Some(step) = range.step {
                    self.expect_class(step.value, Class::INT, Why::Integer("a loop's step"));
                }
                if self.out.types.is_error(hi) { hi } else { ty }
            }
        }
    }

    /// A count is a constant without a name, which the function around it mentions.
    fn count(&mut self, count: Expr, keyword: &str) {
        let span = self.ast[count].span;
        let def = self.define(
            self.body.module,
            Name {
                text: keyword.into(),
                span,
            },
            false,
            DefKind::Count(count),
        );
        let (outer, generic_mentions) = (
            std::mem::replace(&mut self.body.def, def),
            self.body.generic_mentions,
        );
        self.body.captures.push(BTreeSet::new());
        self.out.definitions[def].signature.result =
            self.expect_class(count, Class::INT, Why::Integer("a count"));
        let captured = self
            .body
            .captures
            .pop()
            .and_then(|captures| captures.first().copied());
        self.body.def = outer;
        self.out.definitions[outer].mentions.push(Mention {
            target: def,
            span,
            type_arguments: [].into(),
            call: None,
        });
        self.out.counts.insert(count, def);
        let reason = match captured {
            Some(local) => format!("`{}` is not a constant", self.out.locals[local]),
            None if self.body.generic_mentions > generic_mentions => {
                "this depends on a type parameter".into()
            }
            None => return,
        };
        self.fail(
            Diagnostic::error("invalid-count", format!("the count of `{keyword}` must be a constant"))
                .label(span, reason)
                .help("the copies are laid out at compile time: write a number, or a `const`, which `--const` can set"),
        );
    }

    /// The expression that gives a block its value.
    pub(in crate::front::check) fn value_of(&self, mut expr: Expr) -> Expr {
        while let ExprKind::Block {
            value: Some(value), ..
        } = self.ast[expr].kind
        {
            expr = value;
        }
        expr
    }
}
