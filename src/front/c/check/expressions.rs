//! Goes through an expression, and hands each kind to the module that knows it.

use lang_c::ast::{
    BinaryOperator, BinaryOperatorExpression, BlockItem, CastExpression, Expression,
    GenericAssociation, GenericSelection, Identifier, OffsetMember, OffsetOfExpression, Statement,
    UnaryOperator, UnaryOperatorExpression,
};
use lang_c::span::Node;

use super::assignments::Gives;
use super::checker::{Checker, Operand};
use super::conversions::{convert_scalar, truth_as_int};
use super::operators::{both, either, is_compound_assignment, not, operation_of, without_value};
use super::scopes::Symbol;
use crate::base::source::{Diagnostic, Span, nearest};
use crate::base::value::{Operation, ScalarType};
use crate::front::c::errors::{self, Checked, invalid, unsupported};
use crate::front::c::tree::{Block, Expr, ExprKind, Function, Stmt};
use crate::front::c::types::Type;

/// The ways in which an expression is used.
impl Checker<'_> {
    pub fn value(&mut self, expression: &Node<Expression>) -> Checked<Operand> {
        let operand = self.expression(expression)?;
        self.read(operand)
    }

    pub fn condition(&mut self, expression: &Node<Expression>) -> Checked<Expr> {
        let operand = self.expression(expression)?;
        self.as_truth(operand)
    }

    pub fn integer_constant(&mut self, expression: &Node<Expression>) -> Checked<i128> {
        match self.value(expression)?.expr.as_constant() {
            Some(constant) if !constant.ty.is_float() => Ok(constant.ty.integer(constant.word)),
            _ => Err(invalid(
                self.span(expression),
                "an integer constant is needed here",
            )),
        }
    }

    /// Returns an expression that is there only for its effects. Its calls then need no result.
    pub fn effect(&mut self, expression: &Node<Expression>) -> Checked<Stmt> {
        let nothing = Block::default;
        let only = |statement: Stmt| Block::of(vec![statement]);
        match &expression.node {
            Expression::Comma(parts) => {
                let effects: Checked<Vec<Stmt>> = parts.iter().map(|it| self.effect(it)).collect();
                return Ok(Stmt::Block(Block::of(effects?)));
            }
            Expression::Conditional(choice) => {
                let condition = self.condition(&choice.node.condition)?;
                let then = only(self.effect(&choice.node.then_expression)?);
                let otherwise = only(self.effect(&choice.node.else_expression)?);
                return Ok(Stmt::If(condition, then, otherwise));
            }
            Expression::BinaryOperator(it) if is_logical(&it.node.operator.node) => {
                let left = self.condition(&it.node.lhs)?;
                let right = only(self.effect(&it.node.rhs)?);
                return Ok(match it.node.operator.node {
                    BinaryOperator::LogicalAnd => Stmt::If(left, right, nothing()),
                    _ => Stmt::If(left, nothing(), right),
                });
            }
            _ => {}
        }
        let mut expr = self.value(expression)?.expr;
        if let ExprKind::Call(call) = &mut *expr.kind {
            call.result = Type::Void;
        }
        Ok(Stmt::Expr(expr))
    }
}

