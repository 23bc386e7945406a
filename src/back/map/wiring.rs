//! The routes of a design: a tree of hops for each output, and how full each bundle of tracks is.
//!
//! Each cell of the grid has a switch, and tracks join neighbouring switches. An output's tree
//! starts at its producer's switch, and each of its channels leaves the tree at a tap:
//!
//! ```text
//! producer ─hop─> switch ─hop─> switch ─tap─> consumer
//!                   └────hop──> switch ─tap─> consumer
//! ```
//!
//! Any hop or tap may pass through a stage, a pipeline register that adds a cycle and two slots.
//!
//! A switch can connect any arriving track to any leaving one. So a hop names only a bundle of
//! tracks, and routes are legal if no bundle has more hops than tracks. `assemble` numbers the
//! tracks at the end.

use crate::machine::fabric::{Cell, Direction, Fabric, Grid, Tracks};
use crate::machine::graph::Output;
use crate::machine::operator::Width;

/// An overuse of at most this many hops is slight, so that a little more work often clears it.
pub const FEW_HOPS: u32 = 10;

const DIRECTIONS: usize = Direction::ALL.len();
/// A switch has a bundle of bit tracks and a bundle of word tracks in each direction.
const BUNDLES_PER_SWITCH: usize = 2 * DIRECTIONS;

/// The tracks of one width that leave a switch in one direction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bundle {
    pub cell: Cell,
    pub toward: Direction,
    pub width: Width,
}

/// A move from a switch to its neighbour.
#[derive(Clone, Copy)]
pub struct Step {
    pub bundle: Bundle,
    /// The switch that the bundle leads to.
    pub end: Cell,
}

impl Step {
    /// Returns the step that leads back. It uses another bundle, since tracks run one way.
    pub fn reversed(self) -> Step {
        Step {
            bundle: Bundle {
                cell: self.end,
                toward: self.bundle.toward.opposite(),
                width: self.bundle.width,
            },
            end: self.bundle.cell,
        }
    }
}

/// A step that is part of a tree. It takes one track of its bundle.
#[derive(Clone, Copy)]
pub struct Hop {
    pub step: Step,
    /// The hop before this one, or `None` if this one leaves the producer's switch.
    pub parent: Option<usize>,
    /// The number of hops from the producer, this one included.
    pub depth: u32,
    pub staged: bool,
}

/// The point where a channel leaves its tree for its consumer's input queue.
#[derive(Clone, Copy)]
pub struct Tap {
    pub channel: usize,
    /// The consumer's switch.
    pub cell: Cell,
    /// The hop that reaches that switch, or `None` if the channel needs no hop.
    pub last_hop: Option<usize>,
    pub staged: bool,
}

/// The routes from one output to its consumers in the same tile.
pub struct RouteTree {
    pub output: Output,
    pub width: Width,
    /// The producer's switch.
    pub root: Cell,
    /// Hops are named by their positions here. Each comes after its parent.
    pub hops: Vec<Hop>,
    pub taps: Vec<Tap>,
}

impl RouteTree {
    /// Returns the hops from a tap back to the root.
    pub fn path_back(&self, tap: Tap) -> impl Iterator<Item = usize> {
        std::iter::successors(tap.last_hop, |&hop| self.hops[hop].parent)
    }

    /// Returns the number of hops from the producer to the end of `hop`, where `None` is the root.
    pub fn depth(&self, hop: Option<usize>) -> u32 {
        hop.map_or(0, |hop| self.hops[hop].depth)
    }

    /// Adds a hop without a stage, and returns it. The caller takes its track in `TrackUsage`.
    pub fn add_hop(&mut self, parent: Option<usize>, step: Step) -> usize {
        self.hops.push(Hop {
            step,
            parent,
            depth: self.depth(parent) + 1,
            staged: false,
        });
        self.hops.len() - 1
    }

    /// Disconnects each tap whose path has an overused bundle, and frees the hops that then lead to
    /// no tap. Returns the positions of those taps.
    pub fn rip_up_congested(&mut self, usage: &mut TrackUsage) -> Vec<usize> {
        let mut is_blocked = Vec::with_capacity(self.hops.len());
        for hop in &self.hops {
            let is_behind_block = hop.parent.is_some_and(|parent| is_blocked[parent]);
            is_blocked.push(is_behind_block || usage.is_overused(hop.step.bundle));
        }
        let mut disconnected = Vec::new();
        for (index, tap) in self.taps.iter_mut().enumerate() {
            if tap.last_hop.take_if(|hop| is_blocked[*hop]).is_some() {
                disconnected.push(index);
            }
        }
        for hop in self.remove_unused_hops() {
            usage.release(hop.step.bundle);
        }
        disconnected
    }

    /// Removes and returns the hops that lead to no tap, and numbers the others anew.
    pub fn remove_unused_hops(&mut self) -> Vec<Hop> {
        let mut removed = Vec::new();
        let users = self.count_users();
        let mut new_positions = Vec::with_capacity(self.hops.len());
        for (mut hop, users) in std::mem::take(&mut self.hops).into_iter().zip(users) {
            new_positions.push(self.hops.len());
            if users == 0 {
                removed.push(hop);
            } else {
                hop.parent = hop.parent.map(|parent| new_positions[parent]);
                self.hops.push(hop);
            }
        }
        for tap in &mut self.taps {
            tap.last_hop = tap.last_hop.map(|hop| new_positions[hop]);
        }
        removed
    }

