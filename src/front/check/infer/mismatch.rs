//! The wording for a type that is not the one that its place needs.

use crate::base::source::{Diagnostic, Span};
use crate::base::value::ScalarType;
use crate::front::check::{Checker, Class, Def, DefKind, Target, Ty, TyKind};
use crate::front::syntax::ast::Parameter;
use crate::front::syntax::ast::{Expr, ExprKind, Statement, TypeExpr};

/// An expression, and why its place needs a certain type.
#[derive(Clone, Copy)]
pub struct Demand {
    pub expr: Expr,
    pub why: Why,
}

#[derive(Clone, Copy)]
pub enum Why {
    /// Other uses of the value have fixed its type.
    Use,
    Annotation(TypeExpr),
    Result(Def),
    ClosureResult,
    Argument {
        callee: Expr,
        position: usize,
    },
    Operand {
        operator: Expr,
        left: Expr,
    },
    Cast,
    Condition,
    /// What it is that must be an integer.
    Integer(&'static str),
    /// With the first arm, bound or element.
    Arms(Expr),
    Bounds(Expr),
    Element(Expr),
    /// With the `if`.
    NoElse(Expr),
    /// With the state's pattern.
    State(Span),
    NoState,
    Statement,
    /// With the array.
    Stored(Expr),
    /// The expression is an array that is stored to.
    Write,
}

impl Checker<'_> {
    pub(in crate::front::check) fn mismatch(
        &self,
        found_ty: Ty,
        expected_ty: Ty,
        Demand { expr, why }: Demand,
    ) -> Diagnostic {
        let (found, expected) = (
            self.out.types.describe(found_ty),
            self.out.types.describe(expected_ty),
        );
        let blame = |code, message: String| {
            let (span, label) = self.blamed(expr, &found);
            Diagnostic::error(code, message).label(span, label)
        };
        // An unknown that could be anything refuses only a type that contains it.
        if [found_ty, expected_ty].iter().any(
            |&ty| matches!(self.out.types.kind(ty), TyKind::Unknown(it) if it.class == Class::ANY),
        ) {
            return blame(
                "recursive-type",
                "the type of this would have to contain itself".into(),
            )
            .help("a closure cannot be given itself; for recursion, write a `fn` item");
        }
        let differs = |message: String| blame("type-mismatch", message);
        let plain = || differs(format!("expected {expected}, found {found}"));
        let unlike = |other: Expr, what: &str| {
            let (span, label) = self.blamed(self.value_of(other), &expected);
            differs(format!(
                "{what} one type, but here they are {expected} and {found}"
            ))
            .label(span, label)
        };
        let diagnostic = match why {
            Why::Use | Why::Write => plain().help(format!("its other uses need {expected}")),
            Why::ClosureResult => differs(format!(
                "this closure should give {expected}, but gives {found}"
            )),
            Why::Annotation(ty) => {
                plain().label(self.ast.types[ty].span, "expected because of this")
            }
            Why::Result(def) => self.wrong_result(def, differs, &found, &expected),
            Why::Argument { callee, position } => {
                let message = format!(
                    "{} needs {expected} here, but is given {found}",
                    self.quote(callee, "the function")
                );
                self.point_at_parameter(differs(message), callee, position)
            }
            Why::Operand { operator, left } => {
                let symbol = self.sources.snippet(self.ast[operator].place);
                unlike(left, &format!("both sides of `{symbol}` must have"))
            }
            Why::Cast => blame(
                "invalid-cast",
                format!("`as` converts a number or a `bool`, not {found}"),
            ),
            Why::Condition => differs(format!("a condition is a `bool`, but this is {found}")),
            Why::Integer(what) => differs(format!("{what} is an integer, but this is {found}")),
            Why::Arms(first) => unlike(first, "the arms of an `if` must have"),
            Why::Bounds(_) if self.out.types.class(found_ty).meet(Class::INT).is_none() => {
                differs(format!("a loop's bound is an integer, but this is {found}"))
            }
            Why::Bounds(first) => unlike(first, "the bounds of a range must have"),
            Why::Element(first) => unlike(first, "the elements of an array must have"),
            Why::Stored(array) => differs(format!(
                "{} holds {expected}, but this is {found}",
                self.quote(array, "the array")
            )),
            Why::State(pattern) => differs(format!(
                "the loop's body must give its next state, {expected}, but gives {found}"
            ))
            .label(pattern, format!("the state is {expected}")),
            Why::NoElse(branch) => blame(
                "missing-else",
                format!("an `if` that gives {found} needs an `else`"),
            )
            .label(
                self.ast[branch].place,
                "this has no value when its condition is false",
            )
            .help("add `else { … }`, or discard the value with `;`"),
            Why::NoState => blame(
                "unused-value",
                format!("this loop has no state, but its body gives {found}"),
            )
            .help(
                "discard the value with `;`, or carry it on: `loop sum = 0 for x in a { sum + x }`",
            ),
            Why::Statement => self.unused_value(expr, &found),
        };
        self.hint(found_ty, expected_ty, expr, why)
            .into_iter()
            .fold(diagnostic, Diagnostic::help)
    }

