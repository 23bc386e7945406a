//! The byte offset of a pointer within its object, as the C compiler would lay that out.
//!
//! Most pointers never need one. But a pointer to a member may range over the whole object, and the
//! members lie in different arrays here:
//!
//! ```text
//! struct { float x, y, z; } v;  float *p = &v.x;  p[2]    =>    v.z
//! ```
//!
//! Byte offsets say which member such a pointer has come to, and how it compares with others.

use super::lowerer::Lowerer;
use super::objects::Target;
use super::words::{Datum, Pointer, Word};
use crate::base::value::Operation::{self, Div, Eq, Ge, Ne, Rem};
use crate::front::c::types::Type;

/// Comparing.
impl Lowerer<'_> {
    pub fn compare(&mut self, comparison: Operation, left: Pointer, right: Pointer) -> Word {
        if !matches!(comparison, Eq | Ne) {
            let positions = self.positions(left, right);
            return self.compute(comparison, &positions);
        }
        let mut are_equal = self.have_same_object(left, right);
        let is_null = |it: Pointer| it.tag == Word::Target(Target::NULL);
        if are_equal != Word::FALSE && !is_null(left) && !is_null(right) {
            for pair in [[left.start, right.start], self.positions(left, right)] {
                let agree = self.compute(Eq, &pair);
                are_equal = self.both(are_equal, agree);
            }
        }
        if comparison == Eq {
            are_equal
        } else {
            self.not(are_equal)
        }
    }

    pub fn difference(&mut self, left: Pointer, right: Pointer, element: &Type) -> Word {
        self.give_type(left, element);
        let (left, right) = (self.view(left, element), self.view(right, element));
        let targets = self.targets(left.tag).into_iter();
        let mut data = targets.filter(|&it| self.objects.object_of(it).is_some());
        if self.counts_alike(left, right) && data.all(|it| self.is_like(it, element)) {
            return self.subtract(left.index, right.index);
        }
        let [left, right] = [left, right].map(|it| self.byte_offset(it));
        let bytes = self.subtract(left, right);
        self.compute(
            Div,
            &[bytes, Word::count(self.program.structs.bytes(element))],
        )
    }

    fn have_same_object(&mut self, left: Pointer, right: Pointer) -> Word {
        let [left, right] = [left.tag, right.tag].map(|tag| {
            if !self.has_member_target(tag) {
                return tag;
            }
            self.choose_by(tag, &self.targets(tag), |this, target| {
                let object = this.objects.object_of(target);
                Word::Target(object.map_or(target, |it| this.objects.target(it, &[])))
            })
        });
        match (left, right) {
            (Word::Target(known), other) | (other, Word::Target(known)) => {
                self.is_among(other, &[known])
            }
            _ => self.compute(Eq, &[left, right]),
        }
    }

    fn has_member_target(&self, tag: Word) -> bool {
        self.targets(tag).into_iter().any(|it| self.is_member(it))
    }

    /// Returns whether the indices of two pointers into one object start from the same place.
    fn counts_alike(&self, left: Pointer, right: Pointer) -> bool {
        let has_member = self.has_member_target(left.tag) || self.has_member_target(right.tag);
        !has_member || (left.tag == right.tag && left.parent == right.parent)
    }

    /// Returns numbers that are in the order of two pointers into one object.
    fn positions(&mut self, left: Pointer, right: Pointer) -> [Word; 2] {
        if self.counts_alike(left, right) {
            [left.index, right.index]
        } else {
            [left, right].map(|it| self.byte_offset(it))
        }
    }
}

