//! Writes a run as one HTML page that needs no network: the source, the graph and the grid, with
//! heat maps and a replay. `docs/report.md` shows it, and `tests/report.rs` uses it in a browser.
//!
//! The page is made of the files in `page/` and one JSON value, from which its scripts draw
//! everything. The modules here build the parts of that value, and `page/types.d.ts` lists them.
//!
//! Invariant: the JSON holds no `<`, so no text of the user's can end the element that it is in.

mod ending;
mod files;
mod graph;
mod grid;
mod network;
mod replay;

use std::path::Path;

use cranelift_entity::EntityRef;
use serde_json::{Value, json};

use super::profile::{LoopPlace, Profile};
use crate::machine::graph::{Phase, WordTypes};
use crate::sim::host::{Context, Observation, Stop};
use ending::Ending;
use files::ShownFiles;
use grid::PlacedGrid;

/// How many cycles a report replays.
pub const REPLAY_CYCLES: u64 = 1000;

const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = concat!(
    include_str!("page/style.css"),
    include_str!("page/drawings.css"),
    include_str!("page/tables.css"),
);
/// The scripts share one scope, and each uses only those before it.
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("page/common.js"),
    include_str!("page/geometry.js"),
    include_str!("page/keyboard.js"),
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
    include_str!("page/loops.js"),
    include_str!("page/network.js"),
    include_str!("page/ranking.js"),
    include_str!("page/details.js"),
    include_str!("page/main.js"),
);

/// The run that a page is about.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The file that was run.
    pub input: &'a Path,
    pub context: &'a Context,
    pub observation: &'a Observation,
    pub profile: &'a Profile,
    pub stop: &'a Stop,
    /// A text such as `n = 3` for each argument, as it was in the first cycle that was observed.
    pub arguments: &'a [String],
    /// Such a text for the result and for each `mut` array, if the run has finished.
    pub results: &'a [String],
}

pub fn page(subject: &Subject) -> String {
    let data = page_data(subject);
    let data = data.to_string().replace('<', "\\u003c");
    // The data goes in last, so that nothing in it is taken for a placeholder.
    PAGE.replace("{{style}}", STYLE)
        .replace("{{script}}", SCRIPT)
        .replace("{{data}}", &data)
}

/// Returns the value that the scripts know as `data`.
fn page_data(subject: &Subject) -> Value {
    let Subject {
        input,
        context,
        observation,
        profile,
        stop,
        arguments,
        results,
    } = *subject;
    let circuit = context.circuit();
    let types = WordTypes::infer([&circuit.graph].into_iter());
    let types = &types[Phase::FIRST];
    let grid = circuit.configuration.as_ref().map(PlacedGrid::new);
    // The replay draws every packet as taking a little more than the mean latency.
    let packet_cycles = match &profile.network {
        Some(network) => network.latency as u32 + 1,
        None => 0,
    };
    // The operators and the loops add the files that they point into.
    let mut files = ShownFiles::new(&circuit.sources);
    let operators = graph::operators(circuit, observation, types, grid.as_ref(), &mut files);
    let loops = graph::loops(circuit, &mut files);
    let places = profile.outline.iter();
    let rows: Value = places
        .map(|place| loop_row(profile, place, &mut files))
        .collect();
    json!({
        "title": input.file_name().unwrap_or_default().to_string_lossy(),
        "facts": facts(context, observation),
        "ending": Ending::of(context, stop),
        "arguments": arguments,
        "results": results,
        "firstObserved": observation.first_cycle,
        "observed": observation.cycles,
        "operators": operators,
        "channels": graph::channels(circuit, grid.as_ref(), packet_cycles),
        "loops": loops,
        "files": files.to_json(),
        "grid": grid.as_ref().map(PlacedGrid::to_json),
        "replay": replay::replay(context, observation, stop, types),
        "profile": rows,
        "uncounted": profile.why_uncounted,
        "network": profile.network.as_ref().map(|network| network.to_json()),
        "links": network::links(context, observation),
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
    let mut facts = Vec::new();
    let nodes = context.nodes().count();
    if context.cluster().is_some() {
        facts.push(json!(["Showing", format!("node 0 of {nodes}")]));
    }
    // The panes show node 0, but the counters add up all nodes.
    let scope = if nodes > 1 { ", all nodes" } else { "" };
    facts.extend([
        json!(["Fabric", fabric]),
        json!(["Cycles", counters.cycles]),
        json!(["To configure", counters.configure_cycles]),
        json!(["Operators", circuit.graph.operator_count()]),
        json!([format!("Firings{scope}"), counters.firings]),
        json!([format!("Accesses{scope}"), counters.accesses]),
        json!([format!("Misses{scope}"), counters.misses]),
    ]);
    if observation.cycles < counters.cycles {
        facts.push(json!(["Cycles observed", observation.cycles]));
    }
    facts
}

fn loop_row(profile: &Profile, place: &LoopPlace, files: &mut ShownFiles) -> Value {
    let row = &profile.loops[place.row];
    let places = profile.outline.iter().filter(|it| it.row == place.row);
    json!({
        "at": files.locate(row.span),
        "depth": place.depth,
        "hosts": place.hosts.iter().map(|host| host.index()).collect::<Value>(),
        "shared": places.count() > 1,
        "iterations": row.count.iterations,
        "interval": row.cycles_per_iteration(),
        "limit": row.limit,
    })
}
