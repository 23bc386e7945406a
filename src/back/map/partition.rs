//! Gives each operator a tile.
//!
//! The graph must have no `shortage`, and then no tile has one. Channels are joined from the heaviest down, those of
//! tight recurrences first, for as long as their group fits a tile. Each group then goes to the tile nearest to those
//! that it talks to, and single operators move while that shortens the way.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::unionfind::UnionFind;

use super::distances::Distances;
use super::resources::{POOLS, demand};
use crate::machine::fabric::Fabric;
use crate::machine::graph::throughput::{Accesses, Channel, Model};
use crate::machine::graph::{Graph, Node, Storage};
use crate::machine::operator::Class;

/// The weight of a channel in an innermost loop, and what it gains on that loop's slowest recurrence.
const HOT_WEIGHT: f32 = 100.0;
const URGENT_WEIGHT: f32 = 10_000.0;
const MOST_SWEEPS: usize = 8;
/// In `POOLS`.
const INTEGER: usize = 0;
const STEERING: usize = 1;
const PORTS: usize = 5;

/// Sites, for each of `POOLS`.
#[derive(Clone, Copy, Default, PartialEq)]
struct Load([i64; 6]);

impl Load {
    fn plus(self, other: Load, times: i64) -> Load {
        Load(std::array::from_fn(|pool| {
            self.0[pool] + times * other.0[pool]
        }))
    }

    fn is_within(self, limit: Load) -> bool {
        self.0.iter().zip(limit.0).all(|(&used, most)| used <= most)
    }
}

/// What takes one site: an operator, or all those of a scratchpad.
struct Unit {
    load: Load,
    /// The other units that it has channels with, and their weights.
    ties: Vec<(usize, i64)>,
    tile: Option<u32>,
}

struct Partition<'a> {
    units: Vec<Unit>,
    loads: Vec<Load>,
    limit: Load,
    distances: &'a Distances,
}

/// The tile of each node. A greater `spacing` leaves more of each tile's steering sites free, for the router's sake.
pub fn partition(
    graph: &Graph,
    fabric: &Fabric,
    model: &Model,
    distances: &Distances,
    spacing: usize,
) -> Vec<u32> {
    let (mut units, unit_of) = units(graph);
    let mut channels = Vec::new();
    for (channel, weight) in model.channels().zip(weights(model)) {
        let [from, to] = [channel.from.node, channel.sink.node].map(|node| unit_of[node.index()]);
        if from != to {
            units[from].ties.push((to, weight));
            units[to].ties.push((from, weight));
            channels.push((Reverse(weight), from.max(to), from.min(to)));
        }
    }
    channels.sort_unstable();
    let loads = vec![Load::default(); fabric.tile_count() as usize];
    let mut partition = Partition {
        units,
        loads,
        limit: limit(graph, fabric, spacing),
        distances,
    };
    let groups = partition.groups(channels.into_iter().map(|(_, a, b)| (a, b)));
    partition.seat_groups(&groups);
    partition.refine();
    unit_of
        .into_iter()
        .map(|unit| partition.units[unit].tile.expect("every unit is seated"))
        .collect()
}

fn units(graph: &Graph) -> (Vec<Unit>, Vec<usize>) {
    let (mut units, mut of_scratchpad) =
        (Vec::new(), SecondaryMap::<Storage, Option<usize>>::new());
    let unit_of = |node: Node| {
        let data = &graph.nodes[node];
        if let Some(unit) = data.scratchpad.and_then(|storage| of_scratchpad[storage]) {
            return unit;
        }
        let is_confined = |pool: &[Class]| {
            data.operator
                .classes()
                .iter()
                .all(|class| pool.contains(class))
        };
        units.push(Unit {
            load: Load(POOLS.map(|pool| is_confined(pool).into())),
            ties: Vec::new(),
            tile: None,
        });
        data.scratchpad
            .into_iter()
            .for_each(|storage| of_scratchpad[storage] = Some(units.len() - 1));
        units.len() - 1
    };
    let unit_of = graph.nodes.keys().map(unit_of).collect();
    (units, unit_of)
}

/// A trip through the network costs tens of cycles, so a recurrence counts even if it has some to spare.
fn weights(model: &Model) -> Vec<i64> {
    let weight = |(channel, slack): (&Channel, Option<i64>)| {
        let urgency = slack.map_or(0.0, |slack| 8.0 / (8.0 + slack as f32));
        1 + (channel.heat * (HOT_WEIGHT + URGENT_WEIGHT * urgency)) as i64
    };
    model
        .channels()
        .zip(model.schedule(Accesses::Hit, |_| 0).recurrence_slacks())
        .map(weight)
        .collect()
}

fn limit(graph: &Graph, fabric: &Fabric, spacing: usize) -> Load {
    let tile = fabric.one_tile();
    let mut limit = POOLS.map(|pool| pool.iter().map(|&class| tile.count(class)).sum::<usize>());
    let least = demand(graph, POOLS[STEERING]).div_ceil(fabric.tile_count() as usize);
    limit[STEERING] = (2 * limit[STEERING] / (1 + spacing)).max(least);
    limit[INTEGER] = limit[INTEGER].min(limit[STEERING]);
    Load(limit.map(|sites| sites as i64))
}

