//! Synthetic traffic: where each node sends its packets. A node may send to itself.

use std::ops::Range;

use super::Topology;
use super::names::named_choice;
use super::random::Random;
use super::topology::Shape;

named_choice!("traffic pattern", Traffic {
    /// Any node, with equal chance.
    Uniform = "uniform",
    /// The halves of the source's bits, swapped.
    Transpose = "transpose",
    /// As far from the last node as the source is from the first.
    Complement = "bitcomp",
    /// The source's bits, reversed.
    Reverse = "bitrev",
    /// The source's bits, rotated left by one.
    Shuffle = "shuffle",
    /// Just short of half way round each dimension.
    Tornado = "tornado",
    /// One further in each dimension.
    Neighbour = "neighbor",
    /// One packet in ten to node 0, and the others anywhere.
    Hotspot = "hotspot",
    /// Every node.
    Broadcast = "broadcast",
});

impl Traffic {
    pub(super) fn check(self, nodes: u32) -> Result<(), String> {
        let base = match self {
            Traffic::Transpose if !nodes.is_power_of_two() || nodes.ilog2() % 2 == 1 => 4,
            Traffic::Reverse | Traffic::Shuffle if !nodes.is_power_of_two() => 2,
            _ => return Ok(()),
        };
        Err(format!(
            "{self} traffic moves the bits of a node's number, so it needs a power of {base} nodes, not {nodes}"
        ))
    }

    pub(super) fn destinations(
        self,
        from: u32,
        topology: &Topology,
        random: &mut Random,
    ) -> Range<u32> {
        let nodes = topology.nodes();
        let bits = nodes.ilog2();
        let rotated = |by: u32| (from << by | from >> bits.saturating_sub(by)) % nodes;
        let to = match self {
            Traffic::Broadcast => return 0..nodes,
            Traffic::Hotspot if random.below(10) == 0 => 0,
            Traffic::Uniform | Traffic::Hotspot => random.below(nodes),
            Traffic::Transpose => rotated(bits / 2),
            Traffic::Complement => nodes - 1 - from,
            Traffic::Reverse => from.reverse_bits().unbounded_shr(32 - bits),
            Traffic::Shuffle => rotated(1),
            Traffic::Tornado => shifted(from, topology, |size| size.div_ceil(2) - 1),
            Traffic::Neighbour => shifted(from, topology, |_| 1),
        };
        to..to + 1
    }
}

/// Moves round each dimension of a grid, or round all the nodes of any other shape.
fn shifted(from: u32, topology: &Topology, distance: fn(u32) -> u32) -> u32 {
    let all = [topology.nodes()];
    let sizes = if let Shape::Grid { sizes, .. } = &topology.shape {
        &sizes[..]
    } else {
        &all
    };
    let (mut to, mut stride) = (0, 1);
    for &size in sizes {
        to += (from / stride + distance(size)) % size * stride;
        stride *= size;
    }
    to
}
