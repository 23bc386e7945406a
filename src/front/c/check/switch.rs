//! `switch`. Each run of statements after a label becomes a branch, which is taken for its own
//! cases and for those that can fall through to it.
//!
//! ```text
//! switch (x) {                      done: { if x == 1 { a; }
//!     case 1: a;             =>             if x == 1 || x == 2 { b; leave done }
//!     case 2: b; break;                     if x != 1 && x != 2 { c; } }
//!     default: c; }
//! ```
//!
//! If labels stand deeper in the body, as in Duff's device, a `goto` for each case serves instead.

use lang_c::ast::{Expression, SwitchStatement};
use lang_c::span::Node;

use super::checker::{Case, Checker, Operand, Switch};
use super::conversions::promoted;
use super::gotos::targets_in;
use super::operators::not;
use crate::base::source::Span;
use crate::base::value::{Operation, ScalarType};
use crate::front::c::errors::{Checked, invalid};
use crate::front::c::tree::{Block, Expr, Label, Stmt};
use crate::front::c::types::Type;

/// The condition under which a `switch` goes to a label.
struct Entry {
    label: Label,
    condition: Expr,
}

impl Checker<'_> {
    pub fn switch(&mut self, written: &SwitchStatement) -> Checked<Stmt> {
        let value = self.value(&written.expression)?;
        let span = value.span();
        let Some(ty) = value.ty.as_scalar().filter(|ty| !ty.is_float()) else {
            return Err(self.wrong_type(&value, "an integer", span));
        };
        let ty = Type::Scalar(promoted(ty));
        let value = self.convert(value, &ty)?;
        let chosen = self.new_temporary(ty.clone());

        let done = self.new_label();
        let outer_break = self.state().break_label.replace(done);
        let outer_switch = self.state().switch.replace(Switch::default());
        let mut body = self.block_of(&written.statement);
        self.state().break_label = outer_break;
        let switch = std::mem::replace(&mut self.state().switch, outer_switch);

        let cases = switch.expect("it was set above").cases;
        let entries = self.entries(cases, Operand::value(self.get(chosen, span), ty))?;
        let last_label = body
            .statements
            .iter()
            .rposition(|it| matches!(it, Stmt::Target(_)));
        let starts = self.starts_of_arrays(&body.statements[..last_label.unwrap_or(0)])?;
        let is_direct = |entry: &Entry| body.statements.iter().any(|it| is_target(it, entry.label));
        let are_direct = entries.iter().all(is_direct);
        body.statements = if are_direct && targets_in(&mut body.statements).len() == entries.len() {
            [starts, branches(body.statements, &entries, span)].concat()
        } else {
            let jumps = entries.into_iter().map(|entry| {
                let jump = Block::of(vec![Stmt::Goto(entry.label, span)]);
                Stmt::If(entry.condition, jump, Block::default())
            });
            jumps
                .chain([Stmt::Leave(done)])
                .chain(body.statements)
                .collect()
        };
        let statements = vec![self.set(chosen, value.expr), Stmt::Labelled(done, body)];
        Ok(Stmt::Block(Block::of(statements)))
    }

    /// Adds a case to the `switch` around it. `default` has no range.
    pub fn case(&mut self, range: Option<[&Node<Expression>; 2]>, span: Span) -> Checked<Label> {
        let range = match range {
            Some([low, high]) => {
                self.integer_constant(low)?;
                self.integer_constant(high)?;
                Some([self.value(low)?, self.value(high)?])
            }
            None => None,
        };
        let label = self.new_label();
        let Some(switch) = &mut self.state().switch else {
            return Err(invalid(span, "this label must be in a `switch`"));
        };
        switch.cases.push(Case { label, span, range });
        Ok(label)
    }

    fn entries(&mut self, cases: Vec<Case>, chosen: Operand) -> Checked<Vec<Entry>> {
        let mut entries: Vec<Entry> = Vec::new();
        let mut default = None;
        let mut seen = Vec::new();
        for Case { label, span, range } in cases {
            let Some([low, high]) = range else {
                default = Some(label);
                continue;
            };
            let low = self.convert(low, &chosen.ty)?.expr;
            let high = self.convert(high, &chosen.ty)?.expr;
            if seen.contains(&low.as_constant()) {
                return Err(invalid(span, "this `switch` has this case already"));
            }
            seen.push(low.as_constant());
            let compare = |operation: Operation, bound: Expr| {
                Expr::compute(operation, vec![chosen.expr.clone(), bound], span)
            };
            let condition = if low.as_constant() == high.as_constant() {
                compare(Operation::Eq, low)
            } else {
                let bounds = vec![compare(Operation::Ge, low), compare(Operation::Le, high)];
                Expr::compute(Operation::And, bounds, span)
            };
            entries.push(Entry { label, condition });
        }
        if let Some(label) = default {
            let conditions: Vec<&Expr> = entries.iter().map(|it| &it.condition).collect();
            let condition = not(any_of(&conditions, chosen.span()));
            entries.push(Entry { label, condition });
        }
        Ok(entries)
    }
}

fn is_target(statement: &Stmt, label: Label) -> bool {
    matches!(*statement, Stmt::Target(own) if own == label)
}

/// Joins conditions in a balanced tree.
fn any_of(conditions: &[&Expr], span: Span) -> Expr {
    match *conditions {
        [] => Expr::constant(ScalarType::Bool, 0, span),
        [only] => only.clone(),
        _ => {
            let (left, right) = conditions.split_at(conditions.len() / 2);
            Expr::compute(
                Operation::Or,
                vec![any_of(left, span), any_of(right, span)],
                span,
            )
        }
    }
}

/// Splits the body of a `switch` at its labels. What comes before the first never runs.
fn branches(statements: Vec<Stmt>, entries: &[Entry], span: Span) -> Vec<Stmt> {
    let mut branches = Vec::new();
    let mut ways_in: Vec<&Expr> = Vec::new();
    let mut statements = statements.into_iter().peekable();
    while statements.peek().is_some() {
        while let Some(target) = statements.next_if(|it| matches!(it, Stmt::Target(_))) {
            let own = entries.iter().find(|it| is_target(&target, it.label));
            ways_in.extend(own.map(|entry| &entry.condition));
        }
        let run = std::iter::from_fn(|| statements.next_if(|it| !matches!(it, Stmt::Target(_))));
        let run = Block::of(run.collect());
        let condition = any_of(&ways_in, span);
        if run.always_leaves() {
            ways_in.clear();
        }
        branches.push(Stmt::If(condition, run, Block::default()));
    }
    branches
}
