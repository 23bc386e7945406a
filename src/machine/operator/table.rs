//! The table of operators: one entry for each, which everything else reads.
//!
//! To add an operator, add a variant at the end of `Operator`, an entry to `describe` and a line to
//! `all_unnumbered`. If only some of its parameters make sense, say which in `is_valid`.

use serde::{Deserialize, Serialize};

use super::costs::{Class, EnergyKind, LatencyKind};
use super::description::{Branching, Description, LoopRole, Mnemonic, Part, State, Width};
use super::memory::{Memory, MemoryKind, QueuePlace};
use super::ports::{
    MAX_INPUTS, arithmetic_port, carry_port, cluster_port, cursor_port, memory_port, reduce_port,
    repeat_port, seq_port,
};
use crate::base::value::{
    Atomic, Check, ClusterOp, Counting, Destination, ExceptionKind, Exchange, Operation, ScalarOp,
    ScalarType, Test,
};

/// What one PE does. Files store a variant by its position, so a new variant goes at the end.
///
/// A `go` stream describes one run of a loop: a true token for each iteration, and then a false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operator {
    /// Takes a token from the input that `control` chooses, and leaves the other input alone.
    Pick(Width),
    /// Sends `value` to the output that `control` chooses.
    Switch(Width),
    /// Takes a token from both inputs, and passes on the one that `control` chooses.
    Select(Width),
    /// Steers a loop variable: `first` and then each `next` go to `body`, and the last to `exit`.
    Carry(Width),
    /// Sends a copy of a loop invariant for each iteration.
    Repeat(Width),
    /// Sends a copy of a loop invariant for each test of a `while`, so one more than `Repeat`.
    Hold(Width),
    /// Waits for a token at every connected input, and passes `value` on.
    All(Width),
    /// Counts through a range, and sends the counters and their `go` stream.
    Seq(Counting),
    /// Sends `first`, `first + step` and so on, wrapping in the given integer type.
    Stride(ScalarType),
    /// Folds a loop's values into an accumulator, and sends that when the loop ends.
    Reduce(ScalarOp),
    Arithmetic(ScalarOp),
    /// Passes `value` on if a test against `limit` holds, and raises an exception otherwise.
    Check(Check, Width),
    Memory(Memory),
    /// Waits for a token at every connected input, and sends `done`. It occupies a memory port.
    Fence,
    /// Passes tokens on, from an input queue that has the given number of slots.
    Buffer(Width, u16),
    /// Latches the given word of the program's result for the host.
    Result(u32),
    /// Calls the network interface of a cluster's node.
    Cluster(ClusterOp),
    /// Latches the given kept word, which the host patches into later phases.
    Keep(u32),
    /// Latches the number of the phase that the host is to load when this one has drained.
    Next,
    /// A `Reduce` that also sends, in each iteration, the accumulator as it was before it.
    Scan(ScalarOp),
    /// Makes the `go` stream of a loop that runs ahead of its exit test. Its lead starts at `least`
    /// iterations, and grows to `most` while the loop goes on.
    Ahead {
        least: u8,
        most: u8,
    },
    /// Reads a stream that advances under a condition, and fetches so many values ahead.
    Cursor(Width, u8),
    /// Interleaves up to the given number of outer iterations, or *threads*, in one inner loop.
    Dispatch(u8),
}

/// The input types of an operator that reads every input as a 64-bit integer.
const INTEGER_INPUTS: [Option<ScalarType>; MAX_INPUTS] = [Some(ScalarType::I64); MAX_INPUTS];

