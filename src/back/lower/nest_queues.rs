//! Lets a load-store queue serve both a `for` loop's body and one loop inside it.
//!
//! A queue's members must all fire equally often, once in each *round*. Here a round is a token of
//! the inner loop's go stream, so a run of n iterations has n + 1 rounds:
//!
//! | members | take part in | chosen by |
//! | --- | --- | --- |
//! | before the inner loop | the first round | a false in the go stream, one token earlier |
//! | in the inner loop | all but the last | a true in the go stream |
//! | after it | the last round | a false in the go stream |
//!
//! In the other rounds they give their entries up. So the next row can start before this one's
//! stores are done.

use super::lowering::Lowering;
use super::scope::{NestQueue, Scope, Signal};
use crate::ir::{ForLoop, Inst};
use crate::machine::graph::Node;
use crate::machine::operator::{Operator, Width, switch_port};

impl Lowering<'_> {
    /// Must be called as the `body` of a `for` loop is about to be lowered.
    pub fn enter_nest_queues(&mut self, for_loop: ForLoop, body: Scope) {
        let (loops, others): (Vec<&Inst>, Vec<&Inst>) = for_loop
            .body()
            .insts
            .iter()
            .partition(|inst| inst.op.is_loop());
        let in_inner_loops = queues_in(&loops);
        for queue in queues_in(&others) {
            if in_inner_loops.contains(&queue) {
                let nest = NestQueue {
                    outer_body: body,
                    inner_body: None,
                    early_operators: Vec::new(),
                    awaiting_go: Vec::new(),
                };
                self.nest_queues.insert(queue, nest);
            } else if self.nest_queues.contains_key(&queue) {
                self.reach_inner_loop(queue, body);
            }
        }
    }

    fn reach_inner_loop(&mut self, queue: u8, inner_body: Scope) {
        let go = self.loop_around(inner_body).go;
        let nest = self
            .nest_queues
            .get_mut(&queue)
            .expect("it has been entered");
        nest.inner_body = Some(inner_body);
        for node in nest.early_operators.drain(..) {
            self.graph.nodes[node].debug.inside = self.scopes[inner_body].inside;
        }
        for node in std::mem::take(&mut nest.awaiting_go) {
            self.control_by_previous(node, go);
        }
    }

    /// Returns a signal for each round of `queue`: `signal` in those that the members of `scope`
    /// take part in, and 0 in the others.
    pub fn in_rounds(&mut self, queue: u8, signal: Signal, width: Width, scope: Scope) -> Signal {
        let Some(nest) = self.nest_queues.get(&queue) else {
            return signal;
        };
        let inputs = if scope == nest.outer_body {
            [self.as_token(signal, width, scope), Signal::ZERO]
        } else if signal == Signal::TRUE {
            return self.loop_around(scope).go;
        } else {
            [Signal::ZERO, signal]
        };
        Signal::result_of(self.add_steering(queue, Operator::Pick(width), &inputs, scope))
    }

    /// The inverse of `in_rounds`: it drops the tokens of the rounds that were given up.
    pub fn out_of_rounds(
        &mut self,
        queue: u8,
        signal: Signal,
        width: Width,
        scope: Scope,
    ) -> Signal {
        let output = match self.nest_queues.get(&queue) {
            None => return signal,
            Some(nest) if scope == nest.outer_body => switch_port::IF_FALSE,
            Some(_) => switch_port::IF_TRUE,
        };
        let switch = self.add_steering(queue, Operator::Switch(width), &[signal], scope);
        Signal::port(switch, output)
    }

    /// Adds a `pick` or a `switch` that the inner go stream controls.
    fn add_steering(
        &mut self,
        queue: u8,
        operator: Operator,
        values: &[Signal],
        scope: Scope,
    ) -> Node {
        let go = self.nest_queues[&queue]
            .inner_body
            .map(|body| self.loop_around(body).go);
        let mut inputs = vec![go];
        inputs.extend(values.iter().copied().map(Some));
        let node = self.add_operator(operator, &inputs, scope);
        self.note_in_rounds(queue, node);
        let nest = self
            .nest_queues
            .get_mut(&queue)
            .expect("it has been entered");
        nest.awaiting_go.extend(go.is_none().then_some(node));
        node
    }

    /// Makes an operator that fires in each round belong to the inner loop, if the queue has one.
    pub fn note_in_rounds(&mut self, queue: u8, node: Node) {
        let Some(nest) = self.nest_queues.get_mut(&queue) else {
            return;
        };
        match nest.inner_body {
            Some(body) => self.graph.nodes[node].debug.inside = self.scopes[body].inside,
            None => nest.early_operators.push(node),
        }
    }
}

/// Lists the queues that have members in `code`, each once.
fn queues_in(code: &[&Inst]) -> Vec<u8> {
    let mut queues = Vec::new();
    for inst in code {
        inst.visit(&mut |inner| queues.extend(inner.queue_slot().map(|slot| slot.queue)));
    }
    queues.sort_unstable();
    queues.dedup();
    queues
}
