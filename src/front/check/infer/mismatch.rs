//! Words the error for two types that do not unify.
//!
//! The [`Reason`] chooses the message, and the two types may add a help. Nothing here changes any
//! state.

use crate::base::source::{Diagnostic, Span};
use crate::base::value::ScalarType;
use crate::front::check::cause::{Cause, Reason};
use crate::front::check::checked::{DefKind, Target};
use crate::front::check::checker::Checker;
use crate::front::check::types::{Class, Ty, TyKind};
use crate::front::check::wording::with_help;
use crate::front::syntax::ast::{Expr, ExprKind, Statement};

/// What a help shows in the place of an expression that is too long to repeat.
const ELIDED: &str = "(…)";

impl Checker<'_> {
    pub fn mismatch(&self, found: Ty, expected: Ty, cause: Cause) -> Diagnostic {
        let types = &self.checked.types;
        let wording = Mismatch {
            checker: self,
            expr: cause.expr,
            found_type: found,
            found: types.describe(found),
            expected: types.describe(expected),
        };
        // An unknown that could be any type fails only the occurs check.
        if types.is_unconstrained(found) || types.is_unconstrained(expected) {
            let message = "the type of this would have to contain itself";
            return wording
                .blame(Diagnostic::error("recursive-type", message))
                .help("a closure cannot be given itself; for recursion, write a `fn` item");
        }
        let problem = wording.for_reason(cause.reason);
        with_help(problem, self.mismatch_help(found, expected, cause))
    }

    /// Returns the expression that gives a block its value, or `expr` itself if there is none.
    fn value_of(&self, mut expr: Expr) -> Expr {
        while let ExprKind::Block {
            value: Some(value), ..
        } = self.ast[expr].kind
        {
            expr = value;
        }
        expr
    }

    /// Returns the last statement of a block, if its `;` is why the block has no value.
    fn discarded_value(&self, block: Expr) -> Option<Expr> {
        let ExprKind::Block {
            statements,
            value: None,
        } = &self.ast[block].kind
        else {
            return None;
        };
        let &Statement::Discard(last) = statements.last()? else {
            return None;
        };
        let ty = self.checked.types.resolve(self.checked.expr_types[last]);
        (ty != Ty::UNIT).then_some(last)
    }

    /// Adds a label which says that `expr` has the type that is described as `ty`. A block, an `if`
    /// or a loop may span many lines, so the label points at one small part of it.
    fn label_type(&self, problem: Diagnostic, expr: Expr, ty: &str) -> Diagnostic {
        if let Some(last) = self.discarded_value(expr) {
            let place = self.ast[last].place;
            return problem.label(place, "the `;` after this discards its value");
        }
        let node = &self.ast[expr];
        match node.kind {
            ExprKind::Block { .. } => {
                let closing_brace = Span {
                    start: node.span.end - 1,
                    ..node.span
                };
                problem.label(closing_brace, "the block ends here without a value")
            }
            ExprKind::If { .. } | ExprKind::Loop(_) => {
                problem.label(node.place, format!("this gives {ty}"))
            }
            _ => problem.label(node.span, format!("this is {ty}")),
        }
    }

    fn mismatch_help(&self, found: Ty, expected: Ty, cause: Cause) -> Option<String> {
        if let Some(help) = self.missing_value_help(cause.expr) {
            return Some(help.to_owned());
        }
        let types = &self.checked.types;
        let is_number = |ty: Ty| Class::NUM.includes(types.class(ty));
        let can_cast =
            is_number(expected) && (is_number(found) || types.resolve(found) == Ty::BOOL);
        match (types.kind(found), types.kind(expected)) {
            (TyKind::Parameter { .. }, TyKind::Unknown(unknown)) => {
                types.suggest_bound(found, unknown.class)
            }
            (TyKind::Unknown(unknown), TyKind::Parameter { .. }) => {
                types.suggest_bound(expected, unknown.class)
            }
            (TyKind::Array(found), TyKind::Array(expected)) if found.rank != expected.rank => {
                Some(format!(
                    "the numbers of dimensions differ, {} against {}; `a[i]` is one row of `a`",
                    found.rank, expected.rank
                ))
            }
            (TyKind::Function { .. }, TyKind::Scalar(_)) => {
                Some("call the function to get its value".into())
            }
            _ if is_number(found) && matches!(cause.reason, Reason::Condition) => {
                Some("compare it, as in `x != 0`".into())
            }
            _ if can_cast => Some(self.cast_help(found, expected, cause)),
            _ => None,
        }
    }

    /// Returns a help if the form of `expr` is why it has no value.
    fn missing_value_help(&self, expr: Expr) -> Option<&'static str> {
        match &self.ast[expr].kind {
            ExprKind::Block { .. } if self.discarded_value(expr).is_some() => {
                Some("remove the `;` to make that the value of the block")
            }
            ExprKind::If {
                otherwise: None, ..
            } => Some("an `if` without `else` gives `()`"),
            ExprKind::Loop(loop_expr) if loop_expr.state.is_none() => {
                Some("only a loop with state gives a value: `loop sum = 0 for x in a { sum + x }`")
            }
            _ => None,
        }
    }

    /// Suggests a cast. Where either side could be converted, it picks the narrower one.
    fn cast_help(&self, found: Ty, expected: Ty, cause: Cause) -> String {
        // Any float counts as wider than any integer.
        let width = |ty: Ty| {
            let scalar = self.scalar_or_default(ty);
            (scalar.is_float(), scalar.bits())
        };
        let (operand, target) = match self.convertible_other_side(cause.reason) {
            Some(other) if width(found) > width(expected) => (self.value_of(other), found),
            _ => (cause.expr, expected),
        };
        let operand = self.cast_operand_text(operand);
        let target = match self.checked.types.kind(target) {
            TyKind::Parameter { name, .. } => name,
            _ => self.scalar_or_default(target).name(),
        };
        format!("nothing converts implicitly: write `{operand} as {target}`")
    }

    /// Returns the expression that the expected type came from, if a cast could go there instead.
    fn convertible_other_side(&self, reason: Reason) -> Option<Expr> {
        match reason {
            Reason::RightOperand { operator, left } => {
                // The left side of `a[i] += x` cannot be converted.
                let is_store = matches!(self.ast[operator].kind, ExprKind::Store { .. });
                (!is_store).then_some(left)
            }
            Reason::ElseArm { then } => Some(then),
            Reason::UpperBound { lower } => Some(lower),
            Reason::Element { first } => Some(first),
            _ => None,
        }
    }

    fn scalar_or_default(&self, ty: Ty) -> ScalarType {
        let default = match self.checked.types.class(ty) {
            Class::FLOAT => ScalarType::F64,
            _ => ScalarType::I64,
        };
        self.checked.types.as_scalar(ty).unwrap_or(default)
    }

    /// Returns the source of `expr`, in parentheses if `as` would bind only to its right operand.
    fn cast_operand_text(&self, expr: Expr) -> String {
        let quoted = self.quote(expr, ELIDED);
        let text = quoted.trim_matches('`');
        let node = &self.ast[expr];
        let lacks_parentheses = match node.kind {
            ExprKind::Binary(_, left, _) | ExprKind::ShortCircuit { left, .. } => {
                node.span.start >= self.ast[left].span.start
            }
            _ => false,
        };
        if lacks_parentheses && text != ELIDED {
            format!("({text})")
        } else {
            text.to_owned()
        }
    }
}

