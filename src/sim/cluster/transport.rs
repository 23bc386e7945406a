//! The interfaces' side of the packet network: it cuts messages into packets and puts them together again.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::messages::{Control, Message, Packet, Part};
use super::model::{Model, PAYLOAD_BYTES};
use crate::base::value::Exchange;
use crate::machine::network::{Network, Saved, Usage};

/// An interface cuts the next packet while fewer than these wait, so that its messages take turns on the link.
const PACKETS_AHEAD: usize = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Outgoing {
    message: Message,
    bytes: Vec<u8>,
    sent: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Queues {
    /// The network's next cycle.
    tick: u64,
    /// By sender, for those that have any.
    outgoing: BTreeMap<u32, VecDeque<Outgoing>>,
    /// By receiver and message: the bytes so far, and their parts.
    incoming: BTreeMap<(u32, u64), (u64, Vec<Part>)>,
}

pub enum Arrival {
    Control(Control),
    Whole(Message, Vec<Part>),
}

pub struct Wire {
    network: Network<Packet>,
    queues: Queues,
}

impl Wire {
    pub fn new(model: &Model) -> Result<Wire, String> {
        Ok(Wire {
            network: Network::new(&model.settings)?,
            queues: Queues::default(),
        })
    }

    pub fn save(&self) -> (Saved<Packet>, Queues) {
        (self.network.save(), self.queues.clone())
    }

    pub fn restore(
        model: &Model,
        (saved, queues): (Saved<Packet>, Queues),
        now: u64,
    ) -> Result<Wire, String> {
        let is_sound = |(&sender, messages): (&u32, &VecDeque<Outgoing>)| {
            sender < model.shape.nodes
                && !messages.is_empty()
                && messages.iter().all(|it| it.sent <= it.bytes.len() as u64)
        };
        let wire = Wire {
            network: Network::restore(&model.settings, &saved)?,
            queues,
        };
        let is_in_time = wire.queues.tick <= u64::MAX / 2
            && wire.next_time(model).is_none_or(|time| time >= now);
        let is_valid = is_in_time && wire.queues.outgoing.iter().all(is_sound);
        is_valid
            .then_some(wire)
            .ok_or_else(|| "an interface sends what it cannot".to_owned())
    }

    pub fn usage(&self) -> Usage {
        self.network.usage()
    }

    /// Of its next cycle, unless it is idle.
    pub fn next_time(&self, model: &Model) -> Option<u64> {
        (!self.network.is_idle() || !self.queues.outgoing.is_empty())
            .then(|| model.time_of(self.queues.tick))
    }

    fn wake(&mut self, model: &Model, time: u64) {
        if self.next_time(model).is_none() {
            self.queues.tick = self.queues.tick.max(model.first_tick_from(time));
        }
    }

    pub fn signal(
        &mut self,
        model: &Model,
        time: u64,
        from: u32,
        to: Option<u32>,
        control: Control,
    ) {
        self.wake(model, time);
        inject(&mut self.network, model, from, to, Packet::Control(control));
    }

    pub fn send(&mut self, model: &Model, time: u64, from: u32, message: Message, bytes: Vec<u8>) {
        self.wake(model, time);
        self.queues
            .outgoing
            .entry(from)
            .or_default()
            .push_back(Outgoing {
                message,
                bytes,
                sent: 0,
            });
    }

    /// One cycle of the network. It gives what has come to each node.
    pub fn step(&mut self, model: &Model, is_revoked: impl Fn(u32) -> bool) -> Vec<(u32, Arrival)> {
        let Wire {
            network,
            queues:
                Queues {
                    tick,
                    outgoing,
                    incoming,
                },
        } = self;
        outgoing.retain(|&sender, messages| {
            if let Some(mut next) =
                messages.pop_front_if(|_| network.queued(sender) < PACKETS_AHEAD)
            {
                let (offset, message) = (next.sent, next.message);
                next.sent = (offset + PAYLOAD_BYTES).min(next.bytes.len() as u64);
                let bytes = next.bytes[offset as usize..next.sent as usize].to_vec();
                let part = Part {
                    offset,
                    bytes,
                    is_spoilt: is_revoked(sender),
                };
                inject(
                    network,
                    model,
                    sender,
                    receiver(&message),
                    Packet::Data(message, part),
                );
                messages.extend((next.sent < next.bytes.len() as u64).then_some(next));
            }
            !messages.is_empty()
        });
        let mut arrivals = Vec::new();
        network.step(|node, packet| match packet {
            Packet::Control(control) => arrivals.push((node, Arrival::Control(control))),
            Packet::Data(message, part) => {
                let (bytes, parts) = incoming.entry((node, message.number)).or_default();
                *bytes = bytes.saturating_add(part.bytes.len() as u64);
                parts.push(part);
                if *bytes >= message.call.bytes() {
                    arrivals.push((node, Arrival::Whole(message, std::mem::take(parts))));
                    incoming.remove(&(node, message.number));
                }
            }
        });
        *tick += 1;
        arrivals
    }
}

/// `None` is all nodes.
fn receiver(message: &Message) -> Option<u32> {
    match message.call.request.op.exchange {
        Exchange::Put => Some(message.call.request.peer() as u32),
        Exchange::Get => Some(message.caller),
        _ => None,
    }
}

fn inject(
    network: &mut Network<Packet>,
    model: &Model,
    from: u32,
    to: Option<u32>,
    packet: Packet,
) {
    let flits = model.flits(if let Packet::Data(_, part) = &packet {
        part.bytes.len()
    } else {
        0
    });
    match to {
        Some(to) if to < model.shape.nodes => network.send(from, to, flits, packet),
        Some(_) => {}
        None => network.broadcast(from, 0..model.shape.nodes, flits, packet),
    }
}
