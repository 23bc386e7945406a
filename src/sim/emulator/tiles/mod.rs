//! What passes between tiles, by the rules of `docs/tiles.md`: the tokens of channels, and accesses
//! to their home tiles.
//!
//! A [`Plan`] says which parts of a circuit use the packet network. A [`TileState`] is the state of
//! that network and of its interfaces, as plain data. `live::interfaces` steps it. A `.csas` file
//! stores it in the order of its fields and variants, so that order must not change.

mod crossing;
mod window;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use crossing::{Consumer, Crossing, CrossingState};
pub use window::{Progress, RemoteAccess, Window};

use crate::machine::config::Circuit;
use crate::machine::graph::{Node, Output, Sink};
use crate::machine::network::{Network, Saved, Settings};

/// The payload of a packet. Crossings and ports are numbered as in the [`Plan`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Message {
    Token {
        crossing: u32,
        number: u64,
        value: u64,
    },
    Credits {
        crossing: u32,
        count: u32,
    },
    /// Stands for the address and the operands of the port's access with this number.
    Request {
        port: u32,
        number: u64,
    },
    Reply {
        port: u32,
        number: u64,
        value: u64,
    },
}

impl Message {
    pub fn owner(self) -> FlowOwner {
        match self {
            Message::Token { crossing, .. } | Message::Credits { crossing, .. } => {
                FlowOwner::Crossing(crossing)
            }
            Message::Request { port, .. } | Message::Reply { port, .. } => FlowOwner::Port(port),
        }
    }
}

/// The packets that go from one tile to another for one crossing or one port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Flow {
    pub owner: FlowOwner,
    pub source_tile: u32,
    pub destination_tile: u32,
}

/// A crossing or a port, numbered as in the [`Plan`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FlowOwner {
    Crossing(u32),
    Port(u32),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TileState {
    /// In the order of `Plan::crossings`.
    pub crossings: Vec<CrossingState>,
    /// In the order of `Plan::ports`.
    pub ports: Vec<Window>,
    /// How many requests have joined the queue of a home.
    pub tickets: u64,
    pub network: Saved<Message>,
}

/// The parts of a circuit that use the network.
pub struct Plan {
    pub settings: Settings,
    /// Sorted by output, and then by receiving tile.
    pub crossings: Vec<Crossing>,
    /// In the order of their nodes.
    pub ports: Vec<RemotePort>,
}

/// A memory operator whose accesses go to their home tiles.
pub struct RemotePort {
    pub node: Node,
    pub tile: u32,
}

impl Plan {
    /// Returns `None` unless the circuit is tiled.
    pub fn of(circuit: &Circuit) -> Option<Plan> {
        if !circuit.is_tiled() {
            return None;
        }
        let settings = circuit.fabric.network_settings().ok()?;
        let mut by_output_and_tile: BTreeMap<(Output, u32), Vec<Sink>> = BTreeMap::new();
        for (from, sink) in circuit.graph.channels() {
            if circuit.crosses(sink) {
                let key = (from, circuit.tile(sink.node));
                by_output_and_tile.entry(key).or_default().push(sink);
            }
        }
        let crossings = by_output_and_tile
            .iter()
            .map(|(&(from, _), sinks)| Crossing::new(circuit, from, sinks))
            .collect();
        let mut ports = Vec::new();
        for node in circuit.graph.nodes.keys() {
            if circuit.is_remote(node) {
                let tile = circuit.tile(node);
                ports.push(RemotePort { node, tile });
            }
        }
        Some(Plan {
            settings,
            crossings,
            ports,
        })
    }

    /// Returns the number of the crossing that feeds `sink`.
    pub fn crossing_into(&self, sink: Sink) -> Option<usize> {
        let mut crossings = self.crossings.iter();
        crossings.position(|crossing| crossing.feeds(sink))
    }

    /// Returns the state in which a load starts, with a new network.
    pub fn first_state(&self) -> TileState {
        let network = Network::new(&self.settings).expect("the fabric is valid");
        TileState {
            crossings: self
                .crossings
                .iter()
                .map(|it| CrossingState::new(it.credits))
                .collect(),
            ports: vec![Window::default(); self.ports.len()],
            tickets: 0,
            network: network.save(),
        }
    }
}
