//! The rows of a sweep as CSV, as JSON and as a plot.

use serde_json::{Map, Value, json};

use super::{Grid, Row};
use crate::base::value::Data;
use crate::io::data::Json;
use crate::io::report::plot::{Plot, Series};

const FIGURES: [&str; 11] = [
    "status",
    "cycles",
    "operators",
    "configure_cycles",
    "firings",
    "accesses",
    "misses",
    "conflicts",
    "result",
    "code",
    "message",
];

fn columns(grid: &Grid) -> Vec<&str> {
    grid.0
        .iter()
        .map(|axis| axis.name.as_str())
        .chain(FIGURES)
        .chain(["point"])
        .collect()
}

fn holds_an_array(data: &Data) -> bool {
    match data {
        Data::Scalar(_) => false,
        Data::Array(_) => true,
        Data::Tuple(parts) => parts.iter().any(holds_an_array),
    }
}

/// In the order of `columns`.
fn cells(grid: &Grid, row: &Row) -> Vec<Value> {
    let settings = grid
        .0
        .iter()
        .zip(grid.positions(row.point))
        .map(|(axis, position)| json!(axis.values[position]));
    let counts = row.counters.map(|it| {
        [
            it.cycles,
            it.configure_cycles,
            it.firings,
            it.accesses,
            it.misses,
            it.conflicts,
        ]
    });
    let count = |at: usize| json!(counts.map(|counts| counts[at]));
    let result = row
        .result
        .as_ref()
        .filter(|result| !holds_an_array(result))
        .map(Json);
    let figures = [json!(row.status), count(0), json!(row.operators)]
        .into_iter()
        .chain((1..6).map(count));
    settings
        .chain(figures)
        .chain([
            json!(result),
            json!(row.code),
            json!(row.message),
            json!(row.point + 1),
        ])
        .collect()
}

pub fn objects(grid: &Grid, rows: &[Row]) -> Value {
    let object = |row: &Row| {
        columns(grid)
            .into_iter()
            .map(str::to_owned)
            .zip(cells(grid, row))
            .collect::<Map<String, Value>>()
    };
    rows.iter().map(object).collect()
}

pub fn csv(grid: &Grid, rows: &[Row]) -> String {
    let text = |cell: Value| match cell {
        Value::Null => String::new(),
        // A spreadsheet would run it as a formula.
        Value::String(text)
            if text.starts_with(['=', '+', '-', '@', '\t', '\r'])
                && text.parse::<f64>().is_err() =>
        {
            format!("'{text}")
        }
        Value::String(text) => text,
        other => other.to_string(),
    };
    let header = columns(grid).into_iter().map(Value::from).collect();
    let mut writer = csv::Writer::from_writer(Vec::new());
    for record in [header]
        .into_iter()
        .chain(rows.iter().map(|row| cells(grid, row)))
    {
        writer
            .write_record(record.into_iter().map(text))
            .expect("all records have one length, and go to memory");
    }
    String::from_utf8_lossy(&writer.into_inner().expect("they go to memory")).into_owned()
}

/// Cycles against the setting with the most values, and a line for each choice of the others.
pub fn plot(grid: &Grid, rows: &[Row], title: String) -> Plot {
    let across = (0..grid.0.len()).max_by_key(|&at| grid.0[at].values.len());
    let (x_label, ticks) = across.map_or((String::new(), vec![String::new()]), |at| {
        (grid.0[at].name.clone(), grid.0[at].values.clone())
    });
    let mut series: Vec<Series> = Vec::new();
    for row in rows {
        let positions = grid.positions(row.point);
        let others = grid
            .0
            .iter()
            .zip(&positions)
            .enumerate()
            .filter(|(at, (axis, _))| Some(*at) != across && axis.values.len() > 1);
        let name = others
            .map(|(_, (axis, &position))| format!("{}={}", axis.name, axis.values[position]))
            .collect::<Vec<_>>()
            .join(" ");
        let line = series
            .iter()
            .position(|line| line.name == name)
            .unwrap_or_else(|| {
                series.push(Series {
                    name,
                    values: vec![None; ticks.len()],
                });
                series.len() - 1
            });
        series[line].values[across.map_or(0, |at| positions[at])] =
            row.counters.map(|counters| counters.cycles as f64);
    }
    Plot {
        title,
        x_label,
        y_label: "cycles".to_owned(),
        ticks,
        series,
    }
}