    /// Returns, for each hop, how many channels pass through it.
    pub fn count_users(&self) -> Vec<u32> {
        let mut users = vec![0; self.hops.len()];
        for hop in self.taps.iter().filter_map(|tap| tap.last_hop) {
            users[hop] += 1;
        }
        // Children come after their parents, so a hop's count is complete when it is passed up.
        for (index, hop) in self.hops.iter().enumerate().rev() {
            if let Some(parent) = hop.parent {
                users[parent] += users[index];
            }
        }
        users
    }
}

/// The fabric's bundles, and how many hops use each.
pub struct TrackUsage {
    pub grid: Grid,
    pub tracks: Tracks,
    /// The size of a tile, if there are several.
    tile_size: Option<Grid>,
    used: Vec<u32>,
    overuse: u32,
}

impl TrackUsage {
    pub fn new(fabric: &Fabric) -> TrackUsage {
        TrackUsage {
            grid: fabric.grid,
            tracks: fabric.tracks,
            tile_size: fabric.is_tiled().then(|| fabric.tile_size()),
            used: vec![0; BUNDLES_PER_SWITCH * fabric.grid.area()],
            overuse: 0,
        }
    }

    /// Returns the switch that tracks lead to in a direction. No track leaves its tile.
    pub fn neighbour(&self, cell: Cell, toward: Direction) -> Option<Cell> {
        let next = self.grid.neighbour(cell, toward)?;
        let is_same_tile = self
            .tile_size
            .is_none_or(|size| size.in_same_tile(cell, next));
        is_same_tile.then_some(next)
    }

    pub fn bundle_count(&self) -> usize {
        self.used.len()
    }

    /// Returns a number below `bundle_count` that no other bundle has.
    pub fn index(&self, bundle: Bundle) -> usize {
        let within_switch = DIRECTIONS * bundle.width as usize + bundle.toward as usize;
        BUNDLES_PER_SWITCH * self.grid.index(bundle.cell) + within_switch
    }

    pub fn used(&self, bundle: Bundle) -> u32 {
        self.used[self.index(bundle)]
    }

    /// Returns the number of free tracks in a bundle, which is negative if it is overused.
    pub fn free(&self, bundle: Bundle) -> i64 {
        i64::from(self.tracks.count(bundle.width)) - i64::from(self.used(bundle))
    }

    pub fn is_overused(&self, bundle: Bundle) -> bool {
        self.free(bundle) < 0
    }

    pub fn overused_bundles(&self) -> impl Iterator<Item = Bundle> {
        let at_switch = |cell: Cell| {
            let of_width = move |width: Width| {
                Direction::ALL.map(|toward| Bundle {
                    cell,
                    toward,
                    width,
                })
            };
            [Width::Bit, Width::Word].into_iter().flat_map(of_width)
        };
        let bundles = self.grid.cells().flat_map(at_switch);
        bundles.filter(|&bundle| self.is_overused(bundle))
    }

    /// Returns the number of hops for which there is no track.
    pub fn overuse(&self) -> u32 {
        self.overuse
    }

    /// Counts one more hop in a bundle, even if no track is free.
    pub fn take(&mut self, bundle: Bundle) {
        let index = self.index(bundle);
        self.used[index] += 1;
        self.overuse += u32::from(self.is_overused(bundle));
    }

    pub fn release(&mut self, bundle: Bundle) {
        let index = self.index(bundle);
        self.overuse -= u32::from(self.is_overused(bundle));
        self.used[index] -= 1;
    }
}

/// The routes of all channels. Invariant: `usage` counts exactly the hops of `trees`.
pub struct Wiring {
    pub trees: Vec<RouteTree>,
    /// For each channel, the cycles that it is expected to spend in the packet network. A channel
    /// has a tap in some tree exactly if this is zero.
    pub network_delays: Vec<u32>,
    pub usage: TrackUsage,
}

impl Wiring {
    /// Returns the hops that are in overused bundles, each with its tree.
    pub fn congested_hops(&self) -> impl Iterator<Item = (&RouteTree, &Hop)> {
        self.trees
            .iter()
            .flat_map(|tree| tree.hops.iter().map(move |hop| (tree, hop)))
            .filter(|(_, hop)| self.usage.is_overused(hop.step.bundle))
    }

    pub fn is_congested(&self) -> bool {
        self.usage.overuse() > 0
    }

    /// Returns the stages of each channel. A cycle in the packet network counts as a stage.
    pub fn stages(&self) -> Vec<u32> {
        let mut stages = self.network_delays.clone();
        for tree in &self.trees {
            for &tap in &tree.taps {
                let staged_hops = tree.path_back(tap).filter(|&hop| tree.hops[hop].staged);
                stages[tap.channel] = staged_hops.count() as u32 + u32::from(tap.staged);
            }
        }
        stages
    }
}
