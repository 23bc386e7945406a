//! Services an exception with a value: the host makes the firing that the halted operator could not.
//!
//! An operator halts only when it has all its tokens and room for its results, and keeps both. A load that is to send
//! a supplied value touches no memory. Where a `check` stands before a load, the host lets the index pass, follows it
//! to the front of the load's queue, and makes it one that must fault. So every value is sent in place of a fault.

mod guarded_loads;

use serde::{Deserialize, Serialize};

use super::cluster::first_faulty;
use super::{Context, Exception, Position, Stop};
use crate::base::source::Diagnostic;
use crate::base::value::parse::parse_scalar;
use crate::base::value::{Check, ExceptionKind, ScalarType};
use crate::machine::config::Circuit;
use crate::machine::graph::{Graph, Node, Output, Sink};
use crate::machine::operator::memory_port::{DONE, INDEX, VALUE};
use crate::machine::operator::{self, MAX_INPUTS, Operator};
use crate::sim::emulator::{Activity, InputState, State};

/// So many bytes past its base, an access is outside every memory.
const FAR_BYTES: u64 = 1 << 62;

/// A value that a load is to send in place of one access.
#[derive(Clone, Serialize, Deserialize)]
pub struct Answer {
    load: Node,
    value: u64,
    /// Where the index of that access is. It is `None` once the load's next fault is that access.
    pub(super) index: Option<Position>,
}

impl Answer {
    pub fn suits(&self, graph: &Graph) -> bool {
        let index = index_of(self.load);
        graph.nodes.is_valid(self.load)
            && as_load(graph, self.load).is_some()
            && self
                .index
                .is_none_or(|position| position.sink == index && graph.input(index).is_channel())
    }
}

/// How an exception takes a value.
enum Service {
    /// As the result of an operation.
    Fire(ScalarType),
    /// As the element of a load.
    Reply(ScalarType),
    /// As the element of each load that a `check` guards. A path to one runs backwards from its index.
    Pass(Vec<Vec<Sink>>),
}

fn index_of(load: Node) -> Sink {
    Sink {
        node: load,
        port: INDEX as u8,
    }
}

fn as_load(graph: &Graph, node: Node) -> Option<operator::Memory> {
    match graph.nodes[node].operator {
        Operator::Memory(memory) if !memory.kind.writes() => Some(memory),
        _ => None,
    }
}

fn cannot_supply(why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("cannot-supply", format!("no value can be supplied: {why}"))
}

fn read_value(text: &str, ty: ScalarType) -> Result<u64, Diagnostic> {
    parse_scalar(text, ty)
        .map_err(|problem| cannot_supply(problem.message).help(format!("supply one `{ty}`")))
}

impl Context {
    /// Runs as [`Context::run`] does, and services each exception for which `handler` gives a value. If that is
    /// refused, the run stays at the exception.
    pub fn run_supplying(
        &mut self,
        until_cycle: u64,
        mut handler: impl FnMut(&Context, &Exception) -> Option<String>,
    ) -> Result<Stop, Diagnostic> {
        loop {
            let stop = self.run(until_cycle);
            let Stop::Exception(exception) = &stop else {
                return Ok(stop);
            };
            let Some(value) = handler(self, exception) else {
                return Ok(stop);
            };
            self.supply(&value)?;
        }
    }

    /// Whether the run has stopped at an exception that some value would service.
    pub fn can_supply(&self) -> bool {
        self.nodes()
            .nth(first_faulty(self.nodes()).unwrap_or(0))
            .is_some_and(|node| node.service().is_ok())
    }

    fn service(&self) -> Result<(Node, Service), Diagnostic> {
        let Some(Exception {
            kind,
            node,
            operator,
            ..
        }) = Exception::among(&self.circuit, self.engine.faults())
        else {
            return Err(cannot_supply("the run has not stopped at an exception"));
        };
        let is_serviceable = !matches!(kind, ExceptionKind::SoftError | ExceptionKind::OutOfMemory);
        let service = match operator {
            Operator::Arithmetic(op) if is_serviceable => Service::Fire(op.result_type()),
            Operator::Memory(memory) if is_serviceable && !memory.kind.writes() => {
                Service::Reply(memory.element)
            }
            Operator::Check(Check::INDEX, _) if is_serviceable => Service::Pass(
                guarded_loads::paths_to_loads(&self.circuit.graph, node).map_err(cannot_supply)?,
            ),
            _ => {
                return Err(
                    cannot_supply(format!("`{operator}` has raised `{}`", kind.name()))
                        .help("only a division, a conversion or a load can be given its result"),
                );
            }
        };
        Ok((node, service))
    }

    /// Services the run's exception with the value that `text` spells, as an argument of the result's type would.
    /// If the fabric is still draining after it, that ends first. A refusal changes nothing else.
    pub fn supply(&mut self, text: &str) -> Result<(), Diagnostic> {
        let rank = first_faulty(self.nodes()).unwrap_or(0);
        if let Some(outcome) =
            self.with_cluster(|cluster, first| cluster.serve(first, rank, |node| node.supply(text)))
        {
            return outcome;
        }
        self.drain();
        match self.service()? {
            (node, Service::Fire(ty)) => {
                let (circuit, value) = (&*self.circuit, read_value(text, ty)?);
                self.engine
                    .amend(circuit, |state| fire(circuit, state, node, |_| value));
            }
            (load, Service::Reply(ty)) => {
                self.answers.push(Answer {
                    load,
                    value: read_value(text, ty)?,
                    index: None,
                });
                self.send_answers();
            }
            (check, Service::Pass(paths)) => self.pass_check(check, paths, text)?,
        }
        self.supplied = self.supplied.saturating_add(1);
        self.guard.renew_checkpoint();
        Ok(())
    }

