//! The accesses of the memory operators, from their issue to their replies.
//!
//! The cycle of a reply is known when its access is granted. So the grant fills the slots that the issue reserved,
//! and nothing is left to do while the access is in flight.

use super::effect::Effect;
use super::ring::Clock;
use super::unit::Fan;
use super::wheel::Wheel;
use crate::config::Circuit;
use crate::emulator::state::Access;
use crate::emulator::{HostIsFull, Jitter, Memory, OperatorState};
use crate::graph::{Input, Node};
use crate::operator::memory_port::{DONE, LENGTH, VALUE};
use crate::operator::{self, MAX_OUTPUTS};

/// The bank of an access that competes with no other.
const NO_BANK: usize = usize::MAX;
/// In place of the cycle of a reply whose access is not yet granted.
pub const NOT_GRANTED: u64 = u64::MAX;
/// In place of the address of an empty stream's access.
const NOWHERE: u64 = u64::MAX;

/// An [`Access`] in flight.
#[derive(Clone, Copy, Default)]
struct Flight {
    reply: u64,
    address: u64,
    /// The value to write, and the one that a `cas` expects.
    operands: [u64; 2],
    sends_done: bool,
}

pub struct Port {
    node: Node,
    effect: Effect,
    writes: bool,
    element_bytes: u64,
    pub checks_index: bool,
    /// Where its address 0 is in the pages, and how many bytes of whole elements it reaches from there.
    origin: u64,
    reach: u64,
    is_cached: bool,
    /// An address is in the bank `first_bank + (address >> bank_shift & bank_mask)`.
    first_bank: usize,
    bank_shift: u32,
    bank_mask: usize,
    /// The bank that it asks for.
    bank: usize,
    latency: u64,
    /// A ring with a place for each access that may be in flight.
    flights: Box<[Flight]>,
    next_issue: usize,
    next_grant: usize,
    waiting: usize,
    last_reply: u64,
    /// For each connected output, the ends that fill its reserved slots.
    fills: [Option<Fan>; MAX_OUTPUTS],
}

impl Port {
    /// `replies` are the cycles in which its granted accesses are answered.
    pub fn new(
        circuit: &Circuit,
        memory: &Memory,
        node: Node,
        operator: operator::Memory,
        replies: &[u64],
        fills: [Option<Fan>; MAX_OUTPUTS],
    ) -> Port {
        let (data, settings) = (&circuit.graph.nodes[node], circuit.fabric.memory);
        let (range, first_bank, bank_mask) = match data.scratchpad {
            Some(storage) => (memory.storages[storage].clone(), (settings.banks + storage.as_u32()) as usize, 0),
            None if memory.cache.is_some() => (0..memory.bytes, 0, settings.banks as usize - 1),
            None => (0..memory.bytes, NO_BANK, 0),
        };
        let element_bytes = operator.element.bytes() as u64;
        let mut flights: Vec<Flight> = replies.iter().map(|&reply| Flight { reply, ..Flight::default() }).collect();
        flights.resize(replies.len().max(settings.in_flight as usize), Flight::default());
        Port {
            node,
            effect: Effect::of(operator),
            writes: operator.kind.writes(),
            element_bytes,
            checks_index: data.inputs[LENGTH] != Input::Unused,
            origin: range.start,
            reach: (range.end - range.start) / element_bytes * element_bytes,
            is_cached: !operator.scratchpad,
            first_bank,
            bank_shift: settings.bank_bytes.trailing_zeros(),
            bank_mask,
            bank: NO_BANK,
            latency: circuit.fabric.latency(data.operator).into(),
            next_issue: replies.len() % flights.len(),
            next_grant: replies.len() % flights.len(),
            waiting: 0,
            last_reply: replies.last().copied().unwrap_or(0),
            flights: flights.into(),
            fills,
        }
    }

    /// The first cycle in which one more access may be in flight.
    #[inline(always)]
    pub fn free_at(&self) -> u64 {
        self.flights[self.next_issue].reply
    }

    /// The element's place in the pages, or else the address that strays.
    #[inline(always)]
    pub fn locate(&self, base: u64, index: u64) -> Result<u64, u64> {
        let address = base.wrapping_add(index.wrapping_mul(self.element_bytes));
        if address < self.reach && address & (self.element_bytes - 1) == 0 {
            Ok(self.origin + address)
        } else {
            Err(address)
        }
    }

    /// Writes the accesses that are in flight in `cycle` into `state`.
    pub fn read_out(&self, cycle: u64, state: &mut OperatorState) {
        let (newer, older) = self.flights.split_at(self.next_issue);
        for &Flight { reply, address, operands: [value, expected], sends_done } in older.iter().chain(newer) {
            if reply == NOT_GRANTED {
                state.waiting.push(Access {
                    address: (address != NOWHERE).then_some(address),
                    value,
                    expected,
                    sends_done,
                });
            } else if reply > cycle {
                state.replies.push(reply);
            }
        }
    }

    #[inline(always)]
    fn after(&self, position: usize) -> usize {
        if position + 1 == self.flights.len() { 0 } else { position + 1 }
    }

    #[inline(always)]
    fn bank_of(&self, address: u64) -> usize {
        if address == NOWHERE {
            NO_BANK
        } else {
            self.first_bank + ((address >> self.bank_shift) as usize & self.bank_mask)
        }
    }

