//! Finds the allocation sites of a function, how long their arrays live, and so where each goes.
//!
//! Lifetimes are intervals of *positions*, as in linear-scan register allocation. The positions
//! number the instructions in program order, with one more at the end of each region.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::value::ScalarType;
use crate::ir::analysis::{Definitions, Root, Roots};
use crate::ir::passes::sizes::fixed_count;
use crate::ir::{Function, Inst, InstId, Op, Region, RegionId, Type, Value, Values};

pub type Position = usize;

/// An instruction that needs memory: a `Reserve`, or a `Storage` without a capacity.
pub struct Site {
    pub base: Value,
    pub element: ScalarType,
    pub kind: Kind,
    pub dimensions: Values,
    /// The bases that are live across the site and may point to one of its earlier arrays.
    pub survivors: Vec<Value>,
    position: Position,
    /// The last position that may use one of its arrays.
    last_use: Position,
    region: RegionId,
    is_in_lanes: bool,
    is_private: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Its array is pushed on the heap's stack.
    Stacked,
    /// It is an arena for a recursion, whose need is not known. It pushes a share of the free
    /// memory on the stack.
    Arena,
    /// A loop carries its arrays, so they take turns in a pool.
    Pooled,
    /// Its arrays have this small and constant length, so their pool needs no heap.
    Constant(u64),
}

impl Site {
    pub fn uses_heap(&self) -> bool {
        !matches!(self.kind, Kind::Constant(_))
    }

    /// Whether its memory goes back to the heap. A pool lasts for the whole run, unless it lies in
    /// a lane's part of the heap, or in the part that a private loop borrows.
    pub fn is_temporary(&self) -> bool {
        match self.kind {
            Kind::Stacked | Kind::Arena => true,
            Kind::Pooled => self.is_in_lanes || self.is_private,
            Kind::Constant(_) => false,
        }
    }

    pub fn is_dead_at(&self, position: Position) -> bool {
        self.last_use < position
    }
}

pub fn is_site(inst: &Inst) -> bool {
    element_of_site(inst).is_some()
}

fn element_of_site(inst: &Inst) -> Option<ScalarType> {
    match inst.op {
        Op::Reserve(element) => Some(element),
        Op::Storage(storage) if storage.capacity.is_none() => Some(storage.element),
        _ => None,
    }
}

pub struct Sites {
    /// In program order.
    all: Vec<Site>,
    positions: Positions,
    roots: Roots,
}

impl Sites {
    /// The sites in the `private_loops` are not to be placed yet.
    pub fn of(function: &Function, private_loops: &FxHashSet<InstId>) -> Sites {
        let mut positions = Positions::default();
        positions.number(&function.body);
        let roots = Roots::new(function);
        let mut finder = Finder {
            function,
            private_loops,
            positions: &positions,
            roots: &roots,
            definitions: Definitions::of(&function.body),
            owners: Vec::new(),
            last_uses: FxHashMap::default(),
            sites: Vec::new(),
        };
        finder.region(&function.body);
        Sites {
            all: finder.finish(),
            positions,
            roots,
        }
    }

    pub fn all(&self) -> &[Site] {
        &self.all
    }

    /// Returns the sites in an instruction at any depth, or the instruction's own.
    pub fn within(&self, inst: &Inst) -> &[Site] {
        self.between(self.positions.of_inst[inst.id].clone())
    }

    fn between(&self, positions: Range<Position>) -> &[Site] {
        let count_before = |position| self.all.partition_point(|site| site.position < position);
        &self.all[count_before(positions.start)..count_before(positions.end)]
    }

    pub fn start_of(&self, inst: &Inst) -> Position {
        self.positions.of_inst[inst.id].start
    }

    pub fn end_of(&self, region: &Region) -> Position {
        self.positions.of_region[region.id].end
    }

    /// Counts the sites that may need the heap before `site` is popped, itself included.
    pub fn count_sharing_with(&self, site: &Site) -> usize {
        let sharing = self.between(site.position..self.latest_pop(site));
        sharing.iter().filter(|other| other.uses_heap()).count()
    }

    /// A region pops only between its own instructions, so an array stays until the end of the one
    /// that uses it last. An array that outlives its region shares a frame with others, and may
    /// stay for as long as any of them.
    fn latest_pop(&self, site: &Site) -> Position {
        if site.last_use >= self.positions.of_region[site.region].end {
            return Position::MAX;
        }
        let later = self
            .positions
            .of_inst
            .values()
            .filter(|it| it.start >= site.position);
        let users = later.filter(|range| range.contains(&site.last_use));
        users.map(|range| range.end).max().unwrap_or(Position::MAX)
    }

    /// Returns whether each site of a loop gets the same address in every iteration, without
    /// popping anything. Then no two sites share a byte, so iterations need not wait for releases.
    ///
    /// That is so if each site but the last has an invariant size, and runs whenever the next does.
    pub fn have_fixed_addresses(&self, loop_inst: &Inst) -> bool {
        let inside = self.within(loop_inst).iter();
        let sites: Vec<&Site> = inside.filter(|site| site.uses_heap()).collect();
        let outlives_the_loop = |site: &&Site| {
            let is_result = |&result: &Value| may_point_to(&self.roots, result, site.base);
            site.kind == Kind::Pooled || loop_inst.results.iter().any(is_result)
        };
        if sites.iter().any(outlives_the_loop) || sites.iter().any(|site| site.is_private) {
            return false;
        }
        let varying = varying_values(loop_inst);
        sites.windows(2).all(|pair| {
            let (site, next) = (pair[0], pair[1]);
            let dominates = self.positions.of_region[site.region].contains(&next.position);
            let is_invariant = !site.dimensions.iter().any(|size| varying.contains(size));
            // An arena may leave no free memory, and must then be popped before the next site.
            dominates && is_invariant && site.kind != Kind::Arena
        })
    }
}

