//! Legalisation: gives each unit a site of its own, near the point where it would like to be.
//!
//! The method is recursive bisection. A straight cut divides the sites in two, and each unit goes
//! to the side that its point is on. If one side then has more units than sites, the units that are
//! nearest to the cut cross over. Each side is divided again, until a unit is alone.
//!
//! The window must have enough sites in every pool. Every unit then finds a site, because steering
//! operators come last, and take only the integer PEs that the integer operators leave.

use cranelift_entity::PrimaryMap;

use super::state::PlacerState;
use crate::back::map::resources::Pool;
use crate::back::map::units::Unit;
use crate::machine::fabric::Cell;

/// A position between the cells: a row and a column. An *axis* is an index into it.
pub type Point = [f32; 2];
pub const ROW: usize = 0;
pub const COLUMN: usize = 1;

pub fn point_of(cell: Cell) -> Point {
    [cell.row.into(), cell.column.into()]
}

/// A unit or a site, with its position.
#[derive(Clone, Copy)]
struct Located<T> {
    item: T,
    point: Point,
}

/// Moves every unit to a site near its point in `targets`.
pub fn legalise(state: &mut PlacerState, targets: &PrimaryMap<Unit, Point>) {
    state.vacate_all();
    // `Pool::Integer` comes before the pool that contains it.
    for pool in Pool::ALL {
        let mut units = Vec::new();
        for (item, data) in &state.units {
            if data.classes == pool.classes() {
                let point = targets[item];
                units.push(Located { item, point });
            }
        }
        let mut sites = Vec::new();
        for (item, site) in state.window.sites.iter().enumerate() {
            if pool.contains(site.class) && state.occupant(item).is_none() {
                let point = point_of(site.place.cell);
                sites.push(Located { item, point });
            }
        }
        bisect(state, &mut units, &mut sites);
    }
}

/// Puts these units on these sites, of which there are at least as many.
fn bisect(state: &mut PlacerState, units: &mut [Located<Unit>], sites: &mut [Located<usize>]) {
    match units {
        [] => return,
        [unit] => {
            let cost = |site: &&Located<usize>| (distance(site.point, unit.point) * 16.0) as u32;
            let nearest = sites.iter().min_by_key(cost).expect("a site is left");
            return state.put(unit.item, nearest.item);
        }
        _ => {}
    }
    let cut = Cut::through(sites);
    let sites_before = match cut.move_to_front(sites) {
        // Several ports can share a cell, where no cut divides them.
        0 => sites.len() / 2,
        count => count,
    };
    let sites_after = sites.len() - sites_before;
    let wishing = cut.move_to_front(units);
    let units_before = wishing.clamp(units.len().saturating_sub(sites_after), sites_before);
    if units_before != wishing {
        units.sort_unstable_by(|a, b| {
            let by_position = a.point[cut.axis].total_cmp(&b.point[cut.axis]);
            by_position.then(a.item.cmp(&b.item))
        });
    }
    let (first_units, last_units) = units.split_at_mut(units_before);
    let (first_sites, last_sites) = sites.split_at_mut(sites_before);
    bisect(state, first_units, first_sites);
    bisect(state, last_units, last_sites);
}

fn distance(a: Point, b: Point) -> f32 {
    (a[ROW] - b[ROW]).abs() + (a[COLUMN] - b[COLUMN]).abs()
}

/// A straight line across one axis.
#[derive(Clone, Copy)]
struct Cut {
    axis: usize,
    position: f32,
}

impl Cut {
    /// Returns the cut that halves the longer side of the sites' bounding box.
    fn through(sites: &[Located<usize>]) -> Cut {
        let mut least = sites[0].point;
        let mut greatest = least;
        for site in sites {
            for axis in [ROW, COLUMN] {
                least[axis] = least[axis].min(site.point[axis]);
                greatest[axis] = greatest[axis].max(site.point[axis]);
            }
        }
        let is_tall = greatest[ROW] - least[ROW] > greatest[COLUMN] - least[COLUMN];
        let axis = if is_tall { ROW } else { COLUMN };
        Cut {
            axis,
            position: (least[axis] + greatest[axis]) / 2.0,
        }
    }

    /// Moves the items that lie before the cut to the front, and returns their number.
    fn move_to_front<T>(self, items: &mut [Located<T>]) -> usize {
        let mut count = 0;
        for index in 0..items.len() {
            if items[index].point[self.axis] < self.position {
                items.swap(count, index);
                count += 1;
            }
        }
        count
    }
}
