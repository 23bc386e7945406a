//! Generates arrays, views of them, subscripts and accesses.
//!
//! Every subscript is lifted so that it is not negative, and every access is recorded. The arrays
//! are sized afterwards to suit, so an access is in bounds unless a fault is wanted.

use super::affine::{Affine, COUNTERS, Symbol, constant};
use super::domain::Domain;
use super::generator::{Generator, INTEGERS};
use super::storage::{Access, ArrayName, Role, Sizing, Storage, Window};
use crate::base::value::ScalarType::{self, *};

const MAX_RANK: usize = 3;

impl Generator {
    /// Returns subscripts that differ in every iteration, as far as the rank allows.
    pub fn distinct_subscripts(&mut self) -> Vec<Affine> {
        self.arrange(self.domain.counters())
    }

    /// Returns subscripts that several iterations share: they leave out a counter, or add two.
    pub fn shared_subscripts(&mut self) -> Vec<Affine> {
        let mut forms = self.domain.counters();
        while forms.len() > 1 {
            let removed = forms.remove(self.choices.below(forms.len()));
            if self.choices.one_in(6) {
                let at = self.choices.below(forms.len());
                forms[at] = forms[at] + removed * self.choices.pick(&[1, 1, -1]);
            }
            if !self.choices.one_in(3) {
                break;
            }
        }
        self.arrange(forms)
    }

    /// Now and then transposes the subscripts, or reverses or stretches one.
    fn arrange(&mut self, mut forms: Vec<Affine>) -> Vec<Affine> {
        if forms.is_empty() {
            return vec![constant(0)];
        }
        while forms.len() > MAX_RANK {
            forms.remove(self.choices.below(forms.len()));
        }
        let at = self.choices.below(forms.len());
        if self.choices.one_in(4) {
            forms.swap(0, at);
        }
        if self.choices.one_in(12) {
            forms[at] = self.domain.most(forms[at]) - forms[at];
        } else if self.choices.one_in(14) {
            forms[at] = forms[at] * self.between(2, 3);
        }
        forms
    }

    /// Returns an array's first subscripts, with a stand-in for each counter that is out of scope.
    pub fn home_of(&mut self, array: &ArrayName) -> Vec<Affine> {
        let mut forms = array.home.clone();
        for &counter in &COUNTERS[self.domain.depth()..] {
            for form in forms.iter_mut().filter(|it| it.mentions(counter)) {
                *form = form.substitute(counter, self.counter_or_zero());
            }
        }
        forms
    }

    /// Returns subscripts at some distance from an array's first, or in another direction.
    pub fn near_home_of(&mut self, array: &ArrayName) -> Vec<Affine> {
        let mut forms = self.home_of(array);
        let at = self.choices.below(forms.len());
        match self.choices.below(10) {
            0..6 => {
                for form in &mut forms {
                    *form = *form + self.choices.pick(&[0, -1, 1, 0, -1, 1, -2, 2]);
                }
            }
            6 => forms[at] = forms[at] + self.distance() * self.choices.pick(&[1, -1]),
            7 | 8 => forms[at] = self.counter_or_zero(),
            _ if forms.len() > 1 => forms.rotate_left(1),
            _ => forms[at] = self.domain.most(forms[at]) - forms[at],
        }
        forms
    }

    fn counter_or_zero(&mut self) -> Affine {
        let mut options = self.domain.counters();
        options.push(constant(0));
        self.choices.pick(&options)
    }

    /// Returns a dependence distance: small, large or symbolic.
    pub fn distance(&mut self) -> Affine {
        match self.choices.below(8) {
            0..3 => constant(self.between(1, 8)),
            3..5 => constant(self.choices.pick(&[12, 16, 31, 32, 33, 64, 100, 257])),
            5..7 => Symbol::Gap.form(),
            _ => Symbol::N.form(),
        }
    }

    pub fn new_array(&mut self, role: Role, subscripts: &[Affine]) -> ArrayName {
        let prefix = match role {
            Role::Output => "a",
            Role::Fresh => "t",
            _ => "x",
        };
        let name = self.new_name(prefix);
        let rank = subscripts.len();
        let is_flat = self.style.flattens && rank > 1 && self.choices.all_but_one_in(5);
        let storage = Storage {
            name: name.clone(),
            element: self.element_for(role),
            role,
            rank,
            is_flat: is_flat && role != Role::Fresh,
            sizing: self.sizing_for(role, is_flat),
            accesses: Vec::new(),
        };
        self.storages.push(storage);
        self.declare(ArrayName {
            name,
            role,
            storages: vec![self.storages.len() - 1],
            window: Window::Whole,
            home: subscripts.iter().map(|&it| self.domain.lift(it)).collect(),
            is_in_scope: true,
        })
    }

    fn declare(&mut self, array: ArrayName) -> ArrayName {
        self.arrays.push(array.clone());
        array
    }

    /// Some arrays have another type than the statements, but no cast to or from it can raise.
    fn element_for(&mut self, role: Role) -> ScalarType {
        let usual = self.style.element;
        match role {
            Role::Converted => self.choices.pick(&[F64, F32]),
            Role::Fresh | Role::Divisors => usual,
            _ if !self.choices.one_in(8) => usual,
            Role::Output if usual.is_float() => self.choices.pick(&[F64, F32]),
            _ => self.choices.pick(&INTEGERS),
        }
    }

    fn sizing_for(&mut self, role: Role, is_flat: bool) -> Sizing {
        match role {
            Role::Short => Sizing::Measured,
            Role::Table | Role::Fresh => Sizing::Declared,
            _ if is_flat => {
                let options = [Sizing::Declared, Sizing::Measured, Sizing::Trimmed];
                self.choices.pick(&options)
            }
            _ if !self.style.declares_shapes || self.choices.one_in(8) => Sizing::Measured,
            _ if self.style.has_faults && self.choices.one_in(10) => Sizing::Trimmed,
            _ => Sizing::Declared,
        }
    }

