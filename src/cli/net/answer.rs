//! Adds an action's results to the JSON object that `--json` prints.

use serde_json::Value;

use crate::cli::outcome::Outcome;

/// Adds the keys of `object`, which must be a JSON object, in their order.
pub fn add_keys(outcome: &mut Outcome, object: Value) {
    if let Value::Object(keys) = object {
        outcome.keys.extend(keys);
    }
}
