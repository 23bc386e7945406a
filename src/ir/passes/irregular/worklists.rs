//! Takes the items of a worklist in batches, as a breadth-first search goes level by level.
//!
//! ```text
//! while head < tail {                    while head < tail {
//!     u = list[head]                         for h in head..tail {
//!     … list[tail] = v; tail += 1 …  =>          u = list[h]
//!     head += 1                                  … list[tail] = v; tail += 1 …
//! }                                          }
//!                                            head = the tail from before the batch
//!                                        }
//! ```
//!
//! The items of a batch are in the list before it starts, and its stores go behind them. So the
//! load of an item is *settled*: it need not wait for the test or for the item before it. The cache
//! misses of many items then overlap.
//!
//! Legal when the tail never falls, and each store to the list is at the tail or beyond. The tail
//! is an `i64` that grows in small steps, so it does not wrap in any run that could be emulated.

use rustc_hash::FxHashSet;

use crate::base::value::Operation::{Add, Gt, Lt};
use crate::base::value::Signature;
use crate::ir::analysis::{Accesses, Definitions, Intervals, Ranges};
use crate::ir::passes::heap::may_be_copied;
use crate::ir::passes::remarks::{Remarks, Transformation};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{
    AccessInst, Builder, Function, Inst, LoopInfo, LoopRange, Op, Region, State, Type, Value,
};

const GREATEST_STEP: i128 = 1 << 12;

pub fn batch_worklists(function: &mut Function, signature: &Signature, remarks: &mut Remarks) {
    let definitions = Definitions::of(&function.body);
    if !function
        .body
        .any(&|inst| Worklist::of(inst, &definitions).is_some())
    {
        return;
    }
    let accesses = Accesses::new(function, signature);
    let intervals = Ranges::intervals(function, signature);
    rewrite(function, |builder, mut inst| {
        let Some(worklist) = Worklist::of(&inst, &definitions) else {
            return Rewrite::Keep(inst);
        };
        // The analyses do not know the code of an inner worklist that has just been changed.
        let holds_batches = inst.any(&|it| it.as_access().is_some_and(|it| it.access().settled));
        if holds_batches || builder.types[worklist.head.param] != Type::I64 {
            return Rewrite::Keep(inst);
        }
        let settled = worklist.settled_loads(&inst, &accesses, &definitions, &intervals);
        if settled.is_empty() {
            return Rewrite::Keep(inst);
        }
        for position in settled {
            inst.body_mut().insts[position].make_settled();
        }
        let span = inst.origin.span;
        let message = format!("let {} take its items in batches", remarks.loop_name(span));
        remarks.did(span, Transformation::Batch, message);
        worklist.make_batches(builder, &mut inst);
        Rewrite::Keep(inst)
    });
}

struct Worklist {
    head: State,
    tail: State,
}

impl Worklist {
    /// Matches a `While` that only tests `head < tail`, and adds 1 to the head in each iteration.
    fn of(inst: &Inst, definitions: &Definitions) -> Option<Worklist> {
        let while_loop = inst
            .as_while()
            .filter(|_| inst.op == Op::WHILE && may_be_copied(inst))?;
        let [test] = &while_loop.header().insts[..] else {
            return None;
        };
        let comparison = test
            .as_binary()
            .filter(|_| test.result() == while_loop.condition())?;
        let (head, tail) = match comparison.op.operation {
            Lt => (comparison.left, comparison.right),
            Gt => (comparison.right, comparison.left),
            _ => return None,
        };
        let state_of = |param: Value| inst.states().find(|state| state.param == param);
        let (head, tail) = (state_of(head)?, state_of(tail)?);
        let (moved, step) = definitions.operands_of(head.next, Add)?;
        let counts = moved == head.param && definitions.constant(step) == Some(1);
        // The body's use of the test would be wrong for all but a batch's first item.
        let is_test_hidden = while_loop.body().use_counts()[test.result()] == 0;
        (counts && is_test_hidden).then_some(Worklist { head, tail })
    }

