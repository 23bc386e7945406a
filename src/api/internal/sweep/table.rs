//! Presents the rows of a sweep as CSV, as JSON and as a plot.

use serde_json::{Map, Value, json};

use super::grid::Grid;
use super::runner::Row;
use crate::base::value::Data;
use crate::io::report::plot::{Plot, Series};

/// A column that follows those of the axes.
struct Column {
    name: &'static str,
    cell: fn(&Row) -> Value,
}

const fn column(name: &'static str, cell: fn(&Row) -> Value) -> Column {
    Column { name, cell }
}

const COLUMNS: [Column; 12] = [
    column("status", |row| json!(row.status.name())),
    column("cycles", |row| json!(row.counters.map(|it| it.cycles))),
    column("operators", |row| json!(row.operators)),
    column("configure_cycles", |row| {
        json!(row.counters.map(|it| it.configure_cycles))
    }),
    column("firings", |row| json!(row.counters.map(|it| it.firings))),
    column("accesses", |row| json!(row.counters.map(|it| it.accesses))),
    column("misses", |row| json!(row.counters.map(|it| it.misses))),
    column("conflicts", |row| {
        json!(row.counters.map(|it| it.conflicts))
    }),
    column("result", result_cell),
    column("code", |row| json!(row.code)),
    column("message", |row| json!(row.message)),
    // Users count points from 1.
    column("point", |row| json!(row.point + 1)),
];

/// An array would not fit in a cell, so a result that holds one is left out.
fn result_cell(row: &Row) -> Value {
    match &row.result {
        Some(result) if !holds_an_array(&result.0) => json!(result.as_json()),
        _ => Value::Null,
    }
}

fn holds_an_array(data: &Data) -> bool {
    match data {
        Data::Scalar(_) => false,
        Data::Array(_) => true,
        Data::Tuple(parts) => parts.iter().any(holds_an_array),
    }
}

fn header(grid: &Grid) -> impl Iterator<Item = &str> {
    let axes = grid.axes.iter().map(|axis| axis.name.as_str());
    axes.chain(COLUMNS.iter().map(|column| column.name))
}

/// Returns a row's cells, in the order of [`header`].
fn cells(grid: &Grid, row: &Row) -> Vec<Value> {
    let axes = grid.axes.iter().zip(grid.positions(row.point));
    let settings = axes.map(|(axis, position)| json!(axis.values[position]));
    let figures = COLUMNS.iter().map(|column| (column.cell)(row));
    settings.chain(figures).collect()
}

/// Returns a list with one object for each row.
pub fn json(grid: &Grid, rows: &[Row]) -> Value {
    let object = |row: &Row| -> Map<String, Value> {
        let keys = header(grid).map(str::to_owned);
        keys.zip(cells(grid, row)).collect()
    };
    rows.iter().map(object).collect()
}

pub fn csv(grid: &Grid, rows: &[Row]) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut write = |cells: Vec<Value>| {
        let written = writer.write_record(cells.into_iter().map(csv_text));
        written.expect("all records have the same length, and go to memory");
    };
    write(header(grid).map(Value::from).collect());
    for row in rows {
        write(cells(grid, row));
    }
    let bytes = writer.into_inner().expect("the records go to memory");
    String::from_utf8_lossy(&bytes).into_owned()
}

fn csv_text(cell: Value) -> String {
    match cell {
        Value::Null => String::new(),
        // The apostrophe keeps a spreadsheet from running the text.
        Value::String(text) if looks_like_a_formula(&text) => format!("'{text}"),
        Value::String(text) => text,
        other => other.to_string(),
    }
}

fn looks_like_a_formula(text: &str) -> bool {
    text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err()
}

/// Plots cycles against the axis with the most values, with one line for each combination of the
/// other axes. A grid with no axis gives one point with no label.
pub fn plot(grid: &Grid, rows: &[Row], title: String) -> Plot {
    let x_axis = (0..grid.axes.len()).max_by_key(|&index| grid.axes[index].values.len());
    let mut plot = Plot {
        title,
        x_label: String::new(),
        y_label: "cycles".to_owned(),
        ticks: vec![String::new()],
        series: Vec::new(),
    };
    if let Some(index) = x_axis {
        plot.x_label = grid.axes[index].name.clone();
        plot.ticks = grid.axes[index].values.clone();
    }
    for row in rows {
        let positions = grid.positions(row.point);
        let tick = x_axis.map_or(0, |index| positions[index]);
        let line = find_or_add_line(&mut plot, line_name(grid, &positions, x_axis));
        line.values[tick] = row.counters.map(|counters| counters.cycles as f64);
    }
    plot
}

/// Names a line after the settings that tell it from the other lines.
fn line_name(grid: &Grid, positions: &[usize], x_axis: Option<usize>) -> String {
    let mut settings = Vec::new();
    for (index, axis) in grid.axes.iter().enumerate() {
        if Some(index) != x_axis && axis.values.len() > 1 {
            settings.push(format!("{}={}", axis.name, axis.values[positions[index]]));
        }
    }
    settings.join(" ")
}

fn find_or_add_line(plot: &mut Plot, name: String) -> &mut Series {
    let found = plot.series.iter().position(|line| line.name == name);
    let index = found.unwrap_or(plot.series.len());
    if found.is_none() {
        let values = vec![None; plot.ticks.len()];
        plot.series.push(Series { name, values });
    }
    &mut plot.series[index]
}
