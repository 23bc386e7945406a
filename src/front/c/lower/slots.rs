//! The slots: all the state of a program that is kept in IR values, and not in memory.

use std::collections::BTreeMap;

use super::objects::{Object, Target};
use super::words::{Part, Word};
use crate::front::c::tree::Label;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    /// Whether a jump to the end of this label's statement is under way.
    Leaving(Label),
    /// What `exit` has been given.
    ExitStatus,
    /// A word of an argument, from just before a call until its return.
    Argument(usize, Part),
    /// A word of the result of the call that is returning.
    Result(Part),
    Of(Object, Field),
}

/// One word of each value of a cell. In memory, each plane is an IR array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Plane {
    pub cell: Target,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Field {
    /// The number of elements. It is 0 before the object starts, and after it has ended.
    Length,
    /// The contents of a plane that has a single value, and so needs no memory.
    Value(Plane),
    Base(Plane),
    Offset(Plane),

    // The fields below are those of an object in an arena.
    /// Where this call's own copy of a local starts.
    Start,
    /// The first free element.
    Top,
    Capacity,
    /// The base of the array that has the length of each block, at the block's start.
    Lengths,
}

/// The words that one function has given to slots, up to some point of it.
#[derive(Clone, Default)]
pub struct Slots {
    words: BTreeMap<Slot, Word>,
}

impl Slots {
    pub fn get(&self, slot: Slot) -> Option<Word> {
        self.words.get(&slot).copied()
    }

    pub fn set(&mut self, slot: Slot, word: Word) {
        if matches!(slot, Slot::Leaving(_)) && word == Word::FALSE {
            self.words.remove(&slot);
        } else {
            self.words.insert(slot, word);
        }
    }

    pub fn take(&mut self, slot: Slot) -> Option<Word> {
        self.words.remove(&slot)
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slot, Word)> {
        self.words.iter().map(|(&slot, &word)| (slot, word))
    }

    /// Returns the jumps that may be under way, each with the word that says whether it is.
    pub fn jumps(&self) -> Vec<(Slot, Word)> {
        let jumps = self
            .iter()
            .take_while(|(slot, _)| matches!(slot, Slot::Leaving(_)));
        jumps.collect()
    }

    pub fn forget_jumps(&mut self) {
        for (slot, _) in self.jumps() {
            self.words.remove(&slot);
        }
    }

    /// Forgets an object's slots, but for those that `stays`.
    pub fn forget(&mut self, object: Object, stays: impl Fn(Field) -> bool) {
        let own = Slot::Of(object, Field::Length)..=Slot::Of(object, Field::Lengths);
        let goes = |slot: &Slot, _: &mut Word| !matches!(*slot, Slot::Of(_, it) if stays(it));
        self.words.extract_if(own, goes).for_each(drop);
    }

    /// Returns the slots that only one of the two has, or in which they differ.
    pub fn differing(&self, other: &Slots) -> Vec<Slot> {
        let changed = self
            .iter()
            .filter(|&(slot, word)| other.get(slot) != Some(word));
        let added = other.iter().filter(|&(slot, _)| self.get(slot).is_none());
        let mut slots: Vec<Slot> = changed.chain(added).map(|(slot, _)| slot).collect();
        slots.sort_unstable();
        slots
    }
}
