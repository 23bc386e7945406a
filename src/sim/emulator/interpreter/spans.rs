//! The ways to run a span of cycles: dense or sparse, interpreted or compiled, and with the tiles' network or without.

use super::jit::Jit;
use super::ring::Clock;
use super::unit::Fan;
use super::wheel::Wheel;
use super::{Core, Emulator};

impl Emulator {
    /// Runs to `core.stop_at`.
    pub(super) fn run_span(&mut self, until: u64) {
        match (self.jitter, self.take_jit()) {
            (Some(_), _) => self.run_sparse::<true>(|_, _| {}),
            (None, Some(jit)) => self.run_compiled(jit, until),
            (None, None) if self.is_dense => self.run_dense(),
            (None, None) => self.run_sparse::<false>(|_, _| {}),
        }
    }

    /// Runs to `core.stop_at`, with the network's turn at the end of each cycle.
    pub(super) fn run_tiles(&mut self, until: u64) {
        let end = self.core.stop_at;
        while self.cycle < end.min(self.core.deadline) {
            let now = self.cycle;
            self.core.stop_at = now + 1;
            self.run_span(until);
            self.gateway
                .iter_mut()
                .for_each(|gateway| gateway.exchange(&mut self.core, now, self.jitter));
        }
    }

    /// The JIT, if it is time for it and the machine is in a state that it knows.
    fn take_jit(&mut self) -> Option<Box<Jit>> {
        if self.firings < self.compile_at
            || self.cycle <= self.configured_at
            || self.jitter.is_some()
            || !self.core.faults.is_empty()
        {
            return None;
        }
        let jit = self
            .jit
            .take()
            .or_else(|| Jit::new(&self.units).map(Box::new));
        self.compile_at = if jit.is_some() { 0 } else { u64::MAX };
        jit
    }

    fn run_compiled(&mut self, mut jit: Box<Jit>, until: u64) {
        jit.search(self.cycle);
        // A fault in this cycle lets the rest run for the length of the drain, so a loop may go that far ahead.
        let horizon =
            |core: &Core, cycle: u64| until.min(core.deadline).min(cycle + 1 + core.drain_cycles);
        if self.is_dense {
            jit.compile_cycle(&self.units, &mut self.core);
        }
        match jit.parts() {
            (_, loops) if !self.is_dense => {
                self.run_sparse::<false>(|core, now| {
                    loops.replay(now, || (horizon(core, now), Some(&mut core.wheel)))
                });
            }
            (None, _) => self.run_dense(),
            (Some(compiled), loops) => {
                let (end, core) = (self.core.stop_at, &mut self.core);
                core.frames = core.memory.pages.frames_place();
                while self.cycle < end.min(core.deadline) {
                    let now = self.cycle;
                    loops.replay(now, || (horizon(core, now), None));
                    core.stop_at = end.min(core.deadline).min(loops.look_at().max(now + 1));
                    // SAFETY: it was compiled for these units, by the JIT that is kept and dropped with them. `frames`
                    // was set above, and the code renews it whenever a page may have been added.
                    self.firings += unsafe { compiled.run(core, now, loops.reached()) };
                    self.cycle = core.stop_at;
                }
            }
        }
        self.jit = Some(jit);
    }

    /// Judges by the last span. The unit of cost is a visit that finds nothing to do: calling a group costs about
    /// three, and the waking that a firing needs about five. Generated code makes no calls, and visits for between a
    /// third and the whole of that.
    pub(super) fn dense_is_faster(&mut self, cycles: u64, firings: u64) -> bool {
        let pays_for = |visits: usize| 5 * firings > cycles * visits as u64;
        let units = self.units.len();
        match self.jit {
            None => pays_for(units + 3 * self.groups.len()),
            Some(_) => {
                pays_for(units) || (pays_for(units.div_ceil(3)) && self.trial.choose(self.firings))
            }
        }
    }

    /// Forgets what the units waited for, and has each find that out again.
    pub(super) fn wake_all(&mut self) {
        self.core.wheel = Wheel::EMPTY;
        for unit in &self.units {
            let ends = unit
                .inputs
                .iter()
                .chain(unit.outputs.iter().flat_map(Fan::ends));
            ends.for_each(|end| end.slot().clear_awaited());
            self.core.wheel.wake(unit, self.cycle);
        }
    }

    fn run_dense(&mut self) {
        let (core, mut cycle) = (&mut self.core, self.cycle);
        while cycle < core.stop_at {
            let (mut rest, mut fired) = (self.units.as_slice(), 0);
            for group in &self.groups {
                let units;
                (units, rest) = rest.split_at(group.units);
                fired += (group.visit)(units, core, Clock::at(cycle));
            }
            if core.ports.any_waiting() {
                core.grant(cycle, None);
            }
            cycle += 1;
            if fired != 0 {
                self.firings += fired;
                core.busy_until = cycle;
            }
        }
        self.cycle = cycle;
    }

    /// `start_cycle` is called before the visits of each cycle.
    fn run_sparse<const JITTERS: bool>(&mut self, mut start_cycle: impl FnMut(&mut Core, u64)) {
        let (core, mut cycle) = (&mut self.core, self.cycle);
        while cycle < core.stop_at {
            start_cycle(core, cycle);
            let (mut fired, mut due) = (0, core.wheel.take(cycle));
            while let Some(unit) = due {
                due = unit.next_due.get();
                if JITTERS
                    && self
                        .jitter
                        .is_some_and(|jitter| jitter.stalls_firing(unit.node, cycle))
                {
                    core.wheel.wake(&unit, cycle + 1);
                } else {
                    fired += u64::from((unit.visit)(&unit, core, Clock::at(cycle)));
                }
            }
            if core.ports.any_waiting() {
                core.grant(cycle, self.jitter.filter(|_| JITTERS));
            }
            cycle += 1;
            if fired != 0 {
                self.firings += fired;
                core.busy_until = cycle;
            } else if !core.ports.any_waiting() {
                let Some(due) = core.wheel.next_due(cycle) else {
                    break;
                };
                cycle = due.min(core.stop_at);
            }
        }
        self.cycle = cycle;
    }
}
