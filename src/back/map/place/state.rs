//! A placement in the making: which unit is on which site, and what each channel costs.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::Placement;
use super::window::Window;
use crate::machine::config::{Client, Place};
use crate::machine::fabric::{Cell, Fabric, Tracks};
use crate::machine::graph::throughput::{Accesses, Model};
use crate::machine::graph::{Graph, Node, Storage};
use crate::machine::operator::{Class, MAX_OUTPUTS};

/// The cost of a hop of a channel that has its tracks to itself.
const LENGTH_WEIGHT: f32 = 16.0;
/// How much of a channel's urgency under the present placement joins what it has had so far.
const LEARNING_RATE: f32 = 0.3;

/// What takes one site: an operator, or all those of a scratchpad.
pub struct Unit {
    pub classes: &'static [Class],
    pub ties: Vec<Tie>,
}

/// A channel, as one of its ends sees it.
#[derive(Clone, Copy)]
pub struct Tie {
    pub other: u32,
    channel: u32,
    length_weight: i32,
    delay_weight: i32,
}

impl Tie {
    /// About what one more hop costs.
    pub fn strength(self) -> i32 {
        self.length_weight + 2 * self.delay_weight
    }
}

pub struct Board<'a> {
    pub window: &'a Window,
    pub units: Vec<Unit>,
    /// For each unit, once it is placed.
    pub cells: Vec<Cell>,
    pub sites: Vec<u32>,
    /// For each site.
    pub occupants: Vec<Option<u32>>,
    /// For each node, its unit and its slot there.
    members: Vec<(u32, u8)>,
    model: &'a Model,
    tracks: Tracks,
    timing: f32,
    /// For each distance. It jumps at each stage, and slopes between so that the search feels the next one.
    delay_costs: Vec<i32>,
    /// For each channel: with no stage anywhere, and on average under the placements so far.
    ideal_urgencies: Vec<f32>,
    learnt_urgencies: Vec<f32>,
}

impl<'a> Board<'a> {
    pub fn new(
        graph: &Graph,
        fabric: &Fabric,
        model: &'a Model,
        window: &'a Window,
        timing: f32,
    ) -> Board<'a> {
        let (units, members) = units(graph, model);
        let tracks = fabric.tracks;
        let delay_cost = |hops: u32| {
            hops + 2 * hops.saturating_sub(tracks.hops_per_cycle) + 8 * tracks.least_stages(hops)
        };
        let ideal_urgencies = model.schedule(Accesses::Hit, |_| 0).criticalities();
        let mut board = Board {
            window,
            cells: vec![Cell::default(); units.len()],
            sites: vec![0; units.len()],
            occupants: vec![None; window.sites.len()],
            units,
            members,
            model,
            tracks,
            timing,
            delay_costs: (0..window.grid.rows + window.grid.columns)
                .map(|hops| delay_cost(hops) as i32)
                .collect(),
            learnt_urgencies: ideal_urgencies.clone(),
            ideal_urgencies,
        };
        board.weigh_ties();
        board
    }

    pub fn put(&mut self, unit: usize, site: usize) {
        (self.cells[unit], self.sites[unit]) = (self.window.sites[site].place.cell, site as u32);
        self.occupants[site] = Some(unit as u32);
    }

    /// What a tie costs if its own unit is in `cell`.
    #[inline]
    pub fn cost(&self, tie: &Tie, cell: Cell) -> i64 {
        let hops = cell.distance(self.cells[tie.other as usize]);
        i64::from(
            tie.length_weight * hops as i32 + tie.delay_weight * self.delay_costs[hops as usize],
        )
    }

    /// Makes the channels more urgent that the present placement has made slow.
    pub fn learn_urgencies(&mut self) {
        let cell = |node: Node| self.cells[self.members[node.index()].0 as usize];
        let stages = |channel: usize| {
            let channel = self.model.channel(channel);
            self.tracks
                .least_stages(cell(channel.from.node).distance(cell(channel.sink.node)))
        };
        let present = self.model.schedule(Accesses::Hit, stages).criticalities();
        for (learnt, present) in self.learnt_urgencies.iter_mut().zip(present) {
            *learnt += LEARNING_RATE * (present - *learnt);
        }
        self.weigh_ties();
    }

    fn urgencies(&self) -> Vec<f32> {
        self.ideal_urgencies
            .iter()
            .zip(&self.learnt_urgencies)
            .map(|(ideal, learnt)| ideal.max(*learnt))
            .collect()
    }

    fn weigh_ties(&mut self) {
        let urgencies = self.urgencies();
        for tie in self.units.iter_mut().flat_map(|unit| &mut unit.ties) {
            tie.delay_weight = (self.timing * urgencies[tie.channel as usize]) as i32;
        }
    }

    pub fn placement(&self) -> Placement {
        let place = |&(unit, slot): &(u32, u8)| match self.window.sites
            [self.sites[unit as usize] as usize]
            .place
        {
            Place {
                cell,
                client: Client::Pe { .. },
            } => Place {
                cell,
                client: Client::Pe { slot },
            },
            port => port,
        };
        Placement {
            places: self.members.iter().map(place).collect(),
            urgencies: self.urgencies(),
        }
    }
}

fn units(graph: &Graph, model: &Model) -> (Vec<Unit>, Vec<(u32, u8)>) {
    let (mut units, mut members) = (Vec::new(), Vec::new());
    let mut last_on: SecondaryMap<Storage, Option<(u32, u8)>> = SecondaryMap::new();
    for node in graph.nodes.values() {
        let shared = node
            .scratchpad
            .and_then(|storage| last_on[storage])
            .map(|(unit, slot)| (unit, slot + 1));
        let member = shared.unwrap_or_else(|| {
            units.push(Unit {
                classes: node.operator.classes(),
                ties: Vec::new(),
            });
            (units.len() as u32 - 1, 0)
        });
        if let Some(storage) = node.scratchpad {
            last_on[storage] = Some(member);
        }
        members.push(member);
    }
    let mut fan_out = vec![[0u32; MAX_OUTPUTS]; members.len()];
    model.channels().for_each(|channel| {
        fan_out[channel.from.node.index()][usize::from(channel.from.port)] += 1
    });
    for (data, channel) in model.channels().zip(0..) {
        let [from, to] = [data.from.node, data.sink.node].map(|node| members[node.index()].0);
        // The branches of a fan-out share tracks, so a tree grows about as the root of their number.
        let branches = fan_out[data.from.node.index()][usize::from(data.from.port)];
        let length_weight = (LENGTH_WEIGHT / (branches as f32).sqrt()).max(1.0) as i32;
        if from != to {
            units[from as usize].ties.push(Tie {
                other: to,
                channel,
                length_weight,
                delay_weight: 0,
            });
            units[to as usize].ties.push(Tie {
                other: from,
                channel,
                length_weight,
                delay_weight: 0,
            });
        }
    }
    (units, members)
}
