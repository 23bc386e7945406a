//! Estimates area: each building block's count times its figure in the fabric's table `area`.
//!
//! The functions below return gate equivalents. The limits of the keys keep them within a `u128`.

use super::inventory::Inventory;
use crate::machine::config::Executable;
use crate::machine::fabric::Fabric;
use crate::machine::operator::{Class, Width};

type Gates = u128;

const WORD_BYTES: u32 = 8;
/// An access in flight holds an address and a word.
const ACCESS_BYTES: u32 = 2 * WORD_BYTES;
/// A port and a bank exchange an address, a word to write and a word that was read.
const WORDS_OF_AN_ACCESS: Gates = 3;
/// A line is valid or not, and dirty or not.
const LINE_STATE_BITS: u32 = 2;
/// Each way of a bank has a comparator and an input of a multiplexer. Each counts as a crosspoint.
const CROSSPOINTS_OF_A_WAY: Gates = 2;

/// The area of one accelerator.
pub struct AreaEstimate {
    pub used_kge: f64,
    pub present_kge: f64,
    pub parts: Vec<AreaPart>,
}

pub struct AreaPart {
    pub name: &'static str,
    pub used_kge: f64,
    pub present_kge: f64,
}

struct Part {
    name: &'static str,
    area: fn(&Fabric, &Inventory) -> Gates,
}

const fn part(name: &'static str, area: fn(&Fabric, &Inventory) -> Gates) -> Part {
    Part { name, area }
}

const PARTS: [Part; 9] = [
    part("pes", pes),
    part("queues", queues),
    part("switches", switches),
    part("scratchpads", scratchpads),
    part("ports", ports),
    part("load_store_queues", load_store_queues),
    part("cache", cache),
    part("routers", routers),
    part("configuration", configuration_path),
];

impl AreaEstimate {
    pub fn of(executable: &Executable) -> AreaEstimate {
        let fabric = &executable.first().fabric;
        let used = Inventory::used(executable);
        let present = Inventory::present(fabric);
        let parts = PARTS.iter().map(|part| AreaPart {
            name: part.name,
            used_kge: in_kge((part.area)(fabric, &used)),
            present_kge: in_kge((part.area)(fabric, &present)),
        });
        AreaEstimate {
            used_kge: total_kge(fabric, &used),
            present_kge: total_kge(fabric, &present),
            parts: parts.collect(),
        }
    }
}

pub fn total_kge(fabric: &Fabric, inventory: &Inventory) -> f64 {
    let areas = PARTS.iter().map(|part| (part.area)(fabric, inventory));
    in_kge(areas.sum())
}

fn in_kge(gates: Gates) -> f64 {
    gates as f64 / 1e3
}

/// The logic of the PEs, and the registers of their pipelines.
fn pes(fabric: &Fabric, inventory: &Inventory) -> Gates {
    let area = fabric.area;
    let latency = fabric.latency;
    let scratchpad_operators = u64::from(fabric.storage.scratchpad_operators);
    let storage_ge = area.atomics_ge + scratchpad_operators * area.port_ge;
    // Each kind of unit in a PE has a pipeline of its own.
    let pe = |class: Class, logic_ge: u64, latencies: &[u32]| {
        let registers: u32 = latencies.iter().map(|cycles| cycles - 1).sum();
        let each = Gates::from(logic_ge) + slots(fabric, Width::Word, registers);
        count(inventory, class) * each
    };
    let multiplier_latencies = [latency.integer_multiply, latency.divide];
    let float_latencies = [
        latency.float_add,
        latency.float_multiply,
        latency.float_convert,
        latency.divide,
        latency.sqrt,
    ];
    pe(Class::Control, area.control_pe_ge, &[latency.basic])
        + pe(Class::Integer, area.integer_pe_ge, &[latency.basic])
        + pe(
            Class::Multiplier,
            area.multiplier_pe_ge,
            &multiplier_latencies,
        )
        + pe(Class::Float, area.float_pe_ge, &float_latencies)
        + pe(Class::Storage, storage_ge, &[latency.scratchpad])
}

/// The input queues of the PEs and the ports.
fn queues(fabric: &Fabric, inventory: &Inventory) -> Gates {
    let of_width = |width, depth| inputs(fabric, inventory, width) * slots(fabric, width, depth);
    of_width(Width::Word, fabric.queues.word) + of_width(Width::Bit, fabric.queues.bit)
}

/// A switch has an output for each track that leaves it and for each input queue. Each output has
/// a multiplexer and a stage.
fn switches(fabric: &Fabric, inventory: &Inventory) -> Gates {
    let area = fabric.area;
    let of_width = |width, tracks: usize, crosspoint_ge: u64, stage_ge: u64| {
        let outputs = tracks as Gates + inputs(fabric, inventory, width);
        let sources = u64::from(fabric.tracks.switch_inputs(width));
        outputs * Gates::from(sources * crosspoint_ge + stage_ge)
    };
    let words = of_width(
        Width::Word,
        inventory.word_tracks,
        area.word_crosspoint_ge,
        area.word_stage_ge,
    );
    let bits = of_width(
        Width::Bit,
        inventory.bit_tracks,
        area.bit_crosspoint_ge,
        area.bit_stage_ge,
    );
    words + bits
}

