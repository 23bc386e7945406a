//! Where the PEs of each class, the switches and the memory ports lie.
//!
//! Configurations name PEs by their cell, so the layout of a given fabric must never change.

use serde::{Deserialize, Serialize};

use super::Fabric;
use crate::machine::operator::{Class, Width};

/// A place in the grid. It has one PE and one switch.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Cell {
    pub row: u16,
    pub column: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Direction {
    North,
    East,
    South,
    West,
}

/// Where a memory port is attached to the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PortPosition {
    /// The edge of its tile that the port lies on: west or east.
    pub edge: Direction,
    /// The cell whose switch the port is wired to.
    pub cell: Cell,
}

impl Direction {
    pub const ALL: [Direction; 4] = [
        Direction::North,
        Direction::East,
        Direction::South,
        Direction::West,
    ];

    pub fn opposite(self) -> Direction {
        Direction::ALL[(self as usize + 2) % 4]
    }
}

impl Cell {
    /// In hops.
    pub fn distance(self, other: Cell) -> u32 {
        u32::from(self.row.abs_diff(other.row)) + u32::from(self.column.abs_diff(other.column))
    }
}

impl std::fmt::Display for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "row {}, column {}", self.row, self.column)
    }
}

impl super::Grid {
    pub fn area(self) -> usize {
        self.rows as usize * self.columns as usize
    }

    pub fn contains(self, cell: Cell) -> bool {
        u32::from(cell.row) < self.rows && u32::from(cell.column) < self.columns
    }

    /// Its position in `cells`.
    pub fn index(self, cell: Cell) -> usize {
        usize::from(cell.row) * self.columns as usize + usize::from(cell.column)
    }

    /// Row by row.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        (0..self.rows as u16)
            .flat_map(move |row| (0..self.columns as u16).map(move |column| Cell { row, column }))
    }

    pub fn neighbour(self, cell: Cell, toward: Direction) -> Option<Cell> {
        let (down, across) = [(-1, 0), (0, 1), (1, 0), (0, -1)][toward as usize];
        let next = Cell {
            row: cell.row.wrapping_add_signed(down),
            column: cell.column.wrapping_add_signed(across),
        };
        self.contains(next).then_some(next)
    }
}

impl super::Tracks {
    pub fn count(self, width: Width) -> u32 {
        match width {
            Width::Bit => self.bit,
            Width::Word => self.word,
        }
    }

    /// The fewest stages on a path of this many hops.
    pub fn least_stages(self, hops: u32) -> u32 {
        hops.saturating_sub(1) / self.hops_per_cycle
    }
}

impl Fabric {
    /// In the order of `Class::ALL`.
    pub(super) fn shares(&self) -> [u64; 5] {
        [
            self.pes.control,
            self.pes.integer,
            self.pes.multiplier,
            self.pes.float,
            self.pes.storage,
        ]
        .map(u64::from)
    }

    /// How many sites of a class there are. PEs that the shares leave over go to the largest remainders.
    pub fn count(&self, class: Class) -> usize {
        if class == Class::Port {
            return self.memory.ports as usize;
        }
        if self.is_tiled() {
            return self.tile_count() as usize * self.one_tile().count(class);
        }
        if self.part.is_some() {
            return self
                .classes()
                .into_iter()
                .filter(|&found| found == class)
                .count();
        }
        let (shares, area, this) = (self.shares(), self.grid.area() as u64, class as usize);
        let total = shares.iter().sum::<u64>().max(1);
        let left_over = area - shares.iter().map(|share| share * area / total).sum::<u64>();
        let claim = |class: usize| (shares[class] * area % total, std::cmp::Reverse(class));
        let stronger_claims = (0..shares.len())
            .filter(|&other| claim(other) > claim(this))
            .count() as u64;
        (shares[this] * area / total) as usize + usize::from(stronger_claims < left_over)
    }

