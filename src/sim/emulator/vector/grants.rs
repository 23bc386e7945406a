//! Grants the accesses of a circuit that has at most 64 ports, with a bit or a byte for each.
//!
//! This is `Ports::grant`, for the accesses that wait at the ports together with those of the
//! streams that are kept as segments. All banks choose their winners at once.

use super::gather::Gather;
use super::layout::Layout;
use super::replies::Inlets;
use super::simd::{Bytes, Simd, Turns};
use super::streams::{ANY_BANK, Direction, NO_MEMORY, Stream, Streams, first_bank_byte};
use super::timetable::Timetable;
use super::values::Operands;
use crate::sim::emulator::bits::set_bits;
use crate::sim::emulator::live::Shared;
use crate::sim::emulator::memory::{Cache, Memory, Pages};
use crate::sim::emulator::ports::{FailedAccess, NO_ADDRESS, low_bytes};
use crate::sim::emulator::state::Access;

pub struct Grants {
    /// Finds the streams that issue in a cycle, among the net's signals.
    issues: Gather,
    /// For each bank, the ports from its turn on. This is `Memory::turns` while the engine runs.
    turns: Vec<Turns>,
    /// The ports that have requested a grant in this cycle, and those that have got one.
    pub requesting: u64,
    pub granted: u64,
    /// Those of the granted ports whose accesses have gone to memory.
    pub in_memory: u64,
}

impl Grants {
    pub fn new(layout: &Layout, memory: &Memory, window_words: usize) -> Grants {
        let mut entries = [None; 64];
        for unit in layout.segmented_units() {
            entries[unit.port] = Some(unit.last.0 as usize);
        }
        Grants {
            issues: Gather::new(&entries, window_words),
            turns: vec![Turns::default(); memory.turns.len().div_ceil(Turns::BANKS)],
            requesting: 0,
            granted: 0,
            in_memory: 0,
        }
    }

    pub fn take_in(&mut self, memory: &Memory) {
        for (ports, &turn) in self
            .turns
            .iter_mut()
            .flat_map(|it| &mut it.0)
            .zip(&memory.turns)
        {
            *ports = ports_from(turn);
        }
    }

    pub fn give_back(&self, memory: &mut Memory) {
        for (ports, turn) in self
            .turns
            .iter()
            .flat_map(|it| &it.0)
            .zip(&mut memory.turns)
        {
            if *ports != ports_from(*turn) {
                *turn = ports.trailing_zeros();
            }
        }
    }

    /// Grants and serves at most one access at each bank. If the host has no page for one, the run
    /// ends with this cycle.
    #[inline(always)]
    pub fn grant(
        &mut self,
        simd: impl Simd,
        streams: &mut Streams,
        inlets: &mut Inlets,
        shared: &mut Shared,
    ) {
        let issued = self.issues.collect(simd, inlets.channels.net.signals());
        let counted = simd.advance(
            &mut streams.waiting,
            &mut Bytes::default(),
            streams.granted,
            issued,
        );
        let mut at_ports = 0;
        if shared.ports.any_waiting() {
            at_ports = list_requests(&mut streams.banks, inlets, shared);
        }
        self.requesting = !counted.empty | at_ports;
        self.granted = 0;
        self.in_memory = 0;
        streams.granted = 0;
        if self.requesting == 0 {
            return;
        }

        if self.requesting.is_power_of_two() {
            self.grant_only_request(&streams.banks);
        } else {
            self.arbitrate(simd, &streams.banks, &mut shared.memory);
        }
        streams.granted = self.granted & !at_ports;

        // The accesses take effect in port order, so those at ports come between those of streams.
        let mut ended = 0;
        let mut unserved = self.in_memory & !at_ports;
        for port in set_bits(self.granted & at_ports) {
            let earlier = unserved & ((1 << port) - 1);
            unserved &= !earlier;
            ended |= serve_in_memory(simd, earlier, streams, inlets, shared);
            let now = inlets.now;
            if let Err(access) = shared.ports.serve(port, &mut shared.memory, inlets, now) {
                shared.run_out_of_memory(access, now);
            }
        }
        ended |= serve_in_memory(simd, unserved, streams, inlets, shared);
        ended |= serve_without_memory(streams.granted & !self.in_memory, streams, inlets);
        for port in set_bits(ended) {
            end_segment(port, streams, inlets);
        }
        if at_ports != 0 {
            shared.ports.end_grants();
        }
    }

    #[inline(always)]
    fn arbitrate(&mut self, simd: impl Simd, banks: &Bytes, memory: &mut Memory) {
        let competing = self.requesting & simd.below(banks, ANY_BANK);
        let refused = competing & !simd.arbitrate(banks, competing, &mut self.turns);
        memory.conflicts += u64::from(refused.count_ones());
        self.granted = self.requesting & !refused;
        self.in_memory = self.granted & simd.below(banks, NO_MEMORY);
    }

    /// As [`Grants::arbitrate`] for a single request, which is common in a small circuit.
    #[inline(always)]
    fn grant_only_request(&mut self, banks: &Bytes) {
        let bank = banks.0[self.requesting.trailing_zeros() as usize];
        self.granted = self.requesting;
        self.in_memory = if bank == NO_MEMORY { 0 } else { self.granted };
        if bank < ANY_BANK {
            *Turns::of_bank(&mut self.turns, bank) = Turns::after(self.granted);
        }
    }
}

