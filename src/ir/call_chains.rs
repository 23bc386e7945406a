//! Remembers through which calls an instruction was inlined, so that its exception can name them.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::ids::Note;
use super::phase::Slot;
use crate::base::source::{CallPath, CallSite, KeptCaller, Span};

/// A series of calls, each inside the one before. Equal series have the same id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallChain(u32);
entity_impl!(CallChain, "chain");

/// The outer end of a chain. Inlining works from the inside out, so it adds to that end.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    Call {
        function: Note,
        span: Span,
        /// The calls inside it.
        inner: Option<CallChain>,
    },
    /// In a phase that several callers share, the chain of the one whose number is in the slot.
    /// Phases are made after inlining, so no `Call` is ever outside this.
    OfCaller {
        slot: Slot,
        chains: Vec<Option<CallChain>>,
    },
}

#[derive(Clone, Debug, Default)]
pub struct CallChains {
    links: PrimaryMap<CallChain, Link>,
    ids: FxHashMap<Link, CallChain>,
}

impl CallChains {
    pub fn intern(&mut self, link: Link) -> CallChain {
        let entry = self.ids.entry(link);
        *entry.or_insert_with_key(|link| self.links.push(link.clone()))
    }

    /// Returns the one path that a chain stands for, or one for each caller of a shared phase.
    pub fn paths(&self, chain: CallChain, notes: &PrimaryMap<Note, String>) -> Vec<CallPath> {
        let Link::OfCaller { slot, chains } = &self.links[chain] else {
            return vec![self.only_path(chain, notes)];
        };
        let slot = slot.as_u32();
        let mut paths = Vec::new();
        for (caller, &of_caller) in (0..).zip(chains) {
            for mut path in of_caller.into_iter().flat_map(|it| self.paths(it, notes)) {
                path.when.push(KeptCaller { slot, caller });
                paths.push(path);
            }
        }
        paths
    }

    fn only_path(&self, chain: CallChain, notes: &PrimaryMap<Note, String>) -> CallPath {
        let mut path = CallPath::default();
        let mut link = Some(&self.links[chain]);
        while let Some(&Link::Call {
            function,
            span,
            inner,
        }) = link
        {
            let function = notes[function].clone();
            path.calls.push(CallSite { function, span });
            link = inner.map(|inner| &self.links[inner]);
        }
        path.calls.reverse();
        path
    }
}
