//! What the network interfaces do with their nodes' calls, and with what arrives from the wire.
//!
//! | call | protocol | the call is answered when |
//! | --- | --- | --- |
//! | `put` | data, then `Acknowledge` | its bytes have been read |
//! | `get` | `Fetch`, then data | its bytes have been written |
//! | `barrier`, `all_sum` | see `collectives` | the `Release` comes |
//! | `broadcast` | see `collectives` | its bytes have been read or written |
//!
//! A node's `put`s overlap. Its other calls are *blocking*: they are served one at a time, in
//! order. A node enters a `barrier` only when all of its `put`s are acknowledged, so every `put`
//! has been written by the time of the `Release`.

use super::event_queue::{Due, Origin};
use super::interconnect::Interconnect;
use super::interface::Departure;
use super::messages::{Call, Control, Destination, Effect, Event, Message, Part, ReceivedMessage};
use super::transport::{Arrival, Content};
use crate::base::value::Exchange;

impl Interconnect {
    /// Runs the interfaces and the network through the cycles before `end`.
    pub fn advance(&mut self, end: u64) {
        loop {
            let next_tick = self.transport.next_time(&self.model);
            let next_tick = next_tick.filter(|&time| time < end);
            // The events of a cycle come before its ticks, so those can carry what the events send.
            let events_end = next_tick.map_or(end, |time| time + 1);
            if let Some(Due { time, node, entry }) = self.state.events.pop_before(events_end) {
                self.handle(node, time, entry);
                self.state.note_activity(time);
            } else if let Some(time) = next_tick {
                self.tick(time);
                self.state.note_activity(time);
            } else {
                return;
            }
        }
    }

    fn tick(&mut self, time: u64) {
        let model = &self.model;
        let interfaces = &self.state.interfaces;
        let is_revoked = |node: u32| interfaces[node as usize].is_revoked(model, time);
        let through_interface = time + model.interface_delay;
        for Arrival { node, content } in self.transport.tick(model, is_revoked) {
            self.receive(node, through_interface, content);
        }
    }

    fn handle(&mut self, node: u32, time: u64, event: Event) {
        let Some(interface) = self.state.interfaces.get_mut(node as usize) else {
            return;
        };
        let model = &self.model;
        match event {
            Event::Signal(to, control) => self.transport.signal(model, time, node, to, control),
            Event::Send(message, bytes) => self.transport.send(model, time, node, message, bytes),
            Event::Call(call) if call.exchange() == Exchange::Put => {
                self.start_put(node, time, call);
            }
            Event::Call(call) => {
                interface.blocking_calls.push_back(call);
                self.try_to_start_blocking_call(node, time);
            }
            Event::Gather(report) => self.gather(node, time, report),
            Event::Spread(message, bytes) => self.spread(node, time, message, &bytes),
            Event::Finish => {
                interface.blocking_calls.pop_front();
                interface.has_started = false;
                self.try_to_start_blocking_call(node, time);
            }
        }
    }

    fn start_put(&mut self, node: u32, time: u64, call: Call) {
        let interface = &mut self.state.interfaces[node as usize];
        let answered_at = if call.is_onto_itself(node) {
            // Nothing is sent, but the reply must not overtake that of an earlier `put`.
            interface.pass_outward(&self.model, time, 0).reusable
        } else {
            interface.unacknowledged_puts = interface.unacknowledged_puts.saturating_add(1);
            self.start_message(node, time, node, call)
        };
        self.reply(node, answered_at, call, 0);
    }

    fn try_to_start_blocking_call(&mut self, node: u32, time: u64) {
        let interface = &mut self.state.interfaces[node as usize];
        let Some(call) = interface.oldest_blocking_call() else {
            return;
        };
        let waits_for_puts =
            call.exchange() == Exchange::Barrier && interface.unacknowledged_puts > 0;
        if interface.has_started || waits_for_puts {
            return;
        }
        interface.has_started = true;

        if call.exchange() != Exchange::Get {
            self.enter_collective(node, time, call);
        } else if call.is_onto_itself(node) {
            self.finish_blocking_call(node, time + self.model.interface_delay, call, 0);
        } else {
            let owner = Destination::Node(call.request.peer() as u32);
            self.signal(node, time, owner, Control::Fetch { caller: node, call });
        }
    }

