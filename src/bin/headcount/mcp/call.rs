//! A tool call's arguments, checked.

use std::time::Duration;

use headcount::{Error, ErrorCode, Request, Result, Strategy};
use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::tools;
use crate::values;

/// Asking for more is asking for all that the operator allows.
const MOST_BYTES: f64 = 1e18;
/// The arguments that are lists or objects. Some clients send those as text that holds JSON.
const NESTED: [&str; 4] = ["request", "constraints", "claims", "expect"];

pub(super) struct Call {
    pub(super) task: Task,
    pub(super) limits: RequestedLimits,
    /// Its `tool` and its `arguments`.
    pub(super) as_sent: Value,
}

pub(super) enum Task {
    Tables { containing: String },
    Describe { table: String },
    Measure { request: Request },
    Audit { sql: String, request: Option<Request> },
}

/// How the agent would have its call run. The operator's ceilings come first.
#[derive(Default)]
pub(super) struct RequestedLimits {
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
        arguments.unquote();
        let as_sent = serde_json::json!({"tool": tool, "arguments": arguments.0});
        match tool {
            "describe" => {
                let table = arguments.take("table", "a table's name", |_: &String| true)?;
                let containing = arguments.take("containing", "text", |_: &String| true)?;
                arguments.finish("`table` or `containing`")?;
                let task = match table.filter(|table| !table.trim().is_empty()) {
                    Some(table) => Task::Describe { table },
                    None => Task::Tables { containing: containing.unwrap_or_default() },
                };
                Ok(Self { task, limits: RequestedLimits::default(), as_sent })
            }
            "measure" => {
                let limits = arguments.limits()?;
                Ok(Self {
                    task: Task::Measure { request: arguments.into_request()? },
                    limits,
                    as_sent,
                })
            }
            "audit" => {
                let limits = arguments.limits()?;
                let sql = arguments.take("sql", "the text of one SELECT", |_: &String| true)?;
                let request = arguments.request()?;
                arguments.finish("`sql`, and what was asked for inside `request`")?;
                let sql = sql.ok_or_else(|| bad("`sql` is missing.", "Give it one SELECT."))?;
                let request = request.map(Request::from_json).transpose()?;
                Ok(Self { task: Task::Audit { sql, request }, limits, as_sent })
            }
            _ => {
                Err(bad(format!("There is no tool `{tool}`."), "Call describe, measure or audit."))
            }
        }
    }
}

struct Arguments(JsonObject);

impl Arguments {
    fn unquote(&mut self) {
        for (_, value) in self.0.iter_mut().filter(|(key, _)| NESTED.contains(&key.as_str())) {
            if let Some(Ok(json)) = value.as_str().map(serde_json::from_str) {
                *value = json;
            }
        }
    }

    /// What is left, as a request. It may also come wrapped, as `audit` takes it.
    fn into_request(mut self) -> Result<Request> {
        if let Some(request) = self.request()? {
            self.finish("the keys of the request, with no `request` around them")?;
            return Request::from_json(request);
        }
        let offered = tools::request();
        let has_stray = self.0.keys().any(|key| offered.get(key).is_none());
        Request::from_json(self.0.into()).map_err(|mut error| {
            if has_stray {
                error.help += " A call also takes `max_read`, `timeout`, `precision` and `method`.";
            }
            error
        })
    }

    fn request(&mut self) -> Result<Option<Value>> {
        let expected = r#"an object such as {"constraints": [{"where": "..."}]}"#;
        self.take("request", expected, Value::is_object)
    }

    fn limits(&mut self) -> Result<RequestedLimits> {
        let max_read = self.amount("max_read", MOST_BYTES, values::size)?;
        let timeout =
            self.amount("timeout", values::LONGEST_TIME.as_secs_f64(), values::time_limit)?;
        let precision = self.amount("precision", f64::MAX, values::bits)?;
        if let Some(Value::String(method)) = self.0.get_mut("method") {
            method.make_ascii_lowercase();
        }
        // An exact pass would go past the operator's ceilings.
        let methods = "auto, planner or sample; for exact counts, send `precision: 0`";
        let strategy = self.take("method", methods, |method| *method != Strategy::Exact)?;
        Ok(RequestedLimits { max_read, timeout, precision, strategy })
    }

    /// A number, or text with a unit, as the command line reads them. A number stops at `most`.
    fn amount<T>(
        &mut self,
        key: &str,
        most: f64,
        read: fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        let Some(value) = self.0.shift_remove(key) else { return Ok(None) };
        let text = match (value.as_f64(), value) {
            (Some(number), _) => number.min(most).to_string(),
            (_, Value::String(text)) => text,
            (_, other) => other.to_string(),
        };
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
