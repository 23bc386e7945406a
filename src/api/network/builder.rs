//! The library's handle on a network: it collects the options, and turns diagnostics into errors.

use std::ops::Range;
use std::path::Path;

use super::description::Description;
use super::load::{LoadTest, Workload};
use super::message::Delivery;
use super::replay::ReplayTest;
use super::topology::{find_machine, machine_topology, read_topology};
use crate::api::error::{Error, Warning};
use crate::machine::network::{Edge, LoadPoint, Measures, Route, Router, Routing, Switching};
use crate::machine::network::{Replay, TracedPacket};

/// A packet network: a topology, and the options of `csa net` for its routers and links.
///
/// Setting an option cannot fail. A wrong one is reported by the first method that depends on it.
///
/// ```
/// use csa::network::{Network, Switching};
///
/// let line = Network::new("line:8")?.link_gbit_per_s(0.16).hop_ns(250.0);
/// assert_eq!(line.send(0, 7, 20)?.latency_ns, 2750.0);
/// let storing = line.switching(Switching::StoreAndForward);
/// assert_eq!(storing.send(0, 7, 20)?.latency_ns, 8750.0);
///
/// let could_deadlock = Network::new("ring:8")?.virtual_channels(1);
/// assert_eq!(could_deadlock.send(0, 1, 20).unwrap_err().code(), "bad-network");
/// # Ok::<(), csa::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Network {
    description: Description,
}

impl Network {
    /// Describes a network of standard routers. The topology is any that `csa net` takes, such as
    /// `mesh:8x8`, `fat-tree:4^3`, `mesh:2x2/bus:4`, `edges:0-1,1-2` or `file:PATH`.
    pub fn new(topology: &str) -> Result<Network, Error> {
        let topology = read_topology(topology).map_err(Error::of)?;
        let description = Description::new(topology);
        Ok(Network { description })
    }

    /// Describes the network of a real machine, such as `t3d` or `cm5`, that has this many nodes.
    pub fn of_machine(name: &str, nodes: u32) -> Result<Network, Error> {
        let machine = find_machine(name).map_err(Error::of)?;
        let topology = machine_topology(&machine, nodes).map_err(Error::of)?;
        let mut description = Description::new(topology);
        description.machine = Some(machine);
        Ok(Network { description })
    }

    /// Sets when a packet may move on. Without a machine, the default is wormhole switching.
    pub fn switching(mut self, switching: Switching) -> Network {
        self.description.routers.switching = Some(switching);
        self
    }

    /// Sets the routers' pipeline. It has no effect with a machine or with [`Network::hop_ns`],
    /// which give a hop's time themselves.
    pub fn router(mut self, router: Router) -> Network {
        self.description.routers.router = Some(router);
        self
    }

    /// Sets how a packet chooses among equally short routes. The default is oblivious routing.
    pub fn routing(mut self, routing: Routing) -> Network {
        self.description.routers.routing = Some(routing);
        self
    }

    /// Lets switches mark the packets at congested ports, and senders slow those flows.
    pub fn congestion_control(mut self, is_on: bool) -> Network {
        self.description.routers.congestion_control = is_on;
        self
    }

    /// Sets the number of virtual channels on each link, from 1 to 32. The default is 4, unless a
    /// machine or a named link has its own.
    pub fn virtual_channels(mut self, count: u32) -> Network {
        self.description.routers.vcs = Some(count);
        self
    }

    /// Sets the capacity of each virtual channel's buffer. Without a machine, the default is 8
    /// flits, or a whole packet where one must fit.
    pub fn buffer_flits(mut self, flits: u32) -> Network {
        self.description.routers.buffer_flits = Some(flits);
        self
    }

    /// Gives each switch a queue for blocked packets that all of its inputs share, or none for 0.
    pub fn central_queue_flits(mut self, flits: u32) -> Network {
        self.description.routers.central_queue_flits = Some(flits);
        self
    }

    /// Uses a real link, such as `ethernet-10g`, `qsnet` or `infiniband-qdr-4x`.
    pub fn link(mut self, name: &str) -> Network {
        self.description.routers.link = Some(name.to_owned());
        self
    }

