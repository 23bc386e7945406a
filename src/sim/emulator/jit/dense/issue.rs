//! Generates the firing of a memory operator, which issues an access.
//!
//! This is the interpreter's rules `access` and `stream`, with the port and the immediates built
//! in. The first and the last access of a stream, and an access that raises, are handed to the
//! interpreter before anything has changed.

use std::cell::Cell;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::emitter::{
    ADDRESS_OFFSET, EXPECTED_OFFSET, Emitter, Exits, FreeSlot, InputSlots, REPLY_OFFSET,
    REQUESTING_OFFSET, SENDS_DONE_OFFSET, STORED_OFFSET,
};
use super::packing::Target;
use crate::base::value::Atomic;
use crate::machine::operator::MemoryKind;
use crate::machine::operator::memory_port::{
    AFTER, BASE, DONE, EXPECTED, INDEX, LENGTH, STORED, STREAM_STORED, VALUE,
};
use crate::sim::emulator::jit::cases::Source;
use crate::sim::emulator::live::{NEXT_ACCESS_OFFSET, NOT_GRANTED, Port, Unit, ring};
use crate::sim::emulator::state::Access;

/// An input whose token is copied into the access.
struct DataInput {
    input: usize,
    /// The field of the `LiveAccess` that gets it.
    offset: i32,
}

fn data_inputs(kind: MemoryKind) -> Vec<DataInput> {
    let mut inputs = Vec::new();
    if kind.writes() {
        inputs.push(DataInput {
            input: if kind.is_stream() {
                STREAM_STORED
            } else {
                STORED
            },
            offset: STORED_OFFSET,
        });
    }
    if kind == MemoryKind::Atomic(Atomic::Cas) {
        inputs.push(DataInput {
            input: EXPECTED,
            offset: EXPECTED_OFFSET,
        });
    }
    inputs
}

impl Emitter<'_, '_> {
    /// Generates a firing of a load, a store or an atomic, or of a stream that is under way.
    pub fn issue(&mut self, unit: &Unit, kind: MemoryKind, exits: Exits) {
        let port = self.ports.get(unit.port);
        let data_inputs = data_inputs(kind);

        // Nothing changes until every test has passed.
        let mut slots = InputSlots::default();
        if !kind.is_stream() {
            for input in [INDEX, AFTER, LENGTH, BASE] {
                self.need(unit, input, &mut slots, exits);
            }
        }
        for data in &data_inputs {
            self.need(unit, data.input, &mut slots, exits);
        }
        if let Some(guard) = kind.guard_input() {
            self.need(unit, guard, &mut slots, exits);
        }
        let mut reply_slots = Vec::new();
        if kind.reads() {
            reply_slots.extend(self.need_output(unit, VALUE.into(), exits));
        }
        let stream_left = if kind.is_stream() {
            Some(self.need_more_to_stream(unit, exits))
        } else {
            reply_slots.extend(self.need_output(unit, DONE.into(), exits));
            None
        };
        let access = self.need_free_port(port, exits);
        let target = self.target(unit, kind, &slots, exits);

        let issued = self.builder.create_block();
        match kind {
            MemoryKind::PackedLoadStream => self.pack_load(unit, target, access),
            MemoryKind::PackedStoreStream => {
                let word = self.read(unit, Source::Input(STREAM_STORED), &slots);
                self.pack_store(unit, target, word, access, issued);
            }
            _ => {
                self.store(access, ADDRESS_OFFSET, target.address);
                for data in &data_inputs {
                    let word = self.read(unit, Source::Input(data.input), &slots);
                    self.store(access, data.offset, word);
                }
            }
        }
        if let MemoryKind::QueuedLoad(_) = kind {
            // The entry may still hold a value that the host supplied.
            let zero = self.constant(0);
            self.store(access, STORED_OFFSET, zero);
        }
        self.enqueue(port, access, kind);
        self.continue_in(issued);
        for free in reply_slots {
            self.reserve(free);
        }
        for (end, slot) in unit.inputs.iter().zip(slots) {
            if let Some(slot) = slot {
                self.pass(end, slot);
            }
        }
        if let Some(left) = stream_left {
            self.advance_stream(unit, target.index, left);
        }
        self.end_firing(exits);
    }

    /// Returns how many elements a stream has left. The last one also sends `done` and ends the
    /// stream, so the interpreter issues it.
    fn need_more_to_stream(&mut self, unit: &Unit, exits: Exits) -> Value {
        let left = self.load_cell(&unit.registers.left);
        let has_more = self.compare_with_constant(IntCC::NotEqual, left, 1);
        self.continue_if(has_more, exits.interpreted);
        left
    }

