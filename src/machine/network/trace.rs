//! A *trace* lists the packets that were sent on a network. This file records one, and `replay`
//! sends its packets again.

use std::ops::Range;

use super::simulator::Network;

/// One packet of a trace.
// A replay sorts packets by these fields, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct TracedPacket {
    /// The cycle in which the packet joins its source's queue.
    pub cycle: u64,
    /// The node that sends it.
    pub source: u32,
    /// The node that receives it, which may be the source.
    pub destination: u32,
    /// Its length.
    pub flits: u32,
}

impl TracedPacket {
    /// Describes a packet, with the fields in the order of a trace file's columns.
    pub fn new(cycle: u64, source: u32, destination: u32, flits: u32) -> TracedPacket {
        TracedPacket {
            cycle,
            source,
            destination,
            flits,
        }
    }
}

/// Keeps the packets that are sent through it, while it is on. It starts off, and is no part of a
/// network's saved state.
#[derive(Default)]
pub struct Recorder {
    /// It is `None` while the recorder is off.
    packets: Option<Vec<TracedPacket>>,
}

impl Recorder {
    pub fn start(&mut self) {
        self.packets = Some(Vec::new());
    }

    /// Turns the recorder off, and returns its packets in the order of sending.
    pub fn finish(&mut self) -> Vec<TracedPacket> {
        self.packets.take().unwrap_or_default()
    }

    /// Returns the way into `network` for the packets of one cycle. The caller gives the cycle,
    /// because a network's own clock stands still while nobody steps it.
    #[inline]
    pub fn sender<'a, P>(&'a mut self, network: &'a mut Network<P>, cycle: u64) -> Sender<'a, P> {
        Sender {
            network,
            recorder: self,
            cycle,
        }
    }
}

/// Sends packets as a [`Network`] does, and shows each to a [`Recorder`].
pub struct Sender<'a, P> {
    network: &'a mut Network<P>,
    recorder: &'a mut Recorder,
    cycle: u64,
}

impl<P: Clone> Sender<'_, P> {
    #[inline]
    pub fn send(&mut self, from: u32, to: u32, flits: u32, payload: P) {
        self.record(from, to, flits);
        self.network.send(from, to, flits, payload);
    }

    #[inline]
    pub fn send_reply(&mut self, from: u32, to: u32, flits: u32, payload: P) {
        self.record(from, to, flits);
        self.network.send_reply(from, to, flits, payload);
    }

    /// A broadcast is recorded as one packet for each destination.
    pub fn broadcast(&mut self, from: u32, to: Range<u32>, flits: u32, payload: P) {
        for node in to.clone() {
            self.record(from, node, flits);
        }
        self.network.broadcast(from, to, flits, payload);
    }

    #[inline]
    fn record(&mut self, from: u32, to: u32, flits: u32) {
        if let Some(packets) = &mut self.recorder.packets {
            packets.push(TracedPacket::new(self.cycle, from, to, flits));
        }
    }
}
