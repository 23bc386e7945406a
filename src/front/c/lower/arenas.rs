//! Arenas, for the objects of which several may be alive at once: the nodes of a list, the rows of
//! a table, or a recursive function's local whose address is passed on.
//!
//! Each plane of such an object is one large array, which takes a share of the free memory. The
//! *blocks* lie one after another in it, and a pointer's `start` says which block it is in. A
//! local's block is given back at the end of its scope. A freed block is never used again, so a
//! pointer to it always fails its check.

use super::elements::Elements;
use super::lowerer::{Event, Lowerer};
use super::objects::Object;
use super::slots::{Field, Plane, Slot};
use super::words::{Pointer, Word};
use crate::base::value::{Check, Operation, ScalarType};
use crate::ir::{self, Storage};

impl Lowerer<'_> {
    /// Adds the memory of all arenas, at the start of the program.
    pub fn start_arenas(&mut self) {
        for object in self.facts.in_arena.clone() {
            let mut arrays: Vec<(Field, ScalarType, u64)> = Vec::new();
            for plane in self.facts.planes_of(object) {
                let count = self.count_per_element(plane.cell);
                arrays.push((Field::Base(plane), self.plane_type(plane), count));
            }
            if self.block_length(object).is_none() {
                arrays.push((Field::Lengths, ScalarType::I64, 1));
            }
            let mut capacity = Word::index(i64::MAX);
            for (field, element, count_per_element) in arrays {
                let storage = self.builder().storage(Storage {
                    element,
                    capacity: None,
                    stack: false,
                });
                self.write(Slot::Of(object, field), Word::Computed(storage.base));
                let operands = [
                    Word::Computed(storage.capacity),
                    Word::count(count_per_element),
                ];
                let elements = self.compute(Operation::Div, &operands);
                capacity = self.compute(Operation::Min, &[capacity, elements]);
            }
            self.write(Slot::Of(object, Field::Capacity), capacity);
        }
    }

    /// Returns the length that all the blocks of an arena always have, if there is one.
    fn block_length(&self, object: Object) -> Option<u64> {
        self.facts.block_lengths.get(&object).copied().flatten()
    }

    /// Returns the product of some dimensions. It raises if one is negative, or if that would wrap.
    pub fn checked_product(&mut self, dimensions: &[Word]) -> Word {
        let largest = Word::index(i64::MAX);
        let mut product = Word::ONE;
        for &dimension in dimensions {
            let mut dimension = self.check(Check::SIZE, dimension, largest, "");
            if product != Word::ONE {
                let divisor = self.compute(Operation::Max, &[product, Word::ONE]);
                let limit = self.compute(Operation::Div, &[largest, divisor]);
                dimension = self.check(Check::CAPACITY, dimension, limit, "");
            }
            product = self.multiply(product, dimension);
        }
        product
    }

    /// Takes a block from the top of an arena, and returns its start.
    pub fn take_block(&mut self, object: Object, length: Word) -> Word {
        self.facts.add_block_length(object, length.bits());
        self.round.events.push(Event::InOrder(
            "an allocation that outlives its code".to_owned(),
        ));
        let start = self.read(Slot::Of(object, Field::Top));
        let capacity = self.read(Slot::Of(object, Field::Capacity));
        let free = self.subtract(capacity, start);
        // Even an empty block has a start of its own.
        let wanted = self.compute(Operation::Max, &[length, Word::ONE]);
        let taken = self.check(Check::CAPACITY, wanted, free, "");
        let top = self.add(start, taken);
        self.write(Slot::Of(object, Field::Top), top);
        // This is `start` again, but no access at it can overtake the check.
        let start = self.after(start, taken);
        self.set_block_length(object, start, length);
        start
    }

    fn after(&mut self, word: Word, awaited: Word) -> Word {
        if awaited.computed().is_none() {
            return word;
        }
        let args = self.values(&[word, awaited]);
        Word::Computed(self.builder().simple(ir::Op::After, &args, ir::Type::I64))
    }

    /// Fills one plane of a new block with zeros, and returns those elements.
    pub fn clear_block(&mut self, plane: Plane, start: Word, length: Word) -> Elements {
        let per_element = Word::count(self.count_per_element(plane.cell));
        let elements = Elements {
            base: self.read(Slot::Of(self.owner(plane.cell), Field::Base(plane))),
            offset: self.multiply(start, per_element),
        };
        let count = self.multiply(length, per_element);
        let zero = self.value(Word::constant(self.plane_type(plane), 0));
        self.for_each_index(count, |this, index| {
            let address = this.element_address(elements, index);
            this.builder().store(address, zero);
        });
        elements
    }

    pub fn set_block_length(&mut self, object: Object, start: Word, length: Word) {
        if self.block_length(object).is_none() {
            let whole = self.objects.target(object, &[]);
            self.round.events.push(Event::Store(whole));
            let address = self.length_address(object, start);
            let value = self.value(length);
            self.builder().store(address, value);
        }
    }

    /// Returns the number of elements that an object has, if `pointer` points into it.
    pub fn length(&mut self, object: Object, pointer: Pointer) -> Word {
        if !self.facts.in_arena.contains(&object) {
            return self.read(Slot::Of(object, Field::Length));
        }
        if let Some(length) = self.block_length(object) {
            return Word::count(length);
        }
        // The start of `NULL` is 0, but that of a block of another arena may be too large here.
        let is_in_arena = |it: &Object| self.facts.in_arena.contains(it);
        let objects = self
            .targets(pointer.tag)
            .into_iter()
            .filter_map(|it| self.objects.object_of(it));
        let mut start = pointer.start;
        if objects.filter(is_in_arena).any(|other| other != object) {
            let is_own = self.points_into(pointer, object);
            start = self.select(is_own, start, Word::ZERO);
        }
        let whole = self.objects.target(object, &[]);
        self.round.events.push(Event::Load(whole));
        let address = self.length_address(object, start);
        Word::Computed(self.builder().load(address, ir::Type::I64))
    }

    pub fn points_into(&mut self, pointer: Pointer, object: Object) -> Word {
        let mut own = self.targets(pointer.tag);
        own.retain(|&it| self.objects.object_of(it) == Some(object));
        self.is_among(pointer.tag, &own)
    }

    fn length_address(&mut self, object: Object, start: Word) -> ir::Address {
        let lengths = Elements {
            base: self.read(Slot::Of(object, Field::Lengths)),
            offset: Word::ZERO,
        };
        self.element_address(lengths, start)
    }
}
