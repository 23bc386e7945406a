//! What is to happen in the net in later cycles, apart from the tokens in its pipes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::net::Counter;
use crate::sim::emulator::bits::set_bits;

/// The wheel holds the replies of so many coming cycles.
const WHEEL_CYCLES: u64 = 2048;

/// Something rare, which happens at the start of a cycle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    /// A counter gets a token.
    Arrival(Counter),
    /// A counter is no longer closed.
    Opening(Counter),
    /// The unit with this number is configured.
    Configuration(usize),
    /// The port with this number gives its signal.
    Reply(usize),
}

type Wheel = [u64; WHEEL_CYCLES as usize];

pub struct Timetable {
    /// For each coming cycle, a bit for each of the first 64 ports that signals in it.
    first_wheel: Box<Wheel>,
    /// The same for each further 64 ports.
    other_wheels: Vec<Wheel>,
    pub port_words: usize,
    events: BinaryHeap<Reverse<(u64, Event)>>,
    /// The cycle of the first event, or `u64::MAX`.
    next_event: u64,
}

impl Timetable {
    pub fn new(port_count: usize) -> Timetable {
        let port_words = port_count.div_ceil(64);
        Timetable {
            first_wheel: Box::new([0; _]),
            other_wheels: vec![[0; _]; port_words.saturating_sub(1)],
            port_words,
            events: BinaryHeap::new(),
            next_event: u64::MAX,
        }
    }

    #[cold]
    #[inline(never)]
    pub fn add(&mut self, cycle: u64, event: Event) {
        self.events.push(Reverse((cycle, event)));
        self.next_event = self.next_event.min(cycle);
    }

    /// Removes an event that is due in the cycle `now`.
    #[inline(always)]
    pub fn take_due(&mut self, now: u64) -> Option<Event> {
        if self.next_event > now {
            return None;
        }
        let Reverse((_, event)) = self.events.pop()?;
        self.next_event = self.events.peek().map_or(u64::MAX, |it| it.0.0);
        Some(event)
    }

    #[inline(always)]
    fn word(&mut self, cycle: u64, port_word: usize) -> &mut u64 {
        let wheel = match port_word {
            0 => &mut *self.first_wheel,
            _ => &mut self.other_wheels[port_word - 1],
        };
        &mut wheel[(cycle % WHEEL_CYCLES) as usize]
    }

    /// Lets a port signal in `cycle`, which is later than `now`.
    #[inline(always)]
    pub fn add_reply(&mut self, port: usize, cycle: u64, now: u64) {
        if cycle - now < WHEEL_CYCLES {
            *self.word(cycle, port / 64) |= 1 << (port % 64);
        } else {
            self.add(cycle, Event::Reply(port));
        }
    }

    /// Removes the signals of 64 ports in the cycle `now`.
    #[inline(always)]
    pub fn take_replies(&mut self, now: u64, port_word: usize) -> u64 {
        std::mem::take(self.word(now, port_word))
    }

    /// Returns the events that are to come.
    pub fn events(&self) -> impl Iterator<Item = (u64, Event)> {
        self.events.iter().map(|&Reverse(it)| it)
    }

    /// Returns the first cycle from `now` on in which anything is due, or a sooner one. It is at
    /// most `limit`, unless that is past.
    pub fn next_due(&mut self, now: u64, limit: u64) -> u64 {
        let limit = limit.min(self.next_event).min(now + WHEEL_CYCLES).max(now);
        let has_reply =
            |&cycle: &u64| (0..self.port_words).any(|word| *self.word(cycle, word) != 0);
        (now..limit).find(has_reply).unwrap_or(limit)
    }

    /// Removes everything, and returns it as events with their cycles. No port signals in the cycle
    /// `last_reply` or later.
    pub fn take_all(&mut self, now: u64, last_reply: u64) -> Vec<(u64, Event)> {
        let mut events: Vec<_> = self.events.drain().map(|Reverse(it)| it).collect();
        self.next_event = u64::MAX;
        for cycle in now..last_reply.min(now + WHEEL_CYCLES) {
            for word in 0..self.port_words {
                let ports = set_bits(self.take_replies(cycle, word));
                events.extend(ports.map(|bit| (cycle, Event::Reply(64 * word + bit))));
            }
        }
        events
    }
}
