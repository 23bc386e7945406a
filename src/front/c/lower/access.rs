//! Loads and stores through a pointer.
//!
//! ```text
//! *p, where p is in a             =>    load(a, check(index < length of a))
//! *p, where p is in a or in b     =>    load(select(tag, a, b),
//!                                            check(index < select(tag, length of a, length of b)))
//! *p, where p is &x               =>    the slot of x
//! ```

use super::locations::Location;
use super::lowerer::{Event, Lowerer};
use super::objects::{Object, ObjectKind, Target};
use super::slots::{Field, Plane, Slot};
use super::words::{Datum, Part, Pointer, Shape, Word};
use crate::base::value::{Atomic, ScalarType};
use crate::front::c::types::Type;
use crate::ir::{self, Access, AccessKind, Address, Op};

/// Where cells are kept.
impl Lowerer<'_> {
    pub fn owner(&self, cell: Target) -> Object {
        self.objects.object_of(cell).expect("a cell is data")
    }

    pub fn has_one_element(&self, object: Object) -> bool {
        match self.objects.all[object].kind {
            ObjectKind::Variable(it) => self.program.variables[it].ty.count() == Some(1),
            ObjectKind::Allocation(_) => !self.facts.arrays.contains(&object),
            ObjectKind::Argument(_) => false,
            ObjectKind::Copy(_) | ObjectKind::Result => true,
        }
    }

    /// Returns whether a cell has a single value, which slots hold.
    pub fn is_in_slots(&self, cell: Target) -> bool {
        let object = self.owner(cell);
        self.has_one_element(object)
            && self.count_per_element(cell) == 1
            && !self.facts.in_arena.contains(&object)
            && !self.facts.shared.contains(&cell)
    }

    pub fn plane_type(&self, plane: Plane) -> ScalarType {
        plane.part.ty(self.type_of(plane.cell))
    }

    fn value_slot(&self, cell: Target, part: Part) -> Slot {
        Slot::Of(self.owner(cell), Field::Value(Plane { cell, part }))
    }

    /// Lets `access` work on the cells of one group at a time, under a branch if there are several
    /// groups. One access can serve the cells in memory that have the same type.
    fn by_group(
        &mut self,
        tag: Word,
        cells: &[Target],
        access: &impl Fn(&mut Self, &[Target]) -> Datum,
    ) -> Datum {
        let kind = |cell: Target| (!self.is_in_slots(cell)).then(|| self.type_of(cell).as_scalar());
        let (group, others): (Vec<Target>, Vec<Target>) =
            cells.iter().partition(|&&it| kind(it) == kind(cells[0]));
        if others.is_empty() {
            return access(self, &group);
        }
        let is_in_group = self.is_among(tag, &group);
        self.branch(
            is_in_group,
            |it| access(it, &group),
            |it| it.by_group(tag, &others, access),
        )
    }

    fn address(&mut self, location: &Location, cells: &[Target], part: Part) -> Address {
        let mut choose = |field: fn(Plane) -> Field| {
            self.choose_by(location.tag, cells, |this, cell| {
                let (object, plane) = (this.owner(cell), Plane { cell, part });
                this.facts.add_plane(object, plane);
                this.read(Slot::Of(object, field(plane)))
            })
        };
        let (base, offset) = (choose(Field::Base), choose(Field::Offset));
        let index = self.add(offset, location.element);
        Address {
            base: self.value(base),
            index: self.value(index),
        }
    }

    /// Most pointers have zeros for some of their words. Such a plane is left out until a store
    /// needs it.
    pub fn is_left_out(&self, cell: Target, part: Part) -> bool {
        let is_optional = matches!(part, Part::Start | Part::Parent | Part::Index);
        is_optional && !self.facts.has_plane(self.owner(cell), Plane { cell, part })
    }
}

