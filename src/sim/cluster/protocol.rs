//! What the network interfaces do with calls and with what arrives.
//!
//! A node's `put`s overlap. Its other calls are served one at a time. Node 0's interface gathers the collectives.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Interconnect;
use super::event_queue::Planner;
use super::messages::{Call, Control, Effect, Event, Message, Part};
use super::model::{Model, Transfer};
use super::transport::Arrival;
use crate::base::value::{Exchange, Request};

const GATHERER: u32 = 0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interface {
    /// Its calls other than `put`, oldest first, and whether the oldest is under way.
    blocking: VecDeque<Call>,
    has_started: bool,
    unacknowledged: u64,
    /// Its call of the present collective, once the gatherer has heard of it.
    gathered: Option<Call>,
    /// When the DMA engine and the copying processor of each direction are free.
    outward: [u64; 2],
    inward: [u64; 2],
    pub revoked_at: Option<u64>,
}

impl Interface {
    pub fn waiting(&self) -> Option<Call> {
        self.blocking.front().copied()
    }

    /// A staged transfer goes through the interface's own buffer, which no one else can take away.
    pub fn is_revoked(&self, model: &Model, time: u64) -> bool {
        model.shape.transfer != Transfer::Staged
            && self.revoked_at.is_some_and(|revoked_at| revoked_at <= time)
    }
}

impl Interconnect {
    /// Runs the interfaces and the network through the cycles before `end`.
    pub fn advance(&mut self, end: u64) {
        loop {
            let tick = self.wire.next_time(&self.model).filter(|&time| time < end);
            let time = if let Some((time, node, event)) =
                self.plans.events.take_before(tick.map_or(end, |it| it + 1))
            {
                self.handle(node, time, event);
                time
            } else if let Some(time) = tick {
                let (model, interfaces) = (&self.model, &self.plans.interfaces);
                for (node, arrival) in self.wire.step(model, |node| {
                    interfaces[node as usize].is_revoked(model, time)
                }) {
                    self.receive(node, time + self.model.interface, arrival);
                }
                time
            } else {
                return;
            };
            self.plans.busy_until = self.plans.busy_until.max(time + 1);
        }
    }

    fn handle(&mut self, node: u32, time: u64, event: Event) {
        let Some(interface) = self.plans.interfaces.get_mut(node as usize) else {
            return;
        };
        match event {
            Event::Signal(to, control) => self.wire.signal(&self.model, time, node, to, control),
            Event::Send(message, bytes) => self.wire.send(&self.model, time, node, message, bytes),
            Event::Call(call) if call.request.op.exchange == Exchange::Put => {
                self.put(node, time, call)
            }
            Event::Call(call) => {
                interface.blocking.push_back(call);
                self.start(node, time);
            }
            Event::Finish => {
                (_, interface.has_started) = (interface.blocking.pop_front(), false);
                self.start(node, time);
            }
        }
    }

    fn put(&mut self, node: u32, time: u64, call: Call) {
        let done = if call.is_onto_itself(node) {
            // Its reply must still not overtake an earlier one.
            self.way_out(node, time, 0).2
        } else {
            let unacknowledged = &mut self.plans.interfaces[node as usize].unacknowledged;
            *unacknowledged = unacknowledged.saturating_add(1);
            self.dispatch(node, time, node, call)
        };
        self.reply(node, done, call, 0);
    }

    fn start(&mut self, node: u32, time: u64) {
        let interface = &mut self.plans.interfaces[node as usize];
        let Some(call) = interface.waiting().filter(|_| !interface.has_started) else {
            return;
        };
        let (to, control) = match call.request.op.exchange {
            Exchange::Barrier if interface.unacknowledged > 0 => return,
            Exchange::Get if call.is_onto_itself(node) => {
                interface.has_started = true;
                return self.finish(node, time + self.model.interface, call, 0);
            }
            Exchange::Get => (call.request.peer() as u32, Control::Fetch(node, call)),
            _ => (GATHERER, Control::Arrive(node, call)),
        };
        interface.has_started = true;
        self.signal(node, time, Some(to), control);
    }

    /// Starts a message on its way, and gives the time at which all its bytes have been read.
    fn dispatch(&mut self, sender: u32, time: u64, caller: u32, call: Call) -> u64 {
        let message = Message {
            number: self.plans.messages,
            sender,
            caller,
            call,
        };
        self.plans.messages = self.plans.messages.wrapping_add(1);
        self.plans.bytes = self.plans.bytes.saturating_add(call.bytes());
        let (read, leaves, done) = self.way_out(sender, time, call.bytes());
        self.plans.effects.plan(
            read,
            sender,
            Planner::Interface,
            Effect::Read { message, leaves },
        );
        done
    }

