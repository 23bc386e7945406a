//! Partitioning: gives each operator a tile, so that few important channels cross between tiles.
//!
//! A channel between tiles travels as packets and takes tens of cycles. The cost of a partition is
//! the sum, over channels, of the channel's weight times the distance between its ends' tiles. The
//! search is greedy, and has three phases:
//!
//! 1. **Clustering** (heavy-edge contraction, in the manner of Kruskal's algorithm). Channels are
//!    visited from the heaviest down, and the clusters at a channel's two ends are merged if they
//!    fit one tile together. Tight recurrences weigh most, so they are the last to be cut.
//! 2. **Assignment.** The largest cluster goes first, and then always the one that is most heavily
//!    connected to those already assigned. It takes the cheapest tile that has space for it.
//! 3. **Refinement.** Single units move to a neighbour's tile for as long as that lowers the cost.
//!
//! The operators of a load-store queue start as one cluster, and never move alone. Clusters with
//! queues are assigned first, so that each finds a tile. If there are more of them than tiles, the
//! queues are taken out of their clusters and packed by `queue_tiles`.
//!
//! The graph must pass `check_fit` on the whole fabric. No tile then has a shortage, because no
//! phase fills a tile past its capacity.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use cranelift_entity::{EntityRef, PrimaryMap};
use petgraph::unionfind::UnionFind;

use super::distances::Distances;
use super::queue_tiles::pack_queues;
use super::resources::{Pool, SiteCounts};
use super::units::{Unit, Units};
use crate::machine::fabric::Fabric;
use crate::machine::graph::throughput::{Accesses, Model};
use crate::machine::graph::{Graph, Node};

/// The weight of a channel in an innermost loop, against 1 for any channel.
const INNER_LOOP_WEIGHT: f32 = 100.0;
/// The weight that such a channel gains if it is on the loop's slowest recurrence.
const RECURRENCE_WEIGHT: f32 = 10_000.0;
/// The cycles of slack at which a recurrence gains half of that. A trip through the network is
/// long, so a recurrence matters even if it has some cycles to spare.
const HALF_WEIGHT_SLACK: f32 = 8.0;
const MAX_REFINEMENT_SWEEPS: usize = 8;

/// A channel between two different units. Edges sort from the heaviest to the lightest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    weight: Reverse<i64>,
    later: Unit,
    earlier: Unit,
}

/// An edge as one of its ends sees it.
#[derive(Clone, Copy)]
struct Connection {
    other: Unit,
    weight: i64,
}

struct UnitData {
    /// What the unit takes of its tile: one site of each pool that it is confined to.
    demand: SiteCounts,
    connections: Vec<Connection>,
    tile: Option<u32>,
    /// The index of its load-store queue, if it is in one.
    queue: Option<usize>,
}

/// A cluster that waits for a tile. The greatest goes next, and the fields are compared in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    has_queue: bool,
    /// The total weight of its edges to the clusters that have been assigned.
    attraction: i64,
    size: usize,
    cluster: Reverse<usize>,
}

struct Partition<'a> {
    units: PrimaryMap<Unit, UnitData>,
    /// For each tile, the total demand of its units.
    used: Vec<SiteCounts>,
    /// The most that any tile may be given.
    capacity: SiteCounts,
    distances: &'a Distances,
}

/// Returns the tile of each node.
///
/// A greater `spacing` leaves more of each tile's control and integer PEs free, which makes the
/// tile easier to route.
pub fn partition(
    graph: &Graph,
    fabric: &Fabric,
    distances: &Distances,
    spacing: usize,
) -> PrimaryMap<Node, u32> {
    let units = Units::new(graph);
    let edges = weighted_edges(&Model::new(graph, fabric), &units);
    let mut partition = Partition {
        units: unit_data(graph, &units, &edges),
        used: vec![SiteCounts::default(); fabric.tile_count() as usize],
        capacity: tile_capacity(graph, fabric, spacing),
        distances,
    };
    let mut clusters = partition.cluster(edges);
    let with_queues = clusters
        .iter()
        .filter(|members| partition.has_queue(members));
    if with_queues.count() > partition.used.len() {
        let tiles = pack_queues(&graph.load_store_queues(), fabric).ok();
        partition.assign_queues(&tiles.expect("the graph fits"), &mut clusters);
    }
    partition.assign_clusters(&clusters);
    partition.refine();

    let tile_of = |&unit: &Unit| partition.units[unit].tile.expect("every unit has a tile");
    units.of_node.values().map(tile_of).collect()
}

