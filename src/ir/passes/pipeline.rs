//! The order of the passes.

use self::Condition::{FastMath, Fills, ForSpeed, HasHeap, MayAddCopies};
use self::Step::{CheckSize, FreezeDependences, Group, IfRoom, NoteShare, Repeat, Run, When};
use super::catalogue::*;
use super::options::{Copies, FreshMemory, Level, PassName, PassOptions, Stage};

pub enum Step {
    Run(&'static Pass),
    Group(&'static [Step]),
    When(Condition, &'static [Step]),
    /// Runs `search`, and `then` after it, for as long as the search finds something to do.
    Repeat {
        search: &'static Pass,
        then: &'static [Step],
        most_rounds: usize,
    },
    /// Runs the steps if the program leaves most of the fabric free.
    IfRoom(&'static [Step]),
    /// Notes the share of the fabric that the program takes with its copies.
    NoteShare,
    /// Refuses the program if it has become too large.
    CheckSize,
    /// From here on, folding simplifies only the code that later passes add. See `fold::Frozen`.
    FreezeDependences,
}

#[derive(Clone, Copy)]
pub enum Condition {
    ForSpeed,
    MayAddCopies,
    Fills,
    FastMath,
    HasHeap,
}

impl Condition {
    pub fn holds(self, options: PassOptions) -> bool {
        match self {
            ForSpeed => options.level == Level::Speed,
            MayAddCopies => options.copies != Copies::None,
            Fills => matches!(options.copies, Copies::Fill(_)),
            FastMath => options.fast_math,
            HasHeap => options.fresh_memory == FreshMemory::Heap,
        }
    }
}

// The clean-ups that follow many passes.
const FOLD_AND_PRUNE: Step = Group(&[Run(&FOLD), Run(&DEAD_CODE)]);
const HOIST_AND_FOLD: Step = Group(&[Run(&HOIST), FOLD_AND_PRUNE]);
const REMOVE_PROVEN_CHECKS: Step = Group(&[Run(&BOUNDS), HOIST_AND_FOLD]);
const SIMPLIFY: Step = Group(&[FOLD_AND_PRUNE, REMOVE_PROVEN_CHECKS]);
/// The size is checked once folding has shrunk the program, and before the slower analyses run.
const SIMPLIFY_AFTER_GROWTH: Step = Group(&[FOLD_AND_PRUNE, CheckSize, REMOVE_PROVEN_CHECKS]);
/// Dead code goes first, because only a value with a single use can be a link in a chain.
const REASSOCIATE_AND_FOLD: Step = Group(&[Run(&DEAD_CODE), Run(&REASSOCIATE), FOLD_AND_PRUNE]);

const WIDEN_NEW_CODE: Step = Group(&[FOLD_AND_PRUNE, Run(&WIDEN), SIMPLIFY]);

/// Each round goes one loop further out.
const SUBSTITUTE_INDUCTIONS: Step = Repeat {
    search: &INDUCTION,
    then: &[WIDEN_NEW_CODE],
    most_rounds: 8,
};

/// Once a short loop is gone, the loop around it may be a short innermost loop.
const UNROLL_SHORT_LOOPS: Step = Repeat {
    search: &SHORT_LOOPS,
    then: &[Run(&UNROLL_WHOLE), SIMPLIFY_AFTER_GROWTH],
    most_rounds: usize::MAX,
};

/// What `phases` does to a loop whose body is too large for the fabric. No cut can go through an
/// inner loop, a fresh array or a recurrence, so these steps remove them or make them short.
pub const BEFORE_DISTRIBUTING: &[Step] = &[
    When(
        MayAddCopies,
        &[
            Run(&UNROLL_WHOLE),
            SIMPLIFY_AFTER_GROWTH,
            UNROLL_SHORT_LOOPS,
            Run(&SMALL_ARRAYS),
            SIMPLIFY,
        ],
    ),
    REASSOCIATE_AND_FOLD,
];

/// Each round of distribution goes one loop further out.
const DISTRIBUTE_NESTS: Step = Repeat {
    search: &DISTRIBUTE,
    then: &[SIMPLIFY],
    most_rounds: 6,
};

const MAKE_AFFINE: &[Step] = &[
    // A macro such as C's `MAX` repeats its loads, which would seem to leave no room.
    Run(&REUSE),
    Run(&IF_CONVERT),
    FOLD_AND_PRUNE,
    IfRoom(&[Repeat {
        search: &DOUBLE_BUFFERS,
        then: &[SIMPLIFY_AFTER_GROWTH],
        most_rounds: 1,
    }]),
    Repeat {
        search: &ROW_POINTERS,
        then: &[SIMPLIFY],
        most_rounds: 1,
    },
    IfRoom(&[Run(&VERSION), SIMPLIFY]),
];

const PREPARE_THREADS: &[Step] = &[
    Repeat {
        search: &UNGUARD,
        then: &[FOLD_AND_PRUNE],
        most_rounds: 1,
    },
    // Each round takes in one more outer loop.
    Repeat {
        search: &COALESCE,
        then: &[HOIST_AND_FOLD],
        most_rounds: 4,
    },
];

const PREPARE_NESTS: &[Step] = &[
    IfRoom(&[Run(&SMALL_ARRAYS), SIMPLIFY]),
    Run(&REUSE),
    Run(&IF_CONVERT),
    FOLD_AND_PRUNE,
    Repeat {
        search: &FUSE_NEIGHBOURS,
        then: &[FOLD_AND_PRUNE, Run(&REUSE)],
        most_rounds: 4,
    },
    IfRoom(&[
        Run(&SPLIT),
        Run(&COLUMNS),
        Run(&TRIANGLES),
        SIMPLIFY,
        DISTRIBUTE_NESTS,
    ]),
    Run(&FIND_PARALLEL),
];

/// Returns the steps that bring a function to `stage` from the stage before it.
pub fn steps_to(stage: Stage, level: Level) -> &'static [Step] {
    match (stage, level) {
        (Stage::Inlined, _) | (Stage::Prepared, Level::Plain) => &[],
        (Stage::Allocated, Level::Plain) => ALLOCATE_PLAINLY,
        (Stage::Finished, Level::Plain) => FINISH_PLAINLY,
        (Stage::Allocated, _) => SIMPLIFY_AND_ALLOCATE,
        (Stage::Prepared, _) => PREPARE,
        (Stage::Finished, _) => FINISH,
    }
}

// The pipeline of `-O0`.
const ALLOCATE_PLAINLY: &[Step] = &[Run(&INLINE), Run(&SERIALISE), Run(&ALLOCATE), CheckSize];
const FINISH_PLAINLY: &[Step] = &[
    When(HasHeap, &[Run(&HEAP)]),
    CheckSize,
    Run(&ORDER),
    Run(&DEAD_CODE),
    Run(&ORDER_PRINTS),
];

// The pipeline of every other level.
const SIMPLIFY_AND_ALLOCATE: &[Step] = &[
    Run(&INLINE),
    FOLD_AND_PRUNE,
    CheckSize,
    // Before any code is hoisted out of the loops and branches that show that it does not wrap.
    Run(&WIDEN),
    SIMPLIFY,
    SUBSTITUTE_INDUCTIONS,
    Run(&SERIALISE),
    Run(&IF_CONVERT),
    Run(&WIDEN),
    SIMPLIFY,
    Repeat {
        search: &TWO_BOUNDS,
        then: &[WIDEN_NEW_CODE],
        most_rounds: 1,
    },
    // An index may have moved alike in both arms of a branch.
    SUBSTITUTE_INDUCTIONS,
    // Fusion removes whole arrays, so it comes before they are given memory. Each fusion takes a
    // round over the whole function, which is why their number is limited.
    Repeat {
        search: &FUSE_LOOPS,
        then: &[FOLD_AND_PRUNE],
        most_rounds: 64,
    },
    Run(&FILLS),
    Run(&WORK_ARRAYS),
    Run(&ALLOCATE),
    SIMPLIFY,
];

const PREPARE: &[Step] = &[
    When(Fills, MAKE_AFFINE),
    Run(&UNROLL_WHOLE),
    SIMPLIFY_AFTER_GROWTH,
    When(MayAddCopies, &[UNROLL_SHORT_LOOPS]),
    When(Fills, PREPARE_NESTS),
];

const FINISH: &[Step] = &[
    When(Fills, &[Run(&SCHEDULE), Run(&CARRY_DISTANT)]),
    Run(&UNROLL),
    SIMPLIFY_AFTER_GROWTH,
    // Take recurrences out of memory, and make them short.
    Run(&REUSE),
    Run(&IF_CONVERT),
    FOLD_AND_PRUNE,
    Run(&CARRY_STORES),
    REASSOCIATE_AND_FOLD,
    Run(&MERGE_UPDATES),
    Run(&ACCUMULATE),
    REASSOCIATE_AND_FOLD,
    When(Fills, PREPARE_THREADS),
    Run(&RESTART_SUMS),
    REASSOCIATE_AND_FOLD,
    // Fill the waits that the remaining recurrences leave, with copies of loop bodies.
    When(Fills, &[Run(&OVERLAP), Run(&UNROLL)]),
    Run(&LANES),
    SIMPLIFY_AFTER_GROWTH,
    When(Fills, &[NoteShare]),
    // This adds loop state, which would have kept `overlap` from splitting the loop.
    When(ForSpeed, &[Run(&CARRY_LOADS), SIMPLIFY]),
    // No pass copies code from here on.
    When(HasHeap, &[Run(&HEAP)]),
    // Choose cheaper operators.
    Run(&STRENGTH),
    FOLD_AND_PRUNE,
    REASSOCIATE_AND_FOLD,
    When(FastMath, &[Run(&FUSE_MULTIPLY_ADD)]),
    SIMPLIFY,
    When(Fills, &[Run(&WORKLIST), Run(&RUN_AHEAD), HOIST_AND_FOLD]),
    When(ForSpeed, &[Run(&SPECULATE)]),
    // Make memory order explicit, and then use the memory ports' own checks and counters.
    When(Fills, &[Run(&QUEUE)]),
    Run(&ORDER),
    Run(&DEAD_CODE),
    Run(&FUSE_CHECKS),
    Run(&ORDER_PRINTS),
    FreezeDependences,
    Run(&STRIDES),
    HOIST_AND_FOLD,
    FreezeDependences,
    Run(&STRENGTH),
    HOIST_AND_FOLD,
];

impl PassName {
    /// Returns every pass, in the order in which the passes first run.
    pub fn all() -> Vec<PassName> {
        let mut names = Vec::new();
        for steps in [SIMPLIFY_AND_ALLOCATE, PREPARE, FINISH] {
            collect_names(steps, &mut names);
        }
        names
    }

    pub fn parse(text: &str) -> Option<PassName> {
        PassName::all()
            .into_iter()
            .find(|name| name.as_str() == text)
    }
}

fn collect_names(steps: &[Step], names: &mut Vec<PassName>) {
    for step in steps {
        match *step {
            Run(pass) if !names.contains(&pass.name) => names.push(pass.name),
            Group(steps) | When(_, steps) | IfRoom(steps) => collect_names(steps, names),
            Repeat { search, then, .. } => {
                collect_names(&[Run(search)], names);
                collect_names(then, names);
            }
            Run(_) | CheckSize | NoteShare | FreezeDependences => {}
        }
    }
}
