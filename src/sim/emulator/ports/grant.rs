//! Grants the accesses that wait at the ports.
//!
//! In each cycle every port requests a grant for its oldest waiting access. Each bank grants one
//! request, by round-robin, and the granted accesses then take effect in port order. A bit for each
//! port says whether it has a request, so idle ports cost nothing.
//!
//! A port of a load-store queue requests only what its queue lets go to memory. A queue that holds
//! all its accesses back sleeps until the next issue at one of its ports.
//!
//! Which port wins a bank is close to random, so the code avoids branches on it.

use std::hint::select_unpredictable;

use super::load_store_queue::LoadStoreQueue;
use super::port::{Outcome, Port, Replies};
use super::verdict::Verdict;
use crate::machine::graph::Node;
use crate::sim::emulator::bits::set_bits;
use crate::sim::emulator::jitter::Jitter;
use crate::sim::emulator::memory::Memory;
use crate::sim::emulator::state::Access;

/// The bit of `Ports::awake` for all the ports that are in no queue.
const PLAIN_PORTS: u64 = 1;

/// Returns the bit of `Ports::awake` for a queue. Two queues may share one.
fn queue_bit(number: usize) -> u64 {
    2 << (number % 63)
}

/// An access for which the host could not allocate a page.
pub struct FailedAccess {
    pub node: Node,
    pub address: u64,
}

/// Sixty-four consecutive ports, with a bit for each.
#[derive(Clone, Copy, Default)]
struct PortGroup {
    /// Those with a waiting access, except for remote and queued ports.
    requesting: u64,
    queued: u64,
    /// Those that are granted in this cycle.
    granted: u64,
}

pub struct Ports {
    /// In port order.
    all: Vec<Port>,
    groups: Vec<PortGroup>,
    queues: Vec<LoadStoreQueue>,
    /// Has [`PLAIN_PORTS`] if any of those is requesting, and the bit of each queue that is awake.
    awake: u64,
    /// The best bid for each bank, in the order of `Memory::turns`, and one more entry that takes
    /// the bids for no bank. The high half of a bid is `round`, so any bid beats an old one.
    bids: Vec<u64>,
    /// Counts the cycles in which banks were contested.
    round: u32,
}

impl Ports {
    pub fn new(mut all: Vec<Port>, queues: Vec<LoadStoreQueue>, memory: &Memory) -> Ports {
        let mut groups = vec![PortGroup::default(); all.len().div_ceil(64)];
        for (number, port) in all.iter_mut().enumerate() {
            port.number = number;
            let bit = 1 << (number % 64);
            if port.is_queued {
                groups[number / 64].queued |= bit;
            } else if !port.is_remote {
                port.request_bit = bit;
                port.wakes = PLAIN_PORTS;
            }
        }
        for (queue_number, queue) in queues.iter().enumerate() {
            for &number in &queue.port_numbers {
                if !all[number].is_remote {
                    all[number].wakes = queue_bit(queue_number);
                }
            }
        }
        Ports {
            all,
            groups,
            queues,
            awake: 0,
            bids: vec![0; memory.turns.len() + 1],
            round: 0,
        }
    }

    pub fn all(&self) -> &[Port] {
        &self.all
    }

    #[inline(always)]
    pub fn get(&self, number: usize) -> &Port {
        &self.all[number]
    }

    /// Whether an access waits at any port that is not remote, other than in a queue that sleeps.
    #[inline(always)]
    pub fn any_waiting(&self) -> bool {
        self.awake != 0
    }

