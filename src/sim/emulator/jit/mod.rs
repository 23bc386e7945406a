//! The JIT: machine code for one circuit, made with Cranelift, that steps the interpreter's own state.
//!
//! `cycle` is a whole cycle with the circuit's shape built in, for any circuit. `trace` is the repeating cycles of one
//! loop, with their control built in too. Both leave exactly the state that the interpreter would, so it can take over
//! in any cycle, and does so for configuration, for jitter and after a fault.

#[path = "dense/issue.rs"]
mod access;
mod arithmetic;
mod cases;
mod code;
#[path = "dense/visit.rs"]
mod cycle;
#[path = "dense/grant.rs"]
mod grant;
#[path = "trace/traced_loop.rs"]
mod traced_loop;

use std::collections::BTreeMap;

use super::Core;
use super::unit::Unit;
use super::wheel::Wheel;
use code::Compiler;
use cycle::Cycle;

/// Interpreting this many firings for each unit takes about as long as compiling them all.
const FIRINGS_TO_PAY: u64 = 25_000;
/// And this many, as starting the compiler.
const FIRINGS_TO_START: u64 = 200_000;

/// Which engine steps a circuit. Results, cycles and firings are the same under all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Starts in the interpreter, and compiles once the run has gone on for long enough to pay for that.
    #[default]
    Auto,
    /// Never compiles.
    Interpreter,
    /// Compiles as soon as the fabric is configured. Where Cranelift does not support the host, it interprets.
    Jit,
}

impl Engine {
    /// How many firings to interpret before compiling so many units.
    pub(super) fn patience(self, units: usize) -> u64 {
        match self {
            Engine::Auto => FIRINGS_TO_START + FIRINGS_TO_PAY * units as u64,
            Engine::Interpreter => u64::MAX,
            Engine::Jit => 0,
        }
    }
}

/// It must be dropped with the units that it was made for.
pub struct Jit {
    compiler: Compiler,
    /// `None` until a dense span needs it, and then `None` inside if it could not be made.
    cycle: Option<Option<Cycle>>,
    loops: Loops,
}

pub struct Loops {
    all: Vec<traced_loop::TracedLoop>,
    /// The least `look_at` of them all.
    look_at: u64,
    /// Those made in traces, since they were last taken.
    firings: u64,
    reached: u64,
}

impl Jit {
    pub fn new(units: &[Unit]) -> Option<Jit> {
        let mut by_loop: BTreeMap<_, Vec<&Unit>> = BTreeMap::new();
        units
            .iter()
            .for_each(|unit| by_loop.entry(unit.inside).or_default().push(unit));
        by_loop.retain(|_, units| !units.iter().any(|unit| unit.reaches_out));
        // In the graph's order, so that the code is the same on every run.
        by_loop
            .values_mut()
            .for_each(|units| units.sort_by_key(|unit| unit.node));
        let all = by_loop
            .values()
            .map(|units| traced_loop::TracedLoop::new(units))
            .collect();
        Some(Jit {
            compiler: Compiler::new()?,
            cycle: None,
            loops: Loops {
                all,
                look_at: u64::MAX,
                firings: 0,
                reached: 0,
            },
        })
    }

    pub fn compile_cycle(&mut self, units: &[Unit], core: &mut Core) {
        self.cycle
            .get_or_insert_with(|| Cycle::compile(&self.compiler, units, core));
    }

    pub fn parts(&mut self) -> (Option<&Cycle>, &mut Loops) {
        (
            self.cycle.as_ref().and_then(Option::as_ref),
            &mut self.loops,
        )
    }

    /// Between spans: looks for new traces.
    pub fn search(&mut self, now: u64) {
        self.loops
            .all
            .iter_mut()
            .for_each(|this| this.search(&self.compiler, now));
        self.loops.plan_next_look();
    }

    /// The last cycle that any loop has been stepped to. Something fired in the one before it.
    pub fn reached(&self) -> u64 {
        self.loops.reached
    }

    pub fn take_firings(&mut self) -> u64 {
        std::mem::take(&mut self.loops.firings)
    }
}

impl Loops {
    pub fn look_at(&self) -> u64 {
        self.look_at
    }

    pub fn reached(&self) -> u64 {
        self.reached
    }

    fn plan_next_look(&mut self) {
        self.look_at = self
            .all
            .iter()
            .map(|this| this.look_at)
            .min()
            .unwrap_or(u64::MAX);
    }

    /// At the start of a cycle: steps each loop that is in a trace ahead. `limits` gives the cycle that none may
    /// pass, and the wheel if units may be asleep.
    #[inline(always)]
    pub fn replay<'a>(&mut self, now: u64, limits: impl FnOnce() -> (u64, Option<&'a mut Wheel>)) {
        if now >= self.look_at {
            let (horizon, wheel) = limits();
            self.replay_all(now, horizon, wheel);
        }
    }

    #[inline(never)]
    fn replay_all(&mut self, now: u64, horizon: u64, mut wheel: Option<&mut Wheel>) {
        for this in self.all.iter_mut().filter(|this| now >= this.look_at) {
            self.firings += this.replay(now, horizon, wheel.as_deref_mut());
            self.reached = self.reached.max(this.reached());
        }
        self.plan_next_look();
    }
}
