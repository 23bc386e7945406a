//! A placement in progress, and the cost that the placer minimises.
//!
//! The cost has two terms, where `hops` is the distance between two units:
//!
//! ```text
//! for each edge of a net's spanning tree:  length_weight * (hops + price of crowded tracks)
//! for each channel:                        timing_weight * criticality * delay_cost(hops)
//! ```
//!
//! The first term keeps the design routable, and the second keeps stages off critical channels.
//! Which channels are critical depends on the placement, and so do the trees. So
//! `update_criticalities` and `connect` work them out again as the placement changes.

use cranelift_entity::{EntityRef, PrimaryMap};

use super::congestion::TrackPrices;
use super::nets::{Branch, MAX_SPANNED_CONSUMERS, Net, find_nets};
use super::window::Window;
use crate::back::map::units::{Unit, Units};
use crate::back::map::wiring::Bundle;
use crate::machine::config::{Client, Place};
use crate::machine::fabric::{Cell, Fabric, Tracks};
use crate::machine::graph::throughput::{Accesses, Model};
use crate::machine::graph::{Graph, Node};
use crate::machine::operator::{Class, Width};

/// The length weight of a channel that is its output's only one.
const LENGTH_WEIGHT: i32 = 16;
/// That of an edge of a larger tree. It is less, because the tree can change shape as a unit moves.
const BRANCH_WEIGHT: i32 = 12;
/// The weight of the newest measurement in the moving average of a channel's criticality. The
/// average keeps the placer from swinging between two paths that are critical in turn.
const SMOOTHING: f32 = 0.3;

pub struct UnitData {
    /// The classes of site that can run the unit, the most fitting first.
    pub classes: &'static [Class],
    pub connections: Vec<Connection>,
}

/// A channel or an edge of a spanning tree, or both, as one of its ends sees it.
#[derive(Clone, Copy)]
pub struct Connection {
    pub other: Unit,
    /// Whether tokens travel towards `other`.
    is_outgoing: bool,
    width: Width,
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
    pub window: Window,
    pub units: PrimaryMap<Unit, UnitData>,
    pub nets: Vec<Net>,
    unit_of: PrimaryMap<Node, Unit>,

    /// The site of each unit. It means nothing until the unit has been put somewhere.
    sites: PrimaryMap<Unit, u32>,
    /// The cell of each unit's site, kept apart because the annealer's inner loop reads only this.
    cells: PrimaryMap<Unit, Cell>,
    /// The unit on each site.
    occupants: Vec<Option<Unit>>,

