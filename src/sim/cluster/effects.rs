//! Applies effects to the nodes: reads and writes their memories, and answers their operators.
//!
//! A message that has met a revoked buffer, at either end, writes nothing. The operator that called
//! for it raises an exception.

use super::event_queue::{Due, Origin};
use super::interconnect::Interconnect;
use super::messages::{Control, Destination, Effect, Event, Message, ReceivedMessage};
use crate::base::value::{Exchange, Mistake, Misuse};

/// The accelerators, as the interconnect sees them. Each method first runs its node up to `time`.
pub trait Nodes {
    fn read(&mut self, node: u32, time: u64, address: u64, bytes: u64) -> Result<Vec<u8>, Misuse>;
    fn write(&mut self, node: u32, time: u64, address: u64, bytes: &[u8]) -> Result<(), Misuse>;
    /// Answers the operator's oldest call.
    fn reply(&mut self, node: u32, time: u64, operator: u32, word: u64);
    fn raise(&mut self, node: u32, time: u64, operator: u32, misuse: Misuse);
}

impl Interconnect {
    /// Applies every effect that is due before the cycle `end`.
    pub fn affect(&mut self, end: u64, nodes: &mut impl Nodes) {
        while let Some(Due { time, node, entry }) = self.state.effects.pop_before(end) {
            self.state.note_activity(time);
            if node >= self.model.shape.nodes {
                continue;
            }
            match entry {
                Effect::Reply { operator, word } => nodes.reply(node, time, operator, word),
                Effect::Raise { operator, misuse } => nodes.raise(node, time, operator, misuse),
                Effect::Read { message, leaves } => {
                    if let Some(bytes) = self.read(node, time, &message, nodes) {
                        self.depart(node, leaves.max(time), Event::Send(message, bytes));
                    }
                }
                Effect::ReadBroadcast { message, leaves } => {
                    if let Some(bytes) = self.read(node, time, &message, nodes) {
                        self.depart(node, leaves.max(time), Event::Spread(message, bytes));
                    }
                }
                Effect::Write(received) => match self.write(node, time, &received, nodes) {
                    Ok(()) => self.confirm_write(node, time, &received, nodes),
                    Err(misuse) => self.raise_at_caller(time, &received.message, misuse),
                },
            }
        }
    }

    /// Reads a message's bytes from its sender, `node`. If that fails, its call raises.
    fn read(
        &mut self,
        node: u32,
        time: u64,
        message: &Message,
        nodes: &mut impl Nodes,
    ) -> Option<Vec<u8>> {
        let call = message.call;
        // The sender of a `get` is the remote node, from the point of view of the call.
        let address = if call.exchange() == Exchange::Get {
            call.remote_address()
        } else {
            call.local_address()
        };
        let read = nodes.read(node, time, address, call.bytes());
        if let Err(misuse) = read {
            self.raise_at_caller(time, message, misuse);
        }
        read.ok()
    }

    /// Hands bytes that have been read to the interface, which sends them at the time `leaves`.
    fn depart(&mut self, node: u32, leaves: u64, send: Event) {
        let events = &mut self.state.events;
        events.schedule(leaves, node, Origin::Memory, send);
    }

    fn write(
        &self,
        node: u32,
        time: u64,
        received: &ReceivedMessage,
        nodes: &mut impl Nodes,
    ) -> Result<(), Misuse> {
        let revoked = |owner: u32| Misuse(Mistake::Revoked, owner.into(), 0);
        let parts = &received.parts;
        if parts.iter().any(|part| part.is_from_revoked_buffer) {
            return Err(revoked(received.message.sender));
        }
        if self.state.interfaces[node as usize].is_revoked(&self.model, time) {
            return Err(revoked(node));
        }
        let address = match received.waiting {
            Some(own_call) => own_call.local_address(),
            None => received.message.call.remote_address(),
        };
        for part in parts {
            nodes.write(node, time, address.wrapping_add(part.offset), &part.bytes)?;
        }
        Ok(())
    }

    /// Ends the node's own call that waited for the bytes, or else acknowledges the `put`.
    fn confirm_write(
        &mut self,
        node: u32,
        time: u64,
        received: &ReceivedMessage,
        nodes: &mut impl Nodes,
    ) {
        let events = &mut self.state.events;
        if let Some(own_call) = received.waiting {
            nodes.reply(node, time, own_call.operator, 0);
            events.schedule(time, node, Origin::Memory, Event::Finish);
        } else {
            let caller = Destination::Node(received.message.caller);
            let acknowledge = Event::Signal(caller, Control::Acknowledge);
            let leaves = time + self.model.interface_delay;
            events.schedule(leaves, node, Origin::Memory, acknowledge);
        }
    }

    fn raise_at_caller(&mut self, time: u64, message: &Message, misuse: Misuse) {
        let operator = message.call.operator;
        let raise = Effect::Raise { operator, misuse };
        let raised_at = time + self.model.interface_delay;
        let effects = &mut self.state.effects;
        effects.schedule(raised_at, message.owner(), Origin::Memory, raise);
    }
}
