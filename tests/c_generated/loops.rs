//! Loops. Each ends after a few iterations, whatever its body does.

use crate::expressions::bare;
use crate::generator::{Feature, Generator};
use crate::types::{COUNTER, INT, Type};

/// The most times that a statement may run in one call of its function.
const MAX_REPEATS: usize = 40;

/// The text around the body of a loop. In it `@` is the counter, `#` is its type, and `?` is a
/// bound N of at least 0. A `|` separates lines, and `_` is the body. The body runs at most N + 1
/// times, and sees the counter between 0 and N.
const FORMS: [&str; 20] = [
    "for (# @ = 0; @ <= ?; ++@) {|_|}",
    "for (# @ = 0; @ != ?; @++) {|_|}",
    "for (# @ = 1; ? > @; @ += 2) {|_|}",
    "for (# @ = 0; @ <= ?; @ = @ + 3) {|_|}",
    "for (# @ = 2; @ + 1 < ?; @++) {|_|}",
    "for (# @ = ?; @ > 0; @--) {|_|}",
    "for (# @ = ?; @ != 0; @ -= 1) {|_|}",
    "for (# @ = ?; @ >= 3; @ -= 3) {|_|}",
    "for (# @ = ?; @-- > 0;) {|_|}",
    "for (# @ = 1; @ <= ?; @ *= 2) {|_|}",
    "for (# @ = ?; @; @ >>= 1) {|_|}",
    "# @;|for (@ = 0; @ < ?; @++) {|_|}",
    "# @;|for (@ = 1; @ <= ?; @ += 2) {|_|}",
    "# @;|for (@ = ?; @ > 1; @ -= 2) {|_|}",
    "# @ = ?;|while (@--) {|_|}",
    "# @ = 0;|while (@++ < ?) {|_|}",
    "# @ = 0;|do {|_|} while (++@ < ?);",
    "# @ = 0;|for (;;) {|if (@ >= ?) break;|@++;|_|}",
    "for (# @ = 0, @end = ?; @ < @end; @++, @end--) {|_|}",
    "for (# @ = 0; @ < ?; @++) {|if (@ % 3 == 1) @++;|_|}",
];

const SIGNED_FORMS: [&str; 3] = [
    "for (# @ = (#)? - 1; @ >= 0; @--) {|_|}",
    "for (# @ = ?; @ > -1; @ -= 2) {|_|}",
    "# @;|for (@ = ?; @ >= 0; --@) {|_|}",
];

/// Loops of at most 8 iterations whose counters are negative, wrap, or reach the end of their type.
const EDGE_FORMS: [&str; 12] = [
    "for (unsigned char @ = 252; @ != 3; @++) {|_|}",
    "unsigned char @;|for (@ = 5; @ < 200; @--) {|_|}",
    "for (signed char @ = 120; @ > 0; @ += 2) {|_|}",
    "short @;|for (@ = 32764; @ >= 0; @++) {|_|}",
    "for (unsigned @ = 4; @ < 5; @--) {|_|}",
    "for (unsigned @ = 0xfffffffd; @ != 2; @++) {|_|}",
    "for (unsigned long @ = 3; @ != -1; @--) {|_|}",
    "for (unsigned @ = 0x7ffffffe; @ < 0x80000002; @++) {|_|}",
    "for (unsigned long @ = 0x7ffffffffffffffe; @ <= 0x8000000000000001; @++) {|_|}",
    "int @;|for (@ = 2147483643; @ < 2147483647; @++) {|_|}",
    "for (int @ = -3; @ < 4u; @++) {|_|}",
    "for (long @ = -7; @ <= 7; @ += 3) {|_|}",
];

impl Generator {
    /// How many iterations a loop here may have, if there is room for one.
    fn trips(&mut self) -> Option<usize> {
        let most = (MAX_REPEATS / self.scope.repeats).min(20);
        let usual = if self.random.percent(80) {
            most.min(6)
        } else {
            most
        };
        (most >= 2).then(|| self.random.between(2, usual))
    }

    pub fn loop_body(&mut self, trips: usize) {
        self.nested(|this| {
            this.scope.repeats *= trips;
            this.scope.can_break = true;
            this.scope.can_continue = true;
            if this.uses(Feature::Exits, 30) {
                this.statement();
                this.removable(|this| _ = this.leave());
            }
            this.block();
        });
    }

