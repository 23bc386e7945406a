//! The accesses of the memory operators, from their issue to their replies.
//!
//! The cycle of a reply is known when its access is granted. So the grant fills the slots that the issue reserved,
//! and nothing is left to do while the access is in flight.

use std::collections::VecDeque;

use super::ring::{Clock, End};
use super::wheel::Wheel;
use crate::config::Circuit;
use crate::emulator::state::Access;
use crate::emulator::{HostIsFull, Jitter, Memory, OperatorState};
use crate::graph::Node;
use crate::operator::memory_port::{DONE, LENGTH, VALUE};
use crate::operator::{self, MAX_OUTPUTS, MemoryKind};
use crate::value::{ExceptionKind, ScalarType};

/// The bank of an access that competes with no other.
const NO_BANK: usize = usize::MAX;
/// In place of the cycle of a reply whose access is not yet granted.
const NOT_GRANTED: u64 = u64::MAX;

/// The addresses that an operator may reach.
#[derive(Clone, Copy)]
pub struct Window {
    pub checks_index: bool,
    element_bytes: u64,
    /// Where its address 0 is in the pages.
    origin: u64,
    /// A whole number of elements.
    bytes: u64,
}

impl Window {
    /// The element's place in the pages, or else what to raise for which address.
    #[inline(always)]
    pub fn locate(self, base: u64, index: u64) -> Result<u64, (ExceptionKind, u64)> {
        let address = base.wrapping_add(index.wrapping_mul(self.element_bytes));
        if address < self.bytes && address & (self.element_bytes - 1) == 0 {
            Ok(self.origin + address)
        } else {
            Err((ExceptionKind::MemoryFault, address))
        }
    }
}

pub struct Port {
    node: Node,
    kind: MemoryKind,
    element: ScalarType,
    pub window: Window,
    is_cached: bool,
    /// An address is in the bank `first_bank + (address >> bank_shift & bank_mask)`.
    first_bank: usize,
    bank_shift: u32,
    bank_mask: usize,
    latency: u64,
    /// The access that it asks for, and that one's bank. Most are granted in the cycle of their issue, and so never
    /// see `later`.
    oldest: Access,
    bank: usize,
    is_waiting: bool,
    later: VecDeque<Access>,
    /// A ring with the cycle of the reply for each access that may be in flight.
    replies: Box<[u64]>,
    next_issue: usize,
    next_grant: usize,
    last_reply: u64,
    /// For each output, the ends that fill its reserved slots.
    fills: [Box<[End]>; MAX_OUTPUTS],
}

impl Port {
    pub fn new(
        circuit: &Circuit,
        memory: &Memory,
        node: Node,
        operator: operator::Memory,
        replies: &[u64],
        fills: [Box<[End]>; MAX_OUTPUTS],
    ) -> Port {
        let (data, settings) = (&circuit.graph.nodes[node], circuit.fabric.memory);
        let (range, first_bank, bank_mask) = match data.scratchpad {
            Some(storage) => (memory.storages[storage].clone(), (settings.banks + storage.as_u32()) as usize, 0),
            None if memory.cache.is_some() => (0..memory.bytes, 0, settings.banks as usize - 1),
            None => (0..memory.bytes, NO_BANK, 0),
        };
        let element_bytes = operator.element.bytes() as u64;
        let mut ring = replies.to_vec();
        ring.resize(replies.len().max(settings.in_flight as usize), 0);
        Port {
            node,
            kind: operator.kind,
            element: operator.element,
            window: Window {
                checks_index: data.inputs[LENGTH] != crate::graph::Input::Unused,
                element_bytes,
                origin: range.start,
                bytes: (range.end - range.start) / element_bytes * element_bytes,
            },
            is_cached: !operator.scratchpad,
            first_bank,
            bank_shift: settings.bank_bytes.trailing_zeros(),
            bank_mask,
            latency: circuit.fabric.latency(data.operator).into(),
            oldest: Access::default(),
            bank: NO_BANK,
            is_waiting: false,
            later: VecDeque::with_capacity(ring.len()),
            next_issue: replies.len() % ring.len(),
            next_grant: replies.len() % ring.len(),
            last_reply: replies.last().copied().unwrap_or(0),
            replies: ring.into(),
            fills,
        }
    }

    #[inline(always)]
    pub fn is_connected(&self, output: u8) -> bool {
        !self.fills[usize::from(output)].is_empty()
    }

    #[inline(always)]
    pub fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    /// The first cycle in which one more access may be in flight.
    #[inline(always)]
    pub fn free_at(&self) -> u64 {
        self.replies[self.next_issue]
    }

    /// Writes the accesses that are in flight in `cycle` into `state`.
    pub fn read_out(&self, cycle: u64, state: &mut OperatorState) {
        state.waiting = self.is_waiting.then_some(self.oldest).into_iter().chain(self.later.iter().copied()).collect();
        state.replies = self.replies.iter().copied().filter(|&reply| reply > cycle && reply != NOT_GRANTED).collect();
        state.replies.sort_unstable();
    }

    #[inline(always)]
    fn after(&self, position: usize) -> usize {
        if position + 1 == self.replies.len() { 0 } else { position + 1 }
    }

