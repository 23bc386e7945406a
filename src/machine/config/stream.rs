//! Works out when each element is configured, from the bits that its settings take.
//!
//! Only the elements in use are streamed, row by row. In a row the switches come first, then the ports and PEs
//! from west to east. `docs/formats.md` lists the bits.

use super::{Configuration, Feed, OperatorSetting, Selector, Source};
use crate::machine::fabric::Fabric;
use crate::machine::operator::Width;

const OPCODE_BITS: u64 = 24;
const INPUT_MODE_BITS: u64 = 2;
const TOKEN_COUNT_BITS: u64 = 8;
const WORD_BITS: u64 = 64;

/// The cycle by which each setting has arrived.
pub struct Arrivals {
    pub operators: Vec<u64>,
    pub tracks: Vec<u64>,
    pub last: u64,
}

/// The bits that tell this many choices apart.
fn choice_bits(choices: u64) -> u64 {
    u64::from(choices.next_power_of_two().ilog2())
}

/// A choice among all switches, PEs and ports.
fn address_bits(fabric: &Fabric) -> u64 {
    choice_bits(2 * fabric.grid.area() as u64 + u64::from(fabric.memory.ports))
}

/// A choice among the arriving tracks and the clients' outputs, and whether to take a stage.
fn selector_bits(fabric: &Fabric, width: Width) -> u64 {
    let clients = fabric.storage.scratchpad_operators
        + fabric.ports_per_tile().div_ceil(fabric.tile_size().rows);
    choice_bits(u64::from(4 * fabric.tracks.count(width) + 2 * clients)) + 1
}

fn operator_bits(fabric: &Fabric, setting: &OperatorSetting) -> u64 {
    let feed_bits = |feed: &Feed| match feed {
        Feed::Unused => 0,
        Feed::Immediate(_) => WORD_BITS,
        Feed::Queue { tap, first } => {
            let width = tap.map_or(Width::Word, |(width, _)| width);
            let token_bits = if width == Width::Bit { 1 } else { WORD_BITS };
            let tokens = if first.is_empty() {
                0
            } else {
                TOKEN_COUNT_BITS + first.len() as u64 * token_bits
            };
            let has_sender = matches!(
                tap,
                Some((
                    _,
                    Selector {
                        source: Source::Packets { .. },
                        ..
                    }
                ))
            );
            2 + selector_bits(fabric, width)
                + tokens
                + if has_sender { address_bits(fabric) } else { 0 }
        }
    };
    OPCODE_BITS
        + setting
            .inputs
            .iter()
            .map(|feed| INPUT_MODE_BITS + feed_bits(feed))
            .sum::<u64>()
}

/// The operators and tracks must be in their order, inside the grid.
pub fn arrivals(configuration: &Configuration) -> Arrivals {
    let Configuration {
        fabric,
        operators,
        tracks,
        storages,
        ..
    } = configuration;
    let track_bits = choice_bits(u64::from(4 * (fabric.tracks.word + fabric.tracks.bit)));
    let mut switches = tracks
        .chunk_by(|a, b| a.track.cell == b.track.cell)
        .peekable();
    let mut pes = operators
        .chunk_by(|a, b| a.scratchpad.is_some() && a.place.site(fabric) == b.place.site(fabric));
    let mut arrivals = Arrivals {
        operators: Vec::new(),
        tracks: Vec::new(),
        last: 0,
    };
    let mut streamed = 0;
    let mut stream = |bits: u64| {
        streamed += address_bits(fabric) + bits;
        streamed.div_ceil(u64::from(fabric.configuration.bits_per_cycle))
    };
    loop {
        let pe = pes.next();
        let row = pe.map_or(u16::MAX, |pe| pe[0].place.cell.row);
        while let Some(switch) = switches.next_if(|switch| switch[0].track.cell.row <= row) {
            arrivals.last = stream(
                switch
                    .iter()
                    .map(|set| track_bits + selector_bits(fabric, set.track.width))
                    .sum(),
            );
            arrivals.tracks.extend(switch.iter().map(|_| arrivals.last));
        }
        let Some(pe) = pe else { return arrivals };
        let scratchpad = pe[0].scratchpad.and_then(|storage| storages.get(storage));
        let contents = scratchpad.map_or(0, |storage| 8 * storage.contents.len() as u64);
        arrivals.last = stream(
            contents
                + pe.iter()
                    .map(|setting| operator_bits(fabric, setting))
                    .sum::<u64>(),
        );
        arrivals.operators.extend(pe.iter().map(|_| arrivals.last));
    }
}
