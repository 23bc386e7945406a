//! An assignment of vertices to parts, and what each move changes its cost by.
//!
//! The cost estimates the cycles that the network adds to an iteration of the hottest loop. It is
//! the sum of three terms:
//!
//! | term | what is summed |
//! | --- | --- |
//! | latency | each sink's weight times its distance, and likewise each port's way to memory |
//! | congestion | the square of the flits that each interface sends, and receives, in each activity |
//! | overfill | a price on the sites that a part is given beyond its capacity |
//!
//! The busiest interface sets a loop's speed. A sum of squares is least when the interfaces are
//! equally busy, and unlike a maximum it rewards each step towards that.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::hypergraph::{Hypergraph, Vertex};
use super::level::Level;
use super::rates::{Activity, Pace};
use crate::back::map::resources::{Pool, SiteCounts};

pub struct Assignment<'a> {
    pub hypergraph: &'a Hypergraph,
    pub level: &'a Level<'a>,
    /// The cost of giving a part twice its capacity of one pool.
    pub overfill_price: f64,
    parts: PrimaryMap<Vertex, u32>,
    links: SecondaryMap<Vertex, Links>,
    /// For each part, the total demand of its vertices.
    used: Vec<SiteCounts>,
    /// For each net, the parts that have some of its sinks.
    readers: Vec<Vec<Readers>>,
    traffic: SecondaryMap<Activity, Traffic>,
}

/// How a vertex is joined to the others. Nets are given by their positions.
#[derive(Clone, Default)]
pub struct Links {
    outputs: Vec<usize>,
    inputs: Vec<usize>,
    pub neighbours: Vec<Neighbour>,
    /// The greatest rate of its nets and its ports.
    pub rate: f64,
}

#[derive(Clone, Copy)]
pub struct Neighbour {
    pub vertex: Vertex,
    weight: f64,
}

#[derive(Clone, Copy)]
struct Readers {
    part: u32,
    count: u32,
}

/// The flits of one activity at each part's interface.
#[derive(Clone, Default)]
struct Traffic {
    sent: Vec<f64>,
    received: Vec<f64>,
    /// The factor of the squares in the cost.
    price: f64,
}

