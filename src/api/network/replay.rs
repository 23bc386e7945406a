//! Prepares a network for the packets of a trace, and checks each of them against it.

use std::path::Path;

use super::description::Description;
use super::topology::bad_network;
use crate::base::source::Diagnostic;
use crate::io::data::read_trace;
use crate::machine::network::{MAX_TRACE_PACKETS, Replay, Settings, TracedPacket, check_packet};

/// A network and a trace that suits it, ready to be replayed.
pub struct ReplayTest {
    pub settings: Settings,
    trace: Vec<TracedPacket>,
    /// The length of a cycle, if an option or a machine gave a rate or a time.
    pub cycle_ns: Option<f64>,
}

impl ReplayTest {
    pub fn of_file(description: &Description, path: &Path) -> Result<ReplayTest, Diagnostic> {
        let mut trace = Vec::new();
        read_trace(path, |packet| add_packet(&mut trace, packet, description))?;
        ReplayTest::new(description, trace)
    }

    pub fn of_packets(
        description: &Description,
        packets: &[TracedPacket],
    ) -> Result<ReplayTest, Diagnostic> {
        let mut trace = Vec::new();
        for (index, &packet) in packets.iter().enumerate() {
            add_packet(&mut trace, packet, description)
                .map_err(|problem| bad_network(format!("packet {index}: {}", problem.message)))?;
        }
        ReplayTest::new(description, trace)
    }

    fn new(description: &Description, trace: Vec<TracedPacket>) -> Result<ReplayTest, Diagnostic> {
        let mut resolved = description.resolve_with_clock()?;
        let longest_packet = trace.iter().map(|packet| packet.flits).max();
        resolved.set_longest_packet(longest_packet.unwrap_or(1));
        Ok(ReplayTest {
            cycle_ns: resolved.has_real_time.then(|| resolved.cycle_ns()),
            settings: resolved.settings,
            trace,
        })
    }

    pub fn run(self) -> Result<Replay, Diagnostic> {
        Replay::of(&self.settings, self.trace).map_err(bad_network)
    }
}

fn add_packet(
    trace: &mut Vec<TracedPacket>,
    packet: TracedPacket,
    description: &Description,
) -> Result<(), Diagnostic> {
    check_packet(packet, description.nodes()).map_err(bad_network)?;
    let longest = description.machine.and_then(|it| it.packet_flits());
    if let Some(longest) = longest.filter(|&longest| packet.flits > longest) {
        return Err(bad_network(format!(
            "this machine's packets have at most {longest} flits, not {}",
            packet.flits
        )));
    }
    if trace.len() == MAX_TRACE_PACKETS {
        return Err(bad_network(format!(
            "a trace has at most {MAX_TRACE_PACKETS} packets; replay a part of it"
        )));
    }
    trace.push(packet);
    Ok(())
}
