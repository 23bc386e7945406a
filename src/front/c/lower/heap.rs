//! `malloc` and `free`.
//!
//! An allocation is an object like any other, and its memory is a new array of the IR. `free` only
//! sets its length to 0, so that every later access fails its check. The IR takes the memory back
//! by itself.

use std::collections::BTreeSet;

use super::lowerer::{Event, Lowerer};
use super::objects::{Object, ObjectKind, Target};
use super::slots::{Field, Slot};
use super::words::{Pointer, Word};
use crate::base::value::{Check, Operation, ScalarType};
use crate::front::c::tree::Site;

impl Lowerer<'_> {
    /// `bytes` is a `u64`.
    pub fn malloc(&mut self, site: Site, bytes: Word) -> Pointer {
        let (kind, context) = (ObjectKind::Allocation(site), self.current().context);
        let object = self
            .objects
            .object(kind, context, || (None, "an allocation".to_owned()));
        let whole = self.objects.target(object, &[]);
        self.round.events.push(Event::Effect);
        if self.round.loop_depth > 0 || self.is_in_recursion() {
            self.round.repeated.insert(object);
        }

        let size = self.program.structs.bytes(self.type_of(whole));
        let length = self.exact_quotient(bytes, size).unwrap_or_else(|| {
            let quotient = self.compute(
                Operation::Div,
                &[bytes, Word::constant(ScalarType::U64, size)],
            );
            self.convert(quotient, ScalarType::I64)
        });
        // Outside an arena, a length of 0 would look as if the block had been freed.
        if length == Word::ZERO && self.round.repeated.contains(&object) {
            self.facts.add_arena(object);
        }
        if self.objects.all[object].element.is_some() && length != Word::ONE {
            self.facts.add_array(object);
        }
        Pointer {
            start: self.start_object(object, &[length], &[]),
            ..Pointer::to(whole)
        }
    }

    /// It raises unless the pointer is `NULL`, or one that `malloc` has given.
    pub fn free(&mut self, pointer: Pointer) {
        self.round.events.push(Event::Effect);
        let mut allocations = self.objects_of(pointer);
        allocations.retain(|&it| self.objects.is_allocation(it));
        let mut valid = self.targets(pointer.tag);
        valid.retain(|&it| match self.objects.object_of(it) {
            Some(object) => allocations.contains(&object),
            None => it == Target::NULL,
        });
        let is_allocated = self.is_among(pointer.tag, &valid);
        let offset = self.either(pointer.parent, pointer.index);
        let is_at_start = self.compute(Operation::Eq, &[offset, Word::ZERO]);
        let is_valid = self.both(is_allocated, is_at_start);
        let message = "`free` is given a pointer that `malloc` has not given";
        self.check(Check::ASSERT, is_valid, Word::FALSE, message);

        for object in allocations {
            let is_this = self.points_into(pointer, object);
            if self.facts.in_arena.contains(&object) {
                self.facts.add_block_length(object, None);
                let end =
                    |this: &mut Self| this.set_block_length(object, pointer.start, Word::ZERO);
                self.branch_statements(is_this, end, |_| {});
            } else {
                let slot = Slot::Of(object, Field::Length);
                let length = self.read(slot);
                let length = self.select(is_this, Word::ZERO, length);
                self.write(slot, length);
            }
        }
    }

    /// Returns the `u64` size of the object that a pointer points into.
    pub fn size_of_block(&mut self, pointer: Pointer) -> Word {
        let bytes = self.choose_by(pointer.tag, &self.targets(pointer.tag), |this, target| {
            let Some(object) = this.objects.object_of(target) else {
                return Word::ZERO;
            };
            let whole = this.objects.target(object, &[]);
            let length = this.length(object, pointer);
            this.multiply(
                length,
                Word::count(this.program.structs.bytes(this.type_of(whole))),
            )
        });
        self.convert(bytes, ScalarType::U64)
    }

    pub fn objects_of(&self, pointer: Pointer) -> BTreeSet<Object> {
        let targets = self.targets(pointer.tag).into_iter();
        targets
            .filter_map(|it| self.objects.object_of(it))
            .collect()
    }
}
