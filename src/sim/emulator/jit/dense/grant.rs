//! Generates the grants of a cycle.
//!
//! This is `Ports::grant`, with each port's element type, banks and channels built in. The code
//! handles the common case itself: no two ports ask for one bank, and the access is a read or a
//! write that hits in the cache, or an element that is skipped or was read ahead. It calls the
//! interpreter, before anything has changed, for:
//!
//! - arbitration, when two ports may have asked for one bank;
//! - an atomic, an empty access, a write to a new page, an access whose cache line is not where it
//!   was last found, and one that may have to wait for a float atomic;
//! - all grants, if the circuit has so many ports that they share bits, or while a load-store
//!   queue is awake.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Type, Value};
use cranelift_frontend::Variable;

use super::emitter::{
    ADDRESS_OFFSET, Emitter, REPLY_OFFSET, REQUESTING_OFFSET, SENDS_DONE_OFFSET, STORED_OFFSET,
};
use crate::base::value::ScalarType;
use crate::machine::operator::memory_port::{DONE, VALUE};
use crate::sim::emulator::live::{
    AdderUse, Effect, NEXT_ACCESS_OFFSET, NOT_GRANTED, Port, Shared, ring,
};
use crate::sim::emulator::memory::{Adders, CacheAddresses, Memory, PAGE_BYTES};
use crate::sim::emulator::state::Access;

const ACCESS_COUNT_OFFSET: i32 = (offset_of!(Shared, memory) + offset_of!(Memory, accesses)) as i32;
const FRAMES_ADDRESS_OFFSET: i32 = offset_of!(Shared, frames_address) as i32;

/// The addresses of the memory system's arrays, none of which moves while its circuit runs.
pub struct MemoryAddresses {
    page_table: usize,
    page_count: usize,
    turns: usize,
    /// The adders' table `quiet_from`.
    quiet_from: usize,
    cache: Option<CacheAddresses>,
    /// The address that `Shared` has now. It moves, so what lies in it is found by its offset.
    shared: usize,
}

impl MemoryAddresses {
    pub fn of(shared: &mut Shared) -> MemoryAddresses {
        let page_table = shared.memory.pages.table();
        MemoryAddresses {
            page_table: page_table.as_ptr().expose_provenance(),
            page_count: page_table.len(),
            turns: shared.memory.turns.as_mut_ptr().expose_provenance(),
            quiet_from: shared.memory.adders.quiet_from_address(),
            cache: shared.memory.cache.as_mut().map(|cache| cache.addresses()),
            shared: std::ptr::from_mut(shared).addr(),
        }
    }
}

/// Called from generated code. The result means nothing.
extern "C" fn interpret_all_grants(shared: &mut Shared, cycle: u64) -> u64 {
    shared.grant(cycle, None);
    shared.refresh_frames_address();
    0
}

/// Called from generated code. Returns the bits of the ports that are granted.
extern "C" fn interpret_arbitration(shared: &mut Shared, cycle: u64) -> u64 {
    shared.arbitrate(cycle)
}

/// Called from generated code. Returns 0 if the run must end.
extern "C" fn interpret_serve(shared: &mut Shared, port_number: u64, cycle: u64) -> u64 {
    let goes_on = shared.serve(port_number as usize, cycle);
    shared.refresh_frames_address();
    goes_on.into()
}

/// Arbitration.
impl Emitter<'_, '_> {
    pub fn grant(&mut self, memory: &MemoryAddresses) {
        let ports = self.ports;
        if ports.all().is_empty() {
            return;
        }
        let requesting = self.load(self.shared, REQUESTING_OFFSET);
        let end = self.builder.create_block();
        self.continue_if(requesting, end);
        if ports.share_bits() {
            let arguments = [self.shared, self.cycle];
            self.call(interpret_all_grants as *const (), &arguments);
        } else {
            if ports.has_queues() {
                self.interpret_grants_if_queue_is_awake(requesting, end);
            }
            let granted = self.arbitrate(requesting);
            for port in ports
                .all()
                .iter()
                .filter(|it| !it.is_remote && !it.is_queued)
            {
                self.serve_if_granted(port, granted, memory, end);
            }
        }
        self.continue_in(end);
    }