    /// A block that gives no value is blamed at its end, and other blocky expressions at their keyword.
    fn blamed(&self, expr: Expr, found: &str) -> (Span, String) {
        let node = &self.ast[expr];
        match (&node.kind, self.discarded(expr)) {
            (_, Some(last)) => (
                self.ast[last].place,
                "the `;` after this discards its value".into(),
            ),
            (ExprKind::Block { .. }, None) => (
                Span {
                    start: node.span.end - 1,
                    ..node.span
                },
                "the block ends here without a value".into(),
            ),
            (ExprKind::If { .. } | ExprKind::Loop(_), _) => {
                (node.place, format!("this gives {found}"))
            }
            _ => (node.span, format!("this is {found}")),
        }
    }

    /// The last statement of a block without a value, if that statement has one.
    fn discarded(&self, block: Expr) -> Option<Expr> {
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
        (self.out.types.resolve(self.out.expr_types[last]) != Ty::UNIT).then_some(last)
    }

    fn wrong_result(
        &self,
        def: Def,
        differs: impl Fn(String) -> Diagnostic,
        found: &str,
        expected: &str,
    ) -> Diagnostic {
        let definition = &self.out.definitions[def];
        let name = &definition.name;
        match definition.kind {
            DefKind::Function(function) if let Some(result) = function.result => {
                differs(format!("`{name}` should give {expected}, but gives {found}"))
                    .label(self.ast.types[result].span, "expected because of this")
            }
            _ => differs(format!("`{name}` has no result type, but gives {found}"))
                .help("write the type after the parameters, as in `-> i64`, or discard the value with `;`"),
        }
    }

    fn point_at_parameter(
        &self,
        diagnostic: Diagnostic,
        callee: Expr,
        position: usize,
    ) -> Diagnostic {
        if let Some(&Target::Function(def, _)) = self.out.targets.get(&callee)
            && let DefKind::Function(function) = self.out.definitions[def].kind
        {
            let Parameter { pattern, ty } = &function.parameters[position];
            return diagnostic.label(
                self.ast.pattern_span(pattern).to(self.ast.types[*ty].span),
                "for this parameter",
            );
        }
        diagnostic
    }

    fn unused_value(&self, expr: Expr, found: &str) -> Diagnostic {
        let node = &self.ast[expr];
        let what = if matches!(node.kind, ExprKind::Loop(_)) {
            "this loop's last state"
        } else {
            "this value"
        };
        let diagnostic =
            Diagnostic::error("unused-value", format!("{what}, {found}, goes nowhere"))
                .label(node.place, "a statement without `;` must give `()`")
                .help(
                    "keep the value with `let name = …;`, or discard it with a `;` after the `}`",
                );
        let after = self.sources.text(node.span.file)[node.span.end as usize..]
            .trim_start_matches([' ', '\t']);
        match after.starts_with(['-', '(', '[', '|']) {
            true => diagnostic.help(
                "the statement ends at its `}`; to go on with its value, put it in parentheses",
            ),
            false => diagnostic,
        }
    }

    fn hint(&self, found: Ty, expected: Ty, expr: Expr, why: Why) -> Option<String> {
        let types = &self.out.types;
        let is_number = |ty: Ty| Class::NUM.includes(types.class(ty));
        Some(
            match (
                types.kind(found),
                types.kind(expected),
                &self.ast[expr].kind,
            ) {
                _ if self.discarded(expr).is_some() => {
                    "remove the `;` to make that the value of the block".into()
                }
                (
                    ..,
                    ExprKind::If {
                        otherwise: None, ..
                    },
                ) => "an `if` without `else` gives `()`".into(),
                (.., ExprKind::Loop(repeat)) if repeat.state.is_none() => {
                    "only a loop with state gives a value: `loop sum = 0 for x in a { sum + x }`"
                        .into()
                }
                (TyKind::Parameter { .. }, TyKind::Unknown(wanted), _) => {
                    self.bound_hint(found, wanted.class)?
                }
                (TyKind::Unknown(has), TyKind::Parameter { .. }, _) => {
                    self.bound_hint(expected, has.class)?
                }
                (TyKind::Array { rank: has, .. }, TyKind::Array { rank, .. }, _) if has != rank => {
                    format!(
                        "the numbers of dimensions differ, {has} against {rank}; `a[i]` is one row of `a`"
                    )
                }
                (TyKind::Function { .. }, TyKind::Scalar(_), _) => {
                    "call the function to get its value".into()
                }
                (_, TyKind::Function { .. }, _) | (TyKind::Function { .. }, ..) => return None,
                _ if is_number(found) && matches!(why, Why::Condition) => {
                    "compare it, as in `x != 0`".into()
                }
                _ if !is_number(expected)
                    || !(is_number(found) || types.resolve(found) == Ty::BOOL) =>
                {
                    return None;
                }
                _ => self.conversion((expr, found), expected, why),
            },
        )
    }