    /// When bytes are taken from the node's memory, when they go on the wire, and when the node may change them.
    fn way_out(&mut self, node: u32, time: u64, bytes: u64) -> (u64, u64, u64) {
        let (model, [dma, copy]) = (
            &self.model,
            &mut self.plans.interfaces[node as usize].outward,
        );
        let soonest = time + model.interface;
        if model.shape.transfer == Transfer::Direct {
            return (soonest, soonest, model.reading.pass(dma, soonest, bytes));
        }
        let pinned = model.dma.pass(dma, time, bytes);
        let ready = if model.shape.transfer == Transfer::Staged {
            model.copy.pass(copy, pinned, bytes)
        } else {
            pinned
        };
        (
            pinned.max(soonest),
            ready + model.interface,
            pinned.max(soonest),
        )
    }

    /// `time` is when it is through the interface.
    fn receive(&mut self, node: u32, time: u64, arrival: Arrival) {
        let Some(interface) = self.plans.interfaces.get_mut(node as usize) else {
            return;
        };
        match arrival {
            Arrival::Whole(message, parts) => self.land(node, time, message, parts),
            Arrival::Control(Control::Acknowledge) => {
                interface.unacknowledged = interface.unacknowledged.saturating_sub(1);
                self.start(node, time);
            }
            Arrival::Control(Control::Fetch(caller, call)) => {
                _ = self.dispatch(node, time, caller, call)
            }
            Arrival::Control(Control::Arrive(caller, call)) => self.gather(time, caller, call),
            Arrival::Control(Control::Release(word)) => {
                let Some(call) = interface.waiting() else {
                    return;
                };
                let done = match call.request.op.exchange {
                    Exchange::Broadcast if call.request.peer() == u64::from(node) => {
                        self.dispatch(node, time, node, call)
                    }
                    Exchange::Broadcast => return,
                    _ => time,
                };
                self.finish(node, done, call, word);
            }
        }
    }

    fn land(&mut self, node: u32, mut time: u64, message: Message, parts: Vec<Part>) {
        let (model, interface) = (&self.model, &mut self.plans.interfaces[node as usize]);
        let waiting = match message.call.request.op.exchange {
            Exchange::Put => None,
            Exchange::Broadcast if message.sender == node => return,
            _ => interface.waiting(),
        };
        let ([dma, copy], bytes) = (&mut interface.inward, message.call.bytes());
        if model.shape.transfer == Transfer::Staged {
            time = model.copy.pass(copy, time, bytes);
        }
        if model.shape.transfer != Transfer::Direct {
            time = model.dma.pass(dma, time, bytes);
        }
        self.plans.effects.plan(
            time,
            node,
            Planner::Interface,
            Effect::Write {
                message,
                parts,
                waiting,
            },
        );
    }

    fn gather(&mut self, time: u64, caller: u32, call: Call) {
        let interfaces = &mut self.plans.interfaces;
        interfaces
            .get_mut(caller as usize)
            .into_iter()
            .for_each(|interface| interface.gathered = Some(call));
        let Some(calls) = interfaces
            .iter()
            .map(|interface| interface.gathered)
            .collect::<Option<Vec<_>>>()
        else {
            return;
        };
        interfaces
            .iter_mut()
            .for_each(|interface| interface.gathered = None);
        match Request::meet(&calls.iter().map(|call| call.request).collect::<Vec<_>>()) {
            Some(Ok(word)) => self.signal(GATHERER, time, None, Control::Release(word)),
            Some(Err((node, misuse))) => {
                let raise = Effect::Raise {
                    operator: calls[node].operator,
                    misuse,
                };
                self.plans
                    .effects
                    .plan(time, node as u32, Planner::Interface, raise);
            }
            None => {}
        }
    }

    fn signal(&mut self, node: u32, time: u64, to: Option<u32>, control: Control) {
        self.plans.events.plan(
            time + self.model.interface,
            node,
            Planner::Interface,
            Event::Signal(to, control),
        );
    }

    fn finish(&mut self, node: u32, time: u64, call: Call, word: u64) {
        self.reply(node, time, call, word);
        self.plans
            .events
            .plan(time, node, Planner::Interface, Event::Finish);
    }

    fn reply(&mut self, node: u32, time: u64, call: Call, word: u64) {
        self.plans.effects.plan(
            time,
            node,
            Planner::Interface,
            Effect::Reply {
                operator: call.operator,
                word,
            },
        );
    }
}
