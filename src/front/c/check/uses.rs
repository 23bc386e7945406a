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
    /// Those that are assigned or have their address taken, as a whole or in a member.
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

/// What a region does with the variable of a reduction, or with its elements.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// It only updates the total, and so cannot tell what that is.
    Updates,
    /// It only writes `x = 1;`, or only `x = 0;`.
    SetsFlag(bool),
    /// It reads or overwrites the total, and expects that to be its thread's own.
    Other,
}

impl Use {
    pub fn of(region: &Node<Statement>, operator: ReductionOperator, name: &String) -> Use {
        let mut finder = UseFinder {
            operator,
            name,
            found: None,
        };
        finder.visit_statement(&region.node, &region.span);
        finder.found.unwrap_or(Use::Updates)
    }
}

struct UseFinder<'a> {
    operator: ReductionOperator,
    name: &'a String,
    found: Option<Use>,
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

    /// Matches `x++;`, `x += y;`, `x = x + y;`, `if (y > x) x = y;` and `x = 1;`.
    fn use_in(&self, statement: &Statement) -> Option<Use> {
        use ReductionOperator::{And, Max, Min, Or};
        if let Statement::If(it) = statement {
            let is_guarded_update = matches!(self.operator, Min | Max | And | Or)
                && it.node.else_statement.is_none()
                && self.is_mentioned_in(&it.node.condition)
                && self.as_write(&it.node.then_statement.node).is_some();
            return is_guarded_update.then_some(Use::Updates);
        }
        let Some(value) = assigned_value(self.as_write(statement)?) else {
            return Some(Use::Updates);
        };
        Some(match (self.operator, as_flag(&value.node)) {
            // These are the same as `x = x || 1` and `x = x && 0`.
            (Or, Some(true)) | (And, Some(false)) => Use::Updates,
            (_, Some(flag)) => Use::SetsFlag(flag),
            _ if self.is_mentioned_in(value) => Use::Updates,
            _ => Use::Other,
        })
    }

    fn note(&mut self, new: Use) {
        let is_like_the_others = self.found.is_none_or(|old| old == new);
        self.found = Some(if is_like_the_others { new } else { Use::Other });
    }
}

impl<'ast> Visit<'ast> for UseFinder<'_> {
    fn visit_statement(&mut self, statement: &'ast Statement, span: &'ast WrittenSpan) {
        match self.use_in(statement) {
            Some(found) => self.note(found),
            None => visit::visit_statement(self, statement, span),
        }
    }

    fn visit_expression(&mut self, expression: &'ast Expression, span: &'ast WrittenSpan) {
        if self.is_total(expression) {
            self.note(Use::Other);
        }
        visit::visit_expression(self, expression, span);
    }
}

/// Returns the `y` of `x = y`.
fn assigned_value(write: &Expression) -> Option<&Node<Expression>> {
    match write {
        Expression::BinaryOperator(it) if it.node.operator.node == BinaryOperator::Assign => {
            Some(&it.node.rhs)
        }
        _ => None,
    }
}

/// Matches the literals 0 and 1.
fn as_flag(value: &Expression) -> Option<bool> {
    let Expression::Constant(constant) = value else {
        return None;
    };
    match &constant.node {
        Constant::Integer(it) if &*it.number == "0" => Some(false),
        Constant::Integer(it) if &*it.number == "1" => Some(true),
        _ => None,
    }
}
