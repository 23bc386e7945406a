//! Places a graph on a fabric of one tile, by running the placer's steps in order.

use cranelift_entity::PrimaryMap;
use rand_chacha::ChaCha8Rng;

use super::anneal::{Goal, anneal};
use super::global::place_globally;
use super::state::PlacerState;
use super::window::Window;
use crate::back::map::wiring::{FEW_HOPS, TrackUsage};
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

/// A placement that can still be improved.
pub struct Placer<'a> {
    state: PlacerState<'a>,
}

impl<'a> Placer<'a> {
    /// Places the graph as if tracks were plentiful.
    pub fn new(
        graph: &Graph,
        fabric: &Fabric,
        model: &'a Model,
        options: PlaceOptions,
        random: &mut ChaCha8Rng,
    ) -> Placer<'a> {
        let window = Window::new(graph, fabric, options.spacing, random);
        let mut state = PlacerState::new(graph, fabric, model, window, options.timing_weight);
        place_globally(&mut state);
        anneal(&mut state, Goal::FirstPlacement, random);
        Placer { state }
    }

    /// Anneals again, with a price on the tracks that the routes of this placement overuse.
    pub fn relieve(&mut self, usage: &TrackUsage, random: &mut ChaCha8Rng) {
        for bundle in usage.overused_bundles() {
            self.state.penalise(bundle);
        }
        let goal = if usage.overuse() <= FEW_HOPS {
            Goal::RelieveSpots
        } else {
            Goal::RelieveAreas
        };
        anneal(&mut self.state, goal, random);
    }

    pub fn placement(&self) -> Placement {
        Placement {
            places: self.state.places(),
            criticalities: self.state.criticalities(),
        }
    }
}
