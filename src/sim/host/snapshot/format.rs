//! The sections of a snapshot: their tags, and the data in each.
//!
//! The structs here are written with postcard, which stores no names. So the order and the types of
//! their fields must never change. New data goes into a new section.

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use super::sections::Tag;
use crate::machine::config::Envelope;
use crate::machine::graph::{Node, Phases};
use crate::sim::cluster::Stored;
use crate::sim::emulator::{Fault, OperatorState, StorageRanges, Tags};
use crate::sim::host::phase_state::PhaseState;
use crate::sim::host::service_state::{SuppliedLoad, TokenPosition};

/// The header and the checksum round the sections.
pub const ENVELOPE: Envelope = Envelope {
    magic: "CSAS",
    version: 2,
    noun: "snapshot",
    code: "bad-snapshot",
    remedy: "use another copy of it, or run the program again",
};

/// Version 2 adds [`GRAPHS`] and [`PHASES`]. A file that needs neither keeps version 1.
pub const FIRST_ENVELOPE: Envelope = Envelope {
    version: 1,
    ..ENVELOPE
};

/// A whole `.csab` file. A snapshot has this, [`GRAPH`] or [`GRAPHS`].
pub const CONFIGURATION: Tag = "CONF";
/// A program of one phase that was not placed.
pub const GRAPH: Tag = "GRPH";
/// A program of several phases that was not placed, with its source maps.
pub const GRAPHS: Tag = "GRPS";
/// A [`PhasesSection`], if the program can change phase.
pub const PHASES: Tag = "PHAS";
/// The `SourceMap` of the program in [`GRAPH`], if it has one.
pub const SOURCE_MAP: Tag = "smap";
/// The `StoredCalls` of the program in [`GRAPH`] or [`GRAPHS`], if it has any.
pub const CALLS: Tag = "call";
/// The `Printer`, if anything has been printed.
pub const PRINTER: Tag = "TEXT";
/// The `WrittenErrors`, if there is text for standard error that has not been taken.
pub const ERRORS: Tag = "ERRS";
/// A [`FabricSection`].
pub const FABRIC: Tag = "FABR";
/// A [`MemorySection`].
pub const MEMORY: Tag = "MEMY";
/// The float atomics that are still in their adders, if there are any.
pub const ADDITIONS: Tag = "ADDS";
/// Each packed stream that keeps elements, with its `PackedWord`, if there are any.
pub const PACKED_WORDS: Tag = "PACK";
/// Each operator that has had accesses leave a load-store queue, with their count, if there are
/// any.
pub const QUEUE_COUNTS: Tag = "LSQS";
/// A little-endian address of 8 bytes, and the memory's contents from there on. It may repeat.
pub const DATA: Tag = "DATA";
/// A [`HostSection`].
pub const HOST: Tag = "HOST";
/// The sections of the privileged context that runs beside this one.
pub const BESIDE: Tag = "PRIV";
/// The state of the network between the tiles, on a fabric that has several.
pub const TILES: Tag = "TILE";
/// A [`ClusterSection`].
pub const CLUSTER: Tag = "CLUS";
/// A cluster's `StoredCollectives`. A file without it is from before collectives used a tree.
pub const COLLECTIVES: Tag = "COLL";
/// The `SavedCongestion` of a cluster's network, if that has congestion control.
pub const CONGESTION: Tag = "CONG";
/// The sections of one further node of a cluster. There is one for each rank from 1 on, in order.
pub const NODE: Tag = "NODE";

pub const KNOWN_TAGS: [Tag; 21] = [
    CONFIGURATION,
    GRAPH,
    GRAPHS,
    PHASES,
    SOURCE_MAP,
    CALLS,
    PRINTER,
    ERRORS,
    FABRIC,
    MEMORY,
    ADDITIONS,
    PACKED_WORDS,
    QUEUE_COUNTS,
    DATA,
    HOST,
    BESIDE,
    TILES,
    CLUSTER,
    COLLECTIVES,
    CONGESTION,
    NODE,
];

/// The emulator's `State`, without the memory and the tiles.
#[derive(Serialize, Deserialize)]
pub struct FabricSection {
    pub cycle: u64,
    pub firings: u64,
    pub jitter_seed: Option<u64>,
    pub operators: PrimaryMap<Node, OperatorState>,
    pub faults: Vec<Fault>,
}

#[derive(Serialize, Deserialize)]
pub struct PhasesSection {
    pub state: PhaseState,
    /// As in the emulator's `State`.
    pub loaded_at: u64,
    pub storages: Phases<StorageRanges>,
}

/// The emulator's `Memory`, without its contents and its adders.
#[derive(Serialize, Deserialize)]
pub struct MemorySection {
    pub bytes: u64,
    pub storages: StorageRanges,
    pub turns: Vec<u32>,
    pub accesses: u64,
    pub conflicts: u64,
    pub cache: Option<Tags>,
}

/// What the host knows about a context. The fields after `arguments` are those of `Context`.
#[derive(Serialize, Deserialize)]
pub struct HostSection {
    pub arguments: Vec<StoredArgument>,
    pub flipped_token: Option<TokenPosition>,
    pub supplied_loads: Vec<SuppliedLoad>,
    pub supplied: u64,
}

/// An argument without its type, which is in the circuit's signature.
#[derive(Serialize, Deserialize)]
pub struct StoredArgument {
    /// A scalar's value, or an array's address.
    pub word: u64,
    /// An array's dimensions. It is empty for a scalar.
    pub shape: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct ClusterSection {
    /// The cluster's clock.
    pub now: u64,
    pub interconnect: Stored,
}
