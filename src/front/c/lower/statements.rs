//! Statements and blocks. A jump sets a slot, and the statements that it passes are skipped.
//!
//! ```text
//! done: { if c { a; leave done }    =>    if c { a } else { b }
//!         b }
//! done: { if c { if d { leave done } }    =>    leaving = c && d
//!         b }                                   if !leaving { b }
//! ```

use super::lowerer::{Event, Lowerer};
use super::slots::Slot;
use super::words::{Datum, Word};
use crate::front::c::tree::{Block, Expr, Stmt};

impl Lowerer<'_> {
    pub fn block(&mut self, block: &Block) {
        self.block_with_value(block, None);
    }

    pub fn block_with_value(&mut self, block: &Block, value: Option<&Expr>) -> Datum {
        let scope = self.enter_scope(&block.variables);
        self.statements(&block.statements);
        let value = value.map_or(Datum::Nothing, |it| self.expr(it));
        self.leave_scope(&scope);
        value
    }

    pub fn statements(&mut self, statements: &[Stmt]) {
        for (position, statement) in statements.iter().enumerate() {
            if !self.current().slots.jumps().is_empty() {
                self.unless_leaving(|this| {
                    this.statements(&statements[position..]);
                    Datum::Nothing
                });
                return;
            }
            if let Stmt::If(condition, then, otherwise) = statement
                && then.always_leaves() != otherwise.always_leaves()
            {
                return self.if_statement(condition, then, otherwise, &statements[position + 1..]);
            }
            self.statement(statement);
        }
    }

    /// No jump is under way when it starts.
    pub fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Expr(expr) => _ = self.expr(expr),
            Stmt::Declare(variable, initials, span) => {
                self.at(*span);
                self.declare(*variable, initials);
            }
            Stmt::Block(block) => self.block(block),
            Stmt::If(condition, then, otherwise) => {
                self.if_statement(condition, then, otherwise, &[]);
            }
            Stmt::Loop(looping) => self.lower_loop(looping),
            Stmt::Labelled(label, block) => {
                self.block(block);
                self.write(Slot::Leaving(*label), Word::FALSE);
            }
            Stmt::Leave(label) => self.write(Slot::Leaving(*label), Word::TRUE),
            Stmt::Team(block) => {
                let outer = self.round.team_start.replace(self.round.events.len());
                self.block(block);
                self.round.team_start = outer;
            }
            Stmt::InOrder(name) => self.round.events.push(Event::InOrder(name.clone())),
            Stmt::Refused(error) => self.report(error.clone()),
            Stmt::Goto(..) | Stmt::Target(_) => unreachable!("the checker has removed them"),
        }
    }

    /// The statements that follow the `if` are lowered at the end of the arm that does not leave.
    fn if_statement(&mut self, condition: &Expr, then: &Block, otherwise: &Block, rest: &[Stmt]) {
        let arm = |this: &mut Self, block: &Block| {
            this.block(block);
            if !block.always_leaves() {
                this.statements(rest);
            }
        };
        self.operation(&[condition], condition.span, |this, operands| {
            let condition = operands[0].scalar();
            this.branch_statements(condition, |it| arm(it, then), |it| arm(it, otherwise));
            Datum::Nothing
        });
    }
}
