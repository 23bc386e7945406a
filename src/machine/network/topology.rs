//! Reads a network's shape from its name, such as `mesh:8x8` or `mesh:2x2/crossbar:4`, or from a
//! list of its links.
//!
//! Invariant: a [`Topology`] is connected and within the limits on size. It prints as a name that
//! parses to the same topology.

use std::fmt;
use std::str::FromStr;

use super::edge_list::{self, Entry};
use super::names::named_choice;
use super::shape::{Edge, Grid, Hypercube, Multistage, Nest, Shape, Tree};

pub const MAX_NODES: u32 = 65_536;
/// The distances of a nested network are found by search, so it has a lower limit.
const MAX_NESTED_NODES: u32 = 4096;
const MAX_LEVELS: usize = 8;
const MAX_DIMENSIONS: usize = 16;
const MAX_PORTS_PER_SWITCH: u32 = 4096;
const MAX_PORTS_IN_ALL: u64 = 1 << 21;

#[derive(Clone, Debug, PartialEq)]
pub struct Topology {
    name: String,
    pub(super) shape: Shape,
}

impl Topology {
    pub fn nodes(&self) -> u32 {
        self.shape.nodes()
    }

    /// Returns the nodes in one group of each inner level, from the outside in. A group's nodes
    /// have consecutive numbers. A topology that is not nested has no groups.
    pub fn group_sizes(&self) -> Vec<u32> {
        let Shape::Nested(nest) = &self.shape else {
            return Vec::new();
        };
        let mut sizes: Vec<u32> = nest.levels.iter().map(|it| it.nodes_per_child).collect();
        sizes.pop();
        sizes
    }

    /// Returns the name of each level, from the outside in.
    pub fn level_names(&self) -> impl Iterator<Item = &str> {
        self.name.split('/')
    }

    /// If the name ends in `file:PATH`, returns that path. It takes all the rest of the name.
    pub fn file_in(name: &str) -> Option<&str> {
        split_at_file(name).map(|(_, path)| path)
    }

    /// Reads a name that ends in `file:PATH`, given the text of that file.
    pub fn with_file(name: &str, text: &str) -> Result<Topology, String> {
        let (outer_levels, path) = split_at_file(name).expect("the name has a file");
        let edges = Topology::from_edge_list(text);
        let edges = edges.map_err(|problem| format!("`{path}`: {problem}"))?;
        format!("{outer_levels}{edges}").parse()
    }

    /// Reads text that has one link on each line, as two node numbers. The topology prints in the
    /// form `edges:0-1,1-2`, so it can be read back without the file.
    pub fn from_edge_list(text: &str) -> Result<Topology, String> {
        Topology::from_edges(edge_list::read(text.lines(), Entry::Line)?)
    }

    fn from_edges(edges: Vec<Edge>) -> Result<Topology, String> {
        let nodes = edge_list::count_connected_nodes(&edges)?;
        let listed: Vec<String> = edges
            .iter()
            .map(|Edge { a, b }| format!("{a}-{b}"))
            .collect();
        let name = format!("edges:{}", listed.join(","));
        Topology::checked(name, Shape::Edges { nodes, edges })
    }

    /// Reads the names of the levels, from the outside in.
    fn nested(names: &[&str]) -> Result<Topology, String> {
        if names.len() > MAX_LEVELS {
            return Err(too_large(&format!("{MAX_LEVELS} levels")));
        }
        let mut level_names = Vec::new();
        let mut shapes = Vec::new();
        for name in names {
            if name.trim().is_empty() {
                return Err("a `/` needs a topology on each side, as in `mesh:2x2/bus:4`".into());
            }
            let level: Topology = name.parse()?;
            level_names.push(level.name);
            shapes.push(level.shape);
        }
        let nodes = shapes.iter().map(Shape::nodes).fold(1, u32::saturating_mul);
        if nodes > MAX_NESTED_NODES {
            return Err(too_large(&format!("{MAX_NESTED_NODES} nodes if nested")));
        }
        Topology::checked(level_names.join("/"), Shape::Nested(Nest::new(shapes)))
    }

    fn checked(name: String, shape: Shape) -> Result<Topology, String> {
        match exceeded_limit(&shape) {
            Some(limit) => Err(too_large(&limit)),
            None => Ok(Topology { name, shape }),
        }
    }
}

/// Returns what comes before `file:`, with its last `/`, and the path after it.
fn split_at_file(name: &str) -> Option<(&str, &str)> {
    let (outer_levels, path) = name.split_once("file:")?;
    let starts_a_level = outer_levels.is_empty() || outer_levels.trim_end().ends_with('/');
    starts_a_level.then_some((outer_levels, path))
}

fn too_large(limit: &str) -> String {
    format!("this network is too large: the limit is {limit}")
}

