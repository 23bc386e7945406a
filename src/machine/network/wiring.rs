//! The routers of a topology and the one-way links between them.
//!
//! Link `n` enters the network from node `n`. The others follow in the order of the router and port that they leave.
//! Snapshots name links by these numbers, so the order must not change.

use super::topology::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Node(u32),
    Router(u32),
}

#[derive(Clone, Copy)]
pub struct Link {
    pub from: End,
    pub to: End,
    /// The port of `from` that it leaves by.
    pub port: u32,
}

pub struct Wiring {
    pub links: Vec<Link>,
    pub nodes: u32,
    pub routers: u32,
    radix: u32,
    /// For each port of each router.
    outputs: Vec<Option<u32>>,
}

impl Wiring {
    pub fn new(shape: &Shape, failed: &[(u32, u32)]) -> Result<Wiring, String> {
        let (nodes, routers, radix) = (shape.nodes(), shape.routers(), shape.radix());
        let entry = |node| Link {
            from: End::Node(node),
            to: End::Router(first_router(shape, node)),
            port: 0,
        };
        let mut wiring = Wiring {
            links: (0..nodes).map(entry).collect(),
            nodes,
            routers,
            radix,
            outputs: Vec::new(),
        };
        let mut unmatched = failed.to_vec();
        for router in 0..routers {
            let ends = far_ends(shape, router);
            for port in 0..radix {
                let mut end = ends.get(port as usize).copied().flatten();
                if let Some(End::Router(other)) = end {
                    let is_this =
                        |&pair: &(u32, u32)| pair == (router, other) || pair == (other, router);
                    unmatched.retain(|pair| !is_this(pair));
                    end = end.filter(|_| !failed.iter().any(is_this));
                }
                wiring.outputs.push(end.map(|_| wiring.links.len() as u32));
                wiring.links.extend(end.map(|to| Link {
                    from: End::Router(router),
                    to,
                    port,
                }));
            }
        }
        match unmatched.first() {
            Some((a, b)) => Err(format!(
                "there is no link between routers {a} and {b} that could fail"
            )),
            None => Ok(wiring),
        }
    }

    pub fn output(&self, router: u32, port: u32) -> u32 {
        self.outputs[(router * self.radix + port) as usize]
            .expect("routes take only links that exist")
    }

    /// The links that leave a router, each with its far end.
    pub fn outputs(&self, router: u32) -> impl Iterator<Item = (u32, End)> {
        let ports = &self.outputs[(router * self.radix) as usize..][..self.radix as usize];
        ports
            .iter()
            .flatten()
            .map(|&link| (link, self.links[link as usize].to))
    }

    pub fn neighbours(&self, router: u32) -> impl Iterator<Item = u32> {
        self.outputs(router)
            .filter_map(|(link, _)| self.router_after(link))
    }

    /// For a node's number, this is the router that the node sends into.
    pub fn router_after(&self, link: u32) -> Option<u32> {
        match self.links[link as usize].to {
            End::Router(router) => Some(router),
            End::Node(_) => None,
        }
    }

    pub fn router_before(&self, link: u32) -> Option<u32> {
        match self.links[link as usize].from {
            End::Router(router) => Some(router),
            End::Node(_) => None,
        }
    }

    pub fn first_router(&self, node: u32) -> u32 {
        self.router_after(node).expect("a node sends into a router")
    }

    /// The links from `start` to each router, by the shortest way.
    pub fn distances(&self, start: u32) -> Vec<Option<u32>> {
        let mut distances = vec![None; self.routers as usize];
        distances[start as usize] = Some(0);
        let mut frontier = std::collections::VecDeque::from([(start, 0)]);
        while let Some((router, distance)) = frontier.pop_front() {
            for next in self.neighbours(router) {
                if distances[next as usize].is_none() {
                    distances[next as usize] = Some(distance + 1);
                    frontier.push_back((next, distance + 1));
                }
            }
        }
        distances
    }

    pub fn name(&self, link: u32) -> String {
        let name = |end| match end {
            End::Node(node) => format!("node {node}"),
            End::Router(router) => router.to_string(),
        };
        let Link { from, to, .. } = self.links[link as usize];
        format!("{} → {}", name(from), name(to))
    }
}

/// A switch of a tree. Switches are numbered level by level, from the leaves.
pub struct Branch {
    pub level: u32,
    /// The lowest node below it.
    pub first: u32,
    /// The nodes below each of its children.
    pub span: u32,
    /// Which of the switches above these same nodes it is.
    twin: u32,
}

