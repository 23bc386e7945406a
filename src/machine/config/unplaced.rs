//! A circuit that was not placed, as a snapshot holds it in place of a configuration.
//!
//! Decoding trusts nothing: on success all of `Circuit`'s invariant holds.

use std::borrow::Cow;

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::Circuit;
use super::flat_signature::FlatSignature;
use super::trace::overfull_channel;
use crate::base::source::Sources;
use crate::machine::fabric::Fabric;
use crate::machine::graph::{
    self, Graph, Loop, LoopData, Node, NodeData, Sink, Storage, StorageData,
};

/// No fabric bounds the slots of a circuit that was not placed, so this does.
pub const MAX_UNPLACED_SLOTS: u64 = 1 << 25;

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    fabric: String,
    is_privileged: bool,
    signature: FlatSignature,
    storages: Cow<'a, PrimaryMap<Storage, StorageData>>,
    nodes: Cow<'a, PrimaryMap<Node, NodeData>>,
    /// For each input of each node.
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
        let graph = Graph {
            nodes: stored.nodes.into_owned(),
            signature: stored
                .signature
                .rebuild()
                .ok_or("its signature cannot be read")?,
            storages: stored.storages.into_owned(),
            loops: stored.loops.into_owned(),
        };
        graph::verify(&graph).map_err(|malformed| malformed.problem)?;
        let extra_slots = |sink: Sink| {
            let room = stored
                .extra_slots
                .get(sink.node)
                .and_then(|rooms| rooms.get(usize::from(sink.port)));
            room.map_or(0, |&room| room.min(MAX_UNPLACED_SLOTS as u32))
        };
        let circuit = Circuit::unplaced(graph, fabric, stored.sources.into_owned(), extra_slots);
        if circuit.slots() > MAX_UNPLACED_SLOTS {
            return Err(format!(
                "its channels have more than {MAX_UNPLACED_SLOTS} slots"
            ));
        }
        match overfull_channel(&circuit) {
            Some(sink) => Err(format!(
                "a queue of {} starts with more than it holds",
                sink.node
            )),
            None => Ok(Circuit {
                is_privileged: stored.is_privileged,
                ..circuit
            }),
        }
    }
}