impl Operator {
    /// Returns this operator's entry in the table.
    ///
    /// This function and its helpers are always inlined, so that the compiler drops the fields that
    /// a caller does not read.
    #[inline(always)]
    pub fn describe(self) -> Description {
        match self {
            Operator::Pick(width) => Description {
                branching: Some(Branching::Merge),
                ..steering("pick", &["control", "if_false", "if_true"], width)
            },
            Operator::Switch(width) => Description {
                outputs: &["if_false", "if_true"],
                branching: Some(Branching::Split),
                ..steering("switch", &["control", "value"], width)
            },
            Operator::Select(width) => {
                steering("select", &["control", "if_false", "if_true"], width)
            }
            Operator::Carry(width) => Description {
                outputs: &["exit", "body"],
                state: Some(State::Looping),
                loop_role: Some(LoopRole::Variable),
                back_edge_input: Some(carry_port::NEXT),
                ..steering("carry", &["go", "first", "next"], width)
            },
            Operator::Repeat(width) => Description {
                loop_role: Some(LoopRole::Invariant),
                ..steering("repeat", &["go", "value"], width)
            },
            Operator::Hold(width) => Description {
                state: Some(State::Looping),
                loop_role: Some(LoopRole::Invariant),
                // The first copy needs no `go`, so each test's result releases the next copy.
                back_edge_input: Some(repeat_port::GO),
                ..steering("hold", &["go", "value"], width)
            },
            Operator::All(width) => steering("all", &["value", "a?", "b?", "c?"], width),
            Operator::Seq(counting) => seq(counting),
            Operator::Stride(ty) => stride(ty),
            Operator::Reduce(op) => reduce(op),
            Operator::Arithmetic(op) => arithmetic(op),
            Operator::Check(check, width) => {
                let mnemonic = Mnemonic::of([Part::Check(check), Part::width(width)]);
                Description {
                    input_types: INTEGER_INPUTS,
                    classes: &[Class::Integer],
                    ..Description::basic(mnemonic, &["value", "limit"], width)
                }
            }
            Operator::Memory(access) => memory(access),
            Operator::Fence => {
                let mnemonic = Mnemonic::of([Part::Name("fence")]);
                Description {
                    outputs: &["done"],
                    classes: &[Class::Port],
                    ..Description::basic(mnemonic, &["after", "a?", "b?", "c?"], Width::Bit)
                }
            }
            Operator::Buffer(width, slots) => {
                let number = Part::Number(u32::from(slots));
                let mnemonic = Mnemonic::of([Part::Name("buffer"), number, Part::width(width)]);
                Description {
                    classes: &[Class::Storage],
                    queue_slots: Some(slots),
                    ..Description::basic(mnemonic, &["value"], width)
                }
            }
            Operator::Result(word) => latch("result", Part::Number(word)),
            Operator::Keep(slot) => latch("keep", Part::Number(slot)),
            Operator::Next => latch("next", Part::Absent),
            Operator::Cluster(op) => cluster(op),
            Operator::Scan(op) => Description {
                mnemonic: Mnemonic::of([Part::Name("scan"), Part::Operation(op)]),
                outputs: &["value", "running"],
                ..reduce(op)
            },
            Operator::Ahead { least, most } => ahead(least, most),
            Operator::Cursor(width, depth) => cursor(width, depth),
            Operator::Dispatch(threads) => dispatch(threads),
        }
    }

    /// Returns whether the hardware has this operator. The enum can also spell operators that make
    /// no sense, such as a square root of integers.
    pub fn is_valid(self) -> bool {
        match self {
            Operator::Seq(counting) => counting.ty.is_integer() && counting.step_ty.is_integer(),
            Operator::Stride(ty) => ty.is_integer(),
            Operator::Arithmetic(op) => op.is_valid(),
            Operator::Reduce(op) | Operator::Scan(op) => {
                let accumulates = op.operation.arity() == 2 && op.result_type() == op.ty;
                op.is_valid() && accumulates && !op.can_raise()
            }
            Operator::Memory(memory) if memory.kind.is_packed() => memory.is_narrow(),
            Operator::Memory(memory) if memory.kind.queue_place().is_some() => !memory.scratchpad,
            Operator::Memory(memory) if memory.kind.is_print() => !memory.scratchpad,
            Operator::Memory(memory) => memory.arithmetic().is_none_or(ScalarOp::is_valid),
            Operator::Cluster(op) => op.is_valid(),
            Operator::Buffer(_, slots) => slots >= 2,
            Operator::Ahead { least, most } => 1 <= least && least <= most,
            Operator::Cursor(_, count) | Operator::Dispatch(count) => count >= 1,
            _ => true,
        }
    }