    /// A load that was halted only to be answered does not count as an exception, and goes on by itself.
    fn drain(&mut self) {
        while !self.engine.faults().is_empty() && self.run_for(1) == Stop::Paused {}
    }

    fn pass_check(
        &mut self,
        check: Node,
        paths: Vec<Vec<Sink>>,
        text: &str,
    ) -> Result<(), Diagnostic> {
        let circuit = &*self.circuit;
        let mut loads = Vec::new();
        for path in paths {
            let load = as_load(&circuit.graph, path[0].node).expect("a path starts from a load");
            loads.push((read_value(text, load.element)?, path));
        }
        self.engine.amend(circuit, |state| {
            for (value, path) in loads {
                let ahead = path
                    .iter()
                    .map(|&sink| state.tokens_sent(circuit, sink))
                    .sum();
                let index = Some(Position {
                    sink: path[0],
                    ahead,
                });
                // Both subscripts of one element may be out of bounds.
                self.answers.retain(|answer| answer.index != index);
                self.answers.push(Answer {
                    load: path[0].node,
                    value,
                    index,
                });
            }
            fire(circuit, state, check, |[index, ..]| index);
        });
        Ok(())
    }

    /// Makes a load fault on each followed index that has come to the front of its queue.
    pub(super) fn trap_answers(&mut self) {
        for answer in &mut self.answers {
            let is_next = |index: &mut Position| {
                index.ahead == 0 && self.engine.front(index.sink).token.is_some()
            };
            let Some(Position { sink, .. }) = answer.index.take_if(is_next) else {
                continue;
            };
            let load = as_load(&self.circuit.graph, answer.load).expect("an answer is for a load");
            self.engine.amend(&self.circuit, |state| {
                state.channel_mut(sink).expect("it has a token")[0].value =
                    FAR_BYTES / load.element.bytes() as u64;
            });
        }
    }

    /// Lets a halted load go on that has an answer, and gives whether there was one.
    pub(super) fn send_answers(&mut self) -> bool {
        let is_halted = |load: Node| {
            self.engine
                .faults()
                .iter()
                .any(|fault| fault.node == load && fault.kind != ExceptionKind::SoftError)
        };
        let Some(at) = self
            .answers
            .iter()
            .position(|answer| answer.index.is_none() && is_halted(answer.load))
        else {
            return false;
        };
        let (circuit, Answer { load, value, .. }) = (&*self.circuit, self.answers[at].clone());
        self.engine.amend(circuit, |state| {
            state.faults.retain(|fault| fault.node != load);
            // Replies leave in order. So after a short drain the load faults again, until its accesses are granted.
            if state.operators[load].waiting.is_empty() {
                reply(circuit, state, load, value);
                self.answers.remove(at);
                let later = self.answers.iter_mut().filter(|answer| answer.load == load);
                later
                    .flat_map(|answer| &mut answer.index)
                    .for_each(|it| it.ahead = it.ahead.saturating_sub(1));
            }
        });
        true
    }
}

/// A firing of an operator that needs all its inputs and has one output.
fn fire(
    circuit: &Circuit,
    state: &mut State,
    node: Node,
    result: impl FnOnce([u64; MAX_INPUTS]) -> u64,
) {
    let value = result(take_inputs(state, node));
    let leaves =
        state.cycle + u64::from(circuit.fabric.latency(circuit.graph.nodes[node].operator));
    state.send(circuit, Output { node, port: 0 }, value, leaves);
    state.faults.retain(|fault| fault.node != node);
    state.firings += 1;
}

/// A firing of a load that is answered as a hit is.
fn reply(circuit: &Circuit, state: &mut State, load: Node, value: u64) {
    let operator = circuit.graph.nodes[load].operator;
    let (next, step, left, base, length) = match state.operators[load].activity {
        Activity::Streaming {
            next,
            step,
            left,
            base,
            length,
        } => (next, step, left, base, length),
        // A plain load has no count, and so ends as a stream of one does.
        _ => {
            let [base, length, _, index, step, count, _] = take_inputs(state, load);
            (index, step, count.max(1), base, length)
        }
    };
    let own = &mut state.operators[load];
    let soonest = state.cycle + u64::from(circuit.fabric.latency(operator));
    let leaves = own
        .replies
        .last()
        .map_or(soonest, |last| soonest.max(last + 1));
    own.replies.push(leaves);
    own.activity = match left - 1 {
        0 => Activity::AtRest,
        left => Activity::Streaming {
            next: next.wrapping_add(step),
            step,
            left,
            base,
            length,
        },
    };
    state.send(
        circuit,
        Output {
            node: load,
            port: VALUE,
        },
        value,
        leaves,
    );
    if left == 1 {
        state.send(
            circuit,
            Output {
                node: load,
                port: DONE,
            },
            0,
            leaves,
        );
    }
    state.firings += 1;
}

fn take_inputs(state: &mut State, node: Node) -> [u64; MAX_INPUTS] {
    std::array::from_fn(|port| match state.operators[node].inputs.get_mut(port) {
        Some(InputState::Immediate(value)) => *value,
        Some(InputState::Channel(tokens)) if !tokens.is_empty() => tokens.remove(0).value,
        _ => 0,
    })
}
