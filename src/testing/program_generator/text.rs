//! Generates calls of `print`, and messages with values for `assert`.

use super::generator::Generator;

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
