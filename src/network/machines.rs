//! The data rates of real links, and the shapes and timing of real machines.

use super::look_up;

/// Gbit/s.
const LINKS: [(&str, f64); 13] = [
    ("ethernet-10m", 0.01),
    ("ethernet-100m", 0.1),
    ("ethernet-1g", 1.0),
    ("ethernet-10g", 10.0),
    ("ethernet-40g", 40.0),
    ("ethernet-100g", 100.0),
    ("fddi", 0.1),
    ("token-ring", 1.0),
    ("myrinet-2000", 2.0),
    ("myri-10g", 10.0),
    ("qsnet", 3.6),
    ("qsnet2", 8.0),
    ("sci", 20.0),
];

/// Gbit/s on one lane, after encoding.
const INFINIBAND: [(&str, f64); 7] =
    [("sdr", 2.0), ("ddr", 4.0), ("qdr", 8.0), ("fdr", 13.64), ("edr", 25.0), ("hdr", 50.0), ("ndr", 100.0)];

/// In Gbit/s.
pub fn link_rate(name: &str) -> Result<f64, String> {
    let widths = |(speed, rate): (&'static str, f64)| {
        [1, 4, 8, 12].map(|lanes| (format!("infiniband-{speed}-{lanes}x"), rate * f64::from(lanes)))
    };
    let infiniband: Vec<(String, f64)> = INFINIBAND.into_iter().flat_map(widths).collect();
    let all: Vec<(&str, f64)> =
        LINKS.into_iter().chain(infiniband.iter().map(|(name, rate)| (&**name, *rate))).collect();
    look_up("link", name, &all)
}
