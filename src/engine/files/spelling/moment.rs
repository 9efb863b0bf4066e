//! Dates and times in their usual spellings, and the one in which SQL sees them.

use std::cmp::Ordering;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};

use crate::model::DateOrder;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// A year of two digits is in the 1900s from here on, as in POSIX.
const FIRST_OLD_YEAR: i32 = 69;
const LONGEST: usize = 48;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in super::super) struct Moment {
    /// In UTC, if it was given with an offset.
    pub(in super::super) at: DateTime,
    pub(in super::super) has_time: bool,
}

/// `YYYY-MM-DD HH:MM:SS`, and a fraction without trailing zeros if there is one.
pub(in super::super) struct Spelt {
    bytes: [u8; 29],
    length: usize,
}

impl Spelt {
    pub(in super::super) fn of(at: DateTime) -> Self {
        let mut bytes = *b"0000-00-00 00:00:00.000000000";
        let mut write = |end: usize, number: i32| {
            let (mut left, mut end) = (number.unsigned_abs(), end);
            while left > 0 {
                end -= 1;
                (bytes[end], left) = (b'0' + (left % 10) as u8, left / 10);
            }
        };
        write(4, at.year().into());
        let parts = [at.month(), at.day(), at.hour(), at.minute(), at.second()];
        (7..).step_by(3).zip(parts).for_each(|(end, part)| write(end, part.into()));
        write(29, at.subsec_nanosecond());
        let zeros = bytes.iter().rev().take_while(|byte| **byte == b'0').count();
        Self { bytes, length: if zeros == 9 { 19 } else { 29 - zeros } }
    }

    pub(in super::super) fn whole(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    pub(in super::super) fn date(&self) -> &[u8] {
        &self.bytes[..10]
    }

    pub(in super::super) fn time(&self) -> &[u8] {
        &self.bytes[11..self.length]
    }
}

/// The spelling by which a text is ordered among dates, if it starts with its year and is one.
pub(in super::super) fn respelt(text: &[u8]) -> Option<Spelt> {
    if let [_, _, _, _, b'-', _, _, b'-', _, _] = text {
        let mut bytes = *b"0000-00-00 00:00:00.000000000";
        bytes[..10].copy_from_slice(text);
        return Some(Spelt { bytes, length: 19 });
    }
    let is_spelt_so =
        matches!(text, [_, _, _, _, b'-', _, _, b'-', _, _, b' ', _, _, b':', _, _, b':', _, _]);
    if is_spelt_so || !text.get(..4)?.iter().all(u8::is_ascii_digit) {
        return None;
    }
    Some(Spelt::of(parse(str::from_utf8(text).ok()?, DateOrder::DayFirst)?.at))
}

/// Orders texts by the moments that they spell, so that a date is equal to its midnight.
pub(in super::super) fn compare(a: &[u8], b: &[u8]) -> Ordering {
    let (spelt_a, spelt_b) = (respelt(a), respelt(b));
    spelt_a.as_ref().map_or(a, Spelt::whole).cmp(spelt_b.as_ref().map_or(b, Spelt::whole))
}

/// Whether the order of day and month could matter to a cell.
pub(in super::super) fn may_need_an_order(cell: &str) -> bool {
    cell.bytes().take(3).any(|byte| matches!(byte, b'/' | b'-'))
}

/// `order` applies where two numbers come before the year, but with dots the day is always first.
pub(in super::super) fn parse(cell: &str, order: DateOrder) -> Option<Moment> {
    let mut rest = Rest(Some(cell.as_bytes()).filter(|cell| cell.len() <= LONGEST)?);
    let date = rest.date(order)?;
    if rest.0.is_empty() {
        return Some(Moment { at: date.to_datetime(Time::midnight()), has_time: false });
    }
    rest.word(",");
    (rest.word("T") || rest.spaces()).then_some(())?;
    let at = date.to_datetime(rest.time()?);
    rest.spaces();
    let at = match rest.offset()? {
        0 => at,
        minutes => at.checked_sub(SignedDuration::from_mins(minutes.into())).ok()?,
    };
    (rest.0.is_empty() && at.year() >= 0).then_some(Moment { at, has_time: true })
}

/// What is left to read of a cell.
struct Rest<'a>(&'a [u8]);

