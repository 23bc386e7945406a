//! The types of projections: indexing, views, `len`, `reshape`, `for x in a` and the parts of
//! tuples.
//!
//! Unification alone cannot type these, because `a[0]` does not say what the rank of `a` is, and
//! `t.0` does not say how many parts `t` has. So if the subject's type is still unknown, as in
//! `|a| a[0]`, the projection is deferred and its result is a new unknown. When the subject's type
//! is solved, the real result is unified with that unknown.

use crate::base::source::Diagnostic;
use crate::front::check::body::{Deferred, Projection, ProjectionKind};
use crate::front::check::cause::{Cause, Reason};
use crate::front::check::checker::Checker;
use crate::front::check::types::{ArrayType, Class, Mutability, Ty, TyKind};
use crate::front::check::wording::counted;
use crate::front::syntax::ast::Expr;

impl Checker<'_> {
    /// Returns the type of `expr`, which looks inside `subject`.
    pub fn infer_projection(
        &mut self,
        kind: ProjectionKind,
        expr: Expr,
        subject: Expr,
        indices: &[Expr],
    ) -> Ty {
        let subject_type = self.infer(subject);
        for &index in indices {
            self.expect_class(index, Class::INT, Reason::Integer("an index"));
        }
        let projection = Projection {
            kind,
            expr,
            subject,
            subject_type,
        };
        if self.checked.types.is_unconstrained(subject_type) {
            return self.defer(projection);
        }
        let ty = self.project(projection);
        self.process_deferred();
        ty
    }

    fn defer(&mut self, projection: Projection) -> Ty {
        let types = &mut self.checked.types;
        let assumed_type = match projection.kind {
            ProjectionKind::Length => Ty::I64,
            _ => types.unknown(Class::ANY, self.ast[projection.expr].span),
        };
        let unknown = types.resolve(projection.subject_type);
        types.solver.wait_for(unknown, self.body.deferred.len());
        self.body.deferred.push(Deferred {
            projection,
            assumed_type,
        });
        assumed_type
    }

    /// Checks the deferred projections whose subjects have been solved, and reports the writes to
    /// read-only arrays that the solver has found. Call it after anything that solves an unknown.
    pub fn process_deferred(&mut self) {
        while let Some(position) = self.checked.types.solver.ready.pop() {
            let deferred = self.body.deferred[position];
            let ty = self.project(deferred.projection);
            let cause = Cause {
                expr: deferred.projection.expr,
                reason: Reason::OtherUses,
            };
            if !self.checked.types.unify(ty, deferred.assumed_type, cause) {
                self.fail(self.mismatch(ty, deferred.assumed_type, cause));
            }
        }
        while let Some(cause) = self.checked.types.solver.refused_writes.pop() {
            self.fail(self.read_only_error(cause));
        }
    }

    /// Returns the type of a projection whose subject's type is known.
    fn project(&mut self, projection: Projection) -> Ty {
        let subject_kind = self.checked.types.kind(projection.subject_type);
        let ty = match (subject_kind, projection.kind) {
            (TyKind::Error, _) => Some(Ty::ERROR),
            (TyKind::Tuple(parts), ProjectionKind::Part(position)) => parts.get(position).copied(),
            (&TyKind::Array(array), _) => self.project_array(array, projection),
            _ => None,
        };
        ty.unwrap_or_else(|| self.fail(self.invalid_projection(projection)))
    }

    fn project_array(&mut self, array: ArrayType, projection: Projection) -> Option<Ty> {
        match projection.kind {
            ProjectionKind::View => Some(projection.subject_type),
            ProjectionKind::Length => Some(Ty::I64),
            ProjectionKind::Reshape { rank } => {
                let types = &mut self.checked.types;
                Some(types.array(array.element, rank, array.mutability))
            }
            ProjectionKind::Index { indices } => self.indexed_type(array, indices),
            ProjectionKind::Elements => self.indexed_type(array, 1),
            ProjectionKind::Store { indices } if indices == array.rank => {
                let cause = Cause {
                    expr: projection.subject,
                    reason: Reason::StoreTarget,
                };
                let solver = &mut self.checked.types.solver;
                solver.add_flow(array.mutability, Mutability::Mutable, cause);
                Some(array.element)
            }
            ProjectionKind::Store { .. } | ProjectionKind::Part(_) => None,
        }
    }

    /// Each index removes one dimension, and an index for every dimension leaves an element.
    fn indexed_type(&mut self, array: ArrayType, indices: usize) -> Option<Ty> {
        let types = &mut self.checked.types;
        Some(match array.rank.checked_sub(indices)? {
            0 => array.element,
            rank => types.array(array.element, rank, array.mutability),
        })
    }

    fn invalid_projection(&self, projection: Projection) -> Diagnostic {
        use ProjectionKind::{Elements, Index, Part, Store};
        let place = self.ast[projection.expr].place;
        let name = self.quote(projection.subject, "this");
        let found = self.checked.types.describe(projection.subject_type);
        let at_place = |problem: Diagnostic| problem.label(place, format!("{name} is {found}"));
        let at_subject = |problem: Diagnostic| {
            let span = self.ast[projection.subject].span;
            problem.label(span, format!("this is {found}"))
        };

        let subject_kind = self.checked.types.kind(projection.subject_type);
        match (subject_kind, projection.kind) {
            (TyKind::Tuple(parts), Part(position)) => {
                let has = counted(parts.len(), "part", "parts");
                let message = format!("a tuple of {has} has no part {position}");
                at_place(Diagnostic::error("missing-part", message))
                    .help("parts are numbered from 0")
            }
            (TyKind::Array(_), Part(position)) => {
                let message = format!("{name} is not a tuple");
                at_subject(Diagnostic::error("not-a-tuple", message))
                    .help(format!("index an array with `[{position}]`"))
            }
            (_, Part(_)) => {
                let message = format!("{name} is not a tuple, so it has no parts");
                at_subject(Diagnostic::error("not-a-tuple", message))
            }
            (TyKind::Array(array), Index { indices } | Store { indices }) => {
                let has = counted(array.rank, "dimension", "dimensions");
                let given = counted(indices, "index", "indices");
                let message = format!("{name} has {has}, but is given {given}");
                let help = if indices < array.rank {
                    "a store writes one element, so it gives every index; copy a row with a loop"
                } else {
                    "an array's type gives its dimensions: `[T; rows, columns]` has two"
                };
                at_place(Diagnostic::error("index-count", message)).help(help)
            }
            (_, Elements) => {
                let message = format!("`for` needs a range or an array, not {found}");
                at_subject(Diagnostic::error("not-an-array", message))
                    .help("to count, write a range: `for i in 0..n`")
            }
            _ => {
                let message = format!("{name} is not an array");
                let problem = at_subject(Diagnostic::error("not-an-array", message));
                match subject_kind {
                    TyKind::Tuple(_) => {
                        problem.help("the parts of a tuple are `t.0`, `t.1` and so on")
                    }
                    TyKind::Function { .. } => {
                        problem.help("a function is called with parentheses: `f(x)`")
                    }
                    _ => problem,
                }
            }
        }
    }
}
