//! Finds the counts that the source has written in `par(N)` and `unroll(N)`, and lowers them.

use super::blocks::{Block, Blocks};
use super::extract::Extractor;
use super::facts::Facts;
use super::piece::{Names, Piece};
use crate::base::source::Span;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Inst, InstId, LoopInfo, Op, Region};

/// A loop that asks for several copies of its body.
#[derive(Clone, Copy)]
pub struct WrittenCount {
    pub inst: InstId,
    pub span: Span,
    pub copies: u32,
    /// The copies are lanes, and not unrolled iterations.
    pub is_lanes: bool,
    /// The user wrote the count, and not the standard library.
    pub is_users: bool,
    /// Its place in the list of all such loops, and how many of the next ones it holds.
    position: usize,
    inner_loops: usize,
}

impl WrittenCount {
    pub fn holds(self, other: WrittenCount) -> bool {
        (self.position + 1..=self.position + self.inner_loops).contains(&other.position)
    }

    fn of(inst: &Inst, position: usize) -> Option<WrittenCount> {
        let copies = several_copies(inst)?;
        let count_in = |region: &Region| region.count(|inner| several_copies(inner).is_some());
        // All of a library function's instructions have one origin, which is the user's call.
        let is_users = inst.any(&|inner| inner.origin.span != inst.origin.span);
        Some(WrittenCount {
            inst: inst.id,
            span: inst.origin.span,
            copies,
            is_lanes: inst.as_for()?.info().parallel,
            is_users,
            position,
            inner_loops: inst.regions.iter().map(count_in).sum(),
        })
    }
}

fn several_copies(inst: &Inst) -> Option<u32> {
    inst.as_for()?.info().copies.filter(|&copies| copies > 1)
}

/// The passes must not have chosen any copies of their own yet.
pub fn written_counts(piece: &Piece) -> Vec<WrittenCount> {
    let mut counts = Vec::new();
    let body = &piece.flat.function.body;
    body.visit(&mut |inst| counts.extend(WrittenCount::of(inst, counts.len())));
    counts
}

/// Returns the piece with at most `most` copies of each of the `loops`.
pub fn limit_counts(piece: &Piece, loops: &[WrittenCount], most: u32) -> Piece {
    let mut piece = piece.clone();
    rewrite(&mut piece.flat.function, |_, mut inst| {
        let count = loops.iter().find(|count| count.inst == inst.id);
        if let (Op::For(info), Some(count)) = (inst.op, count) {
            let copies = Some(count.copies.min(most));
            inst.op = Op::For(LoopInfo { copies, ..info });
        }
        Rewrite::Keep(inst)
    });
    piece
}

/// Returns the piece that a loop would be in a phase of its own. It is only to be measured.
pub fn alone(piece: &Piece, count: WrittenCount) -> Piece {
    let function = &piece.flat.function;
    let mut leaves = Vec::new();
    let mut the_loop = Vec::new();
    function.body.visit(&mut |inst| {
        if inst.op.is_leaf() {
            leaves.push(inst.clone());
        } else if inst.id == count.inst {
            the_loop.push(inst.clone());
        }
    });
    let blocks = Blocks {
        list: vec![Block {
            label: piece.label,
            insts: leaves,
        }],
        ..Blocks::default()
    };

    let mut names = Names::after(function);
    let mut extractor = Extractor::new(function, Facts::of(&piece.flat), &blocks, false);
    for &result in &the_loop[0].results {
        extractor.export(result, &mut names);
    }
    piece.sibling(piece.label, extractor.extract(1, the_loop, &mut names))
}
