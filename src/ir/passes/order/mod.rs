//! Orders memory accesses with dependency tokens.
//!
//! The fabric runs an operator as soon as its inputs have arrived, so program order means nothing
//! there. This pass makes the order that matters explicit: an access gives a token when it is
//! complete, and a later access that may conflict with it waits for that token.
//!
//! ```text
//! store a, i, x           t = store a, i, x
//! y = load b, j      =>   y = load b, j
//! z = load a, k           z = load a, k, t
//! ```
//!
//! Tokens are ordinary SSA values, so they pass through branches and loops as data does. `classes`
//! groups the accesses whose arrays may alias, and `chain` threads the tokens of one class.
//! `prints` is a later pass, which orders prints by the same means.
//!
//! Invariant: two accesses that may conflict are joined by a path of tokens and data, unless they
//! are the same instruction, whose accesses the fabric keeps in order, or share a load-store queue.
//! An instruction's token comes only after the tokens that it waited for. Data dependences stand in
//! for tokens here, so later passes must keep every one of them.

mod chain;
mod classes;
mod items;
mod prints;
mod tokens;

pub use chain::Precision;
pub use prints::order_prints;

use self::chain::Chain;
use crate::base::value::Signature;
use crate::ir::analysis::Accesses;
use crate::ir::rewrite::edit;
use crate::ir::{Function, Op, Pace, Region};

pub fn order_memory(function: &mut Function, signature: &Signature, precision: Precision) {
    let accesses = Accesses::new(function, signature);
    let classes = classes::alias_classes(function, &accesses);
    edit(function, |builder, body| {
        hold_back_conflicting_headers(body, &accesses);
        for class in &classes {
            let mut chain = Chain {
                builder,
                accesses: &accesses,
                class,
                precision,
            };
            chain.thread_region(body, &[]);
        }
    });
    resolve_claims_and_releases(&mut function.body);
}

/// A header cannot run ahead if it needs a token from an earlier iteration. That happens when its
/// loop has not been given the load-store queue that `run-ahead` counted on.
fn hold_back_conflicting_headers(region: &mut Region, accesses: &Accesses) {
    for inst in &mut region.insts {
        for inner in &mut inst.regions {
            hold_back_conflicting_headers(inner, accesses);
        }
        let runs_ahead = matches!(inst.op, Op::While(Pace::Ahead { .. }));
        if runs_ahead && accesses.header_needs_tokens(inst) {
            inst.op = Op::WHILE;
        }
    }
}

/// A claim only gives a token once its size is known, which is what an `After` does. A claim that
/// has no token orders nothing. A release joins the tokens that it waits for, if there are any.
fn resolve_claims_and_releases(region: &mut Region) {
    region
        .insts
        .retain(|inst| inst.op != Op::Claim || !inst.results.is_empty());
    for inst in &mut region.insts {
        for inner in &mut inst.regions {
            resolve_claims_and_releases(inner);
        }
        if inst.op == Op::Claim {
            inst.op = Op::After;
        }
        if matches!(inst.op, Op::Release { .. }) {
            inst.op = if inst.args.is_empty() {
                Op::Const(0)
            } else {
                Op::After
            };
        }
    }
}
