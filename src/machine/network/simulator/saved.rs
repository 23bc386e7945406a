//! A network between two cycles, in the form that snapshots hold. The order of the fields and the
//! variants here is a file format, and must not change.
//!
//! The form says where the packets and the flits are. It leaves out all that follows from that,
//! such as credits and work lists, so those cannot disagree with it. `save` writes the form and
//! `restore` reads it.

use serde::{Deserialize, Serialize};

use super::flows::Flow;
use super::numbering::Place;
use super::packets::{Header, Mark};
use super::state::Totals;
use crate::machine::network::topology::MAX_NODES;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved<P> {
    pub(super) cycle: u64,
    pub(super) random: u64,
    pub(super) totals: Totals,
    /// In the order in which `lanes`, and then the flows of `congestion`, first mention them.
    pub(super) packets: Vec<SavedPacket<P>>,
    /// Only the lanes that have ever been used.
    pub(super) lanes: Vec<SavedLane>,
    /// Only the channels that have ever been used.
    pub(super) channels: Vec<SavedChannel>,
    /// The soonest first.
    pub(super) flits_in_flight: Vec<SavedInFlight>,
    /// The soonest first.
    pub(super) credits_in_flight: Vec<SavedInFlight>,
    /// A file holds this apart from the rest.
    #[serde(skip)]
    pub(super) congestion: Option<SavedCongestion>,
}

/// The state of congestion control. A network without it has none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedCongestion {
    /// In the order of `Saved::packets`.
    pub(super) marks: Vec<Mark>,
    /// For each link.
    pub(super) pressures: Vec<u8>,
    pub(super) flows: Vec<SavedFlow>,
    pub(super) skipped_cycles: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedFlow {
    pub from: u32,
    pub to: u32,
    /// Its packets are indices into `Saved::packets`.
    pub flow: Flow,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedPacket<P> {
    pub header: Header,
    pub payload: P,
}

/// The fields that have no comment are those of `Lane`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedLane {
    pub place: Place,
    /// Indices into `Saved::packets`.
    pub packets: Vec<u32>,
    pub flits: u32,
    pub copied: u32,
    pub sent: u32,
    pub stage: SavedStage,
    /// The lane just before `Lane::request_pointer`.
    pub last_requested: Option<Place>,
    /// The lane just before `Lane::grant_pointer`.
    pub last_granted: Option<Place>,
}

/// A lane's `Stage`, with its target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SavedStage {
    Unrouted,
    Routed { link: u32 },
    Holding(Place),
}

/// The fields that have no comment are those of `Channel`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedChannel {
    /// The channel's number.
    pub channel: u32,
    pub vc_pointer: u32,
    pub output_pointer: u32,
    pub input_pointer: u32,
    /// The cycles until the link can take another flit.
    pub busy_for: u32,
    pub carried: u64,
}

/// A flit or a credit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedInFlight {
    /// The cycles until it arrives.
    pub wait: u32,
    /// The lane that it is for.
    pub place: Place,
}

impl<P> Saved<P> {
    pub fn congestion(&self) -> Option<&SavedCongestion> {
        self.congestion.as_ref()
    }

    pub fn set_congestion(&mut self, congestion: SavedCongestion) {
        self.congestion = Some(congestion);
    }

    /// Returns each delivery that is still to come, as the node and the payload.
    pub fn packets(&self) -> impl Iterator<Item = (u32, &P)> {
        let marks = self.congestion.as_ref().map_or(&[][..], |it| &it.marks);
        let numbered = self.packets.iter().enumerate();
        let delivered =
            numbered.filter(|&(index, _)| marks.get(index) != Some(&Mark::Notification));
        delivered.flat_map(|(_, packet)| {
            // `restore` would refuse a damaged range. The bound keeps one from taking long here.
            let nodes = packet.header.address.to.clone().take(MAX_NODES as usize);
            nodes.map(move |node| (node, &packet.payload))
        })
    }
}

/// Returns the error for a saved network that has this problem.
pub fn damaged(problem: &str) -> String {
    format!("the saved network is damaged: {problem}")
}

pub fn ensure(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(damaged(problem)) }
}
