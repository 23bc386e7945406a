//! Coarsening: merges the vertices that gain most from sharing a part, so that they move together.
//!
//! This is heavy-edge contraction, in the manner of Kruskal's algorithm. Pairs of vertices are
//! visited from the most attracted down, and their clusters are merged unless that makes one too
//! large. Tight recurrences attract most, so they are the last to be cut.

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use petgraph::unionfind::UnionFind;

use super::hypergraph::{Hypergraph, Vertex, VertexData};
use crate::back::map::resources::SiteCounts;

/// The cycles that a packet is taken to travel, while the tiles of its ends are unknown.
const USUAL_DISTANCE: f64 = 16.0;
/// The share of each vertex's strongest attraction that a pair needs to be merged.
const LEAST_ATTRACTION: f64 = 0.1;

/// The most that a cluster may hold.
pub struct ClusterLimit {
    pub units: usize,
    pub sites: SiteCounts,
}

/// Returns each vertex's cluster. Only vertices that have the same one of `groups` are merged.
pub fn cluster(
    hypergraph: &Hypergraph,
    groups: &PrimaryMap<Vertex, u32>,
    limit: &ClusterLimit,
) -> PrimaryMap<Vertex, Vertex> {
    let mut sets = UnionFind::<usize>::new(hypergraph.vertices.len());
    // The data of a whole cluster are kept at the index of its representative.
    let mut clusters: Vec<VertexData> = hypergraph.vertices.values().cloned().collect();
    for pair in pairs_by_attraction(hypergraph) {
        let [a, b] = pair.map(|vertex| sets.find_mut(vertex.index()));
        let share_a_group = groups[pair[0]] == groups[pair[1]];
        if a != b && share_a_group && limit.allows(&clusters[a], &clusters[b]) {
            let mut together = std::mem::take(&mut clusters[a]);
            together.absorb(&clusters[b]);
            sets.union(a, b);
            clusters[sets.find_mut(a)] = together;
        }
    }

    let mut numbers = BTreeMap::new();
    let mut cluster_of = PrimaryMap::new();
    for representative in sets.into_labeling() {
        let unused = Vertex::new(numbers.len());
        cluster_of.push(*numbers.entry(representative).or_insert(unused));
    }
    cluster_of
}

/// Returns the pairs that a net joins, from the one that would cost most to part.
///
/// A pair is left out if one of its vertices is far more attracted to another. Otherwise operators
/// of outer loops would fill the clusters of an inner loop before those had found each other.
fn pairs_by_attraction(hypergraph: &Hypergraph) -> Vec<[Vertex; 2]> {
    let mut attractions: BTreeMap<[Vertex; 2], f64> = BTreeMap::new();
    for net in &hypergraph.nets {
        // The sinks in one tile share a packet.
        let flits = net.pace.rate / net.sinks.len() as f64;
        for sink in &net.sinks {
            let pair = [net.source.min(sink.vertex), net.source.max(sink.vertex)];
            *attractions.entry(pair).or_default() += flits + sink.weight * USUAL_DISTANCE;
        }
    }
    let mut strongest: SecondaryMap<Vertex, f64> = SecondaryMap::new();
    for (pair, &attraction) in &attractions {
        for &vertex in pair {
            strongest[vertex] = strongest[vertex].max(attraction);
        }
    }
    let mut pairs: Vec<_> = attractions.into_iter().collect();
    pairs.retain(|&([a, b], attraction)| {
        attraction >= LEAST_ATTRACTION * strongest[a].max(strongest[b])
    });
    pairs.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    pairs.into_iter().map(|(pair, _)| pair).collect()
}

impl ClusterLimit {
    fn allows(&self, a: &VertexData, b: &VertexData) -> bool {
        let tiles_differ = a.fixed_tile.zip(b.fixed_tile).is_some_and(|(a, b)| a != b);
        let has_sites = (a.demand + b.demand).is_within(self.sites);
        a.units + b.units <= self.units && has_sites && !tiles_differ
    }
}
