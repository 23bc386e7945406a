//! The typed tree: a C program in which nothing is implicit any more.
//!
//! ```text
//!                                  done: loop {
//! while (*p) total += *p++;   =>       if !(load(load(&p)) != 0) { leave done }
//!                                      update(&total, old + convert(load(update(&p, old + 1))))
//!                                  }
//! ```
//!
//! - A value is a scalar or a pointer. A structure or an array is handled through its address.
//! - Every conversion, load and store is written out. A condition is a `bool`.
//! - There is one kind of loop, which never ends by itself, and one kind of jump, which leaves a
//!   labelled statement around it. `break`, `continue`, `return` and `goto` all become that jump.

use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};

use super::structs::{MemberPath, Structs};
use super::types::{FunctionType, Type, Variable};
use crate::base::source::{Diagnostic, Span};
use crate::base::value::{Atomic, Operation, Scalar, ScalarType};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Function(u32);
entity_impl!(Function, "function");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "label");

impl Label {
    /// The label of the whole program, which `exit` leaves.
    pub const PROGRAM: Label = Label(0);
}

/// Tells a call or a loop from all others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site {
    number: usize,
    part: usize,
}

impl Site {
    /// The host's call of the entry function.
    pub const ENTRY: Site = Site::new(0);

    pub const fn new(number: usize) -> Site {
        Site { number, part: 0 }
    }

    /// Returns the site of one of the several calls that a `printf` makes.
    pub fn part(self, part: usize) -> Site {
        Site { part, ..self }
    }
}

#[derive(Default)]
pub struct Program {
    pub functions: PrimaryMap<Function, FunctionData>,
    pub variables: PrimaryMap<Variable, VariableData>,
    pub structs: Structs,
    /// The array that `main` is given as `argv`.
    pub argv: Option<Variable>,
    /// It is `_Atomic`, `_Thread_local` or `threadprivate`, if the program has one of those.
    pub word_about_threads: Option<&'static str>,
    /// All the errors in the user's functions, whether or not an entry reaches them.
    pub problems: Vec<Diagnostic>,
    /// The errors that count whatever the entry is.
    pub fatal_problems: Vec<Diagnostic>,
}

impl Program {
    /// Returns the functions that the user has defined, with their names.
    pub fn user_functions(&self) -> impl Iterator<Item = (Function, &str)> {
        let all = self.functions.iter();
        all.filter(|(_, data)| data.body.is_some() && !data.is_library)
            .map(|(function, data)| (function, data.name.as_str()))
    }

    /// The library is checked first, so its function is the first that has the name.
    pub fn library_function(&self, name: &str) -> Function {
        let found = self.functions.iter().find(|(_, data)| data.name == name);
        found.expect("the library has the function").0
    }

    pub fn library_variable(&self, name: &str) -> Variable {
        let has_name = |data: &VariableData| data.description.trim_matches('`') == name;
        let found = self.variables.iter().find(|(_, data)| has_name(data));
        found.expect("the library has the variable").0
    }

    pub fn find_entry(&self, name: &str) -> Option<Function> {
        let (function, _) = self.user_functions().find(|&(_, own)| own == name)?;
        Some(function)
    }
}

pub struct FunctionData {
    pub name: String,
    pub span: Span,
    pub ty: Rc<FunctionType>,
    pub body: Option<Body>,
    pub is_library: bool,
    /// It is used other than by calling it, so a pointer may lead to it.
    pub is_pointed_to: bool,
    pub callees: Vec<Function>,
    pub calls_pointer: bool,
}

/// A function is passed the address of a copy of each structure. If it returns a structure, the
/// address for that comes before the other arguments.
pub struct Body {
    pub parameters: Vec<Parameter>,
    /// It reads the arguments, runs the statements, and gives the result.
    pub expr: Expr,
}

pub struct Parameter {
    pub name: String,
    pub span: Span,
    /// As it is declared, so an array is not yet a pointer.
    pub ty: Type,
    pub is_const: bool,
    pub variable: Variable,
}

