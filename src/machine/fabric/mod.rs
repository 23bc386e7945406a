//! The description of a machine. Each field but `part` is a key of a fabric file.

mod floorplan;
mod numeric_keys;
mod privilege;
mod read;
mod settings;
mod tiles;
mod timing;
mod word_keys;

pub use floorplan::{Cell, Direction, PortPosition};
pub use privilege::{Part, Privileged};
pub use settings::Difference;
pub use tiles::{Network, Tiles};
pub use timing::SLOTS_PER_STAGE;

use crate::machine::operator::{EnergyKind, Operator};

#[derive(Clone, Debug, PartialEq)]
pub struct Fabric {
    pub name: String,
    /// Only a cluster's times depend on it.
    pub clock_mhz: u32,
    pub grid: Grid,
    pub pes: Mix,
    pub storage: StoragePe,
    pub latency: Latency,
    pub queues: Queues,
    pub tracks: Tracks,
    pub memory: Memory,
    pub cache: Cache,
    pub configuration: Configuration,
    pub exception: Exception,
    pub privileged: Privileged,
    pub tiles: Tiles,
    pub network: Network,
    pub cluster: Cluster,
    pub energy: Energy,
    /// Set if this is only the side of a larger fabric that a program is compiled for.
    pub part: Option<Box<Part>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub columns: u32,
    pub rows: u32,
}

/// The shares of the classes among the PEs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mix {
    pub control: u32,
    pub integer: u32,
    pub multiplier: u32,
    pub float: u32,
    pub storage: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StoragePe {
    pub buffer_tokens: u32,
    pub scratchpad_bytes: u32,
    pub scratchpad_operators: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Latency {
    /// Every operator that no other key names.
    pub basic: u32,
    pub integer_multiply: u32,
    /// Subtraction too.
    pub float_add: u32,
    /// `fma` too.
    pub float_multiply: u32,
    /// Rounding too.
    pub float_convert: u32,
    /// Remainder too, on integers and floats.
    pub divide: u32,
    pub sqrt: u32,
    pub scratchpad: u32,
}

/// The slots of an input queue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Queues {
    pub word: u32,
    pub bit: u32,
}

/// Tracks each way between neighbours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tracks {
    pub word: u32,
    pub bit: u32,
    pub hops_per_cycle: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryModel {
    Cache,
    Fixed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Memory {
    pub model: MemoryModel,
    pub bytes: u64,
    pub ports: u32,
    /// Accesses that one port may have in flight.
    pub in_flight: u32,
    /// The cycles of a hit, and of every access in the fixed model.
    pub latency: u32,
    /// A power of two.
    pub banks: u32,
    /// Consecutive bytes in one bank: a power of two, at least 8.
    pub bank_bytes: u32,
    pub stack_calls: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cache {
    /// `ways` × `line_bytes` × a power of two.
    pub bytes: u32,
    pub ways: u32,
    /// A power of two, at least 8.
    pub line_bytes: u32,
    /// The cycles that a miss adds.
    pub miss_latency: u32,
    pub bytes_per_cycle: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Configuration {
    pub bits_per_cycle: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exception {
    pub drain_cycles: u32,
}

/// The stages of a message between two accelerators.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cluster {
    pub dma_ns: u32,
    pub dma_mb_per_s: u32,
    pub copy_mb_per_s: u32,
    pub network_ns: u32,
}

impl Default for Cluster {
    fn default() -> Cluster {
        Cluster {
            dma_ns: 10_000,
            dma_mb_per_s: 6000,
            copy_mb_per_s: 6000,
            network_ns: 1000,
        }
    }
}

const CLOCK_MHZ: u32 = 2000;

/// Femtojoules for each event. They only feed the estimate of a profile, and `docs/profiling.md` gives their sources.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Energy {
    pub basic_fj: u64,
    pub integer_multiply_fj: u64,
    pub float_add_fj: u64,
    pub float_multiply_fj: u64,
    pub divide_fj: u64,
    pub token_fj: u64,
    pub hop_fj: u64,
    pub scratchpad_fj: u64,
    pub cache_fj: u64,
    pub memory_byte_fj: u64,
}

impl Energy {
    /// Returns the cost of one firing, without that of its memory access or of its tokens.
    pub fn firing_fj(&self, operator: Operator) -> u64 {
        let description = operator.describe();
        // The costs are for 32 bits. An adder grows with the width, a multiplier with its square.
        let linear = if description.is_wide { 2 } else { 1 };
        let square = linear * linear;
        match description.energy {
            EnergyKind::Basic => self.basic_fj * linear,
            EnergyKind::IntegerMultiply => self.integer_multiply_fj * square,
            EnergyKind::FloatAdd => self.float_add_fj * linear,
            EnergyKind::FloatMultiply => self.float_multiply_fj * square,
            EnergyKind::FusedMultiplyAdd => {
                self.float_multiply_fj * square + self.float_add_fj * linear
            }
            EnergyKind::Divide => self.divide_fj * square,
        }
    }
}

impl Default for Energy {
    fn default() -> Energy {
        Energy {
            basic_fj: 100,
            integer_multiply_fj: 3100,
            float_add_fj: 900,
            float_multiply_fj: 3700,
            divide_fj: 15_000,
            token_fj: 200,
            hop_fj: 200,
            scratchpad_fj: 10_000,
            cache_fj: 20_000,
            memory_byte_fj: 162_500,
        }
    }
}

impl Default for Fabric {
    fn default() -> Fabric {
        Fabric {
            name: "default".to_owned(),
            clock_mhz: CLOCK_MHZ,
            grid: Grid {
                columns: 32,
                rows: 32,
            },
            pes: Mix {
                control: 6,
                integer: 6,
                multiplier: 1,
                float: 2,
                storage: 1,
            },
            storage: StoragePe {
                buffer_tokens: 64,
                scratchpad_bytes: 4096,
                scratchpad_operators: 4,
            },
            latency: Latency {
                basic: 1,
                integer_multiply: 3,
                float_add: 4,
                float_multiply: 4,
                float_convert: 2,
                divide: 16,
                sqrt: 16,
                scratchpad: 2,
            },
            queues: Queues { word: 4, bit: 16 },
            tracks: Tracks {
                word: 4,
                bit: 4,
                hops_per_cycle: 4,
            },
            memory: Memory {
                model: MemoryModel::Cache,
                bytes: 4 << 30,
                ports: 64,
                in_flight: 64,
                latency: 4,
                banks: 16,
                bank_bytes: 8,
                stack_calls: 10_000,
            },
            cache: Cache {
                bytes: 256 << 10,
                ways: 8,
                line_bytes: 64,
                miss_latency: 60,
                bytes_per_cycle: 64,
            },
            configuration: Configuration {
                bits_per_cycle: 256,
            },
            exception: Exception {
                drain_cycles: 10_000,
            },
            privileged: Privileged::default(),
            tiles: Tiles::default(),
            network: Network::default(),
            cluster: Cluster::default(),
            energy: Energy::default(),
            part: None,
        }
    }
}
