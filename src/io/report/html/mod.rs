//! Writes a run as one HTML page that needs no network: the source, the graph and the grid, with
//! heat maps and a replay. `docs/report.md` shows it, and `tests/report.rs` uses it in a browser.
//!
//! The page is made of the files in `page/` and one JSON value, from which its scripts draw
//! everything. The modules here build the parts of that value, and `page/types.d.ts` lists them.
//!
//! Invariant: the JSON holds no `<`, so no text of the user's can end the element that it is in.

mod columns;
mod ending;
mod files;
mod graph;
mod grid;
mod network;
mod replay;
mod timeline;

use std::path::Path;

use cranelift_entity::EntityRef;
use serde_json::{Value, json};

use super::profile::{LoopPlace, PhaseLoop, Profile};
use crate::machine::graph::{Phase, WordTypes};
use crate::sim::host::{Context, Observation, Stop};
use ending::Ending;
use files::ShownFiles;
use grid::PlacedGrid;
pub use replay::{REPLAY_CYCLES, replay_plan};

const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = concat!(
    include_str!("page/style.css"),
    include_str!("page/drawings.css"),
    include_str!("page/tables.css"),
    include_str!("page/phases.css"),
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
    include_str!("page/phases.js"),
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
    let executable = context.executable();
    // The phases and the loops add the files that they point into.
    let mut files = ShownFiles::new(&executable.first().sources);
    let types = WordTypes::infer(executable.circuits().map(|it| &it.graph));
    let phases: Value = types
        .iter()
        .map(|(phase, types)| phase_data(subject, phase, types, &mut files))
        .collect();
    let places = profile.outline.iter();
    let rows: Value = places
        .map(|place| loop_row(subject, place, &mut files))
        .collect();
    let ending = Ending::of(context, stop);
    let first_shown = match &ending {
        Some(ending) if *stop != Stop::Paused => ending.phase,
        _ => timeline::phase_to_show(observation).as_u32(),
    };
    json!({
        "title": input.file_name().unwrap_or_default().to_string_lossy(),
        "facts": facts(context, observation),
        "ending": ending,
        "arguments": arguments,
        "results": results,
        "firstObserved": observation.first_cycle,
        "observed": observation.cycles,
        "phases": phases,
        "firstShown": first_shown,
        "timeline": executable.is_phased().then(|| timeline::timeline(observation)),
        "limit": profile.limit,
        "files": files.to_json(),
        "profile": rows,
        "uncounted": profile.why_uncounted,
        "network": profile.network.as_ref().map(|network| network.to_json()),
    })
}

/// Returns all that the page draws anew for each phase.
fn phase_data(subject: &Subject, phase: Phase, types: &WordTypes, files: &mut ShownFiles) -> Value {
    let Subject {
        context,
        observation,
        profile,
        stop,
        ..
    } = *subject;
    let circuit = &context.executable().phases[phase];
    let observed = &observation.phases[phase];
    let grid = circuit.configuration.as_ref().map(PlacedGrid::new);
    // The replay draws every packet as taking a little more than the mean latency.
    let packet_cycles = match &profile.network {
        Some(network) => network.latency as u32 + 1,
        None => 0,
    };
    json!({
        "operators": graph::operators(circuit, observed, types, grid.as_ref(), files),
        "channels": graph::channels(circuit, grid.as_ref(), packet_cycles),
        "loops": graph::loops(circuit, files),
        "at": circuit.graph.main_span().map(|span| files.locate(span)),
        "operatorCount": circuit.graph.operator_count(),
        "runs": observed.runs,
        "cycles": observed.time.cycles,
        "configuring": observed.time.configuring,
        "grid": grid.as_ref().map(PlacedGrid::to_json),
        "replay": replay::replay(context, observation, phase, stop, types),
        "links": network::links(context, circuit, observed),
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
    ]);
    let executable = context.executable();
    if executable.is_phased() {
        facts.push(json!(["Phases", executable.phases.len()]));
        facts.push(json!(["To change phase", observation.reconfiguring]));
    }
    facts.extend([
        json!(["Operators", executable.operator_count()]),
        json!([format!("Firings{scope}"), counters.firings]),
        json!([format!("Accesses{scope}"), counters.accesses]),
        json!([format!("Misses{scope}"), counters.misses]),
    ]);
    if observation.cycles < counters.cycles {
        facts.push(json!(["Cycles observed", observation.cycles]));
    }
    facts
}

fn loop_row(subject: &Subject, place: &LoopPlace, files: &mut ShownFiles) -> Value {
    let profile = subject.profile;
    let working = |host: &&PhaseLoop| subject.observation.phases[host.phase].loops[host.id].working;
    let host_json =
        |host: &PhaseLoop| json!({"phase": host.phase.index(), "loop": host.id.index()});
    let row = &profile.loops[place.row];
    let places = profile.outline.iter().filter(|it| it.row == place.row);
    json!({
        "at": files.locate(row.span),
        "depth": place.depth,
        "hosts": place.hosts.iter().map(host_json).collect::<Value>(),
        "busiestPhase": place.hosts.iter().max_by_key(working).map(|host| host.phase.index()),
        "shared": places.count() > 1,
        "iterations": row.count.iterations,
        "interval": row.cycles_per_iteration(),
        "limit": row.limit,
        "inVain": row.in_vain.words(),
        "queues": row.queues.as_ref().map(|queues| queues.lines()),
    })
}
