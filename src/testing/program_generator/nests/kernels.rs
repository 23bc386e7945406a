//! Generates variations of textbook kernels, whose forms free choice would seldom hit.
//!
//! A stray statement, a view or an odd step often breaks the form a little. Those near misses test
//! the legality of a transformation.

use super::affine::{Affine, COUNTERS, Symbol, constant};
use super::domain::Range;
use super::generator::Generator;
use super::storage::{ArrayName, Role};

/// A rule that a loop calls for its body.
type Body<'a> = &'a dyn Fn(&mut Generator) -> String;
/// A rule that picks the range of the next loop.
type RangeRule<'a> = &'a dyn Fn(&mut Generator) -> Range;

impl Generator {
    pub fn nest(&mut self) -> String {
        match self.choices.below(25) {
            0..8 => {
                let depth = self.choices.weighted(&[(2, 1), (5, 2), (4, 3), (1, 4)]);
                self.statement(depth)
            }
            8..11 => self.product(),
            11 | 12 => self.filter(),
            13..16 => self.stencil(),
            16 => self.pivoting(),
            17 | 18 => self.recurrence_at_a_distance(),
            20 => self.sum_then_update(),
            21 => self.substitution(),
            22 => self.neighbouring_loops(),
            23 => self.sums_in_a_small_array(),
            24 => self.sweep_in_place(),
            _ if self.choices.one_in(3) => self.rows_in_state(),
            _ => self.pivoting(),
        }
    }

    /// Writes `depth` loops around `body`.
    pub fn loops(&mut self, depth: usize, range: RangeRule, body: Body) -> String {
        if depth == 0 {
            return body(self);
        }
        let outermost = range(self);
        self.for_loop(outermost, |generator| {
            let before = generator.extra_statement();
            before + &generator.loops(depth - 1, range, body) + &generator.extra_statement()
        })
    }

    /// Writes `depth` loops that pass one sum along, and stores it in an element of its own.
    fn stored_sum(&mut self, depth: usize, range: RangeRule, term: Body) -> String {
        let at = self.distinct_subscripts();
        let target = self.new_array(Role::Output, &at);
        let first = if self.choices.one_in(4) {
            self.load(&target, &at)
        } else {
            self.first_state()
        };
        let sum = self.sum(&first, depth, range, term);
        let name = self.new_name("v");
        let mut value = name.clone();
        if self.choices.one_in(4) {
            value = format!("(if {name} > s {{ {name} }} else {{ s }})");
        }
        format!("let {name} = {sum};\n{}", self.assign(&target, value))
    }

    pub fn sum(&mut self, first: &str, depth: usize, range: RangeRule, term: Body) -> String {
        if depth == 0 {
            let term = term(self);
            return self.recurrence(first.to_owned(), term);
        }
        let outermost = range(self);
        let each = self.each(outermost, |it| it.sum("sum", depth - 1, range, term) + "\n");
        format!("loop sum = {first} {each}")
    }

    /// A product of matrices, vectors or tensors, with its sums in loop state or in an array.
    fn product(&mut self) -> String {
        let depth = self.choices.weighted(&[(3, 2), (5, 3), (1, 4)]);
        let term = |generator: &mut Generator| {
            let role = generator.input_role();
            let left = generator.new_input(role);
            let right = generator.operand();
            generator.maybe_faulting(format!("({left} * {right})"))
        };
        if self.choices.one_in(2) {
            return self.loops(depth, &Self::range, &|generator| {
                let at = generator.shared_subscripts();
                let target = generator.new_array(Role::Output, &at);
                let value = term(generator);
                generator.accumulate(&target, &at, value)
            });
        }
        let summed = if depth > 2 && self.choices.one_in(4) {
            2
        } else {
            1
        };
        self.loops(depth - summed, &Self::range, &|generator| {
            generator.stored_sum(summed, &Self::range, &term)
        })
    }

