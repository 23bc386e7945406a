//! Global placement: finds the broad layout of a graph, which annealing alone is slow to do.
//!
//! The method is analytical placement, after SimPL (Kim, Lee and Markov) and HeAP (Gort and
//! Anderson). Each round has two steps:
//!
//! 1. Nets pull their units together like springs, and each unit is anchored to its last site. At
//!    rest, the units have a good order but overlap.
//! 2. `legalise` spreads them over the sites in that order.
//!
//! The anchors grow stiffer in each round, so the two placements draw together.

use cranelift_entity::{EntityRef, PrimaryMap};

use super::legalise::{COLUMN, Point, ROW, legalise, point_of};
use super::nets::Net;
use super::springs::Springs;
use super::state::PlacerState;
use crate::back::map::units::Unit;

const ROUNDS: usize = 30;
/// In these first rounds a net costs the square of its length, which untangles the graph best.
/// Later it costs its length, as its tracks do.
const QUADRATIC_ROUNDS: usize = 9;
/// The stiffness of the anchors, where a short net of two units has 1.
const FIRST_ANCHOR_STIFFNESS: f32 = 0.01;
const ANCHOR_GROWTH: f32 = 1.14;
/// The stiffness that each unit of a channel's delay weight adds.
const STIFFNESS_PER_DELAY_WEIGHT: f32 = 0.125;
/// A spring counts as short up to this many cells.
const SHORT_SPRING: f32 = 3.0;

/// Gives every unit a site.
pub fn place_globally(state: &mut PlacerState) {
    // All start in the middle of the west edge, where the ports are.
    let start = [state.window.grid.rows as f32 / 2.0, 0.0];
    let mut points: PrimaryMap<Unit, Point> = state.units.keys().map(|_| start).collect();
    legalise(state, &points);

    let mut anchor_stiffness = FIRST_ANCHOR_STIFFNESS;
    for round in 0..ROUNDS {
        for axis in [ROW, COLUMN] {
            let mut positions: Vec<f32> = points.values().map(|point| point[axis]).collect();
            let mut system = System {
                springs: Springs::new(positions.len()),
                positions: &positions,
                is_quadratic: round < QUADRATIC_ROUNDS,
            };
            for net in &state.nets {
                system.add_net(net);
                system.add_timing(net, state);
            }
            let mut springs = system.springs;
            for unit in state.units.keys() {
                let site = point_of(state.cell(unit));
                springs.anchor(unit.index(), site[axis], anchor_stiffness);
            }
            springs.relax(&mut positions);
            for (point, position) in points.values_mut().zip(positions) {
                point[axis] = position;
            }
        }
        legalise(state, &points);
        anchor_stiffness *= ANCHOR_GROWTH;
    }
}

/// The springs of one round along one axis, while they are collected.
struct System<'a> {
    springs: Springs,
    /// Where each unit came to rest in the round before.
    positions: &'a [f32],
    is_quadratic: bool,
}

impl System<'_> {
    /// Joins each unit of a net to the two outermost, which is the bound-to-bound model.
    fn add_net(&mut self, net: &Net) {
        let by_position =
            |a: &Unit, b: &Unit| self.positions[a.index()].total_cmp(&self.positions[b.index()]);
        let first = net.units().min_by(by_position).unwrap_or(net.producer);
        let last = net.units().max_by(by_position).unwrap_or(net.producer);
        let stiffness = 1.0 / net.consumers.len() as f32;
        for unit in net.units().filter(|&unit| unit != first) {
            self.join(unit, first, stiffness);
            self.join(unit, last, stiffness);
        }
    }

    /// Joins the ends of each critical channel of a net.
    fn add_timing(&mut self, net: &Net, state: &PlacerState) {
        for pin in &net.consumers {
            let weight = state.delay_weight(pin.channel);
            if weight > 0 {
                let stiffness = STIFFNESS_PER_DELAY_WEIGHT * weight as f32;
                self.join(net.producer, pin.unit, stiffness);
            }
        }
    }

    /// Adds a spring. Dividing its stiffness by its last length makes it cost about its length.
    fn join(&mut self, a: Unit, b: Unit, stiffness: f32) {
        if a == b {
            return;
        }
        let length = (self.positions[a.index()] - self.positions[b.index()]).abs();
        let is_weakened = !self.is_quadratic && length > SHORT_SPRING;
        let share = if is_weakened {
            SHORT_SPRING / length
        } else {
            1.0
        };
        self.springs.join(a.index(), b.index(), share * stiffness);
    }
}
