//! Targets, and the tags that name them: which types they have, and how to choose by a tag.

use super::lowerer::Lowerer;
use super::objects::{Target, TargetData};
use super::words::{Pointer, Word};
use crate::base::value::Operation;
use crate::front::c::structs::Member;
use crate::front::c::types::Type;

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

    pub fn member_target(&mut self, outer: Target, position: usize) -> Target {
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
    pub fn map_targets(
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
