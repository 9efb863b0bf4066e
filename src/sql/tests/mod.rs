//! The guard on text alone. `tests/suite/guard.rs` holds it against the real engines.

mod limits;
mod predicates;
mod relations;
mod tables;

use super::DialectRef;
use crate::engine::dialects::{POSTGRES, SQLITE};
use crate::model::{Error, ErrorCode, Result};

const BOTH: [DialectRef; 2] = [POSTGRES, SQLITE];

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, code: ErrorCode, says: &str, text: &str) -> Error {
    let Err(error) = outcome else { panic!("accepted: {text}") };
    assert_eq!(error.code, code, "{text}: {error}");
    assert!(format!("{error} {}", error.help).contains(says), "{text}: {error} {}", error.help);
    error
}

fn pointed_at(error: &Error) -> &str {
    error.place.as_ref().map_or("", |place| &place.text[place.span.clone()])
}
