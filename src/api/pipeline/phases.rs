//! Splits a program into phases, and has each made into a configuration.
//!
//! The whole program is the first *piece*. Each piece goes the first of these ways that works:
//!
//! 1. The cost model finds it faster in several phases, and all those fit.
//! 2. It fits in one configuration.
//! 3. It has a count of `par` or `unroll` that cannot fit even alone, and that count is lowered.
//! 4. It is cut into smaller pieces, each of which goes these ways again.
//!
//! Pieces are optimised and mapped each on its own, so the time is proportional to their number.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::counts::{LoweredCount, lower_counts, warnings_for};
use super::fit::{Fitted, Job, optimise};
use super::numbering::number_phases;
use super::options::{Compiled, CompiledPhase};
use super::stack::spawn_with_large_stack;
use crate::base::source::Diagnostic;
use crate::ir::phases::{self, Names, Piece, Plan};
use crate::ir::{
    Copies, Costs, Label, Level, MOST_SHARE_BEFORE_GROWTH, PassDump, PassOptions, Remark, Stage,
};

/// A piece that is estimated at so many times the fabric is split without an attempt to map it.
const FAR_TOO_LARGE: f64 = 4.0;

/// Returns the phases of a program, which has come as far as `Stage::Allocated`.
pub fn compile_in_phases(
    job: Job,
    program: Piece,
    dumps: &mut Vec<PassDump>,
) -> Result<Compiled, Diagnostic> {
    let mut splitter = Splitter {
        job,
        names: Names::default(),
    };
    let mut placed = splitter.place_all(vec![program])?;
    dumps.append(&mut placed.dumps);
    Ok(Compiled {
        phases: number_phases(placed.phases, &splitter.names),
        remarks: Remark::merged(placed.remarks),
        warnings: warnings_for(&placed.lowered_counts, &job.options.fabric),
    })
}

/// The phases that some pieces have become, in program order.
#[derive(Default)]
struct Placed {
    phases: Vec<(Label, CompiledPhase)>,
    remarks: Vec<Remark>,
    lowered_counts: Vec<LoweredCount>,
    dumps: Vec<PassDump>,
}

impl Placed {
    fn append(&mut self, mut later: Placed) {
        self.phases.append(&mut later.phases);
        self.remarks.append(&mut later.remarks);
        self.lowered_counts.append(&mut later.lowered_counts);
        self.dumps.append(&mut later.dumps);
    }
}

/// What the first look at a piece has found.
enum Attempt {
    GainsFromPhases(Box<Gain>),
    InOnePhase(Result<Placed, Diagnostic>),
}

struct Gain {
    prepared: Piece,
    plan: Plan,
    /// The remarks and the dumps from preparing it.
    so_far: Placed,
}

struct Splitter<'a> {
    job: Job<'a>,
    names: Names,
}

impl Splitter<'_> {
    fn place_all(&mut self, pieces: Vec<Piece>) -> Result<Placed, Diagnostic> {
        let job = self.job;
        let attempts = map_in_parallel(&pieces, |piece| first_attempt(job, piece));
        let mut placed = Placed::default();
        for (piece, attempt) in pieces.into_iter().zip(attempts) {
            let outcome = match attempt {
                Attempt::GainsFromPhases(gain) => {
                    let split = self.place_for_speed(*gain);
                    split.or_else(|_| in_one_phase(job, &piece))
                }
                Attempt::InOnePhase(outcome) => outcome,
            };
            placed.append(outcome.or_else(|error| self.place_smaller(piece, error))?);
        }
        Ok(placed)
    }

    fn place_for_speed(&mut self, gain: Gain) -> Result<Placed, Diagnostic> {
        let pieces = phases::split(gain.prepared, &gain.plan, &mut self.names);
        let pieces = phases::share_configurations(pieces, &mut self.names);
        let mut placed = gain.so_far;
        placed.append(self.place_all(pieces)?);
        Ok(placed)
    }

    /// Places a piece that does not fit. It returns `error` if nothing makes the piece smaller.
    fn place_smaller(&mut self, piece: Piece, error: Diagnostic) -> Result<Placed, Diagnostic> {
        let mut placed = Placed::default();
        let pieces = match lower_counts(self.job, &piece) {
            Some((smaller, counts)) => {
                placed.lowered_counts = counts;
                vec![smaller]
            }
            None => {
                let options = self.job.pass_options(self.job.options.level, Copies::None);
                let shrunk = phases::shrink(piece, options, &mut self.names).ok_or(error)?;
                placed.remarks = shrunk.remarks;
                shrunk.pieces
            }
        };
        placed.append(self.place_all(pieces)?);
        Ok(placed)
    }
}