    /// Jumps to `end` if the interpreter has made this cycle's grants.
    fn interpret_grants_if_queue_is_awake(&mut self, requesting: Value, end: Block) {
        let is_awake = self.mask(requesting, self.ports.general_bits());
        let otherwise = self.builder.create_block();
        self.continue_if(is_awake, otherwise);
        let arguments = [self.shared, self.cycle];
        self.call(interpret_all_grants as *const (), &arguments);
        self.builder.ins().jump(end, &[]);
        self.builder.switch_to_block(otherwise);
    }

    /// Goes on if the port's bit is set in `mask`. Returns the block that it jumps to otherwise.
    fn continue_if_in(&mut self, mask: Value, port: &Port) -> Block {
        let is_in = self.mask(mask, port.bit);
        let otherwise = self.builder.create_block();
        self.continue_if(is_in, otherwise);
        otherwise
    }

    fn oldest_access(&mut self, port: &Port) -> Value {
        self.load_at(port.accesses.reader().address())
    }

    /// Returns the bank of an address, counted from the port's first bank.
    fn bank(&mut self, port: &Port, address: Value) -> Value {
        let shifted = self.shift_right(address, port.bank_shift);
        self.mask(shifted, port.last_bank())
    }

    /// Returns the bits of the ports that are granted.
    ///
    /// The code sets a bit for each bank that is requested. If there are as many of those as there
    /// are requests for a bank, no two collide, and every request is granted.
    fn arbitrate(&mut self, requesting: Value) -> Value {
        let rivals = rivals(self.ports.all());
        if rivals.is_empty() {
            return requesting;
        }
        let banks = self.builder.declare_var(I64);
        let granted = self.builder.declare_var(I64);
        let requests = self.builder.declare_var(I64);
        let no_banks = self.constant(0);
        let rival_bits = rivals.iter().fold(0, |bits, port| bits | port.bit);
        let rival_requests = self.mask(requesting, rival_bits);
        self.builder.def_var(banks, no_banks);
        self.builder.def_var(requests, rival_requests);
        self.builder.def_var(granted, requesting);
        for port in &rivals {
            let next_port = self.continue_if_in(requesting, port);
            if port.skips || port.reads_ahead() {
                self.need_request_for_bank(port, requests, next_port);
            }
            let bit = self.requested_bank_bit(port);
            let before = self.builder.use_var(banks);
            let after = self.builder.ins().bor(before, bit);
            self.builder.def_var(banks, after);
            self.continue_in(next_port);
        }

        let requests = self.builder.use_var(requests);
        let banks = self.builder.use_var(banks);
        let request_count = self.builder.ins().popcnt(requests);
        let bank_count = self.builder.ins().popcnt(banks);
        let may_collide = self.compare(IntCC::NotEqual, request_count, bank_count);
        let decided = self.builder.create_block();
        self.continue_if(may_collide, decided);
        let arguments = [self.shared, self.cycle];
        let winners = self.call(interpret_arbitration as *const (), &arguments);
        self.builder.def_var(granted, winners);
        self.continue_in(decided);
        self.builder.use_var(granted)
    }

    /// Goes on if the port's oldest access goes to memory. If it does not, the code clears the
    /// port's bit in `requests` and jumps to `otherwise`.
    fn need_request_for_bank(&mut self, port: &Port, requests: Variable, otherwise: Block) {
        let access = self.oldest_access(port);
        let address = self.load(access, ADDRESS_OFFSET);
        let wants_no_bank = self.mask(address, Access::NOT_IN_MEMORY);
        let wants_bank = self.builder.create_block();
        self.continue_if(wants_no_bank, wants_bank);
        let before = self.builder.use_var(requests);
        let after = self.mask(before, !port.bit);
        self.builder.def_var(requests, after);
        self.builder.ins().jump(otherwise, &[]);
        self.builder.switch_to_block(wants_bank);
    }

    /// Banks whose numbers are 64 apart share a bit, which costs only a needless arbitration.
    fn requested_bank_bit(&mut self, port: &Port) -> Value {
        let first_bit = self.constant(1 << (port.first_bank % 64));
        if port.last_bank() == 0 {
            return first_bit;
        }
        let access = self.oldest_access(port);
        let address = self.load(access, ADDRESS_OFFSET);
        let bank = self.bank(port, address);
        self.builder.ins().ishl(first_bit, bank)
    }
}

/// Returns the ports that share their banks with another port, leaving out those of queues.
fn rivals(ports: &[Port]) -> Vec<&Port> {
    let unqueued = || ports.iter().filter(|port| !port.is_queued);
    let has_rival = |port: &&Port| {
        let mut others = unqueued().filter(|other| other.number != port.number);
        port.has_banks() && others.any(|other| other.first_bank == port.first_bank)
    };
    unqueued().filter(has_rival).collect()
}

