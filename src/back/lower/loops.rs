//! Lowers `for` and `while` loops.
//!
//! Each loop has a *go stream*: a true token for each iteration, and then a false one. Every
//! steering operator of the loop follows that stream. In a `for` loop, a `seq` operator makes the
//! stream from the range alone, so iterations can start ahead of each other. In a `while` loop, the
//! stream is the header's condition.

use super::loop_state::OpenState;
use super::lowering::Lowering;
use super::scope::{Scope, ScopeKind, Signal};
use crate::base::value::{Operation, ScalarType};
use crate::ir::{ForLoop, Level, State, Value, WhileLoop};
use crate::machine::graph::{Input, Loop, LoopData, LoopRole, Output, Word};
use crate::machine::operator::{Operator, Width, pick_port, repeat_port, seq_port, switch_port};

impl Lowering<'_> {
    fn new_loop(&mut self, parent: Scope, trips: Option<u64>, weight: Option<u32>) -> Loop {
        let source = self.origin.source_loop;
        self.loop_roles.push(LoopRole { source, weight });
        self.graph.loops.push(LoopData {
            parent: self.scopes[parent].inside,
            span: self.origin.span,
            trips,
        })
    }
}

/// `for` loops.
impl Lowering<'_> {
    pub fn for_loop(&mut self, for_loop: ForLoop, parent: Scope) {
        let body = self.start_for_loop(for_loop, parent);
        let mut open_states = Vec::new();
        for state in for_loop.states() {
            open_states.push(self.open_state(state, 0, for_loop.body(), body));
        }
        self.region(for_loop.body(), body);
        for (open, &result) in open_states.into_iter().zip(for_loop.final_state()) {
            let final_value = self.close_state(open, body);
            self.define(result, parent, final_value);
        }
        self.collect_tokens(for_loop, body);
    }

    /// Adds the `seq` that drives the loop, and returns the scope of the body.
    fn start_for_loop(&mut self, for_loop: ForLoop, parent: Scope) -> Scope {
        let range = self.signals(&for_loop.range().values(), parent);
        let waits = self.signals(for_loop.waits(), parent);
        let loop_start = self.join(&waits, parent);
        let after = self.after_or_trigger(loop_start, &range, parent);

        // The `seq` belongs to the body's scope, whose kind needs the `seq`. So the kind comes
        // last.
        let trips = self.definitions.constant_trips(for_loop);
        let id = self.new_loop(parent, trips, for_loop.info().weight);
        let body = self.new_scope(ScopeKind::default(), Some(id));
        let mut inputs: Vec<Option<Signal>> = range.into_iter().map(Some).collect();
        inputs.push(after);
        let seq = self.add_operator(Operator::Seq(for_loop.counting()), &inputs, body);
        let counter = Signal::port(seq, seq_port::COUNTER);
        let go = Signal::port(seq, seq_port::GO);

        let data = &mut self.scopes[body];
        data.kind = ScopeKind::Body {
            parent,
            go,
            header: None,
        };
        data.trigger = Some(counter);
        data.loop_start = loop_start;
        self.define(for_loop.counter(), body, counter);
        body
    }

    /// Defines the results that arrive once every iteration's token has.
    fn collect_tokens(&mut self, for_loop: ForLoop, body: Scope) {
        let mut tokens: Vec<Signal> = Vec::new();
        let mut results: Vec<Value> = Vec::new();
        for (&token, &result) in for_loop
            .iteration_tokens()
            .iter()
            .zip(for_loop.collected_tokens())
        {
            let home = self.home(token);
            if home.scope == body {
                tokens.push(home.signal);
                results.push(result);
            } else {
                // A stream's token already stands for the whole loop.
                self.define_as(result, token);
            }
        }
        if tokens.is_empty() {
            return;
        }

        // One `reduce` consumes the tokens of all iterations, and gives one when the loop ends.
        let enclosing = self.loop_around(body);
        let token = self.join(&tokens, body).unwrap_or(Signal::ZERO);
        let operator = Operator::Reduce(Operation::Or.on(ScalarType::Bool));
        let collector = self.add_firing(operator, &[enclosing.go, Signal::ZERO, token], body);
        for result in results {
            self.define(result, enclosing.parent, Signal::result_of(collector));
        }
    }
}