/// One mismatch, with its two types described for a sentence.
struct Mismatch<'a> {
    checker: &'a Checker<'a>,
    expr: Expr,
    found_type: Ty,
    found: String,
    expected: String,
}

impl Mismatch<'_> {
    fn for_reason(&self, reason: Reason) -> Diagnostic {
        let checker = self.checker;
        let ast = checker.ast;
        let found = &self.found;
        let expected = &self.expected;
        match reason {
            Reason::OtherUses | Reason::StoreTarget => self
                .error(format!("expected {expected}, found {found}"))
                .help(format!("its other uses need {expected}")),
            Reason::Annotation(written) => self
                .error(format!("expected {expected}, found {found}"))
                .label(ast.types[written].span, "expected because of this"),
            Reason::FunctionResult => self.wrong_result(),
            Reason::ClosureResult => self.error(format!(
                "this closure should give {expected}, but gives {found}"
            )),
            Reason::Argument { callee, position } => self.wrong_argument(callee, position),
            Reason::RightOperand { operator, left } => {
                let symbol = checker.sources.snippet(ast[operator].place);
                self.differs_from(left, &format!("both sides of `{symbol}`"))
            }
            Reason::CastOperand => {
                let message = format!("`as` converts a number or a `bool`, not {found}");
                self.blame(Diagnostic::error("invalid-cast", message))
            }
            Reason::Condition => {
                self.error(format!("a condition is a `bool`, but this is {found}"))
            }
            Reason::Integer(role) => self.not_an_integer(role),
            Reason::ElseArm { then } => self.differs_from(then, "the arms of an `if`"),
            Reason::UpperBound { lower } => {
                let class = checker.checked.types.class(self.found_type);
                match class.intersection(Class::INT) {
                    Some(_) => self.differs_from(lower, "the bounds of a range"),
                    None => self.not_an_integer("a loop's bound"),
                }
            }
            Reason::Element { first } => self.differs_from(first, "the elements of an array"),
            Reason::StoredValue { array } => {
                let array = checker.quote(array, "the array");
                self.error(format!("{array} holds {expected}, but this is {found}"))
            }
            Reason::NextState { pattern } => self
                .error(format!(
                    "the loop's body must give its next state, {expected}, but gives {found}"
                ))
                .label(pattern, format!("the state is {expected}")),
            Reason::NoElse { if_expr } => {
                let message = format!("an `if` that gives {found} needs an `else`");
                let keyword = ast[if_expr].place;
                self.blame(Diagnostic::error("missing-else", message))
                    .label(keyword, "this has no value when its condition is false")
                    .help("add `else { … }`, or discard the value with `;`")
            }
            Reason::NoState => {
                let message = format!("this loop has no state, but its body gives {found}");
                let help = "discard the value with `;`, or carry it on: \
                            `loop sum = 0 for x in a { sum + x }`";
                self.blame(Diagnostic::error("unused-value", message))
                    .help(help)
            }
            Reason::Statement => self.unused_value(),
        }
    }

    /// Adds the label for the expression that has the wrong type.
    fn blame(&self, problem: Diagnostic) -> Diagnostic {
        self.checker.label_type(problem, self.expr, &self.found)
    }

    fn error(&self, message: String) -> Diagnostic {
        self.blame(Diagnostic::error("type-mismatch", message))
    }

    fn not_an_integer(&self, role: &str) -> Diagnostic {
        self.error(format!("{role} is an integer, but this is {}", self.found))
    }

    /// Returns the error for an expression that must have the type of `other`. `both` names the
    /// two, as in "the arms of an `if`".
    fn differs_from(&self, other: Expr, both: &str) -> Diagnostic {
        let problem = self.error(format!(
            "{both} must have one type, but here they are {} and {}",
            self.expected, self.found
        ));
        let other = self.checker.value_of(other);
        self.checker.label_type(problem, other, &self.expected)
    }

    fn wrong_result(&self) -> Diagnostic {
        let checker = self.checker;
        let definition = &checker.checked.definitions[checker.body.def];
        let name = &definition.name;
        let found = &self.found;
        if let DefKind::Function(function) = definition.kind
            && let Some(result) = function.result
        {
            let message = format!("`{name}` should give {}, but gives {found}", self.expected);
            let written = checker.ast.types[result].span;
            return self
                .error(message)
                .label(written, "expected because of this");
        }
        let help =
            "write the type after the parameters, as in `-> i64`, or discard the value with `;`";
        self.error(format!("`{name}` has no result type, but gives {found}"))
            .help(help)
    }

    fn wrong_argument(&self, callee: Expr, position: usize) -> Diagnostic {
        let checked = &self.checker.checked;
        let name = self.checker.quote(callee, "the function");
        let problem = self.error(format!(
            "{name} needs {} here, but is given {}",
            self.expected, self.found
        ));
        if let Some(&Target::Function(def, _)) = checked.targets.get(&callee)
            && let DefKind::Function(function) = checked.definitions[def].kind
        {
            let parameter = &function.parameters[position];
            let pattern = checked.ast.pattern_span(&parameter.pattern);
            let ty = checked.ast.types[parameter.ty].span;
            return problem.label(pattern.to(ty), "for this parameter");
        }
        problem
    }

    fn unused_value(&self) -> Diagnostic {
        let node = &self.checker.ast[self.expr];
        let what = match node.kind {
            ExprKind::Loop(_) => "this loop's last state",
            _ => "this value",
        };
        let message = format!("{what}, {}, goes nowhere", self.found);
        let problem = Diagnostic::error("unused-value", message)
            .label(node.place, "a statement without `;` must give `()`")
            .help("keep the value with `let name = …;`, or discard it with a `;` after the `}`");

        // In `if c { a } else { b } - 1`, the `- 1` is parsed as the start of a new statement.
        let text = self.checker.sources.text(node.span.file);
        let after = text[node.span.end as usize..].trim_start_matches([' ', '\t']);
        if !after.starts_with(['-', '(', '[', '|']) {
            return problem;
        }
        problem
            .help("the statement ends at its `}`; to go on with its value, put it in parentheses")
    }
}
