//! The memory ports, which take an access from its issue to its reply. Every engine works on them
//! in place, and only the way in which a reply reaches its channels differs: see [`Replies`].
//!
//! | module | holds |
//! | --- | --- |
//! | `numbered`, `access`, `verdict` | a ring of accesses, one access, and what a queue allows |
//! | `banks` | which bank an address is in |
//! | `packer`, `effect` | what an access does to a packed stream's register, and to memory |
//! | `port` | the accesses of one operator |
//! | `issue` | the checks with which an operator's firing makes an access |
//! | `load_store_queue`, `grant` | which of the waiting accesses go in a cycle |

mod access;
mod banks;
mod effect;
mod grant;
mod issue;
mod load_store_queue;
mod numbered;
mod packer;
mod port;
mod verdict;

pub use access::NO_ADDRESS;
pub use banks::Banks;
pub use effect::Effect;
pub use grant::{FailedAccess, Ports};
pub use issue::Element;
pub use load_store_queue::LoadStoreQueue;
pub use packer::low_bytes;
pub use port::{AdderUse, Port, Replies, Reply};
pub use verdict::{Hold, HoldReason, Verdict};
