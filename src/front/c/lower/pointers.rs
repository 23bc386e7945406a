//! Makes pointers from other pointers: members, subscripts and arithmetic.
//!
//! None of these but a subscript raises. A pointer that leads nowhere is found out at its access.

use super::lowerer::Lowerer;
use super::objects::Target;
use super::words::{Pointer, Word};
use crate::base::value::{Check, Operation};
use crate::front::c::tree::Subscript;
use crate::front::c::types::Type;

impl Lowerer<'_> {
    pub fn member(&mut self, outer: Pointer, ty: &Type, position: usize) -> Pointer {
        let (outer, targets) = self.typed(outer, ty);
        let (outer, targets) = self.settle(outer, targets);
        self.map_targets(outer, |this, target, pointer| match target {
            _ if targets.contains(&target) => this.member_of_known(pointer, position),
            // Only the tag matters, so the other words are those that need no selection.
            _ => Pointer {
                tag: Word::Target(if target == Target::NULL {
                    target
                } else {
                    Target::DANGLING
                }),
                parent: pointer.index,
                index: Word::ZERO,
                is_in_member: true,
                ..pointer.unchecked()
            },
        })
    }

    /// Returns the address of a member, from a pointer whose tag is known. If that pointer has left
    /// its own member, the new one has a parent that no check accepts.
    pub fn member_of_known(&mut self, outer: Pointer, position: usize) -> Pointer {
        let target = self.targets(outer.tag)[0];
        let mut parent = outer.index;
        if self.is_member(target) {
            let length = Word::count(self.member_length(target));
            let first = self.multiply(outer.parent, length);
            parent = self.add(first, outer.index);
            if !outer.is_in_member {
                let is_inside = self.is_below(outer.index, length);
                parent = self.select(is_inside, parent, Word::index(-1));
            }
        }
        Pointer {
            tag: Word::Target(self.member_target(target, position)),
            parent,
            index: Word::ZERO,
            is_in_member: true,
            ..outer
        }
    }

    /// The reverse of `member_of_known`, for a first member.
    pub fn outer_of_known(&mut self, member: Pointer) -> Pointer {
        let target = self
            .outer_target(self.targets(member.tag)[0])
            .expect("it is a member");
        let is_first = self.compute(Operation::Eq, &[member.index, Word::ZERO]);
        let number = self.select(is_first, member.parent, Word::index(-1));
        let mut outer = Pointer {
            start: member.start,
            index: number,
            ..Pointer::to(target)
        };
        if self.is_member(target) {
            let length = Word::count(self.member_length(target));
            outer.parent = self.compute(Operation::Div, &[number, length]);
            outer.index = self.compute(Operation::Rem, &[number, length]);
        }
        outer
    }

    pub fn subscript(
        &mut self,
        array: Pointer,
        index: Word,
        length: Word,
        stride: Word,
        subscript: &Subscript,
    ) -> Pointer {
        let check = if subscript.may_be_end {
            Check::VIEW
        } else {
            Check::INDEX
        };
        let index = self.check(check, index, length, &subscript.description);
        let count = self.multiply(index, stride);
        if subscript.may_be_end {
            self.offset(array, count, &subscript.element)
        } else {
            self.element_of(array, count, &subscript.element)
        }
    }

    /// Returns the address of an element that is known to be in its array.
    pub fn element_of(&mut self, array: Pointer, number: Word, element: &Type) -> Pointer {
        Pointer {
            is_in_object: array.is_in_object,
            is_in_member: array.is_in_member,
            ..self.offset(array, number, element)
        }
    }

    pub fn offset(&mut self, pointer: Pointer, count: Word, element: &Type) -> Pointer {
        let (mut pointer, like) = self.typed(pointer, element);
        // The index of any other target would be counted in the wrong unit.
        let stays = |it: Target| like.contains(&it) || it == Target::NULL || it == Target::DANGLING;
        if !self.targets(pointer.tag).into_iter().all(stays) {
            pointer.tag = self.retag(
                pointer.tag,
                |it| if stays(it) { it } else { Target::DANGLING },
            );
        }
        pointer.index = self.add(pointer.index, count);
        pointer.unchecked()
    }
}
