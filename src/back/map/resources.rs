//! Counts what a graph needs of a fabric, without placing it.
//!
//! A graph with no `shortage` can always be placed. Whether it can be routed is found only by trying.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use crate::base::source::{Diagnostic, Sources, Span};
use crate::machine::fabric::Fabric;
use crate::machine::graph::{Graph, Input, Node, Storage};
use crate::machine::operator::{Class, Operator, Width};

const LINES_SHOWN: usize = 3;

/// Sites that a graph needs more of than there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortage {
    /// One class, or the two that share the steering operators.
    pub classes: &'static [Class],
    pub needed: usize,
    pub present: usize,
}

/// The nodes that take a site each. The first operator of a scratchpad stands for the others.
fn occupants(graph: &Graph) -> impl Iterator<Item = Node> {
    let mut seen: SecondaryMap<Storage, bool> = SecondaryMap::new();
    let mut is_first = move |storage: Storage| !std::mem::replace(&mut seen[storage], true);
    graph
        .nodes
        .iter()
        .filter(move |(_, data)| data.scratchpad.is_none_or(&mut is_first))
        .map(|(node, _)| node)
}

/// The occupants that can sit in no other class.
pub fn confined_to(graph: &Graph, classes: &[Class]) -> impl Iterator<Item = Node> {
    occupants(graph).filter(|&node| {
        graph.nodes[node]
            .operator
            .classes()
            .iter()
            .all(|class| classes.contains(class))
    })
}

/// How many sites of these classes a graph needs.
pub fn demand(graph: &Graph, classes: &[Class]) -> usize {
    confined_to(graph, classes).count()
}

/// The sets of classes that some operator is confined to.
pub const POOLS: [&[Class]; 6] = {
    use Class::*;
    [
        &[Integer],
        &[Control, Integer],
        &[Multiplier],
        &[Float],
        &[Storage],
        &[Port],
    ]
};

fn shortages(graph: &Graph, fabric: &Fabric) -> Vec<Shortage> {
    let count = |classes: &'static [Class]| {
        let present = classes.iter().map(|&class| fabric.count(class)).sum();
        Shortage {
            classes,
            needed: demand(graph, classes),
            present,
        }
    };
    let mut short: Vec<Shortage> = POOLS
        .into_iter()
        .map(count)
        .filter(|it| it.needed > it.present)
        .collect();
    short.sort_by(|a, b| (b.needed * a.present).cmp(&(a.needed * b.present)));
    short
}

/// The resource that is shortest in proportion, if any is short.
pub fn shortage(graph: &Graph, fabric: &Fabric) -> Option<Shortage> {
    shortages(graph, fabric).first().copied()
}

/// Refuses a graph that needs more sites than there are, or more of one site than it has.
pub fn check_fit(graph: &Graph, fabric: &Fabric, sources: &Sources) -> Result<(), Diagnostic> {
    if let Some(worst) = shortage(graph, fabric) {
        return Err(explain(graph, fabric, sources, worst));
    }
    let mut hosted: SecondaryMap<Storage, u32> = SecondaryMap::new();
    for (node, data) in &graph.nodes {
        let mut sizes = vec![];
        if let Operator::Buffer(_, slots) = data.operator {
            sizes.push((
                "slots in a buffer",
                u64::from(slots),
                fabric.storage.buffer_tokens,
                "storage.buffer_tokens",
            ));
        }
        if let Some(storage) = data.scratchpad {
            hosted[storage] += 1;
            let (held, pe) = (&graph.storages[storage], fabric.storage);
            let bytes = held
                .capacity
                .unwrap_or(0)
                .saturating_mul(held.element.bytes() as u64);
            sizes.push((
                "bytes in a scratchpad",
                bytes,
                pe.scratchpad_bytes,
                "storage.scratchpad_bytes",
            ));
            let key = "storage.scratchpad_operators";
            sizes.push((
                "operators on a scratchpad",
                u64::from(hosted[storage]),
                pe.scratchpad_operators,
                key,
            ));
        }
        sizes.extend(first_token_sizes(graph, fabric, node));
        if let Some((what, needed, present, key)) =
            sizes.into_iter().find(|size| size.1 > u64::from(size.2))
        {
            let error = does_not_fit(fabric, what, needed, u64::from(present))
                .help(format!("raise `{key}`"));
            return Err(data
                .debug
                .span
                .into_iter()
                .fold(error, |error, span| error.label(span, "needed here")));
        }
    }
    Ok(())
}

