//! A load-store queue, which decides in each cycle which accesses of its members may go.
//!
//! A queue keeps no entries of its own. Its contents are the accesses that wait at its members'
//! ports, and each port counts those that have left. With k members, access n of the member at
//! position p is the *entry* n × k + p, and the order of the entries is the program's order.
//!
//! On one tile, an access leaves as it goes. On a tiled fabric it is *under way* in between, until
//! its reply is back. The functions here take `under_way`, which counts such accesses for a port.
//!
//! All verdicts of a cycle come from the same state, so the order of the members does not matter.
//! `tests::stepper::queues` states the same rules entry by entry.

use cranelift_entity::SecondaryMap;

use super::port::Port;
use super::verdict::{Hold, HoldReason, Verdict};
use crate::machine::graph::{self, Node};

pub struct LoadStoreQueue {
    /// In the order of their positions.
    members: Vec<Member>,
    /// The numbers of the members' ports and of their announces' ports.
    pub port_numbers: Vec<usize>,
    entries: u64,
}

#[derive(Clone, Copy)]
struct Member {
    position: u64,
    port_number: usize,
    /// The number of the port that announces a store. A load has none.
    announce: Option<usize>,
}

impl LoadStoreQueue {
    pub fn new(
        queue: &graph::LoadStoreQueue,
        port_numbers: &SecondaryMap<Node, usize>,
        entries: u32,
    ) -> LoadStoreQueue {
        let members = queue
            .members
            .iter()
            .zip(0..)
            .map(|(member, position)| Member {
                position,
                port_number: port_numbers[member.node],
                announce: member.announce.map(|node| port_numbers[node]),
            });
        LoadStoreQueue {
            members: members.collect(),
            port_numbers: queue.operators().map(|node| port_numbers[node]).collect(),
            entries: entries.into(),
        }
    }

    /// Sets the verdict of each of the queue's ports, and returns whether any access may go.
    pub fn decide(&self, ports: &[Port], under_way: impl Fn(usize) -> usize) -> bool {
        let mut any_goes = false;
        self.judge(ports, under_way, |port_number, verdict| {
            ports[port_number].verdict.set(verdict);
            any_goes |= verdict.goes();
        });
        any_goes
    }

    /// Whether any access may go, if none is under way.
    pub fn can_go(&self, ports: &[Port]) -> bool {
        let mut any_goes = false;
        self.judge(ports, |_| 0, |_, verdict| any_goes |= verdict.goes());
        any_goes
    }

    /// Calls `pronounce` with the number and the verdict of each port.
    fn judge(
        &self,
        ports: &[Port],
        under_way: impl Fn(usize) -> usize,
        mut pronounce: impl FnMut(usize, Verdict),
    ) {
        let contents = Contents {
            queue: self,
            ports,
            under_way,
        };
        let oldest = contents.oldest();
        for &member in &self.members {
            pronounce(member.port_number, contents.judge_member(member, oldest));
            if let Some(announce) = member.announce {
                pronounce(announce, contents.judge_announce(announce, member));
            }
        }
    }
}

/// One access of a member, which need not have been issued.
#[derive(Clone, Copy)]
struct Entry {
    number: u64,
    iteration: u64,
    member: Member,
}

/// A queue with the ports that hold its accesses.
struct Contents<'a, F> {
    queue: &'a LoadStoreQueue,
    ports: &'a [Port],
    under_way: F,
}

