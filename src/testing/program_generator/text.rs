//! Generates calls of `print`, and messages with values for `assert`.

use super::choices::Choices;
use super::generator::Generator;

/// Chooses the lines of a generated loop nest after which [`with_prints`] puts a `print`. Most
/// programs get none, since a `print` keeps the optimiser away from the loops around it.
pub fn lines_to_print_after(text: &str, choices: &mut Choices) -> Vec<usize> {
    if !choices.one_in(8) {
        return Vec::new();
    }
    let is_in_body = |line: &str| !line.starts_with("use ") && !line.starts_with("const ");
    let mut chosen = Vec::new();
    for (number, line) in text.lines().enumerate() {
        if is_in_body(line) && line.ends_with(['{', ';']) && choices.one_in(4) {
            chosen.push(number);
        }
    }
    chosen
}

pub fn with_prints(text: &str, chosen: &[usize]) -> String {
    let mut changed = String::new();
    for (number, line) in text.lines().enumerate() {
        changed += line;
        if chosen.contains(&number) {
            changed += &format!(" print(\"line {number}\");");
        }
        changed.push('\n');
    }
    changed
}

impl Generator {
    pub fn print(&mut self) -> String {
        format!("print({});", self.formatted_text())
    }

    /// Generates a format string and its values. The string is different at each place.
    pub fn formatted_text(&mut self) -> String {
        let mut format = self.new_name("at ");
        let mut values = String::new();
        for _ in 0..self.choices.below(3) {
            format += self.choices.pick(&[" {}", " {}", " {:6}", " {{{:+.2}}}"]);
            values += &format!(", {}", self.shown_value());
        }
        format!("\"{format}\"{values}")
    }

    fn shown_value(&mut self) -> String {
        if self.choices.one_in(6)
            && let Some(array) = self.pick_any_array()
        {
            return array.name;
        }
        if self.choices.one_in(6) {
            return format!("({}, {})", self.shown_scalar(), self.shown_scalar());
        }
        self.shown_scalar()
    }

    fn shown_scalar(&mut self) -> String {
        let ty = self.pick_scalar_type();
        // A placeholder would not tell a literal its type.
        format!("{{ let shown: {ty} = {}; shown }}", self.expression(ty))
    }
}
