//! The units of one loop and the channels among them, and the contents of those as plain data.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::super::super::ring::End;
use super::super::super::unit::{Unit, UnitRef};
use super::super::cases::{self, Case, REGISTERS, Rule, Source};
use crate::machine::graph::Node;
use crate::machine::operator::{MAX_INPUTS, MAX_OUTPUTS};

#[derive(Clone, Copy, PartialEq)]
pub enum Feed {
    Immediate(u64),
    /// A channel of the region, by its number.
    Inner(usize),
    Outer,
}

pub struct Member {
    pub unit: UnitRef,
    /// At rest, and not.
    pub rules: [Rule; 2],
    pub feeds: [Feed; MAX_INPUTS],
    /// For each output, its channels in the region, and whether it has others.
    pub outputs: [(Vec<usize>, bool); MAX_OUTPUTS],
}

pub struct Channel {
    pub producer: UnitRef,
    output: usize,
    branch: usize,
    pub consumer: UnitRef,
    input: usize,
    pub room: usize,
    pub delay: u64,
}

impl Channel {
    pub fn inlet(&self) -> &End {
        &self.consumer.inputs[self.input]
    }

    pub fn outlet(&self) -> &End {
        self.producer.outputs[self.output]
            .ends()
            .nth(self.branch)
            .expect("the branch was counted")
    }
}

pub struct Region {
    pub members: Vec<Member>,
    pub channels: Vec<Channel>,
}

impl Region {
    pub fn new(units: &[&Unit]) -> Region {
        let member = |unit: &&Unit| {
            let feed = |end: &End| {
                if end.is_immediate() {
                    Feed::Immediate(end.slot().value.get())
                } else {
                    Feed::Outer
                }
            };
            let rules = [false, true].map(|is_active| cases::rule(unit, is_active));
            Member {
                unit: UnitRef::to(unit),
                rules,
                feeds: unit.inputs.each_ref().map(feed),
                outputs: Default::default(),
            }
        };
        let (mut members, mut channels): (Vec<Member>, Vec<Channel>) =
            (units.iter().map(member).collect(), Vec::new());
        let positions: FxHashMap<Node, usize> = units
            .iter()
            .enumerate()
            .map(|(at, unit)| (unit.node, at))
            .collect();
        for (at, unit) in units.iter().enumerate() {
            for output in (0..MAX_OUTPUTS).filter(|&output| unit.is_connected[output]) {
                for (branch, end) in unit.outputs[output].ends().enumerate() {
                    let Some(&consumer) = positions.get(&end.peer.node) else {
                        members[at].outputs[output].1 = true;
                        continue;
                    };
                    let input = usize::from(end.input);
                    members[at].outputs[output].0.push(channels.len());
                    members[consumer].feeds[input] = Feed::Inner(channels.len());
                    let (room, delay) = (end.slots().count(), end.delay());
                    channels.push(Channel {
                        producer: UnitRef::to(unit),
                        output,
                        branch,
                        consumer: end.peer,
                        input,
                        room,
                        delay,
                    });
                }
            }
        }
        Region { members, channels }
    }
}

/// The words in a region: numbers while it is watched, and Cranelift values while it is compiled.
#[derive(Clone)]
pub struct Words<T> {
    pub channels: Vec<VecDeque<T>>,
    pub registers: Vec<[T; REGISTERS.len()]>,
}

impl<T: Copy> Words<T> {
    /// `fixed` gives the words that no firing changes: numbers, and tokens from outside by their input.
    pub fn read(
        &self,
        region: &Region,
        member: usize,
        source: Source,
        fixed: &mut impl FnMut(Result<u64, usize>) -> T,
    ) -> T {
        match source {
            Source::Number(word) => fixed(Ok(word)),
            Source::Register(register) => self.registers[member][register as usize],
            Source::Input(port) => match region.members[member].feeds[port] {
                Feed::Immediate(word) => fixed(Ok(word)),
                Feed::Inner(channel) => self.channels[channel][0],
                Feed::Outer => fixed(Err(port)),
            },
        }
    }

    /// `made` holds the words of `case.formulas()`.
    pub fn fire(&mut self, region: &Region, member: usize, case: &Case, made: &[T]) {
        for &port in &case.takes {
            if let Feed::Inner(channel) = region.members[member].feeds[port] {
                self.channels[channel].pop_front();
            }
        }
        for (&(output, _), &word) in case.sends.iter().zip(made) {
            region.members[member].outputs[output]
                .0
                .iter()
                .for_each(|&channel| self.channels[channel].push_back(word));
        }
        for (&(register, _), &word) in case.sets.iter().zip(&made[case.sends.len()..]) {
            self.registers[member][register as usize] = word;
        }
    }
}

/// All that decides which units may fire, but for the values of tokens. Times count from now, and none is past.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Control {
    /// When each token arrives.
    pub channels: Vec<VecDeque<u16>>,
    /// Whether each member is active, and how long it is busy.
    pub members: Vec<(bool, u16)>,
}
