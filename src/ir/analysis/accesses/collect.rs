//! Builds the table of a function's memory accesses, in one walk.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dependence::{Accesses, MemoryAccess};
use super::subscript::{self, Counter};
use crate::base::value::{Atomic, Signature};
use crate::ir::analysis::loop_nest::LoopNest;
use crate::ir::analysis::ranges::Ranges;
use crate::ir::analysis::roots::Roots;
use crate::ir::function::{Function, Inst, Region};
use crate::ir::ids::{LoopId, RegionId, Root, Value};
use crate::ir::op::{AccessKind, Op};
use crate::ir::operands::AccessInst;

impl Accesses {
    pub fn new(function: &Function, signature: &Signature) -> Accesses {
        let table = Accesses {
            all: Vec::new(),
            positions: SecondaryMap::new(),
            roots: Roots::new(function),
            loops: LoopNest::of(&function.body),
            allocation_depths: FxHashMap::default(),
            value_depths: SecondaryMap::new(),
            definition_times: SecondaryMap::new(),
            new_in_heap: FxHashSet::default(),
        };
        let mut collector = Collector {
            ranges: Ranges::new(&function.types, signature),
            uses: function.body.use_counts(),
            counters: Vec::new(),
            innermost_loop: None,
            time: 0,
            table,
        };
        collector.region(&function.body);
        collector.table
    }
}

struct Collector<'a> {
    ranges: Ranges<'a>,
    uses: SecondaryMap<Value, u32>,
    /// An entry for each loop around the current point, from the outermost. A `While` has `None`.
    counters: Vec<Option<Counter>>,
    innermost_loop: Option<LoopId>,
    /// The number of instructions that the walk has passed.
    time: usize,
    table: Accesses,
}

impl Collector<'_> {
    fn region(&mut self, region: &Region) {
        self.define(&region.params);
        for inst in &region.insts {
            let first_position = self.table.all.len();
            for inner in &inst.regions {
                self.inner_region(inst, inner);
            }
            self.ranges.pass(inst);

            let params = inst.regions.iter().flat_map(|inner| &inner.params);
            for &value in params.chain(&inst.results) {
                self.table.value_depths[value] = self.ranges.loop_depth(value);
            }
            if let Some(base) = inst.fresh_base() {
                let depth = self.counters.len();
                self.table
                    .allocation_depths
                    .insert(Root::Fresh(base), depth);
            }
            if inst.op.uses_memory() {
                let access = self.describe(inst, region.id);
                self.table.all.push(access);
            }
            self.table.positions[inst.id] = first_position..self.table.all.len();
            if matches!(inst.op, Op::Reserve(_) | Op::Place) {
                self.table.new_in_heap.extend(inst.fresh_base());
            }
            self.time += 1;
            self.define(&inst.results);
        }
    }

    fn define(&mut self, values: &[Value]) {
        for &value in values {
            self.table.definition_times[value] = self.time;
        }
    }

    fn inner_region(&mut self, owner: &Inst, region: &Region) {
        let checkpoint = self.ranges.enter(owner, region);
        let depth = self.counters.len();
        if let Some(for_loop) = owner.as_for() {
            let step = self.ranges.interval(for_loop.step()).as_constant();
            let spacing = step.map_or(1, i128::abs);
            self.counters.push(Some(Counter {
                value: for_loop.counter(),
                spacing,
            }));
        } else if owner.op.is_while() {
            self.counters.push(None);
        }
        let outer_loop = self.innermost_loop;
        self.innermost_loop = owner.loop_id().or(outer_loop);
        self.region(region);
        self.innermost_loop = outer_loop;
        self.counters.truncate(depth);
        self.ranges.leave(checkpoint);
    }

    fn describe(&self, inst: &Inst, region: RegionId) -> MemoryAccess {
        // A fence has the most conservative description: it may write anything.
        let fence = MemoryAccess {
            inst: inst.id,
            region,
            base: None,
            writes: true,
            put_target: None,
            is_blocking: false,
            is_print: inst.op.is_print(),
            subscript: None,
            commuting_update: None,
            alias_set: None,
            queue: None,
            settled_in: None,
            time: self.time,
        };
        if let Some(access) = inst.as_access() {
            MemoryAccess {
                base: Some(access.base()),
                writes: access.writes(),
                subscript: Some(subscript::describe(
                    access.index(),
                    &self.ranges,
                    &self.counters,
                )),
                commuting_update: self.commuting_update(access),
                alias_set: access.access().alias_set,
                queue: access.queue_slot().map(|slot| slot.queue),
                settled_in: self.innermost_loop.filter(|_| access.access().settled),
                ..fence
            }
        } else if let Some(put) = inst.as_put() {
            MemoryAccess {
                base: Some(put.source),
                writes: false,
                put_target: Some(put.target),
                ..fence
            }
        } else if let Op::Release { base } = inst.op {
            MemoryAccess {
                base: Some(base),
                ..fence
            }
        } else {
            MemoryAccess {
                base: inst.claimed_base(),
                is_blocking: matches!(inst.op, Op::Cluster(_)),
                ..fence
            }
        }
    }

    /// Integer updates of one kind give the same sum in any order. Their order shows only in the
    /// old values that they return, so it does not matter where those are unused.
    fn commuting_update(&self, access: AccessInst) -> Option<Atomic> {
        let AccessKind::Update(atomic) = access.kind() else {
            return None;
        };
        let commutes = atomic.operation().is_some()
            && access.access().element.is_integer()
            && self.uses[access.loaded()] == 0;
        commutes.then_some(atomic)
    }
}
