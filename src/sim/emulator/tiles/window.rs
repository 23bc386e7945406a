//! The accesses that one port has sent to their homes and not yet answered.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Progress {
    /// Its request is in the network.
    Sent,
    /// It has reached its home before an earlier request of the port's.
    Early,
    /// A home grants in the order of these tickets.
    Queued { ticket: u64 },
    /// It has taken effect, and its reply sets out in this cycle.
    Served { leaves: u64, value: u64 },
    /// Its reply is in the network.
    Returning,
    /// It waits for the earlier replies.
    Back { value: u64 },
}

/// The first so many of an operator's waiting accesses, oldest first. They are numbered from the start of the run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub first: u64,
    /// Each with its home.
    pub accesses: VecDeque<(u32, Progress)>,
}

impl Window {
    pub fn numbered(&self) -> impl Iterator<Item = (u64, u32, Progress)> {
        self.accesses
            .iter()
            .zip(self.first..)
            .map(|(&(home, progress), number)| (number, home, progress))
    }

    pub fn place(&self, number: u64) -> usize {
        (number - self.first) as usize
    }

    pub fn set(&mut self, number: u64, progress: Progress) {
        let place = self.place(number);
        self.accesses[place].1 = progress;
    }

    /// A request has reached its home. `enqueue` gives a ticket to each that is now in order there.
    pub fn arrive(&mut self, number: u64, mut enqueue: impl FnMut(u64) -> u64) {
        self.set(number, Progress::Early);
        let this_home = self.accesses[self.place(number)].0;
        for ((_, progress), number) in self
            .accesses
            .iter_mut()
            .zip(self.first..)
            .filter(|(it, _)| it.0 == this_home)
        {
            match progress {
                Progress::Sent => break,
                Progress::Early => {
                    *progress = Progress::Queued {
                        ticket: enqueue(number),
                    }
                }
                _ => {}
            }
        }
    }

    /// The reply to the oldest access, if it is back.
    pub fn retire(&mut self) -> Option<u64> {
        let &(_, Progress::Back { value }) = self.accesses.front()? else {
            return None;
        };
        self.accesses.pop_front();
        self.first += 1;
        Some(value)
    }
}
