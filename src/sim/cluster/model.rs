//! The choices that make a cluster, and what each stage of a message costs, in the fabric's cycles.

use serde::{Deserialize, Serialize};

use crate::machine::fabric::Fabric;
use crate::machine::network::{Network, Settings, Topology, link_rate};

pub const MOST_NODES: u32 = 1024;
pub const DEFAULT_LINK: &str = "infiniband-qdr-4x";
/// The route, the address and the checksum of a packet.
pub const HEADER_BYTES: u64 = 16;
pub const PAYLOAD_BYTES: u64 = 2048;
/// No run gets so far, and sums of such times cannot overflow.
pub const END_OF_TIME: u64 = 1 << 58;
/// A flit is the most bytes, as a power of two, that the link carries in so many nanoseconds.
const FLIT_NS: f64 = 8.0;
/// A network cycle is measured in this part of a fabric cycle.
const TICK_SCALE: u128 = 1 << 20;

/// The way that a message takes between an accelerator's memory and the wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Transfer {
    /// By DMA to the accelerator's pinned buffer, and by a processor's copy to the interface's.
    Staged,
    /// By DMA to one pinned buffer that both share.
    #[default]
    Shared,
    /// The interface reads and writes the accelerator's memory itself.
    Direct,
}

impl std::str::FromStr for Transfer {
    type Err = String;

    fn from_str(name: &str) -> Result<Transfer, String> {
        let ways = [
            ("staged", Transfer::Staged),
            ("shared", Transfer::Shared),
            ("direct", Transfer::Direct),
        ];
        let found = ways.into_iter().find(|&(known, _)| known == name);
        found
            .map(|(_, way)| way)
            .ok_or_else(|| format!("`{name}` is no way: write `staged`, `shared` or `direct`"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub nodes: u32,
    pub link: String,
    /// As `Topology` reads it. `None` is the least quaternary fat tree that has the nodes.
    pub topology: Option<String>,
    pub transfer: Transfer,
}

impl Shape {
    pub fn new(nodes: u32) -> Shape {
        Shape {
            nodes,
            link: DEFAULT_LINK.to_owned(),
            topology: None,
            transfer: Transfer::default(),
        }
    }

    /// Sets the field of this name from the text of its value.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        match name {
            "nodes" => {
                self.nodes = value
                    .parse()
                    .map_err(|_| format!("`{value}` is not a number of nodes"))?
            }
            "link" => self.link = link_rate(value).map(|_| value.to_owned())?,
            "topology" => self.topology = Some(value.parse::<Topology>()?.to_string()),
            "transfer" => self.transfer = value.parse()?,
            _ => {
                return Err(format!(
                    "a cluster has `nodes`, `link`, `topology` and `transfer`, and no `{name}`"
                ));
            }
        }
        Ok(())
    }
}

/// A resource that moves one message's bytes at a time. Its latency overlaps with the next message's bytes.
#[derive(Clone, Copy)]
pub struct Stage {
    latency: u64,
    cycles_a_byte: f64,
}

impl Stage {
    /// When `bytes` that come at `time` are through. It is taken until `free_at`.
    pub fn pass(self, free_at: &mut u64, time: u64, bytes: u64) -> u64 {
        let busy = (bytes as f64 * self.cycles_a_byte).ceil() as u64;
        *free_at = time.max(*free_at).saturating_add(busy).min(END_OF_TIME);
        *free_at + self.latency
    }
}

pub struct Model {
    pub shape: Shape,
    pub settings: Settings,
    /// What an interface adds on each side of the wire. Nothing reaches a node sooner after its cause.
    pub interface: u64,
    pub dma: Stage,
    pub copy: Stage,
    /// The interface's own reading of a node's memory, at the link's rate.
    pub reading: Stage,
    flit_bytes: u64,
    tick: u128,
}

impl Model {
    pub fn new(fabric: &Fabric, shape: Shape) -> Result<Model, String> {
        if !(1..=MOST_NODES).contains(&shape.nodes) {
            return Err(format!(
                "a cluster has from 1 to {MOST_NODES} nodes, not {}",
                shape.nodes
            ));
        }
        let levels = shape.nodes.next_power_of_two().ilog2().div_ceil(2).max(1);
        let topology: Topology = shape
            .topology
            .clone()
            .unwrap_or(format!("fat-tree:4^{levels}"))
            .parse()?;
        if topology.nodes() < shape.nodes {
            return Err(format!(
                "`{topology}` joins only {} of the {} nodes",
                topology.nodes(),
                shape.nodes
            ));
        }
        let (cycles_a_ns, bytes_a_ns) = (
            f64::from(fabric.clock_mhz) / 1e3,
            link_rate(&shape.link)? / 8.0,
        );
        let flit_bytes = 1 << ((bytes_a_ns * FLIT_NS) as u64).clamp(1, 64).ilog2();
        let longest_packet = (HEADER_BYTES + PAYLOAD_BYTES).div_ceil(flit_bytes) as u32;
        let vcs = if shape.link.eq_ignore_ascii_case("qsnet") {
            2
        } else {
            4
        };
        // A switch can copy only a packet that it holds whole.
        let settings = Settings {
            vcs,
            buffer: longest_packet,
            longest_packet,
            ..Settings::new(topology)
        };
        let cycles_a_flit = flit_bytes as f64 / bytes_a_ns * cycles_a_ns;

        // The network's figure is for a header through one switch. What the simulated wire does not take of it, the
        // two interfaces do.
        let one_switch = Network::<()>::new(&Settings {
            topology: "crossbar:2".parse()?,
            ..settings.clone()
        })?;
        let on_wire =
            f64::from(one_switch.idle_latency(0, 1, HEADER_BYTES.div_ceil(flit_bytes) as u32))
                * cycles_a_flit;
        let (times, whole) = (
            fabric.cluster,
            f64::from(fabric.cluster.network_ns) * cycles_a_ns,
        );
        let stage = |ns: u32, bytes_a_ns: f64| Stage {
            latency: (f64::from(ns) * cycles_a_ns).round() as u64,
            cycles_a_byte: cycles_a_ns / bytes_a_ns,
        };
        Ok(Model {
            interface: ((whole - on_wire) / 2.0).max(whole / 4.0).max(1.0) as u64,
            dma: stage(times.dma_ns, f64::from(times.dma_mb_per_s) / 1e3),
            copy: stage(0, f64::from(times.copy_mb_per_s) / 1e3),
            reading: stage(0, bytes_a_ns),
            tick: (cycles_a_flit * TICK_SCALE as f64).max(1.0) as u128,
            flit_bytes,
            settings,
            shape,
        })
    }

    pub fn flits(&self, payload_bytes: usize) -> u32 {
        (HEADER_BYTES + payload_bytes as u64).div_ceil(self.flit_bytes) as u32
    }

    /// When the network's cycle of this number is.
    pub fn time_of(&self, tick: u64) -> u64 {
        (u128::from(tick) * self.tick / TICK_SCALE).min(END_OF_TIME.into()) as u64
    }

    pub fn first_tick_from(&self, time: u64) -> u64 {
        (u128::from(time) * TICK_SCALE)
            .div_ceil(self.tick)
            .min(u128::from(u64::MAX / 2)) as u64
    }
}
