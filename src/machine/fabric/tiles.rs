//! How a grid divides into tiles, and the packet network that joins them.
//!
//! Tiles are alike, and are numbered row by row. A tile's number is its node in the network.

use super::settings::Conflict;
use super::{Cell, Fabric, Grid};
use crate::base::source::Diagnostic;
use crate::machine::network::{Router, Routing, Settings, Switching, Topology};

/// Consecutive bytes of memory that have one home.
const HOME_BYTES: u64 = 64;
/// A compare-and-swap: an address and two words.
const LONGEST_PACKET: u32 = 3;

/// How many tiles there are each way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tiles {
    pub columns: u32,
    pub rows: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    /// `None` is a mesh of the tiles as they lie.
    pub topology: Option<Topology>,
    pub switching: Switching,
    pub router: Router,
    pub routing: Routing,
    pub vcs: u32,
    pub buffer: u32,
    /// Tokens that a channel between tiles may have sent and not yet heard of again.
    pub credits: u32,
}

impl Default for Tiles {
    fn default() -> Tiles {
        Tiles {
            columns: 1,
            rows: 1,
        }
    }
}

impl Default for Network {
    fn default() -> Network {
        Network {
            topology: None,
            switching: Switching::Wormhole,
            router: Router::Standard,
            routing: Routing::Oblivious,
            vcs: 4,
            buffer: 8,
            credits: 64,
        }
    }
}

impl Grid {
    /// Whether two cells lie in one tile, if this is the size of a tile.
    pub fn in_same_tile(self, a: Cell, b: Cell) -> bool {
        let place = |cell: Cell| {
            (
                u32::from(cell.row) / self.rows,
                u32::from(cell.column) / self.columns,
            )
        };
        place(a) == place(b)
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
        u32::from(cell.row) / size.rows * self.tiles.columns + u32::from(cell.column) / size.columns
    }

    /// Where a cell of [`Fabric::one_tile`] lies if that is this tile.
    pub fn cell_in(&self, tile: u32, cell: Cell) -> Cell {
        let (size, across) = (self.tile_size(), self.tiles.columns);
        Cell {
            row: cell.row + (tile / across * size.rows) as u16,
            column: cell.column + (tile % across * size.columns) as u16,
        }
    }

    pub fn ports_per_tile(&self) -> u32 {
        self.memory.ports / self.tile_count()
    }

    /// Any of the tiles, as a fabric of its own.
    pub fn one_tile(&self) -> Fabric {
        let mut tile = Fabric {
            grid: self.tile_size(),
            tiles: Tiles::default(),
            ..self.clone()
        };
        tile.memory.ports = self.ports_per_tile();
        tile
    }

    /// The tile that holds an address.
    pub fn home_of(tiles: u32, address: u64) -> u32 {
        (address / HOME_BYTES % u64::from(tiles)) as u32
    }

    /// The fabric must be tiled. It cannot fail once the fabric is valid.
    pub fn network_settings(&self) -> Result<Settings, String> {
        let Network {
            ref topology,
            switching,
            router,
            routing,
            vcs,
            buffer,
            ..
        } = self.network;
        let topology = match (topology, self.tiles) {
            (Some(topology), _) => topology.clone(),
            (
                None,
                Tiles {
                    columns: 1,
                    rows: length,
                }
                | Tiles {
                    columns: length,
                    rows: 1,
                },
            ) => format!("line:{length}").parse()?,
            (None, Tiles { columns, rows }) => format!("mesh:{columns}x{rows}").parse()?,
        };
        if topology.nodes() != self.tile_count() {
            return Err(format!(
                "`{topology}` has {} nodes, for {} tiles",
                topology.nodes(),
                self.tile_count()
            ));
        }
        let longest_packet = LONGEST_PACKET;
        let settings = Settings {
            switching,
            router,
            routing,
            vcs,
            buffer,
            longest_packet,
            ..Settings::new(topology)
        };
        settings.validate().map(|()| settings)
    }

    pub(super) fn tile_conflict(&self) -> Option<Conflict> {
        let conflict = |keys, message: String, help: &str| {
            Some(Conflict {
                keys,
                error: Diagnostic::error("bad-fabric-value", message).help(help),
            })
        };
        let shared: [(&'static [&str], u32, u32); 3] = [
            (
                &["grid.columns", "tiles.columns"],
                self.grid.columns,
                self.tiles.columns,
            ),
            (
                &["grid.rows", "tiles.rows"],
                self.grid.rows,
                self.tiles.rows,
            ),
            (
                &["memory.ports", "tiles.columns", "tiles.rows"],
                self.memory.ports,
                self.tile_count(),
            ),
        ];
        if let Some((keys, all, tiles)) = shared
            .into_iter()
            .find(|(_, all, tiles)| !all.is_multiple_of(*tiles))
        {
            let message = format!(
                "`{}` is {all}, which {tiles} tiles cannot share equally",
                keys[0]
            );
            return conflict(keys, message, &format!("make it a multiple of {tiles}"));
        }
        if self.is_tiled() && self.privileged.rows > 0 {
            let message =
                "a fabric of several tiles cannot set rows aside, since its network is shared"
                    .to_owned();
            return conflict(
                &["privileged.rows", "tiles.columns", "tiles.rows"],
                message,
                "use a single tile",
            );
        }
        let problem = self.is_tiled().then(|| self.network_settings().err())??;
        conflict(
            &[
                "network.topology",
                "network.switching",
                "network.routing",
                "network.vcs",
                "network.buffer",
            ],
            format!("the network between the tiles cannot be built: {problem}"),
            "change the keys of the table `network`; the topology \"mesh\" suits any tiles",
        )
    }
}
