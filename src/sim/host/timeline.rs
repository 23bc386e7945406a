//! Records when each phase had the fabric, in a space that does not grow with the run.
//!
//! The observed cycles are divided into *slices* of equal length, and each slice holds the cycles
//! of each phase in it. When there would be too many slices, neighbours are joined in pairs.

use std::collections::BTreeMap;

use crate::machine::graph::Phase;

const MAX_SLICES: u64 = 512;

pub struct Timeline {
    /// The length of each slice but the last, which may be shorter.
    pub slice_cycles: u64,
    pub slices: Vec<BTreeMap<Phase, PhaseTime>>,
    /// The cycles in all slices together.
    length: u64,
}

/// Some cycles in which one phase had the fabric.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PhaseTime {
    pub cycles: u64,
    /// Those of the cycles in which it was not yet wholly configured.
    pub configuring: u64,
}

impl PhaseTime {
    pub fn add(&mut self, other: PhaseTime) {
        self.cycles += other.cycles;
        self.configuring += other.configuring;
    }

    pub fn of(cycles: u64, is_configuring: bool) -> PhaseTime {
        PhaseTime {
            cycles,
            configuring: if is_configuring { cycles } else { 0 },
        }
    }
}

impl Default for Timeline {
    fn default() -> Timeline {
        Timeline {
            slice_cycles: 1,
            slices: Vec::new(),
            length: 0,
        }
    }
}

impl Timeline {
    /// Adds cycles of one phase at the end.
    pub fn add(&mut self, phase: Phase, cycles: u64, is_configuring: bool) {
        let end = self.length + cycles;
        while end.div_ceil(self.slice_cycles) > MAX_SLICES {
            self.join_pairs();
        }
        while self.length < end {
            let used = self.length % self.slice_cycles;
            if used == 0 {
                self.slices.push(BTreeMap::new());
            }
            let part = (self.slice_cycles - used).min(end - self.length);
            let slice = self.slices.last_mut().expect("a slice has room");
            let time = slice.entry(phase).or_default();
            time.add(PhaseTime::of(part, is_configuring));
            self.length += part;
        }
    }

    fn join_pairs(&mut self) {
        let join = |pair: &[BTreeMap<Phase, PhaseTime>]| {
            let mut joined: BTreeMap<Phase, PhaseTime> = BTreeMap::new();
            for (&phase, &time) in pair.iter().flatten() {
                joined.entry(phase).or_default().add(time);
            }
            joined
        };
        self.slices = self.slices.chunks(2).map(join).collect();
        self.slice_cycles *= 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_changes_of_phase_fit_and_lose_no_cycle() {
        let [first, second] = [0, 1].map(Phase::from_u32);
        let mut timeline = Timeline::default();
        for _ in 0..500_000 {
            timeline.add(first, 3, true);
            timeline.add(second, 1, false);
        }
        // 2,000,000 cycles make 488 slices of 4,096 cycles, and 1,152 are left.
        assert_eq!((timeline.slice_cycles, timeline.slices.len()), (4096, 489));
        for slice in &timeline.slices[..488] {
            assert_eq!(slice[&first], PhaseTime::of(3072, true));
            assert_eq!(slice[&second], PhaseTime::of(1024, false));
        }
        assert_eq!(timeline.slices[488][&second].cycles, 1152 / 4);
    }
}
