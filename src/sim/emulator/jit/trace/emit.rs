//! Generates the trace of a period: a loop with no tests for tokens or free slots.
//!
//! ```text
//! periods = 0
//! while periods < limit:
//!     compute the period's firings from the words in `old`, and leave if a guard fails
//!     write the words with which the period ends into `new`
//!     swap `old` and `new`, and count the period
//! return periods
//! ```
//!
//! The generator runs the period symbolically, with a [`Word`] for each value. A token that is sent
//! and taken within one period thus stays in a register of the host. There is a guard on each value
//! that steered a member, and on each operation that could raise. If one fails, `old` still has the
//! words with which that period began, and the other engines go on from there.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, MemFlagsData, Value};
use cranelift_frontend::FunctionBuilder;
use rustc_hash::FxHashSet;

use super::contents::Values;
use super::search::{Event, Period};
use super::slots::{MemberInput, MemberRegister, TraceSlots};
use super::subgraph::Subgraph;
use crate::sim::emulator::cases::{REGISTERS, Source};
use crate::sim::emulator::jit::arithmetic::emit_case;
use crate::sim::emulator::jit::builder::continue_if;
use crate::sim::emulator::jit::code::{Compiler, TraceCode};

const WORD_BYTES: usize = size_of::<u64>();

/// The code takes a buffer with two copies of the words of `slots`, and the most periods to run.
/// It returns how many ran. After an even number the words are in the first copy, and after an odd
/// number in the second.
pub fn compile(
    compiler: &Compiler,
    subgraph: &Subgraph,
    period: &Period,
    slots: &TraceSlots,
) -> Option<TraceCode> {
    let copy_bytes = WORD_BYTES * slots.word_count();
    compiler.compile_trace(2 * slots.word_count(), |builder, [first_copy, limit]| {
        let period_start = builder.create_block();
        let exit = builder.create_block();
        let second_copy = builder.ins().iadd_imm_s(first_copy, copy_bytes as i64);
        let zero = builder.ins().iconst(I64, 0);
        let arguments = [first_copy, second_copy, zero].map(BlockArg::from);
        builder.ins().jump(period_start, &arguments);

        let old = builder.append_block_param(period_start, I64);
        let new = builder.append_block_param(period_start, I64);
        let periods = builder.append_block_param(period_start, I64);
        builder.switch_to_block(period_start);
        let has_time = builder.ins().icmp(IntCC::UnsignedLessThan, periods, limit);
        continue_if(builder, has_time, exit);
        let emitter = PeriodEmitter {
            builder,
            subgraph,
            slots,
            old,
            new,
            exit,
            values: first_values(subgraph, slots),
            sends_left: sends_per_channel(subgraph, period),
            guarded: FxHashSet::default(),
        };
        emitter.emit(period);
        let one_more = builder.ins().iadd_imm_s(periods, 1);
        let arguments = [new, old, one_more].map(BlockArg::from);
        builder.ins().jump(period_start, &arguments);

        builder.switch_to_block(exit);
        builder.ins().return_(&[periods]);
    })
}

/// A value of the loop, as the generator knows it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Word {
    /// At this position of the old words. It is loaded only where it is used, so that it takes no
    /// register until then.
    Old(usize),
    Constant(u64),
    Computed(Value),
}

/// Returns the values with which a period starts.
fn first_values(subgraph: &Subgraph, slots: &TraceSlots) -> Values<Word> {
    let channels = slots.channels.iter().cloned();
    let channels = channels.map(|positions| positions.map(Word::Old).collect());
    // The period never reads a register that has no slot.
    let mut registers = vec![[Word::Constant(0); REGISTERS.len()]; subgraph.members.len()];
    for (MemberRegister { member, register }, position) in slots.register_positions() {
        registers[member][register as usize] = Word::Old(position);
    }
    Values {
        channels: channels.collect(),
        registers,
    }
}

