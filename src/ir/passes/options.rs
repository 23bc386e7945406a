//! What the caller asks of the optimiser.

use super::costs::Costs;
use super::resources::Resources;
use crate::base::source::Sources;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    /// `-O0`: only the passes that lowering needs.
    Plain,
    /// `-Os`: no unrolling or lanes beyond those that the source asks for.
    Size,
    #[default]
    Speed,
}

/// How far a function has come through the pipeline. It may be split into phases between stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// No pass has run.
    Inlined,
    /// It is simplified, and has no `Alloc`. No loop has been copied yet.
    Allocated,
    /// Its loop nests have the shapes in which they will be scheduled.
    Prepared,
    /// It can be lowered: it has no `Reserve` or `Claim`, and tokens make all memory order
    /// explicit.
    Finished,
}

/// How the fresh arrays whose size is not a small constant get their memory.
#[derive(Clone, Copy, PartialEq)]
pub enum FreshMemory {
    /// Each takes what it needs from one heap.
    Heap,
    /// The host gives each `Alloc` an equal share, and a carried array is not freed until its loop
    /// ends. That needs fewer operators, so it is the last resort for a program that does not fit.
    EqualShares,
}

/// Which copies of loop bodies the compiler may add unasked.
#[derive(Clone, Copy, PartialEq)]
pub enum Copies {
    None,
    /// It may unroll short loops whole.
    ShortLoops,
    /// It may also optimise loop nests, until the program takes this share of the fabric.
    Fill(f64),
}

#[derive(Clone, Copy)]
pub struct PassOptions<'a> {
    pub level: Level,
    /// Float additions and multiplications may be reordered and fused.
    pub fast_math: bool,
    pub copies: Copies,
    pub fresh_memory: FreshMemory,
    /// The nests will not have to share the fabric, so each may grow as if it were alone.
    pub expects_phases: bool,
    pub costs: Costs<'a>,
    /// The passes to leave out. A required pass runs in any case.
    pub skip: &'a [PassName],
    /// The passes after each run of which the IR is kept as text.
    pub print_after: &'a [PassName],
    /// The remarks take their names from these.
    pub sources: &'a Sources,
}

impl PassOptions<'_> {
    /// Returns what the whole program may take, once it has its copies.
    pub(super) fn budget(self) -> Resources {
        match self.copies {
            Copies::Fill(share) => self.costs.resources() * share,
            Copies::None | Copies::ShortLoops => Resources::default(),
        }
    }
}

/// The name of a pass, as `--print-after` and `--skip-pass` take it. `PassName::all` lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PassName {
    name: &'static str,
    summary: &'static str,
    is_required: bool,
}

impl PassName {
    /// Names a pass that only makes a program faster or smaller.
    pub(super) const fn optional(name: &'static str, summary: &'static str) -> PassName {
        PassName {
            name,
            summary,
            is_required: false,
        }
    }

    /// Names a pass without which a program cannot be lowered.
    pub(super) const fn required(name: &'static str, summary: &'static str) -> PassName {
        PassName {
            name,
            summary,
            is_required: true,
        }
    }

    pub fn as_str(self) -> &'static str {
        self.name
    }

    /// Returns what the pass does, in a few words.
    pub fn summary(self) -> &'static str {
        self.summary
    }

    pub fn is_required(self) -> bool {
        self.is_required
    }
}
