//! A placement in progress, and the cost that the placer minimises.
//!
//! The cost is a sum over the channels between units. For a channel whose ends are `hops` apart:
//!
//! ```text
//! length_weight * hops  +  timing_weight * criticality * delay_cost(hops)
//! ```
//!
//! The first term keeps the design routable, and the second keeps stages off critical channels.
//! Which channels are critical depends on the placement, so `update_criticalities` measures that
//! again as the placement changes.

use cranelift_entity::{EntityRef, PrimaryMap};

use super::window::Window;
use crate::back::map::units::{Unit, Units};
use crate::machine::config::{Client, Place};
use crate::machine::fabric::{Cell, Fabric, Tracks};
use crate::machine::graph::throughput::{Accesses, Model};
use crate::machine::graph::{Graph, Node, Output};
use crate::machine::operator::{Class, MAX_OUTPUTS};

/// The length weight of a channel that is its output's only one.
const LENGTH_WEIGHT: f32 = 16.0;
/// The weight of the newest measurement in the moving average of a channel's criticality. The
/// average keeps the placer from swinging between two paths that are critical in turn.
const SMOOTHING: f32 = 0.3;

pub struct UnitData {
    /// The classes of site that can run the unit, the most fitting first.
    pub classes: &'static [Class],
    pub connections: Vec<Connection>,
}

/// A channel between two units, as one of its ends sees it.
#[derive(Clone, Copy)]
pub struct Connection {
    pub other: Unit,
    channel: u32,
    length_weight: i32,
    /// The timing weight times the channel's criticality.
    delay_weight: i32,
}

impl Connection {
    /// Returns roughly what one more hop costs.
    pub fn weight(self) -> i32 {
        self.length_weight + 2 * self.delay_weight
    }
}

/// Sites are named by their positions in `Window::sites`.
pub struct PlacerState<'a> {
    pub window: &'a Window,
    pub units: PrimaryMap<Unit, UnitData>,
    unit_of: PrimaryMap<Node, Unit>,

    /// The site of each unit. It means nothing until the unit has been put somewhere.
    sites: PrimaryMap<Unit, u32>,
    /// The cell of each unit's site, kept apart because the annealer's inner loop reads only this.
    cells: PrimaryMap<Unit, Cell>,
    /// The unit on each site.
    occupants: Vec<Option<Unit>>,

    model: &'a Model,
    tracks: Tracks,
    timing_weight: f32,
    /// `delay_cost` for every distance within the window.
    delay_costs: Vec<i32>,
    /// The criticality of each channel if no channel had a stage.
    ideal_criticalities: Vec<f32>,
    /// The moving average of each channel's criticality under the placements so far.
    measured_criticalities: Vec<f32>,
}

