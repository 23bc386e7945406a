//! Packs load-store queues into tiles. A queue and the ports of all its operators share a tile.

use std::cmp::Reverse;

use crate::machine::fabric::Fabric;
use crate::machine::graph::LoadStoreQueue;

/// What one tile still has to give.
#[derive(Clone)]
struct Spare {
    queues: u32,
    ports: usize,
}

/// Returns a tile for each queue, or else a queue that finds none. The method is first-fit
/// decreasing, which pays no heed to distances.
pub fn pack_queues<'a>(
    queues: &'a [LoadStoreQueue],
    fabric: &Fabric,
) -> Result<Vec<u32>, &'a LoadStoreQueue> {
    let empty_tile = Spare {
        queues: fabric.load_store_queues.count,
        ports: fabric.ports_per_tile() as usize,
    };
    let mut spares = vec![empty_tile; fabric.tile_count() as usize];
    let mut largest_first: Vec<usize> = (0..queues.len()).collect();
    largest_first.sort_by_key(|&index| Reverse(queues[index].operators().count()));
    let mut tiles = vec![0; queues.len()];
    for index in largest_first {
        let ports = queues[index].operators().count();
        let has_space = |spare: &Spare| spare.queues > 0 && spare.ports >= ports;
        let tile = spares.iter().position(has_space).ok_or(&queues[index])?;
        spares[tile].queues -= 1;
        spares[tile].ports -= ports;
        tiles[index] = tile as u32;
    }
    Ok(tiles)
}
