//! Builds the tree's nodes for the grammar.

use super::ast::*;
use super::literal::{self, Malformed, Number};
use super::token::{Kind, Token};
use crate::base::source::{Diagnostic, Span};
use crate::base::value::Operation;

pub struct Actions<'a> {
    pub ast: &'a mut Ast,
    pub text: &'a str,
    pub mistakes: Vec<Diagnostic>,
}

impl Actions<'_> {
    pub fn name(&self, token: Token) -> Name {
        Name {
            text: token.text(self.text).into(),
            span: token.span,
        }
    }

    pub fn binder(&mut self, name: Name) -> Pattern {
        Pattern::Bind(self.ast.locals.push(name))
    }

    pub fn ty(&mut self, span: Span, kind: TypeKind) -> TypeExpr {
        self.ast.types.push(TypeNode { span, kind })
    }

    pub fn named_type(&mut self, name: Name) -> TypeExpr {
        self.ty(name.span, TypeKind::Named(name))
    }

    pub fn tuple_type(&mut self, span: Span, parts: Vec<TypeExpr>) -> TypeExpr {
        if parts.len() == 1 {
            parts[0]
        } else {
            self.ty(span, TypeKind::Tuple(parts))
        }
    }

    pub fn function_type(
        &mut self,
        head: Span,
        parameters: Vec<TypeExpr>,
        result: Option<TypeExpr>,
    ) -> TypeExpr {
        let span = result.map_or(head, |result| head.to(self.ast.types[result].span));
        self.ty(span, TypeKind::Function { parameters, result })
    }

    fn placed(&mut self, span: Span, place: Span, kind: ExprKind) -> Expr {
        self.ast.exprs.push(ExprNode { span, place, kind })
    }

    pub fn expr(&mut self, span: Span, kind: ExprKind) -> Expr {
        self.placed(span, span, kind)
    }

    /// An expression that starts with the keyword or operator at `first`.
    fn prefix(&mut self, first: Span, last: Expr, kind: ExprKind) -> Expr {
        self.placed(first.to(self.ast[last].span), first, kind)
    }

    fn infix(&mut self, left: Expr, operator: Token, right: Expr, kind: ExprKind) -> Expr {
        self.placed(
            self.ast[left].span.to(self.ast[right].span),
            operator.span,
            kind,
        )
    }

    pub fn postfix(&mut self, operand: Expr, place: Span, kind: ExprKind) -> Expr {
        self.placed(self.ast[operand].span.to(place), place, kind)
    }

    fn malformed(&mut self, token: Token, Malformed(message, help): Malformed) -> ExprKind {
        self.mistakes.push(
            Diagnostic::error("malformed-literal", message)
                .label(token.span, "here")
                .help(help),
        );
        ExprKind::Error
    }

    pub fn literal(&mut self, token: Token) -> Expr {
        let text = token.text(self.text);
        let kind = match token.kind {
            Kind::Number => Number::parse(text).map(ExprKind::Number),
            Kind::Character => literal::character(text).map(ExprKind::Number),
            Kind::String => literal::string(text).map(ExprKind::String),
            _ => Ok(ExprKind::Truth(text == "true")),
        };
        let kind = kind.unwrap_or_else(|malformed| self.malformed(token, malformed));
        self.expr(token.span, kind)
    }

    pub fn tuple(&mut self, span: Span, parts: Vec<Expr>) -> Expr {
        let [only] = parts[..] else {
            return self.expr(span, ExprKind::Tuple(parts));
        };
        self.ast.exprs[only].span = span;
        only
    }

    pub fn part(&mut self, tuple: Expr, dot: Token, number: Token) -> Expr {
        let text = number.text(self.text);
        let plain = Number::parse(text)
            .ok()
            .filter(|number| number.suffix.is_none());
        let kind = match plain.and_then(|number| number.word(crate::base::value::ScalarType::U32)) {
            Some(position) => ExprKind::Part(tuple, position as usize),
            None => {
                let help = "the parts of a tuple are `t.0`, `t.1` and so on".into();
                self.malformed(
                    number,
                    Malformed(format!("`{text}` is not the number of a part"), help),
                )
            }
        };
        self.postfix(tuple, dot.to(number), kind)
    }

    /// A minus directly before a number is part of it.
    pub fn unary(&mut self, operator: Token, operand: Expr) -> Expr {
        let node = &self.ast[operand];
        match (operator.kind, &node.kind) {
            (Kind::Minus, &ExprKind::Number(mut number))
                if !number.negative && node.span == node.place =>
            {
                number.negative = true;
                self.expr(operator.span.to(node.span), ExprKind::Number(number))
            }
            (Kind::Minus, _) => self.prefix(
                operator.span,
                operand,
                ExprKind::Unary(Operation::Neg, operand),
            ),
            _ => self.prefix(
                operator.span,
                operand,
                ExprKind::Unary(Operation::Not, operand),
            ),
        }
    }

    pub fn binary(&mut self, left: Expr, operator: Token, right: Expr) -> Expr {
        let kind = match operator.kind.operation() {
            Some(operation) => ExprKind::Binary(operation, left, right),
            None => ExprKind::Lazy {
                decisive: operator.kind == Kind::OrElse,
                left,
                right,
            },
        };
        self.infix(left, operator, right, kind)
    }

    pub fn cast(&mut self, operand: Expr, keyword: Token, target: Name) -> Expr {
        let place = keyword.span.to(target.span);
        let target = self.named_type(target);
        self.postfix(operand, place, ExprKind::Cast(operand, target))
    }

    pub fn store(&mut self, target: Expr, operator: Token, value: Expr) -> Expr {
        let operation = if let Kind::Update(operation) = operator.kind {
            Some(operation)
        } else {
            None
        };
        self.infix(
            target,
            operator,
            value,
            ExprKind::Store {
                target,
                operation,
                value,
            },
        )
    }

    pub fn closure(
        &mut self,
        first: Span,
        parameters: Vec<(Pattern, Option<TypeExpr>)>,
        body: Expr,
    ) -> Expr {
        self.prefix(first, body, ExprKind::Closure { parameters, body })
    }

    /// A last statement that is blocky, or that could not be read, is the block's value.
    pub fn block(
        &mut self,
        span: Span,
        mut statements: Vec<Statement>,
        mut value: Option<Expr>,
    ) -> Expr {
        if value.is_none() {
            value = match statements.last() {
                Some(&Statement::Unit(last)) => Some(last),
                Some(&Statement::Discard(last))
                    if matches!(self.ast[last].kind, ExprKind::Error) =>
                {
                    Some(last)
                }
                _ => None,
            };
            statements.truncate(statements.len() - usize::from(value.is_some()));
        }
        self.expr(span, ExprKind::Block { statements, value })
    }

    pub fn branch(
        &mut self,
        keyword: Span,
        condition: Expr,
        then: Expr,
        otherwise: Option<Expr>,
    ) -> Expr {
        self.prefix(
            keyword,
            otherwise.unwrap_or(then),
            ExprKind::If {
                condition,
                then,
                otherwise,
            },
        )
    }

    pub fn repeat(
        &mut self,
        keyword: Span,
        state: Option<Binding>,
        each: Option<Each>,
        condition: Option<Expr>,
        body: Expr,
    ) -> Expr {
        self.prefix(
            keyword,
            body,
            ExprKind::Loop(Box::new(Loop {
                state,
                each,
                condition,
                body,
            })),
        )
    }
}
