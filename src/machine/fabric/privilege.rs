//! Splits a fabric into its privileged rows and its users' rows.
//!
//! A program is compiled for one side, which looks like a whole fabric, so the mapper cannot use a
//! PE or a track of the other. `Configuration::on_whole_fabric` then moves the result to its place.

use std::ops::Range;

use super::description::{Fabric, Part, Privileged};
use super::grid::Cell;
use crate::base::source::Diagnostic;

impl Fabric {
    pub fn is_privileged(&self, cell: Cell) -> bool {
        self.privileged_rows().contains(&cell.row.into())
    }

    fn privileged_rows(&self) -> Range<u32> {
        self.grid.rows - self.privileged.rows..self.grid.rows
    }

    /// Returns the bytes of memory that a user's context may have. Privileged memory follows them.
    pub fn user_memory_bytes(&self) -> u64 {
        self.memory.bytes - self.privileged.bytes
    }

    /// Returns the bytes of memory that a context on the given side may have.
    pub fn memory_for(&self, is_privileged: bool) -> u64 {
        if is_privileged {
            self.privileged.bytes
        } else {
            self.user_memory_bytes()
        }
    }

    /// Returns the load-store queues that each tile has for a context on the given side. The
    /// privileged rows get their share, rounded down.
    pub fn load_store_queues_for(&self, is_privileged: bool) -> u32 {
        let count = self.load_store_queues.count;
        let set_aside = count * self.privileged.rows / self.grid.rows;
        if is_privileged {
            set_aside
        } else {
            count - set_aside
        }
    }

    /// Returns the side of a valid fabric that a program is to be compiled for.
    pub fn side(self, is_privileged: bool) -> Result<Fabric, Diagnostic> {
        if is_privileged {
            self.privileged_side()
        } else {
            Ok(self.user_side())
        }
    }

    /// Returns the rows of a valid fabric that are not set aside, as a fabric of their own.
    pub fn user_side(self) -> Fabric {
        if self.privileged.rows == 0 {
            return self;
        }
        let rows = 0..self.privileged_rows().start;
        self.band(rows, ", unprivileged rows")
    }

    /// Returns the rows of a valid fabric that are set aside, as a fabric of their own.
    pub fn privileged_side(self) -> Result<Fabric, Diagnostic> {
        if self.privileged.rows == 0 {
            let message = format!("the fabric `{}` has no privileged region", self.name);
            return Err(Diagnostic::error("no-privileged-region", message).help(
                "set one aside, as in `--set privileged.rows=4 --set privileged.bytes=1048576`",
            ));
        }
        let rows = self.privileged_rows();
        Ok(self.band(rows, ", privileged rows"))
    }

    /// Makes a fabric of the given rows, which keep the PEs and ports that they have in the whole.
    fn band(self, rows: Range<u32>, name_suffix: &str) -> Fabric {
        let ports = self.ports_in(&rows);
        let classes = std::iter::zip(self.grid.cells(), self.classes())
            .filter(|(cell, _)| rows.contains(&cell.row.into()))
            .map(|(_, class)| class)
            .collect();

        let is_privileged = rows == self.privileged_rows();
        let mut band = self.clone();
        band.name += name_suffix;
        band.grid.rows = rows.end - rows.start;
        band.memory.ports = ports.len() as u32;
        band.load_store_queues.count = self.load_store_queues_for(is_privileged);
        band.privileged = Privileged::default();
        band.part = Some(Box::new(Part {
            is_privileged,
            first_row: rows.start as u16,
            ports,
            classes,
            whole: self,
        }));
        band
    }

    /// Lists the ports that a band of rows gets. The ports of any fabric alternate between the west
    /// and east edges, so the list ends as soon as the edge whose turn it is has none left.
    fn ports_in(&self, rows: &Range<u32>) -> Vec<u32> {
        let every_other_from = |first: u32| -> Vec<u32> {
            (first..self.memory.ports)
                .step_by(2)
                .filter(|&port| rows.contains(&self.port(port).cell.row.into()))
                .collect()
        };
        let edges = [every_other_from(0), every_other_from(1)];
        (0..)
            .map_while(|port: usize| edges[port % 2].get(port / 2).copied())
            .collect()
    }
}