impl Partition<'_> {
    fn groups(&self, channels: impl Iterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
        let mut sets = UnionFind::<usize>::new(self.units.len());
        let mut loads: Vec<Load> = self.units.iter().map(|unit| unit.load).collect();
        for (a, b) in channels {
            let joint = loads[sets.find_mut(a)].plus(loads[sets.find_mut(b)], 1);
            if joint.is_within(self.limit) && sets.union(a, b) {
                loads[sets.find_mut(a)] = joint;
            }
        }
        let mut groups = vec![Vec::new(); self.units.len()];
        sets.into_labeling()
            .into_iter()
            .enumerate()
            .for_each(|(unit, group)| groups[group].push(unit));
        groups.retain(|group| !group.is_empty());
        groups
    }

    /// The largest goes first, and then always the one with the heaviest ties to those that are seated.
    fn seat_groups(&mut self, groups: &[Vec<usize>]) {
        let mut group_of = vec![0; self.units.len()];
        groups
            .iter()
            .enumerate()
            .for_each(|(group, units)| units.iter().for_each(|&unit| group_of[unit] = group));
        let mut pull = vec![0; groups.len()];
        let mut waiting: BinaryHeap<_> = groups
            .iter()
            .zip(0..)
            .map(|(units, at)| (0, units.len(), Reverse(at)))
            .collect();
        while let Some((_, _, Reverse(group))) = waiting.pop() {
            let members = &groups[group];
            if self.units[members[0]].tile.is_some() {
                continue;
            }
            match self.best_tile(members) {
                Some(tile) => members.iter().for_each(|&unit| self.seat(unit, tile)),
                None => members.iter().for_each(|&unit| self.seat_alone(unit)),
            }
            for &(other, weight) in members.iter().flat_map(|&unit| &self.units[unit].ties) {
                let other = group_of[other];
                pull[other] += weight;
                waiting.push((pull[other], groups[other].len(), Reverse(other)));
            }
        }
    }

    /// Only an integer operator can find every tile full, of steering operators that could sit elsewhere.
    fn seat_alone(&mut self, unit: usize) {
        if let Some(tile) = self.best_tile(&[unit]) {
            return self.seat(unit, tile);
        }
        let can_yield = |other: &Unit| {
            let has_integer_site =
                |tile: u32| self.loads[tile as usize].0[INTEGER] < self.limit.0[INTEGER];
            other.load.0[STEERING] > other.load.0[INTEGER]
                && other.tile.is_some_and(has_integer_site)
        };
        let evicted = self
            .units
            .iter()
            .position(can_yield)
            .expect("the graph has no shortage");
        let tile = self.unseat(evicted);
        self.seat(unit, tile);
        self.seat_alone(evicted);
    }

    fn refine(&mut self) {
        for _ in 0..MOST_SWEEPS {
            let mut has_moved = false;
            for unit in 0..self.units.len() {
                let home = self.unseat(unit);
                let load = self.units[unit].load;
                let near = self.units[unit]
                    .ties
                    .iter()
                    .filter_map(|&(other, _)| self.units[other].tile);
                let open = [home]
                    .into_iter()
                    .chain(near)
                    .filter(|&tile| self.has_room(tile, load));
                let best = open
                    .min_by_key(|&tile| self.cost(unit, tile))
                    .unwrap_or(home);
                has_moved |= best != home;
                self.seat(unit, best);
            }
            if !has_moved {
                break;
            }
        }
    }

    fn best_tile(&self, members: &[usize]) -> Option<u32> {
        let load = members.iter().fold(Load::default(), |load, &unit| {
            load.plus(self.units[unit].load, 1)
        });
        let open = (0..self.loads.len() as u32).filter(|&tile| self.has_room(tile, load));
        open.min_by_key(|&tile| {
            members
                .iter()
                .map(|&unit| self.cost(unit, tile))
                .sum::<i64>()
        })
    }

    fn has_room(&self, tile: u32, load: Load) -> bool {
        self.loads[tile as usize]
            .plus(load, 1)
            .is_within(self.limit)
    }

    /// Memory is spread over all tiles, so a port is best in the middle of them.
    fn cost(&self, unit: usize, tile: u32) -> i64 {
        let Unit { load, ties, .. } = &self.units[unit];
        let tie = |&(other, weight): &(usize, i64)| {
            self.units[other].tile.map_or(0, |there| {
                weight * i64::from(self.distances.between(there, tile))
            })
        };
        ties.iter().map(tie).sum::<i64>()
            + load.0[PORTS] * i64::from(self.distances.to_memory(tile))
    }

    fn seat(&mut self, unit: usize, tile: u32) {
        self.units[unit].tile = Some(tile);
        self.loads[tile as usize] = self.loads[tile as usize].plus(self.units[unit].load, 1);
    }

    fn unseat(&mut self, unit: usize) -> u32 {
        let tile = self.units[unit].tile.take().expect("it is seated");
        self.loads[tile as usize] = self.loads[tile as usize].plus(self.units[unit].load, -1);
        tile
    }
}
