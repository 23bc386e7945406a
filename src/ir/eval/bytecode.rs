//! The flat register code that the evaluator runs.

use crate::base::value::{Atomic, Check, ClusterOp, Counting, ScalarOp, ScalarType};
use crate::ir::Origin;

/// A word of the running function's frame. The parameters come first.
pub type Register = u32;

/// A position in [`Code::instrs`].
pub type Address = u32;

#[derive(Default)]
pub struct Code {
    pub instrs: Vec<Instr>,
    /// One for each instruction that stands for something in the source.
    pub origins: Vec<Option<Origin>>,
    /// The first is the one to run.
    pub routines: Vec<Routine>,
    pub roots: Vec<Root>,
}

#[derive(Clone, Copy)]
pub struct Routine {
    pub start: Address,
    pub registers: u32,
    /// Routines that can call each other have the same number.
    pub cycle: usize,
}

/// The registers in scope that hold bases, as a list that shares its tail with those of outer scopes.
pub type Roots = Option<u32>;

#[derive(Clone, Copy)]
pub struct Root {
    pub register: Register,
    pub rest: Roots,
}

impl Code {
    /// Whether one node may touch another's arrays.
    pub fn reaches_other_nodes(&self) -> bool {
        self.instrs
            .iter()
            .any(|instr| matches!(instr, Instr::Cluster(op, _) if !op.exchange.is_collective()))
    }

    pub fn registers_of(&self, roots: Roots) -> impl Iterator<Item = Register> {
        let root = |link: Roots| link.map(|index| self.roots[index as usize]);
        std::iter::successors(root(roots), move |last| root(last.rest)).map(|root| root.register)
    }
}

#[derive(Clone, Copy)]
pub struct Binary {
    pub to: Register,
    pub a: Register,
    pub b: Register,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub base: Register,
    pub index: Register,
    pub element: ScalarType,
    pub atomic: bool,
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
    // The commonest operations skip the dispatch on operation and type.
    AddI64(Binary),
    SubI64(Binary),
    MulI64(Binary),
    LtI64(Binary),
    EqI64(Binary),
    AddF64(Binary),
    SubF64(Binary),
    MulF64(Binary),
    Scalar(ScalarOp, Binary, Register),
    Select(Register, Binary),
    Check {
        check: Check,
        value: Register,
        limit: Register,
    },
    Load {
        place: Place,
        to: Register,
    },
    Store {
        place: Place,
        value: Register,
    },
    Update(Box<Update>),
    Jump(Address),
    JumpUnless(Register, Address),
    FirstTrip(Box<FirstTrip>),
    NextTrip {
        counter: Register,
        trips: Register,
        step: Register,
        body: Address,
    },
    EnterPar,
    NextIteration,
    LeavePar,
    Alloc(Box<Alloc>),
    Call(Box<Call>),
    Return(Box<[Register]>),
    /// With its operands, and then the register of a sum.
    Cluster(ClusterOp, Box<[Register]>),
}

pub struct Update {
    pub place: Place,
    pub atomic: Atomic,
    pub value: Register,
    pub expected: Register,
    pub old: Register,
}

/// Sets a counted loop going, or skips it.
pub struct FirstTrip {
    pub counting: Counting,
    pub lo: Register,
    pub hi: Register,
    pub step: Register,
    pub counter: Register,
    /// Holds how many are left.
    pub trips: Register,
    pub exit: Address,
}

pub struct Alloc {
    pub element: ScalarType,
    pub dimensions: Vec<Register>,
    pub fill: Option<Register>,
    pub base: Register,
    pub roots: Roots,
}

pub struct Call {
    pub caller: usize,
    pub callee: usize,
    pub tail: bool,
    pub args: Vec<Register>,
    pub results: Vec<Register>,
    pub roots: Roots,
}
