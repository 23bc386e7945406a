//! Brings the replies of the ports, and the tokens between tiles, into the vector engine's
//! channels.

use super::layout::{ChannelLayout, Layout, UnitLayout};
use super::timetable::{Event, Timetable};
use super::values::{Ring, Values};
use super::workspace::Channels;
use crate::machine::operator::memory_port::{DONE, VALUE};
use crate::sim::emulator::live::{Interfaces, Shared, TileChannels};
use crate::sim::emulator::ports::{Port, Replies, Reply};

/// Where every reply of one port goes.
#[derive(Clone, Copy)]
pub struct Outlet {
    /// The ring of `value`, or that of `done` if only that is sent with every reply. If there is
    /// neither, nothing reads this ring.
    ring: Ring,
    /// The bits of the reply's value that go into `ring`.
    mask: u64,
    /// The position of `ring` in `Layout::rings`, if it steers.
    steering_ring: Option<u32>,
    /// Whether `done` is connected, and `ring` is not its ring.
    pub sends_done_apart: bool,
}

impl Outlet {
    pub fn of_each_port(layout: &Layout, values: &mut Values) -> Vec<Outlet> {
        let units = layout.port_units.iter().map(|&unit| &layout.units[unit]);
        units.map(|unit| Outlet::of(unit, layout, values)).collect()
    }

    fn of(unit: &UnitLayout, layout: &Layout, values: &mut Values) -> Outlet {
        let [value, done] = [VALUE, DONE].map(|it| unit.outputs[usize::from(it)].ring);
        let number = value.or(done.filter(|_| !unit.is_stream()));
        let ring = number.map_or_else(|| values.add_unread_ring(), |it| layout.rings[it].ring);
        let steering = number.filter(|&it| !layout.rings[it].steers.is_empty());
        Outlet {
            ring,
            mask: if value.is_some() { u64::MAX } else { 0 },
            steering_ring: steering.map(|number| number as u32),
            sends_done_apart: done.is_some() && done != number,
        }
    }
}

/// The engine's side of the ports and of the tiles' interfaces, in one cycle.
pub struct Inlets<'a> {
    pub channels: Channels<'a>,
    pub outlets: &'a [Outlet],
    pub timetable: &'a mut Timetable,
    pub now: u64,
}

impl Replies for Inlets<'_> {
    #[inline(always)]
    fn send_reply(&mut self, port: &Port, reply: Reply) {
        let outlet = &self.outlets[port.number];
        if reply.sends_done & outlet.sends_done_apart {
            self.send_done(port.number, reply.cycle);
        }
        let Some(value) = reply.value else {
            return self.free_entry(port.number, reply.cycle);
        };
        if let Some(ring) = outlet.steering_ring {
            self.channels.watch(ring as usize, value & outlet.mask);
        }
        self.channels
            .values
            .operands()
            .push(outlet.ring, value & outlet.mask);
        let signalled_in = reply.cycle - 1;
        if signalled_in == self.now {
            self.channels.net.add_reply(port.number);
        } else {
            self.timetable
                .add_reply(port.number, signalled_in, self.now);
        }
    }
}

impl<'a> Inlets<'a> {
    /// Grants the accesses of a circuit that has too many ports for `Grants`.
    #[inline(never)]
    pub fn let_ports_grant(&mut self, shared: &mut Shared) {
        let now = self.now;
        if let Err(access) = shared.ports.grant(&mut shared.memory, self, now, None) {
            shared.run_out_of_memory(access, now);
        }
    }

    /// Gives the tiles' interfaces their turn.
    #[inline(never)]
    pub fn exchange(&mut self, interfaces: &mut Interfaces, shared: &mut Shared) {
        let now = self.now;
        interfaces.exchange_through(self, shared, now, None);
    }

    fn unit_of(&self, port: usize) -> &'a UnitLayout {
        let layout = self.channels.layout;
        &layout.units[layout.port_units[port]]
    }

    #[inline(never)]
    pub fn send_done(&mut self, port: usize, cycle: u64) {
        let unit = self.unit_of(port);
        let done = &unit.outputs[usize::from(DONE)];
        self.channels.push(done.ring.expect("it is connected"), 0);
        if unit.is_stream() {
            for channel in &self.channels.layout.channels[done.channels.clone()] {
                self.timetable
                    .add(cycle + channel.delay, Event::Arrival(channel.tokens));
            }
        }
    }

    /// The reply of an empty stream gives no signal, since it sends no value.
    #[cold]
    pub fn free_entry(&mut self, port: usize, cycle: u64) {
        let entries = self.unit_of(port).last;
        self.timetable.add(cycle, Event::Arrival(entries));
    }
}

impl TileChannels for Inlets<'_> {
    #[inline]
    fn take_outgoing(&mut self, crossing: usize, _: &mut Shared, _: u64) -> Option<u64> {
        let Channels {
            layout,
            net,
            values,
        } = &mut self.channels;
        let ChannelLayout { tokens, ring, .. } = layout.channels[layout.crossings[crossing].outbox];
        (net.count(tokens) != 0).then(|| {
            net.add_use(tokens.block(), tokens.bit());
            let front = values.positions.get(tokens.0);
            *values.word_at(layout.rings[ring].ring, front)
        })
    }

    fn backlog(&mut self, crossing: usize) -> u32 {
        let Channels {
            layout,
            net,
            values,
        } = &self.channels;
        let backlogs = layout.crossings[crossing].receivers.iter().map(|receiver| {
            let ChannelLayout { tokens, ring, .. } = layout.channels[receiver.channel];
            let at_start = values.words_from(layout.rings[ring].ring, tokens.0);
            let is_taken = net.used(tokens.block()) & tokens.bit() != 0;
            let held = u32::from(at_start) - u32::from(is_taken);
            held.saturating_sub(receiver.own_slots)
        });
        backlogs.max().unwrap_or(0)
    }

    fn deliver(&mut self, crossing: usize, value: u64, _: &mut Shared, cycle: u64) {
        let layout = self.channels.layout;
        for receiver in &layout.crossings[crossing].receivers {
            let channel = layout.channels[receiver.channel];
            self.channels.push(channel.ring, value);
            // Several tokens may come in one cycle, and a signal could stand for only one.
            self.timetable
                .add(cycle + 1, Event::Arrival(channel.tokens));
        }
    }

    fn answer(&mut self, port_number: usize, word: u64, shared: &mut Shared, cycle: u64) {
        shared.ports.get(port_number).answer(word, cycle + 1, self);
    }
}