    /// The class of each PE, in the order of `Grid::cells`.
    ///
    /// The cells are dealt out in the order of a Bayer dither matrix, any run of which covers the grid evenly.
    pub fn classes(&self) -> Vec<Class> {
        if let Some(part) = &self.part {
            return part.classes.clone();
        }
        if self.is_tiled() {
            let (size, classes) = (self.tile_size(), self.one_tile().classes());
            let within = |cell: Cell| Cell {
                row: cell.row % size.rows as u16,
                column: cell.column % size.columns as u16,
            };
            return self
                .grid
                .cells()
                .map(|cell| classes[size.index(within(cell))])
                .collect();
        }
        let levels = self
            .grid
            .rows
            .max(self.grid.columns)
            .next_power_of_two()
            .ilog2();
        let dithered = (0..1u32 << (2 * levels)).map(|rank| {
            (0..levels).fold(Cell::default(), |cell, level| {
                let (row, column) =
                    [(0, 0), (1, 1), (0, 1), (1, 0)][(rank >> (2 * level)) as usize % 4];
                Cell {
                    row: 2 * cell.row + row,
                    column: 2 * cell.column + column,
                }
            })
        });
        let dealt = [
            Class::Storage,
            Class::Multiplier,
            Class::Float,
            Class::Integer,
            Class::Control,
        ]
        .into_iter()
        .flat_map(|class| std::iter::repeat_n(class, self.count(class)));
        let mut classes = vec![Class::Control; self.grid.area()];
        for (cell, class) in dithered.filter(|&cell| self.grid.contains(cell)).zip(dealt) {
            classes[self.grid.index(cell)] = class;
        }
        classes
    }

    /// The edge of its tile that a port lies on, and the cell whose switch it is wired to. A tile's even ports are on
    /// the west edge and its odd ones on the east, each spread evenly from north to south.
    pub fn port(&self, port: u32) -> PortPosition {
        if let Some(part) = &self.part {
            return part.port(port);
        }
        let (size, ports) = (self.tile_size(), self.ports_per_tile());
        let (tile, port) = (port / ports, port % ports);
        let (edge, column, on_edge) = match port % 2 {
            0 => (Direction::West, 0, ports.div_ceil(2)),
            _ => (Direction::East, size.columns - 1, ports / 2),
        };
        let row = (port / 2 * 2 + 1) * size.rows / (2 * on_edge);
        PortPosition {
            edge,
            cell: self.cell_in(
                tile,
                Cell {
                    row: row as u16,
                    column: column as u16,
                },
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::fabric::Grid;

    #[test]
    fn the_default_fabric_has_the_documented_counts() {
        assert_eq!(
            Class::ALL.map(|class| Fabric::default().count(class)),
            [384, 384, 64, 128, 64, 64]
        );
    }

    #[test]
    fn every_built_in_repeats_one_tile() {
        use Class::{Control as C, Float as F, Integer as I, Multiplier as M, Storage as S};
        let tile = [[S, I, F, C], [C, I, C, I], [F, C, M, I], [C, I, C, I]];
        for fabric in Fabric::names().filter_map(Fabric::built_in) {
            for (cell, class) in fabric.grid.cells().zip(fabric.classes()) {
                assert_eq!(
                    class,
                    tile[usize::from(cell.row % 4)][usize::from(cell.column % 4)],
                    "{cell}"
                );
            }
        }
    }

    #[test]
    fn odd_grids_get_exact_counts_and_all_their_ports() {
        for (rows, columns, ports) in [(1, 1, 1), (1, 37, 5), (13, 7, 3), (5, 5, 64), (100, 3, 9)] {
            let mut fabric = Fabric {
                grid: Grid { rows, columns },
                ..Fabric::default()
            };
            fabric.memory.ports = ports;
            let classes = fabric.classes();
            for class in &Class::ALL[..5] {
                assert_eq!(
                    classes.iter().filter(|found| *found == class).count(),
                    fabric.count(*class)
                );
            }
            assert!((0..ports).all(|port| fabric.grid.contains(fabric.port(port).cell)));
        }
    }

    #[test]
    fn the_small_fabric_has_a_port_at_each_end_of_each_row() {
        let fabric = Fabric::built_in("small").unwrap();
        for row in 0..8 {
            assert_eq!(
                fabric.port(2 * u32::from(row)),
                PortPosition {
                    edge: Direction::West,
                    cell: Cell { row, column: 0 }
                }
            );
            assert_eq!(
                fabric.port(2 * u32::from(row) + 1),
                PortPosition {
                    edge: Direction::East,
                    cell: Cell { row, column: 7 }
                }
            );
        }
    }
}
