//! A run as one HTML page that needs no network: source, graph and grid, with heat maps and a replay.
//!
//! The page is the files in `page/` and one JSON value, from which its script draws everything. No text of the user's
//! can end that value's element, since it holds no `<`.

mod graph;
mod grid;
mod replay;

use std::path::Path;

use cranelift_entity::EntityRef;
use serde_json::{Value, json};

use super::profile::LoopRow;
use crate::base::source::Position;
use crate::machine::config::Circuit;
use crate::sim::host::{Context, Observation, Stop};

/// How many cycles a report replays.
pub const REPLAY_CYCLES: u64 = 1000;

const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/style.css");
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("page/common.js"),
    include_str!("page/viewport.js"),
    include_str!("page/layout.js"),
    include_str!("page/graph.js"),
    include_str!("page/grid.js"),
    include_str!("page/source.js"),
    include_str!("page/heat.js"),
    include_str!("page/replay.js"),
    include_str!("page/main.js"),
);

/// `input` is the file that was run.
pub fn page(input: &Path, context: &Context, observation: &Observation, stop: &Stop) -> String {
    let circuit = context.circuit();
    let mut files = graph::Files::new(&circuit.sources);
    let routes = circuit.configuration.as_ref().map(grid::Routes::new);
    let profile = super::profile(context);
    let packet_cycles = profile
        .network
        .as_ref()
        .map_or(0, |network| network.latency as u32 + 1);
    let data = json!({
        "title": input.file_name().unwrap_or_default().to_string_lossy(),
        "facts": facts(context, observation),
        "ending": ending(context, stop),
        "observed": observation.cycles,
        "operators": graph::operators(circuit, observation, routes.as_ref(), &mut files),
        "channels": graph::channels(circuit, routes.as_ref(), packet_cycles),
        "loops": graph::loops(circuit, &mut files),
        "files": files.describe(),
        "grid": routes.as_ref().map(grid::Routes::describe),
        "replay": replay::describe(&circuit.graph, observation),
        "profile": loop_rows(circuit, profile.loops),
        "network": profile.network.map(|network| network.to_json()),
    });
    let data = data.to_string().replace('<', "\\u003c");
    // The data goes in last, so that nothing in it is taken for a placeholder.
    PAGE.replace("{{style}}", STYLE)
        .replace("{{script}}", SCRIPT)
        .replace("{{data}}", &data)
}

fn facts(context: &Context, observation: &Observation) -> Vec<(&'static str, Value)> {
    let (circuit, counters) = (context.circuit(), context.counters());
    let (name, grid) = (&circuit.fabric.name, circuit.fabric.grid);
    let fabric = match circuit.configuration {
        Some(_) => format!("{name}, {} × {}", grid.rows, grid.columns),
        None => format!("{name}, unmapped"),
    };
    let mut facts = vec![
        ("Fabric", fabric.into()),
        ("Cycles", counters.cycles.into()),
        ("To configure", counters.configure_cycles.into()),
        ("Operators", circuit.graph.operator_count().into()),
        ("Firings", counters.firings.into()),
        ("Accesses", counters.accesses.into()),
        ("Misses", counters.misses.into()),
    ];
    if observation.cycles < counters.cycles {
        facts.push(("Cycles observed", observation.cycles.into()));
    }
    facts
}

/// What kept the run from finishing, and the operators to blame.
fn ending(context: &Context, stop: &Stop) -> Value {
    let (title, message, culprits) = match stop {
        Stop::Finished => return Value::Null,
        Stop::Paused => (
            format!("Stopped in cycle {}", context.cycle()),
            "the run has not finished".into(),
            vec![],
        ),
        Stop::Exception(raised) => {
            let title = format!("Exception {} in cycle {}", raised.kind.name(), raised.cycle);
            (title, raised.message.clone(), vec![raised.node.index()])
        }
        Stop::Deadlock(deadlock) => {
            let waits = deadlock.chain.iter().map(|waiter| waiter.message.as_str());
            let lines: Vec<&str> = [deadlock.reason.as_str()]
                .into_iter()
                .chain(waits)
                .collect();
            let waiters = deadlock.chain.iter().map(|waiter| waiter.node.index());
            (
                format!("Deadlock in cycle {}", context.cycle()),
                lines.join("\n"),
                waiters.collect(),
            )
        }
    };
    json!({"title": title, "message": message, "culprits": culprits})
}

/// Each with the graph's loops that are copies of it.
fn loop_rows(circuit: &Circuit, rows: Vec<LoopRow>) -> Vec<Value> {
    let positions: Vec<Position> = circuit
        .graph
        .loops
        .values()
        .map(|it| circuit.sources.position(it.span))
        .collect();
    let rows = rows.into_iter().map(|row| {
        let copies: Vec<usize> = (0..positions.len()).filter(|&copy| positions[copy] == row.position).collect();
        let interval = row.cycles_per_iteration();
        json!({"copies": copies, "iterations": row.iterations, "interval": interval, "limit": row.limit})
    });
    rows.collect()
}
