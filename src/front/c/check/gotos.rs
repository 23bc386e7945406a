//! Turns each `goto` into a `Leave`. The three cases follow Erosa and Hendren, *Taming Control
//! Flow* (1994).
//!
//! ```text
//! forward:     a; if c goto L; b; L: d       =>  a; L: { if c { leave L }; b }; d
//! backward:    L: a; if c goto L; b          =>  end: loop { again: { a; if c { leave again }
//!                                                                     leave end } }; b
//! into a       goto L; a;                    =>  seeks = true; goto M; a;
//! statement:   if c { b; L: d }                  M: if seeks || c {
//!                                                       if seeks { seeks = false; goto L }
//!                                                       b; L: d }
//! ```
//!
//! Blocks are taken from the outermost inwards, so the last case is done when all its new `goto`s
//! are of the first kind.

use super::checker::Checker;
use super::operators::{both, either, not};
use crate::base::source::Span;
use crate::base::value::ScalarType;
use crate::front::c::errors::{self, Checked, invalid, unsupported};
use crate::front::c::tree::{Block, Expr, Label, Loop, Stmt};
use crate::front::c::types::{Type, Variable};

/// Calls `visitor` on each statement at any depth. It skips what `visitor` has put there.
fn visit(statements: &mut [Stmt], visitor: &mut impl FnMut(&mut Stmt)) {
    for statement in statements {
        for block in statement.blocks_mut() {
            visit(&mut block.statements, visitor);
        }
        visitor(statement);
    }
}

/// Returns the labels that stand in some statements, at any depth.
pub fn targets_in(statements: &mut [Stmt]) -> Vec<Label> {
    let mut labels = Vec::new();
    visit(statements, &mut |statement| {
        if let Stmt::Target(label) = *statement {
            labels.push(label);
        }
    });
    labels
}

/// A `goto`, with the positions in one block of the statements that hold it and its label.
#[derive(Clone, Copy)]
struct Jump {
    label: Label,
    span: Span,
    from: usize,
    to: usize,
}

/// Returns the jumps from one of the statements to another, or to a label that is one of them.
fn jumps_among(statements: &mut [Stmt]) -> Vec<Jump> {
    let targets: Vec<Vec<Label>> = statements.chunks_mut(1).map(targets_in).collect();
    let mut jumps = Vec::new();
    for (from, statement) in statements.chunks_mut(1).enumerate() {
        visit(statement, &mut |inner| {
            if let Stmt::Goto(label, span) = *inner
                && let Some(to) = targets.iter().position(|it| it.contains(&label))
                && to != from
            {
                jumps.push(Jump {
                    label,
                    span,
                    from,
                    to,
                });
            }
        });
    }
    jumps
}

fn replace_gotos(statements: &mut [Stmt], label: Label, replacement: &[Stmt]) {
    visit(statements, &mut |statement| {
        if matches!(*statement, Stmt::Goto(own, _) if own == label) {
            *statement = Stmt::Block(Block::of(replacement.to_vec()));
        }
    });
}