    /// Lists the operators that a `.dfg` file can name without a number. When two mnemonics are
    /// equally near to a misspelt one, the error suggests the earlier.
    pub fn all_unnumbered() -> Vec<Operator> {
        let mut all = vec![Operator::Fence, Operator::Next];
        for width in [Width::Word, Width::Bit] {
            all.push(Operator::Pick(width));
            all.push(Operator::Switch(width));
            all.push(Operator::Select(width));
            all.push(Operator::Carry(width));
            all.push(Operator::Repeat(width));
            all.push(Operator::Hold(width));
            all.push(Operator::All(width));
            for test in [Test::Below, Test::AtMost, Test::Equal, Test::Differs] {
                for raises in RAISED_BY_CHECKS {
                    all.push(Operator::Check(Check { test, raises }, width));
                }
            }
        }
        for ty in ScalarType::ALL {
            for operation in Operation::named().chain(ScalarType::ALL.map(Operation::Convert)) {
                all.push(Operator::Arithmetic(operation.on(ty)));
                all.push(Operator::Reduce(operation.on(ty)));
                all.push(Operator::Scan(operation.on(ty)));
            }
            let atomics = Atomic::ALL.map(MemoryKind::Atomic);
            let prints = Destination::ALL.map(MemoryKind::Print);
            for kind in LOADS_AND_STORES.into_iter().chain(atomics).chain(prints) {
                all.push(Operator::Memory(Memory {
                    kind,
                    element: ty,
                    scratchpad: false,
                }));
            }
            for step_ty in ScalarType::ALL {
                for inclusive in [false, true] {
                    all.push(Operator::Seq(Counting {
                        ty,
                        step_ty,
                        inclusive,
                    }));
                }
            }
            all.push(Operator::Stride(ty));
            for exchange in Exchange::ALL {
                all.push(Operator::Cluster(ClusterOp {
                    exchange,
                    element: ty,
                }));
            }
        }
        all.retain(|operator| operator.is_valid());
        all
    }

    /// Parses a mnemonic that has a number in it. There are too many of those to list.
    pub fn parse_numbered(mnemonic: &str) -> Option<Operator> {
        let parts: Vec<&str> = mnemonic.split('.').collect();
        match parts[..] {
            ["result", word] => Some(Operator::Result(word.parse().ok()?)),
            ["keep", slot] => Some(Operator::Keep(slot.parse().ok()?)),
            ["buffer", slots] => Some(Operator::Buffer(Width::Word, slots.parse().ok()?)),
            ["buffer", slots, "bit"] => Some(Operator::Buffer(Width::Bit, slots.parse().ok()?)),
            [name, element, queue, position] => parse_queued(name, element, queue, position),
            ["ahead", least, most] => Some(Operator::Ahead {
                least: least.parse().ok()?,
                most: most.parse().ok()?,
            }),
            ["cursor", depth] => Some(Operator::Cursor(Width::Word, depth.parse().ok()?)),
            ["cursor", depth, "bit"] => Some(Operator::Cursor(Width::Bit, depth.parse().ok()?)),
            ["dispatch", threads] => Some(Operator::Dispatch(threads.parse().ok()?)),
            _ => None,
        }
    }
}

fn parse_queued(name: &str, element: &str, queue: &str, position: &str) -> Option<Operator> {
    let place = QueuePlace {
        queue: queue.parse().ok()?,
        position: position.parse().ok()?,
    };
    let kind = match name {
        "queued_load" => MemoryKind::QueuedLoad(place),
        "queued_store" => MemoryKind::QueuedStore(place),
        "announce" => MemoryKind::Announce(place),
        _ => return None,
    };
    let mut types = ScalarType::ALL.into_iter();
    Some(Operator::Memory(Memory {
        kind,
        element: types.find(|ty| ty.to_string() == element)?,
        scratchpad: false,
    }))
}

