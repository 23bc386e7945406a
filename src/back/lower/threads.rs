//! Lowers a parallel `for` loop whose iterations are interleaved in an inner loop, as *threads*.
//!
//! ```text
//!                            ┌──────────── buffer <─────── body <───┐ true
//!                            v                                      │
//!   code before the loop ─> pick ─────────> header ──test──────> switch ──false──> code after it
//!                            ^                        │
//!   the outer go stream ─> dispatch <──── buffer <────┘
//! ```
//!
//! Each variable of a thread goes round a ring like this one: the inner loop's state, and whatever
//! it or the code after it uses from the code before it. All rings hold the threads in the same
//! order. `dispatch` lets no more threads in than a buffer can hold, so no ring can block.
//!
//! The code after the loop is lowered as the other arm of the test. It sees the threads in the
//! order in which they end.

use super::loop_state::EnclosingLoop;
use super::lowering::Lowering;
use super::scope::{Scope, ScopeKind, Signal};
use crate::ir::{
    Accumulation, FloatOrder, ForLoop, Inst, Op, Pace, Reduction, State, Value, WhileLoop,
};
use crate::machine::graph::{Node, Word};
use crate::machine::operator::{Operator, Width, dispatch_port, pick_port, switch_port};

/// A loop whose iterations can be lowered as threads.
pub struct Interleaving<'a> {
    before: &'a [Inst],
    inner: &'a Inst,
    after: &'a [Inst],
    threads: u8,
    is_rotated: bool,
    /// One for each state variable of the outer loop.
    reductions: Vec<Reduction>,
}

/// The scopes of an interleaved loop, and the signals that join them.
struct Rings {
    /// The body of the outer loop, up to the inner one.
    tasks: Scope,
    visit: Scope,
    /// The go stream of the visits.
    go: Signal,
    test: Signal,
    /// The arm of the test in which a thread has ended.
    ended: Scope,
}