/// What is counted, how many are needed, how many there are, and the key that sets that.
type Size = (&'static str, u64, u32, &'static str);

fn first_token_sizes(graph: &Graph, fabric: &Fabric, node: Node) -> impl Iterator<Item = Size> {
    let consumer = graph.nodes[node].operator;
    graph.nodes[node].inputs.iter().filter_map(move |input| {
        let Input::Channel { from, first } = input else {
            return None;
        };
        let (room, width) = match *from {
            Some(from) => (
                fabric.channel_capacity(graph.nodes[from.node].operator, from.port, consumer, 0),
                graph.width(from),
            ),
            None => (fabric.queue(consumer, Width::Word), Width::Word),
        };
        let key = if width == Width::Bit {
            "queues.bit"
        } else {
            "queues.word"
        };
        Some((
            "slots for a channel's first tokens",
            first.len() as u64,
            room,
            key,
        ))
    })
}

fn does_not_fit(fabric: &Fabric, what: &str, needed: u64, present: u64) -> Diagnostic {
    let message = format!(
        "this program does not fit the fabric `{}`: it needs {needed} {what} and there are {present}, {} too few",
        fabric.name,
        needed - present
    );
    Diagnostic::error("does-not-fit", message)
}

fn name(classes: &[Class]) -> &'static str {
    if let [class] = classes {
        class.description()
    } else {
        "control or integer PEs"
    }
}

fn explain(graph: &Graph, fabric: &Fabric, sources: &Sources, worst: Shortage) -> Diagnostic {
    let what = name(worst.classes);
    let mut error = does_not_fit(fabric, what, worst.needed as u64, worst.present as u64);
    let spans = confined_to(graph, worst.classes).filter_map(|node| graph.nodes[node].debug.span);
    for (span, count) in busiest_lines(spans, sources) {
        error = error.label(
            span,
            format!("this line uses {count} of the {} {what}", worst.needed),
        );
    }
    for other in shortages(graph, fabric)
        .into_iter()
        .filter(|other| *other != worst)
    {
        error = error.help(format!(
            "it also needs {} {}, of {}",
            other.needed,
            name(other.classes),
            other.present
        ));
    }
    let has_room = |name: &&str| {
        Fabric::built_in(name).is_some_and(|larger| shortage(graph, &larger).is_none())
    };
    let larger = match Fabric::names()
        .filter(|&name| name != fabric.name)
        .find(has_room)
    {
        Some(name) => format!("use `--fabric {name}`, which has enough"),
        None if worst.classes == [Class::Port] => "raise `memory.ports`".to_owned(),
        None => "raise `grid.rows` and `grid.columns`".to_owned(),
    };
    error.help(format!(
        "ask for fewer lanes or less unrolling, or {larger}"
    ))
}

/// The lines with most of `spans`: the first span on each, and their number.
pub fn busiest_lines(spans: impl Iterator<Item = Span>, sources: &Sources) -> Vec<(Span, usize)> {
    let mut lines = BTreeMap::new();
    for span in spans {
        let line_start = sources.text(span.file)[..sources.range(span).start].rfind('\n');
        let (first, count) = lines.entry((span.file, line_start)).or_insert((span, 0));
        (*first, *count) = (span.min(*first), *count + 1);
    }
    let mut lines: Vec<(Span, usize)> = lines.into_values().collect();
    lines.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    lines.truncate(LINES_SHOWN);
    lines
}
