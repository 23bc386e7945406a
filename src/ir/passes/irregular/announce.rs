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
        let holds_store = |inst: &&mut Inst| holds_slot(inst, slot);
        let mut inner_loops = of_loop
            .body_mut()
            .insts
            .iter_mut()
            .filter(|it| it.op.is_loop());
        if let Some(inner) = inner_loops.find(holds_store) {
            return self.announce(builder, inner, slot);
        }
        let body = of_loop.regions.last().expect("a loop has a body");
        let Some(holder) = body.insts.iter().position(|inst| holds_slot(inst, slot)) else {
            // A store in a `While`'s header is announced where it stands.
            return self.announce_in_place(builder, &mut of_loop.regions[0], slot);
        };

        // If the header has members too, the queue takes entries in each run of the header. The
        // whole body is then an arm, which the test chooses.
        let shares_queue = |inst: &Inst| inst.queue_slot().is_some_and(|it| it.queue == slot.queue);
        let header = of_loop.as_while().map(|it| it.header());
        if header.is_some_and(|header| header.any(&shares_queue)) {
            let path = Path::to(slot, &body.insts);
            if !path.reads_untested_state(of_loop)
                && let Some(code) = self.early_code(builder, of_loop, &path)
            {
                return of_loop.regions[0].insts.extend(code);
            }
        } else if let Some(code) =
            self.early_code(builder, of_loop, &Path::to(slot, &body.insts[holder..]))
        {
            of_loop.body_mut().insts.splice(holder..holder, code);
            return;
        }
        self.announce_in_place(builder, of_loop.body_mut(), slot);
    }

    /// Returns code that announces a store from the start of the `path` to it.
    fn early_code(&self, builder: &mut Builder, of_loop: &Inst, path: &Path) -> Option<Vec<Inst>> {
        let Path { store, skipped } = path;
        let store = *store;
        let index = self.definitions.unchecked(store.index());
        let slice = Slice::of(skipped.iter().copied(), &[store.base(), index]);
        let mut speculator = Speculator::new(of_loop, self.definitions, self.lengths);
        let must_wait = |inst: &Inst| {
            slice.contains(inst) && (!speculator.can_copy(inst) || self.may_change(inst, of_loop))
        };
        if skipped.iter().any(|inst| inst.any(&must_wait)) {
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

fn holds_slot(inst: &Inst, slot: QueueSlot) -> bool {
    inst.any(&|inner| inner.queue_slot() == Some(slot))
}

/// The way through some code and its branches to a store.
struct Path<'a> {
    store: AccessInst<'a>,
    /// The instructions that run before the store, other than the branches around it.
    skipped: Vec<&'a Inst>,
}

impl<'a> Path<'a> {
    /// `code` must hold the store that has `slot`.
    fn to(slot: QueueSlot, mut code: &'a [Inst]) -> Path<'a> {
        let mut skipped = Vec::new();
        loop {
            let position = code.iter().position(|inst| holds_slot(inst, slot));
            let (before, rest) = code.split_at(position.expect("the code holds the store"));
            skipped.extend(before);
            if let Some(store) = rest[0].as_access() {
                return Path { store, skipped };
            }
            let mut arms = rest[0].regions.iter().map(|arm| &arm.insts);
            let arm = arms.find(|arm| arm.iter().any(|inst| holds_slot(inst, slot)));
            code = arm.expect("the branch holds the store");
        }
    }

    /// Returns whether the store's address needs state that a `While`'s header does not read yet. A
    /// header that runs ahead could not wait for such state.
    fn reads_untested_state(&self, of_loop: &Inst) -> bool {
        let address = [self.store.base(), self.store.index()];
        let slice = Slice::of(self.skipped.iter().copied(), &address);
        let tested = of_loop.as_while().expect("a while loop").tested_states();
        let is_tested = |param: Value| tested.iter().any(|state| state.param == param);
        let mut params = of_loop.states().map(|state| state.param);
        params.any(|param| slice.needs(param) && !is_tested(param))
    }
}
