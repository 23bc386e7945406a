//! Generates statements: stores, branches, loops and names for arrays.

use super::program::{ArrayName, Callable, Counter, FRESH, Generator};
use crate::base::value::ScalarType::{self, *};

impl Generator {
    /// Fewer than `limit` statements.
    pub fn statements(&mut self, limit: usize) -> String {
        let count = if self.fuel == 0 {
            0
        } else {
            self.choices.below(limit)
        };
        (0..count).map(|_| self.statement()).collect()
    }

    pub fn statement(&mut self) -> String {
        let (any, loops) = (
            usize::from(self.spend()),
            usize::from(self.fuel > 0 && self.scope.loops < 3),
        );
        let text = match self.choices.weighted(&[
            9,
            5,
            4 * any,
            6 * loops,
            2 * loops,
            2 * loops,
            2 * loops,
            4 * any,
            any,
            any,
            usize::from(self.scope.loops < 2),
        ]) {
            0 => self.store(),
            1 => {
                let ty = self.scalar_type();
                let value = self.expression(ty);
                format!("let {}: {ty} = {value};", self.bind(ty))
            }
            2 => match (self.expression(Bool), self.body(), self.choices.one_in(2)) {
                (condition, then, false) => format!("if {condition} {then}"),
                (condition, then, true) => format!("if {condition} {then} else {}", self.body()),
            },
            3 => self.scoped(|this| format!("{} {}", this.header(&[]), this.body())),
            4 => self.while_loop(),
            5 => self.parallel_loop(),
            6 => self.loop_of_arrays(),
            7 => self.array_name(),
            8 => {
                let (parameter, result, name) =
                    (self.scalar_type(), self.scalar_type(), self.name("g"));
                let closure = self.closure(&[parameter], result);
                self.scope.callables.push(Callable {
                    opening: format!("{name}("),
                    scalars: vec![parameter],
                    takes_array: false,
                    result,
                });
                format!("let {name} = {closure};")
            }
            10 => self.long_loop(),
            _ if self.is_unguarded() => format!("assert({});", self.expression(Bool)),
            _ => self
                .choices
                .pick(&["fence();", "assert(WAYS > 0);"])
                .to_owned(),
        };
        text + "\n"
    }

    fn body(&mut self) -> String {
        self.scoped(|this| format!("{{\n{}{}}}", this.statement(), this.statements(3)))
    }

    fn store(&mut self) -> String {
        let Some(array) = self.array(|array| array.mutable) else {
            return String::new();
        };
        let element = self.element(&array);
        self.assignment(&element, array.element)
    }

    fn assignment(&mut self, element: &str, ty: ScalarType) -> String {
        let operators = ["=", "=", "+=", "+=", "-=", "*=", "^=", "|="];
        let operator = self.choices.pick(
            &operators[..if ty == Bool {
                1
            } else if ty.is_float() {
                6
            } else {
                8
            }],
        );
        format!("{element} {operator} {};", self.expression(ty))
    }

    /// The `for …` of a loop, whose names it brings into sight. Only its `while` sees `state`.
    pub fn header(&mut self, state: &[(String, ScalarType)]) -> String {
        let unroll = self
            .choices
            .pick(&["", "", "", "", "", "", "unroll(2) ", "unroll(WAYS) "]);
        let (range, name) = (
            self.range(),
            self.scope
                .scalars
                .last()
                .map_or(String::new(), |name| name.0.clone()),
        );
        let test = self.choices.one_in(6).then(|| {
            self.scoped(|this| {
                this.scope.scalars.extend_from_slice(state);
                format!(" while {}", this.expression(Bool))
            })
        });
        format!("{unroll}for {name} in {range}{}", test.unwrap_or_default())
    }

    /// What a loop goes over. Its variable is the newest scalar in sight.
    fn range(&mut self) -> String {
        let (range, ty) = match (
            self.choices.weighted(&[8, 2, 2, 2, 1]),
            self.array(|_| true),
        ) {
            (0, Some(array)) => {
                let size = self.choices.pick(&array.sizes);
                return self.over(&size);
            }
            (1, Some(array)) if array.sizes.len() == 1 => (array.name, array.element),
            (2, _) => {
                let ty = self.integer_type();
                let (lo, hi, dots) = (
                    self.atom(ty),
                    self.expression(ty),
                    self.choices.pick(&["..", "..="]),
                );
                let step = match self.choices.below(4) {
                    0 | 1 => String::new(),
                    2 if self.is_unguarded() => format!(" step {}", self.atom(I32)),
                    2 => format!(" step ({} & 2) - 1", self.atom(I32)),
                    _ => format!(" step {}", self.choices.pick(&["2", "-1", "3u8", "-2"])),
                };
                (format!("({lo} & 3){dots}({hi} & 7){step}"), ty)
            }
            (4, _) => {
                let ty = self.integer_type();
                let (near, (least, most)) = (format!("({} & 3)", self.atom(ty)), ty.limits());
                let ranges = [
                    format!("({most}{ty} - {near})..={most}"),
                    format!("({least}{ty} + {near})..={least} step -2"),
                ];
                (self.choices.pick(&ranges), ty)
            }
            _ => (format!("0..{}i64", self.choices.below(5)), I64),
        };
        self.scope.loops += 1;
        self.bind(ty);
        range
    }

