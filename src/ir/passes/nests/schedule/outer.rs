//! Three ways to give a band a parallel loop where it has none. Each puts a new sequential loop
//! around the band, which carries the dependences that were in the way.
//!
//! ```text
//! wavefront    for i { for j { a[i][j] = a[i - 1][j] + a[i][j - 1] } }
//!              =>  for w { par for i { let j = w - i; … } }
//!
//! parts        for i { d[i] = min(d[i], d[k] + 1) }
//!              =>  for part in [0..k, k..k + 1, k + 1..n] { par for i in part { … } }
//!
//! blocks       for i { a[i] = a[i - 100] }
//!              =>  for b step 100 { par for i in b..b + 100 { … } }
//! ```
//!
//! A wavefront is legal if every dependence that `i` carries goes to a later `w`. Parts and blocks
//! keep the order of the iterations, and so need only be useful.

use super::band::{Band, Dimension, Link};
use crate::ir::analysis::Linear;
use crate::ir::analysis::affine::{
    Polynomial, System, distance, has_small_factors, later, outermost_bounds,
};
use crate::ir::{Builder, Origin, Type, Value};

/// A steeper wavefront has too few iterations in each front.
const MOST_SKEW: i128 = 4;
/// A shorter block would spend its time waiting for the block before it.
pub const LEAST_BLOCK: i128 = 17;
const MOST_BLOCK: i128 = 1 << 14;
/// What a distance that is known only at run time is guessed to be.
const USUAL_DISTANCE: f64 = 100.0;

#[derive(Clone)]
pub struct Outer {
    pub kind: OuterKind,
    /// That of the loop which it comes from.
    pub origin: Origin,
    pub trips: f64,
}

#[derive(Clone)]
pub enum OuterKind {
    Wavefront {
        front: Value,
        bounds: Vec<Linear>,
        skew: i128,
    },
    /// The symbols `start` and `end` bound the part.
    Parts {
        point: Linear,
        start: Value,
        end: Value,
    },
    /// `size` is a symbol for the absolute value of `distance`, unless that is a constant.
    Blocks {
        start: Value,
        bounds: Vec<Linear>,
        distance: Linear,
        size: Value,
    },
}

/// A band, inside the loops that were put around it.
#[derive(Clone)]
pub struct Wrapped {
    pub outer: Vec<Outer>,
    pub band: Band,
}

impl Wrapped {
    fn variables(&self) -> Vec<Value> {
        self.band.dimensions.iter().map(|it| it.variable).collect()
    }

    fn bounds_of(&self, variable: Value) -> Option<Vec<Linear>> {
        let band = &self.band;
        let constraints = band.frame_constraints();
        outermost_bounds(&constraints, variable, &self.variables(), &band.facts)
    }

    /// Records that a loop's range now depends on an outer loop, and has about this length.
    fn set_trips(&mut self, position: usize, trips: f64) {
        let dimension = &mut self.band.dimensions[position];
        dimension.trips = trips;
        dimension.is_exact = false;
    }
}

/// Skews the band's second loop by its first. The first goes in strips of `strip` iterations, so
/// that the rows of one front stay in the cache until the next.
pub fn wavefront(band: &Band, strip: i128, builder: &mut Builder) -> Option<Wrapped> {
    let [rows, columns, ..] = &band.dimensions[..] else {
        return None;
    };
    if columns.is_framed || band.is_parallel(rows) {
        return None;
    }
    let (row, column) = (rows.variable, columns.variable);
    let skew = (1..=MOST_SKEW).find(|&skew| {
        let advance = distance(column)
            .plus_scaled(skew, &distance(row))
            .offset(-1);
        let mut carried = band.links.iter().filter(|link| link.carrier == Some(row));
        carried.all(|link| link.dependence.system.implies(&advance))
    })?;

    let mut wrapped = in_blocks(band, Linear::number(strip), builder)?;
    let front = builder.value(Type::I64);
    let new_column = Linear::of(front).plus_scaled(-skew, &Linear::of(row));
    let band = &mut wrapped.band;
    band.links
        .retain(|it| it.carrier != Some(row) && it.carrier != Some(column));
    band.dimensions.remove(1);
    let counters = band.counters.iter_mut().map(|counter| &mut counter.form);
    for sum in band.constraints.iter_mut().chain(counters) {
        *sum = sum.substitute(column, &new_column);
    }
    for index in band.steps.iter_mut().filter_map(|step| step.index.as_mut()) {
        *index = index.substitute(column, &Polynomial::from(&new_column));
    }

    let bounds = wrapped.bounds_of(front)?;
    wrapped.band.facts.inequalities.extend(bounds.clone());
    let strip_rows = wrapped.band.dimensions[0].trips;
    let fronts = skew as f64 * strip_rows + columns.trips;
    wrapped.set_trips(0, strip_rows * columns.trips / fronts);
    wrapped.outer.push(Outer {
        kind: OuterKind::Wavefront {
            front,
            bounds,
            skew,
        },
        origin: columns.origin,
        trips: fronts,
    });
    let has_safe_bounds = wrapped.band.constraints.iter().all(has_small_factors);
    has_safe_bounds.then_some(wrapped)
}