    /// Returns the entry of the port's ring that the access will use, and ends the visit unless
    /// that is free.
    fn need_free_port(&mut self, port: &Port, exits: Exits) -> Value {
        let access = self.load_at(port.accesses.writer().address());
        let free_at = self.load(access, REPLY_OFFSET);
        let is_free = self.compare(IntCC::UnsignedLessThanOrEqual, free_at, self.cycle);
        self.continue_if(is_free, exits.done);
        access
    }

    /// Finds the element, and leaves the visit to the interpreter if the access would raise.
    fn target(
        &mut self,
        unit: &Unit,
        kind: MemoryKind,
        slots: &InputSlots,
        exits: Exits,
    ) -> Target {
        let port = self.ports.get(unit.port);
        let registers = &unit.registers;
        // A stream that is under way keeps its operands in registers.
        let mut operand = |input: usize, register: &Cell<u64>| {
            if kind.is_stream() {
                self.load_cell(register)
            } else {
                self.read(unit, Source::Input(input), slots)
            }
        };
        let base = operand(BASE, &registers.base);
        let index = operand(INDEX, &registers.next);
        let length = port
            .checks_index
            .then(|| operand(LENGTH, &registers.length));
        let located = self.builder.create_block();
        let address = self.builder.append_block_param(located, I64);
        if let Some(input) = kind.guard_input() {
            let guard = self.read(unit, Source::Input(input), slots);
            self.skip_unless(guard, located);
        }
        if let Some(length) = length {
            let is_in_bounds = self.compare(IntCC::UnsignedLessThan, index, length);
            if port.skips || matches!(kind, MemoryKind::Announce(_)) {
                self.skip_unless(is_in_bounds, located);
            } else {
                self.continue_if(is_in_bounds, exits.interpreted);
            }
        }
        let in_pages = self.locate(port, base, index, exits);
        self.builder.ins().jump(located, &[in_pages.into()]);
        self.builder.switch_to_block(located);
        Target { index, address }
    }

    /// Goes on if `condition` is not zero, and otherwise gives `located` the address that stands
    /// for a skipped element.
    fn skip_unless(&mut self, condition: Value, located: Block) {
        let skipped = self.constant(Access::SKIPPED);
        let wanted = self.builder.create_block();
        let instructions = self.builder.ins();
        instructions.brif(condition, wanted, &[], located, &[skipped.into()]);
        self.builder.switch_to_block(wanted);
    }

    /// As `Port::locate`.
    fn locate(&mut self, port: &Port, base: Value, index: Value, exits: Exits) -> Value {
        let offset = self.scale(index, port.element_bytes);
        let address = self.builder.ins().iadd(base, offset);
        let is_inside = self.compare_with_constant(IntCC::UnsignedLessThan, address, port.size);
        self.continue_if(is_inside, exits.interpreted);
        if port.element_bytes > 1 {
            let misalignment = self.mask(address, port.element_bytes - 1);
            let is_aligned = self.compare_with_constant(IntCC::Equal, misalignment, 0);
            self.continue_if(is_aligned, exits.interpreted);
        }
        match port.origin {
            0 => address,
            origin => self.add_constant(address, origin),
        }
    }

    /// Makes an access whose address and data are written wait for its grant.
    fn enqueue(&mut self, port: &Port, access: Value, kind: MemoryKind) {
        let not_granted = self.constant(NOT_GRANTED);
        self.store(access, REPLY_OFFSET, not_granted);
        let sends_done = self.flag(!kind.is_stream());
        self.store(access, SENDS_DONE_OFFSET, sends_done);
        let next = self.load(access, NEXT_ACCESS_OFFSET);
        self.store_at(port.accesses.writer().address(), next);
        self.set_bits(self.shared, REQUESTING_OFFSET, port.bit);
    }

    /// As `End::reserve`.
    fn reserve(&mut self, free: FreeSlot) {
        self.move_past(free.end, free.slot);
        self.set_bits(free.slot, ring::STAMP_OFFSET, ring::RESERVED);
    }

    fn advance_stream(&mut self, unit: &Unit, index: Value, left: Value) {
        let registers = &unit.registers;
        let step = self.load_cell(&registers.step);
        let next = self.builder.ins().iadd(index, step);
        let left = self.builder.ins().iadd_imm_s(left, -1);
        self.store_cell(&registers.next, next);
        self.store_cell(&registers.left, left);
    }

    fn set_bits(&mut self, base: Value, offset: i32, bits: u64) {
        let before = self.load(base, offset);
        let after = self.builder.ins().bor_imm_s(before, bits as i64);
        self.store(base, offset, after);
    }
}
