//! Holds the interpreter and the JIT to a plain stepper, on random circuits.

mod random;
mod stepper;

use pretty_assertions::assert_eq;

use super::driver::Schedule;
use super::{Emulator, Engine, State};
use crate::base::source::{File, Span};
use crate::machine::graph::LoopData;
use random::Dice;

/// Some circuits never stop.
const CYCLES: u64 = 1200;

/// Pauses both at the cycles that `stride` leads to, and gives the number of firings.
fn compare(seed: u64, most_nodes: u64, stride: impl FnMut(&mut Dice) -> u64) -> u64 {
    compare_under(Engine::Interpreter, seed, most_nodes, stride)
}

fn compare_under(
    kind: Engine,
    seed: u64,
    most_nodes: u64,
    mut stride: impl FnMut(&mut Dice) -> u64,
) -> u64 {
    let dice = &mut Dice::new(seed);
    let (mut circuit, mut plain) = random::machine(dice, most_nodes);
    // The JIT treats operators by the loop that they claim to be in, which must change nothing.
    if kind == Engine::Jit && dice.one_in(2) {
        let inner = circuit.graph.loops.push(LoopData {
            parent: None,
            span: Span::new(File::from_u32(0), 0, 0),
            trips: None,
        });
        circuit
            .graph
            .nodes
            .values_mut()
            .for_each(|node| node.debug.inside = dice.one_in(2).then_some(inner));
    }
    let load = |state: State| {
        let mut engine = Emulator::load(&circuit, state);
        engine.set_engine(kind);
        engine
    };
    let mut engine = load(plain.clone());
    let way = dice.below(4);
    loop {
        let until = plain.cycle + stride(dice);
        let is_over = match way {
            0 => engine.run(until),
            1 => engine.run_forced(until, Schedule::Dense),
            2 => engine.run_forced(until, Schedule::Sparse),
            _ if dice.one_in(2) => engine.run_forced(until, Schedule::Dense),
            _ => engine.run_forced(until, Schedule::Sparse),
        };
        let should_be_over = stepper::run(&circuit, &mut plain, until);
        let state = engine.state(&circuit);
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
            engine = load(state);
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
fn generated_code_agrees() {
    let mixed: u64 = (3000..3400)
        .map(|seed| compare_under(Engine::Jit, seed, 24, |dice| dice.below(300)))
        .sum();
    // The smallest circuits often have no memory operator and never stop, so they fall into traces.
    let tiny: u64 = (4000..6000)
        .map(|seed| compare_under(Engine::Jit, seed, 5, |dice| dice.below(300)))
        .sum();
    assert!(
        mixed.min(tiny) > 100_000,
        "{mixed} and {tiny} firings test too little"
    );
}
