//! Branches, and the guards that skip code while a jump is under way.
//!
//! ```text
//! if (c) x = 1; else y = 2;    =>    x', y' = if c { 1, y } else { x, 2 }
//! ```

use super::lowerer::Lowerer;
use super::slots::Slots;
use super::words::{Datum, Pointer, Word};
use crate::ir::{Inst, Op, Region, Value};

/// One arm of a branch, once it has been lowered.
struct Arm {
    region: Region,
    slots: Slots,
    value: Datum,
}

impl Lowerer<'_> {
    /// Lowers both arms, or only the one that a constant condition chooses.
    pub fn branch(
        &mut self,
        condition: Word,
        then: impl FnOnce(&mut Self) -> Datum,
        otherwise: impl FnOnce(&mut Self) -> Datum,
    ) -> Datum {
        match condition {
            Word::TRUE => return then(self),
            Word::FALSE => return otherwise(self),
            _ => {}
        }
        let origin = self.builder().origin;
        let before = self.current().slots.clone();
        self.work += before.len() / 16;
        let then = self.arm(then);
        self.frame().slots = before;
        let otherwise = self.arm(otherwise);
        self.builder().origin = origin;
        self.merge(condition, then, otherwise)
    }

    /// Like `branch`, for arms that give no value.
    pub fn branch_statements(
        &mut self,
        condition: Word,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let then = |this: &mut Self| {
            then(this);
            Datum::Nothing
        };
        let otherwise = |this: &mut Self| {
            otherwise(this);
            Datum::Nothing
        };
        self.branch(condition, then, otherwise);
    }

    /// Returns whether some jump is under way.
    pub fn is_leaving(&mut self) -> Word {
        let jumps = self.current().slots.jumps();
        jumps
            .into_iter()
            .fold(Word::FALSE, |any, (_, word)| self.either(any, word))
    }

    /// Lowers code that runs only if no jump is under way.
    pub fn unless_leaving(&mut self, lower: impl FnOnce(&mut Self) -> Datum) -> Datum {
        let is_leaving = self.is_leaving();
        let go_on = |this: &mut Self| {
            this.frame().slots.forget_jumps();
            lower(this)
        };
        self.branch(is_leaving, |_| Datum::Nothing, go_on)
    }

    fn arm(&mut self, lower: impl FnOnce(&mut Self) -> Datum) -> Arm {
        self.builder().open(Vec::new());
        let value = lower(self);
        Arm {
            region: self.builder().close(Vec::new()),
            slots: std::mem::take(&mut self.frame().slots),
            value,
        }
    }

    /// Adds the branch, whose results are the words in which the arms differ.
    fn merge(&mut self, condition: Word, then: Arm, otherwise: Arm) -> Datum {
        let slots = then.slots.differing(&otherwise.slots);
        let mut pairs: Vec<[Word; 2]> = Vec::new();
        for &slot in &slots {
            pairs.push([&then, &otherwise].map(|arm| self.read_from(&arm.slots, slot)));
        }
        let then_words = self.value_words(&then, &otherwise);
        let other_words = self.value_words(&otherwise, &then);
        pairs.extend(
            then_words
                .into_iter()
                .zip(other_words)
                .map(<[Word; 2]>::from),
        );

        let words = self.merge_words(condition, &pairs, [then.region, otherwise.region]);
        self.frame().slots = then.slots;
        for (&slot, &word) in slots.iter().zip(&words) {
            self.write(slot, word);
        }
        match (
            Datum::from_words(&words[slots.len()..]),
            then.value,
            otherwise.value,
        ) {
            (Datum::Pointer(merged), Datum::Pointer(a), Datum::Pointer(b)) => {
                Datum::Pointer(Pointer {
                    is_in_object: a.is_in_object && b.is_in_object,
                    is_in_member: a.is_in_member && b.is_in_member,
                    ..merged
                })
            }
            (merged, ..) => merged,
        }
    }

    /// Returns the words of an arm's value. If a jump has left it with none, any words will do.
    fn value_words(&mut self, arm: &Arm, other: &Arm) -> Vec<Word> {
        if arm.value != Datum::Nothing {
            return arm.value.words();
        }
        let stand_in = |word: Word| match word {
            _ if other.region.insts.is_empty() => word,
            Word::Computed(_) => Word::constant(self.scalar_type(word), 0),
            Word::Tag(..) => Word::Target(self.targets(word)[0]),
            known => known,
        };
        other.value.words().into_iter().map(stand_in).collect()
    }

    fn merge_words(
        &mut self,
        condition: Word,
        pairs: &[[Word; 2]],
        [mut then, mut otherwise]: [Region; 2],
    ) -> Vec<Word> {
        if then.insts.is_empty() && otherwise.insts.is_empty() {
            return pairs
                .iter()
                .map(|&[a, b]| self.select(condition, a, b))
                .collect();
        }
        let mut words = Vec::new();
        let mut results = Vec::new();
        for &[a, b] in pairs {
            if let Some(simple) = self.select_simply(condition, a, b) {
                words.push(simple);
                continue;
            }
            then.yields.push(self.value(a));
            otherwise.yields.push(self.value(b));
            let shapes = [self.shape(a), self.shape(b)];
            let shape = self.join(shapes[0], shapes[1]);
            let result = self.builder().value(shape.ty());
            results.push(result);
            words.push(self.word_of(result, shape));
        }
        let condition = self.value(condition);
        self.push(Op::If, &[condition], &results, vec![then, otherwise]);
        words
    }

    /// Adds an instruction whose results have been made already.
    pub fn push(&mut self, op: Op, args: &[Value], results: &[Value], regions: Vec<Region>) {
        let builder = self.builder();
        let inst = builder.new_inst(op, args, results);
        builder.push(Inst { regions, ..inst });
    }
}