    /// Returns the positions in the body of the loads at the head whose array is written, but only
    /// at the tail or beyond. There are none if the tail may fall.
    fn settled_loads(
        &self,
        of_loop: &Inst,
        accesses: &Accesses,
        definitions: &Definitions,
        intervals: &Intervals,
    ) -> Vec<usize> {
        let body = &of_loop.regions[1];
        let mut beyond = BeyondTail {
            values: FxHashSet::from_iter([self.tail.param]),
            intervals,
        };
        if !beyond.add(body) || !beyond.values.contains(&self.tail.next) {
            return Vec::new();
        }
        let varying = of_loop.defined_values();
        let is_settled = |load: AccessInst| {
            let base = load.base();
            let writes_list = |inst: &Inst| accesses.any_writes(accesses.within(inst.id), base);
            let is_behind =
                |store: AccessInst| store.base() == base && beyond.values.contains(&store.index());
            let may_overwrite = |inst: &Inst| {
                inst.op.uses_memory()
                    && writes_list(inst)
                    && !inst.as_access().is_some_and(is_behind)
            };
            let is_at_head = definitions.unchecked(load.index()) == self.head.param;
            is_at_head
                && !varying.contains(&base)
                && writes_list(of_loop)
                && !body.any(&may_overwrite)
        };
        let is_settled_at = |&at: &usize| body.insts[at].as_plain_load().is_some_and(is_settled);
        (0..body.insts.len()).filter(is_settled_at).collect()
    }

    /// Moves the body of the `While` into a `For` over one batch.
    fn make_batches(&self, builder: &mut Builder, of_loop: &mut Inst) {
        let params = of_loop.regions[0].params.clone();
        let head_position = params.iter().position(|&it| it == self.head.param);
        let head_position = head_position.expect("the head is a state variable");
        let mut others = params.clone();
        others.remove(head_position);

        let mut old_body = std::mem::take(of_loop.body_mut());
        old_body.params = [&[self.head.param], &others[..]].concat();
        old_body.yields.remove(head_position);
        let info = LoopInfo::SEQUENTIAL;
        *of_loop.body_mut() = builder.region(|builder| {
            let range = LoopRange {
                start: self.head.param,
                end: self.tail.param,
                step: builder.index(1),
            };
            let mut next_state = builder.for_loop(info, range, &others, |builder, head, state| {
                builder.add_iteration(&old_body, head, state)
            });
            next_state.insert(head_position, self.tail.param);
            next_state
        });
        // The `For` has the iterations of the source's loop now.
        of_loop.origin.source_loop = None;
    }
}

/// The values that are at least the tail at the start of an iteration.
struct BeyondTail<'a> {
    values: FxHashSet<Value>,
    intervals: &'a Intervals,
}

impl BeyondTail<'_> {
    /// Adds those of a region. An inner loop's variable that starts beyond the tail is assumed to
    /// stay there. Returns whether all such assumptions have held.
    fn add(&mut self, region: &Region) -> bool {
        region.insts.iter().all(|inst| {
            let assumed: Vec<State> = inst
                .states()
                .filter(|it| self.values.contains(&it.first))
                .collect();
            self.values.extend(assumed.iter().map(|state| state.param));
            let regions_hold = inst.regions.iter().all(|inner| self.add(inner));
            for (position, &result) in inst.results.iter().enumerate() {
                if self.gives_one(inst, position) {
                    self.values.insert(result);
                }
            }
            regions_hold && assumed.iter().all(|it| self.values.contains(&it.next))
        })
    }

    /// Returns whether the result of `inst` at `position` is beyond the tail.
    fn gives_one(&self, inst: &Inst, position: usize) -> bool {
        let is_beyond = |value: Value| self.values.contains(&value);
        let is_step = |value: Value| {
            let interval = self.intervals[value];
            interval.min >= 0 && interval.max <= GREATEST_STEP
        };
        if let Some(sum) = inst.as_binary().filter(|it| it.op.operation == Add) {
            is_beyond(sum.left) && is_step(sum.right) || is_beyond(sum.right) && is_step(sum.left)
        } else if let Some(select) = inst.as_select() {
            is_beyond(select.if_true) && is_beyond(select.if_false)
        } else if let Some(check) = inst.as_check() {
            is_beyond(check.value)
        } else if let Some(for_loop) = inst.as_for() {
            is_beyond(for_loop.state_params()[position])
        } else if let Some(while_loop) = inst.as_while() {
            is_beyond(while_loop.exits()[position])
        } else {
            inst.op == Op::If
                && inst
                    .regions
                    .iter()
                    .all(|arm| is_beyond(arm.yields[position]))
        }
    }
}
