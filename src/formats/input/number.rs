//! Numbers, as people type them.

use std::ops::RangeInclusive;

use super::fault::{Fault, quoted};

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
