//! Generates the grants of a cycle: `Ports::grant`, with each port's element, banks and channels built in.
//!
//! The interpreter arbitrates if two ports may ask for one bank. It also serves, before anything has changed, an
//! atomic, an empty access, a write to a new page and an access whose cache line is not where it was last found.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Type, Value};

use super::super::Core;
use super::super::effect::Effect;
use super::super::port::{LiveAccess, NOT_GRANTED, Port};
use super::super::ring;
use super::access::ASKING_AT;
use super::arithmetic::require;
use super::code::call;
use super::cycle::Emitter;
use crate::base::value::ScalarType;
use crate::machine::operator::memory_port::{DONE, VALUE};
use crate::sim::emulator::Memory;
use crate::sim::emulator::memory::{CacheAddresses, PAGE_BYTES};

const ACCESSES_AT: i32 = (offset_of!(Core, memory) + offset_of!(Memory, accesses)) as i32;
const FRAMES_AT: i32 = offset_of!(Core, frames) as i32;

/// The addresses of the memory system's arrays. None of them moves while the interpreter holds it.
pub struct MemoryAddresses {
    page_table: usize,
    pages: usize,
    turns: usize,
    /// With the offset of its count of uses in the core.
    cache: Option<(CacheAddresses, i32)>,
}

impl MemoryAddresses {
    pub fn of(core: &mut Core) -> MemoryAddresses {
        let origin = std::ptr::from_mut(core).addr();
        let (page_table, pages) = core.memory.pages.table_place();
        let cache = core.memory.cache.as_mut().map(|cache| cache.layout());
        let cache = cache.map(|layout| (layout, (layout.uses - origin) as i32));
        MemoryAddresses {
            page_table,
            pages,
            turns: core.memory.turns.as_mut_ptr().expose_provenance(),
            cache,
        }
    }
}

extern "C" fn grant_all(core: &mut Core, cycle: u64) -> u64 {
    core.grant(cycle, None);
    core.frames = core.memory.pages.frames_place();
    0
}

/// Gives the bits of the ports that are granted.
extern "C" fn arbitrate(core: &mut Core, cycle: u64) -> u64 {
    core.ports.arbitrate::<false>(&mut core.memory, cycle, None)
}

/// Gives 0 if the run must end.
extern "C" fn serve(core: &mut Core, number: u64, cycle: u64) -> u64 {
    let port = core.ports.get(number as usize);
    if let Some(turn) = core.memory.turns.get_mut(port.bank()) {
        *turn = port.number + 1;
    }
    if port
        .serve(&mut core.memory, &mut core.wheel, cycle)
        .is_err()
    {
        core.run_out_of_memory(port.node, port.to_grant().address.get(), cycle);
        return 0;
    }
    core.frames = core.memory.pages.frames_place();
    1
}

impl Emitter<'_, '_> {
    pub(super) fn grant(&mut self, layout: &MemoryAddresses) {
        let ports = self.ports;
        if ports.all().is_empty() {
            return;
        }
        let (asking, end) = (
            self.load((self.core, ASKING_AT)),
            self.builder.create_block(),
        );
        require(self.builder, asking, end);
        if ports.are_many() {
            call(
                self.builder,
                grant_all as *const (),
                &[self.core, self.cycle],
            );
        } else {
            let granted = self.granted(asking);
            let near = ports.all().iter().filter(|port| !port.is_remote);
            near.for_each(|port| self.grant_port(port, granted, layout, end));
        }
        self.join(end);
    }

    /// Goes on in `block`.
    fn join(&mut self, block: Block) {
        self.builder.ins().jump(block, &[]);
        self.builder.switch_to_block(block);
    }

    /// Skips to the block that it gives, unless the port's bit is set in `mask`.
    fn only_if_in(&mut self, mask: Value, port: &Port) -> Block {
        let (is_in, otherwise) = (
            self.builder.ins().band_imm_s(mask, port.bit as i64),
            self.builder.create_block(),
        );
        require(self.builder, is_in, otherwise);
        otherwise
    }

    /// A port's oldest waiting flight, and its address.
    fn oldest(&mut self, port: &Port) -> (Value, Value) {
        let flight = self.load_cell(&port.next_grant);
        (
            flight,
            self.load((flight, offset_of!(LiveAccess, address) as i32)),
        )
    }

    /// The bank of an address, counted from the port's first.
    fn bank(&mut self, port: &Port, address: Value) -> Value {
        let word = self
            .builder
            .ins()
            .ushr_imm_s(address, i64::from(port.bank_shift));
        self.builder.ins().band_imm_s(word, port.last_bank() as i64)
    }