    /// Starts a message out of the memory of `sender`. Returns when that node may change the bytes.
    pub(super) fn start_message(&mut self, sender: u32, time: u64, caller: u32, call: Call) -> u64 {
        let (message, departure) = self.new_message(sender, time, caller, call);
        let leaves = departure.leaves;
        self.schedule_effect(sender, departure.read, Effect::Read { message, leaves });
        departure.reusable
    }

    /// Numbers and counts a message, and books its way out of the memory of `sender`.
    pub(super) fn new_message(
        &mut self,
        sender: u32,
        time: u64,
        caller: u32,
        call: Call,
    ) -> (Message, Departure) {
        let state = &mut self.state;
        let message = Message {
            number: state.messages,
            sender,
            caller,
            call,
        };
        state.messages = state.messages.wrapping_add(1);
        state.bytes = state.bytes.saturating_add(call.bytes());

        let interface = &mut state.interfaces[sender as usize];
        let departure = interface.pass_outward(&self.model, time, call.bytes());
        (message, departure)
    }

    /// Acts on what has come from the wire, and is through the node's interface at `time`.
    fn receive(&mut self, node: u32, time: u64, content: Content) {
        let Some(interface) = self.state.interfaces.get_mut(node as usize) else {
            return;
        };
        match content {
            Content::Message(message, parts) => self.receive_message(node, time, message, parts),
            Content::Control(Control::Acknowledge) => {
                interface.unacknowledged_puts = interface.unacknowledged_puts.saturating_sub(1);
                self.try_to_start_blocking_call(node, time);
            }
            Content::Control(Control::Fetch { caller, call }) => {
                self.start_message(node, time, caller, call);
            }
            Content::Control(Control::Tree(signal)) => self.receive_tree_signal(node, time, signal),
            Content::Control(Control::Arrive { caller, call }) => {
                self.receive_flat_arrival(time, caller, call);
            }
            Content::Control(Control::Release { word }) => {
                self.receive_flat_release(node, time, word);
            }
        }
    }

    fn receive_message(&mut self, node: u32, time: u64, message: Message, parts: Vec<Part>) {
        let time = if message.is_copy_in_tree() {
            self.forward_broadcast(node, time, message, &parts)
        } else {
            time
        };
        let interface = &mut self.state.interfaces[node as usize];
        let waiting = match message.call.exchange() {
            Exchange::Put => None,
            // A flat broadcast goes to every node, but its root has the bytes already.
            Exchange::Broadcast if message.sender == node => return,
            _ => interface.oldest_blocking_call(),
        };
        let written_at = interface.pass_inward(&self.model, time, message.call.bytes());
        let received = ReceivedMessage {
            message,
            parts,
            waiting,
        };
        self.schedule_effect(node, written_at, Effect::Write(received));
    }

    /// Sends a control packet, which reaches the wire when it is through the node's interface.
    pub(super) fn signal(&mut self, node: u32, time: u64, to: Destination, control: Control) {
        let leaves = time + self.model.interface_delay;
        self.schedule_event(node, leaves, Event::Signal(to, control));
    }

    pub(super) fn finish_blocking_call(&mut self, node: u32, time: u64, call: Call, word: u64) {
        self.reply(node, time, call, word);
        self.schedule_event(node, time, Event::Finish);
    }

    fn reply(&mut self, node: u32, time: u64, call: Call, word: u64) {
        let operator = call.operator;
        self.schedule_effect(node, time, Effect::Reply { operator, word });
    }

    pub(super) fn schedule_event(&mut self, node: u32, time: u64, event: Event) {
        let events = &mut self.state.events;
        events.schedule(time, node, Origin::Interface, event);
    }

    pub(super) fn schedule_effect(&mut self, node: u32, time: u64, effect: Effect) {
        let effects = &mut self.state.effects;
        effects.schedule(time, node, Origin::Interface, effect);
    }
}
