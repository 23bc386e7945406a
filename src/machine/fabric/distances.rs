//! Estimates the cycles that the packet network adds to tokens and to memory accesses.
//!
//! The estimates assume an idle network and packets of one flit. They are all zero on a fabric of
//! one tile. An address's home is the tile that holds it, and addresses are spread over all tiles.

use std::cell::OnceCell;

use super::description::Fabric;
use crate::machine::network::Network;

/// The mean distance to memory is taken over at most this many homes, evenly spaced.
const MAX_SAMPLED_HOMES: u32 = 64;

pub struct Distances {
    /// The network between the tiles, or `None` on a single tile.
    network: Option<Network<()>>,
    /// For each tile, the mean cycles of a round trip to a home.
    to_memory: Vec<u32>,
    /// For each tile, the cycles to every tile. A row is worked out when it is first needed.
    rows: Vec<OnceCell<Vec<u32>>>,
}

impl Distances {
    pub fn new(fabric: &Fabric) -> Distances {
        let network = fabric.is_tiled().then(|| {
            let settings = fabric.network_settings().expect("the fabric is valid");
            Network::new(&settings).expect("the fabric is valid")
        });
        let mut distances = Distances {
            network,
            to_memory: Vec::new(),
            rows: vec![OnceCell::new(); fabric.tile_count() as usize],
        };
        let tiles = fabric.tile_count();
        let samples = tiles.min(MAX_SAMPLED_HOMES);
        for tile in 0..tiles {
            let homes = (0..samples).map(|sample| sample * tiles / samples);
            let total: u32 = homes.map(|home| distances.along_route(tile, home)).sum();
            let one_way = total / samples;
            distances.to_memory.push(2 * one_way);
        }
        distances
    }

    /// Returns the cycles that a token takes between two tiles. It is zero only within one tile.
    pub fn between(&self, from: u32, to: u32) -> u32 {
        let tiles = 0..self.rows.len() as u32;
        let row = || tiles.map(|tile| self.along_route(from, tile)).collect();
        self.rows[from as usize].get_or_init(row)[to as usize]
    }

    fn along_route(&self, from: u32, to: u32) -> u32 {
        let flits = 1;
        match &self.network {
            // The consumer can fire in the cycle after the packet arrives.
            Some(network) if from != to => network.idle_latency(from, to, flits) + 1,
            _ => 0,
        }
    }

    /// Returns the mean cycles of a round trip from a tile to a home.
    pub fn to_memory(&self, tile: u32) -> u32 {
        self.to_memory[tile as usize]
    }

    /// Returns the mean of that over all tiles.
    pub fn mean_round_trip(&self) -> u32 {
        self.to_memory.iter().sum::<u32>() / self.to_memory.len() as u32
    }

    /// Returns the fabric as throughput analysis should see it, with the mean round trip to a home
    /// added to the latency of every access.
    pub fn with_remote_memory(&self, fabric: &Fabric) -> Fabric {
        let mut fabric = fabric.clone();
        fabric.memory.latency += self.mean_round_trip();
        fabric
    }
}
