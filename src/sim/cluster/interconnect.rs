//! The state of the whole interconnect: building it, storing it, and what the host asks of it.

use serde::{Deserialize, Serialize};

use super::collectives::Inboxes;
use super::event_queue::{EventQueue, Origin};
use super::interface::Interface;
use super::messages::{Call, Effect, Event};
use super::model::{END_OF_TIME, Model};
use super::shape::{Collectives, Shape};
use super::transport::{StoredTransport, Transport};
use crate::base::value::Misuse;
use crate::machine::fabric::Fabric;
use crate::machine::network::{Recorder, SavedCongestion, Usage};

pub struct Interconnect {
    pub(super) model: Model,
    pub(super) transport: Transport,
    pub(super) state: State,
    pub(super) inboxes: Inboxes,
}

/// All that changes, apart from the transport and the inboxes. Snapshots hold these fields in this
/// order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct State {
    pub interfaces: Vec<Interface>,
    pub events: EventQueue<Event>,
    pub effects: EventQueue<Effect>,
    /// How many messages have started, which is also the next one's number.
    pub messages: u64,
    /// How many bytes those messages have.
    pub bytes: u64,
    /// The cycle after the last one in which anything happened.
    pub busy_until: u64,
}

/// An interconnect as a snapshot holds it, with its fields in this order.
#[derive(Serialize, Deserialize)]
pub struct Stored {
    shape: Shape,
    state: State,
    transport: StoredTransport,
}

impl Stored {
    /// Returns the state of congestion control, if the cluster has it. It is not serialised with
    /// the rest, so a snapshot holds it in a section of its own.
    pub fn congestion_state(&self) -> Option<&SavedCongestion> {
        self.transport.congestion_state()
    }

    pub fn set_congestion_state(&mut self, state: SavedCongestion) {
        self.shape.congestion_control = true;
        self.transport.set_congestion_state(state);
    }
}

/// What a snapshot holds of the collectives, with its fields in this order. The default stands in
/// for it in a snapshot of `flat_collectives`.
#[derive(Default, Serialize, Deserialize)]
pub struct StoredCollectives {
    run_by: Collectives,
    inboxes: Inboxes,
}

/// What the interconnect has carried.
pub struct Traffic {
    pub messages: u64,
    pub bytes: u64,
    pub network: Usage,
}

impl State {
    pub fn note_activity(&mut self, time: u64) {
        self.busy_until = self.busy_until.max(time + 1);
    }
}

impl Interconnect {
    pub fn new(fabric: &Fabric, shape: Shape) -> Result<Interconnect, String> {
        let model = Model::new(fabric, shape)?;
        let state = State {
            interfaces: vec![Interface::default(); model.shape.nodes as usize],
            events: EventQueue::new(),
            effects: EventQueue::new(),
            messages: 0,
            bytes: 0,
            busy_until: 0,
        };
        Ok(Interconnect {
            transport: Transport::new(&model)?,
            model,
            state,
            inboxes: Inboxes::default(),
        })
    }

    pub fn store(&self) -> Stored {
        Stored {
            shape: self.model.shape.clone(),
            state: self.state.clone(),
            transport: self.transport.store(),
        }
    }

    pub fn store_collectives(&self) -> StoredCollectives {
        StoredCollectives {
            run_by: self.model.shape.collectives,
            inboxes: self.inboxes.clone(),
        }
    }

    /// Rebuilds an interconnect that was stored at the time `now`.
    pub fn restore(
        fabric: &Fabric,
        stored: Stored,
        collectives: StoredCollectives,
        now: u64,
    ) -> Result<Interconnect, String> {
        let shape = Shape {
            collectives: collectives.run_by,
            ..stored.shape
        };
        let model = Model::new(fabric, shape)?;
        let state = stored.state;
        let suits_the_time = now <= END_OF_TIME
            && state.busy_until <= now
            && state.events.is_all_to_come(now)
            && state.effects.is_all_to_come(now);
        if !suits_the_time || state.interfaces.len() != model.shape.nodes as usize {
            return Err("its interconnect does not suit its cluster".to_owned());
        }
        let mut interconnect = Interconnect {
            transport: Transport::restore(&model, stored.transport, now)?,
            model,
            state,
            inboxes: collectives.inboxes,
        };
        interconnect.migrate_noted_arrivals(now);
        Ok(interconnect)
    }

    pub fn shape(&self) -> &Shape {
        &self.model.shape
    }

    /// Returns the fewest cycles between a cause and its effect on a node.
    pub fn lookahead(&self) -> u64 {
        self.model.interface_delay
    }

    /// Returns the cycle after the last one in which anything happened.
    pub fn busy_until(&self) -> u64 {
        self.state.busy_until
    }

    pub fn traffic(&self) -> Traffic {
        Traffic {
            messages: self.state.messages,
            bytes: self.state.bytes,
            network: self.transport.usage(),
        }
    }

    /// Returns the recorder of the packets between nodes. Its cycles are the network's own.
    pub fn recorder(&mut self) -> &mut Recorder {
        &mut self.transport.recorder
    }

    /// Returns the next cycle in which anything happens, or `None` if the interconnect is idle.
    pub fn next_time(&self) -> Option<u64> {
        let times = [
            self.state.events.next_time(),
            self.state.effects.next_time(),
            self.transport.next_time(&self.model),
        ];
        times.into_iter().flatten().min()
    }

    /// Takes a call that a node made at `time`. If the host has found the call to be wrong, its
    /// operator raises an exception.
    pub fn submit(&mut self, node: u32, time: u64, call: Call, verdict: Result<(), Misuse>) {
        let State {
            events, effects, ..
        } = &mut self.state;
        match verdict {
            Ok(()) => events.schedule(time, node, Origin::Fabric, Event::Call(call)),
            Err(misuse) => {
                let operator = call.operator;
                let raise = Effect::Raise { operator, misuse };
                let raised_at = time + self.model.interface_delay;
                effects.schedule(raised_at, node, Origin::Fabric, raise);
            }
        }
    }

    /// Returns the collective at which a node waits for the others, if it does.
    pub fn collective_of(&self, node: u32) -> Option<Call> {
        let call = self.state.interfaces[node as usize].oldest_blocking_call()?;
        call.exchange().is_collective().then_some(call)
    }

    /// Takes the node's buffer from its interface at `time`, unless that happens sooner already.
    pub fn revoke(&mut self, node: u32, time: u64) {
        let revoked_at = &mut self.state.interfaces[node as usize].revoked_at;
        *revoked_at = Some(revoked_at.unwrap_or(time).min(time));
    }

    pub fn revoked_at(&self, node: u32) -> Option<u64> {
        self.state.interfaces[node as usize].revoked_at
    }
}
