//! Where arrays lie in a context's memory.
//!
//! From address 0 come the array arguments, the storages with a capacity, and the storages without one, which share
//! the rest equally. Each starts on a cache line, in both memory models, but for large arguments: those start in
//! different banks, because streams that go through the same banks in step hold each other up for as long as they run.

use cranelift_entity::PrimaryMap;

use super::host_is_full;
use crate::base::source::Diagnostic;
use crate::base::value::{Argument, Array, Data, MAX_DIMENSION, ScalarType};
use crate::machine::config::Circuit;
use crate::machine::graph::{Graph, Storage, StorageData, Word};
use crate::sim::emulator::{Memory, Pages};

pub struct Layout {
    /// Each argument with its address. An array's bytes are in the memory, and not here.
    pub arguments: Vec<(Data, u64)>,
}

/// A smaller argument is over before a stagger would matter.
const STAGGERED_BYTES: usize = 1024;
/// Odd, so that successive arguments go round all the banks.
const STAGGER_BANKS: u64 = 5;

/// Hands out addresses in order. They saturate, so that too much stays too much.
struct Cursor {
    end: u64,
    line_bytes: u64,
}

impl Cursor {
    fn next_line(&self) -> u64 {
        self.end
            .checked_next_multiple_of(self.line_bytes)
            .unwrap_or(u64::MAX)
    }

    fn take(&mut self, bytes: u64) -> std::ops::Range<u64> {
        let start = self.next_line();
        self.end = start.saturating_add(bytes);
        start..self.end
    }
}

impl Layout {
    pub fn new(
        circuit: &Circuit,
        mut arguments: Vec<Data>,
    ) -> Result<(Layout, Memory), Diagnostic> {
        let (declared, available) = (
            &circuit.graph.storages,
            circuit.fabric.memory_for(circuit.is_privileged),
        );
        let mut cursor = Cursor {
            end: 0,
            line_bytes: circuit.fabric.cache.line_bytes.into(),
        };
        let (bank_bytes, mut stagger) = (u64::from(circuit.fabric.memory.bank_bytes), 0);
        let round = bank_bytes * u64::from(circuit.fabric.memory.banks);
        let calls_cluster = circuit.calls_cluster();
        let address = |argument: &Data| match argument {
            Data::Array(array) if array.bytes.len() >= STAGGERED_BYTES => {
                let gap = (stagger + round - cursor.next_line() % round) % round;
                stagger = (stagger + STAGGER_BANKS * bank_bytes) % round;
                cursor.take(gap + array.bytes.len() as u64).start + gap
            }
            // An interface knows an argument by its address, so even an empty one needs its own.
            Data::Array(array) => {
                cursor
                    .take((array.bytes.len() as u64).max(calls_cluster.into()))
                    .start
            }
            _ => 0,
        };
        let addresses: Vec<u64> = arguments.iter().map(address).collect();
        let argument_bytes = cursor.end;

        let mut storages: PrimaryMap<Storage, _> = declared.values().map(|_| 0..0).collect();
        let size =
            |data: &StorageData| Some(data.capacity?.saturating_mul(data.element.bytes() as u64));
        for (storage, data) in declared.iter().filter(|(_, data)| !data.scratchpad) {
            if let Some(bytes) = size(data) {
                storages[storage] = cursor.take(bytes);
            }
        }
        if cursor.end > available {
            return Err(does_not_fit(circuit, cursor.end, argument_bytes, available));
        }
        let open: Vec<Storage> = declared
            .keys()
            .filter(|&storage| declared[storage].capacity.is_none())
            .collect();
        let lines_left = available.saturating_sub(cursor.next_line()) / cursor.line_bytes;
        for &storage in &open {
            storages[storage] = cursor.take(lines_left / open.len() as u64 * cursor.line_bytes);
        }
        let bytes = cursor.end.min(available);
        for (storage, data) in declared.iter().filter(|(_, data)| data.scratchpad) {
            storages[storage] = cursor.take(size(data).unwrap_or(0));
        }
        // Only a graph that was not placed can ask for so much.
        if cursor.end - bytes > u64::from(u32::MAX) {
            return Err(Diagnostic::error(
                "memory-too-small",
                "the scratchpads hold more than 4 GiB between them",
            )
            .help("keep large arrays in memory"));
        }

        let mut pages = Pages::new(cursor.end).map_err(host_is_full)?;
        for (argument, &address) in arguments.iter_mut().zip(&addresses) {
            if let Data::Array(array) = argument {
                pages
                    .write_bytes(address, &std::mem::take(&mut array.bytes))
                    .map_err(host_is_full)?;
            }
        }
        for (storage, data) in declared {
            pages
                .write_bytes(storages[storage].start, &data.contents)
                .map_err(host_is_full)?;
        }
        let layout = Layout {
            arguments: arguments.into_iter().zip(addresses).collect(),
        };
        Ok((layout, Memory::new(&circuit.fabric, pages, bytes, storages)))
    }

