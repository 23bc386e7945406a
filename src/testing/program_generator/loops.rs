//! Generates loops: `for`, `while`, `par for`, and loops with scalars or arrays for their state.

use super::generator::Generator;
use super::ranges::Iteration;
use super::scope::{AliasSet, ArrayVariable, MAX_LOOP_DEPTH, ScalarVariable};
use crate::base::value::ScalarType::{self, *};

/// How an accumulating loop computes its next state.
#[derive(Clone, Copy)]
enum Update {
    /// `state + x`, where nothing else in the body uses the state.
    Reduction,
    /// `if c { state + x } else { state }`
    ConditionalReduction,
    /// An inner loop goes on with the same reduction.
    NestedReduction,
    /// `state + x`, where the rest of the body may use the state. That rules out a reduction.
    ObservedReduction,
    Arbitrary,
}

impl Generator {
    pub fn for_loop(&mut self) -> String {
        self.scoped(|inner| {
            let header = inner.for_header(&[]);
            format!("{header} {}", inner.body())
        })
    }

    /// Generates a loop with two variables for its state, and a count that ends it by four trips.
    pub fn while_loop(&mut self) -> String {
        let a_type = self.pick_scalar_type();
        let b_type = self.pick_scalar_type();
        let first_a = self.expression(a_type);
        let first_b = self.atom(b_type);
        let limit = self.atom(I64);
        let text = self.scoped(|inner| {
            inner.scope.loop_depth += 1;
            let count = inner.declare_scalar(I64);
            let a = inner.declare_scalar(a_type);
            let b = inner.declare_scalar(b_type);
            let mut condition = format!("({count} < ({limit} & 3) + 1)");
            if let Some(and) = inner.choices.pick(&[None, Some("&&"), Some("&")]) {
                condition += &format!(" {and} {}", inner.expression(Bool));
            }
            let statements = inner.few_statements();
            let next_a = inner.expression(a_type);
            let next_b = inner.atom(b_type);
            format!(
                "loop ({count}, {a}, {b}) = (0i64, {first_a}, {first_b}) while {condition} \
                 {{ {statements}({count} + 1, {next_a}, {next_b}) }}"
            )
        });
        let a = self.declare_scalar(a_type);
        let b = self.declare_scalar(b_type);
        format!("let (_, {a}, {b}) = {text};")
    }

    /// Generates a loop with no array in scope, and long enough for the JIT to find and replay its
    /// steady-state trace.
    pub fn long_loop(&mut self) -> String {
        let ty = self.pick_scalar_type();
        let trips = 100 + self.choices.below(150);
        let first = self.atom(ty);
        let text = self.scoped(|inner| {
            inner.scope.arrays.clear();
            inner.scope.callables.clear();
            inner.scope.loop_depth = MAX_LOOP_DEPTH;
            let counter = inner.declare_scalar(I64);
            let state = inner.declare_scalar(ty);
            let early_exit = format!("while {counter} < {}", trips - 9);
            let test = inner.choices.pick(&["", &early_exit]);
            let next = inner.expression(ty);
            format!("loop {state} = {first} for {counter} in 0..{trips} {test} {{ {next} }}")
        });
        format!("let {} = {text};", self.declare_scalar(ty))
    }

    /// Generates a loop expression with one scalar for its state, which is often a reduction.
    pub fn accumulation(&mut self, ty: ScalarType) -> String {
        use Update::*;
        if self.scope.loop_depth >= MAX_LOOP_DEPTH {
            return self.atom(ty);
        }
        let first = self.expression(ty);
        self.scoped(|inner| {
            let state = ScalarVariable::new(&inner.new_name("s"), ty);
            let header = inner.for_header(std::slice::from_ref(&state));
            let operator = inner.choices.pick(match ty {
                Bool => &["^", "|", "&"],
                F32 | F64 => &["+", "-", "*"],
                _ => &["+", "+", "-", "^", "*", "|"],
            });
            let update = inner.choices.pick(&[
                Reduction,
                ConditionalReduction,
                NestedReduction,
                ObservedReduction,
                Arbitrary,
            ]);
            if matches!(update, ObservedReduction | Arbitrary) {
                inner.scope.scalars.push(state.clone());
            }
            let statements = inner.few_statements();
            let next = inner.next_state(&state, update, operator);
            format!(
                "(loop {} = {first} {header} {{ {statements}{next} }})",
                state.name
            )
        })
    }

    fn next_state(&mut self, state: &ScalarVariable, update: Update, operator: &str) -> String {
        let ty = state.ty;
        let state = &state.name;
        match update {
            Update::Reduction | Update::ObservedReduction => {
                format!("{state} {operator} {}", self.expression(ty))
            }
            Update::ConditionalReduction => {
                let condition = self.expression(Bool);
                let term = self.expression(ty);
                format!("if {condition} {{ {state} {operator} {term} }} else {{ {state} }}")
            }
            Update::NestedReduction => {
                let inner_state = self.new_name("s");
                let header = self.for_header(&[]);
                let term = self.expression(ty);
                format!(
                    "loop {inner_state} = {state} {header} {{ {inner_state} {operator} {term} }}"
                )
            }
            Update::Arbitrary => self.expression(ty),
        }
    }

