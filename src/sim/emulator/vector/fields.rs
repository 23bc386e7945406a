//! Lays a circuit out for the vector engine: a field of counters for each unit, a signal for each
//! counter, and a ring of words for each output.
//!
//! Units of one loop lie together, and those of the innermost loops come first. So the blocks of
//! the loops that are idle can sleep.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::layout::{
    ChannelLayout, CrossingLayout, Gate, Layout, OutputLayout, ReceiverLayout, Role, SharedRing,
    UnitLayout,
};
use super::net::{Block, Counter, Net, Signal};
use super::simd::PIPE_CYCLES;
use super::values::{Operand, Ring, Values};
use crate::machine::graph::{Node, Sink};
use crate::machine::operator::{
    MAX_INPUTS, MAX_OUTPUTS, Operator, dispatch_port, memory_port, seq_port,
};
use crate::sim::emulator::cases::{self, REGISTERS};
use crate::sim::emulator::live::{Consumer, LiveChannel, LiveCircuit, Producer, Unit, UnitRef};
use crate::sim::emulator::ports::{AdderUse, Effect, Port};

/// An output with more channels gets a gate. Two such outputs, all inputs and a unit's own counter
/// still fit in a block.
const MOST_CHANNELS_IN_FIELD: usize = (64 - MAX_INPUTS - 1) / MAX_OUTPUTS;

/// Each relay is a counter, so a much longer delay would be slower here than in the interpreter.
const LONGEST_DELAY: u64 = 1024;

/// The greatest bytes stand for no bank.
const MOST_BANKS: usize = 248;
/// A segment has fewer accesses than this, or than its port has entries.
const SEGMENT_RING_WORDS: usize = 128;

/// Returns `None` if a channel or a port holds more than a byte can count, or a delay is too long.
pub fn lay_out(live: &LiveCircuit, window_words: usize) -> Option<(Layout, Net, Values)> {
    let channels = live.channels();
    let ports = live.shared.ports.all();
    if ports.iter().any(|port| port.capacity > u8::MAX.into()) {
        return None;
    }
    let mut builder = Builder::new(&channels, ports.len())?;
    let mut units: Vec<&Unit> = live.units.iter().collect();
    units.sort_by_key(|unit| (!unit.is_innermost, unit.inside, unit.node));
    for unit in units {
        builder.add_unit(unit)?;
    }
    builder.add_gated_slots();
    builder.add_crossings(live);
    builder.connect_channels();
    let mut values = builder.allocate_values();
    let bank_count = live.shared.memory.turns.len();
    if ports.len() <= 64 && bank_count <= MOST_BANKS {
        builder.layout.has_few_ports = true;
        for port in ports {
            builder.prepare_segments(port, &mut values);
        }
    }
    let net = Net::new(builder.blocks, &builder.signals, ports.len(), window_words);
    Some((builder.layout, net, values))
}

/// Returns the inputs in the order in which the interpreter's rule asks for them.
fn inputs_in_order(operator: Operator) -> [usize; MAX_INPUTS] {
    use memory_port::{AFTER, BASE, INDEX, LENGTH};
    match operator {
        Operator::Memory(_) => [INDEX, AFTER, BASE, LENGTH, 4, 5, 6],
        Operator::Dispatch(_) => [dispatch_port::TEST, dispatch_port::TASK, 2, 3, 4, 5, 6],
        _ => std::array::from_fn(|input| input),
    }
}

fn outputs_in_order(operator: Operator) -> [usize; MAX_OUTPUTS] {
    match operator {
        Operator::Seq(_) => [seq_port::GO, seq_port::COUNTER].map(usize::from),
        _ => [0, 1],
    }
}

/// The channels of one unit, by their positions in `LiveCircuit::channels`.
#[derive(Clone, Default)]
struct UnitChannels {
    inputs: [Option<usize>; MAX_INPUTS],
    outputs: [Range<usize>; MAX_OUTPUTS],
}

/// The first of the counters through which a token passes, and how long its pipe holds the token.
#[derive(Clone, Copy, Default)]
struct Entrance {
    counter: Counter,
    delay: u64,
}

