//! Timing-driven placement: gives every operator a site of a class that can run it.
//!
//! 1. `window` chooses a part of the fabric that is sized to the graph. All work stays inside it,
//!    so neither time nor quality depends on how large the fabric is.
//! 2. `global` finds the broad layout by analytical placement, with `springs` and `legalise`.
//! 3. `anneal` improves it by simulated annealing, on the cost that `state` defines with the help
//!    of `nets` and `congestion`.
//!
//! If the routes are then congested, `anneal` runs again with a price on the crowded tracks. On a
//! fabric of several tiles, `tiles` has all that done for each tile by itself.
//!
//! The graph must have no `shortage`. Placement then cannot fail, and no two units share a site.
//! Tracing the final configuration checks each operator's site.

mod anneal;
mod congestion;
mod global;
mod legalise;
mod nets;
mod placement;
mod springs;
mod state;
mod tiles;
mod window;

pub use placement::{PlaceOptions, Placement, Placer};
pub use tiles::place_in_tiles;