    model: &'a Model,
    tracks: Tracks,
    /// The prices of the tracks of each width.
    prices: [TrackPrices; 2],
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
        window: Window,
        timing_weight: f32,
    ) -> PlacerState<'a> {
        let units = Units::new(graph);
        let distances = 0..window.grid.rows + window.grid.columns;
        let delay_costs = distances.map(|hops| delay_cost(fabric.tracks, hops));
        let ideal_criticalities = model.schedule(Accesses::Hit, |_| 0).criticalities();
        let unconnected = |&node: &Node| UnitData {
            classes: graph.nodes[node].operator.classes(),
            connections: Vec::new(),
        };
        PlacerState {
            units: units.first_node.values().map(unconnected).collect(),
            nets: find_nets(model, &units),
            sites: units.table(0),
            cells: units.table(Cell::default()),
            occupants: vec![None; window.sites.len()],
            unit_of: units.of_node,
            model,
            tracks: fabric.tracks,
            prices: [Width::Bit, Width::Word]
                .map(|it| TrackPrices::new(window.grid, fabric.tracks, it)),
            timing_weight,
            delay_costs: delay_costs.collect(),
            measured_criticalities: ideal_criticalities.clone(),
            ideal_criticalities,
            window,
        }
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

    /// Puts a unit on a site, without regard for its old site or for any unit that was here.
    #[inline]
    pub fn put(&mut self, unit: Unit, site: usize) {
        self.sites[unit] = site as u32;
        self.cells[unit] = self.window.sites[site].place.cell;
        self.occupants[site] = Some(unit);
    }

    /// Moves a unit to a site. Any unit that was there takes the site that it leaves.
    #[inline]
    pub fn swap(&mut self, unit: Unit, new_site: usize) {
        let old_site = self.site(unit);
        match self.occupants[new_site] {
            Some(displaced) => self.put(displaced, old_site),
            None => self.occupants[old_site] = None,
        }
        self.put(unit, new_site);
    }

    pub fn vacate_all(&mut self) {
        self.occupants.fill(None);
    }

    /// Returns what a connection costs if the unit that owns it is in `cell`.
    #[inline]
    pub fn cost(&self, connection: &Connection, cell: Cell) -> i64 {
        let hops = cell.distance(self.cells[connection.other]);
        let for_length = connection.length_weight * hops as i32;
        let for_delay = connection.delay_weight * self.delay_costs[hops as usize];
        i64::from(for_length + for_delay)
    }

    /// Returns whether any tracks are crowded. If none are, `congestion_cost` is always 0.
    pub fn is_crowded(&self) -> bool {
        self.prices.iter().any(TrackPrices::has_prices)
    }

    /// Returns what a unit's connections pay for crowded tracks where the units are now.
    pub fn congestion_cost(&self, unit: Unit) -> f32 {
        let here = self.cells[unit];
        let mut cost = 0.0;
        for connection in &self.units[unit].connections {
            let prices = &self.prices[connection.width as usize];
            if prices.has_prices() && connection.length_weight > 0 {
                let there = self.cells[connection.other];
                let price = if connection.is_outgoing {
                    prices.price(here, there)
                } else {
                    prices.price(there, here)
                };
                cost += price * connection.length_weight as f32;
            }
        }
        cost
    }

    /// Runs timing analysis as if every channel took a shortest path in the current placement.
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
    }

    pub fn criticalities(&self) -> Vec<f32> {
        let channels = 0..self.model.channels().len();
        channels.map(|channel| self.criticality(channel)).collect()
    }

    /// Returns a channel's criticality. It never falls below the ideal one, so the graph's own
    /// slowest recurrence stays critical even while the placement makes another one slower.
    fn criticality(&self, channel: usize) -> f32 {
        self.ideal_criticalities[channel].max(self.measured_criticalities[channel])
    }

    /// Returns the timing weight times a channel's criticality.
    pub fn delay_weight(&self, channel: usize) -> i32 {
        (self.timing_weight * self.criticality(channel)) as i32
    }

    /// Builds each unit's connections for the current placement and criticalities.
    pub fn connect(&mut self) {
        for unit in self.units.values_mut() {
            unit.connections.clear();
        }
        let mut tree = Vec::new();
        for net in &self.nets {
            net.span(&self.cells, &mut tree);
            for &Branch { pin, parent, .. } in &tree {
                let mut for_length = Connection {
                    other: pin.unit,
                    is_outgoing: true,
                    width: net.width,
                    length_weight: length_weight(net),
                    delay_weight: self.delay_weight(pin.channel),
                };
                if parent != net.producer && for_length.delay_weight > 0 {
                    let for_delay = Connection {
                        length_weight: 0,
                        ..for_length
                    };
                    join(&mut self.units, net.producer, for_delay);
                    for_length.delay_weight = 0;
                }
                join(&mut self.units, parent, for_length);
            }
        }
    }

    /// Gives a bundle that the router has overused a lasting price.
    pub fn penalise(&mut self, bundle: Bundle) {
        let grid = self.window.grid;
        if grid.contains(bundle.cell)
            && let Some(end) = grid.neighbour(bundle.cell, bundle.toward)
        {
            let north_west_end = bundle.cell.min(end);
            self.prices[bundle.width as usize].penalise(north_west_end, bundle.toward);
        }
    }

    /// Moves the price of each bundle of tracks by how much the connections crowd it.
    pub fn update_prices(&mut self) {
        for (unit, data) in &self.units {
            for connection in data.connections.iter().filter(|it| it.is_outgoing) {
                let tracks = connection.length_weight as f32 / LENGTH_WEIGHT as f32;
                let prices = &mut self.prices[connection.width as usize];
                prices.add_demand(self.cells[unit], self.cells[connection.other], tracks);
            }
        }
        for prices in &mut self.prices {
            prices.update();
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

/// Returns the length weight of each edge of a net's tree.
fn length_weight(net: &Net) -> i32 {
    match net.consumers.len() {
        1 => LENGTH_WEIGHT,
        2..=MAX_SPANNED_CONSUMERS => BRANCH_WEIGHT,
        // The tree is a star, whose real length grows only as the square root of its edges.
        consumers => (LENGTH_WEIGHT / consumers.isqrt() as i32).max(1),
    }
}

/// Gives an outgoing connection to a unit, and its mirror image to the other end.
fn join(units: &mut PrimaryMap<Unit, UnitData>, from: Unit, outgoing: Connection) {
    if from == outgoing.other {
        return;
    }
    units[from].connections.push(outgoing);
    units[outgoing.other].connections.push(Connection {
        other: from,
        is_outgoing: false,
        ..outgoing
    });
}
