//! Where a PE or a memory port lies, for ordering operators and for naming them in messages.

use crate::machine::fabric::{Cell, Direction, Fabric};

/// The position of a PE or a port. A port lies one column beyond its tile's edge, so sites sort row
/// by row and from west to east, with the ports at the ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub row: i32,
    pub column: i32,
    /// The edge that a port lies on. A PE has none.
    pub edge: Option<Direction>,
}

impl Site {
    /// Returns the site of a cell's PE, or of a port on `edge` that is wired to the cell's switch.
    pub(super) fn new(cell: Cell, edge: Option<Direction>) -> Site {
        Site {
            row: i32::from(cell.row),
            column: i32::from(cell.column) + column_offset(edge),
            edge,
        }
    }

    /// Returns the cell whose switch this site is wired to.
    pub fn cell(self) -> Cell {
        Cell {
            row: self.row as u16,
            column: (self.column - column_offset(self.edge)) as u16,
        }
    }

    /// Returns the site's name in messages.
    pub fn describe(self, fabric: &Fabric) -> String {
        let place = match self.edge {
            Some(Direction::West) => format!("the west port of row {}", self.row),
            Some(_) => format!("the east port of row {}", self.row),
            None => self.cell().to_string(),
        };
        if fabric.is_tiled() {
            format!("{place} in tile {}", fabric.tile_of(self.cell()))
        } else {
            place
        }
    }
}

fn column_offset(edge: Option<Direction>) -> i32 {
    match edge {
        None => 0,
        Some(Direction::West) => -1,
        Some(_) => 1,
    }
}