/// `while` loops.
///
/// The state that the header reads must exist before the go stream does. Each such variable enters
/// the header through a `pick`, which the *previous* test controls: false takes the first value,
/// and true takes the body's. The other variables go round as in a `for` loop, with fewer
/// operators.
impl Lowering<'_> {
    pub fn while_loop(&mut self, while_loop: WhileLoop, parent: Scope) {
        let id = self.new_loop(parent, None, Some(1));
        let header = self.new_scope(ScopeKind::Header { parent }, Some(id));
        let read_by_header = values_read_by_header(while_loop);
        let (header_states, body_states): (Vec<State>, Vec<State>) = while_loop
            .states()
            .partition(|state| self.level == Level::Plain || read_by_header.contains(&state.param));

        let mut picks = Vec::new();
        for &state in &header_states {
            picks.push(self.open_header_state(state, parent, header));
        }
        let condition = self.while_header(while_loop, header);
        let go = Signal::Output(condition);
        let body = self.new_scope(
            ScopeKind::Body {
                parent,
                go,
                header: Some(header),
            },
            Some(id),
        );

        let mut open_states = Vec::new();
        for &state in &body_states {
            let exit_uses = while_loop
                .exits()
                .iter()
                .filter(|&&exit| exit == state.param)
                .count();
            open_states.push(self.open_state(state, exit_uses as u32, while_loop.body(), body));
        }
        self.region(while_loop.body(), body);
        let mut final_values = Vec::new();
        for open in open_states {
            final_values.push(self.close_state(open, body));
        }
        for pick in picks {
            self.close_header_state(pick, condition, body);
        }

        for (&result, &exit) in while_loop.results().iter().zip(while_loop.exits()) {
            let signal = match body_states.iter().position(|state| state.param == exit) {
                Some(position) => final_values[position],
                None => self.leave_header(exit, go, header, parent),
            };
            self.define(result, parent, signal);
        }
    }

    fn open_header_state(&mut self, state: State, parent: Scope, header: Scope) -> OpenState {
        let width = self.width(state.param);
        let first = self.signal(state.first, parent);
        let first = self.as_token(first, width, parent);
        let node = self.add_operator(Operator::Pick(width), &[None, Some(first)], header);
        let current = Signal::result_of(node);
        self.define(state.param, header, current);
        self.scopes[header].trigger.get_or_insert(current);
        OpenState {
            node,
            from_body: state.next,
        }
    }

    fn close_header_state(&mut self, pick: OpenState, condition: Output, body: Scope) {
        // An initial false lets the first value in. The false that ends a run of the loop is left
        // in the channel, and does the same for the next run.
        let control = Input::Channel {
            from: Some(condition),
            first: vec![Word::Const(0)],
        };
        self.graph.nodes[pick.node].inputs[pick_port::CONTROL] = control;
        self.close_state(pick, body);
    }

    /// Lowers the header, and returns the output that has its condition.
    fn while_header(&mut self, while_loop: WhileLoop, header: Scope) -> Output {
        self.region(while_loop.header(), header);
        let condition = self.signal(while_loop.condition(), header);
        let go = self.as_token(condition, Width::Bit, header);
        let Signal::Output(output) = go else {
            unreachable!("an operator of the header makes each of its tokens");
        };
        // The loop may never end, so it runs even if nothing uses its results.
        self.needed.push(output.node);
        for hold in std::mem::take(&mut self.scopes[header].awaiting_go) {
            self.graph.nodes[hold].inputs[repeat_port::GO] = go.input();
        }
        output
    }

    /// Returns the signal, after the loop, of a value that the header sees in its last run.
    fn leave_header(&mut self, value: Value, go: Signal, header: Scope, parent: Scope) -> Signal {
        let home = self.home(value);
        if home.scope == header && !home.signal.is_immediate() {
            let switch = self.switch(go, home.signal, self.width(value), header);
            return Signal::port(switch, switch_port::IF_FALSE);
        }
        self.signal(value, parent)
    }
}

fn values_read_by_header(while_loop: WhileLoop) -> Vec<Value> {
    let mut values = vec![while_loop.condition()];
    for inst in &while_loop.header().insts {
        inst.each_use(&mut |value| values.push(value));
    }
    values
}
