//! Advises how to shrink a program that is too large, or that does not fit or route.
//!
//! The mapper sees only a graph, so it suggests changes to the fabric. A change to the program or
//! to its flags is suggested here, and only after a trial has shown that it would be enough.

use crate::base::source::{Diagnostic, Span};
use crate::ir::{Flat, Inst, Level, Op, Region};

/// A loop whose copies the source asks for, with `par(N)` or `unroll(N)`.
struct Request {
    span: Span,
    is_lanes: bool,
}

/// Adds the helps that apply. `fits` compiles a program at a level, and returns whether the fabric
/// has the sites for it.
pub fn advise(
    mut error: Diagnostic,
    flat: &Flat,
    level: Level,
    fits: impl Fn(Flat, Level) -> bool,
) -> Diagnostic {
    // `-O0` makes no copies, whatever the source asks for.
    if level == Level::Plain {
        if error.code != "does-not-route" && fits(flat.clone(), Level::Size) {
            error = error.help("or leave out `-O0`: the optimised program is small enough");
        }
        return error;
    }

    let mut without_copies = flat.clone();
    let mut requests = Vec::new();
    withdraw_requests(&mut without_copies.function.body, &mut requests);
    if requests.is_empty() || !fits(without_copies, level) {
        return error;
    }
    let has_lanes = requests.iter().any(|request| request.is_lanes);
    let has_unrolling = requests.iter().any(|request| !request.is_lanes);
    let less = match (has_lanes, has_unrolling) {
        (true, true) => "fewer lanes or less unrolling",
        (true, false) => "fewer lanes",
        (false, _) => "less unrolling",
    };
    if let [only] = &requests[..] {
        error = error.label(only.span, "this loop asks for several copies of its body");
    }
    error.help(format!("or ask for {less}"))
}

/// Makes each of the user's loops ask for one copy, and lists those that asked for more.
fn withdraw_requests(region: &mut Region, requests: &mut Vec<Request>) {
    for inst in &mut region.insts {
        let is_users = !is_from_library(inst);
        if let Op::For(info) = &mut inst.op
            && info.copies.is_some_and(|copies| copies > 1)
            && is_users
        {
            info.copies = Some(1);
            requests.push(Request {
                span: inst.origin.span,
                is_lanes: info.parallel,
            });
        }
        for inner in &mut inst.regions {
            withdraw_requests(inner, requests);
        }
    }
}

/// All of a library function's instructions have one origin, which is the user's call.
fn is_from_library(outer: &Inst) -> bool {
    !outer.any(&|inner| inner.origin.span != outer.origin.span)
}
