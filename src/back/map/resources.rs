//! Counts the sites that a graph needs of a fabric, without placing it.
//!
//! A site is a PE or a memory port. Most operators run on one class of site, but a steering
//! operator runs on a control PE or an integer PE. So sites are counted in pools, one for each set
//! of classes that an operator may be confined to. Any two pools are disjoint or nested. By Hall's
//! marriage theorem, a graph can therefore be placed exactly when no pool is short. Whether it can
//! also be routed is found only by trying.
//!
//! The load-store queues are counted as one more pool, which has no class of site.

use std::ops::{Add, Index, IndexMut, Sub};

use super::units::Units;
use crate::machine::fabric::Fabric;
use crate::machine::graph::{Graph, Node};
use crate::machine::operator::{Class, MemoryKind, Operator};

/// A set of classes of site that some operator is confined to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    Integer,
    /// This pool contains `Integer`, so an integer operator counts towards both.
    ControlOrInteger,
    Multiplier,
    Float,
    Storage,
    Port,
    /// The first member of each queue takes one, besides its port.
    LoadStoreQueue,
}

impl Pool {
    pub const ALL: [Pool; 7] = [
        Pool::Integer,
        Pool::ControlOrInteger,
        Pool::Multiplier,
        Pool::Float,
        Pool::Storage,
        Pool::Port,
        Pool::LoadStoreQueue,
    ];

    pub fn classes(self) -> &'static [Class] {
        match self {
            Pool::Integer => &[Class::Integer],
            Pool::ControlOrInteger => &[Class::Control, Class::Integer],
            Pool::Multiplier => &[Class::Multiplier],
            Pool::Float => &[Class::Float],
            Pool::Storage => &[Class::Storage],
            Pool::Port => &[Class::Port],
            Pool::LoadStoreQueue => &[],
        }
    }

    /// Returns the name in the plural, for messages.
    pub fn description(self) -> &'static str {
        match self {
            Pool::ControlOrInteger => "control or integer PEs",
            Pool::LoadStoreQueue => "load-store queues",
            _ => self.classes()[0].description(),
        }
    }

    fn present_in(self, fabric: &Fabric) -> usize {
        match self {
            Pool::LoadStoreQueue => (fabric.load_store_queues.count * fabric.tile_count()) as usize,
            _ => self.classes().iter().map(|&it| fabric.count(it)).sum(),
        }
    }

    /// Whether an operator must take one of this pool, because it can run on no site outside it.
    fn is_needed_by(self, operator: Operator) -> bool {
        use MemoryKind::{QueuedLoad, QueuedStore};
        if self == Pool::LoadStoreQueue {
            return match operator.request().map(|access| access.kind) {
                Some(QueuedLoad(place) | QueuedStore(place)) => place.position == 0,
                _ => false,
            };
        }
        operator.classes().iter().all(|&class| self.contains(class))
    }

    pub fn contains(self, class: Class) -> bool {
        self.classes().contains(&class)
    }
}

/// Returns the first node of each unit that must take one of this pool.
pub fn confined_to(graph: &Graph, pool: Pool) -> Vec<Node> {
    let units = Units::new(graph);
    let nodes = units.first_node.values().copied();
    nodes
        .filter(|&node| pool.is_needed_by(graph.nodes[node].operator))
        .collect()
}

/// A number of sites for each pool.
#[derive(Clone, Copy, Default)]
pub struct SiteCounts([usize; Pool::ALL.len()]);

impl SiteCounts {
    pub fn from_fn(count: impl Fn(Pool) -> usize) -> SiteCounts {
        SiteCounts(Pool::ALL.map(count))
    }

    pub fn present_in(fabric: &Fabric) -> SiteCounts {
        SiteCounts::from_fn(|pool| pool.present_in(fabric))
    }

    pub fn needed_by_operator(operator: Operator) -> SiteCounts {
        SiteCounts::from_fn(|pool| usize::from(pool.is_needed_by(operator)))
    }

    pub fn needed_by_graph(graph: &Graph) -> SiteCounts {
        let mut needed = SiteCounts::default();
        for &node in Units::new(graph).first_node.values() {
            needed = needed + SiteCounts::needed_by_operator(graph.nodes[node].operator);
        }
        needed
    }

    pub fn is_within(self, limit: SiteCounts) -> bool {
        Pool::ALL.iter().all(|&pool| self[pool] <= limit[pool])
    }
}

impl Index<Pool> for SiteCounts {
    type Output = usize;

    fn index(&self, pool: Pool) -> &usize {
        &self.0[pool as usize]
    }
}

impl IndexMut<Pool> for SiteCounts {
    fn index_mut(&mut self, pool: Pool) -> &mut usize {
        &mut self.0[pool as usize]
    }
}

impl Add for SiteCounts {
    type Output = SiteCounts;

    fn add(self, other: SiteCounts) -> SiteCounts {
        SiteCounts(std::array::from_fn(|pool| self.0[pool] + other.0[pool]))
    }
}

impl Sub for SiteCounts {
    type Output = SiteCounts;

    fn sub(self, other: SiteCounts) -> SiteCounts {
        SiteCounts(std::array::from_fn(|pool| self.0[pool] - other.0[pool]))
    }
}

/// A pool of which a graph needs more sites than the fabric has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortage {
    pub pool: Pool,
    pub needed: usize,
    pub present: usize,
}

/// Returns every shortage, from the greatest ratio of needed to present sites to the least.
pub fn shortages(graph: &Graph, fabric: &Fabric) -> Vec<Shortage> {
    let needed = SiteCounts::needed_by_graph(graph);
    let present = SiteCounts::present_in(fabric);
    let mut shortages = Vec::new();
    for pool in Pool::ALL {
        if needed[pool] > present[pool] {
            shortages.push(Shortage {
                pool,
                needed: needed[pool],
                present: present[pool],
            });
        }
    }
    // The ratios are compared by cross-multiplying, because `present` may be zero.
    shortages.sort_by(|a, b| (b.needed * a.present).cmp(&(a.needed * b.present)));
    shortages
}

/// Returns the worst shortage, or `None` if the fabric has a site for every operator.
pub fn shortage(graph: &Graph, fabric: &Fabric) -> Option<Shortage> {
    shortages(graph, fabric).first().copied()
}
