//! Time-shares one fabric between several contexts, in round-robin order.
//!
//! Each context keeps its own memory, cache tags and clock, so it ends exactly as it would alone.
//! The fabric's clock counts the cycles of all contexts and of the switches between them. A
//! privileged context runs through all of those cycles. `tests/runtime/sharing.rs` checks this.

use std::num::NonZeroU64;

use super::context::Context;
use super::stop::Stop;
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

/// Contexts that take turns on one fabric.
pub struct Sharing<'a> {
    pub contexts: Vec<&'a mut Context>,
    /// How each context last stopped. It is [`Stop::Paused`] for one that can go on.
    pub stops: Vec<Stop>,
    pub switches: Switches,
    /// The fabric's clock.
    pub cycles: u64,
    /// The length of a turn, in cycles.
    time_slice: u64,
    /// The index of the context that is on the fabric.
    current: usize,
    /// The cycles that are left of the current context's turn.
    turn_left: u64,
    /// The index of the context that has a privileged one beside it.
    owner_of_privileged: Option<usize>,
}

impl<'a> Sharing<'a> {
    /// Puts the first context on the fabric, or returns why the contexts cannot share one.
    pub fn new(
        contexts: Vec<&'a mut Context>,
        time_slice: NonZeroU64,
    ) -> Result<Sharing<'a>, Diagnostic> {
        check_can_share(&contexts)?;
        Ok(Sharing {
            stops: vec![Stop::Paused; contexts.len()],
            switches: Switches::default(),
            cycles: 0,
            time_slice: time_slice.get(),
            current: 0,
            turn_left: time_slice.get(),
            owner_of_privileged: contexts.iter().position(|context| context.beside.is_some()),
            contexts,
        })
    }

    /// Returns whether no context can go on.
    pub fn is_over(&self) -> bool {
        !self.stops.contains(&Stop::Paused)
    }

    /// Runs turns until the fabric's clock reaches `until_cycle`, or no context can go on, or the
    /// current one's stop flag is set.
    ///
    /// `run_turn` is given a context's index, the context, and a cycle on that context's own clock.
    /// It must run the context up to that cycle, as [`Context::run`] does.
    pub fn run(
        &mut self,
        until_cycle: u64,
        mut run_turn: impl FnMut(usize, &mut Context, u64) -> Stop,
    ) {
        let started_at = self.cycles;
        // The privileged context follows the fabric's clock and not its owner's. So it is detached
        // during the turns, and catches up afterwards.
        let privileged = match self.owner_of_privileged {
            Some(owner) => self.contexts[owner].beside.take(),
            None => None,
        };
        while self.cycles < until_cycle && !self.is_over() {
            if self.turn_left == 0 || !self.can_go_on(self.current) {
                self.start_next_turn();
                continue;
            }
            let context = &mut *self.contexts[self.current];
            let start = context.cycle();
            let allowed = self.turn_left.min(until_cycle - self.cycles);
            self.stops[self.current] =
                run_turn(self.current, context, start.saturating_add(allowed));
            let spent = context.cycle().saturating_sub(start);
            self.turn_left -= spent;
            self.cycles += spent;
            if context.stop_flag.is_set() {
                break;
            }
        }
        if let Some(owner) = self.owner_of_privileged
            && let Some(mut privileged) = privileged
        {
            privileged.run_for(self.cycles - started_at);
            self.contexts[owner].beside = Some(privileged);
        }
    }

    fn can_go_on(&self, index: usize) -> bool {
        self.stops[index] == Stop::Paused
    }

    /// Switches to the next context that can go on. If there is no other, the current context gets
    /// a new turn at no cost.
    fn start_next_turn(&mut self) {
        self.turn_left = self.time_slice;
        let mut others = (self.current + 1..self.contexts.len()).chain(0..self.current);
        let Some(next) = others.find(|&index| self.can_go_on(index)) else {
            return;
        };
        // A context that has ended need not be saved.
        let save_cycles = if self.can_go_on(self.current) {
            self.contexts[self.current].extraction_cycles()
        } else {
            0
        };
        let reload_cycles = self.contexts[next].extraction_cycles();
        self.switches.count += 1;
        self.switches.save_cycles += save_cycles;
        self.switches.reload_cycles += reload_cycles;
        self.cycles += save_cycles + reload_cycles;
        self.current = next;
    }
}

/// Checks that the contexts are for the same region of the same fabric, and that they bring at most
/// one privileged context with them.
fn check_can_share(contexts: &[&mut Context]) -> Result<(), Diagnostic> {
    for (context, next) in contexts.iter().zip(contexts.iter().skip(1)) {
        context.check_same_fabric(next)?;
        if context.circuit.is_privileged != next.circuit.is_privileged {
            let message = "a privileged context takes no turns with a user's, but runs beside it";
            let error = Diagnostic::error("cannot-share", message);
            return Err(error.help("give one of them to `--beside`"));
        }
    }
    let owners = contexts.iter().filter(|context| context.beside.is_some());
    if owners.count() > 1 {
        let message = "more than one of the contexts has a privileged one beside it";
        let error = Diagnostic::error("cannot-share", message);
        return Err(error.help("run one privileged context at a time"));
    }
    Ok(())
}
