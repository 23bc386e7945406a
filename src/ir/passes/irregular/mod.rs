//! The passes for loops whose addresses or exits depend on data. `docs/irregular.md` shows each.
//!
//! | module | job |
//! | --- | --- |
//! | `speculation` | copies code so that it cannot raise |
//! | `counted`, `latency` | turn a `For` into a `While`, and measure a loop's recurrences |
//! | `members`, `early_loads`, `announce`, `queues` | the pass `queue`: load-store queues |
//! | `cursors`, `prefetch` | load ahead of an index that moves under a condition |
//! | `ahead_loop`, `run_ahead` | the pass `run-ahead`: iterations that start before the exit test |
//! | `worklists` | the pass `worklist`: a loop over a growing list takes its items in batches |
//! | `threads` | interleaves outer iterations in an inner loop, for the pass `overlap` |
//! | `unguard`, `coalesce` | two passes that give a nest the shape that threads need |

mod ahead_loop;
mod announce;
mod coalesce;
mod counted;
mod cursors;
mod early_loads;
mod latency;
mod members;
mod narrow_lists;
mod prefetch;
mod queues;
mod run_ahead;
mod speculation;
mod threads;
mod unguard;
mod worklists;

pub use coalesce::coalesce_nests;
pub use members::QueueDemand;
pub use narrow_lists::widen_worklists;
pub use prefetch::PREFETCH_DISTANCE;
pub use queues::use_queues;
pub use run_ahead::run_ahead;
pub use threads::Threads;
pub use unguard::unguard_loops;
pub use worklists::batch_worklists;