    /// The oldest access takes effect, and its replies set out.
    #[inline(always)]
    fn serve(&mut self, memory: &mut Memory, wheel: &mut Wheel, cycle: u64) -> Result<(), HostIsFull> {
        let flight = &mut self.flights[self.next_grant];
        let mut reply = self.last_reply + 1;
        if flight.address == NOWHERE {
            reply = reply.max(cycle + self.latency);
        } else {
            let value = self.effect.apply(&mut memory.pages, flight.address, &flight.operands)?;
            memory.accesses += 1;
            let start = match &mut memory.cache {
                Some(cache) if self.is_cached => cache.access(flight.address, self.writes, cycle),
                _ => cycle,
            };
            reply = reply.max(start + self.latency);
            fill(&self.fills[usize::from(VALUE)], value, reply, wheel);
        }
        if flight.sends_done {
            fill(&self.fills[usize::from(DONE)], 0, reply, wheel);
        }
        flight.reply = reply;
        self.last_reply = reply;
        self.next_grant = self.after(self.next_grant);
        self.waiting -= 1;
        if self.waiting != 0 {
            self.bank = self.bank_of(self.flights[self.next_grant].address);
        }
        Ok(())
    }
}

#[inline(always)]
fn fill(fan: &Option<Fan>, value: u64, reply: u64, wheel: &mut Wheel) {
    for end in fan.iter().flat_map(Fan::ends) {
        let slot = end.slot();
        let before = slot.stamp();
        slot.value.set(value);
        let after = end.pass(slot, Clock::at(reply));
        if before.is_awaited() {
            wheel.wake(&end.peer, after.cycle());
        }
    }
}

/// The banks that are asked for, folded into 64 bits. Most cycles have no clash, and so need no arbitration.
#[derive(Clone, Copy, Default)]
struct Demand {
    asked: u64,
    clashes: u64,
}

impl Demand {
    #[inline(always)]
    fn add(&mut self, bank: usize) {
        let bit = u64::from(bank != NO_BANK) << (bank % 64);
        self.clashes |= self.asked & bit;
        self.asked |= bit;
    }
}

/// Who has a bank in a cycle.
#[derive(Clone, Copy)]
struct Claim {
    cycle: u64,
    port: usize,
}

pub struct Ports {
    /// In port order.
    pub all: Vec<Port>,
    /// A bit for each port with a waiting access.
    asking: Vec<u64>,
    any_waiting: bool,
    demand: Demand,
    claims: Vec<Claim>,
}

impl Ports {
    pub fn new(all: Vec<Port>, memory: &Memory) -> Ports {
        let claims = vec![Claim { cycle: u64::MAX, port: 0 }; memory.turns.len()];
        Ports { asking: vec![0; all.len().div_ceil(64)], all, any_waiting: false, demand: Demand::default(), claims }
    }

    #[inline(always)]
    pub fn any_waiting(&self) -> bool {
        self.any_waiting
    }

    pub fn last_reply(&self) -> u64 {
        self.all.iter().map(|port| port.last_reply).max().unwrap_or(0)
    }

    #[inline(always)]
    pub fn issue(&mut self, number: usize, Access { address, value, expected, sends_done }: Access) {
        let (port, address) = (&mut self.all[number], address.unwrap_or(NOWHERE));
        let (place, is_first) = (port.next_issue, port.waiting == 0);
        let flight = Flight { reply: NOT_GRANTED, address, operands: [value, expected], sends_done };
        (port.next_issue, port.waiting) = (port.after(place), port.waiting + 1);
        port.flights[place] = flight;
        if is_first {
            port.bank = port.bank_of(address);
            self.demand.add(port.bank);
            self.asking[number / 64] |= 1 << (number % 64);
            self.any_waiting = true;
        }
    }

    /// Grants one access at each bank. It fails with an operator and an address for which the host has no page.
    #[inline(always)]
    pub fn grant(
        &mut self,
        memory: &mut Memory,
        wheel: &mut Wheel,
        cycle: u64,
        jitter: Option<Jitter>,
    ) -> Result<(), (Node, u64)> {
        let has_clash = std::mem::take(&mut self.demand).clashes != 0;
        if has_clash {
            self.arbitrate(&memory.turns, cycle, jitter);
        }
        self.any_waiting = false;
        for (first, asking) in (0..).step_by(64).zip(&mut self.asking) {
            for number in ones(*asking).map(|bit| first + bit) {
                let port = &mut self.all[number];
                if is_stalled(port, cycle, jitter) {
                    // It asks again in the next cycle.
                } else if has_clash && self.claims.get(port.bank).is_some_and(|claim| claim.port != number) {
                    memory.conflicts += 1;
                } else {
                    if let Some(turn) = memory.turns.get_mut(port.bank) {
                        *turn = number as u32 + 1;
                    }
                    port.serve(memory, wheel, cycle).map_err(|_| (port.node, port.flights[port.next_grant].address))?;
                }
                if port.waiting == 0 {
                    *asking ^= 1 << (number % 64);
                } else {
                    self.demand.add(port.bank);
                    self.any_waiting = true;
                }
            }
        }
        Ok(())
    }

    /// Gives each bank to the first port from the one whose turn it is, or else to the first of all.
    #[inline(never)]
    fn arbitrate(&mut self, turns: &[u32], cycle: u64, jitter: Option<Jitter>) {
        for (first, &asking) in (0..).step_by(64).zip(&self.asking) {
            for number in ones(asking).map(|bit| first + bit) {
                let port = &self.all[number];
                if let Some(claim) = self.claims.get_mut(port.bank).filter(|_| !is_stalled(port, cycle, jitter))
                    && (claim.cycle != cycle || (claim.port + 1..=number).contains(&(turns[port.bank] as usize)))
                {
                    *claim = Claim { cycle, port: number };
                }
            }
        }
    }
}

#[inline(always)]
fn is_stalled(port: &Port, cycle: u64, jitter: Option<Jitter>) -> bool {
    jitter.is_some_and(|jitter| jitter.stalls_access(port.node, cycle))
}

/// The positions of the ones, from the lowest.
#[inline(always)]
fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}