/// Returns a bit for each port from a bank's turn on.
fn ports_from(turn: u32) -> u64 {
    u64::MAX.checked_shl(turn).unwrap_or(0)
}

/// Returns the ports whose own accesses request a grant, and notes their banks.
#[inline(always)]
fn list_requests(banks: &mut Bytes, inlets: &mut Inlets, shared: &mut Shared) -> u64 {
    shared.ports.run_queues(inlets, inlets.now, |_| false);
    let requesting = shared.ports.first_requests();
    for number in set_bits(requesting) {
        let port = shared.ports.get(number);
        let address = port.oldest().address.get();
        let bank = first_bank_byte(port.banks) + port.banks.offset_of(address) as u8;
        let is_in_memory = address < Access::NOT_IN_MEMORY;
        banks.0[number] = std::hint::select_unpredictable(is_in_memory, bank, NO_MEMORY);
    }
    requesting
}

/// Carries out the oldest access of some streams. Returns those whose segments have ended.
#[inline(always)]
fn serve_in_memory(
    simd: impl Simd,
    ports: u64,
    streams: &mut Streams,
    inlets: &mut Inlets,
    shared: &mut Shared,
) -> u64 {
    if ports == 0 {
        return 0;
    }
    let memory = &mut shared.memory;
    memory.accesses += u64::from(ports.count_ones());
    let mut failed = None;
    let ended = simd.apart(
        #[inline(always)]
        || {
            let words = inlets.channels.values.operands();
            let target = Target {
                cache: memory.cache.as_mut(),
                pages: &mut memory.pages,
                now: inlets.now,
                failed: &mut failed,
            };
            serve_streams(
                ports,
                &mut streams.all,
                &mut streams.banks,
                words,
                inlets.timetable,
                target,
            )
        },
    );
    if let Some((port, address)) = failed {
        let node = shared.ports.get(port).node;
        shared.run_out_of_memory(FailedAccess { node, address }, inlets.now);
    }
    ended
}

/// Where and when an access takes effect.
struct Target<'a> {
    cache: Option<&'a mut Cache>,
    pages: &'a mut Pages,
    now: u64,
    /// Gets the port and the address of the first store for which the host has no page.
    failed: &'a mut Option<(usize, u64)>,
}

#[inline(always)]
fn serve_streams(
    ports: u64,
    streams: &mut [Stream; 64],
    banks: &mut Bytes,
    mut words: Operands,
    timetable: &mut Timetable,
    Target {
        mut cache,
        pages,
        now,
        failed,
    }: Target,
) -> u64 {
    let mut ended = 0;
    for port in set_bits(ports) {
        let stream = &mut streams[port];
        let address = stream.segment.address;
        let writes = stream.direction == Direction::Write;
        if writes {
            let word = words.pop(stream.ring);
            if pages.write_masked(address, stream.bits, word).is_err() {
                failed.get_or_insert((port, address));
            }
        } else {
            let mut word = pages.read_word(address);
            if stream.direction == Direction::ReadPacked {
                word &= low_bytes(stream.segment.group_bytes());
                stream.packed_bits = word;
            }
            words.push(stream.ring, stream.element(word));
        }
        let start = match &mut cache {
            Some(cache) if stream.is_cached => cache.access(address, writes, now, pages),
            _ => now,
        };
        stream.last_reply = (start + stream.latency).max(stream.last_reply + 1);
        timetable.add_reply(port, stream.last_reply - 1, now);

        let goes_to_memory = stream.segment.advance();
        banks.0[port] = stream.bank(goes_to_memory);
        if stream.segment.count == 0 {
            std::hint::cold_path();
            ended |= 1 << port;
        }
    }
    ended
}

/// Answers the oldest access of some streams, which is read ahead, is skipped or has no element.
/// Returns the streams whose segments have ended.
#[inline(always)]
fn serve_without_memory(ports: u64, streams: &mut Streams, inlets: &mut Inlets) -> u64 {
    let now = inlets.now;
    let mut ended = 0;
    for port in set_bits(ports) {
        let stream = &mut streams.all[port];
        stream.last_reply = (now + stream.latency).max(stream.last_reply + 1);
        let mut words = inlets.channels.values.operands();
        if stream.segment.address == NO_ADDRESS {
            std::hint::cold_path();
            if stream.direction == Direction::Write {
                words.pop(stream.ring);
            }
            inlets.free_entry(port, stream.last_reply);
        } else {
            let mut element = 0;
            if stream.segment.address != Access::SKIPPED {
                stream.packed_bits >>= 8 * stream.element_bytes;
                element = stream.element(stream.packed_bits);
            }
            words.push(stream.ring, element);
            inlets.timetable.add_reply(port, stream.last_reply - 1, now);
        }
        let goes_to_memory = stream.segment.advance();
        streams.banks.0[port] = stream.bank(goes_to_memory);
        ended |= u64::from(stream.segment.count == 0) << port;
    }
    ended
}

#[inline(never)]
fn end_segment(port: usize, streams: &mut Streams, inlets: &mut Inlets) {
    let stream = &streams.all[port];
    if stream.segment.sends_done && inlets.outlets[port].sends_done_apart {
        inlets.send_done(port, stream.last_reply);
    }
    streams.start_next_segment(port);
}
