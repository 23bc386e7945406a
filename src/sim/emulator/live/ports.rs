//! Grants the accesses that wait at the ports.
//!
//! In each cycle every port requests a grant for its oldest waiting access. Each bank grants one
//! request, by round-robin, and the granted accesses then take effect in port order.
//!
//! A one-word mask says which ports have a request, so idle ports cost nothing. With more than 64
//! ports, neighbours share a bit. The parameter `SHARED_BITS` selects the slower code that allows
//! for that, and must be true if [`Ports::need_general_grant`] is.
//!
//! A port of a load-store queue requests only what its queue lets go to memory, which also takes
//! the slower code. A queue that holds all its accesses back clears its bits, and sleeps until the
//! next issue at one of its ports.

use std::cell::Cell;
use std::mem::offset_of;

use super::load_store_queue::LoadStoreQueue;
use super::port::Port;
use super::verdict::Verdict;
use super::wheel::{Scheduled, Wheel};
use crate::machine::graph::Node;
use crate::sim::emulator::jitter::Jitter;
use crate::sim::emulator::memory::Memory;
use crate::sim::emulator::state::Access;

/// The port that wins a bank in a cycle, among the ports seen so far.
#[derive(Clone, Copy)]
struct Claim {
    cycle: u64,
    port: u32,
    /// The port that round-robin preferred as the cycle began.
    turn: u32,
}

/// An access for which the host could not allocate a page.
pub struct FailedAccess {
    pub node: Node,
    pub address: u64,
}

impl FailedAccess {
    #[inline(always)]
    pub fn oldest_of<U: Scheduled>(port: &Port<U>) -> FailedAccess {
        FailedAccess {
            node: port.node,
            address: port.oldest().address.get(),
        }
    }
}

pub struct Ports<U> {
    /// In port order.
    all: Vec<Port<U>>,
    ports_per_bit: usize,
    queues: Vec<LoadStoreQueue>,
    /// The bits of the ports whose requests take the slower code.
    general: u64,
    /// The bits of the ports that have a waiting access, and of the queues that are awake.
    requesting: u64,
    /// The bits of the ports that have banks to compete for.
    competing: u64,
    /// The latest claim on each bank, in the order of `Memory::turns`.
    claims: Vec<Cell<Claim>>,
}

impl<U: Scheduled> Ports<U> {
    /// Where generated code finds the mask of the ports that have a waiting access.
    pub const REQUESTING_OFFSET: usize = offset_of!(Ports<U>, requesting);

    pub fn new(
        mut all: Vec<Port<U>>,
        mut queues: Vec<LoadStoreQueue>,
        memory: &Memory,
    ) -> Ports<U> {
        let ports_per_bit = all.len().div_ceil(64).max(1);
        let mut competing = 0;
        for (number, port) in all.iter_mut().enumerate() {
            port.number = number as u32;
            port.bit = u64::from(!port.is_remote) << (number / ports_per_bit);
            if port.has_banks() {
                competing |= port.bit;
            }
        }
        let mut general = if ports_per_bit > 1 { u64::MAX } else { 0 };
        for queue in &mut queues {
            for &number in &queue.port_numbers {
                queue.bits |= all[number].bit;
            }
            general |= queue.bits;
        }
        let unclaimed = Claim {
            cycle: u64::MAX,
            port: 0,
            turn: 0,
        };
        Ports {
            all,
            ports_per_bit,
            queues,
            general,
            requesting: 0,
            competing,
            claims: vec![Cell::new(unclaimed); memory.turns.len()],
        }
    }

    /// The ports keep their addresses for as long as `self` lives.
    pub fn all(&self) -> &[Port<U>] {
        &self.all
    }

    #[inline(always)]
    pub fn get(&self, number: usize) -> &Port<U> {
        &self.all[number]
    }

    /// Whether an access waits at any port that is not remote, other than in a queue that sleeps.
    #[inline(always)]
    pub fn any_waiting(&self) -> bool {
        self.requesting != 0
    }

    #[inline(always)]
    pub fn share_bits(&self) -> bool {
        self.ports_per_bit > 1
    }

    /// Returns the bits of the ports whose requests only the code for shared bits can grant.
    pub fn general_bits(&self) -> u64 {
        self.general
    }

    #[inline(always)]
    pub fn need_general_grant(&self) -> bool {
        self.requesting & self.general != 0
    }

    pub fn has_queues(&self) -> bool {
        !self.queues.is_empty()
    }

    /// Sets the verdict of every queued port. `under_way` counts the accesses that a port has sent
    /// to their homes.
    pub fn decide_queues(&self, under_way: impl Fn(usize) -> usize) {
        for queue in &self.queues {
            queue.decide(&self.all, &under_way);
        }
    }

    /// Whether any queue would let an access go, if none is under way. It changes no verdict.
    pub fn can_queues_go(&self) -> bool {
        self.queues.iter().any(|queue| queue.can_go(&self.all))
    }

    /// Puts the queues of a circuit that was just loaded to sleep, if none of their accesses may
    /// go.
    pub fn settle_queues(&mut self) {
        self.decide_queues(|_| 0);
        if !self.can_queues_go() {
            let requesters = self
                .all
                .iter()
                .filter(|it| it.is_waiting() && !it.is_queued);
            self.requesting = requesters.fold(0, |bits, port| bits | port.bit);
        }
    }

