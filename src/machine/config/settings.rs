//! What each PE, port and switch in use is set to. Nothing here says which operator feeds which: that follows
//! from the switches alone.
//!
//! These types are written to `.csab` files in the order of their fields and variants.

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::Site;
use crate::base::source::Sources;
use crate::base::value::Signature;
use crate::machine::fabric::{Cell, Direction, Fabric};
use crate::machine::graph::{DebugInfo, Loop, LoopData, Node, Storage, StorageData, Word};
use crate::machine::operator::{Operator, Width};

/// It may come from a file, so nothing about it holds until `trace` accepts it.
#[derive(Clone, Debug, PartialEq)]
pub struct Configuration {
    pub fabric: Fabric,
    pub signature: Signature,
    /// With the first contents of tables and scratchpads.
    pub storages: PrimaryMap<Storage, StorageData>,
    /// In the order of `Place::order`.
    pub operators: Vec<OperatorSetting>,
    /// In the order of `TrackSetting::track`.
    pub tracks: Vec<TrackSetting>,
    pub debug: DebugSection,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OperatorSetting {
    pub place: Place,
    pub operator: Operator,
    pub scratchpad: Option<Storage>,
    pub inputs: Vec<Feed>,
}

/// An operator's seat: the switch that it is wired to, and which of that switch's clients it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub cell: Cell,
    pub client: Client,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Client {
    /// The cell's PE. Only a scratchpad has slots after 0.
    Pe { slot: u8 },
    /// A memory port, by its number.
    Port(u32),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Feed {
    Unused,
    Immediate(Word),
    /// A queue that starts with `first`, and is filled from the operator's switch if it has a tap.
    Queue {
        tap: Option<(Width, Selector)>,
        first: Vec<Word>,
    },
}

/// One output of a switch: what it passes on, and whether through a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selector {
    pub source: Source,
    pub staged: bool,
}

/// One input of a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// A track of the selector's width that arrives from a neighbour.
    Track {
        from: Direction,
        index: u8,
    },
    Output {
        client: Client,
        port: u8,
    },
    /// The packets of an output in another tile. Only an input queue can take them, and through no stage.
    Packets {
        from: Place,
        port: u8,
    },
}

/// A wire that leaves the switch of `cell` for a neighbour's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Track {
    pub cell: Cell,
    pub toward: Direction,
    pub width: Width,
    pub index: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrackSetting {
    pub track: Track,
    pub selector: Selector,
}

/// What messages and reports need. It never changes a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DebugSection {
    pub sources: Sources,
    pub loops: PrimaryMap<Loop, LoopData>,
    /// One for each of `Configuration::operators`.
    pub operators: Vec<Origin>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// Its node in the graph that was mapped. A buffer that the mapper added has none.
    pub node: Option<Node>,
    pub info: DebugInfo,
}

impl Place {
    /// A port that it names must exist.
    pub fn site(self, fabric: &Fabric) -> Site {
        let edge = if let Client::Port(port) = self.client {
            Some(fabric.port(port).edge)
        } else {
            None
        };
        Site {
            row: i32::from(self.cell.row),
            column: i32::from(self.cell.column) + Site::overhang(edge),
            edge,
        }
    }

    /// Operators are configured in this order: row by row, from west to east.
    pub fn order(self, fabric: &Fabric) -> (Site, Client) {
        (self.site(fabric), self.client)
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.client {
            Client::Pe { .. } => write!(f, "the PE at {}", self.cell),
            Client::Port(port) => write!(f, "memory port {port}"),
        }
    }
}

impl std::fmt::Display for Track {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let width = if self.width == Width::Bit {
            "bit"
        } else {
            "word"
        };
        let toward = ["north", "east", "south", "west"][self.toward as usize];
        write!(
            f,
            "{width} track {} going {toward} from {}",
            self.index, self.cell
        )
    }
}
