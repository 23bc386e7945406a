//! The senders' side of congestion control: how far each flow has been slowed, and the packets that
//! it holds back.
//!
//! A *flow* is the traffic from one node to one other. After each packet, a slowed flow pauses for
//! `delay` times as long as the packet took. A notification raises the delay, and time lowers it.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::machine::network::settings::Settings;

/// A delay falls by one in the time of this many packets of the longest kind.
const RECOVERY_PACKETS: u64 = 16;
/// After a notification, a flow ignores others for the time of this many such packets. Those are
/// about packets that it sent before it slowed down.
const DEAF_PACKETS: u64 = 32;
/// No run skips this many cycles, and sums of a few such times cannot overflow.
pub const MAX_TIME: u64 = 1 << 60;

/// Snapshots hold these fields in this order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    /// The delay as the last notification left it.
    pub delay: u32,
    /// The time of that notification.
    pub notified: u64,
    /// The time from which the next packet may leave.
    pub pause_ends: u64,
    /// The packets that wait for their turn, oldest first.
    pub held: VecDeque<u32>,
}

pub struct Flows {
    /// For each source, its slowed flows by their destination. It is empty without congestion
    /// control.
    pub of_source: Vec<BTreeMap<u32, Flow>>,
    /// The cycles that have passed, but were not simulated because the network was idle. The times
    /// of a flow include them.
    pub skipped_cycles: u64,
    /// The cycles for which a packet of the longest kind takes a link.
    packet_cycles: u64,
    /// What a notification adds to a delay, besides half of it. It grows with the network, because
    /// the more flows share a link, the rarer are each one's packets and so its notifications.
    delay_step: u32,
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
            of_source: vec![BTreeMap::new(); sources as usize],
            skipped_cycles: 0,
            packet_cycles: u64::from(longest_packet) * u64::from(settings.flit_cycles),
            delay_step: nodes.div_ceil(4),
            max_delay: 2 * nodes,
        }
    }

    pub fn pass_time(&mut self, cycles: u64) {
        if !self.of_source.is_empty() {
            self.skipped_cycles = self.skipped_cycles.saturating_add(cycles).min(MAX_TIME);
        }
    }

    /// Returns how many packets the flows of a source hold back.
    #[inline]
    pub fn held_at(&self, from: u32) -> usize {
        match self.of_source.get(from as usize) {
            Some(flows) => flows.values().map(|flow| flow.held.len()).sum(),
            None => 0,
        }
    }

    /// Whether a restored flow has times and a delay that it could have reached by the cycle `now`.
    pub fn is_possible(&self, flow: &Flow, now: u64) -> bool {
        let time = now + self.skipped_cycles;
        let longest_pause = (1 + u64::from(self.max_delay)) * self.packet_cycles;
        flow.delay <= self.max_delay
            && flow.notified <= time
            && flow.pause_ends <= time + longest_pause
    }

    /// Returns the flow's delay in the simulated cycle `now`.
    fn delay_of(&self, flow: &Flow, now: u64) -> u32 {
        let since_notified = now + self.skipped_cycles - flow.notified;
        let recovered = since_notified / (RECOVERY_PACKETS * self.packet_cycles);
        u64::from(flow.delay).saturating_sub(recovered) as u32
    }

    /// Slows a flow further, because a notification has come for it.
    pub fn slow_down(&mut self, from: u32, to: u32, now: u64) {
        let known = self.of_source[from as usize].get(&to);
        let time = now + self.skipped_cycles;
        if known.is_some_and(|flow| time - flow.notified < DEAF_PACKETS * self.packet_cycles) {
            return;
        }
        let delay = known.map_or(0, |flow| self.delay_of(flow, now));
        let flow = self.of_source[from as usize].entry(to).or_default();
        flow.delay = (delay + delay / 2 + self.delay_step).min(self.max_delay);
        flow.notified = time;
    }

    /// Holds a packet back, if its flow pauses or holds older packets. Returns whether it did.
    pub fn try_to_hold(&mut self, from: u32, to: u32, packet: u32, now: u64) -> bool {
        let Some(flow) = self.of_source[from as usize].get_mut(&to) else {
            return false;
        };
        let must_wait = flow.pause_ends > now + self.skipped_cycles || !flow.held.is_empty();
        if must_wait {
            flow.held.push_back(packet);
        }
        must_wait
    }

    /// Takes the oldest held packet of the source's flow whose pause ended first, if one has ended.
    pub fn release(&mut self, from: u32, now: u64) -> Option<u32> {
        let time = now + self.skipped_cycles;
        let flows = self.of_source[from as usize].values_mut();
        let due = flows.filter(|flow| !flow.held.is_empty() && flow.pause_ends <= time);
        due.min_by_key(|flow| flow.pause_ends)?.held.pop_front()
    }

    /// Undoes `release`, for a packet that found no virtual channel.
    pub fn put_back(&mut self, from: u32, to: u32, packet: u32) {
        let flow = self.of_source[from as usize].entry(to).or_default();
        flow.held.push_front(packet);
    }

    /// Starts the pause after a packet that now begins to leave and takes `packet_cycles`. A flow
    /// that has recovered is forgotten.
    pub fn pause(&mut self, from: u32, to: u32, packet_cycles: u64, now: u64) {
        let Some(flow) = self.of_source[from as usize].get(&to) else {
            return;
        };
        let delay = self.delay_of(flow, now);
        let has_recovered = delay == 0 && flow.held.is_empty();
        let flows = &mut self.of_source[from as usize];
        if has_recovered {
            flows.remove(&to);
        } else if let Some(flow) = flows.get_mut(&to) {
            flow.pause_ends = now + self.skipped_cycles + (1 + u64::from(delay)) * packet_cycles;
        }
    }
}
