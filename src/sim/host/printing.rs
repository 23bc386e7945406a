//! Turns the words that `print` operators append to the log into text.
//!
//! The host empties the log whenever the engine pauses, and so before every change of phase. Each
//! entry names its operator, whose note is the format string for the word.
//!
//! Invariant: each entry is written once. After a roll-back the fabric appends the same entries
//! again, since a flipped token is never used, and the host skips those.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::base::value::{FormatString, Scalar, WrittenText};
use crate::machine::graph::{Graph, Node, NodeData, Phase};
use crate::machine::operator::{Memory, MemoryKind, Operator};
use crate::sim::emulator::LogEntry;

/// What the host knows of one node's log. Snapshots hold these fields in this order.
#[derive(Default, Serialize, Deserialize)]
pub struct Printer {
    pub text: WrittenText,
    /// How many entries the fabric has appended. A roll-back restores it.
    pub appended: u64,
    /// How many entries have been turned into text.
    written: u64,
    /// The format string of each operator that has printed.
    #[serde(skip)]
    formats: FxHashMap<(Phase, Node), FormatString>,
}

impl Printer {
    pub fn has_printed(&self) -> bool {
        self.written > 0
    }

    /// Takes the next entries, which operators of `phase` have appended. `graph` is that phase's.
    pub fn write(&mut self, entries: &[LogEntry], phase: Phase, graph: &Graph) {
        for entry in entries {
            self.appended = self.appended.saturating_add(1);
            if self.appended <= self.written {
                continue;
            }
            self.written = self.appended;
            let data = &graph.nodes[entry.node];
            let Operator::Memory(Memory {
                kind: MemoryKind::Print(to),
                element,
                ..
            }) = data.operator
            else {
                unreachable!("no other operator appends to the log")
            };
            let known = self.formats.entry((phase, entry.node));
            let format = known.or_insert_with(|| format_of(data));
            let value = Scalar {
                ty: element,
                word: element.wrap(entry.word),
            };
            self.text.write(to, format, value);
        }
    }
}

fn format_of(print: &NodeData) -> FormatString {
    print.format_string().expect("the graph has been verified")
}
