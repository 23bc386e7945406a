//! A short method for each common question about an operator.

use std::fmt;

use super::costs::Class;
use super::description::{InputPort, State, Width};
use super::memory::{Memory, MemoryKind, QueuePlace};
use super::table::Operator;
use crate::base::value::Exchange;

impl Operator {
    /// Returns the names of the inputs. An input whose name ends in `?` may be left unconnected.
    pub fn inputs(self) -> &'static [&'static str] {
        self.describe().inputs
    }

    /// Returns the input at position `port`, which must exist.
    pub fn input(self, port: usize) -> InputPort {
        let description = self.describe();
        let marked = description.inputs[port];
        InputPort {
            name: marked.trim_end_matches('?'),
            is_optional: marked.ends_with('?'),
            ty: description.input_types[port],
        }
    }

    pub fn input_ports(self) -> impl ExactSizeIterator<Item = InputPort> {
        (0..self.inputs().len()).map(move |port| self.input(port))
    }

    /// Returns the names of the outputs. Any may be left unconnected, which drops its tokens.
    pub fn outputs(self) -> &'static [&'static str] {
        self.describe().outputs
    }

    /// Returns the name of the output at position `port`, which must exist.
    pub fn output_name(self, port: u8) -> &'static str {
        self.outputs()[usize::from(port)]
    }

    pub fn output_width(self, port: u8) -> Width {
        let [first, second] = self.describe().output_widths;
        if port == 1 { second } else { first }
    }

    /// Returns the classes of site that can run this operator, the preferred one first.
    pub fn classes(self) -> &'static [Class] {
        self.describe().classes
    }

    /// Returns the kind of request that this operator issues, if it issues requests and waits for
    /// replies. A cluster call is answered like a load if it has a value, and like a store if not.
    pub fn request(self) -> Option<Memory> {
        match self {
            Operator::Memory(memory) => Some(memory),
            Operator::Cluster(op) => {
                let kind = match op.exchange {
                    Exchange::AllSum => MemoryKind::Load,
                    _ => MemoryKind::Store,
                };
                Some(Memory {
                    kind,
                    element: op.element,
                    scratchpad: false,
                })
            }
            _ => None,
        }
    }

    /// Returns whether this is `print` or `message`, which append to the log.
    pub fn is_print(self) -> bool {
        matches!(self, Operator::Memory(memory) if memory.kind.is_print())
    }

    /// Returns whether this is `result`, `keep` or `next`, which hold one word for the host.
    pub fn is_latch(self) -> bool {
        self.describe().state == Some(State::Latched)
    }

    /// Returns this operator's place in a load-store queue, if it has one.
    pub fn queue_place(self) -> Option<QueuePlace> {
        match self {
            Operator::Memory(memory) => memory.kind.queue_place(),
            _ => None,
        }
    }

    pub fn accesses_scratchpad(self) -> bool {
        matches!(self, Operator::Memory(memory) if memory.scratchpad)
    }

    pub fn accesses_main_memory(self) -> bool {
        matches!(self, Operator::Memory(memory) if !memory.scratchpad)
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe().mnemonic.fmt(f)
    }
}
