//! Writes a context as a snapshot.

use super::format::{
    ADDITIONS, BESIDE, CALLS, CLUSTER, COLLECTIVES, CONFIGURATION, CONGESTION, ClusterSection,
    DATA, ENVELOPE, ERRORS, FABRIC, FIRST_ENVELOPE, FabricSection, GRAPH, GRAPHS, HOST,
    HostSection, MEMORY, MemorySection, NODE, PACKED_WORDS, PHASES, PRINTER, PhasesSection,
    QUEUE_COUNTS, SOURCE_MAP, StoredArgument, TILES,
};
use super::sections::{append, append_value};
use crate::base::value::{Data, WrittenErrors};
use crate::machine::config::Executable;
use crate::sim::emulator::{Cache, PackedWord};
use crate::sim::host::context::Context;
use crate::sim::host::memory_layout::PlacedArgument;

impl Context {
    /// Returns the bytes of a `.csas` file that holds this context. The context can go on running.
    pub fn extract(&self) -> Vec<u8> {
        let mut contexts = std::iter::once(self).chain(self.beside.as_deref());
        let envelope = if contexts.any(|context| context.executable.is_phased()) {
            ENVELOPE
        } else {
            FIRST_ENVELOPE
        };
        envelope.seal(|body| append_context(body, self))
    }
}

fn append_program(body: &mut Vec<u8>, executable: &Executable) {
    if let Some(file) = executable.encode() {
        return append(body, CONFIGURATION, &[&file]);
    }
    if let Some(calls) = executable.stored_calls() {
        append_value(body, CALLS, &calls);
    }
    if executable.phases.len() > 1 {
        append(body, GRAPHS, &[&executable.encode_graphs()]);
    } else {
        append(body, GRAPH, &[&executable.encode_graph()]);
        if let Some(source_map) = &executable.first().source_map {
            append_value(body, SOURCE_MAP, source_map);
        }
    }
}

/// Appends a context's program and state, the context beside it, and the rest of its cluster.
fn append_context(body: &mut Vec<u8>, context: &Context) {
    append_program(body, &context.executable);
    append_node(body, context);
    if let Some(beside) = &context.beside {
        let mut nested = Vec::new();
        append_context(&mut nested, beside);
        append(body, BESIDE, &[&nested]);
    }
    if let Some(cluster) = &context.cluster {
        // All nodes run the same program, so it is not written again.
        for peer in &cluster.peers {
            let mut nested = Vec::new();
            append_node(&mut nested, peer);
            append(body, NODE, &[&nested]);
        }
        let section = ClusterSection {
            now: cluster.now,
            interconnect: cluster.interconnect.store(),
        };
        append_value(body, CLUSTER, &section);
        append_value(body, COLLECTIVES, &cluster.interconnect.store_collectives());
        if let Some(state) = section.interconnect.congestion_state() {
            append_value(body, CONGESTION, state);
        }
    }
}

/// Appends the state of one accelerator.
fn append_node(body: &mut Vec<u8>, context: &Context) {
    let engine = &context.engine;
    if context.executable.is_phased() {
        let section = PhasesSection {
            state: context.phases.clone(),
            loaded_at: engine.loaded_at(),
            storages: context.layout.storages.clone(),
        };
        append_value(body, PHASES, &section);
    }

    let fabric_section = FabricSection {
        cycle: engine.cycle(),
        firings: engine.firings(),
        jitter_seed: engine.jitter().map(|jitter| jitter.seed),
        operators: engine.operators(&context.circuit),
        faults: engine.faults().to_vec(),
    };
    append_value(body, FABRIC, &fabric_section);

    let operators = fabric_section.operators.iter();
    let mut packed_words: Vec<_> = operators
        .map(|(node, state)| (node, state.packed))
        .collect();
    packed_words.retain(|&(_, word)| word != PackedWord::default());
    if !packed_words.is_empty() {
        append_value(body, PACKED_WORDS, &packed_words);
    }

    let operators = fabric_section.operators.iter();
    let mut queue_counts: Vec<_> = operators
        .map(|(node, state)| (node, state.left_queue))
        .collect();
    queue_counts.retain(|&(_, count)| count != 0);
    if !queue_counts.is_empty() {
        append_value(body, QUEUE_COUNTS, &queue_counts);
    }

    if let Some(tiles) = engine.tiles() {
        append_value(body, TILES, &tiles);
    }

    let memory = engine.memory();
    let memory_section = MemorySection {
        bytes: memory.bytes,
        storages: memory.storages.clone(),
        turns: memory.turns.clone(),
        accesses: memory.accesses,
        conflicts: memory.conflicts,
        cache: memory.cache.as_ref().map(Cache::tags),
    };
    append_value(body, MEMORY, &memory_section);

    let additions = memory.adders.unfinished(engine.cycle());
    if !additions.is_empty() {
        append_value(body, ADDITIONS, &additions);
    }

    let arguments = &context.layout.arguments;
    let host_section = HostSection {
        arguments: arguments.iter().map(store_argument).collect(),
        flipped_token: context.flipped_token,
        supplied_loads: context.supplied_loads.clone(),
        supplied: context.supplied,
    };
    append_value(body, HOST, &host_section);

    if context.printer.has_printed() {
        append_value(body, PRINTER, &context.printer);
    }
    let errors = &context.printer.text.errors;
    if *errors != WrittenErrors::default() {
        append_value(body, ERRORS, errors);
    }

    for (address, bytes) in memory.pages.contents() {
        append(body, DATA, &[&address.to_le_bytes(), bytes]);
    }
}

fn store_argument(argument: &PlacedArgument) -> StoredArgument {
    let shape = match &argument.data {
        Data::Array(array) => array.shape.clone(),
        Data::Scalar(_) => Vec::new(),
        Data::Tuple(_) => unreachable!("no parameter is a tuple"),
    };
    StoredArgument {
        word: argument.word(),
        shape,
    }
}
