//! Builds the page's data on the grid: the class of each PE, the ports, and the tracks in use.
//!
//! Routes are read from the switch settings, so the page shows what the hardware would do. Each
//! channel names its last track, and each track names the one that drives it. The page follows
//! those back to the producer.

use cranelift_entity::EntityRef;
use serde_json::{Value, json};

use super::columns::by_columns;
use crate::machine::config::{Client, Configuration, Feed, Source, Track, TrackSetting};
use crate::machine::fabric::{Cell, Direction, PortPosition};
use crate::machine::graph::{Node, Sink};
use crate::machine::operator::{Class, Width};

/// A large grid is shown only so far beyond the last row and the last column in use.
const SPARE_CELLS: usize = 64;

/// The grid of a placed and routed circuit.
pub struct PlacedGrid<'a> {
    configuration: &'a Configuration,
    /// The class of each cell's PE, row by row.
    classes: Vec<Class>,
}

impl<'a> PlacedGrid<'a> {
    /// `configuration` must be one that `config::trace` accepts.
    pub fn new(configuration: &'a Configuration) -> PlacedGrid<'a> {
        PlacedGrid {
            configuration,
            classes: configuration.fabric.classes(),
        }
    }

    /// Returns the class of the site on which `node` is placed.
    pub fn class_of_site(&self, node: Node) -> Class {
        let place = self.configuration.operators[node.index()].place;
        match place.client {
            Client::Pe { .. } => self.classes[self.configuration.fabric.grid.index(place.cell)],
            Client::Port(_) => Class::Port,
        }
    }

    /// Returns where `node` is placed. The `port` is null for an operator on a PE.
    pub fn site(&self, node: Node) -> Value {
        let place = self.configuration.operators[node.index()].place;
        let port = match place.client {
            Client::Pe { .. } => None,
            Client::Port(port) => Some(port),
        };
        json!({"row": place.cell.row, "column": place.cell.column, "port": port})
    }

    /// Returns the number of the last track on the route to `sink`. There is none if the channel's
    /// two ends share a switch.
    pub fn last_track(&self, sink: Sink) -> Option<usize> {
        let setting = &self.configuration.operators[sink.node.index()];
        let Feed::Queue { tap, .. } = setting.inputs[usize::from(sink.port)] else {
            return None;
        };
        let tap = tap?;
        self.incoming_track(setting.place.cell, tap.width, tap.selector.source)
    }

    /// Returns the number of the track that the switch of `cell` calls `source`, if it is one.
    /// A track's number is its position among the settings, which are sorted.
    fn incoming_track(&self, cell: Cell, width: Width, source: Source) -> Option<usize> {
        let Source::Track { from, index } = source else {
            return None;
        };
        let track = Track {
            cell: self.configuration.fabric.grid.neighbour(cell, from)?,
            toward: from.opposite(),
            width,
            index,
        };
        let settings = &self.configuration.tracks;
        let found = settings.binary_search_by_key(&track, |setting| setting.track);
        found.ok()
    }

    pub fn to_json(&self) -> Value {
        let fabric = &self.configuration.fabric;
        let tile = fabric.tile_size();
        let ports = (0..fabric.memory.ports).map(|number| {
            let PortPosition { edge, cell } = fabric.port(number);
            json!({"row": cell.row, "column": cell.column, "west": edge == Direction::West})
        });
        let settings = self.configuration.tracks.iter();
        let tracks = settings.map(|setting| self.track_json(setting));
        json!({
            "tile": {"columns": tile.columns, "rows": tile.rows, "across": fabric.tiles.columns},
            "classes": self.rows_of_classes(),
            "ports": ports.collect::<Value>(),
            "tracks": by_columns(tracks),
        })
    }

    fn track_json(&self, setting: &TrackSetting) -> Value {
        let TrackSetting { track, selector } = *setting;
        json!({
            "row": track.cell.row,
            "column": track.cell.column,
            "toward": track.toward as usize,
            "bit": track.width == Width::Bit,
            "index": track.index,
            "staged": selector.staged,
            "source": self.incoming_track(track.cell, track.width, selector.source),
        })
    }

    /// Returns a string for each row that is shown, with one digit for the class of each PE.
    fn rows_of_classes(&self) -> Vec<String> {
        let mut last_row = 0;
        let mut last_column = 0;
        for setting in &self.configuration.operators {
            last_row = last_row.max(usize::from(setting.place.cell.row));
            last_column = last_column.max(usize::from(setting.place.cell.column));
        }
        let digits = |row: &[Class]| {
            let shown = row.iter().take(last_column + SPARE_CELLS);
            shown.map(|&class| char::from(b'0' + class as u8)).collect()
        };
        let columns = self.configuration.fabric.grid.columns as usize;
        let shown_rows = self.classes.chunks(columns).take(last_row + SPARE_CELLS);
        shown_rows.map(digits).collect()
    }
}
