//! The packets that are in the network, each with its header and its payload.

use serde::{Deserialize, Serialize};

use super::vectors::Table;
use crate::machine::network::routes::Address;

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

/// A slab of packets. The number of a packet that has arrived is used again, so numbers mean
/// nothing outside one simulator.
pub struct Packets<P> {
    pub headers: Table<Header>,
    payloads: Table<Option<P>>,
    free_numbers: Vec<u32>,
}

impl<P> Packets<P> {
    pub fn new() -> Packets<P> {
        Packets {
            headers: Table(Vec::new()),
            payloads: Table(Vec::new()),
            free_numbers: Vec::new(),
        }
    }

    /// Returns the new packet's number.
    pub fn add(&mut self, header: Header, payload: P) -> u32 {
        let Some(packet) = self.free_numbers.pop() else {
            self.headers.0.push(header);
            self.payloads.0.push(Some(payload));
            return self.headers.len() - 1;
        };
        self.headers[packet] = header;
        self.payloads[packet] = Some(payload);
        packet
    }

    pub fn payload(&self, packet: u32) -> &P {
        let payload = self.payloads[packet].as_ref();
        payload.expect("the packet is in the network")
    }

    /// The packet's header can still be read until the next `add`.
    pub fn remove(&mut self, packet: u32) -> P {
        self.free_numbers.push(packet);
        self.payloads[packet].take().expect("a packet arrives once")
    }

    pub fn count(&self) -> usize {
        self.headers.0.len() - self.free_numbers.len()
    }
}
