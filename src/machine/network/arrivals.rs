//! Sums up the packets that have arrived, for the means that a load and a replay report.

use super::simulator::Header;

#[derive(Default)]
pub struct Arrivals {
    pub packets: u64,
    latency: u64,
    source_latency: u64,
    hops: u64,
}

impl Arrivals {
    /// Counts a packet whose tail arrives in the cycle `now`.
    pub fn add(&mut self, header: &Header, now: u64) {
        self.packets += 1;
        self.latency += now - header.created;
        self.source_latency += header.departed - header.created;
        self.hops += u64::from(header.hops);
    }

    pub fn mean_latency(&self) -> Option<f64> {
        self.mean(self.latency)
    }

    pub fn mean_source_latency(&self) -> Option<f64> {
        self.mean(self.source_latency)
    }

    pub fn mean_hops(&self) -> Option<f64> {
        self.mean(self.hops)
    }

    /// Returns `None` if no packet has arrived.
    fn mean(&self, sum: u64) -> Option<f64> {
        (self.packets > 0).then(|| sum as f64 / self.packets as f64)
    }
}