    pub fn counted_loop(&mut self) -> Option<()> {
        let trips = self.trips()?;
        if self.uses(Feature::Goto, 25) {
            return self.goto_loop(trips);
        }
        let counter = self.name("i");
        if !self.uses(Feature::OddLoops, 80) {
            let bound = self.bound(trips);
            let form = "for (int @ = 0; @ < ?; @++) {|_|}".replace('?', &bound);
            self.write_loop(&form, &counter, trips, Some(trips));
            return Some(());
        }
        if self.random.percent(15) {
            return self.loop_with_changing_bound(&counter, trips);
        }
        if self.random.percent(15) {
            let form = self.random.pick(&EDGE_FORMS);
            self.write_loop(form, &counter, 6, None);
            return Some(());
        }
        let (form, ty) = if self.random.percent(20) {
            (
                self.random.pick(&SIGNED_FORMS),
                self.random.word("int int long short char"),
            )
        } else {
            let types = [
                "int",
                "int",
                "long",
                "unsigned",
                "size_t",
                "unsigned char",
                "short",
            ];
            (self.random.pick(&FORMS), self.random.pick(&types))
        };
        let mut bound = self.bound(trips);
        if bound.parse::<usize>().is_err() {
            // Some forms would never end if the body changed their bound.
            let name = self.name("n");
            self.line(format!("int {name} = {};", bare(&bound)));
            bound = name;
        }
        let form = form.replace('#', ty).replace('?', &bound);
        self.write_loop(&form, &counter, trips, Some(trips + 1));
        Some(())
    }

    /// An `int` from 0 to `most`.
    fn bound(&mut self, most: usize) -> String {
        match self.random.percent(60) {
            true => most.to_string(),
            false => format!("(int)({})", self.index(most + 1)),
        }
    }

    fn write_loop(&mut self, form: &str, counter: &str, trips: usize, limit: Option<usize>) {
        let (before, after) = form.split_once("|_|").unwrap();
        // A bound may have `||` in it.
        for line in before.replace("||", "\0").split('|') {
            self.line(line.replace('\0', "||").replace('@', counter));
        }
        self.nested(|this| {
            this.add_counter(counter, limit);
            this.loop_body(trips);
        });
        self.line(after.replace('@', counter));
        if !form.starts_with("for") {
            self.accumulate(counter);
        }
    }

    fn add_counter(&mut self, counter: &str, limit: Option<usize>) {
        self.add_reserved(counter, &COUNTER).limit = limit;
    }

    /// The bound is any integer that the body may change, by its name or in some other way.
    fn loop_with_changing_bound(&mut self, counter: &str, trips: usize) -> Option<()> {
        let place = self.writable_place(|it| it.ty.is_integer())?;
        let bound = self.spell(&place);
        self.line(format!("{bound} = {trips};"));
        self.line(format!(
            "for (int {counter} = 0; {counter} < {bound}; {counter}++) {{"
        ));
        self.line(format!("if ({counter} > {trips}) break;"));
        self.nested(|this| {
            this.add_counter(counter, Some(trips + 1));
            let condition = this.condition();
            this.removable(|this| this.line(format!("if ({}) {bound}--;", bare(&condition))));
            this.loop_body(trips);
        });
        self.line("}");
        Some(())
    }

    fn goto_loop(&mut self, trips: usize) -> Option<()> {
        let counter = self.name("i");
        let label = self.name("again");
        self.line(format!("int {counter} = 0;"));
        self.line(format!("{label}: {{"));
        self.nested(|this| {
            this.scope.repeats *= trips;
            this.add_counter(&counter, Some(trips));
            this.block();
            if this.random.percent(40) {
                let condition = this.condition();
                let last = trips - 1;
                let test = format!("{condition} && {counter} < {last} && ++{counter}");
                this.line(format!("if ({test}) goto {label};"));
                this.block();
            }
        });
        self.line("}");
        self.line(format!("if (++{counter} < {trips}) goto {label};"));
        Some(())
    }

    /// A pointer walks up or down an array.
    pub fn pointer_loop(&mut self) -> Option<()> {
        let Type::Pointer(element, extent) = self.pointer_type()? else {
            return None;
        };
        let trips = extent.min(MAX_REPEATS / self.scope.repeats);
        let start = self
            .value(&element.pointer(extent), 0)
            .filter(|_| trips > 1)?;
        let base = self.name("base");
        let walker = self.name("p");
        let ty = element.pointer(1);
        self.line(format!("{} = {};", ty.declare(&base), bare(&start)));
        let declared = ty.declare(&walker);
        let end = format!("{base} + {trips}");
        if element.is_scalar() && !self.is_pure() && self.random.percent(25) {
            let value = self.scalar(&element, 1);
            self.line(format!("{declared} = {base};"));
            self.line(format!(
                "while ({walker} < {end}) *{walker}++ = {};",
                bare(&value)
            ));
            return Some(());
        }
        if self.random.percent(30) {
            self.line(format!("for ({declared} = {end}; {walker} > {base};) {{"));
            self.line(format!("--{walker};"));
        } else {
            let test = self.random.word("< !=");
            self.line(format!(
                "for ({declared} = {base}; {walker} {test} {end}; {walker}++) {{"
            ));
        }
        self.nested(|this| {
            this.add_counter(&format!("({walker} - {base})"), Some(trips));
            this.add_reserved(&walker, &ty);
            this.loop_body(trips);
        });
        self.line("}");
        Some(())
    }

