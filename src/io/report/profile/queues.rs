//! Sums up what the load-store queues of a loop did, and says whether they limit it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::measured::{MeasuredLoop, is_at_least_half};
use crate::machine::graph::Node;
use crate::machine::operator::MemoryKind::{QueuedLoad, QueuedStore};
use crate::sim::host::{Usage, Waits};

/// The figures of all the queues of one loop of the source.
#[derive(Default)]
pub struct QueueFigures {
    queues: u64,
    loads: u64,
    stores: u64,
    given_up: u64,
    forwarded: u64,
    for_address: Waits,
    for_value: Waits,
    for_entry: Waits,
}

impl QueueFigures {
    /// Returns `None` unless one of the loop's copies has a queue.
    pub fn of<'a>(copies: impl Iterator<Item = MeasuredLoop<'a>>) -> Option<QueueFigures> {
        let mut figures: Option<QueueFigures> = None;
        for copy in copies {
            for &node in copy.members {
                let kind = copy.operator(node).request().map(|access| access.kind);
                let Some(kind @ (QueuedLoad(place) | QueuedStore(place))) = kind else {
                    continue;
                };
                let figures = figures.get_or_insert_default();
                let usage = &copy.usage(node).queued;
                figures.queues += u64::from(place.position == 0);
                if kind.writes() {
                    figures.stores += usage.accesses;
                } else {
                    figures.loads += usage.accesses;
                }
                figures.given_up += usage.given_up;
                figures.forwarded += usage.forwarded;
                figures.for_address.add(usage.for_address);
                figures.for_value.add(usage.for_value);
                figures.for_entry.add(usage.for_entry);
            }
        }
        figures
    }

    pub fn lines(&self) -> Vec<String> {
        let cycles = |waits: Waits| format!("({} cycles)", waits.cycles);
        vec![
            format!(
                "{} load-store queue(s): {} loads, {} stores, {} accesses given up",
                self.queues, self.loads, self.stores, self.given_up
            ),
            format!(
                "{} loads waited for a store's address {}, and {} for its value {}",
                self.for_address.accesses,
                cycles(self.for_address),
                self.for_value.accesses,
                cycles(self.for_value)
            ),
            format!(
                "{} loads took a store's value, and {} accesses found the queue full {}",
                self.forwarded,
                self.for_entry.accesses,
                cycles(self.for_entry)
            ),
        ]
    }

    pub fn to_json(&self) -> Value {
        let waits = |waits: Waits| json!({"accesses": waits.accesses, "cycles": waits.cycles});
        json!({
            "queues": self.queues,
            "loads": self.loads,
            "stores": self.stores,
            "given_up": self.given_up,
            "forwarded": self.forwarded,
            "waited_for_address": waits(self.for_address),
            "waited_for_value": waits(self.for_value),
            "found_full": waits(self.for_entry),
        })
    }
}

pub fn cycles_waiting_for_stores(usage: &Usage) -> u64 {
    usage.queued.for_address.cycles + usage.queued.for_value.cycles
}

pub fn cycles_waiting_for_entry(usage: &Usage) -> u64 {
    usage.queued.for_entry.cycles
}

/// Returns the limit of a loop in which `load` has lost most by waiting for stores.
pub fn describe_wait_for_stores(measured: MeasuredLoop, load: Node) -> String {
    let usage = &measured.usage(load).queued;
    let (waits, awaited) = if is_at_least_half(
        usage.for_value.cycles,
        cycles_waiting_for_stores(measured.usage(load)),
    ) {
        (
            usage.for_value,
            "the values of earlier stores to the same element",
        )
    } else {
        (usage.for_address, "the addresses of earlier stores")
    };
    let name = measured.name(load);
    format!(
        "the load-store queue: {name} waited {} cycles for {awaited}",
        waits.cycles
    )
}

/// Returns the limit of a loop in which `access` has lost most by finding its queue full.
pub fn describe_wait_for_entry(measured: MeasuredLoop, access: Node) -> String {
    format!(
        "the load-store queue: {} waited {} cycles for one of its {} entries (see \
         `load_store_queues.entries`)",
        measured.name(access),
        cycles_waiting_for_entry(measured.usage(access)),
        measured.circuit.fabric.load_store_queues.entries
    )
}

/// Returns the limit of a loop in which some queue lets a store go in three cycles of four.
pub fn store_rate_limit(measured: MeasuredLoop) -> Option<String> {
    let mut stores_of_queue: BTreeMap<u8, u64> = BTreeMap::new();
    for &node in measured.members {
        if let Some(QueuedStore(place)) = measured.operator(node).request().map(|it| it.kind) {
            *stores_of_queue.entry(place.queue).or_default() +=
                measured.usage(node).queued.accesses;
        }
    }
    let stores = stores_of_queue.into_values().max()?;
    let is_busy = stores > measured.most_firings() && 4 * stores >= 3 * measured.working_cycles();
    is_busy.then(|| format!("the load-store queue: its {stores} stores go one at a time"))
}