/// Between pointers and byte offsets.
impl Lowerer<'_> {
    fn byte_offset(&mut self, pointer: Pointer) -> Word {
        self.choose_by(pointer.tag, &self.targets(pointer.tag), |this, target| {
            this.byte_offset_in(target, pointer.parent, pointer.index)
        })
    }

    fn byte_offset_in(&mut self, target: Target, parent: Word, index: Word) -> Word {
        let size = Word::count(self.program.structs.bytes(self.type_of(target)));
        let in_member = self.multiply(index, size);
        let Some(outer) = self.outer_target(target) else {
            return in_member;
        };
        let member = self.members_to(target).last().map_or(0, |it| it.offset);
        let in_parent = self.add(in_member, Word::count(member));
        let of_parent = if self.is_member(outer) {
            let length = Word::count(self.member_length(outer));
            let [grandparent, index] = [Div, Rem].map(|it| self.compute(it, &[parent, length]));
            self.byte_offset_in(outer, grandparent, index)
        } else {
            self.byte_offset_in(outer, Word::ZERO, parent)
        };
        self.add(of_parent, in_parent)
    }

    /// Makes a pointer that has left its member point to the member that it has come to, if that
    /// has the same type. Returns it with its new `targets`, which all have that type.
    pub fn settle(
        &mut self,
        mut pointer: Pointer,
        mut targets: Vec<Target>,
    ) -> (Pointer, Vec<Target>) {
        if pointer.is_in_member {
            return (pointer, targets);
        }
        let original = pointer;
        for target in targets.clone() {
            let neighbours = self.neighbours(target);
            if neighbours.is_empty() {
                continue;
            }
            let is_inside = self.is_below(original.index, Word::count(self.member_length(target)));
            let is_outside = self.not(is_inside);
            let is_this = self.is_among(original.tag, &[target]);
            let has_left = self.both(is_this, is_outside);
            let moved =
                |this: &mut Self| Datum::Pointer(this.relocate(original, target, &neighbours));
            pointer = self
                .branch(has_left, moved, |_| Datum::Pointer(pointer))
                .pointer();
            targets.extend(neighbours);
        }
        let possible = self.targets(pointer.tag);
        targets.retain(|it| possible.contains(it));
        targets.sort_unstable();
        targets.dedup();
        (pointer, targets)
    }

    /// Returns the members that a pointer may come to when it leaves `target`.
    fn neighbours(&mut self, target: Target) -> Vec<Target> {
        let Some(object) = self
            .objects
            .object_of(target)
            .filter(|_| self.is_member(target))
        else {
            return Vec::new();
        };
        let root = self.objects.target(object, &[]);
        let structs = &self.program.structs;
        let paths = structs.paths_to(self.type_of(root), &|it| self.is_like(target, it));
        let occurs_once = self.count_per_element(target) == self.member_length(target);
        if paths.len() == 1 && occurs_once && self.has_one_element(object) {
            return Vec::new();
        }
        paths
            .iter()
            .map(|path| self.objects.target(object, path))
            .collect()
    }

    /// Returns the same address as a pointer to one of the `neighbours`. If it is in none of them,
    /// the pointer stays as it is, and so fails its check.
    fn relocate(&mut self, pointer: Pointer, target: Target, neighbours: &[Target]) -> Pointer {
        let bytes = self.byte_offset_in(target, pointer.parent, pointer.index);
        let least = self.compute(Operation::Min, &[bytes, pointer.parent]);
        let is_natural = self.compute(Ge, &[least, Word::ZERO]);
        let object = self.objects.object_of(target).expect("a member is data");
        let root = self.objects.target(object, &[]);
        let (element, rest) = if self.has_one_element(object) {
            (Word::ZERO, bytes)
        } else {
            self.split(bytes, self.program.structs.bytes(self.type_of(root)))
        };

        let mut moved = pointer;
        moved.tag = Word::Target(target);
        for &neighbour in neighbours {
            let (mut is_here, mut rest) = (is_natural, rest);
            let (mut parent, mut index, mut number) = (Word::ZERO, element, element);
            for member in self.members_to(neighbour) {
                let structs = &self.program.structs;
                rest = self.subtract(rest, Word::count(member.offset));
                let is_in_member = self.is_below(rest, Word::count(structs.bytes(&member.ty)));
                is_here = self.both(is_here, is_in_member);
                (index, rest) = match member.count() {
                    1 => (Word::ZERO, rest),
                    _ => self.split(rest, structs.bytes(member.ty.element())),
                };
                parent = number;
                let first = self.multiply(parent, Word::count(member.count()));
                number = self.add(first, index);
            }
            let is_aligned = self.compute(Eq, &[rest, Word::ZERO]);
            is_here = self.both(is_here, is_aligned);
            moved.tag = self.select(is_here, Word::Target(neighbour), moved.tag);
            moved.parent = self.select(is_here, parent, moved.parent);
            moved.index = self.select(is_here, index, moved.index);
        }
        moved
    }

    /// Returns how many whole things of a size there are in some bytes, and the bytes left over.
    fn split(&mut self, bytes: Word, size: u64) -> (Word, Word) {
        let operands = [bytes, Word::count(size)];
        (self.compute(Div, &operands), self.compute(Rem, &operands))
    }
}
