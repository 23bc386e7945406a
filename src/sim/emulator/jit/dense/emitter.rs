//! The steps from which a dense cycle is generated. They mirror those of `interpreter::visit`.
//!
//! The methods here run while compiling, and add instructions. A `Value` is a word of the running
//! code. A Rust reference to a unit or an end is followed now, and becomes a constant address.

use std::cell::Cell;
use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};
use cranelift_frontend::{FunctionBuilder, Variable};

use crate::machine::operator::MAX_INPUTS;
use crate::sim::emulator::jit::builder;
use crate::sim::emulator::jit::cases::Source;
use crate::sim::emulator::live::{End, LiveAccess, LiveCircuit, Ports, Shared, Unit, ring};

pub const OUTER_ACTIVE_UNTIL_OFFSET: i32 = offset_of!(Shared, outer_active_until) as i32;
pub const REQUESTING_OFFSET: i32 = (offset_of!(Shared, ports) + Ports::REQUESTING_OFFSET) as i32;

// Where the code finds the fields of a `LiveAccess`.
pub const REPLY_OFFSET: i32 = offset_of!(LiveAccess, reply) as i32;
pub const ADDRESS_OFFSET: i32 = offset_of!(LiveAccess, address) as i32;
pub const STORED_OFFSET: i32 = offset_of!(LiveAccess, value) as i32;
pub const EXPECTED_OFFSET: i32 = offset_of!(LiveAccess, expected) as i32;
pub const SENDS_DONE_OFFSET: i32 = offset_of!(LiveAccess, sends_done) as i32;

pub struct Emitter<'a, 'b> {
    pub builder: &'a mut FunctionBuilder<'b>,
    pub ports: &'a Ports,
    /// The address of the first unit. Data near it is reached by a short offset from `base`.
    base_address: usize,
    /// A register that holds `base_address`.
    base: Value,
    /// The address of the circuit's `Shared`.
    pub shared: Value,
    pub clock: Value,
    pub cycle: Value,
    /// The greatest stamp, as a signed number, of a slot that is free in this cycle.
    free_clock: Value,
    /// The number of firings so far in this cycle.
    pub fired: Variable,
    /// For how many cycles a firing can still make an outer unit ready.
    outer_delay: u64,
}

/// The two ways out of a visit.
#[derive(Clone, Copy)]
pub struct Exits {
    /// The visit is over, whether or not the unit fired.
    pub done: Block,
    /// Nothing has changed yet, and the interpreter must make the visit.
    pub interpreted: Block,
}

/// For each input of a unit that the code has found a token at, the address of that token's slot.
pub type InputSlots = [Option<Value>; MAX_INPUTS];

/// The producer's end of a channel, at a slot that the code has found free.
#[derive(Clone, Copy)]
pub struct FreeSlot<'u> {
    pub end: &'u End,
    pub slot: Value,
}

/// Plain instructions.
impl<'a, 'b> Emitter<'a, 'b> {
    /// Adds the start of a cycle to the current block.
    pub fn start_cycle(
        builder: &'a mut FunctionBuilder<'b>,
        live: &'a LiveCircuit,
        shared: Value,
        clock: Value,
        fired: Variable,
        outer_delay: u64,
    ) -> Self {
        let base_address = live.units.as_ptr().expose_provenance();
        let base = builder.ins().iconst(I64, base_address as i64);
        let zero = builder.ins().iconst(I64, 0);
        builder.def_var(fired, zero);
        let free_clock = builder.ins().bor_imm_s(clock, ring::EMPTY as i64);
        let cycle = builder.ins().ushr_imm_s(clock, 1);
        Emitter {
            builder,
            ports: &live.shared.ports,
            base_address,
            base,
            shared,
            clock,
            cycle,
            free_clock,
            fired,
            outer_delay,
        }
    }

    pub fn constant(&mut self, word: u64) -> Value {
        self.builder.ins().iconst(I64, word as i64)
    }

    /// Makes a constant that is stored as a Rust `bool`.
    pub fn flag(&mut self, flag: bool) -> Value {
        self.builder.ins().iconst(I8, i64::from(flag))
    }

    pub fn add_constant(&mut self, value: Value, word: u64) -> Value {
        self.builder.ins().iadd_imm_s(value, word as i64)
    }

    pub fn mask(&mut self, value: Value, bits: u64) -> Value {
        self.builder.ins().band_imm_s(value, bits as i64)
    }

    pub fn shift_right(&mut self, value: Value, bits: u32) -> Value {
        self.builder.ins().ushr_imm_s(value, i64::from(bits))
    }

    /// `size` must be a power of two.
    pub fn scale(&mut self, index: Value, size: u64) -> Value {
        let shift = i64::from(size.trailing_zeros());
        self.builder.ins().ishl_imm_s(index, shift)
    }

    pub fn compare(&mut self, condition: IntCC, a: Value, b: Value) -> Value {
        self.builder.ins().icmp(condition, a, b)
    }

    pub fn compare_with_constant(&mut self, condition: IntCC, a: Value, word: u64) -> Value {
        self.builder.ins().icmp_imm_s(condition, a, word as i64)
    }

    pub fn continue_if(&mut self, condition: Value, otherwise: Block) {
        builder::continue_if(self.builder, condition, otherwise);
    }

    /// Ends the current block with a jump to `block`, and goes on there.
    pub fn continue_in(&mut self, block: Block) {
        self.builder.ins().jump(block, &[]);
        self.builder.switch_to_block(block);
    }

    pub fn call(&mut self, function: *const (), arguments: &[Value]) -> Value {
        builder::call(self.builder, function, arguments)
    }