/// Returns how many tokens a period sends into each inner channel. It takes just as many from it.
fn sends_per_channel(subgraph: &Subgraph, period: &Period) -> Vec<usize> {
    let mut counts = vec![0; subgraph.channels.len()];
    for event in period.firings() {
        for (channel, _) in subgraph.members[event.member].sends_into(event.case(subgraph)) {
            counts[channel] += 1;
        }
    }
    counts
}

struct PeriodEmitter<'a, 'b> {
    builder: &'a mut FunctionBuilder<'b>,
    subgraph: &'a Subgraph,
    slots: &'a TraceSlots,
    /// The address of the words with which the period starts.
    old: Value,
    /// The address of the words with which the period ends.
    new: Value,
    /// Where a guard that fails jumps to.
    exit: Block,
    values: Values<Word>,
    /// How many tokens the rest of the period sends into each channel.
    sends_left: Vec<usize>,
    /// The words that have a guard already. One `go` token steers many members.
    guarded: FxHashSet<Word>,
}

impl PeriodEmitter<'_, '_> {
    fn emit(mut self, period: &Period) {
        self.copy_tokens_that_stay();
        for event in period.events() {
            for choice in event.choices(self.subgraph) {
                self.guard(self.read(event.member, choice.control), choice.is_true);
            }
            if event.fires {
                self.fire(event);
            }
        }
        for (MemberRegister { member, register }, position) in self.slots.register_positions() {
            self.store(position, self.values.registers[member][register as usize]);
        }
    }

    /// The tokens that the period does not take move up their channel by the number that it does.
    fn copy_tokens_that_stay(&mut self) {
        for (channel, positions) in self.slots.channels.iter().enumerate() {
            let taken = self.sends_left[channel];
            for position in positions.start + taken..positions.end {
                self.store(position - taken, Word::Old(position));
            }
        }
    }

    /// Leaves the trace unless `control` makes the choice that it made during the search.
    fn guard(&mut self, control: Word, choice: bool) {
        if !self.guarded.insert(control) {
            return;
        }
        let control = self.load(control);
        let is_as_expected = if choice {
            control
        } else {
            self.builder.ins().icmp_imm_s(IntCC::Equal, control, 0)
        };
        continue_if(self.builder, is_as_expected, self.exit);
    }

    fn fire(&mut self, event: Event) {
        let member = &self.subgraph.members[event.member];
        let case = event.case(self.subgraph);
        let mut operands = Vec::new();
        for source in case.sources() {
            operands.push((source, self.load(self.read(event.member, source))));
        }
        let operator = member.unit.operator;
        let results = emit_case(self.builder, operator, case, &operands, self.exit);
        let results: Vec<Word> = results.into_iter().map(Word::Computed).collect();
        self.values
            .fire(self.subgraph, event.member, case, &results);

        // The last tokens that the period sends into a channel are still there when it ends. They
        // are stored at once, which frees their registers early.
        for (channel, sent) in member.sends_into(case) {
            let positions = &self.slots.channels[channel];
            let sends_left = self.sends_left[channel];
            if sends_left <= positions.len() {
                self.store(positions.end - sends_left, results[sent]);
            }
            self.sends_left[channel] -= 1;
        }
    }

    fn read(&self, member: usize, source: Source) -> Word {
        let outer = |input| Word::Old(self.slots.outer_position(MemberInput { member, input }));
        self.values
            .read(self.subgraph, member, source, Word::Constant, outer)
    }

    fn load(&mut self, word: Word) -> Value {
        match word {
            Word::Old(position) => {
                let offset = (WORD_BYTES * position) as i32;
                let flags = MemFlagsData::trusted();
                self.builder.ins().load(I64, flags, self.old, offset)
            }
            Word::Constant(number) => self.builder.ins().iconst(I64, number as i64),
            Word::Computed(value) => value,
        }
    }

    /// Writes one of the new words.
    fn store(&mut self, position: usize, word: Word) {
        let value = self.load(word);
        let offset = (WORD_BYTES * position) as i32;
        let flags = MemFlagsData::trusted();
        self.builder.ins().store(flags, value, self.new, offset);
    }
}
