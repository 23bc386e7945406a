//! The table of memory accesses, and the dependence tests.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::subscript::{Footprint, Subscript};
use crate::base::value::Atomic;
use crate::ir::analysis::linear::Linear;
use crate::ir::analysis::loop_nest::LoopNest;
use crate::ir::analysis::roots::Roots;
use crate::ir::function::Inst;
use crate::ir::ids::{InstId, LoopId, RegionId, Root, Value};
use crate::ir::op::AliasSet;
use crate::ir::operands::ForLoop;

/// An instruction that uses memory: a load, a store, an update, a claim, a release, a fence, a
/// print or a cluster operation.
pub struct MemoryAccess {
    pub inst: InstId,
    /// The region that holds the instruction directly.
    pub region: RegionId,
    /// The array. A fence has `None`, and counts as a write of every array.
    pub base: Option<Value>,
    pub writes: bool,
    /// The array that a `put` writes, which may be on this node. Earlier accesses to it must come
    /// first. Later ones need not wait, since the language forbids them to use those elements.
    pub put_target: Option<Value>,
    /// It waits for other nodes, so it must keep its place even in a program without arrays.
    pub is_blocking: bool,
    /// A print counts as a fence, so that the passes leave it in its place. But it uses no array,
    /// and so needs no token from an access.
    pub is_print: bool,
    /// `None` if it may use the whole array.
    pub(super) subscript: Option<Subscript>,
    /// The kind of an update that may be swapped with others of that kind.
    pub(super) commuting_update: Option<Atomic>,
    pub(super) alias_set: Option<AliasSet>,
    /// The load-store queue that it is a member of.
    pub(super) queue: Option<u8>,
    /// The loop during whose runs nothing writes the element of this load.
    pub settled_in: Option<LoopId>,
    /// The number of instructions before it, in program order.
    pub(super) time: usize,
}

impl MemoryAccess {
    /// Returns the footprint in the loop that has `depth` loops around it.
    fn footprint(&self, depth: usize) -> Option<&Footprint> {
        self.subscript.as_ref()?.footprints[depth].as_ref()
    }
}

pub struct Accesses {
    /// In program order, so the accesses inside one instruction stand together.
    pub(super) all: Vec<MemoryAccess>,
    /// Where in `all` each instruction's accesses stand.
    pub(super) positions: SecondaryMap<InstId, Range<usize>>,
    pub roots: Roots,
    pub loops: LoopNest,
    /// The number of loops around each fresh array's allocation.
    pub(super) allocation_depths: FxHashMap<Root, usize>,
    /// Each value's `Ranges::loop_depth`.
    pub(super) value_depths: SecondaryMap<Value, usize>,
    /// When each value is defined, counted as `MemoryAccess::time` is.
    pub(super) definition_times: SecondaryMap<Value, usize>,
    /// The bases that a `Reserve` or a `Place` gives.
    pub(super) new_in_heap: FxHashSet<Value>,
}

/// Looking accesses up. Every list is in program order.
impl Accesses {
    pub fn all(&self) -> &[MemoryAccess] {
        &self.all
    }

    /// Returns the entry of an instruction that uses memory.
    pub fn of(&self, inst: InstId) -> &MemoryAccess {
        &self.within(inst)[0]
    }

    /// Returns the instruction's own access, or the accesses in its regions at any depth.
    pub fn within(&self, inst: InstId) -> &[MemoryAccess] {
        &self.all[self.positions[inst].clone()]
    }

    /// Returns the accesses that stand after `earlier` and before `later`.
    pub fn between(&self, earlier: InstId, later: InstId) -> &[MemoryAccess] {
        &self.all[self.positions[earlier].end..self.positions[later].start]
    }

