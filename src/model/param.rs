//! The value of a statement's parameter.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

/// Text, a number, a boolean, a null, or a list of those for IN. It is never read as SQL.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Param {
    value: Value,
    /// `1.10` is not `1.1` when it meets text.
    #[serde(skip)]
    spelling: Option<String>,
}

impl Param {
    /// A value of the type that it has in JSON.
    pub fn new(value: impl Into<Value>) -> Self {
        Self { value: value.into(), spelling: None }
    }

    /// A value as it is typed on a command line: a number or a boolean if JSON would spell one so,
    /// and otherwise text.
    pub fn typed(text: &str) -> Self {
        // `1e5` is likelier a code than a number.
        let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte));
        let number = text.parse::<Number>().ok().filter(|_| is_plain).map(Value::Number);
        match number.or_else(|| text.parse().ok().map(Value::Bool)) {
            Some(value) => Self { value, spelling: Some(text.to_owned()) },
            None => Self::new(text),
        }
    }

    pub(crate) fn value(&self) -> &Value {
        &self.value
    }

    /// Whether it is a number whose digits would change on their way to being text.
    pub(crate) fn loses_digits(&self) -> bool {
        let canonical = self.value.to_string();
        self.spelling.as_ref().is_some_and(|typed| *typed != canonical)
    }

    pub(crate) fn spelling(&self) -> Option<&str> {
        self.spelling.as_deref()
    }
}
