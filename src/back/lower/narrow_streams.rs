//! Packs the streams of consecutive narrow elements, so that each takes one access for a word.
//!
//! ```text
//! load_stream.u8(step: 1)     =>    packed_load_stream.u8(step: 1)
//! store_stream.f32(step: 1)   =>    packed_store_stream.f32(step: 1)
//! ```
//!
//! A packed load reads some elements sooner, and a packed store writes some later. That is legal
//! because both stay between the stream's `after` and its `done`, which are all that orders a
//! stream's reads after a write, or its writes before an access. A packed load is quiet, so a load
//! that must raise on its `length` stays as it is.

use crate::machine::graph::{Graph, Input, Word};
use crate::machine::operator::{MemoryKind, Operator, memory_port};

pub fn pack_narrow_streams(graph: &mut Graph) {
    for node in graph.nodes.values_mut() {
        let Operator::Memory(memory) = &mut node.operator else {
            continue;
        };
        let has_length = node.inputs[memory_port::LENGTH] != Input::Unused;
        let packed = match memory.kind {
            MemoryKind::LoadStream if !has_length => MemoryKind::PackedLoadStream,
            MemoryKind::QuietLoadStream => MemoryKind::PackedLoadStream,
            MemoryKind::StoreStream => MemoryKind::PackedStoreStream,
            _ => continue,
        };
        let is_consecutive = node.inputs[memory_port::STEP] == Input::Immediate(Word::Const(1));
        if is_consecutive && memory.is_narrow() {
            memory.kind = packed;
        }
    }
}
