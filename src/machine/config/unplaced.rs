//! Encodes and decodes a program that was not placed. It has no configurations, so a snapshot holds
//! its graphs instead.
//!
//! Decoding trusts nothing in the bytes: on success the invariants of `Circuit` and of `Executable`
//! hold.

use std::borrow::Cow;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::circuit::Circuit;
use super::common::{Common, Roles, StoredCommon, merge_source_maps, roles_of};
use super::executable::Executable;
use super::flat_signature::FlatSignature;
use super::stored_calls::StoredCalls;
use crate::base::source::Sources;
use crate::machine::fabric::Fabric;
use crate::machine::graph::{
    self, Graph, Loop, LoopData, Node, NodeData, Sink, SourceMap, Storage, StorageData,
};

/// The most slots that the channels of an unplaced circuit may have together. No fabric limits
/// them, so a file could otherwise make an engine allocate any amount of memory.
pub const MAX_UNPLACED_SLOTS: u64 = 1 << 25;

/// A program of one phase. Snapshots hold these fields in this order.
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

/// A program of any number of phases. Snapshots hold these fields in this order.
#[derive(Serialize, Deserialize)]
struct StoredGraphs<'a> {
    common: StoredCommon,
    is_privileged: bool,
    phases: Vec<StoredGraph<'a>>,
}

#[derive(Serialize, Deserialize)]
struct StoredGraph<'a> {
    storages: Cow<'a, PrimaryMap<Storage, StorageData>>,
    nodes: Cow<'a, PrimaryMap<Node, NodeData>>,
    extra_slots: PrimaryMap<Node, Vec<u32>>,
    loops: Cow<'a, PrimaryMap<Loop, LoopData>>,
    roles: Roles,
}

impl StoredGraph<'_> {
    fn of(circuit: &Circuit) -> StoredGraph<'_> {
        let links = circuit.elements.values().map(|element| &element.links);
        StoredGraph {
            storages: Cow::Borrowed(&circuit.graph.storages),
            nodes: Cow::Borrowed(&circuit.graph.nodes),
            extra_slots: links
                .map(|links| links.iter().map(|link| link.extra_slots).collect())
                .collect(),
            loops: Cow::Borrowed(&circuit.graph.loops),
            roles: roles_of(&circuit.source_map),
        }
    }

    fn restore(self, common: &Common, is_privileged: bool) -> Result<Circuit, String> {
        let graph = Graph {
            nodes: self.nodes.into_owned(),
            signature: common.signature.clone(),
            storages: self.storages.into_owned(),
            loops: self.loops.into_owned(),
        };
        graph::verify(&graph).map_err(|malformed| malformed.problem)?;
        let source_map = common.source_map_with(self.roles);
        if let Some(source_map) = &source_map {
            source_map.verify(&graph)?;
        }

        // Each count is limited, so that no capacity overflows before the total is checked.
        let extra_slots = |sink: Sink| {
            let of_node = self.extra_slots.get(sink.node);
            let slots = of_node.and_then(|inputs| inputs.get(usize::from(sink.port)));
            slots.map_or(0, |&slots| slots.min(MAX_UNPLACED_SLOTS as u32))
        };
        let fabric = Fabric::clone(&common.fabric);
        let circuit = Circuit {
            source_map,
            is_privileged,
            ..Circuit::unplaced(graph, fabric, common.sources.clone(), extra_slots)
        };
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

impl Executable {
    /// Returns the calls that lead to its operators, which `encode_graph` and `encode_graphs` leave
    /// out.
    pub fn stored_calls(&self) -> Option<StoredCalls> {
        let nodes = self.circuits().flat_map(|it| it.graph.nodes.values());
        StoredCalls::of(nodes.map(|data| &data.debug))
    }

    pub fn restore_calls(&mut self, calls: StoredCalls) -> Result<(), String> {
        let circuits = self.phases.values_mut().map(Arc::make_mut);
        let nodes = circuits.flat_map(|it| it.graph.nodes.values_mut());
        calls.restore(nodes.map(|data| &mut data.debug))
    }

    /// Encodes the first phase alone, without its source map.
    pub fn encode_graph(&self) -> Vec<u8> {
        let circuit = self.first();
        let graph = StoredGraph::of(circuit);
        let stored = Stored {
            fabric: circuit.fabric.to_bare_toml(),
            is_privileged: circuit.is_privileged,
            signature: FlatSignature::of(&circuit.graph.signature),
            storages: graph.storages,
            nodes: graph.nodes,
            extra_slots: graph.extra_slots,
            loops: graph.loops,
            sources: Cow::Borrowed(&circuit.sources),
        };
        postcard::to_stdvec(&stored).expect("plain data has an encoding")
    }

    pub fn decode_graph(bytes: &[u8], source_map: Option<SourceMap>) -> Result<Executable, String> {
        let Ok((stored, [])) = postcard::take_from_bytes::<Stored>(bytes) else {
            return Err("its graph cannot be read".to_owned());
        };
        let graph = StoredGraph {
            storages: stored.storages,
            nodes: stored.nodes,
            extra_slots: stored.extra_slots,
            loops: stored.loops,
            roles: roles_of(&source_map),
        };
        let fabric = Fabric::from_stored(&stored.fabric).map_err(|error| error.message)?;
        let signature = stored.signature.rebuild();
        let common = Common {
            fabric: Arc::new(fabric),
            signature: signature.ok_or("its signature cannot be read")?,
            sources: stored.sources.into_owned(),
            source_map,
        };
        Executable::checked(vec![graph.restore(&common, stored.is_privileged)?])
    }

    /// Encodes all phases, with their source maps.
    pub fn encode_graphs(&self) -> Vec<u8> {
        let first = self.first();
        let common = Common {
            fabric: Arc::clone(&first.fabric),
            signature: first.graph.signature.clone(),
            sources: first.sources.clone(),
            source_map: merge_source_maps(self.circuits().flat_map(|it| &it.source_map)),
        };
        let stored = StoredGraphs {
            common: common.store(),
            is_privileged: first.is_privileged,
            phases: self.circuits().map(StoredGraph::of).collect(),
        };
        postcard::to_stdvec(&stored).expect("plain data has an encoding")
    }

    pub fn decode_graphs(bytes: &[u8]) -> Result<Executable, String> {
        let Ok((stored, [])) = postcard::take_from_bytes::<StoredGraphs>(bytes) else {
            return Err("its graphs cannot be read".to_owned());
        };
        let common = stored.common.restore(stored.phases.len())?;
        let phases = stored.phases.into_iter();
        let circuits = phases.map(|graph| graph.restore(&common, stored.is_privileged));
        Executable::checked(circuits.collect::<Result<_, _>>()?)
    }
}
