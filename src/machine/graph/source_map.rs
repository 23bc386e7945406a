//! Debug information that ties the loops of a graph to the loops of the source.
//!
//! The compiler may make many loops of the graph from one loop of the source: versions, pieces,
//! tiles, lanes and a remainder. Those are its *copies*. It may also nest them in another order,
//! and add *helper* loops that are copies of nothing.
//!
//! `.csab` and `.csas` files hold these types, so their fields must keep their order.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::iter::successors;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::types::{Graph, Loop};
use crate::base::source::{SourceLoop, SourceLoopData, SourceLoops, Span};
use crate::machine::operator::Operator;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceMap {
    /// The phases of a program share this table once they are linked.
    #[serde(with = "crate::base::source::shared")]
    pub loops: Arc<SourceLoops>,
    /// What each loop of the graph stands for.
    pub roles: PrimaryMap<Loop, LoopRole>,
    /// The name and the text of each `--const`. With the sources, they give the program again.
    pub constants: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopRole {
    /// The loop that this is a copy of. It is `None` for a helper.
    pub source: Option<SourceLoop>,
    /// How many iterations of that loop each iteration stands for, if that is a fixed number.
    pub weight: Option<u32>,
}

impl SourceMap {
    /// Returns a map for each phase of a program that has none: it was written by hand, or is from
    /// a file of version 1. Such graphs nest their loops as the source does.
    pub fn infer<'a>(graphs: impl Iterator<Item = &'a Graph>) -> Vec<SourceMap> {
        let mut loops = SourceLoops::new();
        let roles: Vec<_> = graphs.map(|it| infer_roles(it, &mut loops)).collect();
        let loops = Arc::new(loops);
        let with_loops = |roles| SourceMap {
            loops: Arc::clone(&loops),
            roles,
            constants: Vec::new(),
        };
        roles.into_iter().map(with_loops).collect()
    }

    /// Checks that a map from a file describes the loops of `graph`, and names no other loops.
    pub fn verify(&self, graph: &Graph) -> Result<(), String> {
        let parents = self.loops.values().flat_map(|data| &data.parents);
        let sources = self.roles.values().map(|role| &role.source);
        let fusions = self.loops.values().map(|data| &data.fused_into);
        let mut named = parents.chain(sources).chain(fusions).flatten();
        if self.roles.len() == graph.loops.len() && named.all(|&id| self.loops.is_valid(id)) {
            Ok(())
        } else {
            Err("its source map describes other loops".to_owned())
        }
    }

    pub fn copies(&self, source: SourceLoop) -> Vec<Loop> {
        let is_copy = |&id: &Loop| self.roles[id].source == Some(source);
        self.roles.keys().filter(is_copy).collect()
    }

    /// Returns the loops of the source that have a copy in the graph, and those around them. No
    /// other loop has hosts here.
    pub fn touched(&self) -> BTreeSet<SourceLoop> {
        let copied: BTreeSet<_> = self.roles.values().filter_map(|it| it.source).collect();
        let around = copied.iter().flat_map(|&source| self.loops_around(source));
        around.chain(copied.iter().copied()).collect()
    }

    /// Returns whether `inner` runs inside `outer` in the source, at any depth.
    pub fn is_inside(&self, inner: SourceLoop, outer: SourceLoop) -> bool {
        self.loops_around(inner).contains(&outer)
    }

    /// Returns the loops of the source that `inner` runs inside, the nearest first.
    pub fn loops_around(&self, inner: SourceLoop) -> Vec<SourceLoop> {
        let mut found = vec![inner];
        let mut visited = 0;
        while let Some(&next) = found.get(visited) {
            for &parent in self.loops[next].parents.iter().flatten() {
                if !found.contains(&parent) {
                    found.push(parent);
                }
            }
            visited += 1;
        }
        found.split_off(1)
    }

    /// Returns the loops of the graph whose time is the time of `source`.
    ///
    /// Those are its copies, and the copies of its inner loops that an interchange has put around
    /// them. A dissolved loop has all copies of its inner loops.
    pub fn hosts(&self, graph: &Graph, source: SourceLoop) -> Vec<Loop> {
        let is_of_inner_loop = |&id: &Loop| {
            let other = self.roles[id].source;
            other.is_some_and(|other| self.is_inside(other, source))
        };
        let mut hosts = self.copies(source);
        for copy in hosts.clone() {
            hosts.extend(graph.nest_of(copy).filter(is_of_inner_loop));
        }
        if self.loops[source].is_dissolved {
            hosts.extend(self.roles.keys().filter(is_of_inner_loop));
        }
        hosts.sort_unstable();
        hosts.dedup();
        hosts
    }
}