    /// Builds a linked list, from an array or from the heap, and walks along it.
    pub fn list_loop(&mut self) -> Option<()> {
        let trips = self.trips()?.min(5);
        let ty = self.scalar_type();
        let node = self.name("struct Node");
        let head = self.name("head");
        let cell = self.name("cell");
        self.line(format!(
            "{node} {{ {}; {node} *next; }} *{head} = NULL;",
            ty.declare("value")
        ));
        let mut storage = format!("malloc(sizeof({node}))");
        if self.random.percent(50) {
            let pool = self.name("pool");
            self.line(format!("{node} {pool}[{trips}];"));
            storage = format!("&{pool}[i]");
        }
        let value = self.scalar(&ty, 0);
        self.line(format!("for (int i = 0; i < {trips}; i++) {{"));
        self.line(format!("{node} *{cell} = {storage};"));
        self.line(format!("{cell}->value = {value} / (i + 1);"));
        self.line(format!("{cell}->next = {head};"));
        self.line(format!("{head} = {cell};"));
        self.line("}");
        if self.random.percent(30) {
            self.removable(|this| this.line(format!("{head}->next = {head}->next->next;")));
        }
        self.line(format!(
            "for ({node} *{cell} = {head}; {cell}; {cell} = {cell}->next) {{"
        ));
        self.nested(|this| {
            let value = format!("{cell}->value");
            this.add_variable(&value, &ty);
            this.accumulate(&format!("(long){value}"));
            this.loop_body(trips);
        });
        self.line("}");
        Some(())
    }

    /// An OpenMP loop. It writes only to new variables, which nothing else in it reads.
    pub fn parallel_loop(&mut self) -> Option<()> {
        let trips = self.trips()?;
        let [counter, total, output, bins] = ["i", "r", "a", "bins"].map(|stem| self.name(stem));
        let operator = self.random.word("+ + * ^ | & max min");
        let total_type = Type::Integer(self.random.word("int long unsigned"));
        let element = self.scalar_type();
        let has_reduction = self.random.percent(70);
        let has_output = self.random.percent(60);
        let has_atomic = self.random.percent(40) || !(has_reduction || has_output);

        let mut pragma = "#pragma omp parallel for".to_string();
        if has_reduction {
            let start = self.constant(&INT);
            self.line(format!("{} = {start};", total_type.declare(&total)));
            pragma += &format!(" reduction({operator}: {total})");
        }
        if has_output {
            self.line(format!(
                "{} = {{0}};",
                element.array(trips).declare(&output)
            ));
        }
        if has_atomic {
            self.line(format!("int {bins}[3] = {{0}};"));
        }
        pragma += self
            .random
            .pick(&["", "", " schedule(static)", " schedule(dynamic, 2)"]);
        self.line(pragma);
        let header = self.random.pick(&[
            "for (int @ = 0; @ < ?; @++) {",
            "for (long @ = ? - 1; @ >= 0; @--) {",
            "for (unsigned @ = 1; @ < ?; @ += 2) {",
        ]);
        self.line(
            header
                .replace('@', &counter)
                .replace('?', &trips.to_string()),
        );
        self.nested(|this| {
            this.scope.repeats *= trips;
            this.add_counter(&counter, Some(trips));
            if has_output {
                let value = this.scalar(&element, 2);
                this.removable(|this| {
                    this.line(format!("{output}[{counter}] = {};", bare(&value)))
                });
            }
            if has_reduction {
                let value = format!(
                    "({})({} + {counter})",
                    total_type.declare(""),
                    this.integer(1)
                );
                let update = match operator {
                    "max" => format!("if ({value} > {total}) {total} = {value};"),
                    "min" => format!("{total} = {total} < {value} ? {total} : {value};"),
                    _ => format!("{total} {operator}= {value};"),
                };
                this.removable(|this| this.line(update));
            }
            if has_atomic {
                let operator = this.random.word("+= -= ^= |=");
                let update = format!("{bins}[{}] {operator} {};", this.index(3), this.integer(1));
                this.removable(|this| {
                    this.line("#pragma omp atomic");
                    this.line(update);
                });
            }
        });
        self.line("}");
        let results = [
            (has_reduction, total, total_type),
            (has_output, output, element.array(trips)),
            (has_atomic, bins, INT.array(3)),
        ];
        for (_, name, ty) in results.iter().filter(|(is_declared, ..)| *is_declared) {
            self.add_variable(name, ty);
        }
        Some(())
    }
}
