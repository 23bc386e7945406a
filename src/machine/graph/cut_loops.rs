//! Finds the loops of the source that are cut into phases, and the phases that each consists of.
//!
//! Such a loop has no loop on the fabric. Its test chooses the next phase, so some `next` has the
//! loop's place in the source. Phases are numbered in the order of the program, so a way from that
//! `next` to the same or an earlier phase is a back edge. The loop's phases are those on a path
//! from the edge's target to its source, as for a *natural loop* of a control-flow graph.
//!
//! A phase that serves several calls joins their paths, so a loop may get too many phases.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::phases::{Phase, Phases};
use super::successors::{Successor, successors};
use super::types::Graph;
use crate::base::source::{SourceLoop, SourceLoops, Span};
use crate::machine::operator::Operator;

/// The phases of each loop that is cut.
pub type CutLoops = FxHashMap<SourceLoop, BTreeSet<Phase>>;

/// For each phase, its neighbours in one direction.
type Edges = SecondaryMap<Phase, Vec<Phase>>;

pub fn cut_loops(phases: &Phases<&Graph>, loops: &SourceLoops) -> CutLoops {
    let mut forward = Edges::new();
    let mut backward = Edges::new();
    for (phase, all) in &successors(phases) {
        for successor in all {
            if let Successor::Phase(next) = *successor {
                forward[phase].push(next);
                backward[next].push(phase);
            }
        }
    }

    let mut exits: FxHashMap<Span, Vec<Phase>> = FxHashMap::default();
    for (phase, graph) in phases {
        let next = graph
            .nodes
            .values()
            .find(|it| it.operator == Operator::Next);
        if let Some(span) = next.and_then(|data| data.debug.span) {
            exits.entry(span).or_default().push(phase);
        }
    }

    let mut cut = CutLoops::default();
    for (source, data) in loops.iter().filter(|(_, data)| data.is_dissolved) {
        for &last in exits.get(&data.span).into_iter().flatten() {
            for &first in forward[last].iter().filter(|&&first| first <= last) {
                let after_first = reachable(&forward, first, last);
                let before_last = reachable(&backward, last, first);
                let members = after_first.intersection(&before_last);
                cut.entry(source).or_default().extend(members);
            }
        }
    }
    cut
}

/// Returns the phases that paths from `start` reach, if no path goes on from `stop`.
fn reachable(edges: &Edges, start: Phase, stop: Phase) -> BTreeSet<Phase> {
    let mut found = BTreeSet::new();
    let mut worklist = vec![start];
    while let Some(phase) = worklist.pop() {
        if found.insert(phase) && phase != stop {
            worklist.extend(&edges[phase]);
        }
    }
    found
}
