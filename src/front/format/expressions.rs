//! Prints expressions, but for the blocks, `if`s and loops of `blocks`.
//!
//! A chain of operators of one precedence is one group, which breaks before each operator.

use super::document::Doc;
use super::lists::Breaking;
use super::printer::Printer;
use crate::base::value::Operation;
use crate::front::syntax::TokenKind;
use crate::front::syntax::ast::{ClosureParameter, Expr, ExprKind};

/// An array is filled if its elements are literals, or names of at most this many letters.
const MAX_FILLED_NAME_WIDTH: usize = 10;

/// The levels of the grammar's binary operators.
#[derive(Clone, Copy, PartialEq)]
enum Precedence {
    Or,
    And,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
}

/// A node with a binary operator.
struct Infix {
    precedence: Precedence,
    left: Expr,
    right: Expr,
}

impl<'a> Printer<'a> {
    pub fn expr(&mut self, expr: Expr) -> Doc<'a> {
        self.in_parentheses(self.own_start(expr), |printer| printer.bare_expr(expr))
    }

    /// The offset at which an expression starts, inside any parentheses around it.
    fn own_start(&self, expr: Expr) -> u32 {
        let node = &self.ast[expr];
        match node.kind {
            ExprKind::Binary(_, first, _)
            | ExprKind::ShortCircuit { left: first, .. }
            | ExprKind::Cast(first, _)
            | ExprKind::Call { callee: first, .. }
            | ExprKind::Index { array: first, .. }
            | ExprKind::View { array: first, .. }
            | ExprKind::Part(first, _)
            | ExprKind::Store { target: first, .. } => self.ast[first].span.start,
            _ => node.place.start,
        }
    }

    fn is_parenthesised(&self, expr: Expr) -> bool {
        self.ast[expr].span.start < self.own_start(expr)
    }

    fn bare_expr(&mut self, expr: Expr) -> Doc<'a> {
        match &self.ast[expr].kind {
            ExprKind::Number(number) if number.negative => self.token() + self.token(),
            ExprKind::Number(_)
            | ExprKind::Bool(_)
            | ExprKind::String(_)
            | ExprKind::Name(_)
            | ExprKind::Error => self.token(),
            ExprKind::Tuple(parts) => self.expr_list(parts),
            ExprKind::Array(elements) => self.array(elements),
            ExprKind::Unary(_, operand) => self.token() + self.expr(*operand),
            ExprKind::Binary(..) | ExprKind::ShortCircuit { .. } => self.chain(expr),
            ExprKind::Cast(operand, _) => self.expr(*operand) + self.spaced_token() + self.token(),
            ExprKind::Call { callee, arguments } => self.expr(*callee) + self.arguments(arguments),
            ExprKind::Index { array, indices } => self.expr(*array) + self.expr_list(indices),
            ExprKind::View { array, lo, hi } => self.expr(*array) + self.bounds(*lo, *hi),
            ExprKind::Part(tuple, _) => self.expr(*tuple) + self.part(),
            ExprKind::Store { target, value, .. } => self.expr(*target) + self.assigned(*value),
            ExprKind::Closure { parameters, body } => self.closure(parameters, *body),
            ExprKind::Block { .. } => self.block(expr).group(),
            ExprKind::If { .. } => self.if_chain(expr),
            ExprKind::Loop(parts) => self.loop_expr(parts),
        }
    }

    /// Prints an `=` or a compound assignment, and the value after it.
    pub fn assigned(&mut self, value: Expr) -> Doc<'a> {
        self.space() + self.token() + self.right_side(value)
    }

    /// Prints a value after an `=`, or the body of a closure, with the gap before it.
    fn right_side(&mut self, value: Expr) -> Doc<'a> {
        let gap = &self.next().gap;
        if gap.has_comment_lines() {
            return (self.line() + self.expr(value)).indent();
        }
        if !gap.comments.is_empty() || self.breaks_like_a_block(value) {
            return self.space() + self.expr(value);
        }
        self.expr(value).after_space_or_on_next_line()
    }

    /// Whether an expression is best broken inside its own braces or square brackets.
    fn breaks_like_a_block(&self, expr: Expr) -> bool {
        match self.ast[expr].kind {
            ExprKind::Closure { body, .. } => self.is_blocky(body),
            ExprKind::Array(_) => true,
            _ => self.is_blocky(expr),
        }
    }

    fn expr_list(&mut self, elements: &[Expr]) -> Doc<'a> {
        self.plain_list(elements, |printer, &element| printer.expr(element))
    }

    fn array(&mut self, elements: &[Expr]) -> Doc<'a> {
        let breaking = if elements.iter().all(|&element| self.is_table_entry(element)) {
            Breaking::Filled
        } else {
            Breaking::OnePerLine
        };
        let list = self.list(elements, breaking, |printer, &element| {
            printer.expr(element)
        });
        list.like_a_block().group()
    }

    fn is_table_entry(&self, element: Expr) -> bool {
        let is_simple = |expr: Expr| match &self.ast[expr].kind {
            ExprKind::Number(_) | ExprKind::Bool(_) => true,
            ExprKind::Name(name) => name.text.len() <= MAX_FILLED_NAME_WIDTH,
            _ => false,
        };
        match self.ast[element].kind {
            ExprKind::Unary(_, operand) => is_simple(operand),
            _ => is_simple(element),
        }
    }

    fn arguments(&mut self, arguments: &[Expr]) -> Doc<'a> {
        let gap = self.no_space();
        let list = self.list(arguments, Breaking::OnePerLine, |printer, &argument| {
            printer.expr(argument)
        });
        let hugs = arguments.last().is_some_and(|&last| {
            let is_closure = matches!(self.ast[last].kind, ExprKind::Closure { .. });
            let reads_better = is_closure || arguments.len() == 1 || !list.last.fits_a_line();
            self.breaks_like_a_block(last) && reads_better
        });
        gap + if hugs {
            list.hugging_last()
        } else {
            list.group()
        }
    }

    /// `[lo..hi]`
    fn bounds(&mut self, lo: Option<Expr>, hi: Option<Expr>) -> Doc<'a> {
        let open = self.token();
        let bounds = match (lo, hi) {
            (Some(lo), Some(hi)) => self.range(lo, hi),
            (Some(lo), None) => self.expr(lo) + self.token(),
            (None, Some(hi)) => self.token() + self.expr(hi),
            (None, None) => self.token(),
        };
        open + bounds + self.token()
    }

    /// `lo..hi` or `lo..=hi`
    pub fn range(&mut self, lo: Expr, hi: Expr) -> Doc<'a> {
        let lo = self.expr(lo);
        let rest = self.soft_line() + self.token() + self.expr(hi);
        (lo + rest.indent()).group()
    }

    /// `.0`
    fn part(&mut self) -> Doc<'a> {
        // Without its space, `1 .0` would be one number. `t.1.0` is not.
        let follows_number = self.kind_before(1) == Some(TokenKind::Number)
            && self.kind_before(2) != Some(TokenKind::Dot);
        let gap = if follows_number {
            self.space()
        } else {
            self.no_space()
        };
        gap + self.token() + self.token()
    }

    fn closure(&mut self, parameters: &[ClosureParameter], body: Expr) -> Doc<'a> {
        let head = if self.next_is(TokenKind::OrOr) {
            self.token()
        } else if parameters.is_empty() {
            // Without its space, `| |` would be one token.
            self.token() + self.space() + self.token()
        } else {
            self.plain_list(parameters, |printer, parameter| {
                printer.pattern(&parameter.pattern) + printer.annotation(parameter.annotation)
            })
        };
        head + self.right_side(body)
    }

    /// Prints `a + b - c`. It loops over the operands, since there may be very many.
    fn chain(&mut self, whole: Expr) -> Doc<'a> {
        let outermost = self.infix(whole).expect("a chain has an operator");
        let mut first = outermost.left;
        let mut middle = Vec::new();
        while let Some(inner) = self.infix(first)
            && inner.precedence == outermost.precedence
            && !self.is_parenthesised(first)
        {
            middle.push(inner.right);
            first = inner.left;
        }

        let is_call = matches!(self.ast[first].kind, ExprKind::Call { .. });
        let ends_in_bracket = is_call || self.is_blocky(first);
        let first = self.expr(first);
        let mut before_last = self.operator();
        for &operand in middle.iter().rev() {
            before_last += self.expr(operand) + self.operator();
        }
        let last = self.expr(outermost.right);
        let rest = (before_last + last).indent();
        let mut chain = first + rest;
        if self.is_blocky(outermost.right) && !last.fits_a_line() {
            chain = chain.or_hug(first + before_last, last);
        }
        if ends_in_bracket {
            // If the first operand is broken, the rest can follow its last bracket: `} / 2.0`.
            chain = chain.if_room_for(first.width(), first + rest.group());
        }
        chain.group()
    }

    fn operator(&mut self) -> Doc<'a> {
        self.line() + self.token() + self.space()
    }

    fn infix(&self, expr: Expr) -> Option<Infix> {
        let (precedence, left, right) = match self.ast[expr].kind {
            ExprKind::Binary(operation, left, right) => (precedence(operation), left, right),
            ExprKind::ShortCircuit {
                decisive: true,
                left,
                right,
            } => (Precedence::Or, left, right),
            ExprKind::ShortCircuit { left, right, .. } => (Precedence::And, left, right),
            _ => return None,
        };
        Some(Infix {
            precedence,
            left,
            right,
        })
    }
}

fn precedence(operation: Operation) -> Precedence {
    match operation {
        Operation::Or => Precedence::BitOr,
        Operation::Xor => Precedence::BitXor,
        Operation::And => Precedence::BitAnd,
        Operation::Shl | Operation::Shr => Precedence::Shift,
        Operation::Add | Operation::Sub => Precedence::Sum,
        Operation::Mul | Operation::Div | Operation::Rem => Precedence::Product,
        _ => Precedence::Comparison,
    }
}