    /// Partitions `list`, but for its fences. Two accesses are in one group if they may use roots
    /// for which `array_of` gives the same.
    pub fn group_by_array<'a>(
        &self,
        list: &'a [MemoryAccess],
        array_of: impl Fn(Root) -> Root,
    ) -> Vec<Vec<&'a MemoryAccess>> {
        let mut sets: UnionFind<usize> = UnionFind::new(list.len());
        let mut first_user: FxHashMap<Root, usize> = FxHashMap::default();
        for (position, access) in list.iter().enumerate() {
            for base in [access.put_target, access.base].into_iter().flatten() {
                for &root in self.roots.of(base) {
                    let first = *first_user.entry(array_of(root)).or_insert(position);
                    sets.union(position, first);
                }
            }
        }

        let mut groups: Vec<Vec<&MemoryAccess>> = vec![Vec::new(); list.len()];
        for (position, access) in list.iter().enumerate() {
            if access.base.is_some() {
                groups[sets.find(position)].push(access);
            }
        }
        groups.retain(|group| !group.is_empty());
        groups
    }

    /// Returns whether an access of `list` may write the array at `base`.
    pub fn any_writes(&self, list: &[MemoryAccess], base: Value) -> bool {
        let reaches = |array: Value| self.roots.may_alias(array, base);
        list.iter().any(|access| {
            (access.writes && access.base.is_none_or(reaches))
                || access.put_target.is_some_and(reaches)
        })
    }

    fn precedes(&self, a: &MemoryAccess, b: &MemoryAccess) -> bool {
        self.positions[a.inst].start < self.positions[b.inst].start
    }
}

/// Tests within one run of a region.
impl Accesses {
    /// Returns whether two accesses may conflict, judged by their arrays alone.
    pub fn arrays_conflict(&self, a: &MemoryAccess, b: &MemoryAccess) -> bool {
        self.one_writes_the_others_array(a, b)
            || self.uses_target_of_put(a, b)
            || self.uses_target_of_put(b, a)
    }

    fn one_writes_the_others_array(&self, a: &MemoryAccess, b: &MemoryAccess) -> bool {
        let (Some(a_base), Some(b_base)) = (a.base, b.base) else {
            return true;
        };
        (a.writes || b.writes) && self.roots.may_alias(a_base, b_base)
    }

    fn uses_target_of_put(&self, access: &MemoryAccess, put: &MemoryAccess) -> bool {
        let (Some(base), Some(target)) = (access.base, put.put_target) else {
            return false;
        };
        access.put_target.is_none() && self.roots.may_alias(base, target)
    }

    /// Returns whether two accesses would need a token if they used the same element.
    fn order_matters(&self, a: &MemoryAccess, b: &MemoryAccess) -> bool {
        let commute = a.commuting_update.is_some() && a.commuting_update == b.commuting_update;
        let share_a_queue = a.queue.is_some() && a.queue == b.queue;
        self.arrays_conflict(a, b) && !commute && !share_a_queue
    }

    /// Returns whether two accesses use different elements, for as long as the values that pass
    /// `is_fixed` do not change.
    fn are_apart(
        &self,
        a: &MemoryAccess,
        b: &MemoryAccess,
        is_fixed: impl Fn(Value) -> bool,
    ) -> bool {
        self.uses_newer_array(a, b, &is_fixed)
            || self.uses_newer_array(b, a, &is_fixed)
            || subscripts_differ(a, b, &is_fixed)
    }

    /// Returns whether `new` uses an array that was made while the array of `old` was alive. The
    /// two then do not overlap, even if they come from one site, as those of a time step do.
    fn uses_newer_array(
        &self,
        new: &MemoryAccess,
        old: &MemoryAccess,
        is_fixed: impl Fn(Value) -> bool,
    ) -> bool {
        let (Some(new_base), Some(old_base)) = (new.base, old.base) else {
            return false;
        };
        // A claim or a release stands for all the arrays of its site.
        let use_elements = new.subscript.is_some() && old.subscript.is_some();
        let made_at = self.definition_times[new_base];
        let was_alive = self.definition_times[old_base] < made_at && made_at <= old.time;
        use_elements && was_alive && self.new_in_heap.contains(&new_base) && is_fixed(new_base)
    }

