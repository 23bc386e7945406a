//! The IR function that is being built for one call.

use super::objects::Context;
use super::slots::{Slot, Slots};
use super::words::{TAG_TYPE, Word};
use crate::base::source::Span;
use crate::base::value::Operation;
use crate::ir::{self, Builder, Inst, Op, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// One call, whose IR function is being built.
pub struct Frame {
    pub context: Context,
    /// For a function of a recursion, the context of the call that has entered that recursion.
    pub recursion: Option<Context>,
    /// In the library, the call in the user's code that is every instruction's origin.
    pub call_site: Option<Span>,
    pub builder: Builder,
    pub slots: Slots,
    /// The words of the caller's slots that the function has read.
    pub inputs: BTreeMap<Slot, Word>,
    /// Those of them that are no constants.
    pub parameters: Vec<(Slot, Value)>,
    pub definitions: FxHashMap<Value, (Operation, Vec<Word>)>,
    /// The constants, which go at the top of the function.
    prologue: Vec<Inst>,
    leaves: FxHashMap<(Op, ir::Type), Value>,
}

impl Frame {
    pub fn new(context: Context, span: Span) -> Frame {
        let mut builder = Builder::new(span.into());
        builder.open(Vec::new());
        Frame {
            context,
            recursion: None,
            call_site: None,
            builder,
            slots: Slots::default(),
            inputs: BTreeMap::new(),
            parameters: Vec::new(),
            definitions: FxHashMap::default(),
            prologue: Vec::new(),
            leaves: FxHashMap::default(),
        }
    }

    pub fn value(&mut self, word: Word) -> Value {
        let (op, ty) = match word {
            Word::Computed(value) | Word::Tag(value, _) => return value,
            Word::Constant(it) => (Op::Const(it.word), ir::Type::Scalar(it.ty)),
            Word::Target(it) => (Op::Const(it.as_u32().into()), ir::Type::Scalar(TAG_TYPE)),
            Word::Table(table) => (Op::Table(table), ir::Type::Base),
            Word::NoBase => (Op::Const(0), ir::Type::Base),
        };
        *self.leaves.entry((op, ty)).or_insert_with(|| {
            let value = self.builder.value(ty);
            self.prologue.push(self.builder.new_inst(op, &[], &[value]));
            value
        })
    }

    pub fn finish(mut self, name: String, results: &[Word]) -> ir::Function {
        let yields = results.iter().map(|&word| self.value(word)).collect();
        let mut body = self.builder.close(yields);
        body.params = self.parameters.iter().map(|&(_, value)| value).collect();
        body.insts.splice(0..0, self.prologue);
        self.builder.finish(name, body)
    }
}
