//! The loops that compute the values of a cycle's firings.
//!
//! An *action* is one thing that a unit does in each firing of a case, such as an addition. A
//! *kernel* carries out a batch of actions that have the same job. It tests for no token or slot,
//! because the net has done that. Anything rare it only flags, for its caller to attend to.

use std::hint::select_unpredictable;

use super::values::Operand;
use super::workspace::Workspace;
use crate::base::value::Operation::*;
use crate::base::value::ScalarType::{Bool, F32, F64, I32, I64, U8, U32, U64};
use crate::base::value::{Check, ExceptionKind, ScalarOp};
use crate::machine::operator::MemoryKind::{
    Announce, Load, LoadStream, PackedLoadStream, PackedStoreStream, QueuedLoad, QueuedStore,
    QuietLoad, QuietLoadStream, Store, StoreStream,
};
use crate::machine::operator::{MemoryKind, QueuePlace};
use crate::sim::emulator::bits::set_bits;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Job {
    #[default]
    Copy,
    /// Gives the second operand if the first is not zero, and otherwise the third.
    Choose,
    Apply(ScalarOp),
    /// Gives the first operand, if it passes the check against the second.
    Check(Check),
    /// Subtracts 1 from a register, and flags the action when that reaches 0.
    CountDown,
    /// Issues an access. For a stream, it flags the action when one element is left.
    Issue(MemoryKind),
}

/// What a kernel needs of an action, in half a line of the host's cache.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Places {
    pub operands: [Operand; 3],
    pub result: Operand,
}

#[derive(Clone, Copy, Default)]
pub struct Action {
    pub places: Places,
    /// The unit's position in `Layout::units`.
    pub unit: u32,
    /// Whether a job other than `Apply` passes on only the lowest bit.
    pub keeps_lowest_bit: bool,
    /// Whether the result steers. The action is then flagged if its truth changes.
    pub steers: bool,
    /// The output that gets the result, if it steers.
    pub output: u8,
    pub job: Job,
}

/// The actions of one row, as the kernels read them.
pub struct Actions {
    pub places: [Places; 64],
    pub units: [u32; 64],
    /// For each action, -1 to pass all bits on, or 1.
    pub masks: [i8; 64],
    pub jobs: [Job; 64],
}

impl Actions {
    /// Returns the result of one action. `job` is its own, or one that gives the same.
    #[inline(always)]
    pub fn compute(
        &self,
        position: usize,
        job: Job,
        read: impl Fn(Operand) -> u64,
    ) -> Result<u64, ExceptionKind> {
        let operand = |number: usize| read(self.places[position].operands[number]);
        let mask = i64::from(self.masks[position]) as u64;
        match job {
            Job::Copy => Ok(operand(0) & mask),
            Job::Choose => Ok(select_unpredictable(operand(0) != 0, operand(1), operand(2)) & mask),
            Job::Apply(op) => op.apply(operand(0), operand(1), operand(2)),
            Job::Check(check) if check.test.holds(operand(0), operand(1)) => Ok(operand(0) & mask),
            Job::Check(check) => Err(check.raises),
            Job::CountDown => Ok(operand(0).wrapping_sub(1)),
            Job::Issue(_) => Ok(0),
        }
    }
}

/// Carries out the actions whose bits are given, and returns the bits of those that it flags.
pub type Kernel = fn(&mut Workspace, &Actions, u64) -> u64;

/// An action that raises is flagged, and writes nothing.
#[inline(always)]
fn compute<const STEERS: bool>(
    workspace: &mut Workspace,
    actions: &Actions,
    bits: u64,
    job_of: impl Fn(Job) -> Job,
) -> u64 {
    let mut words = workspace.values.operands();
    let mut flagged = 0;
    for position in set_bits(bits) {
        let job = job_of(actions.jobs[position]);
        let result = actions.places[position].result;
        let Ok(value) = actions.compute(position, job, |operand| words.read(operand)) else {
            std::hint::cold_path();
            flagged |= 1 << position;
            continue;
        };
        words.write(result, value);
        let is_flagged = match job {
            Job::CountDown => value == 0,
            _ => STEERS && words.changes_truth(result, value),
        };
        flagged |= u64::from(is_flagged) << position;
    }
    flagged
}

