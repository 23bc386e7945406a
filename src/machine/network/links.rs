//! The table of real links, such as `ethernet-10g` and `infiniband-qdr-4x`. Both `csa net` and
//! clusters take all that they know of a link from here.

use super::names::look_up;

/// What a named link fixes about a network.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinkStandard {
    /// The data rate, after encoding.
    pub gbit_per_s: f64,
    /// The width of a flit, if the standard gives one.
    pub flit_bits: Option<u32>,
    /// The number of virtual channels, if the standard gives one.
    pub vcs: Option<u32>,
}

const fn rate_only(gbit_per_s: f64) -> LinkStandard {
    LinkStandard {
        gbit_per_s,
        flit_bits: None,
        vcs: None,
    }
}

const QSNET: LinkStandard = LinkStandard {
    gbit_per_s: 3.6,
    flit_bits: Some(16),
    vcs: Some(2),
};

const LINKS: [(&str, LinkStandard); 13] = [
    ("ethernet-10m", rate_only(0.01)),
    ("ethernet-100m", rate_only(0.1)),
    ("ethernet-1g", rate_only(1.0)),
    ("ethernet-10g", rate_only(10.0)),
    ("ethernet-40g", rate_only(40.0)),
    ("ethernet-100g", rate_only(100.0)),
    ("fddi", rate_only(0.1)),
    ("token-ring", rate_only(1.0)),
    ("myrinet-2000", rate_only(2.0)),
    ("myri-10g", rate_only(10.0)),
    ("qsnet", QSNET),
    ("qsnet2", rate_only(8.0)),
    ("sci", rate_only(20.0)),
];

/// InfiniBand's generations, each with the Gbit/s of one lane.
const INFINIBAND_GENERATIONS: [(&str, f64); 7] = [
    ("sdr", 2.0),
    ("ddr", 4.0),
    ("qdr", 8.0),
    ("fdr", 13.64),
    ("edr", 25.0),
    ("hdr", 50.0),
    ("ndr", 100.0),
];
const INFINIBAND_LANES: [u32; 4] = [1, 4, 8, 12];

impl LinkStandard {
    pub fn named(name: &str) -> Result<LinkStandard, String> {
        let mut infiniband = Vec::new();
        for (generation, lane_rate) in INFINIBAND_GENERATIONS {
            for lanes in INFINIBAND_LANES {
                let link = rate_only(lane_rate * f64::from(lanes));
                infiniband.push((format!("infiniband-{generation}-{lanes}x"), link));
            }
        }
        let mut table = LINKS.to_vec();
        table.extend(infiniband.iter().map(|(name, link)| (name.as_str(), *link)));
        look_up("link", name, &table)
    }
}
