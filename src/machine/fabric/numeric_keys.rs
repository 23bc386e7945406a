//! The keys of a fabric file whose values are numbers, with their limits.
//!
//! Reading, `--set`, validation and printing all use this one table.

use std::ops::RangeInclusive;

use super::description::Fabric;

pub struct NumericKey {
    /// `table.key`, or just `key` outside all tables.
    pub name: &'static str,
    /// The comment that a printed file has on this key. Errors quote it too.
    pub meaning: &'static str,
    pub range: RangeInclusive<u64>,
    is_power_of_two: bool,
    pub get: fn(&Fabric) -> u64,
    /// Stores a value, which the key must allow.
    pub set: fn(&mut Fabric, u64),
}

impl NumericKey {
    pub fn named(name: &str) -> Option<&'static NumericKey> {
        NUMERIC_KEYS.iter().find(|key| key.name == name)
    }

    pub fn allows(&self, value: u64) -> bool {
        self.range.contains(&value) && (!self.is_power_of_two || value.is_power_of_two())
    }

    pub fn describe_limits(&self) -> String {
        let kind = if self.is_power_of_two {
            "a power of two"
        } else {
            "a whole number"
        };
        format!("{kind} from {} to {}", self.range.start(), self.range.end())
    }

    const fn in_powers_of_two(mut self) -> NumericKey {
        self.is_power_of_two = true;
        self
    }
}

/// Makes the key for a field of `Fabric`. The field's path is also the key's name.
macro_rules! key {
    ($first:ident $(. $field:ident)?, $range:expr, $meaning:literal) => {
        NumericKey {
            name: concat!(stringify!($first) $(, ".", stringify!($field))?),
            meaning: $meaning,
            range: $range,
            is_power_of_two: false,
            get: |fabric| fabric.$first$(.$field)? as _,
            set: |fabric, value| fabric.$first$(.$field)? = value as _,
        }
    };
}

const MAX_SHARES: u64 = 1_000_000;
const MAX_GATES: u64 = 1_000_000_000;
const MAX_NANOWATTS: u64 = 1_000_000_000;
const MAX_FEMTOJOULES: u64 = 1_000_000_000;

