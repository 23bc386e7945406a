//! Takes accesses from their ports to their home tiles, grants them there, and brings the replies
//! back in order.
//!
//! An access stays among its port's waiting accesses for the whole trip, and so keeps the slots
//! that it reserved for its reply. A packet carries only the access's [`AccessId`], and the home
//! reads the address and the operands from the port. The port's `Window` records how far each
//! access has come, and the queues here can be rebuilt from the windows alone.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use cranelift_entity::SecondaryMap;

use super::rings::TileChannels;
use crate::machine::fabric::{Fabric, MemoryModel};
use crate::machine::graph::Node;
use crate::machine::network::Sender;
use crate::sim::emulator::jitter::Jitter;
use crate::sim::emulator::live::shared::Shared;
use crate::sim::emulator::live::unit::Unit;
use crate::sim::emulator::ports::FailedAccess;
use crate::sim::emulator::tiles::{Message, Plan, Progress, RemoteAccess, Window};

/// A port whose accesses go to their homes.
struct Requester {
    /// Its number among all the circuit's ports.
    port_number: usize,
    tile: u32,
    window: Window,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct AccessId {
    /// The port's position in `Plan::ports`.
    pub port: u32,
    /// The access's number in that port's window.
    pub number: u64,
}

/// An access that has taken effect. These are ordered by the cycle in which the reply leaves.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Served {
    leaves: u64,
    access: AccessId,
}

pub struct Homes {
    /// In the order of `Plan::ports`.
    requesters: Vec<Requester>,
    tile_count: u32,
    /// How many accesses each home grants in a cycle.
    grants_per_cycle: usize,
    /// The accesses that wait at each home, oldest first. No queue here is empty.
    queues: BTreeMap<u32, VecDeque<AccessId>>,
    /// How many accesses have ever joined a queue.
    tickets: u64,
    served: BinaryHeap<Reverse<Served>>,
}

impl Homes {
    pub fn new(
        fabric: &Fabric,
        plan: &Plan,
        port_numbers: &SecondaryMap<Node, usize>,
        windows: Vec<Window>,
        tickets: u64,
    ) -> Homes {
        let mut queued = Vec::new();
        let mut served = BinaryHeap::new();
        for (window, port) in windows.iter().zip(0..) {
            for (number, RemoteAccess { home, progress }) in window.numbered() {
                let access = AccessId { port, number };
                match progress {
                    Progress::Queued { ticket } => queued.push((ticket, home, access)),
                    Progress::Served { leaves, .. } => {
                        served.push(Reverse(Served { leaves, access }));
                    }
                    _ => {}
                }
            }
        }
        queued.sort_unstable();
        let mut queues: BTreeMap<u32, VecDeque<AccessId>> = BTreeMap::new();
        for (_, home, access) in queued {
            queues.entry(home).or_default().push_back(access);
        }

        let requesters = std::iter::zip(&plan.ports, windows).map(|(port, window)| Requester {
            port_number: port_numbers[port.node],
            tile: port.tile,
            window,
        });
        let tile_count = fabric.tile_count();
        let grants_per_cycle = if fabric.memory.model == MemoryModel::Cache {
            fabric.banking().banks_per_tile as usize
        } else {
            usize::MAX
        };
        Homes {
            requesters: requesters.collect(),
            tile_count,
            grants_per_cycle,
            queues,
            tickets,
            served,
        }
    }

    /// Starts to number accesses and tickets afresh. No access may be under way.
    pub fn restart(&mut self) {
        for requester in &mut self.requesters {
            requester.window.first = 0;
        }
        self.tickets = 0;
    }

    pub fn windows(&self) -> Vec<Window> {
        let windows = self.requesters.iter().map(|requester| &requester.window);
        windows.cloned().collect()
    }

    pub fn tickets(&self) -> u64 {
        self.tickets
    }

    pub fn is_busy(&self, shared: &Shared<Unit>) -> bool {
        let has_work = |requester: &Requester| {
            let port = shared.ports.get(requester.port_number);
            let is_under_way = !requester.window.accesses.is_empty();
            is_under_way || (port.is_waiting() && !port.is_queued)
        };
        self.requesters.iter().any(has_work) || shared.ports.can_queues_go()
    }

    /// Counts the accesses that a port has sent and not yet answered.
    fn under_way(&self, port_number: usize) -> usize {
        let found = self
            .requesters
            .binary_search_by_key(&port_number, |it| it.port_number);
        found.map_or(0, |index| self.requesters[index].window.accesses.len())
    }

