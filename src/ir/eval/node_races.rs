//! Finds the races between nodes on one node's entry arrays.
//!
//! Each collective starts a new phase. It orders all that went before it, but for a `put`, whose bytes may be on their
//! way until the next barrier. Nodes take turns within a phase, so a race is found at whichever access comes second.

use super::bytecode::Address;
use super::par_races::{History, Time};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    /// By a `get`.
    Got,
    Put,
}

impl Use {
    fn rivals(self) -> &'static [Use] {
        match self {
            Use::Read => &[Use::Put],
            Use::Write => &[Use::Put, Use::Got],
            Use::Got => &[Use::Put, Use::Write],
            Use::Put => &[Use::Put, Use::Write, Use::Read, Use::Got],
        }
    }
}

/// Who used an element, and where in the code.
#[derive(Clone, Copy)]
pub struct Mark {
    pub kind: Use,
    /// `None` where several have.
    pub node: Option<u32>,
    pub at: Address,
}

/// A time says in which phase, by which node and where, since the code is alike on all nodes.
pub struct Phases {
    code_length: Time,
    /// It stands for several nodes.
    nodes: Time,
    phase: Time,
    last_barrier: Time,
}

impl Phases {
    pub fn new(code_length: usize, nodes: u32) -> Phases {
        let mut phases = Phases {
            code_length: code_length as Time,
            nodes: nodes.into(),
            phase: 0,
            last_barrier: 0,
        };
        phases.next(true);
        phases
    }

    pub fn next(&mut self, is_barrier: bool) {
        self.phase += self.code_length * (self.nodes + 1);
        if is_barrier {
            self.last_barrier = self.phase;
        }
    }

    /// The last use of this kind, unless a collective has ordered it before the present.
    fn live(&self, history: &History, index: usize, kind: Use) -> Option<Mark> {
        let time = history.get(kind as usize, index);
        let node =
            Some(time / self.code_length % (self.nodes + 1)).filter(|&node| node < self.nodes);
        let mark = Mark {
            kind,
            node: node.map(|node| node as u32),
            at: (time % self.code_length) as Address,
        };
        (time
            >= if kind == Use::Put {
                self.last_barrier
            } else {
                self.phase
            })
        .then_some(mark)
    }

    /// An earlier use that `this` races with. A node's own are over by then, but for its `put`s.
    pub fn rival(&self, history: &History, index: usize, this: Mark) -> Option<Mark> {
        let mut earlier = this
            .kind
            .rivals()
            .iter()
            .filter_map(|&kind| self.live(history, index, kind));
        earlier.find(|earlier| earlier.kind == Use::Put || earlier.node != this.node)
    }

    /// `None` if the host has no room.
    pub fn record(&self, history: &mut History, index: usize, this: Mark) -> Option<()> {
        let is_alone = self
            .live(history, index, this.kind)
            .is_none_or(|earlier| earlier.node == this.node);
        let node = this
            .node
            .filter(|_| is_alone)
            .map_or(self.nodes, Time::from);
        let time = self.phase + node * self.code_length + Time::from(this.at);
        history
            .entry(this.kind as usize, index)
            .map(|entry| *entry = time)
    }
}

impl std::fmt::Display for Mark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = ["read", "write", "`get`", "`put`"][self.kind as usize];
        match self.node {
            Some(node) => write!(f, "node {node}'s {kind}"),
            None => write!(f, "another node's {kind}"),
        }
    }
}
