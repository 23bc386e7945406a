//! Makes the nodes of the syntax tree. The actions of `grammar/language.lalrpop` call it.
//!
//! It works out each node's `span` and `place`, and reads literals. A malformed literal does not
//! stop the parser: it is reported here and becomes an `Error` node.

use super::ast::{
    Ast, ClosureParameter, Expr, ExprKind, ExprNode, Loop, Name, Pattern, Statement, TypeExpr,
    TypeKind, TypeNode,
};
use super::literal::{self, Malformed, Number};
use super::token::{Token, TokenKind};
use crate::base::source::{Diagnostic, Span};
use crate::base::value::{Operation, ScalarType};

pub struct TreeBuilder<'a> {
    pub ast: &'a mut Ast,
    pub text: &'a str,
    /// The errors in literals.
    pub errors: Vec<Diagnostic>,
}

impl TreeBuilder<'_> {
    pub fn name(&self, token: Token) -> Name {
        Name {
            text: token.text(self.text).into(),
            span: token.span,
        }
    }

    /// A pattern that binds a new local.
    pub fn binder(&mut self, name: Name) -> Pattern {
        Pattern::Bind(self.ast.locals.push(name))
    }

    pub fn ty(&mut self, span: Span, kind: TypeKind) -> TypeExpr {
        self.ast.types.push(TypeNode { span, kind })
    }

    pub fn named_type(&mut self, name: Name) -> TypeExpr {
        self.ty(name.span, TypeKind::Named(name))
    }

    /// Types in parentheses: a tuple, unless there is exactly one.
    pub fn parenthesised_type(&mut self, span: Span, parts: Vec<TypeExpr>) -> TypeExpr {
        match parts[..] {
            [only] => only,
            _ => self.ty(span, TypeKind::Tuple(parts)),
        }
    }

    /// `head` spans `fn(…)`.
    pub fn function_type(
        &mut self,
        head: Span,
        parameters: Vec<TypeExpr>,
        result: Option<TypeExpr>,
    ) -> TypeExpr {
        let span = result.map_or(head, |result| head.to(self.ast.types[result].span));
        self.ty(span, TypeKind::Function { parameters, result })
    }

    fn push(&mut self, span: Span, place: Span, kind: ExprKind) -> Expr {
        self.ast.exprs.push(ExprNode { span, place, kind })
    }

    /// An expression with no operator, whose place is its whole span.
    pub fn expr(&mut self, span: Span, kind: ExprKind) -> Expr {
        self.push(span, span, kind)
    }

    /// An expression that runs from a keyword or an operator to the end of `last`.
    fn prefix(&mut self, operator: Span, last: Expr, kind: ExprKind) -> Expr {
        self.push(operator.to(self.ast[last].span), operator, kind)
    }

    fn infix(&mut self, left: Expr, operator: Token, right: Expr, kind: ExprKind) -> Expr {
        let span = self.ast[left].span.to(self.ast[right].span);
        self.push(span, operator.span, kind)
    }

    /// An expression such as `f(x)`, where `suffix` spans what follows the operand.
    pub fn postfix(&mut self, operand: Expr, suffix: Span, kind: ExprKind) -> Expr {
        self.push(self.ast[operand].span.to(suffix), suffix, kind)
    }

    fn report_malformed(&mut self, token: Token, malformed: Malformed) -> ExprKind {
        let error = Diagnostic::error("malformed-literal", malformed.message)
            .label(token.span, "here")
            .help(malformed.help);
        self.errors.push(error);
        ExprKind::Error
    }

    pub fn literal(&mut self, token: Token) -> Expr {
        let text = token.text(self.text);
        let kind = match token.kind {
            TokenKind::Number => Number::parse(text).map(ExprKind::Number),
            TokenKind::Character => literal::parse_character(text).map(ExprKind::Number),
            TokenKind::String => literal::parse_string(text).map(ExprKind::String),
            _ => Ok(ExprKind::Bool(text == "true")),
        };
        let kind = kind.unwrap_or_else(|malformed| self.report_malformed(token, malformed));
        self.expr(token.span, kind)
    }

    /// Expressions in parentheses: a tuple, unless there is exactly one. Parentheses around one
    /// expression make no node, and only widen its span.
    pub fn parenthesised(&mut self, span: Span, parts: Vec<Expr>) -> Expr {
        let [only] = parts[..] else {
            return self.expr(span, ExprKind::Tuple(parts));
        };
        self.ast.exprs[only].span = span;
        only
    }

    /// `tuple.0`
    pub fn part(&mut self, tuple: Expr, dot: Token, number: Token) -> Expr {
        let text = number.text(self.text);
        let position = Number::parse(text)
            .ok()
            .filter(|number| number.suffix.is_none())
            .and_then(|number| number.word(ScalarType::U32));
        let kind = match position {
            Some(position) => ExprKind::Part(tuple, position as usize),
            None => {
                let malformed = Malformed {
                    message: format!("`{text}` is not the number of a part"),
                    help: "the parts of a tuple are `t.0`, `t.1` and so on".into(),
                };
                self.report_malformed(number, malformed)
            }
        };
        self.postfix(tuple, dot.to(number), kind)
    }

    /// `-operand` or `!operand`. A minus directly before a number becomes part of the literal, so
    /// that `-128` fits an `i8` although `128` does not.
    pub fn unary(&mut self, operator: Token, operand: Expr) -> Expr {
        let node = &self.ast[operand];
        let is_minus = operator.kind == TokenKind::Minus;
        let is_parenthesised = node.span != node.place;
        if is_minus
            && !is_parenthesised
            && let ExprKind::Number(mut number) = node.kind
            && !number.negative
        {
            number.negative = true;
            return self.expr(operator.span.to(node.span), ExprKind::Number(number));
        }
        let operation = if is_minus {
            Operation::Neg
        } else {
            Operation::Not
        };
        self.prefix(operator.span, operand, ExprKind::Unary(operation, operand))
    }

    pub fn binary(&mut self, left: Expr, operator: Token, right: Expr) -> Expr {
        let kind = match operator.kind.binary_operation() {
            Some(operation) => ExprKind::Binary(operation, left, right),
            None => ExprKind::ShortCircuit {
                decisive: operator.kind == TokenKind::OrOr,
                left,
                right,
            },
        };
        self.infix(left, operator, right, kind)
    }

    pub fn cast(&mut self, operand: Expr, keyword: Token, target: Name) -> Expr {
        let suffix = keyword.span.to(target.span);
        let target = self.named_type(target);
        self.postfix(operand, suffix, ExprKind::Cast(operand, target))
    }

    pub fn store(&mut self, target: Expr, operator: Token, value: Expr) -> Expr {
        let operation = match operator.kind {
            TokenKind::CompoundAssign(operation) => Some(operation),
            _ => None,
        };
        let kind = ExprKind::Store {
            target,
            operation,
            value,
        };
        self.infix(target, operator, value, kind)
    }

    pub fn closure(&mut self, bar: Span, parameters: Vec<ClosureParameter>, body: Expr) -> Expr {
        self.prefix(bar, body, ExprKind::Closure { parameters, body })
    }

    pub fn block(
        &mut self,
        span: Span,
        mut statements: Vec<Statement>,
        tail: Option<Expr>,
    ) -> Expr {
        let value = tail.or_else(|| self.take_last_as_value(&mut statements));
        self.expr(span, ExprKind::Block { statements, value })
    }

    /// Removes the last statement if it is really the block's value.
    ///
    /// The grammar reads a final `if`, loop or block as a statement. A final statement that could
    /// not be read may have been the value too, and taking it so avoids a second error.
    fn take_last_as_value(&self, statements: &mut Vec<Statement>) -> Option<Expr> {
        let value = match *statements.last()? {
            Statement::Unit(last) => last,
            Statement::Discard(last) if matches!(self.ast[last].kind, ExprKind::Error) => last,
            _ => return None,
        };
        statements.pop();
        Some(value)
    }

    pub fn if_expr(
        &mut self,
        keyword: Span,
        condition: Expr,
        then: Expr,
        otherwise: Option<Expr>,
    ) -> Expr {
        let kind = ExprKind::If {
            condition,
            then,
            otherwise,
        };
        self.prefix(keyword, otherwise.unwrap_or(then), kind)
    }

    pub fn loop_expr(&mut self, keyword: Span, parts: Loop) -> Expr {
        self.prefix(keyword, parts.body, ExprKind::Loop(Box::new(parts)))
    }
}
