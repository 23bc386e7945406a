//! Counts the sites that a graph needs of a fabric, without placing it.
//!
//! A site is a PE or a memory port. Most operators run on one class of site, but a steering
//! operator runs on a control PE or an integer PE. So sites are counted in pools, one for each set
//! of classes that an operator may be confined to. Any two pools are disjoint or nested. By Hall's
//! marriage theorem, a graph can therefore be placed exactly when no pool is short. Whether it can
//! also be routed is found only by trying.

use std::ops::{Add, Index, IndexMut, Sub};

use super::units::Units;
use crate::machine::fabric::Fabric;
use crate::machine::graph::{Graph, Node};
use crate::machine::operator::{Class, Operator};

/// A set of classes of site that some operator is confined to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pool {
    Integer,
    /// This pool contains `Integer`, so an integer operator counts towards both.
    ControlOrInteger,
    Multiplier,
    Float,
    Storage,
    Port,
}

impl Pool {
    pub const ALL: [Pool; 6] = [
        Pool::Integer,
        Pool::ControlOrInteger,
        Pool::Multiplier,
        Pool::Float,
        Pool::Storage,
        Pool::Port,
    ];

    pub fn classes(self) -> &'static [Class] {
        match self {
            Pool::Integer => &[Class::Integer],
            Pool::ControlOrInteger => &[Class::Control, Class::Integer],
            Pool::Multiplier => &[Class::Multiplier],
            Pool::Float => &[Class::Float],
            Pool::Storage => &[Class::Storage],
            Pool::Port => &[Class::Port],
        }
    }

    pub fn contains(self, class: Class) -> bool {
        self.classes().contains(&class)
    }
}

/// Whether an operator can run on no site outside these classes.
fn is_confined(operator: Operator, classes: &[Class]) -> bool {
    let possible = operator.classes();
    possible.iter().all(|class| classes.contains(class))
}

/// Returns the first node of each unit that can run on no site outside these classes.
pub fn confined_to(graph: &Graph, classes: &[Class]) -> Vec<Node> {
    let units = Units::new(graph);
    let nodes = units.first_node.values().copied();
    nodes
        .filter(|&node| is_confined(graph.nodes[node].operator, classes))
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
        SiteCounts::from_fn(|pool| pool.classes().iter().map(|&it| fabric.count(it)).sum())
    }

    pub fn needed_by_operator(operator: Operator) -> SiteCounts {
        SiteCounts::from_fn(|pool| usize::from(is_confined(operator, pool.classes())))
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
    /// The classes of the pool.
    pub classes: &'static [Class],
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
                classes: pool.classes(),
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
