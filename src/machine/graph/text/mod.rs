//! The `.dfg` text form of a graph. `docs/formats.md` describes it.

mod mnemonic;
mod parse;
mod print;
mod signature;
mod tokens;

use cranelift_entity::SecondaryMap;

pub use parse::parse;
pub use print::Text;

use super::{Loop, Node, Storage};

const VERSION: u64 = 1;

/// What a file calls its parts. Those with an empty name go by their number.
#[derive(Default)]
pub struct Names {
    nodes: SecondaryMap<Node, String>,
    storages: SecondaryMap<Storage, String>,
    loops: SecondaryMap<Loop, String>,
}
