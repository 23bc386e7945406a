//! Finds which phases may follow which, for drawings. A run never depends on it.
//!
//! The search goes backwards from a phase's `next`, through the operators that only pass words on,
//! to the phase numbers that may arrive there. At a kept word it goes on from each `keep` of that
//! slot, in any phase. That is how a phase that serves several calls returns to its callers.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::phases::{Phase, Phases};
use super::types::{Graph, Input, Node, Sink, Word};
use super::word_types::is_forwarded;
use crate::machine::operator::Operator;

/// What may come after a phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Successor {
    Phase(Phase),
    End,
    /// A number that is computed, loaded or given as an argument, and so may be any.
    Computed,
}

/// An operator of one phase.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PhaseNode {
    phase: Phase,
    node: Node,
}

pub fn successors(phases: &Phases<Graph>) -> Phases<BTreeSet<Successor>> {
    let mut keepers: FxHashMap<u32, Vec<PhaseNode>> = FxHashMap::default();
    for (phase, graph) in phases {
        for (node, data) in &graph.nodes {
            if let Operator::Keep(slot) = data.operator {
                keepers
                    .entry(slot)
                    .or_default()
                    .push(PhaseNode { phase, node });
            }
        }
    }
    let successors_of = |(phase, graph): (Phase, &Graph)| {
        let mut nodes = graph.nodes.keys();
        match nodes.find(|&node| graph.nodes[node].operator == Operator::Next) {
            Some(node) => search(phases, &keepers, PhaseNode { phase, node }),
            None => BTreeSet::from([Successor::End]),
        }
    };
    phases.iter().map(successors_of).collect()
}

/// Returns what the words that may reach the operator `next` stand for.
fn search(
    phases: &Phases<Graph>,
    keepers: &FxHashMap<u32, Vec<PhaseNode>>,
    next: PhaseNode,
) -> BTreeSet<Successor> {
    let mut found = BTreeSet::new();
    let mut visited = FxHashSet::default();
    let mut worklist = vec![next];
    while let Some(PhaseNode { phase, node }) = worklist.pop() {
        if !visited.insert(PhaseNode { phase, node }) {
            continue;
        }
        let inputs = passed_inputs(&phases[phase], node);
        if inputs.is_empty() {
            found.insert(Successor::Computed);
        }
        for input in inputs {
            let producer = input.producer().map(|output| output.node);
            worklist.extend(producer.map(|node| PhaseNode { phase, node }));
            for &word in input.words() {
                match word {
                    Word::Kept(slot) => worklist.extend(keepers.get(&slot).into_iter().flatten()),
                    _ => found.extend(named_by(word, phases)),
                }
            }
        }
    }
    found
}

/// Returns the inputs whose words an operator passes on or latches.
fn passed_inputs(graph: &Graph, node: Node) -> Vec<&Input> {
    let data = &graph.nodes[node];
    let sinks = (0..data.inputs.len() as u8).map(|port| Sink { node, port });
    let passed = sinks.filter(|&sink| is_forwarded(graph, sink));
    passed.map(|sink| graph.input(sink)).collect()
}

/// Returns `None` for a constant that is no phase's number.
fn named_by(word: Word, phases: &Phases<Graph>) -> Option<Successor> {
    let phase = match word {
        Word::Phase(phase) => phase,
        Word::Const(number) if number <= Phase::END.as_u32().into() => {
            Phase::from_u32(number as u32)
        }
        Word::Const(_) => return None,
        _ => return Some(Successor::Computed),
    };
    if phase == Phase::END {
        Some(Successor::End)
    } else {
        phases.is_valid(phase).then_some(Successor::Phase(phase))
    }
}
