//! What the earlier rounds of lowering have found out. Each table starts empty, and only grows.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::objects::{Context, Object, Target};
use super::slots::{Plane, Slot};
use super::words::{Shape, Word};
use crate::front::c::tree::Site;

#[derive(Default)]
pub struct Facts {
    pub loops: FxHashMap<(Context, Site), LoopFacts>,
    /// For each function of a recursion, how it is called.
    pub interfaces: FxHashMap<Context, Interface>,
    /// The planes that the program accesses in memory. The others need none.
    pub planes: BTreeMap<Object, BTreeSet<Plane>>,
    /// The cells in memory that the program stores to. The others can be tables.
    pub written: FxHashSet<Target>,
    /// What the pointers that are stored in each cell in memory may point to.
    pub pointees: FxHashMap<Target, BTreeSet<Target>>,
    /// The allocations that may have other than one element.
    pub arrays: FxHashSet<Object>,
    /// The cells that are kept in memory though they have one value, as a parallel loop needs.
    pub shared: FxHashSet<Target>,
    /// The objects of which several may be alive at once. Each has an arena.
    pub in_arena: BTreeSet<Object>,
    /// The length of all the blocks of an arena, or `None` if it varies or they may be freed.
    pub block_lengths: FxHashMap<Object, Option<u64>>,
    has_grown: bool,
    has_moved_cells: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct LoopFacts {
    /// The slots that an iteration may change for the next.
    pub state: BTreeMap<Slot, Shape>,
    /// The number of statements, up to and with the last that may leave the loop.
    pub header_length: usize,
}

#[derive(Clone, Default, PartialEq)]
pub struct Interface {
    /// The slots that the function reads.
    pub inputs: BTreeMap<Slot, Input>,
    /// The slots that it may change.
    pub outputs: BTreeMap<Slot, Shape>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    /// Every call has this constant in the slot.
    Fixed(Word),
    Varying(Shape),
}

impl Facts {
    /// Notes whether a table has just been given something new.
    pub fn mark_grown(&mut self, is_new: bool) {
        self.has_grown |= is_new;
    }

    pub fn add_plane(&mut self, object: Object, plane: Plane) {
        self.has_grown |= self.planes.entry(object).or_default().insert(plane);
    }

    pub fn has_plane(&self, object: Object, plane: Plane) -> bool {
        self.planes
            .get(&object)
            .is_some_and(|it| it.contains(&plane))
    }

    pub fn planes_of(&self, object: Object) -> Vec<Plane> {
        self.planes
            .get(&object)
            .into_iter()
            .flatten()
            .copied()
            .collect()
    }

    pub fn add_written(&mut self, cell: Target) {
        self.has_grown |= self.written.insert(cell);
    }

    pub fn add_pointee(&mut self, cell: Target, pointee: Target) {
        self.has_grown |= self.pointees.entry(cell).or_default().insert(pointee);
    }

    pub fn add_array(&mut self, object: Object) {
        self.has_moved_cells |= self.arrays.insert(object);
    }

    pub fn add_shared(&mut self, cell: Target) {
        self.has_moved_cells |= self.shared.insert(cell);
    }

    pub fn add_arena(&mut self, object: Object) {
        self.has_moved_cells |= self.in_arena.insert(object);
    }

    pub fn add_block_length(&mut self, object: Object, length: Option<u64>) {
        let known = self.block_lengths.get(&object).copied();
        let joined = length.filter(|_| known.is_none_or(|known| known == length));
        self.has_grown |= self.block_lengths.insert(object, joined) != Some(joined);
    }

    /// Returns whether another round is needed.
    pub fn finish_round(&mut self) -> bool {
        let has_moved_cells = std::mem::take(&mut self.has_moved_cells);
        // Loops and recursions would otherwise go on passing the slots that those cells have left.
        if has_moved_cells {
            self.loops.clear();
            self.interfaces.clear();
        }
        std::mem::take(&mut self.has_grown) || has_moved_cells
    }
}
