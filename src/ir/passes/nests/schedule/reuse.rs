//! Decides which loads the copies of a body share.
//!
//! Loads are in one *family* if their indices differ by a fixed offset, as `a[i][j]` and
//! `a[i + 1][j - 1]` do. Unroll-and-jam adds more such loads. Each offset is loaded only once:
//!
//! - If the inner loop moves the index, offsets that are a few iterations apart share a *window*.
//!   Only the leading one is loaded, and a shift register keeps it for the others. The inner loop
//!   starts that many iterations early, to fill the register.
//! - Otherwise the element is loaded before the inner loop. Evenly spaced elements make a *run*,
//!   which a small loop gathers through one memory port.

use super::band::Phase;
use super::kernel::{Freedom, Kernel};
use super::layout::{Form, Layout};
use crate::base::value::ScalarType;
use crate::ir::analysis::affine::{Monomial, Polynomial};
use crate::ir::{Origin, Value};

/// A family's offsets may have this many different products of symbols.
const MOST_AXES: usize = 6;
/// Each iteration between two offsets of a window costs a PE.
const LONGEST_GAP: i64 = 4;
const LONGEST_WINDOW: i64 = 48;
/// A shorter run is not worth a loop, and a longer one would delay its pass.
pub const SHORTEST_RUN: usize = 3;
const LONGEST_RUN: usize = 16;

/// A polynomial, as the factors of its family's axes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Offset([i64; MOST_AXES]);

impl Offset {
    pub fn plus_scaled(self, scale: i64, other: Offset) -> Offset {
        Offset(std::array::from_fn(|axis| {
            self.0[axis] + scale * other.0[axis]
        }))
    }

    /// Writes the offset as `rest + steps × stride`. Offsets on one line have the same `rest`.
    fn along(self, stride: Offset) -> (Offset, i64) {
        let axis = stride.0.iter().position(|&factor| factor != 0);
        let steps = axis.map_or(0, |axis| self.0[axis].div_euclid(stride.0[axis]));
        (self.plus_scaled(-steps, stride), steps)
    }
}

pub struct Family {
    pub base: Value,
    pub element: ScalarType,
    pub freedom: Freedom,
    /// That of its first load.
    pub origin: Origin,
    /// The terms of the index that have a variable.
    moving: Polynomial,
    axes: Vec<Monomial>,
    /// How far each dimension moves the index.
    pub strides: Vec<Offset>,
    /// Its loads in one copy of the body.
    pub offsets: Vec<Offset>,
}

impl Family {
    fn offset_of(&mut self, polynomial: &Polynomial) -> Option<Offset> {
        let mut offset = Offset::default();
        for (monomial, factor) in polynomial.terms() {
            if !self.axes.contains(monomial) && self.axes.len() < MOST_AXES {
                self.axes.push(monomial.clone());
            }
            let axis = self.axes.iter().position(|axis| axis == monomial)?;
            offset.0[axis] = i32::try_from(factor).ok()?.into();
        }
        Some(offset)
    }

    pub fn polynomial(&self, offset: Offset) -> Polynomial {
        let mut polynomial = Polynomial::default();
        for (axis, factor) in self.axes.iter().zip(offset.0) {
            polynomial.add_term(axis, factor.into());
        }
        polynomial
    }

    pub fn index(&self, offset: Offset) -> Polynomial {
        self.moving.plus(&self.polynomial(offset))
    }

    /// Returns the offsets of all copies' loads, each once.
    fn jammed_offsets(&self, factors: &[u32]) -> Vec<Offset> {
        let mut offsets = self.offsets.clone();
        for (&stride, &factor) in self.strides.iter().zip(factors) {
            if stride != Offset::default() {
                let copies =
                    |it: Offset| (0..factor).map(move |copy| it.plus_scaled(copy.into(), stride));
                offsets = offsets.into_iter().flat_map(copies).collect();
            }
            offsets.sort_unstable();
            offsets.dedup();
        }
        offsets
    }
}

/// One load of a family.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Member {
    pub family: usize,
    pub offset: Offset,
}

/// The loads of a kernel that its copies may share.
#[derive(Default)]
pub struct Families {
    pub families: Vec<Family>,
    /// One for each step.
    pub members: Vec<Option<Member>>,
}

impl Families {
    /// Sharing makes loads run in vain, so `may_speculate` must allow that.
    pub fn of(kernel: &Kernel, layout: &Layout, may_speculate: bool) -> Families {
        let mut found = Families::default();
        for (step, role) in kernel.steps() {
            let is_invariant_in = |dimension: usize| !role.varies_with.contains(dimension);
            let is_in_every_pass = step.phase == Phase::Body
                || layout.form == Form::Interleaved
                    && (role.is_repeated || is_invariant_in(layout.inner));
            // An early load is ordered against every copy's store, so it is shared only if it
            // gains.
            let may_share = match role.freedom {
                Freedom::Anywhere => true,
                Freedom::Early => {
                    step.phase == Phase::Body
                        && (0..kernel.band.dimensions.len()).any(is_invariant_in)
                }
                Freedom::InPlace => false,
            };
            let is_member = may_speculate && may_share && is_in_every_pass && step.is_load();
            let position = found.members.len();
            let member = is_member.then(|| found.add(kernel, position));
            found.members.push(member.flatten());
        }
        found
    }

