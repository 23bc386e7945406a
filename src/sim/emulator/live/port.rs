//! The accesses of one memory operator, from their issue to their replies.
//!
//! An *issue* adds an access to the port's ring, and reserves a slot for the reply in each channel
//! that will get one. The access then *waits* until its bank grants it. The *grant* carries it out,
//! and at that point the cycle of the reply is known. So the grant also fills the reserved slots,
//! with that cycle as their stamp, and nothing is left to do while the reply is on its way.
//!
//! A cluster operator has a port too. Its calls wait there until the interconnect answers them.

use std::cell::Cell;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashSet;

use super::access::{LiveAccess, NO_ADDRESS, NOT_GRANTED};
use super::effect::Effect;
use super::fanout::Fanout;
use super::packer::Packer;
use super::pointers::RingBuffer;
use super::ring::Clock;
use super::verdict::Verdict;
use super::wheel::{Scheduled, Wheel};
use crate::base::value::ScalarType;
use crate::machine::config::Circuit;
use crate::machine::graph::{Graph, Input, Node, NodeData, Storage};
use crate::machine::operator::memory_port::{DONE, LENGTH, VALUE};
use crate::machine::operator::{self, MAX_OUTPUTS, Operator};
use crate::sim::emulator::memory::{Adders, Element, HostIsFull, Memory};
use crate::sim::emulator::state::{Access, OperatorState};

/// A bank number past the banks and the scratchpads of every fabric.
const NO_BANK: u64 = 1 << 40;

