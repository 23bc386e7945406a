//! Tells a finished run from a stuck one, and says which operators wait on each other.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::base::source::Span;
use crate::machine::config::Circuit;
use crate::machine::graph::{Graph, Input, Node, Sink};
use crate::machine::operator::Operator;
use crate::sim::emulator::{Activity, InputState, OperatorState, Wait};

#[derive(Clone, Debug, PartialEq)]
pub struct Deadlock {
    /// Why the run has not ended, in a sentence about the first operator of the chain.
    pub reason: String,
    /// Each waits on the next.
    pub chain: Vec<Waiter>,
    /// The place in the chain of the operator that the last one waits on, if they make a cycle.
    pub cycle_from: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Waiter {
    pub node: Node,
    pub operator: Operator,
    pub span: Option<Span>,
    /// A sentence that names the operator and what it waits for.
    pub message: String,
}

impl Deadlock {
    /// Looks at a fabric in which nothing more can happen. It is `None` if the run has finished.
    pub(super) fn find(
        circuit: &Circuit,
        operators: &PrimaryMap<Node, OperatorState>,
        waits: impl FnOnce() -> SecondaryMap<Node, Option<Wait>>,
    ) -> Option<Deadlock> {
        let graph = &circuit.graph;
        let (first, reason) = unfinished(graph, operators)?;
        let (waits, mut chain, mut next) = (waits(), Vec::new(), Some(first));
        let mut places: SecondaryMap<Node, Option<usize>> = SecondaryMap::new();
        while let Some(node) = next.filter(|&node| places[node].is_none()) {
            let (data, complaint);
            (data, (next, complaint)) = (&graph.nodes[node], follow(graph, waits[node]));
            places[node] = Some(chain.len());
            let message = format!("{} {complaint}", name(graph, node));
            chain.push(Waiter {
                node,
                operator: data.operator,
                span: data.debug.span,
                message,
            });
        }
        Some(Deadlock {
            reason,
            chain,
            cycle_from: next.and_then(|node| places[node]),
        })
    }
}

/// The reason, and under it a line for each operator of the chain.
impl std::fmt::Display for Deadlock {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.reason)?;
        self.chain
            .iter()
            .try_for_each(|waiter| write!(f, "\n  {}", waiter.message))
    }
}

/// An operator that keeps the run from ending, and how.
fn unfinished(
    graph: &Graph,
    operators: &PrimaryMap<Node, OperatorState>,
) -> Option<(Node, String)> {
    let lacks_result = |(node, state): (Node, &OperatorState)| {
        let lacks = matches!(graph.nodes[node].operator, Operator::Result(_))
            && state.activity == Activity::AtRest;
        lacks.then(|| (node, format!("{} has not arrived", name(graph, node))))
    };
    let holds_tokens = |(node, state): (Node, &OperatorState)| {
        let is_extra = |(input, state): (&Input, &InputState)| match (input, state) {
            (
                Input::Channel {
                    from: Some(_),
                    first,
                },
                InputState::Channel(tokens),
            ) => tokens.len() > first.len(),
            (_, InputState::Channel(tokens)) => !tokens.is_empty(),
            _ => false,
        };
        let port = graph.nodes[node]
            .inputs
            .iter()
            .zip(&state.inputs)
            .position(is_extra)? as u8;
        Some((
            node,
            format!(
                "a token is left at `{}` of {}",
                input_name(graph, Sink { node, port }),
                name(graph, node)
            ),
        ))
    };
    let is_active = |(node, state): (Node, &OperatorState)| {
        let is_active = !matches!(state.activity, Activity::AtRest | Activity::Given(_));
        is_active.then(|| (node, format!("{} is not at rest", name(graph, node))))
    };
    let all = || operators.iter();
    all()
        .find_map(lacks_result)
        .or_else(|| all().find_map(holds_tokens))
        .or_else(|| all().find_map(is_active))
}

/// The operator that is waited on, if there is one, and the wait in words.
fn follow(graph: &Graph, wait: Option<Wait>) -> (Option<Node>, String) {
    match wait {
        Some(Wait::Token(sink)) => {
            let producer = graph.input(sink).producer().map(|from| from.node);
            let source = producer.map_or(", which nothing feeds".to_owned(), |node| {
                format!(" from {}", name(graph, node))
            });
            (
                producer,
                format!("waits for a token at `{}`{source}", input_name(graph, sink)),
            )
        }
        Some(Wait::FreeSlot(sink)) => (
            Some(sink.node),
            format!(
                "waits for room at `{}` of {}",
                input_name(graph, sink),
                name(graph, sink.node)
            ),
        ),
        None => (None, "has its word already, and takes no other".to_owned()),
    }
}

fn name(graph: &Graph, node: Node) -> String {
    format!("`{}` ({node})", graph.nodes[node].operator)
}

fn input_name(graph: &Graph, sink: Sink) -> &'static str {
    graph.nodes[sink.node].operator.inputs()[usize::from(sink.port)].trim_end_matches('?')
}
