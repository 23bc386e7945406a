//! The two ways in which mapping fails: `does-not-fit` and `does-not-route`.
//!
//! Each error gives the numbers, points at the source lines that are most to blame, and suggests a
//! change to the fabric. Only the caller knows the program and its flags, so it adds the advice on
//! those. `check_fit` runs before every other step, and those steps rely on it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use super::design::Design;
use super::queue_tiles::pack_queues;
use super::resources::{Shortage, confined_to, shortage, shortages};
use crate::base::source::{Diagnostic, Sources, Span};
use crate::machine::fabric::Fabric;
use crate::machine::graph::{Graph, Input, NodeData, Storage, StorageData};
use crate::machine::operator::{Class, Width};

const MAX_LINES_SHOWN: usize = 3;

/// What one operator needs of the site that it will run on.
struct Requirement {
    /// What is counted, as the message names it.
    what: &'static str,
    needed: u64,
    present: u32,
    /// The key of a fabric file that raises `present`.
    key: &'static str,
}

/// Refuses a graph that needs more sites than the fabric has, or more of one site than it offers.
pub fn check_fit(graph: &Graph, fabric: &Fabric, sources: &Sources) -> Result<(), Diagnostic> {
    if let [worst, others @ ..] = &shortages(graph, fabric)[..] {
        return Err(too_few_sites(graph, fabric, sources, worst, others));
    }
    let mut operators_on: SecondaryMap<Storage, u32> = SecondaryMap::new();
    for data in graph.nodes.values() {
        let mut requirements = Vec::new();
        if let Some(slots) = data.operator.describe().queue_slots {
            requirements.push(Requirement {
                what: "slots in a buffer",
                needed: u64::from(slots),
                present: fabric.storage.buffer_tokens,
                key: "storage.buffer_tokens",
            });
        }
        if let Some(storage) = data.scratchpad {
            operators_on[storage] += 1;
            let contents = &graph.storages[storage];
            requirements.extend(for_scratchpad(fabric, contents, operators_on[storage]));
        }
        requirements.extend(for_first_tokens(graph, fabric, data));

        let is_unmet = |it: &&Requirement| it.needed > u64::from(it.present);
        if let Some(unmet) = requirements.iter().find(is_unmet) {
            return Err(site_too_small(fabric, unmet, data.debug.span));
        }
    }
    check_queues_fit_tiles(graph, fabric)
}

/// Refuses a graph whose load-store queues cannot each have all their ports in one tile.
fn check_queues_fit_tiles(graph: &Graph, fabric: &Fabric) -> Result<(), Diagnostic> {
    let queues = graph.load_store_queues();
    let Err(queue) = pack_queues(&queues, fabric) else {
        return Ok(());
    };
    let message = format!(
        "this program does not fit the fabric `{}`: load-store queue {} needs {} memory ports in \
         one tile, and no tile has so many left of its {}",
        fabric.name,
        queue.number,
        queue.operators().count(),
        fabric.ports_per_tile()
    );
    let mut error = Diagnostic::error("does-not-fit", message);
    if let Some(span) = graph.nodes[queue.members[0].node].debug.span {
        error = error.label(span, "the first access of that queue");
    }
    Err(error.help("raise `memory.ports`, or use fewer tiles"))
}

/// Returns what a scratchpad with this many operators needs of its storage PE.
fn for_scratchpad(fabric: &Fabric, storage: &StorageData, operators: u32) -> [Requirement; 2] {
    let elements = storage.capacity.unwrap_or(0);
    [
        Requirement {
            what: "bytes in a scratchpad",
            needed: elements.saturating_mul(storage.element.bytes() as u64),
            present: fabric.storage.scratchpad_bytes,
            key: "storage.scratchpad_bytes",
        },
        Requirement {
            what: "operators on a scratchpad",
            needed: u64::from(operators),
            present: fabric.storage.scratchpad_operators,
            key: "storage.scratchpad_operators",
        },
    ]
}

/// Returns the slots that each of a node's channels needs for the tokens that it starts with.
fn for_first_tokens(graph: &Graph, fabric: &Fabric, consumer: &NodeData) -> Vec<Requirement> {
    // A short route has no stages, so the tokens must fit without any.
    let stages = 0;
    let mut requirements = Vec::new();
    for input in &consumer.inputs {
        let Input::Channel { from, first } = input else {
            continue;
        };
        let width = from.map_or(Width::Word, |from| graph.width(from));
        let capacity = match from {
            Some(from) => {
                let producer = graph.nodes[from.node].operator;
                fabric.channel_capacity(producer, from.port, consumer.operator, stages)
            }
            None => fabric.queue(consumer.operator, width),
        };
        requirements.push(Requirement {
            what: "slots for a channel's first tokens",
            needed: first.len() as u64,
            present: capacity,
            key: match width {
                Width::Bit => "queues.bit",
                Width::Word => "queues.word",
            },
        });
    }
    requirements
}

fn does_not_fit(fabric: &Fabric, what: &str, needed: u64, present: u64) -> Diagnostic {
    let message = format!(
        "this program does not fit the fabric `{}`: \
         it needs {needed} {what} and there are {present}, {} too few",
        fabric.name,
        needed - present
    );
    Diagnostic::error("does-not-fit", message)
}

