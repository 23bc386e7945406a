//! A placed circuit as text: the use of each resource, a map of the grid, and a line for each operator.

use std::fmt::Write;

use cranelift_entity::EntityRef;

use crate::base::source::Diagnostic;
use crate::machine::config::{Circuit, Client, Configuration, OperatorSetting, trace};
use crate::machine::fabric::Cell;
use crate::machine::graph::{Node, Sink};
use crate::machine::operator::{Class, Width};

/// In the order of `Class::ALL`.
const LETTERS: [char; 6] = ['C', 'I', 'M', 'F', 'S', 'P'];

pub fn picture(configuration: &Configuration) -> Result<String, Diagnostic> {
    let circuit = trace(configuration)?;
    let (fabric, pes) = (&configuration.fabric, configuration.fabric.classes());
    let class = |setting: &OperatorSetting| match setting.place.client {
        Client::Pe { .. } => pes[fabric.grid.index(setting.place.cell)],
        Client::Port(_) => Class::Port,
    };
    let classes: Vec<Class> = configuration.operators.iter().map(class).collect();
    Ok([
        summary(configuration, &circuit, &classes),
        grid(configuration, &classes),
        listing(&circuit),
    ]
    .join("\n"))
}

fn summary(configuration: &Configuration, circuit: &Circuit, classes: &[Class]) -> String {
    let Configuration {
        fabric,
        operators,
        tracks,
        ..
    } = configuration;
    let (name, rows, columns, cycles) = (
        &fabric.name,
        fabric.grid.rows,
        fabric.grid.columns,
        circuit.configured_at,
    );
    let mut text =
        format!("fabric {name}, {rows} rows of {columns} PEs, configured in {cycles} cycles\n");
    let sites = || {
        operators
            .iter()
            .zip(classes)
            .filter(|(it, _)| !matches!(it.place.client, Client::Pe { slot: 1.. }))
    };
    for class in Class::ALL {
        let (used, letter) = (
            sites().filter(|(_, used)| **used == class).count(),
            LETTERS[class as usize],
        );
        let _ = writeln!(
            text,
            "  {letter} {:<15}{used:>5} of {}",
            class.description(),
            fabric.count(class)
        );
    }
    for (width, name) in [(Width::Word, "word tracks"), (Width::Bit, "bit tracks")] {
        let used = || tracks.iter().filter(|setting| setting.track.width == width);
        let links = rows * (columns - fabric.tiles.columns) + columns * (rows - fabric.tiles.rows);
        let present = 2 * links * fabric.tracks.count(width);
        let staged = used().filter(|setting| setting.selector.staged).count();
        let _ = writeln!(
            text,
            "    {name:<15}{:>5} of {present}, {staged} with a stage",
            used().count()
        );
    }
    if circuit.is_tiled() {
        let tiles = fabric.tile_count();
        let crossing = circuit.crossing_channels();
        let _ = writeln!(
            text,
            "    {:<15}{:>5} of {tiles}, with {crossing} channel(s) between them",
            "tiles",
            circuit.tiles_in_use()
        );
    }
    text
}

/// The rows and columns in use. A letter is an operator's site, and `+` a cell whose switch alone is used.
fn grid(
    Configuration {
        fabric,
        operators,
        tracks,
        ..
    }: &Configuration,
    classes: &[Class],
) -> String {
    // Each tile has a column for its ports on either side.
    let (size, width) = (fabric.tile_size(), fabric.tile_size().columns as usize + 2);
    let across = |cell: Cell| {
        usize::from(cell.column) + 1 + 2 * (usize::from(cell.column) / size.columns as usize)
    };
    let switches = tracks
        .iter()
        .map(|it| (usize::from(it.track.cell.row), across(it.track.cell), '+'));
    let sites = operators
        .iter()
        .map(|setting| setting.place.site(fabric))
        .zip(classes)
        .map(|(site, &class)| {
            let overhang = site.column as isize - site.cell().column as isize;
            (
                site.row as usize,
                across(site.cell()).saturating_add_signed(overhang),
                LETTERS[class as usize],
            )
        });
    let marks: Vec<(usize, usize, char)> = switches.chain(sites).collect();
    let (rows, columns) = marks.iter().fold((0, 0), |size, mark| {
        (size.0.max(mark.0 + 1), size.1.max(mark.1 + 1))
    });
    let blank = |column: usize| {
        if (1..width - 1).contains(&(column % width)) {
            '.'
        } else {
            ' '
        }
    };
    let mut lines = vec![(0..columns).map(blank).collect::<Vec<char>>(); rows];
    marks
        .into_iter()
        .for_each(|(row, column, mark)| lines[row][column] = mark);
    let mut text = String::new();
    for column in (0..fabric.grid.columns as u16).step_by(4) {
        let at = across(Cell { row: 0, column });
        if at < columns {
            text = format!("{text:<0$}{column}", 5 + 2 * at);
        }
    }
    for (row, line) in lines.iter().enumerate() {
        let marks: String = line.iter().flat_map(|&mark| [' ', mark]).collect();
        let gap = if row > 0 && row.is_multiple_of(size.rows as usize) {
            "\n"
        } else {
            ""
        };
        let _ = write!(text, "\n{gap}{row:>4}{}", marks.trim_end());
    }
    text + "\n"
}

fn listing(circuit: &Circuit) -> String {
    let mut text = String::new();
    for (node, data) in &circuit.graph.nodes {
        let place = data
            .debug
            .span
            .map(|span| format!("  {}", circuit.sources.position(span)))
            .unwrap_or_default();
        let _ = writeln!(text, "{} {}{place}", name(circuit, node), data.operator);
        for ((input, port_name), port) in data.inputs.iter().zip(data.operator.inputs()).zip(0..) {
            let (Some(from), sink) = (input.producer(), Sink { node, port }) else {
                continue;
            };
            let output = circuit.graph.nodes[from.node].operator.outputs()[usize::from(from.port)];
            let (link, room, port_name) = (
                circuit.link(sink),
                circuit.capacity(sink),
                port_name.trim_end_matches('?'),
            );
            let route = match circuit.crosses(sink) {
                true => format!(
                    "packets from tile {} to {}",
                    circuit.tile(from.node),
                    circuit.tile(node)
                ),
                false => format!("hops {}, stages {}, room {room}", link.hops, link.stages),
            };
            let _ = writeln!(
                text,
                "    {port_name} <- {} {output}: {route}",
                name(circuit, from.node)
            );
        }
    }
    text
}

/// Its number, row and column.
fn name(circuit: &Circuit, node: Node) -> String {
    let site = circuit.elements[node]
        .site
        .map(|site| format!(" ({}, {})", site.row, site.column));
    format!("n{}{}", node.index(), site.unwrap_or_default())
}