    /// Sets the links' data rate, in the place of a machine's or a named link's. The default is 8.
    pub fn link_gbit_per_s(mut self, rate: f64) -> Network {
        self.description.routers.gbit_per_s = Some(rate);
        self
    }

    /// Sets the time from one router to the next. Without a machine, the default is one flit's time
    /// for each cycle of the router's pipeline.
    pub fn hop_ns(mut self, time: f64) -> Network {
        self.description.routers.hop_ns = Some(time);
        self
    }

    /// Removes the link between two routers, which have the numbers that [`Route`] gives them. The
    /// routes that used it take a detour.
    pub fn fail_link(mut self, a: u32, b: u32) -> Network {
        self.description.failed_links.push(Edge::new(a, b));
        self
    }

    /// Sets the seed for traffic, and for the choice among equally short routes. The default is 0.
    pub fn seed(mut self, seed: u64) -> Network {
        self.description.seed = seed;
        self
    }

    /// Returns the number of nodes. They are numbered from 0.
    pub fn nodes(&self) -> u32 {
        self.description.nodes()
    }

    /// Returns the topology's name, in a form that [`Network::new`] takes and that needs no file.
    pub fn topology(&self) -> String {
        self.description.topology.to_string()
    }

    /// Says where the network does less than its options ask, such as for lack of virtual channels.
    pub fn warnings(&self) -> Vec<Warning> {
        Warning::all(self.description.warnings(), &Default::default())
    }

    /// Returns the network's size, distances and bisection.
    pub fn measures(&self) -> Result<Measures, Error> {
        self.description.measures().map_err(Error::of)
    }

    /// Returns the route of a packet from one node to another.
    pub fn route(&self, from: u32, to: u32) -> Result<Route, Error> {
        self.description.route(from, to).map_err(Error::of)
    }

    /// Times one message of at least one byte, from one node to another.
    pub fn send(&self, from: u32, to: u32, bytes: u64) -> Result<Delivery, Error> {
        self.description.check_node(to).map_err(Error::of)?;
        self.broadcast(from, to..to + 1, bytes)
    }

    /// Times one message to each node of a range. The switches of a tree copy it, and on other
    /// networks it goes to one node after another.
    pub fn broadcast(&self, from: u32, to: Range<u32>, bytes: u64) -> Result<Delivery, Error> {
        self.description.send(from, to, bytes).map_err(Error::of)
    }

    /// Measures latency and throughput while each node creates packets at random. `offered` is from
    /// 0 to 1, where 1 keeps a node's link full.
    pub fn load(&self, workload: &Workload, offered: f64) -> Result<LoadPoint, Error> {
        let test = LoadTest::new(&self.description, workload).map_err(Error::of)?;
        test.measure(offered).map_err(Error::of)
    }

    /// Creates each packet in its cycle, and simulates until all have arrived. The packets may be
    /// in any order.
    ///
    /// ```
    /// use csa::network::{Network, TracedPacket};
    ///
    /// // In cycle 100, node 0 sends four flits to node 3. They pass four routers.
    /// let replay = Network::new("line:4")?.replay(&[TracedPacket::new(100, 0, 3, 4)])?;
    /// assert_eq!(replay.latency, Some(25.0));
    /// assert_eq!(replay.cycles, 125);
    /// # Ok::<(), csa::Error>(())
    /// ```
    pub fn replay(&self, packets: &[TracedPacket]) -> Result<Replay, Error> {
        let test = ReplayTest::of_packets(&self.description, packets);
        test.and_then(ReplayTest::run).map_err(Error::of)
    }

    /// Replays a CSV file with the columns `cycle`, `source`, `destination` and `flits`, such as
    /// `csa run --trace-network` writes.
    pub fn replay_file(&self, path: impl AsRef<Path>) -> Result<Replay, Error> {
        let test = ReplayTest::of_file(&self.description, path.as_ref());
        test.and_then(ReplayTest::run).map_err(Error::of)
    }
}
