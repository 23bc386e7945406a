//! The page's data on the grid. Routes are read from the switch settings: each track names the one that drives it.

use cranelift_entity::EntityRef;
use serde_json::{Value, json};

use crate::machine::config::{Client, Configuration, Feed, Source, Track, TrackSetting};
use crate::machine::fabric::{Cell, Direction, PortPosition};
use crate::machine::graph::{Node, Sink};
use crate::machine::operator::{Class, Width};

/// A larger grid is shown only this far beyond the last row and column in use.
const SPARE_CELLS: usize = 64;

/// Its configuration must be one that `trace` accepts.
pub struct Routes<'a> {
    configuration: &'a Configuration,
    classes: Vec<Class>,
}

impl<'a> Routes<'a> {
    pub fn new(configuration: &'a Configuration) -> Routes<'a> {
        Routes {
            configuration,
            classes: configuration.fabric.classes(),
        }
    }

    /// Of the site that it was placed on.
    pub fn class(&self, node: Node) -> Class {
        let place = self.configuration.operators[node.index()].place;
        match place.client {
            Client::Pe { .. } => self.classes[self.configuration.fabric.grid.index(place.cell)],
            Client::Port(_) => Class::Port,
        }
    }

    pub fn seat(&self, node: Node) -> Value {
        let place = self.configuration.operators[node.index()].place;
        let port = if let Client::Port(port) = place.client {
            Some(port)
        } else {
            None
        };
        json!({"row": place.cell.row, "column": place.cell.column, "port": port})
    }

    /// There is none if the channel's two ends share a switch.
    pub fn last_track(&self, sink: Sink) -> Option<usize> {
        let setting = &self.configuration.operators[sink.node.index()];
        let Feed::Queue {
            tap: Some((width, selector)),
            ..
        } = setting.inputs[usize::from(sink.port)]
        else {
            return None;
        };
        self.arriving(setting.place.cell, width, selector.source)
    }

    /// The position among the settings of the track that is `source` to the switch of `cell`.
    fn arriving(&self, cell: Cell, width: Width, source: Source) -> Option<usize> {
        let Source::Track { from, index } = source else {
            return None;
        };
        let Configuration { fabric, tracks, .. } = self.configuration;
        let track = Track {
            cell: fabric.grid.neighbour(cell, from)?,
            toward: from.opposite(),
            width,
            index,
        };
        tracks
            .binary_search_by_key(&track, |setting| setting.track)
            .ok()
    }

    pub fn describe(&self) -> Value {
        let Configuration { fabric, tracks, .. } = self.configuration;
        let track = |&TrackSetting { track, selector }: &TrackSetting| {
            json!({
                "row": track.cell.row,
                "column": track.cell.column,
                "toward": track.toward as usize,
                "bit": track.width == Width::Bit,
                "index": track.index,
                "staged": selector.staged,
                "source": self.arriving(track.cell, track.width, selector.source),
            })
        };
        let port = |PortPosition { edge, cell }| json!({"row": cell.row, "column": cell.column, "west": edge == Direction::West});
        json!({
            "tile": {"columns": fabric.tile_size().columns, "rows": fabric.tile_size().rows, "across": fabric.tiles.columns},
            "classes": self.rows_of_classes(),
            "ports": (0..fabric.memory.ports).map(|number| port(fabric.port(number))).collect::<Value>(),
            "tracks": tracks.iter().map(track).collect::<Value>(),
        })
    }

    /// A digit for each PE.
    fn rows_of_classes(&self) -> Vec<String> {
        let Configuration {
            fabric, operators, ..
        } = self.configuration;
        let reach = |along: fn(Cell) -> u16| {
            operators
                .iter()
                .map(|setting| usize::from(along(setting.place.cell)))
                .max()
                .unwrap_or(0)
                + SPARE_CELLS
        };
        let (rows, columns) = (reach(|cell| cell.row), reach(|cell| cell.column));
        let digits = |row: &[Class]| {
            row.iter()
                .take(columns)
                .map(|&class| char::from(b'0' + class as u8))
                .collect()
        };
        self.classes
            .chunks(fabric.grid.columns as usize)
            .take(rows)
            .map(digits)
            .collect()
    }
}
