//! The units of one loop and the channels among them, numbered for the search and for the traces.
//!
//! The units are called *members*. A channel between two members is *inner*, and a channel between
//! a member and any other unit is *outer*.

use rustc_hash::FxHashMap;

use crate::machine::graph::Node;
use crate::machine::operator::{MAX_INPUTS, MAX_OUTPUTS};
use crate::sim::emulator::cases::{self, Activation, Case, Rule};
use crate::sim::emulator::live::{End, Unit, UnitRef};

pub struct Subgraph {
    pub members: Vec<Member>,
    /// The inner channels.
    pub channels: Vec<Channel>,
}

pub struct Member {
    pub unit: UnitRef,
    rule_at_rest: Rule,
    rule_when_active: Rule,
    pub inputs: [Feed; MAX_INPUTS],
    pub outputs: [Consumers; MAX_OUTPUTS],
}

/// Where the tokens of an input come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Feed {
    Immediate(u64),
    /// An immediate that may differ at the next load. A trace reads it as it does an outer token.
    KeptWord,
    /// The inner channel with this number.
    Inner(usize),
    Outer,
}

/// Where the tokens of an output go.
#[derive(Default)]
pub struct Consumers {
    /// The numbers of its inner channels.
    pub inner: Vec<usize>,
    pub has_outer: bool,
}

pub struct Channel {
    pub producer: UnitRef,
    output: usize,
    /// Its position among the channels of that output.
    branch: usize,
    pub consumer: UnitRef,
    input: usize,
    pub capacity: usize,
    /// The cycles from a firing of the producer until its token arrives.
    pub delay: u64,
}

impl Channel {
    pub fn consumer_end(&self) -> &End {
        &self.consumer.inputs[self.input]
    }

    pub fn producer_end(&self) -> &End {
        let mut ends = self.producer.outputs[self.output].ends();
        ends.nth(self.branch).expect("the branch was counted")
    }
}

impl Member {
    /// Makes a member that has no inner channels yet.
    fn new(unit: &Unit) -> Member {
        let feed = |input: usize| {
            let end = &unit.inputs[input];
            if unit.has_kept_word[input] {
                Feed::KeptWord
            } else if end.is_immediate() {
                Feed::Immediate(end.slot().value.get())
            } else {
                Feed::Outer
            }
        };
        Member {
            unit: UnitRef::to(unit),
            rule_at_rest: cases::rule(unit.operator, Activation::AtRest),
            rule_when_active: cases::rule(unit.operator, Activation::Active),
            inputs: std::array::from_fn(feed),
            outputs: Default::default(),
        }
    }

    pub fn rule(&self, activation: Activation) -> &Rule {
        match activation {
            Activation::AtRest => &self.rule_at_rest,
            Activation::Active => &self.rule_when_active,
        }
    }

    /// Returns the channel that feeds an input, if that is an inner one.
    pub fn inner_channel(&self, input: usize) -> Option<usize> {
        match self.inputs[input] {
            Feed::Inner(channel) => Some(channel),
            Feed::Immediate(_) | Feed::KeptWord | Feed::Outer => None,
        }
    }

    /// Returns the inner channels from which a firing takes a token.
    pub fn takes_from(&self, case: &Case) -> impl Iterator<Item = usize> {
        let inputs = case.takes.iter();
        inputs.filter_map(|&input| self.inner_channel(input))
    }

    /// Returns the inner channels into which a firing sends a token. Each comes with the position
    /// of that token in `case.sends`.
    pub fn sends_into(&self, case: &Case) -> impl Iterator<Item = (usize, usize)> {
        case.sends.iter().enumerate().flat_map(|(position, send)| {
            let channels = self.outputs[send.output].inner.iter();
            channels.map(move |&channel| (channel, position))
        })
    }
}

impl Subgraph {
    pub fn new(units: &[&Unit]) -> Subgraph {
        let mut members: Vec<Member> = units.iter().map(|unit| Member::new(unit)).collect();
        let member_of: FxHashMap<Node, usize> =
            units.iter().map(|unit| unit.node).zip(0..).collect();
        let mut channels = Vec::new();
        for (producer, unit) in units.iter().enumerate() {
            for output in 0..MAX_OUTPUTS {
                for (branch, end) in unit.connected_ends(output).enumerate() {
                    let Some(&consumer) = member_of.get(&end.peer.node) else {
                        members[producer].outputs[output].has_outer = true;
                        continue;
                    };
                    let number = channels.len();
                    let input = usize::from(end.input);
                    members[producer].outputs[output].inner.push(number);
                    members[consumer].inputs[input] = Feed::Inner(number);
                    channels.push(Channel {
                        producer: UnitRef::to(unit),
                        output,
                        branch,
                        consumer: end.peer,
                        input,
                        capacity: end.slots().count(),
                        delay: end.delay(),
                    });
                }
            }
        }
        Subgraph { members, channels }
    }
}
