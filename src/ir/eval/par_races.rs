//! Finds data races between the iterations of `par` loops, nested ones too, while those iterations
//! run in order.
//!
//! A clock ticks as each iteration begins. An earlier access is *concurrent* with the present one
//! if it was made in an earlier iteration of a `par` loop that is still running. Two concurrent
//! accesses to one element race if either is a write, unless both are atomic.
//!
//! An element remembers only one access of each kind. A new access replaces the remembered one
//! unless the two are concurrent. That loses no race: any later access that is concurrent with the
//! forgotten one is also concurrent with the one that is kept.

use super::bytecode::Pc;
use super::history::{History, OutOfMemory, Time};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ParAccess {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

impl ParAccess {
    pub fn name(self) -> &'static str {
        match self {
            ParAccess::Read => "read",
            ParAccess::Write => "write",
            ParAccess::AtomicRead => "atomic read",
            ParAccess::AtomicWrite => "atomic write",
        }
    }

    pub fn is_write(self) -> bool {
        matches!(self, ParAccess::Write | ParAccess::AtomicWrite)
    }

    fn is_atomic(self) -> bool {
        matches!(self, ParAccess::AtomicRead | ParAccess::AtomicWrite)
    }

    /// Returns the kinds of access whose order relative to this one can change a result.
    fn conflicts(self) -> &'static [ParAccess] {
        use ParAccess::{AtomicRead, AtomicWrite, Read, Write};
        match self {
            Read | AtomicRead => &[Write, AtomicWrite],
            Write | AtomicWrite => &[Write, Read, AtomicWrite, AtomicRead],
        }
    }
}

/// The earlier access of a race.
pub struct Race {
    pub kind: ParAccess,
    pub pc: Pc,
}

/// A `par` loop that has been entered and not left.
struct RunningLoop {
    first_iteration: Time,
    current_iteration: Time,
}

pub struct ParRaces {
    /// Outermost first, and so in the order of their times.
    running: Vec<RunningLoop>,
    now: Time,
    /// The clock moves in ticks as long as the code, so `now + pc` says both when and where.
    tick: Time,
    /// When the innermost iteration began, or 0 outside all `par` loops.
    iteration_start: Time,
    /// Whether two concurrent accesses have conflicted, but were both atomic.
    pub has_unordered_atomics: bool,
}

impl ParRaces {
    pub fn new(code_length: usize) -> ParRaces {
        ParRaces {
            running: Vec::new(),
            now: 0,
            tick: code_length as Time,
            iteration_start: 0,
            has_unordered_atomics: false,
        }
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn enter_loop(&mut self) {
        let first_iteration = self.now + self.tick;
        self.running.push(RunningLoop {
            first_iteration,
            current_iteration: first_iteration,
        });
    }

    pub fn begin_iteration(&mut self) {
        self.now += self.tick;
        self.iteration_start = self.now;
        let innermost = self.running.last_mut().expect("a loop is running");
        innermost.current_iteration = self.now;
    }

    pub fn leave_loop(&mut self) {
        self.running.pop();
        let outer = self.running.last();
        self.iteration_start = outer.map_or(0, |outer| outer.current_iteration);
    }

    /// Returns whether other iterations may share an array that was made at this time. If it was
    /// made in the current iteration they cannot, so its accesses need not be recorded.
    #[inline(always)]
    pub fn may_be_shared(&self, created: Time) -> bool {
        created < self.iteration_start
    }

    /// Only the innermost running loop that had begun by then can make an access concurrent. The
    /// loops outside that one are still in the same iteration.
    fn is_concurrent(&self, access: Time) -> bool {
        let begun = self
            .running
            .partition_point(|running| running.first_iteration <= access);
        let innermost = self.running[..begun].last();
        innermost.is_some_and(|running| access < running.current_iteration)
    }

    /// Returns an earlier access to the element that races with one of this kind.
    pub fn find_race(&mut self, history: &History, index: usize, kind: ParAccess) -> Option<Race> {
        for &earlier in kind.conflicts() {
            let time = history.get(earlier as usize, index);
            if time == 0 || !self.is_concurrent(time) {
                continue;
            }
            if !(kind.is_atomic() && earlier.is_atomic()) {
                let pc = (time % self.tick) as Pc;
                return Some(Race { kind: earlier, pc });
            }
            self.has_unordered_atomics = true;
        }
        None
    }

    pub fn record(
        &self,
        history: &mut History,
        index: usize,
        kind: ParAccess,
        pc: Pc,
    ) -> Result<(), OutOfMemory> {
        let remembered = history.get_mut(kind as usize, index)?;
        if !self.is_concurrent(*remembered) {
            *remembered = self.now + Time::from(pc);
        }
        Ok(())
    }
}