pub struct VariableData {
    /// What a message calls it, such as "`total`" or "a string".
    pub description: String,
    pub ty: Type,
    pub is_const: bool,
    /// Where the user has declared it, if it is a global or `static`.
    pub span: Option<Span>,
    /// The contents at the start of the program, if it is a global or `static`.
    pub initial: Option<Vec<Initial>>,
    /// The bytes of a string literal, without the final zero.
    pub text: Option<Vec<u8>>,
    /// The expression that gives it its value, if it holds a dimension of an array type.
    pub dimension: Option<Expr>,
    /// Why it cannot be used.
    pub problem: Option<VariableProblem>,
}

pub enum VariableProblem {
    /// It is only declared `extern`, under this name.
    Undefined(String),
    Refused(Box<Diagnostic>),
}

/// The first value of one scalar or pointer in a variable.
#[derive(Clone)]
pub struct Initial {
    pub path: MemberPath,
    /// It counts, in memory order, all the scalars of the variable that have this path.
    pub index: u64,
    pub value: Expr,
}

#[derive(Clone)]
pub struct Expr {
    pub kind: Box<ExprKind>,
    pub span: Span,
}

#[derive(Clone)]
pub enum ExprKind {
    Constant(Scalar),
    /// An operation of the IR, on scalars.
    Compute(Operation, Vec<Expr>),
    /// One step of an OpenMP reduction, which need not keep its place among the others.
    Reduce(Operation, Expr, Expr),
    Conditional {
        condition: Expr,
        then: Expr,
        otherwise: Expr,
    },
    /// It runs a block, and evaluates the expression before the block's variables end.
    Block(Block, Option<Expr>),
    Call(Call),
    /// The argument at this position, of the function that has just been called.
    Argument(usize, Type),

    Null,
    AddressOf(Variable),
    Function(Function),
    /// The address of a member, from that of a structure of this type.
    Member(Expr, Type, usize),
    Subscript(Subscript),
    /// A pointer, moved by an `i64` number of elements of this type, which is no array.
    Offset(Expr, Expr, Type),
    /// A pointer, converted to a pointer to this type, which is no array.
    CastPointer(Expr, Type),
    ComparePointers(Operation, Expr, Expr),
    /// The `i64` distance between two pointers, in elements of this type, which is no array.
    Difference(Expr, Expr, Type),

    /// It reads a scalar or a pointer of this type, at an address.
    Load(Expr, Type),
    /// It writes the second expression at the first, and gives that value.
    Store(Expr, Expr, Type),
    Update(Update),
    /// In the `new` of an `Update`, the value that was read.
    Old,
    /// In the `new` of an `Update`, the value of its `operand`.
    Operand,
    /// It combines the element at an address with a scalar of this type, and gives nothing.
    Atomic(Atomic, Expr, Expr, ScalarType),
    /// It copies a structure or an array to the first address from the second, and gives the first.
    Copy(Expr, Expr, Type),
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Expr {
        let kind = Box::new(kind);
        Expr { kind, span }
    }

    pub fn constant(ty: ScalarType, word: u64, span: Span) -> Expr {
        let word = ty.wrap(word);
        Expr::new(ExprKind::Constant(Scalar { ty, word }), span)
    }

