//! Makes one row for each loop of the source, with the figures of all its copies in all phases.
//!
//! A schedule may nest the copies in another order than the source does. The rows keep the source's
//! order. So a row names "the inner loop" only for a loop that is inside it in the source, and the
//! innermost row of a nest has the limit of whichever loop is innermost on the fabric.

use super::counts::{Count, Counts};
use super::in_vain::InVain;
use super::limit::{busiest_inner_loop, find_limit};
use super::measured::{MeasuredLoop, Measurements, is_at_least_half};
use super::queues::QueueFigures;
use super::wording::{loop_and_place, loop_noun, percent};
use crate::base::source::{Position, SourceLoop, Span};
use crate::machine::graph::Phase;

/// One loop of the source.
pub struct LoopRow {
    pub source: SourceLoop,
    /// See `SourceLoopData::parents`.
    pub parents: Vec<Option<SourceLoop>>,
    pub span: Span,
    pub position: Position,
    pub count: Count,
    /// What its own copies did in vain, without the loops inside them.
    pub in_vain: InVain,
    /// The word for it: "loop" or "recursion".
    pub noun: &'static str,
    /// The loop that has its operators, if it has no loop of its own on the fabric.
    pub merged_into: Option<SourceLoop>,
    /// The cycles in which any of its hosts, or else the loop that it is merged into, was working.
    /// A loop that is cut into phases has all the cycles of those phases.
    pub cycles: u64,
    /// The phases in which it spent those cycles.
    pub phases: Vec<Phase>,
    /// What keeps it from running faster, in words.
    pub limit: String,
    pub queues: Option<QueueFigures>,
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
            position: measurements.executable.first().sources.position(data.span),
            count: counts.loops[source],
            in_vain: InVain::of(measurements.copies(source).flat_map(MeasuredLoop::usages)),
            noun: loop_noun(data),
            merged_into,
            cycles: measurements.cycles_of(merged_into.unwrap_or(source)),
            phases: working_phases(measurements, merged_into.unwrap_or(source)),
            limit: String::new(),
            queues: QueueFigures::of(measurements.copies(source)),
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
    let Some(cut) = measurements.cut(row.source) else {
        return limit_within_phases(measurements, row);
    };
    let words = format!(
        "it is cut into phases, and {} of their cycles go into configuring them",
        percent(cut.time.configuring, cut.time.cycles)
    );
    if let Some(inner) = longest_cut_child(measurements, row) {
        let name = loop_and_place(measurements.executable.first(), measurements.map(), inner);
        return format!("the inner {name}; {words}");
    }
    let in_loops = measurements.observation.source_working[row.source];
    if is_at_least_half(in_loops, cut.time.cycles) {
        format!("{}; {words}", limit_within_phases(measurements, row))
    } else {
        format!("the changes of phase: {words}")
    }
}

/// Returns a loop directly inside this one that is cut into phases too, and has half of its cycles.
fn longest_cut_child(measurements: &Measurements, row: &LoopRow) -> Option<SourceLoop> {
    let loops = &measurements.map().loops;
    let is_child =
        |&id: &SourceLoop| id != row.source && loops[id].parents.contains(&Some(row.source));
    let cut_children = loops
        .keys()
        .filter(is_child)
        .filter(|&id| measurements.cut(id).is_some());
    let longest = cut_children.max_by_key(|&id| measurements.cycles_of(id))?;
    is_at_least_half(measurements.cycles_of(longest), row.cycles).then_some(longest)
}

fn limit_within_phases(measurements: &Measurements, row: &LoopRow) -> String {
    let Some(own) = busiest(measurements.copies(row.source)) else {
        return limit_without_copy(measurements, row);
    };
    let nest = own.circuit.graph.nest_of(own.id);
    let mut around = nest.map(|id| measurements.beside(own, id));
    if let Some(inner) = around.find_map(|it| child_towards(row.source, it)) {
        return inner_name(own, inner);
    }

    // Pass over the loops that are inside this one only on the fabric.
    let busiest_inside = |outer| Some(measurements.beside(outer, busiest_inner_loop(outer)?));
    let mut measured = own;
    while let Some(inner) = busiest_inside(measured)
        && !is_inner_in_source(row.source, inner)
    {
        measured = inner;
    }
    let inner = busiest_inside(measured);
    let child = inner.and_then(|inner| child_towards(row.source, inner));
    let child_name = child.map(|child| inner_name(measured, child));
    // The iterations of a reshaped outer loop are not the source's, so their account says nothing.
    if let Some(name) = &child_name
        && measured.weight().is_none()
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
fn busiest<'a>(loops: impl Iterator<Item = MeasuredLoop<'a>>) -> Option<MeasuredLoop<'a>> {
    let working = loops.filter(|it| it.working_cycles() > 0);
    working.max_by_key(|it| it.working_cycles())
}

/// Returns the loop that `source` is merged into, if it is dissolved and none of its hosts worked.
fn merged_into(measurements: &Measurements, source: SourceLoop) -> Option<SourceLoop> {
    let map = measurements.map();
    let has_worked = |&id: &SourceLoop| measurements.cycles_of(id) > 0;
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
        let name = loop_and_place(measurements.executable.first(), map, other);
        return format!("the {name}: this loop is merged into that one on the fabric");
    }
    let host = busiest(measurements.hosts(row.source));
    match host.and_then(|host| Some(inner_name(host, child_towards(row.source, host)?))) {
        Some(name) => name,
        None if map.loops[row.source].is_dissolved => {
            "nothing of its own: it is unrolled or removed".to_owned()
        }
        None => "nothing: it has not worked in these cycles".to_owned(),
    }
}

/// Returns whether a loop of the graph is more than a helper, a tile of `source`, or a loop that
/// the source has around `source`.
fn is_inner_in_source(source: SourceLoop, measured: MeasuredLoop) -> bool {
    let map = &measured.observation.source_map;
    let other = measured.source();
    other.is_some_and(|other| other != source && !map.is_inside(source, other))
}

/// If `copy` is a copy of a loop that the source has inside `outer`, returns the loop directly
/// inside `outer` that is or holds that loop.
fn child_towards(outer: SourceLoop, copy: MeasuredLoop) -> Option<SourceLoop> {
    let map = &copy.observation.source_map;
    let inner = copy.source().filter(|&inner| inner != outer)?;
    let mut nest = std::iter::once(inner).chain(map.loops_around(inner));
    nest.find(|&it| it != outer && map.loops[it].parents.contains(&Some(outer)))
}

/// Names `source` for a sentence about `measured`.
fn inner_name(measured: MeasuredLoop, source: SourceLoop) -> String {
    let words = loop_and_place(measured.circuit, &measured.observation.source_map, source);
    format!("the inner {words}")
}

/// Returns the phases in which a host of `source` has worked or into which it is cut, in
/// ascending order.
fn working_phases(measurements: &Measurements, source: SourceLoop) -> Vec<Phase> {
    let hosts = measurements.hosts(source);
    let working = hosts.filter(|host| host.working_cycles() > 0);
    let mut phases: Vec<Phase> = working.map(|host| host.phase).collect();
    phases.extend(measurements.cut(source).unwrap_or_default().phases);
    phases.sort_unstable();
    phases.dedup();
    phases
}
