//! The flags that make a cluster.

use clap::Args;

use crate::api::network::read_topology;
use crate::base::source::Diagnostic;
use crate::sim::cluster::{DEFAULT_LINK, MOST_NODES, Shape, Transfer};

pub fn node_count(word: &str) -> Result<u32, String> {
    let count = word
        .parse()
        .ok()
        .filter(|count| (1..=MOST_NODES).contains(count));
    count.ok_or_else(|| format!("write a number of nodes from 1 to {MOST_NODES}"))
}

#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct LinkFlags {
    /// The link between nodes, such as qsnet or ethernet-10g [default: infiniband-qdr-4x]
    #[arg(long, value_name = "NAME")]
    link: Option<String>,
    /// The network between nodes, as for `csa net` [default: the least quaternary fat tree]
    #[arg(long, value_name = "TOPOLOGY")]
    topology: Option<String>,
    /// The way between an accelerator's memory and the wire [default: shared]
    #[arg(long, value_name = "staged|shared|direct")]
    transfer: Option<Transfer>,
}

impl LinkFlags {
    pub fn are_given(&self) -> bool {
        self.link.is_some() || self.topology.is_some() || self.transfer.is_some()
    }

    pub fn shape(&self, nodes: u32) -> Result<Shape, Diagnostic> {
        Ok(Shape {
            nodes,
            link: self.link.as_deref().unwrap_or(DEFAULT_LINK).to_owned(),
            topology: self
                .topology
                .as_deref()
                .map(read_topology)
                .transpose()?
                .map(|topology| topology.to_string()),
            transfer: self.transfer.unwrap_or_default(),
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// Run on this many accelerators, each with its own memory and its own copy of the arguments
    #[arg(long, value_name = "N", value_parser = node_count)]
    nodes: Option<u32>,
    #[command(flatten)]
    links: LinkFlags,
}

impl ClusterFlags {
    /// `None` if no flag is given.
    pub fn shape(&self) -> Result<Option<Shape>, Diagnostic> {
        (self.nodes.is_some() || self.links.are_given())
            .then(|| self.links.shape(self.nodes.unwrap_or(1)))
            .transpose()
    }
}
