//! The flags and words that describe a network, which several actions share.
//!
//! The doc comments on the flags are their `--help` text.

use std::ops::Range;

use clap::Args;

use super::units;
use crate::api::internal::Diagnostic;
use crate::api::network::{
    Description, Edge, Router, RouterOptions, Routing, Switching, bad_network, find_machine,
    machine_topology, read_topology,
};

const DEFAULT_MACHINE_NODES: u32 = 64;

#[derive(Args)]
#[command(next_help_heading = "The network")]
pub struct ShapeFlags {
    /// A real machine's topology and timing: ncube2, cm5, sp2, paragon, cs2, t3d, dash, j-machine,
    /// monsoon, origin, or myrinet with a topology
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// The machine's size [default: 64]
    #[arg(long, value_name = "N", requires = "machine")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    nodes: Option<u32>,
    /// Remove the link between two routers, as `csa net route` numbers them
    #[arg(long, value_name = "A-B", value_delimiter = ',', value_parser = parse_edge)]
    fail_link: Vec<Edge>,
    /// The seed for traffic, and for the choice among routes that are equally short
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

fn parse_edge(word: &str) -> Result<Edge, String> {
    let router = |number: &str| number.trim().parse().ok();
    word.split_once('-')
        .and_then(|(a, b)| Some(Edge::new(router(a)?, router(b)?)))
        .ok_or_else(|| "write the numbers of two routers, as in `3-7`".to_owned())
}

/// A network, with the name that messages call it by.
pub struct NamedNetwork {
    /// The topology as the user wrote it. For a file this is its path, and not its edges.
    pub name: String,
    pub description: Description,
}

/// A network, with the nodes that a packet goes between.
pub struct Journey {
    pub network: NamedNetwork,
    pub from: u32,
    pub to: Range<u32>,
}

impl ShapeFlags {
    /// Describes the network that has this topology, or else the machine's own.
    pub fn network(&self, topology_name: Option<&str>) -> Result<NamedNetwork, Diagnostic> {
        let machine = self.machine.as_deref().map(find_machine).transpose()?;
        let topology = match (topology_name, &machine) {
            (Some(name), _) => read_topology(name)?,
            (None, Some(machine)) => {
                machine_topology(machine, self.nodes.unwrap_or(DEFAULT_MACHINE_NODES))?
            }
            (None, None) => {
                return Err(bad_network("no network is given").help(
                    "name a topology, such as `mesh:8x8`, or a machine, as in `--machine t3d`",
                ));
            }
        };
        let name = topology_name.map_or_else(|| topology.to_string(), str::to_owned);
        if let Some(nodes) = self.nodes.filter(|&nodes| nodes != topology.nodes()) {
            return Err(bad_network(format!(
                "`{name}` has {} nodes, and `--nodes` says {nodes}",
                topology.nodes()
            )));
        }
        let description = Description {
            machine,
            failed_links: self.fail_link.clone(),
            seed: self.seed,
            ..Description::new(topology)
        };
        Ok(NamedNetwork { name, description })
    }

    /// Reads the words `[TOPOLOGY] FROM TO`.
    pub fn journey(&self, words: &[String]) -> Result<Journey, Diagnostic> {
        let (topology_name, from, to) = match words {
            [topology, from, to] => (Some(topology.as_str()), from, to),
            // With a colon, the first of two words is a topology, and a node is missing.
            [from, to] if !from.contains(':') => (None, from, to),
            _ => {
                return Err(bad_network(
                    "give a topology and two nodes, as in `mesh:4x4 0 9`",
                ));
            }
        };
        let network = self.network(topology_name)?;
        let to = network.parse_destinations(to)?;
        let from = network.parse_node(from)?;
        Ok(Journey { network, from, to })
    }
}

impl NamedNetwork {
    fn parse_node(&self, word: &str) -> Result<u32, Diagnostic> {
        match word.parse() {
            Ok(node) if node < self.description.nodes() => Ok(node),
            _ => Err(self.lacks("node", word)),
        }
    }

    /// Reads a node, a range `A..B`, or `all`.
    fn parse_destinations(&self, word: &str) -> Result<Range<u32>, Diagnostic> {
        let nodes = self.description.nodes();
        if word == "all" {
            return Ok(0..nodes);
        }
        let Some((start, end)) = word.split_once("..") else {
            return self.parse_node(word).map(|node| node..node + 1);
        };
        match (start.parse(), end.parse()) {
            (Ok(start), Ok(end)) if start < end && end <= nodes => Ok(start..end),
            _ => {
                let problem = self.lacks("range", word);
                Err(problem.help("`4..8` is the nodes from 4 to 7"))
            }
        }
    }

    fn lacks(&self, kind: &str, word: &str) -> Diagnostic {
        bad_network(format!(
            "`{}` has no {kind} `{word}`; its nodes are 0 to {}",
            self.name,
            self.description.nodes() - 1
        ))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Routers and links")]
pub struct RouterFlags {
    /// wormhole, cut-through, store-and-forward or circuit [default: wormhole]
    #[arg(long, value_name = "METHOD")]
    switching: Option<Switching>,
    /// standard takes five cycles a hop; fast routes and allocates in one, and takes three
    /// [default: standard]
    #[arg(long, value_name = "KIND", conflicts_with_all = ["machine", "hop_delay"])]
    router: Option<Router>,
    /// oblivious, or adaptive for the least busy of the shortest ways
    #[arg(long, value_name = "KIND", default_value = "oblivious")]
    routing: Routing,
    /// Let switches mark packets at congested ports, and senders slow those flows
    #[arg(long)]
    congestion_control: bool,
    /// Virtual channels on each link [default: 4]
    #[arg(long, value_name = "N")]
    vcs: Option<u32>,
    /// Each virtual channel's buffer [default: 8, or a packet where one must fit]
    #[arg(long, value_name = "FLITS")]
    buffer: Option<u32>,
    /// A queue in each switch that its inputs share, for packets that are blocked [default: none]
    #[arg(long, value_name = "FLITS")]
    central_queue: Option<u32>,
    /// A real link's data rate, such as ethernet-10g, qsnet or infiniband-qdr-4x
    #[arg(long, value_name = "NAME", conflicts_with = "link_rate")]
    link: Option<String>,
    /// The links' data rate, such as 20MB/s or 10Gbit/s [default: 1GB/s]
    #[arg(long, value_name = "RATE", value_parser = units::parse_gbit_per_s)]
    link_rate: Option<f64>,
    /// The time from one router to the next, such as 250ns [default: the router's cycles, a flit's
    /// time each]
    #[arg(long, value_name = "TIME", value_parser = units::parse_nanoseconds)]
    hop_delay: Option<f64>,
}

impl RouterFlags {
    pub fn options(&self) -> RouterOptions {
        RouterOptions {
            switching: self.switching,
            router: self.router,
            routing: Some(self.routing),
            congestion_control: self.congestion_control,
            vcs: self.vcs,
            buffer_flits: self.buffer,
            central_queue_flits: self.central_queue,
            link: self.link.clone(),
            gbit_per_s: self.link_rate,
            hop_ns: self.hop_delay,
        }
    }
}
