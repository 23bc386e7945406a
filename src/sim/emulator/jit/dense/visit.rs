//! Generates the visit to one unit, from its rule in `cases`.
//!
//! The code tests for tokens and free slots, then computes, and only then takes and sends. Until
//! that last step nothing has changed, so whatever is rare can be handed to the interpreter, which
//! makes the whole visit again.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;

use super::emitter::{Emitter, Exits, InputSlots};
use crate::machine::operator::Operator;
use crate::sim::emulator::jit::arithmetic::emit_case;
use crate::sim::emulator::jit::cases::{self, Activation, Case, Rule, Source};
use crate::sim::emulator::live::{Clock, Shared, Unit, ring};

/// Called from generated code. Returns 1 if the unit fired, and otherwise 0.
extern "C" fn interpret(unit: &Unit, shared: &mut Shared, clock: u64) -> u64 {
    (unit.visit_dense)(std::slice::from_ref(unit), shared, Clock::from_word(clock))
}

/// Whether the unit is a `reduce` or a `scan` that cannot fire in consecutive cycles.
fn is_slow_reduce(unit: &Unit) -> bool {
    !unit.operator.describe().is_pipelined && unit.latency > 1
}

impl Emitter<'_, '_> {
    pub fn visit(&mut self, unit: &Unit) {
        let exits = Exits {
            done: self.builder.create_block(),
            interpreted: self.builder.create_block(),
        };
        if is_slow_reduce(unit) {
            let free_at = self.load_cell(&unit.registers.free_at);
            let is_free = self.compare(IntCC::UnsignedLessThanOrEqual, free_at, self.cycle);
            self.continue_if(is_free, exits.done);
        }
        let is_stream =
            matches!(unit.operator, Operator::Memory(memory) if memory.kind.is_stream());
        if cases::has_state(unit.operator) || is_stream {
            let at_rest = self.builder.create_block();
            let is_active = self.load_flag_cell(&unit.active);
            self.continue_if(is_active, at_rest);
            self.rule(unit, Activation::Active, exits);
            self.builder.switch_to_block(at_rest);
        }
        self.rule(unit, Activation::AtRest, exits);
        self.interpreted_visit(unit, exits);
        self.builder.switch_to_block(exits.done);
    }

    /// Fills the block `exits.interpreted`. Cranelift drops it if nothing jumps there.
    fn interpreted_visit(&mut self, unit: &Unit, exits: Exits) {
        self.builder.switch_to_block(exits.interpreted);
        self.builder.set_cold_block(exits.interpreted);
        let address = self.constant(std::ptr::from_ref(unit).expose_provenance() as u64);
        let fired = self.call(interpret as *const (), &[address, self.shared, self.clock]);
        self.continue_if(fired, exits.done);
        // The interpreter does not say which channels it used.
        self.keep_outer_units_active();
        self.end_visit(fired, exits);
    }

    /// Every path through the code of a rule ends in one of the exits.
    fn rule(&mut self, unit: &Unit, activation: Activation, exits: Exits) {
        if let Operator::Memory(memory) = unit.operator
            && (activation == Activation::Active || !memory.kind.is_stream())
        {
            return self.issue(unit, memory.kind, exits);
        }
        let rule = cases::rule(unit.operator, activation);
        self.choose_case(unit, &rule, activation, InputSlots::default(), exits);
    }

    /// `slots` has the inputs whose tokens the choices so far have found.
    fn choose_case(
        &mut self,
        unit: &Unit,
        rule: &Rule,
        activation: Activation,
        mut slots: InputSlots,
        exits: Exits,
    ) {
        match rule {
            Rule::Always(case) => self.case(unit, case, activation, slots, exits),
            Rule::Branch {
                control,
                if_false,
                if_true,
            } => {
                if let Source::Input(input) = *control {
                    self.need(unit, input, &mut slots, exits);
                }
                let control = self.read(unit, *control, &slots);
                let otherwise = self.builder.create_block();
                self.continue_if(control, otherwise);
                self.choose_case(unit, if_true, activation, slots, exits);
                self.builder.switch_to_block(otherwise);
                self.choose_case(unit, if_false, activation, slots, exits);
            }
            Rule::Interpreted => {
                if activation == Activation::AtRest {
                    let input_count = unit.operator.inputs().len();
                    for input in 0..input_count.min(cases::INTERPRETED_RULE_NEEDS) {
                        self.need(unit, input, &mut slots, exits);
                    }
                }
                self.builder.ins().jump(exits.interpreted, &[]);
            }
        }
    }

    fn case(
        &mut self,
        unit: &Unit,
        case: &Case,
        activation: Activation,
        mut slots: InputSlots,
        exits: Exits,
    ) {
        for input in case.needs() {
            self.need(unit, input, &mut slots, exits);
        }
        let mut outputs = Vec::new();
        for send in &case.sends {
            outputs.push(self.need_output(unit, send.output, exits));
        }

        let mut operands = Vec::new();
        for source in case.sources() {
            operands.push((source, self.read(unit, source, &slots)));
        }
        let raises = exits.interpreted;
        let words = emit_case(self.builder, unit.operator, case, &operands, raises);
        let (sent_words, set_words) = words.split_at(case.sends.len());

        for &input in &case.takes {
            if let Some(slot) = slots[input] {
                self.pass(&unit.inputs[input], slot);
            }
        }
        for (free_slots, &word) in outputs.iter().zip(sent_words) {
            for free in free_slots {
                self.store(free.slot, ring::VALUE_OFFSET, word);
                self.pass(free.end, free.slot);
            }
        }
        for (set, &word) in case.sets.iter().zip(set_words) {
            self.store_cell(set.register.of(unit), word);
        }
        if case.becomes != activation {
            let is_active = self.flag(case.becomes == Activation::Active);
            self.store_cell(&unit.active, is_active);
        }
        if is_slow_reduce(unit) {
            let free_at = self.add_constant(self.cycle, unit.latency);
            self.store_cell(&unit.registers.free_at, free_at);
        }
        if unit.is_outer {
            self.keep_outer_units_active();
        }
        self.end_firing(exits);
    }
}
