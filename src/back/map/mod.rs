//! Maps a graph onto a fabric: partitions, buffers, places, routes and stages.
//!
//! The graph must have passed `graph::verify`, and the fabric `validate`. The configuration computes what the
//! graph does, which `check` confirms from the settings alone. The same graph, fabric and seed give the same
//! configuration on every machine.

mod assemble;
mod buffers;
mod check;
mod distances;
mod partition;
mod picture;
mod place;
mod resources;
mod route;
mod search;
mod slack;
mod wiring;

use rustc_hash::FxHashMap;

pub use check::check;
pub use picture::picture;
pub use resources::shortage;

use crate::base::source::{Diagnostic, Sources};
use crate::machine::config::{Circuit, Configuration};
use crate::machine::fabric::Fabric;
use crate::machine::graph::throughput::{Accesses, Channel, Model};
use crate::machine::graph::{Graph, Input, Sink};
use crate::machine::operator::Width;
use assemble::Design;

/// Fails with `does-not-fit` or `does-not-route`.
pub fn map(
    graph: &Graph,
    fabric: &Fabric,
    sources: &Sources,
    seed: u64,
) -> Result<Configuration, Diagnostic> {
    resources::check_fit(graph, fabric, sources)?;
    let design = search::search(graph, fabric, seed)
        .map_err(|design| does_not_route(&design, fabric, sources))?;
    Ok(assemble::assemble(design, fabric, sources).on_whole_fabric())
}

fn does_not_route(design: &Design, fabric: &Fabric, sources: &Sources) -> Diagnostic {
    let Design { graph, wiring, .. } = design;
    let bundles = wiring.congested().map(|(_, hop)| hop.bundle);
    let worst = bundles
        .min_by_key(|&bundle| wiring.usage.free(bundle))
        .expect("it is congested");
    let (kind, present) = (
        if worst.width == Width::Bit {
            "bit"
        } else {
            "word"
        },
        fabric.tracks.count(worst.width),
    );
    let needed = i64::from(present) - wiring.usage.free(worst);
    let message = format!(
        "this program cannot be routed on the fabric `{}`: at {} it needs {needed} {kind} tracks one way, of {present}",
        fabric.name, worst.cell
    );
    let spans = wiring
        .congested()
        .filter_map(|(tree, _)| graph.nodes[tree.output.node].debug.span);
    let lines = resources::busiest_lines(spans, sources).into_iter();
    lines
        .fold(
            Diagnostic::error("does-not-route", message),
            |error, (span, _)| {
                error.label(span, "values from this line pass where tracks are short")
            },
        )
        .help(format!(
            "try `--set tracks.{kind}={needed}`, a larger fabric, another `--seed`, or fewer lanes"
        ))
}

/// The circuit with no placement, no routing delay, and all the room that slack matching asks for.
pub fn unmapped(graph: Graph, fabric: Fabric, sources: Sources) -> Circuit {
    let model = Model::new(&graph, &fabric);
    let [hit, miss] =
        [Accesses::Hit, Accesses::Miss].map(|accesses| model.schedule(accesses, |_| 0).balanced());
    let missing = |(at, channel): (usize, &Channel)| {
        (
            channel.sink,
            hit.missing_slots(at).max(miss.missing_slots(at)),
        )
    };
    let missing: FxHashMap<Sink, u32> = model.channels().enumerate().map(missing).collect();
    let mut circuit = Circuit::unplaced(graph, fabric, sources, |sink| {
        missing.get(&sink).copied().unwrap_or(0)
    });
    for (node, data) in &circuit.graph.nodes {
        for (input, port) in data.inputs.iter().zip(0..) {
            if let Input::Channel { first, .. } = input {
                let overflow =
                    (first.len() as u32).saturating_sub(circuit.capacity(Sink { node, port }));
                circuit.elements[node].links[usize::from(port)].extra_slots += overflow;
            }
        }
    }
    circuit
}
