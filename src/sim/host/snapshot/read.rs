//! Reads a snapshot back into a context.
//!
//! Nothing in the file is trusted, even under a correct checksum. The circuit is traced from its
//! configuration again, and the state is validated before an engine is loaded with it. So a damaged
//! file gives `bad-snapshot` and no panic, which `tests/runtime/files.rs` and the fuzzer check.

use std::fmt::Display;
use std::sync::Arc;

use super::format::{
    ADDITIONS, BESIDE, CALLS, CLUSTER, COLLECTIVES, CONFIGURATION, CONGESTION, ClusterSection,
    DATA, ENVELOPE, ERRORS, FABRIC, FabricSection, GRAPH, GRAPHS, HOST, HostSection, KNOWN_TAGS,
    MEMORY, MemorySection, NODE, PACKED_WORDS, PHASES, PRINTER, PhasesSection, QUEUE_COUNTS,
    SOURCE_MAP, StoredArgument, TILES,
};
use super::sections::Sections;
use crate::base::source::Diagnostic;
use crate::base::value::{Array, Data, Parameter, ParameterType, Scalar, Signature};
use crate::machine::config::{Circuit, Executable};
use crate::machine::fabric::MemoryModel;
use crate::machine::graph::{Node, Phases};
use crate::sim::cluster::{Interconnect, StoredCollectives};
use crate::sim::emulator::{
    Adders, Addition, Cache, Emulator, Jitter, MAX_COUNT, Memory, PackedWord, Pages, State,
    can_be_due,
};
use crate::sim::host::allocation_check::{check_memory_for_engine, host_is_full};
use crate::sim::host::context::{Cluster, Context};
use crate::sim::host::memory_layout::{
    MemoryLayout, PlacedArgument, are_valid_storages, is_valid_array,
};
use crate::sim::host::patching::Membership;
use crate::sim::host::phase_state::PhaseState;
use crate::sim::host::printing::Printer;
use crate::sim::host::service_state::TokenPosition;
use crate::sim::host::supply::is_valid_supplied_load;

/// How far the scratchpads may reach beyond the memory. This is safely more than the 4 GiB that a
/// launch allows them.
const MAX_SCRATCHPAD_BYTES: u64 = 1 << 33;

impl Context {
    /// Returns the context that the bytes of a `.csas` file hold.
    pub fn resume(snapshot: &[u8]) -> Result<Context, Diagnostic> {
        let mut sections = split(ENVELOPE.unseal(snapshot)?)?;
        let mut context = read_context(&mut sections)?;
        if let Some(body) = sections.take(BESIDE).map_err(invalid)? {
            let mut nested = split(body)?;
            let privileged = read_context(&mut nested)?;
            if nested.take(BESIDE).map_err(invalid)?.is_some() {
                return Err(invalid("it holds two privileged contexts"));
            }
            let attached = context.run_beside(privileged);
            attached.map_err(|error| invalid(error.message))?;
        }
        Ok(context)
    }
}

fn invalid(problem: impl Display) -> Diagnostic {
    ENVELOPE.refusal(format!("this snapshot cannot be loaded: {problem}"))
}

fn split(body: &[u8]) -> Result<Sections<'_>, Diagnostic> {
    Sections::split(body, &KNOWN_TAGS).map_err(invalid)
}

/// Reads a context with the rest of its cluster, but not the privileged context beside it.
fn read_context(sections: &mut Sections) -> Result<Context, Diagnostic> {
    let executable = Arc::new(read_program(sections).map_err(invalid)?);
    let mut context = read_node(sections, Arc::clone(&executable), Membership::ALONE)?;
    if sections.has(CLUSTER) || executable.calls_cluster() {
        let mut cluster = read_cluster(sections, &executable)?;
        context.membership.ranks = cluster.interconnect.shape().nodes;
        if !cluster.clocks_are_consistent(&mut context) {
            return Err(invalid("a node is behind its cluster"));
        }
        context.cluster = Some(Box::new(cluster));
    }
    Ok(context)
}