    /// Generates a `par for` whose iterations are independent.
    ///
    /// Each writes its own element or row of one array, and may add atomically to a second. Every
    /// array that could be one of those two is out of scope, and all the others are read-only.
    pub fn parallel_loop(&mut self) -> String {
        let Some(target) = self.pick_array(|array| array.mutable) else {
            return String::new();
        };
        let histogram = self
            .pick_array(|it| it.is_mutable_vector_of(I32) && !it.aliases.overlaps(target.aliases))
            .filter(|_| self.choices.one_in(3));
        let written = match &histogram {
            Some(histogram) => target.aliases.union(histogram.aliases),
            None => target.aliases,
        };
        self.scoped(|inner| {
            inner.hide_shared_writes(written);
            let lanes = inner.choices.pick(&["", "", "(2)", "(WAYS)"]);
            let Iteration { variable, range } = inner.iterate_indices(&target.sizes[0]);
            let mut body = inner.write_own_part(&target);
            if let Some(histogram) = histogram {
                let bin = inner.atom(I64);
                let amount = inner.expression(I32);
                body += &format!("\natomic_add({}, {bin} & 3, {amount});", histogram.name);
            }
            format!("par{lanes} for {variable} in {range} {{\n{body}\n}}")
        })
    }

    /// Leaves in scope only what the iterations of a parallel loop may share.
    fn hide_shared_writes(&mut self, written: AliasSet) {
        self.scope.arrays.retain(|it| !it.aliases.overlaps(written));
        for array in &mut self.scope.arrays {
            array.mutable = false;
        }
        self.scope.callables.retain(|callable| !callable.is_closure);
    }

    /// Generates statements that may write the element or row of `target` at the newest counter.
    fn write_own_part(&mut self, target: &ArrayVariable) -> String {
        let counter = self.scope.counters.last().expect("the loop has a counter");
        let own_part = format!("{}[{}]", target.name, counter.expression);
        if target.is_vector() {
            let statements = self.few_statements();
            return statements + &self.assignment(&own_part, target.element);
        }
        let row = self.new_name("row");
        self.scope.arrays.push(ArrayVariable {
            name: row.clone(),
            sizes: target.sizes[1..].to_vec(),
            ..target.clone()
        });
        format!("let {row} = {own_part};\n{}", self.some_statements())
    }

    /// Generates a loop whose state is two arrays. It swaps them, and may replace one by a new one.
    pub fn loop_of_arrays(&mut self) -> String {
        let first_a = self.pick_array(|array| array.is_mutable_vector_of(I64));
        let first_b = self.pick_array(|array| array.is_mutable_vector_of(I64));
        let (Some(first_a), Some(first_b)) = (first_a, first_b) else {
            return String::new();
        };
        let aliases = first_a
            .aliases
            .union(first_b.aliases)
            .union(AliasSet::ALLOCATED);
        let text = self.scoped(|inner| {
            let header = inner.for_header(&[]);
            let a = inner.declare_state_array(aliases);
            let b = inner.declare_state_array(aliases);
            let statements = inner.statements(3);
            let next_b = inner.next_array(&a, &b);
            format!(
                "loop ({a}, {b}) = ({}, {}) {header} {{ {statements}({b}, {next_b}) }}",
                first_a.name, first_b.name
            )
        });
        format!("let ({}, _) = {text};", self.declare_state_array(aliases))
    }

    /// Generates the array that a loop hands on in place of `old`, while it also keeps `other`.
    fn next_array(&mut self, old: &str, other: &str) -> String {
        let mapped = format!("map({old}, {})", self.closure(&[I64], I64));
        let new = self.new_name("r");
        let length = format!("len({other}) + ({} & 1)", self.atom(I64));
        let longer = format!(
            "{{ let {new} = array({other}[1], {length}); \
             for i in 0..4 {{ {new}[i] = {old}[3 - i] + {other}[i]; }} {new} }}"
        );
        let condition = self.atom(Bool);
        let sometimes = format!("if {condition} {{ {longer} }} else {{ {old} }}");
        self.choices
            .pick(&[old.to_owned(), mapped, longer, sometimes])
    }

    /// Brings a new `mut [i64]` into scope, and returns its name.
    fn declare_state_array(&mut self, aliases: AliasSet) -> String {
        let name = self.new_name("r");
        self.scope.arrays.push(ArrayVariable {
            name: name.clone(),
            element: I64,
            mutable: true,
            sizes: vec![format!("len({name})")],
            aliases,
        });
        name
    }
}
