//! Generates the dense cycles of one circuit: every unit's rule in a row, with its channels at fixed addresses, and
//! then the grants.
//!
//! The units of outer loops are mostly idle. They are visited only while they are active: for as long after a firing of
//! theirs, or on one of their channels, as its tokens can be on their way.
//!
//! The code works on the interpreter's own rings, registers and ports, so either can run any cycle. It holds their
//! addresses and the units' immediates, and must be dropped with them.

use std::cell::Cell;
use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};
use cranelift_frontend::{FunctionBuilder, Variable};

use super::super::Core;
use super::super::ports::Ports;
use super::super::ring::{self, Clock, End};
use super::super::unit::Unit;
use super::arithmetic::{self, require};
use super::cases::{self, Case, Rule, Source};
use super::code::{Code, Compiler, call};
use super::grant::MemoryAddresses;
use crate::machine::operator::{MAX_INPUTS, MAX_OUTPUTS, Operator};

const STOP_AT: i32 = offset_of!(Core, stop_at) as i32;
const BUSY_UNTIL: i32 = offset_of!(Core, busy_until) as i32;
const OUTER_ACTIVE_UNTIL: i32 = offset_of!(Core, outer_active_until) as i32;

pub struct Cycle {
    code: Code,
    /// The cycles from a firing until all that it sets off has reached the units that may rest.
    settling: u64,
}

impl Cycle {
    /// Every unit must be configured, and none halted.
    pub fn compile(compiler: &Compiler, units: &[Unit], core: &mut Core) -> Option<Cycle> {
        let (layout, ports) = (MemoryAddresses::of(core), &core.ports);
        let (resting, others): (Vec<&Unit>, Vec<&Unit>) =
            units.iter().partition(|unit| unit.is_outer);
        let outlets = units.iter().flat_map(|unit| {
            (0..MAX_OUTPUTS)
                .filter(|&at| unit.is_connected[at])
                .flat_map(|at| unit.outputs[at].ends())
        });
        let delays = outlets.filter(|end| end.peer.is_outer).map(End::delay);
        let settling = 1 + delays
            .chain(resting.iter().map(|unit| unit.latency))
            .max()
            .unwrap_or(0);
        let code = compiler.compile(|builder, [core, first_clock]| {
            let (top, end, fired, total) = (
                builder.create_block(),
                builder.create_block(),
                builder.declare_var(I64),
                builder.declare_var(I64),
            );
            let none = builder.ins().iconst(I64, 0);
            builder.def_var(total, none);
            builder.ins().jump(top, &[first_clock.into()]);
            let clock = builder.append_block_param(top, I64);
            builder.switch_to_block(top);
            let origin = units.as_ptr().expose_provenance() as i64;
            let (base, none) = (
                builder.ins().iconst(I64, origin),
                builder.ins().iconst(I64, 0),
            );
            builder.def_var(fired, none);
            let (free_clock, cycle) = (
                builder.ins().bor_imm_s(clock, ring::EMPTY as i64),
                builder.ins().ushr_imm_s(clock, 1),
            );
            let mut emitter = Emitter {
                builder,
                ports,
                origin,
                base,
                core,
                clock,
                cycle,
                free_clock,
                fired,
                settling,
            };
            emitter.outer_units(&resting);
            others.iter().for_each(|unit| emitter.unit(unit));
            emitter.grant(&layout);
            emitter.end_cycle(total, top, end);
            builder.switch_to_block(end);
            let total = builder.use_var(total);
            builder.ins().return_(&[total]);
        });
        code.map(|code| Cycle { code, settling })
    }