impl Rest<'_> {
    fn word(&mut self, word: &str) -> bool {
        let start = self.0.get(..word.len());
        let is_next = start.is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
        self.0 = &self.0[if is_next { word.len() } else { 0 }..];
        is_next
    }

    fn spaces(&mut self) -> bool {
        let before = self.0.len();
        while self.word(" ") || self.word("\u{202f}") {}
        self.0.len() < before
    }

    fn separator(&mut self) -> Option<u8> {
        let (first, rest) = self.0.split_first().filter(|(first, _)| b"-/. ".contains(first))?;
        self.0 = rest;
        Some(*first)
    }

    /// A number of up to `most` digits, and how many it has.
    fn number(&mut self, most: usize) -> Option<(i32, usize)> {
        let length = self.0.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = self.0.split_at(length);
        self.0 = rest;
        let number = digits.iter().fold(0, |sum, digit| sum * 10 + i32::from(digit - b'0'));
        (length > 0).then_some((number, length))
    }

    fn two_digits(&mut self) -> Option<i32> {
        self.number(2).filter(|(_, length)| *length == 2).map(|(number, _)| number)
    }

    fn month_name(&mut self) -> Option<i32> {
        let length = self.0.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let (name, rest) = self.0.split_at(length);
        let starts = |month: &&str| {
            length >= 3
                && month.as_bytes().get(..length).is_some_and(|it| it.eq_ignore_ascii_case(name))
        };
        let month = MONTHS.iter().position(starts)?;
        self.0 = rest;
        self.word(".");
        Some(month as i32 + 1)
    }

    fn year(&mut self) -> Option<(i32, usize)> {
        match self.number(4)? {
            (year, 4) => Some((year, 4)),
            (year, 2) => Some((year + if year < FIRST_OLD_YEAR { 2000 } else { 1900 }, 2)),
            _ => None,
        }
    }

    fn date(&mut self, order: DateOrder) -> Option<Date> {
        let date =
            |year: i32, month: i32, day: i32| Date::new(year as i16, month as i8, day as i8).ok();
        let Some((first, length)) = self.number(4) else {
            let month = self.month_name()?;
            self.separator()?;
            let day = self.number(2)?.0;
            self.word(",");
            self.separator()?;
            return date(self.year()?.0, month, day);
        };
        let separator = self.separator().filter(|_| length != 3)?;
        if let Some(month) = self.month_name().filter(|_| length <= 2) {
            self.word(",");
            self.separator()?;
            return date(self.year()?.0, month, first);
        }
        let (second, second_length) = self.number(2)?;
        (self.separator()? == separator && separator != b' ').then_some(())?;
        if length == 4 {
            return date(first, second, self.number(2)?.0);
        }
        let (year, year_length) = self.year()?;
        // `1.2.10` is a version, and `10-11-12` could be anything.
        let is_padded = separator == b'.' && length + second_length == 4;
        (year_length == 4 || separator == b'/' || is_padded).then_some(())?;
        match order {
            DateOrder::MonthFirst if separator != b'.' => date(year, first, second),
            _ => date(year, second, first),
        }
    }

    fn time(&mut self) -> Option<Time> {
        let mut hour = self.number(2)?.0;
        self.word(":").then_some(())?;
        let (minute, mut second, mut nanoseconds) = (self.two_digits()?, 0, 0);
        if self.word(":") {
            second = self.two_digits()?;
            if self.word(".") || self.word(",") {
                let (fraction, digits) = self.number(9)?;
                nanoseconds = fraction * 10_i32.pow(9 - digits as u32);
            }
        }
        self.spaces();
        let is_morning = self.word("AM");
        if is_morning || self.word("PM") {
            hour = Some(hour).filter(|hour| *hour <= 12)? % 12 + if is_morning { 0 } else { 12 };
        }
        Time::new(hour as i8, minute as i8, second as i8, nanoseconds).ok()
    }

    /// The minutes east of UTC.
    fn offset(&mut self) -> Option<i32> {
        let _ = self.word("Z") || self.word("UTC") || self.word("GMT");
        let is_west = self.word("-");
        if !is_west && !self.word("+") {
            return Some(0);
        }
        let hours = self.two_digits()?;
        self.word(":");
        let minutes = hours * 60 + if self.0.is_empty() { 0 } else { self.two_digits()? };
        Some(if is_west { -minutes } else { minutes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelt(cell: &str, order: DateOrder) -> Option<String> {
        Some(String::from_utf8_lossy(Spelt::of(parse(cell, order)?.at).whole()).into_owned())
    }

    #[test]
    fn every_spelling_gives_the_same_moment() {
        let days = "2024-03-04|2024/3/4|4.3.2024|04.03.24|4/3/24|04-03-2024|4 Mar 2024|04-MAR-24|\
                    March 4, 2024|Mar. 4 2024";
        for cell in days.split('|') {
            assert_eq!(spelt(cell, DateOrder::DayFirst).unwrap(), "2024-03-04 00:00:00", "{cell}");
        }
        let times = "2024-03-04T13:05|3/4/2024 1:05 PM|04.03.2024, 13:05:00.000|2024-03-04 13:05 UTC|\
                     2024-03-04T13:05:00Z|2024-03-05 00:35:00+11:30|2024-03-04 08:05:00-05";
        for cell in times.split('|') {
            assert_eq!(
                spelt(cell, DateOrder::MonthFirst).unwrap(),
                "2024-03-04 13:05:00",
                "{cell}"
            );
        }
        for cell in
            "2024-02-30|1.2.10|10-11-12|2024-03|2024-03-04x|2024-03-04 25:00|May|".split('|')
        {
            assert_eq!(spelt(cell, DateOrder::DayFirst), None, "{cell}");
        }
    }

    #[test]
    fn texts_are_ordered_by_their_moments() {
        let rising = [
            &["2024"][..],
            &["2024-03-04", "2024-03-04 00:00:00", "2024-03-04T01:00+01:00", "2024/3/4"],
            &["2024-03-04 00:00:00.05", "2024-03-04T00:00:00.050Z"],
            &["2024-03-04T09:00"],
            &["2024-03-04 10:00:00"],
            &["later"],
        ];
        let ranked =
            (0..).zip(rising).flat_map(|(rank, same)| same.iter().map(move |it| (rank, it)));
        for (rank_a, a) in ranked.clone() {
            for (rank_b, b) in ranked.clone() {
                assert_eq!(
                    compare(a.as_bytes(), b.as_bytes()),
                    i32::cmp(&rank_a, &rank_b),
                    "{a} {b}"
                );
            }
        }
    }
}
