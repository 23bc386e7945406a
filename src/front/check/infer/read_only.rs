//! Words the error for a read-only array in a place that needs a `mut` one.

use crate::base::source::Diagnostic;
use crate::front::check::cause::{Cause, Reason};
use crate::front::check::checked::Target;
use crate::front::check::checker::Checker;
use crate::front::check::types::TyKind;
use crate::front::syntax::ast::{Expr, ExprKind, Local};

impl Checker<'_> {
    pub fn read_only_error(&self, Cause { expr, reason }: Cause) -> Diagnostic {
        let name = self.quote(expr, "this");
        let span = self.ast[expr].span;
        let ty = self.checked.expr_types[expr];
        if let TyKind::Function { .. } = self.checked.types.kind(ty) {
            let message = format!("through {name}, a read-only array could be written");
            let help =
                "where it is used, it may be given a read-only array, or must give a `mut` one";
            return Diagnostic::error("read-only", message)
                .label(span, format!("this is {}", self.checked.types.describe(ty)))
                .help(help);
        }

        let message = match reason {
            Reason::StoreTarget => format!("{name} is read-only, so it cannot be stored to"),
            Reason::Argument { callee, .. } => {
                let callee = self.quote(callee, "the function");
                format!("{callee} needs a `mut` array, but {name} is read-only")
            }
            Reason::NextState { .. } => {
                format!("the loop's state holds a `mut` array, but {name} is read-only")
            }
            _ => "a read-only array goes where a `mut` one is needed".into(),
        };
        let problem = Diagnostic::error("read-only", message).label(span, "not a `mut` array");
        match reason {
            Reason::NextState { pattern } => problem
                .label(pattern, "the state has the type of its first value")
                .help("if the loop only reads it, say so: `loop a: [f64] = …`"),
            _ => self.explain_why_read_only(problem, expr),
        }
    }

    fn explain_why_read_only(&self, problem: Diagnostic, array: Expr) -> Diagnostic {
        if let Some(local) = self.underlying_local(array)
            && let Some(written) = self.local_info[local].parameter_type
        {
            let name = &self.checked.locals[local];
            let ty = self.sources.snippet(self.ast.types[written].span);
            let help = if ty.starts_with('[') {
                format!("to allow writes, declare it as `{name}: mut {ty}`")
            } else {
                "to allow writes, put `mut` before the array in its type".into()
            };
            let problem = problem.label(name.span, "declared without `mut`");
            return problem.help(help);
        }
        problem
            .help("only `mut` parameters and the results of `array(value, n)` can be written")
            .help(
                "literals and constants are read-only, and an `if` gives a `mut` array only if \
                 both arms do",
            )
    }

    /// Returns the local that `expr` is, or is a row or a view of.
    fn underlying_local(&self, mut expr: Expr) -> Option<Local> {
        while let ExprKind::Index { array, .. } | ExprKind::View { array, .. } = self.ast[expr].kind
        {
            expr = array;
        }
        match self.checked.targets.get(&expr) {
            Some(&Target::Local(local)) => Some(local),
            _ => None,
        }
    }
}
