//! Sums up what the network between the tiles has carried.
//!
//! The network counts for itself, so these figures cover the whole run, observed or not.

use std::cmp::Reverse;

use serde_json::{Value, json};

use crate::machine::config::Circuit;
use crate::machine::network::{LevelUse, Usage};
use crate::sim::host::Context;

const LINKS_SHOWN: usize = 5;

pub struct NetworkUse {
    /// The network's topology and kind of switching.
    pub name: String,
    /// The most tiles that one phase uses.
    pub tiles_used: usize,
    pub tiles: u32,
    /// The number of channels whose ends are in different tiles, over all phases.
    pub channels: usize,
    pub packets: u64,
    pub flits: u64,
    /// The mean cycles from a packet's creation to its arrival.
    pub latency: f64,
    /// The part of `latency` that a packet waited at its source.
    pub queueing: f64,
    /// The busiest links, in descending order.
    pub links: Vec<LinkLoad>,
    /// The levels of a nested network, from the outside in.
    pub levels: Vec<LevelUse>,
}

pub struct LinkLoad {
    pub name: String,
    /// The share of the cycles in which the link carried a flit.
    pub busy: f64,
}

impl NetworkUse {
    /// Returns `None` for a run that has no network.
    pub fn of(context: &Context) -> Option<NetworkUse> {
        let usage = context.network_usage()?;
        let circuits = || context.executable().circuits();
        let circuit = context.circuit();
        let settings = circuit.fabric.network_settings().ok()?;
        let per_packet = |sum: u64| sum as f64 / usage.packets.max(1) as f64;
        Some(NetworkUse {
            name: format!("{}, {}", settings.topology, settings.switching),
            tiles_used: circuits().map(Circuit::tiles_in_use).max()?,
            tiles: circuit.fabric.tile_count(),
            channels: circuits().map(Circuit::crossing_channels).sum(),
            packets: usage.packets,
            flits: usage.flits,
            latency: per_packet(usage.latency_sum),
            queueing: per_packet(usage.queueing_sum),
            links: busiest_links(&usage, context.cycle()),
            levels: usage.levels,
        })
    }

    /// Returns whether packets spend more than half of their time waiting at their sources.
    fn is_saturated(&self) -> bool {
        2.0 * self.queueing > self.latency
    }

    pub fn to_json(&self) -> Value {
        let link = |link: &LinkLoad| json!({"link": link.name, "busy": link.busy});
        let level = |level: &LevelUse| {
            json!({
                "name": level.name,
                "flits": level.flits,
                "flit_hops": level.flit_hops,
            })
        };
        json!({
            "name": self.name,
            "tiles": {"used": self.tiles_used, "present": self.tiles},
            "channels": self.channels,
            "packets": self.packets,
            "flits": self.flits,
            "latency": self.latency,
            "queueing": self.queueing,
            "busiest_links": self.links.iter().map(link).collect::<Value>(),
            "levels": self.levels.iter().map(level).collect::<Value>(),
        })
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![
            format!(
                "  network ({}): {} of {} tiles, with {} channel(s) between them",
                self.name, self.tiles_used, self.tiles, self.channels
            ),
            format!(
                "    {} packets of {} flits took {:.1} cycles each, {:.1} at the source",
                self.packets, self.flits, self.latency, self.queueing
            ),
        ];
        for (number, level) in (1..).zip(&self.levels) {
            lines.push(format!(
                "    level {number}, {}: {} flits, which made {} hops in it",
                level.name, level.flits, level.flit_hops
            ));
        }
        if !self.links.is_empty() {
            let link = |link: &LinkLoad| format!("{} {:.0}%", link.name, 100.0 * link.busy);
            let links: Vec<String> = self.links.iter().map(link).collect();
            lines.push(format!("    busiest links: {}", links.join(", ")));
        }
        if self.is_saturated() {
            let warning = "    it is saturated: the tiles send more than it can take from them";
            lines.push(warning.to_owned());
        }
        lines
    }
}

fn busiest_links(usage: &Usage, cycles: u64) -> Vec<LinkLoad> {
    let mut used: Vec<_> = usage.links.iter().filter(|link| link.flits > 0).collect();
    used.sort_by_key(|link| Reverse(link.flits));
    let busiest = used.into_iter().take(LINKS_SHOWN);
    let loads = busiest.map(|link| LinkLoad {
        name: link.name.clone(),
        busy: link.flits as f64 / cycles as f64,
    });
    loads.collect()
}
