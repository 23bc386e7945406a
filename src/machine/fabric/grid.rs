//! Positions and directions in a rectangular grid. Row 0 is at the north, and column 0 at the west.
//!
//! `.csab` files hold cells and directions, so their fields and variants must keep their order.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The size of a whole fabric or of one tile, in cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub columns: u32,
    pub rows: u32,
}

/// A position in the grid, which has one PE and one switch. Cells sort row by row.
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

impl Direction {
    pub const ALL: [Direction; 4] = [
        Direction::North,
        Direction::East,
        Direction::South,
        Direction::West,
    ];

    pub fn opposite(self) -> Direction {
        match self {
            Direction::North => Direction::South,
            Direction::East => Direction::West,
            Direction::South => Direction::North,
            Direction::West => Direction::East,
        }
    }
}

impl Cell {
    /// Returns the hops on a shortest path to `other`, which is the Manhattan distance.
    pub fn distance(self, other: Cell) -> u32 {
        u32::from(self.row.abs_diff(other.row)) + u32::from(self.column.abs_diff(other.column))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "row {}, column {}", self.row, self.column)
    }
}

impl Grid {
    pub fn area(self) -> usize {
        self.rows as usize * self.columns as usize
    }

    pub fn contains(self, cell: Cell) -> bool {
        u32::from(cell.row) < self.rows && u32::from(cell.column) < self.columns
    }

    /// Returns the position of `cell` in [`Grid::cells`].
    pub fn index(self, cell: Cell) -> usize {
        usize::from(cell.row) * self.columns as usize + usize::from(cell.column)
    }

    /// Returns every cell, row by row.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        (0..self.rows as u16)
            .flat_map(move |row| (0..self.columns as u16).map(move |column| Cell { row, column }))
    }

    /// Returns the next cell in a direction, or `None` at the edge.
    pub fn neighbour(self, cell: Cell, toward: Direction) -> Option<Cell> {
        // The router calls this in its inner loop, so it looks the step up and does not branch.
        const DOWN: [i16; 4] = [-1, 0, 1, 0];
        const ACROSS: [i16; 4] = [0, 1, 0, -1];
        // A step below 0 wraps round to a position that no grid contains.
        let next = Cell {
            row: cell.row.wrapping_add_signed(DOWN[toward as usize]),
            column: cell.column.wrapping_add_signed(ACROSS[toward as usize]),
        };
        self.contains(next).then_some(next)
    }

    /// Returns whether two cells lie in the same tile, where `self` is the size of one tile.
    pub fn in_same_tile(self, a: Cell, b: Cell) -> bool {
        let tile_row = |cell: Cell| u32::from(cell.row) / self.rows;
        let tile_column = |cell: Cell| u32::from(cell.column) / self.columns;
        tile_row(a) == tile_row(b) && tile_column(a) == tile_column(b)
    }
}
