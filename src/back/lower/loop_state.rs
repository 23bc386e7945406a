//! Lowers the state variables of a loop that has a go stream.
//!
//! In general a `carry` operator holds the variable: it sends the first value into the body, takes
//! each next value back, and sends the last one out. That recurrence passes through the `carry` and
//! through the body's operators. An accumulation, such as `sum + x`, can do better: a `reduce`
//! operator keeps the sum inside one PE. So does a `scan`, which also shows the sum to the body.
//!
//! Either operator has an input from the body, which is lowered after the operator is added. So a
//! state variable is *opened* before the body, and *closed* after it.

use super::lowering::Lowering;
use super::scope::{Scope, ScopeKind, Signal};
use crate::base::value::{Operation, ScalarOp, ScalarType};
use crate::ir::{Accumulation, Inst, Level, Op, Region, State, Type, Value};
use crate::machine::graph::Node;
use crate::machine::operator::{Operator, carry_port, scan_port};

/// The operation of a `reduce` that only waits for dependency tokens.
pub const COLLECT_TOKENS: ScalarOp = ScalarOp {
    operation: Operation::Or,
    ty: ScalarType::Bool,
};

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

    /// Defines state variables in the loop's `body`, which is the scope of `region`. `exits` are
    /// the results of a `While`.
    pub fn open_states(
        &mut self,
        states: &[State],
        exits: &[Value],
        region: &Region,
        body: Scope,
    ) -> Vec<OpenState> {
        let mut open_states = Vec::new();
        for &state in states {
            let exit_uses = exits.iter().filter(|&&exit| exit == state.param).count();
            let accumulator = self.open_accumulator(state, exit_uses as u32, region, body);
            open_states.push(accumulator.unwrap_or_else(|| self.open_carry(state, body)));
        }
        open_states
    }

    fn open_carry(&mut self, state: State, body: Scope) -> OpenState {
        let node = self.add_state_operator(Operator::Carry(self.width(state.param)), state, body);
        self.define(state.param, body, Signal::port(node, carry_port::BODY));
        OpenState {
            node,
            from_body: state.next,
        }
    }

    /// Opens a variable with a `reduce` or a `scan`, if one of them can hold it.
    fn open_accumulator(
        &mut self,
        state: State,
        exit_uses: u32,
        region: &Region,
        body: Scope,
    ) -> Option<OpenState> {
        let mut insts = region.insts.iter();
        let update = insts.find(|inst| inst.results.first() == Some(&state.next))?;
        let accumulation = self.accumulation(update, state)?;
        let node =
            if let Some(in_body) = self.value_beside_reduce(state, accumulation, exit_uses, body) {
                self.define(state.param, body, in_body);
                self.add_state_operator(Operator::Reduce(accumulation.op), state, body)
            } else if update.op != Op::After && self.may_scan(accumulation, region, body) {
                let node = self.add_state_operator(Operator::Scan(accumulation.op), state, body);
                self.define(state.param, body, Signal::port(node, scan_port::RUNNING));
                node
            } else {
                return None;
            };
        // A profile should point at the operation, and not at its loop.
        self.graph.nodes[node].debug.span = Some(update.origin.span);
        Some(OpenState {
            node,
            from_body: accumulation.operand,
        })
    }

    /// Matches the instruction that gives a variable its next value. Joining a token counts too.
    fn accumulation(&self, update: &Inst, state: State) -> Option<Accumulation> {
        if self.level == Level::Plain {
            return None;
        }
        let is_token = self.flat.function.types[state.param] == Type::Token;
        match (update.op, &update.args[..]) {
            (Op::After, &[collected, operand]) if is_token && collected == state.param => {
                let op = COLLECT_TOKENS;
                Some(Accumulation { op, operand })
            }
            _ => Accumulation::matching(update.as_binary()?, state.param),
        }
    }

    fn add_state_operator(&mut self, operator: Operator, state: State, body: Scope) -> Node {
        let EnclosingLoop { parent, go } = self.loop_around(body);
        let inputs = [Some(go), Some(self.signal(state.first, parent))];
        self.add_operator(operator, &inputs, body)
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
    pub fn is_invariant(&self, value: Value, body: Scope) -> bool {
        self.homes[value].is_some_and(|home| {
            home.signal.is_immediate() || self.scopes[home.scope].inside != self.scopes[body].inside
        })
    }

    /// Connects a variable's input from the body, and returns its value after the loop. A `carry`,
    /// a `reduce` and a `pick` all have that input in the same place.
    pub fn close_state(&mut self, open: OpenState, body: Scope) -> Signal {
        let from_body = self.signal(open.from_body, body);
        self.connect(open.node, carry_port::NEXT, from_body);
        Signal::port(open.node, carry_port::EXIT)
    }
}