#[inline(always)]
fn issue(
    workspace: &mut Workspace,
    actions: &Actions,
    bits: u64,
    kind_of: impl Fn(Job) -> MemoryKind,
) -> u64 {
    let units = &workspace.layout.units[..];
    let mut flagged = 0;
    for position in set_bits(bits) {
        let unit = &units[actions.units[position] as usize];
        let kind = kind_of(actions.jobs[position]);
        if kind.is_stream() {
            let left = workspace.issue_element(unit, kind, true);
            flagged |= u64::from(left == Some(1)) << position;
        } else {
            workspace.issue_access(unit, kind);
        }
    }
    flagged
}

/// Makes a kernel in which the job is a constant, so that the compiler folds all else away.
macro_rules! computing {
    ($steers:literal, $job:expr) => {
        |workspace, actions, bits| compute::<$steers>(workspace, actions, bits, |_| $job)
    };
}

/// Returns the kernel for an action. Common jobs have one of their own. The others share a kernel
/// that looks at each action's job.
pub fn select_kernel(action: &Action) -> Kernel {
    match (action.job, action.steers) {
        (Job::Copy, false) => computing!(false, Job::Copy),
        (Job::Copy, true) => computing!(true, Job::Copy),
        (Job::Choose, false) => computing!(false, Job::Choose),
        (Job::Check(Check::INDEX), false) => computing!(false, Job::Check(Check::INDEX)),
        (Job::CountDown, _) => computing!(false, Job::CountDown),
        (Job::Apply(op), steers) => applying(op.representative(), steers),
        (Job::Issue(kind), _) => issuing(kind),
        (Job::Choose | Job::Check(_), steers) => general(steers),
    }
}

fn general(steers: bool) -> Kernel {
    if steers {
        |workspace, actions, bits| compute::<true>(workspace, actions, bits, |job| job)
    } else {
        |workspace, actions, bits| compute::<false>(workspace, actions, bits, |job| job)
    }
}

fn applying(op: ScalarOp, steers: bool) -> Kernel {
    // Returns the kernel of `op`, if it is one of the listed operations on the listed types.
    macro_rules! listed {
        ($steers:literal; $($ty:ident: $($operation:expr),+;)+) => {
            $($(if op == $operation.on($ty) && steers == $steers {
                return computing!($steers, Job::Apply($operation.on($ty)));
            })+)+
        };
    }
    listed! { true;
        I64: And, Or, Xor, Eq, Ne, Lt, Le, Gt, Ge;
        U64: Lt, Le, Gt, Ge;
        F64: Lt, Le, Gt, Ge;
        Bool: Not;
    }
    listed! { false;
        I64: Add, Sub, Mul, And, Or, Xor, Shl, Shr, Min, Max, Eq, Ne, Lt, Le, Gt, Ge;
        I64: Convert(I32), Convert(F64);
        U64: Shr, Rotl, Min, Max, Lt, Le, Gt, Ge;
        I32: Add, Sub, Mul, Shl, Shr, Abs, Convert(U8);
        U32: Add, Sub, Mul, Shl, Shr, Rotl;
        F64: Add, Sub, Mul, Div, Fma, Sqrt, Abs, Min, Max, Lt, Le, Gt, Ge;
        F32: Add, Sub, Mul, Div, Fma, Min, Max, Lt, Gt;
        Bool: Not;
    }
    general(steers)
}

fn issuing(kind: MemoryKind) -> Kernel {
    macro_rules! kernel {
        ($kind:expr) => {
            |workspace, actions, bits| issue(workspace, actions, bits, |_| $kind)
        };
    }
    match kind {
        Load => kernel!(Load),
        QuietLoad => kernel!(QuietLoad),
        Store => kernel!(Store),
        LoadStream => kernel!(LoadStream),
        QuietLoadStream => kernel!(QuietLoadStream),
        StoreStream => kernel!(StoreStream),
        PackedLoadStream => kernel!(PackedLoadStream),
        PackedStoreStream => kernel!(PackedStoreStream),
        QueuedLoad(_) => kernel!(QueuedLoad(QueuePlace::ANY)),
        QueuedStore(_) => kernel!(QueuedStore(QueuePlace::ANY)),
        Announce(_) => kernel!(Announce(QueuePlace::ANY)),
        MemoryKind::Atomic(_) => |workspace, actions, bits| {
            issue(workspace, actions, bits, |job| match job {
                Job::Issue(kind) => kind,
                _ => unreachable!("a batch has one kind of job"),
            })
        },
    }
}
