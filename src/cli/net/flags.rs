//! The flags that choose a network. A machine or a link sets the defaults, and any other flag overrides them.

use std::ops::Range;
use std::path::Path;

use clap::Args;

use super::{bad_network, units};
use crate::base::source::Diagnostic;
use crate::io::data::read_text;
use crate::machine::network::{
    Machine, Router, Routing, Settings, Switching, Topology, fit_clock, link_rate,
};

const MACHINE_NODES: u32 = 64;
/// Where nothing else gives them: a flit of one byte, which crosses a link in a nanosecond.
const FLIT_BITS: u32 = 8;
const GIGABITS: f64 = 8.0;

#[derive(Args)]
#[command(next_help_heading = "The network")]
pub struct ShapeFlags {
    /// A real machine's topology and timing: ncube2, cm5, sp2, paragon, cs2, t3d, dash, j-machine, monsoon, origin,
    /// or myrinet with a topology
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// The machine's size [default: 64]
    #[arg(long, value_name = "N", requires = "machine", value_parser = clap::value_parser!(u32).range(1..))]
    nodes: Option<u32>,
    /// Remove the link between two routers, as `csa net route` numbers them
    #[arg(long, value_name = "A-B", value_delimiter = ',', value_parser = link_ends)]
    fail_link: Vec<(u32, u32)>,
    /// The seed for traffic, and for the choice among routes that are equally short
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

fn link_ends(word: &str) -> Result<(u32, u32), String> {
    let ends = word
        .split_once('-')
        .and_then(|(a, b)| Some((a.trim().parse().ok()?, b.trim().parse().ok()?)));
    ends.ok_or_else(|| "write the numbers of two routers, as in `3-7`".to_owned())
}

pub fn read_topology(name: &str) -> Result<Topology, Diagnostic> {
    let Some(path) = name.strip_prefix("file:") else {
        return name.parse().map_err(bad_network);
    };
    let in_file = |problem: &str| format!("`{path}`: {problem}");
    let text = read_text(Path::new(path)).map_err(|mut problem| {
        problem.message = in_file(&problem.message);
        problem
    })?;
    Topology::from_edge_list(&text).map_err(|problem| bad_network(in_file(&problem)))
}

/// A network as the command line chose it.
pub struct Chosen {
    /// As the user wrote it, which for a file is not its list of edges.
    pub name: String,
    pub settings: Settings,
    pub machine: Option<Machine>,
}

impl ShapeFlags {
    pub fn choose(&self, topology: Option<&String>) -> Result<Chosen, Diagnostic> {
        let machine = self
            .machine
            .as_deref()
            .map(Machine::named)
            .transpose()
            .map_err(bad_network)?;
        let shape = match (topology, machine) {
            (Some(name), _) => read_topology(name)?,
            (None, Some(machine)) => machine
                .topology(self.nodes.unwrap_or(MACHINE_NODES))
                .map_err(bad_network)?,
            (None, None) => {
                let missing = bad_network("no network is given".to_owned());
                return Err(missing.help(
                    "name a topology, such as `mesh:8x8`, or a machine, as in `--machine t3d`",
                ));
            }
        };
        let name = topology.cloned().unwrap_or_else(|| shape.to_string());
        if let Some(nodes) = self.nodes.filter(|&nodes| nodes != shape.nodes()) {
            return Err(bad_network(format!(
                "`{name}` has {} nodes, and `--nodes` says {nodes}",
                shape.nodes()
            )));
        }
        let settings = match machine {
            Some(machine) => machine.settings(shape),
            None => Settings::new(shape),
        };
        Ok(Chosen {
            name,
            settings: Settings {
                failed_links: self.fail_link.clone(),
                seed: self.seed,
                ..settings
            },
            machine,
        })
    }

