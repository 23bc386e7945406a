//! Makes a first placement by growing it: the unit most strongly tied to those already placed goes next, on the
//! free site nearest to them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::state::Board;
use crate::machine::fabric::Cell;
use crate::machine::operator::Class;

pub fn fill(board: &mut Board) {
    let count = board.units.len();
    let integer_sites = board
        .window
        .sites
        .iter()
        .filter(|site| site.class == Class::Integer)
        .count();
    // Steering operators may take only the integer PEs that nothing else needs.
    let mut spare_integers = integer_sites
        - board
            .units
            .iter()
            .filter(|unit| unit.classes == [Class::Integer])
            .count();
    let (mut placed, mut pull) = (vec![false; count], vec![0i64; count]);
    // With nothing to pull them, ports go first, as they have least choice.
    let mut waiting: BinaryHeap<_> = (0..count)
        .map(|unit| (0, board.units[unit].classes == [Class::Port], Reverse(unit)))
        .collect();
    while let Some((_, _, Reverse(unit))) = waiting.pop() {
        if placed[unit] {
            continue;
        }
        let classes = board.units[unit].classes;
        let allowed = if spare_integers == 0 {
            &classes[..1]
        } else {
            classes
        };
        let site = nearest_free(board, allowed, centre(board, unit, &placed));
        spare_integers -= usize::from(board.window.sites[site].class != classes[0]);
        board.put(unit, site);
        placed[unit] = true;
        for tie in board.units[unit]
            .ties
            .iter()
            .filter(|tie| !placed[tie.other as usize])
        {
            pull[tie.other as usize] += i64::from(tie.strength());
            waiting.push((pull[tie.other as usize], false, Reverse(tie.other as usize)));
        }
    }
}

/// The weighted centre of a unit's placed neighbours, or else the middle of the west edge.
fn centre(board: &Board, unit: usize, placed: &[bool]) -> Cell {
    let (mut rows, mut columns, mut total) = (0, 0, 0);
    for tie in board.units[unit]
        .ties
        .iter()
        .filter(|tie| placed[tie.other as usize])
    {
        let (cell, strength) = (board.cells[tie.other as usize], i64::from(tie.strength()));
        rows += strength * i64::from(cell.row);
        columns += strength * i64::from(cell.column);
        total += strength;
    }
    match total {
        0 => Cell {
            row: (board.window.grid.rows / 2) as u16,
            column: 0,
        },
        _ => Cell {
            row: ((rows + total / 2) / total) as u16,
            column: ((columns + total / 2) / total) as u16,
        },
    }
}

fn nearest_free(board: &Board, classes: &[Class], centre: Cell) -> usize {
    let (window, is_free) = (board.window, |site: &usize| {
        board.occupants[*site].is_none()
    });
    let found = if classes == [Class::Port] {
        let ports = (window.first_port..window.sites.len()).filter(is_free);
        ports.min_by_key(|&site| window.sites[site].place.cell.distance(centre))
    } else {
        let cells = (0..window.grid.rows + window.grid.columns)
            .flat_map(|distance| ring(centre, distance as i16));
        cells
            .filter(|&cell| window.grid.contains(cell))
            .find_map(|cell| {
                let nearest = classes
                    .iter()
                    .filter(|&&class| window.has(class))
                    .map(|&class| window.nearest(class, cell));
                nearest
                    .filter(is_free)
                    .find(|&site| window.sites[site].place.cell == cell)
            })
    };
    found.expect("the window has a site for every unit")
}

/// The cells at a distance, some of them outside the grid.
fn ring(centre: Cell, distance: i16) -> impl Iterator<Item = Cell> {
    (-distance..=distance).flat_map(move |across| {
        let (column, down) = (
            centre.column.wrapping_add_signed(across),
            distance - across.abs(),
        );
        [-down, down].map(|down| Cell {
            row: centre.row.wrapping_add_signed(down),
            column,
        })
    })
}
