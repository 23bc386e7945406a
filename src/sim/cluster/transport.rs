//! The interfaces' side of the packet network: it cuts messages into packets, and puts them
//! together again.
//!
//! The network may reorder packets, so each one carries its offset, and a message is complete when
//! all of its bytes have come. An idle network is not stepped: its clock jumps to the next send.
//!
//! Snapshots hold the fields of the serialised types in this order.

use std::collections::{BTreeMap, VecDeque};
use std::mem::take;

use serde::{Deserialize, Serialize};

use super::messages::{Control, Destination, Message, Packet, Part};
use super::model::{MAX_PAYLOAD_BYTES, MAX_TICK, Model};
use crate::machine::network::{Network, Recorder, Saved, SavedCongestion, Sender, Usage};

/// An interface cuts another packet only while fewer than this many wait for its link. So a short
/// message does not wait behind the whole of a long one.
const MAX_QUEUED_PACKETS: usize = 2;

pub struct Transport {
    network: Network<Packet>,
    pub recorder: Recorder,
    queues: Queues,
}

#[derive(Serialize, Deserialize)]
pub struct StoredTransport {
    network: Saved<Packet>,
    queues: Queues,
}

impl StoredTransport {
    pub fn congestion_state(&self) -> Option<&SavedCongestion> {
        self.network.congestion()
    }

    pub fn set_congestion_state(&mut self, state: SavedCongestion) {
        self.network.set_congestion(state);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Queues {
    /// The number of the network's next tick.
    tick: u64,
    /// The messages of each sender that has any. They take turns, a packet at a time.
    outgoing: BTreeMap<u32, VecDeque<Outgoing>>,
    incoming: BTreeMap<IncomingKey, Incoming>,
}

/// A message that has not all been cut into packets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Outgoing {
    message: Message,
    bytes: Vec<u8>,
    sent_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct IncomingKey {
    receiver: u32,
    message_number: u64,
}

/// A message of which some packets have arrived.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Incoming {
    received_bytes: u64,
    parts: Vec<Part>,
}

/// Something that has come to a node's interface.
pub struct Arrival {
    pub node: u32,
    pub content: Content,
}

pub enum Content {
    Control(Control),
    /// A message, with all of its parts.
    Message(Message, Vec<Part>),
}

impl Transport {
    pub fn new(model: &Model) -> Result<Transport, String> {
        Ok(Transport {
            network: Network::new(&model.settings)?,
            recorder: Recorder::default(),
            queues: Queues::default(),
        })
    }

    pub fn store(&self) -> StoredTransport {
        StoredTransport {
            network: self.network.save(),
            queues: self.queues.clone(),
        }
    }

    pub fn restore(model: &Model, stored: StoredTransport, now: u64) -> Result<Transport, String> {
        let transport = Transport {
            network: Network::restore(&model.settings, &stored.network)?,
            recorder: Recorder::default(),
            queues: stored.queues,
        };
        let queues = &transport.queues;
        let suits_the_time =
            queues.tick <= MAX_TICK && transport.next_time(model).is_none_or(|time| time >= now);
        let can_be_sent = queues.outgoing.iter().all(|(&sender, messages)| {
            let is_sound = |outgoing: &Outgoing| outgoing.sent_bytes <= outgoing.len();
            sender < model.shape.nodes && !messages.is_empty() && messages.iter().all(is_sound)
        });
        if !suits_the_time || !can_be_sent {
            return Err("an interface sends what it cannot".to_owned());
        }
        Ok(transport)
    }

    pub fn usage(&self) -> Usage {
        self.network.usage()
    }

    fn is_idle(&self) -> bool {
        self.network.is_idle() && self.queues.outgoing.is_empty()
    }

    /// Returns the time of the next tick, or `None` if there is nothing to carry.
    pub fn next_time(&self, model: &Model) -> Option<u64> {
        (!self.is_idle()).then(|| model.time_of(self.queues.tick))
    }

    fn skip_idle_ticks(&mut self, model: &Model, time: u64) {
        if self.is_idle() {
            let skipped = model.first_tick_from(time).saturating_sub(self.queues.tick);
            self.network.skip_idle_cycles(skipped);
            self.queues.tick += skipped;
        }
    }