/// Runs the band's first loop in blocks as long as the least distance of its dependences.
pub fn blocks(band: &Band, builder: &mut Builder) -> Option<Wrapped> {
    let variable = band.dimensions[0].variable;
    let is_carried = |link: &&Link| link.carrier == Some(variable);
    let carried = || {
        band.links
            .iter()
            .filter(is_carried)
            .map(|link| &link.dependence)
    };
    let least = carried()
        .map(|it| it.least_distance(variable, MOST_BLOCK))
        .min()?;
    let least = if least >= LEAST_BLOCK {
        Linear::number(least)
    } else {
        let equalities = carried().flat_map(|it| &it.system.equalities);
        let mut candidates = equalities.filter_map(|it| solved_for(band, it, &distance(variable)));
        candidates.find(|candidate| {
            let reaches = |sign: i128| distance(variable).plus_scaled(-sign, candidate);
            let is_least =
                |system: &System| system.implies(&reaches(1)) && system.implies(&reaches(-1));
            candidate.as_constant().is_none() && carried().all(|it| is_least(&it.system))
        })?
    };
    let mut wrapped = in_blocks(band, least.clone(), builder)?;
    wrapped.band.unbounded_symbols.extend(least.values());
    wrapped.band.links.retain(|link| !is_carried(&link));
    Some(wrapped)
}

fn in_blocks(band: &Band, distance: Linear, builder: &mut Builder) -> Option<Wrapped> {
    let mut wrapped = Wrapped {
        outer: Vec::new(),
        band: band.clone(),
    };
    let dimension = &band.dimensions[0];
    let [start, size] = [(); 2].map(|_| builder.value(Type::I64));
    let bounds = wrapped.bounds_of(dimension.variable)?;
    let renamed = |it: &Linear| it.substitute(dimension.variable, &Linear::of(start));
    let bounds: Vec<Linear> = bounds.iter().map(renamed).collect();

    let constant = distance.as_constant();
    let length = constant.map_or(Linear::of(size), Linear::number);
    let within = Linear::of(dimension.variable).minus(&Linear::of(start));
    wrapped
        .band
        .constraints
        .push(length.minus(&within).offset(-1));
    wrapped.band.constraints.push(within);
    wrapped.band.facts.inequalities.extend(bounds.clone());

    let trips = dimension
        .trips
        .min(constant.map_or(USUAL_DISTANCE, |it| it as f64));
    wrapped.set_trips(0, trips);
    wrapped.outer.push(Outer {
        kind: OuterKind::Blocks {
            start,
            bounds,
            distance,
            size,
        },
        origin: dimension.origin,
        trips: dimension.trips / trips,
    });
    Some(wrapped)
}

/// Splits the band's loops, from the outermost, for as long as that makes them parallel. The parts
/// of a loop go outside the loops around it, which is legal since those are parallel by then.
pub fn parts(band: &Band, builder: &mut Builder) -> Option<Wrapped> {
    let mut wrapped = Wrapped {
        outer: Vec::new(),
        band: band.clone(),
    };
    for (position, dimension) in band.dimensions.iter().enumerate() {
        if wrapped.band.is_parallel(dimension) {
            continue;
        }
        let Some((point, links)) = splitting_point(&wrapped.band, dimension) else {
            break;
        };
        let [start, end] = [(); 2].map(|_| builder.value(Type::I64));
        let variable = Linear::of(dimension.variable);
        let band = &mut wrapped.band;
        band.links = links;
        band.constraints.push(variable.minus(&Linear::of(start)));
        band.constraints
            .push(Linear::of(end).minus(&variable).offset(-1));
        band.unbounded_symbols.extend(point.values());
        wrapped.set_trips(position, dimension.trips / 3.0);
        wrapped.outer.push(Outer {
            kind: OuterKind::Parts { point, start, end },
            origin: dimension.origin,
            trips: 3.0,
        });
    }
    (!wrapped.outer.is_empty()).then_some(wrapped)
}

/// Finds the one iteration that all dependences across a loop start or end in. Returns it, with the
/// dependences that stay within one part.
fn splitting_point(band: &Band, dimension: &Dimension) -> Option<(Linear, Vec<Link>)> {
    let variable = dimension.variable;
    let crossing = band
        .links
        .iter()
        .find(|link| band.crosses(link, dimension))?;
    let ends = [variable, later(variable)].map(Linear::of);
    let equalities = crossing.dependence.system.equalities.iter();
    let mut points =
        equalities.flat_map(|it| ends.iter().filter_map(|end| solved_for(band, it, end)));
    points.find_map(|point| {
        let [source, sink] = ends.each_ref().map(|end| end.minus(&point));
        let mut links = Vec::new();
        for link in &band.links {
            let system = &link.dependence.system;
            let below = system
                .and(source.times(-1).offset(-1))
                .and(sink.times(-1).offset(-1));
            let at = system.and_zero(source.clone()).and_zero(sink.clone());
            let above = system
                .and(source.clone().offset(-1))
                .and(sink.clone().offset(-1));
            let within = [below, at, above].into_iter();
            let dependences = within.filter_map(|it| link.dependence.restricted(it));
            links.extend(dependences.map(|dependence| Link {
                dependence,
                ..*link
            }));
        }
        let is_parallel =
            !dimension.is_framed && !links.iter().any(|it| band.crosses(it, dimension));
        is_parallel.then_some((point, links))
    })
}

/// Returns what `unknown` equals by `equality`, if that is a sum of symbols.
fn solved_for(band: &Band, equality: &Linear, unknown: &Linear) -> Option<Linear> {
    let is_symbol = |value: Value| {
        let mut variables = band.dimensions.iter().map(|it| it.variable);
        !variables.any(|it| it == value || later(it) == value)
    };
    let mut solutions = [1, -1]
        .into_iter()
        .map(|sign| unknown.plus_scaled(sign, equality));
    solutions.find(|it| it.all_values(is_symbol) && has_small_factors(it))
}