/// As the interpreter's `Outcome`, except that the value of a packed load is already its element.
struct Outcome {
    value: Value,
    start: Value,
}

/// Serving an access.
impl Emitter<'_, '_> {
    /// Jumps to `end` if the run must end.
    fn serve_if_granted(
        &mut self,
        port: &Port,
        granted: Value,
        memory: &MemoryAddresses,
        end: Block,
    ) {
        let next_port = self.continue_if_in(granted, port);
        let interpreted = self.builder.create_block();
        let served = self.builder.create_block();
        let next_access = self.builder.append_block_param(served, I64);
        if let Effect::Atomic(..) = port.effect {
            self.continue_in(interpreted);
        } else {
            let next = self.serve(port, memory, interpreted);
            self.builder.ins().jump(served, &[next.into()]);
            self.builder.set_cold_block(interpreted);
            self.builder.switch_to_block(interpreted);
        }
        let number = self.constant(port.number.into());
        let arguments = [self.shared, number, self.cycle];
        let goes_on = self.call(interpret_serve as *const (), &arguments);
        self.continue_if(goes_on, end);
        let next = self.oldest_access(port);
        self.builder.ins().jump(served, &[next.into()]);

        // The port stops requesting unless its next access is waiting too.
        self.builder.switch_to_block(served);
        let reply = self.load(next_access, REPLY_OFFSET);
        let is_idle = self.compare_with_constant(IntCC::NotEqual, reply, NOT_GRANTED);
        self.continue_if(is_idle, next_port);
        let requesting = self.load(self.shared, REQUESTING_OFFSET);
        let others = self.mask(requesting, !port.bit);
        self.store(self.shared, REQUESTING_OFFSET, others);
        self.continue_in(next_port);
    }

    /// As `Port::serve`, for a read or a write. Returns the port's next access.
    fn serve(&mut self, port: &Port, memory: &MemoryAddresses, interpreted: Block) -> Value {
        let access = self.oldest_access(port);
        let address = self.load(access, ADDRESS_OFFSET);
        // The parameters are the fields of an `Outcome`.
        let answered = self.builder.create_block();
        let value = self.builder.append_block_param(answered, I64);
        let start = self.builder.append_block_param(answered, I64);
        if port.reads_ahead() {
            let otherwise = self.continue_if_equal(address, Access::READ_AHEAD);
            let bits = self.advance_in_group(port);
            let element = self.first_element(port.element, bits);
            self.builder
                .ins()
                .jump(answered, &[element.into(), self.cycle.into()]);
            self.builder.switch_to_block(otherwise);
        }
        if port.skips {
            let otherwise = self.continue_if_equal(address, Access::SKIPPED);
            let zero = self.constant(0);
            self.builder
                .ins()
                .jump(answered, &[zero.into(), self.cycle.into()]);
            self.builder.switch_to_block(otherwise);
        }
        let outcome = self.carry_out(port, access, address, memory, interpreted);
        self.builder
            .ins()
            .jump(answered, &[outcome.value.into(), outcome.start.into()]);

        self.builder.switch_to_block(answered);
        let reply = self.reply_cycle(port, start);
        self.store(access, REPLY_OFFSET, reply);
        if !port.writes {
            self.fill_reserved_slots(port, VALUE, value, reply);
        }
        if port.reply_ends[usize::from(DONE)].is_some() {
            let sends_done = self.load_flag(access, SENDS_DONE_OFFSET);
            let after = self.builder.create_block();
            self.continue_if(sends_done, after);
            let token = self.constant(0);
            self.fill_reserved_slots(port, DONE, token, reply);
            self.continue_in(after);
        }
        let next = self.load(access, NEXT_ACCESS_OFFSET);
        self.store_at(port.accesses.reader().address(), next);
        next
    }

    /// Goes on if `value` is `word`. Returns the block that it jumps to otherwise.
    fn continue_if_equal(&mut self, value: Value, word: u64) -> Block {
        let is_equal = self.compare_with_constant(IntCC::Equal, value, word);
        let otherwise = self.builder.create_block();
        self.continue_if(is_equal, otherwise);
        otherwise
    }