impl Checker<'_> {
    /// Removes all `goto`s and their labels from a function's body.
    pub fn remove_gotos(&mut self, body: &mut Block) -> Checked<()> {
        if !targets_in(&mut body.statements).is_empty() {
            self.structure(body)?;
        }
        // What is left has its label in an expression, or in a statement that has an error.
        visit(&mut body.statements, &mut |statement| {
            if let Stmt::Goto(_, span) = *statement {
                *statement =
                    Stmt::Refused(invalid(span, "the label of this jump cannot be reached"));
            }
        });
        Ok(())
    }

    /// Returns the statements that start the arrays whose declarations a jump may pass.
    pub fn starts_of_arrays(&self, passed: &[Stmt]) -> Checked<Vec<Stmt>> {
        let mut starts = Vec::new();
        for statement in passed {
            if let Stmt::Declare(variable, _, span) = *statement {
                if self.program.variables[variable].ty.count().is_none() {
                    return Err(invalid(
                        span,
                        "a jump cannot pass an array of variable length",
                    ));
                }
                starts.extend(self.start(variable, span));
            }
        }
        Ok(starts)
    }

    fn structure(&mut self, block: &mut Block) -> Checked<()> {
        let (statements, flags) = (&mut block.statements, &mut block.variables);
        let mut forward = jumps_among(statements);
        forward.retain(|it| it.from < it.to);
        let mut starts = Vec::new();
        for jump in &forward {
            starts.extend(self.starts_of_arrays(&statements[jump.from..jump.to])?);
        }
        if let Some(first) = forward.first() {
            statements.splice(first.from..first.from, starts);
        }
        while let Some(jump) = jumps_among(statements)
            .into_iter()
            .find(|it| it.to < it.from)
        {
            self.make_loop(statements, jump, flags)?;
        }
        while let Some(jump) = jumps_among(statements).into_iter().min_by_key(|it| it.to) {
            if matches!(statements[jump.to], Stmt::Target(_)) {
                let mut skipped: Vec<Stmt> = statements.drain(jump.from..=jump.to).collect();
                skipped.pop();
                let label = self.new_label();
                replace_gotos(&mut skipped, jump.label, &[Stmt::Leave(label)]);
                statements.insert(jump.from, Stmt::Labelled(label, Block::of(skipped)));
            } else {
                self.jump_into(statements, jump, flags);
            }
        }
        statements.retain(|it| !matches!(it, Stmt::Target(_)));
        for inner in statements.iter_mut().flat_map(Stmt::blocks_mut) {
            self.structure(inner)?;
        }
        Ok(())
    }

    /// Makes one loop of the statements that `jump` repeats, and those of all the backward jumps
    /// that overlap it.
    fn make_loop(
        &mut self,
        statements: &mut Vec<Stmt>,
        jump: Jump,
        flags: &mut Vec<Variable>,
    ) -> Checked<()> {
        let mut backward = jumps_among(statements);
        backward.retain(|it| it.to < it.from);
        let (mut first, mut last) = (jump.to, jump.from);
        while let Some(wider) = backward.iter().find(|it| {
            let overlaps = it.to <= last && first <= it.from;
            overlaps && (it.to < first || last < it.from)
        }) {
            (first, last) = (first.min(wider.to), last.max(wider.from));
        }
        backward.retain(|it| (first..=last).contains(&it.to));
        backward.sort_by_key(|it| it.to);
        let is_into_block = |it: &&Jump| !matches!(statements[it.to], Stmt::Target(_));
        if let Some(wrong) = backward.iter().find(is_into_block) {
            return Err(unsupported(wrong.span, errors::GOTO_BACK_INTO_BLOCK));
        }
        backward.dedup_by_key(|it| it.to);

        // An iteration that is to start at a later label finds a flag set, and jumps forward.
        let (again, end) = (self.new_label(), self.new_label());
        let mut repeated: Vec<Stmt> = statements.drain(first..=last).collect();
        let mut body = Vec::new();
        for inner in backward {
            let mut replacement = vec![Stmt::Leave(again)];
            if inner.to != first {
                let flag = self.new_flag(flags);
                replacement.insert(0, self.set_flag(flag, true, inner.span));
                let onwards = vec![
                    self.set_flag(flag, false, inner.span),
                    Stmt::Goto(inner.label, inner.span),
                ];
                body.push(Stmt::If(
                    self.get(flag, inner.span),
                    Block::of(onwards),
                    Block::default(),
                ));
            }
            replace_gotos(&mut repeated[inner.to - first..], inner.label, &replacement);
        }
        // The first label stays in front, for the jumps that come from before the loop.
        let first_label = repeated.remove(0);
        body.extend(repeated);
        body.push(Stmt::Leave(end));
        let looping = Stmt::Loop(Loop {
            site: self.new_site(),
            keyword: jump.span,
            body: Block::of(vec![Stmt::Labelled(again, Block::of(body))]),
            is_parallel: false,
            unroll: None,
        });
        let looping = Stmt::Labelled(end, Block::of(vec![looping]));
        statements.splice(first..first, [first_label, looping]);
        Ok(())
    }

    /// Makes the jumps to a label inside a later statement go to the start of that statement, with
    /// a flag set that takes them on from there.
    fn jump_into(&mut self, statements: &mut Vec<Stmt>, jump: Jump, flags: &mut Vec<Variable>) {
        let flag = self.new_flag(flags);
        let start = self.new_label();
        let replacement = [
            self.set_flag(flag, true, jump.span),
            Stmt::Goto(start, jump.span),
        ];
        replace_gotos(&mut statements[..jump.to], jump.label, &replacement);
        self.lead_to_label(&mut statements[jump.to], jump, flag);
        statements.insert(jump.to, Stmt::Target(start));
    }

    /// Makes a statement go straight to the label inside it, if `flag` is set.
    fn lead_to_label(&mut self, statement: &mut Stmt, jump: Jump, flag: Variable) {
        let span = jump.span;
        let holds_label =
            |block: &mut Block| targets_in(&mut block.statements).contains(&jump.label);
        if let Stmt::If(condition, then, _) = statement {
            let seeks = self.get(flag, span);
            *condition = if holds_label(then) {
                either(seeks, condition.clone(), span)
            } else {
                both(not(seeks), condition.clone(), span)
            };
        }
        for block in statement.blocks_mut() {
            if holds_label(block) {
                let onwards = vec![
                    self.set_flag(flag, false, span),
                    Stmt::Goto(jump.label, span),
                ];
                let test = Stmt::If(self.get(flag, span), Block::of(onwards), Block::default());
                block.statements.insert(0, test);
            }
        }
    }

    fn new_flag(&mut self, flags: &mut Vec<Variable>) -> Variable {
        let flag = self.new_variable("the state of a `goto`".to_owned(), Type::BOOL);
        flags.push(flag);
        flag
    }

    fn set_flag(&self, flag: Variable, is_set: bool, span: Span) -> Stmt {
        self.set(flag, Expr::constant(ScalarType::Bool, is_set.into(), span))
    }
}
