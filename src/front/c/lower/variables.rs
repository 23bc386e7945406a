//! Starts variables and allocations, with their first contents.
//!
//! | a plane | starts as |
//! | --- | --- |
//! | has one value | a slot |
//! | is never accessed | nothing |
//! | has constants, and is never written | a table |
//! | has many constants | a new array, with a copy of such a table |
//! | is any other | a new array of zeros, with a store for each other value |

use std::collections::BTreeMap;

use super::elements::Elements;
use super::lowerer::{Event, Lowerer};
use super::objects::Object;
use super::slots::{Field, Plane, Slot};
use super::words::Word;
use crate::base::value::{Array, MAX_RANK, ScalarType};
use crate::front::c::tree::Initial;
use crate::front::c::types::{Length, Type, Variable};
use crate::ir::{self, Op};

/// With more constants than this, a loop that copies them takes fewer ports than their stores.
const MOST_STORED_CONSTANTS: usize = 3;
/// A table may hold this many zeros, which it would be cheaper to leave out.
const MOST_TABLE_ZEROS: u64 = 1 << 16;

/// The words of a plane that are not zero, by their indices.
type Contents = BTreeMap<u64, Word>;

impl Lowerer<'_> {
    pub fn declare(&mut self, variable: Variable, initials: &[Initial]) {
        let object = self.object_for(variable);
        let lengths = self.program.variables[variable].ty.dimensions();
        let dimensions: Vec<Word> = lengths.into_iter().map(|it| self.dimension(it)).collect();
        if self.is_in_recursion() {
            self.round.repeated.insert(object);
        }
        let start = self.start_object(object, &dimensions, initials);
        if self.facts.in_arena.contains(&object) {
            self.write(Slot::Of(object, Field::Start), start);
        }
    }

    pub fn dimension(&mut self, length: Length) -> Word {
        match length {
            Length::Fixed(length) => Word::count(length),
            Length::Variable(variable) => {
                let address = self.address_of(variable);
                self.load_at(address, &Type::LONG).scalar()
            }
            Length::Unknown => Word::ZERO,
        }
    }

    pub fn product(&mut self, words: &[Word]) -> Word {
        words
            .iter()
            .fold(Word::ONE, |product, &it| self.multiply(product, it))
    }

    /// Starts an object, or a new block of its arena. Returns the `start` of a pointer to it.
    pub fn start_object(
        &mut self,
        object: Object,
        dimensions: &[Word],
        initials: &[Initial],
    ) -> Word {
        self.round.events.push(Event::Start(object));
        if self.facts.in_arena.contains(&object) {
            let length = self.checked_product(dimensions);
            let start = self.take_block(object, length);
            for (plane, contents) in self.first_contents(object, initials) {
                let elements = self.clear_block(plane, start, length);
                self.write_contents(plane, elements, &contents);
            }
            return start;
        }
        self.frame().slots.forget(object, |_| false);
        let length = self.product(dimensions);
        self.write(Slot::Of(object, Field::Length), length);
        for (plane, contents) in self.first_contents(object, initials) {
            let elements = self.start_plane(plane, dimensions, &contents);
            self.write(Slot::Of(object, Field::Base(plane)), elements.base);
            self.write(Slot::Of(object, Field::Offset(plane)), elements.offset);
        }
        Word::ZERO
    }

    /// Sets the cells that are in slots, and returns the contents of the planes that need memory.
    fn first_contents(
        &mut self,
        object: Object,
        initials: &[Initial],
    ) -> BTreeMap<Plane, Contents> {
        let planes = self.facts.planes_of(object).into_iter();
        let mut planes: BTreeMap<Plane, Contents> =
            planes.map(|it| (it, Contents::new())).collect();
        if planes.is_empty() && !self.has_one_element(object) {
            return planes;
        }
        let origin = self.builder().origin;
        for initial in initials {
            let cell = self.objects.target(object, &initial.path);
            let is_accessed = planes.keys().any(|plane| plane.cell == cell);
            if !is_accessed && !self.is_in_slots(cell) {
                continue;
            }
            for (part, word) in self.expr(&initial.value).parts() {
                if self.is_in_slots(cell) {
                    self.store_in_slots(Word::Target(cell), &[cell], part, word);
                } else if word.bits() != Some(0) {
                    let plane = Plane { cell, part };
                    self.facts.add_plane(object, plane);
                    self.note_pointees(cell, word);
                    planes.entry(plane).or_default().insert(initial.index, word);
                }
            }
        }
        self.builder().origin = origin;
        planes
    }

    fn start_plane(&mut self, plane: Plane, dimensions: &[Word], contents: &Contents) -> Elements {
        let ty = self.plane_type(plane);
        let mut dimensions = dimensions.to_vec();
        dimensions.push(Word::count(self.count_per_element(plane.cell)));
        let count = self.product(&dimensions).bits();
        if let Some(count) = count
            && !contents.is_empty()
            && !self.facts.written.contains(&plane.cell)
            && let Some(table) = self.as_table(ty, contents, count)
        {
            return table;
        }
        let is_full = count == Some(contents.len() as u64);
        let name = self.objects.all[self.owner(plane.cell)].description.clone();
        self.builder().origin.note = Some(self.note(&name));
        let elements = self.new_array(ty, dimensions, !is_full);
        self.builder().origin.note = None;
        self.write_contents(plane, elements, contents);
        elements
    }

    fn new_array(
        &mut self,
        element: ScalarType,
        mut dimensions: Vec<Word>,
        is_zeroed: bool,
    ) -> Elements {
        while dimensions.len() > MAX_RANK
            || (dimensions.len() > 1 && dimensions.ends_with(&[Word::ONE]))
        {
            let last_two = dimensions.split_off(dimensions.len() - 2);
            dimensions.push(self.product(&last_two));
        }
        let rank = dimensions.len() as u8;
        dimensions.extend(is_zeroed.then_some(Word::constant(element, 0)));
        let args = self.values(&dimensions);
        let types = [ir::Type::Base, ir::Type::I64];
        let results = self
            .builder()
            .add(Op::Alloc { element, rank }, &args, &types, Vec::new());
        Elements {
            base: Word::Computed(results[0]),
            offset: Word::Computed(results[1]),
        }
    }

    /// Returns the first `count` elements as a table, if all are constants.
    fn as_table(&mut self, ty: ScalarType, contents: &Contents, count: u64) -> Option<Elements> {
        if count > contents.len() as u64 + MOST_TABLE_ZEROS {
            return None;
        }
        let bits = |index: u64| contents.get(&index).map_or(Some(0), |word| word.bits());
        let words: Vec<u64> = (0..count).map(bits).collect::<Option<_>>()?;
        Some(Elements {
            base: Word::Table(self.table(Array::from_words(ty, vec![count], words))),
            offset: Word::ZERO,
        })
    }

    fn write_contents(&mut self, plane: Plane, to: Elements, contents: &Contents) {
        let ty = self.plane_type(plane);
        let end = contents.keys().last().map_or(0, |last| last + 1);
        if contents.len() > MOST_STORED_CONSTANTS
            && let Some(table) = self.as_table(ty, contents, end)
        {
            return self.copy_elements(to, table, Word::count(end), ty);
        }
        for (&index, &word) in contents {
            let address = self.element_address(to, Word::count(index));
            let value = self.value(word);
            self.builder().store(address, value);
        }
    }
}
