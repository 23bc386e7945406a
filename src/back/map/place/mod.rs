//! Timing-driven placement: gives every operator a site of a class that can run it.
//!
//! 1. `window` chooses a part of the fabric that is sized to the graph. All work stays inside it,
//!    so neither time nor quality depends on how large the fabric is.
//! 2. `initial` builds a first placement greedily.
//! 3. `anneal` improves it by simulated annealing, on the cost that `state` defines.
//!
//! On a fabric of several tiles, `tiles` does all that for each tile by itself.
//!
//! The graph must have no `shortage`. Placement then cannot fail, and no two units share a site.
//! Tracing the final configuration checks each operator's site.

mod anneal;
mod initial;
mod placement;
mod state;
mod tiles;
mod window;

pub use placement::{PlaceOptions, Placement, place};
pub use tiles::place_in_tiles;
