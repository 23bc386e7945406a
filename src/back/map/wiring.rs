//! The routes of a design: one tree of hops for each output, and how full each bundle of tracks is.
//!
//! Any arriving track can be switched to any leaving one, so a route only names bundles, and `assemble` numbers
//! the tracks at the end.

use crate::machine::fabric::{Cell, Direction, Fabric, Grid, Tracks};
use crate::machine::graph::Output;
use crate::machine::operator::Width;

/// The tracks of one width that leave a switch in one direction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bundle {
    pub cell: Cell,
    pub toward: Direction,
    pub width: Width,
}

#[derive(Clone, Copy)]
pub struct Hop {
    /// The hop before it, which is earlier in the tree. The first hops have none.
    pub after: Option<usize>,
    pub bundle: Bundle,
    /// Where it arrives.
    pub end: Cell,
    /// The hops from the producer, this one among them.
    pub depth: u32,
    pub staged: bool,
}

/// Where a channel leaves its tree.
#[derive(Clone, Copy)]
pub struct Tap {
    pub channel: usize,
    pub cell: Cell,
    /// None if the consumer is on the producer's switch.
    pub after: Option<usize>,
    pub staged: bool,
}

pub struct Tree {
    pub output: Output,
    pub width: Width,
    pub root: Cell,
    pub hops: Vec<Hop>,
    pub taps: Vec<Tap>,
}

impl Tree {
    /// The hops to a tap, last first.
    pub fn path(&self, tap: Tap) -> impl Iterator<Item = usize> {
        std::iter::successors(tap.after, |&hop| self.hops[hop].after)
    }

    pub fn depth(&self, hop: Option<usize>) -> u32 {
        hop.map_or(0, |hop| self.hops[hop].depth)
    }
}

/// How many hops use each bundle.
pub struct Usage {
    pub grid: Grid,
    pub tracks: Tracks,
    /// The size of a tile, if there are several.
    tile: Option<Grid>,
    used: Vec<u32>,
}

impl Usage {
    pub fn new(fabric: &Fabric) -> Usage {
        let tile = fabric.is_tiled().then(|| fabric.tile_size());
        Usage {
            grid: fabric.grid,
            tracks: fabric.tracks,
            tile,
            used: vec![0; 8 * fabric.grid.area()],
        }
    }

    /// Where tracks lead: never to another tile.
    pub fn neighbour(&self, cell: Cell, toward: Direction) -> Option<Cell> {
        self.grid
            .neighbour(cell, toward)
            .filter(|&next| self.tile.is_none_or(|tile| tile.in_same_tile(cell, next)))
    }

    pub fn bundles(&self) -> usize {
        self.used.len()
    }

    pub fn index(&self, bundle: Bundle) -> usize {
        8 * self.grid.index(bundle.cell) + 4 * bundle.width as usize + bundle.toward as usize
    }

    /// Negative if it is over capacity.
    pub fn free(&self, bundle: Bundle) -> i64 {
        i64::from(self.tracks.count(bundle.width)) - i64::from(self.used[self.index(bundle)])
    }

    /// Returns how many hops used it before.
    pub fn take(&mut self, bundle: Bundle) -> u32 {
        let index = self.index(bundle);
        self.used[index] += 1;
        self.used[index] - 1
    }

    pub fn release(&mut self, bundle: Bundle) {
        let index = self.index(bundle);
        self.used[index] -= 1;
    }
}

pub struct Wiring {
    pub trees: Vec<Tree>,
    /// For each channel, the cycles that it is expected to spend in the packet network. Those with any have no tap.
    pub delays: Vec<u32>,
    pub usage: Usage,
}

impl Wiring {
    /// The hops that share a bundle with too many others, each with its tree.
    pub fn congested(&self) -> impl Iterator<Item = (&Tree, &Hop)> {
        let hops = self
            .trees
            .iter()
            .flat_map(|tree| tree.hops.iter().map(move |hop| (tree, hop)));
        hops.filter(|(_, hop)| self.usage.free(hop.bundle) < 0)
    }

    /// For each channel. Cycles in the packet network count as stages.
    pub fn stages(&self) -> Vec<u32> {
        let mut stages = self.delays.clone();
        for (tree, &tap) in self
            .trees
            .iter()
            .flat_map(|tree| tree.taps.iter().map(move |tap| (tree, tap)))
        {
            let on_the_way = tree.path(tap).filter(|&hop| tree.hops[hop].staged).count();
            stages[tap.channel] = on_the_way as u32 + u32::from(tap.staged);
        }
        stages
    }
}
