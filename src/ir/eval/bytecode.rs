//! The register bytecode that the evaluator runs.
//!
//! Each IR function becomes a *routine*. A routine has a frame of untyped 64-bit registers, and its
//! branches and loops are jumps. Large instructions are boxed, to keep the common ones small.

use std::sync::Arc;

use crate::base::source::SourceLoop;
use crate::base::value::{
    Atomic, Check, ClusterOp, Counting, Destination, FormatString, Scalar, ScalarOp, ScalarType,
};
use crate::ir::{Note, Origin};

/// A position in the running routine's frame. The parameters come first.
pub type Register = u32;

/// A program counter: a position in [`Code::instrs`].
pub type Pc = u32;

#[derive(Default)]
pub struct Code {
    pub instrs: Vec<Instr>,
    /// The origin of each instruction. Moves and jumps have none.
    pub origins: Vec<Option<Origin>>,
    /// The first routine is the one to run.
    pub routines: Vec<Routine>,
    root_links: Vec<RootLink>,
}

#[derive(Clone, Copy)]
pub struct Routine {
    pub start: Pc,
    pub frame_size: u32,
    /// Its strongly connected component in the call graph. A call within one is recursive.
    pub component: usize,
}

/// The garbage collector's roots at one instruction: the registers in scope that hold a base.
///
/// This is the head of a linked list, which shares its tail with the lists of earlier instructions.
/// So all the lists together take only one link for each register.
#[derive(Clone, Copy, Default)]
pub struct Roots(Option<u32>);

#[derive(Clone, Copy)]
struct RootLink {
    register: Register,
    rest: Roots,
}

impl Code {
    /// Returns whether one node may access another's arrays.
    pub fn has_put_or_get(&self) -> bool {
        self.instrs.iter().any(|instr| match instr {
            Instr::Cluster(call) => !call.op.exchange.is_collective(),
            _ => false,
        })
    }

    /// Returns the list that has `register`, and then `rest`.
    pub fn add_root(&mut self, register: Register, rest: Roots) -> Roots {
        let index = self.root_links.len() as u32;
        self.root_links.push(RootLink { register, rest });
        Roots(Some(index))
    }

    pub fn root_registers(&self, roots: Roots) -> impl Iterator<Item = Register> {
        let head = |Roots(index): Roots| index.map(|index| self.root_links[index as usize]);
        std::iter::successors(head(roots), move |link| head(link.rest)).map(|link| link.register)
    }
}

pub enum Instr {
    Set {
        to: Register,
        word: u64,
    },
    Move {
        to: Register,
        from: Register,
    },

    // The commonest operations have instructions of their own, which saves a second dispatch on the
    // operation and the type.
    AddI64(Operands),
    SubI64(Operands),
    MulI64(Operands),
    LtI64(Operands),
    EqI64(Operands),
    AddF64(Operands),
    SubF64(Operands),
    MulF64(Operands),
    /// Any other arithmetic. An operation ignores the operands that it does not have.
    Scalar {
        op: ScalarOp,
        operands: Operands,
        third: Register,
    },
    /// `to = if condition { a } else { b }`
    Select {
        condition: Register,
        operands: Operands,
    },
    Check {
        check: Check,
        value: Register,
        limit: Register,
    },
    /// An `assert` whose message shows scalars.
    Assert {
        condition: Register,
        shown: Box<[Shown]>,
    },

    Load {
        element: Element,
        to: Register,
    },
    Store {
        element: Element,
        value: Register,
    },
    Update(Box<Update>),
    Print(Box<Print>),
    Alloc(Box<Alloc>),

    Jump(Pc),
    JumpUnless {
        condition: Register,
        target: Pc,
    },
    StartFor(Box<StartFor>),
    /// Ends an iteration of a `For`, and jumps back to `body` if any are left.
    RepeatFor {
        counter: Register,
        trips_left: Register,
        step: Register,
        body: Pc,
    },

    // These three only tell the race detector where a `par` loop and its iterations begin and end.
    EnterPar,
    BeginParIteration,
    LeavePar,

    // These two are there only if loops are counted.
    CountRun(SourceLoop),
    CountIteration(SourceLoop),

    Call(Box<Call>),
    Return(Box<[Register]>),
    Cluster(Box<ClusterCall>),
}

/// The registers of `to = a op b`.
#[derive(Clone, Copy)]
pub struct Operands {
    pub to: Register,
    pub a: Register,
    pub b: Register,
}

/// The element of an array that an instruction accesses.
#[derive(Clone, Copy)]
pub struct Element {
    pub base: Register,
    pub index: Register,
    pub ty: ScalarType,
    /// Whether the source wrote the access as an atomic.
    pub atomic: bool,
}

/// A read-modify-write.
pub struct Update {
    pub element: Element,
    pub operation: Atomic,
    pub value: Register,
    /// Only a compare-and-swap uses this.
    pub expected: Register,
    /// Receives the element's old value.
    pub old: Register,
}

/// A register whose value is shown as text.
#[derive(Clone, Copy)]
pub struct Shown {
    pub register: Register,
    pub ty: ScalarType,
}

impl Shown {
    pub fn value_in(self, frame: &[u64]) -> Scalar {
        Scalar {
            ty: self.ty,
            word: self.ty.wrap(frame[self.register as usize]),
        }
    }
}

pub struct Print {
    pub to: Destination,
    pub format: FormatString,
    pub value: Shown,
}

pub struct Alloc {
    /// What a message calls the array, if its source has named it.
    pub description: Option<Arc<str>>,
    pub element: ScalarType,
    pub dimensions: Vec<Register>,
    pub fill: Option<Register>,
    /// Receives the new array's base.
    pub base: Register,
    pub roots: Roots,
}

/// Starts a `For`, or jumps to `exit` if its range is empty. The number of iterations is computed
/// in advance, so the loop ends correctly even where the counter would wrap.
pub struct StartFor {
    pub counting: Counting,
    pub start: Register,
    pub end: Register,
    pub step: Register,
    pub counter: Register,
    pub trips_left: Register,
    pub exit: Pc,
}

pub struct Call {
    /// `caller` and `callee` are positions in [`Code::routines`].
    pub caller: usize,
    pub callee: usize,
    pub tail: bool,
    /// As in `Op::Call`.
    pub name: Option<Note>,
    pub args: Vec<Register>,
    pub results: Vec<Register>,
    /// The caller's roots while it waits.
    pub roots: Roots,
}

pub struct ClusterCall {
    pub op: ClusterOp,
    pub operands: Vec<Register>,
    /// Receives the sum of an `all_sum`.
    pub result: Option<Register>,
}
