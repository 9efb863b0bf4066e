//! Dates as people write them in a string.

use jiff::civil::Date;

/// Whether a string starts with a date.
pub(crate) fn is_date(text: &str) -> bool {
    Written::read(text).is_some()
}

/// A string that starts with a date, split after it.
pub(super) struct Written<'a> {
    pub(super) date: &'a str,
    /// Empty, or the separator and all that follows it.
    pub(super) time: &'a str,
}

impl<'a> Written<'a> {
    /// Reads three numbers of which the first or the last is a year, and any time of day.
    pub(super) fn read(text: &'a str) -> Option<Self> {
        let (date, time) = text.split_at(text.find([' ', 'T']).unwrap_or(text.len()));
        let digits = |part: &str| part.bytes().all(|b| b.is_ascii_digit()).then_some(part.len());
        let lengths: Option<Vec<usize>> = date.split(['-', '/', '.']).map(digits).collect();
        let is_date = matches!(lengths?[..], [4, 1 | 2, 1 | 2] | [1 | 2, 1 | 2, 4]);
        let is_time = time.chars().all(|c| c.is_ascii_alphanumeric() || " :.+-/_".contains(c));
        (is_date && is_time).then_some(Self { date, time })
    }

    /// The day, when it is written as YYYY-MM-DD.
    pub(super) fn day(&self) -> Option<Date> {
        self.date.parse().ok()
    }

    /// Whether there is a time of day, and it is the day's first moment.
    pub(super) fn is_midnight(&self) -> bool {
        !self.time.is_empty() && !self.time.contains(|c| ('1'..='9').contains(&c))
    }

    /// Whether it names its own zone or offset.
    pub(super) fn has_zone(&self) -> bool {
        let time = self.time.get(1..).unwrap_or_default().to_ascii_lowercase();
        let time = time.trim_end_matches("am").trim_end_matches("pm");
        time.contains(|c: char| c == '+' || c == '-' || c.is_ascii_alphabetic())
    }
}
