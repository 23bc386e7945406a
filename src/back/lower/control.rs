//! Lowers branches and loops to steering and sequencing operators.

use super::Lowering;
use super::scope::{Entry, Scope, ScopeData, Signal};
use crate::base::value::{Counting, Operation, ScalarOp, ScalarType};
use crate::ir::{Inst, Level, Op, Region, State, Value};
use crate::machine::graph::{Input, Loop, LoopData, Node, Word};
use crate::machine::operator::{Operator, Width};

/// A part of a loop's state whose operator still lacks an input from the body.
struct Open {
    node: Node,
    from_body: Value,
}

impl Lowering<'_> {
    fn scope(&mut self, entry: Entry, inside: Option<Loop>) -> Scope {
        self.scopes.push(ScopeData {
            entry,
            inside,
            ..ScopeData::default()
        })
    }

    fn new_loop(&mut self, parent: Scope, trips: Option<u64>) -> Option<Loop> {
        Some(self.graph.loops.push(LoopData {
            parent: self.scopes[parent].inside,
            span: self.origin.span,
            trips,
        }))
    }

    pub(super) fn branch(&mut self, inst: &Inst, parent: Scope) {
        let condition = self.get(inst.args[0], parent);
        let condition = self.as_token(condition, Width::Bit, parent);
        let [if_true, if_false] = [true, false].map(|taken| {
            let arm = self.scope(
                Entry::Arm {
                    parent,
                    condition,
                    taken,
                },
                self.scopes[parent].inside,
            );
            let region = &inst.regions[usize::from(!taken)];
            self.region(region, arm);
            self.get_all(&region.yields, arm)
        });
        for (at, &result) in inst.results.iter().enumerate() {
            let node = self.fire(
                Operator::Pick(self.width(result)),
                &[condition, if_false[at], if_true[at]],
                parent,
            );
            self.define(result, parent, Signal::of(node, 0));
        }
    }

    pub(super) fn counted_loop(&mut self, inst: &Inst, counting: Counting, parent: Scope) {
        let (region, states) = (&inst.regions[0], inst.states().collect::<Vec<State>>());
        let (range, waits) = (
            self.get_all(&inst.args[..3], parent),
            self.get_all(&inst.args[3 + states.len()..], parent),
        );
        let gate = self.join(&waits, parent);
        let after = gate.or_else(|| {
            range
                .iter()
                .all(|bound| bound.is_immediate())
                .then(|| self.trigger(parent))
        });
        let trips = match [0, 1, 2].map(|at| self.definitions.constant(inst.args[at])) {
            [Some(lo), Some(hi), Some(step @ 1..)] => Some(counting.trips(lo, hi, step)),
            _ => None,
        };
        let inside = self.new_loop(parent, trips);
        let body = self.scope(Entry::Root, inside);
        let seq = self.add(
            Operator::Seq(counting),
            &[Some(range[0]), Some(range[1]), Some(range[2]), after],
            body,
        );
        let (counter, go) = (Signal::of(seq, 0), Signal::of(seq, 1));
        self.scopes[body] = ScopeData {
            entry: Entry::Body {
                parent,
                go,
                header: None,
            },
            inside,
            trigger: Some(counter),
            gate,
            awaiting_go: Vec::new(),
        };
        self.define(region.params[0], body, counter);

        let open: Vec<Open> = states
            .iter()
            .map(|&state| self.open_state(state, 0, region, body))
            .collect();
        self.region(region, body);
        for (open, &result) in open.into_iter().zip(&inst.results) {
            let exit = self.close_state(open, body);
            self.define(result, parent, exit);
        }

        // A stream's token already stands for the whole loop. All others are gathered by one operator.
        let gathered = inst.results[states.len()..]
            .iter()
            .zip(&region.yields[states.len()..]);
        let (each_time, once): (Vec<_>, Vec<_>) =
            gathered.partition(|(_, token)| self.home(**token).0 == body);
        once.into_iter()
            .for_each(|(&result, &token)| self.homes[result] = self.homes[token]);
        let tokens: Vec<Signal> = each_time
            .iter()
            .map(|(_, token)| self.home(**token).1)
            .collect();
        if !tokens.is_empty() {
            let token = self.join(&tokens, body).unwrap_or(Signal::number(0));
            let all = self.fire(
                Operator::Reduce(Operation::Or.on(ScalarType::Bool)),
                &[go, Signal::number(0), token],
                body,
            );
            each_time
                .into_iter()
                .for_each(|(&result, _)| self.define(result, parent, Signal::of(all, 0)));
        }
    }

    pub(super) fn while_loop(&mut self, inst: &Inst, parent: Scope) {
        let (test, region, inside) = (
            &inst.regions[0],
            &inst.regions[1],
            self.new_loop(parent, None),
        );
        let header = self.scope(Entry::Header { parent }, inside);
        let mut tested = vec![test.yields[0]];
        test.insts
            .iter()
            .for_each(|inner| inner.each_use(&mut |value| tested.push(value)));
        // State that the test does not read goes round as in a counted loop, which takes fewer operators.
        let (early, late): (Vec<State>, Vec<State>) = inst
            .states()
            .partition(|state| self.level == Level::Plain || tested.contains(&state.param));

        let mut picks = Vec::new();
        for state in &early {
            let (first, width) = (self.get(state.first, parent), self.width(state.param));
            let first = self.as_token(first, width, parent);
            let node = self.add(Operator::Pick(width), &[None, Some(first)], header);
            self.define(state.param, header, Signal::of(node, 0));
            self.scopes[header]
                .trigger
                .get_or_insert(Signal::of(node, 0));
            picks.push(Open {
                node,
                from_body: state.next,
            });
        }
        self.region(test, header);
        let go = self.get(test.yields[0], header);
        let go = self.as_token(go, Width::Bit, header);
        let Signal::Output(stream) = go else {
            unreachable!("a header makes its own tokens")
        };
        self.needed.push(stream.node);
        for node in std::mem::take(&mut self.scopes[header].awaiting_go) {
            self.graph.nodes[node].inputs[0] = go.input();
        }

        let body = self.scope(
            Entry::Body {
                parent,
                go,
                header: Some(header),
            },
            inside,
        );
        let exits = &test.yields[1..];
        let times_left =
            |state: &State| exits.iter().filter(|&&exit| exit == state.param).count() as u32;
        let open: Vec<Open> = late
            .iter()
            .map(|state| self.open_state(*state, times_left(state), region, body))
            .collect();
        self.region(region, body);
        let finals: Vec<Signal> = open
            .into_iter()
            .map(|open| self.close_state(open, body))
            .collect();
        for pick in picks {
            // The false that ends a run stays, and lets the next run's first value in.
            self.graph.nodes[pick.node].inputs[0] = Input::Channel {
                from: Some(stream),
                first: vec![Word::Const(0)],
            };
            self.close_state(pick, body);
        }
        for (&result, &exit) in inst.results.iter().zip(exits) {
            let signal = match (
                late.iter().position(|state| state.param == exit),
                self.home(exit),
            ) {
                (Some(part), _) => finals[part],
                (None, (home, signal @ Signal::Output(_))) if home == header => {
                    Signal::of(self.switch(go, signal, self.width(exit), header), 0)
                }
                (None, _) => self.get(exit, parent),
            };
            self.define(result, parent, signal);
        }
    }

    /// The loop around a body, and its go stream.
    pub(super) fn loop_of(&self, body: Scope) -> (Scope, Signal) {
        let Entry::Body { parent, go, .. } = self.scopes[body].entry else {
            unreachable!("only a body has a loop")
        };
        (parent, go)
    }

    pub(super) fn stride(
        &mut self,
        ty: ScalarType,
        first: Value,
        step: Value,
        body: Scope,
    ) -> Signal {
        let (parent, go) = self.loop_of(body);
        let inputs = [go, self.get(first, parent), self.get(step, parent)];
        Signal::of(self.fire(Operator::Stride(ty), &inputs, body), 0)
    }

    /// Makes a part of the state known in the body. `exits` of its uses are outside the body.
    fn open_state(&mut self, state: State, exits: u32, region: &Region, body: Scope) -> Open {
        let (parent, go) = self.loop_of(body);
        let inputs = [Some(go), Some(self.get(state.first, parent))];
        let update = self
            .accumulation(state, region)
            .filter(|_| self.level != Level::Plain);
        let is_fixed = |value: Value| match self.homes[value] {
            Some((_, Signal::Immediate(_))) => true,
            Some((home, _)) => self.scopes[home].inside != self.scopes[body].inside,
            None => false,
        };
        let in_body = match update {
            // Its only use is the operation that the `reduce` does, which is then left without a consumer.
            Some(_) if self.uses[state.param] == 1 + exits && self.uses[state.next] == 1 => {
                Signal::number(0)
            }
            Some((op, step))
                if op.operation == Operation::Add && op.ty.is_integer() && is_fixed(step) =>
            {
                self.stride(op.ty, state.first, step, body)
            }
            _ => {
                let node = self.add(Operator::Carry(self.width(state.param)), &inputs, body);
                self.define(state.param, body, Signal::of(node, 1));
                return Open {
                    node,
                    from_body: state.next,
                };
            }
        };
        self.define(state.param, body, in_body);
        let (op, from_body) = update.expect("only an accumulation gets here");
        let node = self.add(Operator::Reduce(op), &inputs, body);
        // A profile should point at the operation, and not at its loop.
        let operation = region
            .insts
            .iter()
            .find(|inst| inst.results.first() == Some(&state.next));
        self.graph.nodes[node].debug.span = operation.map(|inst| inst.origin.span);
        Open { node, from_body }
    }

    /// The operation and the operand, if the next value is `operation(state, operand)`.
    fn accumulation(&self, state: State, region: &Region) -> Option<(ScalarOp, Value)> {
        use Operation::*;
        let inst = region
            .insts
            .iter()
            .find(|inst| inst.results.first() == Some(&state.next))?;
        let (Op::Scalar(op), &[a, b]) = (inst.op, &inst.args[..]) else {
            return None;
        };
        match op.operation {
            Add | Sub | Mul | Min | Max | And | Or | Xor if a == state.param && b != a => {
                Some((op, b))
            }
            Add | Mul | Min | Max | And | Or | Xor if b == state.param && b != a => Some((op, a)),
            _ => None,
        }
    }

    /// Gives the state's last value.
    fn close_state(&mut self, open: Open, body: Scope) -> Signal {
        self.graph.nodes[open.node].inputs[2] = self.get(open.from_body, body).input();
        Signal::of(open.node, 0)
    }
}
