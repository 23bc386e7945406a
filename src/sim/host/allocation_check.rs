//! Checks that the computer that runs the emulator has enough free memory for a run.
//!
//! An ordinary allocation that fails aborts a Rust program. So the host tests for the large ones
//! first, and reports `host-out-of-memory`. This has nothing to do with the emulated memory, whose
//! size `memory_layout` checks.

use crate::base::source::Diagnostic;
use crate::base::value::{Data, host_can_allocate, try_copy};
use crate::machine::config::{Circuit, Executable};
use crate::sim::emulator::HostIsFull;

/// An upper bound on what an engine allocates for one entry: a slot of a channel, an access in
/// flight or a cache line.
const BYTES_PER_ENTRY: u64 = 64;
/// The page table takes at most one byte for so many bytes of emulated memory.
const MEMORY_BYTES_PER_PAGE_TABLE_BYTE: u64 = 1 << 14;
/// A margin for all small allocations, including those needed to report that memory has run out.
const SPARE_BYTES: u64 = 32 << 20;

/// Returns the diagnostic for an allocation that failed.
pub fn host_is_full(_: HostIsFull) -> Diagnostic {
    let message = "this computer has too little free memory for the run";
    Diagnostic::error("host-out-of-memory", message).help("use smaller arrays, or fewer nodes")
}

/// Clones the arguments, or returns an error if they do not fit.
pub fn copy_arguments(arguments: &[Data]) -> Result<Vec<Data>, Diagnostic> {
    try_copy(arguments).ok_or_else(|| host_is_full(HostIsFull))
}

/// Checks that an engine for the largest phase can be allocated.
pub fn check_memory_for_engine(executable: &Executable) -> Result<(), Diagnostic> {
    let fabric = &executable.first().fabric;
    let phase_entries = executable.circuits().map(slots_and_accesses).max();
    let cache_lines = u64::from(fabric.cache.bytes / fabric.cache.line_bytes);
    let entries = phase_entries.unwrap_or(0) + cache_lines;
    let page_table_bytes = fabric.memory.bytes / MEMORY_BYTES_PER_PAGE_TABLE_BYTE;
    if host_can_allocate(entries * BYTES_PER_ENTRY + page_table_bytes + SPARE_BYTES) {
        Ok(())
    } else {
        Err(host_is_full(HostIsFull))
    }
}

fn slots_and_accesses(circuit: &Circuit) -> u64 {
    let nodes = circuit.graph.nodes.values();
    let ports = nodes.filter(|data| data.operator.request().is_some());
    circuit.slots() + ports.count() as u64 * u64::from(circuit.fabric.memory.in_flight)
}
