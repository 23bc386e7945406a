//! The `.csas` file: a context between two cycles. `docs/formats.md` gives its layout.
//!
//! A context that is resumed goes on exactly as the one that was extracted. Reading trusts nothing, even under a
//! right checksum: the circuit is traced again, and the state is validated before an engine is loaded.

mod sections;

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::allocation_check::{check_memory_for_engine, host_is_full};
use super::cluster::Cluster;
use super::memory_layout::Layout;
use super::soft_error::Flip;
use super::supply::Answer;
use super::{Context, Position};
use crate::base::source::Diagnostic;
use crate::base::value::{Array, Data, MAX_DIMENSION, Parameter, ParameterType, Scalar};
use crate::machine::config::{self, Circuit, Configuration, Envelope};
use crate::machine::fabric::MemoryModel;
use crate::machine::graph::{Node, Storage};
use crate::sim::cluster::Interconnect;
use crate::sim::emulator::{
    Cache, Emulator, Fault, Jitter, Memory, OperatorState, Pages, State, Tags,
};
use sections::{Sections, Tag, append, append_value};

const ENVELOPE: Envelope = Envelope {
    magic: "CSAS",
    version: 1,
    noun: "snapshot",
    code: "bad-snapshot",
    remedy: "use another copy of it, or run the program again",
};

const CONFIGURATION: Tag = "CONF";
const GRAPH: Tag = "GRPH";
const FABRIC: Tag = "FABR";
const MEMORY: Tag = "MEMY";
const BYTES: Tag = "DATA";
const HOST: Tag = "HOST";
const BESIDE: Tag = "PRIV";
const TILES: Tag = "TILE";
const CLUSTER: Tag = "CLUS";
const NODE: Tag = "NODE";
const KNOWN: [Tag; 10] = [
    CONFIGURATION,
    GRAPH,
    FABRIC,
    MEMORY,
    BYTES,
    HOST,
    BESIDE,
    TILES,
    CLUSTER,
    NODE,
];

/// The scratchpads of a graph that was not placed may take 4 GiB after the memory.
const MOST_SCRATCHPAD_BYTES: u64 = 1 << 33;

#[derive(Serialize, Deserialize)]
struct FabricSection {
    cycle: u64,
    firings: u64,
    jitter: Option<u64>,
    operators: PrimaryMap<Node, OperatorState>,
    faults: Vec<Fault>,
}

#[derive(Serialize, Deserialize)]
struct MemorySection {
    bytes: u64,
    storages: PrimaryMap<Storage, Range<u64>>,
    turns: Vec<u32>,
    accesses: u64,
    conflicts: u64,
    cache: Option<Tags>,
}

#[derive(Serialize, Deserialize)]
struct HostSection {
    /// A scalar's word and no shape, or an array's address and shape.
    arguments: Vec<(u64, Vec<u64>)>,
    flip: Option<Flip>,
    answers: Vec<Answer>,
    supplied: u64,
}

fn nonsense(problem: impl std::fmt::Display) -> Diagnostic {
    ENVELOPE.refusal(format!("this snapshot cannot be loaded: {problem}"))
}

impl Context {
    pub fn extract(&self) -> Vec<u8> {
        ENVELOPE.seal(|body| self.append_sections(body))
    }

    fn append_sections(&self, body: &mut Vec<u8>) {
        match &self.circuit.configuration {
            Some(configuration) => append(body, CONFIGURATION, &[&configuration.encode()]),
            None => append(body, GRAPH, &[&self.circuit.encode_unplaced()]),
        }
        self.append_node(body);
        let mut append_inner = |tag: Tag, fill: &dyn Fn(&mut Vec<u8>)| {
            let mut inner = Vec::new();
            fill(&mut inner);
            append(body, tag, &[&inner]);
        };
        self.beside
            .iter()
            .for_each(|beside| append_inner(BESIDE, &|inner| beside.append_sections(inner)));
        self.nodes()
            .skip(1)
            .for_each(|peer| append_inner(NODE, &|inner| peer.append_node(inner)));
        if let Some(cluster) = &self.cluster {
            append_value(body, CLUSTER, &(cluster.now, cluster.interconnect.store()));
        }
    }

