//! Synthetic traffic patterns, which say where each node sends its packets.

use std::ops::Range;

use super::names::named_choice;
use super::random::Random;
use super::shape::Shape;
use super::topology::Topology;

pub const HOT_NODE: u32 = 0;
/// Hotspot traffic sends one packet in this many straight to the hot node.
const HOTSPOT_PERIOD: u32 = 10;

named_choice! {
    /// Where each node sends its packets. A node may send to itself. A pattern parses from, and
    /// prints as, the name that `--traffic` takes.
    Traffic, called "traffic pattern" {
        /// To any node, with equal chance.
        Uniform = "uniform",
        /// To the source's number with the two halves of its bits swapped.
        Transpose = "transpose",
        /// To the node that is as far from the last as the source is from the first.
        Complement = "bitcomp",
        /// To the source's number with its bits reversed.
        Reverse = "bitrev",
        /// To the source's number with its bits rotated left by one.
        Shuffle = "shuffle",
        /// To the node just short of half way round each dimension.
        Tornado = "tornado",
        /// To the next node along each dimension.
        Neighbour = "neighbor",
        /// To node 0 for one packet in ten, and to any node for the others.
        Hotspot = "hotspot",
        /// To every node.
        Broadcast = "broadcast",
    }
}

impl Traffic {
    /// Refuses a pattern that would permute a node's bits into a number that is no node.
    pub(super) fn check(self, nodes: u32) -> Result<(), String> {
        let is_power_of_four = nodes.is_power_of_two() && nodes.ilog2().is_multiple_of(2);
        let base = match self {
            Traffic::Transpose if !is_power_of_four => 4,
            Traffic::Reverse | Traffic::Shuffle if !nodes.is_power_of_two() => 2,
            _ => return Ok(()),
        };
        Err(format!(
            "{self} traffic moves the bits of a node's number, so it needs a power of {base} \
             nodes, not {nodes}"
        ))
    }

    /// Returns the nodes that the next packet of `from` goes to.
    pub(super) fn destinations(
        self,
        from: u32,
        topology: &Topology,
        random: &mut Random,
    ) -> Range<u32> {
        let nodes = topology.nodes();
        let bits = nodes.ilog2();
        let rotated_left = |by: u32| ((from << by) | (from >> bits.saturating_sub(by))) % nodes;
        let to = match self {
            Traffic::Broadcast => return 0..nodes,
            Traffic::Hotspot if random.below(HOTSPOT_PERIOD) == 0 => HOT_NODE,
            Traffic::Uniform | Traffic::Hotspot => random.below(nodes),
            Traffic::Transpose => rotated_left(bits / 2),
            Traffic::Complement => nodes - 1 - from,
            Traffic::Reverse => from.reverse_bits().unbounded_shr(u32::BITS - bits),
            Traffic::Shuffle => rotated_left(1),
            Traffic::Tornado => shifted(from, topology, |size| size.div_ceil(2) - 1),
            Traffic::Neighbour => shifted(from, topology, |_| 1),
        };
        to..to + 1
    }
}

/// Moves `from` forwards by `distance(size)` along each dimension of a grid, wrapping round. Any
/// other shape counts as one dimension that has all the nodes.
fn shifted(from: u32, topology: &Topology, distance: fn(u32) -> u32) -> u32 {
    let sizes: &[u32] = match &topology.shape {
        Shape::Grid(grid) => &grid.sizes,
        _ => &[topology.nodes()],
    };
    let mut to = 0;
    let mut stride = 1;
    for &size in sizes {
        let coordinate = (from / stride + distance(size)) % size;
        to += coordinate * stride;
        stride *= size;
    }
    to
}
