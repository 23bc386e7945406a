//! Remembers through which calls an instruction was inlined, so that its exception can name them.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::ids::Note;
use crate::base::source::{CallSite, Calls, Span};

/// A series of calls, each inside the one before. Equal series have the same id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallChain(u32);
entity_impl!(CallChain, "chain");

/// The outermost call of a chain. Inlining works from the inside out, so it adds to that end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OutermostCall {
    pub function: Note,
    pub span: Span,
    /// The calls inside it.
    pub inner: Option<CallChain>,
}

#[derive(Debug, Default)]
pub struct CallChains {
    outermost: PrimaryMap<CallChain, OutermostCall>,
    ids: FxHashMap<OutermostCall, CallChain>,
}

impl CallChains {
    pub fn intern(&mut self, call: OutermostCall) -> CallChain {
        let entry = self.ids.entry(call);
        *entry.or_insert_with(|| self.outermost.push(call))
    }

    /// Returns the chain, and then the chains that are left as its outermost calls are taken off.
    fn inner_parts(&self, chain: Option<CallChain>) -> Vec<CallChain> {
        std::iter::successors(chain, |&outer| self.outermost[outer].inner).collect()
    }

    /// Returns the innermost calls on which two chains agree.
    pub fn common_part(&self, a: Option<CallChain>, b: Option<CallChain>) -> Option<CallChain> {
        let of_a = self.inner_parts(a).into_iter().rev();
        let of_b = self.inner_parts(b).into_iter().rev();
        let common = of_a.zip(of_b).take_while(|(a, b)| a == b);
        common.last().map(|(part, _)| part)
    }

    pub fn calls(&self, chain: CallChain, notes: &PrimaryMap<Note, String>) -> Calls {
        let call_site = |part: CallChain| CallSite {
            function: notes[self.outermost[part].function].clone(),
            span: self.outermost[part].span,
        };
        let parts = self.inner_parts(Some(chain));
        parts.into_iter().rev().map(call_site).collect()
    }
}
