//! Decides where arrays lie in a context's memory, writes them there, and reads them back.
//!
//! ```text
//! 0                                                                  Memory::bytes
//! | array arguments | storages with a capacity | storages without one | scratchpads |
//! ```
//!
//! The storages without a capacity get equal shares of the memory that is left. Usually there is
//! only one, the heap. The scratchpads are no part of the context's memory, but the emulator keeps
//! their bytes just after it.
//!
//! The storages of all phases are laid out at the launch, and last the whole run. Only the
//! scratchpads of different phases share their bytes, since each load fills them afresh.
//!
//! Each array starts on a cache line, in both memory models, except for large arguments. Those are
//! staggered: each starts in a different bank. Streams that went through the same banks in step
//! would conflict for as long as they ran.
//!
//! Invariant: no two arrays overlap, and the layout depends only on the program and the sizes of
//! the arguments. So all nodes of a cluster have their arguments at the same addresses.

use std::ops::Range;

use super::allocation_check::host_is_full;
use crate::base::source::Diagnostic;
use crate::base::value::{Array, Data, MAX_DIMENSION, ScalarType};
use crate::machine::config::{Circuit, Executable};
use crate::machine::graph::{Phase, Phases, Storage, StorageData};
use crate::sim::emulator::{Memory, Pages, StorageRanges};

/// An argument with fewer bytes is not staggered: a stream over it ends before that would matter.
const MIN_STAGGERED_BYTES: u64 = 1024;
/// Each staggered argument starts so many banks after the one before. The number is odd, so that
/// successive arguments go round all the banks.
const STAGGER_BANKS: u64 = 5;

/// Where a run's arguments and storages lie.
pub struct MemoryLayout {
    /// One for each parameter, in order.
    pub arguments: Vec<PlacedArgument>,
    pub storages: Phases<StorageRanges>,
}

pub struct PlacedArgument {
    /// A scalar, or an array's type and shape. The array's `bytes` are empty, because its elements
    /// are in the memory.
    pub data: Data,
    /// The address of an array. It is 0 for a scalar.
    pub address: u64,
}

impl PlacedArgument {
    /// Returns the word that stands for the argument: a scalar's value, or an array's address.
    pub fn word(&self) -> u64 {
        match &self.data {
            Data::Scalar(scalar) => scalar.word,
            _ => self.address,
        }
    }
}

impl MemoryLayout {
    /// Lays out the arguments and the program's storages. Returns the layout, and a memory that
    /// holds their initial contents.
    pub fn new(
        executable: &Executable,
        arguments: Vec<Data>,
    ) -> Result<(MemoryLayout, Memory), Diagnostic> {
        let circuit = executable.first();
        let mut allocator = BumpAllocator {
            end: 0,
            line_bytes: circuit.fabric.cache.line_bytes.into(),
        };
        let mut arguments = place_arguments(executable, arguments, &mut allocator);
        let storages = place_storages(executable, &mut allocator)?;

        let mut pages = Pages::new(allocator.end).map_err(host_is_full)?;
        let mut write = |address, bytes: &[u8]| pages.write_bytes(address, bytes);
        for argument in &mut arguments {
            if let Data::Array(array) = &mut argument.data {
                let bytes = std::mem::take(&mut array.bytes);
                write(argument.address, &bytes).map_err(host_is_full)?;
            }
        }
        for (phase, storage, data) in all_storages(executable) {
            if !data.scratchpad || phase == Phase::FIRST {
                let start = storages.ranges[phase][storage].start;
                write(start, &data.contents).map_err(host_is_full)?;
            }
        }
        let memory = Memory::new(
            &circuit.fabric,
            pages,
            storages.memory_end,
            storages.ranges[Phase::FIRST].clone(),
            executable.most_storages(),
        );
        let storages = storages.ranges;
        Ok((
            MemoryLayout {
                arguments,
                storages,
            },
            memory,
        ))
    }

    /// Puts the array arguments into an empty cache, in their order and as far as they fit.
    pub fn warm_cache(&self, memory: &mut Memory) {
        let Some(cache) = &mut memory.cache else {
            return;
        };
        for argument in &self.arguments {
            if let Data::Array(array) = &argument.data {
                let bytes = array_bytes(array.element, &array.shape);
                cache.preload(argument.address..argument.address + bytes);
            }
        }
    }

