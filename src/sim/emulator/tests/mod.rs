//! Compares the interpreter and the JIT with a plain stepper, on random circuits and fabrics.
//!
//! Both run the same circuit and pause at the same cycles, and their whole states must then be
//! equal. Each test also counts the firings, so that it cannot pass on circuits that do nothing.

mod counting;
pub mod random;
mod random_queues;
mod stepper;

use pretty_assertions::assert_eq;

use super::driver::{Schedule, Way};
use super::vector::Host;
use super::{Emulator, Engine, State};
use crate::base::source::{File, Span};
use crate::machine::config::Circuit;
use crate::machine::graph::LoopData;
use random::Dice;

/// A comparison ends after this many cycles, because some circuits never stop.
const CYCLES: u64 = 1200;

/// As [`compare_under`], for the interpreter.
fn compare(seed: u64, max_nodes: u64, pause_after: impl FnMut(&mut Dice) -> u64) -> u64 {
    compare_under(Engine::Interpreter, seed, max_nodes, pause_after)
}

/// Puts about half of the operators into a made-up loop. The JIT treats operators by the loop that
/// they claim to be in, and that must change nothing.
fn invent_a_loop(circuit: &mut Circuit, dice: &mut Dice) {
    let inner = circuit.graph.loops.push(LoopData {
        parent: circuit.graph.loops.keys().next().filter(|_| dice.one_in(2)),
        span: Span::new(File::from_u32(0), 0, 0),
        trips: None,
    });
    for node in circuit.graph.nodes.values_mut() {
        if dice.one_in(2) {
            node.debug.inside = Some(inner);
        }
    }
}

/// Who chooses the schedule of each span.
#[derive(Clone, Copy)]
enum Scheduling {
    ByEmulator,
    Always(Way),
    /// It is drawn again after each pause.
    Random,
}

/// Compares one random circuit, and returns its number of firings. `pause_after` gives the cycles
/// from each pause to the next.
fn compare_under(
    engine: Engine,
    seed: u64,
    max_nodes: u64,
    mut pause_after: impl FnMut(&mut Dice) -> u64,
) -> u64 {
    let dice = &mut Dice::new(seed);
    let (mut circuit, mut plain) = random::machine(dice, max_nodes);
    if engine == Engine::Jit && dice.one_in(2) {
        invent_a_loop(&mut circuit, dice);
    }
    let load = |state: State| {
        let mut emulator = Emulator::load(&circuit, state);
        emulator.set_engine(engine);
        emulator
    };
    let mut emulator = load(plain.clone());
    let mut ways = vec![
        Way::Schedule(Schedule::Dense),
        Way::Schedule(Schedule::Sparse),
    ];
    if engine == Engine::Jit {
        let hosts = Host::all();
        ways.extend([Way::Vectors(dice.choose(&hosts)); 2]);
    }
    let way = dice.choose(&ways);
    let scheduling = dice.choose(&[
        Scheduling::ByEmulator,
        Scheduling::Always(way),
        Scheduling::Always(way),
        Scheduling::Random,
    ]);
    loop {
        let until = plain.cycle + pause_after(dice);
        let is_over = match scheduling {
            Scheduling::ByEmulator => emulator.run(until),
            Scheduling::Always(way) => emulator.run_forced(until, way),
            Scheduling::Random => emulator.run_forced(until, dice.choose(&ways)),
        };
        let should_be_over = stepper::run(&circuit, &mut plain, until);
        let state = emulator.state(&circuit);
        assert_eq!(
            (is_over, state.cycle),
            (should_be_over, plain.cycle),
            "seed {seed}"
        );
        assert_eq!(
            (&state.operators, &state.faults),
            (&plain.operators, &plain.faults),
            "seed {seed}"
        );
        assert!(
            state == plain,
            "the memories or the firings differ for seed {seed}"
        );
        assert_eq!(state.validate(&circuit), Ok(()), "seed {seed}");
        if is_over || plain.cycle >= CYCLES {
            return plain.firings;
        }
        if dice.one_in(8) {
            emulator = load(state);
        }
    }
}

#[test]
fn every_cycle_agrees() {
    let firings: u64 = (0..250).map(|seed| compare(seed, 14, |_| 1)).sum();
    assert!(firings > 50_000, "{firings} firings test too little");
}

#[test]
fn pauses_change_nothing() {
    let firings: u64 = (1000..2000)
        .map(|seed| compare(seed, 24, |dice| dice.below(100)))
        .sum();
    assert!(firings > 200_000, "{firings} firings test too little");
}

#[test]
fn unbroken_runs_agree() {
    let firings: u64 = (2000..2200)
        .map(|seed| compare(seed, 150, |_| CYCLES))
        .sum();
    assert!(firings > 200_000, "{firings} firings test too little");
}

#[test]
fn circuits_with_hundreds_of_ports_agree() {
    let firings: u64 = (0..8).map(|seed| compare(seed, 1500, |_| 400)).sum();
    assert!(firings > 20_000, "{firings} firings test too little");
}

#[test]
fn vectors_and_traces_agree() {
    let mixed: u64 = (3000..3400)
        .map(|seed| compare_under(Engine::Jit, seed, 24, |dice| dice.below(300)))
        .sum();
    // The smallest circuits often have no memory operator and never stop, so they get traces.
    let tiny: u64 = (4000..6000)
        .map(|seed| compare_under(Engine::Jit, seed, 5, |dice| dice.below(300)))
        .sum();
    assert!(
        mixed.min(tiny) > 100_000,
        "{mixed} and {tiny} firings test too little"
    );
}

#[test]
fn vectors_agree_in_every_cycle_and_on_large_circuits() {
    let stepped = (6000..6300).map(|seed| compare_under(Engine::Jit, seed, 14, |_| 1));
    let medium = (7000..7300).map(|seed| compare_under(Engine::Jit, seed, 150, |it| it.below(600)));
    let large = (8000..8012).map(|seed| compare_under(Engine::Jit, seed, 1500, |_| 400));
    let firings: [u64; 3] = [stepped.sum(), medium.sum(), large.sum()];
    assert!(
        firings.iter().all(|&it| it > 20_000),
        "{firings:?} firings test too little"
    );
}
