//! The vector engine, which steps all the operators of a circuit side by side.
//!
//! The interpreter spends most of its time on asking whether one operator can fire, and the host
//! cannot predict the answers. This engine keeps the timing apart from the values. Tokens and free
//! slots are bytes, so a few vector instructions decide for 64 of them. The values come from
//! generated code that has no branch on which operators fire.
//!
//! It steps every cycle by the same rules, and leaves exactly the state that the interpreter would.
//! Each module uses only those above it:
//!
//! | module | holds |
//! | --- | --- |
//! | `simd`, `gather`, `shortlist` | the host's vector instructions, and work without branches |
//! | `values`, `net`, `timetable` | the words of the tokens, their counts, and what is due later |
//! | `layout`, `fields` | where each unit and channel lies in those |
//! | `streams`, `workspace`, `issue` | all that a firing changes, and the firings that use a port |
//! | `actions`, `plans`, `choosing` | the cases of each unit's rule, and which one it follows |
//! | `alone`, `firings` | the values of a cycle's firings |
//! | `replies`, `grants` | the way from the ports and the tiles' interfaces into the channels |
//! | `loop_tally`, `port_tally`, `tally` | the counts for a profile |
//! | `cycle` | the loop over cycles |
//! | `transfer` | the way from a live circuit, and back |

mod actions;
mod alone;
mod choosing;
mod cycle;
mod fields;
mod firings;
mod gather;
mod grants;
mod issue;
mod layout;
mod loop_tally;
mod net;
mod plans;
mod port_tally;
mod replies;
mod shortlist;
mod simd;
mod streams;
mod tally;
mod timetable;
mod transfer;
mod values;
mod workspace;

use actions::Actions;
use choosing::Chosen;
use cycle::Running;
use grants::Grants;
use layout::Layout;
use net::Net;
use plans::Plans;
use replies::Outlet;
pub use simd::Host;
use streams::Streams;
use tally::Tally;
use timetable::Timetable;
pub use transfer::ChannelsDiffer;
use transfer::Transfer;
use values::Values;
use workspace::Workspace;

use super::live::LiveCircuit;
use super::profile::{Firing, Ledger};

/// It points to the units that it was made for, and must be dropped with them.
pub struct VectorEngine {
    host: Host,
    layout: Layout,
    plans: Plans,
    actions: Actions,
    outlets: Vec<Outlet>,
    streams: Streams,
    grants: Option<Grants>,
    net: Net,
    values: Values,
    timetable: Timetable,
    chosen: Chosen,
}

/// What the engine has done in a span.
#[derive(Clone, Copy)]
pub struct VectorSpan {
    pub firings: u64,
    pub accesses: u64,
    /// An estimate of its cost, in steps of one block for one cycle.
    pub block_steps: u64,
}

impl VectorEngine {
    /// Returns `None` if a channel or a port holds more than 255 entries, or a delay is very long.
    pub fn new(live: &LiveCircuit, host: Host) -> Option<VectorEngine> {
        let (layout, net, mut values) = fields::lay_out(live, host.window_words())?;
        let mut actions = Actions::new(&layout);
        let plans = Plans::new(&layout, &mut values, &mut actions);
        let has_grants = layout.has_few_ports && !layout.port_units.is_empty();
        Some(VectorEngine {
            streams: Streams::new(&layout, &live.shared.ports, &mut values),
            grants: has_grants
                .then(|| Grants::new(&layout, &live.shared.memory, host.window_words())),
            host,
            outlets: Outlet::of_each_port(&layout, &mut values),
            timetable: Timetable::new(layout.port_units.len()),
            chosen: Chosen::new(&plans),
            layout,
            plans,
            actions,
            net,
            values,
        })
    }

    /// Chooses whether a block's actions are compiled almost at once, or only when that has paid.
    pub fn set_eager(&mut self, is_eager: bool) {
        self.actions.is_eager = is_eager;
    }

    /// Runs the cycles before `until`. It stops sooner after a fault, and before any cycle that the
    /// run might not come to. No unit is scheduled afterwards. If it fails, it has run no cycle.
    ///
    /// The circuit must have no jitter and no unopened channel.
    pub fn run(
        &mut self,
        live: &mut LiveCircuit,
        until: u64,
    ) -> Result<VectorSpan, ChannelsDiffer> {
        let (span, _) = self.run_with(live, until, None, 0)?;
        Ok(span)
    }

    /// As [`VectorEngine::run`], and counts the cycles in `ledger`. Returns the firings of the last
    /// `kept_cycles` of them.
    pub fn run_counting(
        &mut self,
        live: &mut LiveCircuit,
        until: u64,
        ledger: Ledger,
        kept_cycles: usize,
    ) -> Result<Vec<Vec<Firing>>, ChannelsDiffer> {
        let (_, kept) = self.run_with(live, until, Some(ledger), kept_cycles)?;
        Ok(kept)
    }

    fn run_with(
        &mut self,
        live: &mut LiveCircuit,
        until: u64,
        ledger: Option<Ledger>,
        kept_cycles: usize,
    ) -> Result<(VectorSpan, Vec<Vec<Firing>>), ChannelsDiffer> {
        live.shared.stop_at = until.min(live.shared.deadline);
        let accesses_before = live.shared.memory.accesses;
        self.transfer(live.cycle).take_in(live)?;
        if let Some(grants) = &mut self.grants {
            grants.take_in(&live.shared.memory);
        }
        let workspace = Workspace {
            layout: &self.layout,
            net: &mut self.net,
            values: &mut self.values,
            streams: &mut self.streams,
            shared: &mut live.shared,
            now: live.cycle,
            firings: 0,
        };
        let tally =
            ledger.map(|it| Tally::new(it, &workspace, &self.plans, live.loaded_at, kept_cycles));
        let mut running = Running {
            workspace,
            tally,
            plans: &self.plans,
            chosen: &mut self.chosen,
            timetable: &mut self.timetable,
            outlets: &self.outlets,
            grants: self.grants.as_mut(),
            interfaces: live.interfaces.as_deref_mut(),
            loaded_at: live.loaded_at,
            configured_at: live.configured_at,
            actions: &mut self.actions,
            block_steps: 0,
        };
        let span = VectorSpan {
            firings: self.host.run(&mut running),
            accesses: running.workspace.shared.memory.accesses - accesses_before,
            block_steps: running.block_steps,
        };
        live.firings += span.firings;
        let Running {
            workspace, tally, ..
        } = running;
        let kept = tally.map(|tally| tally.finish(&workspace, &self.plans));
        if workspace.now > live.cycle {
            live.cycle = workspace.now;
            // The engine forgets when each token arrived, but the run has come this far.
            live.shared.busy_until = live.shared.busy_until.max(live.cycle);
        }
        if let Some(grants) = &self.grants {
            grants.give_back(&mut live.shared.memory);
        }
        self.transfer(live.cycle).give_back(live);
        Ok((span, kept.unwrap_or_default()))
    }

    fn transfer(&mut self, now: u64) -> Transfer<'_> {
        Transfer {
            layout: &self.layout,
            net: &mut self.net,
            values: &mut self.values,
            timetable: &mut self.timetable,
            streams: &mut self.streams,
            now,
        }
    }
}
