//! Numbers with thousands separators, either decimal mark, and an accountant's signs.

use crate::model::DecimalMark;

const MINUS: [char; 3] = ['-', '\u{2212}', '\u{2013}'];
const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];
const SPACES: [char; 3] = [' ', '\u{a0}', '\u{202f}'];
/// Any number of this many digits fits an `i64`.
const SAFE_DIGITS: usize = 18;
/// A plus sign before this many digits starts a telephone number.
const TELEPHONE_DIGITS: usize = 8;
const LONGEST: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in super::super) enum Number {
    Whole(i64),
    Real(f64),
}

impl Number {
    pub(in super::super) fn real(self) -> f64 {
        match self {
            Self::Whole(number) => number as f64,
            Self::Real(number) => number,
        }
    }
}

/// The commonest kind of number, which is the same under any reading.
pub(in super::super) fn plain_whole(cell: &[u8]) -> Option<i64> {
    let digits = cell.strip_prefix(b"-").unwrap_or(cell);
    if digits.is_empty() || digits.len() > SAFE_DIGITS || digits.len() > 1 && digits[0] == b'0' {
        return None;
    }
    let add =
        |sum: i64, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0'));
    let size = digits.iter().try_fold(0, add)?;
    Some(if digits.len() < cell.len() { -size } else { size })
}

/// Whether these are digits that a number would not keep as they are, such as `01067`.
pub(in super::super) fn is_code(cell: &str) -> bool {
    let digits = cell.strip_prefix('+').unwrap_or(cell);
    !digits.is_empty()
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && (cell.len() > 1 && cell.starts_with('0')
            || digits.len() < cell.len() && digits.len() >= TELEPHONE_DIGITS
            || digits.parse::<i64>().is_err())
}

pub(in super::super) fn parse(cell: &str, mark: DecimalMark) -> Option<Number> {
    if cell.len() > LONGEST {
        return None;
    }
    let (is_negative, size) = unsigned(cell);
    if size.eq_ignore_ascii_case("inf") || size.eq_ignore_ascii_case("infinity") {
        return Some(Number::Real(if is_negative { f64::NEG_INFINITY } else { f64::INFINITY }));
    }
    let (mark, other) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    if !size.starts_with(|first: char| first.is_ascii_digit() || first == mark) {
        return None;
    }
    let (whole, rest) = size.split_at(size.find([mark, 'e', 'E']).unwrap_or(size.len()));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let ungrouped;
    let plain = if is_digits(whole) && (mark == '.' || !rest.contains([',', '.'])) {
        size
    } else {
        let separator = whole.chars().find(|c| !c.is_ascii_digit());
        if separator.is_some_and(|separator| !is_grouped(whole, separator, other))
            || rest.contains(other)
        {
            return None;
        }
        let digits = whole.chars().filter(char::is_ascii_digit);
        ungrouped =
            digits.chain(rest.chars().map(|c| if c == mark { '.' } else { c })).collect::<String>();
        &ungrouped
    };
    match plain.parse::<i64>() {
        Ok(size) => Some(Number::Whole(if is_negative { -size } else { size })),
        Err(_) => {
            // An identifier such as `12E4567` is no number.
            let size = plain.parse::<f64>().ok().filter(|size| size.is_finite())?;
            Some(Number::Real(if is_negative { -size } else { size }))
        }
    }
}

/// Whether it is negative, and what is left without the sign and the currency.
fn unsigned(cell: &str) -> (bool, &str) {
    let is_digit = |byte: Option<u8>| byte.is_some_and(|byte| byte.is_ascii_digit());
    if is_digit(cell.bytes().next()) && is_digit(cell.bytes().next_back()) {
        return (false, cell);
    }
    fn bare(text: &str) -> &str {
        let amount = text.strip_prefix(CURRENCIES).or_else(|| text.strip_suffix(CURRENCIES));
        amount.map_or(text, |amount| amount.trim_matches(SPACES))
    }
    let cell = bare(cell);
    let bracketed = || cell.strip_prefix('(')?.strip_suffix(')');
    match cell.strip_prefix(MINUS).or_else(|| cell.strip_suffix('-')).or_else(bracketed) {
        Some(size) => (true, bare(size)),
        None => (false, cell.strip_prefix('+').unwrap_or(cell)),
    }
}

/// Whether digits stand in groups of three, or as in India, of two before the last three.
fn is_grouped(whole: &str, separator: char, other_mark: char) -> bool {
    let groups = whole.split(separator).count();
    let fits = |middle: usize| {
        whole.split(separator).enumerate().all(|(position, group)| {
            let lengths = match position {
                0 => 1..=middle,
                _ if position + 1 == groups => 3..=3,
                _ => middle..=middle,
            };
            lengths.contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
        })
    };
    (separator == other_mark || SPACES.contains(&separator) || "'\u{2019}".contains(separator))
        && !whole.starts_with('0')
        && (fits(3) || separator == ',' && fits(2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_number() {
        let point =
            ["-1234.5", "-1,234.50", "(1,234.5)", "1234.5-", "\u{2212}1 234.5", "-$1'234.5"];
        for cell in point.into_iter().chain(["-1.2345E+03", "$-1234.5", "($1,234.50)"]) {
            assert_eq!(parse(cell, DecimalMark::Point), Some(Number::Real(-1234.5)), "{cell}");
        }
        for cell in ["1234,5", "1.234,50", "1\u{a0}234,5 €", "1,2345e3", "+1234,5"] {
            assert_eq!(parse(cell, DecimalMark::Comma), Some(Number::Real(1234.5)), "{cell}");
        }
        assert_eq!(parse("12,34,567", DecimalMark::Point), Some(Number::Whole(1_234_567)));
    }

    #[test]
    fn what_only_resembles_a_number_is_none() {
        for cell in ["", "-", ".", "1,23", "0,123", "1.2.3", "1,234 567", "12%", "e5", "1e", "nan"]
        {
            assert_eq!(parse(cell, DecimalMark::Point), None, "{cell}");
        }
        for cell in ["1.5", "1,5.0", "1234.567", "1,2,3", "2024-01-31", "1.5e3"] {
            assert_eq!(parse(cell, DecimalMark::Comma), None, "{cell}");
        }
        assert!(["01067", "00", "+4930123456", "12345678901234567890"].into_iter().all(is_code));
        assert!(!["0", "0.5", "+5", "-01", "9223372036854775807"].into_iter().any(is_code));
    }
}
