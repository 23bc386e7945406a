//! Holds flits or credits that are in flight, until the cycle in which they arrive.

use std::collections::VecDeque;

/// Everything in one delay line takes equally long, so it arrives in the order in which it was
/// sent. A flit or a credit is just the number of the lane that it is for.
#[derive(Default)]
pub struct DelayLine {
    /// In the order of their cycles.
    batches: VecDeque<Batch>,
    /// Empty lists, kept so that a cycle allocates no memory.
    spare: Vec<Vec<u32>>,
}

struct Batch {
    due: u64,
    lanes: Vec<u32>,
}

/// One flit or credit. The order is by cycle, and then by lane.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct InFlight {
    pub due: u64,
    pub lane: u32,
}

impl DelayLine {
    /// Returns the list of what arrives in the cycle `due`, for the caller to add to. No later call
    /// may ask for an earlier cycle.
    #[inline]
    pub fn due_at(&mut self, due: u64) -> &mut Vec<u32> {
        if self.batches.back().is_none_or(|last| last.due != due) {
            let lanes = self.spare.pop().unwrap_or_default();
            self.batches.push_back(Batch { due, lanes });
        }
        &mut self.batches.back_mut().expect("there is a batch").lanes
    }

    /// Hands what arrives now to `receive`, and forgets it. It must be called in every cycle.
    #[inline]
    pub fn take_due(&mut self, now: u64, receive: impl FnOnce(&mut Vec<u32>)) {
        if let Some(mut batch) = self.batches.pop_front_if(|first| first.due <= now) {
            receive(&mut batch.lanes);
            batch.lanes.clear();
            self.spare.push(batch.lanes);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    /// Returns the lanes of what was added last, if that arrives in the cycle `due`.
    pub fn newest_if_due_at(&self, due: u64) -> &[u32] {
        match self.batches.back() {
            Some(last) if last.due == due => &last.lanes,
            _ => &[],
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = InFlight> {
        self.batches.iter().flat_map(|batch| {
            let due = batch.due;
            batch.lanes.iter().map(move |&lane| InFlight { due, lane })
        })
    }
}