    /// The bits of the ports that are granted. All that ask are, if they ask for as many banks as they are ports.
    fn granted(&mut self, asking: Value) -> Value {
        let all = self.ports.all();
        let has_rival = |port: &&Port| {
            all.iter()
                .filter(|other| other.first_bank == port.first_bank)
                .count()
                > 1
        };
        let rivals: Vec<&Port> = all
            .iter()
            .filter(|port| port.has_banks())
            .filter(has_rival)
            .collect();
        if rivals.is_empty() {
            return asking;
        }
        let (banks, granted) = (self.builder.declare_var(I64), self.builder.declare_var(I64));
        let none = self.builder.ins().iconst(I64, 0);
        self.builder.def_var(banks, none);
        self.builder.def_var(granted, asking);
        for port in &rivals {
            let next = self.only_if_in(asking, port);
            // Banks that share a bit cost only a needless arbitration.
            let mut bit = self.builder.ins().iconst(I64, 1 << (port.first_bank % 64));
            if port.last_bank() != 0 {
                let (_, address) = self.oldest(port);
                let bank = self.bank(port, address);
                bit = self.builder.ins().ishl(bit, bank);
            }
            let before = self.builder.use_var(banks);
            let after = self.builder.ins().bor(before, bit);
            self.builder.def_var(banks, after);
            self.join(next);
        }
        let askers = self.builder.ins().band_imm_s(
            asking,
            rivals.iter().fold(0, |bits, port| bits | port.bit) as i64,
        );
        let [askers, banks] =
            [askers, self.builder.use_var(banks)].map(|bits| self.builder.ins().popcnt(bits));
        let (clashes, settled) = (
            self.builder.ins().icmp(IntCC::NotEqual, askers, banks),
            self.builder.create_block(),
        );
        require(self.builder, clashes, settled);
        let winners = call(
            self.builder,
            arbitrate as *const (),
            &[self.core, self.cycle],
        );
        self.builder.def_var(granted, winners);
        self.join(settled);
        self.builder.use_var(granted)
    }

    fn grant_port(&mut self, port: &Port, granted: Value, layout: &MemoryAddresses, end: Block) {
        let next_port = self.only_if_in(granted, port);
        let (interpreted, served) = (self.builder.create_block(), self.builder.create_block());
        let next_flight = self.builder.append_block_param(served, I64);
        if let Effect::Atomic(..) = port.effect {
            self.join(interpreted);
        } else {
            let next = self.serve(port, layout, interpreted);
            self.builder.ins().jump(served, &[next.into()]);
            self.builder.set_cold_block(interpreted);
            self.builder.switch_to_block(interpreted);
        }
        let number = self.builder.ins().iconst(I64, i64::from(port.number));
        let goes_on = call(
            self.builder,
            serve as *const (),
            &[self.core, number, self.cycle],
        );
        require(self.builder, goes_on, end);
        let next = self.load_cell(&port.next_grant);
        self.builder.ins().jump(served, &[next.into()]);

        self.builder.switch_to_block(served);
        let reply = self.load((next_flight, offset_of!(LiveAccess, reply) as i32));
        let is_idle = self
            .builder
            .ins()
            .icmp_imm_s(IntCC::NotEqual, reply, NOT_GRANTED as i64);
        require(self.builder, is_idle, next_port);
        let asking = self.load((self.core, ASKING_AT));
        let others = self.builder.ins().band_imm_s(asking, !port.bit as i64);
        self.store((self.core, ASKING_AT), others);
        self.join(next_port);
    }

    /// As `Port::serve`, for a read or a write. It gives the next flight.
    fn serve(&mut self, port: &Port, layout: &MemoryAddresses, interpreted: Block) -> Value {
        let (flight, address) = self.oldest(port);
        let field = |offset: usize| (flight, offset as i32);
        let element = self.element(port, address, layout, interpreted);
        let start = match layout.cache.filter(|_| port.is_cached) {
            Some((cache, uses_at)) => self.hit(port, address, cache, uses_at, interpreted),
            None => self.cycle,
        };
        if port.has_banks() {
            let first = layout.turns + size_of::<u32>() * port.first_bank as usize;
            let bank = self.bank(port, address);
            let (turn, next) = (
                self.entry(first, bank, 4),
                self.builder.ins().iconst(I32, i64::from(port.number + 1)),
            );
            self.store((turn, 0), next);
        }
        self.count_up((self.core, ACCESSES_AT));
        let (earliest, last) = (
            self.builder.ins().iadd_imm_s(start, port.latency as i64),
            self.load_cell(&port.last_reply),
        );
        let in_order = self.builder.ins().iadd_imm_s(last, 1);
        let reply = self.builder.ins().umax(earliest, in_order);
        self.store_cell(&port.last_reply, reply);
        self.store(field(offset_of!(LiveAccess, reply)), reply);

        if port.writes {
            let word = self.load(field(offset_of!(LiveAccess, value)));
            let bytes = if port.element_bytes == 8 {
                word
            } else {
                self.builder.ins().ireduce(stored(port.element), word)
            };
            self.builder
                .ins()
                .store(MemFlagsData::new().with_notrap(), bytes, element, 0);
        } else {
            let word = self.read_element(port.element, element);
            self.fill(port, VALUE, word, reply);
        }
        if port.fills[usize::from(DONE)].is_some() {
            let (flight, offset) = field(offset_of!(LiveAccess, sends_done));
            let sends_done = self
                .builder
                .ins()
                .load(I8, MemFlagsData::trusted(), flight, offset);
            let after = self.builder.create_block();
            require(self.builder, sends_done, after);
            let token = self.builder.ins().iconst(I64, 0);
            self.fill(port, DONE, token, reply);
            self.join(after);
        }
        let next = self.load(field(offset_of!(LiveAccess, next)));
        self.store_cell(&port.next_grant, next);
        next
    }

