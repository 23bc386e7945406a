//! Chooses the window: the part of the fabric that a graph is placed in.
//!
//! The window is a rectangle in the north-west corner, which borders the west edge's memory ports.
//! It grows until it has the ports that the graph needs, and an eighth more PEs than it needs of
//! each pool, or until it is the whole fabric. With a `spacing` above 1 it grows that many times
//! larger and then drops sites evenly, so that operators cannot crowd together.
//!
//! The graph must have no `shortage` on the fabric, and then it has none in the window.

use std::collections::VecDeque;
use std::ops::Range;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::RngCore;

use crate::back::map::resources::{Pool, SiteCounts};
use crate::machine::config::{Client, Place};
use crate::machine::fabric::{Cell, Direction, Fabric, Grid};
use crate::machine::graph::Graph;
use crate::machine::operator::Class;

/// The side of the first square that is tried, in cells.
const MIN_SIDE: u32 = 12;

/// A PE or a memory port that the placer may use.
#[derive(Clone, Copy)]
pub struct WindowSite {
    pub place: Place,
    pub class: Class,
}

pub struct Window {
    /// The window's size. Its cells have the same coordinates as in the fabric.
    pub grid: Grid,
    /// The PEs, then the west ports, then the east ports. Each edge runs from north to south.
    pub sites: Vec<WindowSite>,
    first_port: usize,
    /// For each class and each cell, the nearest site of that class. A class with no site has an
    /// empty table.
    nearest: [Vec<u32>; Class::ALL.len()],
}

impl Window {
    pub fn new(graph: &Graph, fabric: &Fabric, spacing: usize, random: &mut ChaCha8Rng) -> Window {
        let classes = fabric.classes();
        let mut needed = SiteCounts::needed_by_graph(graph);
        // Every port of a tile reaches all its queues, so they need no place in the window.
        needed[Pool::LoadStoreQueue] = 0;
        let wanted = SiteCounts::from_fn(|pool| match pool {
            Pool::Port => needed[pool],
            _ => spacing * needed[pool] * 9 / 8,
        });
        let mut side = MIN_SIDE;
        let (grid, mut sites) = loop {
            let grid = rectangle(fabric, side, (needed[Pool::Port] * spacing) as u32);
            let sites = sites_in(fabric, &classes, grid);
            if grid == fabric.grid || wanted.is_within(count_sites(&sites)) {
                break (grid, sites);
            }
            side += side / 4;
        };
        if spacing > 1 {
            sites = thin_out(sites, needed, spacing, random);
        }
        Window {
            grid,
            first_port: sites.partition_point(|site| site.class != Class::Port),
            nearest: Class::ALL.map(|class| nearest_sites(grid, &sites, class)),
            sites,
        }
    }

    /// Returns the positions of the ports in `sites`.
    pub fn ports(&self) -> Range<usize> {
        self.first_port..self.sites.len()
    }

    pub fn has(&self, class: Class) -> bool {
        !self.nearest[class as usize].is_empty()
    }

    /// Returns the site of a class that is nearest to a cell. The window must have such a site.
    pub fn nearest(&self, class: Class, cell: Cell) -> usize {
        self.nearest[class as usize][self.grid.index(cell)] as usize
    }
}

/// Returns a square of this side, stretched to take in the ports that are wanted.
///
/// It is made tall enough to border a quarter more west ports than that. It is made as wide as the
/// fabric if the west edge has too few, or if the east edge is near anyway.
fn rectangle(fabric: &Fabric, side: u32, ports_wanted: u32) -> Grid {
    let Grid { rows, columns } = fabric.grid;
    let west_ports = fabric.memory.ports.div_ceil(2).max(1);
    let rows_for_ports = ((ports_wanted + ports_wanted / 4) * rows).div_ceil(west_ports);
    let reaches_east = side + side / 2 >= columns || ports_wanted > west_ports;
    Grid {
        rows: side.max(rows_for_ports).min(rows),
        columns: if reaches_east { columns } else { side },
    }
}

