//! What each stage of a message costs, in the fabric's cycles.
//!
//! The packet network has a clock of its own, whose cycle is one flit's time on a link. Its cycles
//! are called *ticks* here, to tell them from the fabric's.

use super::shape::{Collectives, Shape};
use crate::base::value::ScalarType;
use crate::machine::fabric::Fabric;
use crate::machine::network::{LinkStandard, Network, Settings, Topology};

/// A packet's route, address and checksum take this many bytes.
const HEADER_BYTES: u64 = 16;
pub const MAX_PAYLOAD_BYTES: u64 = 2048;
/// No run gets this far, and a sum of a few such times cannot overflow.
pub const END_OF_TIME: u64 = 1 << 58;
/// No run gets this far, and counting on from here cannot overflow.
pub const MAX_TICK: u64 = u64::MAX / 2;
/// A flit is the bytes that the link carries in this time, rounded down to a power of two.
const FLIT_NS: f64 = 8.0;
const MAX_FLIT_BYTES: u64 = 64;
/// A tick's length is a fixed-point number of cycles, with this denominator.
const TICK_SCALE: u128 = 1 << 20;

/// A resource that moves the bytes of one message at a time. It can start on the next message
/// before its latency for the last one has passed.
#[derive(Clone, Copy)]
pub struct Stage {
    latency: u64,
    cycles_per_byte: f64,
}

impl Stage {
    /// Returns when `bytes` that come at `time` are through the stage. `free_at` is when the stage
    /// can start on them, and it moves on to when the stage can start on the next message.
    pub fn pass(self, free_at: &mut u64, time: u64, bytes: u64) -> u64 {
        let start = time.max(*free_at);
        let busy = (bytes as f64 * self.cycles_per_byte).ceil() as u64;
        *free_at = start.saturating_add(busy).min(END_OF_TIME);
        *free_at + self.latency
    }
}

pub struct Model {
    pub shape: Shape,
    pub settings: Settings,
    /// What a network interface adds on each side of the wire. It is at least 1.
    pub interface_delay: u64,
    /// A DMA between an accelerator and its host.
    pub dma: Stage,
    /// A processor's copy between two buffers of the host.
    pub host_copy: Stage,
    /// An interface's own reading of an accelerator's memory, at the link's rate.
    pub direct_read: Stage,
    /// What a step of a collective spends in the node's host. It is 0 if the interfaces run them.
    pub host_step: u64,
    /// The latencies of an `all_sum`'s additions, which are those of the fabric's PEs.
    integer_add: u64,
    float_add: u64,
    flit_bytes: u64,
    /// A tick's cycles, times `TICK_SCALE`.
    scaled_tick: u128,
}

impl Model {
    pub fn new(fabric: &Fabric, shape: Shape) -> Result<Model, String> {
        let topology = shape.checked_topology()?;
        let link = LinkStandard::named(&shape.link)?;
        let cycles_per_ns = f64::from(fabric.clock_mhz) / 1e3;
        let link_bytes_per_ns = link.gbit_per_s / 8.0;

        let bytes_in_flit_time = (link_bytes_per_ns * FLIT_NS) as u64;
        let flit_bytes = 1 << bytes_in_flit_time.clamp(1, MAX_FLIT_BYTES).ilog2();
        let cycles_per_tick = flit_bytes as f64 / link_bytes_per_ns * cycles_per_ns;
        let mut settings = network_settings(topology, link, flit_bytes);
        settings.congestion_control = shape.congestion_control;

        // `network_ns` is for a bare header through one switch. The two interfaces share what the
        // simulated switch leaves of it, but on a slow link they still take half of it together.
        let times = fabric.cluster;
        let end_to_end = f64::from(times.network_ns) * cycles_per_ns;
        let switch_ticks = ticks_through_one_switch(&settings, flits_for(0, flit_bytes))?;
        let left_over = end_to_end - f64::from(switch_ticks) * cycles_per_tick;
        let interface_delay = (left_over / 2.0).max(end_to_end / 4.0).max(1.0) as u64;

        let cycles_in = |ns: u32| (f64::from(ns) * cycles_per_ns).round() as u64;
        let host_step = match shape.collectives {
            Collectives::Interface => 0,
            Collectives::Host => cycles_in(times.host_step_ns),
        };
        let stage = |latency_ns: u32, bytes_per_ns: f64| Stage {
            latency: cycles_in(latency_ns),
            cycles_per_byte: cycles_per_ns / bytes_per_ns,
        };
        Ok(Model {
            shape,
            settings,
            interface_delay,
            dma: stage(times.dma_ns, f64::from(times.dma_mb_per_s) / 1e3),
            host_copy: stage(0, f64::from(times.copy_mb_per_s) / 1e3),
            direct_read: stage(0, link_bytes_per_ns),
            host_step,
            integer_add: fabric.latency.basic.into(),
            float_add: fabric.latency.float_add.into(),
            flit_bytes,
            scaled_tick: (cycles_per_tick * TICK_SCALE as f64).max(1.0) as u128,
        })
    }

    /// Returns the cycles of one addition of an `all_sum`.
    pub fn add_latency(&self, element: ScalarType) -> u64 {
        if element.is_float() {
            self.float_add
        } else {
            self.integer_add
        }
    }

    /// Returns the length of a packet that has this payload.
    pub fn flits(&self, payload_bytes: u64) -> u32 {
        flits_for(payload_bytes, self.flit_bytes)
    }

    /// Returns the cycle in which the tick of this number falls.
    pub fn time_of(&self, tick: u64) -> u64 {
        let time = u128::from(tick) * self.scaled_tick / TICK_SCALE;
        time.min(END_OF_TIME.into()) as u64
    }

    /// Returns the first tick that falls in the cycle `time` or later.
    pub fn first_tick_from(&self, time: u64) -> u64 {
        let tick = (u128::from(time) * TICK_SCALE).div_ceil(self.scaled_tick);
        tick.min(MAX_TICK.into()) as u64
    }
}

fn flits_for(payload_bytes: u64, flit_bytes: u64) -> u32 {
    (HEADER_BYTES + payload_bytes).div_ceil(flit_bytes) as u32
}

fn network_settings(topology: Topology, link: LinkStandard, flit_bytes: u64) -> Settings {
    let standard = Settings::new(topology);
    let longest_packet = flits_for(MAX_PAYLOAD_BYTES, flit_bytes);
    Settings {
        vcs: link.vcs.unwrap_or(standard.vcs),
        // A switch can copy a broadcast only if one buffer holds all of it.
        buffer: longest_packet,
        longest_packet,
        ..standard
    }
}

fn ticks_through_one_switch(settings: &Settings, flits: u32) -> Result<u32, String> {
    let one_switch = Network::<()>::new(&Settings {
        topology: "crossbar:2".parse()?,
        ..settings.clone()
    })?;
    Ok(one_switch.idle_latency(0, 1, flits))
}
