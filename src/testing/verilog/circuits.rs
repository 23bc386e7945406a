//! Runs the emulator's random circuits as exported designs. Most of them raise or deadlock, with
//! full queues and busy adders, which tests the corners of the timing rules.
//!
//! `CSA_CIRCUITS` sets their number, and `CSA_SEED` the first seed.

use pretty_assertions::assert_eq;

use crate::back::verilog::export;
use crate::base::value::{ExceptionKind, Operation, ScalarOp, ScalarType};
use crate::machine::config::{Circuit, Executable};
use crate::machine::fabric::MemoryModel;
use crate::machine::graph::{Input, Word};
use crate::machine::operator::{self, MemoryKind, Operator, Width};
use crate::sim::emulator::tests::random::{self, Dice};
use crate::sim::emulator::{Emulator, Engine, Fault, Load, Memory, State};
use crate::sim::verilator::{Event, Simulation, Simulator, Stimulus};
use crate::testing::program_generator::campaign::seeds_from_environment;

const MAX_NODES: u64 = 80;
/// A comparison ends after this many cycles, because some circuits never stop.
const CYCLES: u64 = 3000;

/// What both must agree on.
#[derive(Debug, PartialEq)]
struct Outcome {
    cycles: u64,
    firings: u64,
    faults: Vec<Fault>,
    memory: Vec<u8>,
}

fn widest(ty: ScalarType) -> ScalarType {
    match ty {
        _ if ty.is_float() => ScalarType::F64,
        _ if ty.is_signed() => ScalarType::I64,
        _ => ScalarType::U64,
    }
}

/// Returns an operator for which every word is a canonical operand. The types of a random circuit
/// do not match, and the result for any other word is not defined.
fn widen(operator: Operator) -> Operator {
    let accumulating = |op: ScalarOp| match op.operation {
        Operation::Eq | Operation::Ne => Operation::Xor.on(ScalarType::U64),
        operation => operation.on(widest(op.ty)),
    };
    match operator {
        Operator::Arithmetic(op) => Operator::Arithmetic(op.operation.on(widest(op.ty))),
        Operator::Reduce(op) => Operator::Reduce(accumulating(op)),
        Operator::Scan(op) => Operator::Scan(accumulating(op)),
        Operator::Seq(mut counting) => {
            counting.ty = widest(counting.ty);
            Operator::Seq(counting)
        }
        Operator::Memory(mut access) => {
            let is_atomic = matches!(access.kind, MemoryKind::Atomic(_));
            let is_queued = access.kind.queue_place().is_some();
            if is_queued || (is_atomic && !access.element.is_float()) {
                access.element = widest(access.element);
            }
            Operator::Memory(access)
        }
        other => other,
    }
}

/// A circuit keeps either its packed streams or its float atomics. The design differs from the
/// emulator where the two race for a word: see `docs/verilog.md`.
fn keep_packed_streams_from_adders(access: &mut operator::Memory, keeps_packed: bool) {
    match access.kind {
        _ if keeps_packed && access.uses_adder() => access.element = ScalarType::I64,
        MemoryKind::PackedLoadStream if !keeps_packed => access.kind = MemoryKind::QuietLoadStream,
        MemoryKind::PackedStoreStream if !keeps_packed => access.kind = MemoryKind::StoreStream,
        _ => {}
    }
}

/// Returns a random circuit that Verilog can stand for, and the memory that it starts with.
fn machine(seed: u64) -> (Circuit, Memory) {
    let (mut circuit, state) = random::machine(&mut Dice::new(seed), MAX_NODES);
    let mut memory = state.memory;
    let fabric = std::sync::Arc::make_mut(&mut circuit.fabric);
    fabric.memory.model = MemoryModel::Fixed;
    fabric.queues.word = fabric.queues.word.max(2);
    memory.cache = None;

    for data in circuit.graph.nodes.values_mut() {
        data.operator = widen(data.operator);
        if let Operator::Memory(access) = &mut data.operator {
            keep_packed_streams_from_adders(access, seed.is_multiple_of(2));
        }
    }
    for sink in Vec::from_iter(circuit.channels()) {
        if circuit.graph.input(sink).producer().is_none() {
            circuit.elements[sink.node].links[usize::from(sink.port)].stages = 0;
        }
    }
    let graph = &mut circuit.graph;
    for (from, sink) in Vec::from_iter(graph.channels()) {
        let is_bit = graph.width(from) == Width::Bit;
        let input = &mut graph.nodes[sink.node].inputs[usize::from(sink.port)];
        if is_bit && let Input::Channel { first, .. } = input {
            first.fill(Word::Const(seed & 1));
        }
    }
    for (storage, range) in &memory.storages {
        let bytes = memory
            .pages
            .read_bytes(range.start, range.end - range.start);
        graph.storages[storage].contents = bytes.unwrap();
    }
    (circuit, memory)
}

fn contents(memory: &Memory) -> Vec<u8> {
    memory.pages.read_bytes(0, memory.bytes).unwrap()
}

/// The test bench pads the operands with zeros.
fn padded(mut fault: Fault) -> Fault {
    fault.operands.resize(3, 0);
    fault
}

fn emulate(circuit: &Circuit, memory: Memory) -> Outcome {
    let value_of = |word| match word {
        Word::Const(value) => value,
        _ => unreachable!("all are constants"),
    };
    let load = Load {
        circuit,
        at: 0,
        value_of: &value_of,
    };
    let mut emulator = Emulator::load(circuit, State::at_start_of(load, memory));
    emulator.set_engine(Engine::Interpreter);
    emulator.run(CYCLES);
    Outcome {
        cycles: emulator.cycle(),
        firings: emulator.firings(),
        faults: Vec::from_iter(emulator.faults().iter().cloned().map(padded)),
        memory: contents(emulator.memory()),
    }
}

fn simulate(circuit: Circuit, mut memory: Memory) -> Outcome {
    let design = export(&Executable::from(circuit)).unwrap();
    let files = design.files.iter().map(|it| (&*it.path, &*it.text));
    let simulator = Simulator::build(&Vec::from_iter(files), &|| false).unwrap();
    let stimulus = Stimulus {
        design: design.checksum,
        // The size of the memory is the only word that is not a constant.
        words: vec![memory.bytes; design.words.len()],
        memory: &memory,
    };
    let mut simulation = Simulation::start(simulator, &stimulus, Some(CYCLES)).unwrap();
    let mut faults = Vec::new();
    loop {
        match simulation.next_event().unwrap() {
            Event::Halted(mut fault) => {
                if fault.kind == ExceptionKind::MemoryFault {
                    fault.operands.truncate(1);
                }
                faults.push(padded(fault));
            }
            Event::Memory { address, word } => {
                memory.pages.write(ScalarType::U64, address, word).unwrap();
            }
            Event::End { cycle, firings, .. } => {
                return Outcome {
                    cycles: cycle,
                    firings,
                    faults,
                    memory: contents(&memory),
                };
            }
            _ => {}
        }
    }
}

#[test]
#[ignore = "it builds a design for each circuit"]
fn random_circuits_run_as_in_the_emulator() {
    let mut firings = 0;
    for seed in seeds_from_environment("CSA_CIRCUITS", 20) {
        let (circuit, memory) = machine(seed);
        let expected = emulate(&circuit, memory.clone());
        firings += expected.firings;
        assert_eq!(expected, simulate(circuit, memory), "seed {seed}");
    }
    assert!(firings > 0);
}