/// Returns the sites in a rectangle, in the order of `Window::sites`.
fn sites_in(fabric: &Fabric, classes: &[Class], window: Grid) -> Vec<WindowSite> {
    let mut sites = Vec::with_capacity(window.area());
    for cell in window.cells() {
        let client = Client::Pe { slot: 0 };
        sites.push(WindowSite {
            place: Place { cell, client },
            class: classes[fabric.grid.index(cell)],
        });
    }
    let west_ports = (0..fabric.memory.ports).step_by(2);
    let east_ports = (1..fabric.memory.ports).step_by(2);
    for port in west_ports.chain(east_ports) {
        let cell = fabric.port(port).cell;
        if window.contains(cell) {
            let client = Client::Port(port);
            sites.push(WindowSite {
                place: Place { cell, client },
                class: Class::Port,
            });
        }
    }
    sites
}

fn count_sites(sites: &[WindowSite]) -> SiteCounts {
    SiteCounts::from_fn(|pool| sites.iter().filter(|it| pool.contains(it.class)).count())
}

/// Keeps one site in `spacing`, evenly spread. Each of the others is dropped, unless that would
/// leave one of its pools with less than an eighth more sites than are needed.
fn thin_out(
    sites: Vec<WindowSite>,
    needed: SiteCounts,
    spacing: usize,
    random: &mut ChaCha8Rng,
) -> Vec<WindowSite> {
    let offset = random.next_u32();
    let mut shuffled: Vec<usize> = (0..sites.len()).collect();
    shuffled.sort_by_key(|&site| even_key(sites[site].place.cell, offset));

    let mut spare = count_sites(&sites) - needed;
    let mut is_kept = vec![true; sites.len()];
    for &site in &shuffled[sites.len() / spacing..] {
        let class = sites[site].class;
        let pools = || Pool::ALL.into_iter().filter(|pool| pool.contains(class));
        if pools().all(|pool| spare[pool] > needed[pool] / 8) {
            for pool in pools() {
                spare[pool] -= 1;
            }
            is_kept[site] = false;
        }
    }
    let kept = (0..sites.len()).filter(|&site| is_kept[site]);
    kept.map(|site| sites[site]).collect()
}

/// Returns a key such that the cells with the lowest keys are spread evenly, with no clumps. The
/// two steps are the fractions of the R2 low-discrepancy sequence.
fn even_key(cell: Cell, offset: u32) -> u32 {
    const ROW_STEP: u32 = 0xc13f_a9a9;
    const COLUMN_STEP: u32 = 0x91e1_0da5;
    let for_row = ROW_STEP.wrapping_mul(cell.row.into());
    let for_column = COLUMN_STEP.wrapping_mul(cell.column.into());
    offset.wrapping_add(for_row).wrapping_add(for_column)
}

/// Returns the nearest site of a class for each cell, or an empty table if the class has no site.
///
/// A breadth-first search spreads from all such sites at once, and the first to reach a cell wins.
fn nearest_sites(grid: Grid, sites: &[WindowSite], class: Class) -> Vec<u32> {
    struct Reached {
        cell: Cell,
        from_site: u32,
    }
    let mut frontier = VecDeque::new();
    for (site, from_site) in sites.iter().zip(0..) {
        if site.class == class {
            let cell = site.place.cell;
            frontier.push_back(Reached { cell, from_site });
        }
    }
    let mut nearest = vec![None; grid.area()];
    while let Some(Reached { cell, from_site }) = frontier.pop_front() {
        if nearest[grid.index(cell)].is_some() {
            continue;
        }
        nearest[grid.index(cell)] = Some(from_site);
        for toward in Direction::ALL {
            if let Some(cell) = grid.neighbour(cell, toward) {
                frontier.push_back(Reached { cell, from_site });
            }
        }
    }
    nearest.into_iter().flatten().collect()
}