    /// Returns whether two accesses may conflict within one run of a region that holds them in
    /// different instructions.
    pub fn conflict_within(&self, earlier: &MemoryAccess, later: &MemoryAccess) -> bool {
        if earlier.put_target.is_some() {
            return self.one_writes_the_others_array(earlier, later);
        }
        if self.is_settled_beside(earlier, later) || self.is_settled_beside(later, earlier) {
            return false;
        }
        let sets = earlier.alias_set.zip(later.alias_set);
        let may_meet = match sets.and_then(|(a, b)| a.meets(b)) {
            Some(meets) => meets,
            None => !self.are_apart(earlier, later, |_| true),
        };
        self.order_matters(earlier, later) && may_meet
    }

    /// Returns whether `load` is settled in a loop that holds the `other` access too.
    fn is_settled_beside(&self, load: &MemoryAccess, other: &MemoryAccess) -> bool {
        let position = self.positions[other.inst].start;
        load.settled_in
            .is_some_and(|id| self.positions[id.inst()].contains(&position))
    }

    /// Returns whether one of the `later` accesses may write the element of `earlier`, in the same
    /// run of its region.
    pub fn may_overwrite(&self, later: &[MemoryAccess], earlier: &MemoryAccess) -> bool {
        later
            .iter()
            .any(|access| access.writes && self.conflict_within(access, earlier))
    }
}

/// Tests between the iterations of a loop: loop-carried dependences.
impl Accesses {
    /// Returns whether two accesses in a loop may conflict in different iterations of it.
    pub fn conflict_across(&self, a: &MemoryAccess, b: &MemoryAccess, id: LoopId) -> bool {
        if a.settled_in == Some(id) || b.settled_in == Some(id) {
            return false;
        }
        if !self.loops.is_parallel(id) {
            return self.may_meet_across(a, b, id);
        }
        // A `par` promises that its iterations share no element of the program's arrays. But arrays
        // that the iterations allocate for themselves reuse one storage, which they do share.
        self.is_allocated_in(a, id) && self.is_allocated_in(b, id) && self.arrays_conflict(a, b)
    }

    /// The same test from the subscripts alone, without the promise of a `par`.
    fn may_meet_across(&self, a: &MemoryAccess, b: &MemoryAccess, id: LoopId) -> bool {
        let depth = self.loops.depth(id);
        let same_footprint =
            a.footprint(depth).is_some() && a.footprint(depth) == b.footprint(depth);
        self.order_matters(a, b)
            && !same_footprint
            && !self.are_apart(a, b, |value| self.is_invariant(value, id))
    }

    /// Returns whether two different accesses of a loop may conflict across its iterations. One
    /// access needs no token against itself, because the fabric keeps its instances in order.
    pub fn need_tokens_across(&self, id: LoopId) -> bool {
        self.some_need_tokens_across(id, |_| true)
    }

    /// The same test, among the loop's accesses that are `chosen`.
    pub fn some_need_tokens_across(
        &self,
        id: LoopId,
        chosen: impl Fn(&MemoryAccess) -> bool,
    ) -> bool {
        let inside: Vec<&MemoryAccess> = self
            .within(id.inst())
            .iter()
            .filter(|it| chosen(it))
            .collect();
        inside.iter().enumerate().any(|(position, a)| {
            let later = &inside[position + 1..];
            later.iter().any(|b| self.conflict_across(a, b, id))
        })
    }

    /// Returns whether an access in a `While`'s header may conflict with another iteration.
    pub fn header_needs_tokens(&self, while_loop: &Inst) -> bool {
        let id = LoopId::of(while_loop.id);
        let header = while_loop.as_while().expect("a while loop").header();
        let mut in_header = header.insts.iter().flat_map(|inst| self.within(inst.id));
        in_header.any(|a| {
            let mut inside = self.within(while_loop.id).iter();
            inside.any(|b| self.conflict_across(a, b, id))
        })
    }