impl<'a, F: Fn(usize) -> usize> Contents<'a, F> {
    fn port(&self, member: Member) -> &'a Port {
        &self.ports[member.port_number]
    }

    /// Returns a member's entry that has `older` of its entries before it in the queue.
    fn entry(&self, member: Member, older: usize) -> Entry {
        let iteration = self.port(member).answered() + older as u64;
        let number = iteration * self.queue.members.len() as u64 + member.position;
        Entry {
            number,
            iteration,
            member,
        }
    }

    fn oldest(&self) -> Entry {
        let firsts = self.queue.members.iter().map(|&it| self.entry(it, 0));
        let oldest = firsts.min_by_key(|entry| entry.number);
        oldest.expect("a queue has a member")
    }

    fn hold(&self, reason: HoldReason, member: Member) -> Verdict {
        let member = self.port(member).node;
        Verdict::Held(Hold { reason, member })
    }

    fn judge_announce(&self, port_number: usize, store: Member) -> Verdict {
        let port = &self.ports[port_number];
        let under_way = (self.under_way)(port_number);
        if port.waiting(under_way).is_none() {
            return Verdict::Idle;
        }
        let iteration = port.answered() + under_way as u64;
        if iteration < self.port(store).issued() {
            Verdict::Done(0)
        } else {
            self.hold(HoldReason::OwnStore, store)
        }
    }

    fn judge_member(&self, member: Member, oldest: Entry) -> Verdict {
        let under_way = (self.under_way)(member.port_number);
        let Some(access) = self.port(member).waiting(under_way) else {
            return Verdict::Idle;
        };
        let entry = self.entry(member, under_way);
        if entry.number - oldest.number >= self.queue.entries {
            return self.hold(HoldReason::Full, oldest.member);
        }
        match access.address_in_memory() {
            None => Verdict::Done(access.value.get()),
            Some(address) if member.announce.is_some() => self.judge_store(entry, address),
            Some(address) => self.judge_load(entry, address),
        }
    }

    /// A store goes after every earlier access. It need not wait for one that is under way, unless
    /// that has the same address. A port's own accesses to one address stay in order anyway.
    fn judge_store(&self, store: Entry, address: u64) -> Verdict {
        for &other in &self.queue.members {
            if other.position == store.member.position {
                continue;
            }
            let under_way = (self.under_way)(other.port_number);
            let may_overtake = |older: usize| {
                let access = self.port(other).waiting(older);
                self.entry(other, older).number < store.number
                    && access.is_some_and(|access| access.address.get() == address)
            };
            let has_yet_to_go = self.entry(other, under_way).number < store.number;
            if has_yet_to_go || (0..under_way).any(may_overtake) {
                return self.hold(HoldReason::EarlierAccess, other);
            }
        }
        Verdict::ToMemory
    }

    fn judge_load(&self, load: Entry, address: u64) -> Verdict {
        // The latest earlier store to the address.
        let mut latest: Option<Entry> = None;
        for &store in &self.queue.members {
            let Some(announce) = store.announce else {
                continue;
            };
            let Ok(found) = self.latest_store_to(address, load, store, &self.ports[announce])
            else {
                return self.hold(HoldReason::StoreAddress, store);
            };
            if let Some(found) = found
                && latest.is_none_or(|other| other.number < found.number)
            {
                latest = Some(found);
            }
        }
        let Some(store) = latest else {
            return Verdict::ToMemory;
        };
        let port = self.port(store.member);
        if store.iteration >= port.issued() {
            return self.hold(HoldReason::StoreValue, store.member);
        }
        let stored = port.entry(store.iteration).value.get();
        Verdict::Forwarded(self.port(load.member).effect.read_back(stored))
    }

    /// Searches the entries of one store that are in the queue and come before `load`.
    fn latest_store_to(
        &self,
        address: u64,
        load: Entry,
        store: Member,
        announce: &Port,
    ) -> Result<Option<Entry>, UnknownAddress> {
        let port = self.port(store);
        let end = load.iteration + u64::from(store.position < load.member.position);
        let has_unissued = port.issued() < end;
        if has_unissued && (announce.issued() < end || announce.answered() > port.issued()) {
            return Err(UnknownAddress);
        }
        let mut latest = None;
        for iteration in port.answered()..end.min(port.issued()) {
            // The address of a store that is given up equals that of no load.
            if port.entry(iteration).address.get() == address {
                latest = Some(iteration);
            }
        }
        for iteration in port.issued()..end {
            let announced = announce.entry(iteration).address_in_memory();
            if announced.ok_or(UnknownAddress)? == address {
                latest = Some(iteration);
            }
        }
        Ok(latest.map(|iteration| self.entry(store, (iteration - port.answered()) as usize)))
    }
}

/// A store has neither been issued nor been announced with an address.
struct UnknownAddress;