    /// The address of an array's entry, whose size is a power of two.
    fn entry(&mut self, array: usize, index: Value, size: usize) -> Value {
        let array = self.builder.ins().iconst(I64, array as i64);
        self.entry_from(array, index, size)
    }

    fn entry_from(&mut self, array: Value, index: Value, size: usize) -> Value {
        let offset = self
            .builder
            .ins()
            .ishl_imm_s(index, i64::from(size.trailing_zeros()));
        self.builder.ins().iadd(array, offset)
    }

    fn look_up(&mut self, array: usize, index: Value) -> Value {
        let entry = self.entry(array, index, size_of::<u32>());
        self.builder
            .ins()
            .uload32(MemFlagsData::trusted(), entry, 0)
    }

    fn count_up(&mut self, place: (Value, i32)) -> Value {
        let before = self.load(place);
        let after = self.builder.ins().iadd_imm_s(before, 1);
        self.store(place, after);
        after
    }

    /// Where the host keeps the element. The address of an empty access is past every page.
    fn element(
        &mut self,
        port: &Port,
        address: Value,
        layout: &MemoryAddresses,
        interpreted: Block,
    ) -> Value {
        let page = self
            .builder
            .ins()
            .ushr_imm_s(address, i64::from(PAGE_BYTES.trailing_zeros()));
        let exists =
            self.builder
                .ins()
                .icmp_imm_s(IntCC::UnsignedLessThan, page, layout.pages as i64);
        require(self.builder, exists, interpreted);
        let number = self.look_up(layout.page_table, page);
        if port.writes {
            require(self.builder, number, interpreted);
        }
        let frames = self.load((self.core, FRAMES_AT));
        let entry = self.entry_from(frames, number, size_of::<usize>());
        let (frame, offset) = (
            self.load((entry, 0)),
            self.builder
                .ins()
                .band_imm_s(address, PAGE_BYTES as i64 - 1),
        );
        self.builder.ins().iadd(frame, offset)
    }

    fn read_element(&mut self, ty: ScalarType, element: Value) -> Value {
        let bytes =
            self.builder
                .ins()
                .load(stored(ty), MemFlagsData::new().with_notrap(), element, 0);
        let bits = if ty == ScalarType::Bool {
            self.builder.ins().band_imm_s(bytes, 1)
        } else {
            bytes
        };
        match ty.bytes() {
            8 => bits,
            _ if ty.is_signed() => self.builder.ins().sextend(I64, bits),
            _ => self.builder.ins().uextend(I64, bits),
        }
    }

    /// As `Cache::access`, if its guess is right.
    fn hit(
        &mut self,
        port: &Port,
        address: Value,
        cache: CacheAddresses,
        uses_at: i32,
        interpreted: Block,
    ) -> Value {
        let number = self
            .builder
            .ins()
            .ushr_imm_s(address, i64::from(cache.line_shift));
        let guess = self
            .builder
            .ins()
            .band_imm_s(number, CacheAddresses::GUESSES as i64 - 1);
        let place = self.look_up(cache.guesses, guess);
        let line = self.entry(cache.lines, place, CacheAddresses::LINE_SIZE);
        let found = self.load((line, CacheAddresses::NUMBER_AT));
        let is_right = self.builder.ins().icmp(IntCC::Equal, number, found);
        require(self.builder, is_right, interpreted);
        let uses = self.count_up((self.core, uses_at));
        self.store((line, CacheAddresses::LAST_USE_AT), uses);
        if port.writes {
            let dirty = self.builder.ins().iconst(I8, 1);
            self.store((line, CacheAddresses::DIRTY_AT), dirty);
        }
        let filled = self.load((line, CacheAddresses::FILLED_AT));
        self.builder.ins().umax(filled, self.cycle)
    }

    /// Puts a reply into the reserved slot of each channel of an output.
    fn fill(&mut self, port: &Port, output: u8, word: Value, reply: Value) {
        for end in port.fills[usize::from(output)]
            .iter()
            .flat_map(|fan| fan.ends())
        {
            let slot = self.load_cell(end.cursor());
            let twice = self.builder.ins().iadd(reply, reply);
            let stamp = self.builder.ins().iadd_imm_s(twice, 2 * end.delay() as i64);
            let next = self.load((slot, ring::NEXT_AT));
            self.store_cell(end.cursor(), next);
            self.store((slot, ring::STAMP_AT), stamp);
            self.store((slot, ring::VALUE_AT), word);
        }
    }
}

/// The integer type of an element's size.
fn stored(ty: ScalarType) -> Type {
    Type::int_with_byte_size(ty.bytes() as u16).expect("every element has the size of an integer")
}
