//! The operations of the IR. Each comment gives the arguments and results as `(args) -> results`.

use super::ids::{Func, Note, Table, Value};
use super::phase::{Inequality, Label, Slot};
use crate::base::value::{
    Argument, Atomic, Check, ClusterOp, Counting, Destination, ExceptionKind, ScalarOp, ScalarType,
};

/// What an instruction does.
///
/// The `order` pass adds dependency tokens. After it, a memory access and a `For` may have further
/// arguments, which they wait for, and an access may have one further result, its token. A `For`
/// may yield tokens after its state. The matching result arrives once every iteration's token has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A canonical word of the result's type. A constant `Base` is a placeholder that is never
    /// accessed.
    Const(u64),
    Argument(Argument),
    /// The base of a table.
    Table(Table),
    Scalar(ScalarOp),
    /// `(condition, if_true, if_false) -> value`
    Select,
    /// `(value, limit) -> value`, all of one type. It raises if the test fails. An `assert` may
    /// have further arguments: the scalars that its message shows.
    Check(Check),
    /// `(dimensions: i64…, fill?) -> (base, offset)`. It raises as `Check::SIZE` for a negative
    /// dimension, and as `Check::CAPACITY` if the array is too large. Without a fill, the program
    /// writes every element before it reads it.
    Alloc {
        element: ScalarType,
        rank: u8,
    },
    /// `(base, index: i64, operands…) -> old value?`. The index counts elements from the base.
    Access(Access),
    /// Every earlier access completes before any later one starts.
    Fence,
    /// `(operands…) -> sum?`, with the operands of its operator. All but a `put` are fences too.
    Cluster(ClusterOp),
    /// `(value)`. It appends one piece of a line, or of an `assert`'s message, to the log. No pass
    /// moves anything that may raise past it.
    Print(Piece),
    /// `(value, waits…) -> value`. The result arrives once all the arguments have.
    After,
    /// A `tail` call is the value of the caller's body, so it takes no stack.
    Call {
        callee: Func,
        tail: bool,
        /// What an exception calls the callee. It is `None` for a call that users do not see.
        name: Option<Note>,
    },
    /// `(condition) -> yields`, with the regions `[then, else]`.
    If,
    /// `(start, end, step, state…) -> state…`, with the body `(counter, state…) -> state…`.
    /// The step is not zero.
    For(LoopInfo),
    /// `(state…) -> exits…`, with the header `(state…) -> (condition, exits…)` and the body
    /// `() -> state…`. The header runs once more than the body.
    While(Pace),

    // Only passes make the operations below.
    /// `() -> (base, capacity: i64)`. The instruction owns one piece of memory for the whole run.
    Storage(Storage),
    /// `(dimensions: i64…) -> (base, count)`: memory for a new array that no live array overlaps.
    /// No dimension is negative. It raises as `Check::CAPACITY` if the array is too large.
    Reserve(ScalarType),
    /// `() -> (address: i64, bytes: i64)`: the memory from which the `Place`s take their addresses.
    Heap,
    /// `(address: i64) -> base`. A new array starts at this address of the heap.
    Place,
    /// `(base) -> address: i64`
    AddressOf,
    /// `() -> token`, which arrives after every earlier access to the arrays of the `Place` that
    /// gives `base`. That value need not be visible here, so it is no argument.
    Release {
        base: Value,
    },
    /// `(base, size)`. No later access to the array may start before its size has been checked.
    Claim,
    /// `() -> yields of all regions`. The regions run side by side, in no order.
    Lanes,
    /// `(first, step) -> first + step × iterations so far` of the `For` whose body it is in.
    Stride,
    /// An access that also checks its index, or that runs through a whole loop by itself.
    Fused(Fused),
    /// `() -> queue`: a delay channel, which holds values first in, first out. It has one `Push`
    /// and one `Pop`, and never more than `buffers` storage PEs can hold.
    Queue {
        buffers: u32,
    },
    /// `(queue, guard, value)`. It appends the value if the guard holds.
    Push,
    /// `(queue, guard, otherwise) -> value`. It removes the oldest value if the guard holds.
    Pop,
    /// `(base, index: i64)`. It tells a load-store queue the element that the store with this slot
    /// will write, if that runs. A negative index says that the element is not known yet.
    Announce {
        element: ScalarType,
        slot: QueueSlot,
    },
    /// `(value, cursor) -> value`. The value depends on nothing in the loop but the *cursor*: a
    /// state variable that either stays or moves by `step`. So it can be computed ahead.
    Prefetch {
        step: i64,
    },
    /// `(cursor, moves: bool)`. It says whether the cursor moves at the end of this iteration.
    Advance,

    // The operations below are in programs of several phases only. All but the last two stand
    // directly in a function's body.
    /// The word that the slot held when this phase was loaded.
    Kept(Slot),
    /// The `u64` number of a phase.
    Label(Label),
    /// `(value)`. The slot holds the value from the end of this phase on.
    Keep(Slot),
    /// `(value)`. The value is this word of the program's result.
    Give(u32),
    /// `(label)`, as the last instruction. It names the phase that runs next.
    Next,
    /// `(leaves…)`. The inequality is known to hold.
    Assume(Inequality),
    /// `(base, count: i64)`. The allocation is known to have this many elements.
    Length,
    /// `(top: i64, limit: i64)`. The arrays of the loop that follows lie between these addresses.
    FreeMemory,
}

