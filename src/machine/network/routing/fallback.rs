//! The ways in which an accepted network may do less than its settings ask. Users get a warning.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fallback {
    /// Adaptive routing was asked for, but the topology has one way between two nodes.
    NoChoiceOfWay,
    /// Adaptive routing would need this many virtual channels.
    ObliviousRouting { needed_vcs: u32 },
    /// Keeping requests and replies apart would need this many virtual channels.
    SharedChannels { needed_vcs: u32 },
    /// Some failed link could get no detour.
    UpDownRoutes,
}

impl fmt::Display for Fallback {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Fallback::NoChoiceOfWay => write!(
                out,
                "adaptive routing changes nothing here, because this topology offers no choice of \
                 way"
            ),
            Fallback::ObliviousRouting { needed_vcs } => write!(
                out,
                "routing is oblivious, because adaptive routing needs {needed_vcs} virtual \
                 channels on this network"
            ),
            Fallback::SharedChannels { needed_vcs } => write!(
                out,
                "requests and replies share virtual channels, because keeping them apart needs \
                 {needed_vcs} on this network"
            ),
            Fallback::UpDownRoutes => write!(
                out,
                "all routes are up*/down*, which is slow, because there are too few virtual \
                 channels for a detour round each failed link"
            ),
        }
    }
}
