//! The accesses of one memory operator, from their issue to their replies.
//!
//! An *issue* adds an access to the port's ring, and its operator reserves a slot for the reply in
//! each channel that will get one. The access then *waits* until its bank grants it. The *grant*
//! carries it out, and at that point the cycle of the reply is known. So the grant also sends the
//! reply, dated with that cycle, and the port has nothing left to do while it is on its way.
//!
//! A cluster operator has a port too. Its calls wait there until the interconnect answers them.

use std::cell::Cell;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashSet;

use super::access::{LiveAccess, NO_ADDRESS};
use super::banks::Banks;
use super::effect::Effect;
use super::numbered::Numbered;
use super::packer::Packer;
use super::verdict::Verdict;
use crate::base::value::ScalarType;
use crate::machine::config::Circuit;
use crate::machine::graph::{Graph, Input, Node, NodeData, Storage};
use crate::machine::operator::memory_port::LENGTH;
use crate::machine::operator::{self, Operator};
use crate::sim::emulator::memory::{Adders, Element, HostIsFull, Memory};
use crate::sim::emulator::state::{Access, OperatorState, PackedWord};

/// The tokens that one access sends.
#[derive(Clone, Copy)]
pub struct Reply {
    /// The token for the output `value`. An empty stream's access has none.
    pub value: Option<u64>,
    pub sends_done: bool,
    /// The cycle in which the tokens leave the port. It is later than the current one.
    pub cycle: u64,
}

/// Puts replies into the slots that were reserved for them. Each engine has channels of its own.
pub trait Replies {
    fn send_reply(&mut self, port: &Port, reply: Reply);
}

/// The fields that every access uses come first, so that they share few of the host's cache lines.
#[repr(C, align(64))]
pub struct Port {
    /// The waiting accesses.
    accesses: Numbered<LiveAccess>,
    /// How many accesses have been issued.
    issued: Cell<u64>,
    /// How many have been answered. For a queued port, this is `OperatorState::left_queue`.
    answered: Cell<u64>,
    pub banks: Banks,
    /// Its position in port order.
    pub number: usize,
    pub writes: bool,
    pub is_cached: bool,
    pub adder_use: AdderUse,
    /// Whether the operator's input `length` is connected.
    pub checks_index: bool,
    /// Whether it skips an element that is out of bounds, in place of raising.
    pub skips: bool,
    pub element: ScalarType,
    pub(super) element_bytes: u64,
    /// Where the port's address 0 lies in the pages. A scratchpad starts at its own address 0.
    pub(super) origin: u64,
    /// The size of the port's address space in bytes, rounded down to whole elements.
    pub(super) size: u64,
    /// What an issue sets in the masks of `Ports`.
    pub(super) request_bit: u64,
    pub(super) wakes: u64,
    pub latency: u64,
    /// The cycles of the latest replies, by the numbers of their accesses.
    replies: Numbered<Cell<u64>>,
    /// The cycle of the reply to the access that was granted last.
    pub last_reply: Cell<u64>,
    /// The accesses that have been carried out in memory, for profiles.
    pub carried_out: Cell<u64>,
    pub effect: Effect,
    pub packer: Packer,
    /// What its queue last decided about its next access.
    pub verdict: Cell<Verdict>,
    pub node: Node,
    /// Its accesses are served at their home tiles or by the interconnect, so it has no banks.
    pub is_remote: bool,
    /// Whether the operator is a packed stream. Only then is `packer` used.
    is_packed: bool,
    /// Whether the operator has a place in a load-store queue.
    pub is_queued: bool,
    pub is_announce: bool,
    /// How many accesses may be in flight.
    pub capacity: u64,
    scratchpad: Option<Storage>,
    /// The cycles that its accesses have waited for adders, for profiles. The sum wraps.
    pub adder_wait: Cell<u64>,
}

/// What a port's accesses have to do with the float adders of the banks and scratchpads.
#[derive(Clone, Copy, PartialEq)]
pub enum AdderUse {
    /// No float atomic of the circuit can reach the port's elements.
    None,
    /// They wait for unfinished additions to their elements.
    Waits,
    /// They are float atomics.
    Adds,
}

impl AdderUse {
    pub fn of_each_node(graph: &Graph) -> PrimaryMap<Node, AdderUse> {
        let adds = |data: &NodeData| data.operator.request().is_some_and(|it| it.uses_adder());
        let float_atomics = graph.nodes.values().filter(|data| adds(data));
        // `None` stands for the main memory.
        let spaces: FxHashSet<Option<Storage>> = float_atomics.map(|it| it.scratchpad).collect();
        let use_of = |data: &NodeData| {
            if adds(data) {
                AdderUse::Adds
            } else if spaces.contains(&data.scratchpad) {
                AdderUse::Waits
            } else {
                AdderUse::None
            }
        };
        graph.nodes.values().map(use_of).collect()
    }
}