    pub fn load(&mut self, base: Value, offset: i32) -> Value {
        let flags = MemFlagsData::trusted();
        self.builder.ins().load(I64, flags, base, offset)
    }

    pub fn load_flag(&mut self, base: Value, offset: i32) -> Value {
        let flags = MemFlagsData::trusted();
        self.builder.ins().load(I8, flags, base, offset)
    }

    /// Stores as many bytes as the type of `value` has.
    pub fn store(&mut self, base: Value, offset: i32, value: Value) {
        let flags = MemFlagsData::trusted();
        self.builder.ins().store(flags, value, base, offset);
    }

    /// Returns a register and an offset that add up to a constant address.
    fn split_address(&mut self, address: usize) -> (Value, i32) {
        match i32::try_from(address.wrapping_sub(self.base_address) as isize) {
            Ok(offset) => (self.base, offset),
            Err(_) => (self.constant(address as u64), 0),
        }
    }

    pub fn load_at(&mut self, address: usize) -> Value {
        let (base, offset) = self.split_address(address);
        self.load(base, offset)
    }

    pub fn store_at(&mut self, address: usize, value: Value) {
        let (base, offset) = self.split_address(address);
        self.store(base, offset, value);
    }

    pub fn load_cell(&mut self, cell: &Cell<u64>) -> Value {
        self.load_at(cell.as_ptr().expose_provenance())
    }

    pub fn load_flag_cell(&mut self, cell: &Cell<bool>) -> Value {
        let (base, offset) = self.split_address(cell.as_ptr().expose_provenance());
        self.load_flag(base, offset)
    }

    pub fn store_cell<T>(&mut self, cell: &Cell<T>, value: Value) {
        self.store_at(cell.as_ptr().expose_provenance(), value);
    }
}

/// The steps of a firing.
impl Emitter<'_, '_> {
    /// Ends the visit unless an input has a token, and notes the token's slot in `slots`.
    pub fn need(&mut self, unit: &Unit, input: usize, slots: &mut InputSlots, exits: Exits) {
        let end = &unit.inputs[input];
        if slots[input].is_none() && !end.is_immediate() {
            let has_token = IntCC::UnsignedLessThanOrEqual;
            slots[input] = Some(self.usable_slot(end, has_token, self.clock, exits));
        }
    }

    /// Ends the visit unless every channel of an output has a free slot.
    pub fn need_output<'u>(
        &mut self,
        unit: &'u Unit,
        output: usize,
        exits: Exits,
    ) -> Vec<FreeSlot<'u>> {
        let is_free = IntCC::SignedLessThanOrEqual;
        let mut free_slots = Vec::new();
        for end in unit.connected_ends(output) {
            let slot = self.usable_slot(end, is_free, self.free_clock, exits);
            free_slots.push(FreeSlot { end, slot });
        }
        free_slots
    }

    /// Returns the slot at an end, and ends the visit unless `stamp condition limit` holds.
    fn usable_slot(&mut self, end: &End, condition: IntCC, limit: Value, exits: Exits) -> Value {
        let slot = self.load_at(end.cursor_address());
        let stamp = self.load(slot, ring::STAMP_OFFSET);
        let is_usable = self.compare(condition, stamp, limit);
        self.continue_if(is_usable, exits.done);
        slot
    }

    /// An input must have gone through [`Emitter::need`], so one without a slot is an immediate.
    pub fn read(&mut self, unit: &Unit, source: Source, slots: &InputSlots) -> Value {
        match source {
            Source::Number(word) => self.constant(word),
            Source::Register(register) => self.load_cell(register.of(unit)),
            Source::Input(input) => match slots[input] {
                Some(slot) => self.load(slot, ring::VALUE_OFFSET),
                None if unit.has_kept_word[input] => {
                    self.load_cell(&unit.inputs[input].slot().value)
                }
                None => self.constant(unit.inputs[input].slot().value.get()),
            },
        }
    }

    /// As `End::pass`.
    pub fn pass(&mut self, end: &End, slot: Value) {
        if end.peer.is_outer {
            self.keep_outer_units_active();
        }
        // Where the delta includes `EMPTY`, starting from `free_clock` makes it a short constant.
        let stamp = match end.stamp_delta().wrapping_sub(ring::EMPTY) {
            short @ 0..0x1_0000 => self.add_constant(self.free_clock, short),
            _ => self.add_constant(self.clock, end.stamp_delta()),
        };
        self.move_past(end, slot);
        self.store(slot, ring::STAMP_OFFSET, stamp);
    }

    /// Moves an end from `slot`, where it stands, to the next slot of its ring.
    pub fn move_past(&mut self, end: &End, slot: Value) {
        let next = self.load(slot, ring::NEXT_OFFSET);
        self.store_at(end.cursor_address(), next);
    }

    pub fn keep_outer_units_active(&mut self) {
        let before = self.load(self.shared, OUTER_ACTIVE_UNTIL_OFFSET);
        let needed = self.add_constant(self.cycle, self.outer_delay);
        let until = self.builder.ins().umax(before, needed);
        self.store(self.shared, OUTER_ACTIVE_UNTIL_OFFSET, until);
    }

    /// Counts one firing, and ends the visit.
    pub fn end_firing(&mut self, exits: Exits) {
        let one = self.constant(1);
        self.end_visit(one, exits);
    }

    pub fn end_visit(&mut self, firings: Value, exits: Exits) {
        let earlier = self.builder.use_var(self.fired);
        let sum = self.builder.ins().iadd(earlier, firings);
        self.builder.def_var(self.fired, sum);
        self.builder.ins().jump(exits.done, &[]);
    }
}
