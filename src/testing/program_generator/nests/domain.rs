//! Iteration domains: the values that the counters take at one place in a nest.
//!
//! The generator bounds a subscript symbolically, to keep it from being negative and to declare
//! shapes. It enumerates the domain to find the exact size that an array needs in one run.

use super::affine::{Affine, COUNTERS, SCALARS, Symbol, Values, constant};

/// The range of one loop. All its bounds are inclusive.
#[derive(Clone, Copy)]
pub struct Range {
    pub counter: Symbol,
    pub low: Affine,
    pub high: Affine,
    pub band: Option<Band>,
    /// The size of the step.
    pub stride: Affine,
    pub counts_down: bool,
}

/// A second pair of bounds, as in `max(0, i - 2)..=min(n - 1, i + 2)`.
#[derive(Clone, Copy)]
pub struct Band {
    pub low: Affine,
    pub high: Affine,
}

impl Range {
    pub fn new(counter: Symbol, low: Affine, high: Affine) -> Range {
        Range {
            counter,
            low,
            high,
            band: None,
            stride: constant(1),
            counts_down: false,
        }
    }

    pub fn is_rectangular(&self) -> bool {
        let follows = |outer: Symbol| self.low.mentions(outer) || self.high.mentions(outer);
        self.band.is_none() && !COUNTERS.into_iter().any(follows)
    }
}

/// A loop around the place, and what the branches in between say of its counter.
#[derive(Clone, Copy)]
pub struct Level {
    pub range: Range,
    pub least: Affine,
    pub most: Affine,
}

/// The levels, outermost first.
#[derive(Clone, Default)]
pub struct Domain {
    pub levels: Vec<Level>,
}

impl Domain {
    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    pub fn counters(&self) -> Vec<Affine> {
        let levels = self.levels.iter();
        levels.map(|level| level.range.counter.form()).collect()
    }

    /// Returns a lower bound of `form` that mentions no counter.
    pub fn least(&self, mut form: Affine) -> Affine {
        for level in self.levels.iter().rev() {
            let counter = level.range.counter;
            let rises = form.coefficient(counter) > 0;
            form = form.substitute(counter, if rises { level.least } else { level.most });
        }
        form
    }

    pub fn most(&self, form: Affine) -> Affine {
        self.least(form * -1) * -1
    }

    /// Adds to `form` what it takes to keep it from being negative.
    pub fn lift(&self, mut form: Affine) -> Affine {
        let least = self.least(form);
        for symbol in SCALARS {
            let coefficient = least.coefficient(symbol);
            if coefficient < 0 || symbol.may_be_negative() {
                form = form - symbol.form() * coefficient;
            }
        }
        form - least.constant.min(0)
    }

    /// Visits each point. Every iteration takes one from `budget`; `None` means that it ran out.
    pub fn enumerate(
        &self,
        mut values: Values,
        budget: &mut usize,
        visit: &mut impl FnMut(&Values),
    ) -> Option<()> {
        enumerate(&self.levels, &mut values, budget, visit)
    }
}

fn enumerate(
    levels: &[Level],
    values: &mut Values,
    budget: &mut usize,
    visit: &mut impl FnMut(&Values),
) -> Option<()> {
    let Some((Level { range, least, most }, inner)) = levels.split_first() else {
        visit(values);
        return Some(());
    };
    let mut low = range.low.value(values);
    let mut high = range.high.value(values);
    if let Some(band) = range.band {
        low = low.max(band.low.value(values));
        high = high.min(band.high.value(values));
    }
    let passes_branches = least.value(values)..=most.value(values);
    for travelled in (0..=high - low).step_by(range.stride.value(values) as usize) {
        *budget = budget.checked_sub(1)?;
        let counter = if range.counts_down {
            high - travelled
        } else {
            low + travelled
        };
        if passes_branches.contains(&counter) {
            values[range.counter as usize] = counter;
            enumerate(inner, values, budget, visit)?;
        }
    }
    Some(())
}