impl Op {
    /// A `While` as the source has it.
    pub const WHILE: Op = Op::While(Pace::InTurn);

    pub fn is_while(self) -> bool {
        matches!(self, Op::While(_))
    }

    /// Returns whether the value is known when the fabric is configured, and so is an immediate.
    pub fn is_leaf(self) -> bool {
        let is_of_phases = matches!(self, Op::Kept(_) | Op::Label(_));
        is_of_phases || matches!(self, Op::Const(_) | Op::Argument(_) | Op::Table(_))
    }

    /// Returns whether it only tells the passes something, and becomes no operator.
    pub fn is_annotation(self) -> bool {
        matches!(self, Op::Assume(_) | Op::Length | Op::FreeMemory)
    }

    /// Returns whether the result is a function of the arguments alone. It may still raise.
    pub fn is_expression(self) -> bool {
        matches!(self, Op::Scalar(_) | Op::Select | Op::Check(_))
    }

    pub fn is_assert(self) -> bool {
        matches!(self, Op::Check(check) if check.raises == ExceptionKind::AssertionFailed)
    }

    pub fn is_print(self) -> bool {
        matches!(self, Op::Print(_))
    }

    pub fn is_loop(self) -> bool {
        matches!(self, Op::For(_) | Op::While(_))
    }

    /// Returns whether its place among the memory accesses matters.
    pub fn uses_memory(self) -> bool {
        let is_access = matches!(self, Op::Access(_) | Op::Fused(_) | Op::Cluster(_));
        is_access
            || matches!(
                self,
                Op::Claim | Op::Release { .. } | Op::Fence | Op::Print(_)
            )
    }
}

/// A part of the text of a `print`, or of an `assert`'s message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub to: Destination,
    /// A format string with at most one placeholder.
    pub format: Note,
}

/// When the iterations of a `While` may start. That changes no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pace {
    /// Each waits for the test of the one before.
    InTurn,
    /// The same, in a copy that runs only after a fault, and so is kept small.
    Fallback,
    /// The header runs ahead of its own test, at first by `least` iterations and later by `most`.
    /// It has no effect, cannot raise, and computes the next value of all the state that it reads.
    Ahead {
        least: u8,
        most: u8,
        /// As `LoopInfo::parallel`, which is lost when a `For` becomes a `While`.
        parallel: bool,
    },
    /// Up to `threads` iterations of the parallel `For` around the loop are inside it at once.
    Interleaved {
        threads: u8,
        /// The header does the work of the source's body, so the loop's count is not the source's.
        is_rotated: bool,
    },
}

/// The place of an access in a load-store queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QueueSlot {
    pub queue: u8,
    /// How many of the queue's accesses come before it in an iteration.
    pub position: u8,
}

/// How a `For` counts, and how its iterations may be laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoopInfo {
    pub counting: Counting,
    /// The iterations are independent: the source promises it, or a pass has proved it.
    pub parallel: bool,
    /// How many copies of the body are wanted: lanes if `parallel`, and else unrolled iterations.
    /// `None` leaves the choice to the compiler.
    pub copies: Option<u32>,
    /// How many iterations of its source loop each iteration stands for. It is `None` if that is no
    /// fixed number. A profile of a part of a run counts by it.
    pub weight: Option<u32>,
}

