//! The table of real machines: the topology and the timing of each one's network.
//!
//! The figures come from a textbook's table (L. N. Bhuyan's lecture notes), not from data sheets.

use super::names::look_up;
use super::settings::{Settings, Switching};
use super::topology::Topology;

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    family: Family,
    pub cycle_ns: f64,
    /// The bits that a link carries in one cycle.
    link_bits: u32,
    hop_cycles: u32,
    pub flit_bits: u32,
    /// The size of the longest packet, where the table gives it.
    pub packet_bytes: Option<u32>,
    /// Changes the settings in which this machine differs from the standard router.
    adjust: fn(&mut Settings),
}

/// The topologies that a machine was built in, one for each size.
#[derive(Clone, Copy, Debug)]
enum Family {
    Power(PowerFamily),
    Grid { name: &'static str, dimensions: u32 },
    Any,
}

/// Topologies with `factor * base ^ exponent` nodes, named by `prefix` and then the exponent.
#[derive(Clone, Copy, Debug)]
struct PowerFamily {
    prefix: &'static str,
    factor: u64,
    base: u64,
    min_exponent: u32,
}

const HYPERCUBE: Family = Family::Power(PowerFamily {
    prefix: "hypercube:",
    factor: 1,
    base: 2,
    min_exponent: 0,
});
const BRISTLED_CUBE: Family = Family::Power(PowerFamily {
    prefix: "bristled-cube:",
    factor: 2,
    base: 2,
    min_exponent: 0,
});
const FAT_TREE: Family = Family::Power(PowerFamily {
    prefix: "fat-tree:4^",
    factor: 1,
    base: 4,
    min_exponent: 1,
});
const BUTTERFLY: Family = Family::Power(PowerFamily {
    prefix: "butterfly:2^",
    factor: 1,
    base: 2,
    min_exponent: 1,
});

const fn grid(name: &'static str, dimensions: u32) -> Family {
    Family::Grid { name, dimensions }
}

const fn row(
    family: Family,
    cycle_ns: f64,
    link_bits: u32,
    hop_cycles: u32,
    flit_bits: u32,
) -> Machine {
    Machine {
        family,
        cycle_ns,
        link_bits,
        hop_cycles,
        flit_bits,
        packet_bytes: None,
        adjust: |_| {},
    }
}

#[rustfmt::skip]
const MACHINES: [(&str, Machine); 11] = [
    //                family            cycle_ns  link_bits  hop_cycles  flit_bits
    ("ncube2",    row(HYPERCUBE,        25.0,     1,         40,         32)),
    ("cm5",       row(FAT_TREE,         25.0,     4,         10,         4).with_cm5_switches()),
    ("sp2",       row(FAT_TREE,         25.0,     8,         5,          16).with_sp2_switches()),
    ("paragon",   row(grid("mesh", 2),  11.5,     16,        2,          16)),
    ("cs2",       row(FAT_TREE,         20.0,     8,         7,          8)),
    ("t3d",       row(grid("torus", 3), 6.67,     16,        2,          16)),
    ("dash",      row(grid("torus", 2), 30.0,     16,        2,          16)),
    ("j-machine", row(grid("mesh", 3),  31.0,     8,         2,          8)),
    ("monsoon",   row(BUTTERFLY,        20.0,     16,        2,          16)),
    ("origin",    row(BRISTLED_CUBE,    2.5,      20,        16,         160)),
    ("myrinet",   row(Family::Any,      6.25,     16,        50,         16)),
];

impl Machine {
    const fn with_cm5_switches(mut self) -> Machine {
        self.adjust = |settings| {
            settings.vcs = 1;
            settings.buffer = 1;
        };
        self
    }

    /// The SP2's switches have eight two-way ports, so they form a fat tree of arity four. A flit
    /// is two bytes: an input buffer holds the longest packet, and the central queue holds 1 KiB.
    const fn with_sp2_switches(mut self) -> Machine {
        self.packet_bytes = Some(255);
        self.adjust = |settings| {
            settings.switching = Switching::CutThrough;
            settings.vcs = 1;
            settings.buffer = 128;
            settings.central_queue = 512;
        };
        self
    }

    pub fn named(name: &str) -> Result<Machine, String> {
        look_up("machine", name, &MACHINES)
    }

    /// Returns the flits of the longest packet, where the table gives its size.
    pub fn packet_flits(&self) -> Option<u32> {
        Some((8 * self.packet_bytes?).div_ceil(self.flit_bits))
    }

    pub fn gbit_per_s(&self) -> f64 {
        f64::from(self.link_bits) / self.cycle_ns
    }

    /// Returns the topology that this machine has with this many nodes.
    pub fn topology(&self, nodes: u32) -> Result<Topology, String> {
        match self.family {
            Family::Any => Err(
                "this machine can have any topology, so give one, such as `mesh:4x4`".to_owned(),
            ),
            Family::Power(family) => family.topology(nodes),
            Family::Grid { name, dimensions } => {
                let sizes = balanced_sizes(nodes, dimensions);
                let sizes: Vec<String> = sizes.iter().map(u32::to_string).collect();
                format!("{name}:{}", sizes.join("x")).parse()
            }
        }
    }

    /// Returns the settings of this machine's routers and links, on any topology.
    pub fn settings(&self, topology: Topology) -> Settings {
        let mut settings = Settings {
            hop_cycles: Some(self.hop_cycles),
            flit_cycles: self.flit_bits / self.link_bits,
            ..Settings::new(topology)
        };
        (self.adjust)(&mut settings);
        settings
    }
}

impl PowerFamily {
    fn topology(self, nodes: u32) -> Result<Topology, String> {
        let mut exponent = self.min_exponent;
        let mut size = self.factor * self.base.pow(exponent);
        while size < u64::from(nodes) {
            exponent += 1;
            size *= self.base;
        }
        if size != u64::from(nodes) {
            return Err(format!(
                "this machine cannot have {nodes} nodes; the next size is {size}"
            ));
        }
        format!("{}{exponent}", self.prefix).parse()
    }
}

/// Factors `nodes` into the sides of a grid that is close to a square or a cube, longest side
/// first. With `d` dimensions to go, it takes the largest divisor that is at most the `d`th root of
/// what is left.
fn balanced_sizes(nodes: u32, dimensions: u32) -> Vec<u32> {
    let mut sizes = Vec::new();
    let mut left = nodes;
    for to_go in (2..=dimensions).rev() {
        let is_within_root = |side: &u32| side.checked_pow(to_go).is_some_and(|all| all <= left);
        let side = (1..)
            .take_while(is_within_root)
            .filter(|&side| left.is_multiple_of(side))
            .last()
            .unwrap_or(1);
        sizes.push(side);
        left /= side;
    }
    sizes.push(left);
    sizes.sort_unstable_by(|a, b| b.cmp(a));
    sizes
}
