//! Partitioning: gives each operator a tile, so that the network slows the loops as little as it
//! can.
//!
//! A channel between tiles takes tens of cycles, and a tile's interface carries one flit a cycle
//! each way. So recurrences should stay in one tile, few tokens should cross, and the memory ports
//! that work at the same time should be spread out. The method is multilevel partitioning, as in
//! hMETIS: merge the operators into ever larger clusters, give those their tiles, and improve the
//! result each time that the clusters are taken apart again.
//!
//! | file | job |
//! | --- | --- |
//! | `rates` | guesses how often each channel carries a token |
//! | `hypergraph` | weighs the operators and their outputs |
//! | `level` | describes the tiles, or the groups of tiles, that are to be filled |
//! | `coarsen` | merges vertices into clusters |
//! | `assignment` | keeps the cost |
//! | `refine` | moves vertices |
//!
//! On a nested topology all this is done level by level: first among the outermost groups, and then
//! within each. The operators of a load-store queue get their tile beforehand.
//!
//! The graph must pass `check_fit` on the whole fabric. No tile then has a shortage.

mod assignment;
mod coarsen;
mod hypergraph;
mod level;
mod rates;
mod refine;

use cranelift_entity::{EntityRef, PrimaryMap};
use rand_chacha::ChaCha8Rng;

use self::assignment::Assignment;
use self::coarsen::{ClusterLimit, cluster};
use self::hypergraph::{Hypergraph, Vertex};
use self::level::Level;
use self::refine::{anneal, legalise, spread};
use super::queue_tiles::pack_queues;
use super::resources::{Pool, SiteCounts};
use super::units::Units;
use crate::machine::fabric::{Distances, Fabric};
use crate::machine::graph::{Graph, LoadStoreQueue, Node};

/// The units in a cluster of the first coarsening. Each further one doubles that.
const SMALLEST_CLUSTERS: usize = 2;

pub struct Partition {
    pub tiles: PrimaryMap<Node, u32>,
    /// The fraction by which the busiest interfaces or gateways are expected to slow the loops.
    pub slowdown: f32,
}

impl Partition {
    pub fn of_one_tile(graph: &Graph) -> Partition {
        Partition {
            tiles: graph.nodes.keys().map(|_| 0).collect(),
            slowdown: 0.0,
        }
    }
}

/// Gives each node a tile.
///
/// A greater `spacing` leaves more of each tile's control and integer PEs free, which makes the
/// tile easier to route.
pub fn partition(
    graph: &Graph,
    fabric: &Fabric,
    distances: &Distances,
    spacing: usize,
    random: &mut ChaCha8Rng,
) -> Partition {
    let units = Units::new(graph);
    let vertex_of = |node: Node| Vertex::new(units.of_node[node].index());
    let mut hypergraph = Hypergraph::new(graph, fabric, &units);
    let queues = graph.load_store_queues();
    for (queue, tile) in queues
        .iter()
        .zip(tiles_of_queues(&queues, fabric, distances))
    {
        for node in queue.operators() {
            hypergraph.vertices[vertex_of(node)].fixed_tile = Some(tile);
        }
    }

    let tile_capacity = tile_capacity(graph, fabric, spacing);
    // The whole fabric is the one group of the outermost level.
    let mut groups: PrimaryMap<Vertex, u32> = hypergraph.vertices.keys().map(|_| 0).collect();
    let mut tiles_per_group = fabric.tile_count();
    let mut slowdown = 0.0f32;
    let settings = fabric.network_settings().expect("the fabric is valid");
    for tiles_per_part in settings.topology.group_sizes().into_iter().chain([1]) {
        let level = Level {
            part_count: fabric.tile_count() / tiles_per_part,
            tiles_per_part,
            parts_per_group: tiles_per_group / tiles_per_part,
            capacity: SiteCounts::from_fn(|pool| tile_capacity[pool] * tiles_per_part as usize),
            distances,
        };
        let mut assignment = divide(&hypergraph, &level, &groups, SMALLEST_CLUSTERS, random);
        legalise(&mut assignment);
        slowdown = slowdown.max(assignment.slowdown() as f32);
        groups = assignment.into_parts();
        tiles_per_group = tiles_per_part;
    }
    let tiles = graph.nodes.keys().map(|node| groups[vertex_of(node)]);
    Partition {
        tiles: tiles.collect(),
        slowdown,
    }
}

/// Gives each vertex a part of its group, by way of clusters of up to `cluster_units` units. Some
/// parts may be slightly overfilled.
fn divide<'a>(
    hypergraph: &'a Hypergraph,
    level: &'a Level,
    groups: &PrimaryMap<Vertex, u32>,
    cluster_units: usize,
    random: &mut ChaCha8Rng,
) -> Assignment<'a> {
    let sites_of_part: usize = Pool::ALL.iter().map(|&pool| level.capacity[pool]).sum();
    let mut assignment = if cluster_units > sites_of_part {
        first_assignment(hypergraph, level, groups)
    } else {
        let limit = ClusterLimit {
            units: cluster_units,
            sites: level.capacity,
        };
        let cluster_of = cluster(hypergraph, groups, &limit);
        let coarse = hypergraph.contract(&cluster_of);
        let mut coarse_groups: PrimaryMap<Vertex, u32> =
            coarse.vertices.keys().map(|_| 0).collect();
        for (vertex, &cluster) in &cluster_of {
            coarse_groups[cluster] = groups[vertex];
        }
        let of_clusters = divide(&coarse, level, &coarse_groups, 2 * cluster_units, random);
        let parts = cluster_of.values().map(|&it| of_clusters.part_of(it));
        Assignment::new(hypergraph, level, parts.collect())
    };
    anneal(&mut assignment, random);
    assignment
}

/// Puts each vertex in the part of its group that is nearest to memory, and then spreads them.
fn first_assignment<'a>(
    hypergraph: &'a Hypergraph,
    level: &'a Level,
    groups: &PrimaryMap<Vertex, u32>,
) -> Assignment<'a> {
    let mut parts = PrimaryMap::new();
    for (vertex, data) in &hypergraph.vertices {
        let fixed = data.fixed_tile.map(|tile| tile / level.tiles_per_part);
        let candidates = level.parts_of(groups[vertex]);
        let central = candidates.min_by_key(|&part| level.distance_to_memory(part));
        parts.push(fixed.or(central).expect("a group has parts"));
    }
    let mut assignment = Assignment::new(hypergraph, level, parts);
    spread(&mut assignment);
    assignment
}

/// Returns a tile for each load-store queue. A queue waits for round trips to memory, so the tiles
/// that are nearest to memory go first. Queues share a tile only if there are more than tiles.
fn tiles_of_queues(queues: &[LoadStoreQueue], fabric: &Fabric, distances: &Distances) -> Vec<u32> {
    let mut nearest_first: Vec<u32> = (0..fabric.tile_count()).collect();
    nearest_first.sort_by_key(|&tile| distances.to_memory(tile));
    if queues.len() <= nearest_first.len() {
        return nearest_first[..queues.len()].to_vec();
    }
    let packed = pack_queues(queues, fabric).ok().expect("the graph fits");
    packed
        .iter()
        .map(|&it| nearest_first[it as usize])
        .collect()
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
