//! Works out the cycle in which each setting arrives, from the bits that the hardware would need.
//!
//! Only the switches, PEs and ports that are in use are streamed, row by row. In a row the switches
//! come first, and then the ports and PEs from west to east. Each has an address in front of its
//! settings. These bits only model time, and are not those of a `.csab` file. `docs/formats.md`
//! lists them.

use super::settings::{Configuration, Feed, OperatorSetting, Source, TapSetting, TrackSetting};
use crate::machine::fabric::Fabric;
use crate::machine::operator::Width;

const OPCODE_BITS: u64 = 24;
const INPUT_MODE_BITS: u64 = 2;
const QUEUE_BITS: u64 = 2;
const STAGE_BITS: u64 = 1;
const TOKEN_COUNT_BITS: u64 = 8;
const WORD_BITS: u64 = 64;

const SIDES_OF_A_SWITCH: u32 = 4;
const OUTPUTS_OF_A_CLIENT: u32 = 2;

/// The cycle by which each setting has arrived, in the order of the configuration's lists.
#[derive(Default)]
pub struct Arrivals {
    pub operators: Vec<u64>,
    pub tracks: Vec<u64>,
    /// The cycle by which all have arrived.
    pub last: u64,
    /// The length of the whole stream.
    pub bits: u64,
}

/// The configuration must have passed the checks of `resources`.
pub fn arrivals(configuration: &Configuration) -> Arrivals {
    let fabric = &configuration.fabric;
    let same_switch = |a: &TrackSetting, b: &TrackSetting| a.track.cell == b.track.cell;
    // Only the operators of a scratchpad share a PE.
    let same_pe = |a: &OperatorSetting, b: &OperatorSetting| {
        a.scratchpad.is_some() && a.place.site(fabric) == b.place.site(fabric)
    };
    let mut stream = Stream {
        configuration,
        arrivals: Arrivals::default(),
    };
    // Both lists are sorted by row, so this merges them.
    let mut switches = configuration.tracks.chunk_by(same_switch).peekable();
    for pe in configuration.operators.chunk_by(same_pe) {
        let row = pe[0].place.cell.row;
        while let Some(switch) = switches.next_if(|switch| switch[0].track.cell.row <= row) {
            stream.send_switch(switch);
        }
        stream.send_pe(pe);
    }
    for switch in switches {
        stream.send_switch(switch);
    }
    stream.arrivals
}

/// Returns the bits that it takes to read so many latched words out of the fabric. Each leaves with
/// the address of its PE, over the path by which settings arrive.
pub fn read_out_bits(fabric: &Fabric, words: usize) -> u64 {
    words as u64 * (address_bits(fabric) + WORD_BITS)
}

struct Stream<'a> {
    configuration: &'a Configuration,
    arrivals: Arrivals,
}

impl Stream<'_> {
    /// Sends an address and `bits` more. Returns the cycle by which they have arrived.
    fn send(&mut self, bits: u64) -> u64 {
        let fabric = &self.configuration.fabric;
        self.arrivals.bits += address_bits(fabric) + bits;
        let bits_per_cycle = u64::from(fabric.configuration.bits_per_cycle);
        self.arrivals.last = self.arrivals.bits.div_ceil(bits_per_cycle);
        self.arrivals.last
    }

    /// Sends the settings of all the tracks that leave one switch.
    fn send_switch(&mut self, tracks: &[TrackSetting]) {
        let fabric = &self.configuration.fabric;
        let bits = tracks.iter().map(|setting| track_bits(fabric, setting));
        let cycle = self.send(bits.sum());
        self.arrivals.tracks.extend(tracks.iter().map(|_| cycle));
    }

    /// Sends the operators of one PE or port, with the first contents of their scratchpad.
    fn send_pe(&mut self, operators: &[OperatorSetting]) {
        let Configuration {
            fabric, storages, ..
        } = self.configuration;
        let scratchpad = operators[0].scratchpad.and_then(|it| storages.get(it));
        let content_bits = scratchpad.map_or(0, |storage| 8 * storage.contents.len() as u64);
        let bits = operators.iter().map(|it| operator_bits(fabric, it));
        let cycle = self.send(content_bits + bits.sum::<u64>());
        self.arrivals
            .operators
            .extend(operators.iter().map(|_| cycle));
    }
}

/// Returns the bits that tell this many choices apart.
fn choice_bits(choices: u64) -> u64 {
    u64::from(choices.next_power_of_two().ilog2())
}

/// An address chooses among the switch and the PE of each cell, and the ports.
fn address_bits(fabric: &Fabric) -> u64 {
    choice_bits(2 * fabric.grid.area() as u64 + u64::from(fabric.memory.ports))
}

/// A selector chooses among the arriving tracks and the clients' outputs, and may take a stage.
fn selector_bits(fabric: &Fabric, width: Width) -> u64 {
    let ports_per_row = fabric.ports_per_tile().div_ceil(fabric.tile_size().rows);
    let clients = fabric.storage.scratchpad_operators + ports_per_row;
    let sources = SIDES_OF_A_SWITCH * fabric.tracks.count(width) + OUTPUTS_OF_A_CLIENT * clients;
    choice_bits(sources.into()) + STAGE_BITS
}

/// A track's setting chooses among the tracks that leave the switch, and gives it a selector.
fn track_bits(fabric: &Fabric, setting: &TrackSetting) -> u64 {
    let leaving = SIDES_OF_A_SWITCH * (fabric.tracks.word + fabric.tracks.bit);
    choice_bits(leaving.into()) + selector_bits(fabric, setting.track.width)
}

fn operator_bits(fabric: &Fabric, setting: &OperatorSetting) -> u64 {
    let mut bits = OPCODE_BITS;
    for feed in &setting.inputs {
        bits += INPUT_MODE_BITS;
        bits += match feed {
            Feed::Unused => 0,
            Feed::Immediate(_) => WORD_BITS,
            Feed::Queue { tap, first } => queue_bits(fabric, *tap, first.len() as u64),
        };
    }
    bits
}

fn queue_bits(fabric: &Fabric, tap: Option<TapSetting>, first_tokens: u64) -> u64 {
    let width = tap.map_or(Width::Word, |tap| tap.width);
    let mut bits = QUEUE_BITS + selector_bits(fabric, width);
    if first_tokens > 0 {
        let token_bits = if width == Width::Bit { 1 } else { WORD_BITS };
        bits += TOKEN_COUNT_BITS + first_tokens * token_bits;
    }
    // A queue that takes packets also needs the address of their sender.
    if tap.is_some_and(|tap| matches!(tap.selector.source, Source::Packets { .. })) {
        bits += address_bits(fabric);
    }
    bits
}
