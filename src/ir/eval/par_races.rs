//! Checks the promise of `par` loops, nested ones too, while their iterations run in order.
//!
//! A clock ticks as each iteration begins. An earlier access is *concurrent* with the present one if it was
//! made in an earlier iteration of a `par` that is still running. An element remembers one access of each
//! kind, and gives it up only for a later one that is not concurrent with it. That loses no race: whatever is
//! concurrent with the forgotten access from then on is concurrent with the kept one.

use super::bytecode::Address;

/// The clock moves in strides as long as the code, so that a time plus an address says when and where.
pub type Time = u64;

const PAGE: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Touch {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

impl Touch {
    pub fn new(writes: bool, atomic: bool) -> Touch {
        match (writes, atomic) {
            (false, false) => Touch::Read,
            (true, false) => Touch::Write,
            (false, true) => Touch::AtomicRead,
            (true, true) => Touch::AtomicWrite,
        }
    }

    pub fn name(self) -> &'static str {
        ["read", "write", "atomic read", "atomic write"][self as usize]
    }

    fn is_atomic(self) -> bool {
        matches!(self, Touch::AtomicRead | Touch::AtomicWrite)
    }

    /// The kinds whose order against this one matters.
    fn rivals(self) -> &'static [Touch] {
        match self {
            Touch::Read | Touch::AtomicRead => &[Touch::Write, Touch::AtomicWrite],
            Touch::Write | Touch::AtomicWrite => &[
                Touch::Write,
                Touch::Read,
                Touch::AtomicWrite,
                Touch::AtomicRead,
            ],
        }
    }
}

/// For each kind of access to an array, the one that each element remembers. Pages are made on demand.
#[derive(Default)]
pub struct History([Vec<Vec<Time>>; 4]);

impl History {
    pub fn get(&self, kind: usize, index: usize) -> Time {
        self.0[kind]
            .get(index / PAGE)
            .and_then(|page| page.get(index % PAGE))
            .copied()
            .unwrap_or(0)
    }

    pub fn entry(&mut self, kind: usize, index: usize) -> Option<&mut Time> {
        grown(grown(&mut self.0[kind], index / PAGE)?, index % PAGE)
    }
}

/// The item at `index`, after growing the list to have one, if memory allows.
fn grown<T: Clone + Default>(items: &mut Vec<T>, index: usize) -> Option<&mut T> {
    if index >= items.len() {
        let length = (index + 1).next_power_of_two();
        items.try_reserve_exact(length - items.len()).ok()?;
        items.resize(length, T::default());
    }
    items.get_mut(index)
}

pub enum Trouble {
    Race { earlier: Touch, at: Address },
    NoRoom,
}

/// When a running `par` loop began, and when its present iteration did.
struct Par {
    entered: Time,
    iteration: Time,
}

pub struct Races {
    /// Outermost first.
    running: Vec<Par>,
    now: Time,
    stride: Time,
    /// When the innermost iteration began, or 0 outside all loops. Arrays born since are its own.
    shared_before: Time,
    pub met_free_order: bool,
}

impl Races {
    pub fn new(code_length: usize) -> Races {
        Races {
            running: Vec::new(),
            now: 0,
            stride: code_length as Time,
            shared_before: 0,
            met_free_order: false,
        }
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn enter_par(&mut self) {
        self.running.push(Par {
            entered: self.now + self.stride,
            iteration: self.now + self.stride,
        });
    }

    pub fn next_iteration(&mut self) {
        self.now += self.stride;
        self.shared_before = self.now;
        self.running
            .last_mut()
            .expect("a loop is running")
            .iteration = self.now;
    }

    pub fn leave_par(&mut self) {
        self.running.pop();
        self.shared_before = self.running.last().map_or(0, |par| par.iteration);
    }

    /// Whether accesses to an array that was born then must be recorded.
    #[inline(always)]
    pub fn watches(&self, born: Time) -> bool {
        born < self.shared_before
    }

    fn is_concurrent(&self, access: Time) -> bool {
        let older = self.running.partition_point(|par| par.entered <= access);
        older > 0 && access < self.running[older - 1].iteration
    }

    pub fn record(
        &mut self,
        history: &mut History,
        index: usize,
        touch: Touch,
        at: Address,
    ) -> Result<(), Trouble> {
        for &earlier in touch.rivals() {
            let access = history.get(earlier as usize, index);
            if access != 0 && self.is_concurrent(access) {
                if !(touch.is_atomic() && earlier.is_atomic()) {
                    return Err(Trouble::Race {
                        earlier,
                        at: (access % self.stride) as Address,
                    });
                }
                self.met_free_order = true;
            }
        }
        let remembered = history
            .entry(touch as usize, index)
            .ok_or(Trouble::NoRoom)?;
        if !self.is_concurrent(*remembered) {
            *remembered = self.now + Time::from(at);
        }
        Ok(())
    }
}
