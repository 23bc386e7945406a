//! The rows and the memory that a fabric sets aside, and each side of that border as a fabric of its own.
//!
//! A program is compiled for one side, so no pass and no search can stray across. The configuration is then moved to
//! its place on the whole fabric.

use super::settings::Conflict;
use super::{Cell, Direction, Fabric};
use crate::base::source::Diagnostic;
use crate::machine::operator::Class;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Privileged {
    /// The southmost rows, with their tracks and ports.
    pub rows: u32,
    /// The last bytes of the memory.
    pub bytes: u64,
}

/// How a band of rows lies in the whole fabric.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub whole: Fabric,
    pub is_privileged: bool,
    pub first_row: u16,
    /// For each of its ports, the number on the whole fabric.
    pub ports: Vec<u32>,
    pub(super) classes: Vec<Class>,
}

impl Part {
    pub(super) fn port(&self, port: u32) -> (Direction, Cell) {
        let (edge, cell) = self.whole.port(self.ports[port as usize]);
        (
            edge,
            Cell {
                row: cell.row - self.first_row,
                ..cell
            },
        )
    }
}

impl Fabric {
    pub fn is_privileged(&self, cell: Cell) -> bool {
        (self.grid.rows - self.privileged.rows..self.grid.rows).contains(&cell.row.into())
    }

    /// The bytes of memory that a context may have.
    pub fn memory_for(&self, is_privileged: bool) -> u64 {
        if is_privileged {
            self.privileged.bytes
        } else {
            self.memory.bytes - self.privileged.bytes
        }
    }

    /// The side of a valid fabric that a program is to be compiled for.
    pub fn side(self, is_privileged: bool) -> Result<Fabric, Diagnostic> {
        let border = self.grid.rows - self.privileged.rows;
        let rows = match (self.privileged.rows, is_privileged) {
            (0, false) => return Ok(self),
            (0, true) => {
                let message = format!("the fabric `{}` has no privileged region", self.name);
                return Err(Diagnostic::error("no-privileged-region", message).help(
                    "set one aside, as in `--set privileged.rows=4 --set privileged.bytes=1048576`",
                ));
            }
            (_, false) => 0..border,
            (_, true) => border..self.grid.rows,
        };
        let on_edge = |first: u32| -> Vec<u32> {
            (first..self.memory.ports)
                .step_by(2)
                .filter(|&port| rows.contains(&self.port(port).1.row.into()))
                .collect()
        };
        // Ports alternate between the edges, so any that one edge has over are left out.
        let edges = [on_edge(0), on_edge(1)];
        let ports: Vec<u32> = (0..)
            .map_while(|port: usize| edges[port % 2].get(port / 2).copied())
            .collect();
        let cells = self.grid.cells().zip(self.classes());
        let classes = cells
            .filter(|(cell, _)| rows.contains(&cell.row.into()))
            .map(|(_, class)| class)
            .collect();

        let mut side = Fabric {
            privileged: Privileged::default(),
            ..self.clone()
        };
        (side.grid.rows, side.memory.ports) = (rows.end - rows.start, ports.len() as u32);
        side.name += if is_privileged {
            ", privileged rows"
        } else {
            ", unprivileged rows"
        };
        side.part = Some(Box::new(Part {
            whole: self,
            is_privileged,
            first_row: rows.start as u16,
            ports,
            classes,
        }));
        Ok(side)
    }

    pub(super) fn privilege_conflict(&self) -> Option<Conflict> {
        let (keys, set_aside, all): (&[&str], u64, u64) = if self.privileged.rows >= self.grid.rows
        {
            (
                &["privileged.rows", "grid.rows"],
                self.privileged.rows.into(),
                self.grid.rows.into(),
            )
        } else if self.privileged.bytes >= self.memory.bytes {
            (
                &["privileged.bytes", "memory.bytes"],
                self.privileged.bytes,
                self.memory.bytes,
            )
        } else {
            return None;
        };
        let message = format!(
            "`{}` is {set_aside}, which leaves users nothing of the {all} in `{}`",
            keys[0], keys[1]
        );
        Some(Conflict {
            keys,
            error: Diagnostic::error("bad-fabric-value", message).help("set less aside"),
        })
    }
}
