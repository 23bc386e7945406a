//! Moves a circuit's tokens and registers from its live rings into the vector engine, and back.
//!
//! Invariant: a live circuit that has been taken in and given back holds the state that the
//! interpreter would have left. While the engine has it, its rings are out of date.

use super::layout::{ChannelLayout, Layout, Role, UnitLayout};
use super::net::{Counter, Net};
use super::simd::PIPE_CYCLES;
use super::streams::Streams;
use super::timetable::{Event, Timetable};
use super::values::Values;
use crate::sim::emulator::bits::set_bits;
use crate::sim::emulator::cases::{self, REGISTERS};
use crate::sim::emulator::live::{LiveChannel, LiveCircuit};
use crate::sim::emulator::token::Token;

pub struct Transfer<'a> {
    pub layout: &'a Layout,
    pub net: &'a mut Net,
    pub values: &'a mut Values,
    pub timetable: &'a mut Timetable,
    pub streams: &'a mut Streams,
    /// The next cycle to run.
    pub now: u64,
}

/// The channels of one output share a ring, but they hold different tokens. First tokens and soft
/// errors can do that, until those tokens have been taken.
pub struct ChannelsDiffer;

/// Taking a circuit in.
impl Transfer<'_> {
    /// No unit has a plan afterwards. The live circuit stays as it is, whether or not this fails.
    pub fn take_in(&mut self, live: &mut LiveCircuit) -> Result<(), ChannelsDiffer> {
        let channels = live.channels();
        self.take_values(&channels)?;
        self.net.clear();
        let mut last_arrival = 0;
        for (channel, layout) in channels.iter().zip(&self.layout.channels) {
            last_arrival = last_arrival.max(self.take_counts(channel, layout));
        }
        for gate in &self.layout.gates {
            self.net.add_tokens(gate.counter, 1);
        }
        for unit in &self.layout.units {
            self.take_unit(unit, live);
        }
        for unit in self.layout.segmented_units() {
            self.streams
                .take_in(unit, &mut live.shared.ports, self.values);
        }
        // The engine forgets when a token arrived, and the run cannot end before that.
        live.shared.busy_until = live.shared.busy_until.max(last_arrival);
        Ok(())
    }

    /// Writes the tokens of each channel into its ring, so that the last is just before the tail.
    fn take_values(&mut self, channels: &[LiveChannel]) -> Result<(), ChannelsDiffer> {
        // How many words before the tail of each ring have been written.
        let mut written = vec![0; self.layout.rings.len()];
        for (channel, layout) in channels.iter().zip(&self.layout.channels) {
            let ring = self.layout.rings[layout.ring].ring;
            let count = channel.taking_end.token_count() as u8;
            let tail = self.values.tail(ring);
            let front = tail.wrapping_sub(count) & ring.wrap;
            self.values.positions.set(layout.tokens.0, front);
            for (slot, distance) in channel.taking_end.slots().zip((1..=count).rev()) {
                let value = slot.value.get();
                let word = self.values.word_at(ring, tail.wrapping_sub(distance));
                if distance <= written[layout.ring] && *word != value {
                    return Err(ChannelsDiffer);
                }
                *word = value;
                if !self.layout.rings[layout.ring].steers.is_empty() {
                    *self.values.last_truth(ring) = u64::from(value != 0);
                    // No token is at the tail, so this rules no change out.
                    *self.values.last_change(ring) = tail.into();
                }
            }
            written[layout.ring] = count.max(written[layout.ring]);
        }
        Ok(())
    }

    /// Returns the cycle in which the channel's last token arrives, or 0 if it has none.
    fn take_counts(&mut self, channel: &LiveChannel, layout: &ChannelLayout) -> u64 {
        let mut free_slots = layout.capacity;
        let mut last_arrival = 0;
        let stamps = channel.taking_end.slots().map(|slot| slot.stamp());
        for stamp in stamps.take_while(|stamp| stamp.is_occupied()) {
            free_slots -= 1;
            if !stamp.is_reserved() {
                self.add_token(layout.tokens, stamp.cycle());
                last_arrival = last_arrival.max(stamp.cycle());
            }
        }
        if let Some((slots, end)) = layout.slots.zip(channel.sending_end) {
            self.net.add_tokens(slots, free_slots);
            let opens = end.slot().stamp().cycle();
            if free_slots > 0 && opens > self.now {
                self.net.set_closed(slots, true);
                self.timetable.add(opens, Event::Opening(slots));
            }
        }
        last_arrival
    }

    fn add_token(&mut self, counter: Counter, arrives: u64) {
        if arrives <= self.now {
            self.net.add_tokens(counter, 1);
        } else {
            self.timetable.add(arrives, Event::Arrival(counter));
        }
    }

    fn take_unit(&mut self, layout: &UnitLayout, live: &LiveCircuit) {
        let unit = &*layout.unit;
        for (input, end) in unit.inputs.iter().enumerate() {
            if unit.has_kept_word[input] {
                self.values
                    .write(layout.operands[input], end.slot().value.get());
            }
        }
        if cases::has_state(unit.operator) {
            for (register, word) in REGISTERS.into_iter().zip(layout.registers) {
                self.values.write(word, register.of(unit).get());
            }
        }
        let Some(own) = layout.own else {
            return;
        };
        if unit.has_port() {
            let port = live.shared.ports.get(unit.port);
            let mut free_entries = port.capacity - (port.issued() - port.answered());
            for reply in port.replies_after(self.now) {
                self.add_token(own, reply);
                free_entries -= 1;
            }
            self.net.add_tokens(own, free_entries as u8);
        } else {
            self.add_token(own, unit.registers.free_at.get());
        }
    }
}

