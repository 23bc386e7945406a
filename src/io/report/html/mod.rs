//! Writes a run as one HTML page that needs no network: the source, the graph and the grid, with
//! heat maps and a replay. `docs/report.md` shows it, and `tests/report.rs` uses it in a browser.
//!
//! The page is made of the files in `page/` and one JSON value, from which its scripts draw
//! everything. The modules here build the parts of that value.
//!
//! Invariant: the JSON holds no `<`, so no text of the user's can end the element that it is in.

mod files;
mod graph;
mod grid;
mod replay;

use std::path::Path;

use cranelift_entity::EntityRef;
use serde_json::{Value, json};

use super::profile::{LoopRow, profile};
use crate::base::source::Position;
use crate::machine::config::Circuit;
use crate::sim::host::{Context, Observation, Stop};
use files::ShownFiles;
use grid::PlacedGrid;

/// How many cycles a report replays.
pub const REPLAY_CYCLES: u64 = 1000;

const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/style.css");
/// The scripts share one scope, and each uses only those before it.
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("page/common.js"),
    include_str!("page/geometry.js"),
    include_str!("page/choice.js"),
    include_str!("page/viewport.js"),
    include_str!("page/view.js"),
    include_str!("page/layout.js"),
    include_str!("page/graph.js"),
    include_str!("page/grid.js"),
    include_str!("page/source.js"),
    include_str!("page/heat.js"),
    include_str!("page/replay.js"),
    include_str!("page/tables.js"),
    include_str!("page/main.js"),
);

/// Returns the page for a run of the file `input` that has come to `stop`.
pub fn page(input: &Path, context: &Context, observation: &Observation, stop: &Stop) -> String {
    let data = page_data(input, context, observation, stop);
    let data = data.to_string().replace('<', "\\u003c");
    // The data goes in last, so that nothing in it is taken for a placeholder.
    PAGE.replace("{{style}}", STYLE)
        .replace("{{script}}", SCRIPT)
        .replace("{{data}}", &data)
}

/// Returns the value that the scripts know as `data`.
fn page_data(input: &Path, context: &Context, observation: &Observation, stop: &Stop) -> Value {
    let circuit = context.circuit();
    let grid = circuit.configuration.as_ref().map(PlacedGrid::new);
    let profile = profile(context);
    // The replay draws every packet as taking a little more than the mean latency.
    let packet_cycles = match &profile.network {
        Some(network) => network.latency as u32 + 1,
        None => 0,
    };
    // The operators and the loops add the files that they point into.
    let mut files = ShownFiles::new(&circuit.sources);
    let operators = graph::operators(circuit, observation, grid.as_ref(), &mut files);
    let loops = graph::loops(circuit, &mut files);
    json!({
        "title": input.file_name().unwrap_or_default().to_string_lossy(),
        "facts": facts(context, observation),
        "ending": Ending::of(context, stop).map(Ending::into_json),
        "observed": observation.cycles,
        "operators": operators,
        "channels": graph::channels(circuit, grid.as_ref(), packet_cycles),
        "loops": loops,
        "files": files.to_json(),
        "grid": grid.as_ref().map(PlacedGrid::to_json),
        "replay": replay::window(&circuit.graph, observation),
        "profile": loop_table(circuit, &profile.loops),
        "network": profile.network.map(|network| network.to_json()),
    })
}

/// Returns the figures for the page's header, each as a name and a value.
fn facts(context: &Context, observation: &Observation) -> Vec<Value> {
    let circuit = context.circuit();
    let counters = context.counters();
    let name = &circuit.fabric.name;
    let grid = circuit.fabric.grid;
    let fabric = match circuit.configuration {
        Some(_) => format!("{name}, {} × {}", grid.rows, grid.columns),
        None => format!("{name}, unmapped"),
    };
    let mut facts = vec![
        json!(["Fabric", fabric]),
        json!(["Cycles", counters.cycles]),
        json!(["To configure", counters.configure_cycles]),
        json!(["Operators", circuit.graph.operator_count()]),
        json!(["Firings", counters.firings]),
        json!(["Accesses", counters.accesses]),
        json!(["Misses", counters.misses]),
    ];
    if observation.cycles < counters.cycles {
        facts.push(json!(["Cycles observed", observation.cycles]));
    }
    facts
}

/// The banner that says what kept a run from finishing.
struct Ending {
    title: String,
    message: String,
    /// The numbers of the operators that halted or that wait for each other.
    culprits: Vec<usize>,
}

impl Ending {
    /// Returns `None` for a run that has finished.
    fn of(context: &Context, stop: &Stop) -> Option<Ending> {
        match stop {
            Stop::Finished => None,
            Stop::Paused => Some(Ending {
                title: format!("Stopped in cycle {}", context.cycle()),
                message: "the run has not finished".to_owned(),
                culprits: Vec::new(),
            }),
            Stop::Exception(raised) => Some(Ending {
                title: format!("Exception {} in cycle {}", raised.kind.name(), raised.cycle),
                message: raised.message.clone(),
                culprits: vec![raised.node.index()],
            }),
            Stop::Deadlock(deadlock) => {
                let mut lines = vec![deadlock.reason.as_str()];
                let mut culprits = Vec::new();
                for waiter in &deadlock.chain {
                    lines.push(&waiter.message);
                    culprits.push(waiter.node.index());
                }
                Some(Ending {
                    title: format!("Deadlock in cycle {}", context.cycle()),
                    message: lines.join("\n"),
                    culprits,
                })
            }
        }
    }

    fn into_json(self) -> Value {
        json!({"title": self.title, "message": self.message, "culprits": self.culprits})
    }
}

/// Returns the profile's rows, each with the numbers of the graph's loops that are at its position.
fn loop_table(circuit: &Circuit, rows: &[LoopRow]) -> Vec<Value> {
    let spans = circuit.graph.loops.values().map(|data| data.span);
    let positions: Vec<Position> = spans.map(|span| circuit.sources.position(span)).collect();
    let describe = |row: &LoopRow| {
        let copies = (0..positions.len()).filter(|&copy| positions[copy] == row.position);
        json!({
            "copies": copies.collect::<Value>(),
            "iterations": row.iterations,
            "interval": row.cycles_per_iteration(),
            "limit": row.limit,
        })
    };
    rows.iter().map(describe).collect()
}
