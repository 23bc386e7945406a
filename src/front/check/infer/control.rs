//! The types of blocks, `if` and loops.

use std::rc::Rc;

use super::expr::Expectation;
use super::locals::PatternNames;
use crate::base::source::{Diagnostic, Span};
use crate::front::check::body::{EnclosingLoop, FirstOrder, FirstOrderPlace, ProjectionKind};
use crate::front::check::cause::Reason;
use crate::front::check::checked::{DefKind, Reference};
use crate::front::check::checker::Checker;
use crate::front::check::types::{Class, Ty};
use crate::front::syntax::ast::{
    Binding, Expr, ForClause, Iterable, Loop, Name, Pattern, Range, Statement,
};

/// A loop's state or its variable, before its names are bound.
#[derive(Clone, Copy)]
struct TypedPattern<'a> {
    pattern: &'a Pattern,
    ty: Ty,
}

impl Checker<'_> {
    pub fn check_block(
        &mut self,
        block: Expr,
        statements: &[Statement],
        value: Option<Expr>,
        expected: Option<Expectation>,
    ) -> Ty {
        self.in_scope(|this| {
            for statement in statements {
                this.check_statement(statement);
            }
            if let Some(value) = value {
                return this.check_expr(value, expected);
            }
            let must_give_state =
                expected.is_some_and(|it| matches!(it.reason, Reason::NextState { .. }));
            if must_give_state && this.body.innermost_loop.assigns_state {
                return Ty::ERROR;
            }
            this.meet_expectation(block, Ty::UNIT, expected)
        })
    }

    fn check_statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Let(ref binding) => {
                let ty = self.infer_binding(binding);
                self.bind_pattern(&binding.pattern, ty, &mut PatternNames::default());
            }
            Statement::Discard(expr) => {
                self.infer(expr);
            }
            Statement::Unit(expr) => {
                self.expect(expr, Ty::UNIT, Reason::Statement);
            }
        }
    }

    /// Checks the value of a `let` or the first state of a loop, and returns the pattern's type.
    fn infer_binding(&mut self, binding: &Binding) -> Ty {
        let Some(annotation) = binding.annotation else {
            return self.infer(binding.value);
        };
        let ty = self.resolve_type(annotation);
        self.expect(binding.value, ty, Reason::Annotation(annotation));
        ty
    }

    pub fn infer_if(
        &mut self,
        if_expr: Expr,
        condition: Expr,
        then: Expr,
        otherwise: Option<Expr>,
    ) -> Ty {
        self.expect(condition, Ty::BOOL, Reason::Condition);
        let Some(otherwise) = otherwise else {
            let then_type = self.expect(then, Ty::UNIT, Reason::NoElse { if_expr });
            return self.unless_error(then_type, Ty::UNIT);
        };
        // Both arms flow into a new unknown, so an array is `mut` only if it is in both arms.
        let node = &self.ast[if_expr];
        let ty = self.checked.types.unknown(Class::ANY, node.span);
        self.expect(then, ty, Reason::OtherUses);
        let else_type = self.expect(otherwise, ty, Reason::ElseArm { then });
        self.require_first_order(ty, node.place, FirstOrderPlace::IfResult);
        self.unless_error(else_type, ty)
    }

    pub fn require_first_order(&mut self, ty: Ty, span: Span, place: FirstOrderPlace) {
        self.body.first_order.push(FirstOrder { ty, span, place });
    }

    pub fn infer_loop(&mut self, loop_expr: &Loop) -> Ty {
        // The first state and the range are outside the scope of the loop's own names.
        let state = loop_expr.state.as_ref().map(|binding| TypedPattern {
            pattern: &binding.pattern,
            ty: self.infer_binding(binding),
        });
        let variable = loop_expr.for_clause.as_ref().map(|clause| TypedPattern {
            pattern: &clause.variable,
            ty: self.infer_loop_variable(clause),
        });

        let this_loop = EnclosingLoop {
            state_pattern: state.map(|state| self.ast.pattern_span(state.pattern)),
            is_while: variable.is_none(),
            assigns_state: false,
        };
        let outer_loop = std::mem::replace(&mut self.body.innermost_loop, this_loop);
        let ty = self.in_scope(|this| this.check_iteration(loop_expr, state, variable));
        self.body.innermost_loop = outer_loop;
        ty
    }

    /// Binds a loop's names, and checks its condition and its body. Returns the loop's type.
    fn check_iteration(
        &mut self,
        loop_expr: &Loop,
        state: Option<TypedPattern>,
        variable: Option<TypedPattern>,
    ) -> Ty {
        let diagnostics_before = self.diagnostics.len();
        let mut names = PatternNames::default();
        for typed in state.iter().chain(&variable) {
            self.bind_pattern(typed.pattern, typed.ty, &mut names);
        }
        let has_bad_pattern = self.diagnostics.len() > diagnostics_before;

        if let Some(condition) = loop_expr.condition {
            self.expect(condition, Ty::BOOL, Reason::Condition);
        }
        let Some(state) = state else {
            let body_type = self.expect(loop_expr.body, Ty::UNIT, Reason::NoState);
            return self.unless_error(body_type, Ty::UNIT);
        };
        // If the pattern and the first state disagree, the body may rightly follow either of them.
        let ty = if has_bad_pattern { Ty::ERROR } else { state.ty };
        let pattern = self.ast.pattern_span(state.pattern);
        let body_type = self.expect(loop_expr.body, ty, Reason::NextState { pattern });
        self.require_first_order(ty, pattern, FirstOrderPlace::LoopState);
        self.unless_error(body_type, ty)
    }

    fn infer_loop_variable(&mut self, clause: &ForClause) -> Ty {
        if let Some(lanes) = clause.lanes {
            self.check_count(lanes, "par");
        }
        if let Some(unroll) = clause.unroll {
            self.check_count(unroll, "unroll");
        }
        match clause.iterable {
            Iterable::Range(ref range) => self.infer_range(range),
            Iterable::Elements(array) => {
                self.infer_projection(ProjectionKind::Elements, array, array, &[])
            }
        }
    }

    fn infer_range(&mut self, range: &Range) -> Ty {
        let lo_type = self.expect_class(range.lo, Class::INT, Reason::Integer("a loop's bound"));
        let hi_type = if self.checked.types.is_error(lo_type) {
            self.infer(range.hi)
        } else {
            self.expect(range.hi, lo_type, Reason::UpperBound { lower: range.lo })
        };
        if let Some(step) = range.step {
            self.expect_class(step.value, Class::INT, Reason::Integer("a loop's step"));
        }
        self.unless_error(hi_type, lo_type)
    }

    /// Checks the count of a `par` or an `unroll`. The count becomes a definition of its own, so
    /// that it is ordered and evaluated like any constant.
    fn check_count(&mut self, count: Expr, keyword: &str) {
        let span = self.ast[count].span;
        let text = keyword.into();
        let def = self.define(self.body.module, Name { text, span }, DefKind::Count(count));
        self.checked.counts.insert(count, def);

        // The count is checked like a closure's body, so that any local in it shows as a capture.
        let generic_uses_before = self.body.generic_uses;
        let outer_def = std::mem::replace(&mut self.body.def, def);
        let (ty, captures) = self.collect_captures(|this| {
            this.expect_class(count, Class::INT, Reason::Integer("a count"))
        });
        self.body.def = outer_def;
        self.checked.definitions[def].signature.result = ty;
        self.add_reference(Reference {
            target: def,
            span,
            type_arguments: Rc::default(),
            call: None,
        });

        let label = if let Some(&local) = captures.first() {
            format!("`{}` is not a constant", self.checked.locals[local])
        } else if self.body.generic_uses > generic_uses_before {
            "this depends on a type parameter".into()
        } else {
            return;
        };
        let message = format!("the count of `{keyword}` must be a constant");
        let help = "the copies are laid out at compile time: write a number, or a `const`, which \
                    `--const` can set";
        self.fail(
            Diagnostic::error("invalid-count", message)
                .label(span, label)
                .help(help),
        );
    }
}
