//! Compiles a period to a loop with no test of readiness in it.
//!
//! A period reads its first words from one buffer and writes its last ones to another, and then the two change places.
//! Each choice that a token decided, and each operation that could raise, is guarded. If a guard fails, the first
//! buffer still has the words with which that period began, and the interpreter steps it.

use std::ops::Range;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, MemFlagsData, Value};
use cranelift_frontend::FunctionBuilder;
use rustc_hash::FxHashSet;

use super::super::arithmetic::{self, require};
use super::super::cases::{REGISTERS, Register, Rule, Source};
use super::super::code::{Code, Compiler};
use super::region::{Feed, Region, Words};
use super::watch::{Event, Period};

/// The words of a period besides its tokens. The code takes the tokens, channel by channel, and then these in order.
pub struct TraceSlots {
    /// The registers that it reads, by member.
    pub registers: Vec<(usize, Register)>,
    /// The tokens from outside that it looks at, by member and input.
    pub outer: Vec<(usize, usize)>,
}

impl TraceSlots {
    pub fn of(region: &Region, period: &Period) -> TraceSlots {
        let mut layout = TraceSlots {
            registers: Vec::new(),
            outer: Vec::new(),
        };
        for event in period.cycles.iter().flatten() {
            let case = event.case(region);
            let decider = if let Rule::Depends(source, _) = event.rule(region) {
                Some(*source)
            } else {
                None
            };
            let used = case
                .sources()
                .into_iter()
                .chain(case.sets.iter().map(|set| Source::Register(set.0)));
            for source in used.filter(|_| event.fires).chain(decider) {
                match source {
                    Source::Register(register) => layout.registers.push((event.member, register)),
                    Source::Input(port)
                        if region.members[event.member].feeds[port] == Feed::Outer =>
                    {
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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Word {
    /// In the first buffer. It is loaded where it is used, so that it takes no register until then.
    Stored(usize),
    Number(u64),
    Made(Value),
}

#[derive(Clone, Copy)]
struct Buffers {
    first: Value,
    last: Value,
}

impl Buffers {
    fn load(self, builder: &mut FunctionBuilder, word: Word) -> Value {
        match word {
            Word::Stored(at) => {
                builder
                    .ins()
                    .load(I64, MemFlagsData::trusted(), self.first, 8 * at as i32)
            }
            Word::Number(number) => builder.ins().iconst(I64, number as i64),
            Word::Made(value) => value,
        }
    }

    fn store(self, builder: &mut FunctionBuilder, at: usize, word: Word) {
        let value = self.load(builder, word);
        builder
            .ins()
            .store(MemFlagsData::trusted(), value, self.last, 8 * at as i32);
    }
}

/// The code takes the address of two copies of the words, one after the other, and the most periods to run. It gives
/// how many ran. After an even number the words are in the first copy, and else in the second.
pub fn compile(
    compiler: &Compiler,
    region: &Region,
    period: &Period,
    layout: &TraceSlots,
) -> Option<Code> {
    let tokens: usize = period
        .start
        .channels
        .iter()
        .map(|tokens| tokens.len())
        .sum();
    let bytes = 8 * (tokens + layout.registers.len() + layout.outer.len());
    compiler.compile(|builder, [address, most]| {
        let (top, exit) = (builder.create_block(), builder.create_block());
        let (second, none) = (
            builder.ins().iadd_imm_s(address, bytes as i64),
            builder.ins().iconst(I64, 0),
        );
        builder
            .ins()
            .jump(top, &[address, second, none].map(BlockArg::from));
        let [first, last, done] = [(); 3].map(|()| builder.append_block_param(top, I64));
        builder.switch_to_block(top);
        let has_time = builder.ins().icmp(IntCC::UnsignedLessThan, done, most);
        require(builder, has_time, exit);
        replay(
            builder,
            Buffers { first, last },
            region,
            period,
            layout,
            exit,
        );
        let one_more = builder.ins().iadd_imm_s(done, 1);
        builder
            .ins()
            .jump(top, &[last, first, one_more].map(BlockArg::from));
        builder.switch_to_block(exit);
        builder.ins().return_(&[done]);
    })
}

fn replay(
    builder: &mut FunctionBuilder,
    buffers: Buffers,
    region: &Region,
    period: &Period,
    layout: &TraceSlots,
    exit: Block,
) {
    let mut words = Words {
        channels: Vec::new(),
        registers: vec![[Word::Number(0); REGISTERS.len()]; region.members.len()],
    };
    // Each channel's place in a buffer, and how many tokens it has yet to be sent.
    let (mut places, mut to_come, mut tokens): (Vec<Range<usize>>, _, _) =
        (Vec::new(), vec![0; region.channels.len()], 0);
    for waits in &period.start.channels {
        places.push(tokens..tokens + waits.len());
        words
            .channels
            .push((tokens..tokens + waits.len()).map(Word::Stored).collect());
        tokens += waits.len();
    }
    for (at, &(member, register)) in layout.registers.iter().enumerate() {
        words.registers[member][register as usize] = Word::Stored(tokens + at);
    }
    let sent = |event: Event| {
        let sends = event
            .case(region)
            .sends
            .iter()
            .enumerate()
            .filter(move |_| event.fires);
        sends.flat_map(move |(at, send)| {
            region.members[event.member].outputs[send.0]
                .0
                .iter()
                .map(move |&channel| (at, channel))
        })
    };
    period
        .cycles
        .iter()
        .flatten()
        .flat_map(|&event| sent(event))
        .for_each(|(_, channel)| to_come[channel] += 1);
    // As many are taken as are sent, so the tokens that stay move up by that many.
    for (place, &moved) in places.iter().zip(&to_come) {
        (place.start + moved..place.end)
            .for_each(|at| buffers.store(builder, at - moved, Word::Stored(at)));
    }

    let mut guarded: FxHashSet<Word> = FxHashSet::default();
    for &event in period.cycles.iter().flatten() {
        let outer = |port: usize| {
            tokens
                + layout.registers.len()
                + layout
                    .outer
                    .partition_point(|&other| other < (event.member, port))
        };
        let read = |source: Source| {
            words.read(region, event.member, source, &mut |fixed| {
                fixed.map_or_else(|port| Word::Stored(outer(port)), Word::Number)
            })
        };
        if let (&Rule::Depends(source, _), Some(choice)) = (event.rule(region), event.choice)
            && guarded.insert(read(source))
        {
            let control = buffers.load(builder, read(source));
            let as_before = if choice {
                control
            } else {
                builder.ins().icmp_imm_s(IntCC::Equal, control, 0)
            };
            require(builder, as_before, exit);
        }
        if event.fires {
            let case = event.case(region);
            let known: Vec<(Source, Value)> = case
                .sources()
                .into_iter()
                .map(|source| (source, buffers.load(builder, read(source))))
                .collect();
            let made = arithmetic::case(
                builder,
                region.members[event.member].unit.operator,
                case,
                &known,
                exit,
            );
            let made: Vec<Word> = made.into_iter().map(Word::Made).collect();
            words.fire(region, event.member, case, &made);
            for (at, channel) in sent(event) {
                if to_come[channel] <= places[channel].len() {
                    buffers.store(builder, places[channel].end - to_come[channel], made[at]);
                }
                to_come[channel] -= 1;
            }
        }
    }
    for (at, &(member, register)) in layout.registers.iter().enumerate() {
        buffers.store(
            builder,
            tokens + at,
            words.registers[member][register as usize],
        );
    }
}
