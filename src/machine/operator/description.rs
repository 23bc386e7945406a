//! The types in which the table of operators is written.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::costs::{Class, EnergyKind, LatencyKind};
use super::ports::{MAX_INPUTS, MAX_OUTPUTS};
use crate::base::value::{Check, ClusterOp, ScalarOp, ScalarType};

/// The width of a channel, which decides the kind of track and of queue that it uses.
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

/// Everything about an operator except its firing rule.
#[derive(Clone, Copy, Debug)]
pub struct Description {
    pub mnemonic: Mnemonic,
    /// The names of the inputs, in order. An input whose name ends in `?` may be left unconnected.
    pub inputs: &'static [&'static str],
    /// The type in which a constant at each input is written. It is `None` where the operator only
    /// tests the token or passes it on.
    pub input_types: [Option<ScalarType>; MAX_INPUTS],
    /// The names of the outputs, in order. Any may be left unconnected, which drops its tokens.
    pub outputs: &'static [&'static str],
    pub output_widths: [Width; MAX_OUTPUTS],
    /// The type of the first output's words, if the operator computes or accesses them. It is
    /// `None` if the operator only passes words on.
    pub value_type: Option<ScalarType>,
    /// The classes of site that can run the operator, the preferred one first.
    pub classes: &'static [Class],
    pub latency: LatencyKind,
    /// Whether the operator can fire in every cycle. If not, it waits out its latency each time.
    pub is_pipelined: bool,
    pub energy: EnergyKind,
    /// Whether the operator does arithmetic on more than 32 bits, which takes more energy.
    pub is_wide: bool,
    /// The slots of each input queue, if the operator sets them in place of the fabric.
    pub queue_slots: Option<u16>,
    /// What the operator remembers from one firing to the next, if anything.
    pub state: Option<State>,
    pub loop_role: Option<LoopRole>,
    /// The input whose token is made in one iteration and taken in the next, if there is one.
    pub back_edge_input: Option<usize>,
    pub branching: Option<Branching>,
}

impl Description {
    /// Returns the description that an entry of the table starts from: a stateless operator for a
    /// control PE that has the basic costs and passes tokens of `width` on to one output.
    #[inline(always)]
    pub(super) fn basic(
        mnemonic: Mnemonic,
        inputs: &'static [&'static str],
        width: Width,
    ) -> Description {
        Description {
            mnemonic,
            inputs,
            input_types: [None; MAX_INPUTS],
            outputs: &["value"],
            output_widths: [width; MAX_OUTPUTS],
            value_type: None,
            classes: &[Class::Control, Class::Integer],
            latency: LatencyKind::Basic,
            is_pipelined: true,
            energy: EnergyKind::Basic,
            is_wide: false,
            queue_slots: None,
            state: None,
            loop_role: None,
            back_edge_input: None,
            branching: None,
        }
    }
}

/// One input of an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InputPort {
    /// The name, without the `?` that marks an optional input in the table.
    pub name: &'static str,
    pub is_optional: bool,
    /// The type in which a constant at this input is written.
    pub ty: Option<ScalarType>,
}

/// What an operator that is not at rest remembers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Only that its loop has started.
    Looping,
    /// The next counter, the step and the number of trips left.
    Counting,
    /// The next value and the step.
    Striding,
    /// The accumulator.
    Reducing,
    /// The position in a stream of accesses, and the number left.
    Streaming,
    /// A word for the host: of the program's result, a kept word, or the next phase.
    Latched,
    /// How far its loop has gone, and how many iterations it may start without a test.
    Leading,
    /// The current value of a stream, or how many values it has yet to fetch or to drop.
    Reading,
    /// The number of threads in its loop, and whether more may come.
    Dispatching,
}

/// How an operator joins a loop to the code around it. Such an operator fires in each iteration,
/// but some of its ports move only one token for each run of the whole loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopRole {
    /// The operator counts iterations itself, from bounds that it takes once.
    Generator,
    /// The operator follows a `go` stream, and leaves its `value` in the queue until the loop ends.
    Invariant,
    /// The operator follows a `go` stream, and steps a variable that starts at its `first` input.
    Variable,
}

/// How a control token, at input 0, decides which of an operator's ports move a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Branching {
    /// The operator sends to only one of its outputs, as at the start of an `if`.
    Split,
    /// The operator takes from only one of its other inputs, as at the end of an `if`.
    Merge,
}

/// An operator's name in `.dfg` files and messages: up to four parts, joined by dots.
#[derive(Clone, Copy, Debug)]
pub struct Mnemonic([Part; 4]);

#[derive(Clone, Copy, Debug)]
pub(super) enum Part {
    /// A part that this operator leaves out.
    Absent,
    Name(&'static str),
    Number(u32),
    Type(ScalarType),
    Operation(ScalarOp),
    Check(Check),
    Cluster(ClusterOp),
}

impl Part {
    /// Returns the suffix for a width. Words are the default and have none.
    #[inline(always)]
    pub(super) fn width(width: Width) -> Part {
        match width {
            Width::Bit => Part::Name("bit"),
            Width::Word => Part::Absent,
        }
    }
}

impl Mnemonic {
    #[inline(always)]
    pub(super) fn of<const N: usize>(parts: [Part; N]) -> Mnemonic {
        let mut padded = [Part::Absent; 4];
        padded[..N].copy_from_slice(&parts);
        Mnemonic(padded)
    }
}

impl fmt::Display for Mnemonic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut dot = "";
        for part in self.0 {
            match part {
                Part::Absent => continue,
                Part::Name(name) => write!(f, "{dot}{name}")?,
                Part::Number(number) => write!(f, "{dot}{number}")?,
                Part::Type(ty) => write!(f, "{dot}{ty}")?,
                Part::Operation(op) => write!(f, "{dot}{op}")?,
                Part::Check(check) => write!(f, "{dot}{check}")?,
                Part::Cluster(op) => write!(f, "{dot}{op}")?,
            }
            dot = ".";
        }
        Ok(())
    }
}