    #[inline(always)]
    fn ask_for(&mut self, access: Access) {
        self.oldest = access;
        self.bank = match access.address {
            Some(address) => self.first_bank + ((address >> self.bank_shift) as usize & self.bank_mask),
            None => NO_BANK,
        };
    }

    /// The oldest access takes effect, and its replies set out.
    #[inline(always)]
    fn serve(&mut self, memory: &mut Memory, wheel: &mut Wheel, cycle: u64) -> Result<(), HostIsFull> {
        let (mut start, mut value) = (cycle, 0);
        if let Some(address) = self.oldest.address {
            value = self.take_effect(memory, address)?;
            memory.accesses += 1;
            if let (true, Some(cache)) = (self.is_cached, &mut memory.cache) {
                start = cache.access(address, self.kind.writes(), cycle);
            }
        }
        let reply = (start + self.latency).max(self.last_reply + 1);
        self.last_reply = reply;
        self.replies[self.next_grant] = reply;
        self.next_grant = self.after(self.next_grant);
        if self.oldest.address.is_some() {
            fill(&self.fills[usize::from(VALUE)], value, reply, wheel);
        }
        if self.oldest.sends_done {
            fill(&self.fills[usize::from(DONE)], 0, reply, wheel);
        }
        match self.later.pop_front() {
            Some(access) => self.ask_for(access),
            None => self.is_waiting = false,
        }
        Ok(())
    }

    #[inline(always)]
    fn take_effect(&self, memory: &mut Memory, address: u64) -> Result<u64, HostIsFull> {
        let (pages, Access { value, expected, .. }) = (&mut memory.pages, self.oldest);
        match self.kind {
            MemoryKind::Load | MemoryKind::LoadStream => Ok(pages.read(self.element, address)),
            MemoryKind::Store | MemoryKind::StoreStream => pages.write(self.element, address, value).map(|()| 0),
            MemoryKind::Atomic(atomic) => {
                let old = pages.read(self.element, address);
                pages.write(self.element, address, atomic.apply(self.element, old, value, expected)).map(|()| old)
            }
        }
    }
}

#[inline(always)]
fn fill(ends: &[End], value: u64, reply: u64, wheel: &mut Wheel) {
    for end in ends {
        let slot = end.slot();
        let before = slot.stamp();
        slot.value.set(value);
        let after = end.pass(slot, Clock::at(reply));
        if before.is_awaited() {
            wheel.wake(end.peer, after.cycle());
        }
    }
}

/// Who has a bank in a cycle.
#[derive(Clone, Copy)]
struct Claim {
    cycle: u64,
    port: u32,
}

pub struct Ports {
    /// In port order.
    pub all: Vec<Port>,
    /// Those with a waiting access, in port order.
    asking: Vec<u32>,
    claims: Vec<Claim>,
}

impl Ports {
    pub fn new(all: Vec<Port>, memory: &Memory) -> Ports {
        let claims = vec![Claim { cycle: u64::MAX, port: 0 }; memory.turns.len()];
        Ports { asking: Vec::with_capacity(all.len()), all, claims }
    }

    #[inline(always)]
    pub fn any_waiting(&self) -> bool {
        !self.asking.is_empty()
    }

    pub fn last_reply(&self) -> u64 {
        self.all.iter().map(|port| port.last_reply).max().unwrap_or(0)
    }

    #[inline(always)]
    pub fn issue(&mut self, number: usize, access: Access) {
        let port = &mut self.all[number];
        port.replies[port.next_issue] = NOT_GRANTED;
        port.next_issue = port.after(port.next_issue);
        if port.is_waiting {
            return port.later.push_back(access);
        }
        port.is_waiting = true;
        port.ask_for(access);
        let mut position = self.asking.len();
        self.asking.push(number as u32);
        while position > 0 && self.asking[position - 1] > number as u32 {
            self.asking.swap(position - 1, position);
            position -= 1;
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
        let asks = |port: &Port| !jitter.is_some_and(|jitter| jitter.stalls_access(port.node, cycle));
        for &number in &self.asking {
            let port = &self.all[number as usize];
            if let Some(claim) = self.claims.get_mut(port.bank).filter(|_| asks(port)) {
                // The first port from the one whose turn it is, or else the first of all.
                if claim.cycle != cycle || (claim.port + 1..=number).contains(&memory.turns[port.bank]) {
                    *claim = Claim { cycle, port: number };
                }
            }
        }
        let (mut kept, mut outcome) = (0, Ok(()));
        for position in 0..self.asking.len() {
            let number = self.asking[position];
            let port = &mut self.all[number as usize];
            if asks(port) {
                match self.claims.get(port.bank) {
                    Some(claim) if claim.port != number => memory.conflicts += 1,
                    claim => {
                        if claim.is_some() {
                            memory.turns[port.bank] = number + 1;
                        }
                        if port.serve(memory, wheel, cycle).is_err() {
                            outcome = Err((port.node, port.oldest.address.unwrap_or(0)));
                        }
                    }
                }
            }
            self.asking[kept] = number;
            kept += usize::from(port.is_waiting);
        }
        self.asking.truncate(kept);
        outcome
    }
}