/// What is still to happen to the counters, in sorted lists of counters and cycles.
struct Future {
    arrivals: Vec<(Counter, u64)>,
    openings: Vec<(Counter, u64)>,
}

/// Returns the entries of a sorted list that are for one counter.
fn entries_for(list: &[(Counter, u64)], counter: Counter) -> &[(Counter, u64)] {
    let start = list.partition_point(|&(it, _)| it < counter);
    let length = list[start..]
        .iter()
        .take_while(|&&(it, _)| it == counter)
        .count();
    &list[start..start + length]
}

/// Giving it back.
impl Transfer<'_> {
    /// No unit is scheduled afterwards.
    pub fn give_back(&mut self, live: &mut LiveCircuit) {
        let future = self.take_future(live);
        let mut tokens = Vec::new();
        for (channel, layout) in live.channels().iter().zip(&self.layout.channels) {
            self.list_tokens(layout, &future, &mut tokens);
            let mut reserved = 0;
            let mut opens = 0;
            if let Some(slots) = layout.slots {
                reserved = usize::from(layout.capacity - self.net.count(slots)) - tokens.len();
                opens = entries_for(&future.openings, slots)
                    .first()
                    .map_or(0, |it| it.1);
            }
            channel.refill(&tokens, reserved, opens);
        }
        for unit in self.layout.segmented_units() {
            let replies = entries_for(&future.arrivals, unit.last);
            let replies: Vec<u64> = replies.iter().map(|&(_, cycle)| cycle).collect();
            self.streams
                .give_back(unit, &replies, &mut live.shared.ports, self.values);
        }
        if let Some(interfaces) = &mut live.interfaces {
            interfaces.recount();
        }
        for layout in &self.layout.units {
            let unit = &*layout.unit;
            if cases::has_state(unit.operator) {
                for (register, word) in REGISTERS.into_iter().zip(layout.registers) {
                    register.of(unit).set(self.values.read(word));
                }
            }
            if let Some(timer) = layout.own.filter(|_| !unit.has_port())
                && let [(_, free_at)] = entries_for(&future.arrivals, timer)
            {
                unit.registers.free_at.set(*free_at);
            }
        }
    }

    /// Empties the timetable, and follows every token that is on its way to its last counter.
    fn take_future(&mut self, live: &LiveCircuit) -> Future {
        let mut arrivals = self.tokens_in_pipes();
        let mut openings = Vec::new();
        let last_reply = live
            .shared
            .ports
            .last_reply()
            .max(self.streams.last_reply());
        for (cycle, event) in self.timetable.take_all(self.now, last_reply) {
            match event {
                Event::Arrival(counter) => arrivals.push((counter, cycle)),
                Event::Opening(counter) => openings.push((counter, cycle)),
                Event::Configuration(_) => {}
                Event::Reply(port) => {
                    let unit = &self.layout.units[self.layout.port_units[port]];
                    arrivals.push((unit.last, cycle + 1));
                    for channel in unit.channels_of_every_reply() {
                        let ChannelLayout { tokens, delay, .. } = self.layout.channels[channel];
                        arrivals.push((tokens, cycle + 1 + delay));
                    }
                }
            }
        }
        for (counter, cycle) in &mut arrivals {
            while let Role::Relay { onward } = self.layout.role(*counter) {
                *counter = onward;
                *cycle += PIPE_CYCLES;
            }
        }
        arrivals.sort_unstable();
        openings.sort_unstable();
        Future { arrivals, openings }
    }

    /// Returns the counter and the cycle of arrival of each token in a pipe or at a relay.
    fn tokens_in_pipes(&self) -> Vec<(Counter, u64)> {
        let mut arrivals = Vec::new();
        for (number, block) in self.net.blocks.iter().enumerate() {
            for (index, &pipe) in block.bytes.pipes.0.iter().enumerate() {
                for bit in set_bits((pipe << 1).into()) {
                    let arrives = self.now + PIPE_CYCLES - bit as u64;
                    arrivals.push((Counter::at(number, index), arrives));
                }
            }
            let relays = block.able & !block.operators;
            for index in set_bits(relays & !block.empty) {
                arrivals.push((Counter::at(number, index), self.now));
            }
        }
        arrivals
    }

    /// Replaces the contents of `tokens` with those of a channel. The ones that have arrived are
    /// dated cycle 0, because `Shared::busy_until` has taken note of them.
    fn list_tokens(&mut self, layout: &ChannelLayout, future: &Future, tokens: &mut Vec<Token>) {
        let ring = self.layout.rings[layout.ring].ring;
        let arrived = std::iter::repeat_n(0, self.net.count(layout.tokens).into());
        let to_come = entries_for(&future.arrivals, layout.tokens)
            .iter()
            .map(|it| it.1);
        let mut position = self.values.positions.get(layout.tokens.0);
        tokens.clear();
        for arrives in arrived.chain(to_come) {
            let value = *self.values.word_at(ring, position);
            tokens.push(Token { value, arrives });
            position = position.wrapping_add(1);
        }
        debug_assert_eq!(position & ring.wrap, self.values.tail(ring));
    }
}