    /// A range of indices below `size`.
    fn over(&mut self, size: &str) -> String {
        let margin = self.choices.pick(&[0, 0, 1, 1, 2]);
        // Bounds that come from a load, but cancel in the count and in the indices.
        let shift = self
            .choices
            .one_in(6)
            .then(|| format!("({} & 15)", self.atom(I64)));
        let name = self.bind(I64);
        self.scope.loops += 1;
        if let Some(shift) = shift {
            self.scope.counters.push(Counter {
                name: format!("({name} - {shift})"),
                size: size.to_owned(),
                margin: 0,
            });
            return format!("{shift}..{shift} + 4");
        }
        self.scope.counters.push(Counter {
            name,
            size: size.to_owned(),
            margin,
        });
        match self.choices.weighted(&[6, 1, 1]) {
            0 => format!("{margin}..{size} - {margin}"),
            1 => format!("{margin}..{size} - {margin} step 2"),
            _ => format!("{size} - 1 - {margin}..={margin} step -1"),
        }
    }

    fn while_loop(&mut self) -> String {
        let (ty, other) = (self.scalar_type(), self.scalar_type());
        let (first, limit) = (
            format!("{}, {}", self.expression(ty), self.atom(other)),
            self.atom(I64),
        );
        let text = self.scoped(|this| {
            this.scope.loops += 1;
            let (count, state, second) = (this.bind(I64), this.bind(ty), this.bind(other));
            let more = match this.choices.below(3) {
                0 => String::new(),
                choice => format!(" {} {}", ["&&", "&"][choice - 1], this.expression(Bool)),
            };
            let (statements, next) = (this.statements(3), format!("{}, {}", this.expression(ty), this.atom(other)));
            format!("loop ({count}, {state}, {second}) = (0i64, {first}) while ({count} < ({limit} & 3) + 1){more} {{ {statements}({count} + 1, {next}) }}")
        });
        format!("let (_, {}, {}) = {text};", self.bind(ty), self.bind(other))
    }

    /// A loop with no access, and long enough for the JIT to find its orbit.
    fn long_loop(&mut self) -> String {
        let (ty, trips) = (self.scalar_type(), 100 + self.choices.below(150));
        let first = self.atom(ty);
        let text = self.scoped(|this| {
            (this.scope.arrays, this.scope.callables, this.scope.loops) =
                (Vec::new(), Vec::new(), 3);
            let (counter, state) = (this.bind(I64), this.bind(ty));
            let test = this
                .choices
                .pick(&[String::new(), format!("while {counter} < {}", trips - 9)]);
            format!(
                "loop {state} = {first} for {counter} in 0..{trips} {test} {{ {} }}",
                this.expression(ty)
            )
        });
        format!("let {} = {text};", self.bind(ty))
    }

    /// Each iteration writes its own element or row. It reads only arrays that cannot be that one.
    fn parallel_loop(&mut self) -> String {
        let Some(target) = self.array(|array| array.mutable) else {
            return String::new();
        };
        let tally = self.array(|array| {
            array.mutable
                && array.element == I32
                && array.sizes.len() == 1
                && array.roots & target.roots == 0
        });
        self.scoped(|this| {
            let tally = tally.filter(|_| this.choices.one_in(3));
            let written = target.roots | tally.as_ref().map_or(0, |tally| tally.roots);
            this.scope.arrays.retain(|array| array.roots & written == 0);
            this.scope
                .arrays
                .iter_mut()
                .for_each(|array| array.mutable = false);
            this.scope
                .callables
                .retain(|callable| callable.opening.starts_with('f'));
            let (lanes, range) = (
                this.choices.pick(&["", "", "(2)", "(WAYS)"]),
                this.over(&target.sizes[0]),
            );
            let counter = this.scope.counters[this.scope.counters.len() - 1]
                .name
                .clone();
            let variable = this.scope.scalars[this.scope.scalars.len() - 1].0.clone();
            let own = format!("{}[{counter}]", target.name);
            let mut body = match &target.sizes[1..] {
                [] => this.statements(3) + &this.assignment(&own, target.element),
                row => {
                    let name = this.name("row");
                    this.scope.arrays.push(ArrayName {
                        name: name.clone(),
                        sizes: row.to_vec(),
                        ..target.clone()
                    });
                    format!(
                        "let {name} = {own};\n{}{}",
                        this.statement(),
                        this.statements(3)
                    )
                }
            };
            if let Some(tally) = tally {
                body += &format!(
                    "\natomic_add({}, {} & 3, {});",
                    tally.name,
                    this.atom(I64),
                    this.expression(I32)
                );
            }
            format!("par{lanes} for {variable} in {range} {{\n{body}\n}}")
        })
    }