    pub fn as_constant(&self) -> Option<Scalar> {
        match *self.kind {
            ExprKind::Constant(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// Returns an operation, or its result if its operands are constants and it does not raise.
    pub fn compute(operation: Operation, operands: Vec<Expr>, span: Span) -> Expr {
        let constants: Option<Vec<Scalar>> = operands.iter().map(Expr::as_constant).collect();
        match constants.and_then(|it| fold(operation, &it)) {
            Some(scalar) => Expr::new(ExprKind::Constant(scalar), span),
            None => Expr::new(ExprKind::Compute(operation, operands), span),
        }
    }

    /// Returns a choice, or the arm that a constant condition chooses.
    pub fn conditional(condition: Expr, then: Expr, otherwise: Expr, span: Span) -> Expr {
        match condition.as_constant() {
            Some(Scalar { word: 0, .. }) => otherwise,
            Some(_) => then,
            None => {
                let kind = ExprKind::Conditional {
                    condition,
                    then,
                    otherwise,
                };
                Expr::new(kind, span)
            }
        }
    }

    /// Returns an expression that runs `statements`, and then gives `value`.
    pub fn after(statements: Vec<Stmt>, value: Option<Expr>, span: Span) -> Expr {
        match value {
            Some(value) if statements.is_empty() => value,
            _ => Expr::new(ExprKind::Block(Block::of(statements), value), span),
        }
    }
}

/// Returns the result of an operation on constants, unless it raises.
pub fn fold(operation: Operation, operands: &[Scalar]) -> Option<Scalar> {
    let op = operation.on(operands[0].ty);
    let word = |position: usize| operands.get(position).map_or(0, |it| it.word);
    Some(Scalar {
        ty: op.result_type(),
        word: op.apply(word(0), word(1), word(2)).ok()?,
    })
}

#[derive(Clone)]
pub struct Call {
    pub site: Site,
    /// A pointer to a function.
    pub callee: Expr,
    pub arguments: Vec<Expr>,
    /// What the caller takes the result to be. It is `Void` if the result is not used.
    pub result: Type,
}

/// The address of a row or an element of an array, whose index is checked against the array's own
/// dimension. The last three expressions are `i64`.
#[derive(Clone)]
pub struct Subscript {
    pub array: Expr,
    pub index: Expr,
    pub length: Expr,
    /// The number of elements in a row.
    pub stride: Expr,
    pub element: Type,
    /// What a message calls the array.
    pub description: String,
    /// Only the address is wanted, so the index may equal the length.
    pub may_be_end: bool,
}

/// A compound assignment, `++` or `--`.
#[derive(Clone)]
pub struct Update {
    pub address: Expr,
    pub ty: Type,
    /// It is evaluated before the old value is read, since a call in it may change that value.
    pub operand: Expr,
    pub new: Expr,
    pub gives_old: bool,
}

#[derive(Clone, Default)]
pub struct Block {
    /// They end with the block. Those that hold no array also start with it, as zeros.
    pub variables: Vec<Variable>,
    pub statements: Vec<Stmt>,
}

impl Block {
    pub fn of(statements: Vec<Stmt>) -> Block {
        Block {
            variables: Vec::new(),
            statements,
        }
    }
}

#[derive(Clone)]
pub enum Stmt {
    Expr(Expr),
    /// It starts a variable. What has no initial value is zero.
    Declare(Variable, Vec<Initial>, Span),
    Block(Block),
    If(Expr, Block, Block),
    Loop(Loop),
    Labelled(Label, Block),
    /// It goes to the end of the `Labelled` statement around it that has this label.
    Leave(Label),
    /// An OpenMP `parallel` region. Its variables are private to its one thread.
    Team(Block),
    /// It keeps the parallel loops around it, and the later ones of its team, from running their
    /// iterations side by side. The text names what does so.
    InOrder(String),
    /// It stands for a statement that has an error.
    Refused(Box<Diagnostic>),

    // `check::gotos` removes the two below.
    Goto(Label, Span),
    Target(Label),
}

impl Stmt {
    /// Returns whether it is plain to see that the next statement is never reached.
    pub fn always_leaves(&self) -> bool {
        match self {
            Stmt::Leave(_) => true,
            Stmt::Block(block) => block.always_leaves(),
            Stmt::If(_, then, otherwise) => then.always_leaves() && otherwise.always_leaves(),
            _ => false,
        }
    }

    /// Returns the blocks that are directly in it, other than through an expression.
    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match self {
            Stmt::Block(block) | Stmt::Labelled(_, block) | Stmt::Team(block) => vec![block],
            Stmt::If(_, then, otherwise) => vec![then, otherwise],
            Stmt::Loop(looping) => vec![&mut looping.body],
            _ => Vec::new(),
        }
    }
}

impl Block {
    pub fn always_leaves(&self) -> bool {
        self.statements.last().is_some_and(Stmt::always_leaves)
    }
}

#[derive(Clone)]
pub struct Loop {
    pub site: Site,
    pub keyword: Span,
    pub body: Block,
    /// OpenMP promises that the iterations are independent.
    pub is_parallel: bool,
    pub unroll: Option<u32>,
}