impl<'a> PlacerState<'a> {
    /// Returns a state in which no unit is placed yet.
    pub fn new(
        graph: &Graph,
        fabric: &Fabric,
        model: &'a Model,
        window: &'a Window,
        timing_weight: f32,
    ) -> PlacerState<'a> {
        let units = Units::new(graph);
        let distances = 0..window.grid.rows + window.grid.columns;
        let delay_costs = distances.map(|hops| delay_cost(fabric.tracks, hops));
        let ideal_criticalities = model.schedule(Accesses::Hit, |_| 0).criticalities();
        let mut state = PlacerState {
            window,
            units: connect_units(graph, model, &units),
            sites: units.table(0),
            cells: units.table(Cell::default()),
            occupants: vec![None; window.sites.len()],
            unit_of: units.of_node,
            model,
            tracks: fabric.tracks,
            timing_weight,
            delay_costs: delay_costs.collect(),
            measured_criticalities: ideal_criticalities.clone(),
            ideal_criticalities,
        };
        state.update_delay_weights();
        state
    }

    #[inline]
    pub fn site(&self, unit: Unit) -> usize {
        self.sites[unit] as usize
    }

    #[inline]
    pub fn cell(&self, unit: Unit) -> Cell {
        self.cells[unit]
    }

    #[inline]
    pub fn occupant(&self, site: usize) -> Option<Unit> {
        self.occupants[site]
    }

    /// Puts a unit on a site. The caller vacates its old site, and moves any unit that was here.
    #[inline]
    pub fn put(&mut self, unit: Unit, site: usize) {
        self.sites[unit] = site as u32;
        self.cells[unit] = self.window.sites[site].place.cell;
        self.occupants[site] = Some(unit);
    }

    #[inline]
    pub fn vacate(&mut self, site: usize) {
        self.occupants[site] = None;
    }

    /// Returns what a connection costs if the unit that owns it is in `cell`.
    #[inline]
    pub fn cost(&self, connection: &Connection, cell: Cell) -> i64 {
        let hops = cell.distance(self.cells[connection.other]);
        let for_length = connection.length_weight * hops as i32;
        let for_delay = connection.delay_weight * self.delay_costs[hops as usize];
        i64::from(for_length + for_delay)
    }

    /// Runs timing analysis as if every channel took a shortest path in the current placement, and
    /// weighs the connections by the outcome.
    pub fn update_criticalities(&mut self) {
        let stages = |channel: usize| {
            let channel = self.model.channel(channel);
            let from = self.cell(self.unit_of[channel.from.node]);
            let to = self.cell(self.unit_of[channel.sink.node]);
            self.tracks.least_stages(from.distance(to))
        };
        let newest = self.model.schedule(Accesses::Hit, stages).criticalities();
        for (average, newest) in self.measured_criticalities.iter_mut().zip(newest) {
            *average += SMOOTHING * (newest - *average);
        }
        self.update_delay_weights();
    }

    /// Returns each channel's criticality. It never falls below the ideal one, so the graph's own
    /// slowest recurrence stays critical even while the placement makes another one slower.
    pub fn criticalities(&self) -> Vec<f32> {
        std::iter::zip(&self.ideal_criticalities, &self.measured_criticalities)
            .map(|(ideal, measured)| ideal.max(*measured))
            .collect()
    }

    fn update_delay_weights(&mut self) {
        let criticalities = self.criticalities();
        for unit in self.units.values_mut() {
            for connection in &mut unit.connections {
                let criticality = criticalities[connection.channel as usize];
                connection.delay_weight = (self.timing_weight * criticality) as i32;
            }
        }
    }

    /// Returns the place of each node. A scratchpad's operators take their PE's slots in order.
    pub fn places(&self) -> PrimaryMap<Node, Place> {
        let mut slots_taken = vec![0u32; self.units.len()];
        let mut places = PrimaryMap::with_capacity(self.unit_of.len());
        for &unit in self.unit_of.values() {
            let mut place = self.window.sites[self.site(unit)].place;
            if let Client::Pe { slot } = &mut place.client {
                *slot = slots_taken[unit.index()] as u8;
                slots_taken[unit.index()] += 1;
            }
            places.push(place);
        }
        places
    }
}

/// Returns the cost of a channel's delay over a distance, before it is weighted.
///
/// The real delay changes only where the path needs another stage, and there the cost jumps. It
/// also slopes in between, so that the annealer is drawn towards the next stage that it can save.
fn delay_cost(tracks: Tracks, hops: u32) -> i32 {
    let hops_after_first_cycle = hops.saturating_sub(tracks.hops_per_cycle);
    (hops + 2 * hops_after_first_cycle + 8 * tracks.least_stages(hops)) as i32
}

/// Gives each unit a connection for each channel between it and another unit.
fn connect_units(graph: &Graph, model: &Model, units: &Units) -> PrimaryMap<Unit, UnitData> {
    let mut data: PrimaryMap<Unit, UnitData> = PrimaryMap::new();
    for &node in units.first_node.values() {
        data.push(UnitData {
            classes: graph.nodes[node].operator.classes(),
            connections: Vec::new(),
        });
    }
    let index = |output: Output| output.node.index() * MAX_OUTPUTS + usize::from(output.port);
    let mut fan_outs = vec![0u32; graph.nodes.len() * MAX_OUTPUTS];
    for channel in model.channels() {
        fan_outs[index(channel.from)] += 1;
    }
    for (channel, number) in model.channels().zip(0..) {
        let from = units.of_node[channel.from.node];
        let to = units.of_node[channel.sink.node];
        if from == to {
            continue;
        }
        // The channels of one output share tracks, so their tree grows only about as the square
        // root of their number.
        let fan_out = fan_outs[index(channel.from)];
        let length_weight = (LENGTH_WEIGHT / (fan_out as f32).sqrt()).max(1.0) as i32;
        for (unit, other) in [(from, to), (to, from)] {
            data[unit].connections.push(Connection {
                other,
                channel: number,
                length_weight,
                delay_weight: 0,
            });
        }
    }
    data
}
