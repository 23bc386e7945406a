//! Tells a finished run from a deadlocked one, and says which operators wait for each other.
//!
//! Both look the same to an engine: nothing can fire. A phase has drained if every `result`, `keep`
//! and `next` has its word, no token is left over, no load-store queue holds an access, and every
//! operator is at rest.
//!
//! Otherwise the report starts at an operator that breaks one of those rules, and follows the
//! wait-for graph. An operator that lacks a token waits for that input's producer, and one that
//! lacks a free slot waits for that channel's consumer. One whose access is held in a load-store
//! queue waits for a member of that queue. Each waits for at most one other, so the chain
//! either ends or runs into a cycle.

use std::fmt;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::base::source::Span;
use crate::machine::graph::{Graph, Node, Phase, Sink};
use crate::machine::operator::Operator;
use crate::sim::emulator::{Activity, Emulator, Hold, HoldReason, OperatorState, Wait};

#[derive(Clone, Debug, PartialEq)]
pub struct Deadlock {
    /// Why the run has not finished, in a sentence about the first operator of the chain.
    pub reason: String,
    /// Operators of which each waits for the next.
    pub chain: Vec<Waiter>,
    /// If the chain ends in a cycle, the index of the operator that the last one waits for.
    pub cycle_from: Option<usize>,
}

/// One operator in the chain of a deadlock.
#[derive(Clone, Debug, PartialEq)]
pub struct Waiter {
    pub phase: Phase,
    pub node: Node,
    pub operator: Operator,
    pub span: Option<Span>,
    /// A sentence that names the operator and what it waits for.
    pub message: String,
}

impl Waiter {
    pub(super) fn new(graph: &Graph, phase: Phase, node: Node, message: String) -> Waiter {
        let data = &graph.nodes[node];
        Waiter {
            phase,
            node,
            operator: data.operator,
            span: data.debug.span,
            message,
        }
    }
}

impl Deadlock {
    /// Examines a fabric in which nothing can fire. Returns `None` if the run has finished.
    pub(super) fn find(
        graph: &Graph,
        phase: Phase,
        operators: &PrimaryMap<Node, OperatorState>,
        engine: &mut Emulator,
    ) -> Option<Deadlock> {
        let unfinished = find_unfinished(graph, operators)?;
        let waits = engine.waits();
        let holds = engine.holds();
        let mut chain = Vec::new();
        let mut index_in_chain: SecondaryMap<Node, Option<usize>> = SecondaryMap::new();
        let mut next = Some(unfinished.node);
        while let Some(node) = next
            && index_in_chain[node].is_none()
        {
            index_in_chain[node] = Some(chain.len());
            let message = if let Some(hold) = holds[node] {
                next = Some(hold.member);
                describe_hold(graph, node, hold)
            } else {
                next = waits[node].and_then(|wait| awaited_operator(graph, wait));
                describe_wait(graph, node, waits[node])
            };
            chain.push(Waiter::new(graph, phase, node, message));
        }
        Some(Deadlock {
            reason: unfinished.reason,
            chain,
            cycle_from: next.and_then(|node| index_in_chain[node]),
        })
    }

    /// Names the operators that keep a simulated design from draining. Its test bench cannot tell
    /// what they wait for.
    pub(super) fn of_unfinished(graph: &Graph, phase: Phase, nodes: &[Node]) -> Deadlock {
        const MOST_NAMED: usize = 8;
        let waiter = |&node: &Node| {
            let message = format!("{} has not finished", name(graph, node));
            Waiter::new(graph, phase, node, message)
        };
        let count = nodes.len();
        Deadlock {
            reason: format!("{count} operator(s) have not finished; the emulator can say why"),
            chain: nodes.iter().take(MOST_NAMED).map(waiter).collect(),
            cycle_from: None,
        }
    }

    /// Examines the result of a run whose last phase has drained. A word is missing if none of the
    /// phases that give it has had a turn.
    pub(super) fn of_result(words: &[Option<u64>]) -> Option<Deadlock> {
        let position = words.iter().position(Option::is_none)?;
        Some(Deadlock {
            reason: format!("the run ends, and no phase so far has given `result.{position}`"),
            chain: Vec::new(),
            cycle_from: None,
        })
    }
}

