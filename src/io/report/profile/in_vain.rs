//! Counts the work that ran in vain: what a loop started early, and then had no use for.

use serde_json::{Value, json};

use super::wording::and_list;
use crate::machine::operator::Operator;
use crate::sim::host::Usage;

#[derive(Clone, Copy, Default)]
pub struct InVain {
    /// The iterations that an `ahead` started beyond its loop's exit.
    pub iterations: u64,
    /// The values that a `cursor` fetched and dropped.
    pub values: u64,
}

impl InVain {
    pub fn of<'a>(operators: impl Iterator<Item = (Operator, &'a Usage)>) -> InVain {
        let mut total = InVain::default();
        for (operator, usage) in operators {
            match operator {
                Operator::Ahead { .. } => total.iterations += usage.in_vain,
                Operator::Cursor(..) => total.values += usage.in_vain,
                _ => {}
            }
        }
        total
    }

    /// Returns `None` if nothing ran in vain.
    pub fn words(self) -> Option<String> {
        let mut parts = Vec::new();
        if self.iterations > 0 {
            parts.push(format!(
                "{} iteration(s) started beyond an exit",
                self.iterations
            ));
        }
        if self.values > 0 {
            parts.push(format!("{} value(s) fetched and dropped", self.values));
        }
        (!parts.is_empty()).then(|| format!("in vain: {}", and_list(parts)))
    }

    pub fn to_json(self) -> Value {
        json!({"iterations": self.iterations, "values": self.values})
    }
}
