//! The shapes of network, and their names. A `Topology` that exists is connected and within the limits on size.

use std::fmt;
use std::str::FromStr;

use super::edge_list;
use super::names::look_up;

pub const MOST_NODES: u32 = 65_536;
const MOST_PORTS: u64 = 1 << 21;
const MOST_DIMENSIONS: usize = 16;
/// Of one switch.
const LARGEST_RADIX: u32 = 4096;

#[derive(Clone, Debug, PartialEq)]
pub struct Topology {
    name: String,
    pub(super) shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// Lines, rings, meshes and tori. The first dimension varies fastest in a node's number.
    Grid { sizes: Vec<u32>, wraps: bool },
    Hypercube {
        dimensions: u32,
        nodes_per_router: u32,
    },
    Tree {
        arity: u32,
        levels: u32,
        is_fat: bool,
    },
    /// One-way: an omega network if it shuffles, and otherwise a butterfly.
    Multistage {
        radix: u32,
        stages: u32,
        shuffles: bool,
    },
    /// One switch, through which a bus lets one flit pass at a time.
    Crossbar { nodes: u32, is_bus: bool },
    /// Sorted, each with its lower end first.
    Edges { nodes: u32, edges: Vec<(u32, u32)> },
}

/// Reads what follows the colon.
type Reader = fn(&str) -> Option<Shape>;

/// Each family's name, an example of its size, and its reader.
const FAMILIES: [(&str, (&str, Reader)); 12] = [
    (
        "line",
        ("16", |size| {
            Some(Shape::Grid {
                sizes: vec![count(size)?],
                wraps: false,
            })
        }),
    ),
    (
        "ring",
        ("16", |size| {
            Some(Shape::Grid {
                sizes: vec![count(size)?],
                wraps: true,
            })
        }),
    ),
    ("mesh", ("8x8", |size| grid(size, false))),
    ("torus", ("4x4x4", |size| grid(size, true))),
    (
        "hypercube",
        ("6", |size| {
            Some(Shape::Hypercube {
                dimensions: size.parse().ok()?,
                nodes_per_router: 1,
            })
        }),
    ),
    (
        "bristled-cube",
        ("5", |size| {
            Some(Shape::Hypercube {
                dimensions: size.parse().ok()?,
                nodes_per_router: 2,
            })
        }),
    ),
    (
        "tree",
        ("2^3", |size| {
            power(size).map(|(arity, levels)| Shape::Tree {
                arity,
                levels,
                is_fat: false,
            })
        }),
    ),
    (
        "fat-tree",
        ("4^3", |size| {
            power(size).map(|(arity, levels)| Shape::Tree {
                arity,
                levels,
                is_fat: true,
            })
        }),
    ),
    (
        "omega",
        ("2^3", |size| {
            power(size).map(|(radix, stages)| Shape::Multistage {
                radix,
                stages,
                shuffles: true,
            })
        }),
    ),
    (
        "butterfly",
        ("2^6", |size| {
            power(size).map(|(radix, stages)| Shape::Multistage {
                radix,
                stages,
                shuffles: false,
            })
        }),
    ),
    (
        "crossbar",
        ("64", |size| {
            Some(Shape::Crossbar {
                nodes: count(size)?,
                is_bus: false,
            })
        }),
    ),
    (
        "bus",
        ("16", |size| {
            Some(Shape::Crossbar {
                nodes: count(size)?,
                is_bus: true,
            })
        }),
    ),
];

fn count(text: &str) -> Option<u32> {
    let number: u64 = text.trim().parse().ok()?;
    (number > 0).then(|| u32::try_from(number).unwrap_or(u32::MAX))
}

fn grid(size: &str, wraps: bool) -> Option<Shape> {
    Some(Shape::Grid {
        sizes: size
            .split(['x', 'X', '×'])
            .map(count)
            .collect::<Option<_>>()?,
        wraps,
    })
}

fn power(size: &str) -> Option<(u32, u32)> {
    let (base, exponent) = size.split_once('^')?;
    Some((count(base).filter(|&base| base >= 2)?, count(exponent)?))
}

impl Shape {
    /// It saturates, so that any size can be held against the limit.
    pub fn nodes(&self) -> u32 {
        match *self {
            Shape::Grid { ref sizes, .. } => sizes
                .iter()
                .fold(1, |nodes, &size| size.saturating_mul(nodes)),
            Shape::Hypercube {
                dimensions,
                nodes_per_router,
            } => 2u32
                .saturating_pow(dimensions)
                .saturating_mul(nodes_per_router),
            Shape::Tree {
                arity: base,
                levels: exponent,
                ..
            }
            | Shape::Multistage {
                radix: base,
                stages: exponent,
                ..
            } => base.saturating_pow(exponent),
            Shape::Crossbar { nodes, .. } | Shape::Edges { nodes, .. } => nodes,
        }
    }

