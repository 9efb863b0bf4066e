//! A result as JSON, and the names that JSON uses.

use serde::Serialize;

/// The name that JSON gives to a variant of an enum.
pub(super) fn name(variant: impl Serialize) -> String {
    let value = serde_json::to_value(variant).unwrap_or_default();
    value.as_str().unwrap_or_default().to_owned()
}

/// Indented JSON that ends in a newline.
pub(crate) fn json(value: &impl Serialize) -> String {
    // Only a map with keys that are not strings can fail, and no result has one.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}
