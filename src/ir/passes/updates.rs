//! Makes a load, an operation and a store to the same element into one atomic access.
//!
//! One operator's accesses stay in order, so a loop such as a histogram then needs no token between iterations.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::accumulate::update_of;
use crate::base::value::{Atomic, Operation, Signature};
use crate::ir::analysis::{Accesses, Definitions};
use crate::ir::walk::edit;
use crate::ir::{Access, AccessKind, Builder, Function, Op, Region, Type, Value};

struct Merger<'a> {
    builder: &'a mut Builder,
    accesses: &'a Accesses,
    definitions: Definitions,
    uses: SecondaryMap<Value, u32>,
    next: usize,
}

pub fn merge_updates(function: &mut Function, signature: &Signature) {
    let accesses = Accesses::new(function, signature);
    edit(function, |builder, body| {
        let (definitions, uses) = (Definitions::of(&body), body.use_counts());
        Merger {
            builder,
            accesses: &accesses,
            definitions,
            uses,
            next: 0,
        }
        .region(body)
    });
}

impl Merger<'_> {
    fn region(&mut self, region: Region) -> Region {
        // The latest load of each place in this region: its number and its value.
        let mut loads: FxHashMap<[Value; 2], (usize, Value)> = FxHashMap::default();
        self.builder.open(region.params);
        for mut inst in region.insts {
            inst.regions = inst
                .regions
                .into_iter()
                .map(|inner| self.region(inner))
                .collect();
            if let Op::Access(access @ Access { shared: false, .. }) = inst.op {
                let place = [inst.args[0], inst.args[1]];
                if access.kind == AccessKind::Load {
                    loads.insert(place, (self.next, inst.results[0]));
                } else if access.kind == AccessKind::Store
                    && let Some(&(load, old)) = loads.get(&place)
                    && self.uses[old] == 1
                    && self.uses[inst.args[2]] == 1
                    && let Some((op, mut operand)) = update_of(&self.definitions, inst.args[2], old)
                    && let operation = if op.operation == Operation::Sub {
                        Operation::Add
                    } else {
                        op.operation
                    }
                    && let Some(atomic) = Atomic::ALL
                        .into_iter()
                        .find(|atomic| atomic.operation() == Some(operation))
                    && !self.accesses.may_overwrite(load + 1..self.next, load)
                {
                    self.builder.origin = inst.origin;
                    if op.operation == Operation::Sub {
                        operand = self.builder.compute(Operation::Neg, &[operand]);
                    }
                    (inst.op, inst.args[2]) = (
                        Op::Access(Access {
                            kind: AccessKind::Update(atomic),
                            ..access
                        }),
                        operand,
                    );
                    inst.results
                        .push(self.builder.value(Type::Scalar(access.element)));
                }
            }
            self.next += usize::from(Accesses::is_touch(&inst));
            self.builder.push(inst);
        }
        self.builder.close(region.yields)
    }
}