    /// A convolution in one or two dimensions.
    fn filter(&mut self) -> String {
        let rank = self.choices.pick(&[1, 1, 2]);
        let taps = |generator: &mut Generator| {
            let count = if generator.choices.one_in(2) {
                constant(generator.between(2, 5))
            } else {
                generator.size()
            };
            generator.interior(count, 0)
        };
        let term = |generator: &mut Generator| {
            let counters = generator.domain.counters();
            let (places, offsets) = counters.split_at(rank);
            let stride = generator.choices.weighted(&[(7, 1), (1, 2)]);
            let direction = generator.choices.weighted(&[(4, 1), (1, -1)]);
            let window = places.iter().zip(offsets);
            let at: Vec<Affine> = window.map(|(&i, &k)| i * stride + k * direction).collect();
            let role = generator.input_role();
            let signal = generator.new_array(role, &at);
            let weights = generator.new_array(Role::Table, offsets);
            let weight = generator.load(&weights, offsets);
            format!("({weight} * {})", generator.load(&signal, &at))
        };
        self.loops(rank, &Self::range, &|it| it.stored_sum(rank, &taps, &term))
    }

    /// A stencil, in place as Gauss and Seidel's or between two arrays as Jacobi's.
    fn stencil(&mut self) -> String {
        let rank = self.choices.weighted(&[(2, 1), (6, 2), (1, 3)]);
        let time_loops = usize::from(self.choices.one_in(3));
        let home: Vec<Affine> = COUNTERS[time_loops..][..rank]
            .iter()
            .map(|it| it.form())
            .collect();
        let first = self.new_array(Role::Output, &home);
        if self.choices.one_in(2) {
            return self.loops(time_loops, &Self::range, &|it| it.sweep(&first, &first));
        }
        let goes_back = self.choices.one_in(3);
        let role = if goes_back {
            Role::Output
        } else {
            self.input_role()
        };
        let second = self.new_array(role, &home);
        self.loops(time_loops, &Self::range, &|generator| {
            let mut sweeps = generator.sweep(&second, &first);
            if goes_back {
                sweeps += &generator.sweep(&first, &second);
            }
            sweeps
        })
    }

    fn sweep(&mut self, from: &ArrayName, to: &ArrayName) -> String {
        let reach = self.choices.weighted(&[(5, 1), (2, 2), (1, 3)]);
        let range = |generator: &mut Generator| {
            let size = generator.size();
            generator.interior(size, reach)
        };
        let from = self.alias_of(from);
        self.loops(to.home.len(), &range, &|generator| {
            let mut value = generator.neighbour(&from, reach);
            for _ in 0..generator.between(1, 3) {
                let neighbour = generator.neighbour(&from, reach);
                value = generator.recurrence(value, neighbour);
            }
            if generator.adds(3) {
                value = format!("({value} + {})", generator.operand());
            }
            let value = generator.maybe_faulting(generator.scaled(value));
            generator.store(to, &to.home, "=", value)
        })
    }

    fn neighbour(&mut self, array: &ArrayName, reach: i64) -> String {
        let mut at = array.home.clone();
        for form in &mut at {
            if self.choices.all_but_one_in(4) {
                *form = *form + self.between(-reach, reach);
            }
        }
        self.load(array, &at)
    }

    /// Updates a matrix from one of its own rows and columns, as Floyd and Warshall's method and
    /// Gaussian elimination do.
    fn pivoting(&mut self) -> String {
        let [pivot, row, column] = [Symbol::I, Symbol::J, Symbol::K].map(Symbol::form);
        let matrix = self.new_array(Role::Output, &[row, column]);
        let first = self
            .choices
            .pick(&[constant(0), constant(0), pivot + 1, pivot + 1, pivot]);
        let range = |generator: &mut Generator| {
            let is_outermost = generator.domain.depth() == 0;
            let is_whole = is_outermost || generator.choices.one_in(8);
            let low = if is_whole { constant(0) } else { first };
            let last = Symbol::N.form() - 1;
            generator.with_any_step(Range::new(generator.next_counter(), low, last))
        };
        let update = |generator: &mut Generator| {
            let source = generator.alias_of(&matrix);
            let left = generator.load(&matrix, &[row, pivot]);
            let right = generator.load(&source, &[pivot, column][2 - source.home.len()..]);
            let term = match generator.choices.below(3) {
                0 => format!("({left} + {right})"),
                _ => generator.scaled(format!("({left} * {right})")),
            };
            let term = generator.maybe_faulting(term);
            let old = generator.load(&matrix, &matrix.home);
            let new = match generator.choices.below(3) {
                0 => format!("min({old}, {term})"),
                _ => generator.recurrence(old, term),
            };
            generator.store(&matrix, &matrix.home, "=", new)
        };
        self.loops(2, &range, &|generator| {
            let mut text = String::new();
            if generator.choices.one_in(2) {
                let diagonal = generator.load(&matrix, &[pivot, pivot]);
                text = generator.accumulate(&matrix, &[row, pivot], diagonal);
            }
            text + &generator.loops(1, &range, &update)
        })
    }