    pub fn signal(
        &mut self,
        model: &Model,
        time: u64,
        from: u32,
        to: Destination,
        control: Control,
    ) {
        self.skip_idle_ticks(model, time);
        let network = self.recorder.sender(&mut self.network, self.queues.tick);
        inject(network, model, from, to, Packet::Control(control));
    }

    pub fn send(&mut self, model: &Model, time: u64, from: u32, message: Message, bytes: Vec<u8>) {
        self.skip_idle_ticks(model, time);
        let messages = self.queues.outgoing.entry(from).or_default();
        messages.push_back(Outgoing {
            message,
            bytes,
            sent_bytes: 0,
        });
    }

    /// Runs one tick, and returns what has come to the nodes. `is_revoked` says whether a sender's
    /// buffer is revoked now.
    pub fn tick(&mut self, model: &Model, is_revoked: impl Fn(u32) -> bool) -> Vec<Arrival> {
        self.cut_packets(model, is_revoked);
        let mut arrivals = Vec::new();
        self.network.step(|node, packet| {
            let content = match packet {
                Packet::Control(control) => Some(Content::Control(control)),
                Packet::Data(message, part) => self.queues.reassemble(node, message, part),
            };
            arrivals.extend(content.map(|content| Arrival { node, content }));
        });
        self.queues.tick += 1;
        arrivals
    }

    /// Lets each sender cut one packet from its first message, which then goes to the back. It
    /// passes over the messages that congestion control holds back.
    fn cut_packets(&mut self, model: &Model, is_revoked: impl Fn(u32) -> bool) {
        let network = &mut self.network;
        self.queues.outgoing.retain(|&sender, messages| {
            let may_go = |outgoing: &Outgoing| match outgoing.message.destination() {
                Destination::Node(to) => !network.is_held_back(sender, to),
                Destination::All => true,
            };
            if network.waiting_for_link(sender) < MAX_QUEUED_PACKETS
                && let Some(position) = messages.iter().position(may_go)
                && let Some(mut outgoing) = messages.remove(position)
            {
                // A node that forwards a broadcast takes the bytes from its interface's own memory.
                let is_from_buffer = outgoing.message.sender == sender;
                let part = Part {
                    offset: outgoing.sent_bytes,
                    bytes: outgoing.take_payload(),
                    is_from_revoked_buffer: is_from_buffer && is_revoked(sender),
                };
                let to = outgoing.message.destination();
                let packet = Packet::Data(outgoing.message, part);
                let network = self.recorder.sender(network, self.queues.tick);
                inject(network, model, sender, to, packet);
                if outgoing.sent_bytes < outgoing.len() {
                    messages.push_back(outgoing);
                }
            }
            !messages.is_empty()
        });
    }
}

impl Outgoing {
    fn len(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// Returns the bytes of the next packet, and counts them as sent.
    fn take_payload(&mut self) -> Vec<u8> {
        let start = self.sent_bytes;
        self.sent_bytes = (start + MAX_PAYLOAD_BYTES).min(self.len());
        self.bytes[start as usize..self.sent_bytes as usize].to_vec()
    }
}

impl Queues {
    /// Adds a part to its message, and returns the message if that completes it.
    fn reassemble(&mut self, receiver: u32, message: Message, part: Part) -> Option<Content> {
        let key = IncomingKey {
            receiver,
            message_number: message.number,
        };
        let incoming = self.incoming.entry(key).or_default();
        let new_bytes = part.bytes.len() as u64;
        incoming.received_bytes = incoming.received_bytes.saturating_add(new_bytes);
        incoming.parts.push(part);
        if incoming.received_bytes < message.call.bytes() {
            return None;
        }
        let parts = take(&mut incoming.parts);
        self.incoming.remove(&key);
        Some(Content::Message(message, parts))
    }
}

fn inject(mut network: Sender<Packet>, model: &Model, from: u32, to: Destination, packet: Packet) {
    let payload_bytes = match &packet {
        Packet::Control(control) => control.payload_bytes(),
        Packet::Data(_, part) => part.bytes.len() as u64,
    };
    let flits = model.flits(payload_bytes);
    let nodes = model.shape.nodes;
    match to {
        Destination::All => network.broadcast(from, 0..nodes, flits, packet),
        Destination::Node(to) if to < nodes => network.send(from, to, flits, packet),
        // Only a damaged snapshot names a node that the cluster lacks.
        Destination::Node(_) => {}
    }
}