    fn append_node(&self, body: &mut Vec<u8>) {
        let (engine, memory) = (&self.engine, self.engine.memory());
        let fabric = FabricSection {
            cycle: engine.cycle(),
            firings: engine.firings(),
            jitter: engine.jitter().map(|jitter| jitter.seed),
            operators: engine.operators(&self.circuit),
            faults: engine.faults().to_vec(),
        };
        append_value(body, FABRIC, &fabric);
        engine
            .tiles()
            .iter()
            .for_each(|tiles| append_value(body, TILES, tiles));
        let system = MemorySection {
            bytes: memory.bytes,
            storages: memory.storages.clone(),
            turns: memory.turns.clone(),
            accesses: memory.accesses,
            conflicts: memory.conflicts,
            cache: memory.cache.as_ref().map(Cache::tags),
        };
        append_value(body, MEMORY, &system);
        let argument = |(argument, address): &(Data, u64)| match argument {
            Data::Array(array) => (*address, array.shape.clone()),
            Data::Scalar(scalar) => (scalar.word, Vec::new()),
            Data::Tuple(_) => unreachable!("no parameter is a tuple"),
        };
        let arguments = self.layout.arguments.iter().map(argument).collect();
        let host = HostSection {
            arguments,
            flip: self.flip,
            answers: self.answers.clone(),
            supplied: self.supplied,
        };
        append_value(body, HOST, &host);
        for (address, bytes) in memory.pages.contents() {
            append(body, BYTES, &[&address.to_le_bytes(), bytes]);
        }
    }

    pub fn resume(snapshot: &[u8]) -> Result<Context, Diagnostic> {
        let (mut context, beside) = read_context(ENVELOPE.unseal(snapshot)?)?;
        match beside.map(read_context).transpose()? {
            Some((beside, None)) => context
                .run_beside(beside)
                .map_err(|error| nonsense(error.message))?,
            Some((_, Some(_))) => return Err(nonsense("it holds two privileged contexts")),
            None => {}
        }
        Ok(context)
    }
}

/// A context, and the body of the one beside it.
fn read_context(body: &[u8]) -> Result<(Context, Option<&[u8]>), Diagnostic> {
    let sections = &mut Sections::split(body, &KNOWN).map_err(nonsense)?;
    let circuit = Arc::new(read_circuit(sections).map_err(nonsense)?);
    let mut context = read_node(sections, Arc::clone(&circuit))?;
    if sections.has(CLUSTER) || circuit.calls_cluster() {
        let (now, stored) = sections.take_value(CLUSTER).map_err(nonsense)?;
        let interconnect = Interconnect::restore(&circuit.fabric, stored, now).map_err(nonsense)?;
        let bodies = sections.take_all(NODE);
        if bodies.len() + 1 != interconnect.shape().nodes as usize {
            return Err(nonsense("it has another number of nodes than its cluster"));
        }
        let read_peer = |body| {
            read_node(
                &mut Sections::split(body, &KNOWN).map_err(nonsense)?,
                Arc::clone(&circuit),
            )
        };
        let mut cluster = Cluster::new(
            bodies
                .into_iter()
                .map(read_peer)
                .collect::<Result<_, _>>()?,
            interconnect,
            now,
        );
        if !cluster.is_in_step(&mut context) {
            return Err(nonsense("a node is behind its cluster"));
        }
        context.cluster = Some(cluster);
    }
    Ok((context, sections.take(BESIDE).map_err(nonsense)?))
}