pub struct Port<U> {
    pub node: Node,
    /// Its position in port order.
    pub number: u32,
    /// What an issue sets in the mask of the ports that request a grant.
    pub bit: u64,
    /// Its accesses are served at their home tiles or by the interconnect, so it has no bit and no
    /// banks.
    pub is_remote: bool,
    pub effect: Effect,
    pub writes: bool,
    pub element: ScalarType,
    pub element_bytes: u64,
    /// Whether the operator's input `length` is connected.
    pub checks_index: bool,
    /// Whether it skips an element that is out of bounds, in place of raising.
    pub skips: bool,
    /// Whether the operator is a packed stream. Only then is `packer` used.
    pub is_packed: bool,
    pub packer: Packer,
    /// Whether the operator has a place in a load-store queue.
    pub is_queued: bool,
    /// What its queue last decided about its next access.
    pub verdict: Cell<Verdict>,
    /// As `OperatorState::left_queue`. It means nothing unless the port is queued.
    pub answered: Cell<u64>,
    /// Where the port's address 0 lies in the pages. A scratchpad starts at its own address 0.
    pub origin: u64,
    /// The size of the port's address space in bytes, rounded down to whole elements.
    pub size: u64,
    pub is_cached: bool,
    scratchpad: Option<Storage>,
    pub adder_use: AdderUse,
    /// The cycles that its accesses have waited for adders, for profiles. The sum wraps.
    pub adder_wait: Cell<u64>,
    /// The accesses that the interpreter has carried out in memory, for profiles.
    pub carried_out: Cell<u64>,
    /// An access goes to the bank `first_bank + (address >> bank_shift & bank_mask)`. Banks are
    /// numbered as in `Memory::turns`.
    pub first_bank: u64,
    pub bank_shift: u32,
    bank_mask: u64,
    pub latency: u64,
    /// One entry for each access that may be in flight. Issues write, and grants read.
    pub accesses: RingBuffer<LiveAccess>,
    /// The cycle of the reply to the access that was granted last.
    pub last_reply: Cell<u64>,
    /// The last cycle in which it was refused. Only ports that share their bit need this.
    pub refused_in: Cell<u64>,
    /// For each connected output, the ends that fill the reserved slots. They trail the unit's own
    /// ends, which reserve them.
    pub reply_ends: [Option<Fanout<U>>; MAX_OUTPUTS],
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

/// The banks that a port's accesses go to.
struct Banks {
    first: u64,
    /// A power of two.
    count: u64,
}

impl Banks {
    fn of(circuit: &Circuit, memory: &Memory, node: Node) -> Banks {
        let memory_banks = u64::from(circuit.fabric.memory.banks);
        match circuit.graph.nodes[node].scratchpad {
            Some(storage) => Banks {
                first: memory_banks + u64::from(storage.as_u32()),
                count: 1,
            },
            None if memory.cache.is_some() && !is_remote(circuit, node) => Banks {
                first: 0,
                count: memory_banks,
            },
            None => Banks {
                first: NO_BANK,
                count: 1,
            },
        }
    }
}

fn is_remote(circuit: &Circuit, node: Node) -> bool {
    circuit.is_remote(node) || matches!(circuit.graph.nodes[node].operator, Operator::Cluster(_))
}

/// Returns the top bit of an address, shifted as for finding its bank. Keeping it in the bank mask
/// puts an access that does not go to memory past every bank without a branch.
fn no_address_bit(bank_shift: u32) -> u64 {
    Access::NOT_IN_MEMORY >> bank_shift
}

impl<U: Scheduled> Port<U> {
    /// Makes a port with no waiting access. `replies` are the cycles in which its granted accesses
    /// are answered. `Ports::new` gives it its number and its bit.
    pub fn new(
        circuit: &Circuit,
        memory: &Memory,
        node: Node,
        request: operator::Memory,
        adder_use: AdderUse,
        replies: &[u64],
        reply_ends: [Option<Fanout<U>>; MAX_OUTPUTS],
    ) -> Port<U> {
        let data = &circuit.graph.nodes[node];
        let settings = circuit.fabric.memory;
        let space = memory.address_space(data.scratchpad);
        let element_bytes = request.element.bytes() as u64;
        let length = data.inputs.get(LENGTH);
        let checks_index = length.is_some_and(|length| *length != Input::Unused);
        let banks = Banks::of(circuit, memory, node);
        let bank_shift = settings.bank_bytes.trailing_zeros();

        let is_queued = request.kind.queue_place().is_some();
        let verdict = if is_queued {
            Verdict::Idle
        } else {
            Verdict::ToMemory
        };

        let capacity = replies.len().max(settings.in_flight as usize);
        let accesses = vec![LiveAccess::default(); capacity];
        for (access, &reply) in accesses.iter().zip(replies) {
            access.reply.set(reply);
        }
        Port {
            node,
            number: 0,
            bit: 0,
            is_remote: is_remote(circuit, node),
            effect: Effect::of(request),
            writes: request.kind.writes(),
            element: request.element,
            element_bytes,
            checks_index,
            skips: checks_index && request.kind.is_quiet(),
            is_packed: request.kind.is_packed(),
            packer: Packer::new(request.element),
            is_queued,
            verdict: Cell::new(verdict),
            answered: Cell::new(0),
            origin: space.start,
            size: (space.end - space.start) / element_bytes * element_bytes,
            is_cached: !request.scratchpad && memory.cache.is_some(),
            scratchpad: data.scratchpad,
            adder_use,
            adder_wait: Cell::new(0),
            carried_out: Cell::new(0),
            first_bank: banks.first,
            bank_shift,
            bank_mask: (banks.count - 1) | no_address_bit(bank_shift),
            latency: circuit.fabric.latency(data.operator).into(),
            accesses: RingBuffer::new(accesses, replies.len()),
            last_reply: Cell::new(replies.last().copied().unwrap_or(0)),
            refused_in: Cell::new(u64::MAX),
            reply_ends,
        }
    }

    /// Returns the oldest waiting access. It means nothing unless [`Port::is_waiting`].
    #[inline(always)]
    pub fn oldest(&self) -> &LiveAccess {
        self.accesses.reader().entry()
    }

    #[inline(always)]
    pub fn is_waiting(&self) -> bool {
        self.oldest().is_waiting()
    }

    /// Returns the waiting access that has `older` waiting accesses before it.
    #[inline]
    pub fn waiting(&self, older: usize) -> Option<&LiveAccess> {
        let access = self.accesses.ahead_of_reader(older)?;
        access.is_waiting().then_some(access)
    }

    /// Returns the access of a queued port that has this number in the order of issue, if it waits.
    #[inline]
    pub fn waiting_numbered(&self, number: u64) -> Option<&LiveAccess> {
        let older = number.checked_sub(self.answered.get())?;
        self.waiting(usize::try_from(older).ok()?)
    }

    /// Returns the first cycle in which one more access may be issued, or [`NOT_GRANTED`] if that
    /// is not known yet.
    #[inline(always)]
    pub fn free_at(&self) -> u64 {
        self.accesses.writer().entry().reply.get()
    }