    /// Returns the arguments, with the elements that the arrays have in `memory` now.
    pub fn read_arguments(&self, memory: &Memory) -> Result<Vec<Data>, Diagnostic> {
        let read = |argument: &PlacedArgument| match &argument.data {
            Data::Array(array) => {
                read_array(memory, array.element, argument.address, 0, &array.shape)
                    .map(Array::into_data)
            }
            other => Ok(other.clone()),
        };
        self.arguments.iter().map(read).collect()
    }
}

/// Hands out ranges of addresses in ascending order. Its arithmetic saturates, so a total that is
/// too large cannot wrap round and seem to fit.
#[derive(Clone, Copy)]
struct BumpAllocator {
    /// The end of the last range.
    end: u64,
    line_bytes: u64,
}

impl BumpAllocator {
    /// Returns the address of the first free cache line.
    fn next_line(&self) -> u64 {
        let aligned = self.end.checked_next_multiple_of(self.line_bytes);
        aligned.unwrap_or(u64::MAX)
    }

    fn allocate(&mut self, bytes: u64) -> Range<u64> {
        let start = self.next_line();
        self.end = start.saturating_add(bytes);
        start..self.end
    }
}

fn place_arguments(
    executable: &Executable,
    arguments: Vec<Data>,
    allocator: &mut BumpAllocator,
) -> Vec<PlacedArgument> {
    let circuit = executable.first();
    let bank_bytes = u64::from(circuit.fabric.memory.bank_bytes);
    // Two addresses that differ by a multiple of `period` are in the same bank.
    let period = bank_bytes * u64::from(circuit.fabric.memory.banks);
    // The next staggered argument starts at this address, modulo `period`.
    let mut stagger = 0;
    // Cluster operators identify an argument by its address, so even an empty one needs its own.
    let min_bytes = if executable.calls_cluster() { 1 } else { 0 };

    let mut placed = Vec::new();
    for (data, parameter) in arguments
        .into_iter()
        .zip(&circuit.graph.signature.parameters)
    {
        let data = parameter.hold(data);
        let mut address = 0;
        if let Data::Array(array) = &data {
            let bytes = array.bytes.len() as u64;
            if bytes >= MIN_STAGGERED_BYTES {
                let padding = (stagger + period - allocator.next_line() % period) % period;
                address = allocator.allocate(padding + bytes).start + padding;
                stagger = (stagger + STAGGER_BANKS * bank_bytes) % period;
            } else {
                address = allocator.allocate(bytes.max(min_bytes)).start;
            }
        }
        placed.push(PlacedArgument { data, address });
    }
    placed
}

struct PlacedStorages {
    ranges: Phases<StorageRanges>,
    /// The size of the context's memory. The scratchpads come after it.
    memory_end: u64,
}

/// Places the program's storages after the arguments, which `allocator` has placed already.
fn place_storages(
    executable: &Executable,
    allocator: &mut BumpAllocator,
) -> Result<PlacedStorages, Diagnostic> {
    let circuit = executable.first();
    let available = circuit.fabric.memory_for(circuit.is_privileged);
    let argument_bytes = allocator.end;
    let unplaced = |circuit: &Circuit| vec![0..0; circuit.graph.storages.len()].into();
    let mut ranges: Phases<StorageRanges> = executable.circuits().map(unplaced).collect();

    for (phase, storage, data) in all_storages(executable) {
        if !data.scratchpad
            && let Some(bytes) = data.capacity_bytes()
        {
            ranges[phase][storage] = allocator.allocate(bytes);
        }
    }
    let needed = allocator.end;
    if needed > available {
        return Err(does_not_fit(circuit, needed, argument_bytes, available));
    }

    let without_capacity: Vec<_> = all_storages(executable)
        .filter(|(_, _, data)| data.capacity.is_none())
        .collect();
    let lines_left = available.saturating_sub(allocator.next_line()) / allocator.line_bytes;
    for &(phase, storage, _) in &without_capacity {
        let lines = lines_left / without_capacity.len() as u64;
        ranges[phase][storage] = allocator.allocate(lines * allocator.line_bytes);
    }
    let memory_end = allocator.end.min(available);

    let after_memory = *allocator;
    for (phase, circuit) in &executable.phases {
        let mut scratchpads = after_memory;
        for (storage, data) in &circuit.graph.storages {
            if data.scratchpad {
                ranges[phase][storage] = scratchpads.allocate(data.capacity_bytes().unwrap_or(0));
            }
        }
        allocator.end = allocator.end.max(scratchpads.end);
    }
    // Only a graph that was not placed can ask for so much.
    if allocator.end - memory_end > u64::from(u32::MAX) {
        let message = "the scratchpads hold more than 4 GiB between them";
        let error = Diagnostic::error("memory-too-small", message);
        return Err(error.help("keep large arrays in memory"));
    }
    Ok(PlacedStorages { ranges, memory_end })
}

