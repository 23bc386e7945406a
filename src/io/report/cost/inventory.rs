//! Counts the hardware that a fabric has, and the part of it that a program uses.

use std::collections::BTreeSet;

use crate::machine::config::{Circuit, Executable};
use crate::machine::fabric::Fabric;
use crate::machine::operator::{Class, Width};

/// A count for each of `Class::ALL`.
type Sites = [usize; Class::ALL.len()];

#[derive(Default)]
pub struct Inventory {
    pub sites: Sites,
    pub word_tracks: usize,
    pub bit_tracks: usize,
    pub load_store_queues: usize,
    pub has_cache: bool,
    pub has_routers: bool,
}

impl Inventory {
    pub fn present(fabric: &Fabric) -> Inventory {
        let tiles = fabric.tile_count() as usize;
        let columns = fabric.tile_size().columns as usize;
        let rows = fabric.tile_size().rows as usize;
        // Tracks go both ways between neighbours, but never from one tile to another.
        let neighbours_in_tile = (columns - 1) * rows + columns * (rows - 1);
        let directed_edges = 2 * tiles * neighbours_in_tile;
        Inventory {
            sites: Class::ALL.map(|class| fabric.count(class)),
            word_tracks: directed_edges * fabric.tracks.word as usize,
            bit_tracks: directed_edges * fabric.tracks.bit as usize,
            load_store_queues: tiles * fabric.load_store_queues.count as usize,
            has_cache: true,
            has_routers: fabric.is_tiled(),
        }
    }

    /// The phases take the fabric in turn, so each count is the most that one of them needs.
    pub fn used(executable: &Executable) -> Inventory {
        let mut most = Inventory::default();
        for circuit in executable.circuits() {
            for (most, own) in most.sites.iter_mut().zip(sites_in_use(circuit)) {
                *most = own.max(*most);
            }
            most.word_tracks = most.word_tracks.max(tracks_in_use(circuit, Width::Word));
            most.bit_tracks = most.bit_tracks.max(tracks_in_use(circuit, Width::Bit));
            let queues = circuit.graph.load_store_queues().len();
            most.load_store_queues = most.load_store_queues.max(queues);
            most.has_routers |= circuit.is_tiled();
        }
        most.has_cache = most.sites[Class::Port as usize] > 0;
        most
    }
}

/// Counts each operator for the class of its site, or for its preferred class if it was not placed.
pub fn sites_in_use(circuit: &Circuit) -> Sites {
    let fabric = &circuit.fabric;
    let class_of_cell = fabric.classes();
    let mut used = Sites::default();
    let mut counted_scratchpads = BTreeSet::new();
    for (node, data) in &circuit.graph.nodes {
        // All operators of one scratchpad share a PE.
        if let Some(storage) = data.scratchpad {
            let is_first_user = counted_scratchpads.insert(storage);
            if !is_first_user {
                continue;
            }
        }
        let preferred = data.operator.classes()[0];
        let class = match circuit.elements[node].site {
            // A port has a cell too, but it is not that cell's PE.
            Some(site) if preferred != Class::Port => class_of_cell[fabric.grid.index(site.cell())],
            _ => preferred,
        };
        used[class as usize] += 1;
    }
    used
}

fn tracks_in_use(circuit: &Circuit, width: Width) -> usize {
    let settings = circuit.configuration.iter().flat_map(|it| &it.tracks);
    settings.filter(|it| it.track.width == width).count()
}
