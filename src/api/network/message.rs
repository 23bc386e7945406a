//! Times a message of some bytes: cuts it into packets and flits, simulates it, and turns the
//! cycles into nanoseconds.

use std::ops::Range;

use super::description::{Description, Resolved};
use super::topology::bad_network;
use crate::base::source::Diagnostic;
use crate::machine::network::{MAX_CYCLES, MAX_FLITS, Message, Switching};

/// Without a machine, flits are widened until a message has at most this many. That bounds the
/// work, and the rounding adds at most one flit's time.
const MAX_SIMULATED_FLITS: u64 = 4096;
/// The bits of a message this long can still be counted in 64 bits.
const MAX_BYTES: u64 = 1 << 60;
const FEMTOSECONDS_PER_NS: f64 = 1e6;

/// How long a message took on an idle network, and how it was simulated.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Delivery {
    /// The time from the message's first bit entering the first router until its last bit had
    /// crossed the last link between routers. A broadcast is timed until it had reached every node.
    pub latency_ns: f64,
    /// The same time in the simulator's cycles.
    pub cycles: u64,
    /// The length of one of those cycles.
    pub cycle_ns: f64,
    /// How many packets the message was cut into.
    pub packets: usize,
    /// How many flits those packets had together.
    pub flits: u32,
    /// The width of a flit. Without a machine, a long message is simulated with wider flits.
    pub flit_bits: u64,
    pub(crate) switching: Switching,
    pub(crate) hop_ns: f64,
    /// The time that it takes to put the whole message on a link.
    pub(crate) serialisation_ns: f64,
    /// Whether a broadcast of this message is copied by the switches, or else sent as unicasts.
    pub(crate) is_copied_by_switches: bool,
}

impl Description {
    /// Times one message to one node, or to several as a broadcast.
    pub fn send(&self, from: u32, to: Range<u32>, bytes: u64) -> Result<Delivery, Diagnostic> {
        self.check_message(from, &to, bytes)?;
        let mut resolved = self.resolve()?;
        let has_machine = self.machine.is_some();
        if !has_machine {
            widen_flits(&mut resolved, bytes);
        }
        if !has_machine || resolved.needs_clock {
            resolved.fit_clock()?;
        }

        let packet_bytes = self.machine.and_then(|machine| machine.packet_bytes);
        let packets = cut_into_packets(bytes, packet_bytes, resolved.flit_bits)?;
        let longest = packets[0];
        resolved.set_longest_packet(longest);
        if to.len() > 1 && !has_machine {
            // A switch can copy only a packet that it holds whole.
            resolved.grow_buffers_to(longest);
        }

        let message = Message { from, to, packets };
        let settings = &resolved.settings;
        let cycles = message.cycles(settings).map_err(bad_network)?;
        let flits: u32 = message.packets.iter().sum();
        Ok(Delivery {
            latency_ns: round_to_femtosecond(cycles as f64 * resolved.cycle_ns()),
            cycles,
            cycle_ns: resolved.cycle_ns(),
            packets: message.packets.len(),
            flits,
            flit_bits: resolved.flit_bits,
            switching: settings.switching,
            hop_ns: resolved.hop_ns,
            serialisation_ns: f64::from(flits) * resolved.flit_ns(),
            is_copied_by_switches: longest <= settings.longest_copied_broadcast(),
        })
    }

    fn check_message(&self, from: u32, to: &Range<u32>, bytes: u64) -> Result<(), Diagnostic> {
        self.check_node(from)?;
        if to.is_empty() {
            return Err(bad_network(format!("the range {to:?} has no nodes")));
        }
        self.check_node(to.end - 1)?;
        if !(1..=MAX_BYTES).contains(&bytes) {
            return Err(bad_network(format!(
                "a message has from 1 to {MAX_BYTES} bytes, not {bytes}"
            )));
        }
        Ok(())
    }
}

/// Makes flits a multiple of their width, so that neither the message nor a hop takes too many.
fn widen_flits(resolved: &mut Resolved, bytes: u64) {
    let for_message = (bytes * 8).div_ceil(resolved.flit_bits * MAX_SIMULATED_FLITS);
    let flits_per_hop = resolved.hop_ns / resolved.flit_ns();
    let for_hop = (flits_per_hop / f64::from(MAX_CYCLES)).ceil() as u32;
    resolved.flit_bits *= for_message.max(for_hop.into());
}

/// Returns the flits of each packet, the longest first. With no limit on a packet's bytes, the
/// message is one packet.
fn cut_into_packets(
    bytes: u64,
    packet_bytes: Option<u32>,
    flit_bits: u64,
) -> Result<Vec<u32>, Diagnostic> {
    let flits_for = |bytes: u64| (bytes * 8).div_ceil(flit_bits);
    if flits_for(bytes) > MAX_FLITS.into() {
        return Err(bad_network(format!(
            "a message has at most {MAX_FLITS} flits, not {}",
            flits_for(bytes)
        )));
    }
    let packet_bytes = packet_bytes.map_or(bytes, u64::from);
    let mut packets = Vec::new();
    let mut bytes_left = bytes;
    while bytes_left > 0 {
        let taken = bytes_left.min(packet_bytes);
        packets.push(flits_for(taken) as u32);
        bytes_left -= taken;
    }
    Ok(packets)
}

/// Removes the noise of floating-point arithmetic, so that a whole time prints as a whole number.
fn round_to_femtosecond(nanoseconds: f64) -> f64 {
    (nanoseconds * FEMTOSECONDS_PER_NS).round() / FEMTOSECONDS_PER_NS
}
