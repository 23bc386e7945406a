//! Regroups chains of one associative operation, so that what is ready first is combined first.
//!
//! Operands from outside a loop end up together, where they can be hoisted, and a loop's state comes last, so that
//! its recurrence passes through one operation. The rest make a balanced tree.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;

use super::accumulate::is_associative;
use super::costs::Costs;
use crate::base::value::{Operation, ScalarOp};
use crate::ir::analysis::Definitions;
use crate::ir::walk::edit;
use crate::ir::{Builder, Function, Inst, Op, Region, Value};

/// When a value is ready, in an order that matters more than the cycles do.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Readiness {
    loop_depth: u32,
    is_carried: bool,
    cycle: u32,
}

struct Regrouper<'a> {
    builder: &'a mut Builder,
    definitions: Definitions,
    uses: SecondaryMap<Value, u32>,
    ready: SecondaryMap<Value, Readiness>,
    costs: Costs,
    fast_math: bool,
}

pub fn reassociate(function: &mut Function, costs: Costs, fast_math: bool) {
    edit(function, |builder, body| {
        let (definitions, uses) = (Definitions::of(&body), body.use_counts());
        Regrouper {
            builder,
            definitions,
            uses,
            ready: SecondaryMap::new(),
            costs,
            fast_math,
        }
        .region(body, 0)
    });
}

impl Regrouper<'_> {
    /// The operation of the chain that an instruction can be part of.
    fn chain_of(&self, op: Op) -> Option<ScalarOp> {
        let Op::Scalar(op) = op else { return None };
        let op = if op.operation == Operation::Sub {
            Operation::Add.on(op.ty)
        } else {
            op
        };
        is_associative(op, self.fast_math).then_some(op)
    }

    fn region(&mut self, region: Region, loop_depth: u32) -> Region {
        let mut chain_using: SecondaryMap<Value, Option<ScalarOp>> = SecondaryMap::new();
        for inst in &region.insts {
            if let Some(chain) = self.chain_of(inst.op) {
                inst.args
                    .iter()
                    .filter(|&&arg| self.uses[arg] == 1)
                    .for_each(|&arg| chain_using[arg] = Some(chain));
            }
        }
        // The values of this region that only a later link of their own chain uses.
        let mut inner: SecondaryMap<Value, bool> = SecondaryMap::new();
        self.builder.open(region.params);
        for mut inst in region.insts {
            for state in inst.states() {
                self.ready[state.param] = Readiness {
                    loop_depth: loop_depth + 1,
                    is_carried: true,
                    cycle: 0,
                };
            }
            if let Op::For(_) = inst.op {
                self.ready[inst.regions[0].params[0]] = Readiness {
                    loop_depth: loop_depth + 1,
                    ..Readiness::default()
                };
            }
            let depth_inside = loop_depth + u32::from(inst.op.is_loop());
            inst.regions = inst
                .regions
                .into_iter()
                .map(|region| self.region(region, depth_inside))
                .collect();
            match self.chain_of(inst.op) {
                Some(chain) if chain_using[inst.results[0]] == Some(chain) => {
                    inner[inst.results[0]] = true
                }
                Some(chain) if inst.args.iter().any(|&arg| inner[arg]) => {
                    self.regroup(&mut inst, chain, &inner)
                }
                _ => {}
            }
            self.add(inst, loop_depth);
        }
        self.builder.close(region.yields)
    }

    fn add(&mut self, inst: Inst, loop_depth: u32) {
        let mut ready = inst
            .args
            .iter()
            .map(|&arg| self.ready[arg])
            .max()
            .unwrap_or_default();
        if !self.definitions.is_pure(&inst) && ready.loop_depth < loop_depth {
            ready = Readiness {
                loop_depth,
                ..Readiness::default()
            };
        }
        ready.cycle += self.costs.latency(&inst);
        inst.results
            .iter()
            .for_each(|&result| self.ready[result] = ready);
        self.builder.push(inst);
    }

    /// Makes `root` the last link of a new chain. The old links are left for `dead`.
    fn regroup(&mut self, root: &mut Inst, chain: ScalarOp, inner: &SecondaryMap<Value, bool>) {
        // Each operand, with whether it is subtracted.
        let (mut operands, mut pending) = (BinaryHeap::new(), vec![(root.results[0], false)]);
        while let Some((value, negative)) = pending.pop() {
            match self
                .definitions
                .operation(value)
                .filter(|_| inner[value] || value == root.results[0])
            {
                Some((operation, args)) => pending.extend([
                    (args[0], negative),
                    (args[1], negative != (operation == Operation::Sub)),
                ]),
                None => operands.push(Reverse((self.ready[value], value, negative))),
            }
        }
        while let (Some(Reverse((_, a, a_negative))), Some(Reverse((_, b, b_negative)))) =
            (operands.pop(), operands.pop())
        {
            let (operation, args) = match (a_negative, b_negative) {
                (false, true) => (Operation::Sub, [a, b]),
                (true, false) => (Operation::Sub, [b, a]),
                _ => (chain.operation, [a, b]),
            };
            (root.op, root.args) = (Op::Scalar(operation.on(chain.ty)), args[..].into());
            if !operands.is_empty() {
                let link = self.builder.value(self.builder.types[a]);
                self.add(
                    Inst {
                        results: [link][..].into(),
                        ..root.clone()
                    },
                    0,
                );
                operands.push(Reverse((self.ready[link], link, a_negative && b_negative)));
            }
        }
    }
}