impl Branch {
    pub fn of(router: u32, arity: u32, levels: u32, is_fat: bool) -> Branch {
        let (mut level, mut index, mut width) = (0, router, arity.pow(levels - 1));
        while index >= width {
            (level, index) = (level + 1, index - width);
            width /= if is_fat { 1 } else { arity };
        }
        let span = arity.pow(level);
        let twins = if is_fat { span } else { 1 };
        Branch {
            level,
            first: index / twins * span * arity,
            span,
            twin: index % twins,
        }
    }
}

/// The ports of a tree's switch: its children, and then its parents.
fn tree_ends(router: u32, arity: u32, levels: u32, is_fat: bool) -> Vec<Option<End>> {
    let twins = |level: u32| if is_fat { arity.pow(level) } else { 1 };
    let width = |level: u32| arity.pow(levels - 1 - level) * twins(level);
    let switch = |level: u32, node: u32, twin: u32| {
        let below: u32 = (0..level).map(width).sum();
        End::Router(below + node / arity.pow(level + 1) * twins(level) + twin % twins(level))
    };
    let Branch {
        level,
        first,
        span,
        twin,
    } = Branch::of(router, arity, levels, is_fat);
    let children = (0..arity).map(|child| match level {
        0 => End::Node(first + child),
        _ => switch(level - 1, first + child * span, twin),
    });
    let parents = if level + 1 == levels { 0 } else { twins(1) };
    children
        .chain((0..parents).map(|parent| switch(level + 1, first, twin + parent * span)))
        .map(Some)
        .collect()
}

/// Where a line goes before a stage of a multistage network.
fn permuted(line: u32, stage: u32, radix: u32, stages: u32, shuffles: bool) -> u32 {
    if shuffles {
        let top = radix.pow(stages - 1);
        line % top * radix + line / top
    } else if stage == 0 {
        line
    } else {
        let weight = radix.pow(stages - stage);
        let (low, high) = (line % radix, line / weight % radix);
        line - low - high * weight + high + low * weight
    }
}

fn first_router(shape: &Shape, node: u32) -> u32 {
    match *shape {
        Shape::Grid { .. } | Shape::Edges { .. } => node,
        Shape::Hypercube {
            nodes_per_router: sharing,
            ..
        }
        | Shape::Tree { arity: sharing, .. } => node / sharing,
        Shape::Multistage {
            radix,
            stages,
            shuffles,
        } => permuted(node, 0, radix, stages, shuffles) / radix,
        Shape::Crossbar { .. } => 0,
    }
}

/// What each port of a router sends to.
fn far_ends(shape: &Shape, router: u32) -> Vec<Option<End>> {
    let own_node = [Some(End::Node(router))];
    match *shape {
        Shape::Grid { ref sizes, wraps } => {
            let (mut ends, mut stride) = (Vec::new(), 1);
            for &size in sizes {
                let (here, wraps) = (router / stride % size, wraps && size > 2);
                let at = |there: u32| End::Router(router - here * stride + there % size * stride);
                ends.push((wraps || here + 1 < size).then(|| at(here + 1)));
                ends.push((wraps || here > 0).then(|| at(here + size - 1)));
                stride *= size;
            }
            ends.into_iter().chain(own_node).collect()
        }
        Shape::Hypercube {
            dimensions,
            nodes_per_router,
        } => {
            let nodes = (0..nodes_per_router).map(|own| End::Node(router * nodes_per_router + own));
            (0..dimensions)
                .map(|bit| End::Router(router ^ (1 << bit)))
                .chain(nodes)
                .map(Some)
                .collect()
        }
        Shape::Tree {
            arity,
            levels,
            is_fat,
        } => tree_ends(router, arity, levels, is_fat),
        Shape::Multistage {
            radix,
            stages,
            shuffles,
        } => {
            let width = radix.pow(stages - 1);
            let (next, first_line) = (router / width + 1, router % width * radix);
            let end = |line| match next < stages {
                true => End::Router(
                    next * width + permuted(line, next, radix, stages, shuffles) / radix,
                ),
                false => End::Node(line),
            };
            (first_line..first_line + radix)
                .map(end)
                .map(Some)
                .collect()
        }
        Shape::Crossbar { nodes, .. } => (0..nodes).map(End::Node).map(Some).collect(),
        Shape::Edges { ref edges, .. } => {
            let others = edges
                .iter()
                .filter(|&&(a, b)| a == router || b == router)
                .map(|&(a, b)| a + b - router);
            others.map(End::Router).map(Some).chain(own_node).collect()
        }
    }
}