fn weighted_edges(model: &Model, units: &Units) -> Vec<Edge> {
    let slacks = model.schedule(Accesses::Hit, |_| 0).recurrence_slacks();
    let mut edges = Vec::new();
    for (channel, slack) in model.channels().zip(slacks) {
        let from = units.of_node[channel.from.node];
        let to = units.of_node[channel.sink.node];
        if from == to {
            continue;
        }
        let tightness = match slack {
            Some(slack) => HALF_WEIGHT_SLACK / (HALF_WEIGHT_SLACK + slack as f32),
            None => 0.0,
        };
        let weight = channel.heat * (INNER_LOOP_WEIGHT + RECURRENCE_WEIGHT * tightness);
        edges.push(Edge {
            weight: Reverse(1 + weight as i64),
            later: from.max(to),
            earlier: from.min(to),
        });
    }
    edges
}

fn unit_data(graph: &Graph, units: &Units, edges: &[Edge]) -> PrimaryMap<Unit, UnitData> {
    let mut data: PrimaryMap<Unit, UnitData> = PrimaryMap::new();
    for &node in units.first_node.values() {
        data.push(UnitData {
            demand: SiteCounts::needed_by_operator(graph.nodes[node].operator),
            connections: Vec::new(),
            tile: None,
            queue: None,
        });
    }
    for (index, queue) in graph.load_store_queues().iter().enumerate() {
        for node in queue.operators() {
            data[units.of_node[node]].queue = Some(index);
        }
    }
    for edge in edges {
        let Reverse(weight) = edge.weight;
        for (unit, other) in [(edge.earlier, edge.later), (edge.later, edge.earlier)] {
            data[unit].connections.push(Connection { other, weight });
        }
    }
    data
}

/// Returns the sites of a tile that may be used. All tiles together can still hold the graph.
fn tile_capacity(graph: &Graph, fabric: &Fabric, spacing: usize) -> SiteCounts {
    let mut capacity = SiteCounts::present_in(&fabric.one_tile());
    let needed = SiteCounts::needed_by_graph(graph)[Pool::ControlOrInteger];
    let even_share = needed.div_ceil(fabric.tile_count() as usize);
    let spaced_out = 2 * capacity[Pool::ControlOrInteger] / (1 + spacing);
    capacity[Pool::ControlOrInteger] = spaced_out.max(even_share);
    capacity[Pool::Integer] = capacity[Pool::Integer].min(capacity[Pool::ControlOrInteger]);
    capacity
}

