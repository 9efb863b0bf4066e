//! A tool call's arguments, checked.

use std::time::Duration;

use headcount::{Error, ErrorCode, Request, Result, Strategy};
use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::values;

pub(super) struct Call {
    pub(super) task: Task,
    pub(super) wishes: Wishes,
}

pub(super) enum Task {
    Tables { containing: String },
    Describe { table: String },
    Measure { request: Request },
    Audit { sql: String, request: Option<Request> },
}

/// How the agent would have its call run. The operator's ceilings come first.
#[derive(Default)]
pub(super) struct Wishes {
    pub(super) max_read: Option<u64>,
    pub(super) timeout: Option<Duration>,
    pub(super) precision: Option<f64>,
    pub(super) strategy: Option<Strategy>,
}

impl Call {
    pub(super) fn parse(tool: &str, arguments: JsonObject) -> Result<Self> {
        let mut arguments = Arguments(arguments);
        // Models often write a null for a key that they mean to leave out.
        arguments.0.retain(|_, value| !value.is_null());
        match tool {
            "describe" => {
                let table = arguments.take("table", "a table's name", |_: &String| true)?;
                let containing = arguments.take("containing", "text", |_: &String| true)?;
                arguments.finish("`table` or `containing`")?;
                let task = match table.filter(|table| !table.trim().is_empty()) {
                    Some(table) => Task::Describe { table },
                    None => Task::Tables { containing: containing.unwrap_or_default() },
                };
                Ok(Self { task, wishes: Wishes::default() })
            }
            "measure" => {
                let wishes = arguments.wishes()?;
                let request = Request::from_json(arguments.0.into())?;
                Ok(Self { task: Task::Measure { request }, wishes })
            }
            "audit" => {
                let wishes = arguments.wishes()?;
                let sql = arguments.take("sql", "the text of one SELECT", |_: &String| true)?;
                let request = arguments.take("request", "an object", Value::is_object)?;
                arguments.finish("`sql`, and what was asked for inside `request`")?;
                let sql = sql.ok_or_else(|| bad("`sql` is missing.", "Give it one SELECT."))?;
                let request = request.map(Request::from_json).transpose()?;
                Ok(Self { task: Task::Audit { sql, request }, wishes })
            }
            _ => {
                Err(bad(format!("There is no tool `{tool}`."), "Call describe, measure or audit."))
            }
        }
    }
}

struct Arguments(JsonObject);

impl Arguments {
    fn wishes(&mut self) -> Result<Wishes> {
        let max_read = self.amount("max_read", values::size)?;
        let timeout = self.amount("timeout", values::time_limit)?;
        let precision = self.take("precision", "0 bits or more", |bits: &f64| *bits >= 0.0)?;
        // An exact pass would go past the operator's ceilings.
        let methods = "auto, planner or sample; for exact counts, send `precision: 0`";
        let strategy = self.take("method", methods, |method| *method != Strategy::Exact)?;
        Ok(Wishes { max_read, timeout, precision, strategy })
    }

    /// A number, or text with a unit, as the command line reads them.
    fn amount<T>(&mut self, key: &str, read: fn(&str) -> Result<T, String>) -> Result<Option<T>> {
        let Some(value) = self.0.shift_remove(key) else { return Ok(None) };
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        read(&text).map(Some).map_err(|why| {
            bad(format!("`{key}` can't have that value: {why}."), "Mend it, or leave it out.")
        })
    }

    fn take<T: DeserializeOwned>(
        &mut self,
        key: &str,
        expected: &str,
        is_valid: impl Fn(&T) -> bool,
    ) -> Result<Option<T>> {
        let Some(value) = self.0.shift_remove(key) else { return Ok(None) };
        match serde_json::from_value(value).ok().filter(is_valid) {
            None => {
                Err(bad(format!("`{key}` can't have that value."), format!("Give it {expected}.")))
            }
            valid => Ok(valid),
        }
    }

    fn finish(self, known: &str) -> Result<()> {
        match self.0.keys().next() {
            Some(key) => Err(bad(format!("`{key}` is not an argument."), format!("Send {known}."))),
            None => Ok(()),
        }
    }
}

fn bad(message: impl Into<String>, help: impl Into<String>) -> Error {
    Error::new(ErrorCode::BadRequest, message, help)
}