    fn add(&mut self, kernel: &Kernel, position: usize) -> Option<Member> {
        let step = &kernel.band.steps[position];
        let (access, index) = (step.inst.as_access()?, step.index.as_ref()?);
        let moving = index.terms_where(|it| it.iter().any(|&value| kernel.band.is_variable(value)));
        let freedom = kernel.roles[position].freedom;
        let is_kin =
            |it: &Family| it.base == access.base() && it.moving == moving && it.freedom == freedom;
        if !self.families.iter().any(is_kin) {
            let mut family = Family {
                base: access.base(),
                element: access.access().element,
                freedom,
                origin: step.inst.origin,
                moving: moving.clone(),
                axes: Vec::new(),
                strides: Vec::new(),
                offsets: Vec::new(),
            };
            for dimension in &kernel.band.dimensions {
                let stride = family.offset_of(&moving.stride(dimension.variable))?;
                family.strides.push(stride);
            }
            self.families.push(family);
        }
        let family = self.families.iter().position(is_kin)?;
        let offset = self.families[family].offset_of(&index.minus(&moving))?;
        self.families[family].offsets.push(offset);
        Some(Member { family, offset })
    }
}

/// Evenly spaced offsets of a family. Not all of a window's need be wanted.
#[derive(Clone, Copy)]
pub struct Run {
    pub family: usize,
    pub first: Offset,
    pub stride: Offset,
    pub length: usize,
}

impl Run {
    pub fn member(&self, position: usize) -> Member {
        Member {
            family: self.family,
            offset: self.first.plus_scaled(position as i64, self.stride),
        }
    }
}

/// The shared loads of a body that has `factors` copies in each dimension.
#[derive(Default)]
pub struct Sharing {
    /// The last offset of each is loaded in every iteration.
    pub windows: Vec<Run>,
    /// These are loaded once for each pass.
    pub invariants: Vec<Run>,
}

impl Sharing {
    pub fn of(families: &Families, factors: &[u32], inner: usize) -> Sharing {
        let mut sharing = Sharing::default();
        for (position, family) in families.families.iter().enumerate() {
            let offsets = family.jammed_offsets(factors);
            let stride = family.strides[inner];
            if stride != Offset::default() {
                // An element that the band writes may change while it is in a register.
                let longest = if family.freedom == Freedom::Anywhere {
                    LONGEST_WINDOW
                } else {
                    1
                };
                sharing
                    .windows
                    .extend(runs(position, &offsets, stride, LONGEST_GAP, longest));
                continue;
            }
            let neighbours = offsets.get(1).map(|it| it.plus_scaled(-1, offsets[0]));
            let strides = family.strides.iter().copied().chain(neighbours);
            let choices = strides.map(|it| runs(position, &offsets, it, 1, LONGEST_RUN as i64));
            let fewest = choices.min_by_key(|runs| runs.iter().map(ports_of_run).sum::<usize>());
            sharing.invariants.extend(fewest.unwrap_or_default());
        }
        sharing
    }

    /// Returns how many iterations the inner loop starts early.
    pub fn lead(&self) -> usize {
        self.windows
            .iter()
            .map(|it| it.length - 1)
            .max()
            .unwrap_or(0)
    }
}

pub fn ports_of_run(run: &Run) -> usize {
    if run.length >= SHORTEST_RUN {
        1
    } else {
        run.length
    }
}

/// Covers `offsets` with runs along `stride`. Neighbours in a run are at most `gap` strides apart.
fn runs(family: usize, offsets: &[Offset], stride: Offset, gap: i64, longest: i64) -> Vec<Run> {
    let mut placed: Vec<(Offset, i64)> = offsets.iter().map(|it| it.along(stride)).collect();
    placed.sort_unstable();
    let mut runs: Vec<Run> = Vec::new();
    let mut open: Option<(Offset, i64)> = None;
    for (line, steps) in placed {
        if let (Some(run), Some((open_line, start))) = (runs.last_mut(), open)
            && open_line == line
            && steps - start < longest.min(run.length as i64 + gap)
        {
            run.length = (steps - start + 1) as usize;
            continue;
        }
        open = Some((line, steps));
        runs.push(Run {
            family,
            first: line.plus_scaled(steps, stride),
            stride,
            length: 1,
        });
    }
    runs
}
