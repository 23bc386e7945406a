//! Improves an assignment by moving one vertex at a time.
//!
//! A vertex never leaves its group, and one that has a fixed tile never moves. Parts may be
//! overfilled, at a price, which lets a vertex enter a full part and push a less important one out.
//! `legalise` ends that.

use rand_chacha::ChaCha8Rng;

use super::assignment::Assignment;
use super::hypergraph::Vertex;
use crate::back::map::random_bits::RandomBits;
use crate::back::map::resources::Pool;

/// Annealing offers each vertex one move in each sweep.
const SWEEPS: usize = 30;
/// A temperature of 1 is the cost of one more packet at the vertex's rate.
const FIRST_TEMPERATURE: f64 = 0.25;
const COOLING: f64 = 0.9;
/// The price of overfill starts at about one such packet for each float PE, and grows tenfold.
const FIRST_PRICE: f64 = 10.0;
const PRICE_GROWTH: f64 = 1.08;
const PROHIBITIVE_PRICE: f64 = 100.0;
/// One move in this many is to any part of the group. The others are to a neighbour's part.
const FAR_MOVE_RARITY: usize = 4;

/// Gives each vertex in turn the part in which it costs least.
pub fn spread(assignment: &mut Assignment) {
    assignment.overfill_price = PROHIBITIVE_PRICE;
    for vertex in movable_vertices(assignment) {
        let best = best_move(assignment, vertex, |_, _| true);
        assignment.move_to(vertex, best.expect("its own part will do").to);
    }
}

/// Simulated annealing, as in the placer. Each vertex has its own temperature, in proportion to its
/// rate. The price of overfill rises as the temperature falls.
pub fn anneal(assignment: &mut Assignment, random: &mut ChaCha8Rng) {
    let vertices = movable_vertices(assignment);
    let mut temperature = FIRST_TEMPERATURE;
    assignment.overfill_price = FIRST_PRICE;
    for _ in 0..SWEEPS {
        for &vertex in &vertices {
            let mut bits = RandomBits::draw(random);
            let from = assignment.part_of(vertex);
            let to = propose_part(assignment, vertex, &mut bits);
            let own_temperature = temperature * assignment.links(vertex).rate;
            let max_rise = own_temperature * f64::from(bits.exponential());
            if assignment.move_to(vertex, to) > max_rise {
                assignment.move_to(vertex, from);
            }
        }
        temperature *= COOLING;
        assignment.overfill_price *= PRICE_GROWTH;
    }
}

fn propose_part(assignment: &Assignment, vertex: Vertex, bits: &mut RandomBits) -> u32 {
    let level = assignment.level;
    let own_part = assignment.part_of(vertex);
    let parts = level.parts_of(level.group_of(own_part));
    let neighbours = &assignment.links(vertex).neighbours;
    if neighbours.is_empty() || bits.below(FAR_MOVE_RARITY) == 0 {
        return parts.start + bits.below(parts.len()) as u32;
    }
    let part = assignment.part_of(neighbours[bits.below(neighbours.len())].vertex);
    if parts.contains(&part) {
        part
    } else {
        own_part
    }
}

/// Makes the cheapest moves that bring every part within its capacity. Each vertex must be a unit,
/// and each group must have the sites for its vertices.
///
/// The pools are settled in their order, and no move overfills one that is settled. An integer
/// operator may therefore overfill the control and integer PEs. A steering operator then makes way.
pub fn legalise(assignment: &mut Assignment) {
    let level = assignment.level;
    for (position, pool) in Pool::ALL.into_iter().enumerate() {
        let settled = &Pool::ALL[..position];
        for part in 0..level.part_count {
            while assignment.used(part)[pool] > level.capacity[pool] {
                evict(assignment, part, pool, settled);
            }
        }
    }
}

/// Moves one user of a pool out of a part.
fn evict(assignment: &mut Assignment, part: u32, pool: Pool, settled: &[Pool]) {
    let capacity = assignment.level.capacity;
    let mut moves = Vec::new();
    for vertex in movable_vertices(assignment) {
        let demand = assignment.hypergraph.vertices[vertex].demand;
        if assignment.part_of(vertex) != part || demand[pool] == 0 {
            continue;
        }
        let has_space = |assignment: &Assignment, to: u32| {
            let used = assignment.used(to) + demand;
            let mut pools = settled.iter().chain([&pool]);
            pools.all(|&it| used[it] <= capacity[it])
        };
        moves.extend(best_move(assignment, vertex, has_space));
    }
    let best = cheapest(moves).expect("the group has no shortage");
    assignment.move_to(best.vertex, best.to);
}

struct Move {
    vertex: Vertex,
    to: u32,
    cost: f64,
}

/// Returns a vertex's cheapest move to one of the parts of its group that `is_allowed`.
fn best_move(
    assignment: &mut Assignment,
    vertex: Vertex,
    is_allowed: impl Fn(&Assignment, u32) -> bool,
) -> Option<Move> {
    let level = assignment.level;
    let mut moves = Vec::new();
    for to in level.parts_of(level.group_of(assignment.part_of(vertex))) {
        if is_allowed(assignment, to) {
            let cost = assignment.cost_of_moving(vertex, to);
            moves.push(Move { vertex, to, cost });
        }
    }
    cheapest(moves)
}

fn cheapest(moves: Vec<Move>) -> Option<Move> {
    moves.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost))
}

fn movable_vertices(assignment: &Assignment) -> Vec<Vertex> {
    let vertices = assignment.hypergraph.vertices.iter();
    let movable = vertices.filter(|(_, data)| data.fixed_tile.is_none());
    movable.map(|(vertex, _)| vertex).collect()
}
