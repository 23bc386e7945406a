//! The passes that optimise loop nests.
//!
//! `row_pointers`, `version`, `fuse`, `split`, `columns`, `triangle`, `distribute` and `parallel`
//! prepare a nest, and `schedule` lays it out. `distant` serves recurrences that it leaves.
//! `calculator`, `extremes`, `guesses` and `wide_tests` are helpers.

mod calculator;
mod columns;
mod distant;
mod distribute;
mod extremes;
mod fuse;
mod guesses;
mod parallel;
mod row_pointers;
mod schedule;
mod split;
mod triangle;
mod version;
mod wide_tests;

pub use columns::go_by_columns;
pub use distant::carry_distant_elements;
pub use distribute::distribute;
pub use fuse::fuse_neighbours;
pub use parallel::mark_parallel_loops;
pub use row_pointers::hoist_row_pointers;
pub use schedule::{choices_of_nests, schedule_nests};
pub use split::split_at_branches;
pub use triangle::block_triangles;
pub use version::make_versions;
