//! Loop versioning: takes the bounds checks out of a nest, by testing its extreme indices once.
//!
//! ```text
//! for i in 0..n {                          if n × n - 1 < len {
//!     for j in 0..n {                          for i { for j { a[i × n + j] = 0; } }
//!         a[check(i × n + j < len)] = 0;  =>   } else {
//!     }                                        the nest as it was
//! }                                        }
//! ```
//!
//! The test never raises. If it fails, the plain copy runs, so a fault comes at its own access, and
//! the host can supply a value for it. Later passes lay that copy out once, and leave it alone.
//!
//! Legal when each checked value is affine, because it is then least and greatest where each
//! counter is at one of its bounds. The test also keeps the symbols small enough that neither it
//! nor an index can overflow. An index in a narrower type is read as its [guess](super::guesses),
//! and the test shows that this is right too.

use rustc_hash::FxHashMap;

use super::extremes::{Goal, HopefulNest, NestTest, has_written_count};
use super::guesses::{Guesses, Obligations};
use super::wide_tests::widen_tests_of_counters;
use crate::base::value::Signature;
use crate::ir::analysis::affine::Forms;
use crate::ir::copy::Renaming;
use crate::ir::passes::remarks::{Remarks, Transformation};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, Function, Inst, InstId, LoopInfo, Op, Region};

pub fn make_versions(function: &mut Function, signature: &Signature, remarks: &mut Remarks) {
    let has_check = |inst: &Inst| inst.op.is_loop() && inst.any(&|it| it.as_check().is_some());
    if !function.body.any(&has_check) {
        return;
    }
    widen_tests_of_counters(function);
    let guesses = Guesses::add(function);
    for goal in [Goal::NoChecks, Goal::PlainStores] {
        version_for(goal, function, &guesses, signature, remarks);
    }
}

impl Goal {
    fn may_suit(self, nest: &Inst) -> bool {
        let is_parallel = |inst: &Inst| inst.as_for().is_some_and(|it| it.info().parallel);
        let may_gain = match self {
            Goal::NoChecks => true,
            Goal::PlainStores => nest.holds_loop() && !nest.any(&is_parallel),
        };
        may_gain && nest.any(&|it| it.as_check().is_some())
    }
}

/// Versions the outermost nests that allow it. Each round tries the loops inside those that did
/// not.
fn version_for(
    goal: Goal,
    function: &mut Function,
    guesses: &Guesses,
    signature: &Signature,
    remarks: &mut Remarks,
) {
    let mut attempts = Attempts::default();
    add_outermost_loops(&function.body, goal, &mut attempts);
    while !attempts.is_empty() {
        let Hopeful { copy, mut nests } = Hopeful::of(function, &attempts, guesses);
        let forms = Forms::new(&copy, signature);
        attempts.clear();
        rewrite(function, |builder, inst| {
            let Some(nest) = nests.remove(&inst.id) else {
                return Rewrite::Keep(inst);
            };
            let Some(test) = NestTest::of(&nest, goal, &forms, builder) else {
                if nest.obligations.is_empty() {
                    add_outermost_loops(&inst.regions[0], goal, &mut attempts);
                } else {
                    attempts.insert(inst.id, Attempt::AsWritten);
                }
                return Rewrite::Keep(inst);
            };
            let message = match goal {
                Goal::NoChecks => "tested the extreme indices once, and took the bounds checks out",
                Goal::PlainStores => "tested the extreme indices once, and took some checks out",
            };
            remarks.did(inst.origin.span, Transformation::Version, message.into());
            let fast = fast_copy(builder, nest.guessing, &test.kept);
            let passes = test.add(builder, &forms);
            let plain = plain_copy(builder, &inst);
            let branch = builder.new_inst(Op::If, &[passes], &inst.results);
            let regions = vec![fast, plain];
            Rewrite::Keep(Inst { regions, ..branch })
        });
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    WithGuesses,
    AsWritten,
}

/// The nests to try in one round. None holds another.
type Attempts = FxHashMap<InstId, Attempt>;

/// Adds the outermost `For`s of a region that may suit the goal.
fn add_outermost_loops(region: &Region, goal: Goal, attempts: &mut Attempts) {
    for inst in region.insts.iter().filter(|it| !has_written_count(it)) {
        if inst.as_for().is_some() && goal.may_suit(inst) {
            attempts.insert(inst.id, Attempt::WithGuesses);
        } else {
            for inner in &inst.regions {
                add_outermost_loops(inner, goal, attempts);
            }
        }
    }
}

/// A copy of the function in which some nests do what they would if all went well: they use their
/// guesses, and no value waits for its check. If the copy's checks pass, the two do the same.
struct Hopeful {
    copy: Function,
    nests: FxHashMap<InstId, HopefulNest>,
}

impl Hopeful {
    fn of(function: &Function, attempts: &Attempts, guesses: &Guesses) -> Hopeful {
        let mut copy = function.clone();
        let mut nests = FxHashMap::default();
        copy.body.visit_mut(&mut |inst| {
            let obligations = match attempts.get(&inst.id) {
                Some(Attempt::WithGuesses) => guesses.apply(inst),
                Some(Attempt::AsWritten) => Obligations::default(),
                None => return,
            };
            let guessing = inst.clone();
            nests.insert(
                inst.id,
                HopefulNest {
                    guessing,
                    obligations,
                },
            );
            let mut unchecked = Renaming::default();
            inst.visit(&mut |inner| {
                if let Some(check) = inner.as_check() {
                    unchecked.insert(inner.result(), unchecked.get(check.value));
                }
            });
            unchecked.apply_in(inst.body_mut());
        });
        Hopeful { copy, nests }
    }
}

/// Returns a region with a copy of `nest` that has only the `kept` checks.
fn fast_copy(builder: &mut Builder, mut nest: Inst, kept: &[InstId]) -> Region {
    let mut unchecked = Renaming::default();
    remove_checks(nest.body_mut(), kept, &mut unchecked);
    unchecked.apply_in(nest.body_mut());
    builder.region_with_copy(&nest)
}

fn remove_checks(region: &mut Region, kept: &[InstId], unchecked: &mut Renaming) {
    region.insts.retain_mut(|inst| {
        for inner in &mut inst.regions {
            remove_checks(inner, kept, unchecked);
        }
        let check = inst.as_check().filter(|_| !kept.contains(&inst.id));
        if let Some(check) = check {
            unchecked.insert(inst.result(), unchecked.get(check.value));
        }
        check.is_none()
    });
}

/// Returns a region with a copy of `nest` that is to be laid out as it is, once.
pub fn plain_copy(builder: &mut Builder, nest: &Inst) -> Region {
    fn ask_for_one_copy(region: &mut Region) {
        for inst in &mut region.insts {
            if let Op::For(info) = inst.op {
                let copies = Some(1);
                inst.op = Op::For(LoopInfo { copies, ..info });
            }
            inst.regions.iter_mut().for_each(ask_for_one_copy);
        }
    }
    let mut plain = builder.region_with_copy(nest);
    ask_for_one_copy(&mut plain);
    plain
}
