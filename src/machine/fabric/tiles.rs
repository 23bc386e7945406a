//! How a grid divides into tiles, and the packet network that joins them.
//!
//! All tiles are alike. They are numbered row by row, and a tile's number is also its node in the
//! network. A fabric that is not tiled counts as one tile.

use super::description::{Fabric, Tiles};
use super::grid::{Cell, Grid};
use crate::machine::network::{Settings, Topology};

/// Memory is interleaved over the tiles in blocks of this size.
const HOME_BLOCK_BYTES: u64 = 64;
/// The longest packet is a compare-and-swap, which has an address and two words.
const LONGEST_PACKET_FLITS: u32 = 3;

/// How memory is interleaved over its banks. The tiles share the banks out, and each has at least
/// one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Banking {
    tile_count: u32,
    pub banks_per_tile: u32,
    bank_bytes: u32,
}

impl Banking {
    pub fn bank_count(self) -> usize {
        (self.tile_count * self.banks_per_tile) as usize
    }

    /// Returns the bank of an address. The banks are numbered tile by tile.
    pub fn bank_of(self, address: u64) -> usize {
        // On one tile both numbers are powers of two, which spares the emulator five divisions.
        if self.tile_count == 1 {
            let word = address >> self.bank_bytes.trailing_zeros();
            return word as usize & (self.banks_per_tile as usize - 1);
        }
        let home = Fabric::home_of(self.tile_count, address);
        let block_at_home = address / HOME_BLOCK_BYTES / u64::from(self.tile_count);
        let address_at_home = block_at_home * HOME_BLOCK_BYTES + address % HOME_BLOCK_BYTES;
        let word_at_home = address_at_home / u64::from(self.bank_bytes);
        let bank_at_home = word_at_home % u64::from(self.banks_per_tile);
        (home * self.banks_per_tile) as usize + bank_at_home as usize
    }
}

impl Fabric {
    pub fn tile_count(&self) -> u32 {
        self.tiles.columns * self.tiles.rows
    }

    pub fn is_tiled(&self) -> bool {
        self.tile_count() > 1
    }

    pub fn tile_size(&self) -> Grid {
        Grid {
            columns: self.grid.columns / self.tiles.columns,
            rows: self.grid.rows / self.tiles.rows,
        }
    }

    pub fn tile_of(&self, cell: Cell) -> u32 {
        let size = self.tile_size();
        let tile_row = u32::from(cell.row) / size.rows;
        let tile_column = u32::from(cell.column) / size.columns;
        tile_row * self.tiles.columns + tile_column
    }

    /// Converts a cell that is counted from the corner of `tile` to a cell of the whole grid.
    pub fn cell_in(&self, tile: u32, cell: Cell) -> Cell {
        let size = self.tile_size();
        let tile_row = tile / self.tiles.columns;
        let tile_column = tile % self.tiles.columns;
        Cell {
            row: cell.row + (tile_row * size.rows) as u16,
            column: cell.column + (tile_column * size.columns) as u16,
        }
    }

    pub fn ports_per_tile(&self) -> u32 {
        self.memory.ports / self.tile_count()
    }

    /// Returns one tile as a fabric of its own.
    pub fn one_tile(&self) -> Fabric {
        let mut tile = Fabric {
            grid: self.tile_size(),
            tiles: Tiles::default(),
            ..self.clone()
        };
        tile.memory.ports = self.ports_per_tile();
        tile
    }

    /// Returns the *home* of an address: the tile, out of `tile_count`, that serves its accesses.
    pub fn home_of(tile_count: u32, address: u64) -> u32 {
        (address / HOME_BLOCK_BYTES % u64::from(tile_count)) as u32
    }

    pub fn banking(&self) -> Banking {
        Banking {
            tile_count: self.tile_count(),
            banks_per_tile: self.memory.banks.div_ceil(self.tile_count()),
            bank_bytes: self.memory.bank_bytes,
        }
    }

    /// Returns the settings of the network between the tiles. It succeeds on every valid fabric
    /// that is tiled.
    pub fn network_settings(&self) -> Result<Settings, String> {
        let network = &self.network;
        let topology = match &network.topology {
            Some(topology) => topology.clone(),
            None => self.mesh_of_tiles()?,
        };
        if topology.nodes() != self.tile_count() {
            return Err(format!(
                "`{topology}` has {} nodes, for {} tiles",
                topology.nodes(),
                self.tile_count()
            ));
        }
        let settings = Settings {
            switching: network.switching,
            router: network.router,
            routing: network.routing,
            vcs: network.vcs,
            buffer: network.buffer,
            longest_packet: LONGEST_PACKET_FLITS,
            separates_replies: true,
            ..Settings::new(topology)
        };
        settings.validate()?;
        Ok(settings)
    }

    /// Returns the topology that joins each tile to its neighbours in the grid.
    pub(super) fn mesh_of_tiles(&self) -> Result<Topology, String> {
        let Tiles { columns, rows } = self.tiles;
        if columns == 1 || rows == 1 {
            format!("line:{}", self.tile_count()).parse()
        } else {
            format!("mesh:{columns}x{rows}").parse()
        }
    }
}
