//! Lowers a count of `par` or `unroll` that cannot fit even in a phase of its own, and warns of it.

use std::collections::BTreeMap;

use super::fit::Job;
use crate::base::source::{Diagnostic, Span};
use crate::ir::phases::{self, Piece, WrittenCount};
use crate::ir::{Level, Stage};
use crate::machine::fabric::Fabric;

/// What is left of a count for which there are enough sites, but whose graph does not route.
const AFTER_FAILED_ROUTING: f64 = 0.85;

pub struct LoweredCount {
    written: WrittenCount,
    used: u32,
}

/// Returns a piece that has failed to map, with lower counts. It returns `None` if cutting the
/// piece comes first, because its counts may then stay.
///
/// A count that has to fall at all falls so far that the loops around it fit too. Otherwise the
/// fabric would be configured in each of their iterations, for the sake of a few more copies.
pub fn lower_counts(job: Job, piece: &Piece) -> Option<(Piece, Vec<LoweredCount>)> {
    let makes_copies = job.options.level != Level::Plain;
    if !makes_copies || piece.stage != Stage::Allocated || piece.nest_count() != 1 {
        return None;
    }
    let mut loops = phases::written_counts(piece);
    if loops.is_empty() {
        return None;
    }
    // `-O2` takes more integer PEs to spare multipliers, so either level may be the one that fits.
    let fits = |piece: &Piece| {
        job.has_sites_for(piece, Level::Size)
            || job.options.level == Level::Speed && job.has_sites_for(piece, Level::Speed)
    };
    let only_work = phases::only_work(piece);
    loops.retain(|&count| only_work == Some(count.inst) || !fits(&phases::alone(piece, count)));
    if loops.is_empty() {
        return None;
    }

    // An outer loop may fail only because of an inner one, so the inner counts fall first.
    let mut innermost = loops.clone();
    innermost.retain(|outer| !loops.iter().any(|&inner| outer.holds(inner)));
    if fits(&phases::limit_counts(piece, &innermost, 1)) {
        loops = innermost;
    }

    let greatest = loops.iter().map(|count| count.copies).max()?;
    let fits_with = |most: u32| fits(&phases::limit_counts(piece, &loops, most));
    let most = match greatest_passing(greatest, fits_with) {
        // The piece has to be split in any case. A loop gives up its count to be split itself.
        0 => {
            loops = vec![*loops.iter().find(|it| only_work == Some(it.inst))?];
            1
        }
        most if most == greatest => ((f64::from(most) * AFTER_FAILED_ROUTING) as u32).max(1),
        most => most,
    };
    let lowered = loops.iter().filter(|count| count.copies > most);
    let lowered = lowered.map(|&written| LoweredCount {
        written,
        used: most,
    });
    Some((phases::limit_counts(piece, &loops, most), lowered.collect()))
}

/// Returns the greatest number up to `limit` that passes, or 0. A test takes time in proportion to
/// its number, so the search doubles from 1 before it bisects.
fn greatest_passing(limit: u32, passes: impl Fn(u32) -> bool) -> u32 {
    let mut passing: u32 = 0;
    let mut failing = loop {
        let doubled = passing.saturating_mul(2).clamp(1, limit);
        if !passes(doubled) {
            break doubled;
        }
        if doubled == limit {
            return limit;
        }
        passing = doubled;
    };
    while failing - passing > 1 {
        let middle = passing.midpoint(failing);
        if passes(middle) {
            passing = middle;
        } else {
            failing = middle;
        }
    }
    passing
}

/// Returns one warning for each of the user's loops, although a count may have fallen in steps.
pub fn warnings_for(counts: &[LoweredCount], fabric: &Fabric) -> Vec<Diagnostic> {
    let mut by_loop: BTreeMap<Span, LoweredCount> = BTreeMap::new();
    for &LoweredCount { written, used } in counts.iter().filter(|it| it.written.is_users) {
        let entry = by_loop.entry(written.span);
        let earlier = entry.or_insert(LoweredCount { written, used });
        earlier.used = earlier.used.min(used);
    }
    by_loop.values().map(|it| warning(it, fabric)).collect()
}

fn warning(count: &LoweredCount, fabric: &Fabric) -> Diagnostic {
    let LoweredCount { written, used } = count;
    let keyword = if written.is_lanes { "par" } else { "unroll" };
    let message = format!(
        "`{keyword}({})` does not fit the fabric `{}`, so the count used is {used}",
        written.copies, fabric.name
    );
    Diagnostic::warning("count-lowered", message)
        .label(written.span, format!("laid out as `{keyword}({used})`"))
        .help("write a count that fits, or leave the count to the compiler")
}
