//! Writes types in messages.

use super::class::Class;
use super::table::Types;
use super::ty::{ArrayType, Ty, TyKind};

/// Once a type's text is longer than this, its remaining parts are left out. A type may be
/// exponentially large, so this also bounds the time that writing takes.
const MAX_LENGTH: usize = 120;

impl Types {
    /// Describes a type for a sentence: "`[f64]`", or "a number" for an unknown.
    pub fn describe(&self, ty: Ty) -> String {
        if let TyKind::Unknown(unknown) = self.kind(ty) {
            return unknown.class.describe().to_owned();
        }
        format!("`{}`", self.text(ty))
    }

    /// Writes a type as the source would.
    pub fn text(&self, ty: Ty) -> String {
        let mut text = String::new();
        self.write(ty, &mut text);
        text
    }

    fn write(&self, ty: Ty, text: &mut String) {
        match self.kind(ty) {
            TyKind::Scalar(scalar) => text.push_str(scalar.name()),
            TyKind::Parameter { name, .. } => text.push_str(name),
            TyKind::Tuple(parts) => self.write_list(parts, text),
            TyKind::Array(array) => self.write_array(array, text),
            TyKind::Function { parameters, result } => {
                text.push_str("fn");
                self.write_list(parameters, text);
                if self.resolve(*result) != Ty::UNIT && text.len() <= MAX_LENGTH {
                    text.push_str(" -> ");
                    self.write(*result, text);
                }
            }
            TyKind::Unknown(unknown) => text.push_str(match unknown.class {
                Class::INT => "integer",
                Class::FLOAT => "float",
                Class::NUM => "number",
                _ => "_",
            }),
            TyKind::Error | TyKind::Solved(_) => text.push('_'),
        }
    }

    fn write_list(&self, parts: &[Ty], text: &mut String) {
        text.push('(');
        for (position, &part) in parts.iter().enumerate() {
            if position > 0 {
                text.push_str(", ");
            }
            if text.len() > MAX_LENGTH {
                text.push('…');
                break;
            }
            self.write(part, text);
        }
        text.push(')');
    }

    fn write_array(&self, array: &ArrayType, text: &mut String) {
        if !self.solver.is_read_only(array.mutability) {
            text.push_str("mut ");
        }
        text.push('[');
        self.write(array.element, text);
        if array.rank > 1 {
            text.push_str("; ");
            text.push_str(&vec!["_"; array.rank].join(", "));
        }
        text.push(']');
    }

    /// If `ty` is a type parameter, returns a help on the bound that would put it in the class.
    pub fn suggest_bound(&self, ty: Ty, class: Class) -> Option<String> {
        let TyKind::Parameter { name, .. } = self.kind(ty) else {
            return None;
        };
        let bound = match class {
            Class::FLOAT => "Float",
            Class::INT | Class::BITS => "Int",
            _ => "Num",
        };
        Some(format!(
            "`{name}` may stand for other types; give it a bound: `<{name}: {bound}>`"
        ))
    }
}
