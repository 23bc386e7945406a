//! Estimates the energy of a run: each counted event times its cost, and leakage.
//!
//! The fabric's table `energy` has the costs at the sizes of the fabric `default`. [`Costs`] scales
//! them to the fabric at hand. All sums are in femtojoules (`_fj`).

use super::area::total_kge;
use super::inventory::Inventory;
use crate::machine::config::Circuit;
use crate::machine::fabric::{Fabric, SLOTS_PER_STAGE};
use crate::machine::operator::Width;
use crate::sim::host::{Context, Observation, PhaseObservation};

/// A configuration is read and carried in words of so many bits.
const CONFIGURATION_WORD_BITS: f64 = 64.0;
/// Beside its token, a channel has wires for `valid` and `ready`.
const HANDSHAKE_WIRES: f64 = 2.0;

/// The energy that one accelerator has spent.
pub struct EnergyEstimate {
    pub parts: Vec<EnergyPart>,
}

/// The energy that one part of the machine has spent.
pub struct EnergyPart {
    pub name: &'static str,
    /// A whole number.
    femtojoules: f64,
}

impl EnergyPart {
    pub fn picojoules(&self) -> f64 {
        self.femtojoules / 1e3
    }
}

impl EnergyEstimate {
    /// The fabric leaks for `cycles`. A node of a cluster may have been observed for fewer.
    pub fn of(context: &Context, observation: &Observation, cycles: u64) -> EnergyEstimate {
        let executable = context.executable();
        let fabric = &executable.first().fabric;
        let costs = Costs::new(fabric);
        let mut operators = 0.0;
        let mut scratchpads = 0.0;
        let mut cache = 0.0;
        let mut network = observation.flit_hops as f64 * costs.across_tile_fj();
        for (circuit, observed) in executable.circuits().zip(observation.phases.values()) {
            network += channels_fj(&costs, circuit, observed);
            for (node, data) in &circuit.graph.nodes {
                let usage = &observed.nodes[node];
                operators += usage.firings as f64 * fabric.energy.firing_fj(data.operator) as f64;
                if data.operator.accesses_scratchpad() {
                    scratchpads += usage.accesses as f64 * costs.scratchpad_fj();
                }
                if data.operator.accesses_main_memory() {
                    cache += usage.accesses as f64 * costs.cache_fj();
                }
            }
        }
        let lines_moved = observation.misses + observation.write_backs;
        let part = |name, femtojoules: f64| EnergyPart {
            name,
            femtojoules: femtojoules.round(),
        };
        let mut parts = vec![
            part("operators", operators),
            part("network", network),
            part("scratchpads", scratchpads),
            part("cache", cache),
            part("memory", lines_moved as f64 * costs.line_fj()),
            part("flush", context.dirty_lines() as f64 * costs.line_fj()),
            part(
                "configuration",
                costs.configuration_fj(observation.first_configuration_bits),
            ),
        ];
        if executable.is_phased() {
            let femtojoules = costs.configuration_fj(observation.reconfiguration_bits);
            parts.push(part("reconfiguration", femtojoules));
        }
        let present_kge = total_kge(fabric, &Inventory::present(fabric));
        parts.push(part("leakage", costs.leakage_fj(present_kge, cycles)));
        EnergyEstimate { parts }
    }

    /// Returns the sum over several accelerators.
    pub fn total_picojoules<'a>(estimates: impl IntoIterator<Item = &'a EnergyEstimate>) -> f64 {
        let parts = estimates.into_iter().flat_map(|estimate| &estimate.parts);
        parts.map(|part| part.femtojoules).sum::<f64>() / 1e3
    }

    pub fn picojoules(&self) -> f64 {
        EnergyEstimate::total_picojoules([self])
    }
}

