//! Unchecked accesses to elements that are known to exist, and loops over them.

use super::lowerer::Lowerer;
use super::slots::{Field, Slot};
use super::words::Word;
use crate::base::value::ScalarType;
use crate::ir::{self, Address, LoopInfo, Op};

const LONGEST_SHORT_LOOP: i128 = 256;

/// The elements of a plane, from some element on.
#[derive(Clone, Copy)]
pub struct Elements {
    pub base: Word,
    pub offset: Word,
}

impl Lowerer<'_> {
    pub fn element_address(&mut self, elements: Elements, index: Word) -> Address {
        let index = self.add(elements.offset, index);
        Address {
            base: self.value(elements.base),
            index: self.value(index),
        }
    }

    pub fn copy_elements(&mut self, to: Elements, from: Elements, count: Word, ty: ScalarType) {
        self.for_each_index(count, |this, index| {
            let (from, to) = (
                this.element_address(from, index),
                this.element_address(to, index),
            );
            let value = this.builder().load(from, ir::Type::Scalar(ty));
            this.builder().store(to, value);
        });
    }

    /// Runs `body` for each index below `count`. That loop has no state, so a cell that `body`
    /// changes in its slots is moved to memory for the next round.
    pub fn for_each_index(&mut self, count: Word, body: impl FnOnce(&mut Self, Word)) {
        match count {
            Word::ZERO => return,
            Word::ONE => return body(self, Word::ZERO),
            _ => {}
        }
        let range = self.values(&[Word::ZERO, count, Word::ONE]);
        let before = self.current().slots.clone();
        let counter = self.builder().value(ir::Type::I64);
        self.builder().open(vec![counter]);
        body(self, Word::Computed(counter));
        let region = self.builder().close(Vec::new());
        for slot in before.differing(&self.current().slots) {
            if let Slot::Of(_, Field::Value(plane)) = slot {
                self.facts.add_shared(plane.cell);
            }
        }
        self.frame().slots = before;

        // The source has no such loop, so a short one is not worth the room for copies.
        let is_short = count
            .as_integer()
            .is_some_and(|it| it <= LONGEST_SHORT_LOOP);
        let info = LoopInfo {
            copies: is_short.then_some(1),
            weight: Some(0),
            ..LoopInfo::SEQUENTIAL
        };
        self.push(Op::For(info), &range, &[], vec![region]);
    }
}
