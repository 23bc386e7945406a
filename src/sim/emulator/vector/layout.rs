//! Where the vector engine keeps each part of a circuit. `fields` makes this, and it never changes.

use std::ops::Range;

use super::net::Counter;
use super::values::{Operand, Ring};
use crate::machine::graph::Sink;
use crate::machine::operator::{MAX_INPUTS, MAX_OUTPUTS, Operator};
use crate::sim::emulator::cases::REGISTERS;
use crate::sim::emulator::live::UnitRef;

#[derive(Default)]
pub struct Layout {
    /// In the order of their fields. The engine knows a unit by its position here.
    pub units: Vec<UnitLayout>,
    /// What each counter is for.
    pub roles: Vec<Role>,
    /// The unit that has each counter in its field. It means nothing for other counters.
    pub owners: Vec<u32>,
    /// In the order of `LiveCircuit::channels`.
    pub channels: Vec<ChannelLayout>,
    pub rings: Vec<SharedRing>,
    pub gates: Vec<Gate>,
    /// The unit of each port.
    pub port_units: Vec<usize>,
    pub crossings: Vec<CrossingLayout>,
    /// Whether a word has a bit for each port, and a byte can name each bank.
    pub has_few_ports: bool,
}

impl Layout {
    #[inline(always)]
    pub fn owner(&self, counter: Counter) -> usize {
        self.owners[counter.0 as usize] as usize
    }

    /// Returns the streams whose accesses are kept as segments.
    pub fn segmented_units(&self) -> impl Iterator<Item = &UnitLayout> {
        let units = self.port_units.iter().map(|&unit| &self.units[unit]);
        units.filter(|unit| unit.has_segments)
    }

    pub fn role(&self, counter: Counter) -> Role {
        self.roles[counter.0 as usize]
    }
}

#[derive(Clone, Copy, Default)]
pub enum Role {
    /// Counts the tokens that have arrived at an input.
    Tokens(Sink),
    /// Counts the free slots of the channel into an input.
    Slots(Sink),
    /// Stands for the free slots of all the channels of the gate with this number.
    Gate(usize),
    /// Has a token unless a `reduce` is busy.
    Timer,
    /// Counts the accesses that a port could still take.
    PortEntries,
    /// Passes each token on at once, to lengthen a delay that one pipe cannot hold.
    Relay { onward: Counter },
    #[default]
    Other,
}

/// The counters of a field are in the order in which the unit's firing rule asks for them.
#[repr(C)]
pub struct UnitLayout {
    pub unit: UnitRef,
    /// As `Unit::port`.
    pub port: usize,
    /// The word at the front of each input.
    pub operands: [Operand; MAX_INPUTS],
    /// The `Ring::wrap` of a memory operator's index.
    pub index_wrap: u8,
    /// Its field's bits in their block, and the last counter of it.
    pub field: u64,
    pub last: Counter,
    /// The bits that it sends of the words of its cases: the lowest, or all.
    pub mask: u64,
    /// Its timer, or its port's entries.
    pub own: Option<Counter>,
    /// The position in `Layout::channels` of each input that is a channel.
    pub inputs: [Option<usize>; MAX_INPUTS],
    pub outputs: [OutputLayout; MAX_OUTPUTS],
    /// Whether it is a stream whose accesses are kept as segments.
    pub has_segments: bool,
    /// If such a stream is a store, the values of its waiting accesses.
    pub stored: Option<Ring>,
    /// A stream has none of these, because its registers stay in its unit.
    pub registers: [Operand; REGISTERS.len()],
}

impl UnitLayout {
    pub fn is_stream(&self) -> bool {
        matches!(self.unit.operator, Operator::Memory(memory) if memory.kind.is_stream())
    }

    /// Returns the channels that listen to the signal of the unit's port. Those of a stream's
    /// `done` do not, because only its last reply sends that.
    pub fn channels_of_every_reply(&self) -> impl Iterator<Item = usize> + use<> {
        let [value, done] = self.outputs.each_ref().map(|it| it.channels.clone());
        value.chain(if self.is_stream() { 0..0 } else { done })
    }
}

#[derive(Clone, Default)]
pub struct OutputLayout {
    /// Its counters in the unit's field.
    pub bits: u64,
    /// Its part of `Layout::channels`.
    pub channels: Range<usize>,
    /// The greatest `ChannelLayout::delay` among those.
    pub longest_delay: u64,
    /// Its position in `Layout::rings`, if it is connected.
    pub ring: Option<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct ChannelLayout {
    pub tokens: Counter,
    /// It is `None` unless the producer is an operator.
    pub slots: Option<Counter>,
    /// Its position in `Layout::rings`.
    pub ring: usize,
    pub capacity: u8,
    /// Whether its tokens choose between the cases of its consumer.
    pub steers: bool,
    /// The cycles from a firing until its token arrives, or from a reply's leaving the port.
    pub delay: u64,
}

pub struct SharedRing {
    pub ring: Ring,
    /// The counters of the inputs at which its tokens choose between the cases of a rule.
    pub steers: Vec<Counter>,
}

/// An output with more channels than fit in a field. Their counters of slots lie elsewhere, and the
/// unit has one counter that counts as empty if any of those is.
pub struct Gate {
    pub counter: Counter,
    /// Each block that has some of those counters, with their bits.
    pub parts: Vec<(usize, u64)>,
}

/// The positions in `Layout::channels` of the channels at both ends of a crossing.
#[derive(Clone, Default)]
pub struct CrossingLayout {
    pub outbox: usize,
    pub receivers: Vec<ReceiverLayout>,
}

#[derive(Clone, Copy)]
pub struct ReceiverLayout {
    pub channel: usize,
    /// How many tokens the consumer holds at no cost in credits.
    pub own_slots: u32,
}
