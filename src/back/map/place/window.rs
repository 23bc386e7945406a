//! Chooses the part of the fabric that a graph is placed in: a corner on the west edge, with some of every
//! resource to spare.

use std::collections::VecDeque;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::RngCore;

use crate::back::map::resources::{POOLS, demand};
use crate::machine::config::{Client, Place};
use crate::machine::fabric::{Cell, Direction, Fabric, Grid};
use crate::machine::graph::Graph;
use crate::machine::operator::Class;

const SMALLEST_SIDE: u32 = 12;

#[derive(Clone, Copy)]
pub struct Site {
    pub place: Place,
    pub class: Class,
}

pub struct Window {
    /// Its size. It starts at the fabric's north-west corner.
    pub grid: Grid,
    /// The PEs, then the ports from `first_port`, each edge from north to south.
    pub sites: Vec<Site>,
    pub first_port: usize,
    /// For each class and each cell, the nearest site of that class.
    nearest: [Vec<u32>; 6],
}

impl Window {
    pub fn new(graph: &Graph, fabric: &Fabric, spacing: usize, random: &mut ChaCha8Rng) -> Window {
        let (classes, needs) = (fabric.classes(), POOLS.map(|pool| demand(graph, pool)));
        let mut side = SMALLEST_SIDE;
        let (grid, mut sites) = loop {
            let grid = shape(fabric, side, &needs, spacing);
            let sites = sites_in(fabric, &classes, grid);
            let is_roomy = |(pool, needed): (&&[Class], usize)| {
                let wanted = if *pool == [Class::Port] {
                    needed
                } else {
                    spacing * needed * 3 / 2
                };
                sites
                    .iter()
                    .filter(|site| pool.contains(&site.class))
                    .count()
                    >= wanted
            };
            if grid == fabric.grid || POOLS.iter().zip(needs).all(is_roomy) {
                break (grid, sites);
            }
            side += side / 4;
        };
        if spacing > 1 {
            thin(&mut sites, &needs, spacing, random);
        }
        let first_port = sites.partition_point(|site| site.class != Class::Port);
        Window {
            grid,
            nearest: Class::ALL.map(|class| nearest_sites(grid, &sites, class)),
            sites,
            first_port,
        }
    }

    pub fn has(&self, class: Class) -> bool {
        !self.nearest[class as usize].is_empty()
    }

    /// The window must have a site of the class.
    pub fn nearest(&self, class: Class, cell: Cell) -> usize {
        self.nearest[class as usize][self.grid.index(cell)] as usize
    }
}

/// A square, made taller where that reaches the ports that the graph needs, and wider to take in a near east edge.
fn shape(fabric: &Fabric, side: u32, needs: &[usize; 6], spacing: usize) -> Grid {
    let Grid { rows, columns } = fabric.grid;
    let (ports, on_west) = (
        (needs[5] * spacing) as u32,
        fabric.memory.ports.div_ceil(2).max(1),
    );
    let port_rows = ((ports + ports / 4) * rows).div_ceil(on_west);
    let reaches_east = side + side / 2 >= columns || ports > on_west;
    Grid {
        rows: side.max(port_rows).min(rows),
        columns: if reaches_east { columns } else { side },
    }
}

fn sites_in(fabric: &Fabric, classes: &[Class], window: Grid) -> Vec<Site> {
    let pes = window.cells().map(|cell| Site {
        place: Place {
            cell,
            client: Client::Pe { slot: 0 },
        },
        class: classes[fabric.grid.index(cell)],
    });
    let ports = (0..fabric.memory.ports)
        .step_by(2)
        .chain((1..fabric.memory.ports).step_by(2));
    let ports = ports.map(|port| Site {
        place: Place {
            cell: fabric.port(port).cell,
            client: Client::Port(port),
        },
        class: Class::Port,
    });
    pes.chain(ports.filter(|site| window.contains(site.place.cell)))
        .collect()
}

/// Drops sites at random, as far as the graph still fits, so that operators cannot crowd together.
fn thin(sites: &mut Vec<Site>, needs: &[usize; 6], spacing: usize, random: &mut ChaCha8Rng) {
    let present = |pool: &[Class]| {
        sites
            .iter()
            .filter(|site| pool.contains(&site.class))
            .count()
    };
    let mut spare: Vec<usize> = POOLS
        .iter()
        .zip(needs)
        .map(|(pool, needed)| present(pool) - needed)
        .collect();
    let mut drawn: Vec<(u32, usize)> = (0..sites.len())
        .map(|site| (random.next_u32(), site))
        .collect();
    drawn.sort_unstable();
    let mut kept = vec![true; sites.len()];
    for &(_, site) in &drawn[sites.len() / spacing..] {
        let pools = || (0..POOLS.len()).filter(|&pool| POOLS[pool].contains(&sites[site].class));
        if pools().all(|pool| spare[pool] > needs[pool] / 8) {
            pools().for_each(|pool| spare[pool] -= 1);
            kept[site] = false;
        }
    }
    let mut kept = kept.into_iter();
    sites.retain(|_| kept.next() == Some(true));
}

/// Empty if there is no site of the class.
fn nearest_sites(grid: Grid, sites: &[Site], class: Class) -> Vec<u32> {
    let of_class = sites
        .iter()
        .zip(0..)
        .filter(|(site, _)| site.class == class);
    let mut frontier: VecDeque<(Cell, u32)> = of_class
        .map(|(site, index)| (site.place.cell, index))
        .collect();
    let mut nearest = vec![None; grid.area()];
    while let Some((cell, site)) = frontier.pop_front() {
        if nearest[grid.index(cell)].is_none() {
            nearest[grid.index(cell)] = Some(site);
            frontier.extend(
                Direction::ALL
                    .into_iter()
                    .filter_map(|toward| Some((grid.neighbour(cell, toward)?, site))),
            );
        }
    }
    nearest.into_iter().flatten().collect()
}
