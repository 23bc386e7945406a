//! Encodes and decodes a circuit that was not placed. It has no configuration, so a snapshot holds
//! its graph instead.
//!
//! Decoding trusts nothing in the bytes: on success all of `Circuit`'s invariant holds.

use std::borrow::Cow;

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::circuit::Circuit;
use super::flat_signature::FlatSignature;
use crate::base::source::Sources;
use crate::machine::fabric::Fabric;
use crate::machine::graph::{
    self, Graph, Loop, LoopData, Node, NodeData, Sink, Storage, StorageData,
};

/// The most slots that the channels of an unplaced circuit may have together. No fabric limits
/// them, so a file could otherwise make an engine allocate any amount of memory.
pub const MAX_UNPLACED_SLOTS: u64 = 1 << 25;

/// Snapshots hold these fields in this order.
#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    fabric: String,
    is_privileged: bool,
    signature: FlatSignature,
    storages: Cow<'a, PrimaryMap<Storage, StorageData>>,
    nodes: Cow<'a, PrimaryMap<Node, NodeData>>,
    /// The `Link::extra_slots` of each input of each node.
    extra_slots: PrimaryMap<Node, Vec<u32>>,
    loops: Cow<'a, PrimaryMap<Loop, LoopData>>,
    sources: Cow<'a, Sources>,
}

impl Circuit {
    pub fn encode_unplaced(&self) -> Vec<u8> {
        let links = self.elements.values().map(|element| &element.links);
        let stored = Stored {
            fabric: self.fabric.to_bare_toml(),
            is_privileged: self.is_privileged,
            signature: FlatSignature::of(&self.graph.signature),
            storages: Cow::Borrowed(&self.graph.storages),
            nodes: Cow::Borrowed(&self.graph.nodes),
            extra_slots: links
                .map(|links| links.iter().map(|link| link.extra_slots).collect())
                .collect(),
            loops: Cow::Borrowed(&self.graph.loops),
            sources: Cow::Borrowed(&self.sources),
        };
        postcard::to_stdvec(&stored).expect("plain data has an encoding")
    }

    pub fn decode_unplaced(bytes: &[u8]) -> Result<Circuit, String> {
        let Ok((stored, [])) = postcard::take_from_bytes::<Stored>(bytes) else {
            return Err("its graph cannot be read".to_owned());
        };
        let fabric = Fabric::from_stored(&stored.fabric).map_err(|error| error.message)?;
        let signature = stored.signature.rebuild();
        let graph = Graph {
            nodes: stored.nodes.into_owned(),
            signature: signature.ok_or("its signature cannot be read")?,
            storages: stored.storages.into_owned(),
            loops: stored.loops.into_owned(),
        };
        graph::verify(&graph).map_err(|malformed| malformed.problem)?;

        // Each count is limited, so that no capacity overflows before the total is checked.
        let extra_slots = |sink: Sink| {
            let of_node = stored.extra_slots.get(sink.node);
            let slots = of_node.and_then(|inputs| inputs.get(usize::from(sink.port)));
            slots.map_or(0, |&slots| slots.min(MAX_UNPLACED_SLOTS as u32))
        };
        let sources = stored.sources.into_owned();
        let mut circuit = Circuit::unplaced(graph, fabric, sources, extra_slots);
        circuit.is_privileged = stored.is_privileged;
        if circuit.slots() > MAX_UNPLACED_SLOTS {
            return Err(format!(
                "its channels have more than {MAX_UNPLACED_SLOTS} slots"
            ));
        }
        if let Some(Sink { node, .. }) = circuit.overfull_channel() {
            return Err(format!("a queue of {node} starts with more than it holds"));
        }
        Ok(circuit)
    }
}