/// The SRAM of the storage PEs, as scratchpads and as buffers.
fn scratchpads(fabric: &Fabric, inventory: &Inventory) -> Gates {
    let storage = fabric.storage;
    let scratchpad = sram(fabric, storage.scratchpad_bytes);
    let buffer = sram(fabric, storage.buffer_tokens * WORD_BYTES);
    count(inventory, Class::Storage) * (scratchpad + buffer)
}

/// The logic of the ports, their accesses in flight, and their rows of the crossbar to the banks.
fn ports(fabric: &Fabric, inventory: &Inventory) -> Gates {
    let in_flight = sram(fabric, fabric.memory.in_flight * ACCESS_BYTES);
    let banks = Gates::from(fabric.banking().banks_per_tile);
    let crossbar = crosspoints(fabric, banks * WORDS_OF_AN_ACCESS);
    count(inventory, Class::Port) * (Gates::from(fabric.area.port_ge) + in_flight + crossbar)
}

fn load_store_queues(fabric: &Fabric, inventory: &Inventory) -> Gates {
    let each = u64::from(fabric.load_store_queues.entries) * fabric.area.queue_entry_ge;
    inventory.load_store_queues as Gates * Gates::from(each)
}

/// The banks with their data, tags and atomics, and a register on the path to memory.
fn cache(fabric: &Fabric, inventory: &Inventory) -> Gates {
    if !inventory.has_cache {
        return 0;
    }
    let cache = fabric.cache;
    let lines = cache.bytes / cache.line_bytes;
    let address_bits = fabric.memory.bytes.next_power_of_two().ilog2();
    let tag_bits = address_bits.saturating_sub((cache.bytes / cache.ways).ilog2());
    let age_bits = cache.ways.next_power_of_two().ilog2();
    let tag_bytes = (lines * (tag_bits + age_bits + LINE_STATE_BITS)).div_ceil(8);

    let banks = fabric.banking().bank_count() as u32;
    let arrays =
        sram(fabric, cache.bytes.div_ceil(banks)) + sram(fabric, tag_bytes.div_ceil(banks));
    let ways = crosspoints(fabric, Gates::from(cache.ways) * CROSSPOINTS_OF_A_WAY);
    let bank = arrays + ways + Gates::from(fabric.area.atomics_ge);
    Gates::from(banks) * bank + register(fabric, 8 * cache.bytes_per_cycle)
}

/// The buffers and crossbars of the routers between tiles, and each tile's slots for its credits.
fn routers(fabric: &Fabric, inventory: &Inventory) -> Gates {
    if !inventory.has_routers {
        return 0;
    }
    let network = &fabric.network;
    let settings = fabric.network_settings().expect("the fabric is valid");
    let mut total = slots(fabric, Width::Word, fabric.tile_count() * network.credits);
    for router in settings.topology.router_ports() {
        total += slots(
            fabric,
            Width::Word,
            router.inputs * network.vcs * network.buffer,
        );
        total += crosspoints(fabric, Gates::from(router.inputs * router.outputs));
    }
    total
}

/// A register in each row, on the path by which configurations stream in. Every program uses it.
fn configuration_path(fabric: &Fabric, _: &Inventory) -> Gates {
    Gates::from(fabric.grid.rows) * register(fabric, fabric.configuration.bits_per_cycle)
}

/// Counts the input queues of one width in all the sites of an inventory.
fn inputs(fabric: &Fabric, inventory: &Inventory, width: Width) -> Gates {
    let of_class = |class| count(inventory, class) * Gates::from(inputs_of(fabric, class, width));
    Class::ALL.into_iter().map(of_class).sum()
}

/// Returns how many input queues of one width a site is assumed to have.
fn inputs_of(fabric: &Fabric, class: Class, width: Width) -> u32 {
    match (class, width) {
        (Class::Control | Class::Integer, Width::Word) => 3,
        (Class::Control | Class::Integer, Width::Bit) => 4,
        (Class::Multiplier, Width::Word) => 2,
        (Class::Float, Width::Word) => 3,
        (Class::Multiplier | Class::Float, Width::Bit) => 1,
        (Class::Port, Width::Word) => 6,
        (Class::Port, Width::Bit) => 2,
        (Class::Storage, _) => {
            fabric.storage.scratchpad_operators * inputs_of(fabric, Class::Port, width)
        }
    }
}

fn count(inventory: &Inventory, class: Class) -> Gates {
    inventory.sites[class as usize] as Gates
}

fn slots(fabric: &Fabric, width: Width, count: u32) -> Gates {
    let each = match width {
        Width::Word => fabric.area.word_slot_ge,
        Width::Bit => fabric.area.bit_slot_ge,
    };
    Gates::from(count) * Gates::from(each)
}

/// A register costs its share of the slots that would hold as many bits.
fn register(fabric: &Fabric, bits: u32) -> Gates {
    slots(fabric, Width::Word, bits).div_ceil(Gates::from(8 * WORD_BYTES))
}

fn crosspoints(fabric: &Fabric, count: Gates) -> Gates {
    count * Gates::from(fabric.area.word_crosspoint_ge)
}

/// Returns the area of one array.
fn sram(fabric: &Fabric, bytes: u32) -> Gates {
    if bytes == 0 {
        return 0;
    }
    let cells = (Gates::from(bytes) * Gates::from(fabric.area.sram_kib_ge)).div_ceil(1024);
    cells + Gates::from(fabric.area.sram_array_ge)
}
