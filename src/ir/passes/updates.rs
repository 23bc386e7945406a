//! Makes a load, an operation and a store to the same element into one read-modify-write access.
//!
//! ```text
//! old = load h, k
//! store h, k, old + 1    =>    atomic.add h, k, 1
//! ```
//!
//! The fabric keeps one operator's accesses in order. So a loop such as a histogram then needs no
//! token between its iterations.
//!
//! Legal when nothing else uses the old or the new value, and nothing between the load and the
//! store may write the element. The load and the operation are left for dead-code elimination.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::accumulation::Accumulation;
use crate::base::value::{Atomic, Operation, Signature};
use crate::ir::analysis::{Accesses, Definitions};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{AccessInst, Address, Function, InstId, RegionId, Value};

#[derive(Clone, Copy)]
struct Load {
    inst: InstId,
    value: Value,
}

struct Merger {
    accesses: Accesses,
    definitions: Definitions,
    uses: SecondaryMap<Value, u32>,
    /// The latest load so far of each address, in each region.
    loads: FxHashMap<(RegionId, Address), Load>,
}

pub fn merge_updates(function: &mut Function, signature: &Signature) {
    let mut merger = Merger {
        accesses: Accesses::new(function, signature),
        definitions: Definitions::of(&function.body),
        uses: function.body.use_counts(),
        loads: FxHashMap::default(),
    };
    rewrite(function, |builder, mut inst| {
        if let Some(load) = inst.as_plain_load() {
            merger.remember(load);
        } else if let Some(store) = inst.as_plain_store()
            && let Some(update) = merger.update_made_by(store)
            && let Some(atomic) = atomic_for(update.op.operation)
        {
            let mut operand = update.operand;
            if update.op.operation == Operation::Sub {
                operand = builder.compute(Operation::Neg, &[operand]);
            }
            let old = builder.value_like(store.value());
            inst.make_update(atomic, operand, old);
        }
        Rewrite::Keep(inst)
    });
}

impl Merger {
    fn remember(&mut self, load: AccessInst) {
        let region = self.accesses.of(load.id()).region;
        let found = Load {
            inst: load.id(),
            value: load.loaded(),
        };
        self.loads.insert((region, load.address()), found);
    }

    /// Matches a store of `old OP operand`, where the same region loaded `old` from that address.
    fn update_made_by(&self, store: AccessInst) -> Option<Accumulation> {
        let region = self.accesses.of(store.id()).region;
        let load = self.loads.get(&(region, store.address()))?;
        if self.uses[load.value] != 1 || self.uses[store.value()] != 1 {
            return None;
        }
        let update = Accumulation::of(store.value(), load.value, &self.definitions)?;
        let between = self.accesses.between(load.inst, store.id());
        let is_overwritten = self
            .accesses
            .may_overwrite(between, self.accesses.of(load.inst));
        (!is_overwritten).then_some(update)
    }
}

/// Returns the memory ports' update that does `operation`. They subtract by adding the negation.
fn atomic_for(operation: Operation) -> Option<Atomic> {
    let wanted = if operation == Operation::Sub {
        Operation::Add
    } else {
        operation
    };
    Atomic::ALL
        .into_iter()
        .find(|atomic| atomic.operation() == Some(wanted))
}