    pub fn routers(&self) -> u32 {
        let nodes = self.nodes();
        match *self {
            Shape::Grid { .. } | Shape::Edges { .. } => nodes,
            Shape::Hypercube {
                nodes_per_router, ..
            } => nodes / nodes_per_router,
            Shape::Tree {
                arity,
                is_fat: false,
                ..
            } => (nodes - 1) / (arity - 1),
            Shape::Tree {
                arity: radix,
                levels: stages,
                ..
            }
            | Shape::Multistage { radix, stages, .. } => stages * (nodes / radix),
            Shape::Crossbar { .. } => 1,
        }
    }

    /// The ports of the largest router, those to nodes included.
    pub fn radix(&self) -> u32 {
        match *self {
            Shape::Grid { ref sizes, .. } => 2 * sizes.len() as u32 + 1,
            Shape::Hypercube {
                dimensions,
                nodes_per_router,
            } => dimensions + nodes_per_router,
            Shape::Tree { arity, is_fat, .. } => arity + if is_fat { arity } else { 1 },
            Shape::Multistage { radix, .. } | Shape::Crossbar { nodes: radix, .. } => radix,
            Shape::Edges { nodes, ref edges } => {
                let mut degrees = vec![0; nodes as usize];
                edges
                    .iter()
                    .flat_map(|&(a, b)| [a, b])
                    .for_each(|end| degrees[end as usize] += 1);
                degrees.into_iter().max().unwrap_or(0) + 1
            }
        }
    }

    /// Whether each node is part of a router, and not a leaf at the end of a link of its own.
    pub fn is_direct(&self) -> bool {
        matches!(
            self,
            Shape::Grid { .. } | Shape::Hypercube { .. } | Shape::Edges { .. }
        )
    }

    /// Whether routes can chase each other round a ring. Round a ring of three, none takes more than one link.
    pub fn needs_dateline(&self) -> bool {
        matches!(self, Shape::Grid { sizes, wraps: true } if sizes.iter().any(|&size| size > 3))
    }
}

impl Topology {
    pub fn nodes(&self) -> u32 {
        self.shape.nodes()
    }

    /// A link to a line, as two node numbers. It prints as `edges:0-1,1-2`, which needs no file to be read back.
    pub fn from_edge_list(text: &str) -> Result<Topology, String> {
        Topology::from_edges(edge_list::read(text.lines(), "line")?)
    }

    fn from_edges(edges: Vec<(u32, u32)>) -> Result<Topology, String> {
        let nodes = edge_list::count_connected(&edges)?;
        let listed: Vec<String> = edges.iter().map(|(a, b)| format!("{a}-{b}")).collect();
        Topology::within_limits(
            format!("edges:{}", listed.join(",")),
            Shape::Edges { nodes, edges },
        )
    }

    fn within_limits(name: String, shape: Shape) -> Result<Topology, String> {
        let excess = if shape.nodes() > MOST_NODES {
            format!("{MOST_NODES} nodes")
        } else if matches!(&shape, Shape::Grid { sizes, .. } if sizes.len() > MOST_DIMENSIONS) {
            format!("{MOST_DIMENSIONS} dimensions")
        } else if shape.radix() > LARGEST_RADIX {
            format!("{LARGEST_RADIX} ports on a switch")
        } else if u64::from(shape.routers()) * u64::from(shape.radix()) > MOST_PORTS {
            format!("{MOST_PORTS} ports in all")
        } else {
            return Ok(Topology { name, shape });
        };
        Err(format!("this network is too large: the limit is {excess}"))
    }
}

impl FromStr for Topology {
    type Err = String;

    fn from_str(text: &str) -> Result<Topology, String> {
        let (family, size) = text.trim().split_once(':').unwrap_or((text, ""));
        if family == "edges" {
            return Topology::from_edges(edge_list::read(size.split(','), "edge")?);
        }
        let (example, read) = look_up("topology", family, &FAMILIES)?;
        let shape = read(size.trim()).ok_or_else(|| {
            format!("`{text}` gives no size that suits; write it like `{family}:{example}`")
        })?;
        Topology::within_limits(text.trim().to_owned(), shape)
    }
}

impl fmt::Display for Topology {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&self.name)
    }
}