    /// Each port sends the oldest of its accesses that it has not sent yet, unless its load-store
    /// queue holds that back.
    pub fn send_requests(
        &mut self,
        network: &mut Sender<Message>,
        shared: &Shared<Unit>,
        cycle: u64,
        jitter: Option<Jitter>,
    ) {
        shared
            .ports
            .decide_queues(|port_number| self.under_way(port_number));
        for index in 0..self.requesters.len() {
            let requester = &mut self.requesters[index];
            let port = shared.ports.get(requester.port_number);
            let window = &mut requester.window;
            let Some(access) = port.waiting(window.accesses.len()) else {
                continue;
            };
            let verdict = port.verdict.get();
            let is_stalled = jitter.is_some_and(|jitter| jitter.stalls_access(port.node, cycle));
            if is_stalled || !verdict.goes() {
                continue;
            }
            if let Some(value) = verdict.reply() {
                // The queue serves this access in its own tile, and takes as long as for a hit.
                let leaves = cycle + port.latency - 1;
                let access = AccessId {
                    port: index as u32,
                    number: window.push(requester.tile, Progress::Served { leaves, value }),
                };
                self.served.push(Reverse(Served { leaves, access }));
                continue;
            }
            let Some(address) = access.address_in_memory() else {
                // This access has no home. It only waits for the earlier replies.
                window.push(requester.tile, Progress::Back { value: 0 });
                continue;
            };
            let home = Fabric::home_of(self.tile_count, address);
            let id = AccessId {
                port: index as u32,
                number: window.push(home, Progress::Sent),
            };
            if home == requester.tile {
                self.receive_request(id);
            } else {
                let flits = 1 + port.effect.payload_words();
                let AccessId { port, number } = id;
                let request = Message::Request { port, number };
                network.send(requester.tile, home, flits, request);
            }
        }
    }

    pub fn receive_request(&mut self, AccessId { port, number }: AccessId) {
        let window = &mut self.requesters[port as usize].window;
        let home = window.get(number).home;
        window.arrive(number, |number| {
            let queue = self.queues.entry(home).or_default();
            queue.push_back(AccessId { port, number });
            self.tickets += 1;
            self.tickets
        });
    }

    /// Each home carries out its oldest accesses. Those that it leaves waiting count as conflicts.
    pub fn grant(&mut self, shared: &mut Shared<Unit>, cycle: u64) {
        self.queues.retain(|_, queue| {
            for _ in 0..queue.len().min(self.grants_per_cycle) {
                let id = queue[0];
                let requester = &mut self.requesters[id.port as usize];
                let port = shared.ports.get(requester.port_number);
                let access = port
                    .waiting(requester.window.position(id.number))
                    .expect("it has not been answered");
                let Ok(outcome) = port.carry_out(access, &mut shared.memory, cycle) else {
                    let failed = FailedAccess {
                        node: port.node,
                        address: access.address.get(),
                    };
                    shared.run_out_of_memory(failed, cycle);
                    break;
                };
                // `answer` adds the last cycle of the latency.
                let leaves = outcome.start + port.latency - 1;
                let value = outcome.value;
                let window = &mut requester.window;
                window.set(id.number, Progress::Served { leaves, value });
                self.served.push(Reverse(Served { leaves, access: id }));
                queue.pop_front();
            }
            shared.memory.conflicts += queue.len() as u64;
            !queue.is_empty()
        });
    }

    /// Sends the replies whose latency has passed.
    pub fn send_replies(&mut self, network: &mut Sender<Message>, cycle: u64) {
        while let Some(&Reverse(served)) = self.served.peek()
            && served.leaves <= cycle
        {
            self.served.pop();
            let AccessId { port, number } = served.access;
            let Requester { tile, window, .. } = &mut self.requesters[port as usize];
            let RemoteAccess { home, progress } = window.get(number);
            let Progress::Served { value, .. } = progress else {
                continue;
            };
            if home == *tile {
                window.set(number, Progress::Back { value });
            } else {
                window.set(number, Progress::Returning);
                let reply = Message::Reply {
                    port,
                    number,
                    value,
                };
                network.send_reply(home, *tile, 1, reply);
            }
        }
    }

    pub fn receive_reply(&mut self, access: AccessId, value: u64) {
        let window = &mut self.requesters[access.port as usize].window;
        window.set(access.number, Progress::Back { value });
    }

    /// Each port answers its oldest access, if the reply to that one is back.
    pub fn answer(
        &mut self,
        channels: &mut impl TileChannels,
        shared: &mut Shared<Unit>,
        cycle: u64,
    ) {
        for requester in &mut self.requesters {
            if let Some(value) = requester.window.retire() {
                channels.answer(requester.port_number, value, shared, cycle);
            }
        }
    }
}
