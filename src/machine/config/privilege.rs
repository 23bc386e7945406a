//! Places a configuration on one side of a fabric's privileged border, and finds which side that
//! is. No configuration may lie on both.

use super::settings::{Client, Configuration, Feed, Selector, Source};
use crate::base::source::Diagnostic;
use crate::machine::fabric::{Cell, Part};

impl Configuration {
    /// Moves a configuration that was made for one side of a fabric to its place on the whole. Its
    /// rows shift, and its ports take the numbers that they have there.
    pub fn on_whole_fabric(mut self) -> Configuration {
        let Some(part) = self.fabric.part.clone() else {
            return self;
        };
        for setting in &mut self.operators {
            setting.place.cell.row += part.first_row;
            renumber_client(&mut setting.place.client, &part);
            for feed in &mut setting.inputs {
                if let Feed::Queue { tap: Some(tap), .. } = feed {
                    renumber_source(&mut tap.selector, &part);
                }
            }
        }
        for setting in &mut self.tracks {
            setting.track.cell.row += part.first_row;
            renumber_source(&mut setting.selector, &part);
        }
        self.fabric = part.whole.into();
        self
    }

    /// Returns whether the configuration lies in the privileged rows, or an error if it lies on
    /// both sides. The fabric must be valid.
    ///
    /// Only the start of each track is tested. A track across the border must feed a PE or a track
    /// on the other side, and this finds that one.
    pub(super) fn is_privileged(&self) -> Result<bool, Diagnostic> {
        let is_privileged = |&cell: &Cell| self.fabric.is_privileged(cell);
        let Some(cell) = self.cells_in_use().find(is_privileged) else {
            return Ok(false);
        };
        if self.cells_in_use().all(|cell| is_privileged(&cell)) {
            return Ok(true);
        }
        let message = format!(
            "this is a user's configuration, but it sets the privileged PE or switch at {cell}"
        );
        Err(Diagnostic::error("privilege-violation", message)
            .help("build it again for this fabric"))
    }

    fn cells_in_use(&self) -> impl Iterator<Item = Cell> {
        let operators = self.operators.iter().map(|setting| setting.place.cell);
        operators.chain(self.tracks.iter().map(|setting| setting.track.cell))
    }
}

fn renumber_client(client: &mut Client, part: &Part) {
    if let Client::Port(port) = client {
        *port = part.ports[*port as usize];
    }
}

/// A fabric with privileged rows has one tile, so no source is `Source::Packets`.
fn renumber_source(selector: &mut Selector, part: &Part) {
    if let Source::Output { client, .. } = &mut selector.source {
        renumber_client(client, part);
    }
}
