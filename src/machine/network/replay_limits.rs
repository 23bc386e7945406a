//! Refuses a trace that a network cannot carry, or that would take hours to replay.
//!
//! The simulator's time goes into moving flits, and into visiting packets that wait. Each has a
//! limit in simulated cycles, so the same traces are refused on every computer. `docs/limits.md`
//! states the limits.

use super::settings::MAX_FLITS;
use super::simulator::Network;
use super::trace::TracedPacket;

/// All packets may wait at once, so this bounds a replay's memory.
pub const MAX_TRACE_PACKETS: usize = 1 << 24;
/// Counting on from this cycle cannot overflow.
const LAST_CYCLE: u64 = 1 << 62;
/// The limit for the cycles in which a link carries a flit, summed over the links.
const MAX_LINK_CYCLES: u64 = 1 << 32;
/// The limit for the cycles in which a source has a packet under way, summed over the sources.
pub const MAX_BUSY_CYCLES: u64 = 1 << 30;

/// Checks one packet for a network that has this many nodes.
pub fn check_packet(packet: TracedPacket, nodes: u32) -> Result<(), String> {
    for (role, node) in [
        ("source", packet.source),
        ("destination", packet.destination),
    ] {
        if node >= nodes {
            return Err(format!(
                "the {role} is node {node}, but the network's nodes are 0 to {}",
                nodes - 1
            ));
        }
    }
    if !(1..=MAX_FLITS).contains(&packet.flits) {
        return Err(format!(
            "a packet has from 1 to {MAX_FLITS} flits, not {}",
            packet.flits
        ));
    }
    if packet.cycle > LAST_CYCLE {
        return Err(format!(
            "a packet's cycle is at most {LAST_CYCLE}, not {}",
            packet.cycle
        ));
    }
    Ok(())
}

/// The cycles from which a node is free, as far as the estimate has come.
#[derive(Clone, Copy, Default)]
struct NodeTimes {
    can_send: u64,
    can_receive: u64,
    /// The cycle by which all packets that it has sent have arrived.
    all_arrived: u64,
}

/// Estimates the work of a replay without simulating it. `trace` must be sorted by cycle.
///
/// In the estimate, a node sends one packet at a time and receives one at a time. Packets do not
/// hinder each other anywhere else.
pub fn check_work<P>(network: &Network<P>, trace: &[TracedPacket]) -> Result<(), String> {
    let settings = network.settings();
    let mut nodes = vec![NodeTimes::default(); settings.topology.nodes() as usize];
    let mut link_cycles = 0;
    let mut busy_cycles = 0;
    for packet in trace {
        let (from, to) = (packet.source, packet.destination);
        let cycles_on_link = u64::from(packet.flits) * u64::from(settings.flit_cycles);
        let links = u64::from(network.routers_between(from, to)) + 1;
        link_cycles += links * cycles_on_link;
        if link_cycles > MAX_LINK_CYCLES {
            let excess = format!("its flits take links for more than {MAX_LINK_CYCLES} cycles");
            return Err(too_long(packet.cycle, &excess));
        }

        let departs = packet.cycle.max(nodes[from as usize].can_send);
        let destination = &mut nodes[to as usize];
        destination.can_receive = departs.max(destination.can_receive) + cycles_on_link;
        let unhindered = departs + u64::from(network.idle_latency(from, to, packet.flits));
        let arrives = unhindered.max(destination.can_receive);

        let source = &mut nodes[from as usize];
        source.can_send = departs + cycles_on_link;
        busy_cycles += arrives.saturating_sub(packet.cycle.max(source.all_arrived));
        source.all_arrived = arrives.max(source.all_arrived);
        if busy_cycles > MAX_BUSY_CYCLES {
            return Err(too_many_busy_cycles(packet.cycle));
        }
    }
    Ok(())
}

pub fn too_many_busy_cycles(cycle: u64) -> String {
    let excess =
        format!("its sources have packets under way for more than {MAX_BUSY_CYCLES} cycles");
    too_long(cycle, &excess)
}

fn too_long(cycle: u64, excess: &str) -> String {
    format!(
        "the trace would take too long to replay: with the packets up to cycle {cycle}, {excess} \
         in all; replay a part of it"
    )
}
