//! Writes loops with *cursors*: indices that advance only under a condition.

use super::generator::Generator;
use crate::base::value::ScalarType::I64;

impl Generator {
    /// Writes such a loop, now and then inside another, so that it runs several times.
    pub fn cursor_loop(&mut self) -> String {
        if self.scope.loops == 0 && self.choices.one_in(5) {
            let round = self.fresh("round");
            let total = self.carried("total", I64, "0");
            let rest = self.in_loop(|generator| {
                let inner = generator.cursor_loop();
                let variables = &generator.scope.variables;
                let cursor = variables
                    .iter()
                    .rfind(|it| it.ty == I64)
                    .expect("the loop has bound its cursors");
                format!(
                    "for {round} in 0..r % 4 {{\n{inner}{} + {} + {round}\n}}",
                    total.variable.name, cursor.name
                )
            });
            return self.loop_statement([&total], &rest);
        }
        match self.choices.below(7) {
            0 | 1 => self.merge(),
            2 | 3 => self.intersection(),
            4 => self.compaction(),
            5 => self.expansion(),
            _ => self.two_pointers(),
        }
    }

    /// Returns where a cursor into an array of `length` elements starts.
    fn start(&mut self, length: &str) -> String {
        if self.choices.one_in(5) {
            format!("{length} / 3")
        } else {
            "0".to_owned()
        }
    }

    fn merge(&mut self) -> String {
        let state = [self.carried("i", I64, "0"), self.carried("j", I64, "0")];
        let [i, j] = state.each_ref().map(|it| &it.variable.name);
        let place = self.fresh("p");
        let relation = self.choices.pick(&["<=", "<", ">"]);
        let in_order = format!("left[{i}] {relation} right[{j}]");
        let takes_left = self.choices.weighted(&[
            (4, format!("{j} == m || {i} < n && {in_order}")),
            (4, format!("{i} < n && ({j} >= m || {in_order})")),
            // This reads past the end of whichever array runs out first.
            (1, in_order),
        ]);
        let end = self.choices.pick(&["n + m", "n + m", "min(n, m)"]);
        let left_extras = self.extras_at(Some(i), None);
        let right_extras = self.extras_at(None, Some(j));
        let rest = format!(
            "for {place} in 0..{end} {{\nif {takes_left} {{\n\
             both[{place}] = left[{i}];\n{left_extras}({i} + 1, {j})\n}} else {{\n\
             both[{place}] = right[{j}];\n{right_extras}({i}, {j} + 1)\n}}\n}}"
        );
        self.loop_statement(&state, &rest)
    }

    /// Returns a loop's extra statements, at a point where the given cursors are valid indices.
    fn extras_at(&mut self, item: Option<&String>, slot: Option<&String>) -> String {
        self.in_loop(|generator| {
            generator.scope.items.extend(item.cloned());
            generator.scope.slots.extend(slot.cloned());
            generator.extras()
        })
    }

    fn intersection(&mut self) -> String {
        let float = self.types.float;
        let firsts = [self.start("n"), self.start("m")];
        let state = [
            self.carried("dot", float, "0.0"),
            self.carried("i", I64, &firsts[0]),
            self.carried("j", I64, &firsts[1]),
            self.carried("count", I64, "0"),
        ];
        let [dot, i, j, count] = state.each_ref().map(|it| &it.variable.name);
        let extras = self.extras_at(Some(i), Some(j));
        let product = self
            .choices
            .pick(&[format!("x[{i}] * f[{j}]"), format!("left[{i}] as {float}")]);
        let store = self
            .choices
            .pick(&[String::new(), format!("out[{count}] = left[{i}];\n")]);
        let body = if self.choices.one_in(3) {
            format!(
                "let (a, b) = (left[{i}], right[{j}]);\n{store}{extras}\
                 ({dot} + {product}, {i} + (a <= b) as i64, {j} + (b <= a) as i64, \
                 {count} + (a == b) as i64)\n"
            )
        } else {
            format!(
                "if left[{i}] < right[{j}] {{ ({dot}, {i} + 1, {j}, {count}) }}\n\
                 else if left[{i}] > right[{j}] {{ ({dot}, {i}, {j} + 1, {count}) }}\n\
                 else {{\n{store}{extras}({dot} + {product}, {i} + 1, {j} + 1, {count} + 1)\n}}\n"
            )
        };
        let test = self.choices.weighted(&[
            (8, format!("{i} < n && {j} < m")),
            (1, format!("{i} < n && {j} < m && left[{i}] < limit")),
            (1, format!("{i} < n")),
        ]);
        self.loop_statement(&state, &format!("while {test} {{\n{body}}}"))
    }

