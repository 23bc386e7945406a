//! Lowers a delay channel to a chain of buffers. A `switch` feeds the chain, and a `pick` reads it.
//!
//! These are the only channels whose capacity matters to the result, which is why the graph has
//! their buffers before the mapper sees it.

use super::lowering::{BufferChain, Lowering};
use super::scope::{Scope, Signal};
use crate::ir::{QueueOperands, Value};
use crate::machine::operator::{Operator, buffer_port};

impl Lowering<'_> {
    /// Lowers the `Pop` of a queue, which comes before its `Push`, and adds the queue's buffers.
    pub fn pop(&mut self, pop: QueueOperands, result: Value, scope: Scope) {
        let width = self.width(result);
        let buffer = Operator::Buffer(width, self.buffer_slots);
        let first = self.add_operator(buffer, &[], scope);
        let mut last = first;
        for _ in 1..self.queues[&pop.queue].buffers {
            last = self.add_operator(buffer, &[Some(Signal::result_of(last))], scope);
        }
        self.queue(pop.queue).first = Some(first);

        let arms = self.arms(pop.guard, scope);
        let otherwise = self.signal(pop.value, arms.if_false);
        let inputs = [arms.condition, otherwise, Signal::result_of(last)];
        let pick = self.add_firing(Operator::Pick(width), &inputs, scope);
        self.define(result, scope, Signal::result_of(pick));
    }

    pub fn push(&mut self, push: QueueOperands, scope: Scope) {
        let arms = self.arms(push.guard, scope);
        let value = self.signal(push.value, arms.if_true);
        let value = self.as_token(value, self.width(push.value), arms.if_true);
        let first = self.queue(push.queue).first.expect("the `Pop` is lowered");
        self.connect(first, buffer_port::VALUE, value);
    }

    fn queue(&mut self, queue: Value) -> &mut BufferChain {
        self.queues.get_mut(&queue).expect("the queue is lowered")
    }
}
