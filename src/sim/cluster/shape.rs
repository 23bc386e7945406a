//! The choices that make a cluster. Snapshots hold these fields and variants in this order.

use serde::{Deserialize, Serialize};

use crate::machine::network::{LinkStandard, Topology};

pub const MOST_NODES: u32 = 1024;
pub const DEFAULT_LINK: &str = "infiniband-qdr-4x";

/// The way that a message takes between an accelerator's memory and the wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Transfer {
    /// DMA moves it to the accelerator's pinned buffer, and a processor copies it to the
    /// interface's.
    Staged,
    /// DMA moves it to one pinned buffer that the accelerator and the interface share.
    #[default]
    Shared,
    /// The interface reads and writes the accelerator's memory itself.
    Direct,
}

impl std::str::FromStr for Transfer {
    type Err = String;

    fn from_str(name: &str) -> Result<Transfer, String> {
        match name {
            "staged" => Ok(Transfer::Staged),
            "shared" => Ok(Transfer::Shared),
            "direct" => Ok(Transfer::Direct),
            _ => Err(format!(
                "`{name}` is no way: write `staged`, `shared` or `direct`"
            )),
        }
    }
}

/// What runs each step of a collective.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Collectives {
    /// The node's network interface runs it alone, as in CORE-Direct.
    #[default]
    Interface,
    /// It passes through the node's host.
    Host,
}

impl std::str::FromStr for Collectives {
    type Err = String;

    fn from_str(name: &str) -> Result<Collectives, String> {
        match name {
            "interface" => Ok(Collectives::Interface),
            "host" => Ok(Collectives::Host),
            _ => Err(format!(
                "`{name}` cannot run collectives: write `interface` or `host`"
            )),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub nodes: u32,
    /// The name of a [`LinkStandard`].
    pub link: String,
    /// The name of a [`Topology`]. `None` is the smallest quaternary fat tree that has the nodes.
    pub topology: Option<String>,
    pub transfer: Transfer,
    /// A snapshot holds this in `StoredCollectives`.
    #[serde(skip)]
    pub collectives: Collectives,
    /// A snapshot shows this by holding the state of congestion control.
    #[serde(skip)]
    pub congestion_control: bool,
}

impl Shape {
    pub fn new(nodes: u32) -> Shape {
        Shape {
            nodes,
            link: DEFAULT_LINK.to_owned(),
            topology: None,
            transfer: Transfer::default(),
            collectives: Collectives::default(),
            congestion_control: false,
        }
    }

    /// Sets the field that has this name, from the text of its value.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        match name {
            "nodes" => {
                let not_a_number = |_| format!("`{value}` is not a number of nodes");
                self.nodes = value.parse().map_err(not_a_number)?;
            }
            "link" => {
                LinkStandard::named(value)?;
                self.link = value.to_owned();
            }
            "topology" => self.topology = Some(value.parse::<Topology>()?.to_string()),
            "transfer" => self.transfer = value.parse()?,
            "collectives" => self.collectives = value.parse()?,
            "congestion_control" => {
                self.congestion_control = match value {
                    "on" => true,
                    "off" => false,
                    _ => {
                        return Err(format!(
                            "congestion control is `on` or `off`, not `{value}`"
                        ));
                    }
                };
            }
            _ => {
                return Err(format!(
                    "a cluster has `nodes`, `link`, `topology`, `transfer`, `collectives` and \
                     `congestion_control`, and no `{name}`"
                ));
            }
        }
        Ok(())
    }

    /// Returns the topology, if the number of nodes is within the limit and it has that many.
    pub(super) fn checked_topology(&self) -> Result<Topology, String> {
        let nodes = self.nodes;
        if !(1..=MOST_NODES).contains(&nodes) {
            return Err(format!(
                "a cluster has from 1 to {MOST_NODES} nodes, not {nodes}"
            ));
        }
        let topology: Topology = match &self.topology {
            Some(name) => name.parse()?,
            None => {
                let levels = nodes.next_power_of_two().ilog2().div_ceil(2).max(1);
                format!("fat-tree:4^{levels}").parse()?
            }
        };
        if topology.nodes() < nodes {
            return Err(format!(
                "`{topology}` joins only {} of the {nodes} nodes",
                topology.nodes()
            ));
        }
        Ok(topology)
    }
}
