//! The senders' side of congestion control: how far each flow has been slowed, and the packets that
//! it holds back.
//!
//! A *flow* is the traffic from one node to one other. After each packet, a slowed flow pauses for
//! `delay` times as long as the packet took. A notification raises the delay, and time lowers it.
//!
//! A flow that shares a link with many others is slow already, and a short pause would change
//! nothing. So a notification starts from the pace that the flow really has.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use crate::machine::network::settings::Settings;

/// A delay falls by one in the time of this many packets of the longest kind.
const RECOVERY_PACKETS: u64 = 16;
/// After a notification, a flow ignores others for the time of this many such packets. Those are
/// about packets that it sent before it slowed down.
const DEAF_PACKETS: u64 = 32;
/// No run skips this many cycles, and sums of a few such times cannot overflow.
pub const MAX_TIME: u64 = 1 << 60;

/// A flow that has had a notification. Snapshots hold these fields in this order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    /// The delay as the last notification left it.
    pub delay: u32,
    /// The time of that notification.
    pub notified: u64,
    /// The time at which its last packet left, or else that of its first notification.
    pub departed: u64,
    /// The delay that the gap before its last packet amounted to, whatever caused that gap.
    pub actual_delay: u32,
    /// The time from which the next packet may leave.
    pub pause_ends: u64,
    /// The packets that wait for their turn, oldest first.
    pub held: VecDeque<u32>,
}

/// The flows of one source.
#[derive(Clone, Default)]
struct SourceFlows {
    by_destination: BTreeMap<u32, Flow>,
    /// The end of the pause and the destination of each flow that holds packets.
    turns: BTreeSet<(u64, u32)>,
    held_packets: usize,
}

pub struct Flows {
    /// It is empty without congestion control.
    sources: Vec<SourceFlows>,
    /// The cycles that have passed, but were not simulated because the network was idle. The times
    /// of a flow include them.
    pub skipped_cycles: u64,
    /// The cycles for which a packet of the longest kind takes a link.
    packet_cycles: u64,
    /// At this delay, all nodes together fill only half of one link.
    max_delay: u32,
}

impl Flows {
    pub fn new(settings: &Settings) -> Flows {
        let nodes = settings.topology.nodes();
        let sources = if settings.congestion_control {
            nodes
        } else {
            0
        };
        let longest_packet = settings.longest_packet + settings.probe_flits();
        Flows {
            sources: vec![SourceFlows::default(); sources as usize],
            skipped_cycles: 0,
            packet_cycles: u64::from(longest_packet) * u64::from(settings.flit_cycles),
            max_delay: 2 * nodes,
        }
    }

    pub fn pass_time(&mut self, cycles: u64) {
        if !self.sources.is_empty() {
            self.skipped_cycles = self.skipped_cycles.saturating_add(cycles).min(MAX_TIME);
        }
    }