fn all_storages(executable: &Executable) -> impl Iterator<Item = (Phase, Storage, &StorageData)> {
    executable.phases.iter().flat_map(|(phase, circuit)| {
        let storages = circuit.graph.storages.iter();
        storages.map(move |(storage, data)| (phase, storage, data))
    })
}

/// Returns whether `ranges`, which come from a file, have a place for each storage of each phase,
/// and give each scratchpad its size.
pub fn are_valid_storages(executable: &Executable, ranges: &Phases<StorageRanges>) -> bool {
    let mut phases = executable.circuits().zip(ranges.values());
    let is_in_place = |(phase, storage, data): (Phase, Storage, &StorageData)| {
        let Range { start, end } = ranges[phase][storage];
        start <= end
            && start.is_multiple_of(8)
            && (!data.scratchpad || data.capacity_bytes() == Some(end - start))
    };
    ranges.len() == executable.phases.len()
        && phases.all(|(circuit, ranges)| circuit.graph.storages.len() == ranges.len())
        && all_storages(executable).all(is_in_place)
}

fn does_not_fit(circuit: &Circuit, needed: u64, for_arguments: u64, available: u64) -> Diagnostic {
    let set_aside = circuit.fabric.privileged.bytes;
    let memory = if circuit.is_privileged {
        "privileged memory"
    } else if set_aside > 0 {
        "unprivileged memory"
    } else {
        "memory"
    };
    let setting = if circuit.is_privileged {
        format!("privileged.bytes={needed}")
    } else {
        format!("memory.bytes={}", needed.saturating_add(set_aside))
    };
    let message = format!(
        "the arrays need {needed} bytes, {for_arguments} of them for the arguments, but the \
         fabric's {memory} has {available}"
    );
    Diagnostic::error("memory-too-small", message)
        .help(format!("use smaller arrays, or `--set {setting}`"))
}

/// Returns the size of an array in bytes, or `u64::MAX` if that overflows.
pub fn array_bytes(element: ScalarType, shape: &[u64]) -> u64 {
    let sizes = shape.iter().copied();
    sizes.fold(element.bytes() as u64, u64::saturating_mul)
}

/// Returns whether `bytes` bytes from `address` on are inside the context's memory. An empty range
/// is inside wherever it starts.
pub fn is_inside(memory: &Memory, address: u64, bytes: u64) -> bool {
    bytes == 0 || address.saturating_add(bytes) <= memory.bytes
}

/// Returns whether an array at `address` has legal dimensions and is inside the context's memory.
pub fn is_valid_array(memory: &Memory, element: ScalarType, address: u64, shape: &[u64]) -> bool {
    shape.iter().all(|&size| size <= MAX_DIMENSION)
        && is_inside(memory, address, array_bytes(element, shape))
}

/// Reads the array that starts `offset` elements after the address `base`.
///
/// The numbers are checked, because a hand-written graph may return any words as its result.
pub fn read_array(
    memory: &Memory,
    element: ScalarType,
    base: u64,
    offset: u64,
    shape: &[u64],
) -> Result<Array, Diagnostic> {
    let start = base.wrapping_add(offset.wrapping_mul(element.bytes() as u64));
    if !is_valid_array(memory, element, start, shape) {
        let message = format!(
            "the result is an array of shape {shape:?} at address {start}, but the context's \
             memory has {} bytes",
            memory.bytes
        );
        let help =
            "an array's result words are its base, its offset in elements and each dimension";
        return Err(Diagnostic::error("result-outside-memory", message).help(help));
    }
    let size = array_bytes(element, shape);
    let mut bytes = memory.pages.read_bytes(start, size).map_err(host_is_full)?;
    if element == ScalarType::Bool {
        // A hand-written graph may have stored any byte here. Only the lowest bit counts.
        for byte in &mut bytes {
            *byte &= 1;
        }
    }
    Ok(Array {
        element,
        shape: shape.to_vec(),
        bytes,
    })
}
