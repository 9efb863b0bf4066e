//! Sizes, times and other values, as both front ends read them. An error is the end of a sentence.

use std::str::FromStr;
use std::time::Duration;

use parse_size::UnitSystem;

/// Longer than any run, and far from what a clock or a server's timeout can't hold.
pub(crate) const LONGEST_TIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Text that isn't blank, as it is when a shell's variable was never set.
pub(crate) fn text(text: &str) -> Result<String, String> {
    if text.trim().is_empty() { Err("it is empty".into()) } else { Ok(text.to_owned()) }
}

/// Bytes, such as `32MiB`, `1.5 GB` or `65536`. A unit without its `B` is a power of 1024.
pub(crate) fn size(text: &str) -> Result<u64, String> {
    // The crate wants a digit first, which `.5G` lacks.
    let text = text.trim().trim_start_matches('+');
    let text = if text.starts_with('.') { &format!("0{text}") } else { text };
    let units = if text.ends_with(['b', 'B']) { UnitSystem::Decimal } else { UnitSystem::Binary };
    match parse_size::Config::new().with_unit_system(units).parse_size(text) {
        Ok(bytes) if (1..i64::MAX as u64).contains(&bytes) => Ok(bytes),
        Ok(1..) | Err(parse_size::Error::PosOverflow) => {
            Err("that is more than any disk holds".into())
        }
        Ok(0) => Err("a size must be above zero; the method `planner` reads no rows".into()),
        Err(_) => Err("write a size above zero, such as 512KiB, 32MiB or 2GB".into()),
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_unit_is_binary_unless_it_says_otherwise() {
        for (text, bytes) in [
            ("65536", 65_536),
            ("1e6", 1_000_000),
            ("512 b", 512),
            ("32M", 32 << 20),
            ("32mi", 32 << 20),
            (" 32 MiB ", 32 << 20),
            ("1.5 GB", 1_500_000_000),
            (".5G", 1 << 29),
        ] {
            assert_eq!(super::size(text), Ok(bytes), "{text}");
        }
        for text in ["", "M", "0", "-1", "1,5M", "3 months", "1e30"] {
            assert!(super::size(text).is_err(), "{text}");
        }
    }
}
