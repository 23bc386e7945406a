//! The flags that make a cluster.

use clap::Args;

use super::files::Files;
use crate::api::internal::{Collectives, DEFAULT_LINK, Diagnostic, MOST_NODES, Shape, Transfer};
use crate::api::network::read_topology;

/// Parses the value of `--nodes` for clap.
pub fn node_count(word: &str) -> Result<u32, String> {
    match word.parse() {
        Ok(count) if (1..=MOST_NODES).contains(&count) => Ok(count),
        _ => Err(format!("write a number of nodes from 1 to {MOST_NODES}")),
    }
}

/// The flags that `csa net transfer` has too.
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
    /// Between nodes, let switches mark packets at congested ports, and senders slow those flows
    #[arg(long)]
    congestion_control: bool,
}

impl LinkFlags {
    pub fn are_given(&self) -> bool {
        self.link.is_some()
            || self.topology.is_some()
            || self.transfer.is_some()
            || self.congestion_control
    }

    pub fn shape(&self, nodes: u32) -> Result<Shape, Diagnostic> {
        // A topology may name a file. The shape holds its text, so that a snapshot needs no file.
        let topology = self.topology.as_deref().map(read_topology).transpose()?;
        Ok(Shape {
            link: self.link.as_deref().unwrap_or(DEFAULT_LINK).to_owned(),
            topology: topology.map(|topology| topology.to_string()),
            transfer: self.transfer.unwrap_or_default(),
            congestion_control: self.congestion_control,
            ..Shape::new(nodes)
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
    /// What runs each step of a barrier, a broadcast or a sum on a node [default: interface]
    #[arg(long, value_name = "interface|host")]
    collectives: Option<Collectives>,
}

impl ClusterFlags {
    pub fn list_files(&self, files: &mut Files) {
        if let Some(topology) = &self.links.topology {
            files.read_topology(topology);
        }
    }

    /// Returns `None` if none of these flags is given.
    pub fn shape(&self) -> Result<Option<Shape>, Diagnostic> {
        if self.nodes.is_none() && !self.links.are_given() && self.collectives.is_none() {
            return Ok(None);
        }
        Ok(Some(Shape {
            collectives: self.collectives.unwrap_or_default(),
            ..self.links.shape(self.nodes.unwrap_or(1))?
        }))
    }
}
