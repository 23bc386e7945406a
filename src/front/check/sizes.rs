//! Checks the dimensions in a signature, such as the `n` and `n + 1` below.
//!
//! ```text
//! fn f(a: [f64; n], b: [f64; n + 1])
//! ```
//!
//! A new name that is a whole dimension of a parameter introduces a *size*: an `i64` local that
//! takes its value from the argument. Any dimension may combine sizes, `i64` parameters, constants
//! and whole numbers with `+ - * /`. The elaborator relies on finding nothing else in one.

use super::checked::{DefKind, Target};
use super::checker::Checker;
use super::types::Ty;
use super::wording::with_help;
use crate::base::source::Diagnostic;
use crate::base::value::{Operation, ScalarType};
use crate::front::syntax::ast::{Expr, ExprKind, Name};

impl<'a> Checker<'a> {
    /// Returns the name of the size that a parameter's dimension introduces, if it does.
    pub fn new_size_name(&self, dimension: Expr) -> Option<&'a Name> {
        let ExprKind::Name(name) = &self.ast[dimension].kind else {
            return None;
        };
        let is_new = self.find_local(&name.text).is_none() && !self.may_be_constant(name);
        is_new.then_some(name)
    }

    fn may_be_constant(&self, name: &Name) -> bool {
        let Some(entry) = self.scopes[self.body.module].get(&name.text) else {
            return false;
        };
        let is_constant = |def| matches!(self.checked.definitions[def].kind, DefKind::Constant(..));
        entry.def.is_none_or(is_constant)
    }

    /// Checks a dimension, or a part of one. Returns `i64`, or else the error type.
    pub fn check_dimension(&mut self, size: Expr) -> Ty {
        use Operation::{Add, Div, Mul, Sub};
        let node = &self.ast[size];
        self.nested(node.span, |this| match &node.kind {
            ExprKind::Error => this.already_reported(),
            &ExprKind::Binary(Add | Sub | Mul | Div, left, right) => {
                let left = this.check_dimension(left);
                let right = this.check_dimension(right);
                this.unless_error(right, left)
            }
            ExprKind::Number(number)
                if !number.negative
                    && number.suffix.is_none_or(|suffix| suffix == ScalarType::I64)
                    && number.word(ScalarType::I64).is_some() =>
            {
                this.checked.expr_types[size] = Ty::I64;
                Ty::I64
            }
            ExprKind::Name(name) => this.check_name_in_dimension(size, name),
            _ => {
                let help = "a dimension is `_`, or is made of sizes, `i64` parameters, constants \
                            and whole numbers with `+ - * /`";
                let problem = this.invalid_size(size, "this cannot be a dimension".into());
                this.fail(problem.help(help))
            }
        })
    }

    fn check_name_in_dimension(&mut self, size: Expr, name: &Name) -> Ty {
        if self.is_unbound(name) {
            return self.fail_unbound_size(size, name);
        }
        let ty = self.infer_name(size, name, None);
        let types = &self.checked.types;
        let is_function = matches!(self.checked.targets.get(&size), Some(Target::Function(..)));
        if types.is_error(ty) || (!is_function && types.resolve(ty) == Ty::I64) {
            return ty;
        }
        let found = types.describe(ty);
        let message = format!("a dimension is an `i64`, but `{name}` is {found}");
        let problem = self.invalid_size(size, message);
        self.fail(problem.help("declare it as an `i64`, or use another name for the size"))
    }

    fn fail_unbound_size(&mut self, size: Expr, name: &Name) -> Ty {
        if !self.should_report_unknown(name) {
            return self.already_reported();
        }
        let message = format!("nothing gives the size `{name}` a value");
        let problem = self.invalid_size(size, message).help(format!(
            "a new name is a size only where it stands alone as a parameter's dimension, \
             as in `[f64; {name}]`; or add a parameter `{name}: i64`"
        ));
        self.fail(with_help(problem, self.suggest_value(name)))
    }

    fn invalid_size(&self, size: Expr, message: String) -> Diagnostic {
        Diagnostic::error("invalid-size", message).label(self.ast[size].span, "used as a dimension")
    }
}
