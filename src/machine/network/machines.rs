//! The data rates of real links, and the shapes and timing of real machines.

use super::names::look_up;
use super::{Settings, Switching, Topology};

/// Gbit/s.
const LINKS: [(&str, f64); 13] = [
    ("ethernet-10m", 0.01),
    ("ethernet-100m", 0.1),
    ("ethernet-1g", 1.0),
    ("ethernet-10g", 10.0),
    ("ethernet-40g", 40.0),
    ("ethernet-100g", 100.0),
    ("fddi", 0.1),
    ("token-ring", 1.0),
    ("myrinet-2000", 2.0),
    ("myri-10g", 10.0),
    ("qsnet", 3.6),
    ("qsnet2", 8.0),
    ("sci", 20.0),
];

/// Gbit/s on one lane, after encoding.
const INFINIBAND: [(&str, f64); 7] = [
    ("sdr", 2.0),
    ("ddr", 4.0),
    ("qdr", 8.0),
    ("fdr", 13.64),
    ("edr", 25.0),
    ("hdr", 50.0),
    ("ndr", 100.0),
];

/// In Gbit/s.
pub fn link_rate(name: &str) -> Result<f64, String> {
    let widths = |(speed, rate): (&'static str, f64)| {
        [1, 4, 8, 12].map(|lanes| {
            (
                format!("infiniband-{speed}-{lanes}x"),
                rate * f64::from(lanes),
            )
        })
    };
    let infiniband: Vec<(String, f64)> = INFINIBAND.into_iter().flat_map(widths).collect();
    let all: Vec<(&str, f64)> = LINKS
        .into_iter()
        .chain(infiniband.iter().map(|(name, rate)| (&**name, *rate)))
        .collect();
    look_up("link", name, &all)
}

/// A machine's network, by the figures of a textbook's table and not of a data sheet.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    family: Family,
    pub cycle_ns: f64,
    link_bits: u32,
    hop_cycles: u32,
    pub flit_bits: u32,
    /// The bytes of its longest packet, where the table gives them.
    pub packet_bytes: Option<u32>,
    /// Where it differs from the standard router.
    particulars: fn(&mut Settings),
}

#[derive(Clone, Copy, Debug)]
enum Family {
    /// The name up to its exponent, the base, and the nodes that it has for each power of the base.
    Power(&'static str, u32, u32),
    /// The name, and its dimensions.
    Grid(&'static str, u32),
    Any,
}

const HYPERCUBE: Family = Family::Power("hypercube:", 2, 1);
const FAT_TREE: Family = Family::Power("fat-tree:4^", 4, 1);

const fn machine(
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
        particulars: |_| {},
    }
}

const MACHINES: [(&str, Machine); 11] = [
    ("ncube2", machine(HYPERCUBE, 25.0, 1, 40, 32)),
    (
        "cm5",
        Machine {
            particulars: cm5,
            ..machine(FAT_TREE, 25.0, 4, 10, 4)
        },
    ),
    // Eight ports a switch, with links both ways, make a fat tree of arity four.
    (
        "sp2",
        Machine {
            particulars: sp2,
            packet_bytes: Some(255),
            ..machine(FAT_TREE, 25.0, 8, 5, 16)
        },
    ),
    ("paragon", machine(Family::Grid("mesh", 2), 11.5, 16, 2, 16)),
    ("cs2", machine(FAT_TREE, 20.0, 8, 7, 8)),
    ("t3d", machine(Family::Grid("torus", 3), 6.67, 16, 2, 16)),
    ("dash", machine(Family::Grid("torus", 2), 30.0, 16, 2, 16)),
    ("j-machine", machine(Family::Grid("mesh", 3), 31.0, 8, 2, 8)),
    (
        "monsoon",
        machine(Family::Power("butterfly:2^", 2, 1), 20.0, 16, 2, 16),
    ),
    (
        "origin",
        machine(Family::Power("bristled-cube:", 2, 2), 2.5, 20, 16, 160),
    ),
    ("myrinet", machine(Family::Any, 6.25, 16, 50, 16)),
];

fn cm5(settings: &mut Settings) {
    (settings.vcs, settings.buffer) = (1, 1);
}

/// In flits of two bytes, an input holds the longest packet and the central queue 1 KiB.
fn sp2(settings: &mut Settings) {
    (settings.switching, settings.vcs) = (Switching::CutThrough, 1);
    (settings.buffer, settings.central_queue) = (128, 512);
}

impl Machine {
    pub fn named(name: &str) -> Result<Machine, String> {
        look_up("machine", name, &MACHINES)
    }

    /// The member of its family with this many nodes. A grid is as near to square as they allow.
    pub fn topology(&self, nodes: u32) -> Result<Topology, String> {
        match self.family {
            Family::Any => Err(
                "this machine can have any topology, so give one, such as `mesh:4x4`".to_owned(),
            ),
            Family::Power(name, base, factor) => {
                let size = |exponent: u32| u64::from(factor) * u64::from(base).pow(exponent);
                let least = u32::from(name.ends_with('^'));
                let exponent = (least..)
                    .find(|&exponent| size(exponent) >= u64::from(nodes))
                    .unwrap_or(least);
                if size(exponent) != u64::from(nodes) {
                    return Err(format!(
                        "this machine cannot have {nodes} nodes; the next size is {}",
                        size(exponent)
                    ));
                }
                format!("{name}{exponent}").parse()
            }
            Family::Grid(name, dimensions) => {
                let (mut sizes, mut left) = (Vec::new(), nodes);
                for remaining in (2..=dimensions).rev() {
                    let sides = (1..).take_while(|&side: &u32| {
                        side.checked_pow(remaining).is_some_and(|all| all <= left)
                    });
                    let side = sides.filter(|side| left % side == 0).last().unwrap_or(1);
                    sizes.push(side);
                    left /= side;
                }
                sizes.push(left);
                sizes.sort_unstable_by(|a, b| b.cmp(a));
                format!(
                    "{name}:{}",
                    sizes
                        .iter()
                        .map(u32::to_string)
                        .collect::<Vec<_>>()
                        .join("x")
                )
                .parse()
            }
        }
    }

    pub fn settings(&self, topology: Topology) -> Settings {
        let flit_cycles = self.flit_bits / self.link_bits;
        let mut settings = Settings {
            hop_cycles: Some(self.hop_cycles),
            flit_cycles,
            ..Settings::new(topology)
        };
        (self.particulars)(&mut settings);
        settings
    }
}
