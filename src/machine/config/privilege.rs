//! Which side of a fabric's privileged border a configuration lies on. None may lie on both.

use super::{Client, Configuration, Feed, Selector, Source};
use crate::base::source::Diagnostic;
use crate::machine::fabric::Part;

impl Configuration {
    /// Moves a configuration that was made for one side of a fabric to its place on the whole.
    pub fn on_whole_fabric(mut self) -> Configuration {
        let Some(part) = self.fabric.part.take() else {
            return self;
        };
        for setting in &mut self.operators {
            setting.place.cell.row += part.first_row;
            renumber(&mut setting.place.client, &part);
            for feed in &mut setting.inputs {
                if let Feed::Queue {
                    tap: Some((_, selector)),
                    ..
                } = feed
                {
                    renumber_source(selector, &part);
                }
            }
        }
        for setting in &mut self.tracks {
            setting.track.cell.row += part.first_row;
            renumber_source(&mut setting.selector, &part);
        }
        Configuration {
            fabric: part.whole,
            ..self
        }
    }

    /// The fabric must be valid. A track across the border is caught by what it feeds.
    pub(super) fn is_privileged(&self) -> Result<bool, Diagnostic> {
        let seats = self.operators.iter().map(|setting| setting.place.cell);
        let cells = seats.chain(self.tracks.iter().map(|setting| setting.track.cell));
        let Some(cell) = cells.clone().find(|&cell| self.fabric.is_privileged(cell)) else {
            return Ok(false);
        };
        if cells.clone().all(|cell| self.fabric.is_privileged(cell)) {
            return Ok(true);
        }
        let message = format!(
            "this is a user's configuration, but it sets the privileged PE or switch at {cell}"
        );
        Err(Diagnostic::error("privilege-violation", message)
            .help("build it again for this fabric"))
    }
}

fn renumber(client: &mut Client, part: &Part) {
    if let Client::Port(port) = client {
        *port = part.ports[*port as usize];
    }
}

fn renumber_source(selector: &mut Selector, part: &Part) {
    if let Source::Output { client, .. } = &mut selector.source {
        renumber(client, part);
    }
}