    /// Runs from `cycle` to `core.stop_at`, which must be later, and gives the number of firings. No stamp may lie
    /// further past `stamped_to` than a firing in that cycle could have put it.
    ///
    /// # Safety
    /// The units that it was compiled for, and their slots, must still be in place, and `core` must be theirs,
    /// with its `frames` up to date.
    #[inline(always)]
    pub unsafe fn run(&self, core: &mut Core, cycle: u64, stamped_to: u64) -> u64 {
        core.outer_active_until = cycle.max(stamped_to) + self.settling;
        // SAFETY: the code touches only `Cell`s of those units, slots and ports, and the memory system in `core`, which
        // it also hands to the interpreter's own functions.
        unsafe {
            self.code.call(
                std::ptr::from_mut(core).expose_provenance() as u64,
                Clock::at(cycle).word(),
            )
        }
    }
}

extern "C" fn interpret(unit: &Unit, core: &mut Core, clock: u64) -> u64 {
    (unit.visit_dense)(std::slice::from_ref(unit), core, Clock::from_word(clock))
}

pub(super) struct Emitter<'a, 'b> {
    pub builder: &'a mut FunctionBuilder<'b>,
    pub ports: &'a Ports,
    /// The address of the first unit, as a number and in the code.
    origin: i64,
    base: Value,
    pub core: Value,
    clock: Value,
    pub cycle: Value,
    /// The greatest stamp, as a signed number, of a slot that is free.
    free_clock: Value,
    fired: Variable,
    settling: u64,
}

/// Where a visit goes when it is over, and when the interpreter must make it.
#[derive(Clone, Copy)]
pub(super) struct Exits {
    pub done: Block,
    pub interpreted: Block,
}

/// The slot of each input that is known to hold a token.
pub(super) type Fronts = [Option<Value>; MAX_INPUTS];

impl Emitter<'_, '_> {
    /// A register and an offset that reach a cell.
    fn place<T>(&mut self, cell: &Cell<T>) -> (Value, i32) {
        let address = cell.as_ptr().expose_provenance() as i64;
        match i32::try_from(address.wrapping_sub(self.origin)) {
            Ok(offset) => (self.base, offset),
            Err(_) => (self.builder.ins().iconst(I64, address), 0),
        }
    }

    pub fn load(&mut self, (base, offset): (Value, i32)) -> Value {
        self.builder
            .ins()
            .load(I64, MemFlagsData::trusted(), base, offset)
    }

    pub fn store(&mut self, (base, offset): (Value, i32), word: Value) {
        self.builder
            .ins()
            .store(MemFlagsData::trusted(), word, base, offset);
    }

    pub fn load_cell<T>(&mut self, cell: &Cell<T>) -> Value {
        let place = self.place(cell);
        self.load(place)
    }

    pub fn store_cell<T>(&mut self, cell: &Cell<T>, word: Value) {
        let place = self.place(cell);
        self.store(place, word);
    }

    fn outer_units(&mut self, units: &[&Unit]) {
        let (until, after) = (
            self.load((self.core, OUTER_ACTIVE_UNTIL)),
            self.builder.create_block(),
        );
        let are_active = self
            .builder
            .ins()
            .icmp(IntCC::UnsignedLessThan, self.cycle, until);
        require(self.builder, are_active, after);
        units.iter().for_each(|unit| self.unit(unit));
        self.builder.ins().jump(after, &[]);
        self.builder.switch_to_block(after);
    }

    fn disturb(&mut self) {
        let (before, settled) = (
            self.load((self.core, OUTER_ACTIVE_UNTIL)),
            self.builder
                .ins()
                .iadd_imm_s(self.cycle, self.settling as i64),
        );
        let until = self.builder.ins().umax(before, settled);
        self.store((self.core, OUTER_ACTIVE_UNTIL), until);
    }

    /// Counts the cycle's firings, and goes round again unless it is time to stop.
    fn end_cycle(&mut self, total: Variable, top: Block, end: Block) {
        let (fired, so_far, counted) = (
            self.builder.use_var(self.fired),
            self.builder.use_var(total),
            self.builder.create_block(),
        );
        let (sum, next) = (
            self.builder.ins().iadd(so_far, fired),
            self.builder.ins().iadd_imm_s(self.cycle, 1),
        );
        self.builder.def_var(total, sum);
        require(self.builder, fired, counted);
        self.store((self.core, BUSY_UNTIL), next);
        self.builder.ins().jump(counted, &[]);
        self.builder.switch_to_block(counted);
        let (stop_at, clock) = (
            self.load((self.core, STOP_AT)),
            self.builder.ins().iadd_imm_s(self.clock, 2),
        );
        let goes_on = self
            .builder
            .ins()
            .icmp(IntCC::UnsignedLessThan, next, stop_at);
        self.builder
            .ins()
            .brif(goes_on, top, &[clock.into()], end, &[]);
    }

