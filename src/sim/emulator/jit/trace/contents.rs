//! What a subgraph holds between two cycles, as plain data: its control state, and its values.

use std::collections::VecDeque;

use super::subgraph::{Feed, Subgraph};
use crate::sim::emulator::cases::{Activation, Case, REGISTERS, Source};

/// All that decides which members may fire, except for the values of tokens.
///
/// Times count from the current cycle, and one that is past counts as 0. So the same situation in
/// two different cycles gives equal states.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ControlState {
    /// For each inner channel, the cycles until each of its tokens arrives, oldest token first.
    pub arrivals: Vec<VecDeque<u16>>,
    pub members: Vec<MemberState>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MemberState {
    pub activation: Activation,
    /// The cycles until a `reduce` may fire again.
    pub busy_for: u16,
}

impl ControlState {
    /// Lets one cycle pass.
    pub fn tick(&mut self) {
        for arrival in self.arrivals.iter_mut().flatten() {
            *arrival = arrival.saturating_sub(1);
        }
        for member in &mut self.members {
            member.busy_for = member.busy_for.saturating_sub(1);
        }
    }
}

/// The values in a subgraph. `T` is a number during the search, and stands for a word of the
/// generated code during compilation.
pub struct Values<T> {
    /// The tokens of each inner channel, oldest first.
    pub channels: Vec<VecDeque<T>>,
    /// The registers of each member.
    pub registers: Vec<[T; REGISTERS.len()]>,
}

impl<T: Copy> Values<T> {
    /// Returns a word that a member reads. No firing of the subgraph changes a constant, or the
    /// token at an outer input, so `constant` and `outer_token` supply those.
    pub fn read(
        &self,
        subgraph: &Subgraph,
        member: usize,
        source: Source,
        constant: impl Fn(u64) -> T,
        outer_token: impl Fn(usize) -> T,
    ) -> T {
        match source {
            Source::Number(word) => constant(word),
            Source::Register(register) => self.registers[member][register as usize],
            Source::Input(input) => match subgraph.members[member].inputs[input] {
                Feed::Immediate(word) => constant(word),
                Feed::Inner(channel) => self.channels[channel][0],
                Feed::KeptWord | Feed::Outer => outer_token(input),
            },
        }
    }

    /// Carries out a firing. `results` holds the words of `case.formulas()`.
    pub fn fire(&mut self, subgraph: &Subgraph, member: usize, case: &Case, results: &[T]) {
        for channel in subgraph.members[member].takes_from(case) {
            self.channels[channel].pop_front();
        }
        for (channel, position) in subgraph.members[member].sends_into(case) {
            self.channels[channel].push_back(results[position]);
        }
        for (set, &word) in case.sets.iter().zip(&results[case.sends.len()..]) {
            self.registers[member][set.register as usize] = word;
        }
    }
}
