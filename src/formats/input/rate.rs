//! Rates, as people type them.

use std::str::FromStr;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::fault::quoted;
use super::lenient::Lenient;
use super::number::parse_number;
use crate::model::{Error, ErrorCode, Rate};

const RATE_FORMS: &str = "a number from 0 to 1, a percentage such as `30%`, or one of \
                          `near-unique`, `very-selective`, `moderate` and `broad`";

fn parse_rate(text: &str) -> Option<Rate> {
    let share = match text.trim().strip_suffix('%') {
        // Moving the point in the text gives the very number that the decimal form would.
        Some(percent) => parse_number(&format!("{}e-2", percent.trim())),
        None => parse_number(text),
    };
    match share {
        Ok(share) => (0.0..=1.0).contains(&share).then_some(Rate::Share(share + 0.0)),
        Err(_) => Deserialize::deserialize(Lenient(&Value::from(text))).ok().map(Rate::Word),
    }
}

impl FromStr for Rate {
    type Err = Error;

    /// Reads `0.3`, `30%`, or a word such as `moderate`.
    fn from_str(text: &str) -> Result<Self, Error> {
        parse_rate(text).ok_or_else(|| {
            let message = format!("{} is not a rate.", quoted(text));
            Error::new(ErrorCode::BadOption, message, format!("Give {RATE_FORMS}."))
        })
    }
}

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            other => other.to_string(),
        };
        let not_a_rate = || format!("{} is not a rate, which is {RATE_FORMS}", quoted(&text));
        parse_rate(&text).ok_or_else(|| serde::de::Error::custom(not_a_rate()))
    }
}