    /// Where either side could be converted, it suggests the one that loses nothing.
    fn conversion(&self, (mut expr, found): (Expr, Ty), mut target: Ty, why: Why) -> String {
        let scalar = |ty: Ty| match self.out.types.class(ty) {
            Class::FLOAT => self.out.types.as_scalar(ty).unwrap_or(ScalarType::F64),
            _ => self.out.types.as_scalar(ty).unwrap_or(ScalarType::I64),
        };
        let is_store = |operator: Expr| matches!(self.ast[operator].kind, ExprKind::Store { .. });
        let reach = |ty: Ty| (scalar(ty).is_float(), scalar(ty).bits());
        if let Why::Operand { left: other, .. }
        | Why::Arms(other)
        | Why::Bounds(other)
        | Why::Element(other) = why
            && reach(found) > reach(target)
            && !matches!(why, Why::Operand { operator, .. } if is_store(operator))
        {
            (expr, target) = (self.value_of(other), found);
        }
        let quoted = self.quote(expr, "`(…)`");
        let (text, node) = (quoted.trim_matches('`'), &self.ast[expr]);
        let is_loose = matches!(
            node.kind,
            ExprKind::Binary(..) | ExprKind::ShortCircuit { .. }
        ) && !self.is_parenthesised(expr)
            && text != "(…)";
        let operand = if is_loose {
            format!("({text})")
        } else {
            text.to_owned()
        };
        match self.out.types.kind(target) {
            TyKind::Parameter { name, .. } => {
                format!("nothing converts implicitly: write `{operand} as {name}`")
            }
            _ => format!(
                "nothing converts implicitly: write `{operand} as {}`",
                scalar(target)
            ),
        }
    }

    fn is_parenthesised(&self, operation: Expr) -> bool {
        let (ExprKind::Binary(_, left, _) | ExprKind::ShortCircuit { left, .. }) =
            self.ast[operation].kind
        else {
            return false;
        };
        self.ast[operation].span.start < self.ast[left].span.start
    }

    /// How to let the type parameter `ty` be used as one of the class.
    pub(in crate::front::check) fn bound_hint(&self, ty: Ty, class: Class) -> Option<String> {
        let TyKind::Parameter { name, .. } = self.out.types.kind(ty) else {
            return None;
        };
        let bound = match class {
            Class::FLOAT => "Float",
            Class::INT | Class::BITS => "Int",
            _ => "Num",
        };
        Some(format!(
            "`{name}` may stand for other types; give it a bound: `<{name}: {bound}>`"
        ))
    }

    pub(in crate::front::check) fn read_only(&self, Demand { expr, why }: Demand) -> Diagnostic {
        let name = self.quote(expr, "this");
        if let TyKind::Function { .. } = self.out.types.kind(self.out.expr_types[expr]) {
            let found = self.out.types.describe(self.out.expr_types[expr]);
            return Diagnostic::error(
                "read-only",
                format!("through {name}, a read-only array could be written"),
            )
            .label(self.ast[expr].span, format!("this is {found}"))
            .help("where it is used, it may be given a read-only array, or must give a `mut` one");
        }
        let message = match why {
            Why::Write => format!("{name} is read-only, so it cannot be stored to"),
            Why::Argument { callee, .. } => {
                format!(
                    "{} needs a `mut` array, but {name} is read-only",
                    self.quote(callee, "the function")
                )
            }
            Why::State(_) => {
                format!("the loop's state holds a `mut` array, but {name} is read-only")
            }
            _ => "a read-only array goes where a `mut` one is needed".into(),
        };
        let diagnostic =
            Diagnostic::error("read-only", message).label(self.ast[expr].span, "not a `mut` array");
        let mut root = expr;
        while let ExprKind::Index { array, .. } | ExprKind::View { array, .. } = self.ast[root].kind
        {
            root = array;
        }
        match (self.out.targets.get(&root), why) {
            (_, Why::State(pattern)) => diagnostic
                .label(pattern, "the state has the type of its first value")
                .help("if the loop only reads it, say so: `loop a: [f64] = …`"),
            (Some(&Target::Local(local)), _) if let Some(written) = self.bindings[local].parameter_type => {
                let (name, ty) = (&self.out.locals[local], self.sources.snippet(self.ast.types[written].span));
                let help = match ty.starts_with('[') {
                    true => format!("to allow writes, declare it as `{name}: mut {ty}`"),
                    false => "to allow writes, put `mut` before the array in its type".into(),
                };
                diagnostic.label(name.span, "declared without `mut`").help(help)
            }
            _ => diagnostic
                .help("only `mut` parameters and the results of `array(value, n)` can be written")
                .help("literals and constants are read-only, and an `if` gives a `mut` array only if both arms do"),
        }
    }
}
