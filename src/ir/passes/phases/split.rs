//! Carries out a plan: makes one piece of each block of code between the cuts.

use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::Blocks;
use super::extract::Extractor;
use super::facts::Facts;
use super::piece::{Names, Piece, Plan};
use crate::ir::passes::heap::place_across_phases;
use crate::ir::rewrite::edit;
use crate::ir::{Function, Inst, InstId, Label, Op, Value};

/// Computing a value again adds code to a piece. After this many forced cuts it stops, so that
/// cutting is sure to make pieces smaller.
const MOST_CUTS_THAT_RECOMPUTE: u32 = 2;

/// Returns the pieces in program order. The first is where `piece` started.
pub fn split(mut piece: Piece, plan: &Plan, names: &mut Names) -> Vec<Piece> {
    let attached = make_ready(&mut piece.flat.function, &plan.opened);
    split_ready(piece, plan, &attached, names)
}

/// Does the same for a piece that `make_ready` has seen, and has given `attached` for.
pub fn split_ready(
    mut piece: Piece,
    plan: &Plan,
    attached: &FxHashSet<InstId>,
    names: &mut Names,
) -> Vec<Piece> {
    let facts = Facts::of(&piece.flat);
    let blocks = Blocks::of(&mut piece.flat.function, piece.label, plan, attached, names);
    let may_recompute = piece.forced_cuts <= MOST_CUTS_THAT_RECOMPUTE;
    let function = &piece.flat.function;
    let mut extractor = Extractor::new(function, facts, &blocks, may_recompute);

    // A block must keep what the later blocks use, so those are extracted first.
    let mut pieces = Vec::new();
    for (position, block) in blocks.list.into_iter().enumerate().rev() {
        let function = extractor.extract(position, block.insts, names);
        match only_names_next(&function) {
            Some(next) => names.forward(block.label, next),
            None => pieces.push(piece.sibling(block.label, function)),
        }
    }
    pieces.reverse();
    pieces
}

/// Gives a function the form of a phase, and places the arrays that may outlive one.
///
/// Returns the *attached* instructions: each keeps or gives a result of the instruction before it.
/// A cut between the two would only make the value cross twice.
pub fn make_ready(function: &mut Function, opened: &FxHashSet<InstId>) -> FxHashSet<InstId> {
    edit(function, |builder, body| {
        if body.insts.last().is_some_and(|last| last.op == Op::Next) {
            return;
        }
        let results = std::mem::take(&mut body.yields);
        builder.append_to(&mut body.insts, |builder| {
            for (word, value) in (0..).zip(results) {
                builder.add(Op::Give(word), &[value], &[], Vec::new());
            }
            builder.jump(Label::END);
        });
    });
    place_across_phases(function, opened);
    attach_keeps(&mut function.body.insts)
}

/// Moves the first `Keep` or `Give` of each computed value up to its definition.
fn attach_keeps(insts: &mut Vec<Inst>) -> FxHashSet<InstId> {
    let computing = insts.iter().filter(|inst| !inst.op.is_leaf());
    let computed: FxHashSet<Value> = computing.flat_map(|it| it.results.clone()).collect();
    let mut keeps: FxHashMap<Value, Inst> = FxHashMap::default();
    let mut others = Vec::new();
    for inst in std::mem::take(insts) {
        let is_keep = matches!(inst.op, Op::Keep(_) | Op::Give(_));
        if is_keep && computed.contains(&inst.args[0]) && !keeps.contains_key(&inst.args[0]) {
            keeps.insert(inst.args[0], inst);
        } else {
            others.push(inst);
        }
    }

    let attached = keeps.values().map(|keep| keep.id).collect();
    for inst in others {
        let results = inst.results.clone();
        insts.push(inst);
        insts.extend(results.iter().filter_map(|result| keeps.remove(result)));
    }
    attached
}

/// Returns the next phase, if naming it is all that a function does.
fn only_names_next(function: &Function) -> Option<Label> {
    match &function.body.insts[..] {
        [label, _next] => match label.op {
            Op::Label(label) => Some(label),
            _ => None,
        },
        _ => None,
    }
}
