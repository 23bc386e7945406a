//! Writes a network's state in the saved form.
//!
//! Two networks that would go on alike save alike: packets are numbered afresh, and what is in
//! flight is sorted, so neither the slab's numbers nor the order of the work lists shows.

use rustc_hash::FxHashMap;

use super::delay_line::InFlight;
use super::flows::Flow;
use super::network::Network;
use super::saved::{
    Saved, SavedChannel, SavedCongestion, SavedFlow, SavedInFlight, SavedLane, SavedPacket,
    SavedStage,
};
use super::state::Stage;

impl<P: Clone> Network<P> {
    pub fn save(&self) -> Saved<P> {
        let mut lanes = self.save_lanes();
        let mut flows = self.save_flows();
        let in_lanes = lanes.iter_mut().flat_map(|lane| &mut lane.packets);
        let held = flows.iter_mut().flat_map(|saved| &mut saved.flow.held);
        let old_numbers = renumber(in_lanes.chain(held));
        let save_packet = |&packet: &u32| SavedPacket {
            header: self.packets.headers[packet].clone(),
            payload: self.packets.payload(packet).clone(),
        };
        let congestion = self.settings.congestion_control.then(|| SavedCongestion {
            marks: old_numbers
                .iter()
                .map(|&it| self.packets.marks[it])
                .collect(),
            pressures: self.pressures.0.clone(),
            flows,
            skipped_cycles: self.flows.skipped_cycles,
        });
        let from_sources = self.flits_from_sources.iter();
        let flits = from_sources.chain(self.flits_from_routers.iter());
        Saved {
            cycle: self.now,
            random: self.random.0,
            totals: self.totals.clone(),
            packets: old_numbers.iter().map(save_packet).collect(),
            lanes,
            channels: self.save_channels(),
            flits_in_flight: self.save_in_flight(flits),
            credits_in_flight: self.save_in_flight(self.returning_credits.iter()),
            congestion,
        }
    }

    /// The packets keep the slab's numbers for now.
    fn save_lanes(&self) -> Vec<SavedLane> {
        let place = |lane: u32| self.numbering.place(lane);
        let last_winner = |pointer: u32| pointer.checked_sub(1).map(place);
        let mut saved = Vec::new();
        for (lane, state) in (0..).zip(&self.lanes.0) {
            if state.packets.is_empty() && state.request_pointer == 0 && state.grant_pointer == 0 {
                continue;
            }
            saved.push(SavedLane {
                place: place(lane),
                packets: state.packets.iter().copied().collect(),
                flits: state.flits,
                copied: state.copied,
                sent: state.sent,
                stage: match state.stage {
                    Stage::Unrouted => SavedStage::Unrouted,
                    Stage::Routed => SavedStage::Routed { link: state.target },
                    Stage::Holding => SavedStage::Holding(place(state.target)),
                },
                last_requested: last_winner(state.request_pointer),
                last_granted: last_winner(state.grant_pointer),
            });
        }
        saved
    }

    /// The packets keep the slab's numbers for now.
    fn save_flows(&self) -> Vec<SavedFlow> {
        let save = |(from, to, flow): (u32, u32, &Flow)| SavedFlow {
            from,
            to,
            flow: flow.clone(),
        };
        self.flows.iter().map(save).collect()
    }

    fn save_channels(&self) -> Vec<SavedChannel> {
        let mut saved = Vec::new();
        for (channel, state) in (0..).zip(&self.channels.0) {
            if state.carried > 0 || state.vc_pointer > 0 || state.input_pointer > 0 {
                saved.push(SavedChannel {
                    channel,
                    vc_pointer: state.vc_pointer,
                    output_pointer: state.output_pointer,
                    input_pointer: state.input_pointer,
                    busy_for: state.free_at.saturating_sub(self.now) as u32,
                    carried: state.carried,
                });
            }
        }
        saved
    }

    fn save_in_flight(&self, in_flight: impl Iterator<Item = InFlight>) -> Vec<SavedInFlight> {
        let mut sorted: Vec<InFlight> = in_flight.collect();
        sorted.sort_unstable();
        let save = |InFlight { due, lane }| SavedInFlight {
            wait: (due - self.now) as u32,
            place: self.numbering.place(lane),
        };
        sorted.into_iter().map(save).collect()
    }
}

/// Numbers the packets afresh, in the order of their first mention. Returns their old numbers.
fn renumber<'a>(mentions: impl Iterator<Item = &'a mut u32>) -> Vec<u32> {
    let mut old_numbers = Vec::new();
    let mut new_numbers = FxHashMap::default();
    for packet in mentions {
        *packet = *new_numbers.entry(*packet).or_insert_with(|| {
            old_numbers.push(*packet);
            old_numbers.len() as u32 - 1
        });
    }
    old_numbers
}
