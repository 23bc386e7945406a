//! Compiles a period to a loop with no test of readiness in it: tokens are values in the host's registers.
//!
//! Each choice that a token decided, and each operation that could raise, is guarded. If a guard fails, the words
//! are left as they were when that period began, and the interpreter steps it.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{BlockArg, InstBuilder, MemFlagsData, Value};
use cranelift_frontend::FunctionBuilder;
use rustc_hash::FxHashSet;

use super::super::arithmetic::{self, require};
use super::super::cases::{REGISTERS, Register, Rule, Source};
use super::super::code::{Code, Compiler};
use super::region::{Feed, Region, Words};
use super::watch::Period;

/// The words of a period besides its tokens. The code takes the tokens, channel by channel, and then these in order.
pub struct Layout {
    /// The registers that it reads, by member.
    pub registers: Vec<(usize, Register)>,
    /// The tokens from outside that it looks at, by member and input.
    pub outer: Vec<(usize, usize)>,
}

impl Layout {
    pub fn of(region: &Region, period: &Period) -> Layout {
        let mut layout = Layout { registers: Vec::new(), outer: Vec::new() };
        for event in period.cycles.iter().flatten() {
            let case = event.case(region);
            let decider = if let Rule::Depends(source, _) = event.rule(region) { Some(*source) } else { None };
            let used = case.sources().into_iter().chain(case.sets.iter().map(|set| Source::Register(set.0)));
            for source in used.filter(|_| event.fires).chain(decider) {
                match source {
                    Source::Register(register) => layout.registers.push((event.member, register)),
                    Source::Input(port) if region.members[event.member].feeds[port] == Feed::Outer => {
                        layout.outer.push((event.member, port))
                    }
                    _ => {}
                }
            }
        }
        layout.registers.sort_unstable();
        layout.registers.dedup();
        layout.outer.sort_unstable();
        layout.outer.dedup();
        layout
    }
}

/// The code takes the address of the words and the most periods to run, which must not be 0. It gives how many ran.
pub fn compile(compiler: &Compiler, region: &Region, period: &Period, layout: &Layout) -> Option<Code> {
    compiler.compile(|builder, [address, most]| {
        let changing = period.start.channels.iter().map(|tokens| tokens.len()).sum::<usize>() + layout.registers.len();
        let load = |at: usize| builder.ins().load(I64, MemFlagsData::trusted(), address, 8 * at as i32);
        let mut first: Vec<Value> = (0..changing + layout.outer.len()).map(load).collect();
        let outer = first.split_off(changing);
        let (top, exit, none) = (builder.create_block(), builder.create_block(), builder.ins().iconst(I64, 0));
        let arguments = |words: &[Value], done: Value| {
            words.iter().chain([&done]).map(|&word| BlockArg::from(word)).collect::<Vec<_>>()
        };
        builder.ins().jump(top, &arguments(&first, none));

        let at_start: Vec<Value> = (0..changing).map(|_| builder.append_block_param(top, I64)).collect();
        let done = builder.append_block_param(top, I64);
        builder.switch_to_block(top);
        let has_time = builder.ins().icmp(IntCC::UnsignedLessThan, done, most);
        require(builder, has_time, exit);
        let mut rest = at_start.iter().copied();
        let channels = period.start.channels.iter().map(|tokens| rest.by_ref().take(tokens.len()).collect()).collect();
        let mut words = Words { channels, registers: vec![[none; REGISTERS.len()]; region.members.len()] };
        layout
            .registers
            .iter()
            .zip(rest)
            .for_each(|(&(member, register), word)| words.registers[member][register as usize] = word);

        let mut guarded: FxHashSet<Value> = FxHashSet::default();
        for event in period.cycles.iter().flatten() {
            let read = |builder: &mut FunctionBuilder, source: Source| {
                words.read(region, event.member, source, &mut |fixed| match fixed {
                    Ok(word) => builder.ins().iconst(I64, word as i64),
                    Err(port) => outer[layout.outer.partition_point(|&other| other < (event.member, port))],
                })
            };
            if let (&Rule::Depends(source, _), Some(choice)) = (event.rule(region), event.choice)
                && let control = read(builder, source)
                && guarded.insert(control)
            {
                let as_before = if choice { control } else { builder.ins().icmp_imm_s(IntCC::Equal, control, 0) };
                require(builder, as_before, exit);
            }
            if event.fires {
                let case = event.case(region);
                let known: Vec<(Source, Value)> =
                    case.sources().into_iter().map(|source| (source, read(builder, source))).collect();
                let made = arithmetic::case(builder, region.members[event.member].unit.operator, case, &known, exit);
                words.fire(region, event.member, case, &made);
            }
        }
        let registers = layout.registers.iter().map(|&(member, register)| words.registers[member][register as usize]);
        let at_end: Vec<Value> = words.channels.iter().flatten().copied().chain(registers).collect();
        let one_more = builder.ins().iadd_imm_s(done, 1);
        builder.ins().jump(top, &arguments(&at_end, one_more));

        builder.switch_to_block(exit);
        builder.set_cold_block(exit);
        for (at, &word) in at_start.iter().enumerate() {
            builder.ins().store(MemFlagsData::trusted(), word, address, 8 * at as i32);
        }
        builder.ins().return_(&[done]);
    })
}
