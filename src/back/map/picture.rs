//! Draws a configuration as text, for `--emit placement`.
//!
//! The picture has three parts: how much of each resource is used, a map of the grid, and a listing
//! of the operators with the route of each input. It is drawn from the settings alone, so it shows
//! what the emulator will run.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::EntityRef;

use crate::base::source::Diagnostic;
use crate::machine::config::{Circuit, Client, Configuration, OperatorSetting, trace};
use crate::machine::fabric::{Cell, Fabric};
use crate::machine::graph::{Node, Sink};
use crate::machine::operator::{Class, Width};

/// The map's columns are numbered at this interval.
const COLUMN_LABEL_STEP: usize = 4;
/// Each line of the map starts with its row's number, in this many characters.
const ROW_LABEL_WIDTH: usize = 4;

/// Fails if the configuration cannot be traced.
pub fn picture(configuration: &Configuration) -> Result<String, Diagnostic> {
    let fabric = &configuration.fabric;
    let pe_classes = fabric.classes();
    let site_class = |setting: &OperatorSetting| match setting.place.client {
        Client::Pe { .. } => pe_classes[fabric.grid.index(setting.place.cell)],
        Client::Port(_) => Class::Port,
    };
    let picture = Picture {
        configuration,
        circuit: trace(configuration)?,
        site_classes: configuration.operators.iter().map(site_class).collect(),
    };
    Ok(picture.to_string())
}

fn letter(class: Class) -> char {
    match class {
        Class::Control => 'C',
        Class::Integer => 'I',
        Class::Multiplier => 'M',
        Class::Float => 'F',
        Class::Storage => 'S',
        Class::Port => 'P',
    }
}

struct Picture<'a> {
    configuration: &'a Configuration,
    circuit: Circuit,
    /// The class of the site that each of the configuration's operators is on.
    site_classes: Vec<Class>,
}

impl Display for Picture<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Fabric { name, grid, .. } = &*self.configuration.fabric;
        writeln!(
            f,
            "fabric {name}, {} rows of {} PEs, configured in {} cycles",
            grid.rows, grid.columns, self.circuit.configured_at
        )?;
        self.write_site_usage(f)?;
        self.write_track_usage(f)?;
        if self.circuit.is_tiled() {
            self.write_tile_usage(f)?;
        }
        writeln!(f, "\n{}", self.grid_map())?;
        for node in self.circuit.graph.nodes.keys() {
            self.write_operator(f, node)?;
        }
        Ok(())
    }
}

impl Picture<'_> {
    fn write_site_usage(&self, f: &mut Formatter) -> fmt::Result {
        let mut used = [0; Class::ALL.len()];
        for (setting, &class) in self.configuration.operators.iter().zip(&self.site_classes) {
            // A scratchpad's operators share one PE, so only the one in its first slot counts.
            if matches!(
                setting.place.client,
                Client::Pe { slot: 0 } | Client::Port(_)
            ) {
                used[class as usize] += 1;
            }
        }
        for class in Class::ALL {
            writeln!(
                f,
                "  {} {:<15}{:>5} of {}",
                letter(class),
                class.description(),
                used[class as usize],
                self.configuration.fabric.count(class)
            )?;
        }
        Ok(())
    }

    fn write_track_usage(&self, f: &mut Formatter) -> fmt::Result {
        let Configuration { fabric, tracks, .. } = self.configuration;
        // Neighbouring switches of one tile are joined by a bundle of each width in each direction.
        let horizontal_pairs = fabric.grid.rows * (fabric.grid.columns - fabric.tiles.columns);
        let vertical_pairs = fabric.grid.columns * (fabric.grid.rows - fabric.tiles.rows);
        let bundles = 2 * (horizontal_pairs + vertical_pairs);
        for (width, name) in [(Width::Word, "word tracks"), (Width::Bit, "bit tracks")] {
            let settings = || tracks.iter().filter(|setting| setting.track.width == width);
            let used = settings().count();
            let staged = settings().filter(|setting| setting.selector.staged).count();
            let present = bundles * fabric.tracks.count(width);
            writeln!(
                f,
                "    {name:<15}{used:>5} of {present}, {staged} with a stage"
            )?;
        }
        Ok(())
    }

    fn write_tile_usage(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(
            f,
            "    {:<15}{:>5} of {}, with {} channel(s) between them",
            "tiles",
            self.circuit.tiles_in_use(),
            self.configuration.fabric.tile_count(),
            self.circuit.crossing_channels()
        )
    }

    /// Marks each operator's site with its class, and with `+` a cell of which only the switch is
    /// in use.
    fn grid_map(&self) -> GridMap<'_> {
        let fabric = &self.configuration.fabric;
        let mut map = GridMap {
            fabric,
            marks: Vec::new(),
        };
        for setting in &self.configuration.tracks {
            map.marks.push(Mark {
                row: usize::from(setting.track.cell.row),
                column: map.column_of(setting.track.cell),
                symbol: '+',
            });
        }
        for (setting, &class) in self.configuration.operators.iter().zip(&self.site_classes) {
            let site = setting.place.site(fabric);
            // A port is one column to the west or east of the cell whose switch it uses.
            let offset = site.column as isize - site.cell().column as isize;
            map.marks.push(Mark {
                row: site.row as usize,
                column: map.column_of(site.cell()).saturating_add_signed(offset),
                symbol: letter(class),
            });
        }
        map
    }

    /// Writes a line for an operator, and one for each of its inputs that has a producer.
    fn write_operator(&self, f: &mut Formatter, node: Node) -> fmt::Result {
        let circuit = &self.circuit;
        let data = &circuit.graph.nodes[node];
        write!(f, "{} {}", self.label(node), data.operator)?;
        if let Some(span) = data.debug.span {
            write!(f, "  {}", circuit.sources.position(span))?;
        }
        writeln!(f)?;

        for (input, port) in data.inputs.iter().zip(0u8..) {
            let Some(from) = input.producer() else {
                continue;
            };
            let input_name = data.operator.input(usize::from(port)).name;
            let producer = circuit.graph.nodes[from.node].operator;
            let output_name = producer.output_name(from.port);
            write!(
                f,
                "    {input_name} <- {} {output_name}: ",
                self.label(from.node)
            )?;

            let sink = Sink { node, port };
            if circuit.crosses(sink) {
                let from_tile = circuit.tile(from.node);
                writeln!(f, "packets from tile {from_tile} to {}", circuit.tile(node))?;
            } else {
                let link = circuit.link(sink);
                let capacity = circuit.capacity(sink);
                writeln!(
                    f,
                    "hops {}, stages {}, room {capacity}",
                    link.hops, link.stages
                )?;
            }
        }
        Ok(())
    }

    /// Returns a node's number, with the row and column of its site.
    fn label(&self, node: Node) -> String {
        match self.circuit.elements[node].site {
            Some(site) => format!("n{} ({}, {})", node.index(), site.row, site.column),
            None => format!("n{}", node.index()),
        }
    }
}

