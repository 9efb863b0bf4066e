//! Sizes, times and other values, as both front ends read them. An error is the end of a sentence.

use std::str::FromStr;
use std::time::Duration;

/// Longer than any run, and far from what a clock or a server's timeout can't hold.
pub(crate) const LONGEST_TIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Text that isn't blank, as it is when a shell's variable was never set.
pub(crate) fn text(text: &str) -> Result<String, String> {
    if text.trim().is_empty() { Err("it is empty".into()) } else { Ok(text.to_owned()) }
}

/// Bytes, such as `32MiB`, `1.5 GB` or `65536`. A unit without its `B` is a power of 1024.
pub(crate) fn size(text: &str) -> Result<u64, String> {
    let text = text.trim().to_ascii_lowercase();
    let number = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let unit = text.strip_prefix(number).unwrap_or_default();
    let scale = (1..).zip(['k', 'm', 'g', 't']).find_map(|(power, prefix)| {
        match unit.strip_prefix(prefix)? {
            "" | "i" | "ib" => Some(1024_f64.powi(power)),
            "b" => Some(1000_f64.powi(power)),
            _ => None,
        }
    });
    let scale = scale.or(matches!(unit, "" | "b").then_some(1.0));
    match number.trim().parse::<f64>().ok().zip(scale).map(|(number, scale)| number * scale) {
        Some(bytes) if bytes >= i64::MAX as f64 => Err("that is more than any disk holds".into()),
        Some(bytes) if bytes >= 1.0 => Ok(bytes as u64),
        Some(_) => Err("a size must be above zero; the method `planner` reads no rows".into()),
        None => Err("write a size such as 512KiB, 32MiB or 2GB".into()),
    }
}

/// A time, such as `500ms` or `2m 30s`. A bare number is seconds.
pub(crate) fn time(text: &str) -> Result<Duration, String> {
    let time = match text.trim().parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text.trim()).ok(),
    };
    match time {
        Some(time) if time > LONGEST_TIME => Err("the longest time is 7 days".into()),
        Some(time) => Ok(time),
        None => Err("write a time such as 500ms, 5s or 2m".into()),
    }
}

/// A time above zero, as zero means "no limit" to some and "at once" to others.
pub(crate) fn time_limit(text: &str) -> Result<Duration, String> {
    Some(time(text)?).filter(|time| !time.is_zero()).ok_or("a time limit must be above zero".into())
}

/// A whole number of 0 or more.
pub(crate) fn whole<T: FromStr>(text: &str) -> Result<T, String> {
    text.trim().parse().map_err(|_| "write a whole number in digits, with no sign".into())
}

/// The width of an interval.
pub(crate) fn bits(text: &str) -> Result<f64, String> {
    let bits = text.trim().parse().ok().filter(|bits: &f64| bits.is_finite() && *bits >= 0.0);
    bits.ok_or("write a number of bits, 0 or more, such as 0.5".into())
}
