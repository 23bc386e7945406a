//! Grants the accesses that wait at the ports.
//!
//! In each cycle every port requests a grant for its oldest waiting access. Each bank grants one
//! request, by round-robin, and the granted accesses then take effect in port order.
//!
//! A one-word mask says which ports have a request, so idle ports cost nothing. With more than 64
//! ports, neighbours share a bit. The parameter `SHARED_BITS` selects the slower code that allows
//! for that, and must be true if [`Ports::share_bits`] is.

use std::cell::Cell;
use std::mem::offset_of;

use super::port::Port;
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
    /// The bits of the ports that have a waiting access.
    requesting: u64,
    /// The bits of the ports that have banks to compete for.
    competing: u64,
    /// The latest claim on each bank, in the order of `Memory::turns`.
    claims: Vec<Cell<Claim>>,
}

impl<U: Scheduled> Ports<U> {
    /// Where generated code finds the mask of the ports that have a waiting access.
    pub const REQUESTING_OFFSET: usize = offset_of!(Ports<U>, requesting);

    pub fn new(mut all: Vec<Port<U>>, memory: &Memory) -> Ports<U> {
        let ports_per_bit = all.len().div_ceil(64).max(1);
        let mut competing = 0;
        for (number, port) in all.iter_mut().enumerate() {
            port.number = number as u32;
            port.bit = u64::from(!port.is_remote) << (number / ports_per_bit);
            if port.has_banks() {
                competing |= port.bit;
            }
        }
        let unclaimed = Claim {
            cycle: u64::MAX,
            port: 0,
            turn: 0,
        };
        Ports {
            all,
            ports_per_bit,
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

    /// Whether an access waits at any port that is not remote.
    #[inline(always)]
    pub fn any_waiting(&self) -> bool {
        self.requesting != 0
    }

    #[inline(always)]
    pub fn share_bits(&self) -> bool {
        self.ports_per_bit > 1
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
        let granted = self.arbitrate::<SHARED_BITS>(memory, cycle, jitter);
        let mut still_requesting = self.requesting & !granted;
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

    /// Returns the ports behind a set bit of `requesting` that have a waiting access.
    #[inline(always)]
    fn requesters<const SHARED_BITS: bool>(&self, bit: usize) -> impl Iterator<Item = &Port<U>> {
        let sharing = if SHARED_BITS {
            let rest = &self.all[bit * self.ports_per_bit..];
            &rest[..rest.len().min(self.ports_per_bit)]
        } else {
            std::slice::from_ref(&self.all[bit])
        };
        sharing
            .iter()
            .filter(|port| !SHARED_BITS || (port.is_waiting() && !port.is_remote))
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