    fn unit(&mut self, unit: &Unit) {
        let exits = Exits {
            done: self.builder.create_block(),
            interpreted: self.builder.create_block(),
        };
        if matches!(unit.operator, Operator::Reduce(_)) && unit.latency > 1 {
            let free_at = self.load_cell(&unit.registers.free_at);
            let is_free =
                self.builder
                    .ins()
                    .icmp(IntCC::UnsignedLessThanOrEqual, free_at, self.cycle);
            require(self.builder, is_free, exits.done);
        }
        let is_stream =
            matches!(unit.operator, Operator::Memory(memory) if memory.kind.is_stream());
        if cases::has_state(unit.operator) || is_stream {
            let ((base, offset), at_rest) = (self.place(&unit.active), self.builder.create_block());
            let active = self
                .builder
                .ins()
                .load(I8, MemFlagsData::trusted(), base, offset);
            require(self.builder, active, at_rest);
            self.rule(unit, true, exits);
            self.builder.switch_to_block(at_rest);
        }
        self.rule(unit, false, exits);

        // Cranelift drops this block where nothing jumps to it.
        self.builder.switch_to_block(exits.interpreted);
        self.builder.set_cold_block(exits.interpreted);
        let address = self
            .builder
            .ins()
            .iconst(I64, std::ptr::from_ref(unit).expose_provenance() as i64);
        let fired = call(
            self.builder,
            interpret as *const (),
            &[address, self.core, self.clock],
        );
        require(self.builder, fired, exits.done);
        self.disturb();
        self.count(fired, exits);
        self.builder.switch_to_block(exits.done);
    }

    pub fn count(&mut self, firings: Value, exits: Exits) {
        let so_far = self.builder.use_var(self.fired);
        let sum = self.builder.ins().iadd(so_far, firings);
        self.builder.def_var(self.fired, sum);
        self.builder.ins().jump(exits.done, &[]);
    }

    fn rule(&mut self, unit: &Unit, is_active: bool, exits: Exits) {
        if let Operator::Memory(memory) = unit.operator
            && (is_active || !memory.kind.is_stream())
        {
            return self.access(unit, self.ports.get(unit.port), memory.kind, exits);
        }
        let mut fronts: Fronts = [None; MAX_INPUTS];
        match cases::rule(unit, is_active) {
            Rule::Always(case) => self.case(unit, &case, is_active, fronts, exits),
            Rule::Depends(source, [if_false, if_true]) => {
                if let Source::Input(port) = source {
                    self.need(unit, port, &mut fronts, exits);
                }
                let (control, otherwise) = (
                    self.read(unit, source, &fronts),
                    self.builder.create_block(),
                );
                require(self.builder, control, otherwise);
                self.case(unit, &if_true, is_active, fronts, exits);
                self.builder.switch_to_block(otherwise);
                self.case(unit, &if_false, is_active, fronts, exits);
            }
            Rule::Interpreted => {
                // At rest, each of these needs its first four inputs, so most visits end without the call.
                let needed = if is_active {
                    0
                } else {
                    unit.operator.inputs().len().min(4)
                };
                (0..needed).for_each(|port| self.need(unit, port, &mut fronts, exits));
                self.builder.ins().jump(exits.interpreted, &[]);
            }
        }
    }

    /// The slot at an end, if its stamp compares so with `limit`.
    fn usable(&mut self, end: &End, condition: IntCC, limit: Value, exits: Exits) -> Value {
        let place = self.place(end.cursor());
        let slot = self.load(place);
        let stamp = self.load((slot, ring::STAMP_AT));
        let is_usable = self.builder.ins().icmp(condition, stamp, limit);
        require(self.builder, is_usable, exits.done);
        slot
    }