struct Builder<'a> {
    channels: &'a [LiveChannel<'a>],
    channels_of: SecondaryMap<Node, UnitChannels>,
    layout: Layout,
    blocks: Vec<Block>,
    signals: Vec<Option<(Signal, u64)>>,
    /// The counter at which the next field may start.
    next: u32,
    /// For each channel.
    entrances: Vec<Entrance>,
    /// The channels of each gate.
    gated: Vec<Range<usize>>,
}

/// Counters.
impl<'a> Builder<'a> {
    fn new(channels: &'a [LiveChannel<'a>], port_count: usize) -> Option<Builder<'a>> {
        let mut layout = Layout {
            port_units: vec![0; port_count],
            ..Layout::default()
        };
        let mut channels_of: SecondaryMap<Node, UnitChannels> = SecondaryMap::new();
        for (number, channel) in channels.iter().enumerate() {
            if let Consumer::Operator(sink) = channel.consumer {
                channels_of[sink.node].inputs[usize::from(sink.port)] = Some(number);
            }
            if let Producer::Operator(from) = channel.producer {
                let range = &mut channels_of[from.node].outputs[usize::from(from.port)];
                *range = number - range.len()..number + 1;
            }
            let end = channel.reply_end.or(channel.sending_end);
            layout.channels.push(ChannelLayout {
                capacity: u8::try_from(channel.taking_end.slots().count()).ok()?,
                delay: Some(end.map_or(0, |end| end.delay())).filter(|&it| it <= LONGEST_DELAY)?,
                ..ChannelLayout::default()
            });
        }
        Some(Builder {
            channels,
            channels_of,
            layout,
            blocks: Vec::new(),
            signals: Vec::new(),
            next: 0,
            entrances: vec![Entrance::default(); channels.len()],
            gated: Vec::new(),
        })
    }

    /// Starts a field of `length` counters, and returns its bits and its last counter.
    fn start_field(&mut self, length: usize) -> (u64, Counter) {
        if self.next as usize + length > 64 * self.blocks.len() {
            self.next = 64 * self.blocks.len() as u32;
            // A counter that is not in use is a field of its own.
            let mut block = Block::default();
            block.firsts = u64::MAX;
            block.lasts = u64::MAX;
            self.blocks.push(block);
            let counter_count = 64 * self.blocks.len();
            self.signals.resize(counter_count, None);
            self.layout.roles.resize(counter_count, Role::Other);
            self.layout.owners.resize(counter_count, 0);
        }
        let first = Counter(self.next);
        let last = Counter(self.next + length as u32 - 1);
        let bits = u64::MAX >> (64 - length) << first.index();
        let block = &mut self.blocks[first.block()];
        block.firsts &= !bits | first.bit();
        block.lasts &= !bits | last.bit();
        (bits, last)
    }

    /// Returns the next counter of the field that was started.
    fn add_counter(&mut self, role: Role) -> Counter {
        let counter = Counter(self.next);
        self.next += 1;
        self.layout.roles[counter.0 as usize] = role;
        self.layout.owners[counter.0 as usize] = self.layout.units.len() as u32;
        counter
    }

    /// Adds a counter that no field uses. The engine itself reads and uses it, in any cycle.
    fn add_loose_counter(&mut self, role: Role) -> Counter {
        self.start_field(1);
        let counter = self.add_counter(role);
        self.blocks[counter.block()].never_sleeps = true;
        counter
    }

    fn listen(&mut self, counter: Counter, signal: Signal, delay: u64) {
        self.signals[counter.0 as usize] = Some((signal, delay));
    }

    /// Adds as many relays as it takes to bring a token to `counter` in `delay` cycles.
    fn add_relays(&mut self, mut counter: Counter, mut delay: u64) -> Entrance {
        while delay > PIPE_CYCLES {
            self.start_field(1);
            let relay = self.add_counter(Role::Relay { onward: counter });
            let block = &mut self.blocks[relay.block()];
            block.needs |= relay.bit();
            block.takes |= relay.bit();
            block.able |= relay.bit();
            if self.blocks[counter.block()].timers & counter.bit() != 0 {
                self.blocks[relay.block()].timers |= relay.bit();
            }
            self.listen(counter, Signal::Use(relay), PIPE_CYCLES);
            counter = relay;
            delay -= PIPE_CYCLES;
        }
        Entrance { counter, delay }
    }

    fn add_relays_into(&mut self, channel: usize) {
        let ChannelLayout { tokens, delay, .. } = self.layout.channels[channel];
        // A port signals a reply one cycle before it leaves.
        let is_reply = self.channels[channel].reply_end.is_some();
        self.entrances[channel] = self.add_relays(tokens, delay + u64::from(is_reply));
    }
}

