//! The fabrics that `--fabric` knows by name. They differ only in size, ports and tiles.

use super::description::{Fabric, Tiles};
use super::grid::Grid;

struct BuiltIn {
    name: &'static str,
    /// The PEs along each side of the square grid.
    side: u32,
    ports: u32,
    tiles_per_side: u32,
}

#[rustfmt::skip]
const BUILT_IN: [BuiltIn; 4] = [
    BuiltIn { name: "default", side: 32,  ports: 64,  tiles_per_side: 1 },
    BuiltIn { name: "small",   side: 8,   ports: 16,  tiles_per_side: 1 },
    BuiltIn { name: "large",   side: 128, ports: 256, tiles_per_side: 1 },
    BuiltIn { name: "tiled",   side: 32,  ports: 64,  tiles_per_side: 4 },
];

impl Fabric {
    /// Returns the names of the built-in fabrics.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|built_in| built_in.name)
    }

    pub fn built_in(name: &str) -> Option<Fabric> {
        let built_in = BUILT_IN.iter().find(|built_in| built_in.name == name)?;
        let mut fabric = Fabric {
            name: name.to_owned(),
            grid: Grid {
                columns: built_in.side,
                rows: built_in.side,
            },
            tiles: Tiles {
                columns: built_in.tiles_per_side,
                rows: built_in.tiles_per_side,
            },
            ..Fabric::default()
        };
        fabric.memory.ports = built_in.ports;
        if fabric.is_tiled() {
            // The topology is written out, as `mesh:4x4`, and so it stays if the tiles are changed.
            fabric.network.topology = fabric.mesh_of_tiles().ok();
        }
        Some(fabric)
    }
}