impl Partition<'_> {
    /// Phase 1. Returns the members of each cluster. Every cluster would fit an empty tile.
    fn cluster(&self, mut edges: Vec<Edge>) -> Vec<Vec<Unit>> {
        edges.sort_unstable();
        let mut sets = UnionFind::<usize>::new(self.units.len());
        // The demand of a whole cluster is kept at the index of its representative.
        let mut demands: Vec<SiteCounts> = self.units.values().map(|unit| unit.demand).collect();
        let mut pairs = self.pairs_in_queues();
        pairs.extend(edges.iter().map(|edge| [edge.later, edge.earlier]));
        for pair in pairs {
            let [a, b] = pair.map(Unit::index);
            let together = demands[sets.find_mut(a)] + demands[sets.find_mut(b)];
            if together.is_within(self.capacity) && sets.union(a, b) {
                demands[sets.find_mut(a)] = together;
            }
        }
        let mut clusters = vec![Vec::new(); self.units.len()];
        for (unit, representative) in self.units.keys().zip(sets.into_labeling()) {
            clusters[representative].push(unit);
        }
        clusters.retain(|members| !members.is_empty());
        clusters
    }

    /// Pairs each unit of a load-store queue with the first unit of that queue.
    fn pairs_in_queues(&self) -> Vec<[Unit; 2]> {
        let mut first_of_queue = BTreeMap::new();
        let mut pairs = Vec::new();
        for (unit, data) in &self.units {
            if let Some(queue) = data.queue {
                pairs.push([*first_of_queue.entry(queue).or_insert(unit), unit]);
            }
        }
        pairs
    }

    fn has_queue(&self, members: &[Unit]) -> bool {
        members.iter().any(|&unit| self.units[unit].queue.is_some())
    }

    /// Assigns the units of each load-store queue to its tile, and takes them out of the clusters.
    fn assign_queues(&mut self, tiles: &[u32], clusters: &mut Vec<Vec<Unit>>) {
        for unit in self.units.keys() {
            if let Some(queue) = self.units[unit].queue {
                self.assign(unit, tiles[queue]);
            }
        }
        for members in clusters.iter_mut() {
            members.retain(|&unit| self.units[unit].queue.is_none());
        }
        clusters.retain(|members| !members.is_empty());
    }

    /// Phase 2. A cluster that no longer fits any tile is broken up.
    fn assign_clusters(&mut self, clusters: &[Vec<Unit>]) {
        let mut cluster_of = vec![None; self.units.len()];
        for (cluster, members) in clusters.iter().enumerate() {
            for unit in members {
                cluster_of[unit.index()] = Some(cluster);
            }
        }
        let has_queue: Vec<bool> = clusters.iter().map(|it| self.has_queue(it)).collect();
        let candidate = |cluster: usize, attraction: i64| Candidate {
            has_queue: has_queue[cluster],
            attraction,
            size: clusters[cluster].len(),
            cluster: Reverse(cluster),
        };
        let mut attractions = vec![0; clusters.len()];
        // A cluster is queued again whenever its attraction grows. Its older entries are skipped.
        let mut queue: BinaryHeap<Candidate> = (0..clusters.len())
            .map(|cluster| candidate(cluster, 0))
            .collect();
        while let Some(next) = queue.pop() {
            let Reverse(cluster) = next.cluster;
            let members = &clusters[cluster];
            if self.units[members[0]].tile.is_some() {
                continue;
            }
            let common_tile = self.cheapest_tile(members);
            for &unit in members {
                match common_tile {
                    Some(tile) => self.assign(unit, tile),
                    None => self.assign_alone(unit),
                }
            }
            for &unit in members {
                for connection in &self.units[unit].connections {
                    let Some(neighbour) = cluster_of[connection.other.index()] else {
                        continue;
                    };
                    attractions[neighbour] += connection.weight;
                    queue.push(candidate(neighbour, attractions[neighbour]));
                }
            }
        }
    }

    /// Assigns one unit to the cheapest tile with space for it, and makes space if there is none.
    ///
    /// The graph has no shortage, so only an integer operator can find every tile full. That
    /// happens when steering operators fill each tile that still has integer PEs to give. One of
    /// them is evicted, and it finds space elsewhere because it can also run on a control PE.
    fn assign_alone(&mut self, unit: Unit) {
        if let Some(tile) = self.cheapest_tile(&[unit]) {
            self.assign(unit, tile);
            return;
        }
        let has_integer_pe =
            |tile: u32| self.used[tile as usize][Pool::Integer] < self.capacity[Pool::Integer];
        let can_be_evicted = |&other: &Unit| {
            let UnitData { demand, tile, .. } = &self.units[other];
            let is_steering = demand[Pool::ControlOrInteger] > demand[Pool::Integer];
            is_steering && tile.is_some_and(has_integer_pe)
        };
        let evicted = self.units.keys().find(can_be_evicted);
        let evicted = evicted.expect("the graph has no shortage");
        let tile = self.unassign(evicted);
        self.assign(unit, tile);
        self.assign_alone(evicted);
    }

    /// Phase 3. A unit stays where it is unless a neighbour's tile is strictly cheaper.
    fn refine(&mut self) {
        for _ in 0..MAX_REFINEMENT_SWEEPS {
            let mut any_moved = false;
            for unit in self.units.keys() {
                if self.units[unit].queue.is_some() {
                    continue;
                }
                let old_tile = self.unassign(unit);
                let data = &self.units[unit];
                let neighbours = data.connections.iter().map(|it| &self.units[it.other]);
                let new_tile = std::iter::once(old_tile)
                    .chain(neighbours.filter_map(|neighbour| neighbour.tile))
                    .filter(|&tile| self.has_space(tile, data.demand))
                    .min_by_key(|&tile| self.cost(unit, tile))
                    .unwrap_or(old_tile);
                self.assign(unit, new_tile);
                any_moved |= new_tile != old_tile;
            }
            if !any_moved {
                break;
            }
        }
    }

    /// Returns the tile where these units cost least, among those with space for them all.
    fn cheapest_tile(&self, members: &[Unit]) -> Option<u32> {
        let mut demand = SiteCounts::default();
        for &unit in members {
            demand = demand + self.units[unit].demand;
        }
        let cost = |&tile: &u32| -> i64 { members.iter().map(|&it| self.cost(it, tile)).sum() };
        (0..self.used.len() as u32)
            .filter(|&tile| self.has_space(tile, demand))
            .min_by_key(cost)
    }

    fn has_space(&self, tile: u32, demand: SiteCounts) -> bool {
        (self.used[tile as usize] + demand).is_within(self.capacity)
    }

    /// Returns what a unit would cost in a tile. Neighbours that have no tile yet do not count.
    fn cost(&self, unit: Unit, tile: u32) -> i64 {
        let data = &self.units[unit];
        let mut cost = 0;
        for connection in &data.connections {
            if let Some(other_tile) = self.units[connection.other].tile {
                cost += connection.weight * i64::from(self.distances.between(other_tile, tile));
            }
        }
        // Memory is spread over all tiles, so a port does best in the middle of the network.
        if data.demand[Pool::Port] > 0 {
            cost += i64::from(self.distances.to_memory(tile));
        }
        cost
    }

    fn assign(&mut self, unit: Unit, tile: u32) {
        self.units[unit].tile = Some(tile);
        let used = &mut self.used[tile as usize];
        *used = *used + self.units[unit].demand;
    }

    /// Takes a unit out of its tile, and returns that tile.
    fn unassign(&mut self, unit: Unit) -> u32 {
        let tile = self.units[unit].tile.take().expect("the unit has a tile");
        let used = &mut self.used[tile as usize];
        *used = *used - self.units[unit].demand;
        tile
    }
}