    /// Lists each flow after its source and its destination.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u32, &Flow)> {
        (0..).zip(&self.sources).flat_map(|(from, source)| {
            let flows = source.by_destination.iter();
            flows.map(move |(&to, flow)| (from, to, flow))
        })
    }

    pub fn get(&self, from: u32, to: u32) -> Option<&Flow> {
        self.sources.get(from as usize)?.by_destination.get(&to)
    }

    /// Adds a flow that is not there yet. This and `take` are the only ways to change a flow, so
    /// they keep the source's turns and its count right.
    pub fn put(&mut self, from: u32, to: u32, flow: Flow) {
        let source = &mut self.sources[from as usize];
        source.held_packets += flow.held.len();
        if !flow.held.is_empty() {
            source.turns.insert((flow.pause_ends, to));
        }
        source.by_destination.insert(to, flow);
    }

    fn take(&mut self, from: u32, to: u32) -> Option<Flow> {
        let source = &mut self.sources[from as usize];
        let flow = source.by_destination.remove(&to)?;
        source.held_packets -= flow.held.len();
        source.turns.remove(&(flow.pause_ends, to));
        Some(flow)
    }

    /// Returns how many packets the flows of a source hold back.
    #[inline]
    pub fn held_at(&self, from: u32) -> usize {
        let source = self.sources.get(from as usize);
        source.map_or(0, |source| source.held_packets)
    }

    /// Whether a restored flow has times and a delay that it could have reached by the cycle `now`.
    pub fn is_possible(&self, flow: &Flow, now: u64) -> bool {
        let time = now + self.skipped_cycles;
        let longest_pause = (1 + u64::from(self.max_delay)) * self.packet_cycles;
        flow.delay.max(flow.actual_delay) <= self.max_delay
            && flow.notified.max(flow.departed) <= time
            && flow.pause_ends <= time + longest_pause
    }

    /// Returns how many packets of the longest kind a link could have carried since the flow's last
    /// notification.
    fn packets_since_notified(&self, flow: &Flow, time: u64) -> u64 {
        (time - flow.notified) / self.packet_cycles
    }

    fn delay_at(&self, flow: &Flow, time: u64) -> u32 {
        let recovered = self.packets_since_notified(flow, time) / RECOVERY_PACKETS;
        u64::from(flow.delay).saturating_sub(recovered) as u32
    }

    /// Slows a flow, because a notification has come for it in the simulated cycle `now`.
    pub fn slow_down(&mut self, from: u32, to: u32, now: u64) {
        let time = now + self.skipped_cycles;
        let mut flow = self.take(from, to).unwrap_or(Flow {
            delay: 1,
            notified: time,
            departed: time,
            ..Flow::default()
        });
        if self.packets_since_notified(&flow, time) >= DEAF_PACKETS {
            let delay = self.delay_at(&flow, time).max(flow.actual_delay);
            flow.delay = (delay + delay / 2 + 1).min(self.max_delay);
            flow.notified = time;
        }
        self.put(from, to, flow);
    }

    /// Holds a packet back, if its flow pauses or holds older packets. Returns whether it did.
    pub fn try_to_hold(&mut self, from: u32, to: u32, packet: u32, now: u64) -> bool {
        let time = now + self.skipped_cycles;
        let must_wait = |flow: &Flow| flow.pause_ends > time || !flow.held.is_empty();
        if !self.get(from, to).is_some_and(must_wait) {
            return false;
        }
        let mut flow = self.take(from, to).expect("the flow is there");
        flow.held.push_back(packet);
        self.put(from, to, flow);
        true
    }

    /// Returns the oldest held packet of the source's flow whose pause ended first, if one has
    /// ended. It stays held until it departs.
    pub fn due_packet(&self, from: u32, now: u64) -> Option<u32> {
        let &(pause_ends, to) = self.sources[from as usize].turns.first()?;
        let is_due = pause_ends <= now + self.skipped_cycles;
        is_due.then(|| self.get(from, to)?.held.front().copied())?
    }

    /// Notes that the flow's next packet begins to leave, and starts the pause after it. The packet
    /// takes its link for `cycles`.
    pub fn depart(&mut self, from: u32, to: u32, cycles: u64, now: u64) {
        let Some(mut flow) = self.take(from, to) else {
            return;
        };
        let time = now + self.skipped_cycles;
        let delay = self.delay_at(&flow, time);
        let gap = ((time - flow.departed) / self.packet_cycles).saturating_sub(1);
        flow.held.pop_front();
        flow.actual_delay = gap.min(self.max_delay.into()) as u32;
        flow.departed = time;
        flow.pause_ends = time + (1 + u64::from(delay)) * cycles;
        // By now even the longest delay would have passed, and the flow has had no notification.
        let longest_recovery = RECOVERY_PACKETS * u64::from(self.max_delay);
        let is_forgotten = self.packets_since_notified(&flow, time) > longest_recovery;
        if !is_forgotten || !flow.held.is_empty() {
            self.put(from, to, flow);
        }
    }
}
