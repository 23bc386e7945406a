//! Checks the calls of `print` and `assert`, whose format strings say how many arguments they take.
//!
//! A value of any type passes here. Only elaboration knows what a type parameter stands for, so it
//! refuses functions, and notations that do not suit their values.

use crate::base::source::{Diagnostic, Span};
use crate::base::value::FormatString;
use crate::front::check::cause::Reason;
use crate::front::check::checker::Checker;
use crate::front::check::types::Ty;
use crate::front::check::wording::counted;
use crate::front::syntax::ast::{Expr, ExprKind};

impl Checker<'_> {
    pub fn infer_print(&mut self, call: Expr, arguments: &[Expr]) -> Ty {
        const HELP: &str = "write `print(\"x is {}\", x)`, or `print(\"\")` for an empty line";
        let Some((&format, values)) = arguments.split_first() else {
            let problem = Diagnostic::error("argument-count", "`print` needs a string");
            self.fail(problem.label(self.ast[call].place, "too few").help(HELP));
            return Ty::UNIT;
        };
        let refusal = Diagnostic::error("misplaced-string", "`print` starts with a string");
        self.check_text(format, values, refusal.help(HELP));
        Ty::UNIT
    }

    pub fn infer_assertion(&mut self, condition: Expr, message: Expr, values: &[Expr]) -> Ty {
        self.expect(condition, Ty::BOOL, Reason::Condition);
        // With no values the message is plain text, braces and all.
        if values.is_empty() && matches!(self.ast[message].kind, ExprKind::String(_)) {
            return Ty::UNIT;
        }
        let refusal =
            Diagnostic::error("misplaced-string", "the message of an `assert` is a string")
                .help("write `assert(x > 0, \"x must be positive, but is {}\", x)`");
        self.check_text(message, values, refusal);
        Ty::UNIT
    }

    /// Checks a format string and its values. `refusal` is the error if it is no string.
    fn check_text(&mut self, format: Expr, values: &[Expr], refusal: Diagnostic) {
        let span = self.ast[format].span;
        match &self.ast[format].kind {
            ExprKind::String(text) => {
                if let Err(problem) = check_format(text, values.len(), span) {
                    self.fail(*problem);
                }
            }
            ExprKind::Error => self.body.broken = true,
            _ => _ = self.fail(refusal.label(span, "not a string")),
        }
        for &value in values {
            self.infer(value);
        }
    }
}

fn check_format(text: &str, value_count: usize, span: Span) -> Result<(), Box<Diagnostic>> {
    let format = FormatString::parse(text).map_err(|error| {
        let problem = Diagnostic::error("bad-format", error.message);
        problem.label(span, "in this string").help(error.help)
    })?;
    let placeholder_count = format.placeholders.len();
    if placeholder_count == value_count {
        return Ok(());
    }
    let placeholders = counted(placeholder_count, "placeholder", "placeholders");
    let values = counted(value_count, "value", "values");
    let message = format!("this string has {placeholders}, but is given {values}");
    let problem = Diagnostic::error("argument-count", message)
        .label(span, format!("it has {placeholders}"))
        .help("write one `{}` for each value, and `{{` or `}}` for a brace");
    Err(Box::new(problem))
}
