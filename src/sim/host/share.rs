//! Several contexts in turns on one fabric.
//!
//! A context keeps its own memory, cache tags and clock, so it ends as it would alone. The fabric's clock also counts
//! the switches, and a privileged context runs through all of it.

use std::num::NonZeroU64;

use super::{Context, Stop};
use crate::base::source::Diagnostic;

/// What the context switches of a [`share`](crate::share) cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Switches {
    /// How often the fabric passed from one run to another.
    pub count: u64,
    /// The cycles that extracting runs took.
    pub save_cycles: u64,
    /// The cycles that reloading them took.
    pub reload_cycles: u64,
}

pub struct Sharing<'a> {
    pub contexts: Vec<&'a mut Context>,
    /// For each context.
    pub stops: Vec<Stop>,
    pub switches: Switches,
    /// The fabric's clock.
    pub cycles: u64,
    time_slice: u64,
    /// The context on the fabric, and the cycles left of its turn.
    current: usize,
    left: u64,
    /// The context that brought a privileged one along.
    carrier: Option<usize>,
}

impl<'a> Sharing<'a> {
    pub fn new(
        contexts: Vec<&'a mut Context>,
        time_slice: NonZeroU64,
    ) -> Result<Sharing<'a>, Diagnostic> {
        let refuse = |message| {
            Err(Diagnostic::error("cannot-share", message).help("give one of them to `--beside`"))
        };
        for pair in contexts.windows(2) {
            pair[0].check_same_fabric(pair[1])?;
            if pair[0].circuit.is_privileged != pair[1].circuit.is_privileged {
                return refuse(
                    "a privileged context takes no turns with a user's, but runs beside it",
                );
            }
        }
        if contexts
            .iter()
            .filter(|context| context.beside.is_some())
            .count()
            > 1
        {
            let message = "more than one of the contexts has a privileged one beside it";
            return Err(Diagnostic::error("cannot-share", message)
                .help("run one privileged context at a time"));
        }
        let (stops, time_slice) = (vec![Stop::Paused; contexts.len()], time_slice.get());
        let carrier = contexts.iter().position(|context| context.beside.is_some());
        let switches = Switches::default();
        Ok(Sharing {
            contexts,
            stops,
            switches,
            cycles: 0,
            time_slice,
            current: 0,
            left: time_slice,
            carrier,
        })
    }

    pub fn is_over(&self) -> bool {
        !self.stops.contains(&Stop::Paused)
    }

    /// Goes on until the fabric's clock reaches `until_cycle`. `run` runs a context up to a cycle of its own.
    pub fn run(&mut self, until_cycle: u64, mut run: impl FnMut(usize, &mut Context, u64) -> Stop) {
        let (started, mut privileged) = (
            self.cycles,
            self.carrier.and_then(|at| self.contexts[at].beside.take()),
        );
        while self.cycles < until_cycle && !self.is_over() {
            if self.left == 0 || self.stops[self.current] != Stop::Paused {
                self.switch();
                continue;
            }
            let context = &mut *self.contexts[self.current];
            let start = context.cycle();
            let until = start.saturating_add(self.left.min(until_cycle - self.cycles));
            self.stops[self.current] = run(self.current, context, until);
            let spent = context.cycle().saturating_sub(start);
            (self.left, self.cycles) = (self.left - spent, self.cycles + spent);
        }
        if let (Some(at), Some(context)) = (self.carrier, &mut privileged) {
            context.run_for(self.cycles - started);
            self.contexts[at].beside = privileged;
        }
    }

    /// Gives the next context that can go on a turn. One that has ended need not be saved.
    fn switch(&mut self) {
        let mut others = (self.current + 1..self.contexts.len()).chain(0..self.current);
        self.left = self.time_slice;
        let Some(next) = others.find(|&at| self.stops[at] == Stop::Paused) else {
            return;
        };
        let goes_on = self.stops[self.current] == Stop::Paused;
        let save = if goes_on {
            self.contexts[self.current].extraction_cycles()
        } else {
            0
        };
        let reload = self.contexts[next].extraction_cycles();
        self.switches.count += 1;
        self.switches.save_cycles += save;
        self.switches.reload_cycles += reload;
        (self.cycles, self.current) = (self.cycles + save + reload, next);
    }
}