/// Describes the first limit that the shape exceeds. The nodes are checked first, because the other
/// counts could overflow for a shape that has too many.
fn exceeded_limit(shape: &Shape) -> Option<String> {
    if shape.nodes() > MAX_NODES {
        Some(format!("{MAX_NODES} nodes"))
    } else if matches!(shape, Shape::Grid(grid) if grid.sizes.len() > MAX_DIMENSIONS) {
        Some(format!("{MAX_DIMENSIONS} dimensions"))
    } else if shape.radix() > MAX_PORTS_PER_SWITCH {
        Some(format!("{MAX_PORTS_PER_SWITCH} ports on a switch"))
    } else if u64::from(shape.routers()) * u64::from(shape.radix()) > MAX_PORTS_IN_ALL {
        Some(format!(
            "{MAX_PORTS_IN_ALL} ports in all, if each router counts as the widest"
        ))
    } else {
        None
    }
}

impl FromStr for Topology {
    type Err = String;

    fn from_str(text: &str) -> Result<Topology, String> {
        if text.contains('/') && text.contains(':') {
            return Topology::nested(&text.split('/').collect::<Vec<_>>());
        }
        let (family_name, size) = text.trim().split_once(':').unwrap_or((text, ""));
        if family_name == "edges" {
            return Topology::from_edges(edge_list::read(size.split(','), Entry::Edge)?);
        }
        let family: Family = family_name.parse()?;
        let Some(shape) = family.shape(size.trim()) else {
            let example = family.example_size();
            return Err(format!(
                "`{text}` gives no size that suits; write it like `{family_name}:{example}`"
            ));
        };
        Topology::checked(text.trim().to_owned(), shape)
    }
}

impl fmt::Display for Topology {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&self.name)
    }
}

named_choice! {
    /// The part of a topology's name before the colon.
    Family, called "topology" {
        Line = "line",
        Ring = "ring",
        Mesh = "mesh",
        Torus = "torus",
        Hypercube = "hypercube",
        BristledCube = "bristled-cube",
        Tree = "tree",
        FatTree = "fat-tree",
        Omega = "omega",
        Butterfly = "butterfly",
        Crossbar = "crossbar",
        Bus = "bus",
    }
}

impl Family {
    /// Reads `size`, the part of the name after the colon.
    fn shape(self, size: &str) -> Option<Shape> {
        let shape = match self {
            Family::Line | Family::Ring => Shape::Grid(Grid {
                sizes: vec![parse_count(size)?],
                wraps: self == Family::Ring,
            }),
            Family::Mesh | Family::Torus => {
                let sides = size.split(['x', 'X', '×']);
                Shape::Grid(Grid {
                    sizes: sides.map(parse_count).collect::<Option<_>>()?,
                    wraps: self == Family::Torus,
                })
            }
            Family::Hypercube | Family::BristledCube => Shape::Hypercube(Hypercube {
                dimensions: size.parse().ok()?,
                nodes_per_router: if self == Family::BristledCube { 2 } else { 1 },
            }),
            Family::Tree | Family::FatTree => {
                let power = Power::parse(size)?;
                Shape::Tree(Tree {
                    arity: power.base,
                    levels: power.exponent,
                    is_fat: self == Family::FatTree,
                })
            }
            Family::Omega | Family::Butterfly => {
                let power = Power::parse(size)?;
                Shape::Multistage(Multistage {
                    radix: power.base,
                    stages: power.exponent,
                    shuffles: self == Family::Omega,
                })
            }
            Family::Crossbar | Family::Bus => Shape::Crossbar {
                nodes: parse_count(size)?,
                is_bus: self == Family::Bus,
            },
        };
        Some(shape)
    }

    fn example_size(self) -> &'static str {
        match self {
            Family::Line | Family::Ring | Family::Bus => "16",
            Family::Mesh => "8x8",
            Family::Torus => "4x4x4",
            Family::Hypercube => "6",
            Family::BristledCube => "5",
            Family::Tree | Family::Omega => "2^3",
            Family::FatTree => "4^3",
            Family::Butterfly => "2^6",
            Family::Crossbar => "64",
        }
    }
}

/// Reads a positive number. One that exceeds 32 bits saturates, so that it is reported as too large
/// and not as misspelt.
fn parse_count(text: &str) -> Option<u32> {
    let number: u64 = text.trim().parse().ok()?;
    (number > 0).then(|| u32::try_from(number).unwrap_or(u32::MAX))
}

/// A size that is written like `4^3`.
struct Power {
    base: u32,
    exponent: u32,
}

impl Power {
    fn parse(text: &str) -> Option<Power> {
        let (base, exponent) = text.split_once('^')?;
        Some(Power {
            base: parse_count(base).filter(|&base| base >= 2)?,
            exponent: parse_count(exponent)?,
        })
    }
}
