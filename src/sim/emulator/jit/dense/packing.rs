//! Generates what a packed stream does beyond a plain one. This is `live::packer`, with the type of
//! the elements built in.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};

use super::emitter::{ADDRESS_OFFSET, EXPECTED_OFFSET, Emitter, STORED_OFFSET};
use crate::machine::operator::Memory;
use crate::sim::emulator::live::{Port, Unit, low_bytes};
use crate::sim::emulator::state::Access;

/// The element that a firing is for.
#[derive(Clone, Copy)]
pub struct Target {
    pub index: Value,
    /// Its address in the pages, or `Access::SKIPPED`.
    pub address: Value,
}

/// The firings of a stream that is under way.
impl Emitter<'_, '_> {
    /// As `Packer::pack_load`. Fills `access` in.
    pub fn pack_load(&mut self, unit: &Unit, target: Target, access: Value) {
        let port = self.ports.get(unit.port);
        let starts_group = self.builder.create_block();
        let filled = self.builder.create_block();
        if port.skips {
            let zero = self.constant(0);
            self.store(access, ADDRESS_OFFSET, target.address);
            self.store(access, EXPECTED_OFFSET, zero);
            let is_read =
                self.compare_with_constant(IntCC::NotEqual, target.address, Access::SKIPPED);
            self.continue_if(is_read, filled);
            // The element before the first of the array was skipped.
            self.continue_if(target.index, starts_group);
        }
        let offset_in_word = self.mask(target.address, Memory::WORD_BYTES - 1);
        self.continue_if(offset_in_word, starts_group);
        let is_consecutive = self.has_step_1(unit);
        self.continue_if(is_consecutive, starts_group);
        let read_ahead = self.constant(Access::READ_AHEAD);
        let zero = self.constant(0);
        self.store(access, ADDRESS_OFFSET, read_ahead);
        self.store(access, EXPECTED_OFFSET, zero);
        self.builder.ins().jump(filled, &[]);

        self.builder.switch_to_block(starts_group);
        let elements = self.rest_of_group(unit, target);
        self.store(access, ADDRESS_OFFSET, target.address);
        self.store(access, EXPECTED_OFFSET, elements);
        self.continue_in(filled);
    }

    /// As `Packer::pack_store`, for the element `word`. Fills `access` in if that element ends its
    /// group, and jumps to `kept` otherwise.
    pub fn pack_store(
        &mut self,
        unit: &Unit,
        target: Target,
        word: Value,
        access: Value,
        kept: Block,
    ) {
        let port = self.ports.get(unit.port);
        let packer = &port.packer;
        let earlier_bits = self.load_cell(&packer.bits);
        let earlier = self.load_cell(&packer.gathered);
        let offset = self.scale(earlier, port.element_bytes);
        let shift = self.scale(offset, 8);
        let element_bits = self.mask(word, low_bytes(port.element_bytes));
        let shifted = self.builder.ins().ishl(element_bits, shift);
        let bits = self.builder.ins().bor(earlier_bits, shifted);
        let gathered = self.add_constant(earlier, 1);
        self.store_cell(&packer.bits, bits);
        self.store_cell(&packer.gathered, gathered);

        let rest = self.rest_of_group(unit, target);
        let ends_group = self.compare_with_constant(IntCC::Equal, rest, 1);
        self.continue_if(ends_group, kept);
        let first_address = self.builder.ins().isub(target.address, offset);
        self.store(access, ADDRESS_OFFSET, first_address);
        self.store(access, STORED_OFFSET, bits);
        self.store(access, EXPECTED_OFFSET, gathered);
        let zero = self.constant(0);
        self.store_cell(&packer.bits, zero);
        self.store_cell(&packer.gathered, zero);
    }

    fn has_step_1(&mut self, unit: &Unit) -> Value {
        let step = self.load_cell(&unit.registers.step);
        self.compare_with_constant(IntCC::Equal, step, 1)
    }

    /// As `Packer::rest_of_group`, for an element that is in bounds.
    fn rest_of_group(&mut self, unit: &Unit, target: Target) -> Value {
        let port = self.ports.get(unit.port);
        let word_start = self.mask(target.address, !(Memory::WORD_BYTES - 1));
        let word_end = self.add_constant(word_start, Memory::WORD_BYTES);
        let space_end = self.constant(port.origin + port.size);
        let end = self.builder.ins().umin(word_end, space_end);
        let bytes = self.builder.ins().isub(end, target.address);
        let rest_of_word = self.shift_right(bytes, port.element_bytes.trailing_zeros());
        let left = self.load_cell(&unit.registers.left);
        let mut rest = self.builder.ins().umin(rest_of_word, left);
        if port.checks_index {
            let length = self.load_cell(&unit.registers.length);
            let rest_of_array = self.builder.ins().isub(length, target.index);
            rest = self.builder.ins().umin(rest, rest_of_array);
        }
        let is_consecutive = self.has_step_1(unit);
        let one = self.constant(1);
        self.builder.ins().select(is_consecutive, rest, one)
    }
}

/// The grants. `group` is where the host keeps the first element of an access. A whole word can be
/// read and written there, because every page is followed by padding.
impl Emitter<'_, '_> {
    /// Reads a group into the port's register, and returns that.
    pub fn read_group(&mut self, port: &Port, access: Value, group: Value) -> Value {
        let flags = MemFlagsData::new().with_notrap();
        let word = self.builder.ins().load(I64, flags, group, 0);
        let own_bytes = self.bytes_of_group(port, access);
        let bits = self.builder.ins().band(word, own_bytes);
        self.store_cell(&port.packer.bits, bits);
        bits
    }

    /// Moves the next element of the group to the start of the port's register, and returns that.
    pub fn advance_in_group(&mut self, port: &Port) -> Value {
        let before = self.load_cell(&port.packer.bits);
        let bits = self.shift_right(before, 8 * port.element_bytes as u32);
        self.store_cell(&port.packer.bits, bits);
        bits
    }

    /// Writes a group, and leaves the bytes after it as they are.
    pub fn write_group(&mut self, port: &Port, access: Value, group: Value) {
        let flags = MemFlagsData::new().with_notrap();
        let old = self.builder.ins().load(I64, flags, group, 0);
        let bits = self.load(access, STORED_OFFSET);
        let own_bytes = self.bytes_of_group(port, access);
        let new = self.builder.ins().bitselect(own_bytes, bits, old);
        self.builder.ins().store(flags, new, group, 0);
    }

    /// As `low_bytes`, for the size of the group that `access` moves.
    fn bytes_of_group(&mut self, port: &Port, access: Value) -> Value {
        let elements = self.load(access, EXPECTED_OFFSET);
        let group_bits = self.scale(elements, 8 * port.element_bytes);
        let word_bits = self.constant(64);
        let other_bits = self.builder.ins().isub(word_bits, group_bits);
        let ones = self.constant(u64::MAX);
        self.builder.ins().ushr(ones, other_bits)
    }
}
