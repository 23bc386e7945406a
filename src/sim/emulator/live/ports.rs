//! Grants the accesses that wait at the ports: one at each bank in a cycle, by round-robin, and in port order.

use std::cell::Cell;

use super::port::Port;
use super::wheel::Wheel;
use crate::machine::graph::Node;
use crate::sim::emulator::state::Access;
use crate::sim::emulator::{Jitter, Memory};

/// Who has a bank in a cycle, of the ports seen so far.
#[derive(Clone, Copy)]
struct Claim {
    cycle: u64,
    port: u32,
    /// The bank's turn as that cycle began.
    turn: u32,
}

pub struct Ports {
    /// In port order.
    all: Vec<Port>,
    /// So many neighbours share a bit of the masks, so that one word serves any number of ports.
    ports_per_bit: usize,
    /// The bits of the ports with a waiting access.
    asking: u64,
    /// The bits of the ports that compete for banks.
    competing: u64,
    /// For each of `Memory::turns`.
    claims: Vec<Cell<Claim>>,
}

impl Ports {
    /// Where generated code finds the mask in which it sets a port's bit.
    pub const ASKING_AT: usize = std::mem::offset_of!(Ports, asking);

    pub fn new(mut all: Vec<Port>, memory: &Memory) -> Ports {
        let ports_per_bit = all.len().div_ceil(64).max(1);
        for (number, port) in all.iter_mut().enumerate() {
            (port.number, port.bit) = (
                number as u32,
                u64::from(!port.is_remote) << (number / ports_per_bit),
            );
        }
        let competing = all
            .iter()
            .filter(|port| port.has_banks())
            .fold(0, |bits, port| bits | port.bit);
        let claims = vec![
            Cell::new(Claim {
                cycle: u64::MAX,
                port: 0,
                turn: 0
            });
            memory.turns.len()
        ];
        Ports {
            all,
            ports_per_bit,
            asking: 0,
            competing,
            claims,
        }
    }

    /// They stay in place for as long as `self` lives.
    pub fn all(&self) -> &[Port] {
        &self.all
    }

    #[inline(always)]
    pub fn get(&self, number: usize) -> &Port {
        &self.all[number]
    }

    #[inline(always)]
    pub fn any_waiting(&self) -> bool {
        self.asking != 0
    }

    /// Whether some ports share a bit.
    #[inline(always)]
    pub fn are_many(&self) -> bool {
        self.ports_per_bit > 1
    }

    pub fn last_reply(&self) -> u64 {
        self.all
            .iter()
            .map(|port| port.last_reply.get())
            .max()
            .unwrap_or(0)
    }

    #[inline(always)]
    pub fn issue(&mut self, number: usize, access: Access) {
        let port = &self.all[number];
        self.asking |= port.bit;
        port.issue(access);
    }

    /// Grants one access at each bank. It fails with an operator and an address for which the host has no page.
    ///
    /// `MANY` must be true if [`Ports::are_many`] is.
    #[inline(always)]
    pub fn grant<const MANY: bool>(
        &mut self,
        memory: &mut Memory,
        wheel: &mut Wheel,
        cycle: u64,
        jitter: Option<Jitter>,
    ) -> Result<(), (Node, u64)> {
        let granted = self.arbitrate::<MANY>(memory, cycle, jitter);
        let mut still_asking = self.asking & !granted;
        for bit in ones(granted) {
            for port in self.waiting::<MANY>(bit) {
                if !MANY || port.refused_in.get() != cycle {
                    port.serve(memory, wheel, cycle)
                        .map_err(|_| (port.node, port.to_grant().address.get()))?;
                }
                still_asking |= if port.is_waiting() { port.bit } else { 0 };
            }
        }
        self.asking = still_asking;
        Ok(())
    }

    /// Refuses the ports that are stalled or lose their bank, and gives bits that cover all the others that ask. Unless
    /// `MANY`, those are exactly theirs.
    #[inline(always)]
    pub fn arbitrate<const MANY: bool>(
        &self,
        memory: &mut Memory,
        cycle: u64,
        jitter: Option<Jitter>,
    ) -> u64 {
        let mut granted = self.asking;
        for bit in ones(
            self.asking
                & if jitter.is_some() {
                    u64::MAX
                } else {
                    self.competing
                },
        ) {
            for port in self.waiting::<MANY>(bit) {
                let is_stalled =
                    jitter.is_some_and(|jitter| jitter.stalls_access(port.node, cycle));
                match if is_stalled {
                    Some(port)
                } else {
                    self.claim(port, memory, cycle)
                } {
                    Some(refused) if MANY => refused.refused_in.set(cycle),
                    Some(refused) => granted &= !refused.bit,
                    None => {}
                }
            }
        }
        granted
    }

    /// The ports with a waiting access that have this bit, which is set in `asking`.
    #[inline(always)]
    fn waiting<const MANY: bool>(&self, bit: usize) -> impl Iterator<Item = &Port> {
        let sharing = if MANY {
            let rest = &self.all[bit * self.ports_per_bit..];
            &rest[..rest.len().min(self.ports_per_bit)]
        } else {
            std::slice::from_ref(&self.all[bit])
        };
        sharing
            .iter()
            .filter(|port| !MANY || (port.is_waiting() && !port.is_remote))
    }

    /// Called in port order, it leaves each bank with the first port from the one whose turn it is, or else with the
    /// first of all. It gives the loser of a conflict.
    #[inline(always)]
    fn claim<'a>(&'a self, port: &'a Port, memory: &mut Memory, cycle: u64) -> Option<&'a Port> {
        let bank = port.bank();
        let (claim, turn) = (self.claims.get(bank)?, memory.turns.get_mut(bank)?);
        let before = claim.get();
        if before.cycle != cycle {
            claim.set(Claim {
                cycle,
                port: port.number,
                turn: std::mem::replace(turn, port.number + 1),
            });
            return None;
        }
        memory.conflicts += 1;
        if before.port < before.turn && before.turn <= port.number {
            claim.set(Claim {
                port: port.number,
                ..before
            });
            *turn = port.number + 1;
            Some(&self.all[before.port as usize])
        } else {
            Some(port)
        }
    }
}

/// The positions of the ones, from the lowest.
#[inline(always)]
fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}