    /// Copies the items that pass a test, to another array or to the front of their own.
    fn compaction(&mut self) -> String {
        let kept = self.carried("kept", I64, "0");
        let count = &kept.variable.name;
        let item = self.fresh("i");
        let target = self.choices.pick(&["out", "items"]);
        let rest = self.in_loop(|generator| {
            generator.scope.items.push(item.clone());
            let test = match generator.choices.below(4) {
                0 => format!("items[{item}] < limit / 2"),
                1 => format!("{count} == 0 || {target}[{count} - 1] != items[{item}]"),
                _ => generator.condition(),
            };
            let extras = generator.extras();
            format!(
                "for {item} in 0..n {{\nif {test} {{\n\
                 {target}[{count}] = items[{item}];\n{extras}{count} + 1\n}} else {{ {count} }}\n}}"
            )
        });
        self.loop_statement([&kept], &rest)
    }

    /// Reads the next element of a table for each item that passes a test.
    fn expansion(&mut self) -> String {
        let first = self.start("m");
        let cursor = self.carried("j", I64, &first);
        let slot = &cursor.variable.name;
        let item = self.fresh("i");
        let source = self.choices.pick(&["right", "v"]);
        let step = self.choices.weighted(&[(5, "+ 1"), (1, "+ 2"), (1, "- 1")]);
        let rest = self.in_loop(|generator| {
            generator.scope.items.push(item.clone());
            let test = match generator.choices.below(6) {
                0..2 => format!("{slot} < m && {source}[{slot}] <= left[{item}]"),
                2 => format!("w[{item}] == 1"),
                _ => format!("{slot} >= 0 && {slot} < m && ({})", generator.condition()),
            };
            generator.scope.slots.push(slot.clone());
            let extras = generator.extras();
            format!(
                "for {item} in 0..n {{\nif {test} {{\n\
                 out[{item}] = {source}[{slot}];\n{extras}{slot} {step}\n}} else {{ {slot} }}\n}}"
            )
        });
        self.loop_statement([&cursor], &rest)
    }

    /// Moves two cursors towards each other, to look for a pair or to partition in place.
    fn two_pointers(&mut self) -> String {
        let state = [self.carried("i", I64, "0"), self.carried("j", I64, "n - 1")];
        let [i, j] = state.each_ref().map(|it| &it.variable.name);
        let extras = self.extras_at(Some(i), None);
        let body = if self.choices.one_in(2) {
            format!(
                "if items[{i}] < limit / 2 {{ ({i} + 1, {j}) }}\n\
                 else if items[{j}] >= limit / 2 {{ ({i}, {j} - 1) }}\n\
                 else {{\nlet moved = items[{i}];\nitems[{i}] = items[{j}];\nitems[{j}] = moved;\n\
                 ({i} + 1, {j} - 1)\n}}\n"
            )
        } else {
            format!(
                "if left[{i}] + left[{j}] < limit {{ ({i} + 1, {j}) }} else {{ ({i}, {j} - 1) }}\n"
            )
        };
        self.loop_statement(&state, &format!("while {i} < {j} {{\n{extras}{body}}}"))
    }
}
