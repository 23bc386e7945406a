//! The packets that are in the network, each with its header and its payload.

use serde::{Deserialize, Serialize};

use super::vectors::Table;
use crate::machine::network::routing::{Address, Tags};

/// Snapshots hold these fields in this order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub address: Address,
    /// The packet's length. It includes a circuit's probe.
    pub flits: u32,
    /// The cycle in which it joined its source's queue.
    pub created: u64,
    /// The cycle in which its head left the source.
    pub departed: u64,
    /// How many routers it has been through.
    pub hops: u32,
    /// The cycle in which the source hears that its circuit is set up. It is known once the probe
    /// has arrived.
    pub acknowledged: Option<u64>,
}

/// What congestion control has to do with a packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Mark {
    #[default]
    None,
    /// It has left a switch by a congested port.
    Congested,
    /// It tells a sender that one of its packets was marked. The payload is only a copy of that
    /// packet's, and is not delivered.
    Notification,
}

/// A slab of packets. The number of a packet that has arrived is used again, so numbers mean
/// nothing outside one simulator.
pub struct Packets<P> {
    pub headers: Table<Header>,
    /// What is left of each packet's source route. A packet with no tags is routed by its address.
    pub tags: Table<Tags>,
    pub marks: Table<Mark>,
    payloads: Table<Option<P>>,
    free_numbers: Vec<u32>,
}

impl<P> Packets<P> {
    pub fn new() -> Packets<P> {
        Packets {
            headers: Table(Vec::new()),
            tags: Table(Vec::new()),
            marks: Table(Vec::new()),
            payloads: Table(Vec::new()),
            free_numbers: Vec::new(),
        }
    }

    /// Returns the new packet's number. It has no tags, because a packet uses up all of its own.
    pub fn add(&mut self, header: Header, payload: P) -> u32 {
        let Some(packet) = self.free_numbers.pop() else {
            self.headers.0.push(header);
            self.tags.0.push(Tags::default());
            self.marks.0.push(Mark::None);
            self.payloads.0.push(Some(payload));
            return self.headers.len() - 1;
        };
        self.headers[packet] = header;
        self.marks[packet] = Mark::None;
        self.payloads[packet] = Some(payload);
        packet
    }

    pub fn payload(&self, packet: u32) -> &P {
        let payload = self.payloads[packet].as_ref();
        payload.expect("the packet is in the network")
    }

    /// The packet's header and mark can still be read until the next `add`.
    pub fn remove(&mut self, packet: u32) -> P {
        self.free_numbers.push(packet);
        self.payloads[packet].take().expect("a packet arrives once")
    }

    pub fn count(&self) -> usize {
        self.headers.0.len() - self.free_numbers.len()
    }
}
