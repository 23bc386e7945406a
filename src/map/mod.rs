//! Maps a graph onto a fabric: buffers, places, routes and stages.
//!
//! The graph must have passed `graph::verify`, and the fabric `validate`. The configuration computes what the
//! graph does, which `check` confirms from the settings alone. The same graph, fabric and seed give the same
//! configuration on every machine.

mod assemble;
mod buffers;
mod check;
mod picture;
mod place;
mod resources;
mod route;
mod stages;
#[cfg(test)]
mod tests;
mod wiring;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rustc_hash::FxHashMap;

pub use check::check;
pub use picture::picture;
pub use resources::{Shortage, shortage};

use crate::config::{Circuit, Configuration};
use crate::fabric::Fabric;
use crate::graph::throughput::{Accesses, Model};
use crate::graph::{Graph, Input, Sink};
use crate::operator::Width;
use crate::source::{Diagnostic, Sources};
use assemble::Design;
use place::Style;

/// What is tried until the routes fit: whether to add buffers, and how to place. Each gives up some speed.
const ATTEMPTS: [(bool, Style); 4] = [
    (true, Style { timing: 128.0, spacing: 1 }),
    (true, Style { timing: 32.0, spacing: 2 }),
    (false, Style { timing: 0.0, spacing: 3 }),
    (false, Style { timing: 0.0, spacing: 6 }),
];

/// Fails with `does-not-fit` or `does-not-route`.
pub fn map(graph: &Graph, fabric: &Fabric, sources: &Sources, seed: u64) -> Result<Configuration, Diagnostic> {
    resources::check_fit(graph, fabric, sources)?;
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut failures = Vec::new();
    for (with_buffers, style) in ATTEMPTS {
        let buffered = if with_buffers { buffers::insert(graph, fabric) } else { graph.clone() };
        let model = Model::new(&buffered, fabric);
        let placement = place::place(&buffered, fabric, &model, style, &mut random);
        let wiring = route::route(fabric, &model, &placement);
        let mut design = Design { graph: buffered, own_nodes: graph.nodes.len(), places: placement.places, wiring };
        if design.wiring.congested().next().is_none() {
            stages::match_slack(&model, &mut design.wiring);
            return Ok(assemble::assemble(design, fabric, sources));
        }
        failures.push(design);
    }
    let nearest = failures.iter().min_by_key(|design| design.wiring.congested().count());
    Err(does_not_route(nearest.expect("there was an attempt"), fabric, sources))
}

fn does_not_route(design: &Design, fabric: &Fabric, sources: &Sources) -> Diagnostic {
    let Design { graph, wiring, .. } = design;
    let bundles = wiring.congested().map(|(_, hop)| hop.bundle);
    let worst = bundles.min_by_key(|&bundle| wiring.usage.free(bundle)).expect("it is congested");
    let (kind, present) = (if worst.width == Width::Bit { "bit" } else { "word" }, fabric.tracks.count(worst.width));
    let needed = i64::from(present) - wiring.usage.free(worst);
    let message = format!(
        "this program cannot be routed on the fabric `{}`: at {} it needs {needed} {kind} tracks one way, of {present}",
        fabric.name, worst.cell
    );
    let spans = wiring.congested().filter_map(|(tree, _)| graph.nodes[tree.output.node].debug.span);
    let lines = resources::busiest_lines(spans, sources).into_iter();
    lines
        .fold(Diagnostic::error("does-not-route", message), |error, (span, _)| {
            error.label(span, "values from this line pass where tracks are short")
        })
        .help(format!("try `--set tracks.{kind}={needed}`, a larger fabric, another `--seed`, or fewer lanes"))
}

/// The circuit with no placement, no routing delay, and all the room that slack matching asks for.
pub fn unmapped(graph: Graph, fabric: Fabric, sources: Sources) -> Circuit {
    let model = Model::new(&graph, &fabric);
    let [hit, miss] = [Accesses::Hit, Accesses::Miss].map(|accesses| model.schedule(accesses, |_| 0).balanced());
    let missing = |(at, channel): (usize, &crate::graph::throughput::Channel)| {
        (channel.sink, hit.missing_room(at).max(miss.missing_room(at)))
    };
    let missing: FxHashMap<Sink, u32> = model.channels().enumerate().map(missing).collect();
    let mut circuit = Circuit::unplaced(graph, fabric, sources, |sink| missing.get(&sink).copied().unwrap_or(0));
    for (node, data) in &circuit.graph.nodes {
        for (input, port) in data.inputs.iter().zip(0..) {
            if let Input::Channel { first, .. } = input {
                let overflow = (first.len() as u32).saturating_sub(circuit.room(Sink { node, port }));
                circuit.elements[node].links[usize::from(port)].extra_room += overflow;
            }
        }
    }
    circuit
}