fn read_program(sections: &mut Sections) -> Result<Executable, String> {
    let configuration = sections.take(CONFIGURATION)?;
    let mut executable = match (configuration, sections.take(GRAPH)?, sections.take(GRAPHS)?) {
        (Some(bytes), None, None) => Executable::decode(bytes).map_err(|error| error.message),
        (None, Some(bytes), None) => {
            let has_map = sections.has(SOURCE_MAP);
            let source_map = has_map.then(|| sections.take_value(SOURCE_MAP));
            Executable::decode_graph(bytes, source_map.transpose()?)
        }
        (None, None, Some(bytes)) => Executable::decode_graphs(bytes),
        _ => Err("it must hold either a configuration or a graph".to_owned()),
    }?;
    if sections.has(CALLS) {
        executable.restore_calls(sections.take_value(CALLS)?)?;
    }
    Ok(executable)
}

fn read_cluster(
    sections: &mut Sections,
    executable: &Arc<Executable>,
) -> Result<Cluster, Diagnostic> {
    let ClusterSection {
        now,
        mut interconnect,
    } = sections.take_value(CLUSTER).map_err(invalid)?;
    if sections.has(CONGESTION) {
        interconnect.set_congestion_state(sections.take_value(CONGESTION).map_err(invalid)?);
    }
    let mut collectives = StoredCollectives::default();
    if sections.has(COLLECTIVES) {
        collectives = sections.take_value(COLLECTIVES).map_err(invalid)?;
    }
    let fabric = &executable.first().fabric;
    let restored = Interconnect::restore(fabric, interconnect, collectives, now);
    let interconnect = restored.map_err(invalid)?;
    let bodies = sections.take_all(NODE);
    let ranks = interconnect.shape().nodes;
    if bodies.len() + 1 != ranks as usize {
        return Err(invalid("it has another number of nodes than its cluster"));
    }
    let mut peers = Vec::new();
    for (body, rank) in bodies.into_iter().zip(1..) {
        let membership = Membership { rank, ranks };
        peers.push(read_node(
            &mut split(body)?,
            Arc::clone(executable),
            membership,
        )?);
    }
    Ok(Cluster::new(peers, interconnect, now))
}

/// Reads the context of one accelerator.
fn read_node(
    sections: &mut Sections,
    executable: Arc<Executable>,
    membership: Membership,
) -> Result<Context, Diagnostic> {
    check_memory_for_engine(&executable)?;
    let fabric: FabricSection = sections.take_value(FABRIC).map_err(invalid)?;
    let memory: MemorySection = sections.take_value(MEMORY).map_err(invalid)?;
    let phases = read_phases(sections, &executable, &fabric, &memory).map_err(invalid)?;
    let circuit = Arc::clone(&executable.phases[phases.state.current]);
    let memory = read_memory(sections, &executable, memory, &phases, fabric.cycle)?;
    let state = read_state(sections, &circuit, fabric, memory, phases.loaded_at)?;

    let host: HostSection = sections.take_value(HOST).map_err(invalid)?;
    let Some(arguments) = restore_arguments(&circuit, host.arguments, &state.memory) else {
        return Err(invalid("its arguments do not suit its program"));
    };
    let layout = MemoryLayout {
        arguments,
        storages: phases.storages,
    };
    let flip_is_valid = host
        .flipped_token
        .is_none_or(|position| token_exists(&circuit, &state, position));
    let loads_are_valid = host
        .supplied_loads
        .iter()
        .all(|supplied| is_valid_supplied_load(&circuit.graph, supplied));
    if !flip_is_valid || !loads_are_valid {
        return Err(invalid("the host follows a token that is not there"));
    }

    let printer = read_printer(sections)?;
    let engine = Emulator::load(&circuit, state);
    Ok(Context {
        printer,
        flipped_token: host.flipped_token,
        supplied_loads: host.supplied_loads,
        supplied: host.supplied,
        ..Context::new(executable, phases.state, layout, membership, engine)
    })
}

