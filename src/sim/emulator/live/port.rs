//! The accesses of one memory operator, from their issue to their replies.
//!
//! The cycle of a reply is known when its access is granted. So the grant fills the slots that the issue reserved,
//! and nothing is left to do while the access is in flight.

use std::cell::Cell;

use super::effect::Effect;
use super::ring::Clock;
use super::unit::Fan;
use super::wheel::Wheel;
use crate::base::value::ScalarType;
use crate::machine::config::Circuit;
use crate::machine::graph::{Input, Node};
use crate::machine::operator::memory_port::{DONE, LENGTH, VALUE};
use crate::machine::operator::{self, MAX_OUTPUTS};
use crate::sim::emulator::state::Access;
use crate::sim::emulator::{HostIsFull, Memory, OperatorState};

/// In place of the cycle of a reply whose access is not yet granted.
pub const NOT_GRANTED: u64 = u64::MAX;
/// In place of the address of an empty stream's access.
const NOWHERE: u64 = u64::MAX;
/// Past the banks and the scratchpads of every fabric.
const NO_BANK: u64 = 1 << 40;

/// An [`Access`] in flight. Generated code issues by writing one.
#[derive(Clone, Default)]
pub struct LiveAccess {
    pub reply: Cell<u64>,
    pub address: Cell<u64>,
    pub value: Cell<u64>,
    pub expected: Cell<u64>,
    pub sends_done: Cell<bool>,
    pub next: Cell<*const LiveAccess>,
}

/// Invariant: `next_issue`, `next_grant` and every flight's `next` point into `flights`, which never grows.
pub struct Port {
    pub node: Node,
    /// Its place in port order.
    pub number: u32,
    /// What an issue sets in the mask of the ports that ask.
    pub bit: u64,
    /// Its accesses are served at their homes or by the interconnect, so it has no bit and no banks.
    pub is_remote: bool,
    pub effect: Effect,
    pub writes: bool,
    pub element: ScalarType,
    pub element_bytes: u64,
    pub checks_index: bool,
    /// Where its address 0 is in the pages, and how many bytes of whole elements it reaches from there.
    pub origin: u64,
    pub reach: u64,
    pub is_cached: bool,
    pub first_bank: u64,
    pub bank_shift: u32,
    bank_mask: u64,
    pub latency: u64,
    /// A ring with a place for each access that may be in flight.
    flights: Vec<LiveAccess>,
    pub next_issue: Cell<*const LiveAccess>,
    pub next_grant: Cell<*const LiveAccess>,
    pub last_reply: Cell<u64>,
    /// The last cycle in which it asked in vain, where its bit cannot say so.
    pub refused_in: Cell<u64>,
    /// For each connected output, the ends that fill its reserved slots.
    pub fills: [Option<Fan>; MAX_OUTPUTS],
}

impl Port {
    /// `replies` are the cycles in which its granted accesses are answered. `Ports::new` gives it its number and bit.
    pub fn new(
        circuit: &Circuit,
        memory: &Memory,
        node: Node,
        operator: operator::Memory,
        replies: &[u64],
        fills: [Option<Fan>; MAX_OUTPUTS],
    ) -> Port {
        let (data, settings) = (&circuit.graph.nodes[node], circuit.fabric.memory);
        let is_remote =
            circuit.is_remote(node) || matches!(data.operator, operator::Operator::Cluster(_));
        let (range, first_bank, bank_mask) = match data.scratchpad {
            Some(storage) => (
                memory.storages[storage].clone(),
                u64::from(settings.banks + storage.as_u32()),
                0,
            ),
            None if memory.cache.is_some() && !is_remote => {
                (0..memory.bytes, 0, u64::from(settings.banks) - 1)
            }
            None => (0..memory.bytes, NO_BANK, 0),
        };
        let (element_bytes, bank_shift) = (
            operator.element.bytes() as u64,
            settings.bank_bytes.trailing_zeros(),
        );
        let flights = vec![LiveAccess::default(); replies.len().max(settings.in_flight as usize)];
        for (place, flight) in flights.iter().enumerate() {
            flight.reply.set(replies.get(place).copied().unwrap_or(0));
            flight.next.set(&flights[(place + 1) % flights.len()]);
        }
        let next = std::ptr::from_ref(&flights[replies.len() % flights.len()]);
        Port {
            node,
            number: 0,
            bit: 0,
            is_remote,
            effect: Effect::of(operator),
            writes: operator.kind.writes(),
            element: operator.element,
            element_bytes,
            checks_index: data
                .inputs
                .get(LENGTH)
                .is_some_and(|length| *length != Input::Unused),
            origin: range.start,
            reach: (range.end - range.start) / element_bytes * element_bytes,
            is_cached: !operator.scratchpad && memory.cache.is_some(),
            first_bank,
            bank_shift,
            // Only `NOWHERE` has the top bit, and keeping that puts it past every bank.
            bank_mask: bank_mask | 1 << (63 - bank_shift),
            latency: circuit.fabric.latency(data.operator).into(),
            flights,
            next_issue: Cell::new(next),
            next_grant: Cell::new(next),
            last_reply: Cell::new(replies.last().copied().unwrap_or(0)),
            refused_in: Cell::new(u64::MAX),
            fills,
        }
    }

