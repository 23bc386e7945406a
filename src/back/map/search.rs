//! Tries placements until one routes and runs about as fast as the graph allows, and keeps the best.
//!
//! A small graph gets several tries at a better speed, and a large one only those that routing and room force.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::assemble::Design;
use super::distances::Distances;
use super::partition::partition;
use super::place::{Style, place, place_in_tiles};
use super::{buffers, route, slack};
use crate::machine::fabric::Fabric;
use crate::machine::graph::Graph;
use crate::machine::graph::throughput::{Accesses, Model};

/// From the fastest to the most routable: whether to add buffers, and how to place.
const STYLES: [(bool, Style); 4] = [
    (
        true,
        Style {
            timing: 128.0,
            spacing: 1,
        },
    ),
    (
        true,
        Style {
            timing: 64.0,
            spacing: 2,
        },
    ),
    (
        false,
        Style {
            timing: 0.0,
            spacing: 3,
        },
    ),
    (
        false,
        Style {
            timing: 0.0,
            spacing: 6,
        },
    ),
];
/// A loss that is not worth another try.
const SMALL_LOSS: f32 = 0.01;
/// How many operators all the tries for speed may place together, and how many tries there may be.
const PLACEMENT_BUDGET: usize = 2000;
const MOST_TRIES: usize = 6;

/// The fractions by which a design is expected to be slower than its graph.
#[derive(Clone, Copy)]
struct Loss {
    to_stages: f32,
    to_room: f32,
}

/// The best design that routes, or else the least congested one.
pub fn search(graph: &Graph, fabric: &Fabric, seed: u64) -> Result<Design, Box<Design>> {
    let (mut random, distances) = (ChaCha8Rng::seed_from_u64(seed), Distances::new(fabric));
    let fabric = &distances.with_remote_memory(fabric);
    let (mut routed, mut congested) = (Vec::new(), Vec::new());
    let (mut level, tries) = (
        0,
        (PLACEMENT_BUDGET / graph.nodes.len().max(1)).min(MOST_TRIES),
    );
    while let Some(&(with_buffers, style)) = STYLES
        .get(level)
        .filter(|(with_buffers, _)| *with_buffers || routed.is_empty())
    {
        let (design, loss) = attempt(graph, fabric, &distances, with_buffers, style, &mut random);
        let Some(loss) = loss else {
            congested.push(design);
            // With few tracks it is partly luck, so the last style gets the tries that speed did not.
            level +=
                usize::from(level + 1 < STYLES.len() || congested.len() >= STYLES.len() + tries);
            continue;
        };
        routed.push((design, loss.to_stages + loss.to_room));
        if loss.to_room > loss.to_stages.max(SMALL_LOSS) {
            level += 1;
        } else if loss.to_stages <= SMALL_LOSS || routed.len() >= tries {
            break;
        }
    }
    let best = routed
        .into_iter()
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(design, _)| design);
    best.ok_or_else(|| {
        let least = congested
            .into_iter()
            .min_by_key(|design| design.wiring.congested().count());
        Box::new(least.expect("there was an attempt"))
    })
}

/// There is no loss if the design is congested.
fn attempt(
    graph: &Graph,
    fabric: &Fabric,
    distances: &Distances,
    with_buffers: bool,
    style: Style,
    random: &mut ChaCha8Rng,
) -> (Design, Option<Loss>) {
    let (own_nodes, mut tiles) = (graph.nodes.len(), vec![0; graph.nodes.len()]);
    if fabric.is_tiled() {
        tiles = partition(
            graph,
            fabric,
            &Model::new(graph, fabric),
            distances,
            style.spacing,
        );
    }
    let graph = match with_buffers {
        true => buffers::insert(
            graph,
            fabric,
            &distances.of_channels(graph, &tiles),
            &mut tiles,
        ),
        false => graph.clone(),
    };
    let (model, delays) = (
        Model::new(&graph, fabric),
        distances.of_channels(&graph, &tiles),
    );
    let placement = match fabric.is_tiled() {
        true => place_in_tiles(&graph, fabric, &model, (&tiles, &delays), style, random),
        false => place(&graph, fabric, &model, style, random),
    };
    let mut wiring = route::route(fabric, &model, &placement, delays);
    let routes = wiring.congested().next().is_none();
    let loss = routes.then(|| {
        let stages = wiring.stages();
        let to_stages = model
            .schedule(Accesses::Hit, |at| stages[at])
            .slowdown(&model.schedule(Accesses::Hit, |_| 0));
        Loss {
            to_stages,
            to_room: slack::match_slack(&model, &mut wiring),
        }
    });
    (
        Design {
            graph,
            own_nodes,
            places: placement.places,
            wiring,
        },
        loss,
    )
}
