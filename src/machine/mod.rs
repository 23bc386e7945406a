//! What the hardware is, as plain data.
//!
//! An `operator` is what one processing element (PE) does. A `fabric` is a grid of PEs. A `graph`
//! joins operators by channels, and a `config` places a graph on a fabric. The `network` carries
//! packets between the tiles of a fabric and between the nodes of a cluster.

pub mod config;
pub mod fabric;
pub mod graph;
pub mod network;
pub mod operator;
