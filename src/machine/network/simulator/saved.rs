//! A network between two cycles, in the form that files hold: its fields and their order must not change.
//!
//! It says where packets and flits are, and leaves out all that follows from that, such as credits and who has work.
//! A restored network goes on exactly as the original. `audit` judges a state before it runs.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::state::{Delay, Header, Stage, Totals};
use crate::machine::network::random::Random;
use crate::machine::network::{Network, Settings};

/// No run comes near it, and a count below it cannot overflow.
const LARGEST_COUNT: u64 = 1 << 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved<P> {
    cycle: u64,
    random: u64,
    totals: Totals,
    /// In the order in which `queues` first mention them.
    packets: Vec<(Header, P)>,
    /// Those that have ever been used, as for `ports`.
    queues: Vec<Queue>,
    ports: Vec<Port>,
    /// Each as the cycles until it is due, and where.
    flits_under_way: Vec<(u32, Place)>,
    credits_under_way: Vec<(u32, Place)>,
}

/// Links have the numbers that `wiring` gives them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Place {
    Source {
        node: u32,
    },
    /// The buffer at a link's far end.
    Link {
        link: u32,
        vc: u32,
    },
    /// The list in a central queue that waits for a link.
    Central {
        link: u32,
        vc: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Queue {
    place: Place,
    packets: Vec<u32>,
    flits: u32,
    copied: u32,
    /// Of the first packet, as is `progress`.
    sent: u32,
    progress: Progress,
    /// The last winners at its two arbiters for virtual channels.
    last_asked: Option<Place>,
    last_granted: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Progress {
    Unrouted,
    Routed { link: u32 },
    Holding(Place),
}

/// A link, or past the last of those, a central queue's way into its switch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Port {
    link: u32,
    next_vc: u32,
    next_output: u32,
    next_input: u32,
    busy_for: u32,
    carried: u64,
}

impl<P> Saved<P> {
    /// Each delivery that is still to come, with the node that it is for.
    pub fn packets(&self) -> impl Iterator<Item = (u32, &P)> {
        self.packets.iter().flat_map(|(header, payload)| {
            // The bound keeps a damaged range, which `restore` would refuse, from taking long.
            header
                .address
                .to
                .clone()
                .take(crate::machine::network::topology::MOST_NODES as usize)
                .map(move |to| (to, payload))
        })
    }
}

pub fn ensure(holds: bool, problem: &str) -> Result<(), String> {
    if holds {
        Ok(())
    } else {
        Err(format!("the saved network is damaged: {problem}"))
    }
}

impl<P: Clone> Network<P> {
    pub(super) fn place(&self, lane: u32) -> Place {
        let (numbering, vc) = (self.numbering, self.numbering.vc(lane));
        match (
            lane.checked_sub(numbering.source(0)),
            numbering.queued_for(lane),
        ) {
            (Some(node), _) => Place::Source { node },
            (None, Some(link)) => Place::Central { link, vc },
            (None, None) => Place::Link {
                link: numbering.channel(lane),
                vc,
            },
        }
    }

    fn lane_at(&self, place: Place) -> Result<u32, String> {
        let (numbering, nodes, vcs) = (self.numbering, self.routes.wiring.nodes, self.settings.vcs);
        let lane = match place {
            Place::Source { node } => (node < nodes).then(|| numbering.source(node)),
            Place::Link { link, vc } => {
                (link < numbering.links && vc < vcs).then(|| numbering.lane(link, vc))
            }
            Place::Central { link, vc } => (self.settings.central_queue > 0
                && (nodes..numbering.links).contains(&link)
                && vc < vcs)
                .then(|| numbering.lane(numbering.links + link, vc)),
        };
        ensure(lane.is_some(), "it names a buffer that this network lacks")
            .map(|()| lane.unwrap_or(0))
    }

    fn link_lane_at(&self, place: Place) -> Result<u32, String> {
        ensure(
            matches!(place, Place::Link { .. }),
            "something is sent to what is not a link",
        )?;
        self.lane_at(place)
    }

    pub fn save(&self) -> Saved<P> {
        let (mut packets, mut numbers, mut queues) = (Vec::new(), FxHashMap::default(), Vec::new());
        let mut number = |&packet: &u32| {
            *numbers.entry(packet).or_insert_with(|| {
                packets.push((
                    self.packets.headers[packet].clone(),
                    self.packets.payload(packet).clone(),
                ));
                packets.len() as u32 - 1
            })
        };
        let last_winner = |next: u32| next.checked_sub(1).map(|lane| self.place(lane));
        for (lane, state) in (0..).zip(&self.lanes.0) {
            if !state.packets.is_empty() || state.next_asked > 0 || state.next_granted > 0 {
                queues.push(Queue {
                    place: self.place(lane),
                    packets: state.packets.iter().map(&mut number).collect(),
                    flits: state.flits,
                    copied: state.copied,
                    sent: state.sent,
                    progress: match state.stage {
                        Stage::Unrouted => Progress::Unrouted,
                        Stage::Routed => Progress::Routed { link: state.target },
                        Stage::Holding => Progress::Holding(self.place(state.target)),
                    },
                    last_asked: last_winner(state.next_asked),
                    last_granted: last_winner(state.next_granted),
                });
            }
        }
        let ports = (0..).zip(&self.channels.0).map(|(link, channel)| Port {
            link,
            next_vc: channel.next_vc,
            next_output: channel.next_output,
            next_input: channel.next_input,
            busy_for: channel.free_at.saturating_sub(self.now) as u32,
            carried: channel.carried,
        });
        let under_way = |delays: &[&Delay]| {
            let mut all: Vec<(u64, u32)> = delays.iter().flat_map(|delay| delay.iter()).collect();
            all.sort_unstable();
            all.into_iter()
                .map(|(due, lane)| ((due - self.now) as u32, self.place(lane)))
                .collect()
        };
        Saved {
            cycle: self.now,
            random: self.random.0,
            totals: self.totals.clone(),
            packets,
            queues,
            ports: ports
                .filter(|port| port.carried > 0 || port.next_vc > 0 || port.next_input > 0)
                .collect(),
            flits_under_way: under_way(&[&self.entering, &self.crossing]),
            credits_under_way: under_way(&[&self.returning]),
        }
    }

    /// Refuses a state from which the network would not deliver every packet.
    pub fn restore(settings: &Settings, saved: &Saved<P>) -> Result<Self, String> {
        let mut network = Network::new(settings)?;
        let counts = [saved.cycle, saved.totals.packets, saved.totals.flits].into_iter();
        let mut counts = counts.chain(saved.ports.iter().map(|port| port.carried));
        ensure(
            counts.all(|count| count < LARGEST_COUNT),
            "a count is too large",
        )?;
        (network.now, network.random, network.totals) =
            (saved.cycle, Random(saved.random), saved.totals.clone());
        for (header, payload) in &saved.packets {
            network.packets.add(header.clone(), payload.clone());
        }
        saved
            .queues
            .iter()
            .try_for_each(|queue| network.restore_queue(queue))?;
        saved
            .ports
            .iter()
            .try_for_each(|port| network.restore_port(port))?;
        network.restore_under_way(saved)?;
        network.audit()?;
        Ok(network)
    }

    fn restore_queue(&mut self, queue: &Queue) -> Result<(), String> {
        ensure(
            queue
                .packets
                .iter()
                .all(|&packet| (packet as usize) < self.packets.count()),
            "a packet is missing",
        )?;
        let (stage, target) = match queue.progress {
            Progress::Unrouted => (Stage::Unrouted, 0),
            Progress::Routed { link } => (Stage::Routed, link),
            Progress::Holding(place) => (Stage::Holding, self.link_lane_at(place)?),
        };
        let next = |winner: Option<Place>| {
            winner.map_or(Ok(0), |place| self.lane_at(place).map(|lane| lane + 1))
        };
        let (lane, pointers) = (
            self.lane_at(queue.place)?,
            (next(queue.last_asked)?, next(queue.last_granted)?),
        );
        let state = &mut self.lanes[lane];
        state.packets = queue.packets.iter().copied().collect();
        (state.flits, state.copied, state.sent) = (queue.flits, queue.copied, queue.sent);
        (state.stage, state.target) = (stage, target);
        (state.next_asked, state.next_granted) = pointers;
        Ok(())
    }

    fn restore_port(&mut self, port: &Port) -> Result<(), String> {
        ensure(
            port.link < self.numbering.channels,
            "it names a link that this network lacks",
        )?;
        ensure(
            port.busy_for < self.settings.flit_cycles,
            "a link is busy for too long",
        )?;
        let channel = &mut self.channels[port.link];
        (channel.next_vc, channel.next_output, channel.next_input) =
            (port.next_vc, port.next_output, port.next_input);
        (channel.free_at, channel.carried) = (self.now + u64::from(port.busy_for), port.carried);
        Ok(())
    }

    fn restore_under_way(&mut self, saved: &Saved<P>) -> Result<(), String> {
        for (list, are_credits) in [
            (&saved.flits_under_way, false),
            (&saved.credits_under_way, true),
        ] {
            ensure(
                list.is_sorted_by_key(|&(wait, _)| wait),
                "flits or credits are out of order",
            )?;
            for &(wait, place) in list {
                let lane = self.link_lane_at(place)?;
                let (delay, cycles) = if are_credits {
                    (&mut self.returning, self.timing.credit)
                } else if self.numbering.channel(lane) < self.routes.wiring.nodes {
                    (&mut self.entering, self.timing.injection)
                } else {
                    (&mut self.crossing, self.timing.wire)
                };
                ensure(wait < cycles, "a flit or a credit is due too late")?;
                delay.due_at(self.now + u64::from(wait)).push(lane);
            }
        }
        Ok(())
    }
}
