//! Generates the issue of an access: the rules `access` and `stream`, with the port and the immediates built in.
//!
//! The start of a stream, and an access that raises, are left to the interpreter before anything has changed.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

use super::super::Core;
use super::super::port::{LiveAccess, NOT_GRANTED, Port};
use super::super::ports::Ports;
use super::super::ring::{self, End};
use super::super::rules::{EXPECTED, STREAM_WRITTEN, WRITTEN};
use super::super::unit::Unit;
use super::arithmetic::require;
use super::cases::Source;
use super::cycle::{Emitter, Exits, Fronts};
use crate::base::value::Atomic;
use crate::machine::operator::memory_port::{BASE, DONE, INDEX, LENGTH, VALUE};
use crate::machine::operator::{MAX_INPUTS, MemoryKind};

pub const ASKING_AT: i32 = (offset_of!(Core, ports) + Ports::ASKING_AT) as i32;

impl Emitter<'_, '_> {
    /// A firing of a load, a store or an atomic, or of a stream that is under way.
    pub(super) fn access(&mut self, unit: &Unit, port: &Port, kind: MemoryKind, exits: Exits) {
        let (registers, mut fronts): (_, Fronts) = (&unit.registers, [None; MAX_INPUTS]);
        let written = kind.writes().then_some(if kind.is_stream() {
            STREAM_WRITTEN
        } else {
            WRITTEN
        });
        let expected = (kind == MemoryKind::Atomic(Atomic::Cas)).then_some(EXPECTED);
        let addressing = if kind.is_stream() {
            0..0
        } else {
            BASE..INDEX + 1
        };
        for input in addressing.rev().chain(written).chain(expected) {
            self.need(unit, input, &mut fronts, exits);
        }
        let mut rooms = if kind.reads() {
            self.rooms(unit, VALUE, exits)
        } else {
            Vec::new()
        };
        let left = kind.is_stream().then(|| self.load_cell(&registers.left));
        if let Some(left) = left {
            // The last access of a stream also sends `done`, and ends it.
            let has_more = self.builder.ins().icmp_imm_s(IntCC::NotEqual, left, 1);
            require(self.builder, has_more, exits.interpreted);
        } else {
            rooms.extend(self.rooms(unit, DONE, exits));
        }
        let flight = self.load_cell(&port.next_issue);
        let field = |offset: usize| (flight, offset as i32);
        let (free_at, cycle) = (self.load(field(offset_of!(LiveAccess, reply))), self.cycle);
        let is_free = self
            .builder
            .ins()
            .icmp(IntCC::UnsignedLessThanOrEqual, free_at, cycle);
        require(self.builder, is_free, exits.done);

        let mut operand = |input, register| match kind.is_stream() {
            true => self.load_cell(register),
            false => self.read(unit, Source::Input(input), &fronts),
        };
        let (base, index) = (
            operand(BASE, &registers.base),
            operand(INDEX, &registers.next),
        );
        if port.checks_index {
            let length = operand(LENGTH, &registers.length);
            let is_inside = self
                .builder
                .ins()
                .icmp(IntCC::UnsignedLessThan, index, length);
            require(self.builder, is_inside, exits.interpreted);
        }
        let address = self.locate(port, base, index, exits);

        self.store(field(offset_of!(LiveAccess, address)), address);
        for (input, offset) in [
            (written, offset_of!(LiveAccess, value)),
            (expected, offset_of!(LiveAccess, expected)),
        ] {
            if let Some(input) = input {
                let word = self.read(unit, Source::Input(input), &fronts);
                self.store(field(offset), word);
            }
        }
        let not_granted = self.builder.ins().iconst(I64, NOT_GRANTED as i64);
        self.store(field(offset_of!(LiveAccess, reply)), not_granted);
        let sends_done = self.builder.ins().iconst(I8, i64::from(!kind.is_stream()));
        self.store(field(offset_of!(LiveAccess, sends_done)), sends_done);
        let next = self.load(field(offset_of!(LiveAccess, next)));
        self.store_cell(&port.next_issue, next);
        self.set_bits((self.core, ASKING_AT), port.bit);

        for (end, slot) in rooms {
            let next = self.load((slot, ring::NEXT_AT));
            self.store_cell(end.cursor(), next);
            self.set_bits((slot, ring::STAMP_AT), ring::RESERVED);
        }
        for (end, slot) in unit
            .inputs
            .iter()
            .zip(fronts)
            .filter_map(|(end, slot)| Some((end, slot?)))
        {
            self.pass(end, slot);
        }
        if let Some(left) = left {
            let step = self.load_cell(&registers.step);
            let (next, left) = (
                self.builder.ins().iadd(index, step),
                self.builder.ins().iadd_imm_s(left, -1),
            );
            self.store_cell(&registers.next, next);
            self.store_cell(&registers.left, left);
        }
        let one = self.builder.ins().iconst(I64, 1);
        self.count(one, exits);
    }

    /// The free slot of each channel of an output.
    fn rooms<'u>(&mut self, unit: &'u Unit, output: u8, exits: Exits) -> Vec<(&'u End, Value)> {
        let ends = unit.outputs[usize::from(output)]
            .ends()
            .filter(|_| unit.is_connected[usize::from(output)]);
        ends.map(|end| (end, self.free_slot(end, exits))).collect()
    }

    /// As `Port::locate`.
    fn locate(&mut self, port: &Port, base: Value, index: Value, exits: Exits) -> Value {
        let offset = self
            .builder
            .ins()
            .ishl_imm_s(index, i64::from(port.element_bytes.trailing_zeros()));
        let address = self.builder.ins().iadd(base, offset);
        let is_in_reach =
            self.builder
                .ins()
                .icmp_imm_s(IntCC::UnsignedLessThan, address, port.reach as i64);
        require(self.builder, is_in_reach, exits.interpreted);
        if port.element_bytes > 1 {
            let excess = self
                .builder
                .ins()
                .band_imm_s(address, port.element_bytes as i64 - 1);
            let is_aligned = self.builder.ins().icmp_imm_s(IntCC::Equal, excess, 0);
            require(self.builder, is_aligned, exits.interpreted);
        }
        if port.origin == 0 {
            address
        } else {
            self.builder.ins().iadd_imm_s(address, port.origin as i64)
        }
    }

    fn set_bits(&mut self, place: (Value, i32), bits: u64) {
        let before = self.load(place);
        let after = self.builder.ins().bor_imm_s(before, bits as i64);
        self.store(place, after);
    }
}