/// Loading and storing.
impl Lowerer<'_> {
    pub fn load(&mut self, location: &Location) -> Datum {
        let ty = &location.ty;
        if location.cells.is_empty() {
            return Datum::zero(ty);
        }
        self.by_group(location.tag, &location.cells, &|this, cells| {
            Datum::from_parts(ty, |part| {
                if this.is_in_slots(cells[0]) {
                    this.choose_by(location.tag, cells, |this, cell| {
                        let word = this.read(this.value_slot(cell, part));
                        this.convert(word, part.ty(ty))
                    })
                } else {
                    this.load_word(location, cells, part)
                }
            })
        })
    }

    fn load_word(&mut self, location: &Location, cells: &[Target], part: Part) -> Word {
        if cells.iter().all(|&it| self.is_left_out(it, part)) {
            return Word::ZERO;
        }
        self.round
            .events
            .extend(cells.iter().map(|&it| Event::Load(it)));
        let address = self.address(location, cells, part);
        let ty = ir::Type::Scalar(part.ty(self.type_of(cells[0])));
        let value = self.builder().load(address, ty);
        if part != Part::Tag {
            return self.convert(Word::Computed(value), part.ty(&location.ty));
        }
        let stored = cells
            .iter()
            .filter_map(|it| self.facts.pointees.get(it))
            .flatten();
        let targets = stored.copied().chain([Target::NULL]).collect();
        let shape = Shape::Tag(self.objects.sets.id(targets));
        self.word_of(value, shape)
    }

    pub fn store(&mut self, location: &Location, value: Datum) {
        if location.cells.is_empty() {
            return;
        }
        self.by_group(location.tag, &location.cells, &|this, cells| {
            for (part, word) in value.parts() {
                if this.is_in_slots(cells[0]) {
                    this.store_in_slots(location.tag, cells, part, word);
                } else {
                    this.store_word(location, cells, part, word);
                }
            }
            Datum::Nothing
        });
    }

    pub fn store_in_slots(&mut self, tag: Word, cells: &[Target], part: Part, word: Word) {
        for &cell in cells {
            let slot = self.value_slot(cell, part);
            let mut new = self.convert(word, part.ty(self.type_of(cell)));
            if cells.len() > 1 {
                let (is_this, old) = (self.is_among(tag, &[cell]), self.read(slot));
                new = self.select(is_this, new, old);
            }
            self.write(slot, new);
        }
    }

    fn store_word(&mut self, location: &Location, cells: &[Target], part: Part, word: Word) {
        if word == Word::ZERO && cells.iter().all(|&it| self.is_left_out(it, part)) {
            return;
        }
        for &cell in cells {
            self.facts.add_written(cell);
            self.round.events.push(Event::Store(cell));
            self.note_pointees(cell, word);
        }
        let address = self.address(location, cells, part);
        let word = self.convert(word, part.ty(self.type_of(cells[0])));
        let value = self.value(word);
        self.builder().store(address, value);
    }

    /// Notes that a word, which may be a tag, is put in a cell in memory. Nothing tells how long it
    /// stays there, so what it points to may be made again while it does.
    pub fn note_pointees(&mut self, cell: Target, word: Word) {
        for pointee in self.targets(word) {
            self.facts.add_pointee(cell, pointee);
            if let Some(object) = self.objects.object_of(pointee)
                && self.round.repeated.contains(&object)
            {
                self.facts.add_arena(object);
            }
        }
    }

    pub fn atomic_at(&mut self, atomic: Atomic, pointer: Pointer, operand: Word, ty: ScalarType) {
        let location = self.locate_for_store(pointer, &Type::Scalar(ty));
        if location.cells.is_empty() {
            return;
        }
        self.by_group(location.tag, &location.cells, &|this, cells| {
            if !this.is_in_slots(cells[0]) {
                this.update_in_memory(atomic, &location, cells, operand);
                return Datum::Nothing;
            }
            let in_slots = Location {
                ty: location.ty.clone(),
                cells: cells.to_vec(),
                ..location
            };
            let operation = atomic.operation().expect("OpenMP's updates are arithmetic");
            let old = this.load(&in_slots).scalar();
            let new = this.compute(operation, &[old, operand]);
            this.store(&in_slots, Datum::Scalar(new));
            Datum::Nothing
        });
    }

    fn update_in_memory(
        &mut self,
        atomic: Atomic,
        location: &Location,
        cells: &[Target],
        operand: Word,
    ) {
        for &cell in cells {
            self.facts.add_written(cell);
            self.round.events.push(Event::Store(cell));
        }
        let element = Part::Scalar.ty(self.type_of(cells[0]));
        let Address { base, index } = self.address(location, cells, Part::Scalar);
        let operand = self.convert(operand, element);
        let args = [base, index, self.value(operand)];
        let access = Access {
            shared: true,
            ..Access::plain(AccessKind::Update(atomic), element)
        };
        self.builder()
            .simple(Op::Access(access), &args, ir::Type::Scalar(element));
    }
}
