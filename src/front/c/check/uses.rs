//! Looks at how the text of an OpenMP region uses its variables, which it knows only by name.

use std::collections::BTreeSet;

use lang_c::ast::{
    BinaryOperator, BlockItem, Constant, Expression, MemberOperator, Statement, UnaryOperator,
};
use lang_c::span::{Node, Span as WrittenSpan};
use lang_c::visit::{self, Visit};

use super::operators::is_compound_assignment;
use crate::front::c::read::ReductionOperator;

#[derive(Default)]
pub struct Names<'a> {
    pub used: BTreeSet<&'a String>,
    /// Those that are assigned, or whose address is taken. So may their members be.
    pub changed: BTreeSet<&'a String>,
}

impl<'a> Names<'a> {
    pub fn in_statement(statement: &'a Node<Statement>) -> Names<'a> {
        let mut names = Names::default();
        names.visit_statement(&statement.node, &statement.span);
        names
    }

    fn in_expression(expression: &'a Node<Expression>) -> Names<'a> {
        let mut names = Names::default();
        names.visit_expression(&expression.node, &expression.span);
        names
    }

    fn note_change(&mut self, place: &'a Expression) {
        match place {
            Expression::Identifier(name) => {
                self.changed.insert(&name.node.name);
            }
            Expression::Member(it) if it.node.operator.node == MemberOperator::Direct => {
                self.note_change(&it.node.expression.node);
            }
            _ => {}
        }
    }
}

impl<'a> Visit<'a> for Names<'a> {
    fn visit_expression(&mut self, expression: &'a Expression, span: &'a WrittenSpan) {
        match expression {
            Expression::Identifier(name) => {
                self.used.insert(&name.node.name);
            }
            Expression::UnaryOperator(it) if it.node.operator.node == UnaryOperator::Address => {
                self.note_change(&it.node.operand.node);
            }
            _ if let Some(place) = written_place(expression) => self.note_change(place),
            _ => {}
        }
        visit::visit_expression(self, expression, span);
    }
}

/// Returns the `x` of `x++`, `x = …` and `x OP= …`.
fn written_place(expression: &Expression) -> Option<&Expression> {
    use UnaryOperator::{PostDecrement, PostIncrement, PreDecrement, PreIncrement};
    match expression {
        Expression::UnaryOperator(it) => {
            let is_step = matches!(
                it.node.operator.node,
                PostIncrement | PreIncrement | PostDecrement | PreDecrement
            );
            is_step.then_some(&it.node.operand.node)
        }
        Expression::BinaryOperator(it) => {
            let operator = &it.node.operator.node;
            let assigns = *operator == BinaryOperator::Assign || is_compound_assignment(operator);
            assigns.then_some(&it.node.lhs.node)
        }
        _ => None,
    }
}

/// Returns whether a region uses the variable of a reduction only to update it, or its elements.
/// Such a region cannot tell what total it adds to. Any other expects its thread's own.
pub fn only_updates(region: &Node<Statement>, operator: ReductionOperator, name: &String) -> bool {
    let mut finder = UseFinder {
        operator,
        name,
        has_other_use: false,
    };
    finder.visit_statement(&region.node, &region.span);
    !finder.has_other_use
}

struct UseFinder<'a> {
    operator: ReductionOperator,
    name: &'a String,
    has_other_use: bool,
}

impl UseFinder<'_> {
    /// Matches `x`, `x[i]` and `x[i][j]`.
    fn is_total(&self, place: &Expression) -> bool {
        match place {
            Expression::Identifier(it) => it.node.name == *self.name,
            Expression::BinaryOperator(it) if it.node.operator.node == BinaryOperator::Index => {
                self.is_total(&it.node.lhs.node)
            }
            _ => false,
        }
    }

    fn is_mentioned_in(&self, expression: &Node<Expression>) -> bool {
        Names::in_expression(expression).used.contains(self.name)
    }

    /// Returns the expression of a statement that only writes the total, perhaps in braces.
    fn as_write<'s>(&self, statement: &'s Statement) -> Option<&'s Expression> {
        match statement {
            Statement::Expression(Some(expression)) => {
                let place = written_place(&expression.node)?;
                self.is_total(place).then_some(&expression.node)
            }
            Statement::Compound(items) => match &items[..] {
                [only] if let BlockItem::Statement(inner) = &only.node => {
                    self.as_write(&inner.node)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Matches `x++;`, `x += y;`, `x = x + y;`, `found = 1;` and `if (y > x) x = y;`.
    fn is_update(&self, statement: &Statement) -> bool {
        use ReductionOperator::{And, Max, Min, Or};
        if let Statement::If(it) = statement {
            return matches!(self.operator, Min | Max | And | Or)
                && it.node.else_statement.is_none()
                && self.is_mentioned_in(&it.node.condition)
                && self.as_write(&it.node.then_statement.node).is_some();
        }
        match self.as_write(statement) {
            Some(Expression::BinaryOperator(it))
                if it.node.operator.node == BinaryOperator::Assign =>
            {
                self.is_mentioned_in(&it.node.rhs) || self.decides(&it.node.rhs.node)
            }
            write => write.is_some(),
        }
    }

    /// Matches the 1 that decides an `||`, and the 0 that decides an `&&`.
    fn decides(&self, value: &Expression) -> bool {
        let Expression::Constant(constant) = value else {
            return false;
        };
        let Constant::Integer(integer) = &constant.node else {
            return false;
        };
        matches!(
            (self.operator, &*integer.number),
            (ReductionOperator::Or, "1") | (ReductionOperator::And, "0")
        )
    }
}

impl<'ast> Visit<'ast> for UseFinder<'_> {
    fn visit_statement(&mut self, statement: &'ast Statement, span: &'ast WrittenSpan) {
        if !self.is_update(statement) {
            visit::visit_statement(self, statement, span);
        }
    }

    fn visit_expression(&mut self, expression: &'ast Expression, span: &'ast WrittenSpan) {
        self.has_other_use |= self.is_total(expression);
        visit::visit_expression(self, expression, span);
    }
}