    /// A loop whose state is two arrays, which it swaps or replaces with fresh ones.
    fn loop_of_arrays(&mut self) -> String {
        let is_row =
            |array: &ArrayName| array.mutable && array.element == I64 && array.sizes.len() == 1;
        let (Some(first), Some(second)) = (self.array(is_row), self.array(is_row)) else {
            return String::new();
        };
        let declare = |this: &mut Generator| {
            let (name, roots) = (this.name("r"), first.roots | second.roots | FRESH);
            this.scope.arrays.push(ArrayName {
                sizes: vec![format!("len({name})")],
                name: name.clone(),
                roots,
                ..first.clone()
            });
            name
        };
        let text = self.scoped(|this| {
            let header = this.header(&[]);
            let (old, new, statements) = (declare(this), declare(this), this.statements(4));
            let next = match this.choices.one_in(2) {
                true => format!("map({old}, {})", this.closure(&[I64], I64)),
                false => old.clone(),
            };
            format!(
                "loop ({old}, {new}) = ({}, {}) {header} {{ {statements}({new}, {next}) }}",
                first.name, second.name
            )
        });
        format!("let ({}, _) = {text};", declare(self))
    }

    /// Names a view, a fresh array, or one of two arrays.
    fn array_name(&mut self) -> String {
        let Some(old) = self.array(|_| true) else {
            return String::new();
        };
        let (name, ty) = (self.name("r"), self.scalar_type());
        let own_size = vec![format!("len({name})")];
        let fresh = |sizes: Vec<String>, mutable: bool| ArrayName {
            name: String::new(),
            element: ty,
            mutable,
            sizes,
            roots: FRESH,
        };
        let (value, array) = match self.choices.below(7) {
            0 | 1 if old.sizes.len() > 1 => (
                format!("{}[{}]", old.name, self.index(&old.sizes[0])),
                ArrayName {
                    sizes: old.sizes[1..].to_vec(),
                    ..old
                },
            ),
            0 | 1 => {
                let lo = match self.is_unguarded() {
                    true => self.atom(I64),
                    false => format!("min({} & 3, {} - 4)", self.atom(I64), old.sizes[0]),
                };
                let hi = self.choices.pick(&[String::new(), format!("{lo} + 4")]);
                (
                    format!("{}[{lo}..{hi}]", old.name),
                    ArrayName {
                        sizes: own_size,
                        ..old
                    },
                )
            }
            2 if old.sizes.len() == 1 => {
                let other = self
                    .array(|other| other.element == old.element && other.sizes.len() == 1)
                    .unwrap_or(old.clone());
                let value = format!(
                    "if {} {{ {} }} else {{ {} }}",
                    self.expression(Bool),
                    old.name,
                    other.name
                );
                (
                    value,
                    ArrayName {
                        sizes: own_size,
                        mutable: old.mutable && other.mutable,
                        roots: old.roots | other.roots,
                        ..old
                    },
                )
            }
            3 => {
                let elements: Vec<String> = (0..4).map(|_| self.atom(ty)).collect();
                (
                    format!("[{}]", elements.join(", ")),
                    fresh(vec!["4i64".to_owned()], false),
                )
            }
            4 if old.sizes.len() == 1 => {
                let value = match self.choices.below(3) {
                    0 => format!("map({}, {})", old.name, self.closure(&[old.element], ty)),
                    1 => format!(
                        "map2({0}, {0}, {1})",
                        old.name,
                        self.closure(&[old.element; 2], ty)
                    ),
                    _ => format!(
                        "scan({}, {}, {})",
                        old.name,
                        self.atom(ty),
                        self.closure(&[ty, old.element], ty)
                    ),
                };
                (value, fresh(old.sizes, true))
            }
            _ => {
                let sizes = [
                    old.sizes[0].clone(),
                    "4i64".to_owned(),
                    format!("(4 + ({} & 3))", self.atom(I64)),
                ];
                let sizes: Vec<String> = (0..self.choices.pick(&[1, 1, 1, 2]))
                    .map(|_| self.choices.pick(&sizes))
                    .collect();
                (
                    format!("array({}, {})", self.atom(ty), sizes.join(", ")),
                    fresh(sizes, true),
                )
            }
        };
        self.scope.arrays.push(ArrayName {
            name: name.clone(),
            ..array
        });
        format!("let {name} = {value};")
    }
}