    /// As `Port::carry_out`. It also moves the bank's turn on.
    fn carry_out(
        &mut self,
        port: &Port,
        access: Value,
        address: Value,
        memory: &MemoryAddresses,
        interpreted: Block,
    ) -> Outcome {
        let element = self.host_address(port, address, memory, interpreted);
        if port.adder_use == AdderUse::Waits {
            self.need_no_addition_to(address, memory, interpreted);
            if port.is_packed {
                // A group may also cover the float in the other half of its word.
                let other_half = self
                    .builder
                    .ins()
                    .bxor_imm_s(address, size_of::<f32>() as i64);
                self.need_no_addition_to(other_half, memory, interpreted);
            }
        }
        let start = match memory.cache.filter(|_| port.is_cached) {
            Some(cache) => {
                let line = self.guessed_line(cache, address, interpreted);
                let uses_offset = (cache.uses - memory.shared) as i32;
                self.hit(port, line, uses_offset)
            }
            None => self.cycle,
        };
        if port.has_banks() {
            self.pass_turn_on(port, address, memory);
        }
        self.increment(self.shared, ACCESS_COUNT_OFFSET);
        let value = match port.effect {
            Effect::Read { .. } => self.read_element(port.element, element),
            Effect::ReadPacked(ty) => {
                let bits = self.read_group(port, access, element);
                self.first_element(ty, bits)
            }
            Effect::Write(ty) => {
                let word = self.load(access, STORED_OFFSET);
                self.write_element(ty, element, word);
                self.constant(0)
            }
            Effect::WritePacked(_) => {
                self.write_group(port, access, element);
                self.constant(0)
            }
            Effect::Atomic(..) => unreachable!("the interpreter serves the atomics"),
        };
        Outcome { value, start }
    }

    /// As the start of `Adders::wait_for`. Goes on only if no addition to `address` is unfinished.
    fn need_no_addition_to(&mut self, address: Value, memory: &MemoryAddresses, otherwise: Block) {
        let shifted = self.shift_right(address, Adders::QUIET_SHIFT);
        let index = self.mask(shifted, Adders::QUIET_ENTRIES as u64 - 1);
        let entry = self.entry_address(memory.quiet_from, index, size_of::<u64>());
        let quiet_from = self.load(entry, 0);
        let is_quiet = self.compare(IntCC::UnsignedLessThanOrEqual, quiet_from, self.cycle);
        self.continue_if(is_quiet, otherwise);
    }

    /// Makes the next port the one that round-robin prefers at the bank of `address`.
    fn pass_turn_on(&mut self, port: &Port, address: Value, memory: &MemoryAddresses) {
        let first_turn = memory.turns + size_of::<u32>() * port.first_bank as usize;
        let bank = self.bank(port, address);
        let turn = self.entry_address(first_turn, bank, size_of::<u32>());
        let next_port = self.builder.ins().iconst(I32, i64::from(port.number + 1));
        self.store(turn, 0, next_port);
    }

    /// Returns the cycle of the reply, which follows the port's previous one, and records it.
    fn reply_cycle(&mut self, port: &Port, start: Value) -> Value {
        let earliest = self.add_constant(start, port.latency);
        let previous = self.load_cell(&port.last_reply);
        let in_order = self.add_constant(previous, 1);
        let reply = self.builder.ins().umax(earliest, in_order);
        self.store_cell(&port.last_reply, reply);
        reply
    }

    /// Puts a reply into the reserved slot of each channel of an output.
    fn fill_reserved_slots(&mut self, port: &Port, output: u8, word: Value, reply: Value) {
        let Some(fanout) = &port.reply_ends[usize::from(output)] else {
            return;
        };
        for end in fanout.ends() {
            let slot = self.load_at(end.cursor_address());
            // The stamp of a token is twice its cycle.
            let reply_stamp = self.builder.ins().iadd(reply, reply);
            let stamp = self.add_constant(reply_stamp, end.delay() * ring::ONE_CYCLE);
            self.move_past(end, slot);
            self.store(slot, ring::STAMP_OFFSET, stamp);
            self.store(slot, ring::VALUE_OFFSET, word);
        }
    }
}

/// The pages and the cache.
impl Emitter<'_, '_> {
    /// Returns the address of an entry of an array. `size` must be a power of two.
    fn entry_address(&mut self, array: usize, index: Value, size: usize) -> Value {
        let array = self.constant(array as u64);
        let offset = self.scale(index, size as u64);
        self.builder.ins().iadd(array, offset)
    }

