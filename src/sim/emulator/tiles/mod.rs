//! What passes between tiles, by the rules of `docs/tiles.md`: the tokens of channels, and accesses to their homes.
//!
//! This is the state of the network and its interfaces, in no engine's layout. It is written to `.csas` files in the
//! order of its fields and variants.

mod crossing;
#[path = "window.rs"]
mod remote;
#[path = "../validate/tiles.rs"]
mod validate;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use crossing::{Crossing, CrossingState};
pub use remote::{Progress, Window};

use crate::machine::config::Circuit;
use crate::machine::graph::{Node, Sink};
use crate::machine::network::{Network, Saved, Settings};

/// Crossings and ports are numbered as in the [`Plan`].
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
    /// It stands for the address and the words of the port's access with this number.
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TileState {
    pub crossings: Vec<CrossingState>,
    pub ports: Vec<Window>,
    /// How many requests have joined the queue of a home.
    pub tickets: u64,
    pub network: Saved<Message>,
}

/// What of a circuit uses the network.
pub struct Plan {
    pub settings: Settings,
    /// By output, and then by tile.
    pub crossings: Vec<Crossing>,
    /// The operators on memory ports, each with its tile.
    pub ports: Vec<(Node, u32)>,
}

impl Plan {
    /// `None` unless the circuit is tiled.
    pub fn of(circuit: &Circuit) -> Option<Plan> {
        let settings = circuit
            .is_tiled()
            .then(|| circuit.fabric.network_settings().ok())??;
        let mut groups: BTreeMap<_, Vec<Sink>> = BTreeMap::new();
        for (from, sink) in circuit
            .graph
            .channels()
            .filter(|&(_, sink)| circuit.crosses(sink))
        {
            groups
                .entry((from, circuit.tile(sink.node)))
                .or_default()
                .push(sink);
        }
        let crossings = groups
            .into_iter()
            .map(|((from, _), sinks)| Crossing::new(circuit, from, sinks))
            .collect();
        let ports = circuit
            .graph
            .nodes
            .keys()
            .filter(|&node| circuit.is_remote(node));
        Some(Plan {
            settings,
            crossings,
            ports: ports.map(|node| (node, circuit.tile(node))).collect(),
        })
    }

    pub fn crossing_into(&self, sink: Sink) -> Option<usize> {
        self.crossings
            .iter()
            .position(|crossing| crossing.sinks.iter().any(|&(known, _)| known == sink))
    }

    pub fn first_state(&self) -> TileState {
        TileState {
            crossings: self.crossings.iter().map(CrossingState::new).collect(),
            ports: vec![Window::default(); self.ports.len()],
            tickets: 0,
            network: Network::new(&self.settings)
                .expect("the fabric is valid")
                .save(),
        }
    }
}
