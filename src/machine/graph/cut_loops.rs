//! Finds the loops of the source that are cut into phases, and the phases that each consists of.
//!
//! Such a loop has no loop on the fabric. Its test chooses the next phase, so some `next` has the
//! loop's place in the source. The compiler numbers phases in the order of the program. So if the
//! phase of that `next` names itself or an earlier one, the loop lasts from there to here.
//!
//! A *shared* phase serves several calls, and has the number of the first. It names no phase, since
//! each caller keeps the number to return to. It belongs to every loop in which a phase names it.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::phases::{Phase, Phases};
use super::types::{Graph, Input, NodeData, Word};
use crate::base::source::{SourceLoop, SourceLoops, Span};
use crate::machine::operator::Operator;

/// The phases of each loop that is cut.
pub type CutLoops = FxHashMap<SourceLoop, BTreeSet<Phase>>;

pub fn cut_loops(phases: &Phases<&Graph>, loops: &SourceLoops) -> CutLoops {
    let named: Phases<BTreeSet<Phase>> = phases.values().map(|it| named_phases(it)).collect();
    let is_shared = |&phase: &Phase| {
        phase != Phase::END && named[phase].is_empty() && next_of(phases[phase]).is_some()
    };

    let mut by_span: FxHashMap<Span, BTreeSet<Phase>> = FxHashMap::default();
    for (last, graph) in phases {
        let span = next_of(graph).and_then(|next| next.debug.span);
        let first = named[last].range(..=last).rfind(|phase| !is_shared(phase));
        let (Some(span), Some(first)) = (span, first) else {
            continue;
        };
        let members = by_span.entry(span).or_default();
        for phase in (first.as_u32()..=last.as_u32()).map(Phase::from_u32) {
            members.insert(phase);
            members.extend(named[phase].iter().copied().filter(is_shared));
        }
    }

    let dissolved = loops.iter().filter(|(_, data)| data.is_dissolved);
    let cut = dissolved.filter_map(|(id, data)| Some((id, by_span.get(&data.span)?.clone())));
    cut.collect()
}

fn next_of(graph: &Graph) -> Option<&NodeData> {
    let mut nodes = graph.nodes.values();
    nodes.find(|data| data.operator == Operator::Next)
}

fn named_phases(graph: &Graph) -> BTreeSet<Phase> {
    let inputs = graph.nodes.values().flat_map(|data| &data.inputs);
    let as_phase = |word: &Word| match *word {
        Word::Phase(phase) => Some(phase),
        _ => None,
    };
    inputs.flat_map(Input::words).filter_map(as_phase).collect()
}
