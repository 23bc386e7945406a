//! Improves a placement by simulated annealing.
//!
//! A move sends one unit to a nearby site, and swaps it with any unit that is there. A move that
//! lowers the cost is always made. One that raises it by `d` is made with a probability of about
//! `exp(-d / temperature)`, which is the Metropolis rule and lets the search climb out of local
//! minima. The temperature falls geometrically, so the placement settles. No move puts a unit on a
//! site that cannot run it, so the placement is legal throughout.
//!
//! Two things differ from the textbook:
//!
//! - Every unit gets a fixed number of moves, so the time grows in step with the graph.
//! - Each unit has its own temperature, in proportion to the mean weight of its connections. Those
//!   of a critical recurrence weigh many times more than the rest, and a single temperature would
//!   either leave them frozen or melt everything else.

use std::iter::successors;

use rand_chacha::ChaCha8Rng;

use super::state::PlacerState;
use super::window::Window;
use crate::back::map::random_bits::RandomBits;
use crate::back::map::units::Unit;
use crate::machine::fabric::Cell;
use crate::machine::operator::Class;

/// A temperature of 1 is the cost of one more hop on a unit's average connection.
const LAST_TEMPERATURE: f32 = 0.2;
/// The factor by which each step lowers the temperature.
const COOLING: f32 = 0.91;

/// The range limit, in rows and columns, once the temperature has fallen below 1.
const MIN_RANGE: usize = 2;
/// Multiplier, float and storage PEs usually lie further apart, so their range is greater by this.
const SPARSE_CLASS_RANGE: usize = 2;
/// One move of a port in this many may go to any port, which lets it change to the other edge.
const FAR_PORT_MOVE_ODDS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// Short channels, with no regard for crowded tracks.
    FirstPlacement,
    /// Less crowding in wide areas, for which many units must move.
    RelieveAreas,
    /// Less crowding in a few places.
    RelieveSpots,
}

impl Goal {
    fn first_temperature(self) -> f32 {
        match self {
            Goal::FirstPlacement => 4.0,
            Goal::RelieveAreas => 1.5,
            Goal::RelieveSpots => 0.4,
        }
    }

    /// Returns the sweeps at each temperature. A sweep proposes one move for each unit.
    fn sweeps(self) -> usize {
        match self {
            Goal::FirstPlacement => 24,
            Goal::RelieveAreas | Goal::RelieveSpots => 8,
        }
    }
}

pub fn anneal(state: &mut PlacerState, goal: Goal, random: &mut ChaCha8Rng) {
    state.connect();
    let is_connected = |&unit: &Unit| !state.units[unit].connections.is_empty();
    let movable: Vec<Unit> = state.units.keys().filter(is_connected).collect();
    let temperatures = successors(Some(goal.first_temperature()), |it| Some(it * COOLING));
    let temperatures = temperatures.take_while(|&it| it > LAST_TEMPERATURE);
    let sweeps = goal.sweeps();
    for (step, temperature) in temperatures.enumerate() {
        // Timing analysis covers the whole graph, so it runs only at every other step.
        if step % 2 == 1 {
            state.update_criticalities();
        }
        state.connect();
        if goal != Goal::FirstPlacement {
            state.update_prices();
        }
        let unit_temperatures: Vec<f32> = movable
            .iter()
            .map(|&unit| temperature * mean_weight(state, unit))
            .collect();
        let range = MIN_RANGE + temperature as usize;
        for _ in 0..sweeps {
            for (&unit, &unit_temperature) in movable.iter().zip(&unit_temperatures) {
                let mut bits = RandomBits::draw(random);
                if let Some(site) = propose_site(state, unit, range, &mut bits) {
                    // This exceeds `d` with the probability that the Metropolis rule asks for.
                    let max_rise = (unit_temperature * bits.exponential()) as i64;
                    try_move(state, unit, site, max_rise);
                }
            }
        }
    }
}

fn mean_weight(state: &PlacerState, unit: Unit) -> f32 {
    let connections = &state.units[unit].connections;
    let total: f32 = connections.iter().map(|it| it.weight() as f32).sum();
    total / connections.len() as f32
}

/// Draws a site that can run a unit. Half of the time it is near the unit, and otherwise it is near
/// one of the unit's neighbours. Returns `None` if the window has no site of the class drawn.
fn propose_site(
    state: &PlacerState,
    unit: Unit,
    range: usize,
    bits: &mut RandomBits,
) -> Option<usize> {
    let window = &state.window;
    let data = &state.units[unit];
    let anchor = match data.connections.get(bits.below(2 * data.connections.len())) {
        Some(connection) => connection.other,
        None => unit,
    };
    let centre = state.cell(anchor);
    let class = data.classes[bits.below(data.classes.len())];
    if !window.has(class) {
        return None;
    }
    let range = match class {
        Class::Port => return Some(propose_port(window, centre, range, bits)),
        Class::Control | Class::Integer => range,
        Class::Multiplier | Class::Float | Class::Storage => range + SPARSE_CLASS_RANGE,
    };
    let row = bits.near(centre.row.into(), range, window.grid.rows as usize) as u16;
    let column = bits.near(centre.column.into(), range, window.grid.columns as usize) as u16;
    Some(window.nearest(class, Cell { row, column }))
}

/// Draws a port near a cell. Ports lie along the edges, so the range counts ports and not cells.
fn propose_port(window: &Window, centre: Cell, range: usize, bits: &mut RandomBits) -> usize {
    let ports = window.ports();
    let range = if bits.below(FAR_PORT_MOVE_ODDS) == 0 {
        ports.len()
    } else {
        let ports_per_row = ports.len() / window.grid.rows as usize;
        range + ports_per_row
    };
    let nearest = window.nearest(Class::Port, centre) - ports.start;
    ports.start + bits.near(nearest, range, ports.len())
}

/// Swaps a unit with whatever is on a site, unless that raises the cost by more than `max_rise`.
fn try_move(state: &mut PlacerState, unit: Unit, new_site: usize, max_rise: i64) {
    let old_site = state.site(unit);
    if new_site == old_site {
        return;
    }
    let displaced = state.occupant(new_site);
    let old_class = state.window.sites[old_site].class;
    if displaced.is_some_and(|other| !state.units[other].classes.contains(&old_class)) {
        return;
    }

    let old_cell = state.cell(unit);
    let new_cell = state.window.sites[new_site].place.cell;
    let mut rise = cost_change(state, unit, displaced, old_cell, new_cell);
    if let Some(other) = displaced {
        rise += cost_change(state, other, Some(unit), new_cell, old_cell);
    }
    if !state.is_crowded() {
        if rise <= max_rise {
            state.swap(unit, new_site);
        }
        return;
    }

    let congestion_cost = |state: &PlacerState| {
        let of_displaced = displaced.map_or(0.0, |other| state.congestion_cost(other));
        (state.congestion_cost(unit) + of_displaced) as i64
    };
    // The most that the move can save is all that the units pay now.
    rise -= congestion_cost(state);
    if rise <= max_rise {
        state.swap(unit, new_site);
        if rise + congestion_cost(state) > max_rise {
            state.swap(unit, old_site);
        }
    }
}

/// Returns how the cost of a unit's connections changes if it moves. A connection to the `partner`
/// that it swaps with keeps its length, and so is left out.
#[inline]
fn cost_change(
    state: &PlacerState,
    unit: Unit,
    partner: Option<Unit>,
    from: Cell,
    to: Cell,
) -> i64 {
    let mut change = 0;
    for connection in &state.units[unit].connections {
        if Some(connection.other) != partner {
            change += state.cost(connection, to) - state.cost(connection, from);
        }
    }
    change
}