/// The kinds of expression.
impl Checker<'_> {
    pub fn expression(&mut self, expression: &Node<Expression>) -> Checked<Operand> {
        let span = self.span(expression);
        match &expression.node {
            Expression::Identifier(name) => self.name(name),
            Expression::Constant(constant) => self.constant(constant),
            Expression::StringLiteral(literal) => {
                Ok(self.string(self.string_bytes(literal)?, span))
            }
            Expression::GenericSelection(selection) => self.generic(&selection.node, span),
            Expression::Member(member) => self.member(&member.node),
            Expression::Call(call) => self.call(call),
            Expression::CompoundLiteral(literal) => {
                let ty = self.type_name(&literal.node.type_name)?;
                self.compound_literal(ty, &literal.node.initializer_list, span)
            }
            Expression::SizeOfTy(operand) => {
                let ty = self.type_name(&operand.node.0)?;
                self.size_of(&ty, span)
            }
            Expression::SizeOfVal(operand) => {
                let ty = self.expression(&operand.node.0)?.ty;
                self.size_of(&ty, span)
            }
            Expression::AlignOf(operand) => {
                let ty = self.type_name(&operand.node.0)?;
                Ok(size(
                    self.program.structs.layout(ty.element(), span)?.alignment,
                    span,
                ))
            }
            Expression::UnaryOperator(unary) => self.unary_expression(&unary.node),
            Expression::Cast(cast) => self.cast(&cast.node, span),
            Expression::BinaryOperator(binary) => self.binary_expression(&binary.node),
            Expression::Conditional(choice) => {
                let condition = self.condition(&choice.node.condition)?;
                let then = self.expression(&choice.node.then_expression)?;
                let otherwise = self.expression(&choice.node.else_expression)?;
                self.conditional(condition, then, otherwise, span)
            }
            Expression::Comma(parts) => {
                let (last, earlier) = parts.split_last().expect("a comma has operands");
                let effects: Checked<Vec<Stmt>> =
                    earlier.iter().map(|it| self.effect(it)).collect();
                let last = self.value(last)?;
                Ok(Operand::value(
                    Expr::after(effects?, Some(last.expr), span),
                    last.ty,
                ))
            }
            Expression::OffsetOf(offset) => self.offset_of(&offset.node, span),
            Expression::VaArg(_) => Err(unsupported(span, errors::VARIADIC)),
            Expression::Statement(statement) => self.statement_expression(statement, span),
        }
    }

    fn name(&mut self, name: &Node<Identifier>) -> Checked<Operand> {
        let span = self.span(name);
        let text = name.node.name.as_str();
        match self.scopes.find(text) {
            Some(&Symbol::Variable(variable)) => Ok(self.variable(variable, span)),
            Some(&Symbol::Indirect(variable)) => {
                self.dereference(self.variable(variable, span), span)
            }
            Some(&Symbol::Function(function)) => Ok(self.function_operand(function, span)),
            Some(&Symbol::Enumerator(value)) => {
                let constant = Expr::new(ExprKind::Constant(value), span);
                Ok(Operand::value(constant, Type::Scalar(value.ty)))
            }
            Some(Symbol::Typedef(_)) => Err(invalid(span, format!("`{text}` is a type"))),
            Some(Symbol::Broken(error)) => Err(error.clone()),
            None if let Some(function) = &self.function
                && ["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"].contains(&text) =>
            {
                let own_name = self.program.functions[function.id].name.clone();
                Ok(self.string(own_name.into_bytes(), span))
            }
            None => {
                let mut error =
                    Diagnostic::error("unknown-name", format!("`{text}` is not declared"));
                if let Some(meant) = nearest(text, self.scopes.names()) {
                    error = error.help(format!("did you mean `{meant}`?"));
                }
                Err(Box::new(error.label(span, "used here")))
            }
        }
    }

    pub fn function_operand(&self, function: Function, span: Span) -> Operand {
        let ty = Type::Function(self.program.functions[function].ty.clone());
        Operand::place(Expr::new(ExprKind::Function(function), span), ty)
    }

    fn unary_expression(&mut self, unary: &UnaryOperatorExpression) -> Checked<Operand> {
        use Operation::{Add, Neg, Not, Sub};
        let span = self.span(&unary.operator);
        let operand = self.expression(&unary.operand)?;
        match unary.operator.node {
            UnaryOperator::PostIncrement => self.step(operand, Add, Gives::Old, span),
            UnaryOperator::PostDecrement => self.step(operand, Sub, Gives::Old, span),
            UnaryOperator::PreIncrement => self.step(operand, Add, Gives::New, span),
            UnaryOperator::PreDecrement => self.step(operand, Sub, Gives::New, span),
            UnaryOperator::Address => self.address_of(operand, span),
            UnaryOperator::Indirection => self.dereference(operand, span),
            UnaryOperator::Plus => self.unary(None, operand, span),
            UnaryOperator::Minus => self.unary(Some(Neg), operand, span),
            UnaryOperator::Complement => self.unary(Some(Not), operand, span),
            UnaryOperator::Negate => Ok(truth_as_int(not(self.as_truth(operand)?))),
        }
    }

    fn binary_expression(&mut self, binary: &BinaryOperatorExpression) -> Checked<Operand> {
        let span = self.span(&binary.operator);
        let operator = &binary.operator.node;
        if *operator == BinaryOperator::Index {
            return self.subscript(&binary.lhs, &binary.rhs, span);
        }
        let left = self.expression(&binary.lhs)?;
        let right = self.expression(&binary.rhs)?;
        match operation_of(operator) {
            Some(operation) if is_compound_assignment(operator) => {
                self.update(left, operation, right, Gives::New, span)
            }
            Some(operation) => self.binary(operation, left, right, span),
            None if is_logical(operator) => {
                let (left, right) = (self.as_truth(left)?, self.as_truth(right)?);
                Ok(truth_as_int(match operator {
                    BinaryOperator::LogicalAnd => both(left, right, span),
                    _ => either(left, right, span),
                }))
            }
            None => self.assign(left, right, span),
        }
    }

    fn cast(&mut self, cast: &CastExpression, span: Span) -> Checked<Operand> {
        let ty = self.type_name(&cast.type_name)?;
        let dimensions = std::mem::take(&mut self.dimension_statements);
        if ty == Type::Void {
            let effect = self.effect(&cast.expression)?;
            return Ok(Operand::value(Expr::after(vec![effect], None, span), ty));
        }
        let operand = self.expression(&cast.expression)?;
        let converted = self.convert(operand, &ty)?.expr;
        Ok(Operand::value(
            Expr::after(dimensions, Some(converted), span),
            ty,
        ))
    }

    fn size_of(&mut self, ty: &Type, span: Span) -> Checked<Operand> {
        let element = self.program.structs.layout(ty.element(), span)?.bytes;
        let count = convert_scalar(
            self.element_count(ty, span)?,
            ScalarType::I64,
            ScalarType::U64,
        );
        let bytes = Expr::compute(Operation::Mul, vec![count, size(element, span).expr], span);
        let dimensions = std::mem::take(&mut self.dimension_statements);
        Ok(Operand::value(
            Expr::after(dimensions, Some(bytes), span),
            Type::SIZE,
        ))
    }

    fn offset_of(&mut self, written: &OffsetOfExpression, span: Span) -> Checked<Operand> {
        let mut ty = self.type_name(&written.type_name)?;
        let mut bytes: u64 = 0;
        let first = OffsetMember::Member(written.designator.node.base.clone());
        let rest = written.designator.node.members.iter().map(|it| &it.node);
        for step in std::iter::once(&first).chain(rest) {
            match (step, ty.clone()) {
                (OffsetMember::Index(index), Type::Array(row, _)) => {
                    let index = self.integer_constant(index)? as u64;
                    bytes =
                        bytes.wrapping_add(index.wrapping_mul(self.program.structs.bytes(&row)));
                    ty = Type::clone(&row);
                }
                (OffsetMember::Member(name), outer) => {
                    let path = self.member_path(&outer, name)?;
                    for member in self.program.structs.along(&outer, &path) {
                        bytes = bytes.wrapping_add(member.offset);
                        ty = member.ty.clone();
                    }
                }
                _ => return Err(invalid(span, "this names no member")),
            }
        }
        Ok(size(bytes, span))
    }

    /// Types that are one here but several in C cannot be told apart, so they are refused.
    fn generic(&mut self, selection: &GenericSelection, span: Span) -> Checked<Operand> {
        let ty = self.value(&selection.expression)?.ty;
        if matches!(ty, Type::Pointer(_) | Type::CHAR | Type::LONG | Type::SIZE) {
            return Err(unsupported(span, errors::GENERIC));
        }
        let mut chosen = None;
        for association in &selection.associations {
            match &association.node {
                GenericAssociation::Type(it) if self.type_name(&it.node.type_name)? == ty => {
                    return self.expression(&it.node.expression);
                }
                GenericAssociation::Type(_) => {}
                GenericAssociation::Default(expression) => chosen = Some(expression),
            }
        }
        let missing = || {
            invalid(
                span,
                format!("there is no choice for `{}`", self.describe(&ty)),
            )
        };
        self.expression(chosen.ok_or_else(missing)?)
    }

    /// GNU's `({ statements; value; })`.
    fn statement_expression(&mut self, written: &Node<Statement>, span: Span) -> Checked<Operand> {
        let (Statement::Compound(items), Some(_)) = (&written.node, &self.function) else {
            return Err(invalid(
                span,
                "outside a function, there can be no statements",
            ));
        };
        let (value, items) = match items.split_last() {
            Some((last, earlier))
                if let BlockItem::Statement(last) = &last.node
                    && let Statement::Expression(Some(value)) = &last.node =>
            {
                (Some(value), earlier)
            }
            _ => (None, &items[..]),
        };
        let mut statements = Vec::new();
        self.scopes.enter();
        self.block_items(items, &mut statements);
        let value = value.map(|it| self.value(it)).transpose();
        // The value may be a structure among the variables, so they live on.
        for variable in self.scopes.leave() {
            self.scopes.add_variable(variable);
        }
        let mut block = Block::of(statements);
        self.remove_gotos(&mut block)
            .map_err(|_| unsupported(span, errors::JUMP_IN_EXPRESSION))?;
        let (value, ty) = value?.map_or((None, Type::Void), |it| (Some(it.expr), it.ty));
        let expr = Expr::new(ExprKind::Block(block, value), span);
        Ok(Operand::value(
            if ty == Type::Void {
                without_value(expr)
            } else {
                expr
            },
            ty,
        ))
    }
}

fn is_logical(operator: &BinaryOperator) -> bool {
    matches!(
        operator,
        BinaryOperator::LogicalAnd | BinaryOperator::LogicalOr
    )
}

fn size(bytes: u64, span: Span) -> Operand {
    Operand::value(Expr::constant(ScalarType::U64, bytes, span), Type::SIZE)
}
