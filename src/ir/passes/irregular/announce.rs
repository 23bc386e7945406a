//! Gives each queued store an `Announce`, as early as its address can be had.
//!
//! ```text
//! if load(d, v) > x {              announce d, quiet load(to, k)
//!     store d, load(to, k), x  =>  if load(d, v) > x {
//! }                                    store d, load(to, k), x
//!                                  }
//! ```
//!
//! A load waits until the address of every earlier store is known. If that address waited for a
//! branch, and the branch for a load of the queue, the loop would be as slow as with tokens. So the
//! address is computed a second time, outside the branch and with its faults held back.

use super::speculation::{NO_INDEX, Speculator};
use crate::ir::analysis::{Accesses, Definitions, Slice};
use crate::ir::passes::lengths::Lengths;
use crate::ir::{AccessInst, Builder, Inst, Op, QueueSlot, Region, Value};

pub struct Announcer<'a> {
    pub accesses: &'a Accesses,
    pub definitions: &'a Definitions,
    pub lengths: &'a Lengths,
}

impl Announcer<'_> {
    /// Adds the announcement of the store that has `slot` in a loop.
    pub fn announce(&self, builder: &mut Builder, of_loop: &mut Inst, slot: QueueSlot) {
        let holds_store = |inst: &&mut Inst| inst.any(&|it| it.queue_slot() == Some(slot));
        let mut inner_loops = of_loop
            .body_mut()
            .insts
            .iter_mut()
            .filter(|it| it.op.is_loop());
        if let Some(inner) = inner_loops.find(holds_store) {
            return self.announce(builder, inner, slot);
        }
        let shares_queue = |inst: &Inst| inst.queue_slot().is_some_and(|it| it.queue == slot.queue);
        let body = of_loop.regions.last().expect("a loop has a body");
        let mut earlier = Vec::new();
        let store = find_store(body, slot, &mut earlier);
        let Some(store) = store else {
            // A store in a `While`'s header is announced where it stands.
            return self.announce_in_place(builder, &mut of_loop.regions[0], slot);
        };
        let holder = body.holders()[&store.id()];

        // If the header has members too, the queue takes entries in each run of the header. The
        // whole body is then an arm, which the test chooses.
        let header = of_loop.as_while().map(|it| it.header());
        let goes_in_header = header.is_some_and(|header| header.any(&shares_queue));
        if !goes_in_header {
            earlier.drain(..holder);
        }
        let early_code = self.early_code(builder, of_loop, store, &earlier, goes_in_header);
        match early_code {
            Some(code) if goes_in_header => of_loop.regions[0].insts.extend(code),
            Some(code) => drop(of_loop.body_mut().insts.splice(holder..holder, code)),
            None => self.announce_in_place(builder, of_loop.body_mut(), slot),
        }
    }

    /// Returns code that announces `store` without waiting for the branches around it. `skipped`
    /// is the code that the new code will stand in front of.
    fn early_code(
        &self,
        builder: &mut Builder,
        of_loop: &Inst,
        store: AccessInst,
        skipped: &[&Inst],
        goes_in_header: bool,
    ) -> Option<Vec<Inst>> {
        let index = self.definitions.unchecked(store.index());
        let slice = Slice::of(skipped.iter().copied(), &[store.base(), index]);
        let mut speculator = Speculator::new(of_loop, self.definitions, self.lengths);
        let must_wait = |inst: &Inst| {
            slice.contains(inst) && (!speculator.can_copy(inst) || self.may_change(inst, of_loop))
        };
        if skipped.iter().any(|inst| inst.any(&must_wait)) {
            return None;
        }
        if goes_in_header && reads_untested_state(of_loop, &slice) {
            return None;
        }

        let code = builder.region(|builder| {
            speculator.copy(builder, skipped.iter().copied(), &slice, None);
            let base = speculator.renaming.get(store.base());
            let mut index = speculator.renaming.get(index);
            // The host may supply a value for a fault, so the address is not known after one.
            if let Some(fault) = speculator.any_fault(builder) {
                let unknown = builder.index(NO_INDEX);
                index = builder.select(fault, unknown, index);
            }
            add_announcement(builder, store, base, index);
            Vec::new()
        });
        Some(code.insts)
    }

    /// Returns whether an instruction loads from an array that the loop writes.
    fn may_change(&self, inst: &Inst, of_loop: &Inst) -> bool {
        let Some(load) = inst.as_access() else {
            return false;
        };
        self.accesses
            .any_writes(self.accesses.within(of_loop.id), load.base())
    }

    fn announce_in_place(&self, builder: &mut Builder, region: &mut Region, slot: QueueSlot) {
        for mut inst in builder.reopen(region) {
            for inner in &mut inst.regions {
                self.announce_in_place(builder, inner, slot);
            }
            if let Some(store) = inst.as_access().filter(|it| it.queue_slot() == Some(slot)) {
                builder.origin = inst.origin;
                let index = self.definitions.unchecked(store.index());
                add_announcement(builder, store, store.base(), index);
            }
            builder.push(inst);
        }
        builder.close_into(region);
    }
}

fn add_announcement(builder: &mut Builder, store: AccessInst, base: Value, index: Value) {
    let op = Op::Announce {
        element: store.access().element,
        slot: store.queue_slot().expect("the store is queued"),
    };
    builder.origin = store.origin();
    builder.add(op, &[base, index], &[], Vec::new());
}

/// Finds the store with `slot`. Adds to `earlier` the instructions that run before it, other than
/// the branches around it.
fn find_store<'a>(
    region: &'a Region,
    slot: QueueSlot,
    earlier: &mut Vec<&'a Inst>,
) -> Option<AccessInst<'a>> {
    let length_outside = earlier.len();
    for inst in &region.insts {
        if let Some(store) = inst.as_access().filter(|it| it.queue_slot() == Some(slot)) {
            return Some(store);
        }
        for arm in &inst.regions {
            if let Some(store) = find_store(arm, slot, earlier) {
                return Some(store);
            }
        }
        earlier.push(inst);
    }
    earlier.truncate(length_outside);
    None
}

/// Returns whether a slice needs state that a `While`'s header does not read yet. A header that
/// runs ahead could not wait for such state.
fn reads_untested_state(of_loop: &Inst, slice: &Slice) -> bool {
    let tested = of_loop.as_while().expect("a while loop").tested_states();
    let is_tested = |param: Value| tested.iter().any(|state| state.param == param);
    let mut params = of_loop.states().map(|state| state.param);
    params.any(|param| slice.needs(param) && !is_tested(param))
}
