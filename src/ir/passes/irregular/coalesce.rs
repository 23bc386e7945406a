//! Loop coalescing: makes one loop of two parallel loops around an irregular one.
//!
//! ```text
//! for r in 0..h {                  par for t in 0..h * w {
//!     for c in 0..w {        =>        r = t / w;  c = t - r * w
//!         while … { … }                while … { … }
//!     }                            }
//! }
//! ```
//!
//! Threads come from one loop, and must all end before that loop starts again. With one loop for
//! the whole nest, no row waits for the slowest thread of the row before it.
//!
//! Legal when the outer iterations and the inner ones are independent, the inner range is the same
//! in each outer iteration, and the outer body has nothing else but pure code before the inner
//! loop.

use super::counted::counts_by_one;
use super::threads::{Threads, has_room_for_threads};
use crate::base::value::Operation::{Add, Div, Max, Min, Mul, Sub};
use crate::base::value::ScalarType::I64;
use crate::base::value::{Counting, Signature};
use crate::ir::analysis::{Accesses, Definitions, Intervals, Ranges};
use crate::ir::copy::Renaming;
use crate::ir::passes::accumulation::{FloatOrder, only_reduces};
use crate::ir::passes::costs::Costs;
use crate::ir::passes::remarks::{Remarks, Transformation};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, ForLoop, Function, Inst, LoopInfo, LoopRange, Value};

/// Returns whether it has found a nest.
pub fn coalesce_nests(
    function: &mut Function,
    signature: &Signature,
    costs: Costs,
    remarks: &mut Remarks,
) -> bool {
    let definitions = Definitions::of(&function.body);
    let has_shape = |inst: &Inst| Nest::of(inst, &definitions, costs).is_some();
    if !function.body.any(&has_shape) {
        return false;
    }
    let accesses = Accesses::new(function, signature);
    let intervals = Ranges::intervals(function, signature);
    let mut has_found = false;
    let may_join = |for_loop: ForLoop| {
        accesses.is_parallel(for_loop)
            && for_loop.info().copies.is_none()
            && has_countable_range(for_loop, &intervals)
    };
    rewrite(function, |builder, inst| {
        // The analyses do not know a loop that has just been made, so its range is not countable
        // yet. It is joined to a third loop in the next round.
        let nest = Nest::of(&inst, &definitions, costs);
        let Some(nest) = nest.filter(|it| may_join(it.inner) && may_join(it.outer)) else {
            return Rewrite::Keep(inst);
        };
        has_found = true;
        let inner_origin = inst.regions[0].insts[nest.prologue.len()].origin;
        let message = format!(
            "joined {} with {}",
            remarks.loop_name(inst.origin.span),
            remarks.loop_name(inner_origin.span)
        );
        remarks.did(inst.origin.span, Transformation::Coalesce, message);
        builder.dissolved_loops.extend(inst.origin.source_loop);
        builder.origin = inner_origin;
        Rewrite::Replace(nest.add_coalesced(builder))
    });
    has_found
}

/// Returns whether the number of a loop's iterations fits an `i64`, as its counters do.
fn has_countable_range(for_loop: ForLoop, intervals: &Intervals) -> bool {
    let (start, end) = (intervals[for_loop.start()], intervals[for_loop.end()]);
    start.hull(end).fits(I64) && end.max - start.min <= i64::MAX.into()
}

struct Nest<'a> {
    outer: ForLoop<'a>,
    /// The outer body's code before the inner loop.
    prologue: &'a [Inst],
    inner: ForLoop<'a>,
}

impl<'a> Nest<'a> {
    fn of(inst: &'a Inst, definitions: &Definitions, costs: Costs) -> Option<Nest<'a>> {
        let outer = inst.as_for()?;
        let (last, prologue) = outer.body().insts.split_last()?;
        let inner = last.as_for()?;
        Threads::of(inner, definitions, costs)?;
        if !has_room_for_threads(inst, definitions, costs) {
            return None;
        }

        let varying = inst.defined_values();
        let is_rectangle = !inner.range().values().iter().any(|it| varying.contains(it));
        let both_count = [outer, inner].map(|it| counts_by_one(it, definitions)) == [true; 2];
        // The state must go straight through the inner loop, and nothing else may read it.
        let uses = outer.body().use_counts();
        let passes_state_on = inner.first_state() == outer.state_params()
            && outer.next_state() == inner.final_state()
            && outer.state_params().iter().all(|&param| uses[param] == 1);
        // Threads can do nothing with the state but sum it up.
        if !only_reduces(inner, definitions, &uses, FloatOrder::Fixed) {
            return None;
        }
        let is_pure = prologue.iter().all(|inst| definitions.is_pure(inst));
        (is_rectangle && both_count && passes_state_on && is_pure).then_some(Nest {
            outer,
            prologue,
            inner,
        })
    }

    /// Adds the one loop, and returns its final state.
    fn add_coalesced(&self, builder: &mut Builder) -> Vec<Value> {
        let rows = add_trips(builder, self.outer);
        let columns = add_trips(builder, self.inner);
        // A nest with more iterations than an `i64` can count does not end anyway.
        let greatest = builder.index(i64::MAX);
        let divisor = builder.compute_with(Max, columns, 1);
        let most_rows = builder.compute(Div, &[greatest, divisor]);
        let rows = builder.compute(Min, &[rows, most_rows]);
        let range = LoopRange {
            start: builder.index(0),
            end: builder.compute(Mul, &[rows, columns]),
            step: builder.index(1),
        };
        let info = LoopInfo {
            counting: Counting::INDICES,
            parallel: true,
            ..self.inner.info()
        };
        let first_state = self.outer.first_state();
        builder.for_loop(info, range, first_state, |builder, number, state| {
            let row = builder.compute(Div, &[number, divisor]);
            let row_start = builder.compute(Mul, &[row, divisor]);
            let column = builder.compute(Sub, &[number, row_start]);

            let mut renaming = Renaming::default();
            renaming.insert(self.outer.counter(), add_counter(builder, self.outer, row));
            renaming.insert(
                self.inner.counter(),
                add_counter(builder, self.inner, column),
            );
            renaming.insert_all(self.inner.state_params(), state);
            for inst in self.prologue.iter().chain(&self.inner.body().insts) {
                builder.add_copy(inst, &mut renaming);
            }
            renaming.get_all(self.inner.next_state())
        })
    }
}

fn add_trips(builder: &mut Builder, for_loop: ForLoop) -> Value {
    let start = builder.convert(for_loop.start(), I64);
    let end = builder.convert(for_loop.end(), I64);
    let end = builder.compute(Max, &[end, start]);
    builder.compute(Sub, &[end, start])
}

/// Adds the counter that a loop has after `number` iterations.
fn add_counter(builder: &mut Builder, for_loop: ForLoop, number: Value) -> Value {
    let distance = builder.convert(number, for_loop.counting().ty);
    builder.compute(Add, &[for_loop.start(), distance])
}
