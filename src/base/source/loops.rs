//! The loops as the source has them, whatever the compiler makes of them.
//!
//! `.csab` and `.csas` files hold these types, so their fields must keep their order.

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};

use super::files::Span;

/// A loop of the source, or a recursion. A loop of the standard library is one for each call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceLoop(u32);
entity_impl!(SourceLoop, "source_loop");

pub type SourceLoops = PrimaryMap<SourceLoop, SourceLoopData>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceLoopData {
    pub span: Span,
    /// The loops that it runs directly in. A function's loop may have several. `None` stands for a
    /// place outside all loops.
    pub parents: Vec<Option<SourceLoop>>,
    /// Somewhere its iterations have no loop on the fabric: it was unrolled whole, fused, removed
    /// or made part of a recursion.
    pub is_dissolved: bool,
    pub fused_into: Option<SourceLoop>,
    /// It is the loop that the compiler makes of some recursive functions.
    pub is_recursion: bool,
}

impl SourceLoopData {
    pub fn new(span: Span) -> SourceLoopData {
        SourceLoopData {
            span,
            parents: Vec::new(),
            is_dissolved: false,
            fused_into: None,
            is_recursion: false,
        }
    }

    pub fn add_parent(&mut self, parent: Option<SourceLoop>) {
        if !self.parents.contains(&parent) {
            self.parents.push(parent);
        }
    }
}

/// How often a loop was started, and the iterations of all those runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LoopCount {
    pub runs: u64,
    pub iterations: u64,
}