    /// Picks an array in scope that passes `test`, if there is one.
    pub fn pick_array(&mut self, test: impl Fn(&ArrayName) -> bool) -> Option<ArrayName> {
        let arrays = self.arrays.iter().rev();
        let options: Vec<_> = arrays.filter(|it| it.is_in_scope && test(it)).collect();
        (!options.is_empty()).then(|| self.choices.pick(&options).clone())
    }

    /// Returns `array`, or in a program with views often another name for some of its elements.
    pub fn alias_of(&mut self, array: &ArrayName) -> ArrayName {
        let storage = &self.storages[array.storages[0]];
        let is_plain = array.role == Role::Output && array.name == storage.name && !storage.is_flat;
        if !self.style.has_views || !is_plain || !self.choices.one_in(2) {
            return array.clone();
        }
        let mut view = array.clone();
        view.name = self.new_name("view");
        let whole = &array.name;
        let value = match self.choices.below(4) {
            0 | 1 => {
                let start = self.distance();
                view.window = Window::From(start);
                self.reserve_row(array, start - 1);
                format!("{whole}[{start}..]")
            }
            2 if array.home.len() > 1 => {
                let row = self.choices.pick(&[constant(1), Symbol::Gap.form()]);
                view.window = Window::Row(row);
                view.home.remove(0);
                self.reserve_row(array, row);
                format!("{whole}[{row}]")
            }
            _ => {
                let other = self.new_array(Role::Output, &array.home);
                self.storages[other.storages[0]].element = self.element_of(array);
                self.storages[other.storages[0]].is_flat = false;
                view.storages.extend(other.storages);
                format!("if flag {{ {whole} }} else {{ {} }}", other.name)
            }
        };
        self.views += &format!("let {} = {value};\n", view.name);
        self.declare(view)
    }

    /// Makes the array long enough to have `row`, even if no loop runs.
    fn reserve_row(&mut self, array: &ArrayName, row: Affine) {
        let mut subscripts = vec![constant(-1); array.home.len()];
        subscripts[0] = row;
        self.storages[array.storages[0]].accesses.push(Access {
            domain: Domain::default(),
            subscripts,
        });
    }

    pub fn element_of(&self, array: &ArrayName) -> ScalarType {
        self.storages[array.storages[0]].element
    }

    /// Records an access, and returns its text.
    pub fn element(&mut self, array: &ArrayName, subscripts: &[Affine]) -> String {
        let mut forms: Vec<Affine> = subscripts.iter().map(|&it| self.domain.lift(it)).collect();
        if array.role == Role::Short && self.choices.one_in(6) {
            let at = self.choices.below(forms.len());
            forms[at] = forms[at] - 1;
        }
        let mut texts: Vec<String> = forms.iter().map(Affine::to_string).collect();
        if self.style.is_tangled && self.choices.one_in(50) {
            texts[0] = format!("({} as {}) & 3", self.key(), self.style.index);
            forms[0] = constant(3);
        }
        for &storage in &array.storages {
            self.storages[storage].accesses.push(Access {
                domain: self.domain.clone(),
                subscripts: array.window.locate(&forms),
            });
        }

        let storage = &self.storages[array.storages[0]];
        if storage.is_flat {
            let mut flat = texts[0].clone();
            for (dimension, text) in texts.iter().enumerate().skip(1) {
                flat = format!("({flat}) * {} + {text}", storage.size_name(dimension));
            }
            texts = vec![flat];
        }
        if self.style.narrows && self.style.index == I64 && !self.style.is_tangled {
            texts = texts.iter().map(|text| in_i32(text)).collect();
        }
        if array.role == Role::Short {
            return format!("read_{}({})", array.name, texts.join(", "));
        }
        let separator = self.choices.weighted(&[(15, ", "), (1, "][")]);
        format!("{}[{}]", array.name, texts.join(separator))
    }

    /// Returns an integer that is loaded, for a subscript that no analysis can follow.
    fn key(&mut self) -> String {
        let subscripts = [self.counter_or_zero()];
        let keys = self.new_array(Role::Input, &subscripts);
        self.storages[keys.storages[0]].element = U8;
        self.element(&keys, &subscripts)
    }

    /// Returns an element as a value of the statements' type.
    pub fn load(&mut self, array: &ArrayName, subscripts: &[Affine]) -> String {
        let element = self.element(array, subscripts);
        cast(element, self.element_of(array), self.style.element)
    }

    /// `operator` is `=`, or a compound one such as `+=`.
    pub fn store(
        &mut self,
        array: &ArrayName,
        subscripts: &[Affine],
        operator: &str,
        value: String,
    ) -> String {
        let value = cast(value, self.style.element, self.element_of(array));
        format!("{} {operator} {value};\n", self.element(array, subscripts))
    }
}

/// Returns a subscript that is computed in `i32`, as one in C is.
fn in_i32(subscript: &str) -> String {
    let spaced = subscript.replace('(', "( ").replace(')', " )");
    let narrow = spaced.split(' ').map(|word| match word {
        "(" | ")" | "+" | "-" | "*" => word.to_owned(),
        _ => format!("({word} as i32)"),
    });
    format!("({}) as i64", narrow.collect::<Vec<_>>().join(" "))
}

fn cast(value: String, from: ScalarType, to: ScalarType) -> String {
    if from == to {
        value
    } else {
        format!("({value} as {to})")
    }
}