    #[inline(always)]
    fn to_issue(&self) -> &LiveAccess {
        // SAFETY: by the invariant.
        unsafe { &*self.next_issue.get() }
    }

    /// The oldest access that waits, if any does.
    #[inline(always)]
    pub fn to_grant(&self) -> &LiveAccess {
        // SAFETY: by the invariant.
        unsafe { &*self.next_grant.get() }
    }

    #[inline(always)]
    pub fn is_waiting(&self) -> bool {
        self.to_grant().reply.get() == NOT_GRANTED
    }

    /// The first cycle in which one more access may be in flight.
    #[inline(always)]
    pub fn free_at(&self) -> u64 {
        self.to_issue().reply.get()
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

    #[inline(always)]
    pub fn issue(
        &self,
        Access {
            address,
            value,
            expected,
            sends_done,
        }: Access,
    ) {
        let flight = self.to_issue();
        self.next_issue.set(flight.next.get());
        flight.reply.set(NOT_GRANTED);
        flight.address.set(address.unwrap_or(NOWHERE));
        flight.value.set(value);
        flight.expected.set(expected);
        flight.sends_done.set(sends_done);
    }

    /// Writes the accesses that are in flight in `cycle` into `state`.
    pub fn read_out(&self, cycle: u64, state: &mut OperatorState) {
        let is_older = |flight: &&LiveAccess| std::ptr::from_ref(*flight) >= self.next_issue.get();
        let (older, newer) = (
            self.flights.iter().filter(is_older),
            self.flights.iter().filter(|it| !is_older(it)),
        );
        for flight in older.chain(newer) {
            match flight.reply.get() {
                NOT_GRANTED => state.waiting.push(Access {
                    address: flight.address(),
                    value: flight.value.get(),
                    expected: flight.expected.get(),
                    sends_done: flight.sends_done.get(),
                }),
                reply if reply > cycle => state.replies.push(reply),
                _ => {}
            }
        }
    }

    pub fn has_banks(&self) -> bool {
        self.first_bank != NO_BANK
    }

    /// Counted from its first bank. It is one less than a power of two.
    pub fn last_bank(&self) -> u64 {
        self.bank_mask & !(1 << (63 - self.bank_shift))
    }

    /// The bank that its oldest waiting access asks for. It is past all banks if that competes with no other.
    #[inline(always)]
    pub fn bank(&self) -> usize {
        let bank =
            self.first_bank + (self.to_grant().address.get() >> self.bank_shift & self.bank_mask);
        usize::try_from(bank).unwrap_or(usize::MAX)
    }

    /// The oldest waiting access takes effect, and its replies set out.
    #[inline(always)]
    pub fn serve(
        &self,
        memory: &mut Memory,
        wheel: &mut Wheel,
        cycle: u64,
    ) -> Result<(), HostIsFull> {
        let flight = self.to_grant();
        let (value, start) = match flight.address.get() {
            NOWHERE => {
                std::hint::cold_path();
                (0, cycle)
            }
            _ => self.take_effect(flight, memory, cycle)?,
        };
        self.answer(value, start + self.latency, wheel);
        Ok(())
    }

    /// Gives the word of the reply, and the cycle from which the latency counts. The access must have an address.
    #[inline(always)]
    pub fn take_effect(
        &self,
        flight: &LiveAccess,
        memory: &mut Memory,
        cycle: u64,
    ) -> Result<(u64, u64), HostIsFull> {
        let address = flight.address.get();
        let value = self.effect.apply(&mut memory.pages, address, flight)?;
        memory.accesses += 1;
        let start = match &mut memory.cache {
            Some(cache) if self.is_cached => cache.access(address, self.writes, cycle),
            _ => cycle,
        };
        Ok((value, start))
    }

    /// Sends the replies to the oldest waiting access, after all earlier ones.
    #[inline(always)]
    pub fn answer(&self, value: u64, earliest: u64, wheel: &mut Wheel) {
        let (flight, reply) = (self.to_grant(), earliest.max(self.last_reply.get() + 1));
        if flight.address.get() != NOWHERE {
            fill(&self.fills[usize::from(VALUE)], value, reply, wheel);
        }
        if flight.sends_done.get() {
            fill(&self.fills[usize::from(DONE)], 0, reply, wheel);
        }
        flight.reply.set(reply);
        self.last_reply.set(reply);
        self.next_grant.set(flight.next.get());
    }

    /// The waiting access that has so many before it.
    #[inline]
    pub fn waiting(&self, before: usize) -> Option<&LiveAccess> {
        let (count, oldest) = (
            self.flights.len(),
            self.next_grant.get().addr() - self.flights.as_ptr().addr(),
        );
        let place = oldest / size_of::<LiveAccess>() + before;
        let flight = self
            .flights
            .get(if place < count { place } else { place - count })?;
        (before < count && flight.reply.get() == NOT_GRANTED).then_some(flight)
    }
}

impl LiveAccess {
    pub fn address(&self) -> Option<u64> {
        Some(self.address.get()).filter(|&address| address != NOWHERE)
    }
}

#[inline(always)]
fn fill(fan: &Option<Fan>, value: u64, reply: u64, wheel: &mut Wheel) {
    let Some(fan) = fan else { return };
    for end in fan.ends() {
        end.slot().value.set(value);
        end.pass_and_wake(Clock::at(reply), wheel);
    }
}
