//! Gathers the graph's loops into those of the source, and counts the source's iterations.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::LoopRow;
use super::limit::Judge;
use crate::base::source::Span;
use crate::machine::config::Circuit;
use crate::machine::graph::{Graph, Input, Loop, Node};
use crate::machine::operator::Operator;
use crate::sim::host::Observation;

pub fn rows(circuit: &Circuit, observation: &Observation) -> Vec<LoopRow> {
    let graph = &circuit.graph;
    let mut members: SecondaryMap<Loop, Vec<Node>> = SecondaryMap::new();
    for (node, data) in &graph.nodes {
        data.debug
            .inside
            .into_iter()
            .for_each(|inside| members[inside].push(node));
    }
    let mut sources: BTreeMap<(Span, Loop), Vec<Loop>> = BTreeMap::new();
    for (this, data) in &graph.loops {
        sources
            .entry((
                data.span,
                observation.loops[this].first_copy.unwrap_or(this),
            ))
            .or_default()
            .push(this);
    }
    let row = |((span, first), copies): ((Span, Loop), Vec<Loop>)| {
        let source_iterations = |&copy: &Loop| {
            let beside = copies
                .iter()
                .filter(|&&other| graph.loops[other].parent == graph.loops[copy].parent);
            let group = beside
                .map(|&other| times_larger(graph, &members[copy], &members[other]))
                .max()
                .unwrap_or(1);
            group * iterations(graph, observation, &members[copy])
        };
        let iterations = copies.iter().map(source_iterations).sum();
        let busiest = copies
            .iter()
            .copied()
            .max_by_key(|&copy| observation.loops[copy].working)
            .unwrap_or(first);
        let limit = match iterations {
            0 => "nothing: it had no iteration".to_owned(),
            _ => Judge {
                circuit,
                observation,
                this: busiest,
                members: &members[busiest],
            }
            .limit(),
        };
        LoopRow {
            position: circuit.sources.position(span),
            iterations,
            cycles: observation.loops[first].any_copy_working,
            limit,
        }
    };
    sources.into_iter().map(row).collect()
}

/// Of one loop of the graph. If the run was cut short, those that every operator has begun.
fn iterations(graph: &Graph, observation: &Observation, members: &[Node]) -> u64 {
    let usages = members.iter().map(|&node| (node, &observation.nodes[node]));
    let counted = usages
        .clone()
        .filter(|&(node, _)| counts_iterations(graph, node))
        .map(|(_, usage)| usage.iterations);
    counted
        .min()
        .or_else(|| usages.map(|(_, usage)| usage.firings).max())
        .unwrap_or(0)
}

fn counts_iterations(graph: &Graph, node: Node) -> bool {
    use Operator::*;
    match graph.nodes[node].operator {
        Seq(_) | Carry(_) | Repeat(_) | Hold(_) | Stride(_) | Reduce(_) => true,
        Memory(memory) => memory.kind.is_stream(),
        // The control of a `while`'s pick starts with a token, and that of an `if`'s does not.
        Pick(_) => {
            matches!(&graph.nodes[node].inputs[0], Input::Channel { first, .. } if !first.is_empty())
        }
        _ => false,
    }
}

/// How many copies of `other`'s body `body` holds. An unrolled loop has no record of that, but the loop over the
/// iterations that it leaves has each of the source's operations once. Accesses are the surest to stay as they are.
fn times_larger(graph: &Graph, body: &[Node], other: &[Node]) -> u64 {
    let ratio = |is_counted: fn(Operator) -> bool| {
        let mut counts: FxHashMap<_, [u64; 2]> = FxHashMap::default();
        for (side, nodes) in [body, other].into_iter().enumerate() {
            for data in nodes
                .iter()
                .map(|&node| &graph.nodes[node])
                .filter(|data| is_counted(data.operator))
            {
                let is_the_loops =
                    data.debug.inside.map(|inside| graph.loops[inside].span) == data.debug.span;
                match data.operator {
                    Operator::Memory(memory) => {
                        counts
                            .entry((data.debug.span, Some(memory.kind.writes())))
                            .or_default()[side] += 1
                    }
                    _ if is_the_loops => {}
                    _ => counts.entry((data.debug.span, None)).or_default()[side] += 1,
                }
            }
        }
        counts
            .into_values()
            .filter_map(|[own, others]| own.checked_div(others))
            .max()
    };
    let accesses = ratio(|operator| matches!(operator, Operator::Memory(_)));
    let arithmetic =
        || ratio(|operator| matches!(operator, Operator::Arithmetic(_) | Operator::Reduce(_)));
    accesses.or_else(arithmetic).unwrap_or(1).max(1)
}