/// Writes the reason, and under it a line for each operator of the chain.
impl fmt::Display for Deadlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)?;
        for waiter in &self.chain {
            write!(f, "\n  {}", waiter.message)?;
        }
        Ok(())
    }
}

/// Returns the operator that has to fire to end `wait`, or `None` for a channel with no producer.
pub fn awaited_operator(graph: &Graph, wait: Wait) -> Option<Node> {
    match wait {
        Wait::Token(sink) => Some(graph.input(sink).producer()?.node),
        Wait::FreeSlot(sink) => Some(sink.node),
    }
}

/// An operator that keeps the run from being finished.
struct Unfinished {
    node: Node,
    reason: String,
}

/// Finds a latch without its word, or else a token that is left over, or else an access that is
/// left in a load-store queue, or else an operator that is active.
fn find_unfinished(
    graph: &Graph,
    operators: &PrimaryMap<Node, OperatorState>,
) -> Option<Unfinished> {
    for (node, state) in operators {
        let is_latch = graph.nodes[node].operator.is_latch();
        if is_latch && state.activity == Activity::AtRest {
            let reason = format!("{} has not arrived", name(graph, node));
            return Some(Unfinished { node, reason });
        }
    }
    for (node, state) in operators {
        if let Some(sink) = find_leftover_token(graph, node, state) {
            let input = input_name(graph, sink);
            let reason = format!("a token is left at `{input}` of {}", name(graph, node));
            return Some(Unfinished { node, reason });
        }
    }
    for (node, state) in operators {
        if let Some(place) = graph.nodes[node].operator.queue_place()
            && !state.waiting.is_empty()
        {
            let operator = name(graph, node);
            let reason = format!("{operator} has an entry left in queue {}", place.queue);
            return Some(Unfinished { node, reason });
        }
    }
    for (node, state) in operators {
        if !matches!(state.activity, Activity::AtRest | Activity::Given(_)) {
            let reason = format!("{} is not at rest", name(graph, node));
            return Some(Unfinished { node, reason });
        }
    }
    None
}

/// Returns the first input of `node` that holds more tokens than a finished run may leave there.
fn find_leftover_token(graph: &Graph, node: Node, state: &OperatorState) -> Option<Sink> {
    let inputs = graph.nodes[node].inputs.iter().zip(&state.inputs);
    for (port, (input, input_state)) in (0..).zip(inputs) {
        if input_state.tokens().len() > input.resting_tokens() {
            return Some(Sink { node, port });
        }
    }
    None
}

fn describe_wait(graph: &Graph, node: Node, wait: Option<Wait>) -> String {
    let waiter = name(graph, node);
    match wait {
        Some(Wait::Token(sink)) => {
            let source = match graph.input(sink).producer() {
                Some(from) => format!(" from {}", name(graph, from.node)),
                None => ", which nothing feeds".to_owned(),
            };
            let input = input_name(graph, sink);
            format!("{waiter} waits for a token at `{input}`{source}")
        }
        Some(Wait::FreeSlot(sink)) => {
            let input = input_name(graph, sink);
            let consumer = name(graph, sink.node);
            format!("{waiter} waits for room at `{input}` of {consumer}")
        }
        // No operator is halted in a deadlock, so this is a latch that has fired.
        None => format!("{waiter} has its word already, and takes no other"),
    }
}

fn describe_hold(graph: &Graph, node: Node, hold: Hold) -> String {
    let awaited = match hold.reason {
        HoldReason::Full => "a free entry, behind an access of",
        HoldReason::StoreAddress => "the address of an earlier store of",
        HoldReason::StoreValue => "the value of an earlier store of",
        HoldReason::EarlierAccess => "an earlier access of",
        HoldReason::OwnStore => "the announced store of",
    };
    let waiter = name(graph, node);
    let member = name(graph, hold.member);
    format!("{waiter} waits in its load-store queue for {awaited} {member}")
}

fn name(graph: &Graph, node: Node) -> String {
    format!("`{}` ({node})", graph.nodes[node].operator)
}

fn input_name(graph: &Graph, sink: Sink) -> &'static str {
    let operator = graph.nodes[sink.node].operator;
    operator.input(usize::from(sink.port)).name
}
