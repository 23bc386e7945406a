//! Estimates where a placement wants more tracks than there are, and puts a price on those tracks.
//!
//! The estimate is RUDY (Spindler and Johannes): a connection's hops are spread evenly over the
//! rectangle between its ends. The price of a bundle rises while the estimate crowds it, and falls
//! again when it does not. A connection pays the mean price of the bundles in its rectangle for
//! each hop. So the annealer moves operators apart only where tracks are short.

use crate::machine::fabric::{Cell, Direction, Grid, Tracks};
use crate::machine::operator::Width;

/// A bundle is crowded if the estimate fills more than this part of it.
const CROWDED: f32 = 0.7;
/// What an update adds to the price of a bundle whose crowding would fill it once more. A free hop
/// has the price 1.
const PRICE_STEP: f32 = 3.0;
/// What the least price of a bundle rises by, each time that the router overuses it.
const PENALTY: f32 = 6.0;

/// The prices of the tracks of one width.
pub struct TrackPrices {
    tracks: f32,
    /// There is one for each direction.
    layers: [Layer; Direction::ALL.len()],
    has_prices: bool,
}

/// The bundles that lead in one direction. Each is filed under the cell at its north or west end.
struct Layer {
    /// The changes in demand at the corners of the rectangles added since the last update.
    demand: Table,
    prices: Table,
    /// The least price of each bundle, which is above 0 if the router has overused it.
    penalties: Table,
    /// Each entry is the sum of the prices that lie north-west of it.
    price_sums: Table,
}

impl TrackPrices {
    pub fn new(grid: Grid, tracks: Tracks, width: Width) -> TrackPrices {
        TrackPrices {
            tracks: tracks.count(width) as f32,
            layers: Direction::ALL.map(|_| Layer {
                demand: Table::new(grid),
                prices: Table::new(grid),
                penalties: Table::new(grid),
                price_sums: Table::new(grid),
            }),
            has_prices: false,
        }
    }

    /// Returns whether any track costs more than a free one.
    pub fn has_prices(&self) -> bool {
        self.has_prices
    }

    /// Counts a connection that takes this many tracks.
    pub fn add_demand(&mut self, from: Cell, to: Cell, tracks: f32) {
        for leg in legs(from, to) {
            let demand = &mut self.layers[leg.toward as usize].demand;
            for (corner, sign) in demand.corners(leg) {
                demand.entries[corner] += sign * tracks / leg.lanes;
            }
        }
    }

    /// Raises the least price of the bundle that has this cell at its north or west end.
    pub fn penalise(&mut self, cell: Cell, toward: Direction) {
        let penalties = &mut self.layers[toward as usize].penalties;
        let index = usize::from(cell.row) * penalties.columns + usize::from(cell.column);
        penalties.entries[index] += PENALTY;
    }

    /// Moves the prices by the demand that was added, and then forgets that demand.
    pub fn update(&mut self) {
        self.has_prices = false;
        for layer in &mut self.layers {
            layer.demand.accumulate();
            let mut is_priced = false;
            for (index, price) in layer.prices.entries.iter_mut().enumerate() {
                let crowding = layer.demand.entries[index] / self.tracks - CROWDED;
                *price = (*price + PRICE_STEP * crowding).max(layer.penalties.entries[index]);
                is_priced |= *price > 0.0;
            }
            layer.demand.entries.fill(0.0);
            layer.price_sums.entries.fill(0.0);
            if is_priced {
                layer.price_sums.sum_up(&layer.prices);
                self.has_prices = true;
            }
        }
    }

    /// Returns what a connection pays beyond its length.
    #[inline]
    pub fn price(&self, from: Cell, to: Cell) -> f32 {
        let mut price = 0.0;
        for leg in legs(from, to) {
            let sums = &self.layers[leg.toward as usize].price_sums;
            let mut in_rectangle = 0.0;
            for (corner, sign) in sums.corners(leg) {
                in_rectangle += sign * sums.entries[corner];
            }
            price += in_rectangle / leg.lanes;
        }
        price
    }
}

/// The bundles of one direction that a connection may use. They form a rectangle, which includes
/// its north and west sides only.
#[derive(Clone, Copy)]
struct Leg {
    toward: Direction,
    north: usize,
    south: usize,
    west: usize,
    east: usize,
    /// The number of parallel rows or columns among which it can choose.
    lanes: f32,
}

/// Returns the horizontal and the vertical part of a connection. Either may be empty.
#[inline]
fn legs(from: Cell, to: Cell) -> [Leg; 2] {
    let north = usize::from(from.row.min(to.row));
    let south = usize::from(from.row.max(to.row));
    let west = usize::from(from.column.min(to.column));
    let east = usize::from(from.column.max(to.column));
    let horizontal = Leg {
        toward: if from.column < to.column {
            Direction::East
        } else {
            Direction::West
        },
        north,
        south: south + 1,
        west,
        east,
        lanes: (south + 1 - north) as f32,
    };
    let vertical = Leg {
        toward: if from.row < to.row {
            Direction::South
        } else {
            Direction::North
        },
        north,
        south,
        west,
        east: east + 1,
        lanes: (east + 1 - west) as f32,
    };
    [horizontal, vertical]
}

/// A number for each cell of a grid, and for one more row and one more column.
struct Table {
    columns: usize,
    entries: Vec<f32>,
}

impl Table {
    fn new(grid: Grid) -> Table {
        let columns = grid.columns as usize + 1;
        Table {
            columns,
            entries: vec![0.0; columns * (grid.rows as usize + 1)],
        }
    }

    /// Returns the entries at a leg's corners, with their signs in a summed-area table.
    #[inline]
    fn corners(&self, leg: Leg) -> [(usize, f32); 4] {
        [
            (leg.north * self.columns + leg.west, 1.0),
            (leg.north * self.columns + leg.east, -1.0),
            (leg.south * self.columns + leg.west, -1.0),
            (leg.south * self.columns + leg.east, 1.0),
        ]
    }

    /// Adds to each entry all those that are neither south nor east of it.
    fn accumulate(&mut self) {
        for row in self.entries.chunks_mut(self.columns) {
            for column in 1..row.len() {
                row[column] += row[column - 1];
            }
        }
        for index in self.columns..self.entries.len() {
            self.entries[index] += self.entries[index - self.columns];
        }
    }

    /// Fills this table of zeros with the sums of `values`, whose last row and column are 0.
    fn sum_up(&mut self, values: &Table) {
        let south_east = self.columns + 1;
        let shifted = self.entries.len() - south_east;
        self.entries[south_east..].copy_from_slice(&values.entries[..shifted]);
        self.accumulate();
    }
}
