//! Makes pointers from other pointers: members, subscripts, arithmetic and casts.
//!
//! None of these but a subscript raises. A pointer that leads nowhere is found out at its access.

use super::lowerer::Lowerer;
use super::objects::{Target, TargetData};
use super::words::{Pointer, Word};
use crate::base::value::{Check, Operation};
use crate::front::c::errors::{refusal, undefined};
use crate::front::c::tree::{Subscript, VariableProblem};
use crate::front::c::types::{Member, Type};

/// Targets.
impl<'a> Lowerer<'a> {
    /// Returns the type of a target's elements. It is `void` if that is not known.
    pub fn type_of(&self, target: Target) -> &Type {
        let object = self.objects.object_of(target);
        let root = object.and_then(|it| self.objects.all[it].element.as_ref());
        let innermost = self.members_to(target).last().map(|it| it.ty.element());
        innermost.or(root).unwrap_or(&Type::Void)
    }

    /// Returns the members that lead from an element of the object to a target.
    pub fn members_to(&self, target: Target) -> Vec<&'a Member> {
        match &self.objects.targets.data[target] {
            TargetData::Data(object, path)
                if let Some(root) = &self.objects.all[*object].element =>
            {
                self.program.structs.along(root, path)
            }
            _ => Vec::new(),
        }
    }

    pub fn is_member(&self, target: Target) -> bool {
        !self.objects.path(target).is_empty()
    }

    /// Returns how many elements a member has in one structure. For other targets it is 1.
    pub fn member_length(&self, target: Target) -> u64 {
        self.members_to(target).last().map_or(1, |it| it.count())
    }

    /// Returns how many of a target's elements there are in one element of the object.
    pub fn count_per_element(&self, target: Target) -> u64 {
        self.members_to(target)
            .iter()
            .map(|it| it.count())
            .product()
    }

    fn member_target(&mut self, outer: Target, position: usize) -> Target {
        let object = self.objects.object_of(outer).expect("a structure is data");
        let path = [self.objects.path(outer), &[position]].concat();
        self.objects.target(object, &path)
    }

    pub fn outer_target(&mut self, member: Target) -> Option<Target> {
        let object = self.objects.object_of(member)?;
        let outer = self.objects.path(member).split_last()?.1.to_vec();
        Some(self.objects.target(object, &outer))
    }
}

/// Tags.
impl Lowerer<'_> {
    /// Returns whether a tag is one of `targets`.
    pub fn is_among(&mut self, tag: Word, targets: &[Target]) -> Word {
        let (among, others): (Vec<Target>, Vec<Target>) = self
            .targets(tag)
            .into_iter()
            .partition(|it| targets.contains(it));
        let is_negated = others.len() < among.len();
        let mut is_any = Word::FALSE;
        for target in if is_negated { others } else { among } {
            let is_this = self.compute(Operation::Eq, &[tag, Word::Target(target)]);
            is_any = self.either(is_any, is_this);
        }
        if is_negated { self.not(is_any) } else { is_any }
    }

    /// Returns the word that goes with a tag's target. For any other target it is the last word.
    pub fn choose(&mut self, tag: Word, choices: &[(Target, Word)]) -> Word {
        let &(_, mut chosen) = choices.last().expect("there is a choice");
        let mut done = vec![chosen];
        for &(_, word) in choices {
            if !done.contains(&word) {
                let alike = choices.iter().filter(|&&(_, own)| own == word);
                let is_chosen = self.is_among(tag, &alike.map(|it| it.0).collect::<Vec<_>>());
                chosen = self.select(is_chosen, word, chosen);
                done.push(word);
            }
        }
        chosen
    }

    /// Like `choose`, where `word_for` gives the word of each of `targets`.
    pub fn choose_by(
        &mut self,
        tag: Word,
        targets: &[Target],
        mut word_for: impl FnMut(&mut Self, Target) -> Word,
    ) -> Word {
        let choices: Vec<_> = targets.iter().map(|&it| (it, word_for(self, it))).collect();
        self.choose(tag, &choices)
    }

    pub fn retag(&mut self, tag: Word, new_target: impl Fn(Target) -> Target) -> Word {
        self.choose_by(tag, &self.targets(tag), |_, it| {
            Word::Target(new_target(it))
        })
    }

    /// Returns the pointer that `change` makes for whichever target this one has.
    fn map_targets(
        &mut self,
        pointer: Pointer,
        mut change: impl FnMut(&mut Self, Target, Pointer) -> Pointer,
    ) -> Pointer {
        let mut changed = Vec::new();
        for target in self.targets(pointer.tag) {
            let tag = Word::Target(target);
            changed.push((target, change(self, target, Pointer { tag, ..pointer })));
        }
        let mut choose = |part: fn(&Pointer) -> Word| {
            let choices: Vec<_> = changed.iter().map(|(it, new)| (*it, part(new))).collect();
            self.choose(pointer.tag, &choices)
        };
        Pointer {
            tag: choose(|it| it.tag),
            start: pointer.start,
            parent: choose(|it| it.parent),
            index: choose(|it| it.index),
            is_in_object: changed.iter().all(|(_, it)| it.is_in_object),
            is_in_member: changed.iter().all(|(_, it)| it.is_in_member),
        }
    }
}

