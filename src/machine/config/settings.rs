//! What each processing element (PE), memory port and switch in use is set to.
//!
//! Every cell has a switch. Its inputs are the tracks that arrive from its neighbours and the
//! outputs of its *clients*, which are the cell's PE and any ports there. Its outputs are the
//! tracks that leave it and the *taps* that fill its clients' input queues. Each of those outputs
//! has a [`Selector`], which chooses one input. Nothing here says which operator feeds which: that
//! follows from the selectors alone.
//!
//! An output may pass through a *stage*: a pipeline register that adds one cycle and two slots.
//!
//! `.csab` files hold these types, so their fields and variants must keep their order.

use std::fmt;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::site::Site;
use crate::base::source::Sources;
use crate::base::value::Signature;
use crate::machine::fabric::{Cell, Direction, Fabric};
use crate::machine::graph::{
    DebugInfo, Loop, LoopData, Node, SourceMap, Storage, StorageData, Word,
};
use crate::machine::operator::{Operator, Width};

/// One phase as it is loaded into a fabric. It may come from a file, so nothing that is said of it
/// here holds until [`trace`](super::trace()) has followed its routes and accepted it.
#[derive(Clone, Debug, PartialEq)]
pub struct Configuration {
    pub fabric: Arc<Fabric>,
    pub signature: Signature,
    /// The arrays that are not parameters, with the first contents of tables and scratchpads.
    pub storages: PrimaryMap<Storage, StorageData>,
    /// The operators, sorted by `Place::order`.
    pub operators: Vec<OperatorSetting>,
    /// The tracks in use, sorted by `TrackSetting::track`.
    pub tracks: Vec<TrackSetting>,
    pub debug: DebugSection,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OperatorSetting {
    pub place: Place,
    pub operator: Operator,
    /// For an access to a scratchpad, the array that the scratchpad holds.
    pub scratchpad: Option<Storage>,
    pub inputs: Vec<Feed>,
}

/// Where an operator runs: the switch that it is wired to, and which client of that switch it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub cell: Cell,
    pub client: Client,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Client {
    /// The cell's PE. All the operators that access one scratchpad share its PE, and `slot` tells
    /// them apart. Any other PE runs one operator, in slot 0.
    Pe { slot: u8 },
    /// A memory port, by its number.
    Port(u32),
}

/// The setting of one input of an operator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Feed {
    Unused,
    Immediate(Word),
    /// A queue that starts with the tokens `first`. If it has a tap, the switch sends it more.
    Queue {
        tap: Option<TapSetting>,
        first: Vec<Word>,
    },
}

/// What a switch passes into one input queue of a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TapSetting {
    pub width: Width,
    pub selector: Selector,
}

/// The setting of one output of a switch: what it passes on, and whether through a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selector {
    pub source: Source,
    pub staged: bool,
}

/// One input of a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// A track of the selector's width that arrives from a neighbour.
    Track { from: Direction, index: u8 },
    /// Output number `port` of one of the switch's clients.
    Output { client: Client, port: u8 },
    /// Output number `port` of an operator in another tile, which is a part of the grid that no
    /// track reaches from here. Its tokens come as packets, straight into an input queue. So only a
    /// tap without a stage can take them.
    Packets { from: Place, port: u8 },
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

/// What messages and reports need to point at the source. It never changes a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DebugSection {
    pub sources: Sources,
    pub loops: PrimaryMap<Loop, LoopData>,
    /// The origin of each of `Configuration::operators`.
    pub operators: Vec<Origin>,
    /// A file of version 2 holds it after all else. A graph that was written by hand has none.
    #[serde(skip)]
    pub source_map: Option<SourceMap>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The operator's node in the graph that was mapped. A buffer that the mapper added has none.
    pub node: Option<Node>,
    pub info: DebugInfo,
}

impl Place {
    /// Returns the position in the grid. If this is a port, the fabric must have it.
    pub fn site(self, fabric: &Fabric) -> Site {
        let edge = match self.client {
            Client::Port(port) => Some(fabric.port(port).edge),
            Client::Pe { .. } => None,
        };
        Site::new(self.cell, edge)
    }

    /// Returns the key that sorts operators into the order in which they are configured: row by
    /// row, from west to east.
    pub fn order(self, fabric: &Fabric) -> (Site, Client) {
        (self.site(fabric), self.client)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.client {
            Client::Pe { .. } => write!(f, "the PE at {}", self.cell),
            Client::Port(port) => write!(f, "memory port {port}"),
        }
    }
}

impl fmt::Display for Track {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = match self.width {
            Width::Bit => "bit",
            Width::Word => "word",
        };
        let toward = match self.toward {
            Direction::North => "north",
            Direction::East => "east",
            Direction::South => "south",
            Direction::West => "west",
        };
        write!(
            f,
            "{width} track {} going {toward} from {}",
            self.index, self.cell
        )
    }
}
