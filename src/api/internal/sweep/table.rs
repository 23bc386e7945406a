//! Presents the rows of a sweep as CSV, as JSON and as a plot.

use serde_json::{Map, Value, json};

use super::grid::{Axis, Grid, Setting};
use super::runner::Row;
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

fn result_cell(row: &Row) -> Value {
    json!(row.result.as_ref().map(|result| result.as_json()))
}

/// Returns the names of the columns, which all differ.
fn header(grid: &Grid) -> Vec<String> {
    let axes = grid.axes.iter().map(|axis| column_name(grid, axis));
    let figures = COLUMNS.iter().map(|column| column.name.to_owned());
    axes.chain(figures).collect()
}

/// A constant or a macro may have any name, so it gives way to another column with the same one.
fn column_name(grid: &Grid, axis: &Axis) -> String {
    let name = &axis.name;
    let axes_of_that_name = grid.axes.iter().filter(|other| other.name == *name);
    let is_taken = axes_of_that_name.count() > 1 || COLUMNS.iter().any(|it| it.name == name);
    match axis.setting {
        Setting::Constant if is_taken => format!("const.{name}"),
        Setting::Macro if is_taken => format!("macro.{name}"),
        _ => name.clone(),
    }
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
    let keys = header(grid);
    let object =
        |row: &Row| -> Map<String, Value> { keys.iter().cloned().zip(cells(grid, row)).collect() };
    rows.iter().map(object).collect()
}

/// Returns the first line of the CSV, with its line break.
pub fn csv_header(grid: &Grid) -> String {
    csv_line(header(grid).into_iter().map(Value::from).collect())
}

/// Returns a row as exactly one line of CSV, with its line break.
pub fn csv_row(grid: &Grid, row: &Row) -> String {
    csv_line(cells(grid, row))
}

fn csv_line(cells: Vec<Value>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let written = writer.write_record(cells.into_iter().map(csv_text));
    written.expect("the record goes to memory");
    let bytes = writer.into_inner().expect("the record goes to memory");
    String::from_utf8_lossy(&bytes).into_owned()
}

fn csv_text(cell: Value) -> String {
    match cell {
        Value::Null => String::new(),
        // The apostrophe keeps a spreadsheet from running the text.
        Value::String(text) if looks_like_a_formula(&text) => format!("'{}", on_one_line(&text)),
        Value::String(text) => on_one_line(&text),
        other => other.to_string(),
    }
}

/// Escapes each character that some tool takes for the end of a line, and the other control
/// characters. CSV allows line breaks in quotes, but `paste` and `grep` would split the row.
fn on_one_line(text: &str) -> String {
    let mut line = String::new();
    for character in text.chars() {
        let is_separator = matches!(character, '\u{2028}' | '\u{2029}');
        if is_separator || (character.is_control() && character != '\t') {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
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
        plot.x_label = column_name(grid, &grid.axes[index]);
        plot.ticks = grid.axes[index].values.clone();
    }
    for row in rows {
        let positions = grid.positions(row.point);
        let tick = x_axis.map_or(0, |index| positions[index]);
        let line = find_or_add_line(&mut plot, line_name(grid, &positions, x_axis));
        // A row with a warning has not measured the count at which it would be drawn.
        let counters = row.counters.filter(|_| row.code.is_empty());
        line.values[tick] = counters.map(|counters| counters.cycles as f64);
    }
    plot
}

/// Names a line after the settings that tell it from the other lines.
fn line_name(grid: &Grid, positions: &[usize], x_axis: Option<usize>) -> String {
    let mut settings = Vec::new();
    for (index, axis) in grid.axes.iter().enumerate() {
        if Some(index) != x_axis && axis.values.len() > 1 {
            let value = &axis.values[positions[index]];
            settings.push(format!("{}={value}", column_name(grid, axis)));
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
