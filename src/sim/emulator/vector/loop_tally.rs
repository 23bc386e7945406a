//! Counts the cycles in which each loop works, in stretches over which no loop starts or stops.

use cranelift_entity::EntityRef;

use crate::machine::graph::Loop;
use crate::sim::emulator::profile::{Ledger, Stretch};

#[derive(Clone, Copy, Default)]
struct LoopTimes {
    /// The cycle in which the work of its own operators is done.
    own_work_ends: u64,
    /// How many of them are in a burst of firings, which `own_work_ends` leaves out.
    bursts: u32,
    /// The cycles in which it has worked before the present stretch.
    worked: u64,
    /// Whether its own operators work in that stretch, and whether those at any depth do.
    has_own_work: bool,
    is_working: bool,
}

impl LoopTimes {
    /// Returns the cycle in which its own work is done, as far as that is known in the cycle `now`.
    #[inline(always)]
    fn own_work_ends(&self, now: u64) -> u64 {
        self.own_work_ends
            .max(if self.bursts > 0 { now + 1 } else { 0 })
    }
}

pub struct LoopTally {
    /// The first entry stands for the outside of all loops, which never works.
    loops: Vec<LoopTimes>,
    stretch_start: u64,
    /// How many loops have ever worked in this turn of the phase.
    started_count: usize,
}

impl LoopTally {
    pub const OUTSIDE: u32 = 0;

    pub fn number(inside: Option<Loop>) -> u32 {
        inside.map_or(LoopTally::OUTSIDE, |id| id.as_u32() + 1)
    }

    pub fn new(ledger: &mut Ledger, now: u64) -> LoopTally {
        let mut tally = LoopTally {
            loops: vec![LoopTimes::default(); 1 + ledger.graph.loops.len()],
            stretch_start: now,
            started_count: 0,
        };
        for (id, times) in ledger.graph.loops.keys().zip(&mut tally.loops[1..]) {
            times.own_work_ends = ledger.open.working_until[id];
        }
        tally.start_stretch(ledger, now);
        tally
    }

    /// Returns for how many cycles a loop has worked before `cycle`, since the tally began.
    #[inline(always)]
    pub fn worked_before(&self, number: u32, cycle: u64) -> u64 {
        let times = &self.loops[number as usize];
        let in_stretch = cycle - self.stretch_start;
        times.worked + if times.is_working { in_stretch } else { 0 }
    }

    #[inline(always)]
    pub fn work_until(&mut self, number: u32, cycle: u64) {
        let times = &mut self.loops[number as usize];
        times.own_work_ends = times.own_work_ends.max(cycle);
    }

    #[inline(always)]
    pub fn start_burst(&mut self, number: u32) {
        self.loops[number as usize].bursts += 1;
    }

    #[inline(always)]
    pub fn end_burst(&mut self, number: u32, works_until: u64) {
        self.loops[number as usize].bursts -= 1;
        self.work_until(number, works_until);
    }

    /// Counts the cycle `now`, whose work has all been noted. Returns whether a loop may have
    /// worked for the first time.
    #[inline(always)]
    pub fn count_cycle(&mut self, ledger: &mut Ledger, now: u64) -> bool {
        let has_changed =
            |times: &LoopTimes| (times.own_work_ends(now) > now) != times.has_own_work;
        if !self.loops[1..].iter().any(has_changed) {
            return false;
        }
        let started_before = self.started_count;
        self.end_stretch(ledger, now);
        self.start_stretch(ledger, now);
        self.started_count > started_before
    }

    fn end_stretch(&mut self, ledger: &mut Ledger, now: u64) {
        let (start, length) = (self.stretch_start, now - self.stretch_start);
        ledger.count_loops(Stretch { start, length });
        for times in self.loops.iter_mut().filter(|times| times.is_working) {
            times.worked += length;
        }
    }

    fn start_stretch(&mut self, ledger: &mut Ledger, now: u64) {
        self.stretch_start = now;
        for (index, times) in self.loops[1..].iter().enumerate() {
            ledger.work_until(Loop::new(index), times.own_work_ends(now));
        }
        self.started_count = 0;
        for (index, times) in self.loops[1..].iter_mut().enumerate() {
            let until = ledger.open.working_until[Loop::new(index)];
            times.has_own_work = times.own_work_ends(now) > now;
            times.is_working = until > now;
            self.started_count += usize::from(until > 0);
        }
    }

    pub fn finish(&mut self, ledger: &mut Ledger, now: u64) {
        self.end_stretch(ledger, now);
        self.start_stretch(ledger, now);
    }
}
