//! Makes one row for each loop of the source, with the figures of all its copies in the graph.
//!
//! A schedule may nest the copies in another order than the source does. The rows keep the source's
//! order. So a row names "the inner loop" only for a loop that is inside it in the source, and the
//! innermost row of a nest has the limit of whichever loop is innermost on the fabric.

use super::counts::{Count, Counts};
use super::limit::{busiest_inner_loop, find_limit};
use super::measured::{MeasuredLoop, Measurements};
use super::wording::{loop_and_place, loop_noun};
use crate::base::source::{Position, SourceLoop, Span};
use crate::machine::graph::Loop;

/// One loop of the source.
pub struct LoopRow {
    pub source: SourceLoop,
    /// See `SourceLoopData::parents`.
    pub parents: Vec<Option<SourceLoop>>,
    pub span: Span,
    pub position: Position,
    pub count: Count,
    /// The word for it: "loop" or "recursion".
    pub noun: &'static str,
    /// The loop that has its operators, if it has no loop of its own on the fabric.
    pub merged_into: Option<SourceLoop>,
    /// The cycles in which any of its hosts, or else the loop that it is merged into, was working.
    pub cycles: u64,
    /// What keeps it from running faster, in words.
    pub limit: String,
}

impl LoopRow {
    /// Returns `None` if there is no iteration, or no time, to share out.
    pub fn cycles_per_iteration(&self) -> Option<f64> {
        let iterations = self.count.iterations.filter(|&it| it > 0)?;
        (self.cycles > 0).then(|| self.cycles as f64 / iterations as f64)
    }
}

/// Returns the rows in the order of the source.
pub fn loop_rows(measurements: &Measurements, counts: &Counts) -> Vec<LoopRow> {
    let mut rows = Vec::new();
    for (source, data) in measurements.map().loops.iter() {
        // A loop that the entry function does not reach has no place.
        if data.parents.is_empty() {
            continue;
        }
        let merged_into = merged_into(measurements, source);
        let mut row = LoopRow {
            source,
            parents: data.parents.clone(),
            span: data.span,
            position: measurements.circuit.sources.position(data.span),
            count: counts.loops[source],
            noun: loop_noun(data),
            merged_into,
            cycles: measurements.observation.source_working[merged_into.unwrap_or(source)],
            limit: String::new(),
        };
        row.limit = limit_of(measurements, &row);
        rows.push(row);
    }
    rows.sort_by_key(|row| row.span);
    rows
}

fn limit_of(measurements: &Measurements, row: &LoopRow) -> String {
    if row.count.iterations == Some(0) {
        return "nothing: it had no iteration".to_owned();
    }
    let copies = measurements.map().copies(row.source);
    let Some(own) = busiest(measurements, &copies) else {
        return limit_without_copy(measurements, row);
    };
    let graph = &measurements.circuit.graph;
    let mut around = graph.nest_of(own.id);
    if let Some(inner) = around.find_map(|id| child_towards(measurements, row.source, id)) {
        return inner_name(measurements, inner);
    }

    // Pass over the loops that are inside this one only on the fabric.
    let mut measured = own;
    while let Some(inner) = busiest_inner_loop(measured)
        && !is_inner_in_source(measurements, row.source, inner)
    {
        measured = measurements.of(inner);
    }
    let inner = busiest_inner_loop(measured);
    let child = inner.and_then(|inner| child_towards(measurements, row.source, inner));
    let child_name = child.map(|child| inner_name(measurements, child));
    // The iterations of a reshaped outer loop are not the source's, so their account says nothing.
    if let Some(name) = &child_name
        && measurements.map().roles[measured.id].weight.is_none()
    {
        return name.clone();
    }
    let mut words = find_limit(measured, child_name, row.cycles_per_iteration());
    if inner.is_none() && measured.source() != Some(row.source) {
        let name = measured.loop_name(measured.id);
        words += &format!("; this is measured in {name}, which is innermost on the fabric");
    }
    words
}

/// Returns the loop that worked longest, of those that worked at all.
fn busiest<'a>(measurements: &'a Measurements, loops: &[Loop]) -> Option<MeasuredLoop<'a>> {
    let measured = loops.iter().map(|&id| measurements.of(id));
    let working = measured.filter(|it| it.working_cycles() > 0);
    working.max_by_key(|it| it.working_cycles())
}

/// Returns the loop that `source` is merged into, if it is dissolved and none of its hosts worked.
fn merged_into(measurements: &Measurements, source: SourceLoop) -> Option<SourceLoop> {
    let map = measurements.map();
    let has_worked = |&id: &SourceLoop| measurements.observation.source_working[id] > 0;
    if !map.loops[source].is_dissolved || has_worked(&source) {
        return None;
    }
    // A function's loops may be fused one way at one call and the other way at another.
    let fusions = std::iter::successors(Some(source), |&id| map.loops[id].fused_into);
    let fusions = fusions.take(map.loops.len());
    fusions.chain(map.loops_around(source)).find(has_worked)
}

/// Returns the limit of a loop that has no copy, or none that has worked.
fn limit_without_copy(measurements: &Measurements, row: &LoopRow) -> String {
    let map = measurements.map();
    if let Some(other) = row.merged_into {
        let name = loop_and_place(measurements.circuit, map, other);
        return format!("the {name}: this loop is merged into that one on the fabric");
    }
    let hosts = map.hosts(&measurements.circuit.graph, row.source);
    let host = busiest(measurements, &hosts);
    match host.and_then(|host| child_towards(measurements, row.source, host.id)) {
        Some(inner) => inner_name(measurements, inner),
        None if map.loops[row.source].is_dissolved => {
            "nothing of its own: it is unrolled or removed".to_owned()
        }
        None => "nothing: it has not worked in these cycles".to_owned(),
    }
}

/// Returns whether a loop of the graph is more than a helper, a tile of `source`, or a loop that
/// the source has around `source`.
fn is_inner_in_source(measurements: &Measurements, source: SourceLoop, id: Loop) -> bool {
    let map = measurements.map();
    let other = map.roles[id].source;
    other.is_some_and(|other| other != source && !map.is_inside(source, other))
}

/// If `id` is a copy of a loop that the source has inside `outer`, returns the loop directly inside
/// `outer` that is or holds that loop.
fn child_towards(measurements: &Measurements, outer: SourceLoop, id: Loop) -> Option<SourceLoop> {
    let map = measurements.map();
    let inner = map.roles[id].source.filter(|&inner| inner != outer)?;
    let mut nest = std::iter::once(inner).chain(map.loops_around(inner));
    nest.find(|&it| it != outer && map.loops[it].parents.contains(&Some(outer)))
}

fn inner_name(measurements: &Measurements, source: SourceLoop) -> String {
    let words = loop_and_place(measurements.circuit, measurements.map(), source);
    format!("the inner {words}")
}
