//! Tallies by the value of an expression, which a probe takes beside its own.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use crate::model::set::Set;

/// More different sightings than this would take too much memory, so a facet is given up.
const MOST_SIGHTINGS: usize = 500_000;
/// Longer text is known by its start and a hash.
const LONGEST_TEXT: usize = 256;
/// Below this, every whole float is an `i64`.
const INTEGER_END: f64 = -(i64::MIN as f64);

/// An expression whose values are tallied.
#[derive(Debug, Clone)]
pub(crate) struct Facet {
    /// That of a predicate which reads what the expression does, and is always true. It stands for
    /// the expression wherever one is vetted, priced or blamed for an error.
    pub(crate) position: usize,
    /// In parentheses.
    pub(crate) sql: String,
    /// What a row must meet for its value to be tallied.
    pub(crate) among: Set,
}

/// A value. Two are equal if they are the same number, or are spelt the same.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Datum {
    Bool(bool),
    Integer(i64),
    /// The bits of a float that is no whole number.
    Real(u64),
    /// A number that no float holds.
    Digits(Box<str>),
    Text(Box<str>),
    /// What SQL can't take back as a string: bytes, JSON, or the start of a long text.
    Other(Box<str>, u64),
    Null,
}

impl Datum {
    pub(crate) fn real(number: f64) -> Self {
        match number.fract() == 0.0 && (-INTEGER_END..INTEGER_END).contains(&number) {
            true => Self::Integer(number as i64),
            false => Self::Real(number.to_bits()),
        }
    }

    pub(crate) fn text(text: &str) -> Self {
        if text.len() <= LONGEST_TEXT { Self::Text(text.into()) } else { Self::other(text) }
    }

    pub(crate) fn bytes(bytes: &[u8]) -> Self {
        let digits: String =
            bytes.iter().take(LONGEST_TEXT).map(|it| format!("{it:02x}")).collect();
        Self::Other(shown(&format!("\\x{digits}")), digest(bytes))
    }

    fn other(text: &str) -> Self {
        Self::Other(shown(text), digest(text.as_bytes()))
    }

    /// The value that some JSON spells.
    pub(crate) fn parse(json: &str) -> Self {
        if !json.starts_with(|first: char| first == '-' || first.is_ascii_digit()) {
            return match serde_json::from_str(json) {
                Ok(Value::Null) | Err(_) => Self::other(json),
                Ok(value) => Self::from(value),
            };
        }
        let is_decimal = json.contains('.') && !json.contains(['e', 'E']);
        let digits =
            if is_decimal { json.trim_end_matches('0').trim_end_matches('.') } else { json };
        let mantissa = digits.split(['e', 'E']).next().unwrap_or_default();
        let significant = mantissa.trim_matches(['-', '0', '.']).replace('.', "").len();
        let is_held = |real: f64| {
            real.is_normal() && significant <= f64::DIGITS as usize || real.to_string() == digits
        };
        match (digits.parse(), digits.parse()) {
            (Ok(whole), _) => Self::Integer(whole),
            (_, Ok(real)) if is_held(real) => Self::real(real),
            _ => Self::Digits(digits.into()),
        }
    }

    pub(crate) fn number(&self) -> Option<f64> {
        match self {
            Self::Integer(number) => Some(*number as f64),
            Self::Real(bits) => Some(f64::from_bits(*bits)),
            Self::Digits(digits) => digits.parse().ok(),
            _ => None,
        }
    }

    pub(crate) fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn json(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(truth) => (*truth).into(),
            Self::Integer(number) => (*number).into(),
            Self::Real(bits) => match f64::from_bits(*bits) {
                number if number.is_finite() => number.into(),
                endless => endless.to_string().into(),
            },
            Self::Digits(text) | Self::Text(text) | Self::Other(text, _) => (**text).into(),
        }
    }
}

impl From<Value> for Datum {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(truth) => Self::Bool(truth),
            Value::String(text) => Self::text(&text),
            Value::Number(number) => match (number.as_i64(), number.as_f64()) {
                (Some(whole), _) => Self::Integer(whole),
                (_, Some(real)) if number.is_f64() => Self::real(real),
                _ => Self::Digits(number.to_string().into()),
            },
            nested => Self::other(&nested.to_string()),
        }
    }
}

fn shown(text: &str) -> Box<str> {
    let start = &text[..text.floor_char_boundary(LONGEST_TEXT)];
    if start.len() < text.len() { format!("{start}…").into() } else { text.into() }
}

fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    hasher.finish()
}

/// What some rows of one unit had in common.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Sighting {
    /// The facet's position.
    pub(crate) facet: u8,
    pub(crate) value: Datum,
    pub(crate) meets: Set,
    /// The unit's position among the picks.
    pub(crate) unit: u32,
}

/// How many rows each sighting had.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sightings {
    rows: HashMap<Sighting, u64>,
    /// The facets that had too many to keep.
    overflowed: Set,
}

impl Sightings {
    pub(crate) fn add(&mut self, sighting: Sighting, rows: u64) {
        if self.rows.len() >= MOST_SIGHTINGS {
            self.give_up_the_largest();
        }
        if !self.overflowed.has(sighting.facet.into()) {
            *self.rows.entry(sighting).or_default() += rows;
        }
    }

    fn give_up_the_largest(&mut self) {
        let mut sizes = [0usize; Set::CAPACITY];
        self.rows.keys().for_each(|one| sizes[usize::from(one.facet) % Set::CAPACITY] += 1);
        let largest = (0..Set::CAPACITY).max_by_key(|facet| sizes[*facet]);
        self.give_up(Set::from_iter(largest));
    }

    /// Drops those of the facets that have too many.
    pub(crate) fn give_up(&mut self, facets: Set) {
        self.overflowed = self.overflowed | facets;
        self.rows.retain(|one, _| !facets.has(one.facet.into()));
    }

    /// Takes in those of a later probe, whose units are numbered from `first_unit` here.
    pub(crate) fn absorb(&mut self, later: Self, first_unit: u32) {
        if first_unit == 0 && self.rows.is_empty() && self.overflowed.is_empty() {
            *self = later;
            return;
        }
        self.overflowed = self.overflowed | later.overflowed;
        for (sighting, rows) in later.rows {
            self.add(Sighting { unit: sighting.unit + first_unit, ..sighting }, rows);
        }
    }

    /// Those of one facet, in no order. `None` if there were too many to keep.
    pub(crate) fn of(&self, facet: usize) -> Option<impl Iterator<Item = (&Sighting, u64)>> {
        let own = self.rows.iter().filter(move |(one, _)| usize::from(one.facet) == facet);
        (!self.overflowed.has(facet)).then_some(own.map(|(one, rows)| (one, *rows)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_one_value_however_it_is_spelt() {
        for (a, b) in [("1", "1.000"), ("1.5", "1.50"), ("100", "1e+2"), ("0", "-0"), ("0", "0.0")]
        {
            assert_eq!(Datum::parse(a), Datum::parse(b), "{a} and {b}");
        }
        let (long, next) = ("0.12345678901234567891", "0.12345678901234567892");
        for (a, b) in [("1", "\"1\""), ("10", "1"), (long, next), ("null", "\"null\"")] {
            assert_ne!(Datum::parse(a), Datum::parse(b), "{a} and {b}");
        }
        assert_ne!(Datum::parse("null"), Datum::Null);
    }

    #[test]
    fn long_texts_with_one_start_stay_apart() {
        let start = "é".repeat(LONGEST_TEXT);
        assert_ne!(Datum::text(&format!("{start}a")), Datum::text(&format!("{start}b")));
    }
}