impl<'a> Assignment<'a> {
    pub fn new(
        hypergraph: &'a Hypergraph,
        level: &'a Level<'a>,
        parts: PrimaryMap<Vertex, u32>,
    ) -> Assignment<'a> {
        let mut assignment = Assignment {
            hypergraph,
            level,
            overfill_price: 0.0,
            parts,
            links: links_of(hypergraph),
            used: vec![SiteCounts::default(); level.part_count as usize],
            readers: vec![Vec::new(); hypergraph.nets.len()],
            traffic: traffic_at_homes(hypergraph, level),
        };
        for (vertex, data) in &hypergraph.vertices {
            let part = assignment.parts[vertex];
            assignment.used[part as usize] = assignment.used[part as usize] + data.demand;
            assignment.count_ports(vertex, part, 1.0);
        }
        for (net, data) in hypergraph.nets.iter().enumerate() {
            for sink in &data.sinks {
                assignment.add_reader(net, assignment.parts[sink.vertex]);
            }
        }
        assignment
    }

    pub fn part_of(&self, vertex: Vertex) -> u32 {
        self.parts[vertex]
    }

    pub fn into_parts(self) -> PrimaryMap<Vertex, u32> {
        self.parts
    }

    pub fn links(&self, vertex: Vertex) -> &Links {
        &self.links[vertex]
    }

    pub fn used(&self, part: u32) -> SiteCounts {
        self.used[part as usize]
    }

    /// Returns the fraction by which the busiest interfaces are expected to slow the loops.
    pub fn slowdown(&self) -> f64 {
        // These start above 0, so that a graph without channels divides by something.
        let mut ideal_cycles = f64::MIN_POSITIVE;
        let mut cycles = ideal_cycles;
        for (activity, busiest) in self.hypergraph.activities.iter() {
            let Traffic { sent, received, .. } = &self.traffic[activity];
            let most_flits = sent.iter().chain(received).copied().fold(0.0, f64::max);
            ideal_cycles += busiest.rate * busiest.interval;
            cycles += most_flits.max(busiest.rate * busiest.interval);
        }
        cycles / ideal_cycles - 1.0
    }

    /// Returns what the cost would rise by if a vertex moved.
    pub fn cost_of_moving(&mut self, vertex: Vertex, to: u32) -> f64 {
        let from = self.parts[vertex];
        let rise = self.move_to(vertex, to);
        self.move_to(vertex, from);
        rise
    }

    /// Moves a vertex, and returns what the cost has risen by.
    pub fn move_to(&mut self, vertex: Vertex, to: u32) -> f64 {
        let from = self.parts[vertex];
        if from == to {
            return 0.0;
        }
        let latency = self.latency(vertex, to) - self.latency(vertex, from);
        let congestion = self.move_traffic(vertex, from, to);
        let overfill = self.move_demand(vertex, from, to);
        self.parts[vertex] = to;
        latency + congestion + self.overfill_price * overfill
    }

    fn latency(&self, vertex: Vertex, part: u32) -> f64 {
        let to_memory = f64::from(self.level.distance_to_memory(part));
        let mut cost = self.hypergraph.vertices[vertex].memory_weight * to_memory;
        for neighbour in &self.links[vertex].neighbours {
            cost += neighbour.weight * self.level.distance(self.parts[neighbour.vertex], part);
        }
        cost
    }

    /// Returns the rise in overfill, as a share of a part's capacity.
    fn move_demand(&mut self, vertex: Vertex, from: u32, to: u32) -> f64 {
        let demand = self.hypergraph.vertices[vertex].demand;
        let [from, to] = [from as usize, to as usize];
        let mut rise = 0.0;
        for pool in Pool::ALL.into_iter().filter(|&pool| demand[pool] > 0) {
            let capacity = self.level.capacity[pool];
            let excess = |used: usize| used.saturating_sub(capacity).min(demand[pool]) as f64;
            let removed = excess(self.used[from][pool]);
            self.used[from][pool] -= demand[pool];
            self.used[to][pool] += demand[pool];
            let added = excess(self.used[to][pool]);
            rise += (added - removed) / capacity as f64;
        }
        rise
    }
}

/// Congestion. Each method returns what that term has risen by.
impl Assignment<'_> {
    fn move_traffic(&mut self, vertex: Vertex, from: u32, to: u32) -> f64 {
        let mut rise = self.count_ports(vertex, from, -1.0) + self.count_ports(vertex, to, 1.0);
        for position in 0..self.links[vertex].inputs.len() {
            let net = self.links[vertex].inputs[position];
            rise += self.remove_reader(net, from) + self.add_reader(net, to);
        }
        for &net in &self.links[vertex].outputs {
            let Pace { activity, rate } = self.hypergraph.nets[net].pace;
            let traffic = &mut self.traffic[activity];
            for readers in &self.readers[net] {
                rise += traffic.add_packets(from, readers.part, -rate);
                rise += traffic.add_packets(to, readers.part, rate);
            }
        }
        rise
    }

    /// Adds the flits of a vertex's ports to a part, or takes them away if `sign` is -1.
    fn count_ports(&mut self, vertex: Vertex, part: u32, sign: f64) -> f64 {
        let share = sign * remote_share(self.level);
        let mut rise = 0.0;
        for port in &self.hypergraph.vertices[vertex].ports {
            let traffic = &mut self.traffic[port.activity];
            rise += traffic.add_sent(part, share * port.requests);
            rise += traffic.add_received(part, share * port.replies);
        }
        rise
    }

    fn add_reader(&mut self, net: usize, part: u32) -> f64 {
        if let Some(readers) = self.readers[net].iter_mut().find(|it| it.part == part) {
            readers.count += 1;
            return 0.0;
        }
        self.readers[net].push(Readers { part, count: 1 });
        self.count_packets(net, part, 1.0)
    }

    fn remove_reader(&mut self, net: usize, part: u32) -> f64 {
        let readers = &mut self.readers[net];
        let position = readers.iter().position(|it| it.part == part);
        let position = position.expect("the part reads the net");
        readers[position].count -= 1;
        if readers[position].count > 0 {
            return 0.0;
        }
        readers.swap_remove(position);
        self.count_packets(net, part, -1.0)
    }

    fn count_packets(&mut self, net: usize, to: u32, sign: f64) -> f64 {
        let net = &self.hypergraph.nets[net];
        let from = self.parts[net.source];
        self.traffic[net.pace.activity].add_packets(from, to, sign * net.pace.rate)
    }
}