/// Plans phases if the piece's nests would be faster in several, and else tries to fit it in one.
fn first_attempt(job: Job, piece: &Piece) -> Attempt {
    let options = PassOptions {
        expects_phases: true,
        ..job.pass_options(Level::Speed, Copies::Fill(1.0))
    };
    let Some((mut prepared, mut so_far)) = prepare(job, piece, options) else {
        return Attempt::InOnePhase(in_one_phase(job, piece));
    };
    if let Some(plan) = phases::plan_for_speed(&mut prepared, options) {
        return Attempt::GainsFromPhases(Box::new(Gain {
            prepared,
            plan,
            so_far,
        }));
    }
    // The plan has found room for the prepared nests, which so large a piece would not get unasked.
    let is_large = piece.share_of_fabric(options.costs) > MOST_SHARE_BEFORE_GROWTH;
    if is_large && let Ok(placed) = in_one_phase(job, &prepared) {
        so_far.append(placed);
        return Attempt::InOnePhase(Ok(so_far));
    }
    Attempt::InOnePhase(in_one_phase(job, piece))
}

/// Prepares the nests of a piece that may gain from phases. Also returns the remarks and the dumps.
fn prepare(job: Job, piece: &Piece, options: PassOptions) -> Option<(Piece, Placed)> {
    let is_planned_already = piece.stage == Stage::Prepared;
    if job.options.level != Level::Speed || is_planned_already || !phases::may_gain(piece) {
        return None;
    }
    let mut so_far = Placed::default();
    let optimised = optimise(piece, Stage::Prepared, options, &mut so_far.dumps).ok()?;
    so_far.remarks = optimised.remarks;
    Some((piece.advanced(optimised.flat, Stage::Prepared), so_far))
}

fn in_one_phase(job: Job, piece: &Piece) -> Result<Placed, Diagnostic> {
    if piece.share_of_fabric(Costs::of(&job.options.fabric)) > FAR_TOO_LARGE {
        let name = &job.options.fabric.name;
        let message = format!("this program does not fit the fabric `{name}`");
        return Err(Diagnostic::error("does-not-fit", message));
    }
    let mut placed = Placed::default();
    let Fitted { phase, remarks } = job.fit(piece, &mut placed.dumps)?;
    placed.phases.push((piece.label, phase));
    placed.remarks = remarks;
    Ok(placed)
}

/// Returns what `work` gives for each piece, in their order. It uses all the host's cores.
fn map_in_parallel<T: Send>(pieces: &[Piece], work: impl Fn(&Piece) -> T + Sync) -> Vec<T> {
    let next_position = AtomicUsize::new(0);
    let work_until_done = || {
        let mut done = Vec::new();
        loop {
            let position = next_position.fetch_add(1, Ordering::Relaxed);
            match pieces.get(position) {
                Some(piece) => done.push((position, work(piece))),
                None => return done,
            }
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut done = thread::scope(|scope| {
        // This thread works too, so it does not matter if another cannot be started.
        let spawn = |_| spawn_with_large_stack(scope, work_until_done).ok();
        let workers: Vec<_> = (1..cores.min(pieces.len())).filter_map(spawn).collect();
        let mut done = work_until_done();
        for worker in workers {
            let joined = worker.join();
            done.extend(joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|&(position, _)| position);
    done.into_iter().map(|(_, outcome)| outcome).collect()
}
