//! The vector engine, which steps all the operators of a circuit side by side.
//!
//! The interpreter spends most of its time on asking whether one operator can fire, and the host
//! cannot predict the answers. This engine keeps the timing apart from the values. Tokens and free
//! slots are bytes, so a few vector instructions decide for 64 of them. Only the operators that do
//! fire then compute, in tight loops that are sorted by operation. It compiles nothing, and all
//! circuits share its code.
//!
//! It steps every cycle by the same rules, and leaves exactly the state that the interpreter would.
//! Each module uses only those above it:
//!
//! | module | holds |
//! | --- | --- |
//! | `simd`, `gather` | the host's vector instructions |
//! | `values`, `net`, `timetable` | the words of the tokens, their counts, and what is due later |
//! | `layout`, `fields` | where each unit and channel lies in those |
//! | `workspace`, `issue`, `kernels`, `rows` | the work of the firings |
//! | `plans`, `choosing`, `alone` | which case of its rule each unit follows |
//! | `replies` | the way from the ports and the tiles' interfaces into the channels |
//! | `cycle` | the loop over cycles |
//! | `transfer` | the way from a live circuit, and back |

mod alone;
mod choosing;
mod cycle;
mod fields;
mod gather;
mod grants;
mod issue;
mod kernels;
mod layout;
mod net;
mod plans;
mod replies;
mod rows;
mod simd;
mod streams;
mod timetable;
mod transfer;
mod values;
mod workspace;

use choosing::Chosen;
use cycle::Running;
use grants::Grants;
use layout::Layout;
use net::Net;
use plans::Plans;
use replies::Outlet;
pub use simd::Host;
use streams::Streams;
use timetable::Timetable;
pub use transfer::ChannelsDiffer;
use transfer::Transfer;
use values::Values;
use workspace::Workspace;

use super::live::LiveCircuit;

/// It points to the units that it was made for, and must be dropped with them.
pub struct VectorEngine {
    host: Host,
    layout: Layout,
    plans: Plans,
    outlets: Vec<Outlet>,
    streams: Streams,
    grants: Option<Grants>,
    net: Net,
    values: Values,
    timetable: Timetable,
    chosen: Chosen,
}

impl VectorEngine {
    /// Returns `None` if a channel or a port holds more than 255 entries, or a delay is very long.
    pub fn new(live: &LiveCircuit, host: Host) -> Option<VectorEngine> {
        let (layout, net, mut values) = fields::lay_out(live, host.window_words())?;
        let plans = Plans::new(&layout, &mut values, host.window_words());
        let has_grants = layout.has_few_ports && !layout.port_units.is_empty();
        Some(VectorEngine {
            streams: Streams::new(&layout, &live.shared.ports, &mut values),
            grants: has_grants
                .then(|| Grants::new(&layout, &live.shared.memory, host.window_words())),
            host,
            outlets: Outlet::of_each_port(&layout, &mut values),
            timetable: Timetable::new(layout.port_units.len()),
            chosen: Chosen::new(&plans, net.blocks.len()),
            layout,
            plans,
            net,
            values,
        })
    }

    /// Runs to `Shared::stop_at`. It stops sooner after a fault, or when nothing is left that could
    /// make a unit fire. No unit is scheduled afterwards. If it fails, it has run no cycle.
    ///
    /// The circuit must have no jitter, no fault and no unopened channel.
    pub fn run(&mut self, live: &mut LiveCircuit) -> Result<(), ChannelsDiffer> {
        self.transfer(live.cycle).take_in(live)?;
        if let Some(grants) = &mut self.grants {
            grants.take_in(&live.shared.memory);
        }
        let outcome = self.host.run(Running {
            workspace: Workspace {
                layout: &self.layout,
                net: &mut self.net,
                values: &mut self.values,
                streams: &mut self.streams,
                shared: &mut live.shared,
                now: live.cycle,
                firings: 0,
            },
            plans: &self.plans,
            chosen: &mut self.chosen,
            timetable: &mut self.timetable,
            outlets: &self.outlets,
            grants: self.grants.as_mut(),
            interfaces: live.interfaces.as_deref_mut(),
            loaded_at: live.loaded_at,
            configured_at: live.configured_at,
            awake_rows: Vec::new(),
        });
        if let Some(grants) = &self.grants {
            grants.give_back(&mut live.shared.memory);
        }
        live.cycle = outcome.cycle;
        live.firings += outcome.firings;
        self.transfer(live.cycle).give_back(live);
        Ok(())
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
