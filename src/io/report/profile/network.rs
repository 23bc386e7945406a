//! What the network between the tiles carried, over the whole run.

use std::cmp::Reverse;

use serde_json::{Value, json};

use crate::machine::network::Usage;
use crate::sim::host::Context;

const LINKS_SHOWN: usize = 5;

pub struct NetworkUse {
    /// Its topology and switching.
    pub name: String,
    pub tiles_used: usize,
    pub tiles: u32,
    /// The channels between tiles.
    pub channels: usize,
    pub packets: u64,
    pub flits: u64,
    /// Mean cycles from a packet's creation to its arrival, and those of them that it waited at its source.
    pub latency: f64,
    pub queueing: f64,
    /// The busiest, each with the share of the cycles in which it carried a flit.
    pub links: Vec<(String, f64)>,
}

impl NetworkUse {
    pub fn of(context: &Context) -> Option<NetworkUse> {
        let Usage {
            packets,
            flits,
            latency_sum,
            queueing_sum,
            mut links,
            ..
        } = context.network_usage()?;
        let (circuit, settings) = (
            context.circuit(),
            context.circuit().fabric.network_settings().ok()?,
        );
        links.retain(|link| link.flits > 0);
        links.sort_by_key(|link| Reverse(link.flits));
        links.truncate(LINKS_SHOWN);
        let mean = |sum: u64| sum as f64 / packets.max(1) as f64;
        Some(NetworkUse {
            name: format!("{}, {}", settings.topology, settings.switching),
            tiles_used: circuit.tiles_in_use(),
            tiles: circuit.fabric.tile_count(),
            channels: circuit.crossing_channels(),
            packets,
            flits,
            latency: mean(latency_sum),
            queueing: mean(queueing_sum),
            links: links
                .into_iter()
                .map(|link| (link.name, link.flits as f64 / context.cycle() as f64))
                .collect(),
        })
    }

    pub fn to_json(&self) -> Value {
        let links: Vec<Value> = self
            .links
            .iter()
            .map(|(name, busy)| json!({"link": name, "busy": busy}))
            .collect();
        json!({
            "name": self.name, "tiles": {"used": self.tiles_used, "present": self.tiles}, "channels": self.channels,
            "packets": self.packets, "flits": self.flits, "latency": self.latency, "queueing": self.queueing,
            "busiest_links": links,
        })
    }

    pub fn lines(&self) -> Vec<String> {
        let NetworkUse {
            name,
            tiles_used,
            tiles,
            channels,
            packets,
            flits,
            latency,
            queueing,
            ..
        } = self;
        let links: Vec<String> = self
            .links
            .iter()
            .map(|(name, busy)| format!("{name} {:.0}%", 100.0 * busy))
            .collect();
        let mut lines = vec![
            format!(
                "  network ({name}): {tiles_used} of {tiles} tiles, with {channels} channel(s) between them"
            ),
            format!(
                "    {packets} packets of {flits} flits took {latency:.1} cycles each, {queueing:.1} at the source"
            ),
        ];
        lines.extend(
            (!links.is_empty()).then(|| format!("    busiest links: {}", links.join(", "))),
        );
        let is_saturated = 2.0 * queueing > *latency;
        lines.extend(is_saturated.then(|| {
            "    it is saturated: the tiles send more than it can take from them".to_owned()
        }));
        lines
    }
}
