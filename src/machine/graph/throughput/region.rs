//! Divides a graph into *regions*: its loops, and the top level round them. Each region runs at an
//! interval of its own.
//!
//! Regions form a tree, and are numbered so that a region's number is greater than its parent's.

use cranelift_entity::EntityRef;

use crate::machine::fabric::Fabric;
use crate::machine::graph::types::{Graph, Loop, NodeData};
use crate::machine::operator::{LoopRole, Operator};

/// The number of the region round all loops. It is its own parent.
pub const TOP: usize = 0;
/// The interval of a region that runs only once. No interval is longer.
pub const NEVER: i64 = 1 << 32;

/// A short loop starts and ends often, and so needs the most slots in the channels round it. A loop
/// whose trip count is unknown is therefore taken to be short, unless it has a queue. Only a long
/// loop can fill one.
const ASSUMED_TRIPS: u64 = 4;
const MAX_TRIPS: u64 = 64;
/// Threads overlap, so the loop around theirs may have to start one every few cycles.
const TRIPS_OF_A_THREAD: i64 = 1;

/// A loop is at most this many times as hot as its parent, and no loop's heat is below `MIN_HEAT`.
/// Trip counts are often guesses, so no loop may outweigh the others entirely.
const MAX_HEAT_RATIO: u64 = 3;
const MIN_HEAT: f32 = 0.03;
/// The operators of a loop's body from which it counts as large.
const LARGE_BODY: usize = 48;
/// Keeps the heat of a deep nest finite until it is scaled.
const MAX_UNSCALED_HEAT: f32 = 1e6;

pub struct Region {
    pub parent: usize,
    /// The iterations of one run of the loop.
    pub trips: i64,
    /// Whether the loop is in an arm of an `if`, so that iterations of its parent may skip it.
    pub is_optional: bool,
    /// Whether a `dispatch` interleaves iterations of its parent in it.
    pub has_threads: bool,
    /// The interval that the region would have without any recurrence.
    pub min_interval: i64,
    /// How much a cycle lost in each iteration matters, from 0 to 1 for the hottest loop.
    pub heat: f32,
}

impl Region {
    fn top(min_interval: i64) -> Region {
        Region {
            parent: TOP,
            trips: 1,
            is_optional: false,
            has_threads: false,
            min_interval,
            heat: 1.0,
        }
    }
}

pub struct Regions {
    pub all: Vec<Region>,
    /// The innermost region of each node.
    pub of_node: Vec<usize>,
}

impl Regions {
    /// Makes a region of each of the source's loops. `with_queues` lists those that read a queue.
    pub fn from_loops(graph: &Graph, fabric: &Fabric, with_queues: &[Loop]) -> Regions {
        let region_of = |inside: Option<Loop>| inside.map_or(TOP, |inside| inside.index() + 1);
        let mut all = vec![Region::top(NEVER)];
        for (id, data) in &graph.loops {
            let parent = region_of(data.parent);
            let assumed_trips = if with_queues.contains(&id) {
                MAX_TRIPS
            } else {
                ASSUMED_TRIPS
            };
            let trips = data.trips.unwrap_or(assumed_trips).clamp(1, MAX_TRIPS);
            let heat = all[parent].heat * trips.min(MAX_HEAT_RATIO) as f32;
            all.push(Region {
                parent,
                trips: trips as i64,
                is_optional: false,
                has_threads: false,
                min_interval: 1,
                heat: heat.min(MAX_UNSCALED_HEAT),
            });
        }

        let mut of_node = Vec::new();
        let mut hottest = 1.0f32;
        for node in graph.nodes.values() {
            let number = region_of(node.debug.inside);
            of_node.push(number);
            let region = &mut all[number];
            hottest = hottest.max(region.heat);
            if matches!(node.operator, Operator::Dispatch(_)) {
                region.has_threads = true;
                region.trips = TRIPS_OF_A_THREAD;
            }
            // An operator that is not pipelined cannot fire again until its latency has passed.
            if !node.operator.describe().is_pipelined {
                let latency = i64::from(fabric.latency(node.operator));
                region.min_interval = region.min_interval.max(latency);
            }
        }
        for region in &mut all {
            region.heat = (region.heat / hottest).clamp(MIN_HEAT, 1.0);
        }
        heat_large_loops(&mut all, &of_node);
        Regions { all, of_node }
    }

    /// Guesses the regions of a graph that names no loops, as one written by hand may not.
    ///
    /// `component` gives each node's strongly connected component. Each component that has a cycle
    /// becomes a region, and so sets its own pace. If anything repeats, the other nodes may fire in
    /// every cycle.
    pub fn from_components(graph: &Graph, component: &[usize]) -> Regions {
        let mut all = vec![Region::top(NEVER)];
        let mut of_component = vec![TOP; graph.nodes.len()];
        for (from, sink) in graph.channels() {
            let number = component[sink.node.index()];
            let is_on_a_cycle = component[from.node.index()] == number;
            if is_on_a_cycle && of_component[number] == TOP {
                of_component[number] = all.len();
                all.push(Region {
                    parent: TOP,
                    // Tokens may leave the component in every iteration, so nothing waits for its
                    // end.
                    trips: 0,
                    is_optional: false,
                    has_threads: false,
                    min_interval: 1,
                    heat: 1.0,
                });
            }
        }
        let has_cycles = all.len() > 1;
        if has_cycles || graph.nodes.values().any(starts_a_stream) {
            all[TOP].min_interval = 1;
        }
        let of_node = component.iter().map(|&it| of_component[it]).collect();
        Regions { all, of_node }
    }
}

/// Makes each innermost loop with a large body as hot as any, however shallow it is. Such a body
/// comes from copies that were made because the loop is where the time goes.
fn heat_large_loops(regions: &mut [Region], region_of_node: &[usize]) {
    let mut operators = vec![0; regions.len()];
    for &region in region_of_node {
        operators[region] += 1;
    }
    let mut is_innermost = vec![true; regions.len()];
    for number in (1..regions.len()).rev() {
        if is_innermost[number] && operators[number] >= LARGE_BODY {
            regions[number].heat = 1.0;
        }
        let Region { parent, heat, .. } = regions[number];
        is_innermost[parent] = false;
        regions[parent].heat = regions[parent].heat.max(heat / MAX_HEAT_RATIO as f32);
    }
}

fn starts_a_stream(node: &NodeData) -> bool {
    let is_generator = node.operator.describe().loop_role == Some(LoopRole::Generator);
    is_generator || node.inputs.iter().any(|it| it.first_tokens().len() > 1)
}
