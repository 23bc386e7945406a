//! Makes one row for each loop of the source, and counts that loop's iterations.
//!
//! The compiler may turn one loop of the source into several *copies* in the graph: lanes, or an
//! unrolled loop and a remainder loop for the iterations that it leaves. A row adds up all copies.
//!
//! One iteration of an unrolled copy stands for several of the source, and the graph does not
//! record how many. But the remainder loop has each of the source's operations once. So the unroll
//! factor is inferred from how often the same operation occurs in each of the two.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::limit::find_limit;
use super::measured::MeasuredLoop;
use crate::base::source::{Position, Span};
use crate::machine::config::Circuit;
use crate::machine::graph::{Graph, Loop, Node, NodeData};
use crate::machine::operator::Operator;
use crate::sim::host::Observation;

/// One loop of the source, with all its copies.
pub struct LoopRow {
    pub position: Position,
    pub copies: Vec<Loop>,
    pub iterations: u64,
    /// The cycles in which any copy was working.
    pub cycles: u64,
    /// What keeps the busiest copy from running faster, in words.
    pub limit: String,
}

impl LoopRow {
    /// Returns `None` if there was no iteration.
    pub fn cycles_per_iteration(&self) -> Option<f64> {
        (self.iterations > 0).then(|| self.cycles as f64 / self.iterations as f64)
    }
}

/// Identifies a loop of the source. The span comes first, so that loops sort in the source's order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SourceLoop {
    span: Span,
    first_copy: Loop,
}

/// For each loop of the graph, the operators that are directly in it.
type Members = SecondaryMap<Loop, Vec<Node>>;

/// Returns the rows in the order of the source.
pub fn loop_rows(circuit: &Circuit, observation: &Observation) -> Vec<LoopRow> {
    let graph = &circuit.graph;
    let members = find_members(graph);
    let mut rows = Vec::new();
    for (source_loop, copies) in group_copies(graph, observation) {
        let measure = |id: Loop| MeasuredLoop {
            circuit,
            observation,
            id,
            members: &members[id],
        };
        let mut iterations = 0;
        for &copy in &copies {
            let factor = unroll_factor(graph, &members, copy, &copies);
            iterations += factor * measure(copy).iterations();
        }
        let cycles = observation.loops[source_loop.first_copy].any_copy_working;
        let working = |&&copy: &&Loop| observation.loops[copy].working;
        let limit = match copies.iter().max_by_key(working) {
            Some(&busiest) if iterations > 0 => {
                find_limit(measure(busiest), cycles as f64 / iterations as f64)
            }
            _ => "nothing: it had no iteration".to_owned(),
        };
        rows.push(LoopRow {
            position: circuit.sources.position(source_loop.span),
            iterations,
            cycles,
            limit,
            copies,
        });
    }
    rows
}

fn find_members(graph: &Graph) -> Members {
    let mut members = Members::new();
    for (node, data) in &graph.nodes {
        if let Some(inside) = data.debug.inside {
            members[inside].push(node);
        }
    }
    members
}

fn group_copies(graph: &Graph, observation: &Observation) -> BTreeMap<SourceLoop, Vec<Loop>> {
    let mut copies: BTreeMap<SourceLoop, Vec<Loop>> = BTreeMap::new();
    for (id, data) in &graph.loops {
        let source_loop = SourceLoop {
            span: data.span,
            first_copy: observation.loops[id].first_copy.unwrap_or(id),
        };
        copies.entry(source_loop).or_default().push(id);
    }
    copies
}

/// Returns how many iterations of the source one iteration of `copy` stands for. That is its size
/// relative to the smallest copy in the same parent loop.
fn unroll_factor(graph: &Graph, members: &Members, copy: Loop, copies: &[Loop]) -> u64 {
    let mut factor = 1;
    for &other in copies {
        if graph.loops[other].parent != graph.loops[copy].parent {
            continue;
        }
        let ratio_of = |identify: Identify| {
            let own = count_operations(graph, &members[copy], identify);
            let others = count_operations(graph, &members[other], identify);
            largest_ratio(&own, &others)
        };
        // Accesses are tried first, because the optimiser is least likely to have changed them.
        let ratio = ratio_of(as_access).or_else(|| ratio_of(as_arithmetic));
        factor = factor.max(ratio.unwrap_or(1));
    }
    factor
}

/// An operation of the source, which all copies of it in the graph have in common.
#[derive(PartialEq, Eq, Hash)]
struct SourceOperation {
    span: Option<Span>,
    /// The load and the store of `a[i] += x` may have the same span.
    writes: bool,
}

/// A function that says which operation of the source a node is, if it is of the kind wanted.
type Identify = fn(&Graph, &NodeData) -> Option<SourceOperation>;
type OperationCounts = FxHashMap<SourceOperation, u64>;

fn as_access(_: &Graph, data: &NodeData) -> Option<SourceOperation> {
    let Operator::Memory(access) = data.operator else {
        return None;
    };
    Some(SourceOperation {
        span: data.debug.span,
        writes: access.kind.writes(),
    })
}

fn as_arithmetic(graph: &Graph, data: &NodeData) -> Option<SourceOperation> {
    let computes = matches!(data.operator, Operator::Arithmetic(_) | Operator::Reduce(_));
    let span = data.debug.span;
    // Arithmetic with the span of the loop itself belongs to the loop's control, not to its body.
    let loop_span = data.debug.inside.map(|inside| graph.loops[inside].span);
    (computes && span != loop_span).then_some(SourceOperation {
        span,
        writes: false,
    })
}

fn count_operations(graph: &Graph, members: &[Node], identify: Identify) -> OperationCounts {
    let mut counts = OperationCounts::default();
    for &node in members {
        if let Some(operation) = identify(graph, &graph.nodes[node]) {
            *counts.entry(operation).or_default() += 1;
        }
    }
    counts
}

/// Returns the most times that `own` has one operation for each time that `others` has it. It is
/// `None` if `others` is empty.
fn largest_ratio(own: &OperationCounts, others: &OperationCounts) -> Option<u64> {
    let ratio = |(operation, count): (_, &u64)| own.get(operation).unwrap_or(&0) / count;
    others.iter().map(ratio).max()
}