fn read_printer(sections: &mut Sections) -> Result<Printer, Diagnostic> {
    let mut printer = Printer::default();
    if sections.has(PRINTER) {
        printer = sections.take_value(PRINTER).map_err(invalid)?;
    }
    if sections.has(ERRORS) {
        printer.text.errors = sections.take_value(ERRORS).map_err(invalid)?;
    }
    Ok(printer)
}

/// Reads and validates what the host knows of the phases. For a program that never changes phase,
/// the other sections say it all.
fn read_phases(
    sections: &mut Sections,
    executable: &Executable,
    fabric: &FabricSection,
    memory: &MemorySection,
) -> Result<PhasesSection, String> {
    if !executable.is_phased() {
        return Ok(PhasesSection {
            state: PhaseState::new(executable),
            loaded_at: 0,
            storages: Phases::from_iter([memory.storages.clone()]),
        });
    }
    let phases: PhasesSection = sections.take_value(PHASES)?;
    let state = &phases.state;
    let is_possible = fabric.cycle <= MAX_COUNT
        && state.is_possible(executable, fabric.cycle)
        && can_be_due(phases.loaded_at, state.turn_began);
    if !is_possible {
        return Err("its phases do not suit its program".to_owned());
    }
    if !are_valid_storages(executable, &phases.storages)
        || phases.storages[state.current] != memory.storages
    {
        return Err("a storage lies where none can".to_owned());
    }
    Ok(phases)
}

/// Completes and validates the machine's state.
fn read_state(
    sections: &mut Sections,
    circuit: &Circuit,
    stored: FabricSection,
    memory: Memory,
    loaded_at: u64,
) -> Result<State, Diagnostic> {
    let tiles = if circuit.is_tiled() {
        Some(sections.take_value(TILES).map_err(invalid)?)
    } else {
        None
    };
    let mut state = State {
        cycle: stored.cycle,
        loaded_at,
        firings: stored.firings,
        operators: stored.operators,
        faults: stored.faults,
        memory,
        jitter: stored.jitter_seed.map(|seed| Jitter { seed }),
        tiles,
    };
    read_packed_words(sections, &mut state).map_err(invalid)?;
    read_queue_counts(sections, &mut state).map_err(invalid)?;
    state.validate(circuit).map_err(invalid)?;
    Ok(state)
}

fn read_packed_words(sections: &mut Sections, state: &mut State) -> Result<(), String> {
    if !sections.has(PACKED_WORDS) {
        return Ok(());
    }
    let words: Vec<(Node, PackedWord)> = sections.take_value(PACKED_WORDS)?;
    for (node, word) in words {
        let operator = state.operators.get_mut(node);
        operator.ok_or("a packed word has no operator")?.packed = word;
    }
    Ok(())
}

fn read_queue_counts(sections: &mut Sections, state: &mut State) -> Result<(), String> {
    if !sections.has(QUEUE_COUNTS) {
        return Ok(());
    }
    let counts: Vec<(Node, u64)> = sections.take_value(QUEUE_COUNTS)?;
    for (node, count) in counts {
        let operator = state.operators.get_mut(node);
        operator
            .ok_or("a count of entries has no operator")?
            .left_queue = count;
    }
    Ok(())
}

fn read_memory(
    sections: &mut Sections,
    executable: &Executable,
    stored: MemorySection,
    phases: &PhasesSection,
    cycle: u64,
) -> Result<Memory, Diagnostic> {
    let circuit = executable.first();
    let fabric = &circuit.fabric;
    if stored.turns.len() != fabric.memory.banks as usize + executable.most_storages() {
        return Err(invalid("its memory has another number of banks"));
    }
    // The pages hold the context's memory, and after it the scratchpads.
    let ranges = phases.storages.values().flat_map(|ranges| ranges.values());
    let storage_ends = ranges.map(|range| range.end);
    let end = storage_ends.fold(stored.bytes, u64::max);
    if stored.bytes > fabric.memory_for(circuit.is_privileged)
        || end - stored.bytes > MAX_SCRATCHPAD_BYTES
    {
        return Err(invalid("its memory is larger than its fabric allows it"));
    }

    let bad_cache = || invalid("its cache does not suit its fabric");
    let cache = match (fabric.memory.model, stored.cache) {
        (MemoryModel::Cache, Some(tags)) => {
            Some(Cache::with_tags(fabric.cache, tags, cycle).ok_or_else(bad_cache)?)
        }
        (MemoryModel::Fixed, None) => None,
        _ => return Err(bad_cache()),
    };
    Ok(Memory {
        pages: read_pages(sections, end)?,
        bytes: stored.bytes,
        storages: stored.storages,
        cache,
        turns: stored.turns,
        adders: read_adders(sections, executable, cycle)?,
        log: Vec::new(),
        accesses: stored.accesses,
        conflicts: stored.conflicts,
    })
}