impl LoopInfo {
    /// A sequential loop over `i64` indices, each of whose iterations is one of the source's.
    pub const SEQUENTIAL: LoopInfo = LoopInfo {
        counting: Counting::INDICES,
        parallel: false,
        copies: None,
        weight: Some(1),
    };

    /// Returns the number of lanes, if the loop is to be split into several.
    pub fn lanes(self) -> Option<u32> {
        self.copies.filter(|&copies| self.parallel && copies >= 2)
    }

    /// Returns the number of iterations in a group, if the loop is to be unrolled.
    pub fn unroll_factor(self) -> Option<u32> {
        self.copies.filter(|&copies| !self.parallel && copies >= 2)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    Load,
    /// Its operand is the value.
    Store,
    /// A read-modify-write. Its operands are the value and, for `Cas`, the expected old value.
    Update(Atomic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub kind: AccessKind,
    pub element: ScalarType,
    /// The source wrote it as an atomic, so iterations of a `par` may share the element.
    pub shared: bool,
    /// It has a `bool` after its operands, and does nothing unless that holds. A load then gives 0.
    pub guarded: bool,
    /// What the scheduler of a loop nest knows of its conflicts within an iteration.
    pub alias_set: Option<AliasSet>,
    /// A load-store queue keeps it in order with that queue's other accesses, in place of tokens.
    pub queued: Option<QueueSlot>,
    /// It is a load of an element that no store writes during the run of the loop around it.
    pub settled: bool,
}

/// Within one iteration of a scheduled nest's loops, two of its accesses must keep their order if
/// they are in the same set or either is in all sets, and otherwise they need not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AliasSet {
    pub nest: u32,
    pub member: Membership,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Membership {
    None,
    Set(u32),
    All,
}

impl AliasSet {
    /// Returns whether the two must keep their order, or `None` if they are of different nests.
    pub fn meets(self, other: AliasSet) -> Option<bool> {
        let meets = match (self.member, other.member) {
            (Membership::None, _) | (_, Membership::None) => false,
            (Membership::All, _) | (_, Membership::All) => true,
            (Membership::Set(a), Membership::Set(b)) => a == b,
        };
        (self.nest == other.nest).then_some(meets)
    }
}

impl Access {
    /// Returns an access that is not `shared`.
    pub fn plain(kind: AccessKind, element: ScalarType) -> Access {
        Access {
            kind,
            element,
            shared: false,
            guarded: false,
            alias_set: None,
            queued: None,
            settled: false,
        }
    }

    /// Returns the number of its own arguments: the base, the index, the operands and the guard.
    pub fn arity(self) -> usize {
        2 + self.operand_count() + usize::from(self.guarded)
    }

    pub fn operand_count(self) -> usize {
        match self.kind {
            AccessKind::Load => 0,
            AccessKind::Update(Atomic::Cas) => 2,
            AccessKind::Store | AccessKind::Update(_) => 1,
        }
    }

    pub fn reads(self) -> bool {
        self.kind != AccessKind::Store
    }

    pub fn writes(self) -> bool {
        self.kind != AccessKind::Load
    }
}

/// An access with more work folded into it. Its arguments are the access's own, then `length` if it
/// is `checked`, then `step` and `count` if it `streams`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fused {
    pub access: Access,
    /// It tests its index against the length, and raises as `Check::INDEX` does.
    pub checked: bool,
    /// It is a `checked` load that gives 0 in the place of raising, so it may run in vain.
    pub quiet: bool,
    /// The index moves by `step` in each of the `count` iterations of the `For` whose body it is
    /// in. Of its arguments, only a stored value is defined in that body. Its token stands for all
    /// iterations. If it is guarded, `count` is the number of iterations whose guard holds, and the
    /// index moves only in those.
    pub streams: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Storage {
    pub element: ScalarType,
    /// The number of elements. `None` takes a share of the free memory. The pass `heap` moves
    /// such storages into the heap.
    pub capacity: Option<u64>,
    /// It is part of a call stack. All such storages share one chain of dependency tokens.
    pub stack: bool,
}