fn read_node(sections: &mut Sections, circuit: Arc<Circuit>) -> Result<Context, Diagnostic> {
    check_memory_for_engine(&circuit)?;
    let FabricSection {
        cycle,
        firings,
        jitter,
        operators,
        faults,
    } = sections.take_value(FABRIC).map_err(nonsense)?;
    let memory = read_memory(sections, &circuit, cycle)?;
    let tiles = circuit
        .is_tiled()
        .then(|| sections.take_value(TILES))
        .transpose()
        .map_err(nonsense)?;
    let state = State {
        cycle,
        firings,
        operators,
        faults,
        memory,
        jitter: jitter.map(|seed| Jitter { seed }),
        tiles,
    };
    state.validate(&circuit).map_err(nonsense)?;

    let HostSection {
        arguments,
        flip,
        answers,
        supplied,
    } = sections.take_value(HOST).map_err(nonsense)?;
    let parameters = &circuit.graph.signature.parameters;
    let count_suits = arguments.len() == parameters.len();
    let arguments = parameters
        .iter()
        .zip(arguments)
        .map(|(parameter, stored)| argument(parameter, stored, &state));
    let arguments = arguments.collect::<Option<_>>().filter(|_| count_suits);
    let layout = Layout {
        arguments: arguments.ok_or_else(|| nonsense("its arguments do not suit its program"))?,
    };
    let is_live = |Flip {
                       position: Position { sink, ahead },
                   }| {
        circuit.channels().any(|channel| channel == sink)
            && ahead < state.input(sink).tokens().len() as u64
    };
    if !flip.is_none_or(is_live) || !answers.iter().all(|answer| answer.suits(&circuit.graph)) {
        return Err(nonsense("the host follows a token that is not there"));
    }
    let engine = Emulator::load(&circuit, state);
    Ok(Context {
        flip,
        answers,
        supplied,
        ..Context::new(circuit, layout, engine)
    })
}

fn read_circuit(sections: &mut Sections) -> Result<Circuit, String> {
    match (sections.take(CONFIGURATION)?, sections.take(GRAPH)?) {
        (Some(bytes), None) => Configuration::decode(bytes)
            .and_then(|settings| config::trace(&settings))
            .map_err(|error| error.message),
        (None, Some(bytes)) => Circuit::decode_unplaced(bytes),
        _ => Err("it must hold either a configuration or a graph".to_owned()),
    }
}

fn read_memory(
    sections: &mut Sections,
    circuit: &Circuit,
    cycle: u64,
) -> Result<Memory, Diagnostic> {
    let MemorySection {
        bytes,
        storages,
        turns,
        accesses,
        conflicts,
        cache,
    } = sections.take_value(MEMORY).map_err(nonsense)?;
    let (fabric, end) = (
        &circuit.fabric,
        storages
            .values()
            .map(|range| range.end)
            .fold(bytes, u64::max),
    );
    if bytes > fabric.memory_for(circuit.is_privileged) || end - bytes > MOST_SCRATCHPAD_BYTES {
        return Err(nonsense("its memory is larger than its fabric allows it"));
    }
    let cache = match (
        fabric.memory.model,
        cache.map(|tags| Cache::with_tags(fabric.cache, tags, cycle)),
    ) {
        (MemoryModel::Cache, Some(Some(cache))) => Some(cache),
        (MemoryModel::Fixed, None) => None,
        _ => return Err(nonsense("its cache does not suit its fabric")),
    };
    let mut pages = Pages::new(end).map_err(host_is_full)?;
    for run in sections.take_all(BYTES) {
        let run = run
            .split_first_chunk()
            .map(|(address, contents)| (u64::from_le_bytes(*address), contents));
        let run =
            run.filter(|(address, contents)| address.saturating_add(contents.len() as u64) <= end);
        let (address, contents) =
            run.ok_or_else(|| nonsense("it holds bytes outside its memory"))?;
        pages.write_bytes(address, contents).map_err(host_is_full)?;
    }
    Ok(Memory {
        pages,
        bytes,
        storages,
        cache,
        turns,
        accesses,
        conflicts,
    })
}

fn argument(
    parameter: &Parameter,
    (word, shape): (u64, Vec<u64>),
    state: &State,
) -> Option<(Data, u64)> {
    match parameter.ty {
        ParameterType::Scalar(ty) => Some((
            Data::Scalar(Scalar {
                ty,
                word: ty.wrap(word),
            }),
            0,
        )),
        ParameterType::Array {
            element,
            ref dimensions,
            ..
        } => {
            let bytes = shape.iter().fold(element.bytes() as u64, |bytes, &size| {
                bytes.saturating_mul(size)
            });
            let is_inside = bytes == 0 || word.saturating_add(bytes) <= state.memory.bytes;
            (is_inside
                && shape.len() == dimensions.len()
                && shape.iter().all(|&size| size <= MAX_DIMENSION))
            .then_some((
                Data::Array(Array {
                    element,
                    shape,
                    bytes: Vec::new(),
                }),
                word,
            ))
        }
    }
}
