//! What providers' options and outside agents' config files have in common.

use serde_json::Value;

/// Objects are merged field by field. Anything else in `over` replaces what is there.
pub fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (name, value) in over {
                merge(base.entry(name).or_insert(Value::Null), value);
            }
        }
        (base, over) => *base = over,
    }
}
