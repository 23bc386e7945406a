//! The accesses of most streams, kept as *segments* in place of one entry for each.
//!
//! A segment is some consecutive accesses whose addresses are a constant stride apart, and that are
//! known not to raise. It is made before its accesses are issued. An issue then only adds one to
//! the port's count of waiting accesses, which takes no work of its own, and a grant works out the
//! address. While the engine runs, such a stream's `Port` holds no access.
//!
//! ```text
//! elements  | first | the steady plan, in segments of a hundred or so | last |
//! ```
//!
//! The first and the last element, and one that might raise, go through the port's own checks, and
//! become segments of one access.

use std::collections::VecDeque;

use super::layout::{Layout, UnitLayout};
use super::simd::{Bytes, CounterBytes};
use super::values::{Ring, Values};
use crate::machine::operator::Memory;
use crate::machine::operator::memory_port::VALUE;
use crate::sim::emulator::bits::set_bits;
use crate::sim::emulator::live::Unit;
use crate::sim::emulator::ports::{Banks, Effect, NO_ADDRESS, Port, Ports, low_bytes};
use crate::sim::emulator::state::Access;

/// Stands for the bank of an access that goes to memory, and competes with no other.
pub const ANY_BANK: u8 = 254;
/// Stands for the bank of an access that does not go to memory.
pub const NO_MEMORY: u8 = 255;

/// What is left of a segment.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Segment {
    /// The address of its next access, or one of the numbers that stand for none.
    pub address: u64,
    pub stride: u64,
    pub count: u64,
    /// An access after the first goes to memory only if these bits of its address are 0.
    pub word_offset: u8,
    /// Whether its next access goes to memory. This is only read when the segment starts.
    pub starts_in_memory: bool,
    /// Whether its last access sends `done`.
    pub sends_done: bool,
    /// The most bytes that a packed load reads at once, and the address at which it must stop.
    pub most_bytes: u8,
    pub end: u64,
}

impl Segment {
    fn of_one(access: Access, element_bytes: u64) -> Segment {
        let address = access.address.unwrap_or(NO_ADDRESS);
        Segment {
            address,
            stride: 0,
            count: 1,
            word_offset: 0,
            starts_in_memory: address < Access::NOT_IN_MEMORY,
            sends_done: access.sends_done,
            most_bytes: (access.expected * element_bytes) as u8,
            end: u64::MAX,
        }
    }

    /// Returns how many bytes a packed load reads with its next access.
    #[inline(always)]
    pub fn group_bytes(&self) -> u64 {
        let rest_of_word = Memory::WORD_BYTES - self.address % Memory::WORD_BYTES;
        let rest_of_run = self.end - self.address;
        rest_of_word.min(rest_of_run).min(self.most_bytes.into())
    }

    /// Moves on by one access, and returns whether the next goes to memory.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        self.address = self.address.wrapping_add(self.stride);
        self.count -= 1;
        self.address as u8 & self.word_offset == 0
    }
}

/// What a grant does with the bytes of memory.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Direction {
    #[default]
    Read,
    ReadPacked,
    Write,
}

/// All that a grant needs of one stream.
#[derive(Clone, Copy, Default)]
#[repr(C, align(128))]
pub struct Stream {
    /// The segment of its oldest access. Its count is 0 if there is none.
    pub segment: Segment,
    pub last_reply: u64,
    pub latency: u64,
    /// An element's bits within a word, and its sign bit or 0.
    pub bits: u64,
    pub sign: u64,
    /// As `PackedWord::bits`.
    pub packed_bits: u64,
    /// A load pushes its replies into this ring, and a store pops its values from it.
    pub ring: Ring,
    pub direction: Direction,
    pub element_bytes: u8,
    pub is_cached: bool,
    /// As `Banks`, in bytes.
    pub first_bank: u8,
    pub bank_mask: u8,
    pub bank_shift: u8,
}

impl Stream {
    fn new(port: &Port, ring: Ring) -> Stream {
        let (direction, element) = match port.effect {
            Effect::Read { .. } => (Direction::Read, port.element),
            Effect::ReadPacked(element) => (Direction::ReadPacked, element),
            _ => (Direction::Write, port.element),
        };
        let (bits, sign) = Effect::masks_of(element);
        let banks = port.banks;
        Stream {
            latency: port.latency,
            bits: if direction == Direction::Write {
                low_bytes(element.bytes() as u64)
            } else {
                bits
            },
            sign,
            ring,
            direction,
            element_bytes: element.bytes() as u8,
            is_cached: port.is_cached,
            first_bank: first_bank_byte(banks),
            bank_mask: banks.last() as u8,
            bank_shift: banks.shift as u8,
            ..Stream::default()
        }
    }

