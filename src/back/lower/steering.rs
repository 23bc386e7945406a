//! Brings values into the regions that use them, at the rate of those regions.
//!
//! A value enters an arm through a `switch`, a loop's body through a `repeat`, and a `While`'s
//! header through a `hold`. It is steered only into regions that use it, and once into each. An
//! immediate needs no steering.

use super::lowering::Lowering;
use super::scope::{Scope, ScopeKind, Signal};
use crate::base::value::{Operation, ScalarType};
use crate::ir::Value;
use crate::machine::graph::{Node, Word};
use crate::machine::operator::{Operator, Width, dispatch_port, switch_port};

/// The number of inputs of an `all` operator.
const JOIN_INPUTS: usize = 4;

impl Lowering<'_> {
    /// Returns the signal that carries `value` in `scope`.
    pub fn signal(&mut self, value: Value, scope: Scope) -> Signal {
        let home = self.home(value);
        if home.signal.is_immediate() {
            return home.signal;
        }
        self.steer(home.signal, self.width(value), Some(home.scope), scope)
    }

    pub fn signals(&mut self, values: &[Value], scope: Scope) -> Vec<Signal> {
        values
            .iter()
            .map(|&value| self.signal(value, scope))
            .collect()
    }

    /// Turns an immediate into a real token each time `scope` runs. Other signals are that already.
    pub fn as_token(&mut self, signal: Signal, width: Width, scope: Scope) -> Signal {
        match signal {
            Signal::Immediate(Word::Const(0 | 1)) => self.steer(signal, Width::Bit, None, scope),
            Signal::Immediate(_) => self.steer(signal, width, None, scope),
            _ => signal,
        }
    }

    /// Returns some signal that has a token each time `scope` runs.
    pub fn trigger(&mut self, scope: Scope) -> Signal {
        match self.scopes[scope].trigger {
            Some(trigger) => trigger,
            None => self.as_token(Signal::ZERO, Width::Bit, scope),
        }
    }

    /// Returns the `after` input of an operator that waits for `after`, and also has `inputs`. If
    /// it waits for nothing and has only immediates, it needs a trigger to tell it when to fire.
    pub fn after_or_trigger(
        &mut self,
        after: Option<Signal>,
        inputs: &[Signal],
        scope: Scope,
    ) -> Option<Signal> {
        let has_only_immediates = inputs.iter().all(|input| input.is_immediate());
        if after.is_none() && has_only_immediates {
            Some(self.trigger(scope))
        } else {
            after
        }
    }

    /// Adds an operator that fires once each time `scope` runs. With only immediates it would fire
    /// without end, so in that case its first input becomes a token.
    pub fn add_firing(&mut self, operator: Operator, inputs: &[Signal], scope: Scope) -> Node {
        let mut connected: Vec<Option<Signal>> = inputs.iter().copied().map(Some).collect();
        if inputs.iter().all(|input| input.is_immediate()) {
            connected[0] = Some(self.as_token(inputs[0], Width::Word, scope));
        }
        self.add_operator(operator, &connected, scope)
    }

    /// Adds an arithmetic operator, and returns its result.
    pub fn compute(
        &mut self,
        operation: Operation,
        ty: ScalarType,
        operands: [Signal; 2],
        scope: Scope,
    ) -> Signal {
        let operator = Operator::Arithmetic(operation.on(ty));
        Signal::result_of(self.add_firing(operator, &operands, scope))
    }

    /// Returns the signal that carries, in `scope`, the tokens that `signal` has in its `home`. An
    /// immediate has no home, and is steered only to make tokens of it.
    fn steer(&mut self, signal: Signal, width: Width, home: Option<Scope>, scope: Scope) -> Signal {
        if home == Some(scope) {
            return signal;
        }
        if let Some(&known) = self.steered.get(&(signal, scope)) {
            return known;
        }
        let width = match signal {
            Signal::Output(output) => self.graph.width(output),
            _ => width,
        };
        // A switch and a `repeat` fire on their control, so they can take an immediate as it is.
        let in_parent = |lowering: &mut Self, parent: Scope| match home {
            Some(_) => lowering.steer(signal, width, home, parent),
            None => signal,
        };
        let steered = match self.scopes[scope].kind {
            ScopeKind::Root => match signal {
                Signal::Immediate(word) => Signal::InitialToken(word),
                _ => unreachable!("a value is used only inside the region that defines it"),
            },
            ScopeKind::Arm {
                parent,
                condition,
                switch_output,
            } => {
                let outside = in_parent(self, parent);
                Signal::port(self.switch(condition, outside, width, scope), switch_output)
            }
            // A value of the header has one token too many: that of the test that ends the loop.
            ScopeKind::Body {
                header: Some(gate), ..
            } if home == Some(gate.header) => {
                let switch = self.switch(gate.opens, signal, width, scope);
                Signal::port(switch, switch_port::IF_TRUE)
            }
            // A thread's own value goes round with it. The way back is connected later.
            ScopeKind::Visit {
                tasks, dispatch, ..
            } if home == Some(tasks) => {
                let inputs = [
                    Some(Signal::port(dispatch, dispatch_port::AGAIN)),
                    Some(signal),
                ];
                let pick = self.add_operator(Operator::Pick(width), &inputs, scope);
                self.scopes[scope].awaiting_context.push(pick);
                Signal::result_of(pick)
            }
            ScopeKind::Visit {
                parent, dispatch, ..
            } => {
                let go = Signal::port(dispatch, dispatch_port::GO);
                let inputs = [Some(go), Some(in_parent(self, parent))];
                Signal::result_of(self.add_operator(Operator::Repeat(width), &inputs, scope))
            }
            ScopeKind::Body { parent, go, .. } => {
                let inputs = [Some(go), Some(in_parent(self, parent))];
                Signal::result_of(self.add_operator(Operator::Repeat(width), &inputs, scope))
            }
            // The go stream does not exist until the header is lowered, so it is connected later.
            ScopeKind::Header { parent } => {
                let inputs = [None, Some(self.steer(signal, width, home, parent))];
                let hold = self.add_operator(Operator::Hold(width), &inputs, scope);
                self.scopes[scope].awaiting_go.push(hold);
                Signal::result_of(hold)
            }
        };
        self.steered.insert((signal, scope), steered);
        steered
    }

    /// Returns the one switch of `value` by `control`.
    pub fn switch(&mut self, control: Signal, value: Signal, width: Width, scope: Scope) -> Node {
        if let Some(&known) = self.switches.get(&[control, value]) {
            return known;
        }
        let node = self.add_operator(
            Operator::Switch(width),
            &[Some(control), Some(value)],
            scope,
        );
        self.switches.insert([control, value], node);
        node
    }

    /// Returns `signal` after enough buffers to hold `tokens`, whatever the depth of the channels.
    pub fn buffered(
        &mut self,
        mut signal: Signal,
        width: Width,
        tokens: u32,
        scope: Scope,
    ) -> Signal {
        let buffer = Operator::Buffer(width, self.buffer_slots);
        for _ in 0..tokens.div_ceil(self.buffer_slots.into()) {
            signal = Signal::result_of(self.add_operator(buffer, &[Some(signal)], scope));
        }
        signal
    }

    /// Returns a token that comes after all of `tokens`, unless there is nothing to wait for. Many
    /// tokens are joined by a tree of `all` operators.
    pub fn join(&mut self, tokens: &[Signal], scope: Scope) -> Option<Signal> {
        let mut waiting: Vec<Signal> = Vec::new();
        for &token in tokens {
            if !token.is_immediate() && !waiting.contains(&token) {
                waiting.push(token);
            }
        }
        while waiting.len() > 1 {
            let group: Vec<Signal> = waiting.drain(..waiting.len().min(JOIN_INPUTS)).collect();
            let all = self.add_firing(Operator::All(Width::Bit), &group, scope);
            waiting.push(Signal::result_of(all));
        }
        waiting.pop()
    }
}