    /// Whether an access that is not remote will go in this cycle, if there is no jitter.
    pub fn is_sure_to_grant(&self) -> bool {
        self.awake & PLAIN_PORTS != 0 || (self.any_waiting() && self.can_queues_go())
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
            self.awake &= PLAIN_PORTS;
        }
    }

    /// Returns the cycle of the latest reply of any port.
    pub fn last_reply(&self) -> u64 {
        let replies = self.all.iter().map(|port| port.last_reply.get());
        replies.max().unwrap_or(0)
    }

    #[inline(always)]
    pub fn issue(&mut self, number: usize, access: Access) {
        let port = &self.all[number];
        port.add_waiting(access);
        self.groups[number / 64].requesting |= port.request_bit;
        self.awake |= port.wakes;
    }

    /// Grants and serves at most one access at each bank.
    #[inline(always)]
    pub fn grant(
        &mut self,
        memory: &mut Memory,
        replies: &mut impl Replies,
        cycle: u64,
        jitter: Option<Jitter>,
    ) -> Result<(), FailedAccess> {
        let is_stalled = |port: &Port| jitter.is_some_and(|it| it.stalls_access(port.node, cycle));
        self.run_queues(replies, cycle, is_stalled);
        self.arbitrate(memory, is_stalled);
        for group_number in 0..self.groups.len() {
            for position in set_bits(self.groups[group_number].granted) {
                let port = &self.all[64 * group_number + position];
                let bank = port.banks.bank_of(port.oldest().address.get());
                if let Some(turn) = memory.turns.get_mut(bank) {
                    *turn = port.number as u32 + 1;
                }
                self.serve(port.number, memory, replies, cycle)?;
            }
        }
        self.end_grants();
        Ok(())
    }

    /// Lets each queue that is awake decide. Its ports then answer the accesses that need no
    /// memory, and request a grant for the others.
    #[inline(always)]
    pub fn run_queues(
        &mut self,
        replies: &mut impl Replies,
        cycle: u64,
        is_stalled: impl Fn(&Port) -> bool,
    ) {
        if self.awake & !PLAIN_PORTS == 0 {
            return;
        }
        let mut awake = self.awake & PLAIN_PORTS;
        for (queue_number, queue) in self.queues.iter().enumerate() {
            let bit = queue_bit(queue_number);
            if self.awake & bit == 0 || !queue.decide(&self.all, |_| 0) {
                continue;
            }
            awake |= bit;
            for &number in &queue.port_numbers {
                let port = &self.all[number];
                let verdict = port.verdict.get();
                let requests = matches!(verdict, Verdict::ToMemory);
                self.groups[number / 64].requesting |= u64::from(requests) << (number % 64);
                if let Some(word) = verdict.reply()
                    && !is_stalled(port)
                {
                    port.answer(word, cycle + port.latency, replies);
                }
            }
        }
        self.awake = awake;
    }

    /// Returns the requests of the first 64 ports, once the queues have run.
    #[inline(always)]
    pub fn first_requests(&self) -> u64 {
        self.groups[0].requesting
    }

    /// Sets the bits `granted` of each group.
    ///
    /// Round-robin wants the first port at or after the bank's turn, or else the first of all. That
    /// is the port with the least distance from the turn, in arithmetic that wraps. So each port
    /// bids the complement of its distance, and of two bids for one bank the lower is refused.
    #[inline(always)]
    fn arbitrate(&mut self, memory: &mut Memory, is_stalled: impl Fn(&Port) -> bool) {
        self.start_round();
        let first_bid = u64::from(self.round) << 32;
        let turns = &memory.turns[..];
        let no_bank = turns.len();
        let bids = &mut self.bids[..=no_bank];
        let mut conflicts = 0;
        for (group_number, ports) in self.all.chunks(64).enumerate() {
            let requesting = self.groups[group_number].requesting;
            let mut refused = 0;
            for position in set_bits(requesting) {
                let port = &ports[position];
                if is_stalled(port) {
                    refused |= 1 << position;
                    continue;
                }
                let bank = port.banks.bank_of(port.oldest().address.get()).min(no_bank);
                let turn = turns[bank.min(no_bank - 1)];
                let distance = (port.number as u32).wrapping_sub(turn);
                let bid = first_bid | u64::from(!distance);
                let rival_bid = bids[bank];
                bids[bank] = bid.max(rival_bid);

                let is_conflict = (rival_bid >= first_bid) & (bank != no_bank);
                conflicts += u64::from(is_conflict);
                let losing_distance = !(bid.min(rival_bid) as u32);
                let loser = losing_distance.wrapping_add(turn) as usize;
                let loser = select_unpredictable(is_conflict, loser, port.number);
                let losers_bit = u64::from(is_conflict) << (loser % 64);
                if loser / 64 == group_number {
                    refused |= losers_bit;
                } else {
                    self.groups[loser / 64].granted &= !losers_bit;
                }
            }
            self.groups[group_number].granted = requesting & !refused;
        }
        memory.conflicts += conflicts;
    }

    #[inline(always)]
    fn start_round(&mut self) {
        if self.round == u32::MAX {
            self.bids.fill(0);
            self.round = 0;
        }
        self.round += 1;
    }

    /// Carries out the oldest access of a port that is granted, and sends its reply.
    #[inline(always)]
    pub fn serve(
        &mut self,
        number: usize,
        memory: &mut Memory,
        replies: &mut impl Replies,
        cycle: u64,
    ) -> Result<(), FailedAccess> {
        let port = &self.all[number];
        let access = port.oldest();
        let mut outcome = Outcome {
            value: 0,
            start: cycle,
        };
        if let Some(address) = access.address_in_memory() {
            let node = port.node;
            outcome = port
                .carry_out(access, memory, cycle)
                .map_err(|_| FailedAccess { node, address })?;
        }
        port.answer(outcome.value, outcome.start + port.latency, replies);
        let is_done = !port.is_waiting();
        self.groups[number / 64].requesting &= !(u64::from(is_done) << (number % 64));
        Ok(())
    }

    /// Ends the grants of a cycle. A queued port requests again only if its queue lets it.
    #[inline(always)]
    pub fn end_grants(&mut self) {
        let mut any_requesting = false;
        for group in &mut self.groups {
            group.requesting &= !group.queued;
            any_requesting |= group.requesting != 0;
        }
        self.awake = self.awake & !PLAIN_PORTS | u64::from(any_requesting);
    }

    /// Removes the waiting accesses of a port that is in no queue, and returns them.
    pub fn withdraw(&mut self, number: usize) -> Vec<Access> {
        let port = &self.all[number];
        let waiting = port.take_waiting();
        self.groups[number / 64].requesting &= !port.request_bit;
        self.end_grants();
        waiting
    }
}
