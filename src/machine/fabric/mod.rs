//! The description of one accelerator: its grid of processing elements (PEs), the tracks between
//! them, and its memory. `docs/fabric.md` says how it behaves, and `docs/fabric-files.md` lists its
//! keys.
//!
//! | files, each row built on those above | what they do |
//! | --- | --- |
//! | `grid`, `area`, `energy`, `description` | define [`Fabric`] as plain data, with its defaults |
//! | `tiles`, `floorplan`, `privilege` | say where the tiles, PEs, ports and privileged rows lie |
//! | `timing` | gives the latency of an operator and the capacity of a channel |
//! | `built_in` | makes the fabrics that have names |
//! | `text_file`, `numeric_keys`, `word_keys`, `keys` | list the keys, with their limits |
//! | `validate`, `settings` | check a whole fabric, and set or compare single keys |
//! | `read`, `write` | convert between a fabric and TOML |
//!
//! The mapper and the emulator assume that [`Fabric::validate`] holds. It does for every fabric
//! that `built_in` or `read` returns.
//!
//! To add a key, give it a field and a default in `description`, and a row in `numeric_keys` or
//! `word_keys`. Every `.csab` file holds its fabric's keys, so see `Fabric::to_bare_toml` too.

mod area;
mod built_in;
mod description;
mod distances;
mod energy;
mod floorplan;
mod grid;
mod keys;
mod numeric_keys;
mod privilege;
mod read;
mod settings;
#[cfg(test)]
mod tests;
mod text_file;
mod tiles;
mod timing;
mod validate;
mod word_keys;
mod write;

pub use description::*;
pub use distances::Distances;
pub use floorplan::PortPosition;
pub use grid::{Cell, Direction, Grid};
pub use keys::unit_of_key;
pub use settings::{Difference, parse_whole_number};
pub use tiles::Banking;
pub use timing::SLOTS_PER_STAGE;