    /// Returns whether a loop's iterations could run in any order, if each had its own copy of the
    /// arrays that it allocates.
    pub fn has_independent_iterations(&self, id: LoopId) -> bool {
        let is_private = |access: &MemoryAccess| {
            let has_one_root = access
                .base
                .is_some_and(|base| self.roots.of(base).len() == 1);
            has_one_root && self.is_allocated_in(access, id)
        };
        let inside = self.within(id.inst()).iter();
        let shared: Vec<&MemoryAccess> = inside.filter(|access| !is_private(access)).collect();
        shared.iter().enumerate().all(|(position, a)| {
            let itself_and_later = &shared[position..];
            itself_and_later
                .iter()
                .all(|b| !self.may_meet_across(a, b, id))
        })
    }

    /// Returns whether a loop is marked as parallel, or can be proved to be.
    pub fn is_parallel(&self, for_loop: ForLoop) -> bool {
        for_loop.info().parallel || self.has_independent_iterations(for_loop.id())
    }

    /// Returns the accesses of a loop that may write the element of `load`, in any iteration.
    pub fn writers_of(&self, load: &MemoryAccess, id: LoopId) -> Vec<&MemoryAccess> {
        let may_write = |other: &&MemoryAccess| {
            other.writes
                && (self.conflict_within(other, load) || self.may_meet_across(other, load, id))
        };
        self.within(id.inst()).iter().filter(may_write).collect()
    }

    /// Returns whether `load` has the index that `source` had one iteration earlier. The loop's
    /// counter moves by `step`.
    pub fn trails_by_one_iteration(
        &self,
        load: &MemoryAccess,
        source: &MemoryAccess,
        for_loop: ForLoop,
        step: i128,
    ) -> bool {
        let (Some(read), Some(ahead)) = (&load.subscript, &source.subscript) else {
            return false;
        };
        let counter = for_loop.counter();
        let moves_only_with_counter = read
            .index
            .all_values(|value| value == counter || self.is_invariant(value, for_loop.id()));
        let movement = ahead.index.factor(counter).wrapping_mul(step);
        let previous_index = ahead
            .index
            .clone()
            .offset(movement.wrapping_neg())
            .wrapped();
        // If the index does not move, a load after the source sees this iteration's value instead.
        let sees_previous = movement as i64 != 0 || self.precedes(load, source);
        moves_only_with_counter && read.index == previous_index && sees_previous
    }

    fn is_invariant(&self, value: Value, id: LoopId) -> bool {
        self.value_depths[value] <= self.loops.depth(id)
    }

    /// Returns whether an access in a loop may use an array that was allocated in that loop.
    fn is_allocated_in(&self, access: &MemoryAccess, id: LoopId) -> bool {
        let Some(base) = access.base else {
            return false;
        };
        let roots = self.roots.of(base).iter();
        let mut depths = roots.filter_map(|root| self.allocation_depths.get(root));
        depths.any(|&depth| depth > self.loops.depth(id))
    }
}

/// Returns whether two accesses differ by a constant, in their index or in their row, for as long
/// as the values that pass `is_fixed` do not change.
fn subscripts_differ(a: &MemoryAccess, b: &MemoryAccess, is_fixed: impl Fn(Value) -> bool) -> bool {
    let (Some(a), Some(b)) = (&a.subscript, &b.subscript) else {
        return false;
    };
    let differ_by_constant = |x: &Linear, y: &Linear| {
        x.terms == y.terms && x.constant != y.constant && x.all_values(&is_fixed)
    };
    if differ_by_constant(&a.index, &b.index) {
        return true;
    }
    let (Some(a_row), Some(b_row)) = (&a.row, &b.row) else {
        return false;
    };
    let same_matrix = a_row.start == b_row.start && a_row.length == b_row.length;
    let matrix_is_fixed = a_row.start.all_values(&is_fixed) && is_fixed(a_row.length);
    same_matrix && matrix_is_fixed && differ_by_constant(&a_row.number, &b_row.number)
}