    pub fn patch(
        &self,
        word: Word,
        graph: &Graph,
        memory: &Memory,
        (rank, ranks): (u32, u32),
    ) -> u64 {
        match word {
            Word::Const(value) => value,
            Word::Argument(Argument::Rank) => rank.into(),
            Word::Argument(Argument::Ranks) => ranks.into(),
            Word::Argument(Argument::Scalar(parameter) | Argument::Address(parameter)) => {
                self.argument_word(parameter, None)
            }
            Word::Argument(Argument::Dimension { parameter, axis }) => {
                self.argument_word(parameter, Some(axis))
            }
            Word::Address(storage) if graph.storages[storage].scratchpad => 0,
            Word::Address(storage) => memory.storages[storage].start,
            Word::Capacity(storage) => {
                let range = &memory.storages[storage];
                (range.end - range.start) / graph.storages[storage].element.bytes() as u64
            }
        }
    }

    fn argument_word(&self, parameter: u32, axis: Option<u8>) -> u64 {
        match (axis, &self.arguments[parameter as usize]) {
            (Some(axis), (Data::Array(array), _)) => array.shape[usize::from(axis)],
            (_, (Data::Scalar(scalar), _)) => scalar.word,
            (_, &(_, address)) => address,
        }
    }

    /// The arguments as they are now.
    pub fn arguments(&self, memory: &Memory) -> Result<Vec<Data>, Diagnostic> {
        let read = |(argument, address): &(Data, u64)| match argument {
            Data::Array(array) => {
                read_array(memory, array.element, *address, 0, &array.shape).map(Data::Array)
            }
            other => Ok(other.clone()),
        };
        self.arguments.iter().map(read).collect()
    }
}

/// The array that starts `offset` elements after `base`. A hand-written graph may give any numbers here.
pub fn read_array(
    memory: &Memory,
    element: ScalarType,
    base: u64,
    offset: u64,
    shape: &[u64],
) -> Result<Array, Diagnostic> {
    let element_bytes = element.bytes() as u64;
    let start = base.wrapping_add(offset.wrapping_mul(element_bytes));
    let count = shape
        .iter()
        .fold(element_bytes, |bytes, &size| bytes.saturating_mul(size));
    if shape.iter().any(|&size| size > MAX_DIMENSION)
        || (count > 0 && start.saturating_add(count) > memory.bytes)
    {
        let message = format!(
            "the result is an array of shape {shape:?} at address {start}, but the context's memory has {} bytes",
            memory.bytes
        );
        return Err(Diagnostic::error("result-outside-memory", message).help(
            "an array's result words are its base, its offset in elements and each dimension",
        ));
    }
    let mut bytes = memory
        .pages
        .read_bytes(start, count)
        .map_err(host_is_full)?;
    if element == ScalarType::Bool {
        bytes.iter_mut().for_each(|byte| *byte &= 1);
    }
    Ok(Array {
        element,
        shape: shape.to_vec(),
        bytes,
    })
}

fn does_not_fit(circuit: &Circuit, needed: u64, for_arguments: u64, available: u64) -> Diagnostic {
    let (memory, key, enough) = match (circuit.is_privileged, circuit.fabric.privileged.bytes) {
        (true, _) => ("privileged memory", "privileged.bytes", needed),
        (false, 0) => ("memory", "memory.bytes", needed),
        (false, set_aside) => (
            "unprivileged memory",
            "memory.bytes",
            needed.saturating_add(set_aside),
        ),
    };
    let message = format!(
        "the arrays need {needed} bytes, {for_arguments} of them for the arguments, but the fabric's {memory} has {available}"
    );
    Diagnostic::error("memory-too-small", message)
        .help(format!("use smaller arrays, or `--set {key}={enough}`"))
}
