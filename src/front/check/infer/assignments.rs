//! The errors for an assignment to anything but an array's element.
//!
//! The language has no mutable variables. People who are used to them write `sum += x` in a loop,
//! so the helps here show how to say the same with loop state.

use crate::base::source::Diagnostic;
use crate::base::value::Operation;
use crate::front::check::checker::Checker;
use crate::front::check::types::Ty;
use crate::front::syntax::ast::{Expr, ExprKind, Name};

/// The longest value, in bytes, that a help repeats.
const MAX_REPEATED: usize = 40;

impl Checker<'_> {
    /// Reports `store`, whose `target` is not an array's element.
    pub fn refuse_assignment(&mut self, store: Expr, target: Expr, value: Expr) -> Ty {
        let kind = &self.ast[target].kind;
        if let ExprKind::Name(name) = kind
            && let Some(problem) = self.assignment_to_state(store, target, name, value)
        {
            self.body.innermost_loop.assigns_state = true;
            return self.fail(problem);
        }

        let problem = self.invalid_assignment(target, &self.quote(target, "this"));
        let problem = match kind {
            ExprKind::Error => return self.already_reported(),
            ExprKind::Name(name) if self.was_dropped_by_parser(&name.text) => {
                return self.already_reported();
            }
            ExprKind::Name(name) if self.is_unbound(name) => {
                self.bind_after_error(name);
                problem.help(format!("bind a new name with `let {name} = …;`"))
            }
            ExprKind::Name(name) => problem
                .help(format!(
                    "a name is bound once; `let {name} = …;` makes a new one for the rest of the \
                     block"
                ))
                .help(self.loop_state_help(name)),
            ExprKind::View { .. } => {
                problem.help("write each element in a loop, or use `std::array::copy`")
            }
            ExprKind::Tuple(parts) => {
                for &part in parts {
                    if let ExprKind::Name(name) = &self.ast[part].kind {
                        self.bind_after_error(name);
                    }
                }
                problem
                    .help("bind new names with `let (a, b) = …;`, and store one element at a time")
            }
            _ => problem.help("tuples never change: bind a new one with `let`"),
        };
        self.fail(problem)
    }

    fn invalid_assignment(&self, target: Expr, quoted: &str) -> Diagnostic {
        Diagnostic::error("invalid-assignment", format!("{quoted} cannot be assigned"))
            .label(self.ast[target].span, "only the elements of an array can")
    }

    /// Binds a name as if the assignment had been a `let`, so that its uses give no more errors.
    fn bind_after_error(&mut self, name: &Name) {
        let local = self.checked.locals.push(name.clone());
        self.bind(local, Ty::ERROR);
    }

    fn loop_state_help(&self, name: &Name) -> String {
        let example = if self.body.innermost_loop.is_while {
            format!("loop {name} = 0 while {name} < n {{ {name} + 1 }}")
        } else {
            format!("loop {name} = 0 for x in a {{ {name} + x }}")
        };
        format!("a value that changes is a loop's state: `{example}`")
    }

    /// Returns the error for the assignment if `name` is part of the innermost loop's state.
    fn assignment_to_state(
        &self,
        store: Expr,
        target: Expr,
        name: &Name,
        value: Expr,
    ) -> Option<Diagnostic> {
        let binding = self.checked.locals[self.find_local(&name.text)?].span;
        let pattern = self.body.innermost_loop.state_pattern?;
        if !(pattern.start..pattern.end).contains(&binding.start) {
            return None;
        }
        let next = self.assigned_value_text(store, name, value);
        let help = if pattern == binding {
            format!("the body's value is the next `{name}`: let it give `{next}`, with no `;`")
        } else {
            format!(
                "the body's value is the next state: let it give a tuple, with `{next}` for \
                 `{name}`"
            )
        };
        let problem = self.invalid_assignment(target, &format!("`{name}`"));
        Some(problem.label(binding, "it is this loop's state").help(help))
    }

    /// Writes the value that an assignment would give: `x * (a + b)` for `x *= a + b`.
    fn assigned_value_text(&self, store: Expr, name: &Name, value: Expr) -> String {
        let mut text = self.sources.snippet(self.ast[value].span);
        if text.len() > MAX_REPEATED || text.contains('\n') {
            text = "…";
        }
        let symbol = self.sources.snippet(self.ast[store].place);
        let operator = symbol.trim_end_matches('=');
        let needs_parentheses = match self.ast[value].kind {
            ExprKind::Binary(Operation::Mul | Operation::Div | Operation::Rem, ..) => {
                !matches!(operator, "+" | "-")
            }
            ExprKind::Binary(..) | ExprKind::ShortCircuit { .. } => true,
            _ => false,
        };
        if operator.is_empty() {
            text.to_owned()
        } else if needs_parentheses {
            format!("{name} {operator} ({text})")
        } else {
            format!("{name} {operator} {text}")
        }
    }
}