/// A symbol at a position of the map.
struct Mark {
    row: usize,
    column: usize,
    symbol: char,
}

/// The grid, drawn as far as the last row and column that have a mark.
///
/// The map has more columns than the grid, because each tile gets one on either side for its ports.
struct GridMap<'a> {
    fabric: &'a Fabric,
    /// A later mark hides an earlier one in the same position.
    marks: Vec<Mark>,
}

impl GridMap<'_> {
    /// Returns the number of the map's columns that each tile takes.
    fn tile_width(&self) -> usize {
        self.fabric.tile_size().columns as usize + 2
    }

    /// Returns the map's column for a cell of the grid.
    fn column_of(&self, cell: Cell) -> usize {
        let pes_across = self.fabric.tile_size().columns as usize;
        let tiles_before = usize::from(cell.column) / pes_across;
        let within_tile = usize::from(cell.column) % pes_across;
        tiles_before * self.tile_width() + 1 + within_tile
    }

    /// Returns the symbol for a position without a mark: a dot for a PE, and a space for a port.
    fn background(&self, column: usize) -> char {
        let pe_columns = 1..self.tile_width() - 1;
        if pe_columns.contains(&(column % self.tile_width())) {
            '.'
        } else {
            ' '
        }
    }

    /// Returns the line of column numbers for a map that is this wide.
    fn column_labels(&self, width: usize) -> String {
        let mut labels = String::new();
        for column in (0..self.fabric.grid.columns as u16).step_by(COLUMN_LABEL_STEP) {
            let map_column = self.column_of(Cell { row: 0, column });
            if map_column < width {
                // Every symbol has a space before it.
                let indent = ROW_LABEL_WIDTH + 2 * map_column + 1;
                labels = format!("{labels:<indent$}{column}");
            }
        }
        labels
    }
}

impl Display for GridMap<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let height = self.marks.iter().map(|it| it.row + 1).max().unwrap_or(0);
        let width = self.marks.iter().map(|it| it.column + 1).max().unwrap_or(0);
        let empty_row: Vec<char> = (0..width).map(|column| self.background(column)).collect();
        let mut rows = vec![empty_row; height];
        for mark in &self.marks {
            rows[mark.row][mark.column] = mark.symbol;
        }

        writeln!(f, "{}", self.column_labels(width))?;
        let tile_height = self.fabric.tile_size().rows as usize;
        for (row, symbols) in rows.iter().enumerate() {
            if row > 0 && row.is_multiple_of(tile_height) {
                writeln!(f)?;
            }
            let line: String = symbols.iter().flat_map(|&symbol| [' ', symbol]).collect();
            writeln!(f, "{row:>ROW_LABEL_WIDTH$}{}", line.trim_end())?;
        }
        Ok(())
    }
}
