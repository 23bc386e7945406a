//! Improves a placement by simulated annealing, with a fixed number of moves for each unit.
//!
//! The ties of a hot recurrence are many times stronger than the rest, and one temperature would either leave
//! those frozen or melt all else. So each unit's temperature is in proportion to the strength of its own ties.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::RngCore;

use super::state::Board;
use crate::machine::fabric::Cell;
use crate::machine::operator::Class;

const STEPS: usize = 32;
const SWEEPS_PER_STEP: usize = 24;
/// The first temperature, in hops of a unit's average tie, and the factor by which each step lowers it.
const FIRST_TEMPERATURE: f32 = 2.0;
const COOLING: f32 = 0.91;

/// Random bits, handed out a few at a time.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        let product = u128::from(self.0) * bound as u128;
        self.0 = product as u64;
        (product >> 64) as usize
    }

    /// A number within `reach` of `centre`, and below `end`.
    fn near(&mut self, centre: usize, reach: usize, end: usize) -> usize {
        let (first, last) = (centre.saturating_sub(reach), (centre + reach).min(end - 1));
        first + self.below(last - first + 1)
    }

    /// Nearly exponentially distributed. The logarithm is read off a float's bits, the same on every machine.
    fn exponential(&mut self) -> f32 {
        let uniform = (self.below(1 << 16) + 1) as f32 / 65536.0;
        (1.0f32.to_bits() - uniform.to_bits()) as f32 * (std::f32::consts::LN_2 / (1 << 23) as f32)
    }
}

pub fn anneal(board: &mut Board, random: &mut ChaCha8Rng) {
    let movable: Vec<usize> = (0..board.units.len())
        .filter(|&unit| !board.units[unit].ties.is_empty())
        .collect();
    let mut temperature = FIRST_TEMPERATURE;
    for step in 0..STEPS {
        if step % 2 == 1 {
            board.learn_urgencies();
        }
        let strength = |&unit: &usize| {
            let ties = &board.units[unit].ties;
            ties.iter().map(|tie| tie.strength() as f32).sum::<f32>() / ties.len() as f32
        };
        let temperatures: Vec<f32> = movable
            .iter()
            .map(|unit| temperature * strength(unit))
            .collect();
        let reach = 2 + temperature as usize;
        for _ in 0..SWEEPS_PER_STEP {
            for (&unit, &temperature) in movable.iter().zip(&temperatures) {
                let mut dice = Dice(random.next_u64());
                if let Some(site) = propose(board, unit, reach, &mut dice) {
                    try_move(board, unit, site, (temperature * dice.exponential()) as i64);
                }
            }
        }
        temperature *= COOLING;
    }
}

/// A site near the unit, or near one of its neighbours.
fn propose(board: &Board, unit: usize, reach: usize, dice: &mut Dice) -> Option<usize> {
    let (window, data) = (board.window, &board.units[unit]);
    let anchor = data
        .ties
        .get(dice.below(2 * data.ties.len()))
        .map_or(unit, |tie| tie.other as usize);
    let (centre, class) = (
        board.cells[anchor],
        data.classes[dice.below(data.classes.len())],
    );
    if !window.has(class) {
        return None;
    }
    if class == Class::Port {
        let ports = window.sites.len() - window.first_port;
        let reach = if dice.below(16) == 0 {
            ports
        } else {
            reach + ports / window.grid.rows as usize
        };
        return Some(
            window.first_port
                + dice.near(
                    window.nearest(class, centre) - window.first_port,
                    reach,
                    ports,
                ),
        );
    }
    let reach = if matches!(class, Class::Control | Class::Integer) {
        reach
    } else {
        reach + 2
    };
    let row = dice.near(usize::from(centre.row), reach, window.grid.rows as usize) as u16;
    let column = dice.near(
        usize::from(centre.column),
        reach,
        window.grid.columns as usize,
    ) as u16;
    Some(window.nearest(class, Cell { row, column }))
}

/// Moves a unit to a site, in exchange for what is there, unless that raises the cost by more than `allowance`.
fn try_move(board: &mut Board, unit: usize, site: usize, allowance: i64) {
    let (home, displaced) = (
        board.sites[unit] as usize,
        board.occupants[site].map(|other| other as usize),
    );
    let home_class = board.window.sites[home].class;
    if site == home
        || displaced.is_some_and(|other| !board.units[other].classes.contains(&home_class))
    {
        return;
    }
    let (here, there) = (board.cells[unit], board.window.sites[site].place.cell);
    // A tie between the two keeps its length.
    let change = |mover: usize, partner: Option<usize>, from: Cell, to: Cell| -> i64 {
        let ties = board.units[mover]
            .ties
            .iter()
            .filter(|tie| Some(tie.other as usize) != partner);
        ties.map(|tie| board.cost(tie, to) - board.cost(tie, from))
            .sum()
    };
    let rise = change(unit, displaced, here, there)
        + displaced.map_or(0, |other| change(other, Some(unit), there, here));
    if rise <= allowance {
        board.occupants[home] = None;
        board.put(unit, site);
        displaced
            .into_iter()
            .for_each(|other| board.put(other, home));
    }
}
