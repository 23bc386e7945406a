//! Generates kernels of several loops, which must be cut or joined before they can be scheduled.

use super::affine::{Symbol, constant};
use super::domain::Range;
use super::generator::Generator;
use super::storage::Role;

impl Generator {
    /// Each row gives a sum, which a second loop then uses, as in `y = Aᵀ(Ax)`.
    pub fn sum_then_update(&mut self) -> String {
        self.loops(1, &Self::range, &|generator| {
            let first = generator.first_state();
            let sum = generator.sum(&first, 1, &Self::range, &Self::value);
            let name = generator.new_name("v");
            let update = generator.loops(1, &Self::range, &|generator| {
                let target = generator.target();
                let value = format!("({name} * {})", generator.operand());
                generator.assign(&target, value)
            });
            format!("let {name} = {sum};\n{update}")
        })
    }

    /// Each element needs a sum over those before it, as in forward substitution.
    pub fn substitution(&mut self) -> String {
        let [row, column] = [Symbol::I, Symbol::J].map(|it| [it.form()]);
        let solved = self.new_array(Role::Output, &row);
        let overhang = self.choices.weighted(&[(5, -1), (1, 0), (1, -2)]);
        let rows = |generator: &mut Generator| {
            let size = generator.size() + generator.choices.pick(&[0, 20]);
            generator.interior(size, 0)
        };
        let earlier = |_: &mut Generator| Range::new(Symbol::J, constant(0), row[0] + overhang);
        let term = |generator: &mut Generator| {
            let weight = generator.new_input(Role::Input);
            let product = format!("({weight} * {})", generator.load(&solved, &column));
            generator.scaled(product)
        };
        self.loops(1, &rows, &|generator| {
            if generator.choices.one_in(2) {
                let first = generator.operand();
                let sum = generator.sum(&first, 1, &earlier, &term);
                return generator.store(&solved, &row, "=", format!("({sum})"));
            }
            generator.loops(1, &earlier, &|generator| {
                let value = term(generator);
                generator.accumulate(&solved, &row, value)
            })
        })
    }

    /// One loop writes a vector, and the next reads it, mostly at the same place.
    pub fn neighbouring_loops(&mut self) -> String {
        let range = self.range();
        let at = [range.counter.form()];
        let shared = self.new_array(Role::Output, &at);
        let first = self.for_loop(range, |generator| {
            let value = generator.value();
            generator.assign(&shared, value)
        });
        first
            + &self.for_loop(range, |generator| {
                let is_near = generator.choices.one_in(4);
                let at = if is_near {
                    generator.near_home_of(&shared)
                } else {
                    at.to_vec()
                };
                let value = generator.load(&shared, &at);
                let target = generator.target();
                generator.assign(&target, value)
            })
    }

    /// Each row keeps two sums in a fresh array.
    pub fn sums_in_a_small_array(&mut self) -> String {
        self.loops(1, &Self::range, &|generator| {
            let sums = generator.new_name("sums");
            let first = generator.literal();
            let updates = generator.loops(1, &Self::range, &|generator| {
                let value = generator.value();
                let next = generator.recurrence(format!("{sums}[0]"), value);
                let condition = generator.condition();
                let other = generator.operand();
                format!("{sums}[0] = {next};\nif {condition} {{ {sums}[1] += {other}; }}\n")
            });
            let target = generator.target();
            let stored = generator.assign(&target, format!("({sums}[0] - {sums}[1])"));
            format!("let {sums} = array({first}, 2);\n{updates}{stored}")
        })
    }

    /// A sweep whose elements need their neighbours in both loops, which takes a wavefront.
    pub fn sweep_in_place(&mut self) -> String {
        let home = [Symbol::I, Symbol::J].map(Symbol::form);
        let array = self.new_array(Role::Output, &home);
        let reach = self.between(1, 3);
        let range = |generator: &mut Generator| {
            let size = generator.size();
            generator.interior(size, reach)
        };
        self.loops(2, &range, &|generator| {
            let [row, column] = home;
            let above = [
                row - generator.between(1, reach),
                column + generator.between(-reach, reach),
            ];
            let above = generator.load(&array, &above);
            let behind = generator.between(1, reach);
            let left = generator.load(&array, &[row, column - behind]);
            let mut value = generator.recurrence(above, left);
            if generator.choices.one_in(3) {
                value = format!(
                    "({})",
                    generator.sum(&value, 1, &Self::range, &Self::operand)
                );
            }
            let value = format!("({} + {})", generator.scaled(value), generator.operand());
            generator.store(&array, &home, "=", value)
        })
    }
}
