//! The floorplan: which class of PE each cell has, and where the memory ports lie.
//!
//! A configuration names its PEs by their cells and does not store their classes. The floorplan of
//! a given fabric must therefore never change, or old `.csab` files would stop loading.

use std::cmp::Reverse;

use super::description::{Fabric, Part};
use super::grid::{Cell, Direction, Grid};
use crate::machine::operator::Class;

/// The order in which the classes take their cells. The usually rarer ones come first.
const DEALING_ORDER: [Class; 5] = [
    Class::Storage,
    Class::Multiplier,
    Class::Float,
    Class::Integer,
    Class::Control,
];

/// Where a memory port is attached to the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PortPosition {
    /// The edge of its tile that the port lies on: west or east.
    pub edge: Direction,
    /// The cell whose switch the port is wired to.
    pub cell: Cell,
}

impl Fabric {
    /// Returns the share of each class of PE, in the order of `Class::ALL`.
    pub(super) fn shares(&self) -> [u64; 5] {
        let pes = self.pes;
        [
            pes.control,
            pes.integer,
            pes.multiplier,
            pes.float,
            pes.storage,
        ]
        .map(u64::from)
    }

    /// Returns how many PEs of a class there are, or how many memory ports.
    pub fn count(&self, class: Class) -> usize {
        if class == Class::Port {
            self.memory.ports as usize
        } else if self.is_tiled() {
            self.tile_count() as usize * self.one_tile().count(class)
        } else if let Some(part) = &self.part {
            part.classes.iter().filter(|&&found| found == class).count()
        } else {
            apportion(self.grid.area() as u64, self.shares())[class as usize] as usize
        }
    }

    /// Returns the class of each PE, in the order of `Grid::cells`.
    pub fn classes(&self) -> Vec<Class> {
        if let Some(part) = &self.part {
            part.classes.clone()
        } else if self.is_tiled() {
            self.repeat_tile_classes()
        } else {
            self.deal_classes()
        }
    }

    fn repeat_tile_classes(&self) -> Vec<Class> {
        let size = self.tile_size();
        let tile_classes = self.one_tile().classes();
        let class_of = |cell: Cell| {
            let within_tile = Cell {
                row: cell.row % size.rows as u16,
                column: cell.column % size.columns as u16,
            };
            tile_classes[size.index(within_tile)]
        };
        self.grid.cells().map(class_of).collect()
    }

    /// Gives each class a run of the cells in dither order, which spreads it over the whole grid.
    fn deal_classes(&self) -> Vec<Class> {
        let mut classes = vec![Class::Control; self.grid.area()];
        let mut cells = dither_order(self.grid);
        for class in DEALING_ORDER {
            for cell in cells.by_ref().take(self.count(class)) {
                classes[self.grid.index(cell)] = class;
            }
        }
        classes
    }

    /// Returns where a port lies. Ports are numbered tile by tile. A tile's even ports are on its
    /// west edge and its odd ones on its east edge, each spread evenly from north to south.
    pub fn port(&self, port: u32) -> PortPosition {
        if let Some(part) = &self.part {
            return port_of_part(part, port);
        }
        let size = self.tile_size();
        let ports = self.ports_per_tile();
        let within_tile = port % ports;
        let is_west = within_tile.is_multiple_of(2);

        // The edge is cut into one equal stretch for each of its ports, which lies in the middle.
        let stretches = if is_west {
            ports.div_ceil(2)
        } else {
            ports / 2
        };
        let stretch = within_tile / 2;
        let row = (2 * stretch + 1) * size.rows / (2 * stretches);
        let column = if is_west { 0 } else { size.columns - 1 };
        let cell = Cell {
            row: row as u16,
            column: column as u16,
        };
        PortPosition {
            edge: if is_west {
                Direction::West
            } else {
                Direction::East
            },
            cell: self.cell_in(port / ports, cell),
        }
    }
}

fn port_of_part(part: &Part, port: u32) -> PortPosition {
    let mut position = part.whole.port(part.ports[port as usize]);
    position.cell.row -= part.first_row;
    position
}

/// Divides `cells` in proportion to `shares` by the largest remainder method. Each class gets its
/// quota rounded down, and the cells left over go to the largest remainders, one each. The sort is
/// stable, so a tie goes to the earlier class.
fn apportion(cells: u64, shares: [u64; 5]) -> [u64; 5] {
    let total = shares.iter().sum::<u64>().max(1);
    let mut counts = shares.map(|share| share * cells / total);
    let left_over = cells - counts.iter().sum::<u64>();

    let mut by_remainder = [0, 1, 2, 3, 4];
    by_remainder.sort_by_key(|&class| Reverse(shares[class] * cells % total));
    for class in by_remainder.into_iter().take(left_over as usize) {
        counts[class] += 1;
    }
    counts
}

/// Returns the cells in the order of a Bayer dither matrix, in which any run of cells covers the
/// grid evenly. For 4 × 4 cells the ranks are:
///
/// ```text
///  0  8  2 10
/// 12  4 14  6
///  3 11  1  9
/// 15  7 13  5
/// ```
///
/// A rank's lowest two bits choose a quadrant, its next two a quadrant of that, and so on. The
/// matrix is a square whose side is a power of two, and its cells outside the grid are skipped.
fn dither_order(grid: Grid) -> impl Iterator<Item = Cell> {
    const QUADRANTS: [Cell; 4] = [
        Cell { row: 0, column: 0 },
        Cell { row: 1, column: 1 },
        Cell { row: 0, column: 1 },
        Cell { row: 1, column: 0 },
    ];
    let side = grid.rows.max(grid.columns).next_power_of_two();
    let cell_of = move |rank: u32| {
        let mut cell = Cell::default();
        for level in 0..side.ilog2() {
            let quadrant = QUADRANTS[(rank >> (2 * level)) as usize % 4];
            cell.row = 2 * cell.row + quadrant.row;
            cell.column = 2 * cell.column + quadrant.column;
        }
        cell
    };
    (0..side * side)
        .map(cell_of)
        .filter(move |&cell| grid.contains(cell))
}
