//! Reads and writes slots. A slot that a function has not written comes from its caller, and so
//! becomes a parameter when it is first read.

use super::frames::Frame;
use super::lowerer::Lowerer;
use super::slots::{Field, Slot, Slots};
use super::words::{Shape, Word};
use crate::base::value::ScalarType;

impl Lowerer<'_> {
    pub fn write(&mut self, slot: Slot, word: Word) {
        self.frame().slots.set(slot, word);
    }

    pub fn read(&mut self, slot: Slot) -> Word {
        self.read_in(self.round.frames.len() - 1, slot)
    }

    /// Returns the word of a slot at another point of the current function.
    pub fn read_from(&mut self, slots: &Slots, slot: Slot) -> Word {
        let depth = self.round.frames.len() - 1;
        slots.get(slot).unwrap_or_else(|| self.input(depth, slot))
    }

    fn read_in(&mut self, depth: usize, slot: Slot) -> Word {
        let own = self.round.frames[depth].slots.get(slot);
        own.unwrap_or_else(|| self.input(depth, slot))
    }

    /// Returns the word that a slot has at the start of a call. If that comes from the caller and
    /// is no constant, the function gets a parameter for it.
    fn input(&mut self, depth: usize, slot: Slot) -> Word {
        let frame = &self.round.frames[depth];
        if let Some(&known) = frame.inputs.get(&slot) {
            return known;
        }
        if depth == 0 || self.starts_afresh(frame, slot) {
            return self.zero_of(slot);
        }
        let outer = self.read_in(depth - 1, slot);
        let shape = self.shape_in(depth - 1, outer);
        let frame = &self.round.frames[depth];
        if frame.recursion.is_some() {
            self.learn_input(frame.context, slot, outer, shape);
        }
        match outer.computed() {
            Some(_) => self.add_parameter(depth, slot, shape),
            None => *self.round.frames[depth].inputs.entry(slot).or_insert(outer),
        }
    }

    pub fn add_parameter(&mut self, depth: usize, slot: Slot, shape: Shape) -> Word {
        let value = self.round.frames[depth].builder.value(shape.ty());
        let word = self.word_of(value, shape);
        let frame = &mut self.round.frames[depth];
        frame.parameters.push((slot, value));
        frame.inputs.insert(slot, word);
        word
    }

    /// Returns whether each call has the slot anew, so that it takes no word from the caller.
    pub fn starts_afresh(&self, frame: &Frame, slot: Slot) -> bool {
        match slot {
            Slot::Leaving(_) | Slot::ExitStatus | Slot::Result(_) => true,
            Slot::Argument(..) => false,
            Slot::Of(_, Field::Start) => true,
            Slot::Of(object, _) => {
                let own = frame.recursion.unwrap_or(frame.context);
                !self.facts.in_arena.contains(&object) && self.objects.is_within(object, own)
            }
        }
    }

    fn zero_of(&self, slot: Slot) -> Word {
        match slot {
            Slot::Leaving(_) => Word::FALSE,
            Slot::ExitStatus => Word::constant(ScalarType::I32, 0),
            Slot::Of(_, Field::Value(plane)) => plane.part.zero(self.type_of(plane.cell)),
            Slot::Of(_, Field::Base(_) | Field::Lengths) => Word::NoBase,
            _ => Word::ZERO,
        }
    }
}