impl Traffic {
    fn add_packets(&mut self, from: u32, to: u32, flits: f64) -> f64 {
        if from == to {
            return 0.0;
        }
        self.add_sent(from, flits) + self.add_received(to, flits)
    }

    fn add_sent(&mut self, part: u32, flits: f64) -> f64 {
        self.price * add_and_square(&mut self.sent[part as usize], flits)
    }

    fn add_received(&mut self, part: u32, flits: f64) -> f64 {
        self.price * add_and_square(&mut self.received[part as usize], flits)
    }
}

/// Adds to a total, and returns what its square has risen by.
fn add_and_square(total: &mut f64, flits: f64) -> f64 {
    let rise = flits * (2.0 * *total + flits);
    *total += flits;
    rise
}

/// Returns the share of a port's accesses whose home is in another part.
fn remote_share(level: &Level) -> f64 {
    1.0 - 1.0 / f64::from(level.part_count)
}

/// Returns the traffic that no assignment changes: each part is home to its share of all accesses.
fn traffic_at_homes(hypergraph: &Hypergraph, level: &Level) -> SecondaryMap<Activity, Traffic> {
    let share = remote_share(level) / f64::from(level.part_count);
    let mut requests: SecondaryMap<Activity, f64> = SecondaryMap::new();
    let mut replies: SecondaryMap<Activity, f64> = SecondaryMap::new();
    for port in hypergraph.vertices.values().flat_map(|it| &it.ports) {
        requests[port.activity] += share * port.requests;
        replies[port.activity] += share * port.replies;
    }
    let mut traffic = SecondaryMap::new();
    for (activity, busiest) in hypergraph.activities.iter() {
        // An interface can carry this many flits in an iteration, or has to. One more packet
        // between two interfaces that are so busy costs a cycle.
        let usual_flits = busiest.rate * busiest.interval + requests[activity] + replies[activity];
        traffic[activity] = Traffic {
            sent: vec![replies[activity]; level.part_count as usize],
            received: vec![requests[activity]; level.part_count as usize],
            price: if usual_flits > 0.0 {
                0.25 / usual_flits
            } else {
                0.0
            },
        };
    }
    traffic
}

fn links_of(hypergraph: &Hypergraph) -> SecondaryMap<Vertex, Links> {
    let mut links: SecondaryMap<Vertex, Links> = SecondaryMap::new();
    for (vertex, data) in &hypergraph.vertices {
        links[vertex].rate = data.ports.iter().map(|it| it.replies).fold(0.0, f64::max);
    }
    for (net, data) in hypergraph.nets.iter().enumerate() {
        links[data.source].outputs.push(net);
        for sink in &data.sinks {
            links[sink.vertex].inputs.push(net);
            for (one, vertex) in [(data.source, sink.vertex), (sink.vertex, data.source)] {
                let weight = sink.weight;
                links[one].neighbours.push(Neighbour { vertex, weight });
                links[one].rate = links[one].rate.max(data.pace.rate);
            }
        }
    }
    links
}
