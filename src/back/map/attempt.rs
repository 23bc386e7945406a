//! One attempt at mapping: partitions, buffers, places, routes and matches slack.
//!
//! If the routes are congested, the placer moves operators out of the way of the overused tracks,
//! and the router starts again. That goes on for as long as it helps.

use cranelift_entity::PrimaryMap;
use rand_chacha::ChaCha8Rng;

use super::design::Design;
use super::partition::{Partition, partition};
use super::place::{PlaceOptions, Placement, Placer, place_in_tiles};
use super::route::route;
use super::wiring::{FEW_HOPS, Wiring};
use super::{buffers, slack};
use crate::machine::fabric::{Distances, Fabric};
use crate::machine::graph::throughput::{Accesses, Model};
use crate::machine::graph::{Graph, Node};

/// How often one placement is changed to relieve congestion.
const MAX_RELIEFS: usize = 6;

#[derive(Clone, Copy)]
pub struct Strategy {
    pub adds_buffers: bool,
    pub placement: PlaceOptions,
}

/// A slowdown is the fraction by which the design is expected to be slower than its graph. It is 0
/// for a congested design.
pub struct Attempt {
    pub design: Design,
    /// The hops for which there is no track. It is 0 if the design routes.
    pub overuse: u32,
    /// Long routes have put stages on recurrences.
    pub slowdown_from_stages: f32,
    /// Slack matching could not give some channel all the slots that it needs.
    pub slowdown_from_slots: f32,
    /// The tiles' interfaces cannot carry the flits of an iteration in one interval.
    pub slowdown_from_traffic: f32,
}

/// What all attempts at one graph share.
pub struct Mapper<'a> {
    original: &'a Graph,
    /// The fabric as throughput analysis should see it.
    fabric: Fabric,
    distances: Distances,
}

impl<'a> Mapper<'a> {
    pub fn new(original: &'a Graph, fabric: &Fabric) -> Mapper<'a> {
        let distances = Distances::new(fabric);
        Mapper {
            original,
            fabric: distances.with_remote_memory(fabric),
            distances,
        }
    }

    pub fn attempt(&self, strategy: Strategy, random: &mut ChaCha8Rng) -> Attempt {
        let (original, fabric) = (self.original, &self.fabric);
        let options = strategy.placement;
        let Partition {
            mut tiles,
            slowdown: slowdown_from_traffic,
        } = if fabric.is_tiled() {
            partition(original, fabric, &self.distances, options.spacing, random)
        } else {
            Partition::of_one_tile(original)
        };
        let graph = if strategy.adds_buffers {
            let network_delays = self.network_delays(original, &tiles);
            buffers::insert(original, fabric, &network_delays, &mut tiles)
        } else {
            original.clone()
        };

        let model = Model::new(&graph, fabric);
        let delays = self.network_delays(&graph, &tiles);
        let (placement, mut wiring) = if fabric.is_tiled() {
            let place_tile = |part: &Graph, tile: &Fabric, model: &Model| {
                place_and_route(part, tile, model, options, random).0
            };
            let placement = place_in_tiles(&graph, fabric, &model, &tiles, &delays, place_tile);
            let wiring = route(fabric, &model, &placement, delays);
            (placement, wiring)
        } else {
            place_and_route(&graph, fabric, &model, options, random)
        };

        let mut slowdown_from_stages = 0.0;
        let mut slowdown_from_slots = 0.0;
        if !wiring.is_congested() {
            slowdown_from_stages = slowdown_of_recurrences(&model, &wiring);
            // A loop that the network slows needs fewer slots.
            let at_full_rate = slack::match_slack(&model, &mut wiring);
            slowdown_from_slots = (at_full_rate - slowdown_from_traffic).max(0.0);
        }
        Attempt {
            overuse: wiring.usage.overuse(),
            slowdown_from_stages,
            slowdown_from_slots,
            slowdown_from_traffic,
            design: Design {
                graph,
                original_nodes: original.nodes.len(),
                places: placement.places,
                wiring,
            },
        }
    }

    /// Returns the cycles that each channel spends in the network, given each node's tile.
    fn network_delays(&self, graph: &Graph, tiles: &PrimaryMap<Node, u32>) -> Vec<u32> {
        graph
            .channels()
            .map(|(from, sink)| self.distances.between(tiles[from.node], tiles[sink.node]))
            .collect()
    }
}

/// Places and routes on a fabric of one tile. It relieves congestion for as long as that is slight,
/// or falls by a third.
fn place_and_route(
    graph: &Graph,
    fabric: &Fabric,
    model: &Model,
    options: PlaceOptions,
    random: &mut ChaCha8Rng,
) -> (Placement, Wiring) {
    let mut placer = Placer::new(graph, fabric, model, options, random);
    let mut reliefs = 0;
    let mut overuse_before = u32::MAX;
    loop {
        let placement = placer.placement();
        let no_network_delays = vec![0; model.channels().len()];
        let wiring = route(fabric, model, &placement, no_network_delays);
        let overuse = wiring.usage.overuse();
        let is_promising = overuse <= FEW_HOPS.max(overuse_before / 3 * 2);
        if overuse == 0 || !is_promising || reliefs == MAX_RELIEFS {
            return (placement, wiring);
        }
        placer.relieve(&wiring.usage, random);
        overuse_before = overuse;
        reliefs += 1;
    }
}

fn slowdown_of_recurrences(model: &Model, wiring: &Wiring) -> f32 {
    let stages = wiring.stages();
    let routed = model.schedule(Accesses::Hit, |channel| stages[channel]);
    let ideal = model.schedule(Accesses::Hit, |_| 0);
    routed.slowdown(&ideal)
}
