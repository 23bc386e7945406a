//! Lists the rows of a profile as the source nests them, each loop under the loop that runs it.

use super::loops::LoopRow;
use super::measured::{MeasuredLoop, Measurements, PhaseLoop};
use crate::base::source::SourceLoop;
use crate::machine::graph::Loop;

/// Functions that call each other from several loops can have very many places. After so many, a
/// loop is listed only once.
const MOST_PLACES: usize = 1000;

/// One place of a loop. A function's loop has a place under each loop that calls the function.
pub struct LoopPlace {
    /// A position in `Profile::loops`.
    pub row: usize,
    pub depth: usize,
    /// A loop around it here had no iteration.
    pub is_skipped: bool,
    /// The loops of the graphs that do its work at this place.
    pub hosts: Vec<PhaseLoop>,
}

/// A row that is still to be listed.
struct Pending {
    row: usize,
    /// The places that it is inside, from the outermost.
    path: Vec<usize>,
}

pub fn outline(measurements: &Measurements, rows: &[LoopRow]) -> Vec<LoopPlace> {
    let map = measurements.map();
    let mut places: Vec<LoopPlace> = Vec::new();
    let mut pending: Vec<Pending> = Vec::new();
    let children = |parent: Option<SourceLoop>| {
        let is_child = move |&row: &usize| map.loops[rows[row].source].parents.contains(&parent);
        (0..rows.len()).rev().filter(is_child)
    };
    pending.extend(children(None).map(|row| Pending {
        row,
        path: Vec::new(),
    }));
    while let Some(Pending { row, mut path }) = pending.pop() {
        let is_in_itself = path.iter().any(|&place| places[place].row == row);
        let is_repeat = places.len() >= MOST_PLACES && places.iter().any(|it| it.row == row);
        if is_in_itself || is_repeat {
            continue;
        }
        let source = rows[row].source;
        let parent = path.last().map(|&place| &places[place]);
        let hosts = hosts_under(measurements, &rows[row], parent);
        let depth = path.len();
        let has_none = |place: &LoopPlace| rows[place.row].count.iterations == Some(0);
        let is_skipped = parent.is_some_and(|parent| parent.is_skipped || has_none(parent));
        path.push(places.len());
        places.push(LoopPlace {
            row,
            depth,
            is_skipped,
            hosts,
        });
        pending.extend(children(Some(source)).map(|row| Pending {
            row,
            path: path.clone(),
        }));
    }
    places
}

/// Returns those hosts of a row that run for `parent`, or outside all loops if that is `None`.
fn hosts_under(
    measurements: &Measurements,
    row: &LoopRow,
    parent: Option<&LoopPlace>,
) -> Vec<PhaseLoop> {
    let source = row.source;
    let runs_there = |host: &MeasuredLoop| {
        let map = &host.observation.source_map;
        let is_of_outer_loop = |id: Loop| {
            let other = map.roles[id].source;
            other.is_some_and(|other| map.is_inside(source, other))
        };
        let phase = host.phase;
        let mut nest = host.circuit.graph.nest_of(host.id);
        match parent {
            Some(parent) => nest.any(|id| parent.hosts.contains(&PhaseLoop { phase, id })),
            None => !nest.any(is_of_outer_loop),
        }
    };
    let hosts = measurements.hosts(row.merged_into.unwrap_or(source));
    let place = |MeasuredLoop { phase, id, .. }| PhaseLoop { phase, id };
    hosts.filter(runs_there).map(place).collect()
}
