//! Reassociation: reorders a chain of one associative operation, so that the operands that are
//! ready first are combined first.
//!
//! ```text
//! ((sum + a[i]) + k) + a[i + 1]    =>    sum + ((k + a[i]) + a[i + 1])
//! ```
//!
//! Operands from outside a loop end up together, where they can be hoisted. A loop's state comes
//! last, so that its recurrence passes through one operation. The rest make a balanced tree. As in
//! Huffman coding, we keep the operands in a heap, and combine the two earliest until one is left.
//!
//! Legal for integers, whose arithmetic wraps. Float sums and products need `--fast-math`, unless
//! they are the steps of an OpenMP reduction. Those of `std::math` keep their order in any case.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::accumulation::{FloatOrder, associative_form};
use super::options::PassOptions;
use crate::base::value::{Operation, ScalarOp};
use crate::ir::analysis::Definitions;
use crate::ir::rewrite::edit;
use crate::ir::{Builder, Function, Inst, Op, Region, Value};

/// When a value is ready. The fields are compared in order, so the cycle matters least.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Readiness {
    /// The number of loops in which the value changes.
    loop_depth: u32,
    /// It depends on the state of the innermost of those loops.
    is_carried: bool,
    cycle: u32,
}

impl Readiness {
    fn at_start_of_iteration(loop_depth: u32) -> Readiness {
        Readiness {
            loop_depth,
            is_carried: false,
            cycle: 0,
        }
    }
}

/// An operand of a chain. The earliest sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Operand {
    ready: Readiness,
    value: Value,
    is_subtracted: bool,
}

struct Reassociator<'a> {
    builder: &'a mut Builder,
    definitions: Definitions,
    uses: SecondaryMap<Value, u32>,
    ready: SecondaryMap<Value, Readiness>,
    options: PassOptions<'a>,
}

pub fn reassociate(function: &mut Function, options: PassOptions) {
    edit(function, |builder, body| {
        let mut reassociator = Reassociator {
            builder,
            definitions: Definitions::of(body),
            uses: body.use_counts(),
            ready: SecondaryMap::new(),
            options,
        };
        reassociator.region(body, 0);
    });
}

impl Reassociator<'_> {
    /// Returns the operation of the chain that an instruction can be a link of.
    fn chain_of(&self, inst: &Inst) -> Option<ScalarOp> {
        let floats = if inst.origin.rounds_as_written {
            FloatOrder::Fixed
        } else {
            FloatOrder::of(self.options).of_step(inst.origin.may_reorder)
        };
        associative_form(inst.as_binary()?.op, floats)
    }

    /// Returns the inner links of a region's chains: the values whose only use is in a later link
    /// of the same kind of chain.
    fn inner_links(&self, region: &Region) -> FxHashSet<Value> {
        let mut links: FxHashMap<Value, ScalarOp> = FxHashMap::default();
        let mut inner_links = FxHashSet::default();
        for inst in &region.insts {
            let Some(chain) = self.chain_of(inst) else {
                continue;
            };
            for &arg in &inst.args {
                if self.uses[arg] == 1 && links.get(&arg) == Some(&chain) {
                    inner_links.insert(arg);
                }
            }
            links.insert(inst.result(), chain);
        }
        inner_links
    }

    fn region(&mut self, region: &mut Region, loop_depth: u32) {
        let inner_links = self.inner_links(region);
        for mut inst in self.builder.reopen(region) {
            let depth_inside = loop_depth + u32::from(inst.op.is_loop());
            let at_start = Readiness::at_start_of_iteration(depth_inside);
            for state in inst.states() {
                self.ready[state.param] = Readiness {
                    is_carried: true,
                    ..at_start
                };
            }
            if let Some(for_loop) = inst.as_for() {
                self.ready[for_loop.counter()] = at_start;
            }
            for inner in &mut inst.regions {
                self.region(inner, depth_inside);
            }

            if let Some(chain) = self.chain_of(&inst)
                && !inner_links.contains(&inst.result())
                && inst.args.iter().any(|arg| inner_links.contains(arg))
            {
                self.rebuild_chain(&mut inst, chain, &inner_links);
            }
            self.add(inst, loop_depth);
        }
        self.builder.close_into(region);
    }

    /// Adds an instruction that stands in `loop_depth` loops, and notes when its results are ready.
    fn add(&mut self, inst: Inst, loop_depth: u32) {
        let operands = inst.args.iter().map(|&arg| self.ready[arg]);
        let mut ready = operands.max().unwrap_or_default();
        // Only pure instructions are hoisted. Any other runs in each iteration.
        if !self.definitions.is_pure(&inst) && ready.loop_depth < loop_depth {
            ready = Readiness::at_start_of_iteration(loop_depth);
        }
        ready.cycle += self.options.costs.latency(&inst);
        for &result in &inst.results {
            self.ready[result] = ready;
        }
        self.builder.push(inst);
    }

    /// Returns the operands of the chain whose last link gives `root`.
    fn operands(
        &self,
        root: Value,
        inner_links: &FxHashSet<Value>,
    ) -> BinaryHeap<Reverse<Operand>> {
        let mut operands = BinaryHeap::new();
        let mut pending = vec![(root, false)];
        while let Some((value, is_subtracted)) = pending.pop() {
            let is_link = value == root || inner_links.contains(&value);
            if is_link && let Some(link) = self.definitions.binary(value) {
                let subtracts = link.op.operation == Operation::Sub;
                pending.push((link.left, is_subtracted));
                pending.push((link.right, is_subtracted != subtracts));
            } else {
                operands.push(Reverse(Operand {
                    ready: self.ready[value],
                    value,
                    is_subtracted,
                }));
            }
        }
        operands
    }

    /// Makes `root` the last link of a new chain. The old links are left for dead-code elimination.
    fn rebuild_chain(&mut self, root: &mut Inst, chain: ScalarOp, inner_links: &FxHashSet<Value>) {
        let mut operands = self.operands(root.result(), inner_links);
        while let (Some(Reverse(a)), Some(Reverse(b))) = (operands.pop(), operands.pop()) {
            // Two subtracted operands are added, and their sum is subtracted later. The chain's
            // leftmost operand is never subtracted, so neither is the final result.
            let (operation, args) = match (a.is_subtracted, b.is_subtracted) {
                (false, true) => (Operation::Sub, [a.value, b.value]),
                (true, false) => (Operation::Sub, [b.value, a.value]),
                _ => (chain.operation, [a.value, b.value]),
            };
            let op = Op::Scalar(operation.on(chain.ty));
            if operands.is_empty() {
                return root.replace_op(op, &args);
            }
            let value = self.builder.value_like(a.value);
            self.builder.origin = root.origin;
            let link = self.builder.new_inst(op, &args, &[value]);
            self.add(link, 0);
            let is_subtracted = a.is_subtracted && b.is_subtracted;
            operands.push(Reverse(Operand {
                ready: self.ready[value],
                value,
                is_subtracted,
            }));
        }
    }
}