/// Fields.
impl Builder<'_> {
    fn add_unit(&mut self, unit: &Unit) -> Option<()> {
        let UnitChannels { inputs, outputs } = self.channels_of[unit.node].clone();
        let has_timer = !unit.operator.describe().is_pipelined && unit.latency > 1;
        if has_timer && unit.latency > LONGEST_DELAY {
            return None;
        }
        let slot_counters = outputs.iter().map(|channels| match channels.len() {
            count @ ..=MOST_CHANNELS_IN_FIELD => count,
            _ => 1,
        });
        let length = inputs.iter().flatten().count()
            + slot_counters.sum::<usize>()
            + usize::from(has_timer || unit.has_port());
        // Each action of a unit needs a bit of its field, and these two have four.
        let least_length: usize = match unit.operator {
            Operator::Seq(_) | Operator::Ahead { .. } => 4,
            _ => 1,
        };
        let padding = least_length.saturating_sub(length);
        let (field, last) = self.start_field(length + padding);
        self.blocks[last.block()].operators |= last.bit();

        let controls = cases::controlling_inputs(unit.operator);
        let mut own = None;
        for input in inputs_in_order(unit.operator) {
            if let Some(channel) = inputs[input] {
                let sink = Sink {
                    node: unit.node,
                    port: input as u8,
                };
                self.layout.channels[channel].tokens = self.add_counter(Role::Tokens(sink));
                self.layout.channels[channel].steers = controls.contains(&input);
            }
            // A `reduce` asks for its `go` before it asks whether it is busy.
            if has_timer && own.is_none() {
                own = Some(self.add_counter(Role::Timer));
            }
        }
        let mut output_layouts: [OutputLayout; MAX_OUTPUTS] = Default::default();
        for output in outputs_in_order(unit.operator) {
            output_layouts[output] = self.add_output(outputs[output].clone());
        }
        if unit.has_port() {
            let entries = self.add_counter(Role::PortEntries);
            self.listen(entries, Signal::Reply(unit.port), 1);
            self.layout.port_units[unit.port] = self.layout.units.len();
            own = Some(entries);
        }
        for _ in 0..padding {
            self.add_counter(Role::Other);
        }
        self.layout.units.push(UnitLayout {
            unit: UnitRef::to(unit),
            port: unit.port,
            operands: Default::default(),
            index_wrap: 0,
            field,
            last,
            mask: if cases::keeps_lowest_bit(unit.operator) {
                1
            } else {
                u64::MAX
            },
            own,
            inputs,
            outputs: output_layouts,
            has_segments: false,
            stored: None,
            registers: Default::default(),
        });

        if let Some(timer) = own.filter(|_| has_timer) {
            self.blocks[timer.block()].timers |= timer.bit();
            let entrance = self.add_relays(timer, unit.latency);
            self.listen(entrance.counter, Signal::Use(timer), entrance.delay);
        }
        for channel in inputs.into_iter().flatten() {
            self.add_relays_into(channel);
        }
        Some(())
    }

    fn add_output(&mut self, channels: Range<usize>) -> OutputLayout {
        let mut bits = 0;
        if channels.len() > MOST_CHANNELS_IN_FIELD {
            let counter = self.add_counter(Role::Gate(self.gated.len()));
            // Its one token comes back at once.
            self.listen(counter, Signal::Use(counter), 1);
            self.blocks[counter.block()].never_sleeps = true;
            let parts = Vec::new();
            self.layout.gates.push(Gate { counter, parts });
            self.gated.push(channels.clone());
            bits = counter.bit();
        } else {
            for channel in channels.clone() {
                let slots = self.add_counter(self.role_of_slots(channel));
                self.layout.channels[channel].slots = Some(slots);
                bits |= slots.bit();
            }
        }
        let delays = self.layout.channels[channels.clone()]
            .iter()
            .map(|it| it.delay);
        OutputLayout {
            bits,
            longest_delay: delays.max().unwrap_or(0),
            channels,
            ring: None,
        }
    }

    fn role_of_slots(&self, channel: usize) -> Role {
        let end = self.channels[channel].sending_end;
        end.map_or(Role::Other, |end| {
            Role::Slots(Sink {
                node: end.peer.node,
                port: end.input,
            })
        })
    }

    fn add_gated_slots(&mut self) {
        for (gate, channels) in std::mem::take(&mut self.gated).into_iter().enumerate() {
            for channel in channels {
                let slots = self.add_loose_counter(self.role_of_slots(channel));
                self.layout.channels[channel].slots = Some(slots);
                let parts = &mut self.layout.gates[gate].parts;
                match parts.last_mut() {
                    Some((block, bits)) if *block == slots.block() => *bits |= slots.bit(),
                    _ => parts.push((slots.block(), slots.bit())),
                }
            }
        }
    }

    /// Adds a counter for the tokens of each outbox. A receiving interface needs no counter of
    /// slots, because its credits promise them.
    fn add_crossings(&mut self, live: &LiveCircuit) {
        let rings = live.interfaces.as_ref().map_or(&[][..], |it| it.rings());
        self.layout.crossings = vec![CrossingLayout::default(); rings.len()];
        for (channel, ends) in self.channels.iter().enumerate() {
            if let Consumer::Crossing(crossing) = ends.consumer {
                self.layout.channels[channel].tokens = self.add_loose_counter(Role::Other);
                self.layout.crossings[crossing].outbox = channel;
                self.add_relays_into(channel);
            }
            if let Producer::Crossing(crossing) = ends.producer {
                let receivers = &mut self.layout.crossings[crossing].receivers;
                let own_slots = rings[crossing].receivers[receivers.len()].own_slots;
                receivers.push(ReceiverLayout { channel, own_slots });
            }
        }
    }

    /// Lets the two counters of each channel listen to each other.
    fn connect_channels(&mut self) {
        for (channel, ends) in self.channels.iter().enumerate() {
            let ChannelLayout { tokens, slots, .. } = self.layout.channels[channel];
            let Some(slots) = slots else {
                continue;
            };
            self.listen(slots, Signal::Use(tokens), 1);
            if ends.reply_end.is_none() {
                let Entrance { counter, delay } = self.entrances[channel];
                self.listen(counter, Signal::Use(slots), delay);
            }
        }
        for (port, unit) in self.layout.port_units.clone().into_iter().enumerate() {
            for channel in self.layout.units[unit].channels_of_every_reply() {
                let Entrance { counter, delay } = self.entrances[channel];
                self.listen(counter, Signal::Reply(port), delay);
            }
        }
    }
}