fn site_too_small(fabric: &Fabric, unmet: &Requirement, span: Option<Span>) -> Diagnostic {
    let mut error = does_not_fit(fabric, unmet.what, unmet.needed, u64::from(unmet.present));
    if let Some(span) = span {
        error = error.label(span, "needed here");
    }
    error.help(format!("raise `{}`", unmet.key))
}

fn too_few_sites(
    graph: &Graph,
    fabric: &Fabric,
    sources: &Sources,
    worst: &Shortage,
    others: &[Shortage],
) -> Diagnostic {
    let what = worst.pool.description();
    let mut error = does_not_fit(fabric, what, worst.needed as u64, worst.present as u64);
    let users = confined_to(graph, worst.pool).into_iter();
    let spans = users.filter_map(|node| graph.nodes[node].debug.span);
    for SourceLine { first_span, count } in busiest_lines(spans, sources) {
        let text = format!("this line uses {count} of the {} {what}", worst.needed);
        error = error.label(first_span, text);
    }
    for other in others {
        let what = other.pool.description();
        let help = format!(
            "it also needs {} {what}, of {}",
            other.needed, other.present
        );
        error = error.help(help);
    }
    error.help(suggest_larger_fabric(graph, fabric, worst))
}

fn suggest_larger_fabric(graph: &Graph, fabric: &Fabric, worst: &Shortage) -> String {
    let enlarge = suggest_keys(fabric, worst);
    let is_large_enough = |name: &&str| {
        Fabric::built_in(name).is_some_and(|it| {
            shortage(graph, &it).is_none() && check_queues_fit_tiles(graph, &it).is_ok()
        })
    };
    // Another `--fabric` would still be changed by the same `--set`, or lack the privileged rows.
    let is_built_in = Fabric::built_in(&fabric.name).as_ref() == Some(fabric);
    match Fabric::names().find(is_large_enough) {
        Some(name) if is_built_in => format!("use `--fabric {name}`, which has enough"),
        _ => enlarge,
    }
}

/// Names the keys that give the fabric more of the sites that are short.
fn suggest_keys(fabric: &Fabric, worst: &Shortage) -> String {
    let Some(&class) = worst.pool.classes().last() else {
        return "raise `load_store_queues.count`".to_owned();
    };
    let (key, share) = match class {
        Class::Control => ("pes.control", fabric.pes.control),
        Class::Integer => ("pes.integer", fabric.pes.integer),
        Class::Multiplier => ("pes.multiplier", fabric.pes.multiplier),
        Class::Float => ("pes.float", fabric.pes.float),
        Class::Storage => ("pes.storage", fabric.pes.storage),
        Class::Port => {
            let ports = fabric.part.as_ref().map(|part| part.whole.memory.ports);
            ("memory.ports", ports.unwrap_or(fabric.memory.ports))
        }
    };
    match &fabric.part {
        _ if share == 0 => format!("raise `{key}`, which is 0"),
        Some(part) if part.is_privileged => format!("raise `privileged.rows` or `{key}`"),
        Some(_) => format!("lower `privileged.rows`, or raise `{key}`"),
        None if class == Class::Port => format!("raise `{key}`"),
        None => format!("raise `grid.rows` and `grid.columns`, or the share `{key}`"),
    }
}

/// Describes the most overused bundle of tracks in a design, which must be congested.
pub fn does_not_route(design: &Design, fabric: &Fabric, sources: &Sources) -> Diagnostic {
    let Design { graph, wiring, .. } = design;
    let overused = wiring.congested_hops().map(|(_, hop)| hop.step.bundle);
    let worst = overused
        .min_by_key(|&bundle| wiring.usage.free(bundle))
        .expect("the design is congested");
    let kind = match worst.width {
        Width::Bit => "bit",
        Width::Word => "word",
    };
    let present = fabric.tracks.count(worst.width);
    let needed = i64::from(present) - wiring.usage.free(worst);
    let message = format!(
        "this program cannot be routed on the fabric `{}`: \
         at {} it needs {needed} {kind} tracks one way, of {present}",
        fabric.name, worst.cell
    );

    let mut error = Diagnostic::error("does-not-route", message);
    let producers = wiring.congested_hops().map(|(tree, _)| tree.output.node);
    let spans = producers.filter_map(|node| graph.nodes[node].debug.span);
    for line in busiest_lines(spans, sources) {
        let text = "values from this line pass where tracks are short";
        error = error.label(line.first_span, text);
    }
    error.help(format!(
        "try `--set tracks.{kind}={needed}`, a larger grid, or another `--seed`"
    ))
}

/// A tally of the spans that start on one line of the source.
struct SourceLine {
    first_span: Span,
    count: usize,
}

/// Returns the few lines on which most of the spans start, the busiest first.
fn busiest_lines(spans: impl Iterator<Item = Span>, sources: &Sources) -> Vec<SourceLine> {
    let mut lines = BTreeMap::new();
    for span in spans {
        let text_before = &sources.text(span.file)[..sources.range(span).start];
        let line_start = text_before.rfind('\n');
        let line = lines.entry((span.file, line_start)).or_insert(SourceLine {
            first_span: span,
            count: 0,
        });
        line.first_span = line.first_span.min(span);
        line.count += 1;
    }
    let mut lines: Vec<SourceLine> = lines.into_values().collect();
    lines.sort_by_key(|line| Reverse(line.count));
    lines.truncate(MAX_LINES_SHOWN);
    lines
}
