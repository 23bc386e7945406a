//! Says where an observed run's cycles went, in terms of the source.
//!
//! `docs/profiling.md` defines each figure, and `tests/profile.rs` checks them on programs whose
//! limits are known.
//!
//! | module | job |
//! | --- | --- |
//! | `loops` | makes one row for each loop of the source |
//! | `counts` | finds how many iterations each of them has run |
//! | `outline` | nests the rows as the source does |
//! | `measured` | holds what was measured of each loop of the graph |
//! | `waits` | follows which operator waited for which |
//! | `queues` | sums up what the load-store queues of a loop did |
//! | `limit` | finds what keeps a loop from running faster |
//! | `run_ahead` | words the limits of loops that run ahead or are interleaved |
//! | `in_vain` | counts the work that such loops did in vain |
//! | `account` | says where the rest of a loop's cycles went |
//! | `phases` | makes one row for each phase |
//! | `resources` | counts the PEs in use, and says where each array is |
//! | `network` | sums up the traffic between tiles |
//! | `summary` | gathers those in a `Profile` |
//! | `print` | writes that as lines of text and as JSON |
//! | `wording` | names operators and places as the source does |

mod account;
mod counts;
mod in_vain;
mod limit;
mod loops;
mod measured;
mod network;
mod outline;
mod phases;
mod print;
mod queues;
mod resources;
mod run_ahead;
mod summary;
mod waits;
mod wording;

pub use counts::{Evaluation, NoEvaluation};
pub use measured::PhaseLoop;
pub use outline::LoopPlace;
pub use summary::{Profile, profile};