fn read_adders(
    sections: &mut Sections,
    executable: &Executable,
    cycle: u64,
) -> Result<Adders, Diagnostic> {
    let idle = Adders::new(&executable.first().fabric, executable.most_storages());
    if !sections.has(ADDITIONS) {
        return Ok(idle);
    }
    let additions: Vec<Addition> = sections.take_value(ADDITIONS).map_err(invalid)?;
    let adders = idle.with_unfinished(&additions, cycle);
    adders.ok_or_else(|| invalid("its float atomics do not suit its fabric"))
}

/// Reads the contents of the addresses below `end`. Bytes that no section gives are zero.
fn read_pages(sections: &mut Sections, end: u64) -> Result<Pages, Diagnostic> {
    let outside = || invalid("it holds bytes outside its memory");
    let mut pages = Pages::new(end).map_err(host_is_full)?;
    for section in sections.take_all(DATA) {
        let (address, contents) = section.split_first_chunk().ok_or_else(outside)?;
        let address = u64::from_le_bytes(*address);
        if address.saturating_add(contents.len() as u64) > end {
            return Err(outside());
        }
        pages.write_bytes(address, contents).map_err(host_is_full)?;
    }
    Ok(pages)
}

/// Returns `None` unless there is one valid argument for each of the circuit's parameters.
fn restore_arguments(
    circuit: &Circuit,
    stored: Vec<StoredArgument>,
    memory: &Memory,
) -> Option<Vec<PlacedArgument>> {
    let signature = &circuit.graph.signature;
    let parameters = &signature.parameters;
    if stored.len() != parameters.len() {
        return None;
    }
    let mut arguments = Vec::new();
    for (parameter, stored) in parameters.iter().zip(stored) {
        arguments.push(restore_argument(signature, parameter, stored, memory)?);
    }
    Some(arguments)
}

/// Returns `None` for an array that has the wrong rank, or does not lie inside the memory.
fn restore_argument(
    signature: &Signature,
    parameter: &Parameter,
    stored: StoredArgument,
    memory: &Memory,
) -> Option<PlacedArgument> {
    match parameter.ty {
        ParameterType::Scalar(ty) => {
            let word = ty.wrap(stored.word);
            Some(PlacedArgument {
                data: Data::Scalar(Scalar { ty, word }),
                address: 0,
            })
        }
        ParameterType::Array {
            element,
            ref dimensions,
            ..
        } => {
            let address = stored.word;
            let shape = stored.shape;
            let is_lone =
                signature.is_field_behind_pointer(parameter) && shape.len() + 1 == dimensions.len();
            let has_rank = is_lone || shape.len() == dimensions.len();
            if !has_rank || !is_valid_array(memory, element, address, &shape) {
                return None;
            }
            let data = Data::Array(Array {
                element,
                shape,
                bytes: Vec::new(),
            });
            Some(PlacedArgument { data, address })
        }
    }
}

/// Returns whether `position` names a channel of the circuit, and a token that is in it now.
fn token_exists(circuit: &Circuit, state: &State, position: TokenPosition) -> bool {
    circuit.channels().any(|sink| sink == position.sink)
        && position.ahead < state.input(position.sink).tokens().len() as u64
}
