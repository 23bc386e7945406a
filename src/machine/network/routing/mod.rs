//! Decides which link a packet takes next, and which of that link's virtual channels it may use.
//!
//! | files, each row built on those above | what they do |
//! | --- | --- |
//! | `address`, `tags` | are what a header tells a router |
//! | `up_down`, `flat`, `nested` | route an intact network of one level, or of several |
//! | `virtual_channels` | shares out the virtual channels of each link |
//! | `intact` | hides the difference between one level and several |
//! | `detours`, `failures` | lead routes round failed links |
//! | `fallback`, `routes`, `setup` | put those together, and say what the settings did not allow |
//! | `paths`, `legality` | work out a whole route, and say where a packet could be |
//!
//! # Why no routes can deadlock
//!
//! The virtual channels of each link are divided into *classes*. Invariant: the classes of all
//! links can be put in one order that every oblivious route follows, so packets cannot wait for
//! each other in a cycle. `up_down`, `flat` and `nested` each give their order, and `detours` keeps
//! it. `virtual_channels` says why adaptive routes, which leave that order, are safe too.

mod address;
mod detours;
mod failures;
mod fallback;
mod flat;
mod intact;
mod legality;
mod nested;
mod paths;
mod routes;
mod setup;
mod tags;
mod up_down;
mod virtual_channels;

pub use address::Address;
pub use detours::Hop;
pub use fallback::Fallback;
pub use routes::Routes;
pub use tags::{Tag, Tags};
pub use up_down::MAX_UP_DOWN_NODES;
pub use virtual_channels::Direction;