    /// Returns the bank of its oldest access.
    #[inline(always)]
    pub fn bank(&self, goes_to_memory: bool) -> u8 {
        let bank =
            self.first_bank + ((self.segment.address >> self.bank_shift) as u8 & self.bank_mask);
        std::hint::select_unpredictable(goes_to_memory, bank, NO_MEMORY)
    }

    /// Returns the element in the low bytes of `word`.
    #[inline(always)]
    pub fn element(&self, word: u64) -> u64 {
        ((word & self.bits) ^ self.sign).wrapping_sub(self.sign)
    }
}

pub fn first_bank_byte(banks: Banks) -> u8 {
    banks.first.min(ANY_BANK.into()) as u8
}

/// The streams of a circuit, by the numbers of their ports.
pub struct Streams {
    pub all: Box<[Stream; 64]>,
    /// The bank of each port's oldest access.
    pub banks: Bytes,
    /// Counts each stream's waiting accesses, except that those in `granted` are still among them.
    pub waiting: CounterBytes,
    /// The streams that were granted an access in the last cycle.
    pub granted: u64,
    /// The ports that are such streams.
    pub ports: u64,
    /// The segments after the oldest.
    later: Vec<VecDeque<Segment>>,
}

impl Streams {
    pub fn new(layout: &Layout, ports: &Ports, values: &mut Values) -> Streams {
        let mut streams = Streams {
            all: Box::new([Stream::default(); 64]),
            banks: Bytes([NO_MEMORY; 64]),
            waiting: CounterBytes::default(),
            granted: 0,
            ports: 0,
            later: vec![VecDeque::new(); 64],
        };
        // An issue is counted in its own cycle.
        streams.waiting.entries = Bytes([0x80; 64]);
        for unit in layout.segmented_units() {
            let ring = match (unit.stored, unit.outputs[usize::from(VALUE)].ring) {
                (Some(stored), _) => values.add_reader(stored),
                (None, Some(ring)) => layout.rings[ring].ring,
                (None, None) => values.add_unread_ring(),
            };
            streams.all[unit.port] = Stream::new(ports.get(unit.port), ring);
            streams.ports |= 1 << unit.port;
        }
        streams
    }

    /// Counts the accesses that wait at a stream's port, once the cycle's grants have been made.
    #[inline(always)]
    pub fn waiting_at(&self, port: usize) -> u8 {
        self.waiting.counts.0[port] - (self.granted >> port & 1) as u8
    }

    /// Returns the cycle of the latest reply of any stream.
    pub fn last_reply(&self) -> u64 {
        let replies = set_bits(self.ports).map(|port| self.all[port].last_reply);
        replies.max().unwrap_or(0)
    }

    fn add_segment(&mut self, port: usize, segment: Segment) {
        self.later[port].push_back(segment);
        if self.all[port].segment.count == 0 {
            self.start_next_segment(port);
        }
    }

    pub fn start_next_segment(&mut self, port: usize) {
        if let Some(segment) = self.later[port].pop_front() {
            let stream = &mut self.all[port];
            stream.segment = segment;
            self.banks.0[port] = stream.bank(segment.starts_in_memory);
        }
    }

    /// Adds an access that has gone through its port's checks. The net counts it as issued.
    pub fn add_access(&mut self, unit: &UnitLayout, access: Access, values: &mut Values) {
        if let Some(stored) = unit.stored {
            values.write(stored.next, access.value);
        }
        let element_bytes = self.all[unit.port].element_bytes.into();
        self.add_segment(unit.port, Segment::of_one(access, element_bytes));
    }

