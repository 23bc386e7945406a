//! The accesses that one port has sent to their home tiles and not yet answered.
//!
//! The network may reorder packets, but a port's accesses to one home must take effect in the order
//! of their issue, and all its replies must leave in that order. The window restores both orders.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// How far an access has come. The variants are in the order of its trip.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Progress {
    /// Its request is in the network.
    Sent,
    /// It has reached its home, and waits there for an earlier request that it has overtaken.
    Early,
    /// It waits for its grant. A home grants in the order of the tickets.
    Queued { ticket: u64 },
    /// It has taken effect, and its reply leaves the home in the cycle `leaves`.
    Served { leaves: u64, value: u64 },
    /// Its reply is in the network.
    Returning,
    /// Its reply is back at the port, and waits for the earlier replies.
    Back { value: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RemoteAccess {
    pub home: u32,
    pub progress: Progress,
}

/// Covers the oldest of an operator's waiting accesses. Accesses are numbered from the load of the
/// circuit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// The number of the oldest access.
    pub first: u64,
    /// Oldest first.
    pub accesses: VecDeque<RemoteAccess>,
}

impl Window {
    /// Returns each access after its number.
    pub fn numbered(&self) -> impl Iterator<Item = (u64, RemoteAccess)> {
        let accesses = self.accesses.iter().zip(self.first..);
        accesses.map(|(&access, number)| (number, access))
    }

    /// Returns how many accesses in the window are older than the one with this number.
    pub fn position(&self, number: u64) -> usize {
        (number - self.first) as usize
    }

    pub fn get(&self, number: u64) -> RemoteAccess {
        self.accesses[self.position(number)]
    }

    pub fn set(&mut self, number: u64, progress: Progress) {
        let position = self.position(number);
        self.accesses[position].progress = progress;
    }

    /// Adds an access, and returns its number.
    pub fn push(&mut self, home: u32, progress: Progress) -> u64 {
        let number = self.first + self.accesses.len() as u64;
        self.accesses.push_back(RemoteAccess { home, progress });
        number
    }

    /// Notes that a request has reached its home. `enqueue` is called with the number of each
    /// access that is now in order there, and returns its ticket.
    pub fn arrive(&mut self, number: u64, mut enqueue: impl FnMut(u64) -> u64) {
        self.set(number, Progress::Early);
        let home = self.get(number).home;
        for (access, number) in self.accesses.iter_mut().zip(self.first..) {
            if access.home != home {
                continue;
            }
            match access.progress {
                Progress::Sent => break,
                Progress::Early => {
                    let ticket = enqueue(number);
                    access.progress = Progress::Queued { ticket };
                }
                _ => {}
            }
        }
    }

    /// Removes the oldest access if its reply is back, and returns the word of that reply.
    pub fn retire(&mut self) -> Option<u64> {
        let Progress::Back { value } = self.accesses.front()?.progress else {
            return None;
        };
        self.accesses.pop_front();
        self.first += 1;
        Some(value)
    }
}