    /// Returns an element's address in the pages. Fails with the port's own address for it, if that
    /// is outside the port's address space or is not aligned.
    #[inline(always)]
    pub fn locate(&self, base: u64, index: u64) -> Result<u64, u64> {
        let address = base.wrapping_add(index.wrapping_mul(self.element_bytes));
        if address < self.size && address & (self.element_bytes - 1) == 0 {
            Ok(self.origin + address)
        } else {
            Err(address)
        }
    }

    /// Returns how many elements lie between `address` of the pages and the end of the port's
    /// address space.
    #[inline(always)]
    pub fn elements_from(&self, address: u64) -> u64 {
        (self.origin + self.size - address) >> self.element_bytes.trailing_zeros()
    }

    /// Whether the operator is a packed load.
    #[inline(always)]
    pub fn reads_ahead(&self) -> bool {
        matches!(self.effect, Effect::ReadPacked(_))
    }

    #[inline(always)]
    pub fn issue(&self, access: Access) {
        let writer = self.accesses.writer();
        let entry = writer.entry();
        writer.move_past(entry);
        entry.set_waiting(access);
    }

    /// Writes the accesses that are in flight in `cycle` into `state`, oldest first, with the word
    /// of a packed stream and the count of a queued port.
    pub fn read_out(&self, cycle: u64, state: &mut OperatorState) {
        state.packed = self.packer.word();
        if self.is_queued {
            state.left_queue = self.answered.get();
        }
        for access in self.accesses.writer().entries() {
            match access.reply.get() {
                NOT_GRANTED => state.waiting.push(access.to_access()),
                reply if reply > cycle => state.replies.push(reply),
                _ => {}
            }
        }
    }

    pub fn has_banks(&self) -> bool {
        self.first_bank != NO_BANK
    }

    /// Returns the port's last bank, counted from its first. It is one less than a power of two.
    pub fn last_bank(&self) -> u64 {
        self.bank_mask & !no_address_bit(self.bank_shift)
    }

    /// Returns the bank that the oldest waiting access asks for. The number is past all banks if
    /// the access competes with no other.
    #[inline(always)]
    pub fn bank(&self) -> usize {
        let address = self.oldest().address.get();
        let bank = self.first_bank + (address >> self.bank_shift & self.bank_mask);
        usize::try_from(bank).unwrap_or(usize::MAX)
    }

    /// Carries out the oldest waiting access, which is granted in `cycle`, and sends its replies.
    #[inline(always)]
    pub fn serve(
        &self,
        memory: &mut Memory,
        wheel: &mut Wheel<U>,
        cycle: u64,
    ) -> Result<(), HostIsFull> {
        let access = self.oldest();
        let outcome = if access.address_in_memory().is_none() {
            Outcome {
                value: 0,
                start: cycle,
            }
        } else {
            self.carry_out(access, memory, cycle)?
        };
        self.answer(outcome.value, outcome.start + self.latency, wheel);
        Ok(())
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
        let value = self.effect.apply(&mut memory.pages, address, access)?;
        memory.accesses += 1;
        self.carried_out.set(self.carried_out.get() + 1);
        let mut start = match &mut memory.cache {
            Some(cache) if self.is_cached => cache.access(address, self.writes, cycle),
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
    pub fn answer(&self, value: u64, earliest: u64, wheel: &mut Wheel<U>) {
        let reader = self.accesses.reader();
        let access = reader.entry();
        let reply = earliest.max(self.last_reply.get() + 1);
        let address = access.address.get();
        if address != NO_ADDRESS {
            let value = if self.reads_ahead() {
                self.packer.unpack(address, value)
            } else {
                value
            };
            self.fill_reserved_slots(VALUE, value, reply, wheel);
        }
        if access.sends_done.get() {
            self.fill_reserved_slots(DONE, 0, reply, wheel);
        }
        access.reply.set(reply);
        self.last_reply.set(reply);
        self.answered.set(self.answered.get() + 1);
        reader.move_past(access);
    }

    #[inline(always)]
    fn fill_reserved_slots(&self, output: u8, value: u64, reply: u64, wheel: &mut Wheel<U>) {
        let Some(fanout) = &self.reply_ends[usize::from(output)] else {
            return;
        };
        for end in fanout.ends() {
            end.slot().value.set(value);
            end.pass_and_wake(Clock::at(reply), wheel);
        }
    }
}
