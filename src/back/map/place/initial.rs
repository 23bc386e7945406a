//! Builds a first placement greedily, by the constructive method known as cluster growth.
//!
//! The unit that is most heavily connected to those already placed goes next. It takes the free
//! site that is nearest to the weighted centre of its placed neighbours.
//!
//! The window must have enough sites in every pool. Every unit then finds a site, because steering
//! operators may take only as many integer PEs as the integer operators leave over.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;

use super::state::PlacerState;
use crate::back::map::units::Unit;
use crate::machine::fabric::Cell;
use crate::machine::operator::Class;

/// A unit that waits for a site. The greatest goes next, and the fields are compared in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// The total weight of its connections to the units that have been placed.
    attraction: i64,
    /// Among units with no placed neighbour, ports go first, since they have the least choice.
    is_unattracted_port: bool,
    unit: Reverse<Unit>,
}

pub fn place_greedily(state: &mut PlacerState) {
    let mut spare_integer_pes = spare_integer_pes(state);
    let mut is_placed = vec![false; state.units.len()];
    let mut attractions = vec![0; state.units.len()];
    // A unit is queued again whenever its attraction grows. Its older entries are skipped.
    let mut queue = BinaryHeap::new();
    for (unit, data) in &state.units {
        queue.push(Candidate {
            attraction: 0,
            is_unattracted_port: data.classes == [Class::Port],
            unit: Reverse(unit),
        });
    }
    while let Some(next) = queue.pop() {
        let Reverse(unit) = next.unit;
        if is_placed[unit.index()] {
            continue;
        }
        // Only a steering operator has a second class, and that class is `Integer`.
        let classes = state.units[unit].classes;
        let preferred = classes[0];
        let allowed = if spare_integer_pes > 0 {
            classes
        } else {
            &[preferred]
        };
        let centre = centre_of_neighbours(state, unit, &is_placed);
        let site = if preferred == Class::Port {
            nearest_free_port(state, centre)
        } else {
            nearest_free_pe(state, allowed, centre)
        };
        let site = site.expect("the window has a site for every unit");
        if state.window.sites[site].class != preferred {
            spare_integer_pes -= 1;
        }
        state.put(unit, site);
        is_placed[unit.index()] = true;

        for connection in &state.units[unit].connections {
            let neighbour = connection.other;
            if !is_placed[neighbour.index()] {
                attractions[neighbour.index()] += i64::from(connection.weight());
                queue.push(Candidate {
                    attraction: attractions[neighbour.index()],
                    is_unattracted_port: false,
                    unit: Reverse(neighbour),
                });
            }
        }
    }
}

/// Returns how many of the window's integer PEs no integer operator needs.
fn spare_integer_pes(state: &PlacerState) -> usize {
    let sites = state.window.sites.iter();
    let present = sites.filter(|site| site.class == Class::Integer).count();
    let units = state.units.values();
    let needed = units.filter(|it| it.classes == [Class::Integer]).count();
    present - needed
}

/// Returns the weighted centre of a unit's placed neighbours. If it has none, returns the middle of
/// the west edge, where the ports are.
fn centre_of_neighbours(state: &PlacerState, unit: Unit, is_placed: &[bool]) -> Cell {
    let mut row_sum = 0;
    let mut column_sum = 0;
    let mut total_weight = 0;
    for connection in &state.units[unit].connections {
        if is_placed[connection.other.index()] {
            let cell = state.cell(connection.other);
            let weight = i64::from(connection.weight());
            row_sum += weight * i64::from(cell.row);
            column_sum += weight * i64::from(cell.column);
            total_weight += weight;
        }
    }
    if total_weight == 0 {
        let row = (state.window.grid.rows / 2) as u16;
        return Cell { row, column: 0 };
    }
    let rounded_mean = |sum: i64| ((sum + total_weight / 2) / total_weight) as u16;
    Cell {
        row: rounded_mean(row_sum),
        column: rounded_mean(column_sum),
    }
}

fn nearest_free_port(state: &PlacerState, centre: Cell) -> Option<usize> {
    let window = state.window;
    window
        .ports()
        .filter(|&site| state.occupant(site).is_none())
        .min_by_key(|&site| window.sites[site].place.cell.distance(centre))
}

/// Searches ever larger rings around `centre` for a free PE of one of these classes.
fn nearest_free_pe(state: &PlacerState, classes: &[Class], centre: Cell) -> Option<usize> {
    let grid = state.window.grid;
    for distance in 0..grid.rows + grid.columns {
        for cell in ring(centre, distance as i16).filter(|&cell| grid.contains(cell)) {
            for &class in classes {
                if let Some(site) = state.window.site_at(class, cell)
                    && state.occupant(site).is_none()
                {
                    return Some(site);
                }
            }
        }
    }
    None
}

/// Returns the cells that are `distance` hops from `centre`. Some may lie outside the grid.
fn ring(centre: Cell, distance: i16) -> impl Iterator<Item = Cell> {
    (-distance..=distance).flat_map(move |across| {
        let column = centre.column.wrapping_add_signed(across);
        let down = distance - across.abs();
        [-down, down].map(|down| Cell {
            row: centre.row.wrapping_add_signed(down),
            column,
        })
    })
}
