//! Takes accesses from their ports to their homes, grants them there, and brings the replies back in order.
//!
//! An access stays among its port's waiting ones all the while, and so keeps the room that it reserved for its reply.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use super::super::Core;
use crate::machine::fabric::{Fabric, MemoryModel};
use crate::machine::network::Network;
use crate::sim::emulator::Jitter;
use crate::sim::emulator::tiles::{Message, Plan, Progress, Window};

struct Requester {
    /// Its place among the engine's ports.
    port: usize,
    tile: u32,
    window: Window,
}

/// A requester, and the number of one of its accesses.
type Access = (u32, u64);

pub struct Homes {
    requesters: Vec<Requester>,
    tiles: u32,
    grants_a_cycle: usize,
    /// Of the homes at which any access waits.
    queues: BTreeMap<u32, VecDeque<Access>>,
    tickets: u64,
    /// By the cycle in which their replies set out.
    served: BinaryHeap<Reverse<(u64, Access)>>,
}

impl Homes {
    pub fn new(
        fabric: &Fabric,
        plan: &Plan,
        ports: Vec<usize>,
        windows: Vec<Window>,
        tickets: u64,
    ) -> Homes {
        let (mut queued, mut served) = (Vec::new(), BinaryHeap::new());
        for (window, port) in windows.iter().zip(0..) {
            for (number, home, progress) in window.numbered() {
                match progress {
                    Progress::Queued { ticket } => queued.push((ticket, home, (port, number))),
                    Progress::Served { leaves, .. } => {
                        served.push(Reverse((leaves, (port, number))))
                    }
                    _ => {}
                }
            }
        }
        queued.sort_unstable();
        let mut queues: BTreeMap<u32, VecDeque<Access>> = BTreeMap::new();
        queued
            .into_iter()
            .for_each(|(_, home, access)| queues.entry(home).or_default().push_back(access));
        let requesters = plan.ports.iter().zip(ports).zip(windows);
        let requesters = requesters
            .map(|((&(_, tile), port), window)| Requester { port, tile, window })
            .collect();
        let (tiles, has_banks) = (
            fabric.tile_count(),
            fabric.memory.model == MemoryModel::Cache,
        );
        let grants_a_cycle = if has_banks {
            fabric.memory.banks.div_ceil(tiles) as usize
        } else {
            usize::MAX
        };
        Homes {
            requesters,
            tiles,
            grants_a_cycle,
            queues,
            tickets,
            served,
        }
    }

    pub fn state(&self) -> (Vec<Window>, u64) {
        (
            self.requesters
                .iter()
                .map(|requester| requester.window.clone())
                .collect(),
            self.tickets,
        )
    }

    pub fn is_busy(&self, core: &Core) -> bool {
        self.requesters
            .iter()
            .any(|requester| core.ports.get(requester.port).is_waiting())
    }

    /// Each port sends its oldest access that has not set out.
    pub fn launch(
        &mut self,
        network: &mut Network<Message>,
        core: &Core,
        cycle: u64,
        jitter: Option<Jitter>,
    ) {
        for at in 0..self.requesters.len() {
            let Requester { port, tile, window } = &mut self.requesters[at];
            let port = core.ports.get(*port);
            let Some(flight) = port.waiting(window.accesses.len()) else {
                continue;
            };
            if jitter.is_some_and(|jitter| jitter.stalls_access(port.node, cycle)) {
                continue;
            }
            let Some(address) = flight.address() else {
                window
                    .accesses
                    .push_back((*tile, Progress::Back { value: 0 }));
                continue;
            };
            let (home, number) = (
                Fabric::home_of(self.tiles, address),
                window.first + window.accesses.len() as u64,
            );
            window.accesses.push_back((home, Progress::Sent));
            match home == *tile {
                true => self.take_request(at as u32, number),
                false => network.send(
                    *tile,
                    home,
                    1 + port.effect.words(),
                    Message::Request {
                        port: at as u32,
                        number,
                    },
                ),
            }
        }
    }

    pub fn take_request(&mut self, port: u32, number: u64) {
        let window = &mut self.requesters[port as usize].window;
        let home = window.accesses[window.place(number)].0;
        window.arrive(number, |number| {
            self.queues
                .entry(home)
                .or_default()
                .push_back((port, number));
            self.tickets += 1;
            self.tickets
        });
    }

    /// Each home grants its oldest accesses, and sends the replies that are ready.
    pub fn grant(&mut self, network: &mut Network<Message>, core: &mut Core, cycle: u64) {
        self.queues.retain(|_, queue| {
            for _ in 0..queue.len().min(self.grants_a_cycle) {
                let (at, number) = queue[0];
                let Requester { port, window, .. } = &mut self.requesters[at as usize];
                let port = core.ports.get(*port);
                let flight = port
                    .waiting(window.place(number))
                    .expect("it has not been answered");
                let Ok((value, start)) = port.take_effect(flight, &mut core.memory, cycle) else {
                    core.run_out_of_memory(port.node, flight.address.get(), cycle);
                    break;
                };
                let leaves = start + port.latency - 1;
                window.set(number, Progress::Served { leaves, value });
                self.served.push(Reverse((leaves, (at, number))));
                queue.pop_front();
            }
            core.memory.conflicts += queue.len() as u64;
            !queue.is_empty()
        });
        while let Some(&Reverse((_, (port, number)))) =
            self.served.peek().filter(|next| next.0.0 <= cycle)
        {
            self.served.pop();
            let Requester { tile, window, .. } = &mut self.requesters[port as usize];
            let (home, Progress::Served { value, .. }) = window.accesses[window.place(number)]
            else {
                continue;
            };
            window.set(
                number,
                if home == *tile {
                    Progress::Back { value }
                } else {
                    Progress::Returning
                },
            );
            if home != *tile {
                network.send(
                    home,
                    *tile,
                    1,
                    Message::Reply {
                        port,
                        number,
                        value,
                    },
                );
            }
        }
    }

    pub fn take_reply(&mut self, port: u32, number: u64, value: u64) {
        self.requesters[port as usize]
            .window
            .set(number, Progress::Back { value });
    }

    /// Each port hands on its oldest reply, if that is back.
    pub fn answer(&mut self, core: &mut Core, cycle: u64) {
        for Requester { port, window, .. } in &mut self.requesters {
            if let Some(value) = window.retire() {
                core.ports
                    .get(*port)
                    .answer(value, cycle + 1, &mut core.wheel);
            }
        }
    }
}
