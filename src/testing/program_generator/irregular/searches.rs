//! Writes a *search*: an inner loop whose length depends on data, and which gives a few numbers.

use super::generator::Generator;
use super::loops::Carried;
use crate::base::value::ScalarType::{Bool, I64};

/// A `while` loop, before any statements and sums are added to it.
struct Search {
    state: Vec<Carried>,
    test: String,
    /// The statements that `next` needs.
    body: String,
    /// The next value of each part of the state.
    next: Vec<String>,
    /// A name that is a valid index into the tables inside the body.
    slot: Option<String>,
}

impl Generator {
    pub fn search(&mut self) -> String {
        let key = self.fresh("key");
        let int = self.types.int;
        let source = match self.scope.variables.last() {
            Some(seed) if self.scope.items.is_empty() && seed.ty == I64 => {
                format!("{} as {int}", seed.name)
            }
            _ if self.choices.one_in(4) => self.value(int),
            _ => self.input(int),
        };
        let binding = format!("let {key} = {source};\n");
        let search = match self.choices.below(11) {
            0 | 1 => self.binary_search(&key),
            2 => self.escape_time(&key),
            3 => self.hash_probe(&key),
            4 => self.pointer_chase(&key),
            5 => self.collatz(&key),
            6 => self.euclid(&key),
            7 => self.until_found(&key),
            8 => {
                self.is_quadratic = true;
                let first = format!("({key} & 3) as i64");
                return binding + &self.while_over_items(&first, "n", Generator::extras);
            }
            _ => return binding + &self.short_for(&key),
        };
        binding + &self.write_search(search)
    }

    fn write_search(&mut self, search: Search) -> String {
        let sums = if self.choices.one_in(3) {
            self.sums()
        } else {
            Vec::new()
        };
        let rest = self.in_loop(|generator| {
            generator.scope.slots.extend(search.slot);
            generator
                .scope
                .variables
                .extend(search.state.iter().map(|it| it.variable.clone()));
            let body = search.body + &generator.extras();
            let next = generator.next_state(&search.next, &sums);
            format!("while {} {{\n{body}{next}}}", search.test)
        });
        self.loop_statement(search.state.iter().chain(&sums), &rest)
    }

    fn binary_search(&mut self, key: &str) -> Search {
        let state = vec![self.carried("hi", I64, "m"), self.carried("lo", I64, "0")];
        let [hi, lo] = [0, 1].map(|part| state[part].variable.name.clone());
        let middle = self.fresh("middle");
        let half = self.choices.pick(&[">> 1", "/ 2"]);
        let relation = self.choices.pick(&["<", "<="]);
        let goes_up = format!("right[{middle}] {relation} {key}");
        Search {
            state,
            test: format!("{lo} < {hi}"),
            body: format!("let {middle} = ({lo} + {hi}) {half};\n"),
            next: vec![
                format!("if {goes_up} {{ {hi} }} else {{ {middle} }}"),
                format!("if {goes_up} {{ {middle} + 1 }} else {{ {lo} }}"),
            ],
            slot: Some(middle),
        }
    }

    fn escape_time(&mut self, key: &str) -> Search {
        let float = self.types.float;
        let zero = format!("0.0{float}");
        let state = vec![
            self.carried("re", float, &zero),
            self.carried("im", float, &zero),
            self.carried("count", I64, "0"),
        ];
        let [re, im, count] = [0, 1, 2].map(|part| state[part].variable.name.clone());
        let most = self.choices.pick(&[3, 12]);
        Search {
            state,
            test: format!("{count} < {most} && {re} * {re} + {im} * {im} <= 4.0"),
            body: String::new(),
            next: vec![
                format!("{re} * {re} - {im} * {im} + {key} as {float} / 16.0 - 1.0"),
                format!("2.0 * {re} * {im} + 0.3"),
                format!("{count} + 1"),
            ],
            slot: None,
        }
    }

    fn hash_probe(&mut self, key: &str) -> Search {
        let home = format!("({key} as i64 * 7 & 1023) % m");
        let state = vec![
            self.carried("tries", I64, "0"),
            self.carried("p", I64, &home),
        ];
        let [tries, slot] = [0, 1].map(|part| state[part].variable.name.clone());
        let wrapped = [
            format!("({slot} + 1) % m"),
            format!("if {slot} + 1 == m {{ 0 }} else {{ {slot} + 1 }}"),
        ];
        Search {
            state,
            test: format!("{tries} < 9 && v[{slot}] & 3 != 0 && v[{slot}] != {key}"),
            body: String::new(),
            next: vec![format!("{tries} + 1"), self.choices.pick(&wrapped)],
            slot: Some(slot),
        }
    }

    fn pointer_chase(&mut self, key: &str) -> Search {
        let int = self.types.int;
        let start = format!("{} as {int}", self.slot());
        let state = vec![
            self.carried("hops", int, "0"),
            self.carried("p", int, &start),
        ];
        let [hops, slot] = [0, 1].map(|part| state[part].variable.name.clone());
        let tests = [
            format!("next[{slot}] < {slot}"),
            format!("{hops} < {key} & 7"),
            format!("next[{slot}] != {slot} && {hops} < 10"),
        ];
        Search {
            state,
            test: self.choices.pick(&tests),
            body: String::new(),
            next: vec![
                format!("{hops} + 1"),
                format!("min(next[{slot}], {slot} + {hops})"),
            ],
            slot: Some(slot),
        }
    }

    fn collatz(&mut self, key: &str) -> Search {
        let int = self.types.int;
        let state = vec![
            self.carried("z", int, &format!("{key} & 15")),
            self.carried("count", int, "0"),
        ];
        let [number, count] = [0, 1].map(|part| state[part].variable.name.clone());
        Search {
            state,
            test: format!("{number} > 1"),
            body: String::new(),
            next: vec![
                format!("if {number} & 1 == 0 {{ {number} >> 1 }} else {{ 3 * {number} + 1 }}"),
                format!("{count} + 1"),
            ],
            slot: None,
        }
    }

    fn euclid(&mut self, key: &str) -> Search {
        let int = self.types.int;
        let state = vec![self.carried("b", int, key), self.carried("a", int, "limit")];
        let [b, a] = [0, 1].map(|part| state[part].variable.name.clone());
        Search {
            state,
            test: format!("{b} != 0"),
            body: String::new(),
            next: vec![format!("{a} % {b}"), b],
            slot: None,
        }
    }

    /// Ends by a flag in its state, and not by a test at its head.
    fn until_found(&mut self, key: &str) -> Search {
        let state = vec![
            self.carried("found", Bool, "false"),
            self.carried("p", I64, "0"),
        ];
        let [found, slot] = [0, 1].map(|part| state[part].variable.name.clone());
        Search {
            state,
            test: format!("!{found} && {slot} < min(m, 12)"),
            body: String::new(),
            next: vec![format!("v[{slot}] & 3 == {key} & 3"), format!("{slot} + 1")],
            slot: Some(slot),
        }
    }

    /// Writes a `for` over up to seven items.
    fn short_for(&mut self, key: &str) -> String {
        let end = format!("min(({key} & 7) as i64, n)");
        let ranges = [
            format!("0..{end}"),
            format!("2..{end}"),
            format!("{end} - 1..=0 step -1"),
        ];
        let range = self.choices.pick(&ranges);
        if self.choices.one_in(4) {
            self.for_with_exit(&range, Generator::extras)
        } else {
            self.for_in(&range, Generator::extras)
        }
    }
}
