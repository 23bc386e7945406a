//! The words that a trace works on, and their order in its buffer.
//!
//! ```text
//! | tokens of channel 0 | tokens of channel 1 | ... | registers | outer tokens |
//! ```
//!
//! The tokens are those of the control state in which the period starts, oldest first.

use std::ops::Range;

use super::search::Period;
use super::subgraph::{Feed, Subgraph};
use crate::sim::emulator::cases::{Register, Source};

pub struct TraceSlots {
    /// The positions of each inner channel's tokens.
    pub channels: Vec<Range<usize>>,
    token_count: usize,
    /// The registers that the period reads or sets, sorted.
    pub registers: Vec<MemberRegister>,
    /// The outer inputs and the kept words that the period looks at, sorted. The trace never
    /// changes these.
    pub outer_inputs: Vec<MemberInput>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MemberRegister {
    pub member: usize,
    pub register: Register,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MemberInput {
    pub member: usize,
    pub input: usize,
}

impl TraceSlots {
    pub fn of(subgraph: &Subgraph, period: &Period) -> TraceSlots {
        let mut channels = Vec::new();
        let mut token_count = 0;
        for arrivals in &period.start.arrivals {
            channels.push(token_count..token_count + arrivals.len());
            token_count += arrivals.len();
        }

        let mut registers = Vec::new();
        let mut outer_inputs = Vec::new();
        for event in period.events() {
            let member = event.member;
            let mut used = Vec::from_iter(event.choices(subgraph).map(|choice| choice.control));
            if event.fires {
                let case = event.case(subgraph);
                used.extend(case.sources());
                used.extend(case.sets.iter().map(|set| Source::Register(set.register)));
            }
            let feeds = &subgraph.members[member].inputs;
            for source in used {
                match source {
                    Source::Register(register) => {
                        registers.push(MemberRegister { member, register });
                    }
                    Source::Input(input)
                        if matches!(feeds[input], Feed::Outer | Feed::KeptWord) =>
                    {
                        outer_inputs.push(MemberInput { member, input });
                    }
                    Source::Input(_) | Source::Number(_) => {}
                }
            }
        }
        registers.sort_unstable();
        registers.dedup();
        outer_inputs.sort_unstable();
        outer_inputs.dedup();
        TraceSlots {
            channels,
            token_count,
            registers,
            outer_inputs,
        }
    }

    pub fn word_count(&self) -> usize {
        self.token_count + self.registers.len() + self.outer_inputs.len()
    }

    /// Returns each register with its position.
    pub fn register_positions(&self) -> impl Iterator<Item = (MemberRegister, usize)> {
        self.registers.iter().copied().zip(self.token_count..)
    }

    /// `input` must be one of `outer_inputs`.
    pub fn outer_position(&self, input: MemberInput) -> usize {
        let earlier = self.outer_inputs.partition_point(|&other| other < input);
        self.token_count + self.registers.len() + earlier
    }
}
