//! Places a graph on a fabric of one tile, by running the placer's steps in order.

use cranelift_entity::PrimaryMap;
use rand_chacha::ChaCha8Rng;

use super::anneal::anneal;
use super::initial::place_greedily;
use super::state::PlacerState;
use super::window::Window;
use crate::machine::config::Place;
use crate::machine::fabric::Fabric;
use crate::machine::graph::throughput::Model;
use crate::machine::graph::{Graph, Node};

/// How a placement trades speed for routability.
#[derive(Clone, Copy)]
pub struct PlaceOptions {
    /// The weight of the most critical channel's delay, where a channel's length weighs up to 16.
    pub timing_weight: f32,
    /// Only one site in this many is offered to the placer, where the fabric has enough.
    pub spacing: usize,
}

pub struct Placement {
    pub places: PrimaryMap<Node, Place>,
    /// For each channel, how much a delay on it would slow the run, from 0 to about 1.
    pub criticalities: Vec<f32>,
}

pub fn place(
    graph: &Graph,
    fabric: &Fabric,
    model: &Model,
    options: PlaceOptions,
    random: &mut ChaCha8Rng,
) -> Placement {
    let window = Window::new(graph, fabric, options.spacing, random);
    let mut state = PlacerState::new(graph, fabric, model, &window, options.timing_weight);
    place_greedily(&mut state);
    anneal(&mut state, random);
    Placement {
        places: state.places(),
        criticalities: state.criticalities(),
    }
}
