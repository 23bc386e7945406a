//! Generates the range of a loop, and writes a loop around a body.

use super::affine::{Affine, COUNTERS, SIZES, Symbol, constant};
use super::domain::{Band, Level, Range};
use super::generator::Generator;

impl Generator {
    /// The counter of a loop that starts here.
    pub fn next_counter(&self) -> Symbol {
        COUNTERS[self.domain.depth()]
    }

    /// Picks a rectangular, triangular or banded range.
    pub fn range(&mut self) -> Range {
        let depth = self.domain.depth();
        if let Some(latest) = self.latest_ranges[depth]
            && self.choices.one_in(2)
            && latest.is_rectangular()
        {
            return latest;
        }
        let range = if depth > 0 && self.choices.one_in(5) {
            self.dependent_range()
        } else {
            self.rectangular_range()
        };
        self.with_any_step(range)
    }

    fn rectangular_range(&mut self) -> Range {
        let counter = self.next_counter();
        if self.style.has_odd_ranges && self.style.index.is_signed() && self.choices.one_in(4) {
            return Range::new(counter, Symbol::Lo.form(), Symbol::Hi.form() - 1);
        }
        let zero = constant(0);
        let gap = Symbol::Gap.form();
        let low = [(12, zero), (3, constant(1)), (1, constant(2)), (1, gap)];
        let low = self.choices.weighted(&low);
        let size = self.size();
        let high = size - self.choices.weighted(&[(10, 1), (2, 2), (1, 0)]);
        Range::new(counter, low, high)
    }

    /// Picks the size of a loop that starts here. Few are constant.
    pub fn size(&mut self) -> Affine {
        match self.choices.below(10) {
            0..7 => SIZES[self.domain.depth()].form(),
            7 | 8 => self.choices.pick(&SIZES).form(),
            _ => constant(self.choices.pick(&[3, 2, 4, 5, 1, 8, 9])),
        }
    }

    fn dependent_range(&mut self) -> Range {
        let outer = self.choices.pick(&self.domain.levels).range;
        let diagonal = outer.counter.form();
        let mut range = Range::new(self.next_counter(), outer.low, outer.high);
        match self.choices.below(6) {
            0 | 1 => range.high = diagonal - self.between(0, 1),
            2 | 3 => range.low = diagonal + self.between(0, 1),
            4 => {
                range.low = diagonal;
                range.high = diagonal + self.size() - 1;
            }
            _ => {
                let width = self.choices.pick(&[constant(2), Symbol::Gap.form()]);
                range.band = Some(Band {
                    low: diagonal - width,
                    high: diagonal + width,
                });
            }
        }
        range
    }

    /// Returns the range from `margin` up to but not including `size - margin`.
    pub fn interior(&mut self, size: Affine, margin: i64) -> Range {
        let range = Range::new(self.next_counter(), constant(margin), size - margin - 1);
        self.with_any_step(range)
    }

    pub fn with_any_step(&mut self, mut range: Range) -> Range {
        if self.style.has_odd_ranges {
            range.counts_down = self.choices.one_in(3);
            if self.choices.one_in(4) {
                let strides = [constant(2), constant(3), Symbol::Gap.form() + 1];
                range.stride = self.choices.pick(&strides);
            }
        }
        range
    }

    /// Writes a loop that has no state. A `par` is a guess, which `promises` checks later.
    pub fn for_loop(&mut self, range: Range, body: impl FnOnce(&mut Self) -> String) -> String {
        let mut mark = "";
        if self.style.has_marks && self.choices.one_in(2) {
            let marks = ["par ", "par ", "par ", "par(2) ", "par(3) ", "par(1) "];
            mark = self.choices.pick(&marks);
        }
        format!("{mark}{}\n", self.each(range, body))
    }

    /// Writes `for … { … }`, which may follow `loop state = …`.
    pub fn each(&mut self, range: Range, body: impl FnOnce(&mut Self) -> String) -> String {
        let mut header = format!("for {} in {}", range.counter.name(), self.bounds(range));
        if self.style.has_marks && self.choices.one_in(7) {
            let count = self.choices.pick(&[2, 2, 3, 4, 1]);
            header = format!("unroll({count}) {header}");
        }
        self.latest_ranges[self.domain.depth()] = Some(range);
        let body = self.scoped(|generator| {
            generator.domain.levels.push(Level {
                range,
                least: range.low,
                most: range.high,
            });
            body(generator)
        });
        format!("{header} {{\n{body}}}")
    }

    fn bounds(&mut self, range: Range) -> String {
        let low = |beyond: i64| match range.band {
            Some(band) => format!("max({}, {})", range.low - beyond, band.low - beyond),
            None => (range.low - beyond).to_string(),
        };
        let high = |beyond: i64| match range.band {
            Some(band) => format!("min({}, {})", range.high + beyond, band.high + beyond),
            None => (range.high + beyond).to_string(),
        };
        let stride = range.stride;
        let is_unusual = self.choices.one_in(6);
        if range.counts_down {
            let step = if stride.is_constant() {
                format!("step -{stride}")
            } else {
                format!("step -(({stride}) as i64)")
            };
            return if is_unusual && self.style.index.is_signed() {
                format!("{}..{} {step}", high(0), low(1))
            } else {
                format!("{}..={} {step}", high(0), low(0))
            };
        }
        let bounds = if is_unusual || range.high.constant == 0 {
            format!("{}..={}", low(0), high(0))
        } else {
            format!("{}..{}", low(0), high(1))
        };
        if stride == constant(1) {
            bounds
        } else {
            format!("{bounds} step {stride}")
        }
    }

    /// Writes `if COUNTER < threshold { … } else { … }` for the loop at `depth`. Each arm may
    /// use subscripts that are in bounds only on its own side.
    pub fn split(
        &mut self,
        depth: usize,
        threshold: Affine,
        below: impl FnOnce(&mut Self) -> String,
        above: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let below = self.scoped(|generator| {
            generator.domain.levels[depth].most = threshold - 1;
            below(generator)
        });
        let above = self.scoped(|generator| {
            generator.domain.levels[depth].least = threshold;
            above(generator)
        });
        let counter = COUNTERS[depth].name();
        let last = threshold - 1;
        match self.choices.below(4) {
            0 | 1 => format!("if {counter} < {threshold} {{\n{below}}} else {{\n{above}}}"),
            2 => format!("if {counter} >= {threshold} {{\n{above}}} else {{\n{below}}}"),
            _ => format!("if {last} < {counter} {{\n{above}}} else {{\n{below}}}"),
        }
    }
}
