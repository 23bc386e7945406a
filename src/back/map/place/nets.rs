//! The placer's view of a graph. A *net* is an output with the units that it feeds.
//!
//! The channels of a net share one tree of tracks. The placer estimates that tree as the minimum
//! spanning tree of the net's units.

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;

use crate::back::map::units::{Unit, Units};
use crate::machine::fabric::Cell;
use crate::machine::graph::throughput::Model;
use crate::machine::operator::Width;

/// Prim's algorithm takes quadratic time, so a net with more consumers than this is left a star.
pub const MAX_SPANNED_CONSUMERS: usize = 64;

/// A consumer of a net.
#[derive(Clone, Copy)]
pub struct Pin {
    pub unit: Unit,
    pub channel: usize,
}

pub struct Net {
    pub producer: Unit,
    pub width: Width,
    /// There is at least one, and none is the producer.
    pub consumers: Vec<Pin>,
}

pub fn find_nets(model: &Model, units: &Units) -> Vec<Net> {
    let mut nets = BTreeMap::new();
    for (channel, data) in model.channels().enumerate() {
        let producer = units.of_node[data.from.node];
        let unit = units.of_node[data.sink.node];
        if unit != producer {
            let net = nets.entry(data.from).or_insert(Net {
                producer,
                width: data.width,
                consumers: Vec::new(),
            });
            net.consumers.push(Pin { unit, channel });
        }
    }
    nets.into_values().collect()
}

impl Net {
    /// Returns the producer and then the consumers.
    pub fn units(&self) -> impl Iterator<Item = Unit> {
        let consumers = self.consumers.iter().map(|pin| pin.unit);
        std::iter::once(self.producer).chain(consumers)
    }

    /// Runs Prim's algorithm from the producer. Leaves each consumer in `tree`, with its parent.
    pub fn span(&self, cells: &PrimaryMap<Unit, Cell>, tree: &mut Vec<Branch>) {
        tree.clear();
        tree.extend(self.consumers.iter().map(|&pin| Branch {
            pin,
            parent: self.producer,
            hops: cells[self.producer].distance(cells[pin.unit]),
        }));
        if tree.len() > MAX_SPANNED_CONSUMERS {
            return;
        }
        for joined in 0..tree.len() - 1 {
            let nearest = (joined..tree.len()).min_by_key(|&index| tree[index].hops);
            tree.swap(joined, nearest.expect("a consumer is left"));
            let newest = tree[joined].pin.unit;
            for branch in &mut tree[joined + 1..] {
                let hops = cells[newest].distance(cells[branch.pin.unit]);
                if hops < branch.hops {
                    branch.hops = hops;
                    branch.parent = newest;
                }
            }
        }
    }
}

/// An edge of a net's spanning tree.
pub struct Branch {
    pub pin: Pin,
    pub parent: Unit,
    hops: u32,
}