    pub fn free_slot(&mut self, end: &End, exits: Exits) -> Value {
        self.usable(end, IntCC::SignedLessThanOrEqual, self.free_clock, exits)
    }

    pub fn need(&mut self, unit: &Unit, port: usize, fronts: &mut Fronts, exits: Exits) {
        if fronts[port].is_none() && !unit.inputs[port].is_immediate() {
            fronts[port] = Some(self.usable(
                &unit.inputs[port],
                IntCC::UnsignedLessThanOrEqual,
                self.clock,
                exits,
            ));
        }
    }

    pub fn read(&mut self, unit: &Unit, source: Source, fronts: &Fronts) -> Value {
        let place = match source {
            Source::Number(word) => return self.builder.ins().iconst(I64, word as i64),
            Source::Register(register) => self.place(register.of(unit)),
            Source::Input(port) => match fronts[port] {
                Some(slot) => (slot, ring::VALUE_AT),
                None => {
                    return self
                        .builder
                        .ins()
                        .iconst(I64, unit.inputs[port].slot().value.get() as i64);
                }
            },
        };
        self.load(place)
    }

    /// As `End::pass`.
    pub fn pass(&mut self, end: &End, slot: Value) {
        if end.peer.is_outer {
            self.disturb();
        }
        let stamp = match end.change().wrapping_sub(ring::EMPTY) {
            small @ 0..0x1_0000 => self.builder.ins().iadd_imm_s(self.free_clock, small as i64),
            _ => self
                .builder
                .ins()
                .iadd_imm_s(self.clock, end.change() as i64),
        };
        let (next, cursor) = (self.load((slot, ring::NEXT_AT)), self.place(end.cursor()));
        self.store(cursor, next);
        self.store((slot, ring::STAMP_AT), stamp);
    }

    fn case(
        &mut self,
        unit: &Unit,
        case: &Case,
        was_active: bool,
        mut fronts: Fronts,
        exits: Exits,
    ) {
        case.needs()
            .for_each(|port| self.need(unit, port, &mut fronts, exits));
        let mut rooms: Vec<(usize, &End, Value)> = Vec::new();
        for (at, &(output, _)) in case
            .sends
            .iter()
            .enumerate()
            .filter(|(_, send)| unit.is_connected[send.0])
        {
            for end in unit.outputs[output].ends() {
                rooms.push((at, end, self.free_slot(end, exits)));
            }
        }

        let known: Vec<(Source, Value)> = case
            .sources()
            .into_iter()
            .map(|source| (source, self.read(unit, source, &fronts)))
            .collect();
        let words = arithmetic::case(self.builder, unit.operator, case, &known, exits.interpreted);

        for (port, slot) in case
            .takes
            .iter()
            .filter_map(|&port| Some((port, fronts[port]?)))
        {
            self.pass(&unit.inputs[port], slot);
        }
        for (at, end, slot) in rooms {
            self.store((slot, ring::VALUE_AT), words[at]);
            self.pass(end, slot);
        }
        for (&(register, _), &word) in case.sets.iter().zip(&words[case.sends.len()..]) {
            let place = self.place(register.of(unit));
            self.store(place, word);
        }
        if case.is_active != was_active {
            let (place, flag) = (
                self.place(&unit.active),
                self.builder.ins().iconst(I8, i64::from(case.is_active)),
            );
            self.store(place, flag);
        }
        if matches!(unit.operator, Operator::Reduce(_)) && unit.latency > 1 {
            let free_at = self
                .builder
                .ins()
                .iadd_imm_s(self.cycle, unit.latency as i64);
            self.store_cell(&unit.registers.free_at, free_at);
        }
        if unit.is_outer {
            self.disturb();
        }
        let one = self.builder.ins().iconst(I64, 1);
        self.count(one, exits);
    }
}
