//! Lowers the state variables of a loop that has a go stream.
//!
//! In general a `carry` operator holds the variable: it sends the first value into the body, takes
//! each next value back, and sends the last one out. That recurrence passes through the `carry` and
//! through the body's operators. An accumulation, such as `sum + x`, can do better: a `reduce`
//! operator keeps the sum inside one PE.
//!
//! Either operator has an input from the body, which is lowered after the operator is added. So a
//! state variable is *opened* before the body, and *closed* after it.

use super::lowering::Lowering;
use super::scope::{Scope, ScopeKind, Signal};
use crate::base::value::{Operation, ScalarType};
use crate::ir::{Accumulation, Level, Region, State, Value};
use crate::machine::graph::Node;
use crate::machine::operator::{Operator, carry_port};

/// A state variable whose operator still lacks its input from the body.
pub struct OpenState {
    pub node: Node,
    pub from_body: Value,
}

/// The loop around a body.
pub struct EnclosingLoop {
    /// The scope that holds the loop.
    pub parent: Scope,
    pub go: Signal,
}

impl Lowering<'_> {
    pub fn loop_around(&self, body: Scope) -> EnclosingLoop {
        let ScopeKind::Body { parent, go, .. } = self.scopes[body].kind else {
            unreachable!("only a body has a loop around it");
        };
        EnclosingLoop { parent, go }
    }

    /// Adds a `stride` that counts along with the loop of `body`.
    pub fn stride(&mut self, ty: ScalarType, first: Value, step: Value, body: Scope) -> Signal {
        let EnclosingLoop { parent, go } = self.loop_around(body);
        let inputs = [go, self.signal(first, parent), self.signal(step, parent)];
        Signal::result_of(self.add_firing(Operator::Stride(ty), &inputs, body))
    }

    /// Defines a state variable in the loop's `body`, which is the scope of `region`. `exit_uses`
    /// is how often a `While` gives the variable as a result.
    pub fn open_state(
        &mut self,
        state: State,
        exit_uses: u32,
        region: &Region,
        body: Scope,
    ) -> OpenState {
        let EnclosingLoop { parent, go } = self.loop_around(body);
        let inputs = [Some(go), Some(self.signal(state.first, parent))];

        let update = region
            .insts
            .iter()
            .find(|inst| inst.results.first() == Some(&state.next));
        if self.level != Level::Plain
            && let Some(update) = update
            && let Some(binary) = update.as_binary()
            && let Some(accumulation) = Accumulation::matching(binary, state.param)
            && let Some(in_body) = self.value_beside_reduce(state, accumulation, exit_uses, body)
        {
            self.define(state.param, body, in_body);
            let node = self.add_operator(Operator::Reduce(accumulation.op), &inputs, body);
            // A profile should point at the operation, and not at its loop.
            self.graph.nodes[node].debug.span = Some(update.origin.span);
            return OpenState {
                node,
                from_body: accumulation.operand,
            };
        }

        let node = self.add_operator(Operator::Carry(self.width(state.param)), &inputs, body);
        self.define(state.param, body, Signal::port(node, carry_port::BODY));
        OpenState {
            node,
            from_body: state.next,
        }
    }

    /// A `reduce` gives only the final value. Returns what can stand for the variable within the
    /// body, or `None` if the body needs a `carry`.
    fn value_beside_reduce(
        &mut self,
        state: State,
        accumulation: Accumulation,
        exit_uses: u32,
        body: Scope,
    ) -> Option<Signal> {
        // If only the update reads the variable, any placeholder will do. The `reduce` does that
        // update's work, so the update's own operator has no consumer and is pruned.
        let only_accumulates =
            self.uses[state.param] == 1 + exit_uses && self.uses[state.next] == 1;
        if only_accumulates {
            return Some(Signal::ZERO);
        }
        let Accumulation { op, operand } = accumulation;
        let counts = op.operation == Operation::Add && op.ty.is_integer();
        if counts && self.is_invariant(operand, body) {
            return Some(self.stride(op.ty, state.first, operand, body));
        }
        None
    }

    /// Returns whether a value comes from outside the loop whose `body` is about to be lowered.
    fn is_invariant(&self, value: Value, body: Scope) -> bool {
        self.homes[value].is_some_and(|home| {
            home.signal.is_immediate() || self.scopes[home.scope].inside != self.scopes[body].inside
        })
    }

    /// Connects a variable's input from the body, and returns its value after the loop. A `carry`,
    /// a `reduce` and a `pick` all have that input in the same place.
    pub fn close_state(&mut self, open: OpenState, body: Scope) -> Signal {
        let from_body = self.signal(open.from_body, body);
        self.graph.nodes[open.node].inputs[carry_port::NEXT] = from_body.input();
        Signal::port(open.node, carry_port::EXIT)
    }
}