/// The outcome of an access that has been carried out.
pub struct Outcome {
    /// The word of the reply.
    pub value: u64,
    /// The cycle from which the port's latency counts: that of the grant, or the end of a wait for
    /// a cache line or an adder.
    pub start: u64,
}

fn is_remote(circuit: &Circuit, node: Node) -> bool {
    circuit.is_remote(node) || matches!(circuit.graph.nodes[node].operator, Operator::Cluster(_))
}

impl Port {
    /// Makes the port of `node`, with all of its `state` but the waiting accesses. `Ports::new`
    /// gives it its number and its bits.
    pub fn new(
        circuit: &Circuit,
        memory: &Memory,
        node: Node,
        request: operator::Memory,
        adder_use: AdderUse,
        state: &OperatorState,
    ) -> Port {
        let data = &circuit.graph.nodes[node];
        let settings = circuit.fabric.memory;
        let space = memory.address_space(data.scratchpad);
        let element_bytes = request.element.bytes() as u64;
        let length = data.inputs.get(LENGTH);
        let checks_index = length.is_some_and(|length| *length != Input::Unused);
        let is_remote = is_remote(circuit, node);

        let is_queued = request.kind.queue_place().is_some();
        let verdict = if is_queued {
            Verdict::Idle
        } else {
            Verdict::ToMemory
        };

        let capacity = state.replies.len().max(settings.in_flight as usize);
        let port = Port {
            accesses: Numbered::new(capacity),
            replies: Numbered::new(capacity),
            issued: Cell::new(state.left_queue),
            answered: Cell::new(state.left_queue),
            banks: Banks::of(circuit, memory, node, is_remote),
            number: 0,
            writes: request.kind.writes(),
            is_cached: !request.scratchpad && memory.cache.is_some(),
            adder_use,
            checks_index,
            skips: checks_index && request.kind.is_quiet(),
            element: request.element,
            element_bytes,
            origin: space.start,
            size: (space.end - space.start) / element_bytes * element_bytes,
            request_bit: 0,
            wakes: 0,
            latency: circuit.fabric.latency(data.operator).into(),
            last_reply: Cell::new(0),
            carried_out: Cell::new(0),
            effect: Effect::of(request, node),
            packer: Packer::new(request.element),
            verdict: Cell::new(verdict),
            node,
            is_remote,
            is_packed: request.kind.is_packed(),
            is_queued,
            is_announce: request.is_announce(),
            capacity: capacity as u64,
            scratchpad: data.scratchpad,
            adder_wait: Cell::new(0),
        };
        port.packer.set_word(state.packed);
        port.set_replies(&state.replies, state.replies.last().copied().unwrap_or(0));
        port
    }

    /// Replaces the replies that are in flight with those in these cycles. No access may wait.
    pub fn set_replies(&self, cycles: &[u64], last_reply: u64) {
        (0..self.capacity.next_power_of_two()).for_each(|it| self.reply_to(it).set(0));
        for (&cycle, age) in cycles.iter().rev().zip(1..) {
            self.reply_to(self.answered().wrapping_sub(age)).set(cycle);
        }
        self.last_reply.set(last_reply);
    }

    /// Removes the waiting accesses, and returns them.
    pub(super) fn take_waiting(&self) -> Vec<Access> {
        let waiting = self.waiting_accesses();
        self.issued.set(self.answered());
        waiting
    }

    fn waiting_accesses(&self) -> Vec<Access> {
        let numbers = self.answered()..self.issued();
        numbers.map(|it| self.entry(it).to_access()).collect()
    }

    /// Starts to count accesses afresh. None may be in flight.
    pub fn restart(&self) {
        self.packer.set_word(PackedWord::default());
        self.issued.set(0);
        self.answered.set(0);
    }

    #[inline(always)]
    pub(super) fn entry(&self, number: u64) -> &LiveAccess {
        self.accesses.at(number)
    }

    #[inline(always)]
    fn reply_to(&self, number: u64) -> &Cell<u64> {
        self.replies.at(number)
    }

    #[inline(always)]
    pub fn issued(&self) -> u64 {
        self.issued.get()
    }

    #[inline(always)]
    pub fn answered(&self) -> u64 {
        self.answered.get()
    }

