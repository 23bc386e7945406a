//! Gives every operator a site of a class that can run it.
//!
//! The graph must have no `shortage`. The cost is a sum over channels: their length, which keeps the design
//! routable, and their stages, weighed by how urgent each channel is. All work stays inside a window that is
//! sized to the graph, so neither time nor quality depends on how large the fabric is.

mod anneal;
mod initial;
mod state;
mod tiles;
mod window;

use rand_chacha::ChaCha8Rng;

pub use tiles::place_in_tiles;

use crate::machine::config::Place;
use crate::machine::fabric::Fabric;
use crate::machine::graph::Graph;
use crate::machine::graph::throughput::Model;

/// How a placement trades speed for routability.
#[derive(Clone, Copy)]
pub struct Style {
    /// The weight of the most urgent channel's delay, against 16 for a channel's length.
    pub timing: f32,
    /// One in this many of the sites is used, where the fabric has enough.
    pub spacing: usize,
}

pub struct Placement {
    /// For each node.
    pub places: Vec<Place>,
    /// For each channel, from 0 to about 1.
    pub urgencies: Vec<f32>,
}

pub fn place(
    graph: &Graph,
    fabric: &Fabric,
    model: &Model,
    style: Style,
    random: &mut ChaCha8Rng,
) -> Placement {
    let window = window::Window::new(graph, fabric, style.spacing, random);
    let mut board = state::Board::new(graph, fabric, model, &window, style.timing);
    initial::fill(&mut board);
    anneal::anneal(&mut board, random);
    board.placement()
}