    /// From the words `[TOPOLOGY] FROM TO`, where `TO` is a node, a range `A..B` or `all`.
    pub fn choose_with_ends(
        &self,
        words: &[String],
    ) -> Result<(Chosen, u32, Range<u32>), Diagnostic> {
        let (topology, from, to) = match words {
            [topology, from, to] => (Some(topology), from, to),
            [from, to] if !from.contains(':') => (None, from, to),
            _ => {
                return Err(bad_network(
                    "give a topology and two nodes, as in `mesh:4x4 0 9`".to_owned(),
                ));
            }
        };
        let chosen = self.choose(topology)?;
        let nodes = chosen.settings.topology.nodes();
        let missing = |what: &str, word: &str| {
            bad_network(format!(
                "`{}` has no {what} `{word}`; its nodes are 0 to {}",
                chosen.name,
                nodes - 1
            ))
        };
        let node = |word: &str| {
            word.parse()
                .ok()
                .filter(|&node| node < nodes)
                .ok_or_else(|| missing("node", word))
        };
        let range = match to.split_once("..") {
            Some((start, end)) => {
                let range = start
                    .parse()
                    .ok()
                    .zip(end.parse().ok())
                    .map(|(start, end)| start..end);
                let range =
                    range.filter(|range: &Range<u32>| !range.is_empty() && range.end <= nodes);
                range.ok_or_else(|| missing("range", to).help("`4..8` is the nodes from 4 to 7"))?
            }
            None if to == "all" => 0..nodes,
            None => node(to).map(|to| to..to + 1)?,
        };
        let from = node(from)?;
        Ok((chosen, from, range))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Routers and links")]
pub struct RouterFlags {
    /// wormhole, cut-through, store-and-forward or circuit [default: wormhole]
    #[arg(long, value_name = "METHOD")]
    switching: Option<Switching>,
    /// standard takes five cycles a hop; fast routes and allocates in one, and takes three [default: standard]
    #[arg(long, value_name = "KIND", conflicts_with_all = ["machine", "hop_delay"])]
    router: Option<Router>,
    /// oblivious, or adaptive for the least busy way up a fat tree
    #[arg(long, value_name = "KIND", default_value = "oblivious")]
    routing: Routing,
    /// Virtual channels on each link [default: 4]
    #[arg(long, value_name = "N")]
    vcs: Option<u32>,
    /// Each virtual channel's buffer [default: 8, or a packet where one must fit]
    #[arg(long, value_name = "FLITS")]
    pub buffer: Option<u32>,
    /// A queue in each switch that its inputs share, for packets that are blocked [default: none]
    #[arg(long, value_name = "FLITS")]
    central_queue: Option<u32>,
    /// A real link's data rate, such as ethernet-10g, qsnet or infiniband-qdr-4x
    #[arg(long, value_name = "NAME", conflicts_with = "link_rate")]
    link: Option<String>,
    /// The links' data rate, such as 20MB/s or 10Gbit/s [default: 1GB/s]
    #[arg(long, value_name = "RATE", value_parser = units::rate)]
    link_rate: Option<f64>,
    /// The time from one router to the next, such as 250ns [default: the router's cycles, a flit's time each]
    #[arg(long, value_name = "TIME", value_parser = units::nanoseconds)]
    hop_delay: Option<f64>,
}

/// A network in bits and nanoseconds.
pub struct Physical {
    pub flit_bits: u64,
    pub gigabits: f64,
    pub hop_ns: f64,
    /// Whether a flag or a machine gave any of these.
    pub is_given: bool,
    /// Whether the flags have overridden the cycles of the router or the machine.
    pub needs_clock: bool,
}

impl Physical {
    pub fn flit_ns(&self) -> f64 {
        self.flit_bits as f64 / self.gigabits
    }

    pub fn cycle_ns(&self, settings: &Settings) -> f64 {
        self.flit_ns() / f64::from(settings.flit_cycles)
    }

    /// Makes a hop a pipeline, under a clock that suits both it and a flit.
    pub fn set_clock(&self, settings: &mut Settings) -> Result<(), Diagnostic> {
        let (flit_cycles, hop_cycles) =
            fit_clock(self.flit_ns(), self.hop_ns).map_err(bad_network)?;
        (settings.flit_cycles, settings.hop_cycles) = (flit_cycles, Some(hop_cycles));
        Ok(())
    }
}

impl RouterFlags {
    pub fn apply(&self, chosen: &mut Chosen) -> Result<Physical, Diagnostic> {
        let Chosen {
            settings, machine, ..
        } = chosen;
        let named_rate = self
            .link
            .as_deref()
            .map(link_rate)
            .transpose()
            .map_err(bad_network)?;
        let mut flit_bits = machine.map_or(FLIT_BITS, |machine| machine.flit_bits);
        if machine.is_none()
            && self
                .link
                .as_ref()
                .is_some_and(|name| name.trim().eq_ignore_ascii_case("qsnet"))
        {
            (flit_bits, settings.vcs) = (16, 2);
        }
        settings.switching = self.switching.unwrap_or(settings.switching);
        settings.router = self.router.unwrap_or(settings.router);
        settings.routing = self.routing;
        settings.vcs = self.vcs.unwrap_or(settings.vcs);
        settings.buffer = self.buffer.unwrap_or(settings.buffer);
        let machines_queue = if settings.switching == Switching::Circuit {
            0
        } else {
            settings.central_queue
        };
        settings.central_queue = self.central_queue.unwrap_or(machines_queue);

        let given_rate = self.link_rate.or(named_rate);
        let machines_rate =
            machine.map(|machine| f64::from(flit_bits / settings.flit_cycles) / machine.cycle_ns);
        let gigabits = given_rate.or(machines_rate).unwrap_or(GIGABITS);
        let cycle_ns = machine.map_or(f64::from(flit_bits) / gigabits, |machine| machine.cycle_ns);
        Ok(Physical {
            flit_bits: flit_bits.into(),
            gigabits,
            hop_ns: self
                .hop_delay
                .unwrap_or(f64::from(settings.cycles_per_hop()) * cycle_ns),
            is_given: machine.is_some() || given_rate.is_some() || self.hop_delay.is_some(),
            needs_clock: self.hop_delay.is_some() || (machine.is_some() && given_rate.is_some()),
        })
    }

    /// Sets the longest packet, and makes room for it unless the buffers are given.
    pub fn fit_packet(&self, settings: &mut Settings, flits: u32) {
        settings.longest_packet = flits;
        if self.buffer.is_none() && (settings.gathers_packets() || settings.central_queue > 0) {
            settings.buffer = settings.buffer.max(flits);
        }
    }
}