    #[inline(always)]
    pub fn is_waiting(&self) -> bool {
        self.issued() != self.answered()
    }

    /// Returns the oldest waiting access. It means nothing unless [`Port::is_waiting`].
    #[inline(always)]
    pub fn oldest(&self) -> &LiveAccess {
        self.entry(self.answered())
    }

    /// Returns the waiting access that has `older` waiting accesses before it.
    #[inline(always)]
    pub fn waiting(&self, older: usize) -> Option<&LiveAccess> {
        let number = self.answered() + older as u64;
        (number < self.issued()).then(|| self.entry(number))
    }

    /// Returns the first cycle in which one more access may be issued, if that is known yet.
    #[inline(always)]
    pub fn free_at(&self) -> Option<u64> {
        let is_full = self.issued() - self.answered() >= self.capacity;
        let oldest_in_flight = self.issued().wrapping_sub(self.capacity);
        (!is_full).then(|| self.reply_to(oldest_in_flight).get())
    }

    /// Returns the cycles of the replies that leave after `cycle`, the latest first.
    pub fn replies_after(&self, cycle: u64) -> impl Iterator<Item = u64> {
        let granted = self.capacity - (self.issued() - self.answered());
        let reply = |age: u64| self.reply_to(self.answered().wrapping_sub(age)).get();
        (1..=granted).map(reply).take_while(move |&it| it > cycle)
    }

    #[inline(always)]
    pub(super) fn add_waiting(&self, access: Access) {
        let number = self.issued();
        self.issued.set(number + 1);
        self.entry(number).set_waiting(access);
    }

    /// Writes the accesses that are in flight in `cycle` into `state`, oldest first, with the word
    /// of a packed stream and the count of a queued port.
    pub fn read_out(&self, cycle: u64, state: &mut OperatorState) {
        state.packed = self.packer.word();
        if self.is_queued {
            state.left_queue = self.answered();
        }
        state.waiting = self.waiting_accesses();
        state.replies = self.replies_after(cycle).collect();
        state.replies.reverse();
    }

    /// Applies an access to memory, the cache and the adders. The access must go to memory.
    #[inline(always)]
    pub fn carry_out(
        &self,
        access: &LiveAccess,
        memory: &mut Memory,
        cycle: u64,
    ) -> Result<Outcome, HostIsFull> {
        let address = access.address.get();
        let value = self.effect.apply(memory, address, access)?;
        memory.accesses += 1;
        self.carried_out.set(self.carried_out.get() + 1);
        let mut start = match &mut memory.cache {
            Some(cache) if self.is_cached => {
                cache.access(address, self.writes, cycle, &memory.pages)
            }
            _ => cycle,
        };
        if self.adder_use != AdderUse::None {
            start = self.wait_for_adder(&mut memory.adders, access, cycle, start);
        }
        Ok(Outcome { value, start })
    }

    /// Returns when an access starts that is granted in `cycle`, and has its line by `earliest`.
    #[inline(never)]
    fn wait_for_adder(
        &self,
        adders: &mut Adders,
        access: &LiveAccess,
        cycle: u64,
        earliest: u64,
    ) -> u64 {
        let element = |number: u64| Element {
            address: access.address.get() + number * self.element_bytes,
            scratchpad: self.scratchpad,
        };
        let wait_for = |start, number| adders.wait_for(element(number), start);
        let start = match self.adder_use {
            AdderUse::Adds => adders.add_to(element(0), cycle, earliest),
            _ if self.is_packed => (0..access.packed_elements()).fold(earliest, wait_for),
            _ => wait_for(earliest, 0),
        };
        let waited = self.adder_wait.get().wrapping_add(start - earliest);
        self.adder_wait.set(waited);
        start
    }

    /// Answers the oldest waiting access in the cycle `earliest`, or after the previous reply if
    /// that is later.
    #[inline(always)]
    pub fn answer(&self, word: u64, earliest: u64, replies: &mut impl Replies) {
        let access = self.oldest();
        let address = access.address.get();
        let value = match self.effect {
            _ if address == NO_ADDRESS => None,
            Effect::ReadPacked(_) => Some(self.packer.unpack(address, word)),
            _ => Some(word),
        };
        let reply = Reply {
            value,
            sends_done: access.sends_done.get(),
            cycle: earliest.max(self.last_reply.get() + 1),
        };
        self.reply_to(self.answered()).set(reply.cycle);
        self.last_reply.set(reply.cycle);
        self.answered.set(self.answered() + 1);
        replies.send_reply(self, reply);
    }
}
