//! Presents the rows of a sweep as CSV and as JSON.

use serde_json::{Map, Value, json};

use super::grid::{Axis, Grid, Setting};
use super::runner::Row;

/// A column that follows those of the axes.
pub(super) struct Column {
    pub name: &'static str,
    /// Its title in a plot, with the unit. A column of text has none.
    pub title: Option<&'static str>,
    pub cell: fn(&Row) -> Value,
}

const fn text(name: &'static str, cell: fn(&Row) -> Value) -> Column {
    Column {
        name,
        title: None,
        cell,
    }
}

const fn number(name: &'static str, title: &'static str, cell: fn(&Row) -> Value) -> Column {
    Column {
        name,
        title: Some(title),
        cell,
    }
}

pub(super) const ENERGY: &str = "energy_pj";
pub(super) const AREA: &str = "area_kge";

/// A new column goes at the end, because scripts may pick columns by their position.
pub(super) static COLUMNS: [Column; 15] = [
    text("status", |row| json!(row.status.name())),
    number("cycles", "time (cycles)", |row| {
        json!(row.counters.map(|it| it.cycles))
    }),
    number("operators", "operators", |row| json!(row.operators)),
    number("configure_cycles", "time to configure (cycles)", |row| {
        json!(row.counters.map(|it| it.configure_cycles))
    }),
    number("firings", "firings", |row| {
        json!(row.counters.map(|it| it.firings))
    }),
    number("accesses", "memory accesses", |row| {
        json!(row.counters.map(|it| it.accesses))
    }),
    number("misses", "cache misses", |row| {
        json!(row.counters.map(|it| it.misses))
    }),
    number("conflicts", "bank conflicts (cycles)", |row| {
        json!(row.counters.map(|it| it.conflicts))
    }),
    number("result", "result", result_cell),
    text("code", |row| json!(row.code)),
    text("message", |row| json!(row.message)),
    // Users count points from 1.
    number("point", "point", |row| json!(row.point + 1)),
    number(ENERGY, "energy (pJ)", |row| json!(row.energy_pj)),
    number(AREA, "area (kGE)", |row| {
        json!(row.area.map(|it| it.present_kge))
    }),
    number("used_kge", "area in use (kGE)", |row| {
        json!(row.area.map(|it| it.used_kge))
    }),
];

fn result_cell(row: &Row) -> Value {
    json!(row.result.as_ref().map(|result| result.as_json()))
}

/// Returns the names of the columns, which all differ.
pub(super) fn header(grid: &Grid) -> Vec<String> {
    let axes = grid.axes.iter().map(|axis| column_name(grid, axis));
    let figures = COLUMNS.iter().map(|column| column.name.to_owned());
    axes.chain(figures).collect()
}

/// The program's own names may be any, so they give way to another column with the same one.
pub(super) fn column_name(grid: &Grid, axis: &Axis) -> String {
    let name = &axis.name;
    let axes_of_that_name = grid.axes.iter().filter(|other| other.name == *name);
    let is_taken = axes_of_that_name.count() > 1 || COLUMNS.iter().any(|it| it.name == name);
    match axis.setting {
        Setting::Constant if is_taken => format!("const.{name}"),
        Setting::Macro if is_taken => format!("macro.{name}"),
        Setting::Argument if is_taken => format!("arg.{name}"),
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
