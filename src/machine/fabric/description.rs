//! A fabric as plain data, and the values of the fabric `default`.
//!
//! The structs mirror the tables of a fabric file: the key `memory.banks` is the field
//! `fabric.memory.banks`. `numeric_keys` and `word_keys` give each key's meaning and limits.

use super::area::Area;
use super::energy::Energy;
use super::grid::Grid;
use crate::machine::network::{Router, Routing, Switching, Topology};
use crate::machine::operator::Class;

#[derive(Clone, Debug, PartialEq)]
pub struct Fabric {
    pub name: String,
    /// The clock rate, which converts cycles to time for a cluster's links and for leakage.
    pub clock_mhz: u32,
    pub grid: Grid,
    pub pes: Mix,
    pub storage: StoragePe,
    pub latency: Latency,
    pub queues: Queues,
    pub tracks: Tracks,
    pub memory: Memory,
    pub cache: Cache,
    pub load_store_queues: LoadStoreQueues,
    pub configuration: Configuration,
    pub exception: Exception,
    pub privileged: Privileged,
    pub tiles: Tiles,
    pub network: Network,
    pub cluster: Cluster,
    pub area: Area,
    pub energy: Energy,
    /// Is set if this is only one side of a fabric that has privileged rows. It is not a key.
    pub part: Option<Box<Part>>,
}

/// Each class's share of the PEs. Only the ratios matter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mix {
    pub control: u32,
    pub integer: u32,
    pub multiplier: u32,
    pub float: u32,
    pub storage: u32,
}

/// What a storage PE can hold, as either a buffer or a scratchpad.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StoragePe {
    pub buffer_tokens: u32,
    pub scratchpad_bytes: u32,
    pub scratchpad_operators: u32,
}

/// The cycles from an operator's firing until a neighbour can use its result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Latency {
    /// For every operator that no other field covers.
    pub basic: u32,
    pub integer_multiply: u32,
    /// Also for subtraction.
    pub float_add: u32,
    /// Also for `fma`.
    pub float_multiply: u32,
    /// Also for rounding.
    pub float_convert: u32,
    /// For division and remainder, of both integers and floats.
    pub divide: u32,
    pub sqrt: u32,
    pub scratchpad: u32,
}

/// The slots of an operator's input queue, by the width of its tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Queues {
    pub word: u32,
    pub bit: u32,
}

/// The wires between neighbouring switches: how many of each width go each way, and their speed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tracks {
    pub word: u32,
    pub bit: u32,
    /// The most hops that a route may take between two stages, which are pipeline registers.
    pub hops_per_cycle: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryModel {
    /// Accesses compete for banks, and may miss the cache.
    Cache,
    /// Every access takes `memory.latency` cycles.
    Fixed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Memory {
    pub model: MemoryModel,
    pub bytes: u64,
    pub ports: u32,
    /// The most accesses that one port may have outstanding.
    pub in_flight: u32,
    /// The cycles of a hit, and of every access in the fixed model.
    pub latency: u32,
    /// The number of banks, which is a power of two.
    pub banks: u32,
    /// Consecutive bytes in one bank: a power of two, at least 8.
    pub bank_bytes: u32,
    /// The depth to which calls may recurse.
    pub stack_calls: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cache {
    /// The size, which is `ways` × `line_bytes` × a power of two.
    pub bytes: u32,
    pub ways: u32,
    /// A power of two, at least 8.
    pub line_bytes: u32,
    /// The cycles that a miss adds.
    pub miss_latency: u32,
    /// The bandwidth between the cache and the memory.
    pub bytes_per_cycle: u32,
}

/// The queues that order accesses by their addresses, in place of dependency tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LoadStoreQueues {
    /// The queues of each tile.
    pub count: u32,
    /// The accesses that one queue holds.
    pub entries: u32,
}

impl Default for LoadStoreQueues {
    fn default() -> LoadStoreQueues {
        LoadStoreQueues {
            count: 4,
            entries: 32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Configuration {
    /// The rate at which a configuration streams in.
    pub bits_per_cycle: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exception {
    /// The most cycles that the fabric runs on after a fault.
    pub drain_cycles: u32,
}

/// What is set aside for a privileged context.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Privileged {
    /// The southmost rows, with their tracks and ports.
    pub rows: u32,
    /// The last bytes of the memory.
    pub bytes: u64,
}

/// Where a band of rows, which is treated as a fabric of its own, lies in the whole fabric.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub whole: Fabric,
    pub is_privileged: bool,
    pub first_row: u16,
    /// For each of the band's ports, its number on the whole fabric.
    pub ports: Vec<u32>,
    /// The class that each of the band's PEs has on the whole fabric.
    pub(super) classes: Vec<Class>,
}

/// How many tiles there are each way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tiles {
    pub columns: u32,
    pub rows: u32,
}

impl Default for Tiles {
    fn default() -> Tiles {
        Tiles {
            columns: 1,
            rows: 1,
        }
    }
}

/// The packet network between the tiles.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    /// `None` is a mesh that joins each tile to its neighbours in the grid.
    pub topology: Option<Topology>,
    pub switching: Switching,
    pub router: Router,
    pub routing: Routing,
    /// The virtual channels of a link.
    pub vcs: u32,
    /// The flits that a virtual channel holds.
    pub buffer: u32,
    /// The most tokens that a channel between tiles may send before it gets credits back.
    pub credits: u32,
}

impl Default for Network {
    fn default() -> Network {
        Network {
            topology: None,
            switching: Switching::Wormhole,
            router: Router::Standard,
            routing: Routing::Oblivious,
            vcs: 4,
            buffer: 8,
            credits: 64,
        }
    }
}

/// The times of the steps by which a message goes from one accelerator to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cluster {
    pub dma_ns: u32,
    pub dma_mb_per_s: u32,
    pub copy_mb_per_s: u32,
    pub network_ns: u32,
    pub host_step_ns: u32,
}

impl Default for Cluster {
    fn default() -> Cluster {
        Cluster {
            dma_ns: 10_000,
            dma_mb_per_s: 6000,
            copy_mb_per_s: 6000,
            network_ns: 1000,
            host_step_ns: 1000,
        }
    }
}

impl Default for Fabric {
    fn default() -> Fabric {
        Fabric {
            name: "default".to_owned(),
            clock_mhz: 2000,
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
            load_store_queues: LoadStoreQueues::default(),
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
            area: Area::default(),
            energy: Energy::default(),
            part: None,
        }
    }
}