impl Lowering<'_> {
    /// Returns `None` unless the loop holds an interleaved one, and still has the shape for that.
    /// An inner loop that is lowered as a plain `while` gives the same results.
    pub fn interleaving<'a>(&self, outer: ForLoop<'a>) -> Option<Interleaving<'a>> {
        let insts = &outer.body().insts;
        let position = insts.iter().position(Inst::is_interleaved)?;
        let Op::While(Pace::Interleaved {
            threads,
            is_rotated,
        }) = insts[position].op
        else {
            return None;
        };
        let as_reduction =
            |state| Reduction::of(state, 0, &self.definitions, &self.uses, FloatOrder::Fixed);
        let reductions = outer.states().map(as_reduction).collect::<Option<_>>()?;
        let has_queues = outer.body().any(&|inst| inst.queue_slot().is_some());
        (outer.info().parallel && !has_queues).then(|| Interleaving {
            before: &insts[..position],
            inner: &insts[position],
            after: &insts[position + 1..],
            threads,
            is_rotated,
            reductions,
        })
    }

    pub fn interleaved_loop(&mut self, outer: ForLoop, interleaving: &Interleaving, parent: Scope) {
        let tasks = self.start_for_loop(outer, parent);
        // Only its own update reads a variable, and a `reduce` will do that update's work.
        for state in outer.states() {
            self.define(state.param, tasks, Signal::ZERO);
        }
        self.code(interleaving.before.iter(), tasks);

        let outer_origin = std::mem::replace(&mut self.origin, interleaving.inner.origin);
        let rings = self.inner_loop(interleaving, tasks);
        self.code(interleaving.after.iter(), rings.ended);
        let states = outer.states().zip(outer.final_state());
        for ((state, &result), &reduction) in states.zip(&interleaving.reductions) {
            let total = self.reduce_over_threads(state, reduction, &rings, parent);
            self.define(result, parent, total);
        }
        for (&token, &result) in outer
            .iteration_tokens()
            .iter()
            .zip(outer.collected_tokens())
        {
            let collected = self.collect_over_threads(token, &rings, parent);
            self.define(result, parent, collected);
        }
        for pick in std::mem::take(&mut self.scopes[rings.visit].awaiting_context) {
            self.close_context_ring(pick, interleaving.threads, &rings);
        }
        self.origin = outer_origin;
    }

    fn inner_loop(&mut self, interleaving: &Interleaving, tasks: Scope) -> Rings {
        let while_loop: WhileLoop = interleaving.inner.as_while().expect("a while loop");
        let threads = interleaving.threads;
        let EnclosingLoop { parent, go } = self.loop_around(tasks);
        let id = self.new_loop(tasks, None, (!interleaving.is_rotated).then_some(1));
        let visit = self.new_scope(ScopeKind::default(), Some(id));
        let dispatch = self.add_operator(Operator::Dispatch(threads), &[Some(go)], visit);
        self.needed.push(dispatch);
        self.scopes[visit].kind = ScopeKind::Visit {
            parent,
            tasks,
            dispatch,
        };
        let again = Signal::port(dispatch, dispatch_port::AGAIN);
        self.scopes[visit].trigger = Some(again);

        let mut picks = Vec::new();
        for state in while_loop.states() {
            let inputs = [Some(again), Some(self.signal(state.first, tasks))];
            let pick = self.add_operator(Operator::Pick(self.width(state.param)), &inputs, visit);
            self.define(state.param, visit, Signal::result_of(pick));
            picks.push(pick);
        }
        self.region(while_loop.header(), visit);
        let arms = self.arms(while_loop.condition(), visit);
        let waiting_tests = self.buffered(arms.condition, Width::Bit, threads.into(), visit);
        self.connect(dispatch, dispatch_port::TEST, waiting_tests);
        self.region(while_loop.body(), arms.if_true);
        for (pick, state) in picks.into_iter().zip(while_loop.states()) {
            let next = self.signal(state.next, arms.if_true);
            self.close_ring(pick, next, threads, visit);
        }
        for (&result, &exit) in while_loop.results().iter().zip(while_loop.exits()) {
            self.define_as(result, exit);
        }
        Rings {
            tasks,
            visit,
            go: Signal::port(dispatch, dispatch_port::GO),
            test: arms.condition,
            ended: arms.if_false,
        }
    }

    fn close_ring(&mut self, pick: Node, mut next: Signal, threads: u8, visit: Scope) {
        if !next.is_immediate() {
            next = self.buffered(next, self.width_of_result(pick), threads.into(), visit);
        }
        self.connect(pick, pick_port::IF_TRUE, next);
    }

    /// Sends a value round unchanged.
    fn close_context_ring(&mut self, pick: Node, threads: u8, rings: &Rings) {
        let width = self.width_of_result(pick);
        let switch = self.switch(rings.test, Signal::result_of(pick), width, rings.visit);
        let staying = Signal::port(switch, switch_port::IF_TRUE);
        self.close_ring(pick, staying, threads, rings.visit);
    }

    fn width_of_result(&self, node: Node) -> Width {
        self.graph.nodes[node].operator.output_width(0)
    }

    /// Returns a signal for each visit: `value` where a thread ends, and else `otherwise`.
    fn at_each_visit(&mut self, value: Value, otherwise: Signal, rings: &Rings) -> Signal {
        let inputs = [rings.test, self.signal(value, rings.ended), otherwise];
        let pick = self.add_firing(Operator::Pick(self.width(value)), &inputs, rings.visit);
        Signal::result_of(pick)
    }

    /// Returns the final value of a variable of the outer loop.
    fn reduce_over_threads(
        &mut self,
        state: State,
        reduction: Reduction,
        rings: &Rings,
        parent: Scope,
    ) -> Signal {
        let step = Accumulation::of(state.next, state.param, &self.definitions);
        let Accumulation { op, operand } = step.expect("a reduction accumulates");
        let neutral = Signal::Immediate(Word::Const(op.ty.wrap(reduction.identity)));
        let operand = self.at_each_visit(operand, neutral, rings);
        let inputs = [rings.go, self.signal(state.first, parent), operand];
        Signal::result_of(self.add_firing(Operator::Reduce(op), &inputs, rings.visit))
    }

    /// Returns a token that comes after `token` of every thread.
    fn collect_over_threads(&mut self, token: Value, rings: &Rings, parent: Scope) -> Signal {
        let home = self.home(token);
        if home.scope == rings.tasks {
            let go = self.loop_around(rings.tasks).go;
            return self.collector(go, &[home.signal], rings.tasks);
        }
        if home.scope != rings.visit && home.scope != rings.ended {
            // A stream's token already stands for the whole loop.
            return self.signal(token, parent);
        }
        let at_visits = self.at_each_visit(token, Signal::ZERO, rings);
        self.collector(rings.go, &[at_visits], rings.visit)
    }
}