    /// `a[i]` is computed from `a[i - distance]`, or from `a[i + distance]`. The first elements are
    /// left out of the range, or a branch takes them from elsewhere.
    fn recurrence_at_a_distance(&mut self) -> String {
        let outer_loops = usize::from(self.choices.one_in(4));
        let inner_loops = usize::from(self.choices.one_in(5));
        let counters = &COUNTERS[..=outer_loops + inner_loops];
        let home: Vec<Affine> = counters.iter().map(|it| it.form()).collect();
        let array = self.new_array(Role::Output, &home);
        let distance = self.distance();
        let has_branch = self.choices.one_in(3);

        let earlier = |generator: &mut Generator, distance: Affine| {
            let source = generator.alias_of(&array);
            let mut at = home.clone();
            at[outer_loops] = at[outer_loops] - distance;
            generator.load(&source, &at[at.len() - source.home.len()..])
        };
        let next = |generator: &mut Generator| {
            let direction = generator.choices.weighted(&[(4, 1), (1, -1)]);
            let mut value = earlier(generator, distance * direction);
            if generator.choices.one_in(3) {
                let nearer = distance - generator.between(1, 5);
                value = format!("({value} - {})", earlier(generator, nearer));
            }
            format!("({} + {})", generator.scaled(value), generator.value())
        };
        let body = |generator: &mut Generator| {
            let value = if has_branch {
                let seed = |it: &mut Generator| it.operand() + "\n";
                let branch = generator.split(outer_loops, distance, seed, |it| next(it) + "\n");
                format!("({branch})")
            } else {
                next(generator)
            };
            generator.store(&array, &home, "=", value)
        };
        let range = |generator: &mut Generator| {
            let low = if has_branch { constant(0) } else { distance };
            let mut high = generator.size() - 1;
            // Otherwise a large distance would leave most ranges empty.
            if distance.constant > 8 || generator.choices.one_in(2) {
                high = high + distance;
            }
            generator.with_any_step(Range::new(generator.next_counter(), low, high))
        };
        self.loops(outer_loops, &Self::range, &|generator| {
            generator.loops(1, &range, &|it| it.loops(inner_loops, &Self::range, &body))
        })
    }

    /// Each iteration makes a fresh row from the previous one, which the loop holds as its state.
    fn rows_in_state(&mut self) -> String {
        let column = [Symbol::J.form()];
        // Other statements are not to pick this array.
        let next = self.scoped(|generator| generator.new_array(Role::Fresh, &column));
        let previous = ArrayName {
            name: "previous".to_owned(),
            ..next.clone()
        };
        let first = self.allocation(&next);
        let rows = self.range();
        let each = self.each(rows, |generator| {
            let allocation = generator.allocation(&next);
            let fill = generator.loops(1, &Self::range, &|it| it.next_row(&previous, &next));
            format!("let {0} = {allocation};\n{fill}{0}\n", next.name)
        });
        format!("loop previous = {first} {each};\n")
    }

    fn next_row(&mut self, previous: &ArrayName, next: &ArrayName) -> String {
        let old = self.neighbour(previous, 1);
        let term = self.value();
        let new = self.recurrence(old, term);
        let store = self.store(next, &next.home, "=", new);
        let target = self.target();
        let copy = self.load(next, &next.home);
        store + &self.assign(&target, copy)
    }
}
