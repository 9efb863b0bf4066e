//! Numbers and rates, as people type them.

use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::fault::{Fault, quoted};
use super::lenient::Lenient;
use crate::model::{Error, ErrorCode, Rate};

const RATE_FORMS: &str = "a number from 0 to 1, a percentage such as `30%`, or one of \
                          `near-unique`, `very-selective`, `moderate` and `broad`";

pub(super) fn parse_number(text: &str) -> Result<f64, Fault> {
    let mut digits = text.trim().replace('_', "");
    // One comma may be a decimal mark. Several can only part the thousands.
    let mut groups = digits.split('.').next().unwrap_or_default().split(',').skip(1);
    if groups.clone().count() > 1 && groups.all(|group| group.len() == 3) {
        digits = digits.replace(',', "");
    }
    digits.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| {
        let help = if text.contains(',') {
            "A comma can be read two ways. Use a point for decimals, and nothing between thousands."
        } else if text.contains('%') {
            "Write a share as a number from 0 to 1, such as 0.3."
        } else {
            "Write it in digits, such as 1500, 0.25 or 1e9."
        };
        Fault::new(format!("{} is not a number", quoted(text)), help)
    })
}

pub(super) fn whole(number: f64) -> Result<u64, Fault> {
    if number.fract() == 0.0 && (0.0..u64::MAX as f64).contains(&number) {
        return Ok(number as u64);
    }
    Err(Fault::new(format!("{number} is not a whole number of 0 or more"), "Correct the number."))
}

pub(super) fn within(number: f64, range: RangeInclusive<f64>) -> Result<f64, Fault> {
    if number.is_finite() && range.contains(&number) {
        return Ok(number);
    }
    let (least, most) = range.into_inner();
    let help = if most == 1.0 {
        "It is a share: write 30% as 0.3.".to_owned()
    } else if most.is_finite() {
        format!("Give a number from {least} to {most}.")
    } else if least.is_finite() {
        format!("Give a number of {least} or more.")
    } else {
        "Give a finite number.".to_owned()
    };
    Err(Fault::new(format!("{number} is out of range"), help))
}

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