impl Graph {
    /// Returns `inner` and then the loops around it, from the inside out.
    pub fn nest_of(&self, inner: Loop) -> impl Iterator<Item = Loop> {
        successors(Some(inner), |&id| self.loops[id].parent)
    }

    /// Returns the place in the source that stands for the whole graph: the outermost loop that
    /// holds the most operators, or else the first operator that has a place.
    pub fn main_span(&self) -> Option<Span> {
        let mut operators: SecondaryMap<Loop, usize> = SecondaryMap::new();
        for data in self.nodes.values() {
            if let Some(inside) = data.debug.inside {
                operators[inside] += usize::from(!matches!(data.operator, Operator::Buffer(..)));
            }
        }
        // Each loop comes after its parent.
        for (id, data) in self.loops.iter().rev() {
            if let Some(parent) = data.parent {
                operators[parent] += operators[id];
            }
        }
        let outermost = self.loops.iter().filter(|(_, data)| data.parent.is_none());
        match outermost.min_by_key(|&(id, _)| Reverse(operators[id])) {
            Some((_, data)) => Some(data.span),
            // Placement reorders the nodes, so the source decides which is the first.
            None => self.nodes.values().filter_map(|data| data.debug.span).min(),
        }
    }
}

/// Adds the loops of the source that `graph` shows to `loops`, and says which is a copy of which.
fn infer_roles(graph: &Graph, loops: &mut SourceLoops) -> PrimaryMap<Loop, LoopRole> {
    let mut roles: PrimaryMap<Loop, LoopRole> = PrimaryMap::new();
    let mut depths_in_call: SecondaryMap<Loop, u32> = SecondaryMap::new();
    let mut sources = FxHashMap::default();
    let operations = count_operations(graph);
    for (id, data) in &graph.loops {
        // All loops of a library function have the span of its call, so depth tells them apart.
        if let Some(parent) = data.parent
            && graph.loops[parent].span == data.span
        {
            depths_in_call[id] = depths_in_call[parent] + 1;
        }
        let entry = sources.entry((data.span, depths_in_call[id]));
        let source = *entry.or_insert_with(|| loops.push(SourceLoopData::new(data.span)));
        loops[source].add_parent(data.parent.and_then(|it| roles[it].source));

        let counts = &operations[id];
        let may_be_unrolled = !counts.is_empty() && counts.values().all(|&count| count > 1);
        roles.push(LoopRole {
            source: Some(source),
            weight: (!may_be_unrolled).then_some(1),
        });
    }
    roles
}

/// Counts, in each loop's body, the operators for each operation of the source.
fn count_operations(graph: &Graph) -> SecondaryMap<Loop, FxHashMap<Option<Span>, u32>> {
    let mut counts: SecondaryMap<Loop, FxHashMap<_, _>> = SecondaryMap::new();
    for data in graph.nodes.values() {
        let Some(inside) = data.debug.inside else {
            continue;
        };
        let is_operation = match data.operator {
            Operator::Memory(_) => true,
            // Arithmetic with the span of the loop itself belongs to the loop's control.
            Operator::Arithmetic(_) | Operator::Reduce(_) | Operator::Scan(_) => {
                data.debug.span != Some(graph.loops[inside].span)
            }
            _ => false,
        };
        if is_operation {
            *counts[inside].entry(data.debug.span).or_default() += 1;
        }
    }
    counts
}
