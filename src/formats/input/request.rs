//! Reading a request.

use serde_json::Value;

use super::document::Document;
use super::fault::Fault;
use super::field::Field;
use super::validate::{has_no_statement, validate};
use crate::model::{Error, ErrorCode, Request, Result};

impl Request {
    /// Reads a request from JSON or YAML. `origin` is the file's name, for errors.
    ///
    /// ```
    /// let text = "from: flights\nconstraints:\n  - where: origin = 'EWR'";
    /// let request = headcount::Request::parse(text, None)?;
    /// assert_eq!(request.constraints[0].predicate.as_deref(), Some("origin = 'EWR'"));
    /// # Ok::<(), headcount::Error>(())
    /// ```
    pub fn parse(text: &str, origin: Option<&str>) -> Result<Self> {
        Document::parse(text, origin, ErrorCode::BadRequest)?.read(read)
    }

    /// Reads a request from JSON that is already parsed, by the rules of [`Request::parse`].
    pub fn from_json(value: Value) -> Result<Self> {
        read(Field::top(&value)).map_err(unplaced)
    }

    /// Checks a request that is about to be measured, and may have been built or changed in code.
    pub(crate) fn validate(&self) -> Result<()> {
        validate(self).and_then(|()| has_no_statement(self)).map_err(unplaced)
    }
}

fn read(top: Field) -> Result<Request, Fault> {
    let mut request: Request = top.read()?;
    request.states_consequence.0 = top.get("consequence")?.is_some();
    validate(&request)?;
    Ok(request)
}

fn unplaced(fault: Fault) -> Error {
    fault.into_error(ErrorCode::BadRequest, None, None)
}