    /// Lets each queue that is awake decide, and answers the accesses that need no memory. Returns
    /// the bits of the queues that stay awake.
    fn run_queues(&mut self, wheel: &mut Wheel<U>, cycle: u64, jitter: Option<Jitter>) -> u64 {
        let mut awake = 0;
        for queue in &self.queues {
            if self.requesting & queue.bits == 0 || !queue.decide(&self.all, |_| 0) {
                continue;
            }
            awake |= queue.bits;
            for &number in &queue.port_numbers {
                let port = &self.all[number];
                if let Some(word) = port.verdict.get().reply()
                    && !jitter.is_some_and(|jitter| jitter.stalls_access(port.node, cycle))
                {
                    port.answer(word, cycle + port.latency, wheel);
                }
            }
        }
        self.requesting |= awake;
        awake
    }

    /// Returns the cycle of the latest reply of any port.
    pub fn last_reply(&self) -> u64 {
        let replies = self.all.iter().map(|port| port.last_reply.get());
        replies.max().unwrap_or(0)
    }

    #[inline(always)]
    pub fn issue(&mut self, number: usize, access: Access) {
        let port = &self.all[number];
        self.requesting |= port.bit;
        port.issue(access);
    }

    /// Grants and serves at most one access at each bank.
    #[inline(always)]
    pub fn grant<const SHARED_BITS: bool>(
        &mut self,
        memory: &mut Memory,
        wheel: &mut Wheel<U>,
        cycle: u64,
        jitter: Option<Jitter>,
    ) -> Result<(), FailedAccess> {
        let awake_queues = if SHARED_BITS {
            self.run_queues(wheel, cycle, jitter)
        } else {
            0
        };
        let granted = self.arbitrate::<SHARED_BITS>(memory, cycle, jitter);
        let mut still_requesting = awake_queues | self.requesting & !granted;
        for bit in set_bits(granted) {
            for port in self.requesters::<SHARED_BITS>(bit) {
                if !SHARED_BITS || port.refused_in.get() != cycle {
                    port.serve(memory, wheel, cycle)
                        .map_err(|_| FailedAccess::oldest_of(port))?;
                }
                still_requesting |= if port.is_waiting() { port.bit } else { 0 };
            }
        }
        self.requesting = still_requesting;
        Ok(())
    }

    /// Refuses the ports that are stalled or lose their bank, and returns the bits of the others.
    ///
    /// A shared bit cannot tell its ports apart. It stays set, and `Port::refused_in` marks the
    /// refused port instead.
    #[inline(always)]
    pub fn arbitrate<const SHARED_BITS: bool>(
        &self,
        memory: &mut Memory,
        cycle: u64,
        jitter: Option<Jitter>,
    ) -> u64 {
        let refusable = match jitter {
            Some(_) => u64::MAX,
            None => self.competing,
        };
        let mut granted = self.requesting;
        for bit in set_bits(self.requesting & refusable) {
            for port in self.requesters::<SHARED_BITS>(bit) {
                let is_stalled =
                    jitter.is_some_and(|jitter| jitter.stalls_access(port.node, cycle));
                let refused = if is_stalled {
                    Some(port)
                } else {
                    self.claim_bank(port, memory, cycle)
                };
                match refused {
                    Some(refused) if SHARED_BITS => refused.refused_in.set(cycle),
                    Some(refused) => granted &= !refused.bit,
                    None => {}
                }
            }
        }
        granted
    }

    /// Returns the ports behind a set bit of `requesting` that ask for a grant.
    #[inline(always)]
    fn requesters<const SHARED_BITS: bool>(&self, bit: usize) -> impl Iterator<Item = &Port<U>> {
        let sharing = if SHARED_BITS {
            let rest = &self.all[bit * self.ports_per_bit..];
            &rest[..rest.len().min(self.ports_per_bit)]
        } else {
            std::slice::from_ref(&self.all[bit])
        };
        let requests = |port: &Port<U>| {
            port.is_waiting() && !port.is_remote && matches!(port.verdict.get(), Verdict::ToMemory)
        };
        sharing
            .iter()
            .filter(move |port| !SHARED_BITS || requests(port))
    }

    /// Enters `port` in the contest for its bank, and returns the loser if there is a conflict.
    ///
    /// Round-robin wants the first port at or after the bank's turn, or else the first of all.
    /// The calls come in port order. So the first port takes the bank, and a later port takes it
    /// away only if the turn lies between the two.
    #[inline(always)]
    fn claim_bank<'a>(
        &'a self,
        port: &'a Port<U>,
        memory: &mut Memory,
        cycle: u64,
    ) -> Option<&'a Port<U>> {
        let bank = port.bank();
        let claim = self.claims.get(bank)?;
        let turn = memory.turns.get_mut(bank)?;
        let holder = claim.get();
        if holder.cycle != cycle {
            claim.set(Claim {
                cycle,
                port: port.number,
                turn: *turn,
            });
            *turn = port.number + 1;
            return None;
        }
        memory.conflicts += 1;
        if holder.port < holder.turn && holder.turn <= port.number {
            claim.set(Claim {
                port: port.number,
                ..holder
            });
            *turn = port.number + 1;
            Some(&self.all[holder.port as usize])
        } else {
            Some(port)
        }
    }
}

/// Returns the positions of the ones in a word, lowest first.
#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}
