//! Prints blocks and their statements, `if` and loops.
//!
//! A block may stay on one line if it holds only a value that is used, as in
//! `if x < y { x } else { y }`. All the blocks of an `if` break together. When the head of an `if`
//! or a loop takes several lines, the `{` gets a line of its own, so that the body stands apart.

use super::document::Doc;
use super::printer::Printer;
use crate::front::syntax::TokenKind;
use crate::front::syntax::ast::{Binding, Expr, ExprKind, ForClause, Iterable, Loop, Statement};

/// An `if` that is wider than this is broken even if it fits the line.
const MAX_ONE_LINE_IF_WIDTH: usize = 80;

impl<'a> Printer<'a> {
    /// Whether an expression is a block, an `if` or a loop.
    pub fn is_blocky(&self, expr: Expr) -> bool {
        matches!(
            self.ast[expr].kind,
            ExprKind::Block { .. } | ExprKind::If { .. } | ExprKind::Loop(_)
        )
    }

    pub fn function_body(&mut self, body: Expr) -> Doc<'a> {
        self.block(body).broken_if(true)
    }

    /// Prints a block, whose breaks belong to the caller's group.
    pub fn block(&mut self, block: Expr) -> Doc<'a> {
        let ExprKind::Block { statements, value } = &self.ast[block].kind else {
            unreachable!("the grammar has a block here");
        };
        let open = self.token().opening_a_block();
        if statements.is_empty() && value.is_none() {
            let has_comments = !self.next().gap.comments.is_empty();
            let gap = if has_comments {
                self.space()
            } else {
                self.no_space()
            };
            return open + gap + self.token();
        }

        let mut contents = self.line();
        for (position, statement) in statements.iter().enumerate() {
            contents += self.statement(statement).broken_if(true);
            if position + 1 < statements.len() || value.is_some() {
                contents += self.new_line();
            }
        }
        if let Some(value) = *value {
            let is_store = matches!(self.ast[value].kind, ExprKind::Store { .. });
            let needs_a_line = is_store || self.is_blocky(value);
            contents += self.expr(value).broken_if(needs_a_line);
        }
        let closing = self.closing_line(" ");
        open + (contents + closing.inside).indent() + closing.outside + self.token()
    }

    fn statement(&mut self, statement: &Statement) -> Doc<'a> {
        match statement {
            Statement::Let(binding) => self.binding(binding) + self.token(),
            Statement::Discard(expr) => self.expr(*expr) + self.token(),
            Statement::Unit(expr) => self.expr(*expr),
        }
    }

    /// Prints a `let` or a `loop`, and the binding after it.
    fn binding(&mut self, binding: &Binding) -> Doc<'a> {
        self.token()
            + self.space()
            + self.pattern(&binding.pattern)
            + self.annotation(binding.annotation)
            + self.assigned(binding.value)
    }

    /// Prints an `if` with all of its `else if`s. It loops over them, since there may be very many.
    pub fn if_chain(&mut self, first: Expr) -> Doc<'a> {
        let mut doc = self.docs.nothing();
        let mut branch = first;
        while let ExprKind::If {
            condition,
            then,
            otherwise,
        } = self.ast[branch].kind
        {
            let head = self.keyword_and(condition);
            doc += self.head_and_gap(head, self.ends_in_bracket(condition));
            doc += self.block(then);
            let Some(otherwise) = otherwise else {
                return doc.broken_if(true);
            };
            doc += self.spaced_token();
            branch = otherwise;
        }
        doc += self.block(branch);
        doc.broken_if(doc.width() > MAX_ONE_LINE_IF_WIDTH).group()
    }

    pub fn loop_expr(&mut self, parts: &Loop) -> Doc<'a> {
        let mut clauses = Vec::new();
        if let Some(state) = &parts.state {
            clauses.push(self.binding(state));
        }
        let mut ends_in_bracket = false;
        if let Some(clause) = &parts.for_clause {
            clauses.push(self.clause(|printer| printer.for_clause(clause), !clauses.is_empty()));
            if let Iterable::Elements(array) = clause.iterable {
                ends_in_bracket = self.ends_in_bracket(array);
            }
        }
        if let Some(condition) = parts.condition {
            let print = |printer: &mut Self| printer.keyword_and(condition);
            clauses.push(self.clause(print, !clauses.is_empty()));
            ends_in_bracket = self.ends_in_bracket(condition);
        }
        let keeps_brace = ends_in_bracket && clauses.len() == 1;
        let nothing = self.docs.nothing();
        let head = clauses.into_iter().fold(nothing, |head, next| head + next);
        let doc = self.head_and_gap(head, keeps_brace) + self.block(parts.body);
        doc.broken_if(parts.state.is_none()).group()
    }

    /// Prints a clause of a loop. If the head is broken, each clause but the first starts a line.
    fn clause(&mut self, print: impl FnOnce(&mut Self) -> Doc<'a>, is_later: bool) -> Doc<'a> {
        if is_later {
            (self.line() + print(self)).indent()
        } else {
            print(self)
        }
    }

    fn for_clause(&mut self, clause: &ForClause) -> Doc<'a> {
        let mut doc = self.docs.nothing();
        if clause.parallel {
            doc += self.modifier(clause.lanes);
        }
        if clause.unroll.is_some() {
            doc += self.modifier(clause.unroll);
        }
        doc += self.token() + self.space() + self.pattern(&clause.variable) + self.spaced_token();
        match &clause.iterable {
            Iterable::Elements(array) => doc + self.expr(*array),
            Iterable::Range(range) => {
                doc += self.range(range.lo, range.hi);
                if let Some(step) = range.step {
                    doc += (self.line() + self.keyword_and(step.value)).indent();
                }
                doc.group()
            }
        }
    }

    /// `par`, `par(count)` or `unroll(count)`, and the space after it.
    fn modifier(&mut self, count: Option<Expr>) -> Doc<'a> {
        let mut doc = self.token();
        if let Some(count) = count {
            doc += self.token() + self.expr(count) + self.token();
        }
        doc + self.space()
    }

    fn keyword_and(&mut self, operand: Expr) -> Doc<'a> {
        self.token() + self.space() + self.expr(operand)
    }

    /// Adds the gap between the head of an `if` or a loop and its `{`.
    fn head_and_gap(&mut self, head: Doc<'a>, keeps_brace: bool) -> Doc<'a> {
        if keeps_brace {
            head + self.space()
        } else {
            (head + self.line()).group()
        }
    }

    /// Whether the expression that has just been printed ends, when it is broken, with a bracket at
    /// the start of a line. A `{` can follow that bracket.
    fn ends_in_bracket(&self, expr: Expr) -> bool {
        let is_list = matches!(
            self.ast[expr].kind,
            ExprKind::Call { .. } | ExprKind::Array(_)
        );
        is_list || self.kind_before(1) == Some(TokenKind::CloseBrace)
    }
}