/// The keys in the order in which files list them. The keys of one table must stand together.
#[rustfmt::skip]
pub static NUMERIC_KEYS: &[NumericKey] = &[
    key!(clock_mhz, 1..=100_000, "rate of the clock, for a cluster's times and for leakage"),

    key!(grid.columns, 1..=512, "PEs from west to east"),
    key!(grid.rows, 1..=512, "PEs from north to south"),

    key!(pes.control, 0..=MAX_SHARES, "share of the PEs for steering and logic on bool"),
    key!(pes.integer, 0..=MAX_SHARES,
        "share for steering, sequencing, integer arithmetic and checks"),
    key!(pes.multiplier, 0..=MAX_SHARES, "share for integer multiply, divide and remainder"),
    key!(pes.float, 0..=MAX_SHARES, "share for float arithmetic, comparison and conversion"),
    key!(pes.storage, 0..=MAX_SHARES, "share for buffers and scratchpads"),

    key!(storage.buffer_tokens, 2..=4096, "tokens that a storage PE holds as a buffer"),
    key!(storage.scratchpad_bytes, 0..=1 << 20, "bytes that it holds as a scratchpad"),
    key!(storage.scratchpad_operators, 1..=16, "memory operators that one scratchpad hosts"),

    key!(latency.basic, 1..=255, "cycles of every operator that no other key names"),
    key!(latency.integer_multiply, 1..=255, "cycles of an integer multiplication"),
    key!(latency.float_add, 1..=255, "cycles of a float addition or subtraction"),
    key!(latency.float_multiply, 1..=255, "cycles of a float multiplication or fma"),
    key!(latency.float_convert, 1..=255, "cycles of a float conversion or rounding"),
    key!(latency.divide, 1..=255, "cycles of a division or remainder"),
    key!(latency.sqrt, 1..=255, "cycles of a square root"),
    key!(latency.scratchpad, 1..=255, "cycles of a scratchpad access"),

    key!(queues.word, 2..=1024, "slots of an input queue for data"),
    key!(queues.bit, 2..=1024, "slots of an input queue for bool and dependency tokens"),

    key!(tracks.word, 1..=64, "64-bit tracks each way between neighbours"),
    key!(tracks.bit, 1..=64, "1-bit tracks each way between neighbours"),
    key!(tracks.hops_per_cycle, 1..=1024, "hops that a token travels between stages"),

    key!(memory.bytes, 4096..=1 << 40,
        "size of the memory; the host pays only for what is touched"),
    key!(memory.ports, 0..=4096, "memory ports, shared between the west and east edges"),
    key!(memory.in_flight, 1..=1024, "accesses that one port may have in flight"),
    key!(memory.latency, 1..=255, "cycles of a hit, and of every access in the fixed model"),
    key!(memory.banks, 1..=1024, "banks, each granting one access a cycle").in_powers_of_two(),
    key!(memory.bank_bytes, 8..=1 << 16, "consecutive bytes in one bank").in_powers_of_two(),
    key!(memory.stack_calls, 1..=100_000_000, "depth to which calls may recurse"),

    key!(cache.bytes, 8..=1 << 28, "size of the cache: ways x line_bytes x a power of two"),
    key!(cache.ways, 1..=64, "lines in a set"),
    key!(cache.line_bytes, 8..=4096, "size of a line").in_powers_of_two(),
    key!(cache.miss_latency, 0..=10_000, "cycles that a miss adds"),
    key!(cache.bytes_per_cycle, 1..=1 << 16, "bandwidth between the cache and the memory"),

    key!(load_store_queues.count, 0..=256, "load-store queues of each tile"),
    key!(load_store_queues.entries, 2..=1024, "accesses that a load-store queue holds"),

    key!(configuration.bits_per_cycle, 1..=1 << 30, "rate at which a configuration streams in"),

    key!(exception.drain_cycles, 0..=1_000_000_000, "cycles that the fabric runs on after a fault"),

    key!(privileged.rows, 0..=511,
        "southmost rows that are set aside, with their tracks and ports"),
    key!(privileged.bytes, 0..=1 << 39, "bytes at the end of the memory that are set aside"),

    key!(tiles.columns, 1..=64,
        "tiles from west to east, which share the grid and the ports equally"),
    key!(tiles.rows, 1..=64, "tiles from north to south"),

    key!(network.vcs, 1..=8, "virtual channels of a link between tiles"),
    key!(network.buffer, 1..=64, "flits that a virtual channel holds"),
    key!(network.credits, 1..=1024, "tokens that a channel between tiles may have on their way"),

    key!(cluster.dma_ns, 0..=1_000_000_000,
        "nanoseconds that a DMA between accelerator and host adds"),
    key!(cluster.dma_mb_per_s, 1..=100_000_000, "megabytes a second of that DMA"),
    key!(cluster.copy_mb_per_s, 1..=100_000_000,
        "megabytes a second of a copy between the host's buffers"),
    key!(cluster.network_ns, 1..=1_000_000_000,
        "nanoseconds from interface to interface, through one switch"),
    key!(cluster.host_step_ns, 0..=1_000_000_000,
        "nanoseconds that a host adds to a step of a collective, if hosts run them"),

    key!(area.control_pe_ge, 0..=MAX_GATES, "gate equivalents of a control PE's logic"),
    key!(area.integer_pe_ge, 0..=MAX_GATES, "gate equivalents of an integer PE's logic"),
    key!(area.multiplier_pe_ge, 0..=MAX_GATES, "gate equivalents of a multiplier PE's logic"),
    key!(area.float_pe_ge, 0..=MAX_GATES, "gate equivalents of a float PE's logic"),
    key!(area.port_ge, 0..=MAX_GATES, "gate equivalents of a memory operator's logic"),
    key!(area.atomics_ge, 0..=MAX_GATES,
        "gate equivalents of the atomics of a bank or a storage PE"),
    key!(area.word_slot_ge, 0..=MAX_GATES, "gate equivalents of a queue's slot for a word"),
    key!(area.bit_slot_ge, 0..=MAX_GATES, "gate equivalents of a queue's slot for a bit"),
    key!(area.word_stage_ge, 0..=MAX_GATES, "gate equivalents of a stage for words"),
    key!(area.bit_stage_ge, 0..=MAX_GATES, "gate equivalents of a stage for bits"),
    key!(area.word_crosspoint_ge, 0..=MAX_GATES,
        "gate equivalents of a switch's crosspoint for words"),
    key!(area.bit_crosspoint_ge, 0..=MAX_GATES,
        "gate equivalents of a switch's crosspoint for bits"),
    key!(area.queue_entry_ge, 0..=MAX_GATES, "gate equivalents of an entry of a load-store queue"),
    key!(area.sram_kib_ge, 0..=MAX_GATES, "gate equivalents of 1,024 bytes of SRAM"),
    key!(area.sram_array_ge, 0..=MAX_GATES, "gate equivalents of an SRAM array, besides its bytes"),

    key!(energy.basic_fj, 0..=MAX_FEMTOJOULES, "femtojoules of a firing that no other key names"),
    key!(energy.integer_multiply_fj, 0..=MAX_FEMTOJOULES,
        "femtojoules of a 32-bit integer multiplication"),
    key!(energy.float_add_fj, 0..=MAX_FEMTOJOULES,
        "femtojoules of a 32-bit float addition or conversion"),
    key!(energy.float_multiply_fj, 0..=MAX_FEMTOJOULES,
        "femtojoules of a 32-bit float multiplication"),
    key!(energy.divide_fj, 0..=MAX_FEMTOJOULES,
        "femtojoules of a 32-bit division, remainder or square root"),
    key!(energy.token_fj, 0..=MAX_FEMTOJOULES, "femtojoules of a word through a queue of 4 slots"),
    key!(energy.hop_fj, 0..=MAX_FEMTOJOULES, "femtojoules of a word over one of 4 tracks"),
    key!(energy.scratchpad_fj, 0..=MAX_FEMTOJOULES,
        "femtojoules of an access to a scratchpad of 4 KiB"),
    key!(energy.cache_fj, 0..=MAX_FEMTOJOULES, "femtojoules of an access to the default cache"),
    key!(energy.queue_fj, 0..=MAX_FEMTOJOULES,
        "femtojoules of an access or an announced address in a load-store queue"),
    key!(energy.memory_byte_fj, 0..=MAX_FEMTOJOULES,
        "femtojoules of each byte that is fetched or written back"),
    key!(energy.leakage_nw, 0..=MAX_NANOWATTS, "nanowatts that 1,000 gate equivalents leak"),
];
