//! Writes `for`, `while` and `do` as one kind of loop, which only a `Leave` ends.
//!
//! ```text
//! for (start; test; step) body    =>    start; done: loop { if !test { leave done }
//!                                                           next: { body }
//!                                                           step }
//! ```
//!
//! `break` leaves `done`, and `continue` leaves `next`.

use lang_c::ast::{Expression, ForInitializer, Statement};
use lang_c::span::{Node, Span as WrittenSpan};

use super::checker::Checker;
use super::operators::not;
use crate::base::value::{Operation, ScalarType};
use crate::front::c::errors::Checked;
use crate::front::c::read::ReductionOperator;
use crate::front::c::tree::{Block, Expr, Label, Loop, Stmt};
use crate::front::c::types::Type;

/// What pragmas say of a loop.
#[derive(Clone, Default)]
pub struct LoopHints {
    pub unroll: Option<u32>,
    /// How many nested loops, from this one inwards, have independent iterations.
    pub parallel_depth: u32,
    /// How many nested loops, from this one inwards, one OpenMP directive is about.
    pub depth: u32,
    /// The arrays of which each iteration of the innermost of those has its own copy.
    pub private_arrays: Vec<String>,
    pub reductions: Vec<(ReductionOperator, String)>,
    /// What keeps the iterations in order after all.
    pub in_order: Option<String>,
}

/// The parts that any of C's loops may have.
struct Parts<'a> {
    keyword: &'static str,
    start: Option<&'a ForInitializer>,
    test_before: Option<&'a Node<Expression>>,
    body: &'a Node<Statement>,
    step: Option<&'a Node<Expression>>,
    test_after: Option<&'a Node<Expression>>,
}

impl<'a> Parts<'a> {
    fn of(statement: &'a Statement) -> Parts<'a> {
        let only_body = |keyword: &'static str, body: &'a Node<Statement>| Parts {
            keyword,
            start: None,
            test_before: None,
            body,
            step: None,
            test_after: None,
        };
        match statement {
            Statement::While(it) => Parts {
                test_before: Some(&it.node.expression),
                ..only_body("while", &it.node.statement)
            },
            Statement::DoWhile(it) => Parts {
                test_after: Some(&it.node.expression),
                ..only_body("do", &it.node.statement)
            },
            Statement::For(it) => Parts {
                start: Some(&it.node.initializer.node),
                test_before: it.node.condition.as_deref(),
                step: it.node.step.as_deref(),
                ..only_body("for", &it.node.statement)
            },
            _ => unreachable!("the statement is a loop"),
        }
    }
}

/// Returns the `for` that a statement is, or that is alone in its braces.
pub fn nested_for(statement: &Node<Statement>) -> Option<&Node<Statement>> {
    match &statement.node {
        Statement::For(_) => Some(statement),
        Statement::Labeled(labelled) => nested_for(&labelled.node.statement),
        Statement::Compound(items) => match &items[..] {
            [only] if let lang_c::ast::BlockItem::Statement(inner) = &only.node => {
                nested_for(inner)
            }
            _ => None,
        },
        _ => None,
    }
}

impl Checker<'_> {
    pub fn loop_statement(&mut self, statement: &Node<Statement>, hints: LoopHints) -> Stmt {
        let parts = Parts::of(&statement.node);
        let start = statement.span.start;
        let keyword = self
            .unit
            .span(WrittenSpan::span(start, start + parts.keyword.len()));
        let done = self.new_label();
        Stmt::Block(self.scoped(|this, out| {
            match parts.start {
                Some(ForInitializer::Expression(it)) => out.push(this.effect(it)?),
                Some(ForInitializer::Declaration(it)) => this.declaration(it, out),
                _ => {}
            }
            let looping = Loop {
                site: this.new_site(),
                keyword,
                body: this.scoped(|this, out| this.iteration(&parts, done, &hints, out)),
                is_parallel: hints.parallel_depth > 0,
                unroll: hints.unroll,
            };
            out.push(Stmt::Labelled(done, Block::of(vec![Stmt::Loop(looping)])));
            Ok(())
        }))
    }

    /// Returns a loop that the source does not have. `build` is given its counter, an `i64` that
    /// goes from 0 to below `count`.
    pub fn counted_loop(
        &mut self,
        count: Expr,
        build: impl FnOnce(&mut Self, &Expr, &mut Vec<Stmt>) -> Checked<()>,
    ) -> Stmt {
        let span = count.span;
        let done = self.new_label();
        Stmt::Block(self.scoped(|this, out| {
            let counter = this.new_temporary(Type::LONG);
            let index = this.get(counter, span);
            let is_done = Expr::compute(Operation::Ge, vec![index.clone(), count], span);
            let leave = Block::of(vec![Stmt::Leave(done)]);
            let mut body = vec![Stmt::If(is_done, leave, Block::default())];
            build(this, &index, &mut body)?;
            let one = Expr::constant(ScalarType::I64, 1, span);
            let next = Expr::compute(Operation::Add, vec![index, one], span);
            body.push(this.set(counter, next));
            let looping = Loop {
                site: this.new_site(),
                keyword: span,
                body: Block::of(body),
                is_parallel: false,
                unroll: None,
            };
            out.push(Stmt::Labelled(done, Block::of(vec![Stmt::Loop(looping)])));
            Ok(())
        }))
    }

    fn iteration(
        &mut self,
        parts: &Parts,
        done: Label,
        hints: &LoopHints,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        self.test(parts.test_before, done, out)?;
        // The statements join the loop's own, so that lowering can find the last exit among them.
        let body = self.loop_body(parts.body, done, hints);
        body.variables
            .iter()
            .for_each(|&it| self.scopes.add_variable(it));
        out.extend(body.statements);
        if let Some(step) = parts.step {
            out.push(self.effect(step)?);
        }
        self.test(parts.test_after, done, out)
    }

    fn test(
        &mut self,
        test: Option<&Node<Expression>>,
        done: Label,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        if let Some(test) = test {
            let leave = Block::of(vec![Stmt::Leave(done)]);
            out.push(Stmt::If(
                not(self.condition(test)?),
                leave,
                Block::default(),
            ));
        }
        Ok(())
    }

    fn loop_body(&mut self, body: &Node<Statement>, done: Label, hints: &LoopHints) -> Block {
        if let Some(inner) = nested_for(body).filter(|_| hints.depth > 1) {
            let inner_hints = LoopHints {
                unroll: None,
                parallel_depth: hints.parallel_depth.saturating_sub(1),
                depth: hints.depth - 1,
                ..hints.clone()
            };
            return Block::of(vec![self.loop_statement(inner, inner_hints)]);
        }
        let next = self.new_label();
        let outer_break = self.state().break_label.replace(done);
        let outer_continue = self.state().continue_label.replace(next);
        let block = self.scoped(|this, out| {
            let span = this.span(body);
            for name in &hints.private_arrays {
                this.shadow(name, span, out)?;
            }
            let combining = this.start_parts(&hints.reductions, span, out)?;
            let block = this.block_of(body);
            if this.state().left.contains(&next) {
                out.push(Stmt::Labelled(next, block));
            } else {
                block
                    .variables
                    .iter()
                    .for_each(|&it| this.scopes.add_variable(it));
                out.extend(block.statements);
            }
            out.extend(combining);
            Ok(())
        });
        self.state().break_label = outer_break;
        self.state().continue_label = outer_continue;
        block
    }
}
