//! Advises how to shrink a program that must stay in one configuration, and does not fit or route.
//!
//! The mapper sees only a graph, so it suggests changes to the fabric. A change to the program or
//! to its flags is suggested here, and only after a trial has shown that it would be enough.

use super::fit::Job;
use super::options::Mapping;
use super::phases::compile_in_phases;
use crate::base::source::Diagnostic;
use crate::ir::Level;
use crate::ir::phases::{self, Piece};

/// Adds the helps that apply.
pub fn advise(mut error: Diagnostic, job: Job, program: &Piece) -> Diagnostic {
    // `-O0` makes no copies, whatever the source asks for.
    if job.options.level == Level::Plain {
        if error.code != "does-not-route" && job.has_sites_for(program, Level::Size) {
            error = error.help("or leave out `-O0`: the optimised program is small enough");
        }
        return error;
    }

    let mut counts = phases::written_counts(program);
    counts.retain(|count| count.is_users);
    let without_copies = phases::limit_counts(program, &counts, 1);
    if counts.is_empty() || !job.has_sites_for(&without_copies, Level::Size) {
        return error;
    }
    let has_lanes = counts.iter().any(|count| count.is_lanes);
    let has_unrolling = counts.iter().any(|count| !count.is_lanes);
    let less = match (has_lanes, has_unrolling) {
        (true, true) => "fewer lanes or less unrolling",
        (true, false) => "fewer lanes",
        (false, _) => "less unrolling",
    };
    if let [only] = &counts[..] {
        error = error.label(only.span, "this loop asks for several copies of its body");
    }
    error.help(format!("or ask for {less}"))
}

/// Adds a help if the program, which has come as far as `Stage::Allocated`, would fit in phases.
pub fn advise_phases(error: Diagnostic, job: Job, program: Piece) -> Diagnostic {
    let trial = Job {
        mapping: Mapping::Unmapped,
        must_fit: true,
        ..job
    };
    match compile_in_phases(trial, program, &mut Vec::new()) {
        Ok(_) => error.help("or leave out `--phases one`, so that the compiler makes it fit"),
        Err(_) => error,
    }
}