const RAISED_BY_CHECKS: [ExceptionKind; 9] = [
    ExceptionKind::OutOfBounds,
    ExceptionKind::AssertionFailed,
    ExceptionKind::InvalidArgument,
    ExceptionKind::ShapeMismatch,
    ExceptionKind::OutOfMemory,
    ExceptionKind::StackOverflow,
    ExceptionKind::Overflow,
    ExceptionKind::DivideByZero,
    ExceptionKind::InvalidConversion,
];

const LOADS_AND_STORES: [MemoryKind; 8] = [
    MemoryKind::Load,
    MemoryKind::Store,
    MemoryKind::LoadStream,
    MemoryKind::StoreStream,
    MemoryKind::QuietLoad,
    MemoryKind::QuietLoadStream,
    MemoryKind::PackedLoadStream,
    MemoryKind::PackedStoreStream,
];

/// Describes an operator that moves tokens of `width` and computes nothing.
#[inline(always)]
fn steering(name: &'static str, inputs: &'static [&'static str], width: Width) -> Description {
    let mnemonic = Mnemonic::of([Part::Name(name), Part::width(width)]);
    Description::basic(mnemonic, inputs, width)
}

/// Describes an operator that takes one token, and holds it for the host.
#[inline(always)]
fn latch(name: &'static str, number: Part) -> Description {
    let mnemonic = Mnemonic::of([Part::Name(name), number]);
    Description {
        outputs: &[],
        state: Some(State::Latched),
        ..Description::basic(mnemonic, &["value"], Width::Word)
    }
}

#[inline(always)]
fn seq(counting: Counting) -> Description {
    let Counting {
        ty,
        step_ty,
        inclusive,
    } = counting;
    let step_part = if step_ty == ty {
        Part::Absent
    } else {
        Part::Type(step_ty)
    };
    let end_part = if inclusive {
        Part::Name("inclusive")
    } else {
        Part::Absent
    };
    let mnemonic = Mnemonic::of([Part::Name("seq"), Part::Type(ty), step_part, end_part]);

    let mut input_types = [None; MAX_INPUTS];
    input_types[seq_port::LO] = Some(ty);
    input_types[seq_port::HI] = Some(ty);
    input_types[seq_port::STEP] = Some(step_ty);
    Description {
        input_types,
        outputs: &["counter", "go"],
        output_widths: [Width::Word, Width::Bit],
        value_type: Some(ty),
        classes: &[Class::Integer],
        state: Some(State::Counting),
        loop_role: Some(LoopRole::Generator),
        ..Description::basic(mnemonic, &["lo", "hi", "step", "after?"], Width::Word)
    }
}

#[inline(always)]
fn stride(ty: ScalarType) -> Description {
    let mnemonic = Mnemonic::of([Part::Name("stride"), Part::Type(ty)]);
    Description {
        input_types: INTEGER_INPUTS,
        value_type: Some(ty),
        classes: &[Class::Integer],
        state: Some(State::Striding),
        loop_role: Some(LoopRole::Variable),
        ..Description::basic(mnemonic, &["go", "first", "step"], Width::Word)
    }
}

#[inline(always)]
fn arithmetic(op: ScalarOp) -> Description {
    use Operation::{Div, Mul, Rem, Rotl, Rotr, Shl, Shr};
    let inputs: &[&str] = match op.operation.arity() {
        1 => &["a"],
        2 => &["a", "b"],
        _ => &["a", "b", "c"],
    };
    let mut input_types = [Some(op.ty); MAX_INPUTS];
    if matches!(op.operation, Shl | Shr | Rotl | Rotr) {
        input_types[arithmetic_port::B] = Some(ScalarType::I64);
    }
    // Logic on single bits is simple enough for a control PE.
    let is_bit_logic = op.ty == ScalarType::Bool
        && !op.result_type().is_float()
        && !matches!(op.operation, Mul | Div | Rem);
    let classes = if is_bit_logic {
        &[Class::Control, Class::Integer]
    } else {
        Class::computing(op)
    };
    let mnemonic = Mnemonic::of([Part::Operation(op)]);
    Description {
        input_types,
        value_type: Some(op.result_type()),
        classes,
        latency: LatencyKind::of(op),
        energy: EnergyKind::of(op),
        is_wide: op.ty.bits() > 32,
        ..Description::basic(mnemonic, inputs, Width::of(op.result_type()))
    }
}

#[inline(always)]
fn reduce(op: ScalarOp) -> Description {
    let mut input_types = [None; MAX_INPUTS];
    input_types[reduce_port::FIRST] = Some(op.ty);
    input_types[reduce_port::VALUE] = Some(op.ty);
    Description {
        mnemonic: Mnemonic::of([Part::Name("reduce"), Part::Operation(op)]),
        inputs: &["go", "first", "value"],
        input_types,
        classes: Class::computing(op),
        // Each step needs the accumulator that the step before it computes.
        is_pipelined: false,
        state: Some(State::Reducing),
        loop_role: Some(LoopRole::Variable),
        ..arithmetic(op)
    }
}

#[inline(always)]
fn ahead(least: u8, most: u8) -> Description {
    let [least, most] = [least, most].map(|lead| Part::Number(u32::from(lead)));
    let mnemonic = Mnemonic::of([Part::Name("ahead"), least, most]);
    Description {
        outputs: &["go"],
        classes: &[Class::Integer],
        state: Some(State::Leading),
        loop_role: Some(LoopRole::Generator),
        ..Description::basic(mnemonic, &["start", "test"], Width::Bit)
    }
}

#[inline(always)]
fn cursor(width: Width, depth: u8) -> Description {
    let depth = Part::Number(u32::from(depth));
    let mnemonic = Mnemonic::of([Part::Name("cursor"), depth, Part::width(width)]);
    Description {
        outputs: &["value", "fetch"],
        output_widths: [width, Width::Bit],
        classes: &[Class::Integer],
        state: Some(State::Reading),
        loop_role: Some(LoopRole::Variable),
        back_edge_input: Some(cursor_port::ADVANCE),
        ..Description::basic(mnemonic, &["go", "advance", "value"], width)
    }
}

#[inline(always)]
fn dispatch(threads: u8) -> Description {
    let mnemonic = Mnemonic::of([Part::Name("dispatch"), Part::Number(u32::from(threads))]);
    Description {
        outputs: &["again", "go"],
        classes: &[Class::Integer],
        state: Some(State::Dispatching),
        loop_role: Some(LoopRole::Generator),
        ..Description::basic(mnemonic, &["task", "test"], Width::Bit)
    }
}

#[inline(always)]
fn memory(access: Memory) -> Description {
    let element = Part::Type(access.element);
    let queued = |name, place: QueuePlace| {
        let queue = Part::Number(u32::from(place.queue));
        let position = Part::Number(u32::from(place.position));
        Mnemonic::of([Part::Name(name), element, queue, position])
    };
    let mnemonic = match access.kind {
        MemoryKind::Load => Mnemonic::of([Part::Name("load"), element]),
        MemoryKind::Store => Mnemonic::of([Part::Name("store"), element]),
        MemoryKind::Atomic(atomic) => {
            Mnemonic::of([Part::Name("atomic"), Part::Name(atomic.name()), element])
        }
        MemoryKind::LoadStream => Mnemonic::of([Part::Name("load_stream"), element]),
        MemoryKind::StoreStream => Mnemonic::of([Part::Name("store_stream"), element]),
        MemoryKind::QuietLoad => Mnemonic::of([Part::Name("quiet_load"), element]),
        MemoryKind::QuietLoadStream => Mnemonic::of([Part::Name("quiet_load_stream"), element]),
        MemoryKind::PackedLoadStream => Mnemonic::of([Part::Name("packed_load_stream"), element]),
        MemoryKind::PackedStoreStream => Mnemonic::of([Part::Name("packed_store_stream"), element]),
        MemoryKind::QueuedLoad(place) => queued("queued_load", place),
        MemoryKind::QueuedStore(place) => queued("queued_store", place),
        MemoryKind::Announce(place) => queued("announce", place),
        MemoryKind::Print(to) => Mnemonic::of([Part::Name(to.mnemonic()), element]),
    };
    let inputs: &[&str] = match access.kind {
        MemoryKind::Load | MemoryKind::QuietLoad | MemoryKind::Announce(_) => {
            &["base", "length?", "after?", "index"]
        }
        MemoryKind::QueuedLoad(_) => &["base", "length?", "after?", "index", "guard"],
        MemoryKind::QueuedStore(_) => &["base", "length?", "after?", "index", "value", "guard"],
        MemoryKind::Atomic(Atomic::Cas) => {
            &["base", "length?", "after?", "index", "value", "expected"]
        }
        MemoryKind::Store | MemoryKind::Atomic(_) | MemoryKind::Print(_) => {
            &["base", "length?", "after?", "index", "value"]
        }
        MemoryKind::LoadStream | MemoryKind::QuietLoadStream | MemoryKind::PackedLoadStream => {
            &["base", "length?", "after?", "index", "step", "count"]
        }
        MemoryKind::StoreStream | MemoryKind::PackedStoreStream => &[
            "base", "length?", "after?", "index", "step", "count", "value",
        ],
    };
    let mut entry = Description {
        input_types: INTEGER_INPUTS,
        outputs: &["value", "done"],
        output_widths: [Width::of(access.element), Width::Bit],
        value_type: Some(access.element),
        classes: &[Class::Port],
        latency: LatencyKind::Memory,
        ..Description::basic(mnemonic, inputs, Width::Word)
    };
    if access.kind.is_stream() {
        entry.input_types[memory_port::STREAM_STORED] = Some(access.element);
        entry.state = Some(State::Streaming);
        entry.loop_role = Some(LoopRole::Generator);
    } else {
        entry.input_types[memory_port::STORED] = Some(access.element);
        entry.input_types[memory_port::EXPECTED] = Some(access.element);
    }
    if let Some(guard) = access.kind.guard_input() {
        entry.input_types[guard] = None;
    }
    if access.kind.queue_place().is_some() {
        entry.latency = LatencyKind::QueuedMemory;
        entry.energy = EnergyKind::QueuedAccess;
    }
    if access.scratchpad {
        entry.classes = &[Class::Storage];
        entry.latency = LatencyKind::Scratchpad;
    }
    if access.arithmetic().is_some() {
        entry.energy = EnergyKind::IntegerAtomic;
        entry.is_wide = access.element.bits() > 32;
    }
    if access.uses_adder() {
        entry.energy = EnergyKind::FloatAtomic;
        entry.latency = if access.scratchpad {
            LatencyKind::ScratchpadFloatAtomic
        } else {
            LatencyKind::MemoryFloatAtomic
        };
    }
    entry
}

#[inline(always)]
fn cluster(op: ClusterOp) -> Description {
    let mut input_types = INTEGER_INPUTS;
    if op.exchange == Exchange::AllSum {
        input_types[cluster_port::SUMMAND] = Some(op.element);
    }
    let mnemonic = Mnemonic::of([Part::Cluster(op)]);
    // Each node pays for adding its own term.
    let energy = match op.exchange {
        Exchange::AllSum => EnergyKind::of(Operation::Add.on(op.element)),
        _ => EnergyKind::Basic,
    };
    Description {
        input_types,
        outputs: &["value", "done"],
        output_widths: [Width::of(op.element), Width::Bit],
        value_type: Some(op.element),
        classes: &[Class::Port],
        energy,
        is_wide: op.exchange == Exchange::AllSum && op.element.bits() > 32,
        ..Description::basic(mnemonic, op.exchange.inputs(), Width::Word)
    }
}