/// Returns the energy of the tokens on all channels of a phase.
fn channels_fj(costs: &Costs, circuit: &Circuit, observed: &PhaseObservation) -> f64 {
    let nodes = &circuit.graph.nodes;
    let mut total = 0.0;
    for (from, sink) in circuit.graph.channels() {
        let width = nodes[from.node].operator.output_width(from.port);
        let slots = circuit.fabric.queue(nodes[sink.node].operator, width);
        let link = circuit.link(sink);
        let each_fj = costs.queue_fj(width, slots)
            + f64::from(link.stages) * costs.queue_fj(width, SLOTS_PER_STAGE)
            + f64::from(link.hops) * costs.hop_fj(width);
        total += observed.nodes[from.node].sent[usize::from(from.port)] as f64 * each_fj;
    }
    total
}

/// The cost of each event on one fabric.
struct Costs<'a> {
    fabric: &'a Fabric,
    /// Has the sizes at which the keys hold as they are.
    reference: Fabric,
}

impl Costs<'_> {
    fn new(fabric: &Fabric) -> Costs<'_> {
        Costs {
            fabric,
            reference: Fabric::default(),
        }
    }

    /// Returns how many times as large some size is as on the reference fabric.
    fn ratio(&self, size: impl Fn(&Fabric) -> u32) -> f64 {
        f64::from(size(self.fabric)) / f64::from(size(&self.reference))
    }

    /// The cost of a token's way through a queue of so many slots.
    fn queue_fj(&self, width: Width, slots: u32) -> f64 {
        let depth = f64::from(slots) / f64::from(self.reference.queues.word);
        self.fabric.energy.token_fj as f64 * share_of_wires(width) * depth.sqrt()
    }

    fn hop_fj(&self, width: Width) -> f64 {
        let switch = self.ratio(|fabric| fabric.tracks.switch_inputs(width));
        self.fabric.energy.hop_fj as f64 * share_of_wires(width) * switch.sqrt()
    }

    /// The cost of a flit's hop to the next tile, and of a word of configuration on its way.
    fn across_tile_fj(&self) -> f64 {
        let hops = f64::from(self.fabric.tile_size().columns);
        self.queue_fj(Width::Word, self.fabric.network.buffer) + hops * self.hop_fj(Width::Word)
    }

    fn scratchpad_fj(&self) -> f64 {
        let size = self.ratio(|fabric| fabric.storage.scratchpad_bytes);
        self.fabric.energy.scratchpad_fj as f64 * size.sqrt()
    }

    /// On the reference fabric, half of the cost is for the data, a quarter for the tags and a
    /// quarter for the crossbar.
    fn cache_fj(&self) -> f64 {
        let data = self.ratio(|fabric| fabric.cache.bytes).sqrt();
        let tags = self.ratio(|fabric| fabric.cache.ways);
        let crosspoints =
            |fabric: &Fabric| fabric.ports_per_tile() * fabric.banking().banks_per_tile;
        let crossbar = self.ratio(crosspoints).sqrt();
        self.fabric.energy.cache_fj as f64 * (data / 2.0 + tags / 4.0 + crossbar / 4.0)
    }

    /// The cost of moving a line between the cache and the memory.
    fn line_fj(&self) -> f64 {
        f64::from(self.fabric.cache.line_bytes) * self.fabric.energy.memory_byte_fj as f64
    }

    /// Each word is read as from the cache, and then crosses a tile.
    fn configuration_fj(&self, bits: u64) -> f64 {
        bits as f64 / CONFIGURATION_WORD_BITS * (self.cache_fj() + self.across_tile_fj())
    }

    fn leakage_fj(&self, area_kge: f64, cycles: u64) -> f64 {
        let nanowatts = area_kge * self.fabric.energy.leakage_nw as f64;
        // A nanowatt for a nanosecond is a thousandth of a femtojoule.
        nanowatts * self.fabric.nanoseconds(cycles) / 1e3
    }
}

/// Returns the wires of a channel, as a share of those of a channel for words.
fn share_of_wires(width: Width) -> f64 {
    match width {
        Width::Word => 1.0,
        Width::Bit => (1.0 + HANDSHAKE_WIRES) / (64.0 + HANDSHAKE_WIRES),
    }
}