fn may_point_to(roots: &Roots, value: Value, site_base: Value) -> bool {
    roots.of(value).contains(&Root::Fresh(site_base))
}

/// Returns the values that may differ between the iterations of a loop.
fn varying_values(loop_inst: &Inst) -> FxHashSet<Value> {
    let mut varying = FxHashSet::default();
    loop_inst.visit(&mut |inst| {
        let is_function_of_args = inst.op.is_expression() || inst.op.is_leaf();
        if !is_function_of_args || inst.args.iter().any(|arg| varying.contains(arg)) {
            varying.extend(inst.results.iter().copied());
        }
        for region in &inst.regions {
            varying.extend(region.params.iter().copied());
        }
    });
    varying
}

#[derive(Default)]
struct Positions {
    next: Position,
    /// An instruction uses its arguments at the start of its range.
    of_inst: SecondaryMap<InstId, Range<Position>>,
    /// A region uses its yields at the end of its range.
    of_region: SecondaryMap<RegionId, Range<Position>>,
    /// The first position at which each value is visible.
    of_value: SecondaryMap<Value, Position>,
}

impl Positions {
    fn number(&mut self, region: &Region) {
        let region_start = self.next;
        self.define(&region.params);
        for inst in &region.insts {
            let start = self.next;
            self.next += 1;
            for inner in &inst.regions {
                self.number(inner);
            }
            self.of_inst[inst.id] = start..self.next;
            self.define(&inst.results);
        }
        self.of_region[region.id] = region_start..self.next;
        self.next += 1;
    }

    fn define(&mut self, values: &[Value]) {
        for &value in values {
            self.of_value[value] = self.next;
        }
    }
}

/// Collects the sites, and the last use of every base, in one walk.
struct Finder<'a> {
    function: &'a Function,
    private_loops: &'a FxHashSet<InstId>,
    positions: &'a Positions,
    roots: &'a Roots,
    definitions: Definitions,
    /// The instructions around the current point, from the outermost.
    owners: Vec<&'a Inst>,
    last_uses: FxHashMap<Value, Position>,
    sites: Vec<Site>,
}

impl<'a> Finder<'a> {
    fn region(&mut self, region: &'a Region) {
        for inst in &region.insts {
            let position = self.positions.of_inst[inst.id].start;
            self.record_uses(&inst.args, position);
            if let Some(element) = element_of_site(inst) {
                self.sites.push(Site {
                    base: inst.results[0],
                    element,
                    kind: self.kind_of(inst, element),
                    dimensions: inst.args.clone(),
                    survivors: Vec::new(),
                    position,
                    last_use: position,
                    region: region.id,
                    is_in_lanes: self.owners.iter().any(|owner| owner.op == Op::Lanes),
                    is_private: (self.owners.iter()).any(|it| self.private_loops.contains(&it.id)),
                });
            }
            self.owners.push(inst);
            for inner in &inst.regions {
                self.region(inner);
            }
            self.owners.pop();
        }
        self.record_uses(&region.yields, self.positions.of_region[region.id].end);
    }

    fn kind_of(&self, inst: &Inst, element: ScalarType) -> Kind {
        if inst.as_storage().is_some() {
            return Kind::Arena;
        }
        if let Some(count) = fixed_count(element, &inst.args, &self.definitions) {
            return Kind::Constant(count);
        }
        let mut states = self.owners.iter().flat_map(|owner| owner.states());
        if states.any(|state| may_point_to(self.roots, state.next, inst.results[0])) {
            Kind::Pooled
        } else {
            Kind::Stacked
        }
    }

    fn record_uses(&mut self, values: &[Value], position: Position) {
        for &value in values {
            if self.function.types[value] != Type::Base {
                continue;
            }
            // A value from outside a loop is needed again by the next iteration.
            let loops = self.owners.iter().filter(|owner| owner.op.is_loop());
            let mut ranges = loops.map(|owner| &self.positions.of_inst[owner.id]);
            let entered = ranges.find(|range| self.positions.of_value[value] <= range.start);
            let needed_until = entered.map_or(position, |range| range.end - 1);
            let last_use = self.last_uses.entry(value).or_default();
            *last_use = needed_until.max(*last_use);
        }
    }

    /// Gives each site its last use and its survivors.
    fn finish(mut self) -> Vec<Site> {
        let numbers: FxHashMap<Root, usize> = (self.sites.iter().enumerate())
            .map(|(number, site)| (Root::Fresh(site.base), number))
            .collect();
        let mut last_uses: Vec<(Value, Position)> = self.last_uses.into_iter().collect();
        last_uses.sort_unstable();
        for (value, last_use) in last_uses {
            let roots = self.roots.of(value).iter();
            for &number in roots.filter_map(|root| numbers.get(root)) {
                let site = &mut self.sites[number];
                site.last_use = site.last_use.max(last_use);
                if (self.positions.of_value[value]..last_use).contains(&site.position) {
                    site.survivors.push(value);
                }
            }
        }
        self.sites
    }
}
