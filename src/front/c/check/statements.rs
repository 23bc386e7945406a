//! Goes through statements and blocks.

use lang_c::ast::{AsmStatement, BlockItem, IfStatement, Label as WrittenLabel, Statement};
use lang_c::span::Node;

use super::checker::Checker;
use super::loops::LoopHints;
use crate::base::source::Span;
use crate::front::c::errors::{self, Checked, invalid, refusal, unsupported};
use crate::front::c::read::{Pragma, PragmaKind};
use crate::front::c::tree::{Block, Label, Stmt};

impl Checker<'_> {
    /// Returns a statement as a block with a scope of its own.
    pub fn block_of(&mut self, statement: &Node<Statement>) -> Block {
        self.scoped(|this, out| {
            match &statement.node {
                Statement::Compound(items) if this.pragmas_of(statement).is_empty() => {
                    this.block_items(items, out);
                }
                _ => this.statement(statement, out),
            }
            Ok(())
        })
    }

    pub fn block_items(&mut self, items: &[Node<BlockItem>], out: &mut Vec<Stmt>) {
        for item in items {
            match &item.node {
                BlockItem::Declaration(declaration) => self.declaration(declaration, out),
                BlockItem::Statement(statement) => self.statement(statement, out),
                BlockItem::StaticAssert(assertion) => {
                    let error = self.static_assertion(assertion).err();
                    out.extend(error.map(|error| self.refused(error)));
                }
            }
        }
    }

    fn pragmas_of(&self, statement: &Node<Statement>) -> Vec<Pragma> {
        self.unit.pragmas_before(statement.span.start).to_vec()
    }

    pub fn statement(&mut self, statement: &Node<Statement>, out: &mut Vec<Stmt>) {
        self.hinted_statement(statement, LoopHints::default(), out);
    }

    pub fn hinted_statement(
        &mut self,
        statement: &Node<Statement>,
        hints: LoopHints,
        out: &mut Vec<Stmt>,
    ) {
        let pragmas = self.pragmas_of(statement);
        if let Err(error) = self.under_pragmas(&pragmas, statement, hints, out) {
            out.push(self.refused(error));
        }
    }

    /// Checks a statement under the pragmas that are left, the outermost first.
    pub fn under_pragmas(
        &mut self,
        pragmas: &[Pragma],
        statement: &Node<Statement>,
        mut hints: LoopHints,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let Some((first, rest)) = pragmas.split_first() else {
            return self.bare_statement(statement, hints, out);
        };
        match &first.kind {
            &PragmaKind::Unroll(count) => {
                hints.unroll = Some(count);
                self.under_pragmas(rest, statement, hints, out)
            }
            PragmaKind::OpenMp(directive) => {
                out.push(self.directive(directive, first.span, rest, statement, hints));
                Ok(())
            }
            PragmaKind::Unsupported(name) => Err(refusal(first.span, name, "remove the pragma")),
        }
    }

    fn bare_statement(
        &mut self,
        statement: &Node<Statement>,
        hints: LoopHints,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let span = self.span(statement);
        let checked = match &statement.node {
            Statement::Labeled(labelled) => {
                out.extend(self.label(&labelled.node.label)?.map(Stmt::Target));
                self.hinted_statement(&labelled.node.statement, hints, out);
                return Ok(());
            }
            Statement::Compound(items) => Stmt::Block(self.scoped(|this, out| {
                this.block_items(items, out);
                Ok(())
            })),
            Statement::Expression(None) => return Ok(()),
            Statement::Expression(Some(expression)) => self.effect(expression)?,
            Statement::If(written) => self.if_statement(&written.node)?,
            Statement::Switch(written) => self.switch(&written.node)?,
            Statement::While(_) | Statement::DoWhile(_) | Statement::For(_) => {
                self.loop_statement(statement, hints)
            }
            Statement::Goto(name) => Stmt::Goto(self.state().goto_labels[&name.node.name], span),
            Statement::Continue => {
                let label = self.state().continue_label;
                self.leave(label, "`continue` must be in a loop", span)?
            }
            Statement::Break => {
                let label = self.state().break_label;
                self.leave(label, "`break` must be in a loop or a `switch`", span)?
            }
            Statement::Return(value) => {
                let value = value.as_ref().map(|it| self.value(it)).transpose()?;
                self.return_statement(value)?
            }
            Statement::Asm(asm) if is_barrier(&asm.node) => return Ok(()),
            Statement::Asm(_) => return Err(unsupported(span, errors::ASSEMBLY)),
        };
        out.push(checked);
        Ok(())
    }

    /// Returns `None` for a label that no `goto` names.
    fn label(&mut self, label: &Node<WrittenLabel>) -> Checked<Option<Label>> {
        let span = self.span(label);
        let range = match &label.node {
            WrittenLabel::Identifier(name) => {
                return Ok(self.state().goto_labels.get(&name.node.name).copied());
            }
            WrittenLabel::Case(value) => Some([&**value, &**value]),
            WrittenLabel::CaseRange(range) => Some([&*range.node.low, &*range.node.high]),
            WrittenLabel::Default => None,
        };
        self.case(range, span).map(Some)
    }

    fn if_statement(&mut self, written: &IfStatement) -> Checked<Stmt> {
        let condition = self.condition(&written.condition)?;
        let then = self.block_of(&written.then_statement);
        let otherwise = written.else_statement.as_ref().map(|it| self.block_of(it));
        Ok(Stmt::If(condition, then, otherwise.unwrap_or_default()))
    }

    fn leave(&mut self, label: Option<Label>, problem: &str, span: Span) -> Checked<Stmt> {
        let label = label.ok_or_else(|| invalid(span, problem))?;
        self.state().left.insert(label);
        Ok(Stmt::Leave(label))
    }
}

/// Returns whether it is `asm("" ::: "memory")` or the like, which only holds an optimiser back.
fn is_barrier(asm: &AsmStatement) -> bool {
    let (template, has_outputs) = match asm {
        AsmStatement::GnuBasic(template) => (template, false),
        AsmStatement::GnuExtended(it) => (&it.template, !it.outputs.is_empty()),
    };
    !has_outputs && template.node.iter().all(|piece| piece == "\"\"")
}