    /// Makes a segment of the next elements of a stream that is under way, and moves its registers
    /// past them. Returns their number, which is at most `most`, and 0 if the next might raise.
    pub fn plan_segment(&mut self, unit: &Unit, port: &Port, most: u8) -> u8 {
        let registers = &unit.registers;
        let (index, step, left) = (
            registers.next.get(),
            registers.step.get(),
            registers.left.get(),
        );
        let (base, length) = (registers.base.get(), registers.length.get());
        let most = (left - 1).min(most.into());
        let index_after = |count: u64| index.wrapping_add(step.wrapping_mul(count));
        let count_while = |holds: &dyn Fn(u64) -> bool| {
            (0..most).take_while(|&it| holds(index_after(it))).count() as u64
        };

        let limit = port.elements_in_bounds(base, length);
        let segment = if index < limit {
            let distance = (step as i64).checked_mul(most as i64 - 1);
            let last = distance.and_then(|it| index.checked_add_signed(it));
            let are_all_in_bounds = last.is_some_and(|last| last < limit);
            let count = if are_all_in_bounds {
                most
            } else {
                count_while(&|it| it < limit)
            };
            let stream = &self.all[port.number];
            let bytes = u64::from(stream.element_bytes);
            let address = port.address_of(base, index);
            let is_packed = stream.direction == Direction::ReadPacked && step == 1;
            let follows_neighbour = index != 0 || !port.checks_index;
            let word_offset = if is_packed { Memory::WORD_BYTES - 1 } else { 0 };
            Segment {
                address,
                stride: step.wrapping_mul(bytes),
                count,
                word_offset: word_offset as u8,
                starts_in_memory: !follows_neighbour || address & word_offset == 0,
                sends_done: false,
                most_bytes: if is_packed { Memory::WORD_BYTES } else { bytes } as u8,
                end: if is_packed {
                    address + left.min(limit - index) * bytes
                } else {
                    u64::MAX
                },
            }
        } else {
            Segment {
                address: Access::SKIPPED,
                count: count_while(&|it| port.skips && it >= length),
                word_offset: u8::MAX,
                ..Segment::default()
            }
        };
        if segment.count > 0 {
            self.add_segment(port.number, segment);
            registers.next.set(index_after(segment.count));
            registers.left.set(left - segment.count);
        }
        segment.count as u8
    }
}

/// Transfers.
impl Streams {
    /// Takes the waiting accesses out of a stream's port.
    pub fn take_in(&mut self, unit: &UnitLayout, ports: &mut Ports, values: &mut Values) {
        let port = ports.get(unit.port);
        let stream = &mut self.all[unit.port];
        stream.last_reply = port.last_reply.get();
        stream.packed_bits = port.packer.bits.get();
        let ring = stream.ring;
        let waiting = ports.withdraw(unit.port);
        self.waiting.counts.0[unit.port] = waiting.len() as u8;
        self.granted = 0;
        if let Some(stored) = unit.stored {
            let mut position = values.tail(stored).wrapping_sub(waiting.len() as u8);
            values.set_tail(ring, position);
            for access in &waiting {
                *values.word_at(ring, position) = access.value;
                position = position.wrapping_add(1);
            }
        }
        for access in waiting {
            let element_bytes = self.all[unit.port].element_bytes.into();
            self.add_segment(unit.port, Segment::of_one(access, element_bytes));
        }
    }

    /// Puts a stream's accesses back into its port, with the cycles of the `replies` that are in
    /// flight. The accesses that were planned and not issued go back into its registers.
    pub fn give_back(
        &mut self,
        unit: &UnitLayout,
        replies: &[u64],
        ports: &mut Ports,
        values: &mut Values,
    ) {
        let mut waiting = self.waiting_at(unit.port);
        let stream = &mut self.all[unit.port];
        let port = ports.get(unit.port);
        port.set_replies(replies, stream.last_reply);
        port.packer.bits.set(stream.packed_bits);

        let mut oldest = std::mem::take(&mut stream.segment);
        oldest.starts_in_memory = self.banks.0[unit.port] != NO_MEMORY;
        let mut unissued = 0;
        for mut segment in std::iter::once(oldest).chain(self.later[unit.port].drain(..)) {
            while segment.count > 0 && waiting > 0 {
                ports.issue(unit.port, next_access(&segment, stream, values));
                segment.starts_in_memory = segment.advance();
                waiting -= 1;
            }
            unissued += segment.count;
        }
        let registers = &unit.unit.registers;
        let distance = registers.step.get().wrapping_mul(unissued);
        registers
            .next
            .set(registers.next.get().wrapping_sub(distance));
        registers.left.set(registers.left.get() + unissued);
    }
}

/// Returns the next access of a segment, as a port holds it.
fn next_access(segment: &Segment, stream: &Stream, values: &mut Values) -> Access {
    let mut access = Access {
        address: Some(segment.address).filter(|&it| it != NO_ADDRESS),
        sends_done: segment.sends_done && segment.count == 1,
        ..Access::default()
    };
    match stream.direction {
        Direction::Write => access.value = values.operands().pop(stream.ring),
        Direction::ReadPacked if segment.starts_in_memory => {
            access.expected = segment.group_bytes() / u64::from(stream.element_bytes);
        }
        Direction::ReadPacked if segment.address < Access::NOT_IN_MEMORY => {
            access.address = Some(Access::READ_AHEAD);
        }
        Direction::Read | Direction::ReadPacked => {}
    }
    access
}
