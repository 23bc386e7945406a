//! The fabric's operators and their ports. `docs/fabric.md` gives each one's firing rule.

use serde::{Deserialize, Serialize};

use crate::base::value::{Atomic, Check, ClusterOp, Counting, Exchange, ScalarOp, ScalarType};

/// Which kind of track and queue a channel uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Width {
    /// A `bool` or a dependency token.
    Bit,
    Word,
}

impl Width {
    pub fn of(ty: ScalarType) -> Width {
        if ty == ScalarType::Bool {
            Width::Bit
        } else {
            Width::Word
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operator {
    Pick(Width),
    Switch(Width),
    Select(Width),
    Carry(Width),
    Repeat(Width),
    Hold(Width),
    All(Width),
    Seq(Counting),
    /// Adds in the given integer type.
    Stride(ScalarType),
    /// A binary operation that cannot raise and whose result has its operands' type.
    Reduce(ScalarOp),
    Arithmetic(ScalarOp),
    Check(Check, Width),
    Memory(Memory),
    Fence,
    /// Its input queue holds this many tokens.
    Buffer(Width, u16),
    /// Latches one word of the program's result for the host.
    Result(u32),
    /// Calls on the network interface of a cluster's node.
    Cluster(ClusterOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Memory {
    pub kind: MemoryKind,
    pub element: ScalarType,
    /// Whether it reaches its own PE's scratchpad, from address 0, and not the memory.
    pub scratchpad: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MemoryKind {
    Load,
    Store,
    Atomic(Atomic),
    LoadStream,
    StoreStream,
}

impl MemoryKind {
    pub fn is_stream(self) -> bool {
        matches!(self, MemoryKind::LoadStream | MemoryKind::StoreStream)
    }

    pub fn reads(self) -> bool {
        !matches!(self, MemoryKind::Store | MemoryKind::StoreStream)
    }

    pub fn writes(self) -> bool {
        !matches!(self, MemoryKind::Load | MemoryKind::LoadStream)
    }
}

/// Positions of the ports that all memory operators share.
pub mod memory_port {
    pub const BASE: usize = 0;
    pub const LENGTH: usize = 1;
    pub const AFTER: usize = 2;
    /// A stream's first index.
    pub const INDEX: usize = 3;

    /// An output, which stores leave unconnected.
    pub const VALUE: u8 = 0;
    /// An output.
    pub const DONE: u8 = 1;
}

pub const MAX_INPUTS: usize = 7;
pub const MAX_OUTPUTS: usize = 2;

/// The kinds of site in a fabric.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Class {
    Control,
    Integer,
    Multiplier,
    Float,
    Storage,
    Port,
}

impl Class {
    pub const ALL: [Class; 6] = [
        Class::Control,
        Class::Integer,
        Class::Multiplier,
        Class::Float,
        Class::Storage,
        Class::Port,
    ];

    /// In the plural, for messages.
    pub fn description(self) -> &'static str {
        [
            "control PEs",
            "integer PEs",
            "multiplier PEs",
            "float PEs",
            "storage PEs",
            "memory ports",
        ][self as usize]
    }
}

impl Operator {
    /// How it uses a port, if it has accesses or calls in flight. A call is answered as a load or a store is.
    pub fn port(self) -> Option<Memory> {
        match self {
            Operator::Memory(memory) => Some(memory),
            Operator::Cluster(ClusterOp { exchange, element }) => {
                let kind = if exchange == Exchange::AllSum {
                    MemoryKind::Load
                } else {
                    MemoryKind::Store
                };
                Some(Memory {
                    kind,
                    element,
                    scratchpad: false,
                })
            }
            _ => None,
        }
    }

    /// The names of its inputs, in order. One that ends in `?` may be left unconnected.
    pub fn inputs(self) -> &'static [&'static str] {
        match self {
            Operator::Pick(_) | Operator::Select(_) => &["control", "if_false", "if_true"],
            Operator::Switch(_) => &["control", "value"],
            Operator::Carry(_) => &["go", "first", "next"],
            Operator::Repeat(_) | Operator::Hold(_) => &["go", "value"],
            Operator::All(_) => &["value", "a?", "b?", "c?"],
            Operator::Seq(_) => &["lo", "hi", "step", "after?"],
            Operator::Stride(_) => &["go", "first", "step"],
            Operator::Reduce(_) => &["go", "first", "value"],
            Operator::Arithmetic(op) => &["a", "b", "c"][..op.operation.arity()],
            Operator::Check(..) => &["value", "limit"],
            Operator::Memory(memory) => match memory.kind {
                MemoryKind::Load => &["base", "length?", "after?", "index"],
                MemoryKind::Atomic(Atomic::Cas) => {
                    &["base", "length?", "after?", "index", "value", "expected"]
                }
                MemoryKind::Store | MemoryKind::Atomic(_) => {
                    &["base", "length?", "after?", "index", "value"]
                }
                MemoryKind::LoadStream => &["base", "length?", "after?", "index", "step", "count"],
                MemoryKind::StoreStream => &[
                    "base", "length?", "after?", "index", "step", "count", "value",
                ],
            },
            Operator::Cluster(op) => op.exchange.inputs(),
            Operator::Fence => &["after", "a?", "b?", "c?"],
            Operator::Buffer(..) | Operator::Result(_) => &["value"],
        }
    }

    /// The names of its outputs, in order. Any may be left unconnected, which drops its tokens.
    pub fn outputs(self) -> &'static [&'static str] {
        match self {
            Operator::Switch(_) => &["if_false", "if_true"],
            Operator::Carry(_) => &["exit", "body"],
            Operator::Seq(_) => &["counter", "go"],
            Operator::Memory(_) | Operator::Cluster(_) => &["value", "done"],
            Operator::Fence => &["done"],
            Operator::Result(_) => &[],
            _ => &["value"],
        }
    }

    pub fn output_width(self, port: u8) -> Width {
        match self {
            Operator::Pick(width)
            | Operator::Switch(width)
            | Operator::Select(width)
            | Operator::Carry(width)
            | Operator::Repeat(width)
            | Operator::Hold(width)
            | Operator::All(width)
            | Operator::Check(_, width)
            | Operator::Buffer(width, _) => width,
            Operator::Seq(_) | Operator::Memory(_) | Operator::Cluster(_) if port == 1 => {
                Width::Bit
            }
            Operator::Fence => Width::Bit,
            Operator::Seq(_) | Operator::Stride(_) | Operator::Result(_) => Width::Word,
            Operator::Reduce(op) | Operator::Arithmetic(op) => Width::of(op.result_type()),
            Operator::Memory(Memory { element, .. })
            | Operator::Cluster(ClusterOp { element, .. }) => Width::of(element),
        }
    }

    /// The classes of site that can run it, the most fitting first.
    pub fn classes(self) -> &'static [Class] {
        use crate::base::value::Operation::{Convert, Div, Mul, Rem};
        match self {
            Operator::Reduce(op) | Operator::Arithmetic(op) => match op.operation {
                Convert(to) if to.is_float() => &[Class::Float],
                _ if op.ty.is_float() => &[Class::Float],
                Mul | Div | Rem => &[Class::Multiplier],
                _ if op.ty == ScalarType::Bool && matches!(self, Operator::Arithmetic(_)) => {
                    &[Class::Control, Class::Integer]
                }
                _ => &[Class::Integer],
            },
            Operator::Seq(_) | Operator::Stride(_) | Operator::Check(..) => &[Class::Integer],
            Operator::Buffer(..)
            | Operator::Memory(Memory {
                scratchpad: true, ..
            }) => &[Class::Storage],
            Operator::Memory(_) | Operator::Fence | Operator::Cluster(_) => &[Class::Port],
            _ => &[Class::Control, Class::Integer],
        }
    }
}

impl std::fmt::Display for Operator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let suffix = |width: Width| if width == Width::Bit { ".bit" } else { "" };
        match *self {
            Operator::Pick(width) => write!(f, "pick{}", suffix(width)),
            Operator::Switch(width) => write!(f, "switch{}", suffix(width)),
            Operator::Select(width) => write!(f, "select{}", suffix(width)),
            Operator::Carry(width) => write!(f, "carry{}", suffix(width)),
            Operator::Repeat(width) => write!(f, "repeat{}", suffix(width)),
            Operator::Hold(width) => write!(f, "hold{}", suffix(width)),
            Operator::All(width) => write!(f, "all{}", suffix(width)),
            Operator::Seq(Counting {
                ty,
                step_ty,
                inclusive,
            }) => {
                write!(f, "seq.{ty}")?;
                if step_ty != ty {
                    write!(f, ".{step_ty}")?;
                }
                f.write_str(if inclusive { ".inclusive" } else { "" })
            }
            Operator::Stride(ty) => write!(f, "stride.{ty}"),
            Operator::Reduce(op) => write!(f, "reduce.{op}"),
            Operator::Arithmetic(op) => write!(f, "{op}"),
            Operator::Check(check, width) => write!(f, "{check}{}", suffix(width)),
            Operator::Memory(Memory { kind, element, .. }) => match kind {
                MemoryKind::Load => write!(f, "load.{element}"),
                MemoryKind::Store => write!(f, "store.{element}"),
                MemoryKind::Atomic(atomic) => write!(f, "atomic.{}.{element}", atomic.name()),
                MemoryKind::LoadStream => write!(f, "load_stream.{element}"),
                MemoryKind::StoreStream => write!(f, "store_stream.{element}"),
            },
            Operator::Cluster(op) => write!(f, "{op}"),
            Operator::Fence => f.write_str("fence"),
            Operator::Buffer(width, slots) => write!(f, "buffer.{slots}{}", suffix(width)),
            Operator::Result(word) => write!(f, "result.{word}"),
        }
    }
}
