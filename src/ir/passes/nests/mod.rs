//! The passes that optimise loop nests.
//!
//! `version`, `fuse`, `split`, `triangle` and `distribute` prepare a nest, and `schedule` lays it
//! out. `parallel` and `distant` serve the loops that it leaves. `calculator` is their helper.

mod calculator;
mod distant;
mod distribute;
mod fuse;
mod parallel;
mod schedule;
mod split;
mod triangle;
mod version;

pub use distant::carry_distant_elements;
pub use distribute::distribute;
pub use fuse::fuse_neighbours;
pub use parallel::mark_parallel_loops;
pub use schedule::schedule_nests;
pub use split::split_at_branches;
pub use triangle::block_triangles;
pub use version::make_versions;