    fn load_u32_entry(&mut self, array: usize, index: Value) -> Value {
        let entry = self.entry_address(array, index, size_of::<u32>());
        let flags = MemFlagsData::trusted();
        self.builder.ins().uload32(flags, entry, 0)
    }

    /// Adds one to a counter, and returns its new value.
    fn increment(&mut self, base: Value, offset: i32) -> Value {
        let before = self.load(base, offset);
        let after = self.add_constant(before, 1);
        self.store(base, offset, after);
        after
    }

    /// Returns where the host keeps the byte at `address` of the pages.
    fn host_address(
        &mut self,
        port: &Port,
        address: Value,
        memory: &MemoryAddresses,
        interpreted: Block,
    ) -> Value {
        let page = self.shift_right(address, PAGE_BYTES.trailing_zeros());
        // An access that does not go to memory is past every page.
        let page_count = memory.page_count as u64;
        let exists = self.compare_with_constant(IntCC::UnsignedLessThan, page, page_count);
        self.continue_if(exists, interpreted);
        let frame_number = self.load_u32_entry(memory.page_table, page);
        if port.writes {
            // Frame 0 is shared by all the pages that are still zero.
            self.continue_if(frame_number, interpreted);
        }
        let frames = self.load(self.shared, FRAMES_ADDRESS_OFFSET);
        let entry_offset = self.scale(frame_number, size_of::<usize>() as u64);
        let entry = self.builder.ins().iadd(frames, entry_offset);
        let frame = self.load(entry, 0);
        let offset = self.mask(address, PAGE_BYTES as u64 - 1);
        self.builder.ins().iadd(frame, offset)
    }

    fn read_element(&mut self, ty: ScalarType, element: Value) -> Value {
        let flags = MemFlagsData::new().with_notrap();
        let bits = self.builder.ins().load(integer_type(ty), flags, element, 0);
        self.extend(ty, bits)
    }

    /// Returns the narrow element in the low bytes of `word`.
    fn first_element(&mut self, ty: ScalarType, word: Value) -> Value {
        let bits = self.builder.ins().ireduce(integer_type(ty), word);
        self.extend(ty, bits)
    }

    /// Turns the bytes of an element into its word.
    fn extend(&mut self, ty: ScalarType, mut bits: Value) -> Value {
        if ty == ScalarType::Bool {
            bits = self.mask(bits, 1);
        }
        match ty.bytes() {
            8 => bits,
            _ if ty.is_signed() => self.builder.ins().sextend(I64, bits),
            _ => self.builder.ins().uextend(I64, bits),
        }
    }

    fn write_element(&mut self, ty: ScalarType, element: Value, word: Value) {
        let bits = match ty.bytes() {
            8 => word,
            _ => self.builder.ins().ireduce(integer_type(ty), word),
        };
        let flags = MemFlagsData::new().with_notrap();
        self.builder.ins().store(flags, bits, element, 0);
    }

    /// Returns the cache line that holds `address`, if it is where it was last found.
    fn guessed_line(&mut self, cache: CacheAddresses, address: Value, interpreted: Block) -> Value {
        let number = self.shift_right(address, cache.line_shift);
        let guess = self.mask(number, CacheAddresses::GUESSES as u64 - 1);
        let position = self.load_u32_entry(cache.guesses, guess);
        let line = self.entry_address(cache.lines, position, CacheAddresses::LINE_SIZE);
        let found = self.load(line, CacheAddresses::NUMBER_OFFSET);
        let is_right = self.compare(IntCC::Equal, number, found);
        self.continue_if(is_right, interpreted);
        line
    }

    /// As the end of `Cache::access`. Returns the cycle from which the latency counts.
    fn hit(&mut self, port: &Port, line: Value, uses_offset: i32) -> Value {
        let uses = self.increment(self.shared, uses_offset);
        self.store(line, CacheAddresses::LAST_USE_OFFSET, uses);
        if port.writes {
            let dirty = self.builder.ins().iconst(I8, 1);
            self.store(line, CacheAddresses::DIRTY_OFFSET, dirty);
        }
        let filled = self.load(line, CacheAddresses::FILLED_OFFSET);
        self.builder.ins().umax(filled, self.cycle)
    }
}

/// Returns the integer type that has the size of an element.
fn integer_type(ty: ScalarType) -> Type {
    Type::int_with_byte_size(ty.bytes() as u16).expect("every element has the size of an integer")
}
