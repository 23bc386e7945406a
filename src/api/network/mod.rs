//! The packet network simulator behind `csa net`. It moves packets flit by flit, with buffers,
//! credits and arbitration, and needs no program or fabric.
//!
//! A [`Network`] describes a topology, its routers and its links, and answers five questions:
//!
//! | method | question | command |
//! | --- | --- | --- |
//! | [`Network::measures`] | How large is it, and how far apart are its nodes? | `csa net info` |
//! | [`Network::route`] | Which way does a packet go? | `csa net route` |
//! | [`Network::send`] | How long does one message take? | `csa net send` |
//! | [`Network::load`] | How much traffic does it carry? | `csa net load` |
//! | [`Network::replay`] | How long do the packets of a trace take? | `csa net replay` |
//!
//! ```
//! use csa::network::{Network, Workload};
//!
//! let mesh = Network::new("mesh:4x4")?.link_gbit_per_s(8.0).hop_ns(10.0);
//! assert_eq!(mesh.measures()?.diameter, 6);
//! assert_eq!(mesh.route(0, 9)?.routers, [0, 1, 5, 9]);
//! // Three hops of 10 ns, and 100 bytes at one byte a nanosecond.
//! assert_eq!(mesh.send(0, 9, 100)?.latency_ns, 130.0);
//! assert!(!mesh.load(&Workload::default(), 0.05)?.is_saturated());
//! # Ok::<(), csa::Error>(())
//! ```
//!
//! Each answer starts from an idle network, and is the same on every computer. Every error has the
//! code `bad-network`, except those from reading a file. Settings that could deadlock are an error.

// `Network` is a thin wrapper of `Description`. The command line uses `Description` itself, because
// it needs errors as diagnostics, and has options that may be absent.
mod builder;
mod description;
mod load;
mod message;
mod replay;
mod topology;
mod transfer;

pub use builder::Network;
pub use load::Workload;
pub use message::Delivery;

pub use crate::machine::network::{
    LoadPoint, Measures, Replay, Route, Router, Routing, Switching, TracedPacket, Traffic,
    Utilisation,
};

pub(crate) use description::{Description, RouterOptions, warnings_about};
pub(crate) use load::LoadTest;
pub(crate) use replay::ReplayTest;
pub(crate) use topology::{bad_network, find_machine, machine_topology, read_topology};
pub(crate) use transfer::{MAX_TRANSFER_NODES, TransferTest};

pub(crate) use crate::machine::network::{Edge, Topology};