/// Words.
impl Builder<'_> {
    fn allocate_values(&mut self) -> Values {
        let mut values = Values::new(self.blocks.len());
        let zero = values.add_constant(0);
        for unit in 0..self.layout.units.len() {
            add_own_words(&mut self.layout.units[unit], &mut values, zero);
            for output in 0..MAX_OUTPUTS {
                let layout = &self.layout.units[unit];
                let OutputLayout { bits, channels, .. } = layout.outputs[output].clone();
                if channels.is_empty() {
                    continue;
                }
                // A port writes its replies later than its unit uses the counters of slots.
                let first_counter =
                    Counter::at(layout.last.block(), bits.trailing_zeros() as usize);
                let writer = (!layout.unit.has_port()).then_some(first_counter);
                let ring = self.add_ring(&mut values, channels, writer);
                self.layout.units[unit].outputs[output].ring = Some(ring);
            }
        }
        for (channel, ends) in self.channels.iter().enumerate() {
            if !matches!(ends.producer, Producer::Operator(_)) {
                self.add_ring(&mut values, channel..channel + 1, None);
            }
        }
        for unit in 0..self.layout.units.len() {
            self.point_at_input_rings(&values, unit);
        }
        values
    }

    /// Adds the ring of some channels, and returns its number. Its tail is the position of the
    /// counter `writer`, or else one of its own.
    fn add_ring(
        &mut self,
        values: &mut Values,
        channels: Range<usize>,
        writer: Option<Counter>,
    ) -> usize {
        let number = self.layout.rings.len();
        let steered = channels
            .clone()
            .filter(|&it| self.layout.channels[it].steers);
        let steers: Vec<Counter> = steered.map(|it| self.layout.channels[it].tokens).collect();
        let channels = &mut self.layout.channels[channels];
        let capacity = channels.iter().map(|it| it.capacity).max().unwrap_or(0);
        let tail = writer.map_or_else(|| values.add_position(), |counter| counter.0);
        // The word at the tail never holds a token, even if a channel is full.
        let length = usize::from(capacity) + 1;
        let ring = values.add_ring(length, tail, !steers.is_empty());
        for counter in channels.iter().map(|it| it.tokens).chain(writer) {
            self.blocks[counter.block()].bytes.wraps.0[counter.index()] = ring.wrap;
        }
        channels
            .iter_mut()
            .for_each(|channel| channel.ring = number);
        self.layout.rings.push(SharedRing { ring, steers });
        number
    }

    /// Lets a port keep its accesses as segments, if it is a stream whose grants need nothing rare.
    fn prepare_segments(&mut self, port: &Port, values: &mut Values) {
        let layout = &mut self.layout;
        let unit = &mut layout.units[layout.port_units[port.number]];
        let value_ring = unit.outputs[usize::from(memory_port::VALUE)].ring;
        unit.has_segments = unit.is_stream()
            && !port.is_remote
            && !matches!(port.effect, Effect::WritePacked(_))
            && port.adder_use == AdderUse::None
            && port.latency > 1
            && value_ring.is_none_or(|ring| layout.rings[ring].steers.is_empty());
        if !unit.has_segments {
            return;
        }
        let entries = unit.last;
        let length = SEGMENT_RING_WORDS
            .max(port.capacity as usize + 1)
            .next_power_of_two();
        self.blocks[entries.block()].bytes.wraps.0[entries.index()] = (length - 1) as u8;
        unit.stored = port
            .writes
            .then(|| values.add_ring(length, entries.0, false));
    }

    fn point_at_input_rings(&mut self, values: &Values, unit: usize) {
        let layout = &mut self.layout.units[unit];
        for (input, channel) in layout.inputs.into_iter().enumerate() {
            let Some(channel) = channel else {
                continue;
            };
            let ChannelLayout { tokens, ring, .. } = self.layout.channels[channel];
            let Ring { next, wrap } = self.layout.rings[ring].ring;
            layout.operands[input] = values.with_position(next, tokens.0);
            if input == memory_port::INDEX {
                layout.index_wrap = wrap;
            }
        }
    }
}

/// Adds the immediates and the registers of a unit. They lie next to its rings, so that the words
/// of like lanes lie alike. `zero` stands for the inputs that the operator does not have.
fn add_own_words(layout: &mut UnitLayout, values: &mut Values, zero: Operand) {
    let operator = layout.unit.operator;
    layout.operands = std::array::from_fn(|input| {
        if input >= operator.inputs().len() || layout.inputs[input].is_some() {
            zero
        } else if layout.unit.has_kept_word[input] {
            values.add_word(0)
        } else {
            values.add_constant(layout.unit.inputs[input].slot().value.get())
        }
    });
    if cases::has_state(operator) {
        layout.registers = REGISTERS.map(|_| values.add_word(0));
    }
}
