//! What the mapper expects the packet network to add to a token's or an access's way, in cycles.

use cranelift_entity::EntityRef;

use crate::machine::fabric::Fabric;
use crate::machine::graph::Graph;
use crate::machine::network::Network;

/// The homes that stand for all in an average.
const SAMPLED_HOMES: u32 = 64;

pub struct Distances {
    /// `None` on a single tile.
    network: Option<Network<()>>,
    to_memory: Vec<u32>,
}

impl Distances {
    pub fn new(fabric: &Fabric) -> Distances {
        let network = || {
            fabric
                .network_settings()
                .and_then(|it| Network::new(&it))
                .expect("the fabric is valid")
        };
        let mut distances = Distances {
            network: fabric.is_tiled().then(network),
            to_memory: Vec::new(),
        };
        let (tiles, homes) = (fabric.tile_count(), fabric.tile_count().min(SAMPLED_HOMES));
        let mean = |tile: u32| {
            (0..homes)
                .map(|home| distances.between(tile, home * tiles / homes))
                .sum::<u32>()
                / homes
        };
        distances.to_memory = (0..tiles).map(mean).map(|one_way| 2 * one_way).collect();
        distances
    }

    pub fn between(&self, from: u32, to: u32) -> u32 {
        self.network
            .as_ref()
            .filter(|_| from != to)
            .map_or(0, |network| network.idle_latency(from, to, 1) + 1)
    }

    /// For each channel of a graph whose nodes are in these tiles.
    pub fn of_channels(&self, graph: &Graph, tiles: &[u32]) -> Vec<u32> {
        graph
            .channels()
            .map(|(from, sink)| self.between(tiles[from.node.index()], tiles[sink.node.index()]))
            .collect()
    }

    /// There and back, on average over the homes.
    pub fn to_memory(&self, tile: u32) -> u32 {
        self.to_memory[tile as usize]
    }

    /// The fabric as throughput analysis should see it: with the way to a home in every access's latency.
    pub fn with_remote_memory(&self, fabric: &Fabric) -> Fabric {
        let mut fabric = fabric.clone();
        fabric.memory.latency += self.to_memory.iter().sum::<u32>() / self.to_memory.len() as u32;
        fabric
    }
}
