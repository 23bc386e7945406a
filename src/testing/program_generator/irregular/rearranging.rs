//! Writes loops that store to the very array that decides when they end, or where they go next.

use super::generator::Generator;
use crate::base::value::ScalarType::I64;

impl Generator {
    pub fn rearranging(&mut self) -> String {
        match self.choices.below(6) {
            0 => self.store_ahead_of_the_test(),
            1 => self.insertion_sort(),
            2 => self.partition(),
            3 => self.breadth_first(),
            4 => self.hash_insertion(),
            _ => self.union_find(),
        }
    }

    /// The body changes an element that the test has read, or will read a few iterations later.
    fn store_ahead_of_the_test(&mut self) -> String {
        let counter = self.carried("i", I64, "1");
        let item = &counter.variable.name;
        let offset = self.choices.pick(&["+ 1", "+ 3", "+ 0", "- 1"]);
        let rest = self.in_loop(|generator| {
            generator.scope.items.push(item.clone());
            let value = generator.combined(&format!("items[{item}]"), generator.types.int);
            let extras = generator.extras();
            format!(
                "while {item} + 3 < n && items[{item}] != limit {{\n\
                 items[{item} {offset}] = {value} & 63;\n{extras}{item} + 1\n}}"
            )
        });
        self.loop_statement([&counter], &rest)
    }

    fn insertion_sort(&mut self) -> String {
        self.is_quadratic = true;
        let gap = self.choices.pick(&[1, 1, 2, 3]);
        let relation = self.choices.pick(&[">", "<", ">="]);
        self.for_in(&format!("{gap}..n"), |generator| {
            let item = generator.scope.items[0].clone();
            let extras = generator.in_loop(Generator::extras);
            format!(
                "let moved = items[{item}];\n\
                 let hole = loop j = {item}\n\
                 while j >= {gap} && items[j - {gap}] {relation} moved {{\n\
                 items[j] = items[j - {gap}];\n{extras}j - {gap}\n}};\nitems[hole] = moved;\n"
            )
        })
    }

    fn partition(&mut self) -> String {
        let boundary = self.carried("low", I64, "0");
        let low = &boundary.variable.name;
        let pivot = self.choices.pick(&["limit / 2", "items[n - 1]", "w[i]"]);
        let rest = format!(
            "for i in 0..n {{\nlet moved = items[i];\nif moved < {pivot} {{\n\
             items[i] = items[{low}];\nitems[{low}] = moved;\n{low} + 1\n}} else {{ {low} }}\n}}"
        );
        self.loop_statement([&boundary], &rest)
    }

    /// The slots are the vertices, and share the rows of edges. `both` is the queue.
    fn breadth_first(&mut self) -> String {
        self.is_quadratic = true;
        let int = self.types.int;
        let state = [
            self.carried("head", I64, "0"),
            self.carried("tail", I64, "min(r, 1)"),
        ];
        let [head, tail] = state.each_ref().map(|it| &it.variable.name);
        let extras = self.in_loop(|generator| {
            generator.scope.loops += 1;
            generator.scope.items.push("edge".to_owned());
            generator.scope.slots.push("vertex".to_owned());
            generator.extras()
        });
        let rest = format!(
            "while {head} < {tail} {{\nlet row = both[{head}] as i64 % r;\n\
             let end = loop end = {tail} for edge in starts[row]..starts[row + 1] {{\n\
             let vertex = to[edge];\nif marks[vertex] >= 0 {{\n\
             marks[vertex] = -1 - {head} as {int};\nboth[end] = vertex;\n{extras}end + 1\n\
             }} else {{ end }}\n}};\n({head} + 1, end)\n}}"
        );
        self.loop_statement(&state, &rest)
    }

    fn hash_insertion(&mut self) -> String {
        self.is_quadratic = true;
        self.over_items(|generator| {
            let home = generator.slot();
            let key = generator.input(generator.types.int);
            format!(
                "let free = loop p = {home} as i64 while p < m - 1 && v[p] & 1 != 0 {{ p + 1 }};\n\
                 v[free] = {key} | 1;\n{}",
                generator.extras()
            )
        })
    }

    /// A slot is a root unless its link leads to a lower one. Some searches shorten their paths.
    fn union_find(&mut self) -> String {
        let int = self.types.int;
        let halving = self
            .choices
            .pick(&["", "next[p] = min(next[p], next[next[p]]); "]);
        self.over_items(|generator| {
            let mut text = String::new();
            for root in ["one", "other"] {
                let start = generator.slot();
                let climb = format!("while next[p] < p {{ {halving}next[p] }}");
                text += &format!("let {root} = loop p = {start} as {int} {climb};\n");
            }
            text + "if one != other { next[max(one, other)] = min(one, other); }\n"
        })
    }
}