/// Types.
impl Lowerer<'_> {
    /// An allocation takes the type that a pointer to it is first cast to. A cast to `char *` may
    /// be on the way to another type, so there only a use counts.
    pub fn cast(&mut self, pointer: Pointer, element: &Type) -> Pointer {
        if !element.is_character() {
            self.give_type(pointer, element);
        }
        self.view(pointer, element).unchecked()
    }

    pub fn give_type(&mut self, pointer: Pointer, element: &Type) {
        if self.program.structs.fixed_layout(element).is_none() {
            return;
        }
        for target in self.targets(pointer.tag) {
            if let Some(object) = self.objects.object_of(target)
                && self.objects.all[object].element.is_none()
            {
                self.objects.all[object].element = Some(element.clone());
                self.facts.note(true);
            }
        }
    }

    pub fn is_like(&self, target: Target, element: &Type) -> bool {
        self.program
            .structs
            .are_alike(self.type_of(target), element)
    }

    /// A structure has the address of its first member. So a pointer to either may be used as a
    /// pointer to the other.
    pub fn view(&mut self, pointer: Pointer, element: &Type) -> Pointer {
        let mut steps = Vec::new();
        for target in self.targets(pointer.tag) {
            steps.extend(self.steps_inwards(target, element).map(|it| (target, it)));
        }
        steps.retain(|&(_, count)| count != 0);
        if steps.is_empty() {
            return pointer;
        }
        self.map_targets(pointer, |this, target, mut pointer| {
            let count = steps.iter().find(|it| it.0 == target).map_or(0, |it| it.1);
            for _ in 0..count {
                pointer = this.member_of_known(pointer, 0);
            }
            for _ in count..0 {
                pointer = this.outer_of_known(pointer);
            }
            pointer
        })
    }

    /// Returns how many first members lead from a target to one of the type `element`. The number
    /// is negative if that one is further out.
    fn steps_inwards(&mut self, target: Target, element: &Type) -> Option<i32> {
        let (mut inner, mut count) = (target, 0);
        while !self.is_like(inner, element) {
            if self.program.structs.members(self.type_of(inner)).is_empty() {
                let (mut outer, mut count) = (target, 0);
                while !self.is_like(outer, element) {
                    self.objects
                        .path(outer)
                        .last()
                        .filter(|&&position| position == 0)?;
                    (outer, count) = (self.outer_target(outer)?, count - 1);
                }
                return Some(count);
            }
            (inner, count) = (self.member_target(inner, 0), count + 1);
        }
        Some(count)
    }

    /// Returns a pointer that is about to be used as one to `element`, and those of its targets
    /// that have that type. It is an error if it can only point to other things.
    pub fn typed(&mut self, pointer: Pointer, element: &Type) -> (Pointer, Vec<Target>) {
        self.give_type(pointer, element);
        let pointer = self.view(pointer, element);
        let mut targets = self.targets(pointer.tag);
        targets.retain(|&it| it != Target::NULL && it != Target::DANGLING);
        targets.retain(|&it| self.is_usable(it));
        let (like, unlike): (Vec<Target>, Vec<Target>) = targets
            .into_iter()
            .partition(|&it| self.is_like(it, element));
        if let ([], [other, ..]) = (&like[..], &unlike[..]) {
            let structs = &self.program.structs;
            let name = format!(
                "using `{}` through a pointer to the unlike type `{}`",
                structs.describe(self.type_of(*other)),
                structs.describe(element),
            );
            let instead = "keep to the object's own type; `memcpy` can copy the bits of a scalar to \
                another of the same size";
            self.report(refusal(self.span(), &name, instead));
        }
        (pointer, like)
    }

    /// Reports the error of a global whose declaration has one.
    fn is_usable(&mut self, target: Target) -> bool {
        let Some(variable) = self.variable_of(target) else {
            return true;
        };
        let data = &self.program.variables[variable];
        let error = match &data.problem {
            Some(VariableProblem::Undefined(name)) => undefined(self.span(), name, "definition"),
            Some(VariableProblem::Refused(error)) => error.clone(),
            None if data.initial.is_none() => return true,
            None => match self.program.structs.layout(&data.ty, self.span()) {
                Ok(_) => return true,
                Err(error) => error,
            },
        };
        self.report(error);
        false
    }
}

/// Members and elements.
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
    fn member_of_known(&mut self, outer: Pointer, position: usize) -> Pointer {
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
    fn outer_of_known(&mut self, member: Pointer) -> Pointer {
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
        let (check, array) = if subscript.may_be_end {
            (Check::VIEW, array.unchecked())
        } else {
            (Check::INDEX, array)
        };
        let index = self.check(check, index, length, &subscript.description);
        let count = self.multiply(index, stride);
        self.offset(array, count, &subscript.element)
    }

    /// What is known of the pointer stays true, so the caller must forget it unless it has checked
    /// the count.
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
        pointer
    }
}
