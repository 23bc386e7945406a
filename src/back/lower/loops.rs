//! Lowers `for` and `while` loops.
//!
//! Each loop has a *go stream*: a true token for each iteration, and then a false one. Every
//! steering operator of the loop follows that stream. In a `for` loop, a `seq` operator makes the
//! stream from the range alone, so iterations can start ahead of each other. In a `while` loop, the
//! stream is the header's condition.

use super::loop_state::{COLLECT_TOKENS, EnclosingLoop, OpenState};
use super::lowering::Lowering;
use super::scope::{Gate, Scope, ScopeKind, Signal};
use crate::ir::{ForLoop, Level, State, Value, WhileLoop};
use crate::machine::graph::{Loop, LoopData, LoopRole, Output};
use crate::machine::operator::{Operator, Width, repeat_port, seq_port, switch_port};

/// The switches that let the values of a `While`'s last test out of its header.
#[derive(Clone, Copy)]
pub struct Ending {
    pub control: Signal,
    pub output: u8,
}

impl Lowering<'_> {
    pub fn new_loop(&mut self, parent: Scope, trips: Option<u64>, weight: Option<u32>) -> Loop {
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
        self.enter_nest_queues(for_loop, body);
        let states: Vec<State> = for_loop.states().collect();
        let open_states = self.open_states(&states, &[], for_loop.body(), body);
        self.region(for_loop.body(), body);
        for (open, &result) in open_states.into_iter().zip(for_loop.final_state()) {
            let final_value = self.close_state(open, body);
            self.define(result, parent, final_value);
        }
        self.collect_tokens(for_loop, body);
    }

    /// Adds the `seq` that drives the loop, and returns the scope of the body.
    pub fn start_for_loop(&mut self, for_loop: ForLoop, parent: Scope) -> Scope {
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
        let EnclosingLoop { parent, go } = self.loop_around(body);
        let collected = self.collector(go, &tokens, body);
        for result in results {
            self.define(result, parent, collected);
        }
    }

    /// Adds a `reduce` that consumes the `tokens` of all iterations, and gives one when `go` ends.
    pub fn collector(&mut self, go: Signal, tokens: &[Signal], scope: Scope) -> Signal {
        let token = self.join(tokens, scope).unwrap_or(Signal::ZERO);
        let operator = Operator::Reduce(COLLECT_TOKENS);
        Signal::result_of(self.add_firing(operator, &[go, Signal::ZERO, token], scope))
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
        let mut header_states = while_loop.tested_states();
        if self.level == Level::Plain {
            header_states = while_loop.states().collect();
        }

        let mut picks = Vec::new();
        for &state in &header_states {
            picks.push(self.open_header_state(state, parent, header));
        }
        let condition = self.while_header(while_loop, header);
        let go = Signal::Output(condition);
        let gate = Gate { header, opens: go };
        let ending = Ending {
            control: go,
            output: switch_port::IF_FALSE,
        };
        let body = self.while_body(while_loop, &header_states, go, gate, ending, parent);
        for pick in picks {
            self.control_by_previous(pick.node, go);
            self.close_state(pick, body);
        }
        // The body adds to these too, if it lifts a queued access into the header.
        for hold in std::mem::take(&mut self.scopes[header].awaiting_go) {
            self.connect(hold, repeat_port::GO, go);
        }
    }

    /// Lowers the body with the state that is not among `header_states`, and defines the loop's
    /// results. Returns the body's scope.
    pub fn while_body(
        &mut self,
        while_loop: WhileLoop,
        header_states: &[State],
        go: Signal,
        gate: Gate,
        ending: Ending,
        parent: Scope,
    ) -> Scope {
        let kind = ScopeKind::Body {
            parent,
            go,
            header: Some(gate),
        };
        let body = self.new_scope(kind, self.scopes[gate.header].inside);
        let is_in_header = |state: &State| header_states.iter().any(|it| it.param == state.param);
        let states: Vec<State> = while_loop.states().filter(|it| !is_in_header(it)).collect();
        let open_states = self.open_states(&states, while_loop.exits(), while_loop.body(), body);
        self.region(while_loop.body(), body);
        let mut final_values = Vec::new();
        for open in open_states {
            final_values.push(self.close_state(open, body));
        }

        for (&result, &exit) in while_loop.results().iter().zip(while_loop.exits()) {
            let signal = match states.iter().position(|state| state.param == exit) {
                Some(position) => final_values[position],
                None => self.leave_header(exit, ending, gate.header, parent),
            };
            self.define(result, parent, signal);
        }
        body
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

    /// Lowers the header, and returns the output that has its condition.
    fn while_header(&mut self, while_loop: WhileLoop, header: Scope) -> Output {
        self.header_code(while_loop, header);
        let condition = self.signal(while_loop.condition(), header);
        let go = self.as_token(condition, Width::Bit, header);
        let Signal::Output(output) = go else {
            unreachable!("an operator of the header makes each of its tokens");
        };
        // The loop may never end, so it runs even if nothing uses its results.
        self.needed.push(output.node);

        output
    }

    /// Lowers the instructions of the header.
    pub fn header_code(&mut self, while_loop: WhileLoop, header: Scope) {
        let queues = &mut self.scopes[header].load_store_queues;
        while_loop.header().visit(&mut |inst| {
            queues.extend(inst.queue_slot().map(|slot| slot.queue));
        });
        self.region(while_loop.header(), header);
    }

    /// Returns the signal, after the loop, of a value that the header sees in its last run.
    fn leave_header(
        &mut self,
        value: Value,
        ending: Ending,
        header: Scope,
        parent: Scope,
    ) -> Signal {
        let home = self.home(value);
        if home.scope == header && !home.signal.is_immediate() {
            let switch = self.switch(ending.control, home.signal, self.width(value), header);
            return Signal::port(switch, ending.output);
        }
        self.signal(value, parent)
    }
}
