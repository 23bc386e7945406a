//! What a load-store queue lets the next access of a port do.

use crate::machine::graph::Node;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// The port has no access that has yet to go.
    Idle,
    Held(Hold),
    /// The access asks for its bank. A port that is in no queue always has this verdict.
    ToMemory,
    /// The load takes this word from an earlier store.
    Forwarded(u64),
    /// The access is given up, or is an announce whose store has been issued. It only replies,
    /// with this word.
    Done(u64),
}

impl Verdict {
    pub fn goes(self) -> bool {
        !matches!(self, Verdict::Idle | Verdict::Held(_))
    }

    /// Returns the word of the reply, if the access goes and needs no memory.
    pub fn reply(self) -> Option<u64> {
        match self {
            Verdict::Forwarded(word) | Verdict::Done(word) => Some(word),
            Verdict::Idle | Verdict::Held(_) | Verdict::ToMemory => None,
        }
    }
}

/// Why a queue holds an access back, and the member that it waits for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hold {
    pub reason: HoldReason,
    pub member: Node,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HoldReason {
    /// The queue has no entry for the access until the member's oldest one leaves.
    Full,
    /// A load does not know the address of an earlier store.
    StoreAddress,
    /// A load has the address of an earlier store that is not yet issued.
    StoreValue,
    /// A store waits for an earlier access.
    EarlierAccess,
    /// An announce stands in for its store until that is issued.
    OwnStore,
}
