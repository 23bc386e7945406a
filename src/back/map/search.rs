//! Makes attempts at mapping until one routes and is about as fast as the graph allows.
//!
//! Packing operators tightly keeps recurrences short, but it crowds the tracks. So the search
//! starts with the strategy that gives the fastest designs, and falls back when it has to:
//!
//! | outcome of an attempt | next step |
//! | --- | --- |
//! | the routes are congested | the next strategy |
//! | channels are short of slots | the next strategy, which leaves more tracks for detours |
//! | stages slow a recurrence | the same strategy with new random numbers, if the graph is small |
//! | neither loss matters | stop |
//!
//! The strategies without buffers are a last resort, tried only while no design has routed.

use cranelift_entity::PrimaryMap;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::design::Design;
use super::distances::Distances;
use super::partition::partition;
use super::place::{PlaceOptions, place, place_in_tiles};
use super::wiring::Wiring;
use super::{buffers, route, slack};
use crate::machine::fabric::Fabric;
use crate::machine::graph::throughput::{Accesses, Model};
use crate::machine::graph::{Graph, Node};

#[derive(Clone, Copy)]
struct Strategy {
    adds_buffers: bool,
    placement: PlaceOptions,
}

/// The strategies, from the one with the fastest designs to the one that is easiest to route.
const STRATEGIES: [Strategy; 4] = [
    Strategy {
        adds_buffers: true,
        placement: PlaceOptions {
            timing_weight: 128.0,
            spacing: 1,
        },
    },
    Strategy {
        adds_buffers: true,
        placement: PlaceOptions {
            timing_weight: 64.0,
            spacing: 2,
        },
    },
    Strategy {
        adds_buffers: false,
        placement: PlaceOptions {
            timing_weight: 0.0,
            spacing: 3,
        },
    },
    Strategy {
        adds_buffers: false,
        placement: PlaceOptions {
            timing_weight: 0.0,
            spacing: 6,
        },
    },
];

/// A slowdown of at most this fraction is not worth another attempt.
const NEGLIGIBLE_SLOWDOWN: f32 = 0.01;
/// Repeated attempts may place this many operators in all, so a large graph gets none.
const PLACEMENT_BUDGET: usize = 2000;
const MAX_REPEATS: usize = 6;

/// The fractions by which a design is expected to be slower than its graph, for each cause.
#[derive(Clone, Copy)]
struct Slowdown {
    /// Long routes have put stages on recurrences.
    from_stages: f32,
    /// Slack matching could not give some channel all the slots that it needs.
    from_missing_slots: f32,
}

struct RoutedDesign {
    design: Design,
    total_slowdown: f32,
}

enum Attempt {
    Routed(Design, Slowdown),
    Congested(Design),
}

/// Returns the fastest design that routes. If none does, returns the least congested one.
pub fn search(graph: &Graph, fabric: &Fabric, seed: u64) -> Design {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let distances = Distances::new(fabric);
    let fabric = &distances.with_remote_memory(fabric);
    let repeats = (PLACEMENT_BUDGET / graph.nodes.len().max(1)).min(MAX_REPEATS);

    let mut routed: Vec<RoutedDesign> = Vec::new();
    let mut congested: Vec<Design> = Vec::new();
    let mut level = 0;
    while let Some(&strategy) = STRATEGIES.get(level) {
        if !strategy.adds_buffers && !routed.is_empty() {
            break;
        }
        match attempt(graph, fabric, &distances, strategy, &mut random) {
            Attempt::Congested(design) => {
                congested.push(design);
                // With few tracks, routing is partly luck, so the last strategy is repeated.
                let is_last = level + 1 == STRATEGIES.len();
                if !is_last || congested.len() >= STRATEGIES.len() + repeats {
                    level += 1;
                }
            }
            Attempt::Routed(design, slowdown) => {
                routed.push(RoutedDesign {
                    design,
                    total_slowdown: slowdown.from_stages + slowdown.from_missing_slots,
                });
                if slowdown.from_missing_slots > slowdown.from_stages.max(NEGLIGIBLE_SLOWDOWN) {
                    level += 1;
                } else if slowdown.from_stages <= NEGLIGIBLE_SLOWDOWN || routed.len() >= repeats {
                    break;
                }
            }
        }
    }

    let fastest = routed
        .into_iter()
        .min_by(|a, b| a.total_slowdown.total_cmp(&b.total_slowdown));
    match fastest {
        Some(fastest) => fastest.design,
        None => congested
            .into_iter()
            .min_by_key(|design| design.wiring.congested_hops().count())
            .expect("there was an attempt"),
    }
}

/// Partitions, buffers, places and routes once, and matches slack if the routes are legal.
fn attempt(
    original: &Graph,
    fabric: &Fabric,
    distances: &Distances,
    strategy: Strategy,
    random: &mut ChaCha8Rng,
) -> Attempt {
    let options = strategy.placement;
    let mut tiles: PrimaryMap<Node, u32> = if fabric.is_tiled() {
        partition(original, fabric, distances, options.spacing)
    } else {
        original.nodes.keys().map(|_| 0).collect()
    };
    let graph = if strategy.adds_buffers {
        let network_delays = distances.of_channels(original, &tiles);
        buffers::insert(original, fabric, &network_delays, &mut tiles)
    } else {
        original.clone()
    };

    let model = Model::new(&graph, fabric);
    let delays = distances.of_channels(&graph, &tiles);
    let placement = if fabric.is_tiled() {
        place_in_tiles(&graph, fabric, &model, &tiles, &delays, options, random)
    } else {
        place(&graph, fabric, &model, options, random)
    };
    let wiring = route::route(fabric, &model, &placement, delays);
    let mut design = Design {
        graph,
        original_nodes: original.nodes.len(),
        places: placement.places,
        wiring,
    };
    if design.wiring.is_congested() {
        return Attempt::Congested(design);
    }

    let from_stages = slowdown_from_stages(&model, &design.wiring);
    let from_missing_slots = slack::match_slack(&model, &mut design.wiring);
    let slowdown = Slowdown {
        from_stages,
        from_missing_slots,
    };
    Attempt::Routed(design, slowdown)
}

fn slowdown_from_stages(model: &Model, wiring: &Wiring) -> f32 {
    let stages = wiring.stages();
    let routed = model.schedule(Accesses::Hit, |channel| stages[channel]);
    let ideal = model.schedule(Accesses::Hit, |_| 0);
    routed.slowdown(&ideal)
}
