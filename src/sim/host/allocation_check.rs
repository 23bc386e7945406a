//! Asks this computer for room before a run takes it, so that too little is an error and no abort.

use crate::base::source::Diagnostic;
use crate::base::value::{Data, host_can_allocate, try_copy};
use crate::machine::config::Circuit;
use crate::sim::emulator::HostIsFull;

/// More than an engine takes for a slot, an access in flight or a cache line.
const BYTES_AN_ENTRY: u64 = 64;
/// For all that is small, and for saying that there is no more.
const SPARE_BYTES: u64 = 32 << 20;

pub fn host_is_full(_: HostIsFull) -> Diagnostic {
    Diagnostic::error(
        "host-out-of-memory",
        "this computer has too little free memory for the run",
    )
    .help("use smaller arrays, or fewer nodes")
}

pub fn copy_arguments(arguments: &[Data]) -> Result<Vec<Data>, Diagnostic> {
    try_copy(arguments).ok_or(HostIsFull).map_err(host_is_full)
}

pub fn check_memory_for_engine(circuit: &Circuit) -> Result<(), Diagnostic> {
    let (fabric, slots) = (&circuit.fabric, circuit.slots());
    let ports = circuit
        .graph
        .nodes
        .values()
        .filter(|data| data.operator.request().is_some())
        .count() as u64;
    let entries = slots
        + ports * u64::from(fabric.memory.in_flight)
        + u64::from(fabric.cache.bytes / fabric.cache.line_bytes);
    // The table of pages is a small part of the memory.
    let bytes = entries * BYTES_AN_ENTRY + (fabric.memory.bytes >> 14) + SPARE_BYTES;
    host_can_allocate(bytes)
        .then_some(())
        .ok_or(HostIsFull)
        .map_err(host_is_full)
}
