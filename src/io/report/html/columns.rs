//! Writes a list of records as one list for each field, so that the page holds each name only once.
//! A program may have hundreds of phases with thousands of channels each. `common.js` undoes this.

use serde_json::{Map, Value};

/// All `records` must be objects with the same keys.
pub fn by_columns(records: impl IntoIterator<Item = Value>) -> Value {
    let mut columns = Map::new();
    for record in records {
        let Value::Object(fields) = record else {
            unreachable!("a record is an object");
        };
        for (key, value) in fields {
            let column = columns.entry(key).or_insert(Value::Array(Vec::new()));
            column.as_array_mut().expect("it is a list").push(value);
        }
    }
    Value::Object(columns)
}
